"""The summary of false and unchecked claims that ends a failed build's report."""

import ast
import textwrap

from aebook.site.errors import format_count_with_noun
from aebook.site.execution.executor import ChapterExecutionResult
from aebook.site.parsing.chapter import Chapter
from aebook.site.validation.page import Page, iter_payloads


def format_false_and_skipped_claims(
    chapters: list[Chapter], results: dict[str, ChapterExecutionResult], pages: dict[str, Page]
) -> list[str]:
    """Return lines that list the claims skipped after a cell failed, and then the false claims."""
    false_claim_lines, skipped_claim_lines = [], []
    for chapter in chapters:
        page = pages.get(chapter.name)
        payloads = [payload for _, payload in iter_payloads(chapter, results[chapter.name].outputs)]
        checks_by_claim = {
            payload["claim"]: payload["checks"] for payload in payloads if "claim" in payload
        }
        for claim_name in checks_by_claim:
            if failure_observations := [
                check["observed"] for check in checks_by_claim[claim_name] if not check["holds"]
            ]:
                statements = page.claims[claim_name].rendered_statements if page else []
                description = textwrap.shorten((statements or failure_observations)[0], 120)
                false_claim_lines.append(f"  {chapter.name}: {claim_name}: {description}")
        skipped_names = [
            claim_name
            for claim_name in _list_claim_names(chapter)
            if claim_name not in checks_by_claim
        ]
        if not page and skipped_names:
            skipped_claim_lines.append(f"  {chapter.name}: {', '.join(skipped_names)}")
    summary_lines = []
    if skipped_claim_lines:
        summary_lines += [
            "",
            "Not checked, because a cell failed before them:",
            *skipped_claim_lines,
        ]
    if false_claim_lines:
        verb = "holds" if len(false_claim_lines) == 1 else "hold"
        summary_lines += [
            "",
            f"{format_count_with_noun(len(false_claim_lines), 'claim')} no longer {verb}:",
            *false_claim_lines,
        ]
    return summary_lines


def _list_claim_names(chapter: Chapter) -> list[str]:
    """Return the literal first arguments of the chapter's ``claim`` calls."""
    names = []
    for call in [*cell.calls for cell in chapter.code_cells]:
        match call:
            case ast.Call(func=ast.Name(id="claim"), args=[ast.Constant(value=name), *_]):
                names.append(str(name))
    return names
