"""The tied linear autoencoder x̂ = EᵀE x, under the penalty γ‖E‖² on its encoder's Jacobian.

S is the (d, d) covariance. The code size m is at most d, which is the default: further units
change nothing. Exact input gives exact output.
"""

import numpy as np

from aebook.theory import linear
from aebook.theory.arrays import Array, Number


def compute_optimal_tied_contractive_gains(variances: Array, gamma: Number) -> Array:
    """Return the optimal gain (1 − γ/(2λ))₊ of each axis with eigenvalue λ.

    >>> compute_optimal_tied_contractive_gains(np.array([4, 1, 0]), 4)
    array([0.5, 0. , 0. ])
    """
    if not 0 < gamma < np.inf:
        raise ValueError(f"the penalty gamma must be positive and finite; got {gamma}")
    return np.maximum(2 * variances - gamma, 0) / np.maximum(2 * variances, gamma)


def compute_optimal_tied_contractive_map(S: Array, gamma: Number, m: int | None = None) -> Array:
    """Return the product EᵀE of a minimiser, shape (d, d)."""
    variances, axes = linear.compute_leading_eigenpairs(S, m)
    return axes * compute_optimal_tied_contractive_gains(variances, gamma) @ axes.T


def compute_min_tied_contractive_objective(S: Array, gamma: Number, m: int | None = None) -> Number:
    """Return the minimum of mean SSE + γ‖E‖². An axis with gain g lowers it by λg²."""
    variances, _ = linear.compute_leading_eigenpairs(S, m)
    return (
        np.trace(S)
        - (variances * compute_optimal_tied_contractive_gains(variances, gamma) ** 2).sum()
    )
