"""Small data sets made by construction. The fixed ones are exact; use ``.astype(float)``."""

import numpy as np

from aebook.theory.arrays import Array, exact

__all__ = ["CROSS", "FOUR_POINTS", "HELD_OUT", "TRAINING", "noisy_parabola", "on_parabola"]


def on_parabola(t: Array) -> Array:
    """Return the points (t, t²), shape (n, 2).

    :param t: first coordinates, shape (n,).

    >>> on_parabola(np.array([2, 3])).tolist()
    [[2, 4], [3, 9]]
    """
    return np.stack([t, t**2], axis=-1)


def noisy_parabola(n: int, sigma: float, rng: np.random.Generator) -> Array:
    """Sample points (t, t² + noise), with t uniform on [−1, 1] and Gaussian noise.

    :param n: the number of points.
    :param sigma: the noise's standard deviation.
    :param rng: the source of randomness.

    >>> noisy_parabola(50, 0.1, np.random.default_rng(0)).shape
    (50, 2)
    """
    x = on_parabola(rng.uniform(-1, 1, n))
    x[:, 1] += sigma * rng.standard_normal(n)
    return x


#: The five training points of the puzzle.
TRAINING = on_parabola(exact([-1, "-1/2", 0, "1/2", 1]))
#: Four points of the same curve that no model is fitted to.
HELD_OUT = on_parabola(exact(["-3/4", "-1/4", "1/4", "3/4"]))
#: Four points whose two eigenvalues tie.
CROSS = exact([[1, 0], [-1, 0], [0, 1], [0, -1]])
#: Four centred points in three dimensions, with rational eigenvalues and eigenvectors.
FOUR_POINTS = exact([[9, 6, 3], [-3, 6, 9], [-1, -2, -11], [-5, -10, -1]]) / 3


def make_concentric_rings(count: int, spokes: int) -> Array:
    """Return points on evenly spaced circles in the unit disc, shape (count · spokes, 2)."""
    radii = np.linspace(0, 1, count + 1)[1:]
    angles = np.linspace(0, 2 * np.pi, spokes, endpoint=False)
    return np.concatenate(
        [radius * np.stack([np.cos(angles), np.sin(angles)], axis=1) for radius in radii]
    )
