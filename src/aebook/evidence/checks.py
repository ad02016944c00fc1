"""Comparisons that report what they observed. Arrays are compared elementwise; all must pass."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from numbers import Rational
from typing import Any

import numpy as np

from aebook.evidence.call_source import get_call_source_and_thresholds
from aebook.evidence.values import Formula


@dataclass(frozen=True)
class Check:
    """The result of one comparison."""

    kind: str  # exact, symbolic, numerical or statistical
    holds: bool
    observed: str
    tolerance: str = "none"
    what: str = ""  # a description of the operands
    source: str = field(default="", repr=False, compare=False)  # the source text of the call
    thresholds: dict[str, str] = field(default_factory=dict, repr=False, compare=False)


def _capture_call_source[**P](compare: Callable[P, Check]) -> Callable[P, Check]:
    """Store the call's source in its ``Check``, so that the record detects a weakened check."""

    @wraps(compare)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Check:
        source, thresholds = get_call_source_and_thresholds(sys._getframe(1), args, kwargs)
        return replace(compare(*args, **kwargs), source=source, thresholds=thresholds)

    return wrapper


@_capture_call_source
def equal(left: Any, right: Any, *, what: str = "") -> Check:
    """Check that the integers or fractions ``left`` and ``right`` are equal.

    >>> equal([1, 2], [1, 3])
    Check(kind='exact', holds=False, observed='(1, 2) ≠ (1, 3)', tolerance='none', what='')
    """
    left, right = _validate_and_broadcast_operands(left, right)
    if not _are_all_entries_rational(left, right):
        # Fail without raising: new data can make a result inexact, and later cells must still run.
        return Check("exact", False, "a side is no integer or fraction; use close()", what=what)
    return _make_relation_check(left, right, left == right, ("=", "≠"), what)


@_capture_call_source
def identical(left: Any, right: Any, *, what: str = "") -> Check:
    """Check that SymPy simplifies ``left - right`` to zero, for expressions or arrays of them."""
    import sympy

    left, right = _validate_and_broadcast_operands(left, right)
    residual = 0
    for entry_pair in zip(left.flat, right.flat, strict=True):
        left_expression, right_expression = (
            entry.expr if isinstance(entry, Formula) else entry for entry in entry_pair
        )
        residual = sympy.simplify(sympy.expand(left_expression - right_expression))
        if residual != 0:
            break
    count_suffix = _format_count_suffix(left, "over {} entries")
    observed = f"the difference simplifies to {residual}{count_suffix}"
    return Check("symbolic", residual == 0, observed, what=what)


@_capture_call_source
def close(left: Any, right: Any, tolerance: float, *, what: str = "") -> Check:
    """Check that ``left`` and ``right`` differ by at most the absolute ``tolerance``."""
    left, right = (side.astype(float) for side in _validate_and_broadcast_operands(left, right))
    max_error = np.abs(left - right).max()
    prefix = f"{left.item():.10g} against {right.item():.10g}," if left.size == 1 else "largest"
    observed = f"{prefix} gap {max_error:.1e}{_format_count_suffix(left, 'over {} entries')}"
    holds = bool(max_error <= _validate_tolerance(tolerance))
    return Check("numerical", holds, observed, f"{tolerance:g}", what)


@_capture_call_source
@np.errstate(invalid="ignore")  # NaN fails the check, so a warning adds nothing
def less(left: Any, right: Any, *, what: str = "") -> Check:
    """Check that ``left < right``."""
    left, right = _validate_and_broadcast_operands(left, right)
    return _make_relation_check(left, right, left < right, ("<", "is not below"), what)


@_capture_call_source
@np.errstate(invalid="ignore")
def at_most(left: Any, right: Any, tolerance: float = 0, *, what: str = "") -> Check:
    """Check that ``left - right <= tolerance``."""
    left, right = _validate_and_broadcast_operands(left, right)
    pass_mask = left - right <= _validate_tolerance(tolerance)
    return _make_relation_check(left, right, pass_mask, ("≤", "exceeds"), what, tolerance)


@_capture_call_source
def agrees(samples: Any, expected: Any, errors: float = 4, *, what: str = "") -> Check:
    """Check that the mean of ``samples`` is within ``errors`` standard errors of ``expected``.

    The samples are independent, along axis 0. The default is 4 because the book makes many such
    checks, and a true one should almost never fail by chance.
    """
    samples = np.asarray(samples, dtype=float)
    mean, standard_error = _compute_mean_and_standard_error(samples)
    mean, expected = (
        side.astype(float) for side in _validate_and_broadcast_operands(mean, expected)
    )
    z_scores = np.abs(mean - expected) / standard_error
    worst_index = np.argmax(z_scores)
    observed = (
        f"mean {mean.flat[worst_index]:.4g} of {len(samples)} samples against "
        f"{expected.flat[worst_index]:.4g}, "
        f"{z_scores.flat[worst_index]:.1f} standard errors apart{_format_count_suffix(mean)}"
    )
    holds = bool(np.all(z_scores <= _validate_tolerance(errors)))
    return Check("statistical", holds, observed, f"{errors:g} standard errors", what)


