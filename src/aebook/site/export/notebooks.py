"""Exports each chapter that has code cells as a plain Jupyter notebook beside its page."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging

from aebook.evidence.formatting import escape_markdown
from aebook.site.export import urls, wheel
from aebook.site.export.markdown import CELL_BREAK, MarkdownConverter
from aebook.site.parsing.prose import mask_listings_and_comments
from aebook.site.sphinx_ext.numbering import get_block_numbers, list_heading_numbers
from aebook.site.sphinx_ext.state import get_book, get_output_files_not_from_build

logger = logging.getLogger(__name__)

NOTEBOOK_NOTICE = """\
*From* {title}, *edition {edition}.* {install_instructions}

*The numbers in the prose are this edition's: they do not update when you change or run a cell. The
figures do. A ✓ marks a sentence that a `claim` in the cells checks, and a claim that
fails says so under its cell. Set-up cells are collapsed, but the others need them.*"""
NOTEBOOK_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


class reference_wrapper(nodes.Inline, nodes.TextElement):
    """Keeps a reference's source text, as ``markup``, while Sphinx resolves it."""


class WrapReferences(SphinxPostTransform):
    default_priority = 1
    formats = ("html",)

    def run(self, **_: Any) -> None:
        for reference in list(self.document.findall(addnodes.pending_xref)):
            wrapper = reference_wrapper(markup=" ".join(reference.rawsource.split()))
            reference.parent.replace(reference, wrapper)
            wrapper += reference


class UnwrapReferencesAndWriteNotebook(SphinxPostTransform):
    """Unwrap the resolved references, and write the notebook with the site's wording of them."""

    default_priority = 15  # references are resolved at 10
    formats = ("html",)

    def run(self, **_: Any) -> None:
        docname, base_url, markdown_by_reference = self.env.docname, self.config.html_baseurl, {}
        page_url = f"{base_url.rstrip('/')}/{docname}.html" if base_url else ""
        for wrapper in list(self.document.findall(reference_wrapper)):
            markdown_by_reference[wrapper["markup"]] = _convert_reference_to_markdown(
                wrapper, page_url
            )
            wrapper.parent.replace(wrapper, wrapper.children)
        path = Path(self.app.outdir, f"{docname}.ipynb")
        if get_book(self.app).pages[docname].chapter.code_cells:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                path.write_bytes(render_notebook(self.app, docname, markdown_by_reference))
            except LookupError as error:  # a directive that failed has no number or source
                logger.warning("cannot export the notebook: %r", error, location=docname)
        elif f"{docname}.ipynb" not in get_output_files_not_from_build(self.app):
            path.unlink(missing_ok=True)


def _convert_reference_to_markdown(node: nodes.Node, page_url: str) -> str:
    """Return a resolved reference as Markdown, with a link if ``page_url`` is not empty."""
    if not isinstance(node, nodes.Element):
        return re.sub(r"\S+", lambda word: escape_markdown(word[0]), node.astext())
    if isinstance(node, nodes.literal):
        return f"`{node.astext()}`"
    text = "".join(_convert_reference_to_markdown(child, page_url) for child in node.children)
    if isinstance(node, nodes.reference) and page_url:
        return f"[{text}]({urljoin(page_url, node.get('refuri') or '#' + node.get('refid', ''))})"
    # Without a link, only italics distinguish a title from its sentence.
    is_title = re.match(r":(ref|doc):[^<]*$", node.get("markup", "")) and not page_url
    return f"*{text}*" if is_title and not node.next_node(addnodes.number_reference) else text


def render_notebook(app: Sphinx, docname: str, markdown_by_reference: dict[str, str]) -> bytes:
    """Return the page ``docname`` as a reproducible notebook whose only outputs are figures."""
    page, block_numbers = get_book(app).pages[docname], get_block_numbers(app.env, docname)
    converter = MarkdownConverter(
        page, block_numbers, markdown_by_reference, app.config.numfig_format
    )
    heading_numbers = iter(list_heading_numbers(app.env, docname))
    cells = []
    for cell, _ in page.cells:
        if cell.is_code:
            is_hidden = bool({"hide-input", "hide-cell"} & set(cell.metadata.get("tags", [])))
            cells.append(_make_code_cell(cell.text, is_hidden=is_hidden))
            continue
        for text in _split_at_headings_and_cell_breaks(converter.convert(cell.text)):
            heading_number = next(heading_numbers, "") if re.match("#+ ", text) else ""
            cells += _make_markdown_and_figure_cells(
                app, converter.embed_figures(text), heading_number
            )
    if page.figures:
        quoted_figure_names = ", ".join(f'"{name}"' for name in page.figures)
        reserve_call_code = (
            f"from aebook.evidence import places\n\nplaces.reserve({quoted_figure_names})"
        )
        cells.insert(1, _make_code_cell(reserve_call_code, is_hidden=True))
    return serialize_notebook(cells)


