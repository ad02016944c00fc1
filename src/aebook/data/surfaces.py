"""Points on surfaces whose dimension and distances are known."""

import numpy as np
from scipy.spatial import KDTree

from aebook.theory.arrays import Array
from aebook.theory.circle import TWO_PI, angle_to_point

#: The roll's first and last angle, its radius for each radian, and its width.
ROLL_START_ANGLE, ROLL_END_ANGLE, ROLL_PITCH, ROLL_WIDTH = 1.5 * np.pi, 4.5 * np.pi, 1 / 7, 3.0


def sample_flat_torus(n: int, m: int, rng: np.random.Generator) -> Array:
    """Sample uniformly from the product of m unit circles, shape (n, 2m)."""
    return angle_to_point(rng.uniform(0, TWO_PI, (n, m))).reshape(n, -1)


def map_to_swiss_roll(angle: Array, height: Array) -> Array:
    """Return the points of the swiss roll, shape (n, 3), at each ``angle`` and ``height``."""
    return np.c_[ROLL_PITCH * angle[:, None] * angle_to_point(angle), height]


def sample_swiss_roll_with_coordinates(n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Sample uniformly from the roll. Return points, (n, 3), and intrinsic coordinates, (n, 2)."""
    grid_angles = np.linspace(ROLL_START_ANGLE, ROLL_END_ANGLE, 1000)
    arc_lengths = (
        ROLL_PITCH * (grid_angles * np.hypot(1, grid_angles) + np.arcsinh(grid_angles)) / 2
    )
    intrinsic_coordinates = rng.uniform(
        [0, -ROLL_WIDTH / 2], [np.ptp(arc_lengths), ROLL_WIDTH / 2], (n, 2)
    )
    return map_to_swiss_roll(
        np.interp(intrinsic_coordinates[:, 0], arc_lengths - arc_lengths[0], grid_angles),
        intrinsic_coordinates[:, 1],
    ), intrinsic_coordinates


def find_nearest_roll_angle(x: Array) -> Array:
    """Return the spiral angle of the nearest point of the roll to each of ``x``, shape (..., 3)."""
    grid_angles = np.linspace(ROLL_START_ANGLE, ROLL_END_ANGLE, 2000)
    return grid_angles[
        KDTree(map_to_swiss_roll(grid_angles, 0 * grid_angles)[:, :2]).query(x[..., :2])[1]
    ]
