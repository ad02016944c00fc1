import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.theory.circle_denoising import (
    compute_circle_posterior_mean,
    compute_tangential_and_radial_gains,
)

ANGLES = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
CIRCLE_POINTS = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


def compute_unnormalised_likelihoods(y, sigma):
    return np.exp(-np.square(CIRCLE_POINTS - y).sum(axis=1) / (2 * sigma**2))


@pytest.mark.parametrize("sigma", [0.1, 0.5, 3])
def test_denoise_circle_matches_posterior_mean_and_variance(sigma):
    noisy_points = np.r_[np.random.default_rng(0).standard_normal((5, 2)), [[0, 0]]]
    expected_posterior_means = [
        np.average(CIRCLE_POINTS, axis=0, weights=compute_unnormalised_likelihoods(y, sigma))
        for y in noisy_points
    ]
    assert_allclose(
        compute_circle_posterior_mean(noisy_points, sigma), expected_posterior_means, atol=1e-12
    )
    posterior_covariance = np.cov(
        CIRCLE_POINTS.T, aweights=compute_unnormalised_likelihoods([0, 1], sigma), bias=True
    )
    assert_allclose(
        compute_tangential_and_radial_gains(sigma), posterior_covariance.diagonal() / sigma**2
    )


def test_compute_circle_gains_matches_known_value_and_limit():
    assert_allclose(compute_tangential_and_radial_gains(0.5)[0], 0.863523, atol=5e-7)
    assert_allclose(compute_tangential_and_radial_gains(1e-3), [1, 0], atol=1e-6)


def test_circle_denoising_rejects_invalid_input():
    with pytest.raises(ValueError, match="sigma must be positive"):
        compute_tangential_and_radial_gains(0)
    with pytest.raises(ValueError, match="dimension 3"):
        compute_circle_posterior_mean([[1, 2, 3]], 1)
