"""Diagnostics for a report. Each ``find_`` function returns a note, or ``None`` if all is well."""

from statistics import median_low
from typing import Any

import numpy as np

from aebook.comparing.formatting import MAX_LISTED_ITEMS
from aebook.evaluation.cross_validation import CrossValidationPlan
from aebook.evaluation.table_names import format_column_name, format_row_name
from aebook.theory.arrays import Array
from aebook.theory.gains import Gain

#: A column dominates if its standard deviation exceeds the median of the others by this factor.
DOMINANT_STD_RATIO = 10
#: A code's standard deviation below this fraction of the rows' magnitude may be rounding error.
COLLAPSE_TOLERANCE = 4e-15
#: An outlier is further from its column's median than this multiple of the 5% to 95% range.
OUTLIER_THRESHOLD = 5
#: A column's outliers are reported if they hold more than this fraction of its variance.
MIN_OUTLIER_VARIANCE_FRACTION = 0.25
#: Duplicates are reported if they make up this fraction of the rows.
MIN_DUPLICATE_FRACTION = 0.1


def make_dominant_column_note(X: Any, x: Array) -> str | None:
    """Report a column of ``x``, some rows of the user's ``X``, that dominates the variance."""
    column_variances = (x - x[0]).var(axis=0)
    nonzero_variances = np.sort(column_variances[column_variances > 0])
    if len(nonzero_variances) < 2:
        return None
    max_variance = nonzero_variances[-1]
    if max_variance <= DOMINANT_STD_RATIO**2 * np.median(nonzero_variances[:-1]):
        return None
    return (
        f"Column {format_column_name(X, column_variances.argmax())} holds "
        f"{max_variance / nonzero_variances.sum():.1%} of the variance, so its units dominate the "
        "error and low-variance columns hardly count. To weight the columns equally, pass "
        "standardise=True."
    )


def compute_code_principal_stds(z: Array) -> Array:
    """Return the standard deviations of codes ``z``, (..., n, m), along their principal axes.

    >>> compute_code_principal_stds(np.array([[3.0, 4.0], [-3.0, -4.0]])).round(9)
    array([5., 0.])
    """
    centred_codes = z - z.mean(axis=-2, keepdims=True)
    return np.linalg.svd(centred_codes, compute_uv=False) / np.sqrt(z.shape[-2])


def make_code_collapse_note(z: Array, x: Array) -> str | None:
    """Report codes ``z``, (seeds, n, m), of rank below m at the precision of rows ``x``, (n, d)."""
    data_magnitude = np.linalg.norm(np.abs(x).max(axis=0)[np.ptp(x, axis=0) > 0])
    code_ranks = (compute_code_principal_stds(z) > COLLAPSE_TOLERANCE * data_magnitude).sum(axis=1)
    seed_count, _, m = z.shape
    if code_ranks.min() == m:
        return None
    return (
        f"The code has collapsed for {(code_ranks < m).sum()} of {seed_count} seeds: it varies in "
        f"as few as {code_ranks.min()} of its {m} directions. Try a smaller code_size, and look "
        "for constant or redundant columns."
    )


def make_no_better_than_mean_note(improvement_over_mean: Gain) -> str | None:
    """Report an autoencoder that is not significantly better than the mean."""
    if improvement_over_mean.verdict == "better":
        return None
    return (
        "The autoencoder is not significantly better than the mean of the training rows. The "
        "columns may be independent, the rows too few, or a few test rows outliers."
    )


def make_unseen_classes_note(y: Array, plan: CrossValidationPlan) -> str | None:
    """Report test rows whose class in ``y`` has no training row."""
    unseen_count = len(plan.test_indices) - _count_test_rows_with_training_label(y, plan)
    if not unseen_count:
        return None
    return (
        f"Some classes have no training row, so every probe misclassifies {unseen_count} of the "
        f"{len(plan.test_indices):,} test rows. Merge the rare classes, or collect more rows."
    )


def _count_test_rows_with_training_label(labels: Array, plan: CrossValidationPlan) -> int:
    return sum(
        np.isin(labels[split_indices.test], labels[split_indices.training]).sum()
        for split_indices in plan.splits
    )


