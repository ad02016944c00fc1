from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import CROSS, FOUR_POINTS, TRAINING
from aebook.theory import codes, discrete_corruption, losses
from aebook.theory.arrays import exact


def test_enumerate_maskings_pairs_each_point_with_each_mask():
    corrupted_points, clean_points = discrete_corruption.enumerate_masked_and_clean_pairs(
        [[1, 2], [3, 4]]
    )
    assert corrupted_points.tolist() == [
        [0, 0],
        [0, 2],
        [1, 0],
        [1, 2],
        [0, 0],
        [0, 4],
        [3, 0],
        [3, 4],
    ]
    assert clean_points.tolist() == [[1, 2]] * 4 + [[3, 4]] * 4


def test_enumerate_sign_shifts_pairs_each_point_with_each_sign():
    corrupted_points, clean_points = discrete_corruption.enumerate_shifted_and_clean_pairs(
        [[0, 10]], 2
    )
    assert corrupted_points.tolist() == [[-2, 8], [-2, 12], [2, 8], [2, 12]]
    assert clean_points.tolist() == [[0, 10]] * 4


def test_enumerate_sign_shifts_is_exact_for_fractions():
    corrupted_points, _ = discrete_corruption.enumerate_shifted_and_clean_pairs(exact([["1/3"]]), 1)
    assert corrupted_points.tolist() == [[Fraction(-2, 3)], [Fraction(4, 3)]]


def test_enumerate_maskings_loses_half_the_squared_norm():
    corrupted_points, clean_points = discrete_corruption.enumerate_masked_and_clean_pairs(
        FOUR_POINTS
    )
    assert corrupted_points.shape == (32, 3)
    assert losses.mean_sse(clean_points, corrupted_points) == 7


def test_optimal_denoiser_of_masked_cross_is_identity():
    corrupted_points, clean_points = discrete_corruption.enumerate_masked_and_clean_pairs(CROSS)
    assert (
        codes.conditional_mean(clean_points, corrupted_points).tolist() == corrupted_points.tolist()
    )


@given(st.fractions(Fraction(1, 10), 5, max_denominator=10))
def test_shrink_to_mean_has_closed_form_risk(shift_magnitude):
    x = FOUR_POINTS + exact([1, -2, 3])
    corrupted_points, clean_points = discrete_corruption.enumerate_shifted_and_clean_pairs(
        x, shift_magnitude
    )
    signal_variance, total_noise_variance = 14, 3 * shift_magnitude**2
    assert losses.mean_sse(clean_points, corrupted_points) == total_noise_variance
    assert losses.mean_sse(
        clean_points, discrete_corruption.shrink_to_mean(corrupted_points, x, total_noise_variance)
    ) == signal_variance * total_noise_variance / (signal_variance + total_noise_variance)


def test_shrink_to_mean_returns_constant_signal():
    assert discrete_corruption.shrink_to_mean([[9, 9]], [[1, 2], [1, 2]], 0.5).tolist() == [[1, 2]]


@pytest.mark.parametrize("noise_variance", [0, -1, np.inf, np.nan])
def test_shrink_to_mean_rejects_invalid_noise(noise_variance):
    with pytest.raises(ValueError, match=f"positive and finite; got {noise_variance}"):
        discrete_corruption.shrink_to_mean(TRAINING, TRAINING, noise_variance)


def test_shrink_to_mean_rejects_dimension_mismatch():
    with pytest.raises(ValueError, match="corrupted has 1 coordinates and x has 2"):
        discrete_corruption.shrink_to_mean([[1]], TRAINING, 1)
