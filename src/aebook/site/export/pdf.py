"""``aebook pdf``: typesets the whole book, and caches the PDF until one of its inputs changes."""

import json
import shutil
from pathlib import Path

lazy from jupyter_book.config import get_final_config

from aebook.site import build
from aebook.site.cache import Cache
from aebook.site.errors import BookError
from aebook.site.export import tex_toolchain
from aebook.site.project import Project
from aebook.site.validation.book import Book

PDF_FILENAME = "aebook.pdf"


def _make_cache_key(book: Book) -> tuple[str, str]:
    """Return a key that covers every input of the PDF."""
    page_contents = [
        ([(cell.text, cell.metadata, outputs) for cell, outputs in page.cells], page.figures)
        for page in book.pages.values()
    ]
    return build.hash_inputs_shared_by_pages(book), json.dumps(
        [book.site_record, page_contents], sort_keys=True
    )


def load_cached_pdf(book: Book) -> bytes | None:
    """Return the PDF of ``book``, or None if it is missing, stale or corrupt."""
    directory = book.project.workspace / "pdf"
    # The key is slow to compute, and most builds have no PDF.
    return Cache(directory).load("book", _make_cache_key(book)) if directory.is_dir() else None


def store_pdf_in_cache(book: Book, content: bytes) -> None:
    """Cache ``content``, which was typeset elsewhere, as the PDF of ``book``."""
    Cache(book.project.workspace / "pdf").store("book", _make_cache_key(book), content)


def build_site_with_pdf(project: Project, output_directory: Path) -> Book:
    """Typeset the PDF if it is stale, then build a site with it in ``output_directory``."""
    tex_toolchain.require_toolchain()
    with build.lock_and_execute_book(project) as book:
        # The key is computed first, so that an edit during typesetting leaves the PDF stale.
        cache = Cache(project.workspace / "pdf")
        cache.get_or_compute(
            "book", _make_cache_key(book), lambda: _typeset_book_to_pdf_bytes(book)
        )
    book = build.build_site(project, output_directory)
    if not (output_directory / PDF_FILENAME).is_file():
        raise BookError("the book changed while its PDF was being typeset. Run `aebook pdf` again.")
    return book


def _typeset_book_to_pdf_bytes(book: Book) -> bytes:
    build.log_status("Typesetting the PDF")
    latex_directory = book.project.workspace / "pdf" / "latex"
    shutil.rmtree(latex_directory.parent, ignore_errors=True)
    config, _ = get_final_config(
        user_yaml=book.project.root / "_config.yml", cli_config={"latex_individualpages": False}
    )
    # Jupyter Book's LaTeX extension would restructure and renumber the headings.
    extensions = [name for name in config["extensions"] if name != "sphinx_jupyterbook_latex"]
    extensions.append("aebook.site.export.latex")
    # The stock theme mutates the default `templates_path`, which the HTML build would inherit.
    build.run_sphinx(book, latex_directory, "latex", extensions=extensions, templates_path=[])
    for page in book.pages.values():
        for name, payload in page.figures.items():
            tex_toolchain.convert_svg_to_pdf_file(payload["light"], latex_directory / f"{name}.pdf")
    return tex_toolchain.compile_latex(latex_directory / tex_toolchain.TEX_FILENAME).read_bytes()
