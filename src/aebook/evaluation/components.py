"""A reconstruction error expressed as the number of principal components that would match it."""

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array


def compute_pca_error_curve(frame: pca.PCA, x: Array) -> Array:
    """Return PCA's MSE on ``x`` with 0, 1, …, d components. ``frame`` must hold all d axes."""
    if frame.axes.shape[1] != len(frame.axes):
        raise ValueError(f"frame must hold all {len(frame.axes)} axes; got {frame.axes.shape[1]}")
    mean_squared_scores = np.square(frame.encode(x)).mean(axis=0)
    return np.append(np.cumsum(mean_squared_scores[::-1])[::-1], 0) / len(mean_squared_scores)


def interpolate_pca_component_count(pca_error_curve: Array, target_error: float) -> float:
    """Return the component count at which ``pca_error_curve`` interpolates to ``target_error``.

    >>> interpolate_pca_component_count(np.array([8, 4, 2, 0]), 3)
    1.5
    """
    return float(np.interp(-target_error, -pca_error_curve, np.arange(len(pca_error_curve))))
