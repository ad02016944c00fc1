"""Experiments on variational inference for the parabola model, and on sampling images."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import sympy
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from aebook.data.points import on_parabola
from aebook.data.splits import Split
from aebook.evaluation.sample_quality import (
    compute_1nn_two_sample_accuracy,
    compute_nearest_reference_distances,
    sum_squared_adjacent_pixel_differences,
)
from aebook.evidence.equations.distributions import Distribution, normal
from aebook.evidence.equations.instances import Instance
from aebook.nets.diffusion import Denoiser, compute_sse_relative_to_wiener_filter
from aebook.nets.training import train
from aebook.nets.vae import (
    VAE,
    ParabolaVAE,
    compute_posterior_means_and_stds,
    make_low_beta2_adam,
    make_vae_loss,
    sample_prior_codes,
)
from aebook.theory import pca, variational
from aebook.theory.arrays import Array
from aebook.theory.score import compute_reverse_diffusion_trajectory
from aebook.theory.variational import GRID, GRID_STEP

DIFFUSION_NOISE_LEVELS = [*np.geomspace(10, 0.05, 30), 0]
#: The number of samples per seed whose nearest training image is searched for.
NEAREST_NEIGHBOUR_QUERY_COUNT = 100


def count_modes(density: Array) -> int:
    """Return the number of strict interior local maxima of ``density``, shape (n,)."""
    interior_density = density[1:-1]
    return int(((interior_density > density[:-2]) & (interior_density > density[2:])).sum())


def fit_posterior_and_trace_mean_and_std(
    x: Array, sigma: float, seeds: Sequence[int], steps: int
) -> Array:
    """Fit q to the posterior of the point ``x`` under the parabola model.

    Return the mean and the standard deviation of q after each step, shape (2, steps, seeds).
    """
    model, posterior_history = ParabolaVAE(seeds), []
    train(
        model,
        np.tile(x, (64, 1)),  # each copy samples its own code
        steps=steps,
        rate=0.1,
        objective=make_vae_loss(sigma**2),
        optimiser=make_low_beta2_adam,
        after_step=lambda _: posterior_history.append(compute_posterior_means_and_stds(model, [x])),
    )
    return np.array(posterior_history)[..., 0, 0].swapaxes(0, 1)


def integrate_kl_to_true_posterior(x: Array, mean: float, std: float, sigma: float) -> float:
    """Return KL(q ‖ posterior) by quadrature of SciPy's densities, independently of the ELBO."""
    log_joint = norm.logpdf(GRID) + norm.logpdf(x, on_parabola(GRID), sigma).sum(axis=1)
    log_evidence = np.log(GRID_STEP * np.exp(log_joint).sum())
    log_q = norm.logpdf(GRID, mean, std)
    return GRID_STEP * np.exp(log_q) @ (log_q - log_joint + log_evidence)


def integrate_kl_to_prior(mean: float, std: float) -> float:
    """Return the KL divergence of N(mean, std²) from N(0, 1), by quadrature over mean ± 5."""

    def compute_integrand(z: float) -> float:
        return norm.pdf(z, mean, std) * (norm.logpdf(z, mean, std) - norm.logpdf(z))

    return quad(compute_integrand, mean - 5, mean + 5)[0]


def make_grid_distribution(log_density: Callable[[Array], Array]) -> Distribution:
    """Return the distribution with ``log_density``, discretised on every tenth grid point."""
    grid_nodes = GRID[::10]
    return Distribution(grid_nodes, 10 * GRID_STEP * np.exp(log_density(grid_nodes)), log_density)


