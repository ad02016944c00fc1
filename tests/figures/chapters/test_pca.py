import numpy as np
from numpy.testing import assert_allclose

from aebook.data.points import CROSS, TRAINING
from aebook.figures.chapters.pca import (
    AngleSweep,
    plot_losses_and_codes,
    plot_projection_and_loss_by_line_angle,
)
from aebook.figures.style import AUTOENCODER, PCA
from aebook.theory.affine_subspaces import project_onto_line_through_mean

X = TRAINING.astype(float)


def get_line_points_by_style(ax, colour, marker="None"):
    """Return the points of each line of ``ax`` with this ``colour`` and ``marker``."""
    matching_lines = [
        line for line in ax.lines if (line.get_color(), line.get_marker()) == (colour, marker)
    ]
    return [line.get_xydata() for line in matching_lines]


def test_plot_rotating_line_marks_selected_and_best_angle():
    angles_in_degrees, losses = np.array([-30, 0, 30]), np.array([3.0, 1, 2])
    angle_sweeps = [
        AngleSweep("", x, project_onto_line_through_mean(x, angles_in_degrees), losses)
        for x in (TRAINING, CROSS)
    ]
    parabola_ax, loss_ax, cross_ax, _ = plot_projection_and_loss_by_line_angle(
        angles_in_degrees, 2, *angle_sweeps
    ).figure.axes
    assert_allclose(
        get_line_points_by_style(parabola_ax, AUTOENCODER, "s"), angle_sweeps[0].projections[2:]
    )
    assert_allclose(
        get_line_points_by_style(cross_ax, AUTOENCODER, "s"), angle_sweeps[1].projections[2:]
    )
    assert_allclose(get_line_points_by_style(loss_ax, AUTOENCODER, "s"), [[[30, 2]]])
    assert_allclose(get_line_points_by_style(loss_ax, PCA, "^"), [[[0, 1]]])


def test_plot_losses_and_codes_draws_every_seed():
    loss_history, codes = np.arange(12.0).reshape(4, 3), np.arange(15.0).reshape(3, 5)
    history_ax, code_ax = plot_losses_and_codes(loss_history, 0.2, X[:, 0], codes).axes
    assert_allclose(
        np.array(get_line_points_by_style(history_ax, AUTOENCODER))[..., 1], loss_history.T
    )
    assert_allclose(np.array(get_line_points_by_style(code_ax, AUTOENCODER, "o"))[..., 1], codes)
