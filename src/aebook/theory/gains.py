"""Paired confidence intervals for one model's improvement over another."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit
from scipy.stats import binom

from aebook.theory.arrays import Array

__all__ = ["Gain", "gain"]

CONFIDENCE = 0.95
#: A difference below this fraction of the losses is treated as rounding error.
ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Gain:
    """A model's improvement in mean loss over a baseline. All fields are in the loss's units.

    >>> Gain(mean=0.3, row_noise=0.2, seed_noise=0.0, margin=0.4).verdict
    'unclear'
    """

    mean: float  #: the baseline's mean loss minus the model's
    row_noise: float  #: the standard error from sampling the test rows
    seed_noise: float  #: the standard error across seeds, or across splits if there are several
    margin: float  #: the half-width of an approximate 95% confidence interval, from both

    @property
    def verdict(self) -> str:
        """``"better"`` or ``"worse"`` if the interval excludes zero, otherwise ``"unclear"``."""
        if abs(self.mean) <= self.margin:
            return "unclear"
        return "better" if self.mean > 0 else "worse"


def gain(
    baseline: Array, model: Array, *, groups: Array | None = None, splits: Array | None = None
) -> Gain:
    """Return a model's improvement over a baseline on the same rows, with a confidence interval.

    The variances from the rows and from training add, and Student's t with Welch's degrees of
    freedom gives the margin. Pass a deterministic model as a single seed. If every
    loss is 0 or 1, the margin is at least that of the exact paired test, which is McNemar's.

    :param baseline: one model's loss on each row, shape (n,).
    :param model: another's on the same rows, shape (seeds, n).
    :param groups: a label for each row, shape (n,). Rows that share one count as one draw.
    :param splits: for each row, which fit was tested on it, shape (n,). The training variance is
        then estimated across the splits, each of which has its own seeds.

    >>> gain([5, 6, 7], [[1, 2, 4], [1, 3, 3]]).verdict
    'better'
    """
    baseline, model = np.asarray(baseline, float), np.asarray(model, float)
    if model.ndim != 2 or model.shape[1:] != baseline.shape or not model.size or baseline.size < 2:
        raise ValueError(
            "expected losses of shapes (n,) and (seeds, n), with at least 2 rows and 1 seed; "
            f"got {baseline.shape} and {model.shape}"
        )
    if not (np.isfinite(baseline).all() and np.isfinite(model).all()):
        raise ValueError("a loss is NaN or infinite")
    group_index_by_row, split_index_by_row = (
        _encode_labels_as_integers(labels, len(baseline)) for labels in (groups, splits)
    )
    loss_scale = (
        float(max(abs(baseline).mean(), abs(model).mean())) or 1.0
    )  # so no square overflows
    improvements = (baseline - model) / loss_scale
    improvement_by_row, improvement_by_seed = improvements.mean(axis=0), improvements.mean(axis=1)
    if splits is not None and split_index_by_row.any():
        training_variance = _compute_jackknife_variance_and_dof(
            improvement_by_row, split_index_by_row
        )
    else:
        training_variance = _compute_jackknife_variance_and_dof(
            improvement_by_seed, np.arange(len(model))
        )
    variance_components, degrees_of_freedom = np.transpose(
        [
            _compute_jackknife_variance_and_dof(improvement_by_row, group_index_by_row),
            training_variance,
        ]
    )
    if not group_index_by_row.any():
        raise ValueError("groups puts all rows in one group; at least two are needed")
    margin = ROUNDING_TOLERANCE
    if total_variance := variance_components.sum():
        welch_degrees = 1 / ((variance_components / total_variance) ** 2 / degrees_of_freedom).sum()
        margin = max(margin, stdtrit(welch_degrees, (1 + CONFIDENCE) / 2) * np.sqrt(total_variance))
    if np.isin(baseline, (0, 1)).all() and np.isin(model, (0, 1)).all():
        group_error_differences = np.bincount(
            group_index_by_row, (baseline - model).sum(axis=0)
        ).astype(int)
        if group_error_differences.any():
            margin = max(
                margin,
                (_compute_sign_flip_critical_value(group_error_differences) + 0.5)
                / model.size
                / loss_scale,
            )
    return Gain(
        *(
            loss_scale * float(value)
            for value in (improvements.mean(), *np.sqrt(variance_components), margin)
        )
    )


def _encode_labels_as_integers(labels: Array | None, n: int) -> Array:
    """Return ``labels`` as integers from 0; with ``None``, each of the n rows gets its own."""
    if labels is None:
        return np.arange(n)
    if np.shape(labels) != (n,):
        raise ValueError(f"expected a label for each of {n} rows; got shape {np.shape(labels)}")
    return np.unique(labels, return_inverse=True)[1]


def _compute_jackknife_variance_and_dof(values: Array, group_indices: Array) -> tuple[float, int]:
    """Return the leave-one-group-out variance of the mean, and its degrees of freedom."""
    group_totals = np.bincount(group_indices, values - values.mean())
    if len(group_totals) == 1:
        return 0.0, 1
    leave_one_out_shifts = group_totals / (len(values) - np.bincount(group_indices))
    return float(leave_one_out_shifts.var() * (len(group_totals) - 1)), len(group_totals) - 1


def _compute_sign_flip_critical_value(group_differences: Array) -> int:
    """Return the two-sided sign-flip critical value for the sum of ``group_differences``."""
    positive_sum_pmf = np.ones(1)  # of the sum of the differences that get a positive sign
    for magnitude, group_count in zip(
        *np.unique(abs(group_differences[group_differences != 0]), return_counts=True), strict=True
    ):
        binomial_pmf = binom.pmf(np.arange(group_count + 1), group_count, 0.5)
        convolved_pmf = np.zeros(len(positive_sum_pmf) + group_count * magnitude)
        for positive_count in np.flatnonzero(binomial_pmf):
            convolved_pmf[
                positive_count * magnitude : positive_count * magnitude + len(positive_sum_pmf)
            ] += binomial_pmf[positive_count] * positive_sum_pmf
        positive_sum_pmf = convolved_pmf
    tail_length = np.searchsorted(np.cumsum(positive_sum_pmf), (1 - CONFIDENCE) / 2, side="right")
    return int(len(positive_sum_pmf) - 1 - 2 * tail_length)
