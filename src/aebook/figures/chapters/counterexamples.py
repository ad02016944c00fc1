"""Figures of what a low reconstruction error fails to show, for the chapter ``limits``."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import mark, residuals
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    DATA,
    HELD_OUT,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


@styled
def plot_circle_reconstruction(
    x: Array,
    decoder_curve: Array,
    worst_pair: tuple[Array, Array],
    angle_offsets: Array,
    sse: Array,
    lower_bound: float,
) -> Figure:
    """Plot one network's reconstruction of the circle, and each seed's SSE near its collision.

    ``worst_pair`` is a point and its reconstruction. ``sse`` has shape (seeds, angle_offsets),
    and ``angle_offsets`` are in degrees from the collision.
    """
    figure, (circle_ax, sse_ax) = canvas(1, 2, height=3.3)
    circle_ax.plot(*decoder_curve.T, color=AUTOENCODER)
    mark(circle_ax, x, "o", DATA, markersize=4.5, label="training point")
    worst_point, worst_reconstruction = worst_pair
    arrow_style = {"arrowstyle": "->", "color": MUTED, "shrinkA": 6, "shrinkB": 7, "linewidth": 1.4}
    circle_ax.annotate("", worst_reconstruction, worst_point, arrowprops=arrow_style)
    mark(circle_ax, worst_point[None], "D", HELD_OUT, markerfacecolor=BACKGROUND, label="new point")
    mark(circle_ax, worst_reconstruction[None], "s", AUTOENCODER, label="its reconstruction")
    circle_ax.set(xlabel="x₁", ylabel="x₂", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    sse_ax.plot(angle_offsets, sse.T, color=AUTOENCODER, linewidth=0.9)
    sse_ax.axhline(lower_bound, **THEORY_LINE_STYLE)
    sse_ax.text(angle_offsets[-1], lower_bound + 0.1, "lower\nbound", ha="right")
    sse_ax.set(xlabel="degrees from the missed point", ylabel="SSE")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def plot_code_and_sse_against_angle(
    angle_degrees: Array, codes: Array, sse: Array, collision: Array
) -> Figure:
    """Plot the code and the SSE against the angle. ``collision`` holds two (angle, code) rows."""
    figure, (code_ax, sse_ax) = canvas(1, 2, height=2.7, sharex=True)
    code_ax.plot(angle_degrees, codes)
    code_ax.plot(*collision.T, ":", color=MUTED)
    mark(code_ax, collision, "D", HELD_OUT, markerfacecolor=BACKGROUND)
    code_ax.annotate("one code", collision.mean(axis=0) - [0, 0.7], ha="center")
    sse_ax.plot(angle_degrees, sse)
    code_ax.set(xlabel="angle in degrees", ylabel="code z", xticks=range(0, 361, 90))
    sse_ax.set(xlabel="angle in degrees", ylabel="SSE")
    return figure


@styled
def plot_merged_classes_and_encoder_tilts(
    x: Array, labels: Array, x_hat: Array, steps: Array, tilts: Array
) -> Figure:
    """Plot two classes with the same reconstructions, and the encoders' tilts, (steps, seeds)."""
    figure, (data_ax, tilt_ax) = canvas(1, 2, height=2.9)
    data_ax.axhline(0, color=PCA)
    residuals(data_ax, x, x_hat)
    mark(data_ax, x_hat, "s", PCA, markerfacecolor=BACKGROUND)
    for class_mask, marker, class_label in [
        (labels > 0, "^", "label +"),
        (labels < 0, "v", "label −"),
    ]:
        mark(data_ax, x[class_mask], marker, DATA, markersize=7)
        data_ax.text(0, float(x[class_mask][0, 1]), class_label, ha="center", va="center")
    data_ax.set(xlabel="x₁", ylabel="x₂ (magnified)", ylim=(-2, 2), yticks=[-1, 0, 1])
    tilt_ax.plot(steps, tilts, color=AUTOENCODER, linewidth=1)
    tilt_ax.axhline(0, label="predicted limit", **THEORY_LINE_STYLE)
    tilt_ax.set(xlabel="step", ylabel="encoder's tilt in degrees")
    tilt_ax.legend()
    return figure


