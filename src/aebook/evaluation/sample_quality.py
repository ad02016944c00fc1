"""Metrics of generated samples: realism, memorisation and sharpness."""

from math import isqrt

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from aebook.theory.arrays import Array


def compute_nearest_reference_distances(rows: Array, reference_rows: Array) -> Array:
    """Return the distance from each of ``rows``, (n, d), to the nearest reference, (k, d)."""
    return np.sqrt(euclidean_distances(rows, reference_rows, squared=True).min(axis=1))


def compute_1nn_two_sample_accuracy(real_rows: Array, generated_rows: Array) -> float:
    """Return the leave-one-out 1-NN accuracy of separating ``real_rows`` from ``generated_rows``.

    Two independent samples of one distribution give about one half.
    """
    if np.shape(real_rows) != np.shape(generated_rows):
        raise ValueError(
            f"expected samples of one shape; got {np.shape(real_rows)}, {np.shape(generated_rows)}"
        )
    pooled_rows = np.concatenate([real_rows, generated_rows])
    squared_distances = euclidean_distances(pooled_rows, squared=True)
    np.fill_diagonal(squared_distances, np.inf)
    is_real = np.arange(len(pooled_rows)) < len(real_rows)
    return float(np.mean(is_real[squared_distances.argmin(axis=1)] == is_real))


def sum_squared_adjacent_pixel_differences(images: Array) -> Array:
    """Return the sum of squared differences of adjacent pixels of square ``images``, (..., d)."""
    side_length = isqrt(images.shape[-1])
    pixel_grids = images.reshape(*images.shape[:-1], side_length, side_length)
    vertical_roughness = np.square(np.diff(pixel_grids, axis=-2)).sum(axis=(-2, -1))
    horizontal_roughness = np.square(np.diff(pixel_grids, axis=-1)).sum(axis=(-2, -1))
    return vertical_roughness + horizontal_roughness
