"""Evaluate a formula's syntax tree in a scope."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from aebook.evidence.equations import algebra
from aebook.evidence.equations.algebra import (
    add,
    convert_numbers_to_numpy,
    multiply,
    to_integer,
    to_scalar,
)
from aebook.evidence.equations.distributions import Distribution
from aebook.evidence.equations.parser import (
    EquationError,
    Node,
    get_children_or_self,
    get_subscript_or_superscript,
    get_symbol_name,
    split_subscript,
    strip_scripts,
    unwrap_single_item_list,
    walk_tree,
)
from aebook.evidence.equations.scope import (
    Definition,
    Scope,
    UnboundRandomVariable,
    get_required_parameter_names,
    is_function,
)

Nodes = tuple[Node, ...]
Consumed = tuple[Any, Nodes]  # a value, and the factors that remain
Operator = Callable[[Node, Nodes, Scope], Consumed]  # takes its own factor, and those after it

ELLIPSIS, TRANSPOSE, ONE = ("name", "dots"), ("name", "top"), ("number", "1")
DIFFERENTIALS = (("name", "d"), ("name", "partial"))
BRACKET_KINDS = ("round", "square", "set")
#: For each operator, its function and the kinds of script that it may carry.
OPERATORS: dict[str, tuple[Operator, tuple[str, ...]]] = {}


class Comparison(NamedTuple):
    """One evaluated relation of a chain such as ``a = b < c``."""

    left: Any
    relation: str
    right: Any
    holds: bool


def register_operator(*names: str, scripts: tuple[str, ...] = ()) -> Callable[[Operator], Operator]:
    """Register the decorated function as the operators ``names``, which may carry ``scripts``."""

    def register(function: Operator) -> Operator:
        OPERATORS.update(dict.fromkeys(names, (function, scripts)))
        return function

    return register


def evaluate(node: Node, scope: Scope) -> Any:
    """Return the number, vector, matrix or set that ``node`` denotes."""
    match node:
        case ("value", value):
            return value
        case ("number", text):
            return int(text) if text.isdigit() else float(text)
        case ("name" | "sub" | "sup" | "prime", *_):
            return _evaluate_binding(resolve_symbol(node, scope), scope)
        case ("product", *_):
            return evaluate_product(node[1:], scope)
        case ("sum", *_):
            return reduce(add, _evaluate_terms_expanding_ellipses(node[1:], scope), 0)
        case ("minus", term):
            return multiply(-1, evaluate(term, scope))
        case ("fraction", numerator, denominator):
            if variables := _get_derivative_variables(numerator, denominator):
                body = ("product", *get_children_or_self(numerator, "product")[1:])
                return differentiate(body, variables, scope)
            return algebra.divide(evaluate(numerator, scope), evaluate(denominator, scope))
        case ("round" | "square", ("list", *entries)):
            values = _evaluate_terms_expanding_ellipses(tuple(entries), scope)
            return values[0] if len(entries) == 1 else np.concatenate(values, axis=None) * 1.0
        case ("set", entries):
            return {
                to_integer(entry)
                for entry in _evaluate_terms_expanding_ellipses(entries[1:], scope)
            }
        case ("root", operand):
            return algebra.raise_to_power(evaluate(operand, scope), 0.5)
        case ("norm", operand):
            return algebra.compute_norm(evaluate(operand, scope))
        case ("abs", operand):
            value = evaluate(operand, scope)
            return len(value) if isinstance(value, set | range) else abs(to_scalar(value))
        case ("floor" | "ceil" as kind, operand):
            return getattr(np, kind)(evaluate(operand, scope))
        case ("inner", ("list", left, right)):
            return np.vdot(
                *algebra.coerce_to_common_shape(evaluate(left, scope), evaluate(right, scope))
            )
        case ("binomial", n, k):
            return math.comb(evaluate_integer(n, scope), evaluate_integer(k, scope))
        case ("matrix", *rows):
            return algebra.build_block_matrix(
                [[evaluate(entry_node, scope) for entry_node in row_node[1:]] for row_node in rows]
            )
        case ("cases", *rows) if all(len(row) == 3 for row in rows):
            for _, result, condition in rows:
                if get_symbol_name(condition) == "otherwise" or are_conditions_satisfied(
                    condition, scope
                ):
                    return evaluate(result, scope)
            raise EquationError("none of the cases applies")
    raise EquationError("expected a value; got a list or a relation")


def evaluate_integer(node: Node, scope: Scope) -> int:
    return to_integer(evaluate(node, scope))


def _evaluate_terms_expanding_ellipses(nodes: Nodes, scope: Scope) -> list[Any]:
    """Evaluate ``nodes``, expanding each ellipsis into the terms that it stands for."""
    if ELLIPSIS not in nodes:
        return [evaluate(node, scope) for node in nodes]
    ellipsis_index = nodes.index(ELLIPSIS)
    if not 0 < ellipsis_index < len(nodes) - 1:
        raise EquationError("an ellipsis needs a term on each side")
    index_limit_pairs: set[tuple[Node, Node]] = set()

    def find_general_term(first_node: Any, last_node: Any, is_script: bool = False) -> Any:
        if first_node == last_node:
            return first_node
        if (
            is_script
            or first_node[0] != last_node[0]
            or len(first_node) != len(last_node)
            or first_node[0] in ("name", "number")
        ):
            index_limit_pairs.add((first_node, last_node))
            return ELLIPSIS
        has_script = first_node[0] in ("sub", "sup")
        return tuple(
            find_general_term(first_node[index], last_node[index], has_script and index == 2)
            for index in range(len(first_node))
        )

    general_term = find_general_term(nodes[ellipsis_index - 1], nodes[ellipsis_index + 1])
    if len(index_limit_pairs) != 1:
        raise EquationError("the terms beside an ellipsis must differ in one index")
    first_index, last_index = (evaluate_integer(limit, scope) for limit in index_limit_pairs.pop())
    terms = [
        evaluate(general_term, scope.copy_with_locals({"dots": index}))
        for index in range(first_index, last_index + 1)
    ]
    preceding_nodes, following_nodes = nodes[: ellipsis_index - 1], nodes[ellipsis_index + 2 :]
    return [
        *_evaluate_terms_expanding_ellipses(preceding_nodes, scope),
        *terms,
        *_evaluate_terms_expanding_ellipses(following_nodes, scope),
    ]


# Relations


def evaluate_relation_chain(chain: Node, scope: Scope) -> Iterator[Comparison]:
    """Yield the result of each relation in ``chain``."""
    sides, relations = chain[1::2], chain[2::2]
    side_values = [None if side == ELLIPSIS else evaluate(side, scope) for side in sides]
    for i, relation in enumerate(relations):
        if sides[i] == ELLIPSIS:
            continue
        operands = side_values[i : i + 2]
        if sides[i + 1] == ELLIPSIS:
            operands = _evaluate_terms_expanding_ellipses(sides[i : i + 3], scope)
            if relations[i + 1] != relation:
                raise EquationError("the relations on the two sides of an ellipsis differ")
        atol = _get_tolerance_from_printed_decimals(sides[i : i + 2]) if relation == "approx" else 0
        for left, right in pairwise(operands):
            if (_has_infinite_entry(left) or _has_infinite_entry(right)) and (
                "name",
                "infty",
            ) not in walk_tree(chain):
                raise EquationError("a side is infinite, so the comparison proves nothing")
            yield Comparison(
                left,
                relation,
                right,
                does_relation_hold(left, relation, right, scope.tolerance, atol),
            )


def are_conditions_satisfied(conditions: Node, scope: Scope) -> bool:
    chains = split_relation_chains(conditions)
    return all(result.holds for chain in chains for result in evaluate_relation_chain(chain, scope))


def split_relation_chains(node: Node) -> list[Node]:
    """Return the chains of relations in a list. ``a, b > 0`` gives two."""
    chains: list[Node] = []
    for item in reversed(get_children_or_self(node)):
        if item[0] != "chain" and not chains:
            raise EquationError("this states no relation")
        chains.insert(0, item if item[0] == "chain" else ("chain", item, *chains[0][2:]))
    return chains


def does_relation_hold(left: Any, relation: str, right: Any, rtol: float, atol: float = 0) -> bool:
    """Return whether ``left relation right`` holds in every entry, within the tolerances."""
    if relation in ("in", "notin"):
        return (to_integer(left) in right) == (relation == "in")
    if isinstance(left, set | range) and relation in ("=", "ne"):
        return (set(left) == set(right)) == (relation == "=")
    left, right = algebra.coerce_to_common_shape(left, right)
    if np.isnan(left).any() or np.isnan(right).any():
        raise EquationError("a side is not a number")
    max_magnitude = max(np.abs(np.where(np.isinf(side), 0, side)).max() for side in (left, right))
    difference, tolerance = (
        np.where(left == right, 0, left - right),
        rtol * max(max_magnitude, 1e-2) + atol,
    )
    if relation in ("=", "approx", "ne"):
        return bool(np.all(abs(difference) <= tolerance)) != (relation == "ne")
    if relation not in ("<", ">", "le", "ge") or np.iscomplexobj(difference):
        raise EquationError(f"the relation '{relation}' cannot be evaluated here")
    signed_violation = difference if relation in ("<", "le") else -difference
    if relation in ("le", "ge"):
        return bool(np.all(signed_violation <= tolerance))
    return bool(np.all(signed_violation < -1e-12 * max_magnitude))


def _has_infinite_entry(value: Any) -> bool:
    return isinstance(value, float | np.ndarray) and bool(np.isinf(value).any())


def _get_tolerance_from_printed_decimals(sides: Nodes) -> float:
    """Return half a unit in the last printed place of the side that has only numbers."""
    for side in reversed(sides):
        nodes = list(walk_tree(side))
        decimal_literals = [node[1] for node in nodes if node[0] == "number" and "." in node[1]]
        if decimal_literals and all(node[0] != "name" for node in nodes):
            return (
                10.0 ** min(int(Decimal(text).as_tuple().exponent) for text in decimal_literals) / 2
            )
    return 0


# Symbols


def resolve_symbol(node: Node, scope: Scope) -> Any:
    """Like ``evaluate``, but do not call a function or draw a random variable."""
    if node[0] == "name":
        return scope.require_binding(node[1])
    if node[0] not in ("sub", "sup", "prime"):
        return evaluate(node, scope)
    base, script, name = node[1], node[-1], get_symbol_name(node)
    is_entry = False  # under a sum over m, U_m is an entry of U, even if U_m is given too
    if node[0] == "sub" and get_symbol_name(script) in scope.locals and name not in scope.locals:
        family_name = scope.get_indexed_binding_name(node)
        is_index = isinstance(scope.locals[get_symbol_name(script)], int) or family_name.endswith(
            "_"
        )
        is_entry = is_index and scope.is_bound(family_name)
    if not is_entry and (binding := scope.get_binding(name)) is not None:
        return binding
    if node[0] == "prime":
        return _resolve_prime_as_derivative(base, scope)
    if node[0] == "sub":
        return _resolve_subscript(node, scope)
    base_value = evaluate(base, scope)
    if script == TRANSPOSE:
        return algebra.transpose(base_value)
    if script == ("minus", TRANSPOSE):
        return algebra.raise_to_power(algebra.transpose(base_value), -1)
    if script == ("name", "plus"):
        return np.linalg.pinv(base_value, 1e-10)
    if script == ("name", "star") and np.iscomplexobj(base_value):
        return np.conj(algebra.transpose(base_value))
    if script == ("name", "star"):
        return scope.require_binding(name)
    return algebra.raise_to_power(base_value, evaluate(script, scope))


def _resolve_subscript(node: Node, scope: Scope) -> Any:
    _, base, script = node
    if base[0] == "norm":
        return algebra.compute_norm(evaluate(base[1], scope), get_symbol_name(script))
    if script == ("name", "plus"):
        return np.maximum(evaluate(base, scope), 0)
    is_named = base[0] == "name"
    family_binding = (
        scope.get_binding(scope.get_indexed_binding_name(node))
        if is_named
        else evaluate(base, scope)
    )
    if family_binding is None and base == ("name", "I"):
        return np.eye(evaluate_integer(script, scope))
    if family_binding is None:
        return scope.require_binding(get_symbol_name(node) or get_symbol_name(base))
    indices = [evaluate(index, scope) for index in split_subscript(script)]
    if isinstance(family_binding, Definition) and family_binding.indices:
        if len(indices) != len(family_binding.indices):
            raise EquationError(
                f"'{get_symbol_name(base)}' takes {len(family_binding.indices)} subscripts"
            )
        return replace(
            family_binding, closure=dict(zip(family_binding.indices, indices, strict=True))
        )
    if callable(family_binding) and scope.get_indexed_binding_name(node).endswith("_"):
        return convert_numbers_to_numpy(family_binding(*indices))
    entry = _evaluate_binding(family_binding, scope)
    for index in map(to_integer, indices):
        is_sequence = isinstance(entry, list) or np.ndim(entry) > 0
        if is_sequence and 1 <= index <= len(entry):
            entry = entry[index - 1]
        elif isinstance(entry, dict) and index in entry:
            entry = entry[index]
        else:
            raise EquationError(f"'{get_symbol_name(base) or 'this'}' has no entry {index}")
    return entry


def _evaluate_binding(binding: Any, scope: Scope) -> Any:
    """Reduce a definition, a random variable or a function to its current value."""
    if isinstance(binding, Definition):
        return evaluate(binding.body, scope.copy_with_locals(binding.closure))
    if isinstance(binding, Distribution):
        if binding.source not in scope.draws:
            raise UnboundRandomVariable(binding)
        return binding.values[scope.draws[binding.source]]
    if callable(binding):
        return _evaluate_binding(call_with_arguments_from_scope(binding, scope), scope)
    return binding


def call_with_arguments_from_scope(function: Any, scope: Scope) -> Any:
    """Call a cell's ``function`` on the symbols that its parameters name."""
    arguments = [evaluate(("name", name), scope) for name in get_required_parameter_names(function)]
    return convert_numbers_to_numpy(function(*arguments))


