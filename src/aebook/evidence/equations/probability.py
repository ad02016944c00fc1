"""The operators of probability, as weighted sums over the values of random variables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from aebook.evidence.equations.algebra import add, divide, multiply, transpose
from aebook.evidence.equations.distributions import Distribution, normal
from aebook.evidence.equations.evaluator import (
    TRANSPOSE,
    Consumed,
    Nodes,
    apply_bracket_scripts_to_result,
    are_conditions_satisfied,
    call_with_arguments_from_scope,
    evaluate,
    evaluate_arguments,
    register_operator,
    require_operator_bracket_contents,
    resolve_symbol,
    strip_condition,
)
from aebook.evidence.equations.parser import (
    EquationError,
    Node,
    get_children_or_self,
    get_subscript_or_superscript,
    get_symbol_name,
    strip_scripts,
    unwrap_single_item_list,
)
from aebook.evidence.equations.scope import Definition, Scope, UnboundRandomVariable

Integrand = Callable[[Scope], Any]


def _compute_expectation(
    integrand: Integrand, scope: Scope, random_source_ids: set[str] | None = None
) -> Any:
    """Average ``integrand`` over ``random_source_ids``; by default, over all that it uses."""
    try:
        return integrand(scope)
    except UnboundRandomVariable as unbound:
        if random_source_ids is not None and unbound.distribution.source not in random_source_ids:
            raise
        draws = scope.enumerate_weighted_outcome_scopes(unbound.distribution)
    terms = [
        multiply(weight, _compute_expectation(integrand, drawn_scope, random_source_ids))
        for weight, drawn_scope in draws
    ]
    return reduce(add, terms)


def _compute_conditional_expectation(
    integrand: Integrand, cache_key: Node, condition_nodes: Nodes, scope: Scope
) -> Any:
    """Average over the outcomes in which ``condition_nodes`` have their current values."""
    observed_values = [evaluate(node, scope) for node in condition_nodes]
    given_names = {get_symbol_name(node) for node in condition_nodes}
    bindings = {name: value for name, value in scope.locals.items() if name not in given_names}
    undrawn_scope = replace(scope, draws={}, locals=bindings)

    def meets_condition(drawn_scope: Scope) -> bool:
        pairs = zip(condition_nodes, observed_values, strict=True)
        return all(
            np.abs(evaluate(node, drawn_scope) - value).max() < 1e-12 for node, value in pairs
        )

    cache_inputs = [*bindings.items(), *enumerate(observed_values)]
    cache_key = (
        cache_key,
        *(
            (
                input_name,
                input_value.tobytes() if isinstance(input_value, np.ndarray) else input_value,
            )
            for input_name, input_value in cache_inputs
        ),
    )
    if cache_key not in scope.expectation_cache:
        weighted_sum = _compute_expectation(
            lambda outcome_scope: integrand(outcome_scope) if meets_condition(outcome_scope) else 0,
            undrawn_scope,
        )
        condition_probability = _compute_expectation(
            lambda outcome_scope: float(meets_condition(outcome_scope)), undrawn_scope
        )
        scope.expectation_cache[cache_key] = divide(weighted_sum, condition_probability)
    return scope.expectation_cache[cache_key]


@register_operator("Expectation", scripts=("sub",))
def _evaluate_expectation(operator_node: Node, following_factors: Nodes, scope: Scope) -> Consumed:
    """Take the expectation of the square brackets, or else of the rest of the term."""
    is_bracketed = following_factors and strip_scripts(following_factors[0])[0] == "square"
    contents = (
        require_operator_bracket_contents(operator_node, following_factors)
        if is_bracketed
        else ("list", ("product", *following_factors))
    )
    body, condition_nodes = (
        strip_condition(contents),
        contents[2][1:] if contents[0] == "mid" else (),
    )
    subscript = get_subscript_or_superscript(operator_node, "sub")
    if subscript and condition_nodes:
        raise EquationError("an expectation takes a subscript or a condition, but not both")
    if not subscript:
        result = _compute_conditional_expectation(
            partial(evaluate, body), body, condition_nodes, scope
        )
    elif variable := _resolve_variable_and_distribution(subscript, scope):
        name, distribution = variable
        terms = [evaluate(body, scope.copy_with_locals({name: x})) for x in distribution.values]
        result = reduce(add, map(multiply, distribution.weights, terms, strict=True))
    else:
        names = [get_symbol_name(node) for node in get_children_or_self(subscript)]
        global_scope = replace(scope, locals={})
        random_source_ids = {
            _resolve_distribution(("name", name), global_scope).source for name in names
        }
        draws = {
            source: index
            for source, index in scope.draws.items()
            if source not in random_source_ids
        }
        bindings = {name: value for name, value in scope.locals.items() if name not in names}
        undrawn_scope = replace(scope, draws=draws, locals=bindings)
        result = _compute_expectation(partial(evaluate, body), undrawn_scope, random_source_ids)
    return (
        (
            apply_bracket_scripts_to_result(following_factors[0], result, scope),
            following_factors[1:],
        )
        if is_bracketed
        else (result, ())
    )


def _resolve_variable_and_distribution(
    subscript: Node, scope: Scope
) -> tuple[str, Distribution] | None:
    """Return the variable and distribution of ``z ~ q``, of ``q(z|x)`` or of its short form q."""
    match subscript:
        case ("chain", variable, "sim", distribution):
            return get_symbol_name(variable), _resolve_distribution(distribution, scope)
        case ("product", _, ("round", contents)):
            variable = strip_condition(contents)
            return get_symbol_name(variable), _resolve_distribution(subscript, scope)
    prefix = f"{get_symbol_name(subscript)}("
    distribution_names = [
        symbol_name
        for symbol_name in [*scope.symbols, *scope.definitions]
        if symbol_name.startswith(prefix)
    ]
    if len(distribution_names) != 1:
        return None
    symbol_name = distribution_names[0].partition("(")[2].rstrip(")").partition("|")[0]
    return symbol_name, _resolve_distribution(("name", distribution_names[0]), scope)


def _resolve_distribution(node: Node, scope: Scope) -> Distribution:
    match node:
        case ("product", ("name", "Normal"), ("round", contents)):
            arguments = contents[2] if contents[0] == "mid" else contents
            mean, variance = (evaluate(argument, scope) for argument in arguments[-2:])
            return normal(mean, getattr(variance, "scale", variance))
    name = get_symbol_name(node)
    binding = scope.get_binding(name)
    if isinstance(binding, Definition):
        return _resolve_distribution(binding.body, scope)
    if binding is None and node[0] == "product" and node[-1][0] == "round" and len(node) == 3:
        binding = resolve_symbol(node[1], scope)
    if callable(binding):
        binding = call_with_arguments_from_scope(binding, scope)
    if isinstance(binding, np.ndarray) and binding.ndim == 1:  # a vector of probabilities
        return Distribution(np.arange(1.0, len(binding) + 1), binding)
    if not isinstance(binding, Distribution):
        raise EquationError(f"'{name}' is not a distribution. Give it as one_of(…) or normal(…)")
    return binding


@register_operator("Normal")
def _evaluate_gaussian_or_its_density(
    operator_node: Node, following_factors: Nodes, scope: Scope
) -> Consumed:
    """Return the distribution N(μ, S), or its density N(x; μ, S) or N(x | μ, S)."""
    contents = require_operator_bracket_contents(operator_node, following_factors)
    if contents[0] == "list" and len(contents) == 3 and len(following_factors) == 1:
        return _resolve_distribution(("product", operator_node, *following_factors), scope), ()
    arguments = evaluate_arguments(contents, scope)
    if len(arguments) != 3:
        raise EquationError("a Gaussian density needs its point, mean and variance")
    x, mean, variance = arguments
    gaussian = normal(mean + np.zeros(np.shape(x)), getattr(variance, "scale", variance), nodes=1)
    return apply_bracket_scripts_to_result(
        following_factors[0], gaussian.density(x), scope
    ), following_factors[1:]


@register_operator("KL")
def _evaluate_kl_divergence(
    operator_node: Node, following_factors: Nodes, scope: Scope
) -> Consumed:
    """Use the definition, a mean of log ratios, so that it can test a closed form."""
    contents = require_operator_bracket_contents(operator_node, following_factors)
    if contents[0] != "against":
        raise EquationError(r"write KL(q \,\|\, p)")
    q, p = (_resolve_distribution(unwrap_single_item_list(side), scope) for side in contents[1:])
    if p.log_density and np.ndim(q.values) == 2 and np.ndim(p.values) == 1:  # N(0, I)
        mean = p.weights @ p.values
        p = normal(np.full(q.values.shape[1], mean), p.weights @ (p.values - mean) ** 2)
    weighted_support = [
        (weight, x) for weight, x in zip(q.weights, q.values, strict=True) if weight
    ]
    divergence = sum(
        weight * (_compute_log_pdf(q, x) - _compute_log_pdf(p, x)) for weight, x in weighted_support
    )
    return apply_bracket_scripts_to_result(
        following_factors[0], divergence, scope
    ), following_factors[1:]


def _compute_log_pdf(p: Distribution, x: Any) -> Any:
    return p.log_density(x) if p.log_density else np.log(p.density(x))


@register_operator("Var", "Cov", "Pr", "Indicator")
def _evaluate_covariance_or_probability(
    operator_node: Node, following_factors: Nodes, scope: Scope
) -> Consumed:
    operator_name, contents = (
        strip_scripts(operator_node)[1],
        require_operator_bracket_contents(operator_node, following_factors),
    )
    body, condition_nodes = (
        (contents[1], contents[2][1:]) if contents[0] == "mid" else (contents, ())
    )

    def compute_conditional_expectation(node: Node) -> Any:
        return _compute_conditional_expectation(
            partial(evaluate, node), node, condition_nodes, scope
        )

    if operator_name == "Indicator":
        result = float(are_conditions_satisfied(body, scope))
    elif operator_name == "Pr":
        result = _compute_conditional_expectation(
            lambda outcome_scope: float(are_conditions_satisfied(body, outcome_scope)),
            body,
            condition_nodes,
            scope,
        )
    else:
        first_variable, second_variable = body[1], body[-1]
        outer_product = (
            "product",
            ("round", ("list", first_variable)),
            ("sup", ("round", ("list", second_variable)), TRANSPOSE),
        )
        result = add(
            compute_conditional_expectation(outer_product),
            -multiply(
                compute_conditional_expectation(first_variable),
                transpose(compute_conditional_expectation(second_variable)),
            ),
        )
    return apply_bracket_scripts_to_result(following_factors[0], result, scope), following_factors[
        1:
    ]
