"""Figures of contractive and sparse autoencoders, for the chapter ``constraints``."""

from collections.abc import Mapping
from math import isqrt

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from aebook.figures.marks import BASELINE_LINE_STYLE, RUN_MARKER_STYLE
from aebook.figures.style import (
    AUTOENCODER,
    DATA,
    FAINT,
    MUTED,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

CIRCLE_MARKER_STYLE = {**RUN_MARKER_STYLE, "color": AUTOENCODER}
SQUARE_MARKER_STYLE = {**RUN_MARKER_STYLE, "color": VARIANT, "marker": "s"}
TRIANGLE_MARKER_STYLE = {**RUN_MARKER_STYLE, "color": MUTED, "marker": "^"}


@styled
def plot_vectors_as_image_rows(vectors_by_title: Mapping[str, Array]) -> Figure:
    """Plot each array of vectors, (count, d), as a row of square images on one grey scale."""
    row_count = len(vectors_by_title)
    figure, axes = canvas(row_count, height=1.08 * row_count, width=5.6)
    for ax, (title, flattened_patterns) in zip(axes, vectors_by_title.items(), strict=True):
        side_length = isqrt(flattened_patterns.shape[1])
        for column_index, flattened_pattern in enumerate(flattened_patterns):
            pattern_image = flattened_pattern.reshape(side_length, side_length)
            image_extent = (1.2 * column_index, 1.2 * column_index + 1, 0, 1)
            ax.imshow(pattern_image, extent=image_extent, vmin=-0.6, vmax=0.6, interpolation="none")
        ax.set(xlim=(0, 1.2 * len(flattened_patterns) - 0.2), ylim=(0, 1))
        ax.set_title(title, loc="left")
        ax.set_axis_off()
    return figure


@styled
def plot_weight_norms_and_objective_history(
    encoder_norms: Array, decoder_norms: Array, objective_history: Array
) -> Figure:
    """Plot ‖E‖, ‖D‖ and the objective, each of shape (steps, seeds), against the step."""
    figure, (norm_ax, objective_ax) = canvas(1, 2, height=2.8)
    plotted_steps = np.arange(len(encoder_norms))[::5]
    norm_ax.plot(plotted_steps, decoder_norms[plotted_steps], color=VARIANT, linewidth=0.9)
    norm_ax.plot(plotted_steps, encoder_norms[plotted_steps], color=AUTOENCODER, linewidth=0.9)
    norm_ax.text(0.97, 0.7, "decoder ‖D‖", ha="right", transform=norm_ax.transAxes)
    norm_ax.text(0.97, 0.1, "encoder ‖E‖", ha="right", transform=norm_ax.transAxes)
    norm_ax.set(xlabel="step", ylabel="norm", ylim=(0, None))
    objective_ax.plot(plotted_steps, objective_history[plotted_steps], linewidth=0.9)
    objective_ax.set(xlabel="step", ylabel="mean SSE + penalty", ylim=(0, 3))
    return figure


@styled
def plot_contractive_gains_against_variance(
    variance_grid: Array,
    predicted_gains: Array,
    variances: Array,
    whole_map_gains: Array,
    tied_gains: Array,
    untied_gains: Array,
) -> Figure:
    """Plot predicted gains, (len(variance_grid), 2), and three models' gains, each (seeds, d)."""
    figure, ax = canvas(height=3.2, width=5.2)
    ax.axhline(1, **BASELINE_LINE_STYLE)
    ax.plot(variance_grid, predicted_gains, **THEORY_LINE_STYLE)
    for model_gains, marker_style, label in [
        (untied_gains, TRIANGLE_MARKER_STYLE, "encoder alone, untied"),
        (tied_gains, CIRCLE_MARKER_STYLE, "encoder alone, tied"),
        (whole_map_gains, SQUARE_MARKER_STYLE, "whole map"),
    ]:
        ax.plot(
            np.tile(variances, len(model_gains)), model_gains.ravel(), label=label, **marker_style
        )
    ax.set(xlabel="variance λ of the axis", ylabel="gain", xticks=[0, *variances])
    ax.legend(loc="lower right")
    return figure


@styled
def plot_atoms_and_shrinkage(
    x: Array,
    atoms: Array,
    input_lengths: Array,
    thresholded_lengths: Array,
    l1_lengths: Array,
    top_k_lengths: Array,
) -> Figure:
    """Plot the points ``x`` with the learned ``atoms``, and output length against input length.

    ``x`` and ``atoms`` have shape (n, 2); the two models' lengths, (seeds, len(input_lengths)).
    """
    figure, (atom_ax, length_ax) = canvas(1, 2, height=3.1)
    atom_ax.add_patch(Circle((0, 0), 1, fill=False, **BASELINE_LINE_STYLE))
    atom_ax.plot(*x.T, linestyle="none", marker=".", markersize=4, color=DATA)
    atom_ax.plot(*atoms.T, **{**CIRCLE_MARKER_STYLE, "markersize": 10})
    atom_ax.set(xlabel="x₁", ylabel="x₂", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    predicted_lengths = np.stack([input_lengths, thresholded_lengths], axis=1)
    length_ax.plot(input_lengths, predicted_lengths, **THEORY_LINE_STYLE)
    for output_lengths, marker_style, label in [
        (top_k_lengths, SQUARE_MARKER_STYLE, "top-k"),
        (l1_lengths, CIRCLE_MARKER_STYLE, "L1"),
    ]:
        length_ax.plot(
            np.tile(input_lengths, len(output_lengths)),
            output_lengths.ravel(),
            label=label,
            **marker_style,
        )
    length_ax.set(xlabel="length of the input", ylabel="length of the output", aspect="equal")
    length_ax.legend(loc="upper left")
    return figure


@styled
def plot_recovered_atom_counts(
    counts_by_model: Mapping[tuple[str, int], Array], atom_count: int
) -> Figure:
    """Plot how many of ``atom_count`` atoms each seed recovered. The keys are (method, width)."""
    figure, ax = canvas(height=3.0, width=5.6)
    ax.axvline(atom_count, **BASELINE_LINE_STYLE)
    for row_index, ((method, _), recovered_counts) in enumerate(counts_by_model.items()):
        marker_style = CIRCLE_MARKER_STYLE if method == "L1" else SQUARE_MARKER_STYLE
        ax.plot(
            recovered_counts,
            row_index + np.linspace(-0.32, 0.32, len(recovered_counts)),
            **{**marker_style, "markersize": 4.5},
        )
        ax.axhline(row_index + 0.5, color=FAINT, linewidth=0.8)
    row_labels = [f"{method}, m = {m}" for method, m in counts_by_model]
    ax.set_yticks(range(len(row_labels)), row_labels)
    ax.set(xlabel="planted atoms recovered", ylim=(len(row_labels) - 0.5, -0.5))
    ax.locator_params(axis="x", integer=True)
    return figure