def _call_function(function: Any, arguments: list[Any], scope: Scope) -> Any:
    if not isinstance(function, Definition):
        return convert_numbers_to_numpy(function(*arguments))
    if len(arguments) == 1 < len(function.parameters):  # L(p), for L(s, c, a, b)
        arguments = list(np.ravel(arguments[0]))
    if len(arguments) != len(function.parameters):
        raise EquationError(f"'{function.name}' takes {len(function.parameters)} arguments")
    bindings = function.closure | dict(zip(function.parameters, arguments, strict=True))
    return evaluate(function.body, scope.copy_with_locals(bindings))


def evaluate_arguments(bracket_contents: Node, scope: Scope, function: Any = None) -> list[Any]:
    """Evaluate the ``bracket_contents`` of the brackets in a call to ``function``."""
    nodes = (
        (*bracket_contents[1][1:], *bracket_contents[2][1:])
        if bracket_contents[0] == "mid"
        else bracket_contents[1:]
    )
    takes_one_argument = isinstance(function, Definition) and len(nodes) == 1
    if takes_one_argument and _count_call_sites(("name", function.parameters[0]), function.body):
        return [resolve_symbol(nodes[0], scope)]  # R(h), where the body of R calls h(y)
    return _evaluate_terms_expanding_ellipses(nodes, scope)


