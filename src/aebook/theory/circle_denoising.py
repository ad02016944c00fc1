"""The optimal denoiser of the unit circle under Gaussian noise, and its Jacobian."""

import numpy as np
from scipy.special import i0e, i1e

from aebook.theory.arrays import Array, Number, as_points


def compute_von_mises_mean_cosine(kappa: Number) -> Number:
    """Return A(κ) = I₁(κ)/I₀(κ), the mean of cos θ under the von Mises distribution."""
    return i1e(kappa) / i0e(kappa)  # the scaled functions do not overflow


def compute_circle_posterior_mean(y: Array, sigma: float) -> Array:
    """Return the posterior mean of the clean point for each noisy point ``y``, shape (n, 2).

    >>> compute_circle_posterior_mean([[1, 0], [0, 0]], sigma=0.5).round(6).tolist()
    [[0.863523, 0.0], [0.0, 0.0]]
    """
    y = as_points(y).astype(float)
    if y.shape[1] != 2:
        raise ValueError(f"the circle lies in the plane; got points of dimension {y.shape[1]}")
    input_norms = np.linalg.norm(y, axis=1, keepdims=True)
    return (
        compute_von_mises_mean_cosine(input_norms * _compute_von_mises_concentration(sigma))
        * y
        / np.where(input_norms > 0, input_norms, 1)
    )


def compute_tangential_and_radial_gains(sigma: Number) -> tuple[Number, Number]:
    """Return the optimal denoiser's tangential and radial gains at a point of the circle."""
    kappa = _compute_von_mises_concentration(sigma)
    tangential_gain = compute_von_mises_mean_cosine(kappa)
    return tangential_gain, kappa * (1 - tangential_gain**2) - tangential_gain


def _compute_von_mises_concentration(sigma: Number) -> Number:
    if not np.all((np.asarray(sigma) > 0) & np.isfinite(sigma)):
        raise ValueError(f"sigma must be positive and finite; got {sigma}")
    return 1 / np.square(sigma)