def bind_elbo_symbols(x: Array, mean: float, std: float, sigma: float) -> Instance:
    """Return the symbols of the parabola model's ELBO at ``x``, with q = N(mean, std²)."""
    log_evidence = variational.compute_parabola_log_evidence(x, sigma)
    q, prior = normal(mean, std**2), normal(0, 1)
    posterior = make_grid_distribution(
        lambda z: variational.compute_parabola_log_joint(x, z, sigma) - log_evidence
    )
    return {
        "x": x,
        "z": 0.8,
        "d": 2,
        "sigma": sigma,
        "q": q,
        "q(z)": q,
        "p": prior,
        "p(z)": prior,
        "p(x)": np.exp(log_evidence),
        "p(x|z)": lambda x, z: norm.pdf(x, [z, z**2], sigma).prod(),
        "p(z|x)": posterior,
        "ELBO": variational.compute_parabola_elbo(x, mean, std, sigma),
        "R": variational.compute_kl_from_standard_normal(mean, std),
        "L": q.weights @ np.square(on_parabola(q.values) - x).sum(axis=1),
    }


def compute_polynomial_gaussian_mean(polynomial: sympy.Expr, noise: sympy.Symbol) -> sympy.Expr:
    """Return the expectation of ``polynomial`` over the standard Gaussian symbol ``noise``."""
    mean = sympy.Integer(0)
    for (power,), coefficient in sympy.Poly(polynomial, noise).terms():
        if power % 2 == 0:
            mean += coefficient * sympy.factorial2(power - 1)
    return mean


def compute_polynomial_gaussian_variance(polynomial: sympy.Expr, noise: sympy.Symbol) -> sympy.Expr:
    """Return the variance of ``polynomial`` over the standard Gaussian symbol ``noise``."""
    mean = compute_polynomial_gaussian_mean(polynomial, noise)
    return sympy.expand(compute_polynomial_gaussian_mean(polynomial**2, noise) - mean**2)


def estimate_importance_bounds(
    x: Array, q: Sequence[float], sigma: float, sample_counts: Array, rng: np.random.Generator
) -> Array:
    """Return independent estimates of B_K for each K in ``sample_counts``, shape (batches, K).

    ``q`` holds the mean and standard deviation of the proposal. Each count must divide the last.
    """
    z = rng.normal(q[0], q[1], size=2**18)
    log_weights = variational.compute_parabola_log_joint(x, z, sigma) - variational.normal_log_pdf(
        z, *q
    )
    batch_count = len(z) // sample_counts[-1]
    estimates_per_count = []
    for K in sample_counts:
        estimates = variational.compute_log_mean_weight_per_group(log_weights, K)
        estimates_per_count.append(estimates.reshape(batch_count, -1).mean(axis=1))
    return np.stack(estimates_per_count, axis=1)


def bind_importance_bound_symbols(q: Distribution, x: float = 1.0) -> list[Instance]:
    """Return the symbols B₁ to B₃ by quadrature, where ``x`` is z plus standard Gaussian noise."""
    importance_weights = (
        norm.pdf(q.values) * norm.pdf(x, q.values) / [q.density(z) for z in q.values]
    )
    importance_bounds = []
    for K in (1, 2, 3):
        node_indices = np.indices([len(importance_weights)] * K).reshape(K, -1)
        joint_probabilities = q.weights[node_indices].prod(axis=0)
        importance_bounds.append(
            joint_probabilities @ np.log(importance_weights[node_indices].mean(axis=0))
        )
    return [{"B": importance_bounds, "K": K, "p(x)": norm.pdf(x, 0, np.sqrt(2))} for K in (1, 2)]


def train_scalar_code_vae_on_points(
    points: Array, tau: float, seeds: Sequence[int], steps: int
) -> VAE:
    """Train a small VAE with one latent dimension on a few ``points``, shape (n, d)."""
    model = VAE(points.shape[1], 1, seeds)
    train(model, np.tile(points, (32, 1)), steps=steps, rate=0.03, objective=make_vae_loss(tau))
    return model


def bind_rate_decomposition_symbols(channel: variational.GaussianChannel) -> Instance:
    """Return the symbols that decompose the rate of the stochastic encoder ``channel``."""
    aggregate_posterior = make_grid_distribution(
        lambda z: np.log(channel.compute_aggregate_posterior_density(np.ravel(z))).reshape(
            np.shape(z)
        )
    )
    return {
        "R": variational.compute_kl_from_standard_normal(*channel).mean(),
        "I(x,z)": channel.compute_mutual_info_and_aggregate_kl()[0],
        "q(z)": aggregate_posterior,
        "p(z)": normal(0, 1),
    }


