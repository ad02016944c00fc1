"""Rows of small square images, to compare column by column."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
from matplotlib.figure import Figure

from aebook.figures.style import FIGURE_WIDTH, canvas, styled
from aebook.theory.arrays import Array

IMAGE_PADDING = 2  # blank pixels round each image
LABEL_WIDTH = 1.1  # inches for the row labels


@styled
def plot_image_rows(*rows: tuple[str, str, Array], titles: Sequence[str] = ()) -> Figure:
    """Plot ``rows``: each a label, its colour and images, shape (n, d), from 0 (white) to 1."""
    row_labels, label_colours, row_images = zip(*rows, strict=True)
    images = np.array(row_images)
    row_count, column_count, pixel_count = images.shape
    images = images.reshape(row_count, column_count, isqrt(pixel_count), isqrt(pixel_count))
    padded_images = np.pad(images, [(0,), (0,), (IMAGE_PADDING,), (IMAGE_PADDING,)])
    grid_height = (FIGURE_WIDTH - LABEL_WIDTH) * row_count / column_count
    figure, ax = canvas(height=grid_height + (0.3 if len(titles) else 0))
    figure.set_layout_engine("none")  # automatic layout clips the labels beside square pixels
    left_margin_fraction = LABEL_WIDTH / FIGURE_WIDTH
    ax.set_position(
        (left_margin_fraction, 0, 1 - left_margin_fraction, grid_height / figure.get_figheight())
    )
    mosaic_image = np.block([list(row) for row in padded_images])
    ax.imshow(
        mosaic_image, vmin=0, vmax=1, interpolation="none", extent=(0, column_count, row_count, 0)
    )
    ax.set_xticks(np.arange(len(titles)) + 0.5, titles, fontsize=9.5)
    ax.set_yticks(np.arange(row_count) + 0.5, row_labels)
    for tick_label, colour in zip(ax.get_yticklabels(), label_colours, strict=True):
        tick_label.set_color(colour)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    return figure
