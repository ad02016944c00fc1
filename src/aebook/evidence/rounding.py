"""Compare texts whose numbers were rounded, possibly on different processors."""

import re
from collections.abc import Sequence
from decimal import Decimal

_TO_ASCII_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
_EXPONENT = r"e[-+]?\d{1,3}| × 10⁻?[⁰¹²³⁴-⁹]{1,3}| \\times 10\^\{-?\d{1,3}\}"
_NUMBER_PATTERN = re.compile(rf"([-−]?[0-9]+(?:,[0-9]{{3}})*(?:\.[0-9]+)?(?:{_EXPONENT})?%?)")


def find_changed_numbers(old: str, new: str) -> list[tuple[str, str]] | None:
    """Return the pairs of numbers that differ, or ``None`` if the rest of the text differs."""
    old_parts, new_parts = _NUMBER_PATTERN.split(old), _NUMBER_PATTERN.split(new)
    if old_parts[::2] != new_parts[::2]:
        return None
    return [
        (old_number_text, new_number_text)
        for old_number_text, new_number_text in zip(old_parts[1::2], new_parts[1::2], strict=True)
        if old_number_text != new_number_text
    ]


def parse_number(text: str) -> Decimal:
    """Parse a formatted number, preserving its significant digits.

    >>> parse_number("−1.20 × 10⁻⁷")
    Decimal('-1.20E-7')
    """
    ascii_text = re.sub(r" × 10| \\times 10\^", "e", text.translate(_TO_ASCII_DIGITS))
    return Decimal(re.sub(r"[,%{}]", "", ascii_text))


def _is_rounding_difference(old: str, new: str, min_digits: int = 1) -> bool:
    """Return whether one value could round to either number. Integers must match exactly."""
    if {old.lstrip("-−"), new.lstrip("-−")} == {"0"}:
        return True  # NumPy prints "-0."
    if not all(re.search(r"[.%e×\\]", text) for text in (old, new)) or ("%" in old) != ("%" in new):
        return False
    old_number, new_number = parse_number(old), parse_number(new)
    _, old_digits, old_exponent = old_number.as_tuple()
    _, new_digits, new_exponent = new_number.as_tuple()
    if old_exponent != new_exponent and len(old_digits) != len(new_digits):
        return False  # the formats differ
    if max(len(old_digits), len(new_digits)) < min_digits:
        return old_number == new_number
    last_place_unit = Decimal(1).scaleb(min(int(old_exponent), int(new_exponent)))
    return abs(old_number - new_number) <= last_place_unit


def is_same_text_up_to_rounding(old: str, new: str) -> bool:
    """Compare two labels up to rounding. One-digit numbers, such as 0.1 and 0.2, must match."""
    changed_numbers = find_changed_numbers(old, new)
    return changed_numbers is not None and all(
        _is_rounding_difference(old_number_text, new_number_text, min_digits=2)
        for old_number_text, new_number_text in changed_numbers
    )


def is_same_output_up_to_rounding(old: str, new: str) -> bool:
    """Compare two cell outputs up to rounding, column padding and the sign of zero."""
    old, new = (re.sub(r"(?<=\[) | (?=\])", "", " ".join(text.split())) for text in (old, new))
    return (
        is_same_text_up_to_rounding(old, new)
        and find_first_non_rounding_change_index([old], [new]) is None
    )


def find_first_non_rounding_change_index(
    old: Sequence[str], new: Sequence[str], drift: float = 0
) -> int | None:
    """Return the index of the first text that differs by more than rounding explains, if any.

    A drift of under half a unit in the last place changes fewer than half of the numbers, each
    by one unit, so that is allowed. The fraction ``max(drift, 0.01)`` of the texts may also be
    replaced by another of ``old``, because a near tie, as for a nearest point, can go either way.
    """
    first_index_by_pair: dict[tuple[str, str], int] = {}
    remaining_tie_allowance = int(len(old) * max(drift, 0.01))
    for index, (old_text, new_text) in enumerate(zip(old, new, strict=True)):
        if old_text == new_text:
            continue
        changed_numbers = find_changed_numbers(old_text, new_text)
        if changed_numbers is not None and all(
            _is_rounding_difference(*pair) for pair in changed_numbers
        ):
            for pair in changed_numbers:
                first_index_by_pair.setdefault(pair, index)
        elif remaining_tie_allowance and changed_numbers is None and new_text in old:
            remaining_tie_allowance -= 1
        else:
            return index
    distinct_numbers = set(_NUMBER_PATTERN.findall("\n".join(old)))
    if len(first_index_by_pair) > max(len(distinct_numbers) / 2, 1):
        return min(first_index_by_pair.values())
    return None
