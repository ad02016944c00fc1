"""Sparse combinations of known atoms, as ground truth for sparse coding."""

import numpy as np

from aebook.theory.arrays import Array

#: Three unit atoms in the plane, 120° apart, as columns.
THREE_ATOMS = np.array([[2, -1, -1], [0, 3**0.5, -(3**0.5)]]) / 2
#: The range of an atom's coefficient in a mixture.
COEFFICIENT_RANGE = (0.5, 1.5)


def sample_unit_norm_atoms(d: int, size: int, rng: np.random.Generator) -> Array:
    """Sample ``size`` unit atoms with uniform directions, as columns: shape (d, size)."""
    atoms = rng.standard_normal((d, size))
    return atoms / np.linalg.norm(atoms, axis=0)


def sample_sparse_mixtures(atoms: Array, n: int, k: int, rng: np.random.Generator) -> Array:
    """Sample points, shape (n, d), that each combine k distinct columns of ``atoms``."""
    atom_count = atoms.shape[1]
    if not 1 <= k <= atom_count:
        raise ValueError(f"k must be between 1 and the number of atoms, {atom_count}; got {k}")
    is_active = rng.permuted(np.tile(np.arange(atom_count) < k, (n, 1)), axis=1)
    return (is_active * rng.uniform(*COEFFICIENT_RANGE, (n, atom_count))) @ atoms.T


def sample_sparse_features(n: int, d: int, p: float, rng: np.random.Generator) -> Array:
    """Sample points, shape (n, d), whose entries are U(0, 1) with probability p, and else 0."""
    if not 0 <= p <= 1:
        raise ValueError(f"the probability p must be from 0 to 1; got {p}")
    return (rng.random((n, d)) < p) * rng.random((n, d))
