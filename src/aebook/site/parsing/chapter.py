"""Splits a chapter's source into prose and code cells, with their line numbers."""

import ast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from myst_nb.core.read import MystMetadataParsingError, read_myst_markdown_notebook

from aebook.site.errors import BookError, ValidationProblem
from aebook.site.project import Project, get_page_slug


@dataclass(frozen=True)
class Cell:
    """A prose or code cell. ``line`` is the 1-based line of the file on which ``text`` starts."""

    is_code: bool
    text: str
    line: int
    metadata: dict[str, Any]

    def get_line_number(self, offset: int) -> int:
        """Return the line of the file that contains ``text[offset]``."""
        return self.line + self.text.count("\n", 0, offset)

    @cached_property
    def calls(self) -> list[ast.Call]:
        """The call nodes of a code cell; empty if it does not parse, as with IPython magics."""
        try:
            return [node for node in ast.walk(ast.parse(self.text)) if isinstance(node, ast.Call)]
        except SyntaxError:
            return []


@dataclass(frozen=True)
class Chapter:
    """The parsed source of one page."""

    name: str  # as in _toc.yml
    directory: Path
    cells: list[Cell]

    @property
    def stem(self) -> str:
        return get_page_slug(self.name)

    @property
    def code_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_code]

    def make_problem(self, line: int, message: str) -> ValidationProblem:
        return ValidationProblem(f"{self.name}.md", line, message)


def read_chapter(project: Project, name: str) -> Chapter:
    """Read and parse the page ``name``. Raise ``BookError`` if it is unreadable or empty."""
    path = project.root / f"{name}.md"
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise BookError(f"{name}.md is empty. Write it, or remove it from _toc.yml.")
        notebook = read_myst_markdown_notebook(text, add_source_map=True, path=path)
    except (OSError, UnicodeError, MystMetadataParsingError) as error:
        raise BookError(f"cannot read {name}.md, which _toc.yml lists: {error}") from None
    lines = text.splitlines()
    cells = []
    for cell, source_map_line in zip(notebook.cells, notebook.metadata["source_map"], strict=True):
        # myst-nb's source map points above the options and blank lines that it strips.
        first_line_text = cell.source.partition("\n")[0]
        matching_line_indices = (
            index
            for index in range(source_map_line, len(lines))
            if lines[index].startswith(first_line_text)
        )
        line_number = next(matching_line_indices, source_map_line) + 1
        cells.append(Cell(cell.cell_type == "code", cell.source, line_number, dict(cell.metadata)))
    return Chapter(name, path.parent, cells)
