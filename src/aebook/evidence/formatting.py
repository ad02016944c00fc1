"""Format an encoded value, and derive from the format the tolerance for verifying it."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, Inexact, localcontext
from fractions import Fraction
from typing import Any

ROUNDING_SPEC_PATTERN = re.compile(r"\.\d+[feg%]")
BOUND_SPEC_PATTERN = re.compile(r"([<>])(-?[\d.]+(?:e-?\d+)?)")


@dataclass(frozen=True)
class FormattedValue:
    """A value as TeX and as Markdown prose."""

    tex: str
    prose: str
    tolerance: Any  # nested like the value; 0 requires equality, and a string is a bound


def format_value(value: Any, spec: str = "") -> FormattedValue:
    """Format a result of ``encode_value`` by the ``spec`` of a ``{val}`` role.

    >>> format_value(0.04882, ".3f")
    FormattedValue(tex='0.049', prose='0.049', tolerance=0.0005)
    """
    if isinstance(value, list):
        return _format_array(value, spec)
    if not isinstance(value, dict):
        return _format_number(value, spec)
    if "text" in value:
        text = value["text"]
        return FormattedValue(rf"\text{{{_escape_tex(text)}}}", escape_markdown(text), 0)
    if "tex" in value:
        return FormattedValue(value["tex"], f"${value['tex']}$", 0)
    if "plus_minus" in value:
        centre, spread = (_format_number(part, spec) for part in value["plus_minus"])
        return FormattedValue(
            rf"{centre.tex} \pm {spread.tex}",
            f"{centre.prose}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{spread.prose}",
            {"plus_minus": [centre.tolerance, spread.tolerance]},
        )
    return _format_table(value["headings"], value["columns"], spec)


def escape_markdown(text: str) -> str:
    """Escape the Markdown syntax in ``text``, and collapse its whitespace."""
    return re.sub(r"([\\`*_{}\[\]<>#$|&~])", r"\\\1", " ".join(text.split()))


def _escape_tex(text: str) -> str:
    if re.search(r"[\\^~]", text):
        raise ValueError(f"the text {text!r} cannot be set in mathematics; remove \\, ^ and ~")
    return re.sub(r"([{}_#$%&])", r"\\\1", text)


def _format_array(values: list[Any], spec: str) -> FormattedValue:
    formatted_entries = [format_value(value, spec.removesuffix("list").strip()) for value in values]
    tolerance = [entry.tolerance for entry in formatted_entries]
    if isinstance(values[0], list):
        tex_rows = [" & ".join(format_value(entry, spec).tex for entry in row) for row in values]
        # Stacked fractions would touch the next row.
        matrix_body = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", r" \\ ".join(tex_rows))
        tex = rf"\begin{{bmatrix}} {matrix_body} \end{{bmatrix}}"
        return FormattedValue(tex, f"${tex}$", tolerance)
    tex = r",\, ".join(entry.tex for entry in formatted_entries)
    prose = ", ".join(entry.prose for entry in formatted_entries)
    if not spec.endswith("list"):
        tex = rf"\left({tex}\right)" if r"\frac" in tex else f"({tex})"
        prose = f"({prose})"
    return FormattedValue(tex, prose, tolerance)


def _format_table(headings: list[str], columns: list[list[Any]], spec: str) -> FormattedValue:
    column_specs = spec.split(",") if "," in spec else [spec] * len(columns)
    if len(column_specs) != len(columns):
        raise ValueError(f"give one format, or one for each of the {len(columns)} columns")
    alignments, cell_texts_by_column, tolerances = [], [], []
    for column, column_spec in zip(columns, column_specs, strict=True):
        formatted_entries = [format_value(entry, column_spec.strip()) for entry in column]
        alignments.append(":--" if isinstance(column[0], dict) and "text" in column[0] else "--:")
        cell_texts_by_column.append([entry.prose for entry in formatted_entries])
        tolerances.append([entry.tolerance for entry in formatted_entries])
    rows = [headings, alignments, *zip(*cell_texts_by_column, strict=True)]
    markdown = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return FormattedValue("", markdown, {"headings": 0, "columns": tolerances})


def _format_number(value: str | float, spec: str) -> FormattedValue:
    number = Fraction(value)
    if bound_match := BOUND_SPEC_PATTERN.fullmatch(spec):
        relation, limit = bound_match[1], Fraction(bound_match[2])
        if not (number < limit if relation == "<" else number > limit):
            raise ValueError(f"the value is {float(number):.3g}, so the bound {spec} is false")
        formatted_limit = _typeset_decimal(bound_match[2])
        relation_word = "below" if relation == "<" else "above"
        return FormattedValue(
            f"{relation} {formatted_limit.tex}", f"{relation_word} {formatted_limit.prose}", spec
        )
    if ROUNDING_SPEC_PATTERN.fullmatch(spec):
        text, last_place_unit = _round_to_text_and_last_place_unit(number, spec)
        return _typeset_decimal(text, 0 if isinstance(value, str) else last_place_unit / 2)
    if spec == "dec" and isinstance(value, str):
        with localcontext(prec=40) as decimal_context:
            decimal = Decimal(number.numerator) / number.denominator
            if decimal_context.flags[Inexact] and decimal != number:
                raise ValueError(f"{value} has no finite decimal; round it, as in ':.4f'")
        return _typeset_decimal(f"{decimal:f}")
    if spec:
        raise ValueError(f"'{spec}' is no format for this value; use .4f, .2e, .3g, .1% or <1e-9")
    if isinstance(value, float):
        if float(f"{value:.6g}") != value:
            raise ValueError("a computed float needs a format that rounds it, such as ':.4f'")
        return _typeset_decimal(f"{value:z.6g}")
    if number.denominator == 1:
        return _typeset_decimal(f"{number.numerator:,}")
    sign = "-" if number < 0 else ""
    tex = rf"{sign}\frac{{{abs(number.numerator)}}}{{{number.denominator}}}"
    return FormattedValue(tex, value.replace("-", "−"), 0)


def _round_to_text_and_last_place_unit(number: Fraction, spec: str) -> tuple[str, float]:
    """Return ``number`` rounded half up by ``spec``, and the unit in its last place."""
    if not number and spec[-1] in "eg":
        raise ValueError("zero has no significant digits; use a format such as ':.4f'")
    with localcontext(prec=60, rounding=ROUND_HALF_UP):
        decimal = Decimal(number.numerator) / number.denominator
        if spec.endswith("g"):  # keep trailing zeros: they are significant
            decimal = Decimal(f"{decimal:.{max(int(spec[1:-1]) - 1, 0)}e}")
            text = format(decimal, "f" if -5 < decimal.adjusted() < 6 else "e")
        else:
            text = format(decimal, "z" + spec)
            decimal = Decimal(text.replace("%", "e-2"))
    return text, float(f"1e{decimal.as_tuple().exponent}")


def _typeset_decimal(text: str, tolerance: float = 0) -> FormattedValue:
    mantissa, _, exponent = text.partition("e")
    if exponent:
        tex = ("" if mantissa == "1" else rf"{mantissa} \times ") + f"10^{{{int(exponent)}}}"
        return FormattedValue(tex, f"${tex}$", tolerance)
    tex = text.replace(",", "{,}").replace("%", r"\%")
    return FormattedValue(tex, text.replace("-", "−"), tolerance)
