"""Arithmetic coding of quantised codes, and JPEG as a baseline."""

import io
from math import prod

import numpy as np
from PIL import Image

from aebook.theory.arrays import Array, as_points

MAX_SYMBOLS_PER_COLUMN = 4096
JPEG_START_OF_SCAN = 0xDA


class ArithmeticCoder:
    """Rounds codes to integers, and encodes each row as a bit string by arithmetic coding.

    The entropy model comes from ``training_codes``, shape (n, m): for each column, the range
    of its symbols, their counts, and the mean of the values that were rounded to each.

    >>> coder = ArithmeticCoder([[0.1], [-0.1], [0.3], [1.2]])
    >>> coder.encode([0.2]), coder.decode("01").round(1)
    ('01', array([0.1]))
    """

    def __init__(self, training_codes: Array) -> None:
        training_codes = as_points(training_codes)
        self.minimum, self.maximum = (
            training_codes.min(axis=0).round(),
            training_codes.max(axis=0).round(),
        )
        alphabet_sizes = self.maximum - self.minimum + 1
        if alphabet_sizes.max() > MAX_SYMBOLS_PER_COLUMN:
            raise ValueError(
                f"column {alphabet_sizes.argmax()} spans over {MAX_SYMBOLS_PER_COLUMN} integers; "
                "use a larger quantisation step"
            )
        #: The symbols of all the columns share one numbering, in which each column starts here.
        self.column_offsets = np.r_[0, alphabet_sizes.cumsum()].astype(int)[:-1]
        symbols = self.convert_to_symbols(training_codes).ravel()
        observed_counts = np.bincount(symbols)
        self.symbol_counts = observed_counts + 1  # so that an unseen symbol can still be encoded
        self.column_totals = np.add.reduceat(self.symbol_counts, self.column_offsets)
        integer_values = np.arange(len(observed_counts)) + np.repeat(
            self.minimum - self.column_offsets, alphabet_sizes.astype(int)
        )
        value_sums = np.bincount(symbols, training_codes.ravel())
        self.centroids = np.divide(
            value_sums, observed_counts, out=integer_values, where=observed_counts > 0
        )

    def convert_to_symbols(self, z: Array) -> Array:
        """Return the symbol of each entry of ``z``, (..., m), clipped to the training range."""
        if np.shape(z)[-1:] != self.minimum.shape or not np.isfinite(z).all():
            raise ValueError(
                f"z must hold finite codes of size {len(self.minimum)}; got shape {np.shape(z)}"
            )
        clipped_integers = np.round(z).clip(self.minimum, self.maximum)
        return (clipped_integers - self.minimum).astype(int) + self.column_offsets

    def quantise(self, z: Array) -> Array:
        """Return the result of encoding and then decoding each row of ``z``, shape (n, m)."""
        return self.centroids[self.convert_to_symbols(z)]

    def count_bits(self, z: Array) -> Array:
        """Return the encoded length of each row of ``z``, shape (n,), without encoding it."""
        log_counts = np.log2(self.symbol_counts)[self.convert_to_symbols(z)]
        information_bits = np.log2(self.column_totals).sum() - log_counts.sum(axis=-1)
        return (
            np.ceil(information_bits - 1e-9).astype(int) + 1
        )  # rounding must not raise an integer

    def encode(self, z: Array) -> str:
        """Return one code ``z``, shape (m,), as a prefix-free string of "0" and "1"."""
        # Each symbol narrows the interval [left, left + width) / denominator to its own fraction.
        interval_start, interval_width = 0, 1
        symbols = self.convert_to_symbols(z)
        for symbol, column_offset, column_total in zip(
            symbols, self.column_offsets, self.column_totals, strict=True
        ):
            interval_start = interval_start * int(column_total) + interval_width * int(
                self.symbol_counts[column_offset:symbol].sum()
            )
            interval_width *= int(self.symbol_counts[symbol])
        denominator = prod(self.column_totals.tolist())
        bit_count = ((denominator - 1) // interval_width).bit_length() + 1
        return format(
            ((2 * interval_start + interval_width) << bit_count) // (2 * denominator),
            f"0{bit_count}b",
        )

    def decode(self, bits: str) -> Array:
        """Return the quantised code, shape (m,), that ``bits`` encodes. Extra bits are ignored."""
        if not bits or set(bits) - {"0", "1"}:
            raise ValueError(f"bits must be a non-empty string of 0 and 1; got {bits[:20]!r}")
        numerator, denominator = int(bits, 2), 1 << len(bits)
        symbols = []
        for column_offset, column_total in zip(
            self.column_offsets, self.column_totals.tolist(), strict=True
        ):
            cumulative_counts = self.symbol_counts[column_offset:].cumsum()
            cumulative_position = numerator * column_total // denominator
            index_in_column = int(
                np.searchsorted(cumulative_counts, cumulative_position, side="right")
            )
            symbol_count = int(self.symbol_counts[column_offset + index_in_column])
            numerator = (
                numerator * column_total
                - (int(cumulative_counts[index_in_column]) - symbol_count) * denominator
            )
            denominator *= symbol_count
            symbols.append(column_offset + index_in_column)
        return self.centroids[symbols]


def compute_jpeg_bits_and_reconstruction(image: Array, quality: int) -> tuple[int, int, Array]:
    """Return the overhead bits and the payload bits of a JPEG file, and the decoded image.

    ``image`` has shape (rows, columns), with values from 0 to 1. The overhead is the header and
    the end marker, which are the same for all images of one size and ``quality``.
    """
    jpeg_buffer = io.BytesIO()
    Image.fromarray(np.round(255 * image).astype(np.uint8)).save(
        jpeg_buffer, "jpeg", quality=quality
    )
    jpeg_bytes = jpeg_buffer.getvalue()
    header_size, segment_marker = 2, None
    while (
        segment_marker != JPEG_START_OF_SCAN
    ):  # each segment starts with its marker and its length
        segment_marker = jpeg_bytes[header_size + 1]
        header_size += 2 + int.from_bytes(jpeg_bytes[header_size + 2 : header_size + 4])
    overhead_size = header_size + 2
    return (
        8 * overhead_size,
        8 * (len(jpeg_bytes) - overhead_size),
        np.asarray(Image.open(jpeg_buffer)) / 255,
    )
