"""Enumerates the outcomes of discrete corruptions, and denoises by shrinkage to the mean.

An outcome is a row of ``corrupted`` and the same row of ``clean``. The outcomes are equally likely,
so an expectation is an average over rows. Exact input gives exact output.
"""

from itertools import product

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array, Number, as_points


def enumerate_masked_and_clean_pairs(x: Array) -> tuple[Array, Array]:
    """Return each point of x, shape (n, d), under each binary mask.

    Returns ``corrupted`` and ``clean``, both of shape (n·2ᵈ, d). The rows are equally likely when
    a fair coin decides each entry.

    >>> enumerate_masked_and_clean_pairs([[3, 4]])[0].tolist()
    [[0.0, 0.0], [0.0, 4.0], [3.0, 0.0], [3.0, 4.0]]
    """
    x = as_points(x)
    masks = np.array(list(product([0, 1], repeat=x.shape[1])))
    return np.vstack([point * masks for point in x]), x.repeat(len(masks), axis=0)


def enumerate_shifted_and_clean_pairs(x: Array, shift_magnitude: Number) -> tuple[Array, Array]:
    """Return each point of x, shape (n, d), with every entry shifted by ±``shift_magnitude``.

    Returns ``corrupted`` and ``clean``, both of shape (n·2ᵈ, d).

    >>> enumerate_shifted_and_clean_pairs([[3]], 1)[0].tolist()
    [[2.0], [4.0]]
    """
    x = as_points(x)
    sign_patterns = np.array(list(product([-1, 1], repeat=x.shape[1])))
    return np.vstack([point + shift_magnitude * sign_patterns for point in x]), x.repeat(
        len(sign_patterns), axis=0
    )


def shrink_to_mean(corrupted_points: Array, x: Array, noise: Number) -> Array:
    """Shrink ``corrupted_points``, (k, d), towards the mean of the clean points x, (n, d).

    It keeps the fraction V/(V + N) of the distance, where V is the total variance of x and N,
    ``noise``, is that of the noise.

    >>> shrink_to_mean([[4]], [[-1], [1]], noise=3).tolist()
    [[1.0]]
    """
    corrupted_points, x = as_points(corrupted_points), as_points(x)
    if corrupted_points.shape[1] != x.shape[1]:
        raise ValueError(
            f"corrupted has {corrupted_points.shape[1]} coordinates and x has {x.shape[1]}"
        )
    if not 0 < noise < np.inf:
        raise ValueError(f"the variance of the noise must be positive and finite; got {noise}")
    mean, signal_variance = x.mean(axis=0), pca.covariance(x).trace()
    return mean + signal_variance / (signal_variance + noise) * (corrupted_points - mean)
