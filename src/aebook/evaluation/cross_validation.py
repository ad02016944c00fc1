"""Grouped training, validation and test splits of a user's table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aebook.data.splits import FOLD_COUNT, Split, make_group_kfold_splits, split
from aebook.evaluation.duplicates import label_near_duplicate_groups
from aebook.evaluation.input_validation import is_missing
from aebook.evaluation.parameter_validation import check_integer_at_least
from aebook.theory.arrays import Array
from aebook.theory.gains import Gain, gain

MIN_ROWS = 30  #: fewer leave too few test rows to estimate a standard error
MIN_GROUPS = 10  #: two for each fold
MIN_GROUPS_FOR_SINGLE_SPLIT = 1000  #: with fewer, the result depends too much on the split


@dataclass(frozen=True)
class CrossValidationPlan:
    """Splits of a table's rows, with disjoint test sets."""

    splits: list[Split]  #: row indices
    groups: Array  #: a label for each row, shape (n,); no split divides rows with one label
    duplicate_groups: Array  #: a label for each row, shared with its duplicates; shape (n,)
    has_user_groups: bool  #: whether ``groups`` came from the user, instead of the duplicates

    @property
    def test_indices(self) -> Array:
        """The indices of the test rows, concatenated over the splits."""
        return np.concatenate([indices.test for indices in self.splits])

    def compute_improvement(
        self, baseline_losses: Array, model_losses: Array, mask: Array | slice = slice(None)
    ) -> Gain:
        """Return the improvement of a model over a baseline, with its confidence interval.

        The losses, of shapes (k,) and (seeds, k), follow ``test_indices``. ``mask`` selects among
        those k rows.
        """
        test_sizes = [len(indices.test) for indices in self.splits]
        fold_labels = np.repeat(np.arange(len(self.splits)), test_sizes)
        return gain(
            baseline_losses[mask],
            model_losses[:, mask],
            groups=self.groups[self.test_indices][mask],
            splits=fold_labels[mask],
        )


def make_cross_validation_plan(
    x: Array, seed: int, *, groups: Any = None, test: Any = None, splits: int | None = None
) -> CrossValidationPlan:
    """Split the rows of ``x``, shape (n, d). The options are those of :func:`aebook.compare`.

    >>> len(make_cross_validation_plan(np.arange(100.0)[:, None], seed=0).splits)
    5
    """
    n = len(x)
    if n < MIN_ROWS:
        raise ValueError(f"too few rows: a comparison needs at least {MIN_ROWS}; got {n}")
    if splits is not None:
        check_integer_at_least("splits", splits)
        if splits > (FOLD_COUNT if test is None else 1):
            raise ValueError(
                f"splits must be at most {FOLD_COUNT}, or 1 if test is given; got {splits}"
            )
    duplicate_groups = label_near_duplicate_groups(x)
    if not duplicate_groups.any():
        raise ValueError("every row is the same, so there is nothing to encode")
    has_user_groups = groups is not None
    group_labels = encode_group_labels(groups, n) if has_user_groups else duplicate_groups
    group_count = group_labels.max() + 1
    if group_count < MIN_GROUPS:
        requirement_message = f"a comparison needs at least {MIN_GROUPS}; got {group_count}"
        if has_user_groups:
            raise ValueError(f"too few groups: {requirement_message}")
        raise ValueError(
            f"too few distinct rows: {requirement_message}. If equal rows are separate "
            "observations, pass groups=range(len(X))"
        )
    if test is None:
        if splits is None:
            splits = FOLD_COUNT if group_count < MIN_GROUPS_FOR_SINGLE_SPLIT else 1
        row_splits = make_group_kfold_splits(group_labels, seed)[:splits]
    else:
        test_indices = _resolve_test_indices(test, n)
        row_splits = [
            _make_split_with_fixed_test_rows(test_indices, group_labels, seed, has_user_groups)
        ]
    return CrossValidationPlan(row_splits, group_labels, duplicate_groups, has_user_groups)


def encode_group_labels(groups: Any, n: int) -> Array:
    """Return the ``n`` labels in ``groups`` as 0, 1, …, in order of first appearance."""
    labels = np.asarray(groups, dtype=object)
    if labels.shape not in [(n,), (n, 1)]:
        raise ValueError(f"groups needs one label for each of {n} rows; got shape {labels.shape}")
    index_by_label: dict[Any, int] = {}
    for row_index, label in enumerate(labels.flat):
        if is_missing(label):
            raise ValueError(
                f"the group of row {row_index} is missing; give it one, or drop the row"
            )
        index_by_label.setdefault(label, len(index_by_label))
    return np.array([index_by_label[label] for label in labels.flat])


def _resolve_test_indices(test: Any, n: int) -> Array:
    """Return the sorted indices that a mask, indices or a slice selects from ``n`` rows."""
    if not isinstance(test, slice):
        test = np.asarray(test)
        if test.ndim != 1 or (test.size and test.dtype.kind not in "biu"):
            raise ValueError(
                "test must select rows of X: a boolean mask, integer indices or a slice. If the "
                "test rows are a second table, concatenate the two and pass its indices"
            )
        if not test.size:
            test = slice(0)
    try:
        return np.unique(np.arange(n)[test])
    except IndexError as error:
        raise ValueError(f"test does not match the {n} rows of X: {error}") from None


def _make_split_with_fixed_test_rows(
    test_indices: Array, groups: Array, seed: int, has_user_groups: bool
) -> Split:
    """Keep ``test_indices``, and split the other rows 3:1 into training and validation."""
    remaining_indices = np.setdiff1d(np.arange(len(groups)), test_indices)
    leaked_indices = test_indices[np.isin(groups[test_indices], groups[remaining_indices])]
    if has_user_groups and len(leaked_indices):
        raise ValueError(f"test row {leaked_indices[0]} shares its group with a row outside test")
    test_group_count = len(np.unique(groups[test_indices]))
    remaining_group_count = len(np.unique(groups[remaining_indices]))
    min_rows, min_groups = 0.8 * MIN_ROWS, MIN_GROUPS - 2
    if (
        test_group_count < 2
        or remaining_group_count < min_groups
        or len(remaining_indices) < min_rows
    ):
        raise ValueError(
            f"test selects {len(test_indices)} rows in {test_group_count} groups, and leaves "
            f"{len(remaining_indices)} in {remaining_group_count}; it must select at least 2 "
            f"groups, and leave {min_rows:.0f} rows in {min_groups}"
        )
    training_indices, validation_indices, _ = split(
        remaining_indices, seed, validation=0.25, test=0, groups=groups[remaining_indices]
    )
    return Split(training_indices, validation_indices, test_indices)
