"""Binary cross-entropy as a reconstruction loss: in nats, and entry by entry."""

import numpy as np
from scipy.special import entr, rel_entr, xlogy

from aebook.theory.arrays import Array

__all__ = ["cross_entropy", "divergence"]


def cross_entropy(x: Array, x_hat: Array) -> Array:
    """Return −x log x̂ − (1 − x) log(1 − x̂), for targets and outputs in [0, 1].

    :param x: targets, of any shape.
    :param x_hat: outputs, of a shape that broadcasts with it.

    >>> cross_entropy([0, 0.5], [0, 0.5]).round(4).tolist()[1]
    0.6931
    """
    x, x_hat = _validate_pixel_intensities(x), _validate_pixel_intensities(x_hat)
    return -xlogy(x, x_hat) - xlogy(1 - x, 1 - x_hat)


def compute_binary_entropy(x: Array) -> Array:
    """Return the entropy of the target ``x``, which is the minimum of its cross-entropy.

    >>> compute_binary_entropy([0, 0.5, 1]).round(4).tolist()
    [0.0, 0.6931, 0.0]
    """
    x = _validate_pixel_intensities(x)
    return entr(x) + entr(1 - x)


def divergence(x: Array, x_hat: Array) -> Array:
    """Return the Kullback–Leibler divergence: cross-entropy minus entropy, zero only at x̂ = x.

    :param x: targets, of any shape.
    :param x_hat: outputs, of a shape that broadcasts with it.

    >>> divergence([0.5, 1], [0.5, 0.5]).round(4).tolist()
    [0.0, 0.6931]
    """
    x, x_hat = _validate_pixel_intensities(x), _validate_pixel_intensities(x_hat)
    return rel_entr(x, x_hat) + rel_entr(1 - x, 1 - x_hat)


def _validate_pixel_intensities(x: Array) -> Array:
    x = np.asarray(x, dtype=float)
    if not np.all((x >= 0) & (x <= 1)):
        raise ValueError("cross-entropy needs values between 0 and 1; rescale the pixels")
    return x
