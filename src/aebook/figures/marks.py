"""Drawing helpers that the chapters share: points, curves, residuals, arrows and annotations."""

from typing import Any

from matplotlib.axes import Axes

from aebook.figures.style import AUTOENCODER, BACKGROUND, DATA, HELD_OUT, MUTED
from aebook.theory.arrays import Array

BASELINE_LINE_STYLE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1.4}
#: One line, or one marker, for each training run.
RUN_LINE_STYLE: dict[str, Any] = {"color": AUTOENCODER, "linewidth": 1.1}
RUN_MARKER_STYLE: dict[str, Any] = {
    "linestyle": "none",
    "marker": "o",
    "fillstyle": "none",
    "markersize": 7,
}
POINT_STYLE: dict[str, Any] = {
    "linestyle": "none",
    "markersize": 6,
    "markeredgewidth": 1.4,
    "zorder": 3,
}
SUBSCRIPT_DIGITS = "₁₂₃₄₅₆₇₈₉"


def draw_data_points_and_curve(
    ax: Axes,
    training: Array | None = None,
    held_out: Array | None = None,
    curve: Array | None = None,
    *,
    colour: str = AUTOENCODER,
    label: str | None = None,
) -> None:
    """Draw ``training`` as dots, ``held_out`` as hollow diamonds, and ``curve`` under both.

    Each has shape (n, 2), and may hold fractions. The axes have equal scales.
    """
    if curve is not None:
        ax.plot(*curve.astype(float).T, color=colour, label=label)
    if training is not None:
        mark(ax, training, "o", DATA, label="training")
    if held_out is not None:
        mark(ax, held_out, "D", HELD_OUT, markerfacecolor=BACKGROUND, label="held out")
    ax.set(xlabel="x₁", ylabel="x₂", aspect="equal", xticks=[-1, 0, 1], yticks=[0, 0.5, 1])
    ax.margins(0.08, 0.12)


def mark(ax: Axes, points: Array, marker: str, colour: str, **options: Any) -> None:
    """Draw ``points``, shape (n, 2), above any curve. ``options`` go to ``Axes.plot``."""
    ax.plot(*points.astype(float).T, marker=marker, color=colour, **(POINT_STYLE | options))


def draw_reference_curve(ax: Axes, curve: Array) -> None:
    """Draw the ``curve``, shape (n, 2), that generated the data, as a dotted line."""
    ax.plot(*curve.astype(float).T, **BASELINE_LINE_STYLE)


def residuals(ax: Axes, x: Array, x_hat: Array) -> None:
    """Draw a segment from each point of ``x``, shape (n, 2), to its reconstruction in ``x_hat``."""
    for input_point, reconstructed_point in zip(x, x_hat, strict=True):
        ax.plot(
            *zip(input_point, reconstructed_point, strict=True),
            color=MUTED,
            linewidth=1.2,
            zorder=1,
        )


def draw_arrows(ax: Axes, tails: Array, tips: Array, colour: str, width: float) -> None:
    """Draw arrows to scale from the points ``tails`` to ``tips``, each of shape (n, 2)."""
    tails, tips = tails.astype(float), tips.astype(float)
    data_unit_options: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
    ax.quiver(*tails.T, *(tips - tails).T, color=colour, width=width, zorder=2, **data_unit_options)


def annotate_point(
    ax: Axes, text: str, point: Any, offset: tuple[float, float], **options: Any
) -> None:
    """Write ``text`` at ``offset``, in typographic points, from the data coordinates ``point``."""
    options = {"ha": "center", "va": "center", "annotation_clip": False, **options}
    anchor_position = float(point[0]), float(point[1])
    ax.annotate(text, anchor_position, offset, textcoords="offset points", **options)
