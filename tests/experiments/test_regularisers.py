import numpy as np
import pytest

from aebook.experiments import regularisers
from aebook.nets.models import Linear


def test_compute_two_sparse_sse_is_zero_only_for_the_true_dictionary():
    recovery_problem = regularisers.sample_dictionary_recovery_problem(6, 9, 2, 80, [0, 1])
    assert not np.isin(recovery_problem.test, recovery_problem.training).any()
    assert recovery_problem.compute_two_sparse_sse(recovery_problem.true_atoms) == pytest.approx(
        [0, 0], abs=1e-20
    )
    assert recovery_problem.compute_two_sparse_sse(recovery_problem.true_atoms[::-1]).min() > 0.1


@pytest.mark.slow
def test_find_recovered_atoms_accepts_sparse_models_and_rejects_the_unconstrained_one():
    recovery_problem = regularisers.sample_dictionary_recovery_problem(8, 3, 1, 200, [0])
    top_k_model = recovery_problem.train_top_k_autoencoder(12, 1, 200, 0.03)
    unconstrained_model = recovery_problem.train_l1_autoencoder(12, 0, 200, 0.03)
    l1_model = recovery_problem.train_l1_autoencoder(12, 0.4, 200, 0.03)
    assert recovery_problem.compute_recovered_atom_mask(top_k_model).all()
    assert recovery_problem.compute_recovered_atom_mask(l1_model).all()
    assert not recovery_problem.compute_recovered_atom_mask(unconstrained_model).all()
    assert recovery_problem.compute_test_sse(
        unconstrained_model
    ) < recovery_problem.compute_test_sse(l1_model)

    atom_cosines = (
        recovery_problem.find_learned_atoms_nearest_true_atoms(top_k_model)
        * recovery_problem.true_atoms[0].T
    ).sum(axis=1)
    assert (atom_cosines > regularisers.RECOVERY_COSINE).all()
    assert recovery_problem.compute_mean_active_unit_counts(top_k_model) == pytest.approx([1])


@pytest.mark.slow
def test_train_with_norm_history_shrinks_the_encoder_and_grows_the_decoder():
    model = Linear(1, 1, [0])
    encoder_norms, decoder_norms, objective_by_step = (
        regularisers.trace_contractive_norms_and_objective(model, np.array([[-1], [1]]), 0.5)
    )
    assert encoder_norms[-1] < 0.3 < 3 < decoder_norms[-1]
    expected_objective = (1 - encoder_norms[-1] * decoder_norms[-1]) ** 2 + 0.5 * encoder_norms[
        -1
    ] ** 2
    assert objective_by_step[-1] == pytest.approx(expected_objective, abs=1e-6)


def test_search_l1_code_soft_thresholds_for_orthonormal_atoms():
    sparse_code, min_objective = regularisers.grid_search_l1_code_and_objective(
        np.array([1, 0.1]), np.eye(2), 0.4
    )
    assert sparse_code == pytest.approx([0.8, 0])
    assert min_objective == pytest.approx(0.2**2 + 0.1**2 + 0.4 * 0.8)


def test_compute_coherence_and_min_gram_eigenvalue_match_a_pair_at_120_degrees():
    atoms = np.array([[2, -0.5, 0], [0, 0.75**0.5, 0], [0, 0, 1]])
    assert regularisers.compute_coherence(atoms) == pytest.approx(0.5)
    assert regularisers.compute_min_subset_gram_eigenvalue(atoms, 2) == pytest.approx(0.5)
