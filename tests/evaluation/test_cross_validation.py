import numpy as np
import pandas as pd
import pytest

from aebook.evaluation.cross_validation import make_cross_validation_plan

X = np.random.default_rng(0).normal(size=(100, 6))
ROW_INDICES = np.arange(100)


def test_make_cross_validation_plan_chooses_split_count_by_group_count():
    large_table = np.random.default_rng(1).normal(size=(1000, 6))
    plans = [
        make_cross_validation_plan(X, 0),
        make_cross_validation_plan(large_table, 0),
        make_cross_validation_plan(large_table, 0, groups=np.arange(1000) // 50),
    ]
    assert [len(plan.splits) for plan in plans] == [5, 1, 5]
    assert len(make_cross_validation_plan(large_table, 0, splits=3).splits) == 3


@pytest.mark.parametrize(
    "test_row_selector",
    [
        ROW_INDICES >= 80,
        pd.Series(ROW_INDICES >= 80, ROW_INDICES + 7),
        range(80, 100),
        slice(-20, None),
        -1 - ROW_INDICES[:20],
    ],
)
def test_make_cross_validation_plan_uses_given_test_rows_and_splits_rest_three_to_one(
    test_row_selector,
):
    (split_indices,) = make_cross_validation_plan(X, 0, test=test_row_selector).splits
    assert split_indices.test.tolist() == list(range(80, 100))
    assert sorted([*split_indices.training, *split_indices.validation]) == list(range(80))
    assert len(split_indices.training) == 60


def test_make_cross_validation_plan_accepts_date_groups_with_test_rows():
    date_by_row = pd.Series(pd.date_range("2020", periods=20).repeat(5))
    (split_indices,) = make_cross_validation_plan(
        X, 0, groups=date_by_row, test=slice(80, None)
    ).splits
    assert sum(date_by_row[part_indices].nunique() for part_indices in split_indices) == 20


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X, {"groups": [1, 2]}, r"each of 100 rows; got shape \(2,\)"),
        (X, {"groups": [*range(99), pd.NA]}, "group of row 99 is missing"),
        (X, {"groups": [np.nan, *"a" * 99]}, "group of row 0 is missing"),
        (X, {"groups": ROW_INDICES % 9}, "at least 10; got 9"),
        (X[ROW_INDICES % 4], {}, r"got 4.*groups=range"),
        (X, {"splits": 6}, "at most 5"),
        (X, {"splits": 2, "test": ROW_INDICES > 80}, "1 if test is given"),
        (X, {"test": X[:20]}, "concatenate the two"),
        (X, {"test": 0.2}, "must select rows"),
        (X, {"test": [5, 100]}, "does not match the 100 rows"),
        (X, {"test": [True, False]}, "does not match the 100 rows"),
        (X, {"test": []}, "selects 0 rows"),
        (X, {"test": ROW_INDICES > 10}, "leaves 11"),
        (X, {"test": ROW_INDICES > 80, "groups": ROW_INDICES // 5}, "test row 81 shares its group"),
    ],
)
def test_make_cross_validation_plan_rejects_impossible_split(x, options, message):
    with pytest.raises(ValueError, match=message):
        make_cross_validation_plan(x, 0, **options)
