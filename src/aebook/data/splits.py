"""Training, validation and test splits that keep groups of rows together."""

from typing import Any, NamedTuple

import numpy as np

from aebook.theory.arrays import Array

__all__ = ["Labelled", "Split", "split"]

FOLD_COUNT = 5


class Split(NamedTuple):
    """Three arrays that share no row.

    >>> training, validation, test = split(range(10))
    >>> len(test)
    2
    """

    training: Array  #: the rows to fit
    validation: Array  #: the rows for choosing hyperparameters
    test: Array  #: the rows to be used once


class Labelled(NamedTuple):
    """Points and their labels, split alike.

    >>> from aebook.data.real import digits
    >>> x, y = digits()
    >>> y.test.shape
    (359,)
    """

    x: Split  #: each part has shape (n, d)
    y: Split  #: each part has shape (n,)


def split(
    rows: Any, seed: int = 0, *, validation: float = 0.2, test: float = 0.2, groups: Any = None
) -> Split:
    """Shuffle the rows and split them by these fractions; training gets the remainder.

    The order depends only on the seed, the groups and the number of rows, so points and labels
    that are split with the same arguments stay aligned.

    :param rows: anything with one entry a row, shape (n, ...).
    :param seed: fixes the shuffle.
    :param validation: the fraction for choosing hyperparameters.
    :param test: the fraction for the final measurement.
    :param groups: a label for each row, shape (n,). Rows that share one stay in one part, so the
        fractions are met only as nearly as whole groups allow.

    >>> [len(part) for part in split(range(10))]
    [6, 2, 2]
    >>> split(range(10), groups=list("aabbccddee")).test
    array([2, 3])
    """
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise ValueError(
            "the validation and test fractions must not be negative, and must add to less than 1; "
            f"got {validation} and {test}"
        )
    rows = np.asarray(rows)
    n = len(rows)
    validation_count, test_count = round(validation * n), round(test * n)
    training_count = n - validation_count - test_count
    if training_count < 1 or (validation and not validation_count) or (test and not test_count):
        raise ValueError(f"too few rows to split: {n} would leave a part empty")
    if groups is not None and np.shape(groups) != (n,):
        raise ValueError(f"expected a group for each of {n} rows; got shape {np.shape(groups)}")
    group_labels = np.arange(n) if groups is None else groups
    indices_by_part = _partition_row_indices_by_group(
        group_labels, [training_count, validation_count, test_count], np.random.default_rng(seed)
    )
    return Split(*(rows[part_indices] for part_indices in indices_by_part))


def make_group_kfold_splits(groups: Array, seed: int = 0) -> list[Split]:
    """Return five splits of the row indices, for ``groups`` of shape (n,).

    Each fold is the test set of one split, and the validation set of another.

    >>> [part.test.tolist() for part in make_group_kfold_splits(np.arange(5))]
    [[1], [0], [3], [4], [2]]
    """
    fold_size = max(1, round(len(groups) / FOLD_COUNT))
    target_sizes = [max(1, len(groups) - (FOLD_COUNT - 1) * fold_size)] + [fold_size] * (
        FOLD_COUNT - 1
    )
    indices_by_fold = _partition_row_indices_by_group(
        groups, target_sizes, np.random.default_rng(seed)
    )
    splits = []
    for split_number in range(FOLD_COUNT):
        *training_folds, validation_indices, test_indices = (
            indices_by_fold[-split_number:] + indices_by_fold[:-split_number]
        )
        splits.append(Split(np.concatenate(training_folds), validation_indices, test_indices))
    return splits


def _partition_row_indices_by_group(
    groups: Any, target_sizes: list[int], rng: np.random.Generator
) -> list[Array]:
    """Return row indices for parts of about ``target_sizes``, made of whole shuffled groups."""
    _, group_index_by_row, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    part_count = np.count_nonzero(target_sizes)
    if len(group_sizes) < part_count:
        raise ValueError(
            f"too few groups to split: {len(group_sizes)} cannot fill {part_count} parts"
        )
    group_order = rng.permutation(len(group_sizes))
    # A group that would overfill a held-out part by itself goes first, to training.
    group_order = group_order[
        np.argsort(group_sizes[group_order] <= min(filter(None, target_sizes)), kind="stable")
    ]
    cumulative_sizes, part_boundaries = np.append(0, np.cumsum(group_sizes[group_order])), [0]
    for part_index, target_size in enumerate(target_sizes[:-1]):
        assigned_row_count = cumulative_sizes[part_boundaries[-1]]
        nearest_boundary = np.abs(
            cumulative_sizes
            - assigned_row_count
            - (len(group_index_by_row) - assigned_row_count)
            * target_size
            / (sum(target_sizes[part_index:]) or 1)
        ).argmin()
        max_boundary = len(group_sizes) - np.count_nonzero(target_sizes[part_index + 1 :])
        part_boundaries.append(
            np.clip(nearest_boundary, part_boundaries[-1] + bool(target_size), max_boundary)
        )
    return np.split(
        np.argsort(np.argsort(group_order)[group_index_by_row], kind="stable"),
        cumulative_sizes[part_boundaries[1:]],
    )
