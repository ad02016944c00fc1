"""Training runs for the review problems of Part I."""

import numpy as np

from aebook.nets.models import Linear
from aebook.nets.training import constant, gradient_descent, train
from aebook.theory.arrays import Array


def train_and_get_decoder_directions(model: Linear, x: Array) -> Array:
    """Train ``model``, with m = 1, in place by gradient descent on ``x``, shape (n, d).

    Return each seed's decoder column as a unit vector whose first entry is positive: (seeds, d).
    """
    train(model, x, steps=250, rate=0.2, optimiser=gradient_descent, schedule=constant)
    _, D = model.matrices()
    decoder_columns = D[..., 0]
    return (
        decoder_columns
        * np.sign(decoder_columns[:, :1])
        / np.linalg.norm(decoder_columns, axis=1, keepdims=True)
    )
