import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from aebook.data.points import noisy_parabola, on_parabola
from aebook.theory import losses, projection


@given(st.floats(-3, 3), st.floats(-3, 6))
def test_project_onto_parabola_beats_fine_grid(x1, x2):
    x = np.array([[x1, x2]])
    projected_point = projection.project_onto_parabola(x)
    parabola_grid_points = on_parabola(np.linspace(-3, 3, 6001))
    assert projected_point[0, 1] == pytest.approx(projected_point[0, 0] ** 2)
    assert (
        losses.sse(x, projected_point)[0]
        <= ((parabola_grid_points - x) ** 2).sum(axis=1).min() + 1e-12
    )


def test_project_onto_parabola_handles_ties_and_triple_root():
    x = [[0, 1.5], [0, 0.5], [0, -1], [-3, 0]]
    expected_projections = np.array([[1, 1], [0, 0], [0, 0], [-1, 1]])
    assert projection.project_onto_parabola(x) == pytest.approx(expected_projections, abs=1e-12)


def test_project_onto_parabola_rejects_other_dimensions():
    with pytest.raises(ValueError, match="dimension 3"):
        projection.project_onto_parabola([[1, 2, 3]])


def test_compute_expected_mse_matches_worked_example():
    mse_to_noisy, mse_to_clean = projection.compute_expected_noisy_and_clean_mse(0.1)
    assert mse_to_noisy == pytest.approx(0.0027623, abs=5e-8)
    assert mse_to_clean == pytest.approx(0.002249, abs=5e-7)


def test_compute_expected_mse_matches_sampling():
    x = noisy_parabola(40_000, 0.3, np.random.default_rng(0))
    projected_points = projection.project_onto_parabola(x)
    for target_points, expected_mse in zip(
        (x, on_parabola(x[:, 0])), projection.compute_expected_noisy_and_clean_mse(0.3), strict=True
    ):
        mse_by_point = losses.sse(target_points, projected_points) / 2
        assert abs(mse_by_point.mean() - expected_mse) < 4 * mse_by_point.std() / len(x) ** 0.5


def test_compute_expected_mse_approaches_small_noise_limit():
    integrated_mse_ratio, _ = quad(lambda t: 1 / (1 + 4 * t**2), 0, 1)
    assert integrated_mse_ratio == pytest.approx(projection.SMALL_NOISE_MSE_RATIO)
    assert projection.compute_expected_noisy_and_clean_mse(1e-4) == pytest.approx(
        (5e-9 * integrated_mse_ratio, 5e-9 * (1 - integrated_mse_ratio)), rel=1e-6, abs=0
    )
    assert projection.compute_expected_noisy_and_clean_mse(0) == pytest.approx((0, 0), abs=1e-25)


@pytest.mark.parametrize("sigma", [-0.1, np.nan, np.inf])
def test_compute_expected_mse_rejects_invalid_sigma(sigma):
    with pytest.raises(ValueError, match="standard deviation"):
        projection.compute_expected_noisy_and_clean_mse(sigma)
