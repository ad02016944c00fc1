"""PCA of periodic signals of d pixels, when all cyclic shifts are equally likely."""

import numpy as np
from scipy.linalg import circulant

from aebook.theory.arrays import Array


def make_cyclic_shift_matrix(d: int) -> Array:
    """Return the (d, d) matrix of the cyclic shift by one pixel."""
    return np.roll(np.eye(d, dtype=int), 1, axis=0)


def enumerate_cyclic_shifts(x: Array) -> Array:
    """Return the d cyclic shifts of the signal ``x``, shape (d,), as rows: shape (d, d)."""
    return circulant(x).T


def make_box_signal(d: int, box_width: int) -> Array:
    """Return a signal of d pixels, of which the first ``box_width`` are 1 and the rest 0."""
    if not 0 < box_width < d:
        raise ValueError(f"the box must be 1 to {d - 1} pixels wide; got {box_width}")
    return (np.arange(d) < box_width).astype(int)


def make_cosine_and_sine_columns(d: int, frequency: int) -> Array:
    """Return the cosine and the sine of ``frequency``, as columns: shape (d, 2)."""
    angles = 2 * np.pi * frequency * np.arange(d) / d
    return np.column_stack([np.cos(angles), np.sin(angles)])


def compute_fourier_variances(S: Array) -> Array:
    """Return the eigenvalues of the circulant covariance S, by frequency: shape (d,)."""
    return np.array(
        [
            S[0] @ make_cosine_and_sine_columns(len(S), frequency)[:, 0]
            for frequency in range(len(S))
        ]
    )


def compute_box_signal_fourier_variances(d: int, box_width: int) -> Array:
    """Return ``compute_fourier_variances`` for the shifts of a box signal, in closed form."""
    angles = np.pi * np.arange(1, d) / d
    return np.r_[0, np.sin(box_width * angles) ** 2 / (d * np.sin(angles) ** 2)]
