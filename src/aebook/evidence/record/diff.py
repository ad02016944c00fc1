"""Compute the differences between a published record and a rebuilt one."""

import json
from collections.abc import Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from aebook.evidence.formatting import format_value
from aebook.evidence.record.comparator import diff_marks
from aebook.evidence.record.migration import is_partial, select_values_and_claims
from aebook.evidence.record.schema import Record, get_record_links
from aebook.evidence.rounding import (
    find_changed_numbers,
    is_same_output_up_to_rounding,
    parse_number,
)

CONTEXT_LENGTH = 30  # characters shown on each side of a change
MAX_EXCERPT_LENGTH = 150

Block = list[str]  # its kind and its text
NumberPairs = set[tuple[Decimal, Decimal]]


class Difference(NamedTuple):
    """A change to the entry ``key`` in one ``part`` of a page, ``lines`` lines into the entry."""

    page: str
    message: str
    part: str = ""
    key: str | int = ""
    lines: int = 0


def diff_records(published: Record, rebuilt: Record) -> Iterator[Difference]:
    """Yield every difference that a reader could notice, in the parts that ``published`` holds."""
    if is_partial(published):
        published, rebuilt = select_values_and_claims(published), select_values_and_claims(rebuilt)
    for page, old, new in _find_changed_entries(published["chapters"], rebuilt["chapters"]):
        if old is None or new is None:
            yield Difference(page, f"this page is {'new' if old is None else 'gone'}")
        else:
            yield from _diff_page(page, old, new)
    for name, old, new in _find_changed_entries(published["files"], rebuilt["files"]):
        yield from _diff_blocks(name, old or [], new or [], set())
    for link, old, new in _find_changed_entries(published["moved"], rebuilt["moved"]):
        yield Difference("_config.yml", f"aebook_moved, {link}: {_format_change(old, new)}")


def _diff_page(page: str, published: Record, rebuilt: Record) -> Iterator[Difference]:
    rounded_number_pairs: NumberPairs = set()  # values that crossed a rounding boundary
    for name, old, new in _find_changed_entries(published["values"], rebuilt["values"]):
        if message := _describe_value_change(name, old, new):
            yield Difference(page, f"value '{name}': {message}", "values", name)
        else:
            rounded_number_pairs |= _parse_changed_number_pairs(old["shown"], new["shown"]) or set()
    for name, old, new in _find_changed_entries(published["claims"], rebuilt["claims"]):
        for message in _diff_claim(old, new):
            yield Difference(page, f"claim '{name}': {message}", "claims", name)
    yield from _diff_blocks(page, published["blocks"], rebuilt["blocks"], rounded_number_pairs)
    for name, old, new in _find_changed_entries(published["figures"], rebuilt["figures"]):
        for message in (
            [_describe_as_added_or_removed(old)] if None in (old, new) else diff_marks(old, new)
        ):
            yield Difference(page, f"figure '{name}': {message}", "figures", name)
    # The other parts, such as anchors and equations, are lists that must match exactly.
    for record_key in sorted(
        (rebuilt | published).keys() - {"values", "claims", "blocks", "figures"}
    ):
        old_items, new_items = (
            _convert_list_to_membership_dict(published.get(record_key)),
            _convert_list_to_membership_dict(rebuilt.get(record_key)),
        )
        for item, old, _ in _find_changed_entries(old_items, new_items):
            yield Difference(
                page,
                f"{record_key}: {_describe_as_added_or_removed(old)} {_truncate_line(item)}",
            )


def _convert_list_to_membership_dict(items: Any) -> Record:
    return dict.fromkeys(map(str, items), True) if isinstance(items, list) else {}


def _find_changed_entries(old: Record, new: Record) -> Iterator[tuple[str, Any, Any]]:
    """Yield each key whose values differ, with both values. A missing one is ``None``."""
    for key in new | old:
        if old.get(key) != new.get(key):
            yield key, old.get(key), new.get(key)


def _parse_changed_number_pairs(old: str, new: str) -> NumberPairs | None:
    changed_numbers = find_changed_numbers(old, new)
    return (
        None
        if changed_numbers is None
        else {
            (parse_number(old_number), parse_number(new_number))
            for old_number, new_number in changed_numbers
        }
    )