@_capture_call_source
def less_on_average(left: Any, right: Any, errors: float = 3, *, what: str = "") -> Check:
    """Check that the mean of ``right - left``, paired along axis 0, exceeds ``errors`` s.e."""
    left, right = (side.astype(float) for side in _validate_and_broadcast_operands(left, right))
    mean_difference, standard_error = _compute_mean_and_standard_error(right - left)
    z_scores = mean_difference / standard_error
    worst_index = np.argmin(z_scores)
    left_mean, right_mean = (
        left.mean(axis=0).flat[worst_index],
        right.mean(axis=0).flat[worst_index],
    )
    observed = (
        f"means {left_mean:.4g} and {right_mean:.4g} of {len(left)} pairs, the first lower by "
        f"{z_scores.flat[worst_index]:.1f} standard errors{_format_count_suffix(mean_difference)}"
    )
    holds = bool(np.all(z_scores > _validate_tolerance(errors)))
    return Check("statistical", holds, observed, f"a margin of {errors:g} standard errors", what)


def _validate_and_broadcast_operands(left: Any, right: Any) -> list[np.ndarray]:
    """Return both operands as object arrays of one shape. Only a scalar is broadcast."""
    left_array, right_array = (
        np.array(operand.tolist() if hasattr(operand, "tolist") else operand, object)
        for operand in (left, right)
    )
    if left is right and (left_array.ndim or isinstance(left, float)):
        raise ValueError("this check compares a value with itself, so it cannot fail")
    if not left_array.size or not right_array.size:
        raise ValueError("this check compares an empty array, so it cannot fail")
    if any(
        isinstance(operand, float | np.floating) and math.isinf(operand)
        for operand in [*left_array.flat, *right_array.flat]
    ):
        raise ValueError("this check compares with infinity. Use a finite bound")
    if left_array.ndim and right_array.ndim and left_array.shape != right_array.shape:
        raise ValueError(f"cannot compare shapes {left_array.shape} and {right_array.shape}")
    return list(np.broadcast_arrays(left_array, right_array))


def _make_relation_check(
    left: Any,
    right: Any,
    pass_mask: Any,
    relation_labels: tuple[str, str],
    what: str,
    tolerance: float = 0,
) -> Check:
    """Summarise the elementwise ``pass_mask``. ``relation_labels`` is (on pass, on failure)."""
    holds = bool(np.all(pass_mask))
    kind = "exact" if _are_all_entries_rational(left, right) and not tolerance else "numerical"
    size_suffix = ""
    if left.size > 6:  # too many entries to print
        worst_index = np.argmax((left - right).astype(float)) if holds else np.argmin(pass_mask)
        size_suffix = _format_count_suffix(left)
        left, right = (
            np.array(left.flat[worst_index], object),
            np.array(right.flat[worst_index], object),
        )
    relation_label = relation_labels[0] if holds else relation_labels[1]
    observed = f"{_format_operand(left)} {relation_label} {_format_operand(right)}{size_suffix}"
    return Check(kind, holds, observed, f"{tolerance:g}" if tolerance else "none", what)


def _compute_mean_and_standard_error(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if samples.ndim == 0 or len(samples) < 2 or np.any(np.ptp(samples, axis=0) == 0):
        raise ValueError("a statistical check needs samples that vary along axis 0")
    return np.asarray(samples.mean(axis=0)), samples.std(axis=0, ddof=1) / len(samples) ** 0.5


def _validate_tolerance(tolerance: float) -> float:
    if not 0 <= tolerance < np.inf:
        raise ValueError(f"tolerance must be finite and non-negative; got {tolerance}")
    return tolerance


def _are_all_entries_rational(left: np.ndarray, right: np.ndarray) -> bool:
    return all(isinstance(entry, Rational | np.bool_) for entry in [*left.flat, *right.flat])


def _format_operand(array: np.ndarray) -> str:
    entry_texts = [
        str(entry) if isinstance(entry, Rational) else f"{float(entry):.5g}" for entry in array.flat
    ]
    return f"({', '.join(entry_texts)})" if array.ndim else entry_texts[0]


def _format_count_suffix(array: np.ndarray, template: str = "(the worst of {})") -> str:
    """Return a suffix that gives the size of ``array``, or "" for a single entry."""
    return f" {template.format(array.size)}" if array.size > 1 else ""
