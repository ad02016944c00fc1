"""Optimal quantisers for a few points, and for a Gaussian."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import root
from scipy.special import ndtr, ndtri

from aebook.theory import losses
from aebook.theory.arrays import Array, Number, as_points
from aebook.theory.codes import conditional_mean

__all__ = ["best_code", "gaussian_quantiser", "whole_bits"]

MAX_BITS = 8
MAX_POINTS = 8  # eight points have 4,140 partitions


class Quantiser(NamedTuple):
    """A scalar quantiser. Each codeword represents the interval between two edges."""

    words: Array  #: the codewords in ascending order, shape (K,)
    edges: Array  #: shape (K − 1,)
    distortion: float  #: the expected squared error

    def reconstruct(self, x: Array) -> Array:
        """Return the codeword of each entry of ``x``."""
        return self.words[np.searchsorted(self.edges, x)]


@cache
def gaussian_quantiser(K: int) -> Quantiser:
    """Return the optimal (Lloyd–Max) quantiser with K codewords for a standard Gaussian.

    :param K: the number of codewords, from 1 to 256.

    >>> from aebook.theory.quantisers import gaussian_quantiser
    >>> words, edges, distortion = gaussian_quantiser(4)
    >>> words.round(3), round(distortion, 6)
    (array([-1.51 , -0.453,  0.453,  1.51 ]), 0.117482)
    """
    if K not in range(1, 2**MAX_BITS + 1):
        raise ValueError(f"K must be a whole number from 1 to {2**MAX_BITS}; got {K}")

    def compute_cell_probabilities_and_means(codewords: Array) -> tuple[Array, Array]:
        """Return the probability and the conditional mean of each codeword's cell."""
        cell_edges = np.r_[-np.inf, (codewords[1:] + codewords[:-1]) / 2, np.inf]
        cell_probabilities = np.diff(ndtr(cell_edges))
        return cell_probabilities, -np.diff(np.exp(-(cell_edges**2) / 2)) / np.sqrt(
            2 * np.pi
        ) / cell_probabilities

    # For large K, the codewords are distributed as a Gaussian of variance 3.
    initial_codewords = np.sqrt(3) * ndtri((np.arange(K) + 0.5) / K)
    codewords = root(
        lambda codewords: compute_cell_probabilities_and_means(codewords)[1] - codewords,
        initial_codewords,
        tol=1e-13,
    ).x
    codewords = (codewords - codewords[::-1]) / 2
    cell_probabilities, cell_means = compute_cell_probabilities_and_means(codewords)
    cell_edges = (codewords[1:] + codewords[:-1]) / 2
    codewords.flags.writeable = cell_edges.flags.writeable = False  # every caller shares them
    return Quantiser(codewords, cell_edges, float(1 - cell_probabilities @ cell_means**2))


def whole_bits(variances: Array, budget: int) -> Array:
    """Allocate whole bits to Gaussian axes, each with its own quantiser, to minimise mean SSE.

    No axis gets more than 8 bits. The result has the shape of the variances.

    :param variances: the variance of each axis, shape (d,).
    :param budget: the total number of bits.

    >>> from aebook.theory.quantisers import whole_bits
    >>> whole_bits([9, 4, 1], budget=3)
    array([2, 1, 0])
    """
    variances = np.asarray(variances, dtype=float)
    if variances.ndim != 1 or not np.all((variances >= 0) & (variances < np.inf)):
        raise ValueError(f"expected a list of finite variances, none below zero; got {variances}")
    if budget not in range(MAX_BITS * len(variances) + 1):
        raise ValueError(f"these axes take from 0 to {MAX_BITS * len(variances)} bits: {budget}")
    distortions_by_bit_count = [
        gaussian_quantiser(2**bit_count).distortion for bit_count in range(MAX_BITS + 1)
    ]
    # Each bit saves less than the one before it, so the largest savings can be taken in any order.
    distortion_reductions = np.outer(variances, -np.diff(distortions_by_bit_count))
    chosen_indices = np.argsort(-distortion_reductions, axis=None, kind="stable")[:budget]
    return np.bincount(chosen_indices // MAX_BITS, minlength=len(variances))


def quantise_gaussian_columns(scores: Array, variances: Array, bit_counts: Array) -> Array:
    """Quantise each column of ``scores``, shape (n, d), as a Gaussian of its variance and bits."""
    quantised_scores = np.zeros(scores.shape)
    for axis_index in np.flatnonzero(bit_counts):
        std, quantiser = (
            np.sqrt(variances[axis_index]),
            gaussian_quantiser(2 ** int(bit_counts[axis_index])),
        )
        quantised_scores[:, axis_index] = std * quantiser.reconstruct(scores[:, axis_index] / std)
    return quantised_scores


def enumerate_partitions(n: int, K: int) -> Iterator[tuple[int, ...]]:
    """Yield each partition of n items into at most K groups, as the group index of each item."""
    if n == 0:
        yield ()
        return
    for partial_partition in enumerate_partitions(n - 1, K):
        for group_index in range(min(max(partial_partition, default=-1) + 2, K)):
            yield (*partial_partition, group_index)


def best_code(x: Array, K: int) -> tuple[Array, Number]:
    """Return the best reconstructions from K codewords, shape (n, d), and their mean SSE.

    It tries every partition of the points. Exact input gives exact output.

    :param x: at most 8 points, shape (n, d).
    :param K: the number of codewords, at least 1.

    >>> from aebook.data.points import TRAINING
    >>> from aebook.theory.quantisers import best_code
    >>> best_code(TRAINING, K=3)[1]
    Fraction(13, 120)
    """
    x = as_points(x)
    if len(x) > MAX_POINTS or K < 1:
        raise ValueError(f"expected at most {MAX_POINTS} points and K ≥ 1; got {len(x)} and {K}")
    candidate_reconstructions = (
        conditional_mean(x, np.c_[list(group_indices)])
        for group_indices in enumerate_partitions(len(x), K)
    )
    return min(
        ((x_hat, losses.mean_sse(x, x_hat)) for x_hat in candidate_reconstructions),
        key=lambda pair: pair[1],
    )
