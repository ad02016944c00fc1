"""Variational autoencoders, with a standard Gaussian prior and a Gaussian decoder."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from aebook.nets.models import Layers, Linear, Network, RandomStream, make_rng_per_seed
from aebook.nets.training import Objective, adam, mean_sse, standard_normal, train

Generators = Sequence[np.random.Generator]

IMAGE_CODE_SIZE = 16  #: of the book's VAE for images
IMAGE_HIDDEN_WIDTH = 64
IMAGE_BATCH_SIZE = 64

#: A VAE's first gradients can be huge. With Adam's default β₂, they slow all later steps.
make_low_beta2_adam = partial(adam, betas=(0.9, 0.9))


class VAE(Network):
    """An MLP whose encoder gives each code unit a mean and a log variance."""

    def __init__(self, d: int, m: int, seeds: Iterable[int], hidden: Sequence[int] = (16,)) -> None:
        super().__init__(seeds)
        rngs = [np.random.default_rng(seed) for seed in self.seeds]
        self.encoder = Layers([d, *hidden, 2 * m], rngs, silu)
        self.decoder = Layers([m, *reversed(hidden), d], rngs, silu)

    def posterior(self, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder(x).chunk(2, dim=-1)
        return mean, log_variance

    def encode(self, x: Tensor) -> Tensor:
        return self.posterior(x)[0]

    def decode(self, z: Tensor) -> Tensor:
        return self.decoder(z)


class ImageVAE(VAE):
    """A VAE for rows of pixels in [0, 1]. It models differences from the mean image, ``centre``."""

    centre: Tensor

    def __init__(self, centre: Any, m: int, seeds: Iterable[int], hidden: Sequence[int]) -> None:
        super().__init__(len(centre), m, seeds, hidden)
        self.register_buffer("centre", self.tensor(centre))

    def posterior(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return super().posterior(x - self.centre)

    def decode(self, z: Tensor) -> Tensor:
        return torch.sigmoid(self.decoder(z) + self.centre.logit(eps=0.01))


class ParabolaVAE(VAE):
    """An affine encoder, to be fitted to the fixed decoder z ↦ (z, z²)."""

    def __init__(self, seeds: Iterable[int]) -> None:
        super().__init__(2, 1, seeds, hidden=())
        del self.decoder

    def decode(self, z: Tensor) -> Tensor:
        return torch.cat([z, z**2], dim=-1)


def compute_sse_and_kl(model: VAE, x: Tensor, rngs: Generators) -> tuple[Tensor, Tensor]:
    """Return each input's SSE from one random code, and its KL for each code unit."""
    posterior_mean, log_variance = model.posterior(x)
    z = posterior_mean + (log_variance / 2).exp() * standard_normal(rngs, posterior_mean)
    sse = (model.decode(z) - x).square().sum(dim=-1)
    kl = (posterior_mean.square() + log_variance.exp() - 1 - log_variance) / 2
    return sse, kl


def make_vae_loss(tau: Any) -> Objective:
    """Return the objective mean SSE + 2τ · mean KL. ``tau`` is a number, or one for each seed."""
    kl_weight = _compute_kl_weight(tau)

    def compute_loss(model: VAE, x: Tensor, target: Tensor, rngs: Generators) -> Tensor:
        sse, kl = compute_sse_and_kl(model, x, rngs)
        return sse.mean(dim=-1) + kl_weight * kl.sum(dim=-1).mean(dim=-1)

    return compute_loss


def train_image_vae(x: Any, objective: Objective, seeds: Iterable[int], steps: int) -> ImageVAE:
    """Train the image VAE on rows of pixels ``x``. With ``mean_sse`` it is a plain autoencoder."""
    model = ImageVAE(x.mean(axis=0), IMAGE_CODE_SIZE, seeds, [IMAGE_HIDDEN_WIDTH]).float()
    train(model, x, steps=steps, rate=0.02, batch_size=IMAGE_BATCH_SIZE, objective=objective)
    return model


def sample_prior_codes(seeds: Iterable[int], n: int, m: int) -> np.ndarray:
    """Return standard Gaussian codes, shape (seeds, n, m)."""
    rngs = make_rng_per_seed(seeds, RandomStream.PRIOR_SAMPLES)
    return np.stack([rng.normal(size=(n, m)) for rng in rngs])


@torch.no_grad()
def compute_posterior_means_and_stds(model: VAE, x: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and standard deviations of q(z | x), each of shape (seeds, n, m)."""
    mean, log_variance = model.posterior(model.tensor(x))
    return mean.numpy(), (log_variance / 2).exp().numpy()


@torch.no_grad()
def compute_sse_and_kl_arrays(model: VAE, x: Any) -> tuple[np.ndarray, np.ndarray]:
    """``compute_sse_and_kl`` as NumPy arrays, of shapes (seeds, n) and (seeds, n, m)."""
    rngs = make_rng_per_seed(model.seeds, RandomStream.POSTERIOR_SAMPLES)
    sse, kl = compute_sse_and_kl(model, model.tensor(x), rngs)
    return sse.double().numpy(), kl.double().numpy()


class LinearVAE(Linear):
    """z = Ex + Aε, reconstructed as Dz. The matrix A is diagonal, or with ``full`` triangular."""

    def __init__(self, d: int, m: int, seeds: Iterable[int], *, full: bool = False) -> None:
        super().__init__(d, m, seeds)
        self.full = full
        self.spread = nn.Parameter(self.tensor(np.zeros((len(self.seeds), m, m))))

    @property
    def A(self) -> Tensor:
        diagonal = self.spread.diagonal(dim1=-2, dim2=-1).exp().diag_embed()
        return diagonal + self.spread.tril(-1) if self.full else diagonal


def make_linear_vae_loss(tau: Any) -> Objective:
    """``make_vae_loss`` for a ``LinearVAE``, with the expectation over ε taken exactly."""
    kl_weight = _compute_kl_weight(tau)

    def compute_loss(model: LinearVAE, x: Tensor, target: Tensor) -> Tensor:
        A, posterior_mean = model.A, model.encode_once(x)
        distortion = mean_sse(model, x, target) + (model.D @ A).square().sum(dim=(-2, -1))
        log_variances = 2 * A.diagonal(dim1=-2, dim2=-1).log()
        kl = (posterior_mean.square().mean(dim=-2) + A.square().sum(dim=-1) - 1 - log_variances) / 2
        return distortion + kl_weight * kl.sum(dim=-1)

    return compute_loss


def _compute_kl_weight(tau: Any) -> Tensor:
    tau_tensor = torch.tensor(np.asarray(tau, dtype=float))
    if not ((tau_tensor > 0) & tau_tensor.isfinite()).all():
        raise ValueError(f"tau must be positive and finite; got {tau}")
    return 2 * tau_tensor
