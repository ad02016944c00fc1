"""Probes: linear models that predict a label from a frozen code.

Both kinds have a closed form, so there is no seed and nothing to converge. Classification uses
linear discriminant analysis and regression uses least squares, each with a ridge on its covariance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import softmax

from aebook.evaluation.input_validation import validate_table
from aebook.evaluation.scaling import compute_column_means_and_scales
from aebook.theory.arrays import Array

__all__ = ["Probe", "fit"]

#: The ridge strengths that are tried, strongest first, for columns whose variance is about 1.
RIDGE_STRENGTHS = 10.0 ** np.arange(2, -4.5, -0.5)
#: Integer labels with more distinct values than this are a regression target.
MAX_INTEGER_CLASSES = 20
MAX_LABEL_MAGNITUDE = 1e50  #: squared errors, and their variance, must not overflow


@dataclass(frozen=True)
class Probe:
    """An affine map from a code to a regression target or to class logits. ``fit`` returns one.

    >>> from aebook.nets.probes import fit
    >>> import numpy as np
    >>> probe = fit([[0], [1], [8], [9]], list("aabb"), [[2], [7]], list("ab"))
    >>> probe.error(np.array([[3], [6]]), ["a", "a"])
    0.5
    """

    mean: Array  #: the mean training code, shape (m,)
    weights: Array  #: shape (m, classes), or (m, 1) for regression
    bias: Array  #: shape (classes,), or (1,)
    classes: Array | None  #: the labels seen in training, or ``None`` for regression
    strength: float  #: the ridge strength with the lowest validation error

    def scores(self, z: Array) -> Array:
        """Return logits, (n, classes), or predictions, (n, 1), for codes ``z``, shape (n, m)."""
        return (z - self.mean) @ self.weights + self.bias

    def predict(self, z: Array) -> Array:
        """Return the predicted labels, shape (n,), for codes ``z`` of shape (n, m)."""
        scores = self.scores(z)
        return scores[:, 0] if self.classes is None else self.classes[scores.argmax(axis=1)]

    def losses(self, z: Array, y: Any) -> Array:
        """Return each row's zero-one loss, or its squared error for regression.

        :param z: codes, shape (n, m).
        :param y: their true labels, shape (n,).
        """
        predicted_labels, y = self.predict(z), validate_labels(y, len(z))
        return (
            (predicted_labels - y) ** 2
            if self.classes is None
            else (predicted_labels != y).astype(float)
        )

    def error(self, z: Array, y: Any) -> float:
        """Return the mean of ``losses`` for codes ``z``, shape (n, m), and labels ``y``, (n,)."""
        return float(self.losses(z, y).mean())


def fit(
    z: Any, y: Any, validation_z: Any, validation_y: Any, *, quantity: bool | None = None
) -> Probe:
    """Fit linear probes to frozen codes, and return the one with the lowest validation error.

    The validation rows select the ridge strength, and whether the columns are scaled separately or
    by one shared factor. The Brier score breaks ties between classifiers.

    :param z: the training codes, shape (n, m).
    :param y: their labels, shape (n,).
    :param validation_z: other codes, shape (k, m).
    :param validation_y: their labels, shape (k,).
    :param quantity: whether the labels are a regression target. By default they are classes if
        they are strings, booleans or at most 20 distinct integers.

    >>> from aebook.nets.probes import fit
    >>> import numpy as np
    >>> probe = fit([[0], [1], [8], [9]], list("aabb"), [[2], [7]], list("ab"))
    >>> probe.predict(np.array([[3], [6]])).tolist()
    ['a', 'b']
    """
    z = validate_table(z)
    validation_z = validate_table(validation_z, z.shape[1])
    y, validation_y = validate_labels(y, len(z)), validate_labels(validation_y, len(validation_z))
    mean_code, column_stds = compute_column_means_and_scales(z)
    # Per-column scaling suits mixed units, but amplifies a pixel that is almost always zero.
    shared_std = np.full_like(column_stds, np.sqrt((z - mean_code).var(axis=0).mean()) or 1)
    quantity = is_regression_target(y) if quantity is None else quantity
    candidate_probes = chain(
        _fit_probe_per_ridge_strength(z, y, mean_code, column_stds, quantity),
        _fit_probe_per_ridge_strength(z, y, mean_code, shared_std, quantity),
    )
    return min(
        candidate_probes,
        key=lambda probe: _compute_error_with_brier_tiebreak(probe, validation_z, validation_y),
    )


def _compute_error_with_brier_tiebreak(probe: Probe, z: Array, y: Array) -> tuple[float, ...]:
    """Return the error and, for classes, the Brier score to break ties."""
    if probe.classes is None:
        return (probe.error(z, y),)
    one_hot_labels = y[:, None] == probe.classes
    return probe.error(z, y), ((softmax(probe.scores(z), axis=1) - one_hot_labels) ** 2).sum()


def _fit_probe_per_ridge_strength(
    z: Array, y: Array, mean_code: Array, column_scales: Array, is_regression: bool
) -> Iterator[Probe]:
    """Yield a probe for each ridge strength, all from one eigendecomposition."""
    z = (z - mean_code) / column_scales
    if is_regression:
        classes, deviations = None, z
        right_hand_sides = z.T @ (y - y.mean())[:, None] / len(z)
    else:
        classes, class_indices, class_counts = np.unique(y, return_inverse=True, return_counts=True)
        class_means = np.stack(
            [z[class_indices == class_index].mean(axis=0) for class_index in range(len(classes))]
        )
        deviations, right_hand_sides = z - class_means[class_indices], class_means.T
    # With more columns than rows, solve in the row space, which is smaller.
    row_basis = np.linalg.qr(z.T)[0] if z.shape[1] > len(z) else None
    deviations = deviations if row_basis is None else deviations @ row_basis
    covariance_eigenvalues, covariance_eigenvectors = np.linalg.eigh(
        deviations.T @ deviations / len(z)
    )
    covariance_eigenvectors = (
        covariance_eigenvectors if row_basis is None else row_basis @ covariance_eigenvectors
    )
    projected_right_hand_sides = covariance_eigenvectors.T @ right_hand_sides
    for ridge_strength in RIDGE_STRENGTHS:
        weights = covariance_eigenvectors @ (
            projected_right_hand_sides / (covariance_eigenvalues + ridge_strength)[:, None]
        )
        if classes is None:
            bias = y.mean(keepdims=True)
        else:
            bias = np.log(class_counts / len(z)) - (right_hand_sides * weights).sum(axis=0) / 2
        yield Probe(
            mean_code, weights / column_scales[:, None], bias, classes, float(ridge_strength)
        )


def is_regression_target(y: Array) -> bool:
    """Return whether ``y`` is numeric, with fractional values or too many values for classes."""
    if y.dtype.kind not in "iuf":
        return False
    return bool((y != np.round(y)).any()) or len(np.unique(y)) > MAX_INTEGER_CLASSES


def validate_labels(y: Any, n: int) -> Array:
    """Return ``y`` as an array of ``n`` numbers, booleans or strings. Reject missing labels.

    >>> validate_labels(["red", None], 2)
    Traceback (most recent call last):
    ValueError: the label of row 1 is None; drop the rows that have no usable label
    """
    # As objects, a NaN among strings stays a NaN.
    labels = np.asarray(y, dtype=None if isinstance(y, np.ndarray) else object)
    if labels.shape not in [(n,), (n, 1)]:
        raise ValueError(f"expected one label for each of {n} rows; got shape {labels.shape}")
    labels = labels.reshape(n)
    if labels.dtype.kind in "biuUS":
        return labels
    if labels.dtype.kind == "f" and (np.abs(labels) <= MAX_LABEL_MAGNITUDE).all():
        return labels.astype(float)
    for row_index, label in enumerate(labels):
        is_valid_number = (
            isinstance(label, Real | np.bool_) and abs(float(label)) <= MAX_LABEL_MAGNITUDE
        )
        if not (is_valid_number or isinstance(label, str)):
            raise ValueError(
                f"the label of row {row_index} is {label}; drop the rows that have no usable label"
            )
    return np.array(labels.tolist())