def _count_call_sites(symbol: Node, tree: Node) -> int:
    """Count the occurrences of ``symbol`` in ``tree`` that are followed by parentheses."""
    factor_lists = [node[1:] for node in walk_tree(tree) if node[0] == "product"]
    adjacent_factors = [pair for factors in factor_lists for pair in pairwise(factors)]
    return sum(
        factor == symbol and strip_scripts(next_factor)[0] == "round"
        for factor, next_factor in adjacent_factors
    )


# Products, and the operators among their factors


def evaluate_product(factors: Nodes, scope: Scope) -> Any:
    running_product, factors = evaluate_first_factor_and_get_rest(factors, scope)
    while factors:
        operator_symbol = ""
        if factors[0][0] == "times":
            operator_symbol, factors = factors[0][1], factors[1:]
        factor, factors = evaluate_first_factor_and_get_rest(factors, scope)
        if operator_symbol == "/":
            if factors and factors[0][0] != "times":
                raise EquationError("a/bc can be read in two ways. Add brackets")
            running_product = algebra.divide(running_product, factor)
        elif operator_symbol == "odot":
            running_product = np.multiply(*algebra.coerce_to_common_shape(running_product, factor))
        else:
            running_product = multiply(running_product, factor)
    return running_product


def evaluate_first_factor_and_get_rest(factors: Nodes, scope: Scope) -> Consumed:
    """Evaluate the first of ``factors``, together with any that are its operands."""
    if not factors:
        raise EquationError("an operator has no operand")
    first_factor, following_factors = factors[0], factors[1:]
    # A prefix such as d/dt.
    is_derivative_prefix = (
        first_factor[0] == "fraction"
        and strip_scripts(first_factor[1]) in DIFFERENTIALS
        and following_factors
    )
    if is_derivative_prefix and (
        variables := _get_derivative_variables(("product", first_factor[1], ONE), first_factor[2])
    ):
        return differentiate(("product", *following_factors), variables, scope), ()
    if operator_name := get_operator_name(first_factor, scope):
        evaluate_operator, allowed_script_kinds = OPERATORS[operator_name]
        if get_symbol_name(first_factor) != "D_KL":
            _validate_operator_scripts(first_factor, allowed_script_kinds)
        return evaluate_operator(first_factor, following_factors, scope)
    if (
        not following_factors
        or strip_scripts(following_factors[0])[0] != "round"
        or strip_scripts(first_factor)[0] != "name"
    ):
        return evaluate(first_factor, scope), following_factors
    brackets = strip_scripts(following_factors[0])
    bracket_contents = brackets[1]
    # A binding for the whole call, such as "p(x|z)".
    result = scope.get_binding(get_symbol_name(("product", first_factor, brackets)))
    if isinstance(result, Definition):
        result = evaluate(result.body, scope)
    elif callable(result):
        result = call_with_arguments_from_scope(result, scope)
    if result is None:
        function = resolve_symbol(first_factor, scope)
        # w(1 - w) is a product, and f(f(x)) is a call.
        is_product = list(walk_tree(bracket_contents)).count(first_factor) > _count_call_sites(
            first_factor, bracket_contents
        )
        if is_product or not is_function(function):
            return _evaluate_binding(function, scope), following_factors
        result = _call_function(
            function, evaluate_arguments(bracket_contents, scope, function), scope
        )
    if isinstance(result, Distribution):
        result = result.density(evaluate(strip_condition(bracket_contents), scope))
    return apply_bracket_scripts_to_result(following_factors[0], result, scope), following_factors[
        1:
    ]


