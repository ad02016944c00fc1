"""Reparameterisations that change the codes and keep the reconstructions."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, format_loss, strokes, written
from aebook.figures.marks import draw_data_points_and_curve, mark
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    FAINT,
    FOREGROUND,
    MUTED,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

#: Marker, colour and size for each of three codes. The sizes differ, so that none hides another.
CODE_MARKER_STYLES = [("o", AUTOENCODER, 5), ("s", VARIANT, 9), ("D", MUTED, 12)]


class CodeScaleSweep(NamedTuple):
    """The quadratic autoencoder with its code multiplied by each of k factors."""

    factors: Array  #: shape (k,)
    parameters: Array  #: s, c and a, shape (k, 3)
    losses: Array  #: the training MSE, shape (k,)


@styled
def plot_equivalent_codes_and_outputs(
    codes_by_label: dict[str, Array],
    reconstructions: list[Array],
    sweep: CodeScaleSweep,
    initial_frame: int,
) -> Explorable:
    """Plot three ``codes_by_label`` of the same points on number lines, and their reconstructions.

    A code has shape (n, 1) and its reconstructions (n, 2). Those that depend on the scale factor
    have a leading axis for it. The slider starts at ``sweep.factors[initial_frame]``.
    """
    figure, (code_ax, reconstruction_ax) = canvas(1, 2, height=2.5)
    factor_labels = written(sweep.factors, "g")
    hint = "Drag the middle row of codes, or use the slider. Try a negative k."
    explorable = Explorable(figure, Slider("Scale k", factor_labels, initial_frame), hint=hint)
    row_indices = np.arange(len(codes_by_label))
    code_frames = np.broadcast_arrays(*codes_by_label.values())
    marker_positions = [
        np.dstack([z, np.full_like(z, row_index)]) for row_index, z in enumerate(code_frames)
    ]
    explorable.plot(code_ax, strokes(*marker_positions), color=FAINT, linewidth=1.2)
    for row_index, z, x_hat, (marker, colour, marker_size) in zip(
        row_indices, marker_positions, reconstructions, CODE_MARKER_STYLES, strict=True
    ):
        fill_colour = colour if row_index == 0 else "none"
        explorable.mark(code_ax, z, marker, colour, mfc=fill_colour)
        explorable.mark(
            reconstruction_ax,
            np.broadcast_to(x_hat, z.shape),
            marker,
            colour,
            mfc=fill_colour,
            markersize=marker_size,
        )
    explorable.drag(code_ax, marker_positions[1])
    explorable.write(
        code_ax.set_title(""),
        [f"The codes, with k = {factor_label}" for factor_label in factor_labels],
    )
    code_ax.set_yticks(row_indices, list(codes_by_label))
    code_ax.set(xlabel="code", ylim=(row_indices[-1] + 0.4, -0.4))
    code_ax.spines["left"].set_visible(False)
    code_ax.tick_params(left=False)
    draw_data_points_and_curve(reconstruction_ax)
    reconstruction_ax.margins(0.1, 0.25)
    reconstruction_ax.set(title="The reconstructions agree")
    explorable.read_out("(s, c, a)", written(sweep.parameters, ".2f"))
    explorable.read_out("Training MSE", [format_loss(loss) for loss in sweep.losses])
    return explorable


@styled
def plot_codes_before_and_after_swirl(
    original_codes: Array, swirled_codes: Array, is_filled: Array
) -> Figure:
    """Plot codes, shape (n, 2), before and after a swirl. The mask ``is_filled`` is the class."""
    figure, (original_ax, swirled_ax) = canvas(1, 2, height=3.2, sharey=True)
    for ax, z, colour, title in [
        (original_ax, original_codes, AUTOENCODER, "A code"),
        (swirled_ax, swirled_codes, VARIANT, "Reparameterised"),
    ]:
        mark(ax, z[is_filled], "o", colour, markersize=5, markeredgewidth=0.8)
        mark(
            ax,
            z[~is_filled],
            "o",
            MUTED,
            markersize=4,
            markeredgewidth=0.8,
            markerfacecolor=BACKGROUND,
        )
        ax.set(title=title, xlabel="z₁", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    original_ax.axvline(0, color=FOREGROUND, linewidth=1)
    original_ax.set(ylabel="z₂")
    return figure
