"""An interactive map of a two-dimensional latent space and its decoded images."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from aebook.figures.explorable import Explorable, Slider, written
from aebook.figures.marks import mark
from aebook.figures.style import AUTOENCODER, BACKGROUND, HELD_OUT, MUTED, canvas, styled
from aebook.theory.arrays import Array

TILES_PER_SIDE = 6  # of the overview


@styled
def plot_latent_map(codes: Array, labels: Sequence[str], grid: Array, images: Array) -> Explorable:
    """Plot ``codes``, a ring that the reader moves among them, and the image decoded at the ring.

    ``codes`` has shape (n, 2), with n up to about 500, and ``labels`` names the class of each. The
    class of the code nearest the ring is highlighted. ``grid``, shape (a, b, 2), is evenly spaced
    and covers the map. ``images``, shape (a, b, rows, columns), holds its decoded images, from
    0 (white) to 1; the static figure has an overview of them. A side of 26 suits 28 × 28 images::

        z1, z2 = np.linspace(codes.min(axis=0), codes.max(axis=0), 26).T
        grid = np.stack(np.meshgrid(z1, z2, indexing="ij"), axis=-1)
        images = decode(grid.reshape(-1, 2)).reshape(26, 26, 28, 28)
        show("fig-latent-map", plot_latent_map(codes, labels, grid, images))
    """
    z1, z2 = grid[:, 0, 0], grid[0, :, 1]
    if (np.diff(z1) <= 0).any() or (np.diff(z2) <= 0).any():
        raise ValueError('grid must increase in z₁ on axis 0 and z₂ on axis 1: use indexing="ij"')
    if images.ndim != 4 or images.shape[:2] != grid.shape[:2]:
        raise ValueError(f"expected an image for each of {grid.shape[:2]}; got {images.shape}")
    figure, axes = canvas(2, 2, height=4.3, width_ratios=[2, 1])
    for ax in axes[:, 0]:
        ax.remove()
    map_ax = figure.add_subplot(axes[0, 1].get_gridspec()[:, 0])
    image_ax, overview_ax = axes[:, 1]

    class_by_code, grid_points = np.asarray(labels), grid.reshape(-1, 2)
    nearest_classes = class_by_code[KDTree(codes).query(grid_points)[1]]
    # The ring starts within the first class, where the decoder gives a recognisable image.
    first_class_codes: Array = codes[class_by_code == class_by_code[0]]
    median_code: Array = np.median(first_class_codes, axis=0)
    start_index = KDTree(grid_points).query(median_code)[1]
    z1_index, z2_index = divmod(int(start_index), len(z2))
    sliders = Slider("z₁", written(z1, ".2f"), z1_index), Slider("z₂", written(z2, ".2f"), z2_index)
    explorable = Explorable(
        figure, *sliders, hint="Drag the ring over the map, or use the sliders."
    )
    mark(map_ax, codes, "o", MUTED, markersize=2.5, markeredgewidth=0, zorder=1)
    class_names, class_sizes = np.unique(class_by_code, return_counts=True)
    highlighted_code_frames = np.full((len(grid_points), class_sizes.max(), 2), np.nan)
    for class_name, class_size in zip(class_names, class_sizes, strict=True):
        highlighted_code_frames[nearest_classes == class_name, :class_size] = codes[
            class_by_code == class_name
        ]
    explorable.mark(
        map_ax, highlighted_code_frames, "D", HELD_OUT, markersize=4, markeredgewidth=0, fit=False
    )
    explorable.write(
        map_ax.set_title("", color=HELD_OUT), [f"◆ {class_name}" for class_name in nearest_classes]
    )
    map_ax.update_datalim(grid_points)
    map_ax.margins(0.03)
    map_ax.set(xlabel="z₁", ylabel="z₂")

    explorable.imshow(image_ax, images.reshape(-1, *images.shape[2:]))
    image_ax.set_title("Decoded at the ring")
    _draw_decoded_image_mosaic(overview_ax, z1, z2, images)
    for ax in (image_ax, overview_ax):
        ax.set_axis_off()
    for ax, ring_size in [(map_ax, 15), (overview_ax, 11)]:
        for colour, ring_edge_width in [(BACKGROUND, 4.5), (AUTOENCODER, 2.2)]:
            ring_style = {
                "markersize": ring_size,
                "markeredgewidth": ring_edge_width,
                "mfc": "none",
                "fit": False,
            }
            explorable.mark(ax, grid_points[:, None], "o", colour, **ring_style)
        explorable.point(ax, z1, z2)
    explorable.read_out("Class of the nearest code", nearest_classes.tolist())
    return explorable


def _draw_decoded_image_mosaic(ax: Axes, z1: Array, z2: Array, images: Array) -> None:
    """Tile a subsample of ``images``, each centred on its code."""
    z1_indices, z2_indices = (
        np.linspace(0, len(z) - 1, TILES_PER_SIDE).round().astype(int) for z in (z1, z2)
    )
    mosaic_image = np.block([[images[i, j] for i in z1_indices] for j in z2_indices[::-1]])
    left_edge, bottom_edge = (z[0] - np.ptp(z) / (TILES_PER_SIDE - 1) / 2 for z in (z1, z2))
    mosaic_extent = left_edge, z1[-1] + z1[0] - left_edge, bottom_edge, z2[-1] + z2[0] - bottom_edge
    ax.imshow(
        mosaic_image, extent=mosaic_extent, aspect="auto", vmin=0, vmax=1, interpolation="none"
    )
    ax.set_box_aspect(1)
    ax.set_title("The whole map")
