"""Sparse codes: L1 shrinkage, and the match of learned atoms to ground-truth atoms.

A dictionary holds its atoms as columns, shape (d, m). Leading axes, such as one for seeds, are
kept.
"""

import numpy as np

from aebook.theory.arrays import Array, Number


def soft_threshold(input_length: Number, gamma: Number) -> Number:
    """Return the optimal reconstructed length (a − γ/2)₊ of an input of length a, under γ‖z‖₁.

    >>> soft_threshold(np.array([3, 0.5]), gamma=2)
    array([2., 0.])
    """
    if not 0 <= gamma < np.inf:
        raise ValueError(f"the penalty gamma must be finite and not negative; got {gamma}")
    return (np.maximum(2 * input_length, gamma) - gamma) / 2


def compute_lasso_objective_lower_bound(input_length: Number, gamma: Number) -> Number:
    """Return the minimum of SSE + γ‖z‖₁ at ``input_length``, over codes and unit atoms."""
    return input_length**2 - soft_threshold(input_length, gamma) ** 2


def find_best_two_sparse_codes(x: Array, atoms: Array) -> Array:
    """Return the codes z ≥ 0, (..., n, m), of minimum SSE with at most two active units.

    The points x have shape (..., n, d), and the atoms have unit length.

    >>> find_best_two_sparse_codes(np.array([[3.0, 1.0, 2.0]]), np.eye(3))
    array([[3., 0., 2.]])
    """
    correlations, gram_matrix, atom_indices = (
        x @ atoms,
        atoms.mT @ atoms,
        np.arange(atoms.shape[-1]),
    )
    codes, best_sse_reduction = np.zeros_like(correlations), np.zeros_like(correlations[..., :1])
    for i in atom_indices:
        # Least squares on atom i with each atom. The pair (i, i) uses atom i alone.
        first_correlation, atom_cosines = correlations[..., i, None], gram_matrix[..., None, i, :]
        determinant = np.where(1 - atom_cosines**2 > 1e-12, 1 - atom_cosines**2, np.inf)
        second_coefficient = (correlations - atom_cosines * first_correlation) / determinant
        first_coefficient = first_correlation - atom_cosines * second_coefficient
        sse_reduction = (
            first_coefficient * first_correlation + second_coefficient * correlations
        ) * ((first_coefficient >= 0) & (second_coefficient >= 0))
        j = sse_reduction.argmax(axis=-1, keepdims=True)
        best_first_coefficient, best_second_coefficient, sse_reduction = (
            np.take_along_axis(values, j, axis=-1)
            for values in (first_coefficient, second_coefficient, sse_reduction)
        )
        codes = np.where(
            sse_reduction > best_sse_reduction,
            best_first_coefficient * (atom_indices == i)
            + best_second_coefficient * (atom_indices == j),
            codes,
        )
        best_sse_reduction = np.maximum(best_sse_reduction, sse_reduction)
    return codes


def compute_pairwise_atom_cosines(planted_atoms: Array, learned_atoms: Array) -> Array:
    """Return the cosine between each planted atom (a row) and each learned atom (a column)."""
    planted_atoms, learned_atoms = (
        _scale_atoms_to_unit_norm(planted_atoms),
        _scale_atoms_to_unit_norm(learned_atoms),
    )
    if planted_atoms.shape[-2] != learned_atoms.shape[-2]:
        raise ValueError(
            f"atoms of shapes {planted_atoms.shape} and {learned_atoms.shape} differ in dimension"
        )
    return planted_atoms.mT @ learned_atoms


def compute_max_cosine_per_planted_atom(planted_atoms: Array, learned_atoms: Array) -> Array:
    """Return each planted atom's largest signed cosine with a learned atom.

    >>> compute_max_cosine_per_planted_atom(np.eye(2), [[3], [-4]])
    array([ 0.6, -0.8])
    """
    return compute_pairwise_atom_cosines(planted_atoms, learned_atoms).max(axis=-1)


def compute_max_inter_atom_cosines(atoms: Array) -> Array:
    """Return each atom's largest cosine with another atom; −1 if there is no other."""
    cosines = compute_pairwise_atom_cosines(atoms, atoms)
    return np.where(np.eye(cosines.shape[-1]), -1, cosines).max(axis=-1)


def _scale_atoms_to_unit_norm(atoms: Array) -> Array:
    atoms = np.asarray(atoms, dtype=float)
    if atoms.ndim < 2:
        raise ValueError(f"expected one atom a column, of shape (d, m); got shape {atoms.shape}")
    atom_norms = np.linalg.norm(atoms, axis=-2, keepdims=True)
    if not np.all(np.isfinite(atom_norms) & (atom_norms > 0)):
        raise ValueError("an atom that is zero, NaN or infinite has no direction")
    return atoms / atom_norms
