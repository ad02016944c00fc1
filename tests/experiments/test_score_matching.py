import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.experiments import score_matching
from aebook.nets.corruptions import gaussian_noise

ORIGIN = np.zeros((1, 1))
TWO_POINTS = np.array([[-1.0], [1.0]])


@pytest.mark.slow
def test_train_linear_denoisers_learns_the_wiener_gain():
    denoiser_matrices = score_matching.train_linear_denoiser_matrices(
        np.array([[-2], [2]]), 1, gaussian_noise(1), [0, 1], 200
    )
    assert denoiser_matrices == pytest.approx(np.full((2, 1, 1), 4 / 5), abs=0.02)


def test_sample_ddim_paths_starts_at_noise_and_ends_at_training_points():
    sigmas = np.append(np.geomspace(10, 0.02, 40), 0)
    sampling_paths = score_matching.sample_ddim_paths(
        np.array([[99.0], [101.0]]), sigmas, [0, 1], 200
    )
    assert [sampling_paths[0].mean(), sampling_paths[0].std()] == pytest.approx([100, 10], abs=2)
    assert abs(sampling_paths[-1] - 100) == pytest.approx(np.ones((400, 1)))
    assert (sampling_paths[-1] > 100).tolist() == (sampling_paths[0] > 100).tolist()


def test_select_likely_inputs_applies_the_threshold():
    # The standard normal log density is about −0.92, −1.42 and −2.92 at 0, 1 and 2.
    input_grid = np.arange(-2.0, 3)[:, None]
    assert score_matching.select_grid_nodes_above_log_density(
        input_grid, ORIGIN, 1, -2
    ).ravel().tolist() == [
        -1,
        0,
        1,
    ]


def test_compute_central_differences_puts_the_input_axis_last():
    linear_map = np.array([[1.0, 2], [3, 4], [5, 6]])
    jacobians = score_matching.compute_central_differences(
        lambda y: y @ linear_map.T, np.ones((1, 2))
    )
    assert_allclose(jacobians, [linear_map])


def test_integrate_score_error_of_the_identity_is_the_fisher_information():
    assert score_matching.integrate_expected_score_sse(lambda y: y, ORIGIN, 0.5) == pytest.approx(4)


def test_compute_memorisation_bound_matches_hand_calculation():
    # There are two other points, the diameter is 5, and the margin is 2² − 1².
    y, training_points = np.array([[1.0]]), np.array([[0.0], [3.0], [5.0]])
    distance_bounds = score_matching.bound_denoiser_distance_to_nearest_point(
        y, training_points, np.array([1.0, 2.0])
    )
    assert_allclose(distance_bounds, 10 * np.exp([[-3 / 2], [-3 / 8]]))


def test_compute_posterior_covariances_matches_the_two_point_formula():
    covariances = score_matching.compute_posterior_covariances(np.array([[0.5]]), TWO_POINTS, 1)
    assert_allclose(covariances, [[[1 - np.tanh(0.5) ** 2]]])


def test_iterate_optimal_denoiser_composes_tanh():
    iterated_outputs = score_matching.iterate_optimal_denoiser(np.array([[2.0]]), TWO_POINTS, 1, 2)
    assert_allclose(iterated_outputs, [[np.tanh(np.tanh(2))]])
