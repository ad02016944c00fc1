"""Squared reconstruction error, under each of its reductions.

Inputs ``x`` have shape (n, d). Reconstructions ``x_hat`` have the same shape, or
(seeds, n, d) for a stack of models, and then there is one result for each seed.
"""

import numpy as np

from aebook.theory.arrays import Array, Number

__all__ = ["errors", "mean_sse", "mse", "sse"]


def errors(x: Array, x_hat: Array) -> Array:
    """Return the residuals ``x_hat - x``.

    :param x: inputs, shape (n, d).
    :param x_hat: reconstructions, shape (n, d) or (seeds, n, d).

    >>> errors([[2, 3]], [[1.5, 2.5]])
    array([[-0.5, -0.5]])
    """
    x, x_hat = np.asarray(x), np.asarray(x_hat)
    if x.ndim < 2 or x.shape[-2:] != x_hat.shape[-2:]:
        raise ValueError(f"inputs {x.shape} and reconstructions {x_hat.shape} must end in (n, d)")
    if not x.size:
        raise ValueError("there are no inputs to score")
    if x.dtype.kind in "bui" and x.dtype != int:  # short integer types would overflow
        x = x.astype(float)
    return x_hat - x


def sse(x: Array, x_hat: Array) -> Array:
    """Return the sum of squared errors of each point, shape (n,).

    :param x: inputs, shape (n, d).
    :param x_hat: reconstructions, shape (n, d) or (seeds, n, d).

    >>> sse([[2, 3]], [[1.5, 2.5]])
    array([0.5])
    """
    return (errors(x, x_hat) ** 2).sum(axis=-1)


def mean_sse(x: Array, x_hat: Array) -> Number:
    """Return the SSE, averaged over points.

    :param x: inputs, shape (n, d).
    :param x_hat: reconstructions, shape (n, d) or (seeds, n, d).

    >>> print(mean_sse([[2, 3], [0, 0]], [[1, 2], [0, 0]]))
    1.0
    """
    return sse(x, x_hat).sum(axis=-1) / np.shape(x)[-2]


def mse(x: Array, x_hat: Array) -> Number:
    """Return the squared error, averaged over points and coordinates.

    :param x: inputs, shape (n, d).
    :param x_hat: reconstructions, shape (n, d) or (seeds, n, d).

    >>> print(mse([[2, 3]], [[1.5, 2.5]]))
    0.25
    """
    return mean_sse(x, x_hat) / np.shape(x)[-1]