def is_within_tolerance(published: Any, rebuilt: Any, tolerance: Any) -> bool:
    """Return whether two encoded values agree within a ``tolerance`` from ``format_value``."""
    if isinstance(tolerance, str):  # a bound, which format_value enforces
        if isinstance(published, str) and "e" in published.lower():
            return False  # not an encoded fraction, and 1e999999999 would take hours to expand
        try:
            return all(format_value(value, tolerance) for value in (published, rebuilt))
        except TypeError, ValueError, KeyError, OverflowError:
            return False
    if isinstance(tolerance, list):
        if not isinstance(published, list) or len(published) != len(tolerance):
            return False
        return all(map(is_within_tolerance, published, rebuilt, tolerance, strict=True))
    if isinstance(tolerance, dict):
        return isinstance(published, dict) and all(
            is_within_tolerance(published.get(key), rebuilt[key], tolerance[key])
            for key in tolerance
        )
    if tolerance and isinstance(published, int | float):
        return bool(rebuilt - tolerance <= published <= rebuilt + tolerance)
    return bool(published == rebuilt)


def _describe_value_change(
    name: str, old_entry: Record | None, new_entry: Record | None
) -> str | None:
    if old_entry is None or new_entry is None:
        return _describe_as_added_or_removed(old_entry)
    # The rebuilt tolerance follows from the page's format, so an edited record cannot widen it.
    if not is_within_tolerance(old_entry["value"], new_entry["value"], new_entry["tolerance"]):
        tolerance_text = (
            f"tolerance {_format_as_truncated_json(new_entry['tolerance'])}"
            if new_entry["tolerance"]
            else "exact"
        )
        return (
            f"published {_format_as_truncated_json(old_entry['value'])}, "
            f"rebuilt {_format_as_truncated_json(new_entry['value'])} ({tolerance_text})"
        )
    try:
        formatted_old_value = format_value(old_entry["value"], name.partition(":")[2])
    except TypeError, ValueError, LookupError, ArithmeticError:
        return (
            f"the published value {_format_as_truncated_json(old_entry['value'])} cannot be printed"
        )
    if formatted_old_value.prose != old_entry["shown"]:
        old_text, expected_text = (
            _format_as_truncated_json(old_entry["shown"]),
            _format_as_truncated_json(formatted_old_value.prose),
        )
        return f"published as {old_text}, but its value prints as {expected_text}"
    if formatted_old_value.tolerance != old_entry["tolerance"]:
        old_text, expected_text = (
            _format_as_truncated_json(old_entry["tolerance"]),
            _format_as_truncated_json(formatted_old_value.tolerance),
        )
        return f"published with tolerance {old_text}, but its format gives {expected_text}"
    return None


def _diff_claim(old_claim: Record | None, new_claim: Record | None) -> Iterator[str]:
    if old_claim is None or new_claim is None:
        yield _describe_as_added_or_removed(old_claim)
        return
    if old_claim["statements"] != new_claim["statements"]:
        old_text, new_text = " ".join(old_claim["statements"]), " ".join(new_claim["statements"])
        yield f"reworded{format_text_diff(old_text, new_text)}"
    if len(old_claim["checks"]) != len(new_claim["checks"]):
        yield f"published {len(old_claim['checks'])} checks, rebuilt {len(new_claim['checks'])}"
        return
    for check_number, check_pair in enumerate(
        zip(old_claim["checks"], new_claim["checks"], strict=True), 1
    ):
        for field in ("kind", "holds", "tolerance", "observed", "what", "source", "thresholds"):
            if field == "observed" and check_pair[1]["kind"] not in ("exact", "symbolic"):
                continue  # rounding changes it, and the check's own tolerance covers that
            old_field, new_field = (check.get(field) for check in check_pair)
            if old_field != new_field:
                yield f"check {check_number}, {field}: {_format_change(old_field, new_field)}"


