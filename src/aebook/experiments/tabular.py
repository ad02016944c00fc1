"""Anomaly detection on a table, and oracles for its statistics, for the chapter ``your-data``."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import permutations
from math import comb

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist

from aebook.evaluation.alarms import threshold
from aebook.evaluation.errors import sse_of
from aebook.theory import pca
from aebook.theory.arrays import Array
from aebook.theory.gains import CONFIDENCE, gain


def make_swapped_and_shifted_anomalies(
    x: Array, rng: np.random.Generator, shift: float
) -> dict[str, Array]:
    """Return two corrupted copies, shape (d n, d), of the standardised rows ``x``, shape (n, d).

    Block j of n rows has column j corrupted. In "swapped" the entry comes from another row, so it
    is normal by itself. In "shifted" it moves up or down by ``shift``.
    """
    n, d = x.shape
    repeated_rows, is_corrupted = np.tile(x, (d, 1)), np.eye(d, dtype=bool).repeat(n, axis=0)
    donor_indices = (np.tile(np.arange(n), d) + rng.integers(1, n, n * d)) % n
    return {
        "swapped": np.where(is_corrupted, x[donor_indices], repeated_rows),
        "shifted": repeated_rows + is_corrupted * rng.choice([-shift, shift], (n * d, 1)),
    }


def fit_baseline_anomaly_score_functions(
    x_train: Array, m: int
) -> dict[str, Callable[[Array], Array]]:
    """Return anomaly scores that need no network. Each maps standardised rows, (n, d), to (n,)."""
    pca_model, precision_matrix = pca.fit(x_train, m), np.linalg.inv(pca.covariance(x_train))
    return {
        "PCA": lambda x: sse_of(pca_model.reconstruct, x),
        "Mahalanobis": lambda x: cdist(x, pca_model.mean[None], "mahalanobis", VI=precision_matrix)[
            :, 0
        ],
        "nearest row": lambda x: cdist(x, x_train).min(axis=1),
        "largest entry": lambda x: np.abs(x - pca_model.mean).max(axis=1),
    }


def compute_exact_false_alarm_probability(scores: Sequence[float], k: int) -> Fraction:
    """Return the fraction of orders of ``scores`` whose last exceeds the ``k``-th least other."""
    score_permutations = list(permutations(scores))
    flag_count = sum(
        last_score > sorted(other_scores)[k - 1] for *other_scores, last_score in score_permutations
    )
    return Fraction(flag_count, len(score_permutations))


def simulate_false_alarm_rates(
    scores: Array, calibration_size: int, target_rate: float, rng: np.random.Generator
) -> Array:
    """Return the false-alarm rate under each of 2,000 random splits of the normal ``scores``.

    In each split, ``calibration_size`` scores set the threshold and the others are tested.
    """
    false_alarm_rates = []
    for shuffled_scores in rng.permuted(np.tile(scores, (2000, 1)), axis=1):
        calibration_scores, test_scores = np.split(shuffled_scores, [calibration_size])
        false_alarm_rates.append((test_scores > threshold(calibration_scores, target_rate)).mean())
    return np.array(false_alarm_rates)


def compute_mcnemar_p_value(minority_count: int, majority_count: int) -> Fraction:
    """Return the exact two-sided p-value for two unequal counts of discordant pairs."""
    pair_count = minority_count + majority_count
    tail_outcome_count = sum(
        comb(pair_count, success_count) for success_count in range(minority_count + 1)
    )
    return Fraction(2 * tail_outcome_count, 2**pair_count)


def bind_margin_of_error_symbols(improvements: Array) -> dict[str, float]:
    """Return the margin M of ``gain``, with SciPy's standard errors and Welch's t quantile.

    ``improvements`` has shape (fits, rows). The keys are the symbols of the chapter's equation.
    """
    row_means, fit_means = improvements.mean(axis=0), improvements.mean(axis=1)
    degrees_of_freedom = stats.ttest_ind(row_means, fit_means, equal_var=False).df
    return {
        "M": gain(np.zeros(len(row_means)), -improvements).margin,
        "t": stats.t.ppf((1 + CONFIDENCE) / 2, degrees_of_freedom),
        "s_rows": stats.sem(row_means),
        "s_fits": stats.sem(fit_means),
    }
