"""The executed and validated book, and its record."""

from dataclasses import dataclass, field
from functools import cached_property

from aebook.evidence.record import schema
from aebook.evidence.record.diff import diff_records
from aebook.evidence.record.migration import is_partial
from aebook.evidence.record.redirects import resolve_redirects
from aebook.evidence.record.schema import Record
from aebook.site.errors import ValidationProblem, raise_if_any_problems
from aebook.site.execution.executor import ChapterExecutionResult
from aebook.site.parsing.chapter import Chapter
from aebook.site.project import Project
from aebook.site.validation.equations import EQUATIONS_ANCHOR
from aebook.site.validation.failed_claims import format_false_and_skipped_claims
from aebook.site.validation.page import Page
from aebook.site.validation.snapshot import (
    PageSnapshot,
    get_claims_section_anchor,
    snapshot_project_files,
)

CLAIMS_BLOCK = ":::{claims}\n:::"


@dataclass
class Book:
    """The result of ``assemble_book``. ``pages`` omits the chapters whose execution failed."""

    project: Project
    chapters: list[Chapter]
    runs: dict[str, ChapterExecutionResult] = field(default_factory=dict)
    pages: dict[str, Page] = field(default_factory=dict)
    snapshots: dict[str, PageSnapshot] = field(default_factory=dict)
    problems: list[ValidationProblem] = field(default_factory=list)

    def require_valid(self) -> Book:
        """Return the book, or raise ``BookError`` if it has any problems."""
        raise_if_any_problems(self.problems, self.summarize_failed_claims())
        return self

    def summarize_failed_claims(self) -> list[str]:
        return (
            format_false_and_skipped_claims(self.chapters, self.runs, self.pages)
            if self.problems
            else []
        )

    @property
    def has_all_pages(self) -> bool:
        return len(self.pages) == len(self.project.pages)

    @cached_property
    def claims_page(self) -> str | None:
        """The name of the page that contains the ``{claims}`` directive."""
        return next((name for name, page in self.pages.items() if CLAIMS_BLOCK in page.prose), None)

    @cached_property
    def _page_records(self) -> dict[str, Record]:
        record_by_page = {name: snapshot.record for name, snapshot in self.snapshots.items()}
        if self.claims_page and self.has_all_pages:
            pages = self.pages.values()
            anchors = list(record_by_page[self.claims_page]["anchors"])
            anchors += [get_claims_section_anchor(page) for page in pages if page.claims]
            if any(formula.mark for page in pages for formula in page.equations.formulas):
                anchors.append(EQUATIONS_ANCHOR)
            record_by_page[self.claims_page] = record_by_page[self.claims_page] | {
                "anchors": anchors
            }
        return record_by_page

    @cached_property
    def _saved_record(self) -> Record | None:
        try:
            return schema.load_record(self.project.record_path)
        except schema.RecordError:
            return None

    @cached_property
    def record(self) -> Record:
        """The record of this build."""
        saved_redirects = self._saved_record["moved"] if self._saved_record else {}
        new_redirects = self.project.get_sphinx_setting("aebook_moved", {})
        return {
            "format": schema.RECORD_FORMAT,
            "edition": self.project.edition,
            "earlier": [],
            "environment": schema.get_numerical_environment(
                self.project.get_sphinx_setting("aebook_packages", [])
            ),
            "chapters": self._page_records,
            "files": snapshot_project_files(self.project),
            "moved": resolve_redirects(saved_redirects, new_redirects, self.anchors),
        }

    @property
    def anchors(self) -> set[str]:
        """Every ``page#anchor`` link that resolves without a redirect."""
        links = schema.get_record_links({"chapters": self._page_records, "moved": {}})
        for name, snapshot in self.snapshots.items():
            links |= {f"{name}#{anchor}" for anchor in snapshot.unrecorded_anchors}
        return links

    def restrict_record_to_built_pages(self, record: Record) -> Record:
        """Return ``record`` reduced to the pages that this book contains."""
        if self.has_all_pages:
            return record
        record_by_page = {
            name: page for name, page in record["chapters"].items() if name in self.pages
        }
        if self.claims_page in record_by_page:  # its section anchors depend on the omitted pages
            anchors = self.record["chapters"][self.claims_page]["anchors"]
            record_by_page[self.claims_page] = record_by_page[self.claims_page] | {
                "anchors": anchors
            }
        project_level_fields = {key: self.record[key] for key in ("files", "moved")}
        return record | project_level_fields | {"chapters": record_by_page}

    @cached_property
    def saved_record_if_matching(self) -> Record | None:
        """The content of ``book/results.json`` if this build matches it, or else ``None``."""
        record = self._saved_record
        if not record or is_partial(record) or record["edition"] != self.project.edition:
            return None
        return (
            None
            if any(diff_records(self.restrict_record_to_built_pages(record), self.record))
            else record
        )

    @property
    def edition(self) -> str:
        """The edition number, with the draft suffix unless the build matches the record."""
        return self.project.edition + ("" if self.saved_record_if_matching else schema.DRAFT_SUFFIX)

    @property
    def site_record(self) -> Record:
        """The record that is written to the site."""
        published = self.saved_record_if_matching or {}
        editions_and_durations = {
            key: value for key, value in published.items() if key in ("earlier", "seconds")
        }
        return self.record | {"edition": self.edition} | editions_and_durations
