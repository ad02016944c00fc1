"""Mutation-test the book's checked displays: ``python benchmarks/equations.py [CHAPTER…]``.

Each display is mutated in one position and checked on the cached instances, as the build would.
A mutant is skipped if it does not parse, as in "a + = b". It is equivalent if its sides equal the
original's when every number in the instances is perturbed, which breaks every hypothesis except
the symmetry of a matrix. A mutant that differs and is still true counts as a survivor.
"""

import re
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from aebook.evidence.equations import checker
from aebook.evidence.equations.distributions import Distribution
from aebook.evidence.equations.instances import unpickle_instances
from aebook.evidence.equations.parser import EquationError, parse_tex
from aebook.evidence.equations.scope import Scope
from aebook.site.build import execute_and_validate_book
from aebook.site.parsing.tex import LatexError, to_mathml
from aebook.site.project import Project
from aebook.site.validation.equations import check_formulas_on_instance_set

OPPOSITES = {"+": "-", "-": "+", "<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
GREEK = r"\\(?:alpha|beta|gamma|delta|(?:var)?epsilon|eta|kappa|lambda|mu|rho|sigma|tau|omega|pi)"
# The commands that are never mutated come first, so that the letters in them are skipped.
MUTATION_SITE_PATTERN = re.compile(
    rf"""
      \\(?:begin|end|text|mathrm|mathbb|mathcal|operatorname) \s* (?:\{{[^{{}}]*\}}|\w)
    | (?P<transpose> \^\\top | \^\{{\\top\}} )
    | (?P<inequality> [<>] | \\[lg]e(?![a-z]) )
    | (?P<sign> [-+] )
    | \^ (?P<exponent> \d | \{{-?\d\}} )
    | _ (?P<index> [ijkm1-9] | \{{[ijkmd](?:\s*[-+]\s*1)?\}} | \{{[ijk]{{2}}\}} )
    | (?P<factor> (?:\\(?:hat|bar|tilde|dot)\s*)? (?:[A-Za-z]|\d+(?:\.\d+)?|{GREEK}(?![a-z])) )
    | \\[a-zA-Z]+ | [_^]\w
    """,
    re.X,
)
SCRIPTS_PATTERN = re.compile(r"(?:[_^](?:\{[^{}]*\}|\\[a-z]+|.))*")


def mutate_tex_subscript(index):
    """Swap two indices, drop an offset, or shift a single index."""
    if len(index) == 2:
        return f"{{{index[::-1]}}}"
    if len(index) > 2:
        return f"{{{index[0]}}}"
    return "1" if index == "2" else f"{{{index}+1}}"


def generate_mutants(tex):
    """Yield the kind of each mutation of ``tex``, the mutated TeX and the mutation's offset."""
    for match in MUTATION_SITE_PATTERN.finditer(tex):
        mutation_kind = match.lastgroup
        if mutation_kind is None:
            continue
        start, end = match.span(mutation_kind)
        original_text = match[mutation_kind].strip("{}")
        if mutation_kind == "factor":
            end = SCRIPTS_PATTERN.match(tex, end).end()
            is_in_subscript = re.search(r"_\{[^{}]*$", tex[:start])
            replacements = [] if is_in_subscript else [" "]
        elif mutation_kind == "exponent":
            replacements = [
                f"{{{new_exponent}}}"
                for new_exponent in (int(original_text) - 1, int(original_text) + 1)
                if new_exponent
            ]
        elif mutation_kind == "index":
            replacements = [mutate_tex_subscript(original_text)]
        else:
            replacements = [OPPOSITES.get(original_text, "") + " "]
        for replacement in replacements:
            yield mutation_kind, tex[:start] + replacement + tex[end:], start


def add_uniform_noise(value, rng):
    """Add noise to a float, an array or a distribution. A symmetric matrix stays symmetric."""
    if isinstance(value, Distribution):
        return replace(value, values=add_uniform_noise(value.values, rng))
    if not isinstance(value, float | np.ndarray):
        return value
    noise = rng.uniform(0.01, 0.05, np.shape(value))
    if np.ndim(value) == 2 and value.shape == value.T.shape and np.allclose(value, value.T):
        noise = (noise + noise.T) / 2
    return value + noise


def evaluate_perturbed_sides(formulas, instance_set):
    """Return each relation of ``formulas`` with the values of its sides on perturbed instances."""
    rng = np.random.default_rng(0)
    instances = unpickle_instances(instance_set.payload)
    tex_sources = [formula.tex for formula in formulas]
    results, definitions = checker.parse_assertions_and_definitions(tex_sources, instances[0])
    relations_and_values = []
    for instance in instances:
        symbols = {name: add_uniform_noise(value, rng) for name, value in instance.items()}
        scope = Scope(symbols, definitions)
        for result in results:
            for outcome in checker.evaluate_assertions(result, scope):
                left, relation, right, _ = outcome.comparison
                relations_and_values.append((relation, np.append(left, right)))
    return relations_and_values


def match_on_perturbed_instances(original_formulas, mutated_formulas, instance_set):
    try:
        original_sides = evaluate_perturbed_sides(original_formulas, instance_set)
        mutated_sides = evaluate_perturbed_sides(mutated_formulas, instance_set)
        for (relation, original_values), (mutated_relation, mutated_values) in zip(
            original_sides, mutated_sides, strict=True
        ):
            if relation != mutated_relation or original_values.shape != mutated_values.shape:
                return False
            if not np.allclose(original_values, mutated_values, rtol=1e-9, atol=1e-12):
                return False
    except Exception:  # an undecided mutant counts as a survivor
        return False
    return True


def classify_mutant(equations, formula, tex):
    """Return "false", "not evaluable", "equivalent" or "survived" for ``formula`` as ``tex``."""
    is_equivalent_so_far = True
    for name in formula.instance_names:
        instance_set = equations.given[name]
        # Only a definition can change the result of another formula.
        formula_group = [
            other_formula
            for other_formula in equations.formulas
            if name in other_formula.instance_names
        ]
        if not formula.is_definition:
            formula_group = [
                other_formula
                for other_formula in formula_group
                if other_formula.is_definition or other_formula is formula
            ]
        mutated_formulas = [
            replace(other_formula, tex=tex) if other_formula is formula else other_formula
            for other_formula in formula_group
        ]
        only_index = None if formula.is_definition else formula_group.index(formula)
        for result in check_formulas_on_instance_set(mutated_formulas, instance_set, only_index):
            if result.error:
                return "false" if result.error.startswith("it is false") else "not evaluable"
        is_equivalent_so_far = is_equivalent_so_far and match_on_perturbed_instances(
            formula_group, mutated_formulas, instance_set
        )
    return "equivalent" if is_equivalent_so_far else "survived"


def iter_page_mutant_outcomes(page):
    """Yield the kind and the outcome of each mutant of ``page``, and print the survivors."""
    for formula in page.equations.formulas:
        if not (formula.is_display and formula.instance_names):
            continue
        location = f"{page.chapter.name}.md:{formula.line}"
        if classify_mutant(page.equations, formula, formula.tex) in ("false", "not evaluable"):
            raise SystemExit(f"{location} fails without a mutation")
        original_tex = formula.rendered_tex.strip().rstrip(",.;")
        for kind, mutant_tex, offset in generate_mutants(original_tex):
            tex = formula.tex.replace(original_tex, mutant_tex, 1)
            try:
                to_mathml(mutant_tex, display=True)
                parse_tex(tex)
            except LatexError, EquationError:
                continue
            outcome = classify_mutant(page.equations, formula, tex)
            if outcome == "survived":
                excerpt_slice = slice(max(offset - 20, 0), offset + 25)
                original_excerpt, mutant_excerpt = (
                    " ".join(text[excerpt_slice].split()) for text in (original_tex, mutant_tex)
                )
                print(f"{location}: {kind}:  {original_excerpt}   →   {mutant_excerpt}")
            yield kind, outcome


def main():
    project = Project.find(Path.cwd())
    counts_by_kind = defaultdict(Counter)
    for page_name in [project.resolve_page_name(name) for name in sys.argv[1:]] or [None]:
        book = execute_and_validate_book(
            project, project.cache_directory, page_name
        ).require_valid()
        for page in book.pages.values():
            for kind, outcome in iter_page_mutant_outcomes(page):
                counts_by_kind[kind][outcome] += 1
    print("\n| Mutation | False | Not evaluable | Survived | Killed | Equivalent |")
    print("|---|--:|--:|--:|--:|--:|")
    total_by_outcome = sum(counts_by_kind.values(), Counter())
    for kind, count_by_outcome in [*sorted(counts_by_kind.items()), ("all", total_by_outcome)]:
        killed_count = count_by_outcome["false"] + count_by_outcome["not evaluable"]
        kill_rate = killed_count / max(killed_count + count_by_outcome["survived"], 1)
        print(
            f"| {kind} | {count_by_outcome['false']} | {count_by_outcome['not evaluable']} "
            f"| {count_by_outcome['survived']} "
            f"| {kill_rate:.1%} | {count_by_outcome['equivalent']} |"
        )


if __name__ == "__main__":
    main()
