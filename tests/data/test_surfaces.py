import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.stats import kstest

from aebook.data.surfaces import (
    ROLL_END_ANGLE,
    ROLL_START_ANGLE,
    find_nearest_roll_angle,
    map_to_swiss_roll,
    sample_flat_torus,
    sample_swiss_roll_with_coordinates,
)


def test_sample_flat_torus_is_uniform_on_each_circle():
    circle_points = sample_flat_torus(2000, 3, np.random.default_rng(0)).reshape(-1, 2)
    assert_allclose(np.hypot(*circle_points.T), 1)
    assert kstest(np.arctan2(*circle_points.T), "uniform", (-np.pi, 2 * np.pi)).pvalue > 1e-3


def test_sample_swiss_roll_preserves_local_distances():
    x, intrinsic_coordinates = sample_swiss_roll_with_coordinates(5000, np.random.default_rng(0))
    neighbour_distances, neighbour_indices = KDTree(intrinsic_coordinates).query(
        intrinsic_coordinates, k=[2]
    )
    assert_allclose(
        np.linalg.norm(x - x[neighbour_indices[:, 0]], axis=1), neighbour_distances[:, 0], rtol=5e-3
    )


def test_find_nearest_roll_angle_recovers_angle_of_perturbed_point():
    angles = np.linspace(ROLL_START_ANGLE, ROLL_END_ANGLE, 50)
    assert_allclose(
        find_nearest_roll_angle(1.05 * map_to_swiss_roll(angles, angles)), angles, atol=0.02
    )
