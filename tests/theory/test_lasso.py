import numpy as np
import pytest
from sklearn.linear_model import Lasso

from aebook.data import sparse_signals
from aebook.theory import lasso


@pytest.mark.parametrize("seed", range(5))
def test_solve_nonnegative_lasso_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    atoms, x, gamma = (
        sparse_signals.sample_unit_norm_atoms(6, 10, rng),
        rng.standard_normal((8, 6)),
        0.4,
    )
    reference_lasso = Lasso(
        gamma / (2 * 6), fit_intercept=False, positive=True, tol=1e-12, max_iter=10**5
    )
    expected_codes = reference_lasso.fit(atoms, x.T).coef_
    assert lasso.solve_nonnegative_lasso(x, atoms, gamma, steps=2000) == pytest.approx(
        expected_codes, abs=1e-4
    )
    expected_objectives = [
        np.sum((atoms @ z - row) ** 2) + gamma * sum(z)
        for z, row in zip(expected_codes, x, strict=True)
    ]
    actual_objectives = lasso.compute_lasso_objective(
        x, lasso.solve_nonnegative_lasso(x, atoms, gamma), atoms, gamma
    )
    assert actual_objectives == pytest.approx(expected_objectives, abs=1e-4)


def test_solve_nonnegative_lasso_solves_stacked_dictionaries_independently():
    rng = np.random.default_rng(0)
    x, atoms = rng.normal(size=(2, 6, 3)), rng.normal(size=(2, 3, 5))
    z = lasso.solve_nonnegative_lasso(x, atoms, 0.3)
    for dictionary_index in range(2):
        assert z[dictionary_index] == pytest.approx(
            lasso.solve_nonnegative_lasso(x[dictionary_index], atoms[dictionary_index], 0.3)
        )
        single_objective = lasso.compute_lasso_objective(
            x[dictionary_index], z[dictionary_index], atoms[dictionary_index], 0.3
        )
        assert lasso.compute_lasso_objective(x, z, atoms, 0.3)[dictionary_index] == pytest.approx(
            single_objective
        )


def test_solve_nonnegative_lasso_needs_one_step_for_orthogonal_atoms():
    z = lasso.solve_nonnegative_lasso(np.array([[3.0, -1]]), 2 * np.eye(2), gamma=1, steps=1)
    assert z[0] == pytest.approx([(2 * 3 - 1 / 2) / 4, 0])
