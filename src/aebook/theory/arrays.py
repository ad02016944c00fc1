"""Arrays of floats, or of exact fractions. The same formulas serve both."""

from fractions import Fraction
from typing import Any

import numpy as np

__all__ = ["exact"]

type Array = np.ndarray
type Number = Any  # a Fraction, a float or a SymPy expression


def exact(values: Any) -> Any:
    """Convert integers and strings such as ``"7/40"`` or ``"0.8"`` to fractions, keeping shape.

    Floats are refused, since 0.8 in binary is not four fifths.

    :param values: one such value, or nested lists of them.

    >>> exact(["0.8", "1/2"]).sum()
    Fraction(13, 10)
    """

    def parse_fraction(value: Any) -> Fraction:
        if isinstance(value, float | np.floating):
            raise TypeError(f"write {value} as a string, so that it is read exactly")
        return Fraction(str(value))

    return np.frompyfunc(parse_fraction, 1, 1)(np.array(values, dtype=object))


def is_exact(array: Array) -> bool:
    """Return whether the entries are fractions or symbols, which have no rounding error."""
    return array.dtype == object


def as_points(x: Any) -> Array:
    """Validate ``x`` as an (n, d) array. Exact input stays exact; other input becomes float64."""
    x = np.asarray(x)
    if x.ndim != 2 or x.size == 0:
        raise ValueError(f"expected one point a row, of shape (n, d); got shape {x.shape}")
    if is_exact(x):
        return x
    if not np.isfinite(x).all():
        raise ValueError(f"row {np.argwhere(~np.isfinite(x))[0, 0]} holds NaN or infinity")
    return x.astype(float)
