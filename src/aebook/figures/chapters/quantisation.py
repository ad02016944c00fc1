"""Figures for the chapter on quantisation and rate–distortion theory."""

from collections.abc import Mapping
from math import isqrt

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.explorable import Explorable, Slider, strokes, written
from aebook.figures.marks import (
    RUN_LINE_STYLE,
    RUN_MARKER_STYLE,
    SUBSCRIPT_DIGITS,
    draw_data_points_and_curve,
    mark,
    residuals,
)
from aebook.figures.style import (
    AUTOENCODER,
    BACKGROUND,
    CORRUPTED,
    FAINT,
    FOREGROUND,
    MUTED,
    PCA,
    THEORY_LINE_STYLE,
    canvas,
    styled,
)
from aebook.theory.arrays import Array


def _concatenate_images_horizontally(images: Array) -> Array:
    """Join flattened square images, shape (..., n, d), side by side."""
    side_length = isqrt(images.shape[-1])
    square_images = images.reshape(*images.shape[:-1], side_length, side_length)
    return np.concatenate(list(np.moveaxis(square_images, -3, 0)), axis=-1)


@styled
def plot_bit_allocation(
    bit_budgets: Array,
    start_index: int,
    images: Array,
    reconstructions: Array,
    mse: Array,
    bits: Array,
) -> Explorable:
    """Plot ``images`` at 32 bits per axis, at 8 bits per axis, and with the allocation ``bits``.

    Shapes: ``reconstructions`` (3, budgets, n, d), ``mse`` (3, budgets), ``bits`` (budgets, axes).
    """
    figure, (original_ax, *reconstruction_axes, bits_ax) = canvas(
        5, height=5.4, height_ratios=[1, 1, 1, 1, 1.6]
    )
    slider = Slider("Bits per image", written(bit_budgets, ".0f"), start_index)
    explorable = Explorable(figure, slider, hint="Raise the budget. Which axes get the new bits?")
    original_ax.imshow(
        _concatenate_images_horizontally(images), vmin=0, vmax=1, interpolation="none"
    )
    method_names = ["32 bits", "8 bits", "greedy"]
    for ax, method_name, image_frames, method_mse in zip(
        reconstruction_axes, method_names, reconstructions, mse, strict=True
    ):
        explorable.imshow(ax, _concatenate_images_horizontally(image_frames))
        explorable.read_out(f"MSE, {method_name}", written(method_mse, ".4f"))
    row_labels = ["original", "32 bits\nan axis", "8 bits\nan axis", "greedy"]
    for ax, label in zip([original_ax, *reconstruction_axes], row_labels, strict=True):
        ax.set(xticks=[], yticks=[])
        ax.set_ylabel(label, rotation=0, ha="right", va="center")
        ax.spines[:].set_visible(False)

    axis_numbers = np.arange(1, np.count_nonzero(bits[-1]) + 1)
    bar_tops = np.stack(np.broadcast_arrays(axis_numbers, bits[:, : len(axis_numbers)]), axis=-1)
    explorable.plot(bits_ax, strokes(bar_tops * [1, 0], bar_tops), color=PCA, linewidth=1.4)
    bits_ax.set(xlabel="principal axis", ylabel="bits", xlim=(0, len(axis_numbers) + 1))
    bits_ax.set(ylim=(0, bits.max() + 0.3), yticks=range(0, bits.max() + 1, 2))
    frame_titles = [
        f"{axis_bits.sum()} bits, allocated among {np.count_nonzero(axis_bits)} axes"
        for axis_bits in bits
    ]
    explorable.write(bits_ax.set_title(""), frame_titles)
    return explorable


