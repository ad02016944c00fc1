"""A penalty and an objective that make a linear autoencoder find the principal axes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from aebook.nets.models import Linear, Network
from aebook.nets.training import Objective, Penalty
from aebook.theory.principal_axes import validate_probability_vector

__all__ = ["nested_dropout", "weight_decay"]


def weight_decay(gamma: Any) -> Penalty:
    """Return the penalty γ(‖D‖² + ‖E‖²), for a linear autoencoder.

    :param gamma: its strength: a number, or shape (seeds,).

    >>> from aebook.data.points import FOUR_POINTS
    >>> from aebook.nets.training import train
    >>> model = Linear(d=3, m=1, seeds=[0])
    >>> train(model, FOUR_POINTS, steps=400, rate=0.05, penalty=weight_decay(3))[-1].round(2)
    array([10.])
    """
    decay_strength = torch.tensor(np.asarray(gamma, dtype=float))
    if (decay_strength < 0).any():
        raise ValueError(f"gamma must be non-negative; got {gamma}")

    def compute_weight_decay_penalty(model: Linear, x: Tensor) -> Tensor:
        return decay_strength * (model.D.square() + model.E.mT.square()).sum(dim=(-2, -1))

    return compute_weight_decay_penalty


def nested_dropout(p: Any) -> Objective:
    """Return the objective of expected mean SSE, keeping the first k units with probability p_k.

    :param p: the probabilities, shape (m,).

    >>> from aebook.data.points import FOUR_POINTS
    >>> from aebook.nets.training import train
    >>> model, objective = Linear(d=3, m=2, seeds=[0]), nested_dropout([0.5, 0.5])
    >>> train(model, FOUR_POINTS, steps=400, rate=0.05, objective=objective)[-1].round(2)
    array([3.])
    """
    prefix_probabilities = validate_probability_vector(p)
    m = len(prefix_probabilities)
    prefix_masks = torch.ones(m, m).tril()  # row k keeps units 1 to k

    def compute_loss(model: Network, x: Tensor, target: Tensor) -> Tensor:
        z = model.encode_once(x)
        if z.shape[-1] != m:
            raise ValueError(f"p must have one entry per code unit, {z.shape[-1]}; got {m}")
        prefix_reconstructions = torch.stack([model.decode(z * mask) for mask in prefix_masks])
        sse = (prefix_reconstructions - target).square().sum(dim=-1)
        return model.tensor(prefix_probabilities) @ sse.mean(dim=-1)

    return compute_loss
