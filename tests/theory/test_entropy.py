from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aebook.theory.entropy import compute_binary_entropy, cross_entropy, divergence


@given(st.floats(0, 1), st.floats(0.001, 0.999))
def test_cross_entropy_is_entropy_plus_divergence(x, x_hat):
    expected_cross_entropy = -np.dot([x, 1 - x], stats.bernoulli.logpmf([1, 0], x_hat))
    assert cross_entropy(x, x_hat) == pytest.approx(expected_cross_entropy)
    assert compute_binary_entropy(x) == pytest.approx(stats.entropy([x, 1 - x]))
    assert compute_binary_entropy(x) + divergence(x, x_hat) == pytest.approx(expected_cross_entropy)


def test_divergence_is_zero_for_perfect_reconstruction():
    x = [0, 0.5, 1]
    assert cross_entropy(x, x) == pytest.approx([0, np.log(2), 0])
    assert divergence(x, x).tolist() == [0, 0, 0]


def test_cross_entropy_is_infinite_for_confident_error():
    assert cross_entropy([0, 1], [1, 0]).tolist() == [np.inf, np.inf]


@pytest.mark.parametrize("invalid_value", [-0.1, 1.1, 255, np.nan])
def test_cross_entropy_rejects_values_outside_unit_interval(invalid_value):
    for loss_function in (cross_entropy, divergence):
        for invalid_arguments in [([0.5, invalid_value], 0.5), (0.5, [0.5, invalid_value])]:
            with pytest.raises(ValueError, match="between 0 and 1"):
                loss_function(*invalid_arguments)
    with pytest.raises(ValueError, match=r"^cross-entropy needs values .* rescale the pixels$"):
        compute_binary_entropy(invalid_value)


def test_compute_binary_entropy_accepts_fractions():
    assert compute_binary_entropy([Fraction(1, 4)]) == pytest.approx([stats.entropy([1, 3])])
