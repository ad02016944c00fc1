"""The operators of algebra and calculus: functions, sums, extrema, gradients and integrals."""

from functools import reduce
from typing import Any

import numpy as np

from aebook.evidence.equations import algebra
from aebook.evidence.equations.algebra import FUNCTIONS, add, multiply, to_scalar
from aebook.evidence.equations.distributions import Distribution
from aebook.evidence.equations.evaluator import (
    BRACKET_KINDS,
    DIFFERENTIALS,
    ONE,
    Consumed,
    Nodes,
    apply_bracket_scripts_to_result,
    are_conditions_satisfied,
    differentiate,
    evaluate,
    evaluate_arguments,
    evaluate_first_factor_and_get_rest,
    evaluate_integer,
    evaluate_product,
    get_operator_name,
    register_operator,
    resolve_symbol,
    split_relation_chains,
)
from aebook.evidence.equations.parser import (
    EquationError,
    Node,
    get_subscript_or_superscript,
    get_symbol_name,
    split_subscript,
    strip_scripts,
)
from aebook.evidence.equations.scope import Scope, get_required_parameter_names, is_function


@register_operator(*FUNCTIONS, scripts=("sub", "sup"))
def _evaluate_builtin_function_call(
    operator_node: Node, following_factors: Nodes, scope: Scope
) -> Consumed:
    """Apply a function such as log or tr. Without brackets, it extends to the next operator."""
    function_name = strip_scripts(operator_node)[1]
    subscript, exponent = (
        get_subscript_or_superscript(operator_node, "sub"),
        get_subscript_or_superscript(operator_node, "sup"),
    )
    if subscript and function_name in ("min", "max"):
        return _evaluate_reduction(operator_node, following_factors, scope)
    if (subscript and function_name != "log") or (exponent and exponent[0] != "number"):
        raise EquationError(f"'{function_name}' cannot carry that script")
    is_bracketed = following_factors and strip_scripts(following_factors[0])[0] in BRACKET_KINDS
    if is_bracketed:
        operand_end, arguments = (
            1,
            evaluate_arguments(strip_scripts(following_factors[0])[1], scope),
        )
    else:
        is_operator = [
            factor[0] == "times" or bool(get_operator_name(factor, scope))
            for factor in following_factors
        ]
        operand_end_candidates = [
            i for i in range(1, len(following_factors)) if is_operator[i] and not is_operator[i - 1]
        ]
        operand_end = min(operand_end_candidates, default=len(following_factors))
        arguments = [evaluate_product(following_factors[:operand_end], scope)]
    if len(arguments) != 1 and function_name not in ("diag", "min", "max"):
        raise EquationError(f"'{function_name}' takes one argument; got {len(arguments)}")
    result = FUNCTIONS[function_name](*arguments)
    if subscript:
        result = result / np.log(evaluate(subscript, scope))
    if exponent:
        result = algebra.raise_to_power(result, evaluate(exponent, scope))
    if is_bracketed:
        result = apply_bracket_scripts_to_result(following_factors[0], result, scope)
    return result, following_factors[operand_end:]


@register_operator("sum", "prod", "argmin", "argmax", scripts=("sub", "sup"))
def _evaluate_reduction(operator_node: Node, following_factors: Nodes, scope: Scope) -> Consumed:
    """Take a sum, product or extremum of the rest of the term."""
    operator_name, subscript, superscript = (
        strip_scripts(operator_node)[1],
        get_subscript_or_superscript(operator_node, "sub"),
        get_subscript_or_superscript(operator_node, "sup"),
    )
    if not subscript:
        raise EquationError(f"'{operator_name}' needs an index")
    if superscript:
        if subscript[0] != "chain" or subscript[2] != "=" or len(subscript) != 4:
            raise EquationError("an upper limit needs a lower one, as in i = 1")
        indices = range(
            evaluate_integer(subscript[3], scope), evaluate_integer(superscript, scope) + 1
        )
        term_scopes = [
            scope.copy_with_locals({get_symbol_name(subscript[1]): index}) for index in indices
        ]
    else:
        term_scopes = _enumerate_index_scopes(subscript, ("product", *following_factors), scope)
    terms = [evaluate_product(following_factors, term_scope) for term_scope in term_scopes]
    if operator_name == "sum":
        return reduce(add, terms, 0), ()
    if operator_name == "prod":
        return reduce(multiply, terms, 1), ()
    scalars = [to_scalar(term) for term in terms]
    extremum_index = np.argmin(scalars) if operator_name.endswith("min") else np.argmax(scalars)
    if operator_name.startswith("arg"):
        return evaluate(
            subscript[1] if subscript[0] == "chain" else subscript, term_scopes[extremum_index]
        ), ()
    return terms[extremum_index], ()


