"""Figures for the chapter on posterior collapse."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, strokes, written
from aebook.figures.marks import RUN_MARKER_STYLE, SUBSCRIPT_DIGITS, annotate_point, mark
from aebook.figures.style import (
    AUTOENCODER,
    FAINT,
    FOREGROUND,
    MUTED,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array
from aebook.theory.water import WaterFilling

PLOTTED_AXIS_COUNT = 60


def _concatenate_images_horizontally(images: Array) -> Array:
    """Join flattened images, shape (..., n, 784), side by side into shape (..., 28, 28 n)."""
    square_images = images.reshape(*images.shape[:-1], 28, 28)
    return np.concatenate(list(np.moveaxis(square_images, -3, 0)), axis=-1)


def _stack_coordinates_into_points(x: Array, y: Array) -> Array:
    """Broadcast the coordinates ``x`` and ``y`` together into points, shape (..., 2)."""
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


@styled
def plot_active_axes_and_images_by_beta(
    betas: Array,
    taus: Array,
    variances: Array,
    water_filling: WaterFilling,
    images: Array,
    reconstructions: Array,
) -> Explorable:
    """Plot ``variances`` against the water level, with a slider over ``betas`` and their ``taus``.

    ``images`` has shape (n, d), and ``reconstructions`` has shape (betas, n, d).
    """
    figure, (spectrum_ax, input_ax, output_ax) = canvas(3, height=4.7, height_ratios=[2.9, 1, 1])
    slider = Slider("β", written(betas, ".4g"), int(abs(betas - 1).argmin()))
    explorable = Explorable(figure, slider, hint="Raise β. When do a boot and a shirt look alike?")
    axis_numbers, plotted_variances = (
        np.arange(1, PLOTTED_AXIS_COUNT + 1),
        variances[:PLOTTED_AXIS_COUNT],
    )
    x_limits = (0, PLOTTED_AXIS_COUNT + 1)
    spectrum_ax.set(yscale="log", xlim=x_limits, ylim=(0.7 * taus.min(), 1.6 * taus.max()))
    spectrum_ax.set(xlabel="principal axis", ylabel="variance λ")
    spectrum_ax.vlines(axis_numbers, 0.1 * taus.min(), plotted_variances, color=FAINT, linewidth=4)

    is_kept = plotted_variances > taus[:, None]
    bar_bottoms = _stack_coordinates_into_points(
        axis_numbers, np.where(is_kept, taus[:, None], np.nan)
    )
    bar_tops = _stack_coordinates_into_points(
        axis_numbers, np.where(is_kept, plotted_variances, np.nan)
    )
    bar_segments = strokes(bar_bottoms, bar_tops)
    explorable.plot(
        spectrum_ax, bar_segments, fit=False, color=AUTOENCODER, linewidth=4, solid_capstyle="butt"
    )
    water_level_frames = _stack_coordinates_into_points(np.array(x_limits), taus[:, None])
    explorable.plot(spectrum_ax, water_level_frames, fit=False, color=FOREGROUND, linewidth=1.2)
    spectrum_ax.set_title("Bars above the water level τ are in use", loc="left")

    input_ax.imshow(_concatenate_images_horizontally(images), vmin=0, vmax=1, interpolation="none")
    explorable.imshow(output_ax, _concatenate_images_horizontally(reconstructions))
    for ax, row_label in [(input_ax, "input"), (output_ax, "output")]:
        ax.set(xticks=[], yticks=[], ylabel=row_label)
        ax.spines[:].set_visible(False)
    explorable.read_out("τ", written(taus, ".4g"))
    explorable.read_out("Axes in use", written((water_filling.gains > 0).sum(axis=1), ".0f"))
    explorable.read_out("Rate in nats", written(water_filling.rates.sum(axis=1), ".1f"))
    explorable.read_out("Distortion", written(water_filling.distortions.sum(axis=1), ".1f"))
    return explorable


@styled
def plot_gains_against_water_level(
    tau_grid: Array, predicted_gains: Array, taus: Array, trained_gains: Sequence[Array]
) -> Figure:
    """Plot three models' ``trained_gains``, each (taus, 3), over the ``predicted_gains``.

    ``predicted_gains`` has shape (tau_grid, 3).
    """
    figure, ax = canvas(height=3.3)
    ax.plot(tau_grid, predicted_gains, **THEORY_LINE_STYLE)
    series_styles = [
        ("linear VAE", "o", 11, AUTOENCODER),
        ("weight decay, γ = τ", "x", 6, FOREGROUND),
        ("tied contraction, γ = 2τ", "+", 8, VARIANT),
    ]
    for gains, (label, marker, marker_size, colour) in zip(
        trained_gains, series_styles, strict=True
    ):
        tau_gain_points = np.c_[taus.repeat(3), gains.ravel()]
        mark(
            ax,
            tau_gain_points,
            marker,
            colour,
            markersize=marker_size,
            fillstyle="none",
            label=label,
        )
    for subscript, gains in zip(SUBSCRIPT_DIGITS, predicted_gains.T, strict=False):
        label_index = abs(gains - 0.38).argmin()
        annotate_point(ax, f"u{subscript}", (tau_grid[label_index], gains[label_index]), (11, 7))
    ax.set(xlabel="water level τ", ylabel="gain")
    ax.legend(loc="upper right")
    return figure


@styled
def plot_decoder_columns(*panels: tuple[str, Array, Array]) -> Figure:
    """Plot decoder columns on an ellipse. A panel is (title, decoders (seeds, 2, 2), semi-axes)."""
    figure, axes = canvas(1, len(panels), height=2.5, sharex=True, sharey=True)
    ellipse_angles = np.linspace(0, 2 * np.pi, 100)
    for ax, (title, decoder_matrices, semi_axes) in zip(axes, panels, strict=True):
        ax.plot(
            semi_axes[0] * np.cos(ellipse_angles),
            semi_axes[1] * np.sin(ellipse_angles),
            **THEORY_LINE_STYLE,
        )
        decoder_columns = decoder_matrices.mT.reshape(-1, 2)
        ax.plot(
            *strokes(np.zeros_like(decoder_columns), decoder_columns).T, color=MUTED, linewidth=0.7
        )
        ax.plot(*decoder_columns.T, color=AUTOENCODER, **RUN_MARKER_STYLE)
        ax.set(title=title, aspect="equal", xlabel="along u₁")
    axes[0].set_ylabel("along u₂")
    return figure


@styled
def plot_active_units_and_rate_distortion(
    taus: Array,
    active_counts: Array,
    network_curves: Array,
    linear_counts: Array,
    linear_curve: Array,
) -> Figure:
    """Plot active units against τ, and distortion against rate, for networks and the linear VAE.

    :param active_counts: of the networks, shape (taus, seeds).
    :param network_curves: pairs of rate and distortion, shape (seeds, taus, 2).
    :param linear_counts: pairs of τ and active unit count, shape (k, 2).
    :param linear_curve: pairs of rate and distortion, shape (taus, 2).
    """
    figure, (active_unit_ax, distortion_ax) = canvas(1, 2, height=3)
    active_unit_ax.step(*linear_counts.T, where="post", label="linear, solved", **THEORY_LINE_STYLE)
    active_unit_ax.plot(taus, active_counts, color=AUTOENCODER, **RUN_MARKER_STYLE)
    active_unit_ax.plot([], [], color=AUTOENCODER, label="network, trained", **RUN_MARKER_STYLE)
    active_unit_ax.set(
        xscale="log", xlabel="water level τ", ylabel="active units", yticks=range(0, 17, 4)
    )
    distortion_ax.plot(*linear_curve.T, marker=".", **THEORY_LINE_STYLE)
    distortion_ax.plot(*network_curves.reshape(-1, 2).T, color=AUTOENCODER, **RUN_MARKER_STYLE)
    distortion_ax.set(xlabel="rate (nats)", ylabel="distortion", ylim=(0, None))
    distortion_ax.legend(*active_unit_ax.get_legend_handles_labels())
    return figure
