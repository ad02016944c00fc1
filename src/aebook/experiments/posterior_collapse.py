"""Experiments on probabilistic PCA, linear VAEs, and image VAEs at several water levels τ."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from aebook.data.splits import Split
from aebook.evaluation.sample_quality import compute_1nn_two_sample_accuracy
from aebook.evidence.equations.distributions import normal
from aebook.evidence.equations.instances import Instance
from aebook.nets import vae
from aebook.nets.axes import weight_decay
from aebook.nets.models import Linear
from aebook.nets.training import gradient_descent, train
from aebook.theory import linear, pca, ppca, water
from aebook.theory.arrays import Array
from aebook.theory.principal_axes import compute_angles_in_degrees
from aebook.theory.variational import GRID, GaussianChannel, compute_kl_from_standard_normal

#: A latent unit is active if its mean KL term exceeds this many nats.
ACTIVE_KL_THRESHOLD = 0.1
#: The number of samples, and of test images, per seed in the two-sample test.
SAMPLE_COUNT = 500


def compute_ppca_mean_log_density(x: Array, D: Array, noise_variance: float) -> float:
    """Return SciPy's mean log density of the centred rows ``x`` under probabilistic PCA."""
    model_covariance = D @ D.T + noise_variance * np.eye(len(D))
    return multivariate_normal(cov=model_covariance).logpdf(x).mean()


def fit_ppca_decoder_numerically(
    x: Array, m: int, noise_variance: float, rng: np.random.Generator
) -> Array:
    """Return the decoder, shape (d, m), that numerically maximises the likelihood of ``x``."""
    d = x.shape[1]

    def compute_negative_log_likelihood(parameters: Array) -> float:
        return -compute_ppca_mean_log_density(x, parameters.reshape(d, m), noise_variance)

    return minimize(compute_negative_log_likelihood, rng.normal(size=d * m)).x.reshape(d, m)


def fit_ppca_noise_variance_numerically(x: Array) -> float:
    """Return the σ² that, with a one-column decoder, numerically maximises the likelihood."""
    d = x.shape[1]

    def compute_negative_log_likelihood(parameters: Array) -> float:
        return -compute_ppca_mean_log_density(x, parameters[:d, None], np.exp(parameters[d]))

    return np.exp(minimize(compute_negative_log_likelihood, np.ones(d + 1)).x[d])


def maximise_elbo_over_diagonal_encoder(S: Array, D: Array, tau: float) -> Instance:
    """Maximise the mean ELBO numerically for decoder ``D``; return ``E``, ``s`` and ``ELBO``."""
    d, m = D.shape

    def unpack_parameters(parameters: Array) -> tuple[Array, Array]:
        return parameters[:-m].reshape(m, d), np.exp(parameters[-m:])

    def compute_negative_elbo(parameters: Array) -> float:
        E, s = unpack_parameters(parameters)
        L, R = ppca.compute_distortion_and_rate(E, D, s, S)
        return float(L / (2 * tau) + R + d * np.log(2 * np.pi * tau) / 2)

    optimiser_result = minimize(compute_negative_elbo, np.zeros(m * d + m))
    E, s = unpack_parameters(optimiser_result.x)
    return {"E": E, "s": s, "ELBO": -optimiser_result.fun}


def bind_beta_vae_objective_symbols(x: Array, beta: float, sigma: float) -> Instance:
    """Return the symbols of the β-VAE objective for an untrained linear VAE with two units."""
    model = vae.LinearVAE(x.shape[1], 2, [0])
    E, D = model.matrices()
    L, R = ppca.compute_distortion_and_rate(E[0], D[0], np.ones(2), pca.covariance(x))
    inputs = model.tensor(x)
    J = vae.make_linear_vae_loss(beta * sigma**2)(model, inputs, inputs).item()
    return {"J": J, "L": L, "R": R, "beta": beta, "sigma": sigma}


def bind_ppca_likelihood_symbols(x: Array, D: Array, noise_variance: float) -> Instance:
    """Return the symbols of the likelihood of ``x`` under probabilistic PCA with decoder ``D``."""
    d, S = len(D), pca.covariance(x)
    model_variances, model_axes = linear.compute_leading_eigenpairs(
        D @ D.T + noise_variance * np.eye(d)
    )
    return {
        "D": D,
        "sigma": noise_variance**0.5,
        "S": S,
        "lam": pca.spectrum(S)[0],
        "d": d,
        "v": model_variances,
        "P": [model_axes[:, :k] @ model_axes[:, :k].T for k in range(1, d)],
        "ell": compute_ppca_mean_log_density(x, D, noise_variance),
    }


def bind_posterior_kl_symbols(D: Array, tau: float, mean_error: Array, s: Array) -> Instance:
    """Return the symbols for a diagonal q whose mean is ``mean_error`` from the posterior's."""
    M, m = ppca.compute_posterior_precision(D, tau), D.shape[1]
    q, posterior = normal(mean_error, s**2), normal(np.zeros(m), np.linalg.inv(M))
    return {"q": q, "p(z|x)": posterior, "e": mean_error, "s": s, "M": M, "m": m}


def bind_per_axis_vae_symbols(x: Array, E: Array, D: Array, s: Array, tau: float) -> Instance:
    """Return the gain, standard deviation, rate and distortion of a linear VAE on each axis."""
    (d, m), S = D.shape, pca.covariance(x)
    variances, principal_axes = pca.spectrum(S)
    unit_order = np.argsort(s)  # the unit with the smallest s encodes the first axis
    residual_map = D @ E - np.eye(d)
    error_covariance = residual_map @ S @ residual_map.T + D * s**2 @ D.T
    unit_rates = compute_kl_from_standard_normal(x @ E.T, s).mean(axis=0)
    return {
        "c": linear.gains(D @ E, principal_axes),
        "s": s[unit_order],
        "R": unit_rates[unit_order],
        "L": linear.gains(error_covariance, principal_axes),
        "lam": variances,
        "tau": tau,
        "m": m,
        "d": d,
    }


