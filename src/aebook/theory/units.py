"""The effect of the coordinates' units on the principal axis in the plane."""

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array, Number


def compute_x1_to_x2_variance_ratio(x: Array) -> Number:
    """Return the k² at which x₁ and k·x₂ have equal variance, for points of shape (n, 2).

    If the coordinates are uncorrelated, PCA keeps x₁ below this value and x₂ above it.

    >>> float(compute_x1_to_x2_variance_ratio([[2, 1], [-2, 1], [2, -1], [-2, -1]]))
    4.0
    """
    S = pca.covariance(x)
    if len(S) != 2:
        raise ValueError(f"expected points of the plane; got dimension {len(S)}")
    if np.ptp(np.asarray(x)[:, 1]) == 0:
        raise ValueError("x₂ is constant, so no stretch gives it any variance")
    return S[0, 0] / S[1, 1]


def compute_degrees_from_x1_axis(direction: Array) -> Array:
    """Return the angle, in [0, 90], between the x₁ axis and each ``direction``, shape (..., 2).

    >>> compute_degrees_from_x1_axis([[-1, 0], [3, -3]]).tolist()
    [0.0, 45.0]
    """
    magnitudes = np.abs(np.asarray(direction, dtype=float))
    if magnitudes.shape[-1:] != (2,) or not magnitudes.any(axis=-1).all():
        raise ValueError("a direction in the plane has two entries, not both zero")
    return np.degrees(np.arctan2(magnitudes[..., 1], magnitudes[..., 0]))
