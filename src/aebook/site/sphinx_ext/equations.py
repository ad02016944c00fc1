"""Links checked display formulas to the claims page, and lists them there."""

from docutils import nodes
from sphinx.application import Sphinx

from aebook.evidence.formatting import escape_markdown
from aebook.site.errors import format_count_with_noun
from aebook.site.sphinx_ext.claims import make_anchor
from aebook.site.sphinx_ext.state import get_book
from aebook.site.validation.book import Book
from aebook.site.validation.equations import EQUATIONS_ANCHOR, Formula
from aebook.site.validation.page import Page


def map_anchors_to_formulas(page: Page) -> dict[str, Formula]:
    """Return the formulas of ``page`` in order, keyed by their anchors on the claims page."""
    formulas = enumerate(page.equations.formulas, 1)
    return {make_anchor("evaluated", page, number): formula for number, formula in formulas}


def link_checked_formulas_to_claims_page(app: Sphinx, doctree: nodes.document) -> None:
    """Set ``evidence`` to ``(docname, anchor)`` on each display formula that was checked."""
    book, docname = get_book(app), app.env.docname
    formula_by_anchor = map_anchors_to_formulas(book.pages[docname])
    unmatched_anchors = [
        anchor for anchor, formula in formula_by_anchor.items() if formula.is_display
    ]
    for node in doctree.findall(nodes.math_block):
        if (
            unmatched_anchors
            and node.astext().split()
            == formula_by_anchor[unmatched_anchors[0]].rendered_tex.split()
        ):
            anchor = unmatched_anchors.pop(0)
            if formula_by_anchor[anchor].relation_count:
                node["evidence"] = (book.claims_page or docname, anchor)


def render_equation_list(book: Book) -> str:
    """Return MyST that lists the exempt formulas, then the evaluated ones by chapter."""
    pages = [
        page
        for page in book.pages.values()
        if any(formula.mark for formula in page.equations.formulas)
    ]
    if not pages:
        return ""
    page_formula_pairs = [(page, formula) for page in pages for formula in page.equations.formulas]
    exempt_formulas = [
        (page, formula) for page, formula in page_formula_pairs if formula.mark == "exempt"
    ]
    display_formulas = [formula for _, formula in page_formula_pairs if formula.is_display]
    checked_inline_formulas = [
        formula
        for _, formula in page_formula_pairs
        if formula.relation_count and not formula.is_display
    ]
    display_count_text = format_count_with_noun(len(display_formulas), "display")
    inline_count_text = format_count_with_noun(len(checked_inline_formulas), "formula")
    checked_count = sum(bool(formula.relation_count) for formula in display_formulas)
    definition_count = sum(
        formula.is_definition and not formula.relation_count for formula in display_formulas
    )
    myst_blocks = [
        f"({EQUATIONS_ANCHOR})=\n## The equations",
        f"The book has {display_count_text}. The build evaluated the relations in "
        f"{checked_count} as they are printed, and used {definition_count} more as definitions. "
        f"It also evaluated {inline_count_text} within sentences. Each relation was "
        "tried on every instance, for each value of its indices. The site lists them all.",
        f"**Exempt: {format_count_with_noun(len(exempt_formulas), 'formula')}.**"
        if exempt_formulas
        else "No formula is exempt.",
    ]
    for page, formula in exempt_formulas:
        myst_blocks.append(
            f"In {_render_location_links(page, formula)}: {formula.reason.rstrip('.')}."
        )
        myst_blocks.append(_wrap_formula_in_dollar_signs(formula))
    for page in pages:
        if page.equations.given:
            instance_sets_myst = "\n\n".join(
                _render_instance_set(page, name) for name in page.equations.given
            )
            myst_blocks.append(f"::::::{{only}} html\n{instance_sets_myst}\n::::::")
    return "\n\n".join(myst_blocks)


def describe_instance_set(page: Page, name: str) -> tuple[str, str]:
    """Return one sentence for the instances of ``given(name)``, and one for its tolerance."""
    payload = page.equations.given[name].payload
    return (
        f"Tried on {format_count_with_noun(payload['count'], 'instance')}: {payload['what']}.",
        f"Tolerance: {payload['tolerance']:g} of the larger side.",
    )


def _render_instance_set(page: Page, name: str) -> str:
    formula_by_anchor = {
        anchor: formula
        for anchor, formula in map_anchors_to_formulas(page).items()
        if name in formula.instance_names
    }
    myst_blocks = [
        f"**{name}** · {_render_location_links(page, next(iter(formula_by_anchor.values())))}"
    ]
    myst_blocks.append(escape_markdown(" ".join(describe_instance_set(page, name))))
    for anchor, formula in formula_by_anchor.items():
        anchor_markup = f"({anchor})=\n" if formula.instance_names[0] == name else ""
        separator = "\n\n" if formula.is_display else " "
        myst_blocks.append(
            f"{anchor_markup}{_describe_formula_check_result(formula)}:{separator}{_wrap_formula_in_dollar_signs(formula)}"
        )
    return ":::::{container} evaluated\n" + "\n\n".join(myst_blocks) + "\n:::::"


def _describe_formula_check_result(formula: Formula) -> str:
    if formula.mark == "suppose":
        return "A case that is met"
    result_phrases = ["A definition"] if formula.is_definition else []
    if formula.relation_count:
        result_phrases.append(f"{format_count_with_noun(formula.relation_count, 'relation')} held")
    if formula.mark == "tight":
        result_phrases.append("the bound was attained")
    return ", and ".join(result_phrases)


def _render_location_links(page: Page, formula: Formula) -> str:
    """Return links to the chapter and the section of ``formula``."""
    anchors = dict.fromkeys([page.anchors[0], formula.section])
    return ", ".join(f"{{ref}}`{anchor}`" for anchor in anchors)


def _wrap_formula_in_dollar_signs(formula: Formula) -> str:
    tex = " ".join(formula.tex.split())
    return f"$$\n{tex}\n$$" if formula.is_display else f"${tex}$"
