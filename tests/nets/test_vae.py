import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.distributions import MultivariateNormal, Normal, kl_divergence

from aebook.data.points import FOUR_POINTS
from aebook.nets import vae
from aebook.nets.training import standard_normal
from aebook.theory import variational

X = FOUR_POINTS.astype(float)


def make_seeded_rngs(seed_count):
    return [np.random.default_rng(seed) for seed in range(seed_count)]


def test_vae_loss_is_scaled_negative_elbo():
    model, tau = vae.VAE(3, 2, range(2)), 0.7
    x = model.tensor(X)
    approximate_posterior = Normal(
        *map(torch.tensor, vae.compute_posterior_means_and_stds(model, X))
    )
    z = approximate_posterior.mean + approximate_posterior.stddev * standard_normal(
        make_seeded_rngs(2), approximate_posterior.mean
    )
    log_likelihood = Normal(model.decode(z), tau**0.5).log_prob(x).sum(-1)
    elbo = (
        (log_likelihood - kl_divergence(approximate_posterior, Normal(0, 1)).sum(-1))
        .mean(-1)
        .detach()
    )
    actual_loss = vae.make_vae_loss(tau)(model, x, x, make_seeded_rngs(2)).detach()
    assert_allclose(actual_loss, -2 * tau * elbo - 3 * tau * np.log(2 * np.pi * tau))


def test_compute_distortions_and_rates_matches_closed_form_elbo():
    model, x, sigma = vae.ParabolaVAE([0]), np.array([0.5, 1]), 0.5
    sse, kl = vae.compute_sse_and_kl_arrays(model, np.tile(x, (50_000, 1)))
    elbo_samples = -sse / (2 * sigma**2) - np.log(2 * np.pi * sigma**2) - kl[..., 0]
    expected_elbo = variational.compute_parabola_elbo(
        x, *np.ravel(vae.compute_posterior_means_and_stds(model, [x])), sigma
    )
    assert (
        abs(elbo_samples.mean() - expected_elbo) < 4 * elbo_samples.std() / elbo_samples.size**0.5
    )


@pytest.mark.parametrize("has_full_covariance", [False, True])
def test_linear_vae_loss_matches_quadrature_and_torch(has_full_covariance):
    model = vae.LinearVAE(3, 2, [0], full=has_full_covariance)
    model.spread.data += torch.tensor([[0.3, 5], [0.6, -0.4]])
    x, covariance_factor = model.tensor(X), model.A[0]
    assert bool(covariance_factor[1, 0]) == has_full_covariance
    posterior_mean = model.encode(x)[0]
    # The four corners have the mean and covariance of ε, which determine the expected SSE.
    z = (
        posterior_mean
        + model.tensor([[1, 1], [1, -1], [-1, 1], [-1, -1]])[:, None] @ covariance_factor.T
    )
    sse = (z @ model.D[0].T - x).square().sum(-1).mean()
    prior = MultivariateNormal(model.tensor([0, 0]), model.tensor(np.eye(2)))
    kl = kl_divergence(
        MultivariateNormal(posterior_mean, scale_tril=covariance_factor), prior
    ).mean()
    assert vae.make_linear_vae_loss(1.5)(model, x, x).item() == pytest.approx((sse + 3 * kl).item())


@pytest.mark.slow
def test_train_image_vae_seeds_are_independent():
    x = np.random.default_rng(0).uniform(size=(100, 9))
    single_seed_model, multi_seed_model = (
        vae.train_image_vae(x, vae.make_vae_loss(0.5), seeds, 5) for seeds in ([1], [0, 1])
    )
    assert_allclose(
        single_seed_model.reconstruct(x)[0], multi_seed_model.reconstruct(x)[1], atol=1e-4
    )
    generated_images = multi_seed_model.decoded(
        10 * vae.sample_prior_codes([0, 1], 20, vae.IMAGE_CODE_SIZE)
    )
    assert 0 <= generated_images.min() < generated_images.max() <= 1


@pytest.mark.parametrize("tau", [0, -1, np.nan, np.inf, [1, 0]])
def test_make_vae_loss_rejects_invalid_tau(tau):
    with pytest.raises(ValueError, match="tau must be positive and finite"):
        vae.make_vae_loss(tau)
