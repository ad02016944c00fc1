"""Autoencoders whose codes are rounded, and the objectives that train them through the rounding."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, silu

from aebook.nets.models import MLP, RandomStream, make_gaussian_parameter, make_rng_per_seed
from aebook.nets.training import Objective

__all__ = ["FSQ", "VQ", "straight_through", "vq_loss"]

COMMITMENT_WEIGHT = 0.25  # the weight that van den Oord, Vinyals and Kavukcuoglu chose


def straight_through(z: Tensor, rounded: Tensor) -> Tensor:
    """Return ``rounded`` in the forward pass, with the gradient of ``z`` in the backward pass.

    :param z: a code, of any shape.
    :param rounded: its quantised value, in the same shape.

    >>> z = torch.tensor(0.8, requires_grad=True)
    >>> (3 * straight_through(z, z.round())).backward()
    >>> z.grad
    tensor(3.)
    """
    return rounded.detach() + (z - z.detach())


class VQ(MLP):
    """Vector quantisation: the encoder's output is replaced by the nearest of K learned codewords.

    :param d: the input dimension.
    :param m: the dimension of a codeword.
    :param seeds: one integer for each model of the stack.
    :param K: the number of codewords.
    :param hidden: the widths of the encoder's hidden layers.

    >>> VQ(d=2, m=1, seeds=range(3), K=4).codes(np.zeros((5, 2))).shape
    (3, 5, 1)
    """

    def __init__(
        self, d: int, m: int, seeds: Iterable[int], *, K: int, hidden: Sequence[int] = (64,)
    ) -> None:
        if K < 1:
            raise ValueError(f"K must be at least 1 codeword; got {K}")
        super().__init__(d, m, seeds, hidden=hidden, activation=silu)
        self.words = make_gaussian_parameter(
            make_rng_per_seed(self.seeds, RandomStream.EXTRA_WEIGHTS), 1, K, m
        )

    def choices(self, z: Tensor) -> Tensor:
        """Return the nearest codeword's index, shape (seeds, n), for each ``z``, (seeds, n, m)."""
        codebook = self.words.detach().mT
        squared_norms = codebook.square().sum(1, keepdim=True)
        return torch.baddbmm(squared_norms, z.detach(), codebook, alpha=-2).argmin(-1)

    def nearest(self, z: Tensor) -> Tensor:
        """Return the nearest codeword to each ``z``, shape (seeds, n, m)."""
        return self.words.take_along_dim(self.choices(z)[..., None], dim=1)

    def encode(self, x: Tensor) -> Tensor:
        z = self.encoder(x)
        return straight_through(z, self.nearest(z))


def vq_loss(model: VQ, x: Tensor, target: Tensor) -> Tensor:
    """Return the mean SSE plus the codebook loss and the commitment loss, shape (seeds,).

    :param model: one ``VQ`` autoencoder for each seed.
    :param x: the input, shape (n, d) or (seeds, n, d).
    :param target: the expected output, in the same shape.

    >>> x = torch.ones(5, 2).double()
    >>> vq_loss(VQ(d=2, m=1, seeds=range(3), K=4), x, x).shape
    torch.Size([3])
    """
    z = model.encoder(x)
    codeword = model.nearest(z)
    sse = (model.decode(straight_through(z, codeword)) - target).square().sum(-1)
    codebook_loss = (codeword - z.detach()).square()
    commitment_loss = COMMITMENT_WEIGHT * (z - codeword.detach()).square()
    return (sse + (codebook_loss + commitment_loss).sum(-1)).mean(-1)


def make_dead_code_reset_callback(
    model: VQ, x: Any, reset_steps: Sequence[int]
) -> Callable[[int], None]:
    """Return an ``after_step`` callback that resets unused codewords to codes of rows of ``x``."""
    x = model.tensor(x)
    rngs = make_rng_per_seed(model.seeds, RandomStream.DEAD_CODE_RESET)

    @torch.no_grad()
    def reset_dead_codewords(step: int) -> None:
        if step in reset_steps:
            codes = model.encoder(x)
            for codebook, z, used_indices, rng in zip(
                model.words, codes, model.choices(codes), rngs, strict=True
            ):
                dead_indices = np.setdiff1d(range(len(codebook)), used_indices.numpy())
                dead_count = len(dead_indices)
                row_indices = rng.choice(len(z), dead_count, replace=dead_count > len(z))
                codebook[dead_indices] = z[row_indices]

    return reset_dead_codewords


class FSQ(MLP):
    """Finite scalar quantisation: each code coordinate is bounded, then rounded.

    :param d: the input dimension.
    :param m: the code size.
    :param seeds: one integer for each model of the stack.
    :param levels: the number of values of each coordinate; odd, so that they are integers.
    :param hidden: the widths of the encoder's hidden layers.

    >>> np.unique(FSQ(d=1, m=1, seeds=[0], levels=3).codes(np.c_[-99:99])) + 0.0
    array([-1.,  0.,  1.])
    """

    def __init__(
        self, d: int, m: int, seeds: Iterable[int], *, levels: int, hidden: Sequence[int] = (64,)
    ) -> None:
        if levels < 3 or levels % 2 != 1:
            raise ValueError(f"levels must be odd, and at least 3; got {levels}")
        super().__init__(d, m, seeds, hidden=hidden, activation=silu)
        self.bound = levels // 2

    def encode(self, x: Tensor) -> Tensor:
        z = self.bound * torch.tanh(self.encoder(x) / self.bound)
        return straight_through(z, z.round())


class Compressor(MLP):
    """An MLP with a learned logistic entropy model for each code coordinate."""

    def __init__(self, d: int, m: int, seeds: Iterable[int], *, hidden: Sequence[int]) -> None:
        super().__init__(d, m, seeds, hidden=hidden, activation=silu)
        self.log_width = torch.nn.Parameter(torch.zeros(len(self.seeds), 1, m).double())

    def compute_rate_per_entry_in_nats(self, z: Tensor) -> Tensor:
        """Return −log of the probability within ±0.5 of each entry of ``z``, (seeds, n, m)."""
        inverse_width = (-self.log_width).exp()
        # A difference of two sigmoids, as a product, so that the tails do not cancel to zero.
        log_sigmoids = logsigmoid(inverse_width * (0.5 + z)) + logsigmoid(inverse_width * (0.5 - z))
        return -log_sigmoids - (-(-inverse_width).expm1()).log()


def make_rate_distortion_loss(tau: Any) -> Objective:
    """Return the objective mean SSE + 2τ · rate, with uniform noise in place of rounding.

    ``tau`` is a number, or has shape (seeds,).
    """

    def compute_loss(
        model: Compressor, x: Tensor, target: Tensor, rngs: Sequence[np.random.Generator]
    ) -> Tensor:
        z = model.encode(x)
        z = z + model.tensor(np.stack([rng.random(z.shape[1:]) - 0.5 for rng in rngs]))
        distortion = (model.decode(z) - target).square().sum(-1).mean(-1)
        return distortion + 2 * model.tensor(tau) * model.compute_rate_per_entry_in_nats(z).sum(
            -1
        ).mean(-1)

    return compute_loss
