"""Converts the visible content of each page, and of the project's other files, to record form."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml
from docutils.nodes import make_id

from aebook.evidence.record.schema import Record
from aebook.site.execution.outputs import Output, Outputs
from aebook.site.hashing import compute_hash
from aebook.site.parsing.chapter import Cell
from aebook.site.parsing.listings import get_source_code
from aebook.site.parsing.prose import find_directives, mask_listings_and_comments
from aebook.site.project import Project, list_non_hidden_files
from aebook.site.validation.page import Page
lazy from aebook.site.parsing import api

PARAGRAPH_PATTERN = re.compile(r"(?:.*\S.*(?:\n|$))+")
LABS_DIRECTORY = "book/labs"
IMAGE_SUFFIXES = {".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}
IMAGE_HASH_LENGTH = 16


@dataclass
class PageSnapshot:
    """A page's entry in the record, with the source line of each block."""

    record: Record
    block_lines: list[int] = field(default_factory=list)
    unrecorded_anchors: list[str] = field(default_factory=list)  # glossary terms, unexported API
    has_external_code: bool = False  # whether the page lists code from outside this package

    def add_block(self, kind: str, text: str, line: int) -> None:
        self.record["blocks"].append([kind, text])
        self.block_lines.append(line)

    def add_code_cell(self, cell: Cell, outputs: Outputs) -> None:
        self.add_block("code", cell.text, cell.line)
        if cell.metadata:
            self.add_block("options", json.dumps(cell.metadata, default=str), cell.line)
        for output_fields, key in [*list_output_dict_and_key_pairs(output) for output in outputs]:
            text = str(output_fields[key])
            if not is_text_field(key):  # an image that `show` did not draw
                text = f"{key} {compute_hash(text.strip().encode())[:IMAGE_HASH_LENGTH]}"
            self.add_block("output", text, cell.line)

    def add_prose_cell(self, source_cell: Cell, rendered_cell: Cell) -> None:
        for paragraph, line in _iter_paragraphs_with_source_lines(source_cell, rendered_cell):
            self.add_block("text", paragraph[0].rstrip("\n"), line)
        for block in find_directives(source_cell.text):
            if block.kind == "glossary":  # add Sphinx's ids, so that a redirect can target a term
                for term in re.findall(r"^(\w.*)\n +\S", source_cell.text, re.M):
                    self.unrecorded_anchors.append("term-" + re.sub(r"[^A-Za-z0-9._]+", "-", term))
            if block.kind not in ("api", "source"):
                continue
            self.has_external_code |= block.argument.partition(".")[0] != "aebook"
            line = source_cell.get_line_number(block.start)
            with suppress(LookupError):  # Sphinx reports an unknown name
                if block.kind == "source":
                    self.add_block("listing", get_source_code(block.argument), line)
                else:
                    exports_only = "exports" in block.options
                    self.add_api_entries(api.load_api_entries(block.argument, exports_only), line)

    def add_api_entries(self, entries: list[api.ApiEntry], line: int) -> None:
        for entry in entries:
            if entry.is_exported:
                self.record["anchors"].append(entry.anchor)
                self.add_block("API entry", f"{entry.anchor}{entry.signature}\n{entry.text}", line)
            else:
                self.unrecorded_anchors.append(entry.anchor)
            self.add_api_entries(entry.members, line)


def take_page_snapshot(page: Page) -> PageSnapshot:
    """Return the anchors, values, claims, text, code, output and figure data of ``page``."""
    marks_by_figure = {name: payload["marks"] for name, payload in page.figures.items()}
    snapshot = PageSnapshot(page.to_record() | {"blocks": [], "figures": marks_by_figure})
    for source_cell, (cell, outputs) in zip(page.chapter.cells, page.cells, strict=True):
        if cell.is_code:
            snapshot.add_code_cell(cell, outputs)
        else:
            snapshot.add_prose_cell(source_cell, cell)
    return snapshot


def _iter_paragraphs_with_source_lines(
    source_cell: Cell, rendered_cell: Cell
) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each rendered paragraph with its source line, which a substituted table can shift."""
    paragraphs = list(PARAGRAPH_PATTERN.finditer(rendered_cell.text))
    source_paragraphs = list(PARAGRAPH_PATTERN.finditer(source_cell.text))
    if len(source_paragraphs) != len(paragraphs):
        source_cell, source_paragraphs = rendered_cell, paragraphs
    for paragraph, source_paragraph in zip(paragraphs, source_paragraphs, strict=True):
        yield paragraph, source_cell.get_line_number(source_paragraph.start())


def split_into_source_aligned_chunks(
    source_cell: Cell, rendered_cell: Cell
) -> Iterator[tuple[int, str]]:
    """Yield ``(source line, text)`` chunks, split after each table to keep Sphinx's lines right."""
    text, chunk_start, first_line = rendered_cell.text, 0, rendered_cell.line
    if text.count("\n") != source_cell.text.count("\n"):
        directives, masked_text = find_directives(text), mask_listings_and_comments(text)
        for paragraph, line in _iter_paragraphs_with_source_lines(source_cell, rendered_cell):
            offset = paragraph.start()
            is_in_directive = any(block.start < offset <= block.end for block in directives)
            is_shifted = line != first_line + text.count("\n", chunk_start, offset)
            if is_shifted and not is_in_directive and not masked_text[offset].isspace():
                yield first_line, text[chunk_start:offset]
                chunk_start, first_line = offset, line
    yield first_line, text[chunk_start:]


def list_output_dict_and_key_pairs(output: Output) -> list[tuple[dict[str, Any], str]]:
    """Return the containing dictionary and the key of each representation of ``output``."""
    if "text" in output:
        return [(output, "text")]
    return [(output["data"], mime_type) for mime_type in sorted(output["data"])]


def is_text_field(key: str) -> bool:
    return key.startswith("text")


def get_claims_section_anchor(page: Page) -> str:
    """Return the anchor of the section for ``page`` on the claims page."""
    return make_id(f"claims-{page.chapter.stem}-all")


def snapshot_project_files(project: Project) -> dict[str, list[list[str]]]:
    """Return the record's blocks for the credits, contents, bibliography, labs and images."""
    credit_keys = ("title", "author", "copyright")
    blocks_by_filename = {
        "_config.yml": [["setting", f"{key}: {project.config.get(key)}"] for key in credit_keys]
    }
    toc = yaml.safe_load((project.root / "_toc.yml").read_bytes())
    toc_lines = yaml.safe_dump(toc, sort_keys=False, allow_unicode=True).splitlines()
    blocks_by_filename["_toc.yml"] = [["entry", line] for line in toc_lines]
    lab_paths = sorted((project.root / LABS_DIRECTORY).glob("*.md"))
    lab_names = [f"{LABS_DIRECTORY}/{path.name}" for path in lab_paths]
    for filename in [*(project.config.get("bibtex_bibfiles") or []), *lab_names]:
        text = (project.root / filename).read_text(encoding="utf-8-sig")
        blocks_by_filename[filename] = [
            ["entry", entry.rstrip()] for entry in PARAGRAPH_PATTERN.findall(text)
        ]
    for path in list_non_hidden_files(project.root / "book"):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            image_hash = compute_hash(path.read_bytes().replace(b"\r\n", b"\n"))[:IMAGE_HASH_LENGTH]
            blocks_by_filename[path.relative_to(project.root).as_posix()] = [["image", image_hash]]
    return blocks_by_filename
