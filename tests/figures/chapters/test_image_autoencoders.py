import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.image_autoencoders import plot_principal_axes_over_cosine_waves


def test_plot_axes_and_cosines_draws_one_column_per_panel():
    principal_axes = np.arange(6.0).reshape(3, 2)
    panel_axes = plot_principal_axes_over_cosine_waves(principal_axes, -principal_axes).axes
    assert [ax.get_title() for ax in panel_axes] == ["axis 1", "axis 2"]
    assert_allclose([line.get_ydata() for line in panel_axes[1].lines], [[-1, -3, -5], [1, 3, 5]])
