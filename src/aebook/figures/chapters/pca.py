"""Projections onto a rotating line, and training runs of linear autoencoders."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, strokes, written
from aebook.figures.marks import draw_data_points_and_curve
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


class AngleSweep(NamedTuple):
    """One data set, projected onto a line through its mean at each of k angles."""

    title: str
    points: Array  #: shape (n, 2)
    projections: Array  #: shape (k, n, 2)
    losses: Array  #: the mean SSE, shape (k,)


@styled
def plot_projection_and_loss_by_line_angle(
    angle_degrees: Array, initial_frame: int, parabola_sweep: AngleSweep, cross_sweep: AngleSweep
) -> Explorable:
    """Plot a line and its loss for each data set, with a slider over ``angle_degrees``.

    The slider starts at index ``initial_frame``. The best line of ``parabola_sweep`` is marked as
    PCA's.
    """
    figure, axes = canvas(2, 2, height=4.8)
    angle_labels = [f"{angle}°" for angle in written(angle_degrees, "g")]
    hint = "Drag either line round, or use the slider. Which angle is best?"
    explorable = Explorable(figure, Slider("Angle", angle_labels, initial_frame), hint=hint)
    line_directions = np.stack(
        [np.cos(np.radians(angle_degrees)), np.sin(np.radians(angle_degrees))], axis=1
    )
    for (data_ax, loss_ax), sweep in zip(axes, (parabola_sweep, cross_sweep), strict=True):
        data_points = sweep.points.astype(float)
        endpoint_offsets = np.ptp(data_points) * np.stack(
            [line_directions, -line_directions], axis=1
        )
        line_endpoints = data_points.mean(axis=0) + endpoint_offsets
        explorable.plot(
            data_ax, strokes(data_points, sweep.projections), color=MUTED, linewidth=1.2, zorder=1
        )
        explorable.plot(data_ax, line_endpoints, color=AUTOENCODER, fit=False)
        draw_data_points_and_curve(data_ax, data_points)
        explorable.mark(data_ax, sweep.projections, "s", AUTOENCODER, mfc=BACKGROUND, markersize=5)
        explorable.point(data_ax, np.concatenate([line_endpoints[:, 0], line_endpoints[:, 1]]))
        data_ax.set_title(sweep.title, loc="left")
        loss_ax.plot(angle_degrees, sweep.losses, color=AUTOENCODER)
        explorable.mark(
            loss_ax, np.c_[angle_degrees, sweep.losses][:, None], "s", AUTOENCODER, mfc=BACKGROUND
        )
        explorable.point(loss_ax, angle_degrees)
        explorable.read_out(f"{sweep.title}: mean SSE", written(sweep.losses, ".4f"))
        loss_ax.set(xlabel="angle of the line (degrees)", ylabel="mean SSE", xticks=[-90, 0, 90])
        loss_ax.set_ylim(0, 1.2 * parabola_sweep.losses.max())
    axes[1, 0].set_yticks([-1, 0, 1])
    best_index = parabola_sweep.losses.argmin()
    best_projections = parabola_sweep.projections[best_index]
    axes[0, 0].axline(*best_projections[:2], color=PCA, linestyle="-.")
    label_style = {"textcoords": "offset points", "color": PCA}
    axes[0, 0].annotate("PCA", best_projections[-1], (0, -14), ha="right", **label_style)
    min_loss_point = angle_degrees[best_index], parabola_sweep.losses[best_index]
    axes[0, 1].plot(*min_loss_point, "^", color=PCA)
    axes[0, 1].annotate("PCA", min_loss_point, (0, -16), ha="center", **label_style)
    return explorable


@styled
def plot_losses_and_codes(loss_history: Array, min_loss: float, t: Array, codes: Array) -> Figure:
    """Plot ``loss_history``, (steps, seeds), over ``min_loss``, and ``codes``, (seeds, n), by t."""
    figure, (loss_ax, code_ax) = canvas(1, 2, height=2.9)
    loss_ax.plot(loss_history, color=AUTOENCODER, linewidth=1)
    loss_ax.axhline(min_loss, **THEORY_LINE_STYLE)
    loss_ax.annotate("dropped eigenvalue", (0, min_loss), (0, -14), textcoords="offset points")
    loss_ax.set(xlabel="step", ylabel="mean SSE", title="One loss")
    loss_ax.set_ylim(bottom=0)
    code_ax.plot(t, codes.T, "o-", color=AUTOENCODER, linewidth=1, markersize=3)
    code_ax.set(xlabel="t", ylabel="code z", xticks=[-1, 0, 1], title="Many codes")
    return figure
