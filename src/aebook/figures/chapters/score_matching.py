"""Figures of denoisers: linear gains, vector fields, memorisation and DDIM sampling paths."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from aebook.figures.explorable import Explorable, Slider, written
from aebook.figures.marks import (
    BASELINE_LINE_STYLE,
    RUN_MARKER_STYLE,
    draw_arrows,
    draw_data_points_and_curve,
    mark,
)
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    CORRUPTED,
    DATA,
    FOREGROUND,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


@styled
def plot_learned_denoiser_vector_field(
    training_points: Array, grid: Array, density: Array, y: Array, arrow_tips: Array
) -> Figure:
    """Plot lines from the inputs ``y`` to each seed's ``arrow_tips``, shape (seeds, k, 2).

    One arrow from each input shows the mean over seeds. The contours show ``density`` on ``grid``,
    shape (rows, columns, 2).
    """
    figure, ax = canvas(height=4.1)
    ax.contour(*grid.T, density.T, levels=6, colors=FOREGROUND, linestyles="--", linewidths=0.6)
    # A NaN after each segment breaks the line, so that one artist draws them all.
    segments = np.stack(np.broadcast_arrays(y, arrow_tips, np.nan), axis=-2)
    ax.plot(*segments.reshape(-1, 2).T, color=VARIANT, linewidth=0.6, zorder=1)
    draw_arrows(ax, y, arrow_tips.mean(axis=0), AUTOENCODER, width=0.005)
    mark(ax, y, "x", CORRUPTED, markersize=5, label="corrupted")
    draw_data_points_and_curve(ax, training_points)
    legend_handles = ax.get_legend_handles_labels()[0][::-1]
    legend_handles.append(Line2D([], [], color=AUTOENCODER, label="networks"))
    legend_handles.append(Line2D([], [], label="density", **THEORY_LINE_STYLE))
    figure.legend(handles=legend_handles, loc="outside upper center", ncols=4)
    return figure


@styled
def plot_wiener_gains_and_risks(
    gain_curve: Array,
    variances: Array,
    trained_gains: Array,
    min_risks: Array,
    trained_risks: Array,
    identity_risk: float,
) -> Figure:
    """Plot ``trained_gains``, shape (seeds, d), over ``gain_curve``, whose rows are (λ, gain).

    The right panel shows ``trained_risks``, shape (d, seeds), and ``min_risks`` by code size.
    """
    figure, (gain_ax, risk_ax) = canvas(1, 2, height=2.9)
    gain_ax.plot(*gain_curve.T, label="theory", **THEORY_LINE_STYLE)
    tiled_variances = np.tile(variances, len(trained_gains))
    gain_ax.plot(tiled_variances, trained_gains.ravel(), label="trained", **RUN_MARKER_STYLE)
    gain_ax.set(
        xlabel="variance λ of the axis", ylabel="gain", ylim=(0, 1.05), xticks=[0, *variances]
    )
    gain_ax.legend(loc="lower right")
    code_sizes = np.arange(len(min_risks)) + 1
    risk_ax.plot(code_sizes, min_risks, **THEORY_LINE_STYLE)
    risk_ax.plot(code_sizes, trained_risks, **RUN_MARKER_STYLE)
    risk_ax.axhline(identity_risk, **BASELINE_LINE_STYLE)
    risk_ax.text(code_sizes[-1], identity_risk * 1.05, "identity", color=MUTED, ha="right")
    risk_ax.set(
        xlabel="code size m", ylabel="risk (expected SSE)", xticks=code_sizes, ylim=(0, None)
    )
    return figure


@styled
def plot_gains_against_keep_probability(
    probability_grid: Array, predicted_gains: Array, keep_probabilities: Array, trained_gains: Array
) -> Figure:
    """Plot the gains along x₁ + x₂ and x₁ − x₂ against the probability of keeping an entry.

    ``predicted_gains`` has shape (probability_grid, 2), and ``trained_gains`` has shape
    (keep_probabilities, seeds, 2).
    """
    figure, ax = canvas(height=3.0, width=5.2)
    ax.axhline(1, **BASELINE_LINE_STYLE)
    ax.text(0.02, 1.02, "identity", color=MUTED)
    ax.plot(probability_grid, predicted_gains, **THEORY_LINE_STYLE)
    ax.plot(keep_probabilities, trained_gains[..., 0], **RUN_MARKER_STYLE)
    difference_style = RUN_MARKER_STYLE | {"marker": "s", "color": VARIANT}
    ax.plot(keep_probabilities, trained_gains[..., 1], **difference_style)
    ax.text(0.55, 1.26, "along the sum x₁ + x₂")
    ax.text(0.55, 0.56, "along the difference x₁ − x₂")
    ax.set(xlabel="probability p of keeping an entry", ylabel="gain", xlim=(0, 1))
    return figure


class PosteriorGrid(NamedTuple):
    """A grid of corrupted inputs, with the posterior over the clean points at each."""

    inputs: Array  #: shape (rows, columns, 2), with y₁ varying along each row
    weights: Array  #: the posterior weight of each clean point, shape (rows · columns, n)
    means: Array  #: the posterior mean, shape (rows · columns, 2)


@styled
def plot_optimal_denoiser_vector_field(
    training_points: Array,
    arrow_tails: Array,
    arrow_tips: Array,
    grid: PosteriorGrid,
    initial_input: Array,
) -> Explorable:
    """Plot the optimal denoiser's vector field, with an input that the reader moves over ``grid``.

    The input starts at the grid node nearest to ``initial_input``, shape (2,).
    """
    figure, ax = canvas(height=4.1)
    row_count, column_count, _ = grid.inputs.shape

    def flatten_grid_in_column_major_order(grid_values: Array) -> Array:
        # The frames vary the second slider fastest, so they are in column-major order.
        column_major_values = np.reshape(grid_values, (row_count, column_count, -1)).swapaxes(0, 1)
        return column_major_values.reshape(row_count * column_count, -1)

    input_frames, weight_frames, posterior_mean_frames = map(
        flatten_grid_in_column_major_order, grid
    )
    grid_coordinates = grid.inputs[0, :, 0], grid.inputs[:, 0, 1]
    sliders = []
    for slider_label, slider_values, initial_value in zip(
        ["y₁", "y₂"], grid_coordinates, initial_input, strict=True
    ):
        initial_index = int(np.abs(slider_values - initial_value).argmin())
        sliders.append(Slider(slider_label, written(slider_values, ".2f"), initial_index))
    hint = "Drag the cross, or use the sliders. What happens midway between two points?"
    explorable = Explorable(figure, *sliders, hint=hint)
    draw_arrows(ax, arrow_tails, arrow_tips, MUTED, width=0.0025)
    draw_data_points_and_curve(ax, training_points)
    median_x1 = np.median(training_points[:, 0])
    label_box_style = {"facecolor": BACKGROUND, "edgecolor": "none", "pad": 1}
    for (x1, x2), point_weights in zip(training_points.astype(float), weight_frames.T, strict=True):
        # The posterior mean lies in the convex hull of the points, so put the labels outside it.
        label_transform = offset_copy(
            ax.transData, figure, 22 * np.sign(x1 - median_x1), -24, "points"
        )
        weight_label = ax.text(
            x1, x2, "", transform=label_transform, ha="center", bbox=label_box_style, zorder=2.5
        )
        explorable.write(weight_label, written(point_weights, ".1%"))
    explorable.plot(
        ax, np.stack([input_frames, posterior_mean_frames], axis=1), color=CORRUPTED, linewidth=2.2
    )
    explorable.mark(
        ax, input_frames[:, None], "x", CORRUPTED, markersize=9, markeredgewidth=2.2, label="y"
    )
    explorable.mark(
        ax,
        posterior_mean_frames[:, None],
        "s",
        AUTOENCODER,
        markersize=10,
        mfc="none",
        label="r(y)",
    )
    explorable.point(ax, *grid_coordinates)
    explorable.read_out("Weighted average r(y)", written(posterior_mean_frames, ".2f"))
    ax.legend(handles=ax.lines[-2:], loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    ax.margins(0.02)
    return explorable


@styled
def plot_scalar_denoisers(
    y: Array, optimal_outputs: Array, wiener_outputs: Array, network_outputs: Array
) -> Figure:
    """Plot each denoiser's output against ``y``. ``network_outputs`` has shape (seeds, k, 1)."""
    figure, ax = canvas(height=3.0, width=5.2)
    ax.axline((0, 0), slope=1, label="identity", **BASELINE_LINE_STYLE)
    ax.plot(y, wiener_outputs, color=VARIANT, linestyle="-.", linewidth=1.4, label="Wiener filter")
    network_lines = ax.plot(y, network_outputs[..., 0].T, linewidth=1)
    network_lines[0].set_label("trained")
    ax.plot(y, optimal_outputs, label="tanh y", **THEORY_LINE_STYLE)
    ax.set(xlabel="corrupted input y", ylabel="output", yticks=[-1, 0, 1])
    ax.legend(loc="lower right", labelspacing=0.25)
    return figure


