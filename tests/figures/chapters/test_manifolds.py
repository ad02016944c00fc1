import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.manifolds import plot_reconstructed_spirals


def test_plot_reconstructed_spirals_draws_a_side_view_per_method_and_seed():
    reconstructions = np.random.default_rng(0).random((2, 5, 3))
    panel_axes = plot_reconstructed_spirals(
        reconstructions[0], {"first": reconstructions, "second": -reconstructions}
    ).axes
    assert panel_axes[3].get_title() == "second, seed 1"
    assert_allclose(panel_axes[3].lines[0].get_xydata(), -reconstructions[1, :, :2])
