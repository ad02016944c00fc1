import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from aebook.experiments import superposition


def test_sample_features_gives_independent_sparsity_and_uniform_nonzero_values():
    x = superposition.sample_sparse_inputs(20_000, 2, 0.3, seed=0)
    assert [(x > 0).mean(), (x > 0).all(axis=1).mean()] == pytest.approx([0.3, 0.09], abs=0.01)
    assert stats.kstest(x[x > 0], "uniform").pvalue > 0.001


def test_sample_features_rejects_a_probability_above_one():
    with pytest.raises(ValueError, match="from 0 to 1; got 2"):
        superposition.sample_sparse_inputs(1, 1, 2, seed=0)


def test_reconstruct_from_difference_loses_the_smaller_feature():
    x_hat = superposition.reconstruct_pair_with_antipodal_weights(
        np.array([[3, 0], [0, 2], [3, 1]])
    )
    assert_array_equal(x_hat, [[3, 0], [0, 2], [2, 0]])


def test_count_recovered_features_needs_a_live_atom_with_the_right_sign():
    E, atoms = np.eye(3)[None], np.array([[[2, 1, 0, 0], [0, 0.1, -1, 0], [0, 0, 0, 1]]])
    is_atom_alive = np.array([[False, True, True, False]])
    assert_array_equal(superposition.count_recovered_and_split_features(E, atoms), [[2], [1]])
    assert_array_equal(
        superposition.count_recovered_and_split_features(E, atoms, is_atom_alive), [[1], [0]]
    )


def test_compute_purities_uses_the_commonest_class_of_the_top_rows():
    labels = np.repeat([0, 1], 25)
    increasing_activations, rare_activations = np.arange(50.0), np.arange(50) < 19
    peaked_activations = 50 - abs(increasing_activations - 29.5)
    activations = np.stack([increasing_activations, peaked_activations, rare_activations], axis=1)[
        None
    ]
    unit_purities = superposition.compute_unit_label_purities(activations, labels)[0]
    assert unit_purities == pytest.approx([1, 0.75, np.nan], nan_ok=True)
