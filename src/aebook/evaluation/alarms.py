"""A threshold for any anomaly score, with a guaranteed false alarm rate."""

from fractions import Fraction
from math import ceil
from numbers import Real
from typing import Any

import numpy as np

__all__ = ["threshold"]


def threshold(scores: Any, false_alarms: float = 0.05) -> float:
    """Return the anomaly score above which a row should be flagged.

    It is the k-th smallest of the n scores, for the least k with (n + 1 − k)/(n + 1) at most
    ``false_alarms``. A new row that is exchangeable with these exceeds it with at most that
    probability. The probability is over the draw of these rows too.

    :param scores: anomaly scores, shape (n,), of normal rows that the model has never seen.
    :param false_alarms: the fraction of normal rows that may be flagged.

    >>> from aebook.evaluation.alarms import threshold
    >>> threshold(range(1, 100), false_alarms=0.05)
    95.0
    """
    scores = np.asarray(scores, dtype=float)
    if scores.ndim != 1:
        raise ValueError(f"expected one anomaly score for each row; got shape {scores.shape}")
    if np.isnan(scores).any():
        raise ValueError(f"the anomaly score of row {np.isnan(scores).argmax()} is NaN")
    if not (isinstance(false_alarms, Real) and 0 < float(false_alarms) < 1):
        raise ValueError(f"false_alarms must be a fraction between 0 and 1; got {false_alarms!r}")
    false_alarm_rate = Fraction(str(false_alarms))  # exact, since 0.29 * 100 < 29 in floats
    threshold_rank = ceil((len(scores) + 1) * (1 - false_alarm_rate))
    if threshold_rank > len(scores):
        raise ValueError(
            f"too few rows: false_alarms={false_alarms} needs at least "
            f"{ceil(1 / false_alarm_rate) - 1:,}; got {len(scores):,}"
        )
    return float(np.sort(scores)[threshold_rank - 1])
