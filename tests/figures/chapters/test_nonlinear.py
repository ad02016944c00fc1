import numpy as np
from numpy.testing import assert_allclose

from aebook.data.points import HELD_OUT, TRAINING
from aebook.figures.chapters.nonlinear import (
    plot_affine_and_quadratic_decoders,
    plot_decoder_curves_and_held_out_mse,
)
from aebook.figures.style import AUTOENCODER, VARIANT

X = TRAINING.astype(float)


def get_line_points_by_style(ax, colour, marker="None"):
    """Return the points of each line of ``ax`` with this ``colour`` and ``marker``."""
    matching_lines = [
        line for line in ax.lines if (line.get_color(), line.get_marker()) == (colour, marker)
    ]
    return [line.get_xydata() for line in matching_lines]


def test_plot_decoder_comparison_draws_one_decoder_per_panel():
    affine_ax, quadratic_ax = plot_affine_and_quadratic_decoders(
        X, HELD_OUT, X[:2], X[None] + 1, X + 2
    ).axes
    assert_allclose(get_line_points_by_style(affine_ax, VARIANT, "|"), [X + 1])
    assert_allclose(get_line_points_by_style(quadratic_ax, AUTOENCODER), [X + 2])


def test_plot_learned_curves_highlights_runs_worse_than_pca():
    decoder_curves, held_out_mse = np.stack([X, X + 1, X + 2]), np.array([0.01, 0.5, 0.02])
    curve_ax, mse_ax = plot_decoder_curves_and_held_out_mse(
        X, HELD_OUT, decoder_curves, held_out_mse, 0.05
    ).axes
    assert_allclose(get_line_points_by_style(curve_ax, VARIANT), [X + 1])
    assert_allclose(get_line_points_by_style(mse_ax, VARIANT, "x"), [[[1, 0.5]]])
    (cross_marker_line,) = [line for line in mse_ax.lines if line.get_marker() == "x"]
    assert (
        cross_marker_line.get_markersize() >= 4 * cross_marker_line.get_markeredgewidth()
    )  # or its strokes merge
    assert_allclose(get_line_points_by_style(mse_ax, AUTOENCODER, "o"), [[[0, 0.01], [2, 0.02]]])
