"""Autoencoders whose codes are mostly zero: by an L1 penalty, or by keeping the top k."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from aebook.nets.models import Network, make_gaussian_parameter, make_rng_per_seed
from aebook.nets.training import Penalty

__all__ = ["Sparse", "l1"]


class Sparse(Network):
    """z = ReLU(E x + b), reconstructed as D z, where the columns of D have unit length.

    E is initialised to Dᵀ, so that each unit responds to its own column.

    :param d: the input dimension.
    :param m: the code size.
    :param seeds: one integer for each model of the stack.
    :param top: keep only this many of the largest entries of a code; by default all.
    :param tied: keep E equal to Dᵀ.

    >>> z = Sparse(d=4, m=16, seeds=[0], top=2).codes(np.ones((1, 4)))
    >>> print(np.count_nonzero(z))
    2
    """

    def __init__(
        self, d: int, m: int, seeds: Iterable[int], *, top: int | None = None, tied: bool = False
    ) -> None:
        super().__init__(seeds)
        if top is not None and not 1 <= top <= m:
            raise ValueError(f"top must be between 1 and the code size, {m}; got {top}")
        self.top = top
        rngs = make_rng_per_seed(self.seeds)
        self.directions = make_gaussian_parameter(rngs, d**-0.5, d, m)
        self.untied = None if tied else nn.Parameter(self.D.detach().mT.contiguous())
        self.code_bias = nn.Parameter(torch.zeros(len(rngs), 1, m, dtype=torch.float64))

    @property
    def D(self) -> Tensor:
        # Unit-norm columns stop the decoder from compensating for a scaled-down code.
        return self.directions * self.directions.square().sum(dim=-2, keepdim=True).rsqrt()

    @property
    def E(self) -> Tensor:
        return self.D.mT if self.untied is None else self.untied

    def atoms(self) -> np.ndarray:
        """Return a copy of D, shape (seeds, d, m)."""
        return self.D.detach().numpy()

    def encode(self, x: Tensor) -> Tensor:
        z = torch.relu(x @ self.E.mT + self.code_bias)
        if self.top is None:
            return z
        top_values, top_indices = z.topk(self.top)
        return torch.zeros_like(z).scatter(-1, top_indices, top_values)

    def decode(self, z: Tensor) -> Tensor:
        return z @ self.D.mT


def l1(gamma: float) -> Penalty:
    """Return the penalty γ‖z‖₁, averaged over points.

    :param gamma: its strength.

    >>> from aebook.nets.training import train
    >>> model = Sparse(d=2, m=4, seeds=[0])
    >>> train(model, np.eye(2), steps=300, rate=0.05, penalty=l1(0.2))[-1].round(2)
    array([0.19])
    """
    return lambda model, x: gamma * model.encode_once(x).abs().sum(dim=-1).mean(dim=-1)
