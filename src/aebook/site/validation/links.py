"""Checks across pages: duplicate anchors, the claims page, and ``aebook_moved`` redirects."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from aebook.site.errors import ValidationProblem
from aebook.site.parsing.blocks import parse_blocks
from aebook.site.parsing.chapter import Chapter
from aebook.site.validation.book import Book
from aebook.site.validation.lint import iter_citable_offsets_and_anchors

AnchorDefinition = tuple[str, str, int]  # the anchor, its file and its line


def list_anchor_definitions(chapter: Chapter) -> list[AnchorDefinition]:
    """Return the anchors of the citable elements of ``chapter``, and its other targets."""
    definitions = []
    for cell in chapter.cells:
        if cell.is_code:
            continue
        anchors = [
            (offset, anchor)
            for offset, anchor in iter_citable_offsets_and_anchors(cell.text)
            if anchor
        ]
        # Sphinx does not warn about a duplicate target above a paragraph.
        for target, block in pairwise([*parse_blocks(cell.text), None]):
            if target and target.kind == "target" and not (block and block.kind == "heading"):
                anchors.append((target.start, target.argument))
        for offset, anchor in anchors:
            definitions.append((anchor, f"{chapter.name}.md", cell.get_line_number(offset)))
    return definitions


def find_duplicate_anchor_problems(
    definitions: list[AnchorDefinition],
) -> Iterator[ValidationProblem]:
    count_by_anchor = Counter(anchor for anchor, _, _ in definitions)
    for anchor, file, line in definitions:
        if count_by_anchor[anchor] > 1:
            yield ValidationProblem(
                file, line, f"the anchor '{anchor}' is used twice. Rename the newer one."
            )


def find_redirect_and_claims_page_problems(book: Book) -> Iterator[ValidationProblem]:
    """Yield a problem for a missing claims page, and one for each invalid redirect."""
    if not book.claims_page and any(page.claims for page in book.pages.values()):
        yield ValidationProblem(
            "_toc.yml", 1, "claim marks need a target. Add a {claims} block to a page."
        )
    existing_links = book.anchors
    config_lines = (book.project.root / "_config.yml").read_text(encoding="utf-8-sig").splitlines()
    for old_link, new_link in book.record["moved"].items():
        is_valid_source = (
            old_link.startswith("book/") and ".." not in old_link and old_link not in existing_links
        )
        if not is_valid_source or new_link not in existing_links:
            matching_line_numbers = (
                line_number for line_number, text in enumerate(config_lines, 1) if old_link in text
            )
            remedy = "Under aebook_moved, map a removed book/page#anchor to one that exists."
            message = f"cannot move {old_link} to {new_link}. {remedy}"
            yield ValidationProblem("_config.yml", next(matching_line_numbers, 1), message)