def _validate_operator_scripts(first_factor: Node, allowed_script_kinds: tuple[str, ...]) -> None:
    if first_factor[0] != "name":
        if first_factor[0] not in allowed_script_kinds:
            raise EquationError(f"'{strip_scripts(first_factor)[1]}' cannot carry that script")
        _validate_operator_scripts(
            first_factor[1], tuple(kind for kind in allowed_script_kinds if kind != first_factor[0])
        )


def strip_condition(bracket_contents: Node) -> Node:
    """Return the z of the bracket contents ``z | x``."""
    return unwrap_single_item_list(
        bracket_contents[1] if bracket_contents[0] == "mid" else bracket_contents
    )


def get_operator_name(factor: Node, scope: Scope) -> str:
    """Return the operator that ``factor`` names, or "". A cell's symbol shadows an operator."""
    kind, name = strip_scripts(factor)[:2]
    if kind == "name" and name == "D" and get_symbol_name(factor) == "D_KL":
        return "KL"
    return name if kind == "name" and name in OPERATORS and not scope.is_bound(name) else ""


def apply_bracket_scripts_to_result(brackets: Node, result: Any, scope: Scope) -> Any:
    """Apply the scripts on ``brackets`` to the ``result`` of a call, as in f(x)^2."""

    def substitute_result(node: Node) -> Node:
        if node is strip_scripts(node):
            return ("value", result)
        return (node[0], substitute_result(node[1]), *node[2:])

    return evaluate(substitute_result(brackets), scope)


