"""Parenthesises a value substituted into a formula where precedence needs it: (−2)², 2(3)."""

import re

SPACING = r"(?:\s|~|\\[,;:! ]|\{\}|\\(?:left|right|[bB]igg?[lr]?)(?![a-z]))"
SEPARATOR = r"(?:&|\\\\|\\q?quad)"
RELATION = r"[=<>]|\\(?:[lg]eq?|neq?|approx|sim|in|to|mapsto|leftarrow|mid|ll|gg)(?![a-z])"
TEXT_COMMAND = r"\\(?:text|begin|end)\{[^{}]*\}"
NUMBER = r"(?:[\d.]|\{,\})+"
# The TeX that can adjoin a value, classified by precedence. Anything else is an "operand".
LEFT_CONTEXTS = {
    "script": r"[_^]|\\[td]?frac|\\sqrt",
    "open": rf"^|[(\[{{,;:]|\\l(?:[vV]ert|angle|floor|ceil)|{RELATION}|{TEXT_COMMAND}",
    "plus": r"\+",
    "times": r"-|\\(?:pm|mp|cdot|times)",
    "slash": r"/|\\(?:div|log|ln|exp|sin|cos|tan|tanh|arctan)",
}
RIGHT_CONTEXTS = {
    "close": rf"$|[-+)\]}},;:.]|\\(?:\}}|pm|mp|r(?:[vV]ert|angle|floor|ceil))|{RELATION}"
    rf"|{TEXT_COMMAND}",
    "power": r"[_^'!]",
    "digit": r"\d|\\[td]?frac|\\lit",
}


def parenthesize_value_if_needed(tex: str, preceding_tex: str, following_tex: str) -> str:
    """Return the value ``tex``, grouped to go between ``preceding_tex`` and ``following_tex``.

    Raise ``ValueError`` if no grouping preserves its meaning.
    """
    # Bare braces are invisible to the reader, so they do not count as grouping.
    while re.search(r"(?:^|[-+=(\s])\{\s*$", preceding_tex) and following_tex.lstrip().startswith(
        "}"
    ):
        preceding_tex, following_tex = preceding_tex.rstrip()[:-1], following_tex.lstrip()[1:]
    left_context, right_context = (
        _classify_left_context(preceding_tex),
        _classify_right_context(preceding_tex, following_tex),
    )
    if tex.startswith(("<", ">")):
        follows_operator = re.search(
            rf"(?:{RELATION}|[-+/^_]|\\cdot|\\times){SPACING}*$", preceding_tex
        )
        if follows_operator or right_context != "close":
            raise ValueError("a bound is a relation, so it must follow a whole side and end there")
        return f" {tex}"
    if left_context == "script" or tex.startswith(r"\text"):
        return f"{{{tex}}}"
    top_level_tex = _replace_groups_with_placeholder(tex)
    if "," in top_level_tex.replace(r"\,", "") and (
        left_context != "open" or right_context != "close"
    ):
        raise ValueError("a list cannot be part of a sum or product")
    is_sum = re.search(r".(?:[-+]|\\pm)", top_level_tex)
    is_atom = re.fullmatch(rf"{NUMBER}|\\?[a-zA-Z]+|#", top_level_tex) and not tex.startswith(
        r"\frac"
    )
    needs_parentheses = (
        (is_sum and (left_context not in ("open", "plus") or right_context != "close"))
        or (tex.startswith("-") and left_context != "open")
        or (
            not is_atom
            and (
                right_context == "power"
                or (left_context == "slash" and top_level_tex != r"\frac##")
            )
        )
        or (left_context == "operand" and re.match(r"\d|\\frac\{\d", tex))
        or (right_context == "digit" and re.search(r"\d\}*$", tex))
    )
    if needs_parentheses:
        return rf"\left({tex}\right)" if r"\frac" in tex else f"({tex})"
    return f"{{{tex}}}"


def _classify_left_context(preceding_tex: str) -> str:
    stripped_tex = re.sub(rf"(?:{SPACING}|{SEPARATOR})+$", "", preceding_tex[-80:])
    for context_kind, pattern in LEFT_CONTEXTS.items():
        if re.search(rf"(?:{pattern})$", stripped_tex):
            return context_kind
    follows_separator = re.search(rf"{SEPARATOR}{SPACING}*$", preceding_tex[-80:])
    follows_opening_bar = stripped_tex.endswith("|") and preceding_tex.count("|") % 2
    return "open" if follows_separator or follows_opening_bar else "operand"


def _classify_right_context(preceding_tex: str, following_tex: str) -> str:
    stripped_tex = re.sub(rf"^{SPACING}+", "", following_tex)
    if re.match(rf"{SEPARATOR}(?!(?:{SPACING}|{SEPARATOR})*\\(?:times|cdot)\b)", stripped_tex):
        return "close"
    if re.match(r"\\?\|", stripped_tex) and preceding_tex.count("|") % 2:
        return "close"
    for context_kind, pattern in RIGHT_CONTEXTS.items():
        if re.match(pattern, stripped_tex):
            return context_kind
    return "operand"


def _replace_groups_with_placeholder(tex: str) -> str:
    """Replace each environment and each bracketed group in ``tex`` with ``#``."""
    tex = re.sub(r"\\left|\\right|\{,\}", "", tex)
    tex = re.sub(r"\\begin.*\\end\{\w+\}", "#", tex, flags=re.S)
    replacement_count = 1
    while replacement_count:
        tex, replacement_count = re.subn(r"[({\[][^(){}\[\]]*[)}\]]", "#", tex)
    return tex.strip()
