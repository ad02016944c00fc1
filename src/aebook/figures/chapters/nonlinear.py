"""Affine, quadratic and MLP decoders of the parabola."""

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.marks import draw_data_points_and_curve, mark
from aebook.figures.style import AUTOENCODER, PCA, VARIANT, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_affine_and_quadratic_decoders(
    training: Array, held_out: Array, pca_line: Array, affine_outputs: Array, quadratic_curve: Array
) -> Figure:
    """Plot ``affine_outputs``, (seeds, n, 2), on ``pca_line``, beside a quadratic decoder."""
    figure, (affine_ax, quadratic_ax) = canvas(1, 2, height=3.1, sharey=True)
    affine_ax.plot(*pca_line.astype(float).T, color=PCA, linestyle="-.", label="PCA")
    affine_output_points = affine_outputs.reshape(-1, 2)
    affine_ax.plot(
        *affine_output_points.T, "|", color=VARIANT, markersize=12, mew=2, label="affine decoder"
    )
    draw_data_points_and_curve(affine_ax, training, held_out)
    draw_data_points_and_curve(
        quadratic_ax, training, held_out, quadratic_curve, label="quadratic decoder"
    )
    affine_ax.set_title("Only the encoder is nonlinear")
    quadratic_ax.set(title="Only the decoder is nonlinear", ylabel="")
    lines_by_label = {
        line.get_label(): line for ax in (affine_ax, quadratic_ax) for line in ax.lines
    }
    figure.legend(lines_by_label.values(), lines_by_label, loc="outside lower center", ncols=3)
    return figure


@styled
def plot_decoder_curves_and_held_out_mse(
    training: Array, held_out: Array, decoder_curves: Array, held_out_mse: Array, pca_mse: float
) -> Figure:
    """Plot each seed's decoder curve, shape (seeds, p, 2), and its held-out MSE beside PCA's."""
    figure, (curve_ax, mse_ax) = canvas(1, 2, height=2.7, width_ratios=[5, 3])
    is_worse_than_pca = held_out_mse > pca_mse
    for decoder_curve in decoder_curves[~is_worse_than_pca]:
        curve_ax.plot(*decoder_curve.T, "-", color=AUTOENCODER, linewidth=0.7)
    for decoder_curve in decoder_curves[is_worse_than_pca]:
        curve_ax.plot(*decoder_curve.T, ":", color=VARIANT, linewidth=1.8)
    seed_mse_points = np.column_stack([range(len(held_out_mse)), held_out_mse])
    mark(mse_ax, seed_mse_points[~is_worse_than_pca], "o", AUTOENCODER, markersize=5)
    # A filled cross of this size blurs into a square, so use the thin marker.
    mark(
        mse_ax, seed_mse_points[is_worse_than_pca], "x", VARIANT, markersize=9, markeredgewidth=1.8
    )
    draw_data_points_and_curve(curve_ax, training, held_out)
    mse_ax.axhline(pca_mse, color=PCA, linestyle="-.")
    label_position = len(held_out_mse) - 1, pca_mse
    mse_ax.annotate(
        "PCA", label_position, (0, 5), textcoords="offset points", ha="right", color=PCA
    )
    mse_ax.set(xlabel="seed", ylabel="held-out MSE", yscale="log")
    mse_ax.yaxis.set_major_formatter("{x:g}")
    mse_ax.locator_params(axis="x", integer=True, nbins=5)
    return figure
