"""The edition on each page. Any edit can make it a draft, which must not rebuild every page."""

import re
from html import escape
from pathlib import Path

from sphinx.application import Sphinx

from aebook.site.sphinx_ext.events import TemplateContext
from aebook.site.sphinx_ext.state import get_book

LABEL_PATTERN = re.compile(rb'(?<=<span class="release">)[^<]*')
#: These directives depend on the edition in more than a label, so their pages are read again.
EDITION_DIRECTIVE_PATTERN = re.compile(r"\{(citation|install)\}")


def add_edition_label(app: Sphinx, _docname: str, context: TemplateContext) -> None:
    context["edition"] = f'<span class="release">{escape(get_book(app).edition)}</span>'


def update_edition_labels(app: Sphinx) -> None:
    """Update the label of each page that this build did not write."""
    book = get_book(app)
    for docname in book.pages:
        path = Path(app.outdir, f"{docname}.html")
        old_content = path.read_bytes()
        new_content = LABEL_PATTERN.sub(escape(book.edition).encode(), old_content)
        if new_content != old_content:
            path.write_bytes(new_content)
