"""Column standardisation that tolerates constant columns and large offsets."""

import numpy as np

from aebook.theory.arrays import Array

#: A column is constant if its standard deviation is below this fraction of its magnitude.
CONSTANT_COLUMN_TOLERANCE = 1e-15


def compute_column_means_and_scales(x: Array) -> tuple[Array, Array]:
    """Return the mean and the scale of each column of ``x``, shape (n, d).

    The scale is the standard deviation, or 1 for a constant column.

    >>> compute_column_means_and_scales(np.array([[0.0, 5.0], [4.0, 5.0]]))
    (array([2., 5.]), array([2., 1.]))
    """
    shifted_rows = x - x[0]  # removes a huge offset, and a constant column, without rounding
    column_stds = shifted_rows.std(axis=0)
    is_varying = column_stds > CONSTANT_COLUMN_TOLERANCE * abs(x[0])
    return x[0] + shifted_rows.mean(axis=0), np.where(is_varying, column_stds, 1.0)
