import numpy as np
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose

from aebook.data.points import HELD_OUT, TRAINING
from aebook.figures.chapters import score_matching
from aebook.theory.score import compute_posterior

TRAINING_POINTS = TRAINING.astype(float)
PLACEHOLDER_MATRIX = np.arange(6.0).reshape(2, 3)


def get_marker_points(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


def get_arrow_tips(ax):
    quiver = next(collection for collection in ax.collections if isinstance(collection, Quiver))
    return quiver.XY + np.stack([quiver.U, quiver.V], axis=1)


def test_plot_learned_field_ends_arrows_at_the_mean_over_seeds():
    density_grid = np.stack(np.meshgrid([0, 1, 2], [0, 1]), axis=-1)
    arrow_tips = np.stack([TRAINING_POINTS + 1, TRAINING_POINTS + 3])
    (ax,) = score_matching.plot_learned_denoiser_vector_field(
        TRAINING, density_grid, PLACEHOLDER_MATRIX, TRAINING_POINTS, arrow_tips
    ).axes
    assert_allclose(get_arrow_tips(ax), TRAINING_POINTS + 2)


def test_plot_optimal_field_labels_each_point_with_its_weight():
    input_grid = np.stack(np.meshgrid([0, 1, 2], [5, 6]), axis=-1)
    posterior_weights = np.arange(30).reshape(6, 5) / 100
    posterior_grid = score_matching.PosteriorGrid(
        input_grid, posterior_weights, -input_grid.reshape(6, 2)
    )
    (ax,) = score_matching.plot_optimal_denoiser_vector_field(
        TRAINING, TRAINING_POINTS, 2 * TRAINING_POINTS, posterior_grid, [2, 5]
    ).figure.axes
    assert_allclose(get_arrow_tips(ax), 2 * TRAINING_POINTS)
    assert (ax.texts[3].get_text(), ax.texts[3].get_position()) == ("13.0%", (0.5, 0.25))
    assert_allclose(ax.lines[1].get_xydata(), [[2, 5], [-2, -5]])


def test_plot_optimal_field_keeps_labels_clear_of_posterior_means():
    input_grid = np.stack(
        np.meshgrid(np.linspace(-1.6, 1.6, 41), np.linspace(-0.5, 1.5, 31)), axis=-1
    )
    y = input_grid.reshape(-1, 2)
    posterior_weights = compute_posterior(y, TRAINING_POINTS, 0.25)
    posterior_means = posterior_weights @ TRAINING_POINTS
    posterior_grid = score_matching.PosteriorGrid(input_grid, posterior_weights, posterior_means)
    figure = score_matching.plot_optimal_denoiser_vector_field(
        TRAINING_POINTS, y, posterior_means, posterior_grid, TRAINING_POINTS[3]
    ).figure
    figure.draw_without_rendering()
    (ax,) = figure.axes
    marker_radius_in_pixels = 5 * figure.dpi / 72
    for weight_label in ax.texts:
        weight_label.set_text("100.0%")
        bounding_box = weight_label.get_window_extent().padded(marker_radius_in_pixels)
        assert bounding_box.count_contains(ax.transData.transform(posterior_means)) == 0


def test_plot_memorisation_joins_held_out_points_to_their_outputs():
    figure = score_matching.plot_denoised_held_out_points_and_mse(
        TRAINING, HELD_OUT, TRAINING_POINTS[:4], *PLACEHOLDER_MATRIX, 1
    )
    assert_allclose(get_arrow_tips(figure.axes[0]), TRAINING_POINTS[:4])


def test_plot_wiener_filter_draws_each_trained_gain_at_its_variance():
    variances = np.array([9.0, 4, 1])
    figure = score_matching.plot_wiener_gains_and_risks(
        TRAINING_POINTS, variances, PLACEHOLDER_MATRIX, variances, PLACEHOLDER_MATRIX.T, 3
    )
    expected_points = np.stack([[9, 4, 1, 9, 4, 1], range(6)], axis=1)
    assert_allclose(get_marker_points(figure.axes[0], "o"), expected_points)
