"""Collects the formulas that state a relation, and evaluates them as the page renders them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aebook.site.cache import Cache
from aebook.site.parsing import prose
from aebook.site.parsing.chapter import Cell
from aebook.site.validation.lint import THEOREM_DIRECTIVES
from aebook.site.validation.substitution import ValueSubstituter, format_did_you_mean_hint
lazy from aebook.evidence.equations import checker, instances

LineError = tuple[int, str]  # a line number and a message

EQUATIONS_ANCHOR = "claims-equations"  # the section of the claims page that lists the formulas
RELATION = r"(?:[=<>]|\\(?:[lg]eq?|neq?|approx)(?![a-z]))"
OPERATOR_PATTERN = re.compile(r"[^\s{][ ]*[-+/]|\\(?:sum|frac|operatorname|sqrt)")
ARITHMETIC_PATTERN = re.compile(
    r"(?=.*\d)(?:[^a-zA-Z]|\\(?:[td]?frac|sqrt|times|cdot|left|right))+", re.S
)
VERBAL_RELATION_PATTERN = re.compile(r"\b(?:is|are|equals?|at\s+least|at\s+most)\s+$")


@dataclass
class Formula:
    """A display, or an inline formula that has a mark or requires one."""

    line: int
    section: str  # the anchor of the preceding heading
    is_display: bool
    source_tex: str
    rendered_tex: str  # with values substituted and the mark removed
    tex: str = ""  # what is evaluated: ``rendered_tex`` plus the text after the mark's colon
    mark: str = ""  # one of FORMULA_MARKS
    instance_names: list[str] = field(default_factory=list)
    reason: str = ""  # the argument of \exempt
    is_definition: bool = False
    relation_count: int = 0  # the number of relations that were evaluated


@dataclass
class InstanceSet:
    """The payload of one ``given`` call, with the call's line and source code."""

    payload: dict[str, Any]
    line: int
    code: str


@dataclass
class Equations:
    """A page's formulas, and the instance sets on which they are evaluated."""

    formulas: list[Formula] = field(default_factory=list)
    given: dict[str, InstanceSet] = field(default_factory=dict)
    current_section: str = ""

    def add_formulas_and_yield_errors(
        self, cell: Cell, substituter: ValueSubstituter
    ) -> Iterator[LineError]:
        """Add the formulas of the prose ``cell``, and yield the errors in their marks."""
        text = cell.text
        directives = prose.find_directives(text)
        theorems = [block for block in directives if block.kind in THEOREM_DIRECTIVES]
        section_starts = [(-1, self.current_section)]
        section_starts += [
            (heading.start, anchor or "")
            for heading, anchor in prose.iter_headings_with_anchors(text)
        ]
        self.current_section = section_starts[-1][1]
        instance_names_by_theorem: dict[int, list[str]] = {}  # the first ones named in each theorem
        for token in prose.find_inline_markup_tokens(text):
            source_tex, offset = token["display"] or token["inline"], token.start()
            if not source_tex:
                continue
            line, is_display = cell.get_line_number(offset), bool(token["display"])
            enclosing_theorem = next(
                (block for block in theorems if block.body <= offset < block.end), None
            )
            macros = prose.MACRO_PATTERN.finditer(source_tex)
            mark_macros = [macro for macro in macros if macro["macro"] in prose.FORMULA_MARKS]
            rendered_tex = substituter.substitute_tex(source_tex, is_display=is_display)
            is_assertion = enclosing_theorem and _states_relation(
                source_tex, text[max(offset - 30, 0) : offset]
            )
            if not (mark_macros or is_display or is_assertion):
                if r"\val" in source_tex and (
                    error := _describe_false_numeric_relation(rendered_tex)
                ):
                    yield line, error
                continue

            section_anchor = [anchor for start, anchor in section_starts if start < offset][-1]
            formula = Formula(
                line, section_anchor, is_display, source_tex, rendered_tex, rendered_tex
            )
            self.formulas.append(formula)
            if len(mark_macros) > 1:
                yield line, "a formula takes one mark. Delete the others."
            if mark_macros and (
                error := _set_formula_fields_from_check_macro(formula, mark_macros[0], substituter)
            ):
                yield line, error
            if enclosing_theorem and formula.mark != "exempt":
                if formula.instance_names:
                    instance_names_by_theorem.setdefault(
                        enclosing_theorem.start, formula.instance_names
                    )
                elif enclosing_theorem.start in instance_names_by_theorem:
                    formula.instance_names = instance_names_by_theorem[enclosing_theorem.start]
                    formula.mark = formula.mark or "given"
            if formula.mark not in ("", "exempt") and not formula.instance_names:
                yield line, rf"name the instances, as in \{formula.mark}{{name}}."

    def check_formulas_and_yield_errors(
        self, cache: Cache | None, cache_prefix: str
    ) -> Iterator[LineError]:
        """Evaluate each marked formula on its instance sets, and yield the errors."""
        for formula in self.formulas:
            for instance_set_name in formula.instance_names:
                if instance_set_name not in self.given:
                    suggestion = format_did_you_mean_hint(instance_set_name, self.given)
                    remedy = f'Add given("{instance_set_name}", …).{suggestion}'
                    yield formula.line, f"no instances are named '{instance_set_name}'. {remedy}"
        for instance_set_name, instance_set in self.given.items():
            formulas = [
                formula for formula in self.formulas if instance_set_name in formula.instance_names
            ]
            check_group = partial(check_formulas_on_instance_set, formulas, instance_set)
            cache_key = [(formula.mark, formula.tex) for formula in formulas], instance_set.payload
            entry_name = f"{cache_prefix}.given-{instance_set_name}"
            results = (
                cache.get_or_compute(entry_name, cache_key, check_group) if cache else check_group()
            )
            for formula, result in zip(formulas, results, strict=True):
                formula.is_definition |= bool(result.defines)
                formula.relation_count = max(formula.relation_count, result.relations)
                if result.error:
                    yield (
                        formula.line,
                        f"this formula, given '{instance_set_name}': {result.error}.",
                    )

    def iter_unchecked_formula_errors(self) -> Iterator[LineError]:
        """Yield an error for each formula that has no mark."""
        remedy = r"Add \given{name} to it and given(…) to a cell, or \exempt{the reason}."
        for formula in self.formulas:
            if not formula.mark:
                tex = " ".join(formula.rendered_tex.split())
                formula_description = (
                    "display" if formula.is_display else f"theorem's formula ${tex}$"
                )
                yield formula.line, f"this {formula_description} is not checked. {remedy}"

    def to_record(self) -> list[str]:
        """Return the source of each formula, then a summary of each instance set."""
        entries = [" ".join(formula.source_tex.split()) for formula in self.formulas]
        for name, instance_set in self.given.items():
            summary = (name, *map(instance_set.payload.get, ("count", "what", "tolerance")))
            entries.append(str(summary))
        return entries


