"""Support for ``aebook preview``, which builds one page with the whole book's numbering."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.environment.collectors.toctree import TocTreeCollector
from sphinx_external_toc.parsing import parse_toc_yaml

from aebook.site.sphinx_ext.state import get_book


def replace_cross_page_links_with_text(app: Sphinx, doctree: nodes.document) -> None:
    """Replace each reference to another page with its text."""
    if not app.config.aebook_preview:
        return
    local_ids = {anchor for node in doctree.findall(nodes.Element) for anchor in node["ids"]}
    # An id generated from a heading may be an explicit anchor of another page.
    explicit_ids = set(get_book(app).pages[app.env.docname].anchors)
    for section in doctree.findall(nodes.section):
        local_ids -= set(section["ids"]) - explicit_ids
    for reference in list(doctree.findall(addnodes.pending_xref)):
        target = reference["reftarget"]
        if reference["reftype"] == "term" or not {target, f"equation-{target}"} & local_ids:
            reference.replace_self(nodes.emphasis(text=reference.astext().replace("%s", "…")))


def assign_section_and_block_numbers(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Number the page's sections and blocks. Sphinx numbers only the pages in a toctree."""
    if not app.config.aebook_preview:
        return []
    docname, chapter_number = app.config.root_doc, 0
    for toc_part in parse_toc_yaml(app.srcdir / "_toc.yml").root.subtrees:
        for filename in toc_part.files() if toc_part.numbered else []:
            chapter_number += 1
            if filename.removesuffix(".md") == docname:
                section_number_by_anchor = _number_sections(
                    env.tocs[docname], (), chapter_number, toc_part.numbered
                )
                env.toc_secnumbers[docname] = section_number_by_anchor
                TocTreeCollector().assign_figure_numbers(env)
    return []


def _number_sections(
    toc: nodes.Element, parent_numbers: tuple[int, ...], first_number: int, depth: int
) -> dict[str, tuple[int, ...]]:
    """Number ``depth`` levels of ``toc`` from ``first_number``. Return the numbers by anchor."""
    section_number_by_anchor = {}
    for number, toc_item in enumerate(toc.children, first_number):
        assert isinstance(toc_item, nodes.Element)
        link = next(toc_item.findall(nodes.reference))
        section_number_by_anchor[link["anchorname"]] = link["secnumber"] = (*parent_numbers, number)
        if depth > 1 and isinstance(toc_item[-1], nodes.bullet_list):
            section_number_by_anchor |= _number_sections(
                toc_item[-1], (*parent_numbers, number), 1, depth - 1
            )
    return section_number_by_anchor
