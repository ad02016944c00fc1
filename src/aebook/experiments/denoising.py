"""Denoisers of the parabola under Gaussian noise and masking."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from aebook.evidence import PlusMinus, jointly, one_of
from aebook.theory import codes, discrete_corruption, losses, pca
from aebook.theory.arrays import Array


class DenoiserResults(NamedTuple):
    """The results of several denoisers on one corruption. Each list has an entry per denoiser."""

    outputs: list[Array]  #: shape (n, d), or (seeds, n, d) for a network
    sse: list[Array]  #: shape (n, seeds) for every denoiser, so that errors can be paired
    mse: list[float | PlusMinus]  #: for a network, the mean and standard deviation over seeds


def compute_denoiser_outputs_and_errors(
    denoisers: Iterable[Callable[[Array], Array]], corrupted: Array, clean: Array, seed_count: int
) -> DenoiserResults:
    """Apply each denoiser to ``corrupted``, and score it against ``clean``, both (n, d)."""
    results = DenoiserResults([], [], [])
    for denoise in denoisers:
        denoised_points = denoise(corrupted)
        results.outputs.append(denoised_points)
        results.sse.append(
            np.broadcast_to(losses.sse(clean, denoised_points), (seed_count, len(clean))).T
        )
        mse = losses.mse(clean, denoised_points)
        results.mse.append(PlusMinus(mse.mean(), mse.std(ddof=1)) if mse.ndim else mse)
    return results


def bind_masking_denoiser_symbols(x: Array, decoder_scale: float) -> dict[str, Any]:
    """Return the symbols for every masking of ``x``, (n, d), with a scaled sine as the denoiser."""
    x_corrupted, x_clean = discrete_corruption.enumerate_masked_and_clean_pairs(x)
    conditional_means = codes.conditional_mean(x_clean, x_corrupted)
    mean_by_input = dict(zip(map(tuple, x_corrupted), conditional_means, strict=True))
    return {
        **jointly(x=x_clean, x_tilde=x_corrupted),
        "r": lambda y: mean_by_input[tuple(y)],
        "f": np.sin,
        "g": lambda z: decoder_scale * z,
        "h": lambda y: decoder_scale * np.sin(y),
        "L": losses.mean_sse(x_clean, decoder_scale * np.sin(x_corrupted)),
    }


def bind_additive_noise_shrinkage_symbols(x: Array, shift_size: float) -> dict[str, Any]:
    """Return the symbols for shrinkage on ``x``, (n, 2), with each entry moved by ±shift_size."""
    x_corrupted, x_clean = discrete_corruption.enumerate_shifted_and_clean_pairs(x, shift_size)
    noise_variance = losses.mean_sse(x_clean, x_corrupted)
    noise_vectors = shift_size * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    x_denoised = discrete_corruption.shrink_to_mean(x_corrupted, x, noise_variance)
    return {
        "x": one_of(x),
        "varepsilon": one_of(noise_vectors),
        "x_tilde": lambda x, varepsilon: x + varepsilon,
        "mu": x.mean(axis=0),
        "V": pca.covariance(x).trace(),
        "N": noise_variance,
        "L": losses.mean_sse(x_clean, x_denoised),
        "k": np.std(x_denoised[:, 0]) / np.std(x_corrupted[:, 0]),
    }
