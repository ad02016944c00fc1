"""Random point clouds, for testing statements that hold for any data."""

import numpy as np

from aebook.theory.arrays import Array


def cloud(n: int, d: int, rng: np.random.Generator) -> Array:
    """Sample Gaussian points, shape (n, d), with a random rotation and a random mean.

    The variances along the principal axes are 1, 1 − 1/d, …, 1/d, and the centre has a mean
    squared length of 1.
    """
    principal_stds = np.sqrt(1 - np.arange(d) / d)
    orthogonal_factor, triangular_factor = np.linalg.qr(rng.standard_normal((d, d)))
    rotation = orthogonal_factor * np.sign(
        np.diag(triangular_factor)
    )  # QR leaves the signs to the library
    return principal_stds * rng.standard_normal((n, d)) @ rotation + rng.standard_normal(
        d
    ) / np.sqrt(d)
