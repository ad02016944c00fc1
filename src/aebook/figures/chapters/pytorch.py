"""Training curves, with their baselines and lower bounds."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import BASELINE_LINE_STYLE, RUN_LINE_STYLE, annotate_point
from aebook.figures.style import FOREGROUND, MUTED, PCA, THEORY_LINE_STYLE, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_learning_curves(losses: Array, mean_image_mse: float, pca_mse: float) -> Figure:
    """Plot ``losses``, shape (seeds, epochs), with the MSE of two baselines."""
    figure, ax = canvas(height=2.8)
    epochs = 1 + np.arange(losses.shape[1])
    ax.plot(epochs, losses.T, **RUN_LINE_STYLE)
    ax.axhline(mean_image_mse, **BASELINE_LINE_STYLE)
    ax.axhline(pca_mse, color=PCA, linewidth=1.4)
    annotate_point(
        ax, "the mean image", (epochs[-1], mean_image_mse), (0, -9), ha="right", color=MUTED
    )
    annotate_point(ax, "PCA", (epochs[-1], pca_mse), (0, 8), ha="right", color=PCA)
    ax.set(xlabel="epoch", ylabel="training MSE", ylim=(0, None))
    return figure


@styled
def plot_batch_losses_and_lower_bounds(panels: Mapping[str, tuple[Array, float | None]]) -> Figure:
    """Plot ``panels``, which maps each title to the batch losses and their lower bound, or None."""
    figure, axes = canvas(1, len(panels), height=2.7)
    for ax, (title, (batch_losses, lower_bound)) in zip(axes, panels.items(), strict=True):
        ax.plot(batch_losses, **RUN_LINE_STYLE)
        ax.axhline(0, **BASELINE_LINE_STYLE)
        if lower_bound is not None:
            ax.axhline(lower_bound, **THEORY_LINE_STYLE)
            label_position = len(batch_losses), lower_bound
            annotate_point(
                ax, "lower bound", label_position, (0, -10), ha="right", color=FOREGROUND
            )
        ax.set(title=title, xlabel="batch")
    axes[0].set_ylabel("training loss")
    return figure
