"""Parses, executes and validates the chapters, caching the result of each stage."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from aebook.site.cache import Cache
from aebook.site.execution.executor import (
    ChapterExecutionResult,
    iter_cached_or_executed_results,
)
from aebook.site.execution.runners import Runner
from aebook.site.hashing import hash_path
from aebook.site.parsing.chapter import Chapter, read_chapter
from aebook.site.project import (
    PACKAGE_DIRECTORY,
    Project,
    get_page_slug,
    list_non_hidden_files,
)
from aebook.site.validation import links
from aebook.site.validation.book import Book
from aebook.site.validation.page import Page, bind_page
from aebook.site.validation.snapshot import PageSnapshot, take_page_snapshot


def assemble_book(
    project: Project,
    runner: Runner,
    cache_directory: Path,
    log: Callable[[str], None],
    only_page: str | None = None,
) -> Book:
    """Execute and validate all pages, or ``only_page``. Errors go to ``Book.problems``."""
    package_paths = list_non_hidden_files(PACKAGE_DIRECTORY)
    code_hashes = [hash_path(path) for path in package_paths if path.suffix == ".py"]
    cache = Cache(cache_directory, shared_key=code_hashes)
    book = Book(project, chapters=[])
    cache_key_by_page, anchor_definitions = {}, []
    for page_name in [only_page] if only_page else project.pages:
        cache_key_by_page[page_name] = (
            project.root,
            page_name,
            hash_path(project.root / f"{page_name}.md"),
        )
        chapter, chapter_anchors = cache.get_or_compute(
            f"{get_page_slug(page_name)}.source",
            cache_key_by_page[page_name],
            partial(_read_chapter_and_anchors, project, page_name),
        )
        book.chapters.append(chapter)
        anchor_definitions += chapter_anchors

    validated_page_by_name = {}
    with closing(
        iter_cached_or_executed_results(project, book.chapters, runner, cache_directory, log)
    ) as results:
        for chapter, result in results:  # each chapter is validated while the others execute
            book.runs[chapter.name] = result
            book.problems += result.problems
            if not result.problems:
                validated_page_by_name[chapter.name] = cache.get_or_compute(
                    f"{chapter.stem}.page",
                    (cache_key_by_page[chapter.name], result.output_hash),
                    partial(_validate_and_snapshot_page, chapter, result, cache),
                )

    for chapter in book.chapters:
        if chapter.name in validated_page_by_name:
            page, snapshot = validated_page_by_name[chapter.name]
            if snapshot.has_external_code:  # the cache key covers only this package's code
                snapshot = take_page_snapshot(page)
            book.pages[chapter.name], book.snapshots[chapter.name] = page, snapshot
            book.problems += page.problems
            for line, message in page.equations.iter_unchecked_formula_errors():
                book.problems.append(chapter.make_problem(line, message))
    book.problems += links.find_duplicate_anchor_problems(anchor_definitions)
    if book.has_all_pages:
        book.problems += links.find_redirect_and_claims_page_problems(book)
    return book


def _read_chapter_and_anchors(
    project: Project, name: str
) -> tuple[Chapter, list[links.AnchorDefinition]]:
    chapter = read_chapter(project, name)
    return chapter, links.list_anchor_definitions(chapter)


def _validate_and_snapshot_page(
    chapter: Chapter, result: ChapterExecutionResult, cache: Cache
) -> tuple[Page, PageSnapshot]:
    page = bind_page(chapter, result.outputs, cache)
    return page, take_page_snapshot(page)
