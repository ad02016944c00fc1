"""More features than dimensions: their reconstruction error and their interference.

Each feature is on with probability p, and is then uniform on [0, 1].
"""

import numpy as np

from aebook.theory.arrays import Array, Number

__all__ = ["opposite_cost", "overlap", "polygon", "variance"]


def variance(p: Number) -> Number:
    """Return the variance of one feature, which is the expected SSE of dropping it.

    :param p: the probability that a feature is on.

    >>> from fractions import Fraction
    >>> variance(Fraction(1, 2))
    Fraction(5, 48)
    """
    return p / 3 - p**2 / 4


def opposite_cost(p: Number) -> Number:
    """Return the expected SSE of the antipodal code x₁ − x₂, decoded by its sign.

    :param p: the probability that a feature is on.

    >>> from fractions import Fraction
    >>> opposite_cost(Fraction(1, 2))
    Fraction(1, 12)
    """
    return p**2 / 3


def polygon(d: int) -> Array:
    """Return unit vectors to the vertices of a regular polygon, as columns: shape (2, d).

    :param d: the number of vertices.

    >>> polygon(4).round().astype(int).tolist()
    [[1, 0, -1, 0], [0, 1, 0, -1]]
    """
    angles = 2 * np.pi * np.arange(d) / d
    return np.stack([np.cos(angles), np.sin(angles)])


def overlap(E: Array) -> Array:
    """Return the frame potential: the sum of squared inner products of all ordered column pairs.

    :param E: one direction a column, shape (..., m, d).

    >>> print(overlap(polygon(5)).round(9))
    12.5
    """
    return np.square(E.mT @ E).sum(axis=(-2, -1))


def rotate_and_reflect_to_canonical_form(E: Array) -> Array:
    """Rotate and reflect E, shape (2, d), so that its first column points up and the next right."""
    first_direction = E[:, 0] / np.linalg.norm(E[:, 0])
    rotated_directions = np.array([[first_direction[1], -first_direction[0]], first_direction]) @ E
    # An antipodal column lies on the vertical axis, so it cannot fix the reflection.
    horizontal_component = next((x for x in rotated_directions[0] if abs(x) > 0.2), 1)
    return rotated_directions * [[np.sign(horizontal_component)], [1]]
