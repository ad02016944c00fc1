"""Figures for the chapter on variational autoencoders."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import (
    BASELINE_LINE_STYLE,
    RUN_LINE_STYLE,
    annotate_point,
    draw_reference_curve,
    mark,
)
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

POINT_NAMES = "AB"


@styled
def plot_model_samples_and_posteriors(
    samples: Array,
    decoder_curve: Array,
    observed_points: Array,
    z: Array,
    posterior_densities: Array,
) -> Figure:
    """Plot the model's ``samples``, and two points' ``posterior_densities``, shape (2, len(z))."""
    figure, (data_ax, posterior_ax) = canvas(1, 2, height=3)
    mark(data_ax, samples, ".", MUTED, markersize=2, zorder=1)
    data_ax.plot(*decoder_curve.T, color=AUTOENCODER)
    mark(data_ax, observed_points, "o", DATA)
    linestyles = ["-", "-."]
    for point_name, point, posterior_density, linestyle in zip(
        POINT_NAMES, observed_points, posterior_densities, linestyles, strict=True
    ):
        annotate_point(data_ax, point_name, point, (-8, 9), fontweight="bold")
        posterior_ax.plot(
            z,
            posterior_density,
            color=DATA,
            linestyle=linestyle,
            linewidth=1.4,
            label=f"given {point_name}",
        )
    data_ax.set(xlabel="x₁", ylabel="x₂", aspect="equal", xlim=(-2.2, 2.2), ylim=(-0.8, 3))
    posterior_ax.set(xlabel="code z", ylabel="posterior density", xlim=(-2, 2))
    posterior_ax.legend(loc="upper left")
    return figure


class PosteriorFit(NamedTuple):
    """Training runs that fit a Gaussian q to the posterior of one point."""

    posterior: Array  #: the true density, shape (len(z),)
    fitted_densities: Array  #: each seed's final q, shape (seeds, len(z))
    elbos: Array  #: shape (steps, seeds)
    best_elbo: float  #: the largest ELBO of any Gaussian
    log_evidence: float


@styled
def plot_posterior_fits(z: Array, *fits: PosteriorFit) -> Figure:
    """Plot a row for each point: the fitted densities over ``z``, and the ELBO during training."""
    figure, axes = canvas(len(fits), 2, height=4.4, sharex="col")
    for point_name, (density_ax, elbo_ax), posterior_fit in zip(
        POINT_NAMES, axes, fits, strict=True
    ):
        density_ax.fill_between(z, posterior_fit.posterior, color=FAINT, label="posterior")
        fitted_density_lines = density_ax.plot(
            z, posterior_fit.fitted_densities.T, **RUN_LINE_STYLE
        )
        fitted_density_lines[0].set_label("fitted q")
        density_ax.set(ylabel="density", xlim=(-2, 2))
        density_ax.set_title(f"Point {point_name}", loc="left")
        elbo_ax.plot(posterior_fit.elbos, **RUN_LINE_STYLE)
        elbo_ax.axhline(posterior_fit.log_evidence, label="log p(x)", **BASELINE_LINE_STYLE)
        elbo_ax.axhline(posterior_fit.best_elbo, label="best Gaussian", **THEORY_LINE_STYLE)
        elbo_ax.set(
            ylabel="ELBO", ylim=(posterior_fit.log_evidence - 3, posterior_fit.log_evidence + 0.3)
        )
    axes[0, 0].legend(loc="upper left")
    axes[0, 1].legend(loc="lower right")
    axes[-1, 0].set_xlabel("code z")
    axes[-1, 1].set_xlabel("step")
    return figure


@styled
def plot_importance_weighted_bound_gaps(sample_counts: Array, gaps: Sequence[Array]) -> Figure:
    """Plot log p(x) − B_K against K. ``gaps`` has rows for the best Gaussian and for the prior."""
    figure, ax = canvas(height=2.7)
    series_styles = [
        ("q is the best Gaussian", "o-", AUTOENCODER),
        ("q is the prior", "s-", VARIANT),
    ]
    for proposal_gaps, (label, line_format, colour) in zip(gaps, series_styles, strict=True):
        ax.plot(sample_counts, proposal_gaps, line_format, color=colour, label=label)
    ax.axhline(np.log(2), label="log 2", **THEORY_LINE_STYLE)
    ax.set(xscale="log", xlabel="number of samples K", ylabel="gap (nats)", ylim=(-0.1, 3))
    ax.legend()
    return figure


@styled
def plot_aggregate_posterior(
    z: Array,
    component_densities: Array,
    prior_density: Array,
    training_points: Array,
    curves: Sequence[Array],
) -> Figure:
    """Plot the ``component_densities`` of q(z), shape (len(z), n), and the decoder's curve.

    ``curves`` holds the parabola, the conditional mean and the trained decoder, each (k, 2).
    """
    figure, (density_ax, curve_ax) = canvas(1, 2, height=2.9)
    density_ax.fill_between(z, component_densities.sum(axis=1), color=FAINT, label="q(z)")
    density_ax.plot(z, component_densities, **RUN_LINE_STYLE)
    density_ax.plot(z, prior_density, label="prior", **THEORY_LINE_STYLE)
    density_ax.set(xlabel="code z", ylabel="density")
    density_ax.legend(loc="upper left", handlelength=1.2)
    parabola, conditional_mean, decoder_curve = curves
    draw_reference_curve(curve_ax, parabola)
    curve_ax.plot(*decoder_curve.T, color=AUTOENCODER, label="trained")
    curve_ax.plot(*conditional_mean.T, label="conditional mean", **THEORY_LINE_STYLE)
    mark(curve_ax, training_points, "o", DATA)
    curve_ax.set(xlabel="x₁", ylabel="x₂", aspect="equal", xticks=[-1, 0, 1], ylim=(-0.15, 1.7))
    curve_ax.legend(loc="upper center")
    return figure
