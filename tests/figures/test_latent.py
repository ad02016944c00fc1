"""The latent map shows the right image and class at each grid point."""

import io
import json
import re
from base64 import b64decode

import matplotlib.image
import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.figures.latent import plot_latent_map
from aebook.figures.style import render_svg

LATENT_GRID = np.stack(np.meshgrid([0, 1, 2], [10, 20], indexing="ij"), axis=-1).astype(float)
DECODED_IMAGES = np.random.default_rng(0).uniform(size=(3, 2, 4, 5))
CODES, LABELS = np.array([[2, 11], [0, 19], [0, 10], [2, 12]]), ["bag", "coat", "boot", "bag"]


@pytest.fixture(scope="module")
def latent_map_plot():
    return plot_latent_map(CODES, LABELS, LATENT_GRID, DECODED_IMAGES)


def test_plot_latent_map_static_figure_has_image_and_overview(latent_map_plot):
    image_ax, overview_ax, map_ax = latent_map_plot.figure.axes
    assert [slider.stops[slider.start] for slider in latent_map_plot.sliders] == ["2.00", "10.00"]
    assert_allclose(image_ax.images[0].get_array(), DECODED_IMAGES[2, 0])
    assert map_ax.get_title() == "◆ bag"
    overview_mosaic = overview_ax.images[0].get_array()
    assert_allclose(overview_mosaic[:4, :5], DECODED_IMAGES[0, -1])
    assert_allclose(overview_mosaic[-4:, -5:], DECODED_IMAGES[-1, 0])


def test_plot_latent_map_frames_have_matching_image_and_class(latent_map_plot):
    render_svg(latent_map_plot.figure)
    exported_json = json.loads(json.dumps(latent_map_plot.export("fig-map")))
    (svg_layer,) = (
        svg_layer for svg_layer in exported_json["layers"] if svg_layer["attribute"] == "viewBox"
    )
    sprite_sheet = matplotlib.image.imread(
        io.BytesIO(b64decode(re.search('64,(.*?)"', svg_layer["svg"])[1]))
    )
    for view_box, expected_image in zip(
        svg_layer["frames"], DECODED_IMAGES.reshape(-1, 4, 5), strict=True
    ):
        x, y, width, height = map(int, view_box.split())
        assert_allclose(1 - sprite_sheet[y : y + height, x : x + width], expected_image, atol=0.02)
    class_name_by_frame = latent_map_plot.readouts["Class of the nearest code"]
    assert [class_name_by_frame[0], class_name_by_frame[1], class_name_by_frame[4]] == [
        "boot",
        "coat",
        "bag",
    ]


def test_plot_latent_map_rejects_transposed_grid_and_flat_images():
    with pytest.raises(ValueError, match="indexing"):
        plot_latent_map(CODES, LABELS, LATENT_GRID.swapaxes(0, 1), DECODED_IMAGES.swapaxes(0, 1))
    with pytest.raises(ValueError, match="an image for each"):
        plot_latent_map(CODES, LABELS, LATENT_GRID, DECODED_IMAGES.reshape(3, 2, -1))
