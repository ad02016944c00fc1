"""Six image data sets on which the default fit is timed against the tutorial training loop."""

import numpy as np
from matplotlib import cbook, font_manager
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d

from aebook.data import real
from aebook.data.splits import Split, split


def sample_train_and_test_patches(images, strip_count, strip_width, patch_side, patch_counts):
    """Take training patches from the even vertical strips, and test patches from the odd ones.

    ``patch_counts`` has the number of training and of test patches in each strip.
    """
    training_and_test_patches = []
    for first_strip, patch_count in enumerate(patch_counts):
        patches = []
        for image in images:
            for strip_index in range(first_strip, strip_count, 2):
                strip = image[:, strip_width * strip_index : strip_width * (strip_index + 1)]
                patch_shape = patch_side, patch_side
                sampled_patches = extract_patches_2d(
                    strip, patch_shape, max_patches=patch_count, random_state=0
                )
                patches.append(sampled_patches.reshape(len(sampled_patches), -1))
        training_and_test_patches.append(np.concatenate(patches))
    training_patches, test_patches = training_and_test_patches
    return Split(training_patches, None, test_patches)


def load_photo_patches():
    """Return 8 × 8 colour patches of two photographs."""
    photos = [load_sample_image(name) / 255 for name in ("china.jpg", "flower.jpg")]
    return sample_train_and_test_patches(
        photos, strip_count=20, strip_width=32, patch_side=8, patch_counts=(400, 100)
    )


def load_terrain_patches():
    """Return 12 × 12 patches of Matplotlib's sample elevation map."""
    elevation = cbook.get_sample_data("jacksboro_fault_dem.npz")["elevation"].astype(float)
    elevation = (elevation - elevation.min()) / np.ptp(elevation)
    return sample_train_and_test_patches(
        [elevation], strip_count=10, strip_width=40, patch_side=12, patch_counts=(1600, 400)
    )


def make_blob_images():
    """Return noisy 16 × 16 images of a Gaussian blob of random position, width and brightness."""
    rng = np.random.default_rng(0)
    blob_parameters = rng.uniform([3, 3, 1, 0.5], [12, 12, 3, 1], (2000, 4))
    centre_row, centre_column, blob_width, brightness = blob_parameters.T[..., None]
    i, j = np.divmod(np.arange(256), 16)
    x = brightness * np.exp(
        -((i - centre_row) ** 2 + (j - centre_column) ** 2) / (2 * blob_width**2)
    )
    return split(np.clip(x + 0.03 * rng.standard_normal(x.shape), 0, 1))


def make_letter_images():
    """Return 20 × 20 images of capitals in three of Matplotlib's fonts, rotated and shifted."""
    rng = np.random.default_rng(0)
    font_names = ["DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono"]
    fonts = [ImageFont.truetype(font_manager.findfont(name), 16) for name in font_names]
    flattened_images = []
    for _ in range(10_000):
        letter_image = Image.new("L", (20, 20))
        letter, font = chr(rng.integers(65, 91)), fonts[rng.integers(3)]
        ImageDraw.Draw(letter_image).text((10, 10), letter, 255, font, "mm")
        pixel_shift = tuple(rng.uniform(-1.5, 1.5, 2))
        letter_image = letter_image.rotate(
            rng.uniform(-20, 20), Image.BILINEAR, translate=pixel_shift
        )
        flattened_images.append(np.ravel(letter_image) / 255)
    return split(flattened_images)


def load_cases():
    """Return each data set's name, its split, the tutorial loop's epochs and the code sizes."""
    return [
        ("digits", real.digits().x, 200, (2, 4, 8, 16, 32)),
        ("Fashion-MNIST", real.fashion().x, 30, (2, 8, 32)),
        ("photo patches", load_photo_patches(), 30, (2, 16)),
        ("blobs", make_blob_images(), 200, (4,)),
        ("terrain†", load_terrain_patches(), 30, (2, 16)),
        ("letters†", make_letter_images(), 30, (4, 16)),
    ]
