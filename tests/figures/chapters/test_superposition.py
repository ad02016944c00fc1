import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.superposition import plot_two_feature_losses


def test_plot_two_feature_losses_draws_each_run_at_its_probability():
    probability_grid, trained_losses = np.linspace(0, 1, 3), np.array([[0.01, 0.02], [0.03, 0.04]])
    (ax,) = plot_two_feature_losses(
        probability_grid, probability_grid, probability_grid, np.array([0.2, 0.6]), trained_losses
    ).axes
    assert_allclose(ax.lines[-1].get_xydata(), [[0.2, 0.01], [0.2, 0.02], [0.6, 0.03], [0.6, 0.04]])
