import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.data.points import TRAINING, on_parabola
from aebook.experiments import gradient_descent
from aebook.nets.models import CurvedNetwork
from aebook.theory.parabola import START, descend


def test_train_quadratic_autoencoders_matches_hand_written_gradient():
    trajectories, losses = gradient_descent.trace_quadratic_autoencoder_training(
        [START], TRAINING.astype(float), 0.1, 20
    )
    assert losses.shape == (20, 1)
    assert_allclose(trajectories[:, 0], descend(START, TRAINING, 0.1, 20), atol=1e-12)


def test_sweep_learning_rates_divides_end_time_by_rate_for_step_count():
    trajectories = gradient_descent.trace_descent_per_learning_rate(
        START, TRAINING, [0.1, 0.25], end_time=1
    )
    assert [len(trajectory) - 1 for trajectory in trajectories] == [10, 4]


def test_compute_trajectory_losses_matches_hand_calculation():
    trajectory = np.array([[1, 1, 1, 0], [1, 1, 1, 0.5]])
    assert_allclose(
        gradient_descent.compute_trajectory_losses(trajectory, TRAINING.astype(float)), [0, 0.125]
    )


@pytest.mark.parametrize(("learning_rate", "expected_shortfall"), [(0.5, -0.125), (1.5, 0.375)])
def test_compute_max_decrease_shortfall_is_positive_above_inverse_curvature(
    learning_rate, expected_shortfall
):
    # One step from p = 1 on the loss p²/2, whose shortfall is h(h − 1)/2.
    trajectory = np.array([[1], [1 - learning_rate]])
    shortfall = gradient_descent.compute_max_descent_lemma_violation(
        trajectory, lambda p: p**2 / 2, learning_rate
    )
    assert shortfall == pytest.approx(expected_shortfall)


def test_predict_steps_until_stall_waits_for_the_slowest_parameter():
    # The rounding thresholds at 1 and 8 are 2⁻⁵³ and 2⁻⁵⁰.
    parameter_updates, parameters = np.array([-(2.0**-10), 2.0**-10]), np.array([1.0, 8.0])
    assert gradient_descent.predict_steps_until_updates_round_off(
        parameter_updates, parameters, 0.5
    ) == pytest.approx(43)


def test_find_last_change_step_ignores_the_bias_parameter():
    trajectory = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0], [1, 0, 1, 5]])
    assert gradient_descent.find_last_step_changing_s_c_or_a(trajectory) == 2


def test_compute_noisy_and_clean_mse_matches_hand_calculation():
    noisy_and_clean_mse = gradient_descent.compute_noisy_and_clean_mse(
        np.array([[1.0, 4]]), np.array([[1.0, 2]])
    )
    assert noisy_and_clean_mse.tolist() == [[2, 0.5]]


def test_evaluate_on_new_points_uses_the_same_points_for_every_encoder():
    # Each noise level has a model that keeps t alone, and one whose outputs are too high by 0.1.
    network = CurvedNetwork([[1, 1, 1, 0], [1, 1, 1, 0.1]] * 2)
    relative_errors = gradient_descent.measure_test_mse_over_noise_floor(
        network, np.array([0.1, 0.2]), 50, seed=0
    )
    assert_allclose(relative_errors.networks[:, 0], relative_errors.t_only, atol=1e-12)
    assert_allclose(relative_errors.networks[:, 1, :, 1], [[1] * 50, [0.25] * 50])
    assert (relative_errors.projection[..., 0] <= relative_errors.t_only[..., 0]).all()


def test_pair_errors_by_point_aligns_baselines_with_each_seed():
    baseline_errors = np.arange(30).reshape(3, 5, 2)
    network_errors = np.stack([baseline_errors + seed for seed in range(4)], axis=1)
    relative_errors = gradient_descent.ErrorsRelativeToNoiseFloor(
        network_errors, projection=baseline_errors, t_only=-baseline_errors
    )
    paired_network_errors, paired_projection_errors, paired_t_only_errors = (
        gradient_descent.broadcast_baseline_errors_over_seeds(relative_errors)
    )
    assert paired_network_errors.shape == paired_projection_errors.shape == (3, 2, 5, 4)
    assert (paired_network_errors - paired_projection_errors == np.arange(4)).all()
    assert (paired_t_only_errors == -paired_projection_errors).all()


@pytest.mark.parametrize(("target_mse", "expected_count"), [(1, 1), (0.1, 2), (0.04, 3)])
def test_find_min_strip_count_inverts_the_error_formula(target_mse, expected_count):
    assert gradient_descent.find_min_strip_count_for_mse(target_mse) == expected_count


def test_find_min_strip_count_rejects_an_unreachable_target():
    with pytest.raises(ValueError, match="target_mse=0"):
        gradient_descent.find_min_strip_count_for_mse(0)


def test_evaluate_interpolants_extends_two_points_to_a_line():
    training_set, x_test = on_parabola(np.array([-1.0, 1.0])), np.zeros((1, 2))
    training_mse, test_mse = gradient_descent.fit_interpolants_and_measure_mse(
        [training_set], x_test
    )
    assert_allclose([training_mse, test_mse], [[0], [0.5]], atol=1e-12)