@styled
def plot_optimal_codebooks_and_training_sse(
    x: Array, optimal_codes: Mapping[int, tuple[Array, float]], sse_histories: Array
) -> Figure:
    """Plot the optimal codewords for each K above training ``sse_histories``, (K, steps, seeds).

    ``optimal_codes`` maps K to the best reconstructions of ``x`` and their mean SSE.
    """
    figure, axes = canvas(2, len(optimal_codes), height=3.9, sharey="row", height_ratios=[1, 1.6])
    for (codeword_ax, sse_ax), K, sse_history in zip(
        axes.T, optimal_codes, sse_histories, strict=True
    ):
        x_hat, min_sse = optimal_codes[K]
        residuals(codeword_ax, x.astype(float), x_hat.astype(float))
        mark(codeword_ax, x_hat, "s", AUTOENCODER, mfc=BACKGROUND, markersize=10)
        draw_data_points_and_curve(codeword_ax, x)
        codeword_ax.set(title=f"K = {K}", xlabel="", ylabel="", yticks=[0, 1])
        codeword_ax.margins(0.12, 0.2)
        sse_ax.plot(sse_history, **RUN_LINE_STYLE)
        sse_ax.axhline(float(min_sse), **THEORY_LINE_STYLE)
        sse_ax.set(xlabel="step", ylim=(0, 0.9))
    axes[1, 0].set_ylabel("mean SSE")
    return figure


@styled
def plot_water_filling(variances: Array, levels: Array, bits: Array) -> Figure:
    """Plot ``variances`` at each of the water ``levels``, with ``bits``, shape (levels, d)."""
    figure, axes = canvas(1, len(levels), height=2.6, sharey=True)
    variance_labels = [f"λ{SUBSCRIPT_DIGITS[j]}" for j in range(len(variances))]
    for ax, water_level, axis_bits in zip(axes, levels, bits, strict=True):
        variance_bars = ax.bar(
            variance_labels, variances, 0.6, color=BACKGROUND, edgecolor=FOREGROUND
        )
        ax.bar(
            variance_labels,
            np.minimum(variances, water_level),
            0.6,
            color=FAINT,
            edgecolor=FOREGROUND,
        )
        bit_labels = [f"{bit_count:.1f}" if bit_count else "" for bit_count in axis_bits]
        ax.bar_label(variance_bars, bit_labels, padding=2, color=PCA)
        ax.axhline(water_level, **THEORY_LINE_STYLE)
        ax.set(
            title=f"τ = {water_level:g}: {axis_bits.sum():.1f} bits",
            ylim=(0, 1.15 * max(variances)),
        )
    axes[0].set_ylabel("variance")
    return figure


@styled
def plot_quantiser_gain_by_variance_ratio(predicted_curve: Array, measured_points: Array) -> Figure:
    """Plot ``measured_points``, pairs of λ/τ and gain, shape (n, 2), over ``predicted_curve``."""
    figure, ax = canvas(height=2.8)
    ax.plot(*predicted_curve.T, **THEORY_LINE_STYLE, label="water-filling")
    mark(ax, measured_points, "o", PCA, markersize=3, markeredgewidth=0, label="rounded images")
    ax.set(xscale="log", xlabel="variance ÷ level, λ/τ", ylabel="gain")
    ax.set_xticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    ax.legend(loc="lower right")
    return figure


@styled
def plot_rate_distortion_curves(
    gaussian_curve: Array,
    k_means_curve: Array,
    pca_curve: Array,
    block_dct_curve: Array,
    jpeg_curve: Array,
    learned_curve: Array,
) -> Figure:
    """Plot each codec's rate–distortion curve, given as pairs of bits and MSE, shape (n, 2)."""
    figure, ax = canvas(height=4)
    ax.plot(*jpeg_curve.T, "s-", color=CORRUPTED, markersize=5, label="JPEG, without its header")
    ax.plot(*block_dct_curve.T, "v:", color=MUTED, markersize=5, label="block DCT, our coder")
    ax.plot(*pca_curve.T, "^-.", color=PCA, markersize=5, label="PCA, our coder")
    ax.plot(*learned_curve.T, **RUN_MARKER_STYLE, color=AUTOENCODER, label="autoencoder, our coder")
    mark(ax, k_means_curve, "x", FOREGROUND, label="k-means")
    ax.plot(*gaussian_curve.T, **THEORY_LINE_STYLE, label="limit, if the images were Gaussian")
    ax.set(xscale="log", yscale="log", xlabel="bits per image", ylabel="test MSE")
    ax.set_xticks([10, 30, 100, 300, 1000], ["10", "30", "100", "300", "1,000"])
    ax.set_yticks([0.003, 0.01, 0.03], ["0.003", "0.01", "0.03"])
    ax.minorticks_off()
    ax.legend(loc="lower left")
    return figure
