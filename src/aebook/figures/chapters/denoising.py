"""Corrupted points near the parabola, and the outputs of denoisers."""

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import draw_data_points_and_curve, mark
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    CORRUPTED,
    DATA,
    FOREGROUND,
    MUTED,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


@styled
def plot_two_corruptions(curve: Array, clean: Array, corrupted: Array, outputs: Array) -> Figure:
    """Plot a ``clean`` point, shape (2,), with two corruptions and their outputs, each (2, 2)."""
    figure, axes = canvas(1, 2, height=3.3, sharey=True)
    clean, corrupted, outputs = (points.astype(float) for points in (clean, corrupted, outputs))
    arrow_style = {"arrowstyle": "->", "color": AUTOENCODER, "shrinkA": 6, "shrinkB": 8}
    for ax, corrupted_point, denoised_point, coordinate_label in zip(
        axes, corrupted, outputs, ("x₂", "x₁"), strict=True
    ):
        ax.plot(*curve.T, color=MUTED, linewidth=1.2)
        mark(ax, clean[None], "o", DATA, label="clean", zorder=4)
        mark(
            ax,
            corrupted_point[None],
            "X",
            CORRUPTED,
            label="corrupted",
            markersize=8,
            markeredgewidth=0,
        )
        mark(
            ax,
            denoised_point[None],
            "s",
            AUTOENCODER,
            label="output",
            markerfacecolor=BACKGROUND,
            markersize=11,
        )
        ax.annotate("", denoised_point, corrupted_point, arrowprops=arrow_style)
        ax.set(xlabel="x₁", aspect="equal", title=f"{coordinate_label} is corrupted")
        ax.locator_params(nbins=4)
    axes[0].set_ylabel("x₂")
    figure.legend(handles=axes[0].lines[1:], loc="outside lower center", ncols=3)
    return figure


@styled
def plot_denoised_points(
    curve: Array, corrupted: Array, network_outputs: Array, conditional_means: Array
) -> Figure:
    """Join ``corrupted``, (n, 2), to ``network_outputs``, (seeds, n, 2), and to the means."""
    figure, (network_ax, conditional_mean_ax) = canvas(1, 2, height=2.7, sharex=True, sharey=True)
    for ax, denoised_points, colour, linestyle in [
        (network_ax, network_outputs, AUTOENCODER, "-"),
        (conditional_mean_ax, conditional_means, FOREGROUND, "--"),
    ]:
        draw_data_points_and_curve(ax, curve=curve, colour=MUTED)
        # A NaN after each pair of points breaks the line into separate segments.
        segments = np.stack(
            np.broadcast_arrays(corrupted, denoised_points, np.nan), axis=-2
        ).reshape(-1, 2)
        ax.plot(*segments.T, linestyle, color=colour, linewidth=0.9)
        ax.plot(*denoised_points.reshape(-1, 2).T, ".", color=colour, markersize=3.5)
        mark(ax, corrupted, "X", CORRUPTED, markeredgewidth=0)
    network_ax.set_title("Trained denoisers")
    conditional_mean_ax.set(title="Conditional mean", ylabel="")
    return figure
