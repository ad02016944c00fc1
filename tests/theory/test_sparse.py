from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from sklearn.linear_model import Lasso

from aebook.data.sparse_signals import THREE_ATOMS, sample_unit_norm_atoms
from aebook.theory import sparse


def solve_lasso_code_and_objective(x, atoms, gamma):
    """The code and its objective. Lasso divides the squared error by 2d."""
    reference_lasso = Lasso(gamma / (2 * len(x)), positive=True, fit_intercept=False, tol=1e-10)
    z = reference_lasso.set_params(max_iter=10**6).fit(atoms, x).coef_
    return z, ((atoms @ z - x) ** 2).sum() + gamma * z.sum()


def test_soft_threshold_matches_worked_example():
    assert sparse.soft_threshold(Fraction(1), Fraction("0.2")) == Fraction("0.9")
    assert sparse.compute_lasso_objective_lower_bound(Fraction(1), Fraction("0.2")) == Fraction(
        "0.19"
    )


@given(st.floats(0, 3), st.floats(0.1, 2))
def test_compute_l1_lower_bound_is_attained_along_atom(input_length, gamma):
    z, objective_value = solve_lasso_code_and_objective(
        input_length * THREE_ATOMS[:, 0], THREE_ATOMS, gamma
    )
    assert z == pytest.approx([sparse.soft_threshold(input_length, gamma), 0, 0], abs=1e-5)
    assert objective_value == pytest.approx(
        sparse.compute_lasso_objective_lower_bound(input_length, gamma), abs=1e-8
    )


@given(st.integers(0, 999), st.floats(0.1, 2))
def test_compute_l1_lower_bound_holds_for_any_dictionary(seed, gamma):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(3)
    _, objective_value = solve_lasso_code_and_objective(x, sample_unit_norm_atoms(3, 6, rng), gamma)
    assert (
        objective_value
        >= sparse.compute_lasso_objective_lower_bound(np.linalg.norm(x), gamma) - 1e-12
    )


def test_soft_threshold_is_identity_without_penalty():
    assert sparse.soft_threshold(3, 0) == 3


@pytest.mark.parametrize("gamma", [-0.1, np.inf, np.nan])
def test_soft_threshold_rejects_invalid_gamma(gamma):
    with pytest.raises(ValueError, match="gamma must be finite and not negative"):
        sparse.soft_threshold(1, gamma)


@given(st.integers(0, 999))
def test_compute_cosine_similarities_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    planted_atoms, learned_atoms = rng.standard_normal((2, 3, 4)), rng.standard_normal((2, 3, 5))
    for i in range(2):
        planted_learned_cosines = 1 - cdist(planted_atoms[i].T, learned_atoms[i].T, "cosine")
        assert sparse.compute_pairwise_atom_cosines(planted_atoms, learned_atoms)[
            i
        ] == pytest.approx(planted_learned_cosines)
        assert sparse.compute_max_cosine_per_planted_atom(planted_atoms, learned_atoms)[
            i
        ] == pytest.approx(planted_learned_cosines.max(axis=1))
        sorted_planted_cosines = np.sort(
            1 - cdist(planted_atoms[i].T, planted_atoms[i].T, "cosine")
        )
        assert sparse.compute_max_inter_atom_cosines(planted_atoms)[i] == pytest.approx(
            sorted_planted_cosines[:, -2]
        )


def test_compute_nearest_atom_cosines_keeps_leading_axes():
    stacked_dictionaries = np.broadcast_to(THREE_ATOMS, (4, 5, 2, 3))
    assert sparse.compute_max_inter_atom_cosines(stacked_dictionaries) == pytest.approx(
        np.full((4, 5, 3), -0.5)
    )


def test_sparse_accepts_exact_atoms():
    assert sparse.compute_max_cosine_per_planted_atom(
        np.eye(2), [[Fraction(3)], [Fraction(4)]]
    ) == pytest.approx([0.6, 0.8])


def test_compute_nearest_atom_cosines_can_be_negative():
    assert sparse.compute_max_inter_atom_cosines(THREE_ATOMS) == pytest.approx([-0.5] * 3)
    assert sparse.compute_max_inter_atom_cosines([[2], [0]]).tolist() == [-1]


@pytest.mark.parametrize(
    ("learned_atoms", "expected_message"),
    [
        (np.ones(2), "one atom a column"),
        (np.ones((3, 2)), "differ in dimension"),
        ([[1, 0], [1, 0]], "^an atom that is zero, NaN or infinite has no direction$"),
        ([[1, np.inf], [1, 0]], "no direction"),
    ],
)
def test_sparse_rejects_invalid_atoms(learned_atoms, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        sparse.compute_max_cosine_per_planted_atom(np.eye(2), learned_atoms)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_find_best_two_sparse_codes_matches_scipy(d):
    rng = np.random.default_rng(d)
    atoms, x = sample_unit_norm_atoms(d, 5, rng), rng.standard_normal((12, d))
    atoms = np.hstack([atoms, atoms[:, :1], -atoms[:, :1]])  # a duplicate and a negated atom
    z = sparse.find_best_two_sparse_codes(x, atoms)
    min_residual_norms = [
        min(
            nnls(atoms[:, atom_index_pair], row)[1] for atom_index_pair in combinations(range(7), 2)
        )
        for row in x
    ]
    assert np.linalg.norm(z @ atoms.T - x, axis=1) == pytest.approx(min_residual_norms, abs=1e-9)
    assert z.min() >= 0
    assert (z > 0).sum(axis=1).max() <= 2
