import numpy as np
import pytest

from aebook.figures.chapters import gradient_descent


def get_points_by_label(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines}


def test_plot_endpoints_marks_initial_final_and_predicted_points():
    weight_trajectories = np.arange(12).reshape(2, 3, 2)
    (ax,) = gradient_descent.plot_weight_trajectories_and_endpoints(
        weight_trajectories, np.eye(2), np.ones((2, 2))
    ).axes
    points_by_label = get_points_by_label(ax)
    assert points_by_label["initial point"] == [[0, 1], [6, 7]]
    assert points_by_label["last step"] == [[4, 5], [10, 11]]
    assert points_by_label["predicted endpoint"] == [[1, 0], [0, 1]]


def test_plot_relative_errors_draws_each_network_at_its_noise_level():
    sigmas, network_errors = np.array([1, 2]), np.arange(8).reshape(2, 2, 2)
    figure = gradient_descent.plot_errors_relative_to_noise_floor(
        sigmas, np.ones((2, 2)), sigmas, network_errors
    )
    points_by_label = get_points_by_label(figure.axes[1])
    expected_points = np.array([[1, 4], [1, 5], [2, 6], [2, 7]])
    assert points_by_label["trained networks"] == pytest.approx(expected_points, abs=0.01)
    assert {y for _, y in points_by_label["t alone"]} == {0}


def test_plot_serpentine_draws_each_sample_at_its_strip_count():
    x, strip_counts, measured_mse = np.eye(2), np.array([2, 4]), np.array([[1, 2], [3, 4]])
    figure = gradient_descent.plot_serpentine_curve_and_mse(
        x, x, x, strip_counts, np.ones(2), measured_mse, 1
    )
    assert get_points_by_label(figure.axes[1])["measured"] == [[2, 1], [2, 2], [4, 3], [4, 4]]
