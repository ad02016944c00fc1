"""Optimal linear prediction of masked coordinates."""

import numpy as np

from aebook.theory.arrays import Array, Number, exact, is_exact


def compute_leave_one_out_matrix_and_mses(S: Array) -> tuple[Array, Array]:
    """Return the best map that predicts each centred coordinate from the others, and d MSEs.

    The covariance must be invertible. Exact input gives exact output.
    """
    if is_exact(S):
        import sympy

        precision_matrix = exact(sympy.Matrix(S).inv().tolist())
    else:
        precision_matrix = np.linalg.inv(S)
    prediction_mse = 1 / precision_matrix.diagonal()
    return np.eye(len(S), dtype=int) - prediction_mse[:, None] * precision_matrix, prediction_mse


def compute_ar1_gap_midpoint_mse(rho: Number, gap_distance: Number) -> Number:
    """Return the MSE at an AR(1) pixel with the nearest visible pixels at ±``gap_distance``."""
    return (1 - rho ** (2 * gap_distance)) / (1 + rho ** (2 * gap_distance))