def _split_at_headings_and_cell_breaks(markdown: str) -> list[str]:
    """Split ``markdown`` before each heading and at each ``CELL_BREAK``."""
    boundary_matches = re.finditer(f"^#+ |{CELL_BREAK}", mask_listings_and_comments(markdown), re.M)
    start_offsets = [0, *(match.start() for match in boundary_matches)]
    end_offsets = [*start_offsets[1:], len(markdown)]
    return [
        markdown[start:end].strip() for start, end in zip(start_offsets, end_offsets, strict=True)
    ]


def _make_markdown_and_figure_cells(
    app: Sphinx, text: str, heading_number: str
) -> list[NotebookNode]:
    """Return the cells for ``text``. A leading chapter title or figure gets its own cell."""
    cells = []
    if text.startswith("# "):
        title, _, text = text.removeprefix("# ").partition("\n")
        heading = f"# {heading_number}. {title}" if heading_number else f"# {title}"
        cells.append(new_markdown_cell(f"{heading}\n\n{_format_edition_install_notice(app)}"))
        text = text.strip()
    elif heading_number:
        text = text.replace(" ", f" {heading_number} ", 1)
    if image_match := re.match(r'<img id="([\w-]+)".*', text):
        output = new_output("display_data", {"text/html": image_match[0]})
        plot_call_code = f'places.plot("{image_match[1]}")  # a figure'
        cells.append(_make_code_cell(plot_call_code, is_hidden=True, outputs=[output]))
        text = text[image_match.end() :].strip()
    if text:
        cells.append(new_markdown_cell(text))
    return cells


def _make_code_cell(source: str, *, is_hidden: bool, **fields: Any) -> NotebookNode:
    metadata = {"jupyter": {"source_hidden": True}} if is_hidden else {}
    return new_code_cell(source, metadata=metadata, **fields)


def _format_edition_install_notice(app: Sphinx) -> str:
    """Return the notice under the title, which says how to install this edition."""
    book = get_book(app)
    filename = wheel.get_wheel_filename(book.edition)
    if not wheel.should_publish_wheel(book):
        install_instructions = (
            "*To run it, install the package `aebook` from the sources of this draft.*"
        )
    elif url := urls.get_wheel_url(book.project, filename):
        install_instructions = f"*To run it, first run* `%pip install {url}` *in a cell.*"
    else:
        install_instructions = (
            f"*To run it, save* `{filename}` *beside it, from the site's page “Installation”. "
            f"Then run* `%pip install {filename}` *in a cell.*"
        )
    title = escape_markdown(app.config.html_title)
    return NOTEBOOK_NOTICE.format(
        title=title, edition=book.edition, install_instructions=install_instructions
    )


def update_notebook_edition_notices(app: Sphinx) -> None:
    """Update the edition in each notebook that this build did not write."""
    notice = _format_edition_install_notice(app)
    encoded_first_line = json.dumps(notice.splitlines()[0], ensure_ascii=False).removesuffix('"')
    for docname, page in get_book(app).pages.items():
        path = Path(app.outdir, f"{docname}.ipynb")
        if not (page.chapter.code_cells and path.is_file()):
            continue
        text = path.read_text(encoding="utf-8")
        if encoded_first_line not in text:
            cells = nbformat.v4.reads(text).cells
            for cell in cells:
                if cell.cell_type == "markdown" and cell.source.startswith("# "):
                    cell.source = f"{cell.source.splitlines()[0]}\n\n{notice}"
            path.write_bytes(serialize_notebook(cells))


def serialize_notebook(cells: list[NotebookNode]) -> bytes:
    """Return a notebook of ``cells``, with sequential ids so that the bytes are reproducible."""
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
    return f"{nbformat.v4.writes(new_notebook(cells=cells, metadata=NOTEBOOK_METADATA))}\n".encode()
