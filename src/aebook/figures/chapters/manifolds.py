"""Figures for the chapter on manifolds and the geometry of data."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aebook.figures.explorable import strokes
from aebook.figures.marks import (
    RUN_LINE_STYLE,
    RUN_MARKER_STYLE,
    annotate_point,
    draw_reference_curve,
    mark,
)
from aebook.figures.style import (
    AUTOENCODER,
    CORRUPTED,
    DATA,
    HELD_OUT,
    MUTED,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

#: The name, marker, marker edge width and colour of each third of the swiss roll's sheet.
THIRD_STYLES = [
    ("inner", "o", 0, DATA),
    ("middle", "x", 0.9, HELD_OUT),
    ("outer", "^", 0, CORRUPTED),
]


def _draw_points_by_swiss_roll_third(
    ax: Axes, points: Array, third_labels: Array, title: str
) -> None:
    """Draw ``points``, shape (n, 2), with one marker for each third of the sheet."""
    for third_index, (third_name, marker, edge_width, colour) in enumerate(THIRD_STYLES):
        points_in_third = points[third_labels == third_index]
        mark(
            ax,
            points_in_third,
            marker,
            colour,
            label=f"{third_name} third",
            markersize=3.2,
            markeredgewidth=edge_width,
        )
    _style_frameless_panel(ax, title)


def _style_frameless_panel(ax: Axes, title: str) -> None:
    """Give ``ax`` a ``title`` and an equal aspect ratio, and hide its frame and ticks."""
    ax.set_title(title)
    ax.set_aspect("equal", "datalim")
    ax.set_axis_off()


@styled
def plot_swiss_roll_sheet_and_codes(
    x: Array, sheet: Array, codes: Array, third_labels: Array, outline: Array
) -> Figure:
    """Plot the swiss roll ``x`` with its ``outline``, its flat ``sheet``, and learned ``codes``."""
    figure, _ = canvas(height=4.1)
    figure.clear()
    axes_by_name = figure.subplot_mosaic(
        [["roll", "code"], ["sheet", "sheet"]], height_ratios=[2.3, 1]
    )
    view_projection = np.array([[1, 0], [0, 1], [0.2, 0.1]])
    axes_by_name["roll"].plot(*(outline @ view_projection).T, color=MUTED, linewidth=0.8)
    _draw_points_by_swiss_roll_third(
        axes_by_name["roll"], x @ view_projection, third_labels, "The swiss roll"
    )
    _draw_points_by_swiss_roll_third(
        axes_by_name["code"], codes, third_labels, "An autoencoder's code"
    )
    _draw_points_by_swiss_roll_third(
        axes_by_name["sheet"], sheet, third_labels, "The sheet that was rolled up"
    )
    legend_handles, legend_labels = axes_by_name["sheet"].get_legend_handles_labels()
    figure.legend(legend_handles, legend_labels, loc="outside lower center", ncols=3, markerscale=2)
    return figure


@styled
def plot_reconstructed_spirals(spiral: Array, reconstructions: Mapping[str, Array]) -> Figure:
    """Plot a side view of ``spiral``, (n, 3), with a row of ``reconstructions`` per method.

    Each of the two methods has an array of shape (seeds, n, 3).
    """
    seed_count = len(next(iter(reconstructions.values())))
    figure, axes_grid = canvas(
        len(reconstructions), seed_count, height=4.2, sharex=True, sharey=True
    )
    for row_axes, method_name, colour in zip(
        axes_grid, reconstructions, (AUTOENCODER, VARIANT), strict=True
    ):
        for seed, ax in enumerate(row_axes):
            ax.plot(*reconstructions[method_name][seed, :, :2].T, color=colour)
            draw_reference_curve(ax, spiral[:, :2])
            ax.set(title=f"{method_name}, seed {seed}", aspect="equal")
            ax.set_axis_off()
    return figure


@styled
def plot_roll_embeddings(embeddings: Mapping[str, Array], third_labels: Array) -> Figure:
    """Plot four ``embeddings``, each of shape (n, 2). The last two get flatter panels."""
    figure, axes = canvas(2, 2, height=3.8, height_ratios=[1.7, 1])
    for ax, (title, codes) in zip(axes.flat, embeddings.items(), strict=True):
        _draw_points_by_swiss_roll_third(ax, codes, third_labels, title)
    return figure


@styled
def plot_dimension_estimates(
    ratios: Array,
    survival: Mapping[int, tuple[Array, Array]],
    sample_sizes: Array,
    estimates: Array,
) -> Figure:
    """Plot the distribution of neighbour distance ratios, and TwoNN against the sample size.

    :param survival: for each dimension, the measured and predicted fractions above ``ratios``.
    :param estimates: for the clean and the noisy circle, shape (2, sample_sizes, seeds).
    """
    figure, (survival_ax, estimate_ax) = canvas(1, 2, height=3)
    label_index = len(ratios) // 3
    for m, (measured_fractions, predicted_fractions) in survival.items():
        survival_ax.plot(ratios, predicted_fractions, **THEORY_LINE_STYLE)
        mark(
            survival_ax,
            np.c_[ratios, measured_fractions][::3],
            "o",
            DATA,
            markersize=4,
            markeredgewidth=0,
        )
        label_position = ratios[label_index], predicted_fractions[label_index]
        annotate_point(survival_ax, f"m = {m}", label_position, (5, 5), ha="left")
    survival_ax.set(xlabel="ratio a", ylabel="fraction of points above a", title="Three tori")
    series_styles = [("clean", "o", DATA), ("noisy", "^", CORRUPTED)]
    for (series_label, marker, colour), series_estimates in zip(
        series_styles, estimates, strict=True
    ):
        size_estimate_points = np.c_[
            np.repeat(sample_sizes, series_estimates.shape[1]), series_estimates.ravel()
        ]
        mark(
            estimate_ax,
            size_estimate_points,
            marker,
            colour,
            mfc="none",
            markeredgewidth=1,
            label=series_label,
        )
    estimate_ax.axhline(1, **THEORY_LINE_STYLE)
    estimate_ax.set(xscale="log", xlabel="points", ylabel="estimated dimension", title="One circle")
    estimate_ax.set_ylim(bottom=0)
    estimate_ax.legend(loc="upper left")
    return figure


@styled
def plot_denoised_rings_and_jacobian_gains(
    circle: Array,
    rings: Sequence[Array],
    sigma_grid: Array,
    predicted_gains: Array,
    sigmas: Array,
    gains: Array,
) -> Figure:
    """Plot ``rings``, each (k, n, 2), before and after denoising, and the denoisers' gains.

    ``gains`` has shape (2, sigmas, seeds), and ``predicted_gains`` has shape (2, sigma_grid).
    """
    figure, (ring_ax, gain_ax) = canvas(1, 2, height=3.1)
    draw_reference_curve(ring_ax, circle)
    for ring_curves, colour in zip(rings, (CORRUPTED, AUTOENCODER), strict=True):
        ring_ax.plot(*strokes(*np.swapaxes(ring_curves, 0, 1)).T, color=colour, linewidth=1.3)
    _style_frameless_panel(ring_ax, "Rings, and their images")
    gain_ax.plot(sigma_grid, predicted_gains.T, **THEORY_LINE_STYLE)
    series_styles = [("along", "o", AUTOENCODER), ("across", "s", VARIANT)]
    for (direction_label, marker, colour), direction_gains in zip(
        series_styles, gains, strict=True
    ):
        marker_style = RUN_MARKER_STYLE | {
            "marker": marker,
            "color": colour,
            "label": direction_label,
        }
        gain_ax.plot(
            np.repeat(sigmas, direction_gains.shape[1]), direction_gains.ravel(), **marker_style
        )
    gain_ax.set(xlabel="noise σ", ylabel="gain", title="The Jacobian")
    gain_ax.legend(loc="center", bbox_to_anchor=(0.4, 0.5))
    return figure


@styled
def plot_latent_distances_and_arc_lengths(
    t: Array, code_distances: Array, metric_lengths: Array, arc_lengths: Array
) -> Figure:
    """Plot two distances from the parabola's left end, each (seeds, n), over ``arc_lengths``."""
    figure, axes = canvas(1, 2, height=2.8, sharey=True)
    titled_distances = [
        ("Between the codes", code_distances),
        ("By the decoder's metric", metric_lengths),
    ]
    for ax, (title, seed_distances) in zip(axes, titled_distances, strict=True):
        ax.plot(t, seed_distances.T, **RUN_LINE_STYLE)
        ax.plot(t, arc_lengths, **THEORY_LINE_STYLE)
        ax.set(xlabel="t", xticks=[-1, 0, 1], title=title)
    axes[0].set_ylabel("distance from t = −1")
    return figure
