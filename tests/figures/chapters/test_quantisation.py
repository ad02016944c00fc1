import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.quantisation import plot_water_filling


def test_plot_water_filling_shades_each_variance_up_to_the_level():
    bits_per_axis = np.array([[0.4, 0, 0], [1.1, 0.5, 0]])
    ax = plot_water_filling(np.array([9, 4, 1]), np.array([5, 2]), bits_per_axis).axes[1]
    assert_allclose([bar.get_height() for bar in ax.patches], [9, 4, 1, 2, 2, 1])
    assert ax.get_title() == "τ = 2: 1.6 bits"
