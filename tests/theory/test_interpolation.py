import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import HELD_OUT, TRAINING, noisy_parabola
from aebook.theory.arrays import exact
from aebook.theory.interpolation import fit_interpolating_autoencoder


@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 3), min_size=1, max_size=8, unique=True))
def test_fit_interpolant_reconstructs_any_finite_set(integer_points):
    x = exact(integer_points)
    interpolant = fit_interpolating_autoencoder(x)
    assert interpolant.encode(x).shape == (len(x), 1)
    assert interpolant.reconstruct(x).tolist() == x.tolist()


def test_fit_interpolant_uses_smallest_separating_base():
    assert fit_interpolating_autoencoder(TRAINING).direction.tolist() == [[1], [0]]
    assert fit_interpolating_autoencoder([[0, 0, 0], [0, 1, 0], [0, 0, 1]]).direction.tolist() == [
        [1],
        [2],
        [4],
    ]


def test_fit_interpolant_recovers_parabola():
    assert (
        fit_interpolating_autoencoder(TRAINING).reconstruct(HELD_OUT).tolist() == HELD_OUT.tolist()
    )


def test_decode_matches_polynomial_fit():
    x, z = noisy_parabola(5, 0.1, np.random.default_rng(0)), np.linspace(-1, 1, 7)
    expected_points = np.column_stack([z, np.polyval(np.polyfit(*x.T, deg=4), z)])
    assert fit_interpolating_autoencoder(x).decode(z[:, None]) == pytest.approx(expected_points)


def test_fit_interpolant_rejects_duplicate_points():
    with pytest.raises(ValueError, match=r"^the points must be distinct; .* repeated rows$"):
        fit_interpolating_autoencoder([[1, 2], [0, 0], [1, 2]])


def test_fit_interpolant_rejects_points_equal_after_rounding():
    with pytest.raises(ValueError, match=r"^rounding gives two .* pass exact fractions$"):
        fit_interpolating_autoencoder([[1e300, 0], [1e300, 1]])
