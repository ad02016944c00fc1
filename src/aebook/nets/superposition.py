"""The toy model of superposition, and a classifier whose hidden layer can be inspected."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from aebook.nets.models import Layers, Linear, Network, make_rng_per_seed
from aebook.nets.training import Objective

__all__ = ["Toy", "weighted_sse"]


class Toy(Linear):
    """z = E x, reconstructed as ReLU(Eᵀz + b). Column j of E is the direction of feature j.

    :param d: the number of features.
    :param m: the code size.
    :param seeds: one integer for each model of the stack.

    >>> Toy(d=5, m=2, seeds=range(3)).matrices()[0].shape
    (3, 2, 5)
    """

    def __init__(self, d: int, m: int, seeds: Iterable[int]) -> None:
        super().__init__(d, m, seeds, tied=True)
        self.output_bias = torch.nn.Parameter(torch.zeros(len(self.seeds), 1, d).double())

    def decode(self, z: Tensor) -> Tensor:
        return torch.relu(z @ self.E + self.output_bias)


def weighted_sse(importances: Any) -> Objective:
    """Return an objective: the mean SSE, with each feature weighted by its importance.

    :param importances: one for each feature, shape (d,).

    >>> from aebook.nets.models import Linear
    >>> model, x = Linear.starting_at([[1, 0]], [[1], [0]]), torch.tensor([[1.0, 2.0]]).double()
    >>> weighted_sse([1, 0.5])(model, x, x).tolist()
    [2.0]
    """

    def compute_loss(model: Network, x: Tensor, target: Tensor) -> Tensor:
        return ((model(x) - target).square() @ model.tensor(importances)).mean(dim=-1)

    return compute_loss


class Classifier(Network):
    """One hidden layer of m ReLU neurons, which is its code, and then a logit for each class."""

    def __init__(self, d: int, m: int, class_count: int, seeds: Iterable[int]) -> None:
        super().__init__(seeds)
        rngs = make_rng_per_seed(self.seeds)
        self.hidden = Layers([d, m], rngs, torch.relu)
        self.logits = Layers([m, class_count], rngs, torch.relu)

    def encode(self, x: Tensor) -> Tensor:
        return torch.relu(self.hidden(x))

    def decode(self, z: Tensor) -> Tensor:
        return self.logits(z)


def compute_classification_loss(model: Network, labelled_rows: Tensor, _: Tensor) -> Tensor:
    """Return the cross-entropy, shape (seeds,), on ``labelled_rows``, which end in the label."""
    logits, labels = model(labelled_rows[..., :-1]), labelled_rows[..., -1].long()
    return torch.nn.functional.cross_entropy(logits.mT, labels, reduction="none").mean(dim=-1)
