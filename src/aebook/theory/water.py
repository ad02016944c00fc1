"""Reverse water-filling: the optimal allocation of a rate to independent Gaussian axes.

Rates are in nats; divide by log 2 for bits. Exact input gives exact gains and distortions.
"""

from typing import NamedTuple

import numpy as np

from aebook.theory.arrays import Array, Number

__all__ = ["fill", "level_for_rate"]


class WaterFilling(NamedTuple):
    """The allocation to each axis. Every field has the shape of the variances."""

    gains: Array  #: (1 − τ/λ)₊
    distortions: Array  #: the expected squared error, min(λ, τ)
    rates: Array  #: ½ log(λ/τ) where λ > τ, and zero elsewhere


def fill(variances: Array, level: Number) -> WaterFilling:
    """Return the gain, distortion and rate of each axis at the water level τ.

    :param variances: the variance λ of each axis, shape (d,).
    :param level: τ, a positive number; or several, shape (k, 1), for results of shape (k, d).

    >>> from aebook.theory.water import fill
    >>> gains, distortions, rates = fill([8.0, 4.0, 1.0], level=2)
    >>> gains, distortions, rates.round(3)
    (array([0.75, 0.5 , 0.  ]), array([2., 2., 1.]), array([0.693, 0.347, 0.   ]))
    """
    variances = _as_variances(variances)
    if not np.all((np.asarray(level) > 0) & (np.asarray(level) < np.inf)):
        raise ValueError(f"the water level must be positive and finite; got {level}")
    clipped_variances = np.maximum(variances, level)
    rates = np.log((clipped_variances / level).astype(float)) / 2
    return WaterFilling(
        (clipped_variances - level) / clipped_variances, np.minimum(variances, level), rates
    )


def level_for_rate(variances: Array, rate: float) -> float:
    """Return the water level at which the rates of the axes sum to ``rate``.

    :param variances: the variance of each axis, shape (d,).
    :param rate: the total, in nats. At zero, the level is the largest variance.

    >>> from aebook.theory.water import level_for_rate
    >>> from math import log
    >>> round(level_for_rate([9, 4, 1], rate=log(3)), 9)
    2.0
    """
    variances = _as_variances(variances).astype(float)
    if not 0 <= rate < np.inf:
        raise ValueError(f"the rate must be finite and not negative; got {rate}")
    if not variances.any():
        raise ValueError("every variance is zero, so no axis can take a rate")
    log_variances = np.log(np.sort(variances[variances > 0])[::-1])
    # Sharing the rate among the wrong number of leading axes always gives too low a level.
    return float(
        np.exp(((log_variances.cumsum() - 2 * rate) / np.arange(1, len(log_variances) + 1)).max())
    )


def _as_variances(variances: Array) -> Array:
    variances = np.asarray(variances)
    if not variances.size or not np.all((variances >= 0) & (variances < np.inf)):
        raise ValueError(f"expected finite variances, none below zero; got {variances}")
    return variances