@styled
def plot_zero_error_anomalies(
    x: Array, anomalies: Array, pca_line: Array, parabola: Array
) -> Figure:
    """Plot the training points ``x`` with one anomaly on ``pca_line`` and one on ``parabola``."""
    figure, axes = canvas(1, 2, height=2.9)
    panel_specs = [("PCA", PCA, pca_line), ("quadratic autoencoder", AUTOENCODER, parabola)]
    for ax, anomaly, (title, colour, decoder_curve) in zip(
        axes, anomalies, panel_specs, strict=True
    ):
        ax.plot(*decoder_curve.astype(float).T, color=colour)
        mark(ax, x, "o", DATA, markersize=3.5, label="training points")
        mark(
            ax, anomaly[None], "D", HELD_OUT, markerfacecolor=BACKGROUND, label="anomaly, SSE zero"
        )
        ax.set(xlabel="x₁", ylabel="x₂", title=title)
    axes[0].set_ylim(-1, 2)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled
def plot_pca_projections_of_rescaled_data(
    data_by_title: Mapping[str, tuple[Array, Array]],
) -> Figure:
    """Plot two panels, each of points and their PCA reconstructions, both of shape (n, 2)."""
    figure, axes = canvas(1, 2, height=3.1, sharey=True)
    for ax, (title, (x, x_hat)) in zip(axes, data_by_title.items(), strict=True):
        ax.axline(*x_hat[:2].astype(float), color=PCA)
        residuals(ax, x, x_hat)
        mark(ax, x_hat, "s", PCA, markerfacecolor=BACKGROUND)
        mark(ax, x, "o", DATA)
        ax.set(xlabel="x₁", title=title, aspect="equal", xlim=(-1.3, 1.3))
    axes[0].margins(y=0.1)
    axes[0].set_ylabel("k·x₂")
    return figure


@styled
def plot_decoder_tilt_against_feature_scale(
    scale_factors: Array, tilts: Array, critical_scale: float
) -> Figure:
    """Plot the decoders' ``tilts``, (scale factors, seeds), over the step at ``critical_scale``."""
    figure, ax = canvas(height=2.6)
    step_function_scales = [scale_factors[0], critical_scale, critical_scale, scale_factors[-1]]
    ax.plot(step_function_scales, [0, 0, 90, 90], label="predicted", **THEORY_LINE_STYLE)
    scale_tilt_points = np.column_stack([np.repeat(scale_factors, tilts.shape[1]), tilts.ravel()])
    mark(ax, scale_tilt_points, "o", AUTOENCODER, label="trained")
    ax.set(xlabel="scale factor k", ylabel="tilt in degrees", yticks=[0, 45, 90])
    ax.legend(loc="upper left")
    return figure


@styled
def plot_cross_entropy_curves(
    steps: Array, losses: Mapping[str, Array], entropies: Array
) -> Figure:
    """Plot the ``losses``, each (steps, seeds), on two sets of images, with each set's entropy."""
    figure, ax = canvas(height=2.9)
    for (data_set_name, loss_history), entropy, colour in zip(
        losses.items(), entropies, [AUTOENCODER, VARIANT], strict=True
    ):
        ax.plot(steps, loss_history, color=colour, linewidth=1)
        entropy_line = ax.axhline(entropy, **THEORY_LINE_STYLE)
        ax.text(steps[-1], entropy + 0.03, data_set_name, color=colour, ha="right")
    ax.legend([entropy_line], ["entropy of the pixels"], loc="lower left")
    ax.set(xlabel="step", ylabel="cross-entropy per pixel", ylim=(0, None))
    return figure
