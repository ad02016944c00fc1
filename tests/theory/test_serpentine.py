import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.theory import losses
from aebook.theory.serpentine import Serpentine


def test_serpentine_alternates_tooth_direction():
    serpentine = Serpentine(2)
    expected_corners = [[-0.5, -0.5], [-0.5, 1.5], [0.5, 1.5], [0.5, -0.5]]
    assert serpentine.corners.tolist() == expected_corners
    assert serpentine.encode(expected_corners).tolist() == [[0], [2], [3], [5]]
    assert serpentine.decode(np.array([[2.25]])).tolist() == [[-0.25, 1.5]]


def test_encode_clips_to_tooth_ends():
    outside_points = [[-0.5, -9], [-0.5, 9], [0.5, 9], [0.5, -9]]
    assert Serpentine(2).encode(outside_points).tolist() == [[0], [2], [3], [5]]


@given(st.integers(1, 9), st.floats(-3, 3), st.floats(-3, 3))
def test_reconstruct_projects_to_nearest_tooth(tooth_count, x1, x2):
    strip_centres = np.linspace(-1, 1, 2 * tooth_count + 1)[1::2]
    ((x1_hat, x2_hat),) = Serpentine(tooth_count).reconstruct([[x1, x2]])
    assert np.abs(strip_centres - x1_hat).min() < 1e-12
    assert abs(x1_hat - x1) == pytest.approx(np.abs(strip_centres - x1).min(), abs=1e-12)
    assert x2_hat == pytest.approx(min(max(x2, -0.5), 1.5), abs=1e-12)


@pytest.mark.parametrize("tooth_count", [1, 2, 5, 8])
def test_mse_matches_midpoint_rule(tooth_count):
    t = np.linspace(-1, 1, 8001)[1::2]
    x, serpentine = np.column_stack([t, t**2]), Serpentine(tooth_count)
    assert losses.mse(x, serpentine.reconstruct(x)) == pytest.approx(
        float(serpentine.mse), rel=1e-5
    )


@pytest.mark.parametrize("tooth_count", [0, -1, 2.5])
def test_serpentine_rejects_invalid_tooth_count(tooth_count):
    with pytest.raises(ValueError, match="whole, positive"):
        Serpentine(tooth_count)


def test_encode_rejects_other_dimensions():
    with pytest.raises(ValueError, match="dimension 3"):
        Serpentine(2).encode([[1, 2, 3]])
