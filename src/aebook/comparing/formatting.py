"""Formatting of a report as text for a terminal and as HTML for a notebook."""

import textwrap
from abc import ABC, abstractmethod
from html import escape

from aebook.theory.arrays import Array
from aebook.theory.gains import ROUNDING_TOLERANCE

LINE_WIDTH = 72  #: in characters
MAX_LISTED_ITEMS = 3  #: the number of rows or columns that a sentence names
_CONTAINER_STYLE = (
    "margin: 1em 0; padding-left: 1em; border-left: 3px solid #8886; font-size: 0.88em"
)


class PrintableReport(ABC):
    """Renders its first paragraph, then its table, then its other paragraphs."""

    @abstractmethod
    def _build_table(self) -> list[list[str]]: ...

    @abstractmethod
    def _build_paragraphs(self) -> list[str]: ...

    def __repr__(self) -> str:
        table = self._build_table()
        column_widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        table_lines = [
            "   ".join(map(str.ljust, row, column_widths, strict=True)).rstrip() for row in table
        ]
        table_lines.insert(1, "   ".join("-" * width for width in column_widths))
        paragraphs = [textwrap.fill(text, LINE_WIDTH) for text in self._build_paragraphs()]
        paragraphs.insert(1, "\n".join(table_lines))
        return "\n\n".join(paragraphs)

    def _repr_html_(self) -> str:
        headings, *rows = self._build_table()
        header_html = _format_html_row("th", headings)
        body_html = "".join(_format_html_row("td", row) for row in rows)
        # Without this class, dark themes put a white background under the table's light text.
        opening_tag = '<table class="dataframe" style="margin: 1em 0">'
        html_elements = [f"<p>{escape(text)}</p>" for text in self._build_paragraphs()]
        html_elements.insert(
            1, f"{opening_tag}<thead>{header_html}</thead><tbody>{body_html}</tbody></table>"
        )
        # These classes stop a notebook from reading dollar signs in a column name as mathematics.
        css_classes = "tex2jax_ignore mathjax_ignore"
        return (
            f'<div class="{css_classes}" style="{_CONTAINER_STYLE}">{"".join(html_elements)}</div>'
        )


def _format_html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def format_mean_and_std(seed_errors: Array) -> str:
    """Return the mean of ``seed_errors``, (seeds,), with ± the standard deviation if several."""
    mean = seed_errors.mean()
    if len(seed_errors) == 1:
        return format_significant_digits(mean)
    relative_std = (seed_errors / (mean or 1)).std(ddof=1)
    formatted_std = (
        format_significant_digits(relative_std * mean, 2)
        if relative_std > ROUNDING_TOLERANCE
        else "0"
    )
    return f"{format_significant_digits(mean)} ± {formatted_std}"


def format_significant_digits(value: float, significant_digits: int = 3) -> str:
    """Round ``value`` to ``significant_digits``, without an exponent where that is short."""
    rounded = float(f"{value:.{significant_digits}g}")
    if not value or 10 ** (significant_digits - 1) <= rounded < 1e7:
        return f"{rounded:,.0f}"
    return f"{value:#.{significant_digits}g}"


def join_with_commas_and_conjunction(items: list[str]) -> str:
    """Join ``items`` with commas and a final "and".

    >>> join_with_commas_and_conjunction(["a", "b", "c"])
    'a, b and c'
    """
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"
