"""The area under the ROC curve of an anomaly score."""

import numpy as np

from aebook.theory.arrays import Array

__all__ = ["auc"]


def auc(normal: Array, anomalous: Array) -> float:
    """Return the fraction of pairs in which the anomaly scores higher. A tie counts as half.

    :param normal: the anomaly score of each normal input, shape (n,).
    :param anomalous: that of each anomaly, shape (k,).

    >>> auc([1, 3], [2, 4])
    0.75
    """
    if np.ndim(normal) != 1 or np.ndim(anomalous) != 1 or not (len(normal) and len(anomalous)):
        raise ValueError("normal and anomalous must be non-empty one-dimensional arrays")
    if np.isnan(normal).any() or np.isnan(anomalous).any():
        raise ValueError("normal and anomalous must not contain NaN")
    sorted_normal = np.sort(normal)
    count_below = np.searchsorted(sorted_normal, anomalous)
    count_at_most = np.searchsorted(sorted_normal, anomalous, side="right")
    return float(np.mean(count_below + count_at_most) / (2 * len(sorted_normal)))
