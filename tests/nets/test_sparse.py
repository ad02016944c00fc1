import numpy as np
import pytest
import torch

from aebook.data.sparse_signals import THREE_ATOMS
from aebook.nets.sparse import Sparse, l1
from aebook.nets.training import train
from aebook.theory import sparse

X = np.random.default_rng(0).standard_normal((20, 3))


@pytest.mark.parametrize("max_active_units", [None, 1, 2, 6])
def test_sparse_code_keeps_top_positive_activations(max_active_units):
    model = Sparse(3, 6, range(2), top=max_active_units)
    z = np.maximum(X @ model.atoms(), 0)
    if max_active_units:
        z *= z >= np.sort(z)[..., -max_active_units, None]
    assert model.codes(X) == pytest.approx(z)
    assert model.reconstruct(X) == pytest.approx(z @ model.atoms().mT)


@pytest.mark.parametrize("has_tied_weights", [False, True])
def test_sparse_keeps_unit_atoms_and_tied_weights(has_tied_weights):
    model = Sparse(3, 6, range(2), tied=has_tied_weights)
    initial_atoms = model.atoms()
    train(model, X, steps=5, rate=0.1)
    assert not np.allclose(model.atoms(), initial_atoms)
    assert np.linalg.norm(model.atoms(), axis=1) == pytest.approx(np.ones((2, 6)))
    assert model.E.equal(model.D.mT) == has_tied_weights


def test_sparse_initialisation_is_independent_of_other_seeds():
    assert (Sparse(3, 6, [5]).atoms()[0] == Sparse(3, 6, [4, 5]).atoms()[1]).all()


def test_sparse_training_is_independent_of_other_seeds():
    multi_seed_model, single_seed_model = Sparse(3, 6, [4, 5]), Sparse(3, 6, [5])
    for model in (multi_seed_model, single_seed_model):
        train(model, X, steps=5, rate=0.1, penalty=l1(0.3))
    assert multi_seed_model.codes(X)[1:] == pytest.approx(single_seed_model.codes(X), abs=1e-12)


def test_sparse_initialises_float64_directions_of_unit_expected_norm():
    model = Sparse(3, 6, [5])
    expected_directions = np.random.default_rng(5).normal(0, np.sqrt(1 / 3), (1, 3, 6))
    assert model.directions.detach().numpy() == pytest.approx(expected_directions)
    assert {parameter.dtype for parameter in model.parameters()} == {torch.float64}


def test_sparse_adds_bias_before_relu():
    model = Sparse(3, 6, [0])
    torch.nn.init.constant_(model.code_bias, 0.5)
    assert model.codes(X) == pytest.approx(np.maximum(X @ model.atoms() + 0.5, 0))


def test_l1_sums_units_and_averages_points():
    model = Sparse(3, 6, range(2))
    expected_penalties = [0.3 * np.linalg.norm(z.ravel(), 1) / len(X) for z in model.codes(X)]
    assert l1(0.3)(model, model.tensor(X)).tolist() == pytest.approx(expected_penalties)


def test_l1_training_reaches_lower_bound():
    model = Sparse(2, 6, range(8))
    final_losses = train(model, THREE_ATOMS.T, steps=300, rate=0.05, penalty=l1(0.2))[-1]
    assert final_losses.min() == pytest.approx(
        sparse.compute_lasso_objective_lower_bound(1, 0.2), abs=1e-4
    )


@pytest.mark.parametrize("max_active_units", [0, 7])
def test_sparse_rejects_top_out_of_range(max_active_units):
    with pytest.raises(ValueError, match="between 1 and the code size, 6"):
        Sparse(3, 6, range(2), top=max_active_units)
