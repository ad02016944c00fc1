"""Encode published values as JSON, distinguishing exact numbers from floats."""

import math
import re
from dataclasses import dataclass
from numbers import Rational, Real
from typing import Any


@dataclass(frozen=True)
class PlusMinus:
    """A value with its uncertainty, formatted as ``centre ± spread``."""

    centre: float
    spread: float


@dataclass(frozen=True)
class Formula:
    """One expression in two forms: ``tex`` for the page, and the SymPy ``expr`` for a check."""

    tex: str
    expr: Any


def formula(text: str, **symbols: Any) -> Formula:
    """Parse ``text``, preserving the order of its terms. Names not in ``symbols`` become symbols.

    >>> formula("2*e_2*a*z + c").tex
    '2 e_{2} a z + c'
    """
    import sympy

    # SymPy would read these names as its own constants and functions.
    namespace = {name: sympy.Symbol(name) for name in [*"EINOQS", "beta", "gamma"]} | symbols
    tex = sympy.latex(sympy.parse_expr(text, namespace, evaluate=False), order="none")
    tex = re.sub(r"(?<![\d.])1 (?=\\frac\{1\})", "", tex)  # unevaluated, 1/x is 1 times 1/x
    return Formula(tex, sympy.parse_expr(text, namespace))


def encode_value(value: Any) -> Any:
    """Return ``value`` as JSON data: a rational as a string, an array as nested lists.

    >>> from fractions import Fraction
    >>> encode_value([Fraction(7, 40), 3, 0.5])
    ['7/40', '3', 0.5]
    """
    if hasattr(value, "tolist"):  # NumPy, torch and SymPy arrays
        value = value.tolist()
    if isinstance(value, bool):
        raise TypeError(f"the value {value} is a boolean; use claim(...)")
    if isinstance(value, Rational):
        return str(value)
    if isinstance(value, Real):
        if not math.isfinite(value):
            raise ValueError(f"it is {value}; fix the computation that gave it")
        return float(value)
    if isinstance(value, str):
        if re.fullmatch(r"\s*[-+]?(nan|inf|[\d.]+(e[-+]?\d+)?%?)\s*", value, re.I):
            raise TypeError(f"{value!r} is a number as text; publish the number, with a format")
        return {"text": value}
    if isinstance(value, Formula):
        return {"tex": value.tex}
    if isinstance(value, PlusMinus):
        return {"plus_minus": encode_value([float(value.centre), float(value.spread)])}
    if isinstance(value, list | tuple | range):
        if not value:
            raise ValueError(f"the {type(value).__name__} is empty")
        return [encode_value(item) for item in value]
    if isinstance(value, dict):
        columns = [encode_value(column) for column in value.values()]
        if (
            not all(isinstance(encoded_column, list) for encoded_column in columns)
            or len(set(map(len, columns))) != 1
        ):
            raise ValueError("a table needs columns that are lists of one length")
        return {"headings": list(value), "columns": columns}
    if hasattr(value, "free_symbols"):
        import sympy

        if value.has(sympy.nan, sympy.zoo):
            raise ValueError(f"it is {value}; fix the computation that gave it")
        return {"tex": sympy.latex(value)}
    raise TypeError(f"a {type(value).__name__} is not a number, array, text, formula or table")