def _compute_quantiles_without_extreme(column_values: Array) -> Array:
    """Return the 5%, 50% and 95% quantiles of a column, ignoring its most extreme value."""
    # A placeholder such as 999 can be frequent enough to shift a quantile. A frequent zero is
    # kept, since it is more often a true reading, such as that of an idle machine.
    extreme_value = column_values[np.abs(column_values - np.median(column_values)).argmax()]
    if extreme_value and np.ptp(column_values):
        column_values = column_values[column_values != extreme_value]
    return np.quantile(column_values, [0.05, 0.5, 0.95])


def make_outlier_entries_note(X: Any, x: Array, *, standardise: bool) -> str | None:
    """Report entries that dominate their column's variance. ``x`` is ``X`` as an array."""
    column_quantiles = [_compute_quantiles_without_extreme(column_values) for column_values in x.T]
    quantile_ranges = [
        upper_quantile - lower_quantile
        for lower_quantile, _, upper_quantile in column_quantiles
        if upper_quantile > lower_quantile
    ]
    # In shared units, a bright pixel on an image's dark border hardly affects the total error.
    min_range = 0 if standardise or not quantile_ranges else median_low(quantile_ranges)
    outlier_entries = []
    for column_index, (lower_quantile, median, upper_quantile) in enumerate(column_quantiles):
        if (
            lower_quantile == upper_quantile
        ):  # a rare category, or a pixel that is almost always zero
            continue
        scaled_deviations = np.abs(x[:, column_index] - median) / max(
            upper_quantile - lower_quantile, min_range
        )
        squared_deviations = np.square(scaled_deviations / scaled_deviations.max())
        outlier_row_indices = np.flatnonzero(scaled_deviations > OUTLIER_THRESHOLD)
        if (
            squared_deviations[outlier_row_indices].sum()
            > MIN_OUTLIER_VARIANCE_FRACTION * squared_deviations.sum()
        ):
            outlier_entries += [
                (-scaled_deviations[row_index], row_index, column_index)
                for row_index in outlier_row_indices
            ]
    if not outlier_entries:
        return None

    sentences = []
    for _, row_index, column_index in sorted(outlier_entries)[:MAX_LISTED_ITEMS]:
        lower_quantile, _, upper_quantile = column_quantiles[column_index]
        sentences.append(
            f"Row {format_row_name(X, row_index)}, column {format_column_name(X, column_index)}, "
            f"is {x[row_index, column_index]:g}, while most of that column lies between "
            f"{lower_quantile:.3g} and {upper_quantile:.3g}."
        )
    if len(outlier_entries) > MAX_LISTED_ITEMS:
        sentences.append(
            f"There are {len(outlier_entries) - MAX_LISTED_ITEMS:,} more such entries."
        )
    sentences.append(
        "One outlier can dominate a squared error. If it is a mistake, or a placeholder for a "
        "missing value, correct it and compare again."
    )
    return " ".join(sentences)


def make_duplicate_rows_note(plan: CrossValidationPlan) -> str | None:
    """Report duplicates that leak across the user's split, or a table with many duplicates."""
    test_row_count = len(plan.test_indices)
    leaked_row_count = _count_test_rows_with_training_label(plan.duplicate_groups, plan)
    if leaked_row_count >= MIN_DUPLICATE_FRACTION * test_row_count:
        return (
            f"{leaked_row_count:,} of the {test_row_count:,} test rows have a duplicate or "
            "near-duplicate among the training rows. Unless new rows will also repeat old ones, "
            "the autoencoder's test error is optimistic."
        )
    row_count, distinct_row_count = len(plan.duplicate_groups), plan.duplicate_groups.max() + 1
    if plan.has_user_groups or distinct_row_count > (1 - MIN_DUPLICATE_FRACTION) * row_count:
        return None
    return (
        f"The {row_count:,} rows are duplicates or near-duplicates of {distinct_row_count:,}. "
        "Duplicates were kept together, and count as one row in the confidence interval. If they "
        "are separate observations, pass groups=range(len(X))."
    )
