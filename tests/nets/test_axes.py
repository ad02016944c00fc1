from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from aebook.data.points import FOUR_POINTS
from aebook.nets.axes import nested_dropout, weight_decay
from aebook.nets.models import Linear
from aebook.nets.training import gradient_descent, train
from aebook.theory import linear, pca, principal_axes

X = FOUR_POINTS.astype(float)
S = pca.covariance(X)


@pytest.mark.parametrize("has_tied_weights", [False, True])
def test_weight_decay_accepts_strength_per_seed(has_tied_weights):
    model, gamma = Linear(3, 2, range(3), tied=has_tied_weights), np.array([0, 0.5, 2])
    penalty_by_seed = weight_decay(gamma)(model, model.tensor(X)).tolist()
    assert penalty_by_seed == pytest.approx(
        gamma * principal_axes.compute_squared_weight_norm(*model.matrices())
    )


def test_weight_decay_matches_torch_at_twice_the_strength():
    penalised_model, torch_decay_model = Linear(3, 2, range(2)), Linear(3, 2, range(2))
    train(
        penalised_model,
        X,
        steps=5,
        rate=0.02,
        optimiser=gradient_descent,
        penalty=weight_decay(0.5),
    )
    train(
        torch_decay_model,
        X,
        steps=5,
        rate=0.02,
        optimiser=partial(gradient_descent, weight_decay=1),
    )
    assert np.append(*penalised_model.matrices()) == pytest.approx(
        np.append(*torch_decay_model.matrices())
    )


def test_weight_decay_accepts_fraction():
    model = Linear.starting_at([[1, 2]], [[3], [4]])
    assert weight_decay(Fraction(1, 3))(model, None).item() == pytest.approx(10)


def test_weight_decay_rejects_negative_strength():
    with pytest.raises(ValueError, match=r"^gamma must be non-negative; got \[1, -0.5\]$"):
        weight_decay([1, -0.5])


def test_nested_dropout_is_weighted_mean_of_prefix_losses():
    model, prefix_probabilities = Linear(3, 3, range(2)), [0.2, 0.3, 0.5]
    x = model.tensor(X)
    expected_losses = (
        principal_axes.compute_code_prefix_losses(*model.matrices(), S) @ prefix_probabilities
    )
    assert nested_dropout(prefix_probabilities)(model, x, x).tolist() == pytest.approx(
        expected_losses, rel=1e-12
    )


def test_nested_dropout_measures_error_against_target_not_input():
    model = Linear(3, 1, [0])
    x = model.tensor(X)
    assert nested_dropout([1])(model, 0 * x, x).item() == pytest.approx(14)


def test_nested_dropout_requires_probability_per_unit():
    model = Linear(3, 2, [0])
    with pytest.raises(ValueError, match=r"^p must have one entry per code unit, 2; got 1$"):
        nested_dropout([1])(model, model.tensor(X), model.tensor(X))
    with pytest.raises(ValueError, match="sum to 1"):
        nested_dropout([1, 1])


def test_nested_dropout_recovers_principal_axes():
    model = Linear(3, 2, range(8))
    train(model, X, steps=500, rate=0.05, objective=nested_dropout([0.5, 0.5]))
    assert (
        principal_axes.compute_angles_in_degrees(
            model.matrices()[1], linear.compute_leading_eigenpairs(S, 2)[1]
        ).max()
        < 0.1
    )
