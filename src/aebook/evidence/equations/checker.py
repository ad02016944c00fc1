"""Separate a page's definitions from its assertions, and test each assertion on each instance."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from aebook.evidence.equations import operators, probability  # noqa: F401 (they register operators)
from aebook.evidence.equations.evaluator import (
    OPERATORS,
    Comparison,
    are_conditions_satisfied,
    does_relation_hold,
    evaluate_relation_chain,
    split_relation_chains,
)
from aebook.evidence.equations.instances import Instance
from aebook.evidence.equations.parser import (
    EquationError,
    Node,
    get_symbol_name,
    parse_tex,
    split_subscript,
    strip_scripts,
    walk_tree,
)
from aebook.evidence.equations.scope import (
    CONSTANTS,
    DEFAULT_TOLERANCE,
    Definition,
    Scope,
    UnboundRandomVariable,
)

RELATION_SIGNS = {"le": "≤", "ge": "≥", "ne": "≠", "approx": "≈", "in": "∈", "notin": "∉"}


@dataclass
class FormulaResult:
    """What one formula defines and asserts, and its ``error`` if it does not pass."""

    defines: list[str] = field(default_factory=list)
    assertions: list[tuple[Node, Node | None]] = field(default_factory=list)  # chain, condition
    used_names: set[str] = field(default_factory=set)
    error: str = ""

    @property
    def relations(self) -> int:
        """The number of relations that it asserts."""
        return sum(len(chain) // 2 - 1 for chain, _ in self.assertions)


class RelationOutcome(NamedTuple):
    """One comparison, with its position in the formula and the scope that gave it."""

    assertion_index: int
    relation_number: int  # from 1, across the formula
    scope: Scope
    comparison: Comparison


def check_formulas(
    formulas: list[str],
    instances: list[Instance],
    tolerance: float = DEFAULT_TOLERANCE,
    marks: Sequence[str] = (),
    only: int | None = None,
) -> list[FormulaResult]:
    """Check ``formulas``, or ``only`` the one at that index, on ``instances``.

    ``marks`` has each formula's mark, by default "given". One marked "suppose" must hold on at
    least one instance. One marked "tight" must also attain its bounds where ``tight=True``.

    >>> [r.error for r in check_formulas(["c = a + b", "c^2 = a^2 + b^2"], [{"a": 1, "b": 2}])]
    ['', 'it is false on instance 1 of 1 (a = 1, b = 2): relation 1 reads 9 = 5']
    """
    marks = marks or ["given"] * len(formulas)
    supposed_indices = {index for index, mark in enumerate(marks) if mark == "suppose"}
    results, definitions = parse_assertions_and_definitions(
        formulas, instances[0], supposed_indices
    )
    scopes = [Scope(instance, definitions, tolerance) for instance in instances]
    used_names: set[str] = set()
    for index, result in enumerate(results):
        if only in (None, index) and not result.error:
            result.error = _check_assertions_and_describe_failure(result, scopes, marks[index])
        if index not in supposed_indices:
            used_names |= result.used_names
    if only is None and not any(result.error for result in results):
        for result in results:
            if unused_names := [name for name in result.defines if name not in used_names]:
                result.error = (
                    f"it defines '{unused_names[-1].rstrip('_')}', which no checked formula uses. "
                    "To check it instead, give that symbol's value in the cell, from the package"
                )
    return results


def parse_assertions_and_definitions(
    formulas: list[str], symbols: Instance, supposed_indices: Container[int] = ()
) -> tuple[list[FormulaResult], dict[str, Definition]]:
    """Return each formula's unevaluated assertions, and the definitions of all of them."""
    results = [FormulaResult() for _ in formulas]
    definitions: dict[str, Definition] = {}
    for index, (tex, result) in enumerate(zip(formulas, results, strict=True)):
        try:
            for _, relations, *conditions in parse_tex(tex)[1:]:
                for chain in split_relation_chains(relations):
                    if chain[2] == "leftarrow":  # an update of x defines x_next
                        target = ("name", f"{get_symbol_name(chain[1])}_next")
                        chain = ("chain", target, "=", *chain[3:])
                    known_bindings = symbols | definitions
                    if index not in supposed_indices and (
                        definition := _parse_definition(chain, known_bindings)
                    ):
                        definitions[definition.name] = definition
                        result.defines.append(definition.name)
                        chain = ("chain", *chain[3:])
                    if any(left == right for left, right in pairwise(chain[1::2])):
                        raise EquationError("two sides are the same, so it cannot fail")
                    if len(chain) > 2:
                        result.assertions.append((chain, conditions[0] if conditions else None))
        except EquationError as error:
            result.error = str(error)
    return results, definitions


