import numpy as np
import pytest

from aebook.figures.chapters import loss_landscape


def test_plot_overlap_simplex_puts_a_full_overlap_at_its_labelled_corner():
    figure = loss_landscape.plot_principal_axis_overlap_simplex(
        np.array([5, 10, 13]), np.eye(3), np.eye(3)[:1]
    )
    (ax,) = figure.axes
    positions_by_label = {text.get_text(): text.xy for text in ax.texts}
    corner_labels = ["along u₁: loss 5", "along u₂: loss 10", "along u₃: loss 13"]
    corner_positions = np.array([positions_by_label[label] for label in corner_labels])
    assert ax.lines[0].get_xydata() == pytest.approx(corner_positions)
    # The contour at 6 meets the edge from 5 to 13 an eighth of the way along.
    assert positions_by_label["6"] == pytest.approx(corner_positions[2] / 8)
