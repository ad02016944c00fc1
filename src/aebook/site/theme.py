"""The Sphinx extension for the site's design, search, cite controls and API reference."""

import re
from functools import cache

from jinja2 import FileSystemBytecodeCache
from pybtex.backends import plaintext
from pybtex.plugin import register_plugin
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.jinja2glue import BuiltinTemplateLoader
from sphinx.util.typing import ExtensionMetadata

from aebook.site.sphinx_ext import assets, citations, edition_label, search
from aebook.site.sphinx_ext.api_reference import ApiDirective
from aebook.site.sphinx_ext.events import (
    TemplateContext,
    connect_html_build_success_handler,
    connect_page_context_handler,
)
from aebook.site.sphinx_ext.evidence_panels import add_evidence_panels
from aebook.site.sphinx_ext.script_wrappers import sync_js_wrappers_for_data_files
from aebook.site.sphinx_ext.typography import WrapInlineFormulasInNoWrapSpans


def configure_theme(_app: Sphinx, config: Config) -> None:
    config.html_permalinks = False  # the cite control is the permalink
    config.html_secnumber_suffix = "\N{EN SPACE}"
    config.html_use_index = config.html_domain_indices = False
    config.toc_object_entries = config.add_module_names = False
    config.nb_code_prompt_show, config.nb_code_prompt_hide = "Show the code", "Hide the code"
    config.html_context.update(
        default_mode="light",  # applies when scripts are disabled
        address=f"{config.html_baseurl.rstrip('/')}/" if config.html_baseurl else "",
        licence=config.aebook_licence,
        figure_licence=config.aebook_figure_licence,
    )
    config.html_theme_options.update(
        back_to_top_button=False,
        pygments_light_style="github-light-high-contrast",
        pygments_dark_style="github-dark-high-contrast",
    )


def cache_compiled_templates(app: Sphinx) -> None:
    loader = getattr(app.builder, "templates", None)
    if isinstance(loader, BuiltinTemplateLoader):
        loader.environment.bytecode_cache = FileSystemBytecodeCache(str(app.doctreedir))


def memoize_toctree_rendering(_app: Sphinx, _docname: str, context: TemplateContext) -> None:
    """Render the chapter list once for the sidebar, the mobile menu and the stock theme."""
    context["toctree"] = cache(context["toctree"])


def fix_aria_and_strip_unstyled_spans(
    _app: Sphinx, _docname: str, context: TemplateContext
) -> None:
    # Screen readers do not treat docutils' deprecated role as a list item.
    body = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')
    # myst-nb's label would replace the visible text as the accessible name.
    body = body.replace('<summary aria-label="Toggle hidden content">', "<summary>")
    # Pygments' spans for punctuation and spaces have no style, and are a tenth of a long page.
    context["body"] = re.sub(r'<span class="[pw]">([^<]*)</span>', r"\1", body)


def setup(app: Sphinx) -> ExtensionMetadata:
    # Unless it is registered, pybtex scans every installed distribution for each citation.
    register_plugin("pybtex.backends", "plaintext", plaintext.Backend, force=True)
    app.setup_extension("aebook.site.extension")
    app.add_config_value("aebook_figure_licence", "", "html")
    app.add_directive("api", ApiDirective)
    app.add_directive("citation", citations.CitationDirective)
    app.add_node(citations.cite_control, html=(citations.visit_cite_control, None))
    app.add_post_transform(WrapInlineFormulasInNoWrapSpans)
    app.connect("config-inited", configure_theme)
    app.connect("config-inited", assets.register_assets)
    app.connect("config-inited", citations.restore_copyright_year, priority=900)
    app.connect("builder-inited", cache_compiled_templates)
    app.connect("builder-inited", search.disable_stock_search)
    app.connect("doctree-resolved", citations.add_cite_controls)
    app.connect("doctree-resolved", search.write_page_search_entries)
    app.connect("html-collect-pages", search.write_merged_index_and_get_search_page)
    connect_page_context_handler(
        app, memoize_toctree_rendering, priority=100, include_generated=True
    )
    connect_page_context_handler(app, add_evidence_panels)
    connect_page_context_handler(app, fix_aria_and_strip_unstyled_spans)
    connect_page_context_handler(app, edition_label.add_edition_label, include_generated=True)
    connect_page_context_handler(
        app, assets.filter_page_assets, priority=900, include_generated=True
    )
    connect_html_build_success_handler(app, edition_label.update_edition_labels)
    connect_html_build_success_handler(app, assets.remove_unused_assets, priority=800)
    connect_html_build_success_handler(app, sync_js_wrappers_for_data_files, priority=850)
    return {"parallel_read_safe": True}