def _parse_definition(chain: Node, known_bindings: dict[str, Any]) -> Definition | None:
    """Return the definition that ``chain`` makes, if its left side is an unbound symbol."""
    target, relation, body = chain[1:4]
    name = get_symbol_name(target)
    if relation != "=" or not name or name in known_bindings:
        return None
    parameters: tuple[str, ...] = ()
    if target[0] == "product":  # a function, as in f(x, y)
        function_node, function_name = target[1], get_symbol_name(target[1])
        if len(target) != 3 or target[2][0] != "round" or function_name in known_bindings:
            return None
        if function_node[0] == "name" and function_name in OPERATORS:
            return None
        bracket_contents = target[2][1]
        if bracket_contents[0] == "mid" or any(
            known_name.startswith(f"{function_name}(") for known_name in known_bindings
        ):
            return Definition(name, (), (), body)  # overloaded, as p(x|z) beside p(z)
        if any(argument[0] != "name" for argument in bracket_contents[1:]):
            return None
        target, name = function_node, function_name
        parameters = tuple(argument[1] for argument in bracket_contents[1:])
    base_kind, base_name = strip_scripts(target)[:2]
    if base_kind != "name" or base_name in OPERATORS or target in (("name", "I"), ("name", "pi")):
        return None
    if target[0] in ("sup", "prime") and name.endswith("_inverse") and base_name in known_bindings:
        return None
    if target[0] == "prime":  # a rate can be defined only for a symbol that has no formula
        operand_name = get_symbol_name(target[1])
        operand_binding = known_bindings.get(
            operand_name, known_bindings.get(base_name, known_bindings.get(f"{base_name}_"))
        )
        is_entry = (
            target[1][0] != "name"
            and operand_binding is not None
            and operand_name not in known_bindings
        )
        if is_entry or callable(operand_binding) or isinstance(operand_binding, Definition):
            return None
    if target[0] == "sub":
        index_nodes, subscript = split_subscript(target[2]), get_symbol_name(target[2])
        family_name, is_number = base_name + "_" * len(index_nodes), target[2][0] == "number"
        is_family = all(
            _is_subscript_an_index(index, body, known_bindings) for index in index_nodes
        )
        if family_name in known_bindings and (is_family or is_number):
            return None
        is_entry = is_number or set(subscript) <= set("ijkl,")
        if (
            base_name in known_bindings
            and is_entry
            and (len(index_nodes) == 1 or np.ndim(known_bindings[base_name]) > 1)
        ):
            return None
        family_binding = known_bindings.get(family_name)
        if isinstance(family_binding, Definition) and family_binding.indices == (subscript,):
            return None
        if is_family:
            return Definition(
                family_name, tuple(map(get_symbol_name, index_nodes)), parameters, body
            )
    return Definition(name, (), parameters, body)


def _is_subscript_an_index(script: Node, body: Node, known_bindings: dict[str, Any]) -> bool:
    r"""Tell an index, as in ``w_j`` or ``F_\sigma``, from a label, as in ``L_s`` with s real."""
    if script[0] != "name" or script not in walk_tree(body):
        return False
    return len(script[1]) != 1 or not isinstance(known_bindings.get(script[1]), float | np.ndarray)


def _check_assertions_and_describe_failure(
    result: FormulaResult, scopes: list[Scope], mark: str
) -> str:
    """Evaluate the assertions of ``result`` in each scope, and describe the first failure."""
    tested_assertion_indices: set[int] = set()
    inequality_numbers: set[int] = set()  # relation numbers, on the tight instances
    attained_numbers: set[int] = set()
    holds_somewhere = False
    for instance_number, scope in enumerate(scopes, 1):
        instance_label = f"instance {instance_number} of {len(scopes)}"
        scope.used_names.clear()
        scope.expectation_cache.clear()
        try:
            outcomes = list(evaluate_assertions(result, scope))
        except RecursionError:
            return "a definition depends on itself"
        except Exception as error:  # a cell's function may raise anything
            cause = error if isinstance(error, EquationError) else repr(error)
            return f"it cannot be evaluated on {instance_label}: {cause}"
        result.used_names |= scope.used_names
        for outcome in outcomes:
            tested_assertion_indices.add(outcome.assertion_index)
            holds_somewhere |= outcome.comparison.holds
            if not outcome.comparison.holds and mark != "suppose":
                return f"it is false on {instance_label}{_describe_failure(outcome)}"
        inequality_outcomes = [
            outcome for outcome in outcomes if outcome.comparison.relation in ("le", "ge")
        ]
        if mark == "tight" and scope.symbols.get("tight") and inequality_outcomes:
            equality_numbers = {
                bound.relation_number for bound in inequality_outcomes if _is_bound_attained(bound)
            }
            if not equality_numbers:
                return (
                    f"it is false that {instance_label} makes it tight: "
                    f"{_format_comparison(inequality_outcomes[0])}"
                )
            inequality_numbers |= {bound.relation_number for bound in inequality_outcomes}
            attained_numbers |= equality_numbers
    if mark == "tight" and (not attained_numbers or attained_numbers != inequality_numbers):
        return "each ≤ or ≥ must be an equality on some instance that has tight=True"
    is_untested = len(tested_assertion_indices) < len(result.assertions)
    if is_untested or (mark == "suppose" and not holds_somewhere):
        return "no instance meets its condition. Add one that does"
    return ""


