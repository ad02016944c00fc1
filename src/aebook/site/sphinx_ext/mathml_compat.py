"""Rewrites MathML so that Chromium, Firefox and WebKit all lay it out as TeX would."""

from xml.etree.ElementTree import Element, fromstring, tostring

from aebook.site.parsing.tex import to_mathml

FUNCTION_APPLICATION = "\N{FUNCTION APPLICATION}"
COMBINING_ACCENTS = dict(zip("ˆ˜¯˙¨ˇ", "\u0302\u0303\u0304\u0307\u0308\u030c", strict=True))
OVERLINE = "\N{COMBINING LOW LINE}"
PRIMES = set("′″‴")
OPENING_BRACKETS, CLOSING_BRACKETS = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉")
NO_SPACING = {"lspace": "0", "rspace": "0"}


def parse_tex_to_mathml_element(tex: str, *, display: bool) -> Element:
    """Return the unmodified ``<math>`` element for ``tex``."""
    mathml = to_mathml(tex, display=display)
    return fromstring(mathml.replace("&ApplyFunction;", FUNCTION_APPLICATION))


def convert_tex_to_cross_browser_mathml(tex: str, *, display: bool) -> list[Element]:
    """Return the top-level MathML elements of ``tex``, with the browser workarounds applied."""
    root = parse_tex_to_mathml_element(tex, display=display)
    for element in reversed(list(root.iter())):  # children before parents
        if element.tag == "mover":
            _remove_gap_under_accent(element)
        elif element.tag in ("msup", "msubsup"):
            _move_prime_out_of_superscript(element)
        elif element.tag in ("math", "mrow", "mtd"):
            _fix_operator_spacing(element)
            _group_large_brackets(element)
    return list(root)


def serialize_mathml(elements: list[Element]) -> str:
    return "".join(tostring(element, "unicode", short_empty_elements=False) for element in elements)


def _make_element(tag: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    return element


def _remove_gap_under_accent(mover: Element) -> None:
    """Remove the x-height gap under an accent's glyph, which only WebKit would keep."""
    base, accent = mover
    if accent.text in COMBINING_ACCENTS:
        accent.attrib = NO_SPACING | {"stretchy": "false"}
        mover[1] = _make_element("mpadded", accent, height="0.22em", depth="0em", voffset="-0.45em")
    elif accent.text == OVERLINE:  # WebKit does not stretch it
        mover.tag, mover.attrib, mover[:] = "mrow", {"class": "overline"}, [base]


def _move_prime_out_of_superscript(element: Element) -> None:
    """Move a prime out of the superscript: its glyph is already small and raised."""
    base, *subscripts, superscript = element
    is_row = superscript.tag == "mrow" and len(superscript) > 0
    prime_element, *exponent_elements = list(superscript) if is_row else [superscript]
    if prime_element.text not in PRIMES:
        return
    prime_element.attrib = dict(NO_SPACING)
    if subscripts and not exponent_elements:
        # The subscript goes under the prime. WebKit does not draw an element of zero width.
        prime_element = _make_element("mpadded", prime_element, width="0.02em")
    element[:] = [_make_element("mrow", base, prime_element), *subscripts]
    if exponent_elements:
        element.append(_make_element("mrow", *exponent_elements))
    else:
        element.tag = "msub" if subscripts else "mrow"


def _fix_operator_spacing(row: Element) -> None:
    is_aligned_cell = "padding-left: 0;" in row.get("style", "")
    for index, element in enumerate(row):
        is_application = element.text == FUNCTION_APPLICATION and index + 1 < len(row)
        if is_application and _get_text(row[index + 1])[:1] not in OPENING_BRACKETS:
            element.set("lspace", "0.1667em")  # the converter omits it before braces: \ln{81}
        # In `aligned`, TeX spaces a plus or minus after & as a binary operator.
        is_first = index == 0 or (index == 1 and not _get_text(row[0]))
        if is_aligned_cell and is_first and element.text in ("+", "−"):
            element.set("form", "infix")


def _group_large_brackets(row: Element) -> None:
    r"""Wrap ``\bigl( … \bigr)`` in an ``<mrow>`` that takes the closing bracket's scripts.

    Chromium stretches a bracket only at the end of a row, and only if it has no script.
    """
    grouped_children: list[Element] = []
    open_bracket_indices: list[int] = []
    for element in row:
        token = element[0] if element.tag in ("msub", "msup", "msubsup") else element
        if "minsize" in token.attrib:
            token.attrib = NO_SPACING | {"stretchy": "true", "symmetric": "true"} | token.attrib
            if token.text in OPENING_BRACKETS or token.get("form") == "prefix":
                open_bracket_indices.append(len(grouped_children))
            elif open_bracket_indices and (
                token.text in CLOSING_BRACKETS or token.get("form") == "postfix"
            ):
                opening_index = open_bracket_indices.pop()
                bracket_group = _make_element("mrow", *grouped_children[opening_index:], token)
                if token is not element:
                    bracket_group = _make_element(element.tag, bracket_group, *element[1:])
                grouped_children[opening_index:] = [bracket_group]
                continue
        grouped_children.append(element)
    row[:] = grouped_children


def _get_text(element: Element) -> str:
    return "".join(element.itertext())
