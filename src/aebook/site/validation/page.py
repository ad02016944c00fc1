"""Binds a chapter's prose to the outputs of its cells, and reports where the two disagree."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from aebook.site.cache import Cache
from aebook.site.errors import ValidationProblem
from aebook.site.execution.outputs import Outputs, get_evidence_payload
from aebook.site.parsing import prose
from aebook.site.parsing.chapter import Cell, Chapter
from aebook.site.validation import lint
from aebook.site.validation.equations import Equations, InstanceSet
from aebook.site.validation.substitution import ValueSubstituter, format_did_you_mean_hint

Symbol = tuple[str, str]  # a payload's kind and name

#: The kinds of payload, each with the syntax by which prose refers to it.
REFERENCE_SYNTAX = {
    "value": "{val}`%s`",
    "claim": "{claim}`%s`",
    "figure": "a {plot} %s block",
    "given": r"\given{%s} in a formula",
}


@dataclass
class Claim:
    """The checks of one ``claim`` call, and the sentences that refer to it."""

    checks: list[dict[str, Any]]
    cell: Cell
    line: int
    code: str
    statements: list[str] = field(default_factory=list)  # as in the source
    rendered_statements: list[str] = field(default_factory=list)  # with values substituted


@dataclass
class Page:
    """A chapter with its results substituted, ready to render."""

    chapter: Chapter
    cells: list[tuple[Cell, Outputs]] = field(default_factory=list)  # outputs exclude payloads
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)
    equations: Equations = field(default_factory=Equations)
    anchors: list[str] = field(default_factory=list)
    outline: list[str] = field(default_factory=list)  # see ``extract_outline``
    problems: list[ValidationProblem] = field(default_factory=list)

    def add_problem(self, line: int, message: str) -> None:
        self.problems.append(self.chapter.make_problem(line, message))

    @property
    def prose(self) -> str:
        return "\n\n".join(cell.text for cell, _ in self.cells if not cell.is_code)

    def to_record(self) -> dict[str, Any]:
        """Return the page's anchors, values, claims and equations in record form."""
        claims = {
            name: {"statements": claim.statements, "checks": claim.checks}
            for name, claim in self.claims.items()
        }
        record = {"anchors": list(self.anchors), "values": self.values, "claims": claims}
        if self.equations.formulas:
            record["equations"] = self.equations.to_record()
        return record


def bind_page(chapter: Chapter, cell_outputs: list[Outputs], cache: Cache | None = None) -> Page:
    """Return the validated page. ``cache``, if given, stores the results of formula checks."""
    page, substituter = Page(chapter), ValueSubstituter({})
    definition_line_by_symbol = _store_payloads_and_get_source_lines(
        page, cell_outputs, substituter
    )
    referenced_symbols: set[Symbol] = set()
    remaining_outputs = iter(cell_outputs)
    for cell in chapter.cells:
        if cell.is_code:
            outputs = [
                output for output in next(remaining_outputs) if not get_evidence_payload(output)
            ]
            page.cells.append((cell, outputs))
        else:
            referenced_symbols |= _validate_and_add_prose_cell(page, cell, substituter)
    page.values = substituter.record_entries
    for error in page.equations.check_formulas_and_yield_errors(cache, chapter.stem):
        page.add_problem(*error)

    referenced_symbols |= {("value", name) for name in substituter.used_names}
    for formula in page.equations.formulas:
        referenced_symbols |= {("given", name) for name in formula.instance_names}
    for (kind, name), line in definition_line_by_symbol.items():
        if (kind, name) not in referenced_symbols:
            remedy = f"Write {REFERENCE_SYNTAX[kind] % name}, or delete it."
            page.add_problem(line, f"no text uses the {kind} '{name}'. {remedy}")
    for name, claim in page.claims.items():
        failure_text = "; ".join(
            f"{check['observed']} (tolerance {check['tolerance']})"
            for check in claim.checks
            if not check["holds"]
        )
        if failure_text:
            remedy = "Fix the code, or change the claim."
            page.add_problem(claim.line, f"the claim '{name}' is false: {failure_text}. {remedy}")
    return page


def iter_payloads(chapter: Chapter, cell_outputs: list[Outputs]) -> Iterator[tuple[Cell, Any]]:
    """Yield each payload with the cell that emitted it. ``cell_outputs`` may end at a failure."""
    for cell, outputs in zip(chapter.code_cells, cell_outputs, strict=False):
        for output in outputs:
            if payload := get_evidence_payload(output):
                yield cell, payload


