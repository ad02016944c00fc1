"""Names of a user's rows and columns, for error messages and reports."""

from typing import Any


def format_column_name(X: Any, column_index: Any) -> str:
    """Return the quoted name of a column of ``X``, or ``column_index`` if ``X`` has no names."""
    return repr(list(X.columns)[column_index]) if hasattr(X, "columns") else str(column_index)


def format_row_name(X: Any, row_index: Any) -> str:
    """Return ``row_index``, followed by the row's DataFrame label in ``X`` if that differs."""
    dataframe_label = X.index[row_index] if hasattr(X, "iloc") else row_index
    return (
        str(row_index)
        if str(dataframe_label) == str(row_index)
        else f"{row_index} (index {dataframe_label})"
    )
