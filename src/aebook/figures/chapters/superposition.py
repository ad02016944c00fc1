"""Figures for the chapter on superposition and sparse autoencoders."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from aebook.figures.explorable import Explorable, Slider, strokes, written
from aebook.figures.marks import BASELINE_LINE_STYLE, RUN_MARKER_STYLE, annotate_point
from aebook.figures.style import (
    AUTOENCODER,
    DATA,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

PROBABILITY_LABEL = "probability p that a feature is on"


@styled
def plot_feature_directions(
    probabilities: Array, best_E: Array, kept_counts: Array, best_kept_counts: Array
) -> Explorable:
    """Plot the best run's directions and the features kept, with a slider over ``probabilities``.

    :param best_E: the best run's encoder, shape (probabilities, 2, d).
    :param kept_counts: the features kept by every run, shape (probabilities, seeds).
    :param best_kept_counts: the features kept by the best run, shape (probabilities,).
    """
    figure, (direction_ax, count_ax) = canvas(1, 2, height=3.0, width_ratios=[3, 4])
    probability_indices = np.arange(len(probabilities))
    slider = Slider(
        PROBABILITY_LABEL.capitalize(),
        written(probabilities, "g"),
        start=len(probability_indices) - 1,
    )
    explorable = Explorable(figure, slider, hint="Make the features common, then rare again.")
    feature_directions = best_E.mT
    direction_ax.add_patch(Circle((0, 0), 1, fill=False, **BASELINE_LINE_STYLE))
    explorable.plot(
        direction_ax,
        strokes(np.zeros_like(feature_directions), feature_directions),
        color=AUTOENCODER,
    )
    explorable.mark(direction_ax, feature_directions, "o", AUTOENCODER)
    direction_ax.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal", xlabel="z₁", ylabel="z₂")
    direction_ax.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])

    count_ax.axhline(2, color=PCA, linewidth=1.2)
    annotate_point(
        count_ax, "linear model", (probability_indices[-1], 2), (0, -10), color=PCA, ha="right"
    )
    jittered_x_positions = probability_indices[:, None] + np.linspace(
        -0.25, 0.25, kept_counts.shape[1]
    )
    count_ax.plot(
        jittered_x_positions.ravel(), kept_counts.ravel(), linestyle="none", marker="|", color=MUTED
    )
    best_count_points = np.stack([probability_indices, best_kept_counts], axis=1)
    explorable.mark(count_ax, best_count_points[:, None], "o", AUTOENCODER, markersize=9)
    count_ax.set_xticks(probability_indices, slider.stops, fontsize=9)
    count_ax.set(xlabel=PROBABILITY_LABEL, ylabel="features kept", ylim=(1.4, 5.4))
    count_ax.set_yticks([2, 3, 4, 5])
    explorable.point(count_ax, probability_indices.astype(float))
    explorable.read_out("Features kept", written(best_kept_counts, ".0f"))
    return explorable


@styled
def plot_two_feature_losses(
    probability_grid: Array,
    one_feature_loss: Array,
    difference_loss: Array,
    probabilities: Array,
    trained_losses: Array,
) -> Figure:
    """Plot two strategies' losses on ``probability_grid``, and the ``trained_losses``.

    ``trained_losses`` has shape (probabilities, seeds).
    """
    figure, ax = canvas(height=3.3, width=5.4)
    ax.plot(
        probability_grid,
        one_feature_loss,
        color=PCA,
        linestyle="--",
        linewidth=1.4,
        label="keep one feature",
    )
    ax.plot(probability_grid, difference_loss, **THEORY_LINE_STYLE, label="send the difference")
    run_probabilities = np.repeat(probabilities, trained_losses.shape[1])
    ax.plot(
        run_probabilities,
        trained_losses.ravel(),
        color=AUTOENCODER,
        label="trained",
        **RUN_MARKER_STYLE,
    )
    ax.set(xlabel=PROBABILITY_LABEL, ylabel="expected SSE", ylim=(0, 0.16))
    ax.legend(loc="upper left")
    return figure


@styled
def plot_outputs_for_one_active_feature(inner_products: Array, outputs: Array) -> Figure:
    """Plot Eᵀz and the ``outputs``, each of shape (d,), when only the first feature is on."""
    figure, axes = canvas(1, 2, height=2.4, sharey=True)
    feature_numbers = np.arange(1, len(outputs) + 1)
    bar_colours = [
        AUTOENCODER if feature_number == 1 else VARIANT for feature_number in feature_numbers
    ]
    titled_heights = [
        ("Eᵀz, before the bias", inner_products),
        ("after the bias and the ReLU", outputs),
    ]
    for ax, (title, bar_heights) in zip(axes, titled_heights, strict=True):
        ax.axhline(0, color=DATA, linewidth=0.8)
        ax.bar(feature_numbers, bar_heights, color=bar_colours, width=0.6)
        ax.set(title=title, xlabel="feature", xticks=feature_numbers, yticks=[-1, 0, 1])
    return figure
