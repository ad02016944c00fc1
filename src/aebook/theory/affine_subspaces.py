"""Reconstructions that lie in an affine subspace, as every output of an affine decoder does."""

import numpy as np

from aebook.theory.arrays import Array, as_points, exact, is_exact


def project_onto_line_through_mean(x: Array, degrees: float | Array) -> Array:
    """Project points of the plane, shape (n, 2), on a line through their mean.

    ``degrees`` runs anticlockwise from the first axis. One angle gives shape (n, 2), and
    k angles give (k, n, 2).

    >>> project_onto_line_through_mean([[1, 0], [-1, 0]], 45).round(3)
    array([[ 0.5,  0.5],
           [-0.5, -0.5]])
    """
    x = as_points(x).astype(float)
    if x.shape[1] != 2:
        raise ValueError(f"an angle fixes a line only in the plane; got d = {x.shape[1]}")
    angle_radians = np.radians(degrees)
    line_direction = np.stack([np.cos(angle_radians), np.sin(angle_radians)], axis=-1)[..., None]
    mean = x.mean(axis=0)
    return (x - mean) @ line_direction @ line_direction.mT + mean


def reconstruct_by_least_squares(z: Array, x: Array) -> Array:
    """Return the best affine reconstructions of x, shape (n, d), from codes z, shape (n, m).

    The result is exact if both inputs are.

    >>> reconstruct_by_least_squares([[0], [0], [1]], [[1], [3], [5]]).round(3)
    array([[2.],
           [2.],
           [5.]])
    """
    z, x = as_points(z), as_points(x)
    if len(z) != len(x):
        raise ValueError(f"expected one code for each point; got {len(z)} and {len(x)}")
    mean = x.mean(axis=0)
    z, x = z - z.mean(axis=0), x - mean
    if is_exact(z) and is_exact(x):
        import sympy

        return z @ exact(sympy.Matrix(z).pinv().tolist()) @ x + mean
    z, x = z.astype(float), x.astype(float)
    return z @ np.linalg.lstsq(z, x)[0] + mean.astype(float)
