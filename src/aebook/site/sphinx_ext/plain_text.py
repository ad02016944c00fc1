"""Converts formulas and doctree nodes to plain Unicode text, for search and citations."""

import re
from xml.etree.ElementTree import Element

from docutils import nodes

from aebook.site.sphinx_ext.mathml_compat import (
    COMBINING_ACCENTS,
    FUNCTION_APPLICATION,
    PRIMES,
    parse_tex_to_mathml_element,
)

SCRIPT_CHARACTERS = {
    "^": dict(zip("0123456789+−⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀ", strict=True)),
    "_": dict(zip("0123456789+−ijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙₜ", strict=True)),
}
SPACED_OPERATORS = set("=<>≤≥≈≠+−×→∈∣")


def extract_text(node: nodes.Node) -> str:
    """Return the text of ``node``, with formulas linearised and raw markup omitted."""
    if isinstance(node, nodes.math | nodes.math_block):
        return linearize_formula(node.astext())
    if isinstance(node, nodes.Text):
        return node.astext()
    return "" if isinstance(node, nodes.raw) else "".join(map(extract_text, node.children))


def linearize_formula(tex: str) -> str:
    r"""Return ``tex`` as one line of Unicode text.

    >>> linearize_formula(r"\hat x_1^2 = \frac{1}{n + 1} e^{-x} \ln 2")
    'x̂₁² = 1/(n+1)e^(−x)ln 2'
    """
    return " ".join(
        _convert_mathml_to_unicode_text(parse_tex_to_mathml_element(tex, display=False)).split()
    )


def _convert_mathml_to_unicode_text(element: Element) -> str:
    child_texts = [_convert_mathml_to_unicode_text(child) for child in element]
    match element.tag, child_texts:
        case "mfrac", [numerator, denominator]:
            return (
                f"{_parenthesize_if_compound(numerator)}/{_parenthesize_if_compound(denominator)}"
            )
        case "msqrt", _:
            return f"√{_parenthesize_if_compound(''.join(child_texts))}"
        case "mover", [base, accent] if accent in COMBINING_ACCENTS:
            return base + COMBINING_ACCENTS[accent]
        case "msub" | "munder", [base, subscript]:
            return base + _format_subscript_or_superscript("_", subscript)
        case "msup", [base, superscript]:
            return base + _format_subscript_or_superscript("^", superscript)
        case "msubsup" | "munderover", [base, subscript, superscript]:
            return (
                base
                + _format_subscript_or_superscript("_", subscript)
                + _format_subscript_or_superscript("^", superscript)
            )
        case "mtable" | "mtr", _:
            return " ".join(child_texts)
    text = element.text or ""
    if text == FUNCTION_APPLICATION:
        return " " if "lspace" in element.attrib else ""
    if element.tag == "mo" and text in SPACED_OPERATORS and not element.attrib:
        return f" {text} "
    return ", " if text == "," else text + "".join(child_texts)


def _parenthesize_if_compound(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\w.]+|.", text) else f"({text})"


def _format_subscript_or_superscript(script_symbol: str, text: str) -> str:
    """Return ``text`` in Unicode script characters, or after ``script_symbol`` if any is absent."""
    text, script_character_map = text.replace(" ", ""), SCRIPT_CHARACTERS[script_symbol]
    if set(text) <= script_character_map.keys() | PRIMES:
        return text.translate(str.maketrans(script_character_map))
    return script_symbol + _parenthesize_if_compound(text)
