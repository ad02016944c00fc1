"""Remake the subset: ``python -m aebook.data.fashion.recipe OUT [--source DIR]``."""

import argparse
import gzip
import hashlib
import lzma
from pathlib import Path

import numpy as np

from aebook.data.real import FASHION_SIZES
from aebook.theory.arrays import Array

#: Where Debian's dataset-fashion-mnist puts the four original files.
DEFAULT_SOURCE_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")


def read_label_and_pixel_rows(
    part_name: str, source_directory: Path = DEFAULT_SOURCE_DIRECTORY
) -> Array:
    """Read ``"train"`` or ``"t10k"`` as bytes, shape (n, 785): the label, then the pixels."""

    def read_idx_file(file_kind: str, header_size: int) -> Array:
        content = gzip.decompress(
            (source_directory / f"{part_name}-{file_kind}-ubyte.gz").read_bytes()
        )
        return np.frombuffer(content, np.uint8, offset=header_size)

    labels = read_idx_file("labels-idx1", 8)
    return np.column_stack([labels, read_idx_file("images-idx3", 16).reshape(len(labels), -1)])


def build_fashion_subset_bytes(source_directory: Path = DEFAULT_SOURCE_DIRECTORY) -> bytes:
    """Return the first rows of each original part, in their original order."""
    training_count, validation_count, test_count = FASHION_SIZES
    row_blocks = (
        read_label_and_pixel_rows("train", source_directory)[: training_count + validation_count],
        read_label_and_pixel_rows("t10k", source_directory)[:test_count],
    )
    return np.vstack(row_blocks).tobytes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the subset and print its checksum.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--source", type=Path, default=DEFAULT_SOURCE_DIRECTORY)
    arguments = parser.parse_args()
    content = build_fashion_subset_bytes(arguments.source)
    arguments.out.write_bytes(lzma.compress(content))
    print(hashlib.sha256(content).hexdigest())