def require_operator_bracket_contents(first_factor: Node, following_factors: Nodes) -> Node:
    if not following_factors or strip_scripts(following_factors[0])[0] not in BRACKET_KINDS:
        raise EquationError(f"'{strip_scripts(first_factor)[1]}' needs brackets after it")
    return strip_scripts(following_factors[0])[1]


# Derivatives


def _get_derivative_variables(numerator: Node, denominator: Node) -> list[Node]:
    """Return the variables of differentiation, or [] if the fraction is not a derivative."""
    numerator_factors, denominator_factors = (
        get_children_or_self(numerator, "product"),
        get_children_or_self(denominator, "product"),
    )
    if (
        len(numerator_factors) < 2
        or len(denominator_factors) % 2
        or denominator_factors[0] not in DIFFERENTIALS
    ):
        return []
    if {strip_scripts(numerator_factors[0]), *denominator_factors[::2]} != {denominator_factors[0]}:
        return []
    variables = []
    for factor in denominator_factors[1::2]:
        is_squared = factor[::2] == ("sup", ("number", "2"))
        variables += [factor[1], factor[1]] if is_squared else [factor]
    if get_symbol_name(get_subscript_or_superscript(numerator_factors[0], "sup") or ONE) != str(
        len(variables)
    ):
        raise EquationError("the orders in the numerator and denominator of a derivative differ")
    return variables


