"""The Gaussian surrogate of a data set, which has only its mean and covariance."""

import numpy as np

from aebook.data.splits import Split

__all__ = ["gaussian_twin"]


def gaussian_twin(x: Split, rng: np.random.Generator) -> Split:
    """Sample parts of the same sizes from the Gaussian with the training mean and covariance.

    :param x: points in three parts, each of shape (n, d).
    :param rng: the source of randomness.

    >>> from aebook.data.real import digits
    >>> gaussian_twin(digits().x, np.random.default_rng(0)).test.shape
    (359, 64)
    """
    (n, d), mean = x.training.shape, x.training.mean(axis=0)
    covariance_root = (x.training - mean) / np.sqrt(n)
    if n > d:
        # The symmetric root is unique, so it does not depend on a library's choice of eigenvectors.
        column_stds = np.linalg.norm(covariance_root, axis=0)
        standardised_root = covariance_root / np.where(column_stds > 0, column_stds, 1)
        correlation_eigenvalues, correlation_eigenvectors = np.linalg.eigh(
            standardised_root.T @ standardised_root
        )
        correlation_eigenvalues[correlation_eigenvalues < 1e-13 * correlation_eigenvalues[-1]] = (
            0  # rounding, which a root would magnify
        )
        covariance_root = (
            (correlation_eigenvectors * np.sqrt(correlation_eigenvalues))
            @ correlation_eigenvectors.T
            * column_stds
        )
    return Split(
        *(
            mean + rng.standard_normal((len(part), len(covariance_root))) @ covariance_root
            for part in x
        )
    )
