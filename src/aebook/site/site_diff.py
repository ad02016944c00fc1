"""``aebook verify --site``: compares a downloaded site with one rebuilt from the sources.

Processors round differently, so each of the site's values and figures that is within tolerance
replaces the rebuilt one. The pages rendered from them must then match byte for byte.
"""

import json
import re
import zipfile
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from aebook.evidence.cells import PAYLOAD_MIME_TYPE
from aebook.evidence.record.comparator import FigureComparator
from aebook.evidence.record.diff import format_text_diff
from aebook.evidence.record.schema import Record
from aebook.evidence.rounding import find_changed_numbers
from aebook.site.build import run_sphinx
from aebook.site.execution.outputs import Outputs
from aebook.site.export.pdf import PDF_FILENAME, store_pdf_in_cache
from aebook.site.output import collect_relative_file_paths
from aebook.site.parsing.chapter import read_chapter
from aebook.site.project import Project
from aebook.site.sphinx_ext.plots import FIGURES_DIRECTORY, SVG_SIZE_PATTERN, THEMES
from aebook.site.validation import snapshot
from aebook.site.validation.book import Book
from aebook.site.validation.page import Page, bind_page

#: The record is compared semantically, and readers never see the other files.
IGNORED_FILE_PATTERN = re.compile(r"results\.json|objects\.inv|(.*/)?\..*")


@dataclass(frozen=True)
class ScratchProject(Project):
    """A project whose workspace is ``scratch_directory``, so that its cache stays untouched."""

    scratch_directory: Path

    @property
    def workspace(self) -> Path:
        return self.scratch_directory


def diff_site_against_rebuild(
    book: Book, site: Path, record: Record, scratch_directory: Path
) -> tuple[list[str], list[str]]:
    """Return a message for each file of ``site`` that differs, and the files not compared.

    ``book`` must already match ``record``, which is the site's.
    """
    if record["edition"] != book.edition:
        message = f"The site is edition {record['edition']}, and these sources give {book.edition}."
        return [message], []
    rebuilt_directory = _rebuild_site_with_published_values(book, site, record, scratch_directory)
    rebuilt_files = _list_compared_files(rebuilt_directory)
    unchecked_files = sorted(_list_compared_files(site) - (rebuilt_files - {PDF_FILENAME}))
    if not book.has_all_pages:
        filename_prefixes = ["_static/"]
        for docname, page in book.pages.items():
            filename_prefixes += [
                f"{docname}.",
                *(f"{FIGURES_DIRECTORY}/{name}." for name in page.figures),
            ]
        rebuilt_files = {
            name for name in rebuilt_files if name.startswith(tuple(filename_prefixes))
        }
    messages = []
    for filename in sorted(rebuilt_files):
        if difference := _describe_file_difference(site / filename, rebuilt_directory / filename):
            messages.append(f"{site / filename}: {difference}")
    return messages, unchecked_files


def _rebuild_site_with_published_values(
    book: Book, site: Path, record: Record, scratch_directory: Path
) -> Path:
    """Render ``book`` with the roundings of ``site``, and return the output directory."""
    project, pages = ScratchProject(book.project.root, scratch_directory), {}
    for docname in project.pages:
        if docname in book.pages:
            pages[docname] = _bind_page_to_site_outputs(
                book, docname, record["chapters"][docname], site
            )
        else:
            pages[docname] = _make_unexecuted_page_from_record(
                project, docname, record["chapters"].get(docname, {})
            )
    snapshots = {docname: snapshot.take_page_snapshot(page) for docname, page in pages.items()}
    site_book = replace(book, project=project, pages=pages, snapshots=snapshots)
    site_book.saved_record_if_matching = book.saved_record_if_matching
    if (site / PDF_FILENAME).is_file():  # so that the pages link to it
        store_pdf_in_cache(site_book, (site / PDF_FILENAME).read_bytes())
    run_sphinx(site_book, scratch_directory / "html")
    return scratch_directory / "html"


def _list_compared_files(site: Path) -> set[str]:
    return {
        name
        for name in collect_relative_file_paths(site)
        if not IGNORED_FILE_PATTERN.fullmatch(name)
    }


def _describe_file_difference(published_path: Path, rebuilt_path: Path) -> str | None:
    if not published_path.is_file():
        return "missing"
    file_contents = published_path.read_bytes(), rebuilt_path.read_bytes()
    if file_contents[0] == file_contents[1]:
        return None
    if rebuilt_path.suffix == ".whl":  # compression may differ between machines
        with suppress(zipfile.BadZipFile):
            published_members, rebuilt_members = (
                _read_archive(published_path),
                _read_archive(rebuilt_path),
            )
            changed_filenames = sorted(
                name
                for name in published_members | rebuilt_members
                if published_members.get(name) != rebuilt_members.get(name)
            )
            return f"differs in {', '.join(changed_filenames[:5])}" if changed_filenames else None
    try:
        decoded_contents = [content.decode().replace("\r\n", "\n") for content in file_contents]
    except UnicodeError:
        return "not the file that the sources give"
    return (
        None
        if decoded_contents[0] == decoded_contents[1]
        else f"not what the sources give{format_text_diff(*decoded_contents)}"
    )


