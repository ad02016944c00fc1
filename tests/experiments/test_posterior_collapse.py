import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aebook.data.points import FOUR_POINTS
from aebook.data.splits import Split
from aebook.experiments import posterior_collapse
from aebook.theory import linear, pca

X = FOUR_POINTS.astype(float)
AXIS_VARIANCES, PRINCIPAL_AXES = pca.spectrum(pca.covariance(X))
TAUS = np.array([0.5, 2, 5, 10])
EXPECTED_GAINS = [[17 / 18, 7 / 8, 1 / 2], [7 / 9, 1 / 2, 0], [4 / 9, 0, 0], [0, 0, 0]]


@pytest.mark.slow
def test_train_linear_vae_reaches_the_water_filling_gains():
    E, D = posterior_collapse.train_linear_vae(X, 3, TAUS, range(4)).matrices()
    assert_allclose(linear.gains(D @ E, PRINCIPAL_AXES), EXPECTED_GAINS, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("gammas", "tied"), [(TAUS, False), (2 * TAUS, True)])
def test_train_penalised_gains_reaches_the_water_filling_gains(gammas, tied):
    trained_gains = posterior_collapse.train_with_penalty_and_measure_gains(X, gammas, tied=tied)
    assert_allclose(trained_gains, EXPECTED_GAINS, atol=1e-3)


def test_evaluate_linear_vae_matches_the_closed_form_on_training_points():
    sse, kl = posterior_collapse.compute_optimal_linear_vae_sse_and_kl(
        AXIS_VARIANCES, PRINCIPAL_AXES, 2, X
    )
    assert [sse.mean(), kl.mean()] == pytest.approx([5, np.log(3)])


def test_count_active_axes_excludes_an_axis_just_above_the_water_level():
    # At τ = 3.5, the axis of variance 4 has a rate of log(4 / 3.5) / 2 = 0.07 nats.
    active_axis_counts = posterior_collapse.count_optimal_vae_active_units(
        AXIS_VARIANCES, np.array([0.5, 3, 3.5, 10])
    )
    assert_array_equal(active_axis_counts, [3, 2, 1, 0])


def test_compute_angles_to_nearest_axis_ignores_sign_and_length():
    decoder_matrices = np.array([[[-2, 1], [0, np.sqrt(3)]]])
    angles_in_degrees = posterior_collapse.compute_angles_to_nearest_axis(decoder_matrices)
    assert_allclose(angles_in_degrees, [[0, 30]], atol=1e-6)


@pytest.mark.slow
def test_sweep_water_levels_collapses_only_at_the_high_level():
    x = np.random.default_rng(0).integers(2, size=(500, 1)) * np.ones(9)
    level_sweep = posterior_collapse.train_and_test_image_vae_per_tau(
        Split(x, x, x), [0.05, 50], [0], steps=100
    )
    low_tau_active_count, high_tau_active_count = level_sweep.active_counts
    assert low_tau_active_count > high_tau_active_count == 0
