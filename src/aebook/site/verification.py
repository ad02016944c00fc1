"""``aebook verify`` and ``aebook record``: compare the book with a record, or write a new one."""

import tempfile
from collections import defaultdict
from pathlib import Path

from aebook.evidence.record import schema
from aebook.evidence.record.diff import diff_environments
from aebook.evidence.record.migration import is_partial
from aebook.evidence.record.schema import Record, RecordError
from aebook.site.build import execute_and_validate_book, lock_and_execute_book, log_status
from aebook.site.errors import BookError, format_count_with_noun
from aebook.site.project import Project
from aebook.site.validation.differences import (
    describe_broken_recorded_links,
    list_differences_from_record,
)
lazy from aebook.site import site_diff

MAX_DIFFERENCES_PER_FILE = 20

SITE_RECORD_HINT = "A site keeps its record as results.json, beside its index.html."
PROJECT_RECORD_HINT = "Restore it from version control. For a new book, run `aebook record`."
NEW_EDITION_HINT = """\
To publish the changes, give the book a new `version` under [project] in pyproject.toml, and then
run `aebook record`. For your own adaptation, keep the number and add a local version, as in
"{edition}+yourname.1", and increment the last digit each time."""


def verify_book(
    project: Project,
    only_page: str | None = None,
    against: Path | None = None,
    site: Path | None = None,
) -> None:
    """Execute without the cache, and raise ``BookError`` if the results differ from a record.

    The record is the file ``against``, that of the directory ``site``, or else the project's.
    With ``site``, the site's files are compared too.
    """
    against = site / "results.json" if site else against
    record_path = against or project.record_path
    record = _load_record(record_path, SITE_RECORD_HINT if against else PROJECT_RECORD_HINT)
    if site and is_partial(record):
        raise BookError(
            f"{record_path} has format 1, so an earlier aebook made this site. Verify it with its "
            f"own edition's sources, or compare its values and claims with --against {record_path}."
        )
    with tempfile.TemporaryDirectory() as cache_directory:
        book = execute_and_validate_book(project, Path(cache_directory), only_page)

    differences = [str(problem) for problem in sorted(set(book.problems))]
    recorded_edition = record["edition"].removesuffix(schema.DRAFT_SUFFIX)
    if recorded_edition != project.edition:
        message = (
            f"The record is of edition {recorded_edition}, and these sources are {project.edition}."
        )
        if only_page:  # a single chapter can be identical in two editions
            log_status(message)
        else:
            differences.append(message)
    differences += list_differences_from_record(book, record) + describe_broken_recorded_links(
        book, record
    )
    if site and not differences:
        log_status("Writing pages")
        with tempfile.TemporaryDirectory() as workspace:
            differences, skipped_files = site_diff.diff_site_against_rebuild(
                book, site, record, Path(workspace)
            )
        if skipped_files:
            log_status("\n  ".join(["Not compared:", *skipped_files]))

    if differences:
        report_lines = [
            f"{format_count_with_noun(len(differences), 'difference')} from {site or record_path}:"
        ]
        report_lines += _truncate_differences_per_file(differences)
        environment_changes = [f"  {change}" for change in diff_environments(record, book.record)]
        report_lines += [
            "The environments differ:" if environment_changes else "The environments are the same."
        ]
        report_lines += environment_changes
        if not against and not book.problems:
            if recorded_edition == project.edition:
                report_lines.append(_format_version_bump_hint(project))
            else:
                report_lines.append("`aebook record` publishes the changes.")
        raise BookError("\n".join(report_lines + book.summarize_failed_claims()))
    if is_partial(record):
        log_status("That record has format 1, which holds no text, code, output or figures.")
    if recorded_edition != record["edition"]:
        log_status("That record is of an unrecorded draft, not of a published edition.")
    log_status(
        f"Verified: {_format_item_counts(book.record, is_partial(record))} match {record_path}"
    )
    if site:
        page_suffix = f" of {only_page}" if only_page else ""
        log_status(f"Verified: the pages, figures and notebooks{page_suffix} in {site}")


def execute_book_and_write_record(project: Project) -> None:
    """Write ``book/results.json``, and log the differences from the previous record."""
    if not project.is_checkout:
        raise BookError("`aebook record` changes the book, so run it inside a checkout.")
    record_path, hint = project.record_path, _format_version_bump_hint(project)
    previous_record = (
        _load_record(record_path, PROJECT_RECORD_HINT) if record_path.exists() else None
    )
    earlier_editions = previous_record["earlier"] if previous_record else []
    if project.edition in earlier_editions:
        raise BookError(f"edition {project.edition} was recorded before. {hint}")
    with lock_and_execute_book(project) as book:
        if book.saved_record_if_matching:
            log_status(f"Nothing has changed since edition {project.edition} was recorded.")
            return
        if previous_record:
            if lost_links := describe_broken_recorded_links(book, previous_record):
                header = "a new record must keep every published link:"
                raise BookError("\n".join([header, *lost_links]))
            for difference in _truncate_differences_per_file(
                list_differences_from_record(book, previous_record)
            ):
                log_status(difference)
            previous_edition = previous_record["edition"].removesuffix(schema.DRAFT_SUFFIX)
            if previous_edition == project.edition:
                raise BookError(
                    f"edition {previous_edition} is recorded already, and this book does not "
                    f"match it.\n{hint}\nIf {previous_edition} was never published, restore the "
                    "book/results.json of the last published edition, and record again."
                )
            earlier_editions = [*earlier_editions, previous_edition]
        seconds_by_page = {name: round(book.runs[name].seconds) for name in book.pages}
        record = book.record | {"earlier": earlier_editions, "seconds": seconds_by_page}
        temporary_path = project.workspace / "results.json"
        temporary_path.write_bytes(schema.serialize_record(record).encode())
        temporary_path.replace(record_path)
    log_status(
        f"Recorded edition {project.edition}: {_format_item_counts(record)} in {record_path}"
    )


def _format_version_bump_hint(project: Project) -> str:
    return NEW_EDITION_HINT.format(edition=project.edition.partition("+")[0])


def _load_record(path: Path, hint: str) -> Record:
    try:
        return schema.load_record(path)
    except RecordError as error:
        raise BookError(f"{error} {hint}") from None


def _truncate_differences_per_file(differences: list[str]) -> list[str]:
    """Keep the first ``MAX_DIFFERENCES_PER_FILE`` messages of each file, and count the rest."""
    messages_by_file = defaultdict(list)
    for difference in differences:
        messages_by_file[difference.partition(":")[0]].append(difference)
    lines = []
    for file, messages in messages_by_file.items():
        lines += messages[:MAX_DIFFERENCES_PER_FILE]
        if len(messages) > MAX_DIFFERENCES_PER_FILE:
            lines.append(f"{file}: and {len(messages) - MAX_DIFFERENCES_PER_FILE} more")
    return lines


def _format_item_counts(record: Record, results_only: bool = False) -> str:
    """Count the parts of ``record``. With ``results_only``, omit blocks and figures."""
    nouns = ["value", "claim", "anchor"]
    if not results_only:
        nouns = ["block", "figure", *nouns]
    page_records = record["chapters"].values()
    count_phrases = [
        format_count_with_noun(sum(len(page[f"{noun}s"]) for page in page_records), noun)
        for noun in nouns
    ]
    return f"{', '.join(count_phrases[:-1])} and {count_phrases[-1]}"
