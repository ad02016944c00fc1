from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import TRAINING
from aebook.theory import units


def test_compute_equal_variance_ratio_matches_worked_example():
    assert units.compute_x1_to_x2_variance_ratio(TRAINING) == Fraction(20, 7)


@given(st.floats(0.1, 10), st.sampled_from([(0.99, 0), (1.01, 90)]))
def test_leading_axis_switches_at_equal_variance_ratio(x1_scale, factor_and_expected_tilt):
    stretch_factor, expected_degrees = factor_and_expected_tilt
    x = TRAINING.astype(float) * [x1_scale, 1]
    stretched_points = x * [1, stretch_factor * units.compute_x1_to_x2_variance_ratio(x) ** 0.5]
    leading_axis = np.linalg.svd(stretched_points - stretched_points.mean(axis=0)).Vh[0]
    assert units.compute_degrees_from_x1_axis(leading_axis) == pytest.approx(
        expected_degrees, abs=1e-8
    )


@pytest.mark.parametrize(
    ("x", "expected_message"),
    [
        ([[1, 2, 3], [0, 1, 5]], "dimension 3"),
        ([[0, 0.1], [1, 0.1]], "^x₂ is constant, .* variance$"),
    ],
)
def test_compute_equal_variance_ratio_rejects_invalid_points(x, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        units.compute_x1_to_x2_variance_ratio(x)


def test_compute_tilt_in_degrees_ignores_sign_and_scale():
    directions = [[[3**0.5, 1], [-2 * 3**0.5, 2]], [[1, -(3**0.5)], [0, -5]]]
    assert units.compute_degrees_from_x1_axis(directions) == pytest.approx(
        np.array([[30, 30], [60, 90]])
    )


@pytest.mark.parametrize("direction", [[0, 0], [[1, 0], [0, 0]], [1, 2, 3], 1])
def test_compute_tilt_in_degrees_rejects_invalid_direction(direction):
    with pytest.raises(ValueError, match=r"^a direction in the plane has two entries, .* zero$"):
        units.compute_degrees_from_x1_axis(direction)


def test_compute_tilt_in_degrees_accepts_fractions():
    assert units.compute_degrees_from_x1_axis([Fraction(1, 3), Fraction(1, 3)]) == pytest.approx(45)
