import numpy as np

from aebook.figures.chapters.tabular import plot_anomaly_scores
from aebook.figures.style import BACKGROUND


def test_plot_anomaly_scores_fills_only_markers_above_the_threshold():
    scores_by_label = {"a": np.array([1, 5]), "b": np.array([2, 3]), "c": np.array([4, 6])}
    (ax,) = plot_anomaly_scores(scores_by_label, threshold=3).axes
    filled_marker_scores = []
    for line in ax.lines[:-1]:  # the last line is the threshold
        if line.get_markerfacecolor() != BACKGROUND:
            filled_marker_scores += line.get_xdata().tolist()
    assert filled_marker_scores == [5, 4, 6]
