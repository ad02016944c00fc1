"""Probabilistic PCA: x = Dz + noise, with z ~ N(0, I) and noise ~ N(0, ``noise_variance`` · I).

S is the (d, d) covariance of centred inputs, and D has shape (d, m). Leading axes of D are kept.
"""

import numpy as np

from aebook.theory import linear
from aebook.theory.arrays import Array, Number
from aebook.theory.variational import compute_kl_from_standard_normal


def fit_noise_variance(S: Array, m: int) -> Number:
    """Return the maximum-likelihood noise variance: the mean of the dropped eigenvalues.

    >>> print(fit_noise_variance(np.diag([9, 4, 1]), 1))
    2.5
    """
    if not 0 <= m < len(S):
        raise ValueError(f"the code size must be below d = {len(S)}, and not negative; got {m}")
    return linear.compute_leading_eigenpairs(S)[0][m:].mean()


def fit_decoder(S: Array, m: int, noise_variance: Number) -> Array:
    """Return a maximum-likelihood decoder. Column i is uᵢ √(λᵢ − ``noise_variance``)₊."""
    variances, axes = linear.compute_leading_eigenpairs(S, m)
    return axes.astype(float) * np.sqrt(
        np.maximum(variances.astype(float) - _validate_noise_variance(noise_variance), 0)
    )


def compute_log_likelihood(D: Array, S: Array, noise_variance: Number) -> Number:
    """Return the mean of log p(x) over the inputs."""
    model_covariance = D @ D.mT + _validate_noise_variance(noise_variance) * np.eye(len(S))
    mean_squared_mahalanobis = np.linalg.trace(
        np.linalg.solve(model_covariance, np.asarray(S, dtype=float))
    )
    return (
        -(np.linalg.slogdet(2 * np.pi * model_covariance).logabsdet + mean_squared_mahalanobis) / 2
    )


def compute_posterior_precision(D: Array, noise_variance: Number) -> Array:
    """Return M = I + DᵀD / ``noise_variance``, the inverse of the covariance of z given x."""
    return np.eye(D.shape[-1]) + D.mT @ D / _validate_noise_variance(noise_variance)


def compute_posterior_mean_encoder(D: Array, noise_variance: Number) -> Array:
    """Return the matrix E, shape (m, d), for which Ex is the mean of z given x."""
    return np.linalg.solve(compute_posterior_precision(D, noise_variance), D.mT) / float(
        noise_variance
    )


def compute_diagonal_posterior_elbo_gap(D: Array, noise_variance: Number) -> Number:
    """Return the log-likelihood minus the best ELBO with a diagonal posterior."""
    posterior_precision = compute_posterior_precision(D, noise_variance)
    return (
        np.log(np.linalg.diagonal(posterior_precision)).sum(axis=-1)
        - np.linalg.slogdet(posterior_precision).logabsdet
    ) / 2


def compute_diagonal_posterior_stds(D: Array, noise_variance: Number) -> Array:
    """Return the standard deviations of the best diagonal posterior, shape (m,)."""
    return np.linalg.diagonal(compute_posterior_precision(D, noise_variance)) ** -0.5


def compute_distortion_and_rate(E: Array, D: Array, s: Array, S: Array) -> tuple[Number, Number]:
    """Return the expected SSE and mean KL of the linear VAE with q(z | x) = N(Ex, diag s²)."""
    noise_distortion = np.square(D * s[..., None, :]).sum(axis=(-2, -1))
    rms_means = np.sqrt((E @ S * E).sum(axis=-1))  # the root mean square of each unit's mean
    return linear.loss(E, D, S) + noise_distortion, compute_kl_from_standard_normal(
        rms_means, s
    ).sum(axis=-1)


def _validate_noise_variance(noise_variance: Number) -> float:
    if not 0 < noise_variance < np.inf:
        raise ValueError(f"the noise variance must be positive and finite; got {noise_variance}")
    return float(noise_variance)
