"""The Sphinx extension that executes and validates a book, and renders its roles and directives."""

from contextvars import ContextVar
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.search import js_index
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from aebook.evidence.record.schema import serialize_record
from aebook.site.cache import Cache
from aebook.site.errors import BookError
from aebook.site.execution.runners import run_chapters_in_serial_kernels
from aebook.site.hashing import compute_hash
from aebook.site.output import collect_relative_file_paths, read_manifest, write_manifest
from aebook.site.parsing.blocks import MYST_EXTENSIONS
from aebook.site.project import Project
from aebook.site.sphinx_ext import anchors, claims, mathml, plots, preview
from aebook.site.sphinx_ext.collapsible import CollapseSolutionsAndProofs
from aebook.site.sphinx_ext.edition_label import EDITION_DIRECTIVE_PATTERN
from aebook.site.sphinx_ext.equations import link_checked_formulas_to_claims_page
from aebook.site.sphinx_ext.events import (
    connect_html_build_success_handler,
    connect_page_context_handler,
)
from aebook.site.sphinx_ext.listings import SourceDirective
from aebook.site.sphinx_ext.numref import IndexedStandardDomain
from aebook.site.sphinx_ext.page_source import (
    render_page_as_notebook_json,
    replace_source_with_notebook_json,
)
from aebook.site.sphinx_ext.state import (
    BUILD_STATES,
    BuildState,
    get_book,
    get_output_files_not_from_build,
)
from aebook.site.validation.assembly import assemble_book
from aebook.site.validation.book import Book

logger = logging.getLogger(__name__)

#: Set by ``aebook build``, which assembles the book before it runs Sphinx.
ASSEMBLED_BOOK: ContextVar[Book | None] = ContextVar("assembled_book", default=None)
#: These hold no pages, and Sphinx would take a second to scan them.
EXCLUDED_DIRECTORIES = [".*", "src", "tests", "venv"]


class BookValidationError(SphinxError):
    category = "The book failed validation"


def _get_or_assemble_valid_book(project: Project) -> Book:
    if project.has_different_aebook_source:
        raise BookValidationError(
            f"the installed aebook is not the one in {project.root}, so the chapters would run "
            "other code. Use `aebook build`, or run `pip install --editable .` first."
        )
    if book := ASSEMBLED_BOOK.get():
        return book
    try:
        cache_directory = project.workspace / "kernels"
        return assemble_book(
            project, run_chapters_in_serial_kernels, cache_directory, logger.info
        ).require_valid()
    except BookError as error:
        raise BookValidationError(str(error)) from None


def assemble_book_and_configure_sphinx(app: Sphinx, config: Config) -> None:
    """Assemble the book, and set the options that its validation depends on."""
    book, output_directory = (
        _get_or_assemble_valid_book(Project(Path(app.srcdir))),
        Path(app.outdir),
    )
    foreign_files = collect_relative_file_paths(output_directory) - read_manifest(output_directory)
    BUILD_STATES[app] = BuildState(book, foreign_files)
    # myst-nb receives each page as a notebook that is already executed.
    config.nb_custom_formats = {".md": ("nbformat.reads", {"as_version": 4})}
    config.nb_execution_mode = "off"
    config.include_patterns = [f"{docname}.md" for docname in book.pages]
    config.exclude_patterns = [*config.exclude_patterns, *EXCLUDED_DIRECTORIES]
    config.html_math_renderer = "mathml"
    config.html_copy_source = False  # the source has placeholders instead of values
    config.exercise_style = "solution_follow_exercise"
    config.nitpicky = True
    config.aebook_moved = book.record["moved"]  # includes the redirects of earlier editions
    config.myst_enable_extensions = MYST_EXTENSIONS
    # Changing `release` rebuilds every page, so the theme marks a draft in its edition label.
    has_edition_label = "aebook.site.theme" in config.extensions
    config.version = config.release = book.project.edition if has_edition_label else book.edition


