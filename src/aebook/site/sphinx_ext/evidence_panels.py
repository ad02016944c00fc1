"""Embeds each ✓'s evidence in its page, as ``<template>`` elements for ``evidence.js``."""

from html import escape

from sphinx.application import Sphinx

from aebook.site.sphinx_ext.claims import (
    describe_check_operands_and_result,
    make_anchor,
    make_cell_anchor,
)
from aebook.site.sphinx_ext.equations import describe_instance_set, map_anchors_to_formulas
from aebook.site.sphinx_ext.events import TemplateContext
from aebook.site.sphinx_ext.state import get_book


def _render_panel(
    evidence_anchors: list[str],
    check_descriptions: list[tuple[str, str, str]],
    code: str,
    cell_anchor: str = "",
) -> str:
    """Return the template for the marks that link to ``evidence_anchors``.

    Each of ``check_descriptions`` is ``(kind, description, result)``.
    """
    list_items_html = "".join(
        f"<li><b>{kind}:</b> {escape(description)} <span>{escape(result)}</span></li>"
        for kind, description, result in check_descriptions
    )
    cell_link_html = f'<a href="#{cell_anchor}">Open its cell</a>' if cell_anchor else ""
    return (
        f'<template data-evidence="{" ".join(evidence_anchors)}"><ul>{list_items_html}</ul>'
        f"<details><summary>The code</summary><pre>{escape(code)}</pre>"
        f"{cell_link_html}</details></template>"
    )


def add_evidence_panels(app: Sphinx, docname: str, context: TemplateContext) -> None:
    page, panels = get_book(app).pages[docname], []
    for name, claim in page.claims.items():
        occurrence_numbers = range(1, len(claim.rendered_statements) + 1)
        evidence_anchors = [
            make_anchor("evidence", page, name, occurrence) for occurrence in occurrence_numbers
        ]
        check_descriptions = [
            (check["kind"].capitalize(), *describe_check_operands_and_result(check))
            for check in claim.checks
        ]
        # A claim created in a loop has no call with its name, so it links only to its cell.
        code = claim.code if name in claim.code else ""
        panels.append(
            _render_panel(evidence_anchors, check_descriptions, code, make_cell_anchor(page, claim))
        )
    formulas = map_anchors_to_formulas(page).items()
    for name, instance_set in page.equations.given.items():
        evidence_anchors = [
            anchor
            for anchor, formula in formulas
            if formula.is_display and name in formula.instance_names
        ]
        if evidence_anchors:
            description, tolerance_sentence = describe_instance_set(page, name)
            result = f"Result: every relation held. {tolerance_sentence}"
            check_descriptions = [("Evaluated as printed", description, result)]
            panels.append(_render_panel(evidence_anchors, check_descriptions, instance_set.code))
    context["panels"] = "\n".join(panels)
