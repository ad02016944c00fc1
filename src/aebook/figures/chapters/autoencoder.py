"""The architecture of an autoencoder, and the quadratic autoencoder's graph and training run."""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, format_loss, strokes, written
from aebook.figures.marks import draw_data_points_and_curve, mark
from aebook.figures.style import AUTOENCODER, BACKGROUND, FAINT, FOREGROUND, MUTED, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_architecture() -> Figure:
    """Draw a fully connected autoencoder whose narrowest layer is the code."""
    layer_widths = 7, 4, 2, 4, 7
    figure, ax = canvas(height=3.0)
    ax.set(xlim=(-0.5, len(layer_widths) - 0.5), ylim=(-4.4, 4.5))
    ax.set_axis_off()
    node_positions_by_layer = []
    for layer_index, layer_width in enumerate(layer_widths):
        node_positions_by_layer.append(
            np.c_[np.full(layer_width, layer_index), np.arange(layer_width) - (layer_width - 1) / 2]
        )
    for source_nodes, target_nodes in pairwise(node_positions_by_layer):
        edge_segments = strokes(
            source_nodes.repeat(len(target_nodes), axis=0),
            np.tile(target_nodes, (len(source_nodes), 1)),
        )
        ax.plot(*edge_segments.T, color=MUTED, linewidth=0.5)
    code_layer_index = len(layer_widths) // 2
    for layer_index, node_positions in enumerate(node_positions_by_layer):
        if layer_index == code_layer_index:
            mark(ax, node_positions, "o", AUTOENCODER, markersize=14, mfc=AUTOENCODER)
        else:
            mark(ax, node_positions, "o", FOREGROUND, markersize=14, mfc=BACKGROUND)
    layer_labels = {
        0: "input x",
        code_layer_index: "code z",
        2 * code_layer_index: "reconstruction x̂",
    }
    for layer_index, label in layer_labels.items():
        ax.text(layer_index, layer_widths[layer_index] / 2 + 0.3, label, ha="center")
    for start_layer, label in [(0, "encoder f"), (code_layer_index, "decoder g")]:
        ax.plot(
            [start_layer + 0.08, start_layer + code_layer_index - 0.08], [-3.7, -3.7], linewidth=1.2
        )
        ax.text(start_layer + code_layer_index / 2, -4.4, label, ha="center", color=AUTOENCODER)
    return figure


@styled
def plot_computation_graph() -> Figure:
    """Draw the quadratic autoencoder's computation graph, from the input to the loss."""
    figure, ax = canvas(height=2.5)
    ax.set(xlim=(-0.5, 9.5), ylim=(-1.6, 2.2), aspect="equal")
    ax.set_axis_off()
    node_positions: dict[str, tuple[float, float]] = {
        "x₁": (0, 1),
        "x₂": (0, -1),
        "z": (3.3, 0),
        "x̂₁": (6.6, 1),
        "x̂₂": (6.6, -1),
        "ℓ": (9, 0),
    }
    node_style = {"markersize": 30, "markerfacecolor": BACKGROUND, "markeredgewidth": 1.5}
    for label_text, node_position in node_positions.items():
        colour = AUTOENCODER if label_text == "z" else FOREGROUND
        ax.plot(*node_position, "o", color=colour, **node_style)
        ax.text(*node_position, label_text, ha="center", va="center", fontsize=12, color=colour)
    arrow_style = {
        "arrowstyle": "-|>",
        "shrinkA": 16,
        "shrinkB": 16,
        "linewidth": 1.5,
        "color": FOREGROUND,
    }
    for source_node, target_node, edge_label, label_position in [
        ("x₁", "z", "s x₁", (1.75, 0.8)),
        ("z", "x̂₁", "c z", (4.85, 0.8)),
        ("z", "x̂₂", "a z² + b", (4.75, -1.0)),
        ("x̂₁", "ℓ", "e₁", (7.95, 0.8)),
        ("x̂₂", "ℓ", "e₂", (7.95, -0.85)),
    ]:
        ax.annotate(
            "", node_positions[target_node], node_positions[source_node], arrowprops=arrow_style
        )
        ax.text(*label_position, edge_label, ha="center", va="center", fontsize=11.5)
    for centre_x, label_text in [(1.65, "encoder"), (4.95, "decoder")]:
        ax.fill_between([centre_x - 1.1, centre_x + 1.1], -1.5, 2.1, color=FAINT, alpha=0.5, lw=0)
        ax.text(centre_x, 1.65, label_text, ha="center", color=AUTOENCODER)
    for centre_x, label_text in [(0, "input"), (3.3, "code"), (6.65, "output"), (9, "loss")]:
        ax.text(centre_x, 1.65, label_text, ha="center")
    return figure


@styled
def plot_training_progress(
    x: Array,
    steps: Array,
    initial_frame: int,
    decoder_curves: Array,
    reconstructions: Array,
    losses: Array,
) -> Explorable:
    """Plot the decoder's curve and the loss, with a slider that starts at ``initial_frame``.

    At each of the k ``steps``, ``decoder_curves`` has the curve, shape (k, p, 2), and
    ``reconstructions`` has those of ``x``, shape (k, n, 2). ``losses`` has the loss at every step
    of the run.
    """
    figure, (curve_ax, loss_ax) = canvas(1, 2, height=2.9, width_ratios=[3, 2])
    step_labels = written(steps, ",.0f")
    hint = "Slide through the run, or drag along the loss. Early steps have more slider positions."
    explorable = Explorable(figure, Slider("Step", step_labels, initial_frame), hint=hint)
    for frame_index, linestyle in [(0, ":"), (-1, "-")]:
        line_style = {"color": MUTED, "linestyle": linestyle, "linewidth": 1.2}
        curve_ax.plot(
            *decoder_curves[frame_index].T, label=f"step {step_labels[frame_index]}", **line_style
        )
    curve_ax.legend(loc="upper center")
    explorable.plot(curve_ax, strokes(x, reconstructions), color=MUTED, linewidth=1.2)
    explorable.plot(curve_ax, decoder_curves, color=AUTOENCODER)
    explorable.mark(
        curve_ax, reconstructions, "s", AUTOENCODER, mfc=BACKGROUND, markersize=8, zorder=2.5
    )
    explorable.write(
        curve_ax.set_title("", color=AUTOENCODER),
        [f"At step {step_label}" for step_label in step_labels],
    )
    draw_data_points_and_curve(curve_ax, x)

    loss_ax.semilogy(losses, color=AUTOENCODER)
    explorable.mark(loss_ax, np.c_[steps, losses[steps]][:, None], "s", AUTOENCODER, mfc=BACKGROUND)
    explorable.point(loss_ax, steps)
    loss_ax.set(xlabel="step", ylabel="training MSE")
    explorable.read_out("Training MSE", [format_loss(loss) for loss in losses[steps]])
    return explorable
