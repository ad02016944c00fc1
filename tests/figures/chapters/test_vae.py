import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.vae import plot_importance_weighted_bound_gaps


def test_plot_importance_gaps_labels_each_proposal():
    (ax,) = plot_importance_weighted_bound_gaps(
        np.array([1, 2]), np.array([[0.7, 0.6], [9, 1]])
    ).axes
    y_values_by_label = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert_allclose(y_values_by_label["q is the best Gaussian"], [0.7, 0.6])
    assert_allclose(y_values_by_label["q is the prior"], [9, 1])
    assert_allclose(y_values_by_label["log 2"], np.log(2))
