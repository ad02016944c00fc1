"""The evidence lower bound for a scalar code, where every integral can be evaluated.

The prior is N(0, 1). The *parabola model* decodes z to (z, z²), and adds Gaussian noise of
deviation ``sigma`` to both coordinates. Logarithms are natural.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from aebook.theory.arrays import Array, Number

#: An integral over z is GRID_STEP times a sum over GRID. Peaks must span several steps.
GRID, GRID_STEP = np.linspace(-9, 9, 3601, retstep=True)


def normal_log_pdf(z: Array, mean: Number = 0, std: Number = 1) -> Array:
    """Return the log density of N(mean, std²) at z."""
    return -(((z - mean) / std) ** 2 + np.log(2 * np.pi * std**2)) / 2


def compute_kl_from_standard_normal(mean: Number, std: Number) -> Number:
    """Return the KL divergence of N(mean, std²) from N(0, 1), elementwise.

    >>> print(compute_kl_from_standard_normal(1, 0.5).round(6))
    0.818147
    """
    return (mean**2 + std**2 - 1 - np.log(std**2)) / 2


def compute_parabola_log_joint(x: Array, z: Array, sigma: float) -> Array:
    """Return log p(x, z) in the parabola model, for one point x and any array of codes."""
    return normal_log_pdf(z) + normal_log_pdf(x[0], z, sigma) + normal_log_pdf(x[1], z**2, sigma)


def compute_parabola_log_evidence(x: Array, sigma: float) -> float:
    """Return log p(x) in the parabola model, by quadrature."""
    return float(logsumexp(compute_parabola_log_joint(x, GRID, sigma), b=GRID_STEP))


def compute_parabola_elbo(x: Array, mean: Number, s: Number, sigma: float) -> Number:
    """Return the ELBO of the parabola model for q = N(mean, s²), in closed form."""
    squared_bias = (x[0] - mean) ** 2 + (x[1] - mean**2 - s**2) ** 2
    output_variance = s**2 + 4 * mean**2 * s**2 + 2 * s**4
    return (
        -(squared_bias + output_variance) / (2 * sigma**2)
        - np.log(2 * np.pi * sigma**2)
        - compute_kl_from_standard_normal(mean, s)
    )


def fit_gaussian_posterior(x: Array, sigma: float) -> tuple[float, float]:
    """Return the mean and standard deviation that maximise the ELBO: grid search, then BFGS."""
    grid_means, grid_log_stds = np.meshgrid(np.linspace(-4, 4, 161), np.linspace(-5, 1, 61))
    best_index = compute_parabola_elbo(x, grid_means, np.exp(grid_log_stds), sigma).argmax()
    mean, log_std = minimize(
        lambda posterior_parameters: (
            -compute_parabola_elbo(
                x, posterior_parameters[0], np.exp(posterior_parameters[1]), sigma
            )
        ),
        [grid_means.flat[best_index], grid_log_stds.flat[best_index]],
        jac="cs",
        tol=1e-10,
    ).x
    return float(mean), float(np.exp(log_std))


def compute_log_mean_weight_per_group(log_weights: Array, K: int) -> Array:
    """Return the log of the mean weight in each group of K: shape (n / K,) from shape (n,)."""
    if K < 1 or len(log_weights) % K:
        raise ValueError(f"{len(log_weights)} weights do not split into groups of {K}")
    return logsumexp(np.reshape(log_weights, (-1, K)), axis=1) - np.log(K)


class GaussianChannel(NamedTuple):
    """An encoder that maps point i of n equally likely points to N(means[i], s[i]²)."""

    means: Array  #: shape (n,)
    s: Array  #: shape (n,)

    def compute_log_density_per_point(self, z: Array) -> Array:
        """Return log q(z | point i), shape (len(z), n)."""
        return normal_log_pdf(np.asarray(z)[:, None], self.means, self.s)

    def compute_aggregate_posterior_density(self, z: Array) -> Array:
        """Return the density q(z) of the aggregate posterior."""
        return np.exp(self.compute_log_density_per_point(z)).mean(axis=1)

    def compute_posterior(self, z: Array) -> Array:
        """Return the probability that each code came from each point, shape (len(z), n)."""
        return softmax(self.compute_log_density_per_point(z), axis=1)

    def compute_decoder_expected_sse(self, points: Array, outputs: Array) -> float:
        """Return the expected SSE of a decoder with these ``outputs`` on ``GRID``: (grid, d)."""
        sse = np.square(outputs[:, None] - points).sum(axis=-1)
        return float(
            GRID_STEP * (np.exp(self.compute_log_density_per_point(GRID)) * sse).mean(axis=1).sum()
        )

    def compute_mutual_info_and_aggregate_kl(self) -> tuple[float, float]:
        """Return the mutual information of point and code, and the KL of q(z) from the prior."""
        log_densities = self.compute_log_density_per_point(GRID)
        log_aggregate = logsumexp(log_densities, axis=1) - np.log(len(self.means))
        mutual_information = (
            (np.exp(log_densities) * (log_densities - log_aggregate[:, None])).mean(axis=1).sum()
        )
        aggregate_kl = np.exp(log_aggregate) @ (log_aggregate - normal_log_pdf(GRID))
        return float(GRID_STEP * mutual_information), float(GRID_STEP * aggregate_kl)
