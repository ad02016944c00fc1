"""The Sphinx extension that adds the exports to the site, and links them under each title."""

from html import escape
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

from aebook.site.export import directives, labs, notebooks, pdf, urls, wheel
from aebook.site.sphinx_ext.events import (
    TemplateContext,
    connect_html_build_success_handler,
    connect_page_context_handler,
)
from aebook.site.sphinx_ext.state import get_book, get_output_files_not_from_build


def set_has_pdf_config_flag(app: Sphinx, config: Config) -> None:
    config.aebook_has_pdf = pdf.load_cached_pdf(get_book(app)) is not None


def add_download_links(app: Sphinx, docname: str, context: TemplateContext) -> None:
    book, download_links, sentences = get_book(app), [], []
    if book.pages[docname].chapter.code_cells:
        url = context["pathto"](f"{docname}.ipynb", resource=True)
        download_links.append(f'<a href="{url}" download>this page as a notebook</a>')
        if colab_url := urls.get_colab_url(book.project, docname):
            sentences.append(f'Open the notebook in <a href="{escape(colab_url)}">Colab</a>.')
    if app.config.aebook_has_pdf:
        url = context["pathto"](pdf.PDF_FILENAME, resource=True)
        download_links.append(f'<a href="{url}">the book as a PDF</a>')
    if download_links:
        sentences.insert(0, f"Download {' or '.join(download_links)}.")
    if source_url := urls.get_page_source_url(book.project, docname):
        sentences.append(f'Read <a href="{escape(source_url)}">the page’s source</a>.')
    if sentences:
        paragraph_html = f'<p class="downloads">{" ".join(sentences)}</p>'
        context["body"] = context["body"].replace("</h1>", f"</h1>\n{paragraph_html}", 1)


def write_or_remove_site_pdf(app: Sphinx, _exception: Exception | None) -> None:
    """Put the current PDF on the site, or remove a stale one, even after a failed build."""
    if app.builder.format == "html" and pdf.PDF_FILENAME not in get_output_files_not_from_build(
        app
    ):
        path = Path(app.outdir, pdf.PDF_FILENAME)
        path.unlink(missing_ok=True)
        if app.config.aebook_has_pdf and (pdf_bytes := pdf.load_cached_pdf(get_book(app))):
            path.write_bytes(pdf_bytes)


def setup(app: Sphinx) -> ExtensionMetadata:
    # As a config value, it makes Sphinx rewrite every page when it changes.
    app.add_config_value("aebook_has_pdf", False, "html")
    app.add_config_value("aebook_licence", "", "html")
    app.add_directive("install", directives.InstallDirective)
    app.add_directive("labs", directives.LabsDirective)
    app.add_post_transform(notebooks.WrapReferences)
    app.add_post_transform(notebooks.UnwrapReferencesAndWriteNotebook)
    app.connect("config-inited", set_has_pdf_config_flag, priority=200)
    app.connect("build-finished", write_or_remove_site_pdf)
    connect_page_context_handler(app, add_download_links)
    for handler in (
        notebooks.update_notebook_edition_notices,
        wheel.write_or_remove_site_wheel,
        labs.write_student_notebooks,
    ):
        connect_html_build_success_handler(app, handler)
    return {"parallel_read_safe": True}
