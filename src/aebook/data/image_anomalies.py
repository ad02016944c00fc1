"""Anomalies made from ordinary images."""

from math import isqrt

from scipy.ndimage import uniform_filter

from aebook.theory.arrays import Array


def make_corrupted_images_by_kind(x: Array) -> dict[str, Array]:
    """Return four corrupted copies of the square images ``x``, shape (n, d), with pixels in [0, 1].

    Blurring takes the mean of each 3 × 3 block, and fading halves every pixel.
    """
    side_length = isqrt(x.shape[1])
    images = x.reshape(len(x), side_length, side_length)
    return {
        "negative": 1 - x,
        "upside down": images[:, ::-1].reshape(x.shape),
        "blurred": uniform_filter(images, 3, axes=(1, 2)).reshape(x.shape),
        "faded": x / 2,
    }
