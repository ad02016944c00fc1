"""Checks on scalar parameters. Each raises a ``ValueError`` that names the parameter."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from aebook.evaluation.input_validation import MAX_MAGNITUDE

MIN_ROWS = 10
MAX_SHORTER_SIDE = 4096  #: PCA's time grows with the square of min(n, d)
MAX_CODE_SIZE = 512


def check_boolean(name: str, value: object) -> None:
    """Reject a ``value`` that is not a boolean, such as the truthy string "False"."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}")


def check_integer_at_least(name: str, value: object, minimum: int = 1) -> None:
    """Reject a ``value`` that is not an integer of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer, at least {minimum}; got {value!r}")


def check_noise_std(noise: object) -> None:
    """Reject a ``noise`` that is not a valid standard deviation."""
    if isinstance(noise, bool) or not (
        isinstance(noise, Real) and 0 <= float(noise) <= MAX_MAGNITUDE
    ):
        raise ValueError(
            f"noise must be one standard deviation, from 0 to {MAX_MAGNITUDE:g}; got {noise!r}"
        )


def check_table_and_code_size_limits(n: int, d: int, code_size: Any) -> None:
    """Reject a fit of ``code_size`` to ``n`` rows and ``d`` columns that exceeds a limit."""
    check_integer_at_least("code_size", code_size)
    if code_size > MAX_CODE_SIZE:
        raise ValueError(f"code_size={code_size} exceeds the limit of {MAX_CODE_SIZE}")
    min_row_count = max(MIN_ROWS, min(code_size, d) + 1)
    if n < min_row_count:
        raise ValueError(
            f"too few rows: code_size={code_size} needs at least {min_row_count}; "
            f"got n_samples = {n}"
        )
    if min(n, d) > MAX_SHORTER_SIDE:
        raise ValueError(
            f"{n:,} rows and {d:,} columns both exceed the limit of {MAX_SHORTER_SIDE:,}; "
            "use fewer rows or fewer columns"
        )
