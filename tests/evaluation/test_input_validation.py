import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from aebook.evaluation.input_validation import validate_table

VALID_ROWS = [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    "X",
    [
        VALID_ROWS,
        np.uint8(VALID_ROWS),
        np.bool_(VALID_ROWS),
        csr_array(VALID_ROWS),
        np.array(VALID_ROWS, dtype=object),
        pd.DataFrame(VALID_ROWS, dtype="Int64"),
        pd.DataFrame(VALID_ROWS).astype({0: bool, 1: float}),
    ],
)
def test_validate_table_converts_to_float64(X):
    assert validate_table(X).dtype == np.float64
    assert validate_table(X, column_count=2).tolist() == VALID_ROWS


@pytest.mark.parametrize(
    "X, message",
    [
        ([[1, 2], [3, np.nan]], "row 1, column 1, is NaN"),
        ([[1, 2], [None, 4]], "row 1, column 0, is NaN"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([pd.NA, 1])}), "row 0, column 'b', is NaN"),
        (np.ma.masked_equal(VALID_ROWS, 0), "row 1, column 0, is NaN"),
        ([[1, -np.inf]], "row 0, column 1, is infinite"),
        ([[1, -1e200]], r"is -1e\+200, beyond the limit"),
        ([[1, "2"]], "column 1 holds text, such as '2'"),
        (pd.DataFrame({"mass": [1.0], "name": ["Ada"]}), "column 'name' holds text"),
        (pd.DataFrame({"a": [1], "day": pd.to_datetime(["2020"])}), "column 'day' holds dates"),
        (np.zeros((2, 2), "datetime64[ns]"), "holds dates"),
        ([[1, 2], [3]], "rows 0 and 1 have different lengths"),
        ([1, 2, 3], r"got shape \(3,\)"),
        (np.zeros((5, 8, 8)), r"got shape \(5, 8, 8\)"),
        (np.zeros((0, 3)), "no rows"),
        ([], "no rows"),
        (pd.DataFrame({"a": ["x"], "b": [np.nan]}).dropna(), "no rows"),
        (pd.DataFrame({"a": [1, pd.NA]}, dtype=object), "row 1, column 'a', is NaN"),
        (pd.DataFrame({"a": [1, None]}, index=["p", "q"]), r"row 1 \(index q\), column 'a'"),
        (csr_array([[0, np.nan]]), "row 0, column 1, is NaN"),
        (csr_array((10**6, 10**6)), "exceeds the limit"),
        ([[1, 10**400]], "column 1: int too large"),
        ([[1j]], "Complex"),
        (np.broadcast_to(0.0, (10**8 + 1, 1)), "limit of 100,000,000 entries"),
    ],
)
def test_validate_table_names_cause_of_error(X, message):
    with pytest.raises(ValueError, match=message):
        validate_table(X)


def test_validate_table_lists_all_problems_by_column():
    dataframe = pd.DataFrame(
        {
            "id": ["a", "b", None],
            "fine": [1, 2, 3],
            "mass": [np.inf, np.nan, np.nan],
            "day": pd.to_datetime(["2020", "2021", "2022"]),
        }
    )
    with pytest.raises(ValueError) as exception_info:
        validate_table(dataframe, column_count=3)
    expected_line_prefixes = [
        "the table has 6 problems:",
        "- expected 3 columns; got 4",
        "- column 'id' holds text, such as 'a' in row 0",
        "- row 2, column 'id', is NaN;",
        "- row 0, column 'mass', is infinite",
        "- row 1, column 'mass', is NaN (one of 2 in that column)",
        "- column 'day' holds dates",
    ]
    for message_line, prefix in zip(
        str(exception_info.value).splitlines(), expected_line_prefixes, strict=True
    ):
        assert message_line.startswith(prefix)


def test_validate_table_truncates_long_problem_list():
    with pytest.raises(
        ValueError, match=r"(?s)has 500 problems.*column 11,[^\n]*\n- and 488 more$"
    ):
        validate_table(np.full((2, 500), np.nan))
