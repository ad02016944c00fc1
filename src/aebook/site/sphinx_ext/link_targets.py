"""Finds the sections and numbered blocks that a reader can cite, or search for by number."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.environment import BuildEnvironment

from aebook.site.sphinx_ext.numbering import get_block_numbers, get_section_number
from aebook.site.sphinx_ext.plain_text import extract_text


class LinkTarget(NamedTuple):
    node: nodes.Element
    heading: nodes.Element | None  # None for an equation
    anchor: str
    label: str  # such as "Theorem 4.1" or "Section 4.2"; empty if unnumbered
    title: str


def find_link_targets(
    env: BuildEnvironment, doctree: nodes.document, docname: str
) -> Iterator[LinkTarget]:
    """Yield each section and numbered block of ``doctree``, in document order."""
    block_numbers = get_block_numbers(env, docname)
    for node in doctree.findall(nodes.Element):
        numbered_ids = [anchor for anchor in node["ids"] if anchor in block_numbers]
        if isinstance(node, nodes.section) and node["ids"]:
            anchor, is_chapter = node["ids"][0], node.parent is doctree
            number = get_section_number(env, docname, "" if is_chapter else anchor)
            label = f"{'Chapter' if is_chapter else 'Section'} {number}" if number else ""
            yield LinkTarget(
                node, node.next_node(nodes.title), anchor, label, extract_text(node[0])
            )
        elif numbered_ids:
            yield _make_block_target(node, numbered_ids[0], block_numbers[numbered_ids[0]])


def _make_block_target(node: nodes.Element, anchor: str, number: str) -> LinkTarget:
    kind = node.get("realtype") or node.get("type") or node.tagname
    if isinstance(node, nodes.math_block):
        kind = "equation"
    heading: Any = node.next_node(lambda child: isinstance(child, nodes.title | nodes.caption))
    # A block's name is the parenthesised end of its title. A caption has no name.
    title = extract_text(heading) if isinstance(heading, nodes.title) else ""
    block_name_match = re.search(r" \((.*)\)$", title)
    return LinkTarget(
        node,
        heading,
        anchor,
        f"{kind.title()} {number}",
        block_name_match[1] if block_name_match else "",
    )
