import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.experiments import loss_landscape
from aebook.nets.trajectories import trace_gradient_descent

RECTANGLE_CORNERS = np.array([[2.0, 1], [2, -1], [-2, 1], [-2, -1]])  # variances 4 and 1


def test_measure_saddle_escape_matches_hand_calculation():
    # The tilts have the Hessian [[2, −8], [−8, 8]], whose lower eigenvalue is 5 − √73.
    _, saddle_distances, escape_rates = loss_landscape.train_from_saddle_and_measure_escape(
        RECTANGLE_CORNERS, [1], range(3), perturbation_std=1e-7, step_count=200, learning_rate=0.03
    )
    assert saddle_distances.shape == (201, 3)
    assert_allclose(escape_rates, np.log(1 + 0.03 * (73**0.5 - 5)) / 0.03, rtol=1e-3)


def test_integrate_linear_flow_is_the_limit_of_small_steps():
    E, D = np.array([[0.3, -0.6]]), np.array([[0.5], [0.2]])
    descent_trace = trace_gradient_descent([E], [D], RECTANGLE_CORNERS, steps=200, rate=0.001)
    final_flow_weights = loss_landscape.integrate_flow_to_final_weights(
        E, D, np.diag([4.0, 1.0]), 0.2
    )
    assert_allclose(
        np.append(*final_flow_weights),
        np.append(descent_trace.E[-1], descent_trace.D[-1]),
        atol=2e-3,
    )


def test_compute_least_squares_loss_counts_only_the_bias_outside_the_span():
    D, bias = np.array([[3.0], [0]]), np.array([5.0, 2])
    assert loss_landscape.compute_loss_with_least_squares_codes(
        RECTANGLE_CORNERS, D, bias
    ) == pytest.approx(1 + 2**2)


def test_project_onto_direction_accepts_a_non_unit_direction():
    projected_points = loss_landscape.project_onto_direction(
        np.array([[2.0, 0]]), np.array([3.0, 3])
    )
    assert_allclose(projected_points, [[1, 1]])


def test_fit_uncentred_line_aligns_with_a_large_data_mean():
    eigenvalues, direction = loss_landscape.compute_uncentred_spectrum_and_top_axis(
        np.array([[1.0, 2], [-1, 2]])
    )
    assert_allclose([eigenvalues, abs(direction)], [[4, 1], [0, 1]])


def test_list_axis_subsets_orders_by_size():
    assert loss_landscape.list_axis_subsets(3, 2) == [(), (0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]


def test_predict_hessian_signs_matches_hand_calculation():
    # The inverted pairs of a kept and a dropped variance are (4, 8), (1, 8) and (1, 2).
    assert loss_landscape.predict_hessian_sign_counts(np.array([8, 4, 2, 1]), [1, 3]) == (3, 4, 9)
