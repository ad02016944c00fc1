"""Connects handlers to Sphinx events, with the conditions that most of them share."""

from collections.abc import Callable
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

type TemplateContext = dict[str, Any]
type PageHandler = Callable[[Sphinx, str, TemplateContext], None]


def connect_page_context_handler(
    app: Sphinx, handler: PageHandler, priority: int = 500, *, include_generated: bool = False
) -> None:
    """Call ``handler(app, docname, context)`` before each source page is rendered.

    With ``include_generated``, also call it for pages that have no source, such as search.
    """

    def handle_event(
        app: Sphinx, docname: str, _: str, context: TemplateContext, doctree: nodes.document | None
    ) -> None:
        if include_generated or doctree is not None:
            handler(app, docname, context)

    app.connect("html-page-context", handle_event, priority)


def connect_html_build_success_handler(
    app: Sphinx, handler: Callable[[Sphinx], None], priority: int = 500
) -> None:
    """Call ``handler(app)`` after an HTML build that raised no exception."""

    def handle_event(app: Sphinx, exception: Exception | None) -> None:
        if exception is None and app.builder.format == "html":
            handler(app)

    app.connect("build-finished", handle_event, priority)
