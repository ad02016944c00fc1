import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from torch.distributions import MultivariateNormal, kl_divergence

from aebook.data.points import FOUR_POINTS
from aebook.theory import linear, pca, ppca

X = FOUR_POINTS.astype(float)
S = pca.covariance(X)


@pytest.mark.parametrize(
    ("m", "noise_variance", "expected_log_likelihood"), [(1, 2.5, -6.271719), (2, 1, -6.048575)]
)
def test_ppca_matches_worked_example(m, noise_variance, expected_log_likelihood):
    assert ppca.fit_noise_variance(S, m) == pytest.approx(noise_variance)
    actual_log_likelihood = ppca.compute_log_likelihood(
        ppca.fit_decoder(S, m, noise_variance), S, noise_variance
    )
    assert actual_log_likelihood == pytest.approx(expected_log_likelihood, abs=5e-7)
    # Shrinking the rows undoes scikit-learn's division by n − 1.
    assert actual_log_likelihood == pytest.approx(PCA(m).fit(X * np.sqrt(3 / 4)).score(X))


@pytest.mark.parametrize("noise_variance", [0.5, 2, 5, 10])
def test_fit_decoder_maximises_likelihood(noise_variance):
    optimal_decoder = ppca.fit_decoder(S, 2, noise_variance)
    perturbations = np.random.default_rng(0).normal(size=(200, 3, 2))
    perturbed_decoders = optimal_decoder + perturbations * np.geomspace(1e-3, 3, 200)[:, None, None]
    assert (
        ppca.compute_log_likelihood(perturbed_decoders, S, noise_variance)
        < ppca.compute_log_likelihood(optimal_decoder, S, noise_variance)
    ).all()


@pytest.mark.parametrize("seed", range(4))
def test_posterior_and_gap_match_gaussian_conditioning(seed):
    D, noise_variance = np.random.default_rng(seed).normal(size=(3, 2)), 0.7
    E = D.T @ np.linalg.inv(D @ D.T + noise_variance * np.eye(3))
    assert_allclose(ppca.compute_posterior_mean_encoder(D, noise_variance), E)
    posterior_stds = ppca.compute_diagonal_posterior_stds(D, noise_variance)
    diagonal_posterior, exact_posterior = (
        MultivariateNormal(torch.zeros(2).double(), torch.tensor(covariance))
        for covariance in (np.diag(posterior_stds**2), np.eye(2) - E @ D)
    )
    elbo_gap = kl_divergence(diagonal_posterior, exact_posterior).item()
    assert ppca.compute_diagonal_posterior_elbo_gap(D, noise_variance) == pytest.approx(elbo_gap)
    distortion, rate = ppca.compute_distortion_and_rate(E, D, posterior_stds, S)
    elbo = -distortion / (2 * noise_variance) - 1.5 * np.log(2 * np.pi * noise_variance) - rate
    assert elbo + elbo_gap == pytest.approx(ppca.compute_log_likelihood(D, S, noise_variance))


def test_compute_diagonal_gap_for_45_degree_rotation():
    rotated_decoder = ppca.fit_decoder(S, 2, 1) @ [[1, -1], [1, 1]] / np.sqrt(2)
    assert ppca.compute_diagonal_posterior_elbo_gap(rotated_decoder, 1) == pytest.approx(
        np.log(13 / 12)
    )


@pytest.mark.parametrize(
    ("tau", "expected_gains", "expected_distortion_and_rate"),
    [
        (0.5, [17 / 18, 7 / 8, 1 / 2], (1.5, 2.831480)),
        (2, [7 / 9, 1 / 2, 0], (5, 1.098612)),
        (5, [4 / 9, 0, 0], (10, 0.293893)),
        (10, [0, 0, 0], (14, 0)),
    ],
)
def test_ppca_collapses_axes_in_order_of_variance(
    tau, expected_gains, expected_distortion_and_rate
):
    D = ppca.fit_decoder(S, 3, tau)
    E, posterior_stds = (
        ppca.compute_posterior_mean_encoder(D, tau),
        ppca.compute_diagonal_posterior_stds(D, tau),
    )
    assert_allclose(linear.gains(D @ E, pca.spectrum(S)[1]), expected_gains, atol=1e-12)
    assert_allclose(
        ppca.compute_distortion_and_rate(E, D, posterior_stds, S),
        expected_distortion_and_rate,
        atol=5e-7,
    )


@pytest.mark.parametrize("noise_variance", [0, -1, np.nan, np.inf])
def test_ppca_rejects_invalid_noise(noise_variance):
    with pytest.raises(ValueError, match="noise variance must be positive and finite"):
        ppca.fit_decoder(S, 1, noise_variance)


def test_fit_noise_variance_rejects_code_size_equal_to_dimension():
    with pytest.raises(ValueError, match="must be below d = 3"):
        ppca.fit_noise_variance(S, 3)


def test_ppca_treats_stacked_models_independently():
    rng, S = np.random.default_rng(0), np.diag([9.0, 4, 1])
    E, D, posterior_stds = (
        rng.normal(size=(4, 2, 3)),
        rng.normal(size=(4, 3, 2)),
        rng.uniform(1, 2, (4, 2)),
    )
    assert_allclose(
        ppca.compute_diagonal_posterior_elbo_gap(D, 0.5),
        [ppca.compute_diagonal_posterior_elbo_gap(model_arrays, 0.5) for model_arrays in D],
    )
    expected_distortion_and_rate = [
        ppca.compute_distortion_and_rate(*model_arrays, S)
        for model_arrays in zip(E, D, posterior_stds, strict=True)
    ]
    assert_allclose(
        np.transpose(ppca.compute_distortion_and_rate(E, D, posterior_stds, S)),
        expected_distortion_and_rate,
    )


def test_fit_noise_variance_without_code_is_mean_variance():
    assert ppca.fit_noise_variance(np.diag([9, 4, 2]), 0) == 5
