"""The optimal denoiser of a finite set of points under Gaussian noise, and its score function.

The clean input is one of ``points``, shape (n, d), each as likely as the next. The corrupted
inputs ``y``, shape (k, d), have noise of deviation ``sigma`` on every coordinate.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp, roots_hermitenorm, softmax

from aebook.theory import losses
from aebook.theory.arrays import Array, Number, as_points

__all__ = ["lower_noise", "posterior_mean", "score"]


def compute_posterior(y: Array, points: Array, sigma: float) -> Array:
    """Return the probability that each y came from each point, shape (k, n)."""
    # Softmax works with ratios, so it is safe where every likelihood underflows.
    return softmax(_compute_gaussian_exponents(y, points, sigma), axis=1)


def posterior_mean(y: Array, points: Array, sigma: float) -> Array:
    """Return the expected clean point given each y, shape (k, d).

    :param y: corrupted inputs, shape (k, d).
    :param points: the clean points, shape (n, d).
    :param sigma: the noise's standard deviation.

    >>> posterior_mean([[0.0], [1000.0]], [[-1], [1]], sigma=0.1)
    array([[0.],
           [1.]])
    """
    return compute_posterior(y, points, sigma) @ np.asarray(points, dtype=float)


def compute_noisy_input_log_density(y: Array, points: Array, sigma: float) -> Array:
    """Return the log density of corrupted inputs at each y, shape (k,)."""
    log_kernel_sum = logsumexp(_compute_gaussian_exponents(y, points, sigma), axis=1)
    n, d = np.shape(points)
    return log_kernel_sum - np.log(n) - d * np.log(2 * np.pi * float(sigma) ** 2) / 2


def score(y: Array, points: Array, sigma: float) -> Array:
    """Return the gradient of the corrupted inputs' log density, shape (k, d), by Tweedie's formula.

    :param y: corrupted inputs, shape (k, d).
    :param points: the clean points, shape (n, d).
    :param sigma: the noise's standard deviation.

    >>> score([[3.0]], [[1]], sigma=2)
    array([[-0.5]])
    """
    return (posterior_mean(y, points, sigma) - np.asarray(y, dtype=float)) / float(sigma) ** 2


def compute_denoiser_expected_sse(
    denoise: Callable[[Array], Array], points: Array, sigma: float, nodes: int = 60
) -> Number:
    """Return a denoiser's expected SSE, by Gauss–Hermite quadrature with ``nodes`` on each axis.

    If ``denoise`` returns a stack of shape (seeds, k, d), there is one risk for each seed.

    >>> print(round(compute_denoiser_expected_sse(lambda y: y, [[-1], [1]], sigma=3), 9))
    9.0
    """
    _check_sigma(sigma)
    points = as_points(points).astype(float)
    d = points.shape[1]
    if nodes**d > 10**6:
        raise ValueError(f"{nodes} nodes on each of {d} axes is over a million; sample instead")
    noise_nodes, quadrature_weights = (
        np.array(list(product(axis_values, repeat=d))) for axis_values in roots_hermitenorm(nodes)
    )
    sse_by_point = [
        losses.sse(np.broadcast_to(x, noise_nodes.shape), denoise(x + float(sigma) * noise_nodes))
        for x in points
    ]
    return np.average(
        np.mean(sse_by_point, axis=0), axis=-1, weights=quadrature_weights.prod(axis=1)
    )


def lower_noise(y: Array, points: Array, sigmas: Sequence[float]) -> Array:
    """Move each y through decreasing noise levels. Return its path, shape (len(sigmas), k, d).

    :param y: corrupted inputs, shape (k, d).
    :param points: the clean points, shape (n, d).
    :param sigmas: the noise's standard deviations, falling, with the present one first.

    >>> lower_noise([[0.7]], [[-1], [1]], [1, 0.5, 0.1, 0])[-1].round(3)
    array([[1.]])
    """
    initial_points = as_points(y).astype(float)
    return compute_reverse_diffusion_trajectory(
        initial_points, lambda y, sigma: posterior_mean(y, points, sigma), sigmas
    )


def compute_reverse_diffusion_trajectory(
    y: Array, denoise: Callable[[Array, float], Array], sigmas: Sequence[float]
) -> Array:
    """Return the path of y through the decreasing ``sigmas``, under any ``denoise(y, sigma)``."""
    trajectory = [y]
    for sigma, next_sigma in pairwise(sigmas):
        if not 0 <= next_sigma < sigma:
            raise ValueError(f"noise levels must fall, to zero at most; got {sigma}, {next_sigma}")
        denoised_points = denoise(trajectory[-1], sigma)
        trajectory.append(
            denoised_points + float(next_sigma / sigma) * (trajectory[-1] - denoised_points)
        )
    return np.array(trajectory)


def _compute_gaussian_exponents(y: Array, points: Array, sigma: float) -> Array:
    """Return −‖y − x‖²/(2σ²) for each y and each point x, shape (k, n)."""
    _check_sigma(sigma)
    y, points = as_points(y).astype(float), as_points(points).astype(float)
    if y.shape[1] != points.shape[1]:
        raise ValueError(f"y has {y.shape[1]} coordinates and the points have {points.shape[1]}")
    return -(((y[:, None] - points) / float(sigma)) ** 2).sum(axis=-1) / 2


def _check_sigma(sigma: float) -> None:
    if not 0 < sigma < np.inf:
        raise ValueError(f"sigma must be positive and finite; got {sigma}")
