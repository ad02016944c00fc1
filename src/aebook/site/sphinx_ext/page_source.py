"""Converts an executed page to the notebook that myst-nb renders."""

import json
from typing import Any

from sphinx.application import Sphinx

from aebook.site.sphinx_ext.claims import make_cell_anchor, render_claim_list
from aebook.site.sphinx_ext.equations import render_equation_list
from aebook.site.sphinx_ext.state import get_book
from aebook.site.validation.book import CLAIMS_BLOCK, Book
from aebook.site.validation.snapshot import split_into_source_aligned_chunks


def render_page_as_notebook_json(book: Book, docname: str) -> str:
    """Return the page ``docname`` as notebook JSON, with its outputs and values filled in."""
    page = book.pages[docname]
    cell_anchor_by_line = {
        claim.cell.line: make_cell_anchor(page, claim) for claim in page.claims.values()
    }
    claims_myst = CLAIMS_BLOCK
    if docname == book.claims_page:
        claims_myst = f"{render_claim_list(book)}\n\n{render_equation_list(book)}"
    cells: list[dict[str, Any]] = []
    source_map = []

    def add_cell(line: int, cell_type: str, source: str, **fields: Any) -> None:
        source_map.append(line - 2)  # myst-nb and myst-parser each add one
        cell = {"id": f"c{len(cells)}", "cell_type": cell_type, "source": source, "metadata": {}}
        cells.append(cell | fields)

    for source_cell, (cell, outputs) in zip(page.chapter.cells, page.cells, strict=True):
        if cell.is_code:
            if cell.line in cell_anchor_by_line:
                add_cell(cell.line, "markdown", f"({cell_anchor_by_line[cell.line]})=")
            fields = {"metadata": cell.metadata, "outputs": outputs, "execution_count": None}
            add_cell(cell.line, "code", cell.text, **fields)
        else:
            for line, text in split_into_source_aligned_chunks(source_cell, cell):
                add_cell(line, "markdown", text.replace(CLAIMS_BLOCK, claims_myst))
    language_info = {"name": "python", "pygments_lexer": "python"}
    metadata = {"source_map": source_map, "language_info": language_info}
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells})


def replace_source_with_notebook_json(app: Sphinx, docname: str, source: list[str]) -> None:
    source[0] = render_page_as_notebook_json(get_book(app), docname)