def _is_bound_attained(bound: RelationOutcome) -> bool:
    return does_relation_hold(
        bound.comparison.left, "=", bound.comparison.right, bound.scope.tolerance
    )


def evaluate_assertions(result: FormulaResult, scope: Scope) -> Iterator[RelationOutcome]:
    """Evaluate every relation, for each value of its free indices and random variables."""
    first_relation_number = 1
    for assertion_index, (chain, condition) in enumerate(result.assertions):
        pending_scopes = [scope]
        for index_name in _find_free_indices(chain, scope):
            index_values = scope.symbols.get(index_name)
            if not isinstance(index_values, range | set):
                index_values = scope.infer_index_values(index_name, chain)
            pending_scopes = [
                case_scope.copy_with_locals({index_name: value})
                for case_scope in pending_scopes
                for value in index_values
            ]
        while pending_scopes:
            case_scope = pending_scopes.pop(0)
            try:
                with np.errstate(all="ignore"):
                    is_applicable = not condition or are_conditions_satisfied(condition, case_scope)
                    comparisons = (
                        list(evaluate_relation_chain(chain, case_scope)) if is_applicable else []
                    )
            except UnboundRandomVariable as unbound:
                pending_scopes += [
                    drawn_scope
                    for _, drawn_scope in case_scope.enumerate_weighted_outcome_scopes(
                        unbound.distribution
                    )
                ]
                continue
            for relation_number, comparison in enumerate(comparisons, first_relation_number):
                yield RelationOutcome(assertion_index, relation_number, case_scope, comparison)
        first_relation_number += len(chain) // 2 - 1


def _find_free_indices(
    node: Node, scope: Scope, bound_indices: frozenset[str] = frozenset()
) -> list[str]:
    """Return the subscripts in ``node`` that no sum binds and no single value fixes."""
    free_indices: list[str] = []
    if node[0] == "sub" and node[1][0] != "norm" and not scope.is_bound(get_symbol_name(node)):
        letters = [
            descendant[1]
            for descendant in walk_tree(node[2])
            if descendant[0] == "name" and len(descendant[1]) == 1
        ]
        if node[1][0] != "name" or scope.is_bound(scope.get_indexed_binding_name(node)):
            free_indices += [letter for letter in letters if not scope.is_bound(letter)]
    if node[0] == "name" and node[1] in "ijkl" and isinstance(scope.symbols.get(node[1]), range):
        free_indices.append(node[1])
    for child in node[1:]:
        if not isinstance(child, tuple):
            continue
        factor = child[1] if child[0] == "sup" else child
        if node[0] == "product" and factor[0] == "sub" and get_symbol_name(factor[1]) in OPERATORS:
            subscript_nodes = split_subscript(factor[2])
            bound_indices |= {
                get_symbol_name(script[1] if script[0] == "chain" else script)
                for script in subscript_nodes
            }
            if (
                subscript_nodes[-1][0] == "chain" and subscript_nodes[-1][2] == "<"
            ):  # i < j binds both
                bound_indices |= {get_symbol_name(subscript_nodes[-1][3])} - set(free_indices)
        else:
            free_indices += _find_free_indices(child, scope, bound_indices)
    return [
        index_name
        for index_name in dict.fromkeys(free_indices)
        if index_name not in bound_indices | set(CONSTANTS)
    ]


def _describe_failure(outcome: RelationOutcome) -> str:
    scope = outcome.scope
    used_symbols = {
        name: value for name, value in scope.symbols.items() if name in scope.used_names
    }
    scalar_assignments = [
        f"{symbol_name} = {symbol_value:.6g}"
        for symbol_name, symbol_value in (used_symbols | scope.locals).items()
        if isinstance(symbol_value, int | float)
    ]
    assignments_text = f" ({', '.join(scalar_assignments)})" if scalar_assignments else ""
    comparison = _format_comparison(outcome)
    return f"{assignments_text}: relation {outcome.relation_number} reads {comparison}"


def _format_comparison(outcome: RelationOutcome) -> str:
    left, relation, right, _ = outcome.comparison
    sign = RELATION_SIGNS.get(relation, relation)
    return f"{_format_operand(left)} {sign} {_format_operand(right)}"


def _format_operand(side: Any) -> str:
    if not isinstance(side, np.ndarray):
        return f"{side:.9g}" if isinstance(side, int | float | complex) else str(side)
    return " ".join(np.array2string(side, precision=8, threshold=16, separator=", ").split())