def _enumerate_index_scopes(subscript: Node, body: Node, scope: Scope) -> list[Scope]:
    """Return a scope for each value of the indices in ``i``, ``i, j``, ``j > m`` or ``i < j``."""
    subscript_nodes = split_subscript(subscript)
    conditions = split_relation_chains(subscript) if subscript_nodes[-1][0] == "chain" else []
    scopes = [scope]
    for index_node in conditions or subscript_nodes:
        sides = index_node[1::2] if conditions else (index_node,)
        names = [side[1] for side in sides if side[0] == "name"]
        if not names:
            raise EquationError("cannot tell which symbol is the index")
        unbound_names = [name for name in names[1:] if scopes and not scopes[0].is_bound(name)]
        for index_name in [names[0], *unbound_names]:
            scopes = [
                outer_scope.copy_with_locals({index_name: value})
                for outer_scope in scopes
                for value in _get_index_domain(index_name, index_node, body, outer_scope)
            ]
        if conditions:
            scopes = [
                candidate_scope
                for candidate_scope in scopes
                if are_conditions_satisfied(index_node, candidate_scope)
            ]
    return scopes


def _get_index_domain(index_name: str, condition: Node, body: Node, scope: Scope) -> Any:
    if isinstance(scope.symbols.get(index_name), Distribution):
        return scope.symbols[index_name].values
    match condition:
        case ("chain", ("name", name), "in", index_set) if name == index_name:
            return sorted(evaluate(index_set, scope))
        case ("chain", ("name", name), "le" | "<", upper_limit) if name == index_name:
            if upper_limit[0] != "name" or scope.is_bound(upper_limit[1]):
                return range(1, evaluate_integer(upper_limit, scope) + 1)
    return scope.infer_index_values(index_name, body)


@register_operator("nabla", scripts=("sub", "sup"))
def _evaluate_gradient(operator_node: Node, following_factors: Nodes, scope: Scope) -> Consumed:
    """Differentiate with respect to the subscript, or else the next function's arguments."""
    _, remaining_factors = evaluate_first_factor_and_get_rest(following_factors, scope)
    body: Node = ("product", *following_factors[: len(following_factors) - len(remaining_factors)])
    derivative_order = evaluate_integer(
        get_subscript_or_superscript(operator_node, "sup") or ONE, scope
    )
    if variable := get_subscript_or_superscript(operator_node, "sub"):
        return differentiate(body, [variable] * derivative_order, scope), remaining_factors
    last_factor = strip_scripts(body[-1])
    if last_factor[0] == "round" and len(body) > 2:
        arguments = evaluate_arguments(last_factor[1], scope)
        evaluation_point = np.ravel(arguments) if len(arguments) > 1 else arguments[0]

        def evaluate_body_at_point(x: Any) -> Any:
            nodes = [("value", value) for value in (x if len(arguments) > 1 else [x])]
            return evaluate_product((*body[1:-1], ("round", ("list", *nodes))), scope)

    elif is_function(function := resolve_symbol(last_factor, scope)):
        parameter_names = get_required_parameter_names(function)
        if len(parameter_names) == 1:
            return differentiate(
                body, [("name", parameter_names[0])] * derivative_order, scope
            ), remaining_factors
        evaluation_point = np.array(
            [to_scalar(evaluate(("name", name), scope)) for name in parameter_names], float
        )

        def evaluate_body_at_point(x: Any) -> Any:
            return evaluate(
                body, scope.copy_with_locals(dict(zip(parameter_names, x, strict=True)))
            )

    else:
        raise EquationError(r"name the variable of the gradient, as in \nabla_x")

    def compute_derivative(x: Any, derivative_order: int) -> Any:
        if not derivative_order:
            return evaluate_body_at_point(x)
        return algebra.compute_numerical_derivative(
            lambda shifted_point: compute_derivative(shifted_point, derivative_order - 1), x
        )

    result = compute_derivative(evaluation_point, derivative_order)
    if last_factor[0] == "round" and last_factor is not body[-1]:
        result = apply_bracket_scripts_to_result(body[-1], result, scope)
    return result, remaining_factors


@register_operator("int", scripts=("sub", "sup"))
def _evaluate_integral(operator_node: Node, following_factors: Nodes, scope: Scope) -> Consumed:
    from scipy.integrate import quad_vec

    lower_limit, upper_limit = (
        get_subscript_or_superscript(operator_node, "sub"),
        get_subscript_or_superscript(operator_node, "sup"),
    )
    if bool(lower_limit) != bool(upper_limit):
        raise EquationError("an integral needs both limits, or neither for the whole line")
    match following_factors:
        case (*body, differential, variable) if differential == DIFFERENTIALS[0]:
            pass
        case (
            *body,
            ("fraction", ("product", *numerator_factors, differential, variable), denominator),
        ) if differential == DIFFERENTIALS[0]:
            body.append(("fraction", ("product", ONE, *numerator_factors), denominator))
        case _:
            raise EquationError("the term of an integral must end in its differential")
    limits = [-np.inf, np.inf]
    if lower_limit and upper_limit:
        limits = [to_scalar(evaluate(limit, scope)) for limit in (lower_limit, upper_limit)]

    def evaluate_integrand(x: float) -> Any:
        bindings = {get_symbol_name(variable): np.float64(x)}
        return evaluate_product((ONE, *body), scope.copy_with_locals(bindings))

    return quad_vec(evaluate_integrand, *limits, epsabs=1e-11, epsrel=1e-9, limit=200)[0], ()
