"""Reconstruction error by row, for any model given as a function of rows."""

from collections.abc import Callable

import numpy as np

from aebook.theory import losses
from aebook.theory.arrays import Array

__all__ = ["mse_of", "sse_of"]

ReconstructFunction = Callable[[Array], Array]
BATCH_SIZE = 250  # every seed's output for a whole test set would take much memory


def apply_in_batches(function: Callable[..., Array], *tables: Array, axis: int) -> Array:
    """Apply ``function`` to batches of rows of ``tables``, and concatenate along ``axis``."""
    split_indices = range(BATCH_SIZE, len(tables[0]), BATCH_SIZE)
    batches_by_table = [np.split(table, split_indices) for table in tables]
    return np.concatenate(list(map(function, *batches_by_table, strict=True)), axis=axis)


def sse_of(
    rebuild: ReconstructFunction,
    clean: Array,
    seen: Array | None = None,
    *,
    scale: Array | float = 1.0,
) -> Array:
    """Return each row's sum of squared errors: shape (n,), or (seeds, n) for a stack of models.

    :param rebuild: takes rows, (k, d), and returns their reconstructions, (k, d) or (seeds, k, d).
    :param clean: the targets, shape (n, d).
    :param seen: the model's input, shape (n, d); by default ``clean``.
    :param scale: divides each column's error; a number, or shape (d,).

    >>> from aebook.evaluation.errors import sse_of
    >>> import numpy as np
    >>> sse_of(np.zeros_like, np.array([[3.0, 4.0], [1.0, 0.0]]))
    array([25.,  1.])
    """

    def compute_sse(target_rows: Array, input_rows: Array) -> Array:
        return np.square(losses.errors(target_rows, rebuild(input_rows)) / scale).sum(axis=-1)

    return apply_in_batches(compute_sse, clean, clean if seen is None else seen, axis=-1)


def mse_of(rebuild: ReconstructFunction, clean: Array, seen: Array | None = None) -> Array:
    """Return the squared error averaged over rows and coordinates: a number, or shape (seeds,).

    :param rebuild: takes rows, (k, d), and returns their reconstructions, (k, d) or (seeds, k, d).
    :param clean: the targets, shape (n, d).
    :param seen: the model's input, shape (n, d); by default ``clean``.

    >>> from aebook.evaluation.errors import mse_of
    >>> import numpy as np
    >>> float(mse_of(np.zeros_like, np.array([[3.0, 4.0], [1.0, 0.0]])))
    6.5
    """
    return sse_of(rebuild, clean, seen).mean(axis=-1) / clean.shape[1]
