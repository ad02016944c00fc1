"""Autoencoders in torch. Each holds one independent model for each of its seeds.

Every parameter has the seed as its first axis, so one batched product trains all the models.
Inputs have shape (n, d) or (seeds, n, d); outputs always have the seed axis. In a model of
images, (channels, height, width) replaces d. Random numbers come from NumPy,
whose streams are the same on every processor.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

__all__ = ["MLP", "CurvedNetwork", "Linear", "Network"]


@dataclass(slots=True)
class _CodeCache:
    """An input tensor, and its code once that has been computed."""

    x: Tensor
    z: Tensor | None = None


class Network(nn.Module):
    """An encoder and a decoder, in float64 unless converted.

    A subclass defines ``encode`` and ``decode``, with the seed as every first axis.

    :param seeds: one integer for each model of the stack.

    >>> class Scale(Network):
    ...     def __init__(self, seeds):
    ...         super().__init__(seeds)
    ...         self.s = nn.Parameter(torch.ones(len(seeds), 1, 1, dtype=torch.float64))
    ...     def encode(self, x):
    ...         return self.s * x[..., :1]
    ...     def decode(self, z):
    ...         return torch.cat([z, z**2], dim=-1)
    >>> Scale([0]).reconstruct([[3, 0]])
    array([[[3., 9.]]])
    """

    _code_cache: _CodeCache | None = None

    def __init__(self, seeds: Iterable[int]) -> None:
        super().__init__()
        self.seeds = list(seeds)

    def encode(self, x: Tensor) -> Tensor:
        """Return codes, shape (seeds, n, m), for a tensor ``x``, shape (n, d) or (seeds, n, d)."""
        raise NotImplementedError

    def decode(self, z: Tensor) -> Tensor:
        """Return points, shape (seeds, n, d), for a tensor ``z``, shape (n, m) or (seeds, n, m)."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        return self.decode(self.encode_once(x))

    def encode_once(self, x: Tensor) -> Tensor:
        """Encode ``x``. Within a training step, the objective and the penalty share the result."""
        cache = self._code_cache
        if cache is None or cache.x is not x:
            return self.encode(x)
        if cache.z is None:
            cache.z = self.encode(x)
        return cache.z

    @contextmanager
    def sharing(self, x: Tensor) -> Iterator[None]:
        """Make ``encode_once`` cache the code of the tensor ``x`` within a ``with`` block."""
        vars(self)["_code_cache"] = _CodeCache(x)  # nn.Module is slow to set an attribute
        try:
            yield
        finally:
            del vars(self)["_code_cache"]

    def tensor(self, x: Any) -> Tensor:
        """Convert an array ``x``, of any shape, to a tensor of this model's dtype."""
        dtype = next(self.parameters()).dtype
        if isinstance(x, Tensor):
            return x.to(dtype)
        return torch.tensor(np.ascontiguousarray(x, dtype=float), dtype=dtype)

    @torch.no_grad()
    def codes(self, x: Any) -> np.ndarray:
        """Encode a NumPy array ``x``, shape (n, d). Return shape (seeds, n, m)."""
        return self.encode(self.tensor(x)).numpy()

    @torch.no_grad()
    def decoded(self, z: Any) -> np.ndarray:
        """Decode a NumPy array ``z``, shape (n, m). Return shape (seeds, n, d)."""
        return self.decode(self.tensor(z)).numpy()

    def reconstruct(self, x: Any) -> np.ndarray:
        """Encode a NumPy array ``x``, shape (n, d), then decode. Return shape (seeds, n, d)."""
        return self.decoded(self.codes(x))


class RandomStream(IntEnum):
    """The purposes of a seed's random numbers. Streams with different values are independent.

    Changing a value changes published results. Members that share a value never apply to the same
    model: the default fit, the VQ model and the VAE each use their own.
    """

    INITIAL_WEIGHTS = 0
    BATCHES = 1  #: the shuffles and the corruption
    EXTRA_WEIGHTS = 2
    OBJECTIVE = 3
    PENALTY = 4
    VALIDATION_SPLIT = 5
    DEAD_CODE_RESET = 5
    POSTERIOR_SAMPLES = 5
    VALIDATION_NOISE = 6
    PRIOR_SAMPLES = 6


def make_rng_per_seed(
    seeds: Iterable[int], stream: RandomStream = RandomStream.INITIAL_WEIGHTS
) -> list[np.random.Generator]:
    """Return a generator of ``stream`` for each seed."""
    return [np.random.default_rng([seed, stream]) for seed in seeds]


def make_gaussian_parameter(
    rngs: Sequence[np.random.Generator], scale: float, *shape: int
) -> nn.Parameter:
    """Return a parameter of shape (seeds, *shape), with entries of standard deviation ``scale``."""
    samples = np.stack([rng.standard_normal(shape) for rng in rngs])
    return nn.Parameter(torch.tensor(scale * samples))


