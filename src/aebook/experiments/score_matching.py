"""Experiments on linear denoisers, the optimal denoiser of a finite set, and DDIM sampling.

Clean ``points`` have shape (n, d), corrupted inputs ``y`` have shape (k, d), and ``sigma`` is the
standard deviation of the Gaussian noise. Each ``bind_*_symbols`` function returns values for the
symbols of the chapter's equations, keyed by symbol name, for ``aebook.evidence.given``.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from aebook.evidence import normal, one_of
from aebook.nets.models import Linear
from aebook.nets.training import Corruption, train
from aebook.theory import denoising, losses, pca, score
from aebook.theory.arrays import Array

type Instance = dict[str, Any]

#: The points are repeated to fill this many rows, because each row is corrupted independently.
BATCH_ROW_COUNT = 480


def make_input_grid(column_count: int, row_count: int) -> Array:
    """Return a grid around the five training points, shape (row_count, column_count, 2)."""
    x_1, x_2 = np.linspace(-1.6, 1.6, column_count), np.linspace(-0.55, 1.55, row_count)
    return np.stack(np.meshgrid(x_1, x_2), axis=-1)


def select_grid_nodes_above_log_density(
    grid: Array, points: Array, sigma: float, min_log_density: float
) -> Array:
    """Return the nodes of ``grid`` where the smoothed log density exceeds ``min_log_density``."""
    y = grid.reshape(-1, grid.shape[-1])
    return y[score.compute_noisy_input_log_density(y, points, sigma) > min_log_density]


def compute_central_differences(
    function: Callable[[Array], Array], y: Array, step_size: float = 1e-5
) -> Array:
    """Differentiate ``function`` numerically at each row of ``y``. The last axis is the input's."""
    coordinate_steps = step_size * np.eye(y.shape[1])
    output_differences = [
        function(y + coordinate_step) - function(y - coordinate_step)
        for coordinate_step in coordinate_steps
    ]
    return np.stack(output_differences, axis=-1) / (2 * step_size)


def compute_numerical_log_density_gradient(y: Array, points: Array, sigma: float) -> Array:
    """Return the gradient of the smoothed log density without Tweedie's formula, shape (k, d)."""
    return compute_central_differences(
        lambda y: score.compute_noisy_input_log_density(y, points, sigma), y
    )


