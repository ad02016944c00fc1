"""Figures of gradient descent on the quadratic autoencoder, and of errors below the noise floor."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aebook.figures.marks import draw_data_points_and_curve, mark, residuals
from aebook.figures.style import (
    AUTOENCODER,
    CORRUPTED,
    DATA,
    FAINT,
    FOREGROUND,
    MUTED,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array

_SUPERSCRIPT_TABLE = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _label_y_axis_with_powers_of_ten(ax: Axes) -> None:
    """Label a logarithmic y axis with Unicode powers of ten, because mathtext is slow."""
    ax.yaxis.set_major_formatter(
        lambda y, _: "10" + str(round(np.log10(y))).translate(_SUPERSCRIPT_TABLE)
    )
    ax.minorticks_off()


@styled
def plot_weight_trajectories_and_endpoints(
    trajectories: Array, predicted_endpoints: Array, valley_curve: Array
) -> Figure:
    """Plot ``trajectories``, shape (runs, steps, 2), in the (s, c) plane, highlighting the first.

    ``predicted_endpoints`` has shape (runs, 2), and ``valley_curve`` is the curve of zero loss.
    """
    figure, ax = canvas(height=3.9)
    ax.plot(*valley_curve.T, color=FAINT, linewidth=7, label="zero loss", zorder=0)
    for trajectory in trajectories[1:]:
        ax.plot(*trajectory.T, color=VARIANT, linewidth=1.3)
    ax.lines[-1].set_label("random initialisations")
    ax.plot(*trajectories[0].T, color=AUTOENCODER, linewidth=2.6, label="the first run")
    mark(ax, trajectories[:, 0], "s", MUTED, markersize=4, label="initial point")
    mark(ax, trajectories[:, -1], "o", AUTOENCODER, markersize=3, label="last step")
    mark(
        ax,
        predicted_endpoints,
        "o",
        FOREGROUND,
        markersize=10,
        markerfacecolor="none",
        label="predicted endpoint",
    )
    ax.set(xlabel="encoder weight s", ylabel="decoder weight c")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@styled
def plot_conserved_quantity(
    times: Array, terms: Mapping[str, Array], Q: Array, initial_Q: float
) -> Figure:
    """Plot ``Q`` and its named ``terms`` against ``times``, with ``initial_Q`` as a dashed line."""
    figure, ax = canvas(height=2.9)
    curve_specs = [
        (curve_label, curve_values, MUTED, 1.4) for curve_label, curve_values in terms.items()
    ]
    curve_specs.append(("Q", Q, AUTOENCODER, 3))
    for curve_label, curve_values, colour, line_width in curve_specs:
        ax.plot(times, curve_values, color=colour, linewidth=line_width)
        label_placement = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
        ax.annotate(curve_label, (times[-1], curve_values[-1]), color=colour, **label_placement)
    ax.plot(times[[0, -1]], [initial_Q, initial_Q], label="initial Q", **THEORY_LINE_STYLE)
    ax.set(xlabel="time τ = steps × step size", ylabel="value")
    ax.legend(loc="center right")
    return figure


@styled
def plot_descent_flow_gap_against_step_size(
    step_sizes: Array, measured_gaps: Array, predicted_gaps: Array
) -> Figure:
    """Plot the final s of gradient descent minus that of the flow, against ``step_sizes``."""
    figure, ax = canvas(height=2.7)
    ax.plot(
        [0, *step_sizes],
        [0, *predicted_gaps],
        label="predicted to first order",
        **THEORY_LINE_STYLE,
    )
    mark(
        ax, np.column_stack([step_sizes, measured_gaps]), "o", AUTOENCODER, label="gradient descent"
    )
    ax.set(xlabel="step size h", ylabel="final s minus the flow's", xticks=[0, *step_sizes])
    ax.xaxis.set_major_formatter("{x:g}")
    ax.legend()
    return figure


@styled
def plot_step_size_stability(
    step_sizes: tuple[float, float],
    losses: Array,
    final_s_values: Array,
    scales: Array,
    stability_limits: Array,
) -> Figure:
    """Plot the ``losses``, shape (2, steps), of a stable and an unstable run.

    The right panel shows ``stability_limits`` at the encoder scales ``scales``, and
    ``final_s_values``, which holds the last two values of s in each run.
    """
    figure, (loss_ax, limit_ax) = canvas(1, 2)
    limit_ax.fill_between(scales, stability_limits, 0.8, color=FAINT, linewidth=0)
    limit_ax.plot(scales, stability_limits, **THEORY_LINE_STYLE)
    run_styles = [(AUTOENCODER, "o", 0.45), (VARIANT, "s", 0.84)]
    for run_index, (colour, marker, label_y) in enumerate(run_styles):
        step_size = step_sizes[run_index]
        loss_ax.semilogy(losses[run_index], color=colour)
        loss_ax.text(
            0.66, label_y, f"h = {step_size:g}", color=colour, transform=loss_ax.transAxes, va="top"
        )
        limit_ax.plot(
            final_s_values[run_index], [step_size, step_size], color=colour, marker=marker
        )
    limit_ax.text(0.5, 0.9, "unstable", transform=limit_ax.transAxes, ha="center")
    loss_ax.set(xlabel="step", ylabel="loss (MSE per coordinate)")
    _label_y_axis_with_powers_of_ten(loss_ax)
    limit_ax.set(
        xlabel="s, along the valley", ylabel="step size h", xlim=scales[[0, -1]], ylim=(0.5, 0.8)
    )
    return figure


@styled
def plot_loss_stalled_by_float_rounding(
    steps: Array, losses: Array, predicted_losses: Array, stall_step: float
) -> Figure:
    """Plot ``losses`` and ``predicted_losses`` against ``steps``, shaded from ``stall_step`` on."""
    figure, ax = canvas(height=2.9)
    ax.axvspan(stall_step, steps[-1], color=FAINT, linewidth=0)
    ax.semilogy(steps, losses, color=AUTOENCODER, linewidth=3, label="torch, float64")
    ax.semilogy(steps, predicted_losses, label="exact arithmetic", **THEORY_LINE_STYLE)
    ax.text((stall_step + steps[-1]) / 2, losses[0], "lost to\nrounding", ha="center", va="top")
    _label_y_axis_with_powers_of_ten(ax)
    ax.set(xlabel="step", ylabel="loss (MSE per coordinate)", xlim=steps[[0, -1]])
    ax.legend(loc="lower left")
    return figure


@styled
def plot_reconstructions_by_encoder(
    x: Array, curve: Array, reconstructions: Mapping[str, Array]
) -> Figure:
    """Join the points ``x`` to their ``reconstructions`` on ``curve``, in two titled panels."""
    figure, axes = canvas(1, 2, height=2.6, sharey=True)
    for ax, (title, x_hat) in zip(axes, reconstructions.items(), strict=True):
        residuals(ax, x, x_hat)
        mark(ax, x, "o", CORRUPTED, markersize=3.5)
        draw_data_points_and_curve(ax, curve=curve)
        ax.set_title(title)
        ax.label_outer()
    return figure


@styled
def plot_errors_relative_to_noise_floor(
    sigma_grid: Array, projection_errors: Array, sigmas: Array, network_errors: Array
) -> Figure:
    """Plot the errors to the noisy input and to the clean point, divided by the noise floor.

    ``projection_errors`` has shape (2, sigma_grid) and ``network_errors`` (2, sigmas, seeds).
    """
    figure, axes = canvas(1, 2, height=3.3, sharey=True)
    panel_titles = ["to the noisy input", "to the clean point"]
    t_only_errors = [1, 0]
    jittered_sigmas = np.add.outer(sigmas, np.linspace(-0.008, 0.008, network_errors.shape[-1]))
    for target_index, ax in enumerate(axes):
        ax.axhline(t_only_errors[target_index], color=MUTED, label="t alone")
        ax.plot(
            sigma_grid, projection_errors[target_index], label="nearest point", **THEORY_LINE_STYLE
        )
        sigma_error_points = np.column_stack(
            [jittered_sigmas.ravel(), network_errors[target_index].ravel()]
        )
        mark(ax, sigma_error_points, "o", AUTOENCODER, markersize=3, label="trained networks")
        ax.set(xlabel="noise level σ", title=panel_titles[target_index])
    axes[0].set_ylabel("MSE per coordinate ÷ floor")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def plot_serpentine_curve_and_mse(
    x: Array,
    x_hat: Array,
    curve: Array,
    strip_counts: Array,
    expected_mse: Array,
    measured_mse: Array,
    noise_floor: float,
) -> Figure:
    """Plot the serpentine ``curve`` through the points ``x``, and its MSE against ``strip_counts``.

    ``measured_mse`` has shape (strip_counts, seeds).
    """
    figure, (curve_ax, error_ax) = canvas(1, 2)
    residuals(curve_ax, x, x_hat)
    mark(curve_ax, x, "o", CORRUPTED, markersize=3)
    draw_data_points_and_curve(curve_ax, curve=curve)
    curve_ax.margins(0.04)
    error_ax.axhline(noise_floor, color=MUTED)
    error_ax.annotate(
        "noise floor", (strip_counts[-1], noise_floor * 1.15), color=MUTED, ha="right"
    )
    error_ax.loglog(strip_counts, expected_mse, label="predicted", **THEORY_LINE_STYLE)
    count_mse_points = np.column_stack(
        [np.repeat(strip_counts, measured_mse.shape[1]), measured_mse.ravel()]
    )
    mark(error_ax, count_mse_points, "o", AUTOENCODER, markersize=4, label="measured")
    error_ax.set_xticks(strip_counts, map(str, strip_counts))
    error_ax.yaxis.set_major_formatter("{x:g}")
    error_ax.minorticks_off()
    error_ax.set(xlabel="number of strips K", ylabel="MSE per coordinate")
    error_ax.legend(loc="lower left")
    return figure


@styled
def plot_interpolating_polynomial_decoder(
    x: Array, decoded_curve: Array, parabola: Array
) -> Figure:
    """Plot the polynomial ``decoded_curve`` through the training points ``x``, and ``parabola``."""
    figure, ax = canvas(height=2.9)
    ax.plot(*parabola.T, ":", color=MUTED, label="parabola")
    ax.plot(*decoded_curve.T, color=AUTOENCODER, label="decoder")
    mark(ax, x, "o", DATA, label="training points")
    ax.set(xlabel="x₁, which is also the code", ylabel="x₂")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
