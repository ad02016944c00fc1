"""Renders formulas as MathML at build time, so that pages need no script to display them."""

from functools import cache
from xml.etree.ElementTree import Element

from docutils import nodes
from sphinx.writers.html5 import HTML5Translator
lazy from sphinx.util.math import get_node_equation_number

from aebook.site.sphinx_ext.claims import render_check_mark_link_html
from aebook.site.sphinx_ext.mathml_compat import (
    CLOSING_BRACKETS,
    NO_SPACING,
    OPENING_BRACKETS,
    convert_tex_to_cross_browser_mathml,
    serialize_mathml,
)

BREAK_OPERATORS = set("=<>≤≥≈≠+−,")
MIN_SEGMENT_LENGTH = 10  # characters


def _count_characters(elements: list[Element]) -> int:
    return sum(len(text) for element in elements for text in element.itertext())


def _flatten_comma_separated_rows(elements: list[Element]) -> list[Element]:
    """Replace each comma-separated row of tokens with its children, so that it can wrap."""
    flattened_elements: list[Element] = []
    for element in elements:
        is_list = element.tag == "mrow" and any(child.text == "," for child in element)
        if is_list and not element.attrib and all(len(child) == 0 for child in element):
            for child in element:
                if child.text in OPENING_BRACKETS | CLOSING_BRACKETS:
                    child.attrib = NO_SPACING | {"stretchy": "false"}
            flattened_elements.extend(element)
        else:
            flattened_elements.append(element)
    return flattened_elements


@cache
def render_wrappable_inline_mathml(tex: str) -> str:
    """Return ``tex`` as ``<math>`` segments, split after its top-level operators.

    The segments are joined by ``<wbr>``, because not every browser wraps MathML.
    """
    elements = _flatten_comma_separated_rows(
        convert_tex_to_cross_browser_mathml(tex, display=False)
    )
    segments: list[list[Element]] = [[]]
    for next_index, element in enumerate(elements, 1):
        segments[-1].append(element)
        is_operator = element.text in BREAK_OPERATORS and not element.attrib
        is_long_segment = is_operator and _count_characters(segments[-1]) >= MIN_SEGMENT_LENGTH
        if is_long_segment and _count_characters(elements[next_index:]) > 3:
            segments.append([])
    return "<wbr>".join(f"<math>{serialize_mathml(segment)}</math>" for segment in segments)


def visit_inline_math(translator: HTML5Translator, node: nodes.math) -> None:
    html = render_wrappable_inline_mathml(node.astext())
    if "together" in node.parent["classes"]:  # only Chromium honours <wbr> inside `nowrap`
        html = html.replace(
            "<wbr>", '</span></span><wbr><span class="together"><span class="math">'
        )
    translator.body.append(f'<span class="math">{html}</span>')
    raise nodes.SkipNode


def visit_display_math(translator: HTML5Translator, node: nodes.math_block) -> None:
    html = translator.starttag(node, "div", CLASS="equation")
    # CSS centres the formula, because WebKit would centre `display="block"` twice.
    # Without the <mrow>, Firefox may wrap the last symbol.
    formula_mathml = serialize_mathml(
        convert_tex_to_cross_browser_mathml(node.astext(), display=True)
    )
    html += (
        f'<div class="formula"><math displaystyle="true"><mrow>{formula_mathml}</mrow></math></div>'
    )
    if "evidence" in node:
        docname, anchor = node["evidence"]
        html += render_check_mark_link_html(
            translator, docname, anchor, "Evaluated as printed", "claim evaluated"
        )
    if node["number"]:
        html += f'<span class="number">({get_node_equation_number(translator, node)})</span>'
    translator.body.append(f"{html}</div>\n")
    raise nodes.SkipNode
