"""The principal coordinates in which the default fit trains.

Translation and rotation preserve distances, so the squared error stays in the data's units.
Truncation makes wide data cheap, and adds the dropped eigenvalues to the error.
"""

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array

#: A covariance eigenvalue below this fraction of the largest is inaccurate, so the SVD is used.
MIN_ACCURATE_EIGENVALUE_RATIO = 1e-10
#: An eigenvalue or singular value below this fraction of the largest is rounded to zero.
ZERO_TOLERANCE = 1e-14
#: An axis adds more noise than signal to training if its variance is below this fraction of the
#: largest variance that PCA drops.
MIN_VARIANCE_RATIO = 0.004


def fit_truncated_pca(x: Array, code_size: int) -> pca.PCA:
    """Return the PCA of float64 rows ``x``, shape (n, d), with the axes that training will use.

    It keeps up to max(160, 5 · ``code_size``) axes. Beyond the first ``code_size`` it drops axes
    of zero variance, and beyond the first 64 those below ``MIN_VARIANCE_RATIO``.
    """
    n, d = x.shape
    first_dropped_axis = min(code_size, d - 1)
    centred_rows = x - x[0]  # removes a huge offset, and a constant column, without rounding
    mean_offset = centred_rows.mean(axis=0)
    centred_rows -= mean_offset
    if n > d:
        variances, axes = pca.spectrum(centred_rows.T @ centred_rows / n)
        if variances[first_dropped_axis] > MIN_ACCURATE_EIGENVALUE_RATIO * variances[0]:
            variances[variances < ZERO_TOLERANCE * variances[0]] = 0
        else:
            triangular_factor = np.asarray(np.linalg.qr(centred_rows, mode="r"))
            variances, axes = _compute_spectrum_by_svd(triangular_factor, n)
    else:
        variances, axes = _compute_spectrum_by_svd(centred_rows, n)
    useful_axis_count = np.count_nonzero(
        variances > MIN_VARIANCE_RATIO * variances[first_dropped_axis]
    )
    max_axis_count = min(max(64, useful_axis_count), max(160, 5 * code_size))
    axis_count = max(code_size, min(np.count_nonzero(variances), max_axis_count))
    return pca.PCA(
        x[0] + mean_offset, _make_largest_entries_positive(axes[:, :axis_count]), variances
    )


def _make_largest_entries_positive(axes: Array) -> Array:
    """Make each column's largest entry positive. Of entries equal to rounding, use the first."""
    largest_indices = (np.abs(axes) > (1 - 1e-9) * np.abs(axes).max(axis=0)).argmax(axis=0)
    return axes * np.sign(axes[largest_indices, range(axes.shape[1])])


def _compute_spectrum_by_svd(scatter_factor: Array, n: int) -> tuple[Array, Array]:
    """Return the spectrum of FᵀF / n for F = ``scatter_factor``, accurate in small eigenvalues."""
    _, singular_values, Vt = np.linalg.svd(scatter_factor, full_matrices=False)
    singular_values[singular_values < ZERO_TOLERANCE * singular_values[0]] = 0
    return np.pad(singular_values**2 / n, (0, scatter_factor.shape[1] - len(singular_values))), Vt.T
