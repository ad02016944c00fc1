import numpy as np
import pytest

from aebook.figures.chapters.downstream import plot_probe_accuracies, plot_score_histograms
from aebook.figures.style import AUTOENCODER, PCA


def test_plot_probe_accuracies_places_percentages_in_the_row_of_their_input():
    accuracies = [np.array([0.5]), np.array([0.7, 0.8])]
    row_styles = [("a", PCA), ("b", AUTOENCODER)]
    ax, _ = plot_probe_accuracies(row_styles, {"x": accuracies, "y": accuracies}).axes
    assert ax.lines[1].get_xydata() == pytest.approx(np.array([[70, 1], [80, 1]]), abs=0.1)


def test_plot_score_histograms_draws_one_kind_of_anomaly_in_each_panel():
    axes = plot_score_histograms(np.array([10.0]), {"low": [1.0], "high": [100.0]}).axes
    for ax, expected_score in zip(axes, [1, 100], strict=True):
        histogram_vertices = ax.patches[1].get_xy()
        assert histogram_vertices[histogram_vertices[:, 1] > 0, 0] == pytest.approx(
            expected_score, rel=0.15
        )
