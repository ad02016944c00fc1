"""The slider shifts the image, and the displayed errors match the displayed images."""

import io
from base64 import b64decode

import numpy as np
from numpy.testing import assert_allclose
from PIL import Image

from aebook.data.real import fashion


def read_visible_sprite_darkness(viewport):
    """Return the visible part of a sprite sheet, from 0 (white) to 1."""
    png = b64decode(viewport.locator("image").get_attribute("href").partition(",")[2])
    left, top, width, height = map(int, viewport.get_attribute("viewBox").split())
    sprite_sheet = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    return 1 - sprite_sheet[top : top + height, left : left + width] / 255


def test_shift_figure_shows_equivariance_of_convolutional_model(open_page, site):
    fashion_data = fashion()
    trousers_image = fashion_data.x.test[fashion_data.y.test == 1][0].reshape(28, 28)
    figure = open_page((site / "book" / "images.html").as_uri()).locator("#fig-images-shift")
    figure.scroll_into_view_if_needed()
    slider, errors_by_shift = figure.get_by_role("slider"), {}
    for pixel_shift in (0, 4, 6, 8):
        slider.fill(str(pixel_shift))
        assert slider.get_attribute("aria-valuetext") == str(pixel_shift)
        displayed_input, *displayed_reconstructions = map(
            read_visible_sprite_darkness, figure.locator("svg.moving").all()
        )
        shifted_input = np.roll(trousers_image, pixel_shift, axis=1)
        assert_allclose(displayed_input, shifted_input, atol=0.025)  # sprites have 32 grey levels
        errors_by_shift[pixel_shift] = [
            np.square(reconstruction - shifted_input).mean()
            for reconstruction in displayed_reconstructions
        ]
        displayed_errors = [float(text) for text in figure.locator("output b").all_text_contents()]
        assert_allclose(displayed_errors, errors_by_shift[pixel_shift], atol=0.002)
    unshifted_errors = errors_by_shift.pop(0)
    for dense_error, convolutional_error in errors_by_shift.values():
        assert dense_error > 1.5 * convolutional_error
        assert dense_error > 2 * unshifted_errors[0]
