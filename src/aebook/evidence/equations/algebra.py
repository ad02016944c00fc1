"""Arithmetic with the conventions of printed mathematics: column vectors, and no broadcasting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from aebook.evidence.equations.parser import EquationError


@dataclass(frozen=True)
class Identity:
    """A multiple of the identity matrix, whose size is inferred from the other operand."""

    scale: Any = 1.0


def convert_numbers_to_numpy(value: Any) -> Any:
    """Convert the numbers and arrays of any library to NumPy's, and leave other objects alone."""
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, dict):
        return {key: convert_numbers_to_numpy(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        entries = [convert_numbers_to_numpy(entry) for entry in value]
        is_numeric = all(
            isinstance(entry_value, int | float | complex | np.ndarray) for entry_value in entries
        )
        if is_numeric and len(set(map(np.shape, entries))) < 2:
            return np.array(entries) * 1.0
        return entries
    if isinstance(value, np.ndarray | np.number) and value.dtype != object:
        return value.astype(np.result_type(value, float))[()]
    if hasattr(value, "tolist"):
        return convert_numbers_to_numpy(value.tolist())
    return np.float64(value) if hasattr(value, "__float__") else value


def coerce_to_common_shape(left: Any, right: Any) -> tuple[Any, Any]:
    """Return ``left`` and ``right`` in one shape, to add or compare. Only 0 and I fit any size."""
    if isinstance(left, Identity):
        if np.ndim(right) == 2 and right.shape[0] == right.shape[1]:
            return left.scale * np.eye(len(right)), right
        if np.size(right) == 1 and not isinstance(right, Identity):
            return left.scale, right
    elif isinstance(right, Identity):
        return coerce_to_common_shape(right, left)[::-1]
    elif np.shape(left) == np.shape(right) or _is_integer_zero(left) or _is_integer_zero(right):
        return left, right
    elif (
        _promote_vector_to_column_matrix(left).shape
        == _promote_vector_to_column_matrix(right).shape
    ):
        return (
            (np.ravel(left), np.ravel(right))
            if np.size(left) > 1
            else (to_scalar(left), to_scalar(right))
        )
    raise EquationError(f"{_describe_shape(left)} does not match {_describe_shape(right)}")


def add(left: Any, right: Any) -> Any:
    if isinstance(left, Identity) and isinstance(right, Identity):
        return Identity(left.scale + right.scale)
    if isinstance(left, float) and isinstance(right, float):
        return left + right
    if _is_integer_zero(left) or _is_integer_zero(right):
        return right if _is_integer_zero(left) else left
    left, right = coerce_to_common_shape(left, right)
    return left + right


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, Identity) or isinstance(right, Identity):
        identity, other_factor = (left, right) if isinstance(left, Identity) else (right, left)
        if isinstance(other_factor, np.ndarray):
            return identity.scale * other_factor
        return Identity(identity.scale * getattr(other_factor, "scale", other_factor))
    if _is_integer_zero(right) and isinstance(left, float) and left < np.inf:
        return right  # the integer 0 still fits any size
    if not (isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        return left * right
    if _promote_vector_to_column_matrix(left).shape[1] == len(right):
        matrix_product = _promote_vector_to_column_matrix(left) @ right
        return (
            matrix_product.flat[0] if matrix_product.size == 1 and left.size > 1 else matrix_product
        )
    if left.size == 1 or right.size == 1:
        return left.flat[0] * right if left.size == 1 else left * right.flat[0]
    raise EquationError(f"cannot multiply {_describe_shape(left)} by {_describe_shape(right)}")


def divide(numerator: Any, denominator: Any) -> Any:
    """Divide by a scalar, or divide one vector by another elementwise."""
    if np.ndim(numerator) == np.ndim(denominator) == 1 and len(numerator) == len(denominator):
        return numerator / denominator
    return multiply(
        numerator,
        1 / np.float64(denominator) if isinstance(denominator, int) else 1 / to_scalar(denominator),
    )


def transpose(operand: Any) -> Any:
    return (
        _promote_vector_to_column_matrix(operand).T if isinstance(operand, np.ndarray) else operand
    )


def raise_to_power(base: Any, exponent: Any) -> Any:
    exponent = to_scalar(exponent)
    if isinstance(base, Identity):
        return Identity(base.scale**exponent)
    if np.ndim(base) < 2 or base.size == 1:
        return np.power(base * 1.0, exponent)
    if exponent == int(exponent):
        return np.linalg.matrix_power(base, int(exponent))
    if base.shape != base.T.shape or not np.allclose(base, base.T):
        raise EquationError(f"the exponent {exponent:g} needs a symmetric matrix")
    eigenvalues, eigenvectors = np.linalg.eigh(base)
    eigenvalues = np.where(abs(eigenvalues) < 1e-13, 0, eigenvalues)
    return eigenvectors * eigenvalues**exponent @ eigenvectors.T


def compute_norm(operand: Any, kind: str = "F") -> Any:
    """Return the norm with the subscript ``kind``; by default, the Euclidean or Frobenius norm."""
    if kind in ("2", "op", "star") and np.ndim(operand) == 2:
        return np.linalg.norm(operand, "nuc" if kind == "star" else 2)
    order_by_subscript = {"F": 2, "0": 0, "1": 1, "2": 2, "infty": np.inf}
    if kind not in order_by_subscript:
        raise EquationError(f"there is no norm '{kind}' of {_describe_shape(operand)}")
    return np.linalg.norm(np.ravel(operand), order_by_subscript[kind])


def build_block_matrix(rows: list[list[Any]]) -> Any:
    """Assemble ``rows`` of numbers or blocks, inferring the sizes of 0 and I."""

    def get_block_sizes(rows_or_columns: Any, axis: int) -> dict[int, int]:
        indexed_blocks = [
            (i, entry)
            for i, row_or_column in enumerate(rows_or_columns)
            for entry in row_or_column
            if np.ndim(entry)
        ]
        return {
            i: _promote_vector_to_column_matrix(array).shape[axis] for i, array in indexed_blocks
        }

    height_by_row, width_by_column = (
        get_block_sizes(rows, 0),
        get_block_sizes(zip(*rows, strict=True), 1),
    )

    def expand_block_to_inferred_shape(i: int, j: int) -> Any:
        # An identity block is square.
        shape = (
            height_by_row.get(i, width_by_column.get(i, 1)),
            width_by_column.get(j, height_by_row.get(j, 1)),
        )
        return np.reshape(add(np.zeros(shape), rows[i][j]), shape)

    return np.block(
        [
            [expand_block_to_inferred_shape(i, j) for j in range(len(row))]
            for i, row in enumerate(rows)
        ]
    )


def compute_numerical_derivative(function: Callable[[Any], Any], point: Any) -> Any:
    """Differentiate by fourth-order central differences. The axes of ``point`` come last."""
    partial_derivatives = []
    for direction in np.eye(np.size(point)):
        step_size = 1e-3 * np.clip(abs(np.ravel(point) @ direction), 0.1, 1)
        displacement = step_size * direction.reshape(np.shape(point))
        one_step_difference, two_step_difference = (
            function(point + step_count * displacement)
            - function(point - step_count * displacement)
            for step_count in (1, 2)
        )
        partial_derivatives.append(
            (8 * one_step_difference - two_step_difference) / (12 * step_size)
        )
    output_shape = np.shape(partial_derivatives[0]) if np.size(partial_derivatives[0]) > 1 else ()
    return np.stack(partial_derivatives, axis=-1).reshape(output_shape + np.shape(point))[()]


def to_scalar(operand: Any) -> Any:
    if isinstance(operand, int | float | complex):
        return operand
    if not isinstance(operand, np.ndarray | np.generic) or operand.size != 1:
        raise EquationError(f"expected a number; got {_describe_shape(operand)}")
    return operand.flat[0]


def to_integer(operand: Any) -> int:
    number = to_scalar(operand)
    if number != int(number):
        raise EquationError(f"an index must be an integer; got {number:g}")
    return int(number)


def _describe_shape(operand: Any) -> str:
    if isinstance(operand, Identity):
        return "I"
    if np.ndim(operand) < 2:
        return f"a vector of {len(operand)}" if np.ndim(operand) else "a number"
    return f"a {' × '.join(map(str, np.shape(operand)))} matrix"


def _promote_vector_to_column_matrix(operand: Any) -> Any:
    return operand if np.ndim(operand) > 1 else np.reshape(operand, (-1, 1))


def _is_integer_zero(operand: Any) -> bool:
    return isinstance(operand, int) and operand == 0


def _to_square_matrix(operand: Any) -> Any:
    if (
        isinstance(operand, Identity)
        or _promote_vector_to_column_matrix(operand).shape[0]
        != _promote_vector_to_column_matrix(operand).shape[1]
    ):
        raise EquationError(
            f"expected a square matrix of known size; got {_describe_shape(operand)}"
        )
    return _promote_vector_to_column_matrix(operand)


def _make_diagonal_matrix(*entries: Any) -> Any:
    """Return the diagonal matrix of some numbers or a vector, or the diagonal part of a matrix."""
    vector_or_matrix = (
        entries[0] if len(entries) == 1 else np.array([to_scalar(entry) for entry in entries])
    )
    return np.diag(
        _to_square_matrix(vector_or_matrix).diagonal()
        if np.ndim(vector_or_matrix) == 2
        else np.ravel(vector_or_matrix)
    )


def _compute_extremum(reducer: Any, *args: Any) -> Any:
    """Reduce the entries of one argument, or several arguments elementwise."""
    return reducer(np.broadcast_arrays(*args), axis=0) if len(args) > 1 else reducer(args[0])


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh")},
    **{name: getattr(np, name) for name in ("tanh", "arcsin", "arccos", "arctan", "sign", "round")},
    **dict.fromkeys(["asinh", "arsinh", "arcsinh"], np.arcsinh),
    "ln": np.log,
    "tr": lambda operand: np.trace(_to_square_matrix(operand)),
    "det": lambda operand: np.linalg.det(_to_square_matrix(operand)),
    "rank": lambda operand: np.linalg.matrix_rank(
        _promote_vector_to_column_matrix(operand), tol=1e-9
    ),
    "diag": _make_diagonal_matrix,
    "min": partial(_compute_extremum, np.min),
    "max": partial(_compute_extremum, np.max),
    "ReLU": lambda operand: np.maximum(operand, 0),
    "softmax": lambda operand: np.exp(operand) / np.exp(operand).sum(),
}
