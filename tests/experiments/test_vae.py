import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

from aebook.data.splits import Split
from aebook.experiments import vae
from aebook.theory import variational

RNG = np.random.default_rng(0)
#: A quarter of the codes are centred on (10, 0), and the rest on the origin.
CLUSTERED_CODES = RNG.normal(size=(1, 2000, 2)) + (np.arange(2000) % 4 == 0)[:, None] * [10, 0]


def test_count_modes_ignores_the_end_points():
    assert vae.count_modes(np.array([5, 1, 2, 1, 3, 0, 4])) == 2


def test_compute_symbolic_variance_matches_the_chi_squared_distribution():
    noise_symbol = sympy.Symbol("epsilon")
    assert vae.compute_polynomial_gaussian_mean(noise_symbol**2, noise_symbol) == 1
    assert vae.compute_polynomial_gaussian_variance(noise_symbol**2, noise_symbol) == 2


def test_sample_mixture_codes_with_one_component_keeps_mean_and_covariance():
    correlated_codes = CLUSTERED_CODES @ [[1, 0.5], [0, 1]]
    sampled_codes = vae.fit_mixture_and_sample_codes(correlated_codes, 1, [0], 50_000)[0]
    assert_allclose(sampled_codes.mean(axis=0), correlated_codes[0].mean(axis=0), atol=0.1)
    assert_allclose(np.cov(sampled_codes.T), np.cov(correlated_codes[0].T), rtol=0.03)


def assert_cluster_weights_and_gap(sampled_codes):
    assert np.mean(sampled_codes > 5) == pytest.approx(0.25, abs=0.06)
    assert np.mean(abs(sampled_codes - 5) < 1) < 0.03  # one Gaussian would put 0.15 there


@pytest.mark.slow
def test_sample_mixture_codes_keeps_cluster_weights_and_separation():
    assert_cluster_weights_and_gap(
        vae.fit_mixture_and_sample_codes(CLUSTERED_CODES, 6, [0], 2000)[0, :, 0]
    )


@pytest.mark.slow
def test_sample_diffusion_codes_keeps_cluster_weights_and_separation():
    assert_cluster_weights_and_gap(
        vae.train_diffusion_and_sample_codes(CLUSTERED_CODES, [0], 2000, steps=400)[0, :, 0]
    )


@pytest.mark.slow
def test_trace_posterior_fit_converges_to_the_best_gaussian():
    x = np.array([1.0, 1.0])
    final_parameters = vae.fit_posterior_and_trace_mean_and_std(x, 0.25, [0], 300)[:, -1, 0]
    assert_allclose(final_parameters, variational.fit_gaussian_posterior(x, 0.25), atol=0.02)


def test_evaluate_samples_detects_memorisation_and_lost_detail():
    x_train, x_test = RNG.uniform(size=(2, 200, 16))
    image_split = Split(x_train, x_test, x_test)
    memorised_metrics = vae.compute_generated_image_metrics(x_train[None], image_split)
    low_contrast_metrics = vae.compute_generated_image_metrics(x_test[None] / 2, image_split)
    assert memorised_metrics.distance < 1e-6 < low_contrast_metrics.distance
    assert memorised_metrics.accuracy < 0.6 < low_contrast_metrics.accuracy
    assert low_contrast_metrics.detail == pytest.approx(0.25)
