"""Figures that compare autoencoders with PCA on real data, for the chapter ``bending``."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import mark
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    CORRUPTED,
    FOREGROUND,
    HELD_OUT,
    MUTED,
    PCA,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

type ErrorsByCodeSize = Mapping[int, Array]  # each array has shape (seeds,)
MAX_PLOTTED_CODE_SIZE = 64


@styled
def plot_test_mse_against_code_size(
    errors_by_title: Mapping[str, tuple[Array, ErrorsByCodeSize, ErrorsByCodeSize]],
) -> Figure:
    """Plot test MSE against code size, with one panel for each data set.

    A panel holds PCA's MSE for 0 to d components, then the linear and nonlinear autoencoders'.
    """
    figure, axes = canvas(1, len(errors_by_title), height=3.7, sharey=True)
    hollow_style = {"markerfacecolor": "none", "markersize": 8, "markeredgewidth": 1}
    for ax, (title, (pca_mse, linear_mse, nonlinear_mse)) in zip(
        axes, errors_by_title.items(), strict=True
    ):
        code_sizes = np.arange(1, len(pca_mse))[:MAX_PLOTTED_CODE_SIZE]
        ax.axhline(pca_mse[0], color=MUTED, linestyle=":", label="the mean")
        ax.plot(code_sizes, pca_mse[code_sizes], color=PCA, label="PCA")
        linear_points, nonlinear_points = (
            _make_code_size_error_pairs(linear_mse),
            _make_code_size_error_pairs(nonlinear_mse),
        )
        mark(ax, linear_points, "s", VARIANT, label="linear autoencoder", **hollow_style)
        mark(ax, nonlinear_points, "o", AUTOENCODER, markersize=3.5, label="nonlinear autoencoder")
        ax.set(title=title, xlabel="code size m", xscale="log")
        code_size_ticks = 2 ** np.arange(int(np.log2(code_sizes[-1])) + 1)
        ax.set_xticks(code_size_ticks, map(str, code_size_ticks))
        ax.minorticks_off()
    axes[0].set(ylabel="test MSE per pixel", ylim=(-0.003, None))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _make_code_size_error_pairs(errors_by_code_size: ErrorsByCodeSize) -> Array:
    """Return one (code size, error) row for each code size and seed."""
    size_error_points = []
    for m, seed_errors in errors_by_code_size.items():
        size_error_points += [(m, error) for error in seed_errors]
    return np.array(size_error_points)


@styled
def plot_candidate_validation_error_ratios(
    selection_history: Mapping[str, Mapping[int, float]],
) -> Figure:
    """Plot ``selection_history``, ``{candidate: {step: validation error divided by PCA's}}``."""
    figure, ax = canvas(height=3.3)
    ax.axhline(1, color=PCA, label="PCA")
    for (candidate_name, errors_by_step), marker in zip(
        selection_history.items(), "so^vD", strict=False
    ):
        colour, label = (
            (VARIANT, candidate_name)
            if candidate_name == "wide"
            else (AUTOENCODER, f"deep: {candidate_name}")
        )
        line_style = {
            "color": colour,
            "markerfacecolor": BACKGROUND,
            "linewidth": 1.1,
            "markersize": 6,
        }
        ax.plot(
            list(errors_by_step),
            list(errors_by_step.values()),
            marker=marker,
            label=label,
            **line_style,
        )
    ax.set(xlabel="steps of training", ylabel="validation error ÷ PCA's", yscale="log", xlim=0)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def plot_noise_reconstructions(x: Array, reconstructions: Mapping[str, Array]) -> Figure:
    """Plot ``x``, (n, 2), under its reconstructions by PCA, a circle and an autoencoder."""
    figure, axes = canvas(1, len(reconstructions), height=2.6, sharex=True, sharey=True)
    colours = PCA, FOREGROUND, AUTOENCODER
    for ax, (title, x_hat), colour in zip(axes, reconstructions.items(), colours, strict=True):
        mark(ax, x, "o", MUTED, markersize=2, markeredgewidth=0, alpha=0.5)
        mark(ax, x_hat, "o", colour, markersize=2.5, markeredgewidth=0)
        ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    return figure


@styled
def plot_codes_by_seed(linear_codes: Array, nonlinear_codes: Array, labels: Array) -> Figure:
    """Plot two models' codes, each (seeds, n, 2), drawn as their ``labels`` (four at most)."""
    figure, axes = canvas(2, len(linear_codes), height=4.6)
    palette = FOREGROUND, AUTOENCODER, HELD_OUT, CORRUPTED
    colours_by_label = dict(zip(np.unique(labels), palette, strict=False))
    codes_by_model = {"linear": linear_codes, "nonlinear": nonlinear_codes}
    for row_axes, (model_name, codes) in zip(axes, codes_by_model.items(), strict=True):
        for seed, (ax, z) in enumerate(zip(row_axes, codes, strict=True)):
            for label, colour in colours_by_label.items():
                label_marker = rf"$\mathsf{{{label}}}$"
                mark(
                    ax,
                    z[labels == label],
                    label_marker,
                    colour,
                    markersize=6.5,
                    markeredgewidth=0.25,
                )
            ax.set(title=f"{model_name}, seed {seed}", xlabel="z₁", xticks=[], yticks=[])
        row_axes[0].set_ylabel("z₂")
    return figure