@styled
def plot_denoised_held_out_points_and_mse(
    training_points: Array,
    held_out_points: Array,
    denoised_points: Array,
    sigmas: Array,
    held_out_mse: Array,
    pca_mse: float,
) -> Figure:
    """Plot arrows from ``held_out_points`` to ``denoised_points``, and ``held_out_mse`` by σ."""
    figure, (points_ax, error_ax) = canvas(1, 2, height=2.6, width_ratios=[5, 4])
    draw_arrows(points_ax, held_out_points, denoised_points, MUTED, width=0.009)
    draw_data_points_and_curve(points_ax, training_points, held_out_points)
    points_ax.legend(loc="upper center", handletextpad=0.1)
    error_ax.plot(sigmas, held_out_mse, **THEORY_LINE_STYLE)
    error_ax.axhline(pca_mse, color=PCA)
    error_ax.text(sigmas.mean(), pca_mse * 1.04, "PCA", color=PCA, ha="center")
    error_ax.set(xlabel="noise level σ", ylabel="held-out MSE", ylim=(0, None), xlim=(0, None))
    return figure


@styled
def plot_sampling_paths(
    sigmas: Array, paths: Array, training_points: Array, arrival_fractions: Array
) -> Figure:
    """Plot the first coordinate of ``paths``, shape (sigmas, k, 2), as the noise level falls.

    ``arrival_fractions``, shape (seeds, n), is the fraction of paths that end at each point.
    """
    figure, (path_ax, fraction_ax) = canvas(1, 2, height=3.0, width_ratios=[3, 2])
    x1 = training_points[:, 0].astype(float)
    path_ax.plot(sigmas, paths[..., 0], color=CORRUPTED, linewidth=0.8)
    mark(path_ax, np.stack([np.zeros_like(x1), x1], axis=1), "o", DATA)
    path_ax.set(xlabel="noise level σ, falling", ylabel="first coordinate of y")
    path_ax.invert_xaxis()
    fraction_ax.locator_params(axis="y", nbins=4)
    fraction_ax.axhline(1 / len(training_points), **THEORY_LINE_STYLE)
    marker_style = RUN_MARKER_STYLE | {"color": CORRUPTED, "markersize": 5}
    fraction_ax.plot(x1, arrival_fractions.T, **marker_style)
    fraction_ax.set(
        xlabel="x₁ of the point reached",
        ylabel="fraction of paths",
        ylim=(0, 2 / len(training_points)),
    )
    return figure
