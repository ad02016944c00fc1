"""Stable links: explicit anchors take precedence, and moved anchors redirect."""

import json
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util.osutil import relative_uri

from aebook.site.sphinx_ext.events import TemplateContext

REDIRECT_SCRIPT = """<script>
for (const type of ["load", "hashchange"]) addEventListener(type, () => {
  const url = new Map(%s).get(location.hash.slice(1));
  if (url) location.replace(url);
});</script>"""


class PreferExplicitAnchors(SphinxTransform):
    """Sort explicit ids first: Sphinx links to the first, and a title's id changes with it."""

    default_priority = 300

    def apply(self, **_: Any) -> None:
        explicit_ids = {target.get("refid") for target in self.document.findall(nodes.target)}
        for section in self.document.findall(nodes.section):
            section["ids"].sort(key=lambda anchor: anchor not in explicit_ids)


def _render_redirects(app: Sphinx, docname: str) -> str:
    """Return a link for each anchor that moved from ``docname``, and a script to follow it."""
    url_by_old_anchor = {}
    for old_link, new_link in app.config.aebook_moved.items():
        old_docname, _, old_anchor = old_link.partition("#")
        new_docname, _, new_anchor = new_link.partition("#")
        if old_docname == docname:
            page_url = relative_uri(f"{docname}.html", f"{new_docname}.html")
            url_by_old_anchor[old_anchor] = f"{page_url}#{new_anchor}"
    if not url_by_old_anchor:
        return ""
    links_html = "".join(
        f'<p class="moved" id="{escape(anchor)}">This has moved: '
        f'<a href="{escape(url)}">go to its new location</a>.</p>'
        for anchor, url in url_by_old_anchor.items()
    )
    return links_html + REDIRECT_SCRIPT % json.dumps(list(url_by_old_anchor.items())).replace(
        "<", r"\u003c"
    )


def append_moved_anchor_redirects(app: Sphinx, docname: str, context: TemplateContext) -> None:
    context["body"] += _render_redirects(app, docname)


def write_redirect_pages(app: Sphinx) -> None:
    """Write a page of redirects for each removed page that had published anchors."""
    html_header = '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Moved</title>'
    for docname in {link.partition("#")[0] for link in app.config.aebook_moved}:
        if docname not in app.env.found_docs:
            path = Path(app.outdir, f"{docname}.html")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(
                f"{html_header}{_render_redirects(app, docname)}</html>", encoding="utf-8"
            )
