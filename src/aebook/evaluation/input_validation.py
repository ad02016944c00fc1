"""Conversion of a user's table to an array, with errors that name the invalid entries."""

import reprlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from aebook.evaluation.table_names import format_column_name, format_row_name
from aebook.theory.arrays import Array

MAX_ENTRIES = 100_000_000  #: rows times columns: 800 MB in float64
MAX_MAGNITUDE = 1e100  #: squared errors, and their variance, must not overflow
MAX_LISTED_PROBLEMS = 12  #: in one error message
#: Matched by name, so that pandas need not be imported.
MISSING_TYPE_NAMES = ("NoneType", "NAType", "NaTType")


class _ColumnProblem(NamedTuple):
    column: int
    message: str


def validate_table(X: Any, column_count: int | None = None) -> Array:
    """Return ``X`` as a finite float64 array of shape (n, d), with d = ``column_count`` if given.

    ``X`` may be an array, a list of rows, a DataFrame or a sparse matrix. One ``ValueError`` lists
    the problems of all the columns.

    >>> validate_table([[1, 2], [None, "cat"]])
    Traceback (most recent call last):
    ValueError: the table has 2 problems:
    - row 1, column 0, is NaN; drop or fill in the missing values
    - column 1 holds text, such as 'cat' in row 1; drop it, or encode it as numbers
    """
    cells = _convert_to_dense_array(X)
    problems: list[_ColumnProblem] = []
    if cells.dtype.kind == "O":
        cells, problems = _convert_to_floats_with_problems(X, cells)
    x = check_array(cells, dtype=np.float64, ensure_all_finite=False)
    if not max(x.max(), -x.min()) <= MAX_MAGNITUDE:  # also true for NaN
        problems += _iterate_invalid_number_problems(X, x)
    messages = [problem.message for problem in sorted(problems)]
    if column_count is not None and x.shape[1] != column_count:
        messages.insert(0, f"expected {column_count} columns; got {x.shape[1]}")
    if messages:
        raise ValueError(_format_table_problems(messages))
    return x


def is_missing(value: Any) -> bool:
    """Return whether ``value`` is ``None``, NaN, ``pandas.NA`` or ``pandas.NaT``."""
    return type(value).__name__ in MISSING_TYPE_NAMES or bool(value != value)


def _format_table_problems(messages: list[str]) -> str:
    if len(messages) == 1:
        return messages[0]
    lines = [f"the table has {len(messages):,} problems:", *messages[:MAX_LISTED_PROBLEMS]]
    if len(messages) > MAX_LISTED_PROBLEMS:
        lines.append(f"and {len(messages) - MAX_LISTED_PROBLEMS:,} more")
    return "\n- ".join(lines)


def _check_equal_row_lengths(rows: list[Any] | tuple[Any, ...]) -> None:
    row_shapes = [np.shape(row) for row in rows]
    for row_index, shape in enumerate(row_shapes):
        if shape != row_shapes[0]:
            raise ValueError(
                f"rows 0 and {row_index} have different lengths; each needs one number for each "
                "column"
            )


def _convert_to_dense_array(X: Any) -> Array:
    """Return ``X`` as a non-empty 2D array of real numbers or of objects."""
    if isinstance(X, list | tuple):
        _check_equal_row_lengths(X)
    if hasattr(X, "shape") and np.prod(X.shape, dtype=float) > MAX_ENTRIES:
        raise ValueError(
            f"a table of shape {tuple(X.shape)} exceeds the limit of {MAX_ENTRIES:,} entries; "
            "use a subset of its rows"
        )
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        X = np.where(X.mask, np.nan, X.data)
    cells = X.toarray() if issparse(X) else np.asarray(X)
    if cells.shape[:1] == (0,):
        raise ValueError("the table has no rows; did a filter, such as dropna, remove them all?")
    if cells.ndim != 2:
        raise ValueError(
            f"expected a 2D table with one sample per row; got shape {cells.shape}. Reshape your "
            "data: X.reshape(len(X), -1) turns each image, or each single number, into a row"
        )
    if cells.dtype.kind == "c":
        raise ValueError("Complex data not supported; give real and imaginary parts a column each")
    if cells.dtype.kind in "mM":
        raise ValueError("the table holds dates or times; encode them as numbers")
    # With dtype=object, numbers in a list that also holds text are not converted to strings.
    return np.asarray(X, dtype=object) if cells.dtype.kind in "SUT" else cells


def _convert_to_floats_with_problems(X: Any, cells: Array) -> tuple[Array, list[_ColumnProblem]]:
    """Return ``cells`` as floats, with NaN where missing, and the non-numeric columns."""
    x = np.zeros(cells.shape)
    problems = []
    for column_index, column_entries in enumerate(cells.T):
        entry_types = [type(entry) for entry in column_entries]
        category_by_type = {cls: _classify_cell_type(cls) for cls in set(entry_types)}
        type_categories = np.array([category_by_type[entry_type] for entry_type in entry_types])
        is_number, is_absent = type_categories == "number", type_categories == "missing"
        is_invalid = ~(is_number | is_absent)
        if is_invalid.any():
            first_invalid_index = int(is_invalid.argmax())
            message = (
                f"column {format_column_name(X, column_index)} holds "
                f"{type_categories[first_invalid_index]}, such as "
                f"{reprlib.repr(column_entries[first_invalid_index])} in row "
                f"{format_row_name(X, first_invalid_index)}; drop it, or encode it as numbers"
            )
            problems.append(_ColumnProblem(column_index, message))
        x[is_absent, column_index] = np.nan
        try:
            x[is_number, column_index] = column_entries[is_number]
        except (TypeError, ValueError, OverflowError) as error:
            error_class = TypeError if isinstance(error, TypeError) else ValueError
            raise error_class(f"column {format_column_name(X, column_index)}: {error}") from None
    return x, problems


def _classify_cell_type(entry_type: type) -> str:
    if entry_type.__name__ in MISSING_TYPE_NAMES:
        return "missing"
    if issubclass(entry_type, str | bytes):
        return "text"
    if issubclass(entry_type, date | time | timedelta | np.datetime64 | np.timedelta64):
        return "dates or times"
    return "number"


def _iterate_invalid_number_problems(X: Any, x: Array) -> Iterator[_ColumnProblem]:
    """Yield the first NaN, the first infinite and the first oversized entry of each column."""
    is_too_large = np.isfinite(x) & (np.abs(x) > MAX_MAGNITUDE)
    for is_invalid, description_template, remedy in [
        (np.isnan(x), "NaN", "drop or fill in the missing values"),
        (np.isinf(x), "infinite", "drop or replace such values"),
        (is_too_large, f"{{:g}}, beyond the limit of {MAX_MAGNITUDE:g}", "rescale it"),
    ]:
        for column_index in np.flatnonzero(is_invalid.any(axis=0)):
            first_invalid_index, invalid_count = (
                is_invalid[:, column_index].argmax(),
                is_invalid[:, column_index].sum(),
            )
            location = (
                f"row {format_row_name(X, first_invalid_index)}, "
                f"column {format_column_name(X, column_index)},"
            )
            description = description_template.format(x[first_invalid_index, column_index])
            if invalid_count > 1:
                description += f" (one of {invalid_count:,} in that column)"
            yield _ColumnProblem(int(column_index), f"{location} is {description}; {remedy}")
