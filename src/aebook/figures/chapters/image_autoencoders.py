"""Figures for the chapter on convolutional and masked autoencoders."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, written
from aebook.figures.marks import RUN_MARKER_STYLE, annotate_point, mark
from aebook.figures.style import AUTOENCODER, DATA, FAINT, PCA, THEORY_LINE_STYLE, canvas, styled
from aebook.theory.arrays import Array


class ShiftResponse(NamedTuple):
    """One architecture's outputs and errors at each shift of its input."""

    name: str
    colour: str
    outputs: Array  #: for one image, shape (shifts, d)
    image_mse: Array  #: of those outputs, shape (shifts,)
    test_mse: Array  #: over many images, shape (shifts, seeds)


@styled
def plot_shift_response(
    shifts: Array, start_index: int, inputs: Array, *responses: ShiftResponse
) -> Explorable:
    """Plot ``inputs``, shape (shifts, d), and each model's outputs above the MSE at each shift."""
    figure, axes = canvas(2, 1 + len(responses), height=4.5)
    hint = "Shift the image sideways, and watch which model still reconstructs it."
    slider = Slider("Shift, in pixels", written(shifts, ".0f"), start_index)
    explorable = Explorable(figure, slider, hint=hint)
    side_length = isqrt(inputs.shape[1])
    panel_specs = [("input", DATA, inputs)]
    panel_specs += [(response.name, response.colour, response.outputs) for response in responses]
    for ax, (panel_name, colour, image_frames) in zip(axes[0], panel_specs, strict=True):
        explorable.imshow(ax, image_frames.reshape(-1, side_length, side_length))
        ax.set_title(panel_name, color=colour)
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color=FAINT, position=("outward", 2))

    error_ax = figure.add_subplot(axes[0, 0].get_gridspec()[1, :])
    for ax in axes[1]:
        ax.remove()
    for panel_name, colour, _, image_mse, test_mse in responses:
        error_ax.plot(shifts, test_mse, color=colour, linewidth=1.1)
        label_position = shifts[-2], test_mse[-2].max()
        annotate_point(error_ax, panel_name, label_position, (0, 10), ha="right", color=colour)
        mean_mse_points = np.column_stack([shifts, test_mse.mean(axis=1)])
        explorable.mark(error_ax, mean_mse_points[:, None], "o", colour)
        explorable.read_out(f"This image's MSE, {panel_name}", written(image_mse, ".3f"))
    error_ax.set(xlabel="shift, in pixels", ylabel="MSE, many images", ylim=(0, None))
    explorable.point(error_ax, shifts)
    return explorable


@styled
def plot_box_eigenvalues_and_reconstructions(
    variances: Array,
    eigenvalues: Array,
    box_signal: Array,
    predicted_output: Array,
    reconstructions: Array,
) -> Figure:
    """Plot PCA's ``eigenvalues`` over the predicted ``variances``, and one box's reconstructions.

    ``reconstructions`` has shape (seeds, d); every other argument has shape (d,).
    """
    figure, (spectrum_ax, signal_ax) = canvas(1, 2, height=2.8)
    x_positions = np.arange(len(box_signal))
    spectrum_ax.plot(x_positions, variances, **THEORY_LINE_STYLE, label="predicted")
    spectrum_ax.plot(x_positions, eigenvalues, **RUN_MARKER_STYLE, color=PCA, label="PCA")
    spectrum_ax.set(xlabel="frequency k", ylabel="variance", xticks=x_positions[::4])
    spectrum_ax.legend(loc="upper center")
    signal_ax.bar(x_positions, box_signal, width=1, color=FAINT, label="input")
    signal_ax.plot(x_positions, predicted_output, **THEORY_LINE_STYLE, label="predicted")
    signal_ax.plot(
        x_positions, reconstructions[0], **RUN_MARKER_STYLE, color=AUTOENCODER, label="trained"
    )
    signal_ax.plot(x_positions, reconstructions[1:].T, **RUN_MARKER_STYLE, color=AUTOENCODER)
    signal_ax.set(xlabel="pixel", ylabel="value", xticks=x_positions[::4])
    signal_ax.legend(loc="upper right")
    return figure


@styled
def plot_principal_axes_over_cosine_waves(principal_axes: Array, cosines: Array) -> Figure:
    """Plot each column of ``principal_axes`` as circles over the same column of ``cosines``."""
    d, axis_count = principal_axes.shape
    figure, axes = canvas(1, axis_count, height=1.9, sharey=True)
    for axis_index, ax in enumerate(axes):
        ax.plot(cosines[:, axis_index], **THEORY_LINE_STYLE)
        ax.plot(principal_axes[:, axis_index], **RUN_MARKER_STYLE, color=PCA)
        ax.set(title=f"axis {axis_index + 1}", xlabel="pixel", xticks=[0, d - 1])
        ax.margins(0.1)
    return figure


@styled
def plot_inpainting_error_by_gap_half_width(
    half_width_grid: Array,
    predicted_errors: Array,
    half_widths: Sequence[int],
    measured_errors: Array,
) -> Figure:
    """Plot ``measured_errors`` at ``half_widths``, over those predicted on ``half_width_grid``."""
    figure, ax = canvas(height=2.6)
    ax.plot(half_width_grid, predicted_errors, **THEORY_LINE_STYLE, label="predicted")
    mark(ax, np.column_stack([half_widths, measured_errors]), "o", AUTOENCODER, label="trained")
    ax.set(xlabel="steps to the nearest visible pixel, a", ylabel="squared error", ylim=(0, 1))
    ax.legend(loc="lower right")
    return figure
