"""The quadratic autoencoder: z = s·x₁, reconstructed as (c·z, a·z² + b)."""

from typing import NamedTuple

import numpy as np

from aebook.theory import losses
from aebook.theory.arrays import Array, Number, as_points, exact

__all__ = ["Curved", "descend", "gradient", "loss"]


class Curved(NamedTuple):
    """The quadratic autoencoder's four parameters, as fractions, floats or SymPy symbols.

    >>> Curved(s=2, c=0.5, a=0.25, b=0).reconstruct([[3, 9]])
    array([[3., 9.]])
    """

    s: Number  #: the encoder's scale
    c: Number  #: the decoder's scale for x₁
    a: Number  #: its curvature for x₂
    b: Number  #: its offset for x₂

    def encode(self, x: Array) -> Array:
        """Return the codes, shape (n, 1), of points ``x``, shape (n, 2)."""
        return self.s * _validate_column_count(x, 2)[:, :1]

    def decode(self, z: Array) -> Array:
        """Return the points, shape (n, 2), of codes ``z``, shape (n, 1)."""
        z = _validate_column_count(z, 1)
        return np.hstack([self.c * z, self.a * z**2 + self.b])

    def reconstruct(self, x: Array) -> Array:
        """Encode the points ``x``, shape (n, 2), then decode them."""
        return self.decode(self.encode(x))

    def rescaled(self, k: Number) -> Curved:
        """Return the model with codes ``k`` times as large and the same reconstructions.

        >>> Curved(1, 1, 1, 0).rescaled(2)
        Curved(s=2, c=0.5, a=0.25, b=0)
        """
        if k == 0:
            raise ValueError("k must not be zero: a code multiplied by zero cannot be decoded")
        return Curved(k * self.s, self.c / k, self.a / k**2, self.b)


def _validate_column_count(x: Array, column_count: int) -> Array:
    x = np.asarray(x)
    if x.shape[1:] != (column_count,) or not x.size:
        raise ValueError(
            f"expected one or more rows, of shape (n, {column_count}); got shape {x.shape}"
        )
    return x


START = Curved(*exact(["0.8", "1", "0.7", "0.1"]))
LEARNING_RATE = 0.05
STEP_COUNT = 4000


def loss(model: Curved, x: Array) -> Number:
    """Return the mean of ½(e₁² + e₂²), which in two dimensions is the MSE per coordinate.

    :param model: the four parameters.
    :param x: points, shape (n, 2).

    >>> from aebook.data.points import TRAINING
    >>> loss(START, TRAINING)
    Fraction(65187, 1250000)
    """
    return losses.mse(x, model.reconstruct(x))


def gradient(model: Curved, x: Array) -> Array:
    """Return the derivatives of the loss with respect to s, c, a and b.

    :param model: the four parameters.
    :param x: points, shape (n, 2).

    >>> from aebook.data.points import TRAINING
    >>> gradient(START, TRAINING)[1]
    Fraction(-2, 25)
    """
    s, c, a, b = model
    t, x2 = _validate_column_count(x, 2).T
    z = s * t
    e1 = c * z - t
    e2 = a * z**2 + b - x2
    grad_s = e1 * c * t + 2 * e2 * a * z * t  # two paths add
    grad_c = e1 * z
    grad_a = e2 * z**2
    grad_b = e2
    return np.array([grad_s, grad_c, grad_a, grad_b]).sum(axis=1) / len(x)


def descend(
    start: Curved, x: Array, rate: float = LEARNING_RATE, steps: int = STEP_COUNT
) -> list[Curved]:
    """Run gradient descent in float64. Return ``start``, then the model after each step.

    :param start: the initial model.
    :param x: points, shape (n, 2).
    :param rate: the learning rate.
    :param steps: the number of steps.

    >>> from aebook.data.points import TRAINING
    >>> print(round(descend(START, TRAINING)[-1].s, 4))
    1.0612
    """
    x = as_points(x).astype(float)
    parameter_trajectory = [np.array(start, dtype=float)]
    for _ in range(steps):
        parameter_trajectory.append(
            parameter_trajectory[-1] - rate * gradient(Curved(*parameter_trajectory[-1]), x)
        )
    return [Curved(*parameters) for parameters in parameter_trajectory]
