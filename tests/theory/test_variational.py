import numpy as np
import pytest
import torch
from scipy.integrate import quad
from scipy.stats import norm
from torch.distributions import Normal, kl_divergence

from aebook.theory import variational
from aebook.theory.variational import GRID, GaussianChannel

X, SIGMA = np.array([0.4, 1.1]), 0.5


def compute_log_joint_density(z):
    return norm.logpdf([z, *X], [0, z, z**2], [1, SIGMA, SIGMA]).sum()


def test_compute_gaussian_kl_matches_reference():
    assert variational.compute_kl_from_standard_normal(1, 0.5) == pytest.approx(0.818147, abs=5e-7)
    posterior_mean, posterior_std = np.random.default_rng(0).uniform(0.1, 3, (2, 20))
    expected_kl = kl_divergence(
        Normal(torch.tensor(posterior_mean), torch.tensor(posterior_std)), Normal(0, 1)
    )
    assert variational.compute_kl_from_standard_normal(
        posterior_mean, posterior_std
    ) == pytest.approx(expected_kl.numpy())


def test_compute_log_evidence_matches_adaptive_quadrature():
    expected_log_evidence = np.log(quad(lambda z: np.exp(compute_log_joint_density(z)), -6, 6)[0])
    assert variational.compute_parabola_log_evidence(X, SIGMA) == pytest.approx(
        expected_log_evidence
    )


@pytest.mark.parametrize(("posterior_mean", "posterior_std"), [(0.7, 0.3), (-1, 1.2)])
def test_compute_elbo_matches_definition(posterior_mean, posterior_std):
    approximate_posterior = norm(posterior_mean, posterior_std)
    expected_elbo = (
        quad(
            lambda z: approximate_posterior.pdf(z) * compute_log_joint_density(z),
            posterior_mean - 9 * posterior_std,
            posterior_mean + 9 * posterior_std,
        )[0]
        + approximate_posterior.entropy()
    )
    assert variational.compute_parabola_elbo(
        X, posterior_mean, posterior_std, SIGMA
    ) == pytest.approx(expected_elbo)


def test_fit_gaussian_posterior_maximises_elbo_below_evidence():
    posterior_mean, posterior_std = variational.fit_gaussian_posterior(X, SIGMA)
    perturbations = np.random.default_rng(0).normal(size=(2, 300)) * np.geomspace(1e-3, 2, 300)
    perturbed_elbos = variational.compute_parabola_elbo(
        X, posterior_mean + perturbations[0], posterior_std * np.exp(perturbations[1]), SIGMA
    )
    assert (
        perturbed_elbos.max()
        < variational.compute_parabola_elbo(X, posterior_mean, posterior_std, SIGMA)
        < variational.compute_parabola_log_evidence(X, SIGMA)
    )


def test_compute_importance_estimates_averages_groups():
    log_mean_weights = variational.compute_log_mean_weight_per_group(np.log([1, 3, 2, 6]) - 1000, 2)
    assert log_mean_weights + 1000 == pytest.approx(np.log([2, 4]))
    with pytest.raises(ValueError, match="4 weights do not split into groups of 3"):
        variational.compute_log_mean_weight_per_group(np.zeros(4), 3)


def test_decompose_rate_sums_to_rate():
    gaussian_encoder = GaussianChannel(np.array([-1, 0.2, 2]), np.array([0.3, 0.8, 0.5]))
    assert sum(gaussian_encoder.compute_mutual_info_and_aggregate_kl()) == pytest.approx(
        variational.compute_kl_from_standard_normal(*gaussian_encoder).mean()
    )
    well_separated_encoder = GaussianChannel(np.array([-3, 0, 3]), np.full(3, 0.1))
    assert well_separated_encoder.compute_mutual_info_and_aggregate_kl()[0] == pytest.approx(
        np.log(3)
    )


def test_optimal_decoder_of_two_points_is_tanh():
    gaussian_encoder, input_points = (
        GaussianChannel(np.array([-0.8, 0.8]), np.ones(2)),
        np.array([[-1], [1]]),
    )
    optimal_decoder_outputs = gaussian_encoder.compute_posterior(GRID) @ input_points
    assert optimal_decoder_outputs[:, 0] == pytest.approx(np.tanh(0.8 * GRID))
    expected_distortion = norm(0.8).expect(lambda z: (np.tanh(0.8 * z) - 1) ** 2)
    assert gaussian_encoder.compute_decoder_expected_sse(
        input_points, optimal_decoder_outputs
    ) == pytest.approx(expected_distortion)
    assert gaussian_encoder.compute_aggregate_posterior_density([0.0]) == pytest.approx(
        norm.pdf(0.8)
    )


def test_compute_importance_estimates_is_identity_for_k_one():
    assert variational.compute_log_mean_weight_per_group(np.array([1.0, -2]), 1).tolist() == [1, -2]


def test_aggregate_density_is_mixture_of_posteriors():
    z, gaussian_encoder = (
        np.array([-1.0, 0, 2]),
        GaussianChannel(np.array([0.0, 1]), np.array([1, 0.5])),
    )
    assert gaussian_encoder.compute_aggregate_posterior_density(z) == pytest.approx(
        (norm.pdf(z) + norm.pdf(z, 1, 0.5)) / 2
    )
