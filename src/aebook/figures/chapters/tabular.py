"""Figures of collapsed codes and of an anomaly threshold, for the chapter ``your-data``."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import annotate_point, mark
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    CORRUPTED,
    DATA,
    HELD_OUT,
    THEORY_LINE_STYLE,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


@styled
def plot_code_panels(codes_by_title: Mapping[str, Array]) -> Figure:
    """Plot each array of codes, shape (n, 2), in its own panel, all on one scale."""
    figure, axes = canvas(1, len(codes_by_title), height=2.6, sharex=True, sharey=True)
    for ax, (title, z) in zip(axes, codes_by_title.items(), strict=True):
        ax.plot(*z.T, "o", color=AUTOENCODER, markersize=3)
        ax.set(title=title, xlabel="z₁", aspect="equal")
    axes[0].set(ylabel="z₂")
    return figure


@styled
def plot_anomaly_scores(scores_by_label: Mapping[str, Array], threshold: float) -> Figure:
    """Plot strips of the calibration, normal and corrupted rows' scores, each of shape (n,).

    Markers above ``threshold`` are filled.
    """
    figure, ax = canvas(height=2.7)
    strip_styles = [("o", DATA), ("D", HELD_OUT), ("s", CORRUPTED)]
    marker_size_style = {"markersize": 4, "markeredgewidth": 0.9}
    for row_index, scores in enumerate(scores_by_label.values()):
        marker, colour = strip_styles[row_index]
        marker_positions = np.column_stack(
            [scores, row_index + np.linspace(-0.3, 0.3, len(scores))]
        )
        for score_mask, fill_colour in [
            (scores > threshold, colour),
            (scores <= threshold, BACKGROUND),
        ]:
            mark(
                ax,
                marker_positions[score_mask],
                marker,
                colour,
                markerfacecolor=fill_colour,
                **marker_size_style,
            )
    ax.axvline(threshold, **THEORY_LINE_STYLE)
    annotate_point(ax, "threshold", (threshold, -0.5), (0, 8))
    row_count = len(scores_by_label)
    ax.set(xlabel="anomaly score (MSE of the row)", xscale="log", ylim=(row_count - 0.5, -0.5))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(range(row_count), list(scores_by_label))
    return figure
