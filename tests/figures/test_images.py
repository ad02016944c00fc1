import numpy as np

from aebook.figures.images import IMAGE_PADDING, plot_image_rows
from aebook.figures.style import AUTOENCODER, PCA


def test_plot_image_rows_positions_each_image_and_colours_labels():
    images = np.arange(24).reshape(2, 3, 4)
    (ax,) = plot_image_rows(("a", PCA, images[0]), ("b", AUTOENCODER, images[1]), titles="xyz").axes
    padded_tiles = ax.images[0].get_array().reshape(2, 2 + 2 * IMAGE_PADDING, 3, -1)
    unpadded_slice = slice(IMAGE_PADDING, -IMAGE_PADDING)
    assert padded_tiles[1, unpadded_slice, 2, unpadded_slice].tolist() == [[20, 21], [22, 23]]
    row_label = ax.get_yticklabels()[1]
    assert (row_label.get_text(), row_label.get_color()) == ("b", AUTOENCODER)
