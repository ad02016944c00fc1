"""Figures of probe accuracies and anomaly scores, for the chapter ``useful``."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import mark
from aebook.figures.style import CORRUPTED, HELD_OUT, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_probe_accuracies(
    row_styles: Sequence[tuple[str, str]], accuracies_by_title: Mapping[str, Sequence[Array]]
) -> Figure:
    """Plot one dot for each probe, in one row for each (label, colour) of ``row_styles``.

    ``accuracies_by_title`` maps a title to one array of accuracies, shape (probes,), for each row.
    """
    figure, axes = canvas(1, len(accuracies_by_title), height=2.7, sharex=True, sharey=True)
    for ax, (title, row_accuracies) in zip(axes, accuracies_by_title.items(), strict=True):
        for row_index, accuracies in enumerate(row_accuracies):
            _, colour = row_styles[row_index]
            jitter_offsets = (np.arange(len(accuracies)) - (len(accuracies) - 1) / 2) / 40
            marker_positions = np.column_stack([100 * accuracies, row_index + jitter_offsets])
            mark(ax, marker_positions, "o", colour, markersize=4.5, markeredgewidth=0)
        ax.set(title=title, xlabel="test accuracy, %")
        ax.grid(axis="x")
    axes[0].set_yticks(range(len(row_styles)), [label for label, _ in row_styles])
    axes[0].set_ylim(len(row_styles) - 0.5, -0.5)
    return figure


@styled
def plot_score_histograms(normal_scores: Array, anomaly_scores: Mapping[str, Array]) -> Figure:
    """Plot one panel for each kind of anomaly: a histogram of its scores over ``normal_scores``."""
    figure, axes = canvas(1, len(anomaly_scores), height=2.8, sharex=True, sharey=True)
    all_scores = np.concatenate([normal_scores, *anomaly_scores.values()])
    bin_edges = np.geomspace(all_scores.min(), all_scores.max(), 36)
    filled_style = {"histtype": "stepfilled", "alpha": 0.45}
    for ax, (title, panel_anomaly_scores) in zip(axes, anomaly_scores.items(), strict=True):
        ax.hist(normal_scores, bin_edges, color=HELD_OUT, label="normal images", **filled_style)
        ax.hist(
            panel_anomaly_scores,
            bin_edges,
            color=CORRUPTED,
            label="anomalies",
            histtype="step",
            linewidth=2,
        )
        ax.set(title=title, xlabel="anomaly score (SSE)", xscale="log")
        ax.xaxis.set_major_formatter("{x:g}")
    axes[0].set_ylabel("test images")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