class Linear(Network):
    """z = E x, reconstructed as D z.

    :param d: the input dimension.
    :param m: the code size.
    :param seeds: one integer for each model of the stack.
    :param bias: make both maps affine.
    :param tied: keep D equal to Eᵀ.
    :param scale: the standard deviation of the initial weights.

    >>> E, D = Linear(d=3, m=2, seeds=range(5)).matrices()
    >>> D.shape
    (5, 3, 2)
    """

    def __init__(
        self,
        d: int,
        m: int,
        seeds: Iterable[int],
        *,
        bias: bool = False,
        tied: bool = False,
        scale: float = 0.3,
    ) -> None:
        super().__init__(seeds)
        rngs = make_rng_per_seed(self.seeds)
        self.E = make_gaussian_parameter(rngs, scale, m, d)
        self.untied = None if tied else make_gaussian_parameter(rngs, scale, d, m)
        self.code_bias = make_gaussian_parameter(rngs, scale, 1, m) if bias else 0
        self.output_bias = make_gaussian_parameter(rngs, scale, 1, d) if bias else 0

    @classmethod
    def starting_at(cls, E: Any, D: Any) -> Linear:
        """Return one bias-free model with encoder ``E``, (m, d), and decoder ``D``, (d, m)."""
        m, d = np.shape(E)
        model = cls(d, m, seeds=[0])
        model.load_state_dict({"E": model.tensor(E)[None], "untied": model.tensor(D)[None]})
        return model

    @property
    def D(self) -> Tensor:
        return self.E.mT if self.untied is None else self.untied

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """Return copies of E, shape (seeds, m, d), and D, shape (seeds, d, m)."""
        return self.E.detach().numpy().copy(), self.D.detach().numpy().copy()

    def encode(self, x: Tensor) -> Tensor:
        return x @ self.E.mT + self.code_bias

    def decode(self, z: Tensor) -> Tensor:
        return z @ self.D.mT + self.output_bias


class Layers(nn.Module):
    """Affine maps through the given widths, with an activation between each pair."""

    def __init__(
        self,
        widths: Sequence[int],
        rngs: Sequence[np.random.Generator],
        activation: Callable[[Tensor], Tensor],
    ) -> None:
        super().__init__()
        self.activation = activation
        self.weights = nn.ParameterList(
            make_gaussian_parameter(rngs, fan_in**-0.5, fan_in, fan_out)
            for fan_in, fan_out in pairwise(widths)
        )
        self.biases = nn.ParameterList(
            make_gaussian_parameter(rngs, 0.1, 1, width) for width in widths[1:]
        )

    def forward(self, x: Tensor) -> Tensor:
        for layer_index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = self.activation(x) if layer_index else x.expand(len(weight), -1, -1)
            x = torch.baddbmm(bias, x, weight)
        return x


class MLP(Network):
    """A general autoencoder: d → hidden → m, and back through the same widths.

    :param d: the input dimension.
    :param m: the code size.
    :param seeds: one integer for each model of the stack.
    :param hidden: the widths of the encoder's hidden layers.
    :param activation: applied after each hidden layer.

    >>> MLP(d=2, m=1, seeds=range(3), hidden=[32, 32]).codes(np.zeros((5, 2))).shape
    (3, 5, 1)
    """

    def __init__(
        self,
        d: int,
        m: int,
        seeds: Iterable[int],
        *,
        hidden: Sequence[int] = (16,),
        activation: Callable[[Tensor], Tensor] = torch.tanh,
    ) -> None:
        super().__init__(seeds)
        rngs = make_rng_per_seed(self.seeds)
        self.encoder = Layers([d, *hidden, m], rngs, activation)
        self.decoder = Layers([m, *reversed(hidden), d], rngs, activation)

    def encode(self, x: Tensor) -> Tensor:
        return self.encoder(x)

    def decode(self, z: Tensor) -> Tensor:
        return self.decoder(z)


class CurvedNetwork(Network):
    """The quadratic autoencoder of ``theory.parabola`` in torch.

    :param starts: the parameters (s, c, a, b) of each model, shape (seeds, 4).

    >>> CurvedNetwork([[1, 1, 1, 0]]).reconstruct([[3, 0]])
    array([[[3., 9.]]])
    """

    def __init__(self, starts: Any) -> None:
        super().__init__(range(len(starts)))
        self.scab = nn.Parameter(torch.tensor(np.asarray(starts, dtype=float)))

    def encode(self, x: Tensor) -> Tensor:
        return self.scab[:, :1, None] * x[..., :1]

    def decode(self, z: Tensor) -> Tensor:
        _, c, a, b = self.scab.T[..., None, None]
        return torch.cat([c * z, a * z**2 + b], dim=-1)


class AffineDecoder(MLP):
    """The encoder of an ``MLP`` with an affine decoder, whose outputs lie in an affine subspace."""

    def __init__(self, d: int, m: int, seeds: Iterable[int]) -> None:
        super().__init__(d, m, seeds)
        rngs = make_rng_per_seed(self.seeds, RandomStream.EXTRA_WEIGHTS)
        self.decoder = Layers([m, d], rngs, torch.tanh)
