"""Figures of the linear autoencoder's loss landscape and learning dynamics."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from aebook.figures.marks import RUN_LINE_STYLE, SUBSCRIPT_DIGITS, annotate_point, mark, residuals
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    DATA,
    FOREGROUND,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    canvas,
    styled,
)
from aebook.theory import pca
from aebook.theory.arrays import Array


@styled
def plot_loss_plateaus(times: Array, losses: Array, plateau_losses: Mapping[str, float]) -> Figure:
    """Plot ``losses``, shape (times, runs), with a labelled line at each of ``plateau_losses``."""
    figure, ax = canvas()
    ax.plot(times, losses, **RUN_LINE_STYLE)
    for label, plateau_loss in plateau_losses.items():
        ax.axhline(float(plateau_loss), **THEORY_LINE_STYLE)
        annotate_point(ax, label, (times[-1], plateau_loss), (0, 9), ha="right")
    loss_ticks = [float(plateau_loss) for plateau_loss in plateau_losses.values()]
    ax.set(xlabel="time t", ylabel="mean SSE", xlim=times[[0, -1]], yticks=loss_ticks)
    ax.set_ylim(0, 1.1 * max(loss_ticks))
    return figure


@styled
def plot_principal_axis_overlap_simplex(
    corner_losses: Array, initial_overlaps: Array, final_overlaps: Array
) -> Figure:
    """Plot overlaps with three axes, shape (runs, 3), as points of a triangle, over loss contours.

    ``corner_losses``, shape (3,), holds the loss of the line along each axis.
    """
    figure, ax = canvas(height=3.7, width=5)
    triangle_vertices = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    corner_losses = corner_losses.astype(float)
    contour_levels = np.arange(np.floor(corner_losses.min()) + 1, corner_losses.max())
    contours = ax.tricontour(
        *triangle_vertices.T, corner_losses, levels=contour_levels, colors=MUTED, linewidths=0.8
    )
    for contour_level, (contour_segment,) in zip(contour_levels, contours.allsegs, strict=True):
        contour_left_end = contour_segment[contour_segment[:, 0].argmin()]
        annotate_point(ax, f"{contour_level:g}", contour_left_end, (-13, 5), color=MUTED)
    ax.fill(*triangle_vertices.T, fill=False, linewidth=1.2)
    for axis_index, label_offset in enumerate([(0, -14), (0, -14), (0, 11)]):
        label = f"along u{SUBSCRIPT_DIGITS[axis_index]}: loss {corner_losses[axis_index]:g}"
        annotate_point(ax, label, triangle_vertices[axis_index], label_offset)
    mark(
        ax,
        initial_overlaps @ triangle_vertices,
        "o",
        AUTOENCODER,
        markerfacecolor=BACKGROUND,
        label="at the start",
    )
    mark(
        ax,
        final_overlaps @ triangle_vertices,
        "o",
        AUTOENCODER,
        markersize=9,
        label="after training",
    )
    ax.legend(loc="upper left", bbox_to_anchor=(0.72, 0.85), handletextpad=0)
    ax.set(aspect="equal", xlim=(-0.2, 1.25), ylim=(-0.12, 0.97))
    ax.set_axis_off()
    return figure


class Counterexample(NamedTuple):
    """Points in a plane on which a linear autoencoder with one code unit differs from PCA."""

    title: str
    points: Array  #: shape (n, 2)
    decoder_direction: Array  #: of the autoencoder's line through the origin, shape (2,)
    inputs_and_outputs: tuple[Array, Array] | None = None  #: new inputs, and their reconstructions
    y_label: str = "x₂"


def _draw_infinite_line(ax: Axes, point: Array, direction: Array, **style: Any) -> Line2D:
    """Draw the infinite line through ``point`` along ``direction``."""
    point = np.asarray(point, dtype=float)
    return ax.axline(tuple(point), tuple(point + np.array(direction, float)), **style)


@styled
def plot_autoencoder_and_pca_lines(counterexamples: Sequence[Counterexample]) -> Figure:
    """Plot six ``counterexamples``, each with PCA's line and the autoencoder's."""
    figure, axes = canvas(2, 3, height=5)
    for ax, counterexample in zip(axes.flat, counterexamples, strict=True):
        pca_model = pca.fit(counterexample.points, 1)
        pca_line = _draw_infinite_line(
            ax, pca_model.mean, pca_model.axes[:, 0], color=PCA, linewidth=3.4
        )
        autoencoder_line = _draw_infinite_line(
            ax,
            np.zeros(2),
            counterexample.decoder_direction,
            color=AUTOENCODER,
            linewidth=1.5,
            dashes=(4, 1.5),
        )
        mark(ax, counterexample.points, "o", DATA)
        all_points = counterexample.points
        if counterexample.inputs_and_outputs is not None:
            inputs, outputs = counterexample.inputs_and_outputs
            residuals(ax, inputs, outputs)
            mark(ax, inputs, "D", MUTED, markerfacecolor=BACKGROUND)
            mark(ax, outputs, "s", AUTOENCODER)
            all_points = np.vstack([all_points, inputs, outputs])
        max_coordinate = float(np.abs(all_points).max())
        axis_limits, ticks = (
            (-1.25 * max_coordinate, 1.25 * max_coordinate),
            [-max_coordinate, 0, max_coordinate],
        )
        ax.set(
            title=counterexample.title,
            xlim=axis_limits,
            ylim=axis_limits,
            xticks=ticks,
            yticks=ticks,
        )
        ax.set_xlabel("x₁", labelpad=0)
        ax.set_ylabel(counterexample.y_label, labelpad=0)
    figure.legend(
        [pca_line, autoencoder_line],
        ["PCA", "linear autoencoder"],
        loc="outside lower center",
        ncols=2,
    )
    return figure


@styled
def plot_saddle_escape(
    tilts: Array, loss_changes: Array, times: Array, distances: Array, predicted_distances: Array
) -> Figure:
    """Plot contours of ``loss_changes``, shape (tilts, tilts), around a saddle.

    The right panel shows the runs' ``distances`` from the saddle, shape (times, runs).
    """
    figure, (contour_ax, distance_ax) = canvas(1, 2)
    contour_levels = np.abs(loss_changes.min()) * np.array([0.15, 0.5, 1.5, 4, 8])
    contour_ax.contour(
        tilts, tilts, loss_changes, levels=contour_levels, colors=MUTED, linewidths=0.8
    )
    contour_ax.contourf(
        tilts, tilts, loss_changes, levels=[loss_changes.min(), 0], colors=MUTED, alpha=0.25
    )
    mark(contour_ax, np.zeros((1, 2)), "x", FOREGROUND)
    max_tilt = tilts[-1]
    label_box_style = {"facecolor": BACKGROUND, "edgecolor": "none", "pad": 1}
    for signed_max_tilt in (-max_tilt, max_tilt):
        annotate_point(contour_ax, "lower", signed_max_tilt * np.array([0.7, 0.58]), (0, 0))
        annotate_point(
            contour_ax,
            "higher",
            signed_max_tilt * np.array([-0.55, 0.55]),
            (0, 0),
            bbox=label_box_style,
        )
    ticks = [-max_tilt, 0, max_tilt]
    contour_ax.set(xlabel="decoder's tilt α", ylabel="encoder's tilt β", xticks=ticks, yticks=ticks)
    distance_ax.plot(times, np.log10(distances), **RUN_LINE_STYLE)
    distance_ax.plot(times, np.log10(predicted_distances), **THEORY_LINE_STYLE)
    label_index = len(times) // 3
    label_position = times[label_index], np.log10(predicted_distances[label_index])
    annotate_point(
        distance_ax, "predicted\nslope", label_position, (-8, 8), ha="right", va="bottom"
    )
    distance_ax.set(xlabel="time t", ylabel="log₁₀ distance from the saddle", ylim=(None, 0.6))
    return figure


@styled
def plot_weight_paths_on_hyperbolas(minima: Array, hyperbolas: Array, paths: Array) -> Figure:
    """Plot ``paths``, shape (times, runs, 2), over ``hyperbolas``, shape (points, runs, 2).

    ``minima``, shape (points, 2), is the positive branch of the curve DE = 1.
    """
    figure, ax = canvas(height=4, width=4.6)
    for minima_branch in (-minima, minima):
        ax.plot(*minima_branch.T, color=PCA)
    ax.plot(hyperbolas[..., 0], hyperbolas[..., 1], **{**THEORY_LINE_STYLE, "linewidth": 0.6})
    ax.plot(paths[..., 0], paths[..., 1], color=AUTOENCODER)
    mark(ax, paths[0], "o", AUTOENCODER, markerfacecolor=BACKGROUND)
    mark(ax, paths[-1], "o", AUTOENCODER)
    mark(ax, np.zeros((1, 2)), "x", FOREGROUND)
    annotate_point(ax, "minima", minima[-1], (0, -9), color=PCA, ha="right")
    max_weight = minima.max()
    axis_limits, ticks = (-max_weight, max_weight), range(-int(max_weight), int(max_weight) + 1)
    ax.set(xlabel="encoder weight E", ylabel="decoder weight D", aspect="equal")
    ax.set(xlim=axis_limits, ylim=axis_limits, xticks=ticks, yticks=ticks)
    return figure


@styled
def plot_axis_gains_against_time(
    times: Array, predicted_gains: Array, aligned_gains: Array, random_gains: Array
) -> Figure:
    """Plot ``predicted_gains``, shape (times, axes), with those of the trained networks.

    ``aligned_gains`` has the same shape, and ``random_gains`` has shape (times, runs, axes).
    """
    figure, (aligned_ax, random_ax) = canvas(2, 1, height=4.3, sharex=True, sharey=True)
    aligned_ax.plot(times, aligned_gains, color=AUTOENCODER, linewidth=3, alpha=0.7)
    random_ax.plot(times, random_gains.reshape(len(times), -1), **RUN_LINE_STYLE, alpha=0.7)
    for axis_index, axis_gains in enumerate(predicted_gains.T):
        half_gain_time = times[np.abs(axis_gains - 0.5).argmin()]
        annotate_point(
            aligned_ax, f"w{SUBSCRIPT_DIGITS[axis_index]}", (half_gain_time, 0.5), (13, -3)
        )
    for ax, title in [(aligned_ax, "aligned initialisation"), (random_ax, "random initialisation")]:
        ax.plot(times, predicted_gains, **THEORY_LINE_STYLE)
        ax.set(title=title, ylabel="gain", yticks=[0, 0.5, 1], xlim=times[[0, -1]])
    random_ax.set_xlabel("time t")
    return figure