def fit_mixture_and_sample_codes(
    codes: Array, component_count: int, seeds: Sequence[int], n: int
) -> Array:
    """Fit a Gaussian mixture to each seed's ``codes``, (seeds, k, m), and sample ``n`` codes."""
    standard_noise = sample_prior_codes(seeds, n, codes.shape[-1])
    sampled_codes = []
    for seed, seed_codes, seed_noise in zip(seeds, codes, standard_noise, strict=True):
        # A fixed iteration count and our own noise make the samples independent of the processor.
        mixture = GaussianMixture(
            component_count, init_params="random_from_data", max_iter=12, tol=0, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(seed_codes.astype(float))
        component_indices = np.random.default_rng([seed, 7]).choice(
            component_count, n, p=mixture.weights_
        )
        cholesky_factors = np.linalg.cholesky(mixture.covariances_)[component_indices]
        offsets_from_means = np.einsum("nij,nj->ni", cholesky_factors, seed_noise)
        sampled_codes.append(mixture.means_[component_indices] + offsets_from_means)
    return np.array(sampled_codes)


def train_diffusion_and_sample_codes(
    codes: Array, seeds: Sequence[int], n: int, steps: int
) -> Array:
    """Train a denoiser on each seed's whitened ``codes``, (seeds, k, m), and sample ``n`` codes."""
    mean_code, m = codes.mean(axis=1, keepdims=True), codes.shape[-1]
    cholesky_factors = np.linalg.cholesky([pca.covariance(seed_codes) for seed_codes in codes]).mT
    model = Denoiser(m, seeds).float()
    whitened_codes = (codes - mean_code) @ np.linalg.inv(cholesky_factors)
    train(
        model,
        whitened_codes,
        steps=steps,
        rate=0.02,
        batch_size=128,
        objective=compute_sse_relative_to_wiener_filter,
    )
    initial_noise = np.hypot(1, DIFFUSION_NOISE_LEVELS[0]) * sample_prior_codes(seeds, n, m)
    trajectory = compute_reverse_diffusion_trajectory(
        initial_noise, model.denoise_array, DIFFUSION_NOISE_LEVELS
    )
    return mean_code + trajectory[-1] @ cholesky_factors


def take_disjoint_rows_per_seed(x: Array, seed_count: int, n: int) -> Array:
    """Return ``n`` different rows of ``x`` for each seed, shape (seed_count, n, d)."""
    return x[: seed_count * n].reshape(seed_count, n, -1)


class GeneratedImageMetrics(NamedTuple):
    """Three metrics of generated images, each of shape (seeds,)."""

    accuracy: Array  #: of the two-sample test against test images
    distance: Array  #: the median, from a sample to its nearest training image
    detail: Array  #: the samples' mean roughness, as a fraction of the test images'


def compute_generated_image_metrics(samples: Array, images: Split) -> GeneratedImageMetrics:
    """Compare ``samples``, shape (seeds, n, d), with the test and training rows of ``images``."""
    seed_count, n, _ = samples.shape
    real_images = take_disjoint_rows_per_seed(images.test, seed_count, n)
    two_sample_accuracy = [
        compute_1nn_two_sample_accuracy(*real_and_generated)
        for real_and_generated in zip(real_images, samples, strict=True)
    ]
    query_images = np.concatenate(list(samples[:, :NEAREST_NEIGHBOUR_QUERY_COUNT]))
    nearest_distances = compute_nearest_reference_distances(query_images, images.training).reshape(
        seed_count, -1
    )
    roughness_ratio = sum_squared_adjacent_pixel_differences(samples).mean(
        axis=1
    ) / sum_squared_adjacent_pixel_differences(real_images).mean(axis=1)
    return GeneratedImageMetrics(
        np.array(two_sample_accuracy), np.median(nearest_distances, axis=1), roughness_ratio
    )
