import numpy as np
import pytest
from scipy import stats

from aebook.data.points import (
    CROSS,
    FOUR_POINTS,
    HELD_OUT,
    TRAINING,
    make_concentric_rings,
    noisy_parabola,
)


def test_training_and_held_out_points_match_literals():
    assert TRAINING.tolist() == [[t, t * t] for t in (-1, -0.5, 0, 0.5, 1)]
    assert HELD_OUT.tolist() == [[t, t * t] for t in (-0.75, -0.25, 0.25, 0.75)]


@pytest.mark.parametrize(
    ("x", "expected_eigenvalues"), [(CROSS, [0.5, 0.5]), (FOUR_POINTS, [1, 4, 9])]
)
def test_cross_and_four_points_are_centred_with_known_eigenvalues(x, expected_eigenvalues):
    assert not x.sum(axis=0).any()
    assert np.linalg.eigvalsh(np.cov(x.astype(float).T, bias=True)) == pytest.approx(
        expected_eigenvalues
    )


@pytest.mark.parametrize("seed", range(8))
def test_noisy_parabola_has_uniform_t_and_independent_gaussian_noise(seed):
    t, second_coordinates = noisy_parabola(4000, 0.3, np.random.default_rng(seed)).T
    noise_samples = second_coordinates - t**2
    assert stats.kstest(t, stats.uniform(-1, 2).cdf).pvalue > 1e-4
    assert stats.kstest(noise_samples, stats.norm(0, 0.3).cdf).pvalue > 1e-4
    assert stats.pearsonr(t, noise_samples).pvalue > 1e-4


def test_make_concentric_rings_orders_rings_by_radius():
    unit_circle_points = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    assert make_concentric_rings(2, 4) == pytest.approx(
        np.vstack([unit_circle_points / 2, unit_circle_points])
    )
