"""A wrapper that applies a model of standardised columns to rows in their original units."""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from aebook.evaluation.input_validation import validate_table
from aebook.nets.fitting import Fitted
from aebook.theory.arrays import Array
from aebook.theory.pca import PCA


@dataclass(frozen=True)
class ScaledModel[Model: PCA | Fitted]:
    """A model of centred and scaled columns, which takes and returns rows in the original units.

    The results of a stack of autoencoders have a first axis for the seeds.
    """

    model: Model
    centre: Array  #: shape (d,)
    scale: Array  #: shape (d,)
    columns: list[Any] | None = None  #: the column names, if the table had any

    def encode(self, X: Any) -> Array:
        """Return the codes, shape (n, m), of the rows of ``X``, shape (n, d)."""
        if self.columns and hasattr(X, "columns"):
            _check_column_names(self.columns, list(X.columns))
        return self.model.encode((validate_table(X, len(self.centre)) - self.centre) / self.scale)

    def decode(self, z: Any) -> Array:
        """Return the rows, shape (n, d), decoded from the codes ``z``, shape (n, m)."""
        return self.model.decode(np.asarray(z, dtype=float)) * self.scale + self.centre

    def reconstruct(self, X: Any) -> Array:
        """Return the reconstructions of the rows of ``X``, shape (n, d)."""
        return self.decode(self.encode(X))


def _check_column_names(expected_names: list[Any], actual_names: list[Any]) -> None:
    if actual_names == expected_names:
        return
    unseen_names = [name for name in actual_names if name not in expected_names]
    missing_names = [name for name in expected_names if name not in actual_names]
    message = "The feature names should match those that were passed during fit."
    if unseen_names:
        message += f" Unseen: {reprlib.repr(unseen_names)}."
    if missing_names:
        message += f" Missing: {reprlib.repr(missing_names)}."
    if not (unseen_names or missing_names):
        message += " They must be in the same order: pass X[model.columns]."
    raise ValueError(message)
