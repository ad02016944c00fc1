"""The optimal sparse code for a fixed dictionary: the non-negative lasso."""

import numpy as np

from aebook.theory.arrays import Array


def compute_lasso_objective(x: Array, z: Array, atoms: Array, gamma: float) -> Array:
    """Return SSE + γ‖z‖₁ for each row of x, (..., n, d), with codes z, (..., n, m)."""
    return np.square(z @ atoms.mT - x).sum(axis=-1) + gamma * np.abs(z).sum(axis=-1)


def solve_nonnegative_lasso(x: Array, atoms: Array, gamma: float, steps: int = 300) -> Array:
    """Return the codes z ≥ 0 that minimise the lasso objective, by FISTA. Atoms are columns."""
    step_size = 1 / np.linalg.matrix_norm(atoms, ord=2, keepdims=True) ** 2
    z = extrapolated_z = np.zeros_like(x @ atoms)
    for step in range(steps):
        gradient = (extrapolated_z @ atoms.mT - x) @ atoms + gamma / 2
        z, previous_z = np.maximum(extrapolated_z - step_size * gradient, 0), z
        extrapolated_z = z + step / (step + 3) * (z - previous_z)
    return z
