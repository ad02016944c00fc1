"""Converts TeX to MathML or to plain text."""

import re
from html import unescape

from math_core import LatexError, LatexToMathML

__all__ = ["LatexError", "strip_mathml_tags", "to_mathml", "to_text"]

_converter = LatexToMathML(fancy_error=False)


def to_mathml(tex: str, *, display: bool) -> str:
    """Return ``tex`` as MathML. Raise ``LatexError`` if it is invalid or unsupported."""
    return _converter.convert_with_local_state(tex, displaystyle=display)


def strip_mathml_tags(mathml: str) -> str:
    return unescape(re.sub(r"<[^>]*>", "", mathml))


def to_text(tex: str) -> str:
    """Return the characters of a short formula, for contexts that allow no markup."""
    return strip_mathml_tags(to_mathml(tex, display=False))
