"""Likelihood losses in PyTorch, and measurements of common training bugs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import stats
from scipy.special import entr, expit, softmax
from torch import Tensor
from torch.distributions import Normal
from torch.nn import functional as F

from aebook.theory.arrays import Array


def fit_constant_by_mse_and_cross_entropy(
    labels: Sequence[int], category_count: int
) -> tuple[float, Tensor]:
    """Fit one prediction to all ``labels`` with Adam, by squared error and by cross-entropy.

    Return the regression output, and the softmax probabilities, shape (category_count,).
    """
    targets = torch.tensor(labels)
    regression_output = torch.zeros(1, requires_grad=True)
    logits = torch.zeros(category_count, requires_grad=True)
    optimiser = torch.optim.Adam([regression_output, logits], lr=0.2)
    for _ in range(200):
        optimiser.zero_grad()
        cross_entropy = F.cross_entropy(logits.expand(len(targets), category_count), targets)
        squared_error = (regression_output - targets).square().mean()
        (squared_error + cross_entropy).backward()
        optimiser.step()
    return regression_output.item(), logits.detach().softmax(0)


def compute_bernoulli_entropy(probabilities: Array) -> Array:
    """Return the entropy in nats of a Bernoulli variable with each of ``probabilities``."""
    return entr(probabilities) + entr(1 - probabilities)


def compute_binary_cross_entropy_from_logits(logits: Array, targets: Array) -> Array:
    """Return PyTorch's binary cross-entropy, in nats, of ``logits`` broadcast with ``targets``."""
    logit_tensor, target_tensor = torch.broadcast_tensors(
        torch.tensor(logits), torch.tensor(targets)
    )
    return F.binary_cross_entropy_with_logits(logit_tensor, target_tensor, reduction="none").numpy()


def compute_saturated_fraction(outputs: Tensor) -> float:
    """Return the fraction of the sigmoid ``outputs`` that lie within 0.001 of 0 or 1."""
    return ((outputs - 0.5).abs() > 0.499).double().mean().item()


def compute_mse_with_broadcasting_bug(outputs: Tensor, targets: Tensor) -> float:
    """Return PyTorch's MSE of ``outputs``, (n, d), with ``targets`` misshaped to (n, 1, d)."""
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of the deliberate mismatch
        return F.mse_loss(outputs, targets[:, None]).item()


def find_most_likely_std(residuals: Tensor, candidate_stds: Array) -> float:
    """Return the candidate that maximises the zero-mean Gaussian likelihood of ``residuals``."""
    negative_log_likelihoods = [
        -Normal(0.0, std).log_prob(residuals).mean().item() for std in candidate_stds
    ]
    return candidate_stds[np.argmin(negative_log_likelihoods)]


def bind_gaussian_likelihood_symbols(
    d: int, sigma: float, rng: np.random.Generator
) -> dict[str, Any]:
    """Return a random input and reconstruction, shape (d,), and SciPy's Gaussian density."""
    x, x_hat = rng.standard_normal((2, d))
    gaussian_pdf = stats.multivariate_normal(x_hat, sigma**2).pdf
    return {
        "x": x,
        "x_hat": x_hat,
        "z": 0,
        "d": d,
        "sigma": sigma,
        "p(x|z)": lambda x, z: gaussian_pdf(x),
    }


def bind_bernoulli_loss_symbols(x: float, a: float) -> dict[str, Any]:
    """Return the expected Bernoulli loss at logit ``a``, for a bit with mean ``x``."""
    return {
        "x": x,
        "a": a,
        "s": expit,
        "ell": lambda a: -stats.bernoulli.logpmf([0, 1], expit(a)) @ [1 - x, x],
    }


def bind_categorical_likelihood_symbols(K: int, k: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return ``K`` random logits and their softmax. The true category ``k`` counts from 1."""
    a = rng.standard_normal(K)
    return {"a": a, "K": K, "k": k, "z": 0, "p(k|z)": lambda k, z: softmax(a)[int(k) - 1]}
