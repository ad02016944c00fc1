"""Compares a book with a record, and maps each difference to a source line."""

import re

from aebook.evidence.record.diff import (
    Difference,
    describe_unreachable_published_links,
    diff_records,
)
from aebook.evidence.record.schema import Record
from aebook.site.validation.book import Book


def list_differences_from_record(book: Book, record: Record) -> list[str]:
    """Return a ``file:line: message`` string for each difference of ``book`` from ``record``."""
    differences = diff_records(book.restrict_record_to_built_pages(record), book.record)
    return [
        f"{_format_difference_file_and_line(book, difference)}: {difference.message}"
        for difference in differences
    ]


def describe_broken_recorded_links(book: Book, record: Record) -> list[str]:
    """Return a message for each link in ``record`` that ``book`` neither has nor redirects."""
    valid_links = book.anchors | set(book.record["moved"])
    return list(
        describe_unreachable_published_links(
            book.restrict_record_to_built_pages(record), valid_links
        )
    )


def _format_difference_file_and_line(book: Book, difference: Difference) -> str:
    if difference.page not in book.pages:
        return difference.page
    page, entry_key, filename = book.pages[difference.page], difference.key, f"{difference.page}.md"
    if isinstance(entry_key, int):
        block_lines = book.snapshots[difference.page].block_lines
        return f"{filename}:{block_lines[min(entry_key, len(block_lines) - 1)] + difference.lines}"
    if difference.part == "claims" and entry_key in page.claims:
        return f"{filename}:{page.claims[entry_key].line}"
    usage_pattern = re.compile(rf"(val\}}`|\\val\{{|plot\}} +){re.escape(entry_key)}(?![\w-])")
    for cell in page.chapter.cells:
        if usage_match := usage_pattern.search(cell.text):
            return f"{filename}:{cell.get_line_number(usage_match.start())}"
    return filename
