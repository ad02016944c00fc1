from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import FOUR_POINTS
from aebook.theory import denoising, pca
from aebook.theory.arrays import exact

S = pca.covariance(FOUR_POINTS)
CORRELATED_COVARIANCE = exact([[1, "1/2"], ["1/2", 1]])
HALF = Fraction(1, 2)


@st.composite
def generate_small_point_set(draw):
    """Few enough points that S is often singular."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    return rng.standard_normal((draw(st.integers(1, 6)), draw(st.integers(1, 4))))


def compute_second_moment(x):
    return x.T @ x / len(x)


def enumerate_clean_noisy_pairs(x, noise_variance):
    """Every input with every noise ±√v in each coordinate: clean rows and corrupted rows."""
    noise_vectors = noise_variance**0.5 * np.array(list(product([-1, 1], repeat=x.shape[1])))
    return np.repeat(x, len(noise_vectors), axis=0), (x[:, None] + noise_vectors).reshape(
        -1, x.shape[1]
    )


def enumerate_weighted_clean_masked_pairs(x, keep_probability):
    """Every input under every mask, scaled so that a sum of squares is the expectation."""
    masks = np.array(list(product([0, 1], repeat=x.shape[1])))
    sqrt_probabilities = np.sqrt(
        np.where(masks, keep_probability, 1 - keep_probability).prod(axis=1, keepdims=True) / len(x)
    )
    clean_rows = x[:, None] * sqrt_probabilities
    return clean_rows.reshape(-1, x.shape[1]), (clean_rows * masks).reshape(-1, x.shape[1])


def test_wiener_filter_matches_worked_example():
    variances, axes = pca.spectrum(S)
    W = denoising.wiener_filter(S, 1)
    assert (axes.T @ W @ axes == np.diag(exact(["9/10", "4/5", "1/2"]))).all()
    assert list(denoising.wiener_gains(variances, 3)) == list(exact(["3/4", "4/7", "1/4"]))
    for m, expected_risk in enumerate(exact([14, "5.9", "2.7", "2.2"])):
        assert denoising.compute_wiener_filter_risk(S, 1, m) == expected_risk
        assert (
            denoising.compute_additive_noise_risk(denoising.wiener_filter(S, 1, m), S, 1)
            == expected_risk
        )
    assert denoising.compute_wiener_filter_risk(S, 1) == Fraction("2.2")
    assert denoising.compute_additive_noise_risk(np.eye(3, dtype=int), S, 1) == 3


@given(generate_small_point_set(), st.floats(0.01, 5), st.floats(0, 1))
def test_risks_of_stacked_filters_match_enumeration(x, noise_variance, keep_probability):
    d = x.shape[1]
    W = np.random.default_rng(0).standard_normal((2, d, d))
    clean_rows, corrupted_rows = enumerate_clean_noisy_pairs(x, noise_variance)
    expected_risks = ((corrupted_rows @ W.mT - clean_rows) ** 2).sum(axis=-1).mean(axis=-1)
    assert denoising.compute_additive_noise_risk(
        W, compute_second_moment(x), noise_variance
    ) == pytest.approx(expected_risks)
    clean_rows, corrupted_rows = enumerate_weighted_clean_masked_pairs(x, keep_probability)
    expected_risks = ((corrupted_rows @ W.mT - clean_rows) ** 2).sum(axis=(1, 2))
    assert denoising.compute_masking_risk(
        W, compute_second_moment(x), keep_probability
    ) == pytest.approx(expected_risks)


@given(generate_small_point_set(), st.floats(0.01, 5))
def test_wiener_filter_matches_reduced_rank_regression(x, noise_variance):
    clean_rows, corrupted_rows = enumerate_clean_noisy_pairs(x, noise_variance)
    full_rank_filter = np.linalg.lstsq(corrupted_rows, clean_rows)[0].T
    right_singular_vectors = np.linalg.svd(corrupted_rows @ full_rank_filter.T)[2]
    for m in range(x.shape[1] + 1):
        W = right_singular_vectors[:m].T @ right_singular_vectors[:m] @ full_rank_filter
        assert denoising.wiener_filter(
            compute_second_moment(x), noise_variance, m
        ) == pytest.approx(W, abs=1e-8)
        expected_risk = ((corrupted_rows @ W.T - clean_rows) ** 2).sum() / len(corrupted_rows)
        assert denoising.compute_wiener_filter_risk(
            compute_second_moment(x), noise_variance, m
        ) == pytest.approx(expected_risk)


def test_wiener_filter_handles_tied_and_zero_eigenvalues():
    degenerate_covariance = np.diag([3.0, 3.0, 0.0])
    assert denoising.wiener_filter(degenerate_covariance, 1) == pytest.approx(
        np.diag([0.75, 0.75, 0])
    )
    assert (
        denoising.compute_additive_noise_risk(
            denoising.wiener_filter(degenerate_covariance, 1, 1), degenerate_covariance, 1
        )
        == 3.75
    )


def test_masking_filter_matches_worked_example():
    W = denoising.masking_filter(CORRELATED_COVARIANCE, HALF)
    assert (exact([[14, 4], [4, 14]]) / 15 == W).all()
    assert denoising.compute_masking_risk(W, CORRELATED_COVARIANCE, HALF) == Fraction(14, 15)
    assert denoising.compute_masking_risk([[1, 0], [0, 1]], CORRELATED_COVARIANCE, HALF) == 1


def test_masking_filter_agrees_for_fractions_and_floats():
    W = denoising.masking_filter(S, Fraction(1, 4)).astype(float)
    assert denoising.masking_filter(S, 0.25) == pytest.approx(W)
    assert denoising.masking_filter(S.astype(float), Fraction(1, 4)) == pytest.approx(W)


@pytest.mark.parametrize("keep_probability", [HALF, 1])
def test_masking_filter_is_exact_only_for_exact_covariance(keep_probability):
    assert denoising.masking_filter(CORRELATED_COVARIANCE, keep_probability).dtype == object
    assert (
        denoising.masking_filter(CORRELATED_COVARIANCE.astype(float), keep_probability).dtype
        == float
    )


@given(generate_small_point_set(), st.floats(0.05, 0.95), st.booleans())
def test_masking_filter_matches_least_squares_over_all_masks(x, keep_probability, has_zero_column):
    if has_zero_column:
        x[:, 0] = 0
    clean_rows, corrupted_rows = enumerate_weighted_clean_masked_pairs(x, keep_probability)
    W = np.linalg.lstsq(corrupted_rows, clean_rows)[0].T
    assert denoising.masking_filter(compute_second_moment(x), keep_probability) == pytest.approx(
        W, abs=1e-7
    )


@pytest.mark.parametrize("keep_probability", [0, 0.3, 1])
def test_masking_filter_is_identity_for_uncorrelated_coordinates(keep_probability):
    assert denoising.masking_filter(np.diag([1e12, 1e-12]), keep_probability) == pytest.approx(
        np.eye(2)
    )


def test_masking_filter_is_identity_without_masking():
    assert (denoising.masking_filter(np.ones((2, 2)), 1) == np.eye(2)).all()


@pytest.mark.parametrize("noise_variance", [0, -1, np.inf, np.nan])
def test_wiener_filter_rejects_invalid_variance(noise_variance):
    with pytest.raises(ValueError, match="v must be positive and finite"):
        denoising.wiener_filter(CORRELATED_COVARIANCE.astype(float), noise_variance)
    with pytest.raises(ValueError, match="v must be positive and finite"):
        denoising.compute_additive_noise_risk(
            CORRELATED_COVARIANCE, CORRELATED_COVARIANCE, noise_variance
        )


@pytest.mark.parametrize("keep_probability", [-0.1, 1.1, np.nan])
def test_masking_filter_rejects_invalid_probability(keep_probability):
    with pytest.raises(ValueError, match="keep is a probability"):
        denoising.masking_filter(CORRELATED_COVARIANCE, keep_probability)
    with pytest.raises(ValueError, match="keep is a probability"):
        denoising.compute_masking_risk(
            CORRELATED_COVARIANCE, CORRELATED_COVARIANCE, keep_probability
        )


def test_masking_filter_rejects_indefinite_matrix():
    with pytest.raises(ValueError, match="not a covariance"):
        denoising.masking_filter([[1, 2], [2, 1]], 0.5)
