from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from sklearn.cluster import KMeans

from aebook.data.points import TRAINING
from aebook.theory.arrays import exact
from aebook.theory.quantisers import (
    best_code,
    enumerate_partitions,
    gaussian_quantiser,
    quantise_gaussian_columns,
    whole_bits,
)


def test_best_code_matches_worked_example():
    min_sse_by_codebook_size = [best_code(TRAINING, K)[1] for K in range(1, 7)]
    assert min_sse_by_codebook_size == list(exact(["27/40", "139/480", "13/120", "1/32", 0, 0]))


@pytest.mark.parametrize("seed", range(3))
def test_best_code_matches_k_means(seed):
    x = np.random.default_rng(seed).standard_normal((6, 3))
    reference_kmeans = KMeans(3, n_init=30, random_state=0).fit(x)
    x_hat, mean_sse = best_code(x, 3)
    assert_allclose(mean_sse, reference_kmeans.inertia_ / 6)
    assert_allclose(x_hat, reference_kmeans.cluster_centers_[reference_kmeans.labels_])


def test_enumerate_partitions_counts_bell_numbers():
    assert [len(set(enumerate_partitions(n, n))) for n in range(1, 7)] == [1, 2, 5, 15, 52, 203]


def test_gaussian_quantiser_matches_published_distortions():
    actual_distortions = [gaussian_quantiser(K).distortion for K in (1, 2, 4, 8)]
    assert_allclose(actual_distortions, [1, 1 - 2 / np.pi, 0.117482, 0.034548], atol=5e-7)


@pytest.mark.parametrize("K", [1, 3, 16, 64, 256])
def test_gaussian_quantiser_codewords_are_cell_means(K):
    codewords, cell_edges, distortion = gaussian_quantiser(K)

    def compute_cell_moments_about_codewords(moment_order):
        def compute_integrand(x, codeword):
            return (x - codeword) ** moment_order * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)

        codewords_with_bounds = zip(codewords, pairwise([-12, *cell_edges, 12]), strict=True)
        return np.array(
            [
                quad(compute_integrand, *cell_bounds, args=(codeword,))[0]
                for codeword, cell_bounds in codewords_with_bounds
            ]
        )

    assert_allclose(
        compute_cell_moments_about_codewords(1) / compute_cell_moments_about_codewords(0),
        0,
        atol=1e-8,
    )
    assert_allclose(compute_cell_moments_about_codewords(2).sum(), distortion, rtol=1e-7)


@pytest.mark.parametrize("bit_budget", [0, 1, 4, 11, 24])
def test_whole_bits_matches_enumeration(bit_budget):
    variances = np.random.default_rng(bit_budget).lognormal(0, 2, 3)
    bit_allocations = [
        bit_counts for bit_counts in product(range(9), repeat=3) if sum(bit_counts) == bit_budget
    ]
    best_allocation = min(
        bit_allocations,
        key=lambda allocation: (
            variances @ [gaussian_quantiser(2**bit_count).distortion for bit_count in allocation]
        ),
    )
    assert tuple(whole_bits(variances, bit_budget)) == best_allocation


def test_quantise_scores_has_predicted_errors():
    variances = np.array([9.0, 4, 1])
    x = np.sqrt(variances) * np.random.default_rng(0).standard_normal((100_000, 3))
    mse_by_axis = np.square(quantise_gaussian_columns(x, variances, np.array([2, 1, 0])) - x).mean(
        axis=0
    )
    assert_allclose(mse_by_axis, variances * [0.1175, 0.3634, 1], rtol=0.03)


@pytest.mark.parametrize(
    ("invalid_call", "expected_message"),
    [
        (lambda: gaussian_quantiser(0), "from 1 to 256"),
        (lambda: gaussian_quantiser(2.5), "whole number"),
        (lambda: whole_bits([1, np.nan], 1), "finite variances"),
        (lambda: whole_bits([1, 1], 17), "0 to 16 bits"),
        (lambda: best_code(np.eye(9), 2), "at most 8 points"),
        (lambda: best_code(TRAINING, 0), "K ≥ 1"),
    ],
)
def test_quantisers_reject_invalid_input(invalid_call, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        invalid_call()


def test_quantisers_enforce_documented_limits():
    assert gaussian_quantiser(1).distortion == pytest.approx(1)
    assert len(gaussian_quantiser(256).words) == 256
    with pytest.raises(ValueError, match="from 1 to 256"):
        gaussian_quantiser(257)
    with pytest.raises(ValueError, match="read-only"):
        gaussian_quantiser(2).words[0] = 0
    assert whole_bits([0, 1], 2).tolist() == [0, 2]
    for invalid_variance in (-1, np.inf):
        with pytest.raises(ValueError, match="finite variances"):
            whole_bits([1, invalid_variance], 2)
    assert best_code(np.c_[0:8.0], 1)[1] == np.var(range(8))


def test_quantise_scores_uses_eight_codewords_for_three_bits():
    quantised_scores = quantise_gaussian_columns(np.c_[-9:9:0.1], np.array([4.0]), np.array([3]))
    assert_allclose(np.unique(quantised_scores), 2 * gaussian_quantiser(8).words)
