from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from aebook.theory.arrays import as_points, exact, is_exact


def test_exact_parses_decimals_fractions_and_integers():
    fraction_array = exact([["0.8", "7/40"], [-3, sympy.Rational(1, 3)]])
    assert fraction_array.tolist() == [[Fraction(4, 5), Fraction(7, 40)], [-3, Fraction(1, 3)]]
    assert {type(entry) for entry in fraction_array.flat} == {Fraction}


@given(st.fractions())
def test_exact_round_trips_single_fraction(fraction):
    assert exact(str(fraction)) == exact(fraction) == fraction


def test_exact_integers_do_not_overflow():
    assert (exact(np.array([2**62])) * 4).tolist() == [2**64]


@pytest.mark.parametrize(
    "input_with_floats", [0.5, [1, 0.5], ["1", 0.5], np.array([0.5]), [np.float32(0.5)]]
)
def test_exact_rejects_floats(input_with_floats):
    with pytest.raises(TypeError, match=r"^write 0\.5 as a string, so that it is read exactly$"):
        exact(input_with_floats)


def test_is_exact_accepts_only_fractions_and_symbols():
    assert is_exact(exact([1]))
    assert is_exact(sympy.symarray("x", 2))
    assert not is_exact(np.array([1.0]))
    assert not is_exact(np.array([1]))


@pytest.mark.parametrize("dtype", [np.uint8, int, bool, np.float32, float])
def test_as_points_converts_machine_numbers_to_float64(dtype):
    converted_points = as_points(np.array([[1, 0]], dtype=dtype))
    assert converted_points.dtype == np.float64
    assert converted_points.tolist() == [[1, 0]]


def test_as_points_keeps_fractions():
    assert as_points([[Fraction(1, 3)]]).tolist() == [[Fraction(1, 3)]]


@pytest.mark.parametrize("invalid_shape", [(), (3,), (2, 2, 2), (0, 2), (2, 0)])
def test_as_points_rejects_wrong_shape(invalid_shape):
    with pytest.raises(ValueError) as exception_info:
        as_points(np.ones(invalid_shape))
    assert (
        str(exception_info.value)
        == f"expected one point a row, of shape (n, d); got shape {invalid_shape}"
    )


@pytest.mark.parametrize("non_finite_value", [np.nan, np.inf, -np.inf])
def test_as_points_reports_first_non_finite_row(non_finite_value):
    with pytest.raises(ValueError, match=r"^row 2 holds NaN or infinity$"):
        as_points([[0, 0], [0, 0], [0, non_finite_value], [non_finite_value, 0]])
