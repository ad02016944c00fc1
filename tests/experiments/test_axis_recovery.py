import numpy as np
from numpy.testing import assert_allclose

from aebook.experiments import axis_recovery
from aebook.nets.models import Linear


def test_make_points_with_variances_has_the_requested_covariance():
    x = axis_recovery.make_points_with_variances([5, 2, 0.25])
    assert_allclose(np.cov(x.T, bias=True), np.diag([5, 2, 0.25]), atol=1e-12)


def test_sweep_weight_decay_groups_runs_by_gamma():
    initial_weights = Linear(2, 1, range(3)).matrices()
    x = axis_recovery.make_points_with_variances([4, 1])
    E, D = axis_recovery.train_weights_per_decay_strength(
        *initial_weights, x, [1, 3], step_count=200, learning_rate=0.05
    )
    assert_allclose((D @ E)[..., 0, 0], [[0.75] * 3, [0.25] * 3], atol=1e-4)


def test_compute_regularised_loss_matches_hand_calculation():
    E, D, S = np.array([[1, 0]]), np.array([[2], [0]]), np.diag([4, 1])
    assert axis_recovery.compute_loss_with_weight_decay(E, D, S, gamma=3) == (4 + 1) + 3 * (1 + 4)


def test_compute_balanced_factors_splits_each_singular_value_equally():
    E, D = axis_recovery.compute_balanced_factors(np.array([[[0.0, 9], [0, 0]]]), m=1)
    assert_allclose([abs(E).ravel(), abs(D).ravel()], [[0, 3], [3, 0]])