def check_formulas_on_instance_set(
    formulas: list[Formula], instance_set: InstanceSet, only_index: int | None = None
) -> list[checker.FormulaResult]:
    """Evaluate ``formulas``, or only ``formulas[only_index]``, on ``instance_set``."""
    tex_sources, marks = (
        [formula.tex for formula in formulas],
        [formula.mark for formula in formulas],
    )
    loaded_instances = instances.unpickle_instances(instance_set.payload)
    tolerance = instance_set.payload["tolerance"]
    return checker.check_formulas(tex_sources, loaded_instances, tolerance, marks, only_index)


def _states_relation(tex: str, preceding_text: str) -> bool:
    """Return whether ``tex`` has a relation, or has an operator and follows a word such as "is"."""
    tex = re.sub(r"[_^](\{[^{}]*\}|.)", "", tex)
    if re.search(RELATION, tex):
        return True
    return bool(VERBAL_RELATION_PATTERN.search(preceding_text) and OPERATOR_PATTERN.search(tex))


def _describe_false_numeric_relation(tex: str) -> str:
    """Evaluate the relations in ``tex`` that have only numbers. Return an error message or ""."""
    sides_and_relations = re.split(f"({RELATION})", tex)
    for index in range(0, len(sides_and_relations) - 2, 2):
        left, relation, right = sides_and_relations[index : index + 3]
        if ARITHMETIC_PATTERN.fullmatch(left) and ARITHMETIC_PATTERN.fullmatch(right):
            error = checker.check_formulas([left + relation + right], [{}])[0].error
            if error.startswith("it is false"):
                evaluated_relation = error.partition(" reads ")[2]
                return (
                    f"this formula reads {evaluated_relation}, which is false. "
                    r"Write \approx if it rounds."
                )
    return ""


def _set_formula_fields_from_check_macro(
    formula: Formula, macro: re.Match[str], substituter: ValueSubstituter
) -> str:
    """Set the fields of ``formula`` from the mark ``macro``. Return an error message or ""."""
    formula.mark = macro["macro"]
    if formula.mark == "exempt":
        formula.reason = " ".join(macro["content"].split())
        return "" if formula.reason.count(" ") >= 2 else "give the reason, in at least three words."
    instance_names_text, _, extra_tex = macro["content"].partition(":")
    formula.instance_names = re.findall(r"[^\s,]+", instance_names_text)
    extra_tex = substituter.substitute_tex(extra_tex.strip(), is_display=True)
    visible_tex = formula.rendered_tex.strip().rstrip(",.;")
    if re.search(rf"{RELATION}$", extra_tex):
        formula.tex = f"{extra_tex} {visible_tex}"
    elif re.match(rf"{RELATION}|\\text\{{ ?for", extra_tex):
        formula.tex = f"{visible_tex} {extra_tex}"
    elif extra_tex:
        return r"after the colon, write a side with its relation, or \text{for} and a condition."
    if formula.mark == "suppose" and formula.is_display:
        return r"\suppose is for a condition within a sentence. Use \given."
    return ""
