"""Substitutes published values into prose and formulas."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from aebook.evidence.formatting import FormattedValue, format_value
from aebook.site.parsing import prose
from aebook.site.parsing.prose import FORMULA_MARKS, MACRO_PATTERN
from aebook.site.parsing.tex import LatexError, to_mathml
from aebook.site.validation.parentheses import parenthesize_value_if_needed

PLACEHOLDER_PATTERN = re.compile(
    r"(?P<name>\w+)(?P<indices>(?:\[-?\d+\])*)(?::(?P<spec>.+))?", re.S
)
UNFILLED_PATTERN = re.compile(
    rf"\\(?:val|lit|{'|'.join(FORMULA_MARKS)})(?![a-z])"
    r"|\{(?:val|lit|claim|eval|glue[:\w]*)\}|\bTODO\b|\{\{ *\w+ *\}\}|\b(?:val|claim)`"
)
ErrorCallback = Callable[[int, str], None]  # takes an offset into the text, and a message


def ignore_error(offset: int, message: str) -> None:
    pass


def format_did_you_mean_hint(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of ``known_names``, or "" if none is close."""
    similar_names = difflib.get_close_matches(name, known_names, 1)
    return f" Did you mean '{similar_names[0]}'?" if similar_names else ""


@dataclass
class ValueSubstituter:
    """Substitutes one chapter's ``values``, and collects a record entry for each placeholder."""

    values: dict[str, Any]
    record_entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    used_names: set[str] = field(default_factory=set)

    def substitute_prose(self, text: str, add_error: ErrorCallback = ignore_error) -> str:
        """Return ``text`` with its values and literals substituted. Claim roles are kept."""
        mask_replacements = [
            (*token.span(), _mask_valid_placeholders(token))
            for token in prose.find_inline_markup_tokens(text)
        ]
        masked_text = prose.replace_spans(
            prose.mask_blocks(text, "comment", "listing"), mask_replacements
        )
        for match in UNFILLED_PATTERN.finditer(masked_text):
            add_error(
                match.start(),
                f"'{match[0]}' would reach the page unfilled. Write {{val}}`name` in prose "
                "and \\val{name} between dollars; a claim mark belongs in prose.",
            )

        def replace_token(token: re.Match[str]) -> str:
            if token["role"] == "val":
                return self._replace_value_role(token, add_error)
            if token["display"] or token["inline"]:
                return self._substitute_and_validate_formula(token, add_error)
            return token["content"] if token["role"] == "lit" else token[0]

        return prose.replace_inline_markup_tokens(replace_token, text)

    def substitute_tex(
        self, tex: str, add_error: ErrorCallback = ignore_error, *, is_display: bool
    ) -> str:
        """Return ``tex`` with its values and literals substituted, and its mark removed."""

        def replace_macro(macro: re.Match[str]) -> str:
            if macro["macro"] in FORMULA_MARKS:
                return ""
            if macro["macro"] == "lit":
                return f"{{{macro['content']}}}"
            value_tex = self._format_placeholder_or_report_error(
                macro["content"], macro.start(), add_error
            ).tex
            if not value_tex:
                add_error(macro.start(), "a table cannot appear in a formula. Use {val}`name`.")
            preceding_tex, following_tex = map(
                prose.strip_formula_check_macros, (tex[: macro.start()], tex[macro.end() :])
            )
            try:
                value_tex = parenthesize_value_if_needed(value_tex, preceding_tex, following_tex)
            except ValueError as error:
                add_error(macro.start(), f"cannot print '{macro['content']}' here: {error}.")
            # Stretchy parentheses around a fraction are too large inline.
            return value_tex if is_display else re.sub(r"\\(left|right)(?=[()])", "", value_tex)

        substituted_tex = MACRO_PATTERN.sub(replace_macro, tex)
        # The blank line left by a removed mark would end the display.
        return (
            re.sub(r"\n[ >]*(?=\n)", "", substituted_tex) if is_display else substituted_tex.strip()
        )

    def _replace_value_role(self, token: re.Match[str], add_error: ErrorCallback) -> str:
        text, start = token.string, token.start()
        formatted_value = self._format_placeholder_or_report_error(
            token["content"], start, add_error
        )
        if not formatted_value.tex and text[:start].rpartition("\n")[2]:
            add_error(start, "a table must start its line. Move it, unindented.")
        preceding_text = text[max(start - 2, 0) : start]
        if preceding_text[-1:].isdigit():
            add_error(start, "this value would join the digit before it. Separate them.")
        is_power_base = text.startswith(("²", "³"), token.end()) and re.search(
            "[−/]", formatted_value.prose
        )
        is_negative_operand = formatted_value.prose.startswith("−") and re.search(
            "[−+×] ?$", preceding_text
        )
        return (
            f"({formatted_value.prose})"
            if is_power_base or is_negative_operand
            else formatted_value.prose
        )

    def _substitute_and_validate_formula(
        self, token: re.Match[str], add_error: ErrorCallback
    ) -> str:
        is_display = bool(token["display"])
        text, (start, end) = token.string, token.span("display" if is_display else "inline")
        if row_spacing_match := re.search(r"\\\\\[", token[0]):
            add_error(
                token.start() + row_spacing_match.start(),
                r"MathML would print \\[…] as text. Use \\.",
            )
        tex = self.substitute_tex(
            text[start:end],
            lambda offset, message: add_error(start + offset, message),
            is_display=is_display,
        )
        substituted_formula = text[token.start() : start] + tex + text[end : token.end()]
        try:
            to_mathml(
                substituted_formula[: substituted_formula.rindex("$")].strip("$"),
                display=is_display,
            )
        except LatexError as error:
            if not UNFILLED_PATTERN.search(substituted_formula):
                add_error(token.start(), f"bad TeX: {error}. Correct it.")
        return substituted_formula

    def _format_placeholder_or_report_error(
        self, placeholder: str, offset: int, add_error: ErrorCallback
    ) -> FormattedValue:
        try:
            return self._format_and_record_placeholder(placeholder.strip())
        except ValueError as error:
            add_error(offset, f"cannot print '{placeholder}': {error}")
            return FormattedValue("?", "?", 0)

    def _format_and_record_placeholder(self, placeholder: str) -> FormattedValue:
        match = PLACEHOLDER_PATTERN.fullmatch(placeholder)
        if not match:
            raise ValueError("write name, name[0] or name:.4f.")
        name = match["name"]
        if name not in self.values:
            remedy = f"Add publish({name}=…) to a cell of this chapter."
            raise ValueError(f"unknown name. {remedy}{format_did_you_mean_hint(name, self.values)}")
        self.used_names.add(name)
        value = self.values[name]
        for index in map(int, re.findall(r"-?\d+", match["indices"])):
            if not isinstance(value, list) or not -len(value) <= index < len(value):
                raise ValueError(f"it has no entry {index}. Correct the index.")
            value = value[index]
        formatted_value = format_value(value, match["spec"] or "")
        record_entry = {
            "shown": formatted_value.prose,
            "value": value,
            "tolerance": formatted_value.tolerance,
        }
        self.record_entries[placeholder] = record_entry
        return formatted_value


def _mask_valid_placeholders(token: re.Match[str]) -> str:
    """Mask the valid placeholders in ``token``, so that only malformed ones remain."""
    if token["display"] or token["inline"]:
        return prose.mask_matches(MACRO_PATTERN, token[0]).replace("{{", "  ")
    if token["code"] and token["ticks"] == "`":  # possibly a role with a misplaced backtick
        return token[0] if token[0].startswith("`{") else "`" + prose.mask_with_spaces(token[0][1:])
    is_unsupported_role = re.match("glue|eval", token["role"] or "")
    return token[0] if is_unsupported_role else prose.mask_with_spaces(token[0])
