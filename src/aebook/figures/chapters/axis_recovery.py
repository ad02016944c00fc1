"""Figures of decoders in the principal plane, under weight decay and nested dropout."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aebook.figures.marks import RUN_LINE_STYLE, SUBSCRIPT_DIGITS, annotate_point, mark
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

#: The marker and face colour for the first and second axis, or code unit.
_MARKER_STYLES = [("o", AUTOENCODER), ("s", BACKGROUND)]


def _draw_principal_axes(ax: Axes, half_length: float) -> None:
    """Draw the first two principal axes, to the same scale."""
    for label, axis_tip, label_offset in [
        ("u₁", [half_length, 0], (10, 0)),
        ("u₂", [0, half_length], (0, 9)),
    ]:
        ax.plot(*np.outer(axis_tip, [-1, 1]), color=PCA, linewidth=1.2, zorder=1)
        annotate_point(ax, label, axis_tip, label_offset, color=PCA)
    axis_limits = (-1.2 * half_length, 1.2 * half_length)
    ax.set(xlim=axis_limits, ylim=axis_limits, aspect="equal")
    ax.set_axis_off()


@styled
def plot_singular_directions(vectors_by_title: Mapping[str, Array]) -> Figure:
    """Plot the lines along unit vectors, shape (runs, 2), in one panel for each title."""
    figure, axes = canvas(1, len(vectors_by_title))
    for ax, (title, unit_vectors) in zip(axes, vectors_by_title.items(), strict=True):
        _draw_principal_axes(ax, 1.15)
        segments = np.stack([-unit_vectors, unit_vectors]).transpose(2, 0, 1)
        ax.plot(*segments, marker="o", markersize=4, **RUN_LINE_STYLE)
        ax.set_title(title)
    return figure


@styled
def plot_decoded_ellipse(ellipse: Array, semi_axes: Array) -> Figure:
    """Plot ``ellipse``, shape (points, 2), and its two ``semi_axes``, given as columns."""
    figure, ax = canvas(width=4.4)
    _draw_principal_axes(ax, 1.2 * np.abs(ellipse).max())
    ax.plot(*ellipse.T, color=AUTOENCODER)
    for semi_axis, ordinal_word in zip(semi_axes.T, ["first", "second"], strict=True):
        semi_axis_tip = semi_axis * np.sign(semi_axis[1])  # the sign is arbitrary, so point upwards
        ax.plot(
            [0, semi_axis_tip[0]],
            [0, semi_axis_tip[1]],
            marker="o",
            markevery=[1],
            markersize=5,
            **RUN_LINE_STYLE,
        )
        label, label_offset = (
            f"{ordinal_word} singular\ndirection",
            (9 * np.sign(semi_axis_tip[0]), 12),
        )
        label_alignment = "left" if semi_axis_tip[0] > 0 else "right"
        annotate_point(
            ax, label, semi_axis_tip, label_offset, ha=label_alignment, color=AUTOENCODER
        )
    return figure


@styled
def plot_gains_against_weight_decay(
    gamma_grid: Array, predicted_gains: Array, gammas: Array, trained_gains: Array
) -> Figure:
    """Plot the gains of two axes against the strength of weight decay.

    ``predicted_gains`` has shape (gamma_grid, 2) and ``trained_gains`` (gammas, runs, 2).
    """
    figure, ax = canvas()
    theory_lines = ax.plot(gamma_grid, predicted_gains, **THEORY_LINE_STYLE)
    legend_handles, legend_labels = [theory_lines[-1]], ["theory"]
    gamma_by_run = gammas.repeat(trained_gains.shape[1])
    for axis_index, (marker, face_colour) in enumerate(_MARKER_STYLES):
        gamma_gain_points = np.stack([gamma_by_run, trained_gains[..., axis_index].ravel()], axis=1)
        mark(
            ax,
            gamma_gain_points,
            marker,
            AUTOENCODER,
            markerfacecolor=face_colour,
            zorder=4 - axis_index,
            markersize=5 + 3 * axis_index,
        )
        legend_handles.append(ax.lines[-1])
        legend_labels.append(f"trained, along u{SUBSCRIPT_DIGITS[axis_index]}")
    ax.legend(legend_handles, legend_labels)
    ax.set(xlabel="weight decay γ", ylabel="gain", yticks=[0, 0.5, 1], xlim=(0, gamma_grid[-1]))
    ax.set_xticks(range(int(gamma_grid[-1]) + 1))
    return figure


@styled
def plot_decoder_columns(decoders_by_title: Mapping[str, Array]) -> Figure:
    """Plot the two columns of decoders, shape (runs, 2, 2), in one panel for each title."""
    figure, axes = canvas(1, len(decoders_by_title), height=3.5)
    half_length = 1.15 * max(
        np.abs(decoder_matrices).max() for decoder_matrices in decoders_by_title.values()
    )
    for ax, (title, decoder_matrices) in zip(axes, decoders_by_title.items(), strict=True):
        _draw_principal_axes(ax, half_length)
        for unit_index, (marker, face_colour) in enumerate(_MARKER_STYLES):
            decoder_columns = decoder_matrices[..., unit_index]
            segments = np.stack([np.zeros_like(decoder_columns), decoder_columns]).transpose(
                2, 0, 1
            )
            ax.plot(*segments, color=MUTED, linewidth=0.5, zorder=0)
            mark(
                ax,
                decoder_columns,
                marker,
                AUTOENCODER,
                markerfacecolor=face_colour,
                label=f"unit {unit_index + 1}",
            )
        ax.set_title(title)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled
def plot_code_prefix_losses(
    times: Array, nested_losses: Array, unregularised_losses: Array, pca_losses: Array
) -> Figure:
    """Plot the loss of each code prefix, shape (times, runs, m), under two objectives.

    ``pca_losses``, shape (m,), holds the minimum for each prefix length.
    """
    figure, axes = canvas(1, len(pca_losses), sharey=True)
    for prefix_index, ax in enumerate(axes):
        # Use one band, because several dotted lines merge on a small screen.
        band_losses = unregularised_losses[..., prefix_index]
        band_edges = band_losses.min(axis=1), band_losses.max(axis=1)
        band_artist = ax.fill_between(times, *band_edges, color=VARIANT, alpha=0.45, linewidth=1.5)
        nested_lines = ax.plot(times, nested_losses[..., prefix_index], **RUN_LINE_STYLE)
        pca_line = ax.axhline(float(pca_losses[prefix_index]), color=PCA, linestyle="--")
        title = "first unit alone" if prefix_index == 0 else f"first {prefix_index + 1} units"
        ax.set(title=title, xlabel="time t", xlim=times[[0, -1]])
    axes[0].set(ylabel="mean SSE", ylim=(0, None))
    legend_labels = ["unregularised, all runs", "nested dropout", "PCA"]
    figure.legend(
        [band_artist, nested_lines[0], pca_line], legend_labels, loc="outside lower center", ncols=3
    )
    return figure
