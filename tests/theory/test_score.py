from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import ndtr

from aebook.data.points import HELD_OUT, TRAINING
from aebook.theory import losses, score

TWO_POINTS = np.array([[-1], [1]])


@st.composite
def generate_denoiser_arguments(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    d, n = draw(st.integers(1, 4)), draw(st.integers(1, 6))
    return rng.standard_normal((3, d)), rng.standard_normal((n, d)), draw(st.floats(0.3, 3))


def compute_likelihoods(y, clean_points, sigma):
    """The density of each y around each point, as a product over coordinates."""
    coordinate_densities = np.exp(-((y[:, None] - clean_points) ** 2) / (2 * sigma**2)) / (
        sigma * np.sqrt(2 * np.pi)
    )
    return coordinate_densities.prod(axis=-1)


def test_score_matches_worked_example():
    denoised_points = score.posterior_mean([[0.6, 0.25]], TRAINING, Fraction(1, 4))
    assert denoised_points[0] == pytest.approx([0.4838158411, 0.2435486514], abs=1e-10)


def test_posterior_mean_returns_training_points_at_small_noise():
    denoised_held_out = score.posterior_mean(HELD_OUT, TRAINING, 0.05)
    assert losses.mse(HELD_OUT, denoised_held_out) == pytest.approx(0.0565, abs=5e-5)


@given(generate_denoiser_arguments())
def test_posterior_and_density_follow_bayes_rule(denoiser_arguments):
    likelihoods = compute_likelihoods(*denoiser_arguments)
    assert score.compute_posterior(*denoiser_arguments) == pytest.approx(
        likelihoods / likelihoods.sum(axis=1, keepdims=True)
    )
    assert score.compute_noisy_input_log_density(*denoiser_arguments) == pytest.approx(
        np.log(likelihoods.mean(axis=1))
    )


@given(generate_denoiser_arguments())
def test_score_is_gradient_of_log_density(denoiser_arguments):
    y, clean_points, sigma = denoiser_arguments
    # A complex step differentiates with no cancellation.
    complex_step_log_densities = [
        np.log(compute_likelihoods(y + 1e-20j * basis_vector, clean_points, sigma).sum(axis=1))
        for basis_vector in np.eye(y.shape[1])
    ]
    assert score.score(*denoiser_arguments) == pytest.approx(
        np.imag(complex_step_log_densities).T * 1e20
    )


def test_score_does_not_underflow_far_from_data():
    assert score.posterior_mean([[1e6], [-1e6]], TWO_POINTS, 1e-3).tolist() == [[1], [-1]]
    assert score.compute_noisy_input_log_density([[1e6]], TWO_POINTS, 1) == pytest.approx(
        -((1e6 - 1) ** 2) / 2
    )


def test_compute_risk_matches_two_point_example():
    assert score.compute_denoiser_expected_sse(
        lambda y: score.posterior_mean(y, TWO_POINTS, 1), TWO_POINTS, 1
    ) == pytest.approx(0.4495995, abs=5e-8)
    risk_by_denoiser = score.compute_denoiser_expected_sse(
        lambda y: np.stack([y / 2, y]), TWO_POINTS, 1
    )
    assert risk_by_denoiser == pytest.approx([0.5, 1])


def test_compute_risk_matches_adaptive_quadrature():
    clean_points = np.array([[0.5, -1], [2, 0]])

    def compute_risk_integrand(noise_value, x):
        return (
            (np.sin(x + 0.7 * noise_value) - x) ** 2
            * np.exp(-(noise_value**2) / 2)
            / np.sqrt(2 * np.pi)
        )

    expected_risk = (
        sum(quad(compute_risk_integrand, -10, 10, args=x)[0] for x in clean_points.flat) / 2
    )
    assert score.compute_denoiser_expected_sse(np.sin, clean_points, 0.7) == pytest.approx(
        expected_risk
    )


def test_compute_risk_uses_requested_nodes():
    assert score.compute_denoiser_expected_sse(lambda y: y, TWO_POINTS, 1, nodes=1) == 0
    with pytest.raises(ValueError, match="60 nodes on each of 4 axes is over a million"):
        score.compute_denoiser_expected_sse(np.sin, np.eye(4), 1)


def test_compute_risk_allows_one_million_nodes():
    assert score.compute_denoiser_expected_sse(
        lambda y: y, [[0, 0]], 1, nodes=1000
    ) == pytest.approx(2)
    with pytest.raises(ValueError, match="over a million"):
        score.compute_denoiser_expected_sse(lambda y: y, [[0, 0]], 1, nodes=1001)


def test_lower_noise_scales_offset_from_single_point():
    trajectory = score.lower_noise([[9, 2]], [[1, 2]], [4, 1, 0])
    assert trajectory.tolist() == [[[9, 2]], [[3, 2]], [[1, 2]]]


def test_lower_noise_preserves_quantiles():
    def compute_noisy_mixture_cdf(y, sigma):
        return ndtr((y - TWO_POINTS) / sigma).mean()

    final_position = score.lower_noise([[1.5]], TWO_POINTS, np.linspace(2, 0.5, 400))[-1].item()
    expected_position = brentq(
        lambda y: compute_noisy_mixture_cdf(y, 0.5) - compute_noisy_mixture_cdf(1.5, 2), -5, 5
    )
    assert final_position == pytest.approx(
        expected_position, abs=2e-3
    )  # Euler's error, of the order of one step


@pytest.mark.parametrize("sigmas", [[1, 1], [1, 2], [1, -0.5]])
def test_lower_noise_rejects_non_decreasing_sigmas(sigmas):
    with pytest.raises(ValueError, match="must fall"):
        score.lower_noise(TWO_POINTS, TWO_POINTS, sigmas)


@pytest.mark.parametrize("sigma", [0, -1, np.inf, np.nan])
def test_score_rejects_invalid_sigma(sigma):
    with pytest.raises(ValueError, match="sigma must be positive and finite"):
        score.posterior_mean(TWO_POINTS, TWO_POINTS, sigma)
    with pytest.raises(ValueError, match="sigma must be positive and finite"):
        score.compute_denoiser_expected_sse(np.sin, TWO_POINTS, sigma)


def test_score_rejects_dimension_mismatch():
    with pytest.raises(ValueError, match="y has 1 coordinates and the points have 2"):
        score.posterior_mean(TWO_POINTS, TRAINING, 1)


def test_score_returns_floats_for_fractions():
    assert score.posterior_mean(HELD_OUT, TRAINING, 1).dtype == float
    assert score.score(HELD_OUT, TRAINING, 1).dtype == float


def test_run_reverse_diffusion_scales_gaussian_by_std_ratio():
    sigmas = np.linspace(3, 0, 3001)
    trajectory = score.compute_reverse_diffusion_trajectory(
        np.array([[2.0]]), lambda y, sigma: y / (1 + sigma**2), sigmas
    )
    assert trajectory[:, 0, 0] == pytest.approx(2 * np.sqrt((1 + sigmas**2) / 10), rel=1e-3)
