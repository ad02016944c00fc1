import numpy as np
from numpy.testing import assert_allclose

from aebook.data.points import TRAINING
from aebook.figures.chapters.denoising import plot_denoised_points, plot_two_corruptions
from aebook.figures.style import AUTOENCODER

X = TRAINING.astype(float)


def get_line_points_by_style(ax, colour, marker="None"):
    """Return the points of each line of ``ax`` with this ``colour`` and ``marker``."""
    matching_lines = [
        line for line in ax.lines if (line.get_color(), line.get_marker()) == (colour, marker)
    ]
    return [line.get_xydata() for line in matching_lines]


def test_plot_two_corruptions_draws_one_output_per_panel():
    axes = plot_two_corruptions(X, X[0], X[1:3], X[3:]).axes
    assert_allclose([get_line_points_by_style(ax, AUTOENCODER, "s")[0][0] for ax in axes], X[3:])


def test_plot_denoised_points_joins_each_input_to_every_output():
    network_ax, _ = plot_denoised_points(X, X, np.stack([X + 1, X + 2]), X).axes
    segments = get_line_points_by_style(network_ax, AUTOENCODER)[0].reshape(2, 5, 3, 2)
    assert_allclose(segments[:, :, 0], [X, X])
    assert_allclose(segments[:, :, 1], [X + 1, X + 2])
