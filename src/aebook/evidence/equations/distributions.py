"""Random variables, represented by finitely many values and their probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any
from uuid import uuid4

import numpy as np

from aebook.evidence.equations.algebra import convert_numbers_to_numpy


@dataclass(frozen=True, eq=False)
class Distribution:
    """A discrete distribution, or a quadrature rule. Those with one ``source`` are dependent."""

    values: Any
    weights: Any
    log_density: Callable[[Any], Any] | None = None  # None if it is discrete
    source: str = field(default_factory=lambda: uuid4().hex)

    def density(self, x: Any) -> Any:
        """Return the density at ``x``, or its probability if the distribution is discrete."""
        if self.log_density:
            return np.exp(self.log_density(x))
        distances = np.abs(self.values - x).reshape(len(self.values), -1).max(axis=1)
        return self.weights[distances < 1e-12].sum()


def one_of(values: Any, weights: Any = None) -> Distribution:
    """Return a discrete random variable.

    :param values: its values, along axis 0.
    :param weights: their probabilities, shape (n,). They are equal by default.

    >>> one_of([-1, 1]).weights.tolist()
    [0.5, 0.5]
    """
    values = convert_numbers_to_numpy(values)
    weights = (
        np.full(len(values), 1 / len(values))
        if weights is None
        else convert_numbers_to_numpy(weights)
    )
    if np.shape(weights) != (len(values),) or min(weights) < 0 or abs(sum(weights) - 1) > 1e-9:
        raise ValueError(f"weights must be {len(values)} probabilities with sum 1; got {weights}")
    return Distribution(values, weights)


def jointly(weights: Any = None, **columns: Any) -> dict[str, Distribution]:
    """Return dependent random variables: one row of a table is drawn for all of them.

    :param weights: the probabilities of the rows, shape (n,). They are equal by default.
    :param columns: each variable's values, along axis 0.

    >>> sorted(jointly(x=[0, 1, 2], z=[0, 1, 1]))
    ['x', 'z']
    """
    source_id = uuid4().hex
    distribution_by_name = {
        name: replace(one_of(column, weights), source=source_id) for name, column in columns.items()
    }
    length_by_name = {name: len(variable.values) for name, variable in distribution_by_name.items()}
    if len(set(length_by_name.values())) != 1:
        raise ValueError(f"jointly() needs columns of one length; got {length_by_name}")
    return distribution_by_name


def uniform(low: float, high: float, nodes: int = 32) -> Distribution:
    """Return a uniform random variable, as a Gauss–Legendre quadrature rule.

    :param low: the lower end of the interval.
    :param high: its upper end.
    :param nodes: the number of points. Polynomials of degree below twice this are exact.

    >>> x = uniform(0, 1)
    >>> round(float(x.weights @ x.values**2), 9)
    0.333333333
    """
    quadrature_points, weights = np.polynomial.legendre.leggauss(nodes)
    values = low + (high - low) * (quadrature_points + 1) / 2
    return Distribution(
        values, weights / 2, lambda x: -np.log(high - low) if low <= x <= high else -np.inf
    )


def normal(mean: Any, variance: Any, nodes: int = 4) -> Distribution:
    """Return a Gaussian random variable or vector, as a Gauss–Hermite quadrature rule.

    :param mean: a number, or shape (d,).
    :param variance: a number, the variances, shape (d,), or the covariance, shape (d, d).
    :param nodes: the number of points on each axis. Polynomials of degree below twice it are exact.

    >>> x = normal(0, 1)
    >>> round(float(x.weights @ x.values**4), 9)
    3.0
    """
    mean, variance = convert_numbers_to_numpy(mean), convert_numbers_to_numpy(variance)
    d = max(np.size(mean), len(np.atleast_1d(variance)))
    cholesky_factor = np.linalg.cholesky(
        variance if np.ndim(variance) == 2 else variance * np.eye(d)
    )
    quadrature_points, weights = _make_gauss_hermite_points_and_weights(nodes, d)
    values = np.ravel(mean) + quadrature_points @ cholesky_factor.T
    if np.ndim(mean) == np.ndim(variance) == 0:
        values = values[:, 0]
    return Distribution(values, weights, partial(_compute_normal_log_pdf, mean, cholesky_factor))


@cache
def _make_gauss_hermite_points_and_weights(nodes: int, d: int) -> tuple[Any, Any]:
    if nodes**d > 100_000:
        raise ValueError(f"nodes={nodes} on each of {d} axes is too many; use a smaller instance")
    quadrature_points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    grid_indices = np.array(list(product(range(nodes), repeat=d)))
    return quadrature_points[grid_indices], (weights / weights.sum())[grid_indices].prod(axis=1)


def _compute_normal_log_pdf(mean: Any, cholesky_factor: Any, x: Any) -> Any:
    z = np.linalg.solve(cholesky_factor, np.ravel(x) - np.ravel(mean))
    return (
        -(z @ z + len(cholesky_factor) * np.log(2 * np.pi)) / 2
        - np.log(cholesky_factor.diagonal()).sum()
    )
