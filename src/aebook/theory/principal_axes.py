"""Two objectives whose minimisers hold the principal axes: weight decay and nested dropout.

Shapes are those of ``theory.linear``, and losses are mean SSE.
"""

import numpy as np

from aebook.theory import linear
from aebook.theory.arrays import Array, Number


def compute_squared_weight_norm(E: Array, D: Array) -> Number:
    """Return ‖D‖² + ‖E‖², which weight decay multiplies by γ."""
    return np.square(D).sum(axis=(-2, -1)) + np.square(E).sum(axis=(-2, -1))


def compute_optimal_weight_decay_gains(S: Array, m: int, gamma: Number) -> Array:
    """Return the optimal gains (1 − γ/λᵢ)₊ along the first m axes, shape (m,).

    >>> compute_optimal_weight_decay_gains(np.diag([4, 1]), 2, gamma=2)
    array([0.5, 0. ])
    """
    if not gamma > 0:
        raise ValueError(f"the weight decay gamma must be positive; got {gamma}")
    variances, _ = linear.compute_leading_eigenpairs(S, m)
    return (variances - np.minimum(variances, gamma)) / np.maximum(variances, gamma)


def compute_min_weight_decay_objective(S: Array, m: int, gamma: Number) -> Number:
    """Return the minimum of mean SSE + γ(‖D‖² + ‖E‖²)."""
    variances, _ = linear.compute_leading_eigenpairs(S, m)
    return np.trace(S) - variances @ compute_optimal_weight_decay_gains(S, m, gamma) ** 2


def compute_singular_axes(D: Array) -> tuple[Array, Array]:
    """Return D's singular values, largest first, and its left singular vectors as columns."""
    left_singular_vectors, singular_values, _ = np.linalg.svd(
        np.asarray(D, dtype=float), full_matrices=False
    )
    return singular_values, left_singular_vectors


def compute_angles_in_degrees(columns: Array, axes: Array) -> Array:
    """Return the angle between each column's span and the matching axis, in [0, 90]: (m,).

    >>> compute_angles_in_degrees([[-2], [2]], [[1], [0]])
    array([45.])
    """
    unit_columns, unit_axes = (
        _scale_columns_to_unit_norm(columns),
        _scale_columns_to_unit_norm(axes),
    )
    cosine = (unit_columns * unit_axes).sum(axis=-2, keepdims=True)
    sine = np.linalg.norm(
        unit_columns - cosine * unit_axes, axis=-2
    )  # arccos would lose half the digits near zero
    return np.degrees(np.arctan2(sine, np.abs(cosine[..., 0, :])))


def _scale_columns_to_unit_norm(columns: Array) -> Array:
    columns = np.asarray(columns, dtype=float)
    column_norms = np.linalg.norm(columns, axis=-2, keepdims=True)
    if not column_norms.all():
        raise ValueError("a column of zeros has no direction")
    return columns / column_norms


def compute_code_prefix_losses(E: Array, D: Array, S: Array) -> Array:
    """Return the loss of the first k code units alone, for k = 1 to m, shape (m,).

    >>> compute_code_prefix_losses(np.eye(2), np.eye(2), np.diag([4, 1]))
    array([1., 0.])
    """
    prefix_sizes = range(1, E.shape[-2] + 1)
    return np.stack(
        [
            linear.loss(E[..., :prefix_size, :], D[..., :prefix_size], S)
            for prefix_size in prefix_sizes
        ],
        axis=-1,
    )


def compute_min_nested_dropout_loss(S: Array, p: Array) -> Number:
    """Return the minimum expected loss if the code ends at unit k with probability p[k − 1]."""
    p = validate_probability_vector(p)
    variances, _ = linear.compute_leading_eigenpairs(S, len(p))
    return p @ (np.trace(S) - variances.cumsum())


def validate_probability_vector(probabilities: Array) -> Array:
    """Validate ``probabilities`` as a vector of non-negative entries that sum to one."""
    probabilities = np.asarray(probabilities)
    if (
        probabilities.ndim != 1
        or (probabilities < 0).any()
        or not np.isclose(float(probabilities.sum()), 1)
    ):
        raise ValueError(
            f"expected a vector of probabilities that sum to 1; got {probabilities.tolist()}"
        )
    return probabilities
