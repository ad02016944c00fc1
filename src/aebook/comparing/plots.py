"""Plots of a comparison's errors, with confidence intervals."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.style import (
    AUTOENCODER,
    DATA,
    FAINT,
    MUTED,
    PCA,
    canvas,
    render_svg,
    styled,
)
from aebook.theory.arrays import Array
from aebook.theory.gains import CONFIDENCE

#: The marker and the colour of each model.
MODEL_STYLES = {
    "mean": ("x", MUTED),
    "PCA": ("s", PCA),
    "autoencoder": ("o", AUTOENCODER),
    "all columns": ("D", DATA),
}
INTERVAL_LABEL = f"{CONFIDENCE:.0%} CI around PCA"


class ErrorPanel(NamedTuple):
    """The data of one panel, at one code size."""

    errors: Mapping[str, Array]  #: by model, shape (seeds,)
    margin: float  #: the half-width of the confidence interval of the improvement over PCA


@styled
def plot_seed_errors_by_model(panels_by_label: Mapping[str, ErrorPanel]) -> Figure:
    """Plot each seed's error, with one panel for each axis label in ``panels_by_label``."""
    figure, axes = canvas(1, len(panels_by_label), height=3, sharey=True, squeeze=False)
    plotted_names = {
        model_name for panel in panels_by_label.values() for model_name in panel.errors
    }
    model_names = [model_name for model_name in MODEL_STYLES if model_name in plotted_names]
    for ax, (axis_label, (errors_by_model, margin)) in zip(
        axes[0], panels_by_label.items(), strict=True
    ):
        (pca_error,) = errors_by_model["PCA"]
        confidence_band = ax.axvspan(
            pca_error - margin, pca_error + margin, color=FAINT, linewidth=0
        )
        for model_name, seed_errors in errors_by_model.items():
            marker, colour = MODEL_STYLES[model_name]
            has_several_seeds = len(seed_errors) > 1
            # A vertical offset for each seed keeps equal errors visible.
            vertical_offsets = (
                np.linspace(-0.28, 0.28, len(seed_errors)) if has_several_seeds else 0
            )
            ax.plot(
                seed_errors,
                model_names.index(model_name) + vertical_offsets,
                marker,
                color=colour,
                markersize=3.5 if has_several_seeds else 7,
                label=model_name,
                clip_on=False,
            )
        ax.set(
            xlabel=axis_label,
            xlim=(0, 1.05 * ax.get_xlim()[1]),
            ylim=(len(model_names) - 0.5, -0.5),
        )
        ax.set_yticks(range(len(model_names)), model_names)
        ax.locator_params(axis="x", nbins=4)
    figure.legend([confidence_band], [INTERVAL_LABEL], loc="outside upper right")
    return figure


@styled
def plot_errors_by_code_size(panels_by_size: Mapping[int, Mapping[str, ErrorPanel]]) -> Figure:
    """Plot each model's mean error against the code size, with one panel for each axis label."""
    code_sizes = list(panels_by_size)
    axis_labels = list(panels_by_size[code_sizes[0]])
    figure, axes = canvas(1, len(axis_labels), height=3.4, squeeze=False)
    for ax, axis_label in zip(axes[0], axis_labels, strict=True):
        panels = [panels_by_size[code_size][axis_label] for code_size in code_sizes]
        confidence_margins = np.array([panel.margin for panel in panels])
        mean_errors_by_model = {}
        for model_name in panels[0].errors:
            mean_errors_by_model[model_name] = np.array(
                [panel.errors[model_name].mean() for panel in panels]
            )
        lower_bounds, upper_bounds = (
            mean_errors_by_model["PCA"] - confidence_margins,
            mean_errors_by_model["PCA"] + confidence_margins,
        )
        ax.vlines(
            code_sizes, lower_bounds, upper_bounds, color=FAINT, linewidth=11, label=INTERVAL_LABEL
        )
        for model_name, mean_errors in mean_errors_by_model.items():
            marker, colour = MODEL_STYLES[model_name]
            line_format = f"{marker}-" if model_name in ("PCA", "autoencoder") else ":"
            ax.plot(code_sizes, mean_errors, line_format, color=colour, label=model_name)
        ax.set(xlabel="code size", ylabel=axis_label, xscale="log", ylim=(0, None))
        ax.set_xticks(code_sizes, map(str, code_sizes))
        ax.minorticks_off()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure


def enable_notebook_display(figure: Figure) -> Figure:
    """Give ``figure`` an SVG representation, which Jupyter otherwise has only after pyplot."""
    vars(figure)["_repr_svg_"] = partial(render_svg, figure)
    return figure