def _read_archive(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _bind_page_to_site_outputs(book: Book, docname: str, page_record: Record, site: Path) -> Page:
    """Return the page ``docname``, bound to the site's outputs instead of the rebuilt ones."""
    cell_outputs = deepcopy(book.runs[docname].outputs)
    site_output_texts = (text for kind, text in page_record["blocks"] if kind == "output")
    for output in chain.from_iterable(cell_outputs):
        payload = output.get("data", {}).get(PAYLOAD_MIME_TYPE)
        if payload is None:
            for output_fields, key in snapshot.list_output_dict_and_key_pairs(output):
                site_text = next(site_output_texts)
                if snapshot.is_text_field(key):
                    output_fields[key] = site_text
        elif "value" in payload:
            _copy_site_value_into_payload(payload, page_record["values"])
        elif "claim" in payload:
            site_checks = page_record["claims"][payload["claim"]]["checks"]
            for check, site_check in zip(payload["checks"], site_checks, strict=True):
                if find_changed_numbers(site_check["observed"], check["observed"]):
                    check["observed"] = site_check["observed"]
        elif "figure" in payload:
            _copy_site_figure_if_within_tolerance(payload, site)
    return bind_page(book.pages[docname].chapter, cell_outputs)


def _copy_site_value_into_payload(payload: dict[str, Any], site_values: Record) -> None:
    for placeholder, value_entry in site_values.items():
        name, *indices = re.findall(r"-?\w+", placeholder.partition(":")[0])
        if name == payload["value"]:
            container: Any = payload
            *parent_keys, last_key = ["data", *map(int, indices)]
            for key in parent_keys:
                container = container[key]
            container[last_key] = deepcopy(value_entry["value"])


def _copy_site_figure_if_within_tolerance(payload: dict[str, Any], site: Path) -> None:
    """Copy the figure's files that are within tolerance. The others are reported later."""
    width, height = SVG_SIZE_PATTERN.findall(payload["light"])[0]
    comparator = FigureComparator(float(width), payload["marks"][0].get("drift", 0))
    path_stem = site / FIGURES_DIRECTORY / payload["figure"]
    site_figure_parts = {}
    with suppress(OSError, ValueError):
        for theme in THEMES:  # the site's files omit the size
            svg = Path(f"{path_stem}.{theme}.svg").read_text(encoding="utf-8")
            size_attributes = f' width="{width}pt" height="{height}pt"'
            site_figure_parts[theme] = svg.replace(" viewBox", f"{size_attributes} viewBox", 1)
        explorable_script = Path(f"{path_stem}.js").read_text(encoding="utf-8")
        site_figure_parts["explorable"] = json.loads(
            explorable_script[explorable_script.index("{") : explorable_script.rindex("}") + 1]
        )
    for key in site_figure_parts.keys() & payload.keys():
        is_same = comparator.is_same_svg if key in THEMES else comparator.is_same_explorable
        if site_figure_parts[key] != payload[key] and is_same(site_figure_parts[key], payload[key]):
            payload[key] = site_figure_parts[key]


def _make_unexecuted_page_from_record(project: Project, docname: str, page_record: Record) -> Page:
    """Bind an unexecuted page to its record: other pages need its titles and numbers."""
    chapter = read_chapter(project, docname)
    payload_by_kind_and_name = {}
    for placeholder, value_entry in page_record.get("values", {}).items():
        name = placeholder.partition(":")[0]
        payload_by_kind_and_name["value", name] = {"value": name, "data": value_entry["value"]}
    for name, claim in page_record.get("claims", {}).items():
        payload_by_kind_and_name["claim", name] = {"claim": name, "checks": claim["checks"]}
    empty_svgs = dict.fromkeys(THEMES, '<svg width="1pt" height="1pt"></svg>')
    for name, marks in page_record.get("figures", {}).items():
        payload_by_kind_and_name["figure", name] = {"figure": name, "marks": marks} | empty_svgs
    cell_outputs: list[Outputs] = [[] for _ in chapter.code_cells]
    if cell_outputs:
        cell_outputs[0] = [
            {"data": {PAYLOAD_MIME_TYPE: payload}} for payload in payload_by_kind_and_name.values()
        ]
    return bind_page(chapter, cell_outputs)