def train_linear_denoiser_matrices(
    points: Array, m: int, corrupt: Corruption, seeds: Sequence[int], step_count: int
) -> Array:
    """Train with code size ``m`` on centred ``points``, and return DE, shape (seeds, d, d)."""
    model = Linear(points.shape[1], m, seeds)
    repeated_points = np.tile(points.astype(float), (BATCH_ROW_COUNT // len(points), 1))
    train(model, repeated_points, corrupt=corrupt, steps=step_count, rate=0.05)
    E, D = model.matrices()
    return D @ E


def integrate_expected_score_sse(
    denoise: Callable[[Array], Array], points: Array, sigma: float
) -> Array:
    """Return the expected SSE of the score that ``denoise`` implies, for ``points`` on a line.

    ``points`` has shape (n, 1). The expectation is a Riemann sum over [−12, 12]. A stack of
    denoisers gives one value each.
    """
    integration_grid, grid_spacing = np.linspace(-12, 12, 1201, retstep=True)
    y = integration_grid[:, None]
    estimated_score = (denoise(y) - y) / sigma**2
    squared_errors = losses.sse(score.score(y, points, sigma), estimated_score)
    return (
        squared_errors
        @ np.exp(score.compute_noisy_input_log_density(y, points, sigma))
        * grid_spacing
    )


def find_nearest_clean_points(y: Array, points: Array) -> Array:
    """Return the row of ``points`` that is nearest to each row of ``y``."""
    squared_distances = ((y[:, None] - points) ** 2).sum(axis=-1)
    return points[squared_distances.argmin(axis=1)]


def bound_denoiser_distance_to_nearest_point(y: Array, points: Array, sigmas: Array) -> Array:
    """Return the bound (n − 1) K exp(−δ / 2σ²) on ‖r(y) − nearest point‖, shape (sigmas, k)."""
    squared_distances = np.sort(((y[:, None] - points) ** 2).sum(axis=-1))
    squared_distance_margins = squared_distances[:, 1] - squared_distances[:, 0]
    data_diameter = np.linalg.norm(points[:, None] - points, axis=-1).max()
    return (
        (len(points) - 1)
        * data_diameter
        * np.exp(-squared_distance_margins / (2 * sigmas[:, None] ** 2))
    )


def compute_posterior_covariances(y: Array, points: Array, sigma: float) -> Array:
    """Return the covariance of the clean point given each row of ``y``, shape (k, d, d)."""
    deviations_from_mean = points - score.posterior_mean(y, points, sigma)[:, None]
    return (
        deviations_from_mean.mT
        * score.compute_posterior(y, points, sigma)[:, None]
        @ deviations_from_mean
    )


def iterate_optimal_denoiser(y: Array, points: Array, sigma: float, iteration_count: int) -> Array:
    """Apply the optimal denoiser to ``y`` repeatedly, at a fixed ``sigma``."""
    for _ in range(iteration_count):
        y = score.posterior_mean(y, points, sigma)
    return y


def sample_ddim_paths(
    points: Array, sigmas: Array, seeds: Sequence[int], samples_per_seed: int
) -> Array:
    """Run DDIM with the optimal denoiser through the decreasing noise levels ``sigmas``.

    The paths start from Gaussian noise about the mean of ``points``. The result has shape
    (sigmas, seeds · samples_per_seed, d).
    """
    noise_shape = samples_per_seed, points.shape[1]
    initial_noise = np.vstack(
        [np.random.default_rng(seed).normal(0, sigmas[0], noise_shape) for seed in seeds]
    )
    return score.lower_noise(points.mean(axis=0) + initial_noise, points, sigmas.tolist())


def sample_centred_points(d: int, rng: np.random.Generator) -> Array:
    """Return d + 2 random points in ``d`` dimensions whose mean is zero."""
    points = rng.normal(size=(d + 2, d))
    return points - points.mean(axis=0)


def bind_wiener_filter_symbols(
    d: int, m: int, noise_variance: float, rng: np.random.Generator, *, is_optimal: bool = False
) -> Instance:
    """Return random points and a map W of rank ``m``: random, or the Wiener filter if optimal."""
    points = sample_centred_points(d, rng)
    S = pca.covariance(points)
    variances, U = pca.spectrum(S)
    wiener_filter = denoising.wiener_filter(S, noise_variance, m)
    W = wiener_filter if is_optimal else rng.normal(size=(d, m)) @ rng.normal(size=(m, d))
    return {
        "x": one_of(points),
        "varepsilon": normal(np.zeros(d), noise_variance, nodes=2),
        "v": noise_variance,
        "W": W,
        "W_m": wiener_filter,
        "F": U * np.sqrt(variances + noise_variance) @ U.T,
        "P": W @ np.linalg.pinv(W, 1e-10),
        "d": d,
        "m": m,
        "S": S,
        "lam": variances,
        "u": U.T,
        "risk": lambda W: denoising.compute_additive_noise_risk(W, S, noise_variance),
        "tight": is_optimal,
    }


def bind_masking_filter_symbols(
    points: Array, keep_probability: float, rng: np.random.Generator
) -> Instance:
    """Return the distribution of ``points`` under every mask, the masking filter and a random W."""
    d, S = points.shape[1], pca.covariance(points)
    masks = np.array(list(product([0, 1], repeat=d)))
    mask_probabilities = np.where(masks, keep_probability, 1 - keep_probability).prod(axis=1)
    return {
        "x": one_of(points),
        "mask": one_of(masks, mask_probabilities),
        "y": lambda x, mask: x * mask,
        "W": rng.normal(size=(d, d)),
        "W_star": denoising.masking_filter(S, keep_probability),
        "p": keep_probability,
        "S": S,
        "Delta": np.diag(S.diagonal()),
    }


def bind_smoothed_density_symbols(points: Array, sigma: float) -> Instance:
    """Return the optimal denoiser, smoothed density and kernel at one noise level.

    ``points`` has shape (n, d), or (n,) for points on a line.
    """
    point_matrix = points.reshape(len(points), -1)

    def denoise_point(y: Array) -> Array:
        return score.posterior_mean(np.reshape(y, (1, -1)), point_matrix, sigma).reshape(
            points.shape[1:]
        )

    def compute_density(y: Array) -> float:
        return np.exp(
            score.compute_noisy_input_log_density(np.reshape(y, (1, -1)), point_matrix, sigma)[0]
        )

    return {
        "x": one_of(points),
        "sigma": sigma,
        "r": denoise_point,
        "r_sigma": denoise_point,
        "p_sigma": compute_density,
        "varphi_sigma": normal(np.zeros(point_matrix.shape[1]), sigma**2, nodes=1).density,
    }


def bind_tweedie_symbols(n: int, d: int, sigma: float, rng: np.random.Generator) -> Instance:
    """Return ``n`` random points and an input y, with its posterior weights and one DDIM step."""
    points, y = rng.normal(size=(n, d)), rng.normal(size=(1, d))
    next_sigma = 0.7 * sigma
    return bind_smoothed_density_symbols(points, sigma) | {
        "tau": next_sigma,
        "y_next": score.lower_noise(y, points, [sigma, next_sigma])[-1, 0],
        "y": y[0],
        "x_": points,
        "w": score.compute_posterior(y, points, sigma)[0],
    }


def bind_arbitrary_denoiser_symbols(
    points: Sequence[float], sigma: float, denoise: Callable[[Array], Array]
) -> Instance:
    """Return the distribution of noisy ``points`` on a line, and an arbitrary denoiser h."""
    return bind_smoothed_density_symbols(np.array(points), sigma) | {
        "varepsilon": normal(0, sigma**2, nodes=24),
        "y": lambda x, varepsilon: x + varepsilon,
        "h": denoise,
    }


def bind_memorisation_bound_symbols(points: Array, y: Array, sigma: float) -> Instance:
    """Return the nearest of ``points`` to ``y``, shape (d,), its margin δ and the diameter K."""
    squared_distances = ((points - y) ** 2).sum(axis=1)
    nearest_index, *other_indices = squared_distances.argsort()
    return bind_smoothed_density_symbols(points, sigma) | {
        "n": len(points),
        "K": np.linalg.norm(points[:, None] - points, axis=-1).max(),
        "y": y,
        "delta": squared_distances[other_indices[0]] - squared_distances[nearest_index],
        "x_star": points[nearest_index],
        "x": points[other_indices],
    }


def bind_smoothed_quantile_symbols(points: Array, sigma: float, probability: float) -> Instance:
    """Return a quantile y of the smoothed density as a function of σ, for ``points`` on a line."""

    def find_quantile(sigma: float) -> float:
        return brentq(
            lambda y: ndtr((y - points) / sigma).mean() - probability, -20, 20, xtol=1e-14
        )

    instance = bind_smoothed_density_symbols(points, sigma)
    return instance | {"d": 1, "c": probability, "y": find_quantile}


def bind_gaussian_data_symbols(d: int, sigma: float, rng: np.random.Generator) -> Instance:
    """Return a random covariance and input, with the Wiener filter as the optimal denoiser r."""
    S = pca.covariance(sample_centred_points(d, rng))
    W = denoising.wiener_filter(S, sigma**2)
    return {"S": S, "sigma": sigma, "y": rng.normal(size=d), "r": lambda y: W @ y}