def _diff_blocks(
    page: str, published: list[Block], rebuilt: list[Block], rounded_number_pairs: NumberPairs
) -> Iterator[Difference]:
    matcher = SequenceMatcher(None, [*map(tuple, published)], [*map(tuple, rebuilt)], False)
    for opcode, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if opcode == "equal":
            continue
        block_pairs = zip_longest(published[old_start:old_end], rebuilt[new_start:new_end])
        for index, (old_block, new_block) in enumerate(block_pairs, new_start):
            if old_block is None or new_block is None:
                kind, text = old_block or new_block
                diff_marker = "-" if new_block is None else "+"
                change = _describe_as_added_or_removed(old_block)
                message = f"{kind} {change}\n    {diff_marker} {_truncate_line(text)}"
                yield Difference(page, message, "blocks", min(index, new_end))
            elif not _is_same_block(old_block, new_block, rounded_number_pairs):
                message = f"{new_block[0]} changed{format_text_diff(old_block[1], new_block[1])}"
                line_offset = new_block[1].count(
                    "\n", 0, _get_common_prefix_length(old_block[1], new_block[1])
                )
                yield Difference(page, message, "blocks", index, line_offset)


def _is_same_block(old: Block, new: Block, rounded_number_pairs: NumberPairs) -> bool:
    if old[0] == new[0] == "output":
        return is_same_output_up_to_rounding(old[1], new[1])
    changed_numbers = _parse_changed_number_pairs(old[1], new[1])
    return (
        old[0] == new[0] == "text"
        and changed_numbers is not None
        and changed_numbers <= rounded_number_pairs
    )


def format_text_diff(old: str, new: str) -> str:
    """Return two indented lines that show where ``old`` and ``new`` differ, with context."""
    prefix_length = _get_common_prefix_length(old, new)
    suffix_length = _get_common_prefix_length(old[prefix_length:][::-1], new[prefix_length:][::-1])
    omitted_prefix_length, omitted_suffix_length = (
        max(prefix_length - CONTEXT_LENGTH, 0),
        max(suffix_length - CONTEXT_LENGTH, 0),
    )
    leading_ellipsis, trailing_ellipsis = (
        "…" if omitted_prefix_length else "",
        "…" if omitted_suffix_length else "",
    )
    old, new = (
        _truncate_line(text[omitted_prefix_length : len(text) - omitted_suffix_length])
        for text in (old, new)
    )
    return (
        f"\n    - {leading_ellipsis}{old}{trailing_ellipsis}"
        f"\n    + {leading_ellipsis}{new}{trailing_ellipsis}"
    )


def _get_common_prefix_length(old: str, new: str) -> int:
    for index, (old_character, new_character) in enumerate(zip(old, new, strict=False)):
        if old_character != new_character:
            return index
    return min(len(old), len(new))


def _format_change(published: Any, rebuilt: Any) -> str:
    old, new = (json.dumps(value, ensure_ascii=False) for value in (published, rebuilt))
    if len(old) + len(new) < MAX_EXCERPT_LENGTH:
        return f"published {old}, rebuilt {new}"
    return f"changed{format_text_diff(old, new)}"


def _describe_as_added_or_removed(published: object) -> str:
    return "added" if published is None else "removed"


def _format_as_truncated_json(value: Any) -> str:
    return _truncate_line(json.dumps(value, ensure_ascii=False))


def _truncate_line(text: str) -> str:
    text = text.replace("\n", "↵")
    if len(text) <= MAX_EXCERPT_LENGTH:
        return text
    return f"{text[: MAX_EXCERPT_LENGTH - CONTEXT_LENGTH]} … {text[-CONTEXT_LENGTH:]}"


def describe_unreachable_published_links(
    published: Record, reachable_links: set[str]
) -> Iterator[str]:
    """Yield an error message for each link of ``published`` that is not in ``reachable_links``."""
    for link in sorted(get_record_links(published) - reachable_links):
        yield (
            f"{link}: this published anchor is gone. Restore it, or add a redirect "
            "under aebook_moved in _config.yml."
        )


def diff_environments(published: Record, rebuilt: Record) -> Iterator[str]:
    """Yield a message for each entry in which the environments of two records differ."""
    for name, old, new in _find_changed_entries(published["environment"], rebuilt["environment"]):
        yield f"{name}: published {old or 'unset'}, rebuilt {new or 'unset'}"