def update_hashes_and_list_outdated_pages(
    app: Sphinx, _env: BuildEnvironment, *_: set[str]
) -> list[str]:
    """Return the pages whose text, values, listings or figures have changed.

    Sphinx warns only about the pages that it reads. ``aebook build`` discards Sphinx's state when
    that could hide a warning. Under any other command, every page is outdated.
    """
    book = get_book(app)
    if not ASSEMBLED_BOOK.get():
        return list(book.pages)
    page_hashes = {
        docname: compute_hash(
            page.cells,
            page.chapter.cells,  # for the line numbers
            book.runs[docname].output_hash if docname in book.runs else None,  # for the figures
            book.snapshots[docname].record["blocks"],
            render_page_as_notebook_json(book, docname) if docname == book.claims_page else None,
            book.edition if EDITION_DIRECTIVE_PATTERN.search(page.prose) else None,
        )
        for docname, page in book.pages.items()
    }
    cache = Cache(Path(app.doctreedir))
    previous_hashes = cache.load("page-hashes", key=None) or {}
    cache.store("page-hashes", key=None, value=page_hashes)
    return [name for name in page_hashes if page_hashes[name] != previous_hashes.get(name)]


def remove_empty_search_index_terms(app: Sphinx) -> None:
    """Remove the empty entries that Sphinx keeps for words that no longer occur."""
    if isinstance(app.builder, StandaloneHTMLBuilder) and app.builder.search:
        path = Path(app.outdir, "searchindex.js")
        search_index = js_index.loads(path.read_text(encoding="utf-8"))
        for key in ("terms", "titleterms"):
            search_index[key] = {
                word: page_indices
                for word, page_indices in search_index[key].items()
                if page_indices != []
            }
        path.write_bytes(js_index.dumps(search_index).encode())


def write_site_results_json(app: Sphinx) -> None:
    record_json = serialize_record(get_book(app).site_record)
    Path(app.outdir, "results.json").write_bytes(record_json.encode())


def write_site_manifest(app: Sphinx, _exception: Exception | None) -> None:
    """List the build's files even after a failure, so that they never count as foreign."""
    if app.builder.format == "html":
        write_manifest(
            Path(app.outdir),
            collect_relative_file_paths(Path(app.outdir)) - get_output_files_not_from_build(app),
        )


def setup(app: Sphinx) -> ExtensionMetadata:
    # The state of `sphinx-build -W --keep-going`: report every warning, then exit with status 1.
    app.warningiserror, app.keep_going = False, True
    app.setup_extension("sphinx_proof")
    app.setup_extension("sphinx_exercise")
    app.setup_extension("aebook.site.export.links")
    app.add_config_value("aebook_preload", [], "")
    app.add_config_value("aebook_cell_seconds", None, "")
    app.add_config_value("aebook_packages", [], "")
    app.add_config_value("aebook_moved", {}, "html")
    app.add_config_value("aebook_preview", False, "env")
    app.add_domain(IndexedStandardDomain, override=True)
    app.add_role("claim", claims.ClaimRole())
    app.add_directive("plot", plots.PlotDirective)
    app.add_directive("source", SourceDirective)
    app.add_node(claims.claim_mark, html=(claims.visit_claim_mark, None))
    app.add_node(plots.plot_image, html=(plots.visit_plot_image, None))
    math_visitors = (mathml.visit_inline_math, None), (mathml.visit_display_math, None)
    app.add_html_math_renderer("mathml", *math_visitors)
    app.add_transform(anchors.PreferExplicitAnchors)
    app.add_post_transform(CollapseSolutionsAndProofs)
    app.connect("config-inited", assemble_book_and_configure_sphinx, priority=100)
    app.connect("env-get-outdated", update_hashes_and_list_outdated_pages)
    app.connect("env-get-updated", preview.assign_section_and_block_numbers, priority=900)
    app.connect("source-read", replace_source_with_notebook_json)
    app.connect("doctree-read", link_checked_formulas_to_claims_page)
    app.connect("doctree-read", preview.replace_cross_page_links_with_text)
    connect_page_context_handler(app, anchors.append_moved_anchor_redirects)
    for handler in (
        remove_empty_search_index_terms,
        anchors.write_redirect_pages,
        write_site_results_json,
    ):
        connect_html_build_success_handler(app, handler, priority=890)
    app.connect("build-finished", write_site_manifest, priority=900)
    # Sphinx's merge of parallel reads does not report duplicate labels.
    return {"parallel_read_safe": False}
