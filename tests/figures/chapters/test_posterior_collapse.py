import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters.posterior_collapse import plot_decoder_columns


def test_plot_decoder_columns_marks_columns_and_not_rows():
    panel_data = ("title", np.array([[[1.0, 2], [3, 4]]]), np.array([5, 6]))
    ellipse_line, _, column_markers = plot_decoder_columns(panel_data, panel_data).axes[0].lines
    assert_allclose(column_markers.get_xydata(), [[1, 3], [2, 4]])
    assert_allclose(np.square(ellipse_line.get_xydata() / [5, 6]).sum(axis=1), 1)
