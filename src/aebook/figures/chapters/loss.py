"""The best decoder, the noise floor and an overfitted decoder, all on the parabola."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, written
from aebook.figures.marks import (
    draw_data_points_and_curve,
    draw_reference_curve,
    mark,
    residuals,
)
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    HELD_OUT,
    THEORY_LINE_STYLE,
    VARIANT,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


@styled
def plot_conditional_means(x: Array, conditional_means: Array, parabola: Array) -> Figure:
    """Join each point of ``x``, shape (n, 2), to the mean of the points that share its code."""
    figure, ax = canvas(height=2.6)
    draw_reference_curve(ax, parabola)
    residuals(ax, x, conditional_means)
    draw_data_points_and_curve(ax, x)
    mark(
        ax,
        conditional_means,
        "s",
        AUTOENCODER,
        markersize=11,
        fillstyle="none",
        label="best reconstruction",
    )
    figure.legend(loc="outside upper center", ncols=2)
    return figure


class NoiseSweep(NamedTuple):
    """One model trained at each of k noise levels."""

    sigmas: Array  #: the noise's standard deviations, shape (k,)
    test_points: Array  #: a sample of each model's test points, shape (k, n, 2)
    curves: Array  #: each decoder's curve, shape (k, p, 2)
    test_mse: Array  #: shape (k,)
    floors: Array  #: the noise floor σ²/2, shape (k,)


@styled
def plot_noise_floor(
    sweep: NoiseSweep, initial_frame: int, mse_by_sigma: dict[float, Array]
) -> Explorable:
    """Plot one model among its test points, beside the test MSE and the noise floor against σ.

    The slider starts at ``sweep.sigmas[initial_frame]``. ``mse_by_sigma`` holds every seed's test
    MSE at a few values of σ.
    """
    figure, (data_ax, mse_ax) = canvas(1, 2, height=3.2)
    sigma_labels = written(sweep.sigmas, ".2f")
    hint = "Raise σ with the slider, or drag along the floor. Each σ has its own trained model."
    explorable = Explorable(figure, Slider("Noise σ", sigma_labels, initial_frame), hint=hint)
    explorable.mark(
        data_ax,
        sweep.test_points,
        "D",
        HELD_OUT,
        markersize=3,
        markeredgewidth=0.7,
        mfc=BACKGROUND,
        zorder=1,
    )
    explorable.plot(data_ax, sweep.curves, color=AUTOENCODER)
    explorable.write(data_ax.set_title(""), [f"New points, σ = {sigma}" for sigma in sigma_labels])
    draw_data_points_and_curve(data_ax)
    data_ax.set_yticks([0, 1])
    data_ax.margins(0.08, 0.03)
    sigma_mse_points = np.array(
        [(sigma, mse) for sigma, seed_mse in mse_by_sigma.items() for mse in seed_mse]
    )
    mark(
        mse_ax,
        sigma_mse_points,
        "_",
        AUTOENCODER,
        markersize=11,
        markeredgewidth=1,
        label="trained models",
    )
    mse_ax.plot(sweep.sigmas, sweep.floors, label="floor σ²/2", **THEORY_LINE_STYLE)
    marker_frames = np.c_[sweep.sigmas, sweep.test_mse][:, None]
    explorable.mark(
        mse_ax, marker_frames, "s", AUTOENCODER, mfc=BACKGROUND, label="the model shown"
    )
    explorable.point(mse_ax, sweep.sigmas)
    mse_ax.set(xlabel="noise σ", ylabel="MSE on new points", xlim=0)
    mse_ax.legend(loc="upper left")
    # Significant digits, since the errors span more than two powers of ten.
    explorable.read_out("MSE on new points", written(sweep.test_mse, "#.4g"))
    explorable.read_out("Floor σ²/2", written(sweep.floors, "#.4g"))
    return explorable


@styled
def plot_two_interpolating_decoder_curves(
    training: Array, held_out: Array, parabola: Array, wavy_curve: Array
) -> Figure:
    """Plot two decoders' curves, each (p, 2), that pass through the same ``training`` points."""
    figure, ax = canvas(height=3.2)
    ax.plot(*wavy_curve.T, color=VARIANT, linestyle="-.", label="wavy decoder")
    draw_data_points_and_curve(ax, training, held_out, parabola, label="parabola")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