def differentiate(body: Node, variables: list[Node], scope: Scope) -> Any:
    """Differentiate ``body`` numerically with respect to each of ``variables`` in turn."""
    if not variables:
        return evaluate(body, scope)
    variable, name = variables[0], get_symbol_name(variables[0])
    variable_value = evaluate(variable, scope)
    if not name:
        raise EquationError("a derivative must be taken with respect to a symbol")

    def evaluate_at_variable_value(value: Any) -> Any:
        bindings = {name: value}
        if variable[0] == "sub" and not scope.is_bound(name):  # one entry of an array
            family_name = scope.get_indexed_binding_name(variable)
            array = np.array(evaluate(("name", family_name), scope))
            entry_index = [
                evaluate_integer(index_node, scope) - 1
                for index_node in split_subscript(variable[2])
            ]
            array[tuple(entry_index)] = value
            bindings = {family_name: array}
        return differentiate(body, variables[1:], scope.copy_with_locals(bindings))

    return algebra.compute_numerical_derivative(evaluate_at_variable_value, variable_value)


def _resolve_prime_as_derivative(base: Node, scope: Scope) -> Any:
    """Return a function's derivative, or a time derivative from the rates that are given."""
    if base[0] == "sub":
        time_derivative = ("sub", ("name", get_symbol_name(("prime", base[1]))), base[2])
        if scope.is_bound(scope.get_indexed_binding_name(time_derivative)):
            return _resolve_subscript(time_derivative, scope)
    function = resolve_symbol(base, scope)
    parameters = get_required_parameter_names(function) if is_function(function) else ()
    if len(parameters) == 1 and not scope.is_bound(f"{parameters[0]}_prime"):
        differential, variable = DIFFERENTIALS[0], ("name", parameters[0])
        numerator = ("product", differential, ("name", "primed"), ("round", ("list", variable)))
        body = ("fraction", numerator, ("product", differential, variable))
        return Definition(get_symbol_name(base), (), parameters, body, {"primed": function})
    rate_names = [name for name in [*scope.symbols, *scope.definitions] if name.endswith("_prime")]
    rate_by_symbol = {
        name.removesuffix("_prime"): evaluate(("name", name), scope) for name in rate_names
    }
    if not rate_by_symbol and "t" not in scope.symbols:
        return scope.require_binding(get_symbol_name(("prime", base)) or "t")
    rate_by_symbol = rate_by_symbol or {"t": 1}
    initial_value_by_symbol = {name: evaluate(("name", name), scope) for name in rate_by_symbol}

    def evaluate_base_after_time_step(time_step: Any) -> Any:
        bindings = {
            name: add(initial_value_by_symbol[name], time_step * time_derivative)
            for name, time_derivative in rate_by_symbol.items()
        }
        return evaluate(base, scope.copy_with_locals(bindings))

    return algebra.compute_numerical_derivative(evaluate_base_after_time_step, 0.0)