def bind_channel_rate_distortion_symbols(points: Array, means: Array, stds: Array) -> Instance:
    """Return the distortion and rate of a Gaussian encoder of ``points`` with its best decoder."""
    channel = GaussianChannel(means, stds)
    L = channel.compute_decoder_expected_sse(points, channel.compute_posterior(GRID) @ points)
    R = compute_kl_from_standard_normal(means, stds).mean()
    return {"L": L, "R": R, "S": pca.covariance(points), "d": points.shape[1]}


def train_linear_vae(
    x: Array, m: int, tau: float | Array, seeds: Sequence[int], *, full_covariance: bool = False
) -> vae.LinearVAE:
    """Train linear VAEs on the centred rows ``x``, with one ``tau`` or with one for each seed."""
    model = vae.LinearVAE(x.shape[1], m, seeds, full=full_covariance)
    # The gradient towards the principal axes is small. Momentum follows it much sooner than Adam.
    optimiser = partial(gradient_descent, momentum=0.985)
    objective = vae.make_linear_vae_loss(tau)
    train(model, x, steps=1500, rate=0.009, objective=objective, optimiser=optimiser)
    return model


def train_with_penalty_and_measure_gains(x: Array, gammas: Array, *, tied: bool) -> Array:
    """Return trained gains, shape (gammas, d), under weight decay or, if ``tied``, contraction."""
    d = x.shape[1]
    model = Linear(d, d, range(len(gammas)), tied=tied)
    # With D = Eᵀ, the contraction γ‖E‖² is weight decay of half the strength.
    train(model, x, steps=400, rate=0.05, penalty=weight_decay(gammas / 2 if tied else gammas))
    E, D = model.matrices()
    return linear.gains(D @ E, pca.spectrum(pca.covariance(x))[1].astype(float))


def compute_angles_to_nearest_axis(decoders: Array) -> Array:
    """Return each column's angle in degrees to the nearer coordinate axis, for (seeds, 2, m)."""
    angles = [compute_angles_in_degrees(decoders, axis[:, None]) for axis in np.eye(2)]
    return np.minimum(*angles)


class ImageVAEResultsByTau(NamedTuple):
    """Test results of image VAEs. The first axis of every field is τ."""

    sse: Array  #: from one sampled code, shape (taus, seeds, n)
    kl: Array  #: summed over the latent units, shape (taus, seeds, n)
    active_counts: Array  #: of latent units, shape (taus, seeds)
    accuracy: Array  #: of the two-sample test on samples from the prior, shape (taus, seeds)
    reconstructions: Array  #: of ten images by the first seed, shape (taus, 10, d)


def train_and_test_image_vae_per_tau(
    images: Split, taus: Sequence[float], seeds: Sequence[int], steps: int
) -> ImageVAEResultsByTau:
    """Train the image VAE at each of ``taus``, and evaluate it on the test rows of ``images``."""
    real_images = images.test[: len(seeds) * SAMPLE_COUNT].reshape(len(seeds), SAMPLE_COUNT, -1)
    results_per_tau = []
    for tau in taus:
        model = vae.train_image_vae(images.training, vae.make_vae_loss(tau), seeds, steps)
        sse, unit_kl = vae.compute_sse_and_kl_arrays(model, images.test)
        generated_images = model.decoded(
            vae.sample_prior_codes(seeds, SAMPLE_COUNT, vae.IMAGE_CODE_SIZE)
        )
        two_sample_accuracy = [
            compute_1nn_two_sample_accuracy(*real_and_generated)
            for real_and_generated in zip(real_images, generated_images, strict=True)
        ]
        active_unit_counts = (unit_kl.mean(axis=1) > ACTIVE_KL_THRESHOLD).sum(axis=-1)
        reconstructions = model.reconstruct(images.test[:10])[0]
        results_per_tau.append(
            (sse, unit_kl.sum(axis=-1), active_unit_counts, two_sample_accuracy, reconstructions)
        )
    return ImageVAEResultsByTau(
        *[np.array(field_values) for field_values in zip(*results_per_tau, strict=True)]
    )


def compute_optimal_linear_vae_sse_and_kl(
    variances: Array, axes: Array, tau: float, x: Array
) -> tuple[Array, Array]:
    """Return the optimal linear VAE's expected SSE and KL term on each centred row of ``x``.

    ``variances``, shape (m,), and ``axes``, shape (d, m), are the leading principal components.
    """
    D = axes * np.sqrt(variances * water.fill(variances, tau).gains)
    posterior_means = x @ ppca.compute_posterior_mean_encoder(D, tau).T
    posterior_stds = ppca.compute_diagonal_posterior_stds(D, tau)
    sse = np.square(posterior_means @ D.T - x).sum(axis=1) + np.square(D * posterior_stds).sum()
    return sse, compute_kl_from_standard_normal(posterior_means, posterior_stds).sum(axis=1)


def count_optimal_vae_active_units(variances: Array, taus: Array) -> Array:
    """Return the number of active units of the optimal linear VAE at each of ``taus``."""
    return (water.fill(variances, taus[:, None]).rates > ACTIVE_KL_THRESHOLD).sum(axis=1)
