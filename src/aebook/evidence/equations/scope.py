"""Name resolution: what each symbol is bound to at one point of a formula."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aebook.evidence.equations.algebra import Identity
from aebook.evidence.equations.distributions import Distribution
from aebook.evidence.equations.parser import (
    EquationError,
    Node,
    get_symbol_name,
    split_subscript,
    walk_tree,
)

CONSTANTS = {"I": Identity(), "pi": np.pi, "e": np.e, "infty": np.inf}
DEFAULT_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Definition:
    """A symbol that a formula defines, as in ``w_j = …`` or ``q(t) = …``."""

    name: str
    indices: tuple[str, ...]
    parameters: tuple[str, ...]
    body: Node
    closure: dict[str, Any] = field(default_factory=dict)  # the indices' values, once known


class UnboundRandomVariable(Exception):
    """A random variable has no value yet. The handler retries with each of its values."""

    def __init__(self, distribution: Distribution) -> None:
        self.distribution = distribution


@dataclass(frozen=True)
class Scope:
    """The bindings for one instance. Derived scopes share ``used_names`` and the cache."""

    symbols: dict[str, Any]  # from the cell
    definitions: dict[str, Definition]  # from the page
    tolerance: float = DEFAULT_TOLERANCE
    locals: dict[str, Any] = field(default_factory=dict)  # indices and function parameters
    draws: dict[str, int] = field(default_factory=dict)  # the outcome's index, by random source
    used_names: set[str] = field(default_factory=set)
    expectation_cache: dict[Any, Any] = field(default_factory=dict)

    def get_binding(self, name: str) -> Any:
        """Return what ``name`` is bound to, or ``None``."""
        for namespace in (self.locals, self.symbols, self.definitions):
            if name in namespace:
                self.used_names.add(name)
                return namespace[name]
        return None

    def is_bound(self, name: str) -> bool:
        return self.get_binding(name) is not None

    def require_binding(self, name: str) -> Any:
        """Return the binding or constant called ``name``, or raise ``EquationError``."""
        if (binding := self.get_binding(name)) is not None:
            return binding
        if name in CONSTANTS:
            return CONSTANTS[name]
        keyword = name.replace("lambda", "lam") if name.rstrip("_") == "lambda" else name
        raise EquationError(f"'{keyword}' has no value. Give it in the cell, or define it")

    def get_indexed_binding_name(self, subscripted_node: Node) -> str:
        """Return the name under which the subscripted symbol ``subscripted_node`` is given.

        ``x_`` leaves ``x`` free for another use, and ``x__``, for two subscripts, leaves ``x_``.
        """
        name = get_symbol_name(subscripted_node[1])
        for candidate_name in (name + "_" * len(split_subscript(subscripted_node[2])), f"{name}_"):
            if self.is_bound(candidate_name):
                return candidate_name
        return name

    def copy_with_locals(self, bindings: dict[str, Any]) -> Scope:
        return replace(self, locals=self.locals | bindings)

    def enumerate_weighted_outcome_scopes(
        self, distribution: Distribution
    ) -> Iterator[tuple[float, Scope]]:
        """Yield the probability of each possible outcome, and a scope in which it is drawn."""
        for index, weight in enumerate(distribution.weights):
            if weight:
                yield weight, replace(self, draws=self.draws | {distribution.source: index})

    def infer_index_values(self, index_name: str, node: Node) -> list[Any]:
        """Infer the values of ``index_name`` from what it subscripts in ``node``, or the cell."""
        candidate_ranges = set(self._infer_index_ranges(index_name, node))
        if len(candidate_ranges) == 1:
            return list(candidate_ranges.pop())
        if isinstance(self.symbols.get(index_name), range | set):
            return sorted(self.symbols[index_name])
        raise EquationError(
            f"the range of '{index_name}' is unclear. Give {index_name}=range(…) in the cell"
        )

    def _infer_index_ranges(self, index_name: str, node: Node) -> Iterator[tuple[Any, ...]]:
        for subscripted_node in walk_tree(node):
            if subscripted_node[0] != "sub":
                continue
            family_binding = self.get_binding(self.get_indexed_binding_name(subscripted_node))
            if isinstance(family_binding, Distribution):
                family_binding = family_binding.values[0]
            for axis, script in enumerate(split_subscript(subscripted_node[2])):
                if script != ("name", index_name):
                    continue
                if isinstance(family_binding, Definition) and axis < len(family_binding.indices):
                    yield from self._infer_index_ranges(
                        family_binding.indices[axis], family_binding.body
                    )
                elif isinstance(family_binding, dict):
                    yield tuple(family_binding)
                elif isinstance(family_binding, list):
                    yield tuple(range(1, len(family_binding) + 1))
                elif isinstance(family_binding, np.ndarray) and axis < family_binding.ndim:
                    yield tuple(range(1, family_binding.shape[axis] + 1))


def get_required_parameter_names(function: Any) -> tuple[str, ...]:
    """Return the symbols on which ``function`` depends when it is written without arguments."""
    if isinstance(function, Definition):
        return function.parameters
    parameters = inspect.signature(function).parameters.values()
    return tuple(
        convert_keyword_to_symbol_name(parameter.name)
        for parameter in parameters
        if parameter.default is parameter.empty
    )


def convert_keyword_to_symbol_name(keyword: str) -> str:
    """Convert a cell's ``keyword`` to the parser's name for it, such as ``lam`` to ``lambda``."""
    name, separator, suffix = keyword.replace(" ", "").replace("_dot", "_prime").partition("_")
    return ("lambda" if name == "lam" else name) + separator + suffix


def is_function(binding: Any) -> bool:
    return bool(binding.parameters) if isinstance(binding, Definition) else callable(binding)
