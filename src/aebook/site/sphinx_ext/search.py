"""Writes the index for ``search.js``: each page's prose, split at its link targets.

Sphinx's index holds no prose, so its search fetches pages for excerpts, which fails on file://.
It also lacks theorem numbers and the locations of definitions.
"""

import json
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from aebook.site.project import get_page_slug
from aebook.site.sphinx_ext.events import TemplateContext
from aebook.site.sphinx_ext.link_targets import LinkTarget, find_link_targets
from aebook.site.sphinx_ext.plain_text import extract_text
from aebook.site.sphinx_ext.state import get_book

#: Code, and content that repeats the chapters.
EXCLUDED_CLASSES = {"cell", "source", "evidence", "evaluated", "moved", "toctree-wrapper"}
type SearchEntry = dict[str, Any]


def _get_index_path(app: Sphinx, docname: str) -> Path:
    return Path(app.doctreedir, "search", f"{get_page_slug(docname)}.json")


def _extract_text_as_single_line(node: nodes.Node) -> str:
    return " ".join(extract_text(node).split())


def _make_entry(kind: str, anchor: str, title: str, **fields: Any) -> SearchEntry:
    return {"kind": kind, "anchor": anchor, "title": title, "text": [], "defines": [], **fields}


def _collect_search_entries_from_node(
    node: nodes.Node,
    parent_entry: SearchEntry,
    target_by_node_id: dict[int, LinkTarget],
    docname: str,
) -> Iterator[SearchEntry]:
    """Add the prose of ``node`` to its enclosing entry, and yield the entries that start in it.

    ``target_by_node_id`` is keyed by the ``id()`` of each target's node.
    """
    if not isinstance(node, nodes.Element) or EXCLUDED_CLASSES & set(node["classes"]):
        return
    entry, target = parent_entry, target_by_node_id.get(id(node))
    if target:
        kind = "section" if isinstance(node, nodes.section) else "block"
        entry = _make_entry(kind, target.anchor, target.title, label=target.label)
        if kind == "block":
            entry["within"] = parent_entry.get("within", parent_entry["anchor"])
        yield entry
    is_table_title = isinstance(node, nodes.title) and isinstance(node.parent, nodes.table)
    if isinstance(node, nodes.math_block):
        # A display formula completes the preceding passage, which is also its own excerpt.
        passages = parent_entry["text"]
        passages[-1:] = [" ".join([*passages[-1:], _extract_text_as_single_line(node)])]
        if target:
            entry["lead"] = passages[-1]
    elif isinstance(node, nodes.definition_list) and "glossary" in node["classes"]:
        yield from (_make_glossary_entry(item, docname) for item in node.children)
    elif isinstance(node, addnodes.desc):
        yield from map(_make_api_entry, node.findall(addnodes.desc))
    elif isinstance(node, nodes.citation):
        passages = [
            _extract_text_as_single_line(paragraph) for paragraph in node.findall(nodes.paragraph)
        ]
        yield _make_entry("source", node["ids"][0], "", text=passages)
    elif isinstance(node, nodes.row):
        entry["text"].append(
            " · ".join(filter(None, map(_extract_text_as_single_line, node.children)))
        )
    elif isinstance(node, nodes.paragraph | nodes.caption | nodes.term) or is_table_title:
        for bold_text in map(_extract_text_as_single_line, node.findall(nodes.strong)):
            if bold_text[-1:] not in ".?:":  # with punctuation, it labels a step of a proof
                entry["defines"].append([bold_text, len(entry["text"])])
        entry["text"].append(_extract_text_as_single_line(node))
    else:
        for child in node.children:
            yield from _collect_search_entries_from_node(child, entry, target_by_node_id, docname)


def _make_glossary_entry(item: nodes.Node, docname: str) -> SearchEntry:
    """Index a term. Italics are its synonyms, and the link after "See" is its definition."""
    *terms, definition = item.children
    term_and_synonyms = [
        _extract_text_as_single_line(name) for name in [*terms, *definition.findall(nodes.emphasis)]
    ]
    anchor = next(item.findall(nodes.term))["ids"][0]
    entry = _make_entry(
        "term",
        anchor,
        term_and_synonyms[0],
        names=term_and_synonyms,
        text=[_extract_text_as_single_line(definition)],
    )
    follows_see = False
    for node in definition.findall():
        if isinstance(node, nodes.Text) and "See" in node.split():
            follows_see = True
        elif follows_see and isinstance(node, nodes.reference) and "#" in node.get("refuri", ""):
            url = posixpath.join(posixpath.dirname(docname), node["refuri"])
            return entry | {"see": posixpath.normpath(url)}
    return entry


def _make_api_entry(description: addnodes.desc) -> SearchEntry:
    """Index a function or class by its first paragraph after the import statement."""
    anchor = next(description.findall(addnodes.desc_signature))["ids"][0]
    paragraphs = [node for node in description[-1].children if isinstance(node, nodes.paragraph)]
    passages = [
        line
        for line in map(_extract_text_as_single_line, paragraphs)
        if not line.startswith("from ")
    ]
    return _make_entry("api", anchor, anchor, text=passages[:1])


def write_page_search_entries(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Store a page's entries beside its doctree, since a rebuild resolves only changed pages."""
    if app.builder.format != "html":
        return
    target_by_node_id = {
        id(target.node): target for target in find_link_targets(app.env, doctree, docname)
    }
    entries = list(
        _collect_search_entries_from_node(
            doctree, _make_entry("section", "", ""), target_by_node_id, docname
        )
    )
    index_json = json.dumps([f"{docname}.html", entries], ensure_ascii=False, separators=(",", ":"))
    path = _get_index_path(app, docname)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(index_json.encode())


def disable_stock_search(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False


def write_merged_index_and_get_search_page(app: Sphinx) -> list[tuple[str, TemplateContext, str]]:
    """Merge the pages' entries into one script, and return the page that loads it."""
    page_indexes_json = [
        _get_index_path(app, docname).read_bytes() for docname in get_book(app).pages
    ]
    script = b"const pages = [%s];\n" % b",\n".join(page_indexes_json)
    Path(app.outdir, "search-entries.js").write_bytes(script)
    return [("search", {}, "search.html")]
