"""The best accuracy that any classifier can reach from a code."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

from aebook.theory.arrays import Array, as_points


def compute_max_label_accuracy_from_codes(codes: Array, labels: Array) -> Fraction:
    """Return the best accuracy on the (n,) ``labels`` of any function of the (n, m) ``codes``.

    Points with exactly the same code get the same prediction, at best their majority label.

    >>> compute_max_label_accuracy_from_codes([[1], [1], [2], [2]], ["a", "b", "b", "b"])
    Fraction(3, 4)
    """
    codes = as_points(codes)
    if np.shape(labels) != (len(codes),):
        raise ValueError(f"expected one label for each of {len(codes)} codes: {np.shape(labels)}")
    label_counts_by_code: dict[tuple, Counter] = defaultdict(Counter)
    for code, label in zip(codes, labels, strict=True):
        label_counts_by_code[tuple(code)][label] += 1
    return Fraction(
        sum(max(counts.values()) for counts in label_counts_by_code.values()), len(codes)
    )
