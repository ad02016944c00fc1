"""Two sets of labelled images, with pixels between 0 and 1. Nothing is downloaded."""

import hashlib
import lzma
from pathlib import Path

import numpy as np
lazy from sklearn.datasets import load_digits

from aebook.data.splits import Labelled, Split, split

__all__ = ["digits", "fashion"]

FASHION_FILE = Path(__file__).parent / "fashion" / "subset.xz"
FASHION_SHA256 = "1b734cc285da26856d2511ce7ec0e1e31cf6a2fc7976750229210e28d2d99796"
FASHION_SIZES = (8000, 2000, 2000)
#: The name of each Fashion-MNIST label.
FASHION_CLASSES = (
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "trainer",
    "bag",
    "ankle boot",
)


def digits() -> Labelled:
    """Load scikit-learn's handwritten digits, 8 × 8 pixels, in one fixed split.

    >>> [part.shape for part in digits().x]
    [(1079, 64), (359, 64), (359, 64)]
    """
    x, y = load_digits(return_X_y=True)
    return Labelled(split(x / 16), split(y))


def fashion() -> Labelled:
    """Load part of Zalando's Fashion-MNIST, 28 × 28 pixels: 8,000, 2,000 and 2,000 images.

    The test images come from the original test set. The credit, licence and recipe are in the
    directory ``aebook/data/fashion``.

    >>> fashion().x.training.shape
    (8000, 784)
    """
    try:
        decompressed_bytes = lzma.decompress(FASHION_FILE.read_bytes())
    except lzma.LZMAError:
        decompressed_bytes = b""
    if hashlib.sha256(decompressed_bytes).hexdigest() != FASHION_SHA256:
        raise OSError(f"{FASHION_FILE} does not match its checksum; reinstall aebook")
    labelled_rows = np.frombuffer(decompressed_bytes, np.uint8).reshape(sum(FASHION_SIZES), -1)
    rows_by_part = np.split(labelled_rows, np.cumsum(FASHION_SIZES[:-1]))
    return Labelled(
        Split(*(part_rows[:, 1:] / 255 for part_rows in rows_by_part)),
        Split(*(part_rows[:, 0].astype(int) for part_rows in rows_by_part)),
    )