def _store_payloads_and_get_source_lines(
    page: Page, cell_outputs: list[Outputs], substituter: ValueSubstituter
) -> dict[Symbol, int]:
    """Store each payload in ``page`` or ``substituter``, and return the line that defines it."""
    definition_line_by_symbol = {}
    for cell, payload in iter_payloads(page.chapter, cell_outputs):
        kind = next(kind for kind in REFERENCE_SYNTAX if kind in payload)
        name = payload[kind]
        call = _find_call_that_emitted_payload(cell, kind, name)
        line = cell.line + (call.lineno - 1 if call else 0)
        if (kind, name) in definition_line_by_symbol:
            page.add_problem(line, f"the {kind} '{name}' is defined twice. Rename one.")
        definition_line_by_symbol[kind, name] = line
        if kind == "value":
            substituter.values[name] = payload["data"]
        elif kind == "figure":
            page.figures[name] = payload
        elif kind == "given":
            page.equations.given[name] = InstanceSet(payload, line, _get_call_source(cell, call))
        else:
            page.claims[name] = Claim(payload["checks"], cell, line, _get_call_source(cell, call))
            for check in filter(_is_vacuous_check, call.args[1:] if call else []):
                message = f"the claim '{name}' cannot fail: {ast.unparse(check)}."
                page.add_problem(line, f"{message} Compare two independent results.")
    return definition_line_by_symbol


def _validate_and_add_prose_cell(
    page: Page, cell: Cell, substituter: ValueSubstituter
) -> set[Symbol]:
    """Add the prose ``cell`` to ``page``. Return the claims and figures that it refers to."""

    def add_error(offset: int, message: str) -> None:
        page.add_problem(cell.get_line_number(offset), message)

    text, referenced_symbols = cell.text, set()
    for error in lint.lint_prose(text):
        add_error(*error)
    offset_anchor_pairs = sorted(
        lint.iter_citable_offsets_and_anchors(text), key=lambda item: item[0]
    )
    page.anchors += [anchor for _, anchor in offset_anchor_pairs if anchor]
    rendered_text = substituter.substitute_prose(text, add_error)
    page.cells.append((replace(cell, text=rendered_text), []))
    page.outline += prose.extract_outline(rendered_text)
    for error in page.equations.add_formulas_and_yield_errors(cell, substituter):
        page.add_problem(*error)

    for token in prose.find_inline_markup_tokens(text):
        if token["role"] != "claim":
            continue
        claim_name = token["content"]
        referenced_symbols.add(("claim", claim_name))
        if claim := page.claims.get(claim_name):
            start, end = prose.find_sentence_span_ending_at(text, token.start())
            sentence = re.sub(r"\{claim\}`[^`]*`", "", text[start:end]).strip()
            claim.statements.append(" ".join(sentence.split()))
            unindented_sentence = re.sub(r"\n[ >]+", "\n", sentence)
            claim.rendered_statements.append(substituter.substitute_prose(unindented_sentence))
        else:
            remedy = (
                f'Add claim("{claim_name}", …).{format_did_you_mean_hint(claim_name, page.claims)}'
            )
            add_error(token.start(), f"no check is named '{claim_name}'. {remedy}")
    for block in prose.find_directives(text):
        if block.kind == "plot":
            referenced_symbols.add(("figure", block.argument))
            if block.argument not in page.figures:
                add_error(block.start, f'no cell draws this plot. Add show("{block.argument}", …).')
    return referenced_symbols


def _find_call_that_emitted_payload(cell: Cell, kind: str, name: str) -> ast.Call | None:
    """Return the call in ``cell`` that emitted a payload, if ``name`` is a literal in it."""
    for call in cell.calls:
        function_name = ast.unparse(call.func)
        if kind == "value":
            if function_name == "publish" and any(keyword.arg == name for keyword in call.keywords):
                return call
        elif (function_name == "given") == (kind == "given"):
            match call.args:
                case [ast.Constant(value=literal), *_] if str(literal) == name:
                    return call
    return None


def _get_call_source(cell: Cell, call: ast.Call | None) -> str:
    source = call and ast.get_source_segment(cell.text, call, padded=True)
    return textwrap.dedent(source or cell.text)


def _is_vacuous_check(check: ast.expr) -> bool:
    """Return whether ``check`` compares an expression with itself, or compares two constants."""
    if not isinstance(check, ast.Call) or len(check.args) < 2:
        return False
    left, right = check.args[:2]
    has_variable = any(isinstance(node, ast.Name) for node in [*ast.walk(left), *ast.walk(right)])
    return ast.dump(left) == ast.dump(right) or not has_variable
