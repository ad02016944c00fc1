"""Gradient flow on the linear autoencoder's mean SSE. A step of size h advances time by h."""

import numpy as np

from aebook.theory.arrays import Array


def compute_decoder_encoder_gram_difference(E: Array, D: Array) -> Array:
    """Return DᵀD − EEᵀ, shape (m, m), which the flow conserves. Leading axes are kept."""
    return D.mT @ D - E @ E.mT


def compute_gain_trajectories(variances: Array, initial_gain: float, times: Array) -> Array:
    """Return each axis's gain at each time, shape (times, axes), from ``initial_gain``.

    It solves w′ = 4λw(1 − w), the flow from D = Eᵀ = √initial_gain·U.

    >>> compute_gain_trajectories([1, 0], 0.25, [0, 99])
    array([[0.25, 0.25],
           [1.  , 0.25]])
    """
    if not initial_gain > 0:
        raise ValueError(f"the starting gain must be positive; got {initial_gain}")
    return initial_gain / (
        initial_gain
        + (1 - initial_gain) * np.exp(-4 * np.outer(times, _validate_as_float_variances(variances)))
    )


def compute_half_gain_times(variances: Array, initial_gain: float) -> Array:
    """Return the time at which each axis's gain reaches 1/2; infinity if its variance is 0."""
    if not 0 < initial_gain < 0.5:
        raise ValueError(f"the starting gain must be between 0 and one half; got {initial_gain}")
    with np.errstate(divide="ignore"):
        return np.log((1 - initial_gain) / initial_gain) / (
            4 * _validate_as_float_variances(variances)
        )


def find_crossing_times(times: Array, curves: Array, level: float) -> Array:
    """Return the time at which each curve first reaches ``level``, by linear interpolation.

    ``curves`` has time as its first axis, and the result has the other axes.

    >>> find_crossing_times(np.array([0, 1, 2]), np.array([[0], [2], [6]]), 3)
    array([1.25])
    """
    crossing_index = (curves >= level).argmax(axis=0)
    if not crossing_index.all():
        raise ValueError(f"every curve must start below {level} and reach it")
    value_before, value_after = np.take_along_axis(
        curves, np.stack([crossing_index - 1, crossing_index]), axis=0
    )
    interpolation_fraction = (level - value_before) / (value_after - value_before)
    return times[crossing_index - 1] + interpolation_fraction * np.diff(times)[crossing_index - 1]


def _validate_as_float_variances(variances: Array) -> Array:
    variances = np.asarray(variances, dtype=float)
    if (variances < 0).any():
        raise ValueError(f"a variance cannot be negative; got {variances.min()}")
    return variances
