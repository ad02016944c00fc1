"""Fit any models on training rows, score them on other rows, and compare them row by row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from aebook.evaluation.errors import sse_of
from aebook.theory.arrays import Array
from aebook.theory.gains import Gain, gain

__all__ = ["Scores", "evaluate"]


@dataclass(frozen=True)
class ScoringSet:
    """Rows on which models are scored."""

    targets: Array  #: shape (n, d)
    inputs: Array | None = None  #: what the models receive, shape (n, d); by default ``targets``
    scale: Array | float = 1.0  #: divides each column's error; a number, or shape (d,)


def fit_models_and_compute_row_sse[Key, Model](
    fit_models: Callable[[Array], Mapping[Key, Model]],
    training_rows: Array,
    scoring_sets: Mapping[str, ScoringSet],
) -> tuple[dict[Key, Model], dict[str, dict[Key, Array]]]:
    """Fit models to ``training_rows``, shape (k, d), and score every model on every scoring set.

    ``fit_models`` fits all the models in one call, so that they can share work. A model is a
    function of rows, or has a ``reconstruct`` method. Return the models, and each row's SSE as
    ``sse[set_name][key]``, shape (seeds, n). A single model counts as one seed.
    """
    models_by_key = dict(fit_models(training_rows))
    sse_by_set: dict[str, dict[Key, Array]] = {set_name: {} for set_name in scoring_sets}
    for model_key, model in models_by_key.items():
        reconstruct: Any = getattr(model, "reconstruct", model)
        for set_name, scoring_set in scoring_sets.items():
            row_sse = sse_of(
                reconstruct, scoring_set.targets, scoring_set.inputs, scale=scoring_set.scale
            )
            sse_by_set[set_name][model_key] = np.atleast_2d(row_sse)
    return models_by_key, sse_by_set


@dataclass(frozen=True)
class Scores:
    """Fitted models, and their errors on held-out rows. ``evaluate`` returns one.

    >>> Scores({}, {"PCA": np.array([[1.0, 3.0]])}).mse
    {'PCA': array([2.])}
    """

    models: dict[str, Any]  #: what each fit function returned
    rows: dict[str, Array]  #: the MSE of each row, (seeds, n); a single model counts as one seed

    @property
    def mse(self) -> dict[str, Array]:
        """Each model's MSE per coordinate, shape (seeds,)."""
        return {model_name: row_mse.mean(axis=1) for model_name, row_mse in self.rows.items()}

    def gain(self, name: str, over: str) -> Gain:
        """Return one model's improvement in MSE over another, with a paired confidence interval.

        :param name: the model to evaluate.
        :param over: the baseline. If it has several seeds, their mean is used.
        """
        return gain(self.rows[over].mean(axis=0), self.rows[name])


def evaluate(
    fits: Mapping[str, Callable[[Array], Any]],
    training: Array,
    held_out: Array,
    seen: Array | None = None,
) -> Scores:
    """Fit every model to the same training rows, and score them all on the same held-out rows.

    :param fits: functions by name. Each takes the training rows and returns a model with a
        ``reconstruct`` method, or a plain function that reconstructs rows.
    :param training: the only rows that a fit receives, shape (k, d).
    :param held_out: the rows to be scored, shape (n, d).
    :param seen: the models' input, such as noisy rows, shape (n, d); by default ``held_out``.

    >>> from aebook.data.real import digits
    >>> from aebook.evaluation.harness import evaluate
    >>> from aebook.theory import pca
    >>> x = digits().x
    >>> fits = {"mean": lambda rows: pca.fit(rows, 0), "PCA": lambda rows: pca.fit(rows, 8)}
    >>> evaluate(fits, x.training, x.test).gain("PCA", over="mean").verdict
    'better'
    """

    def fit_models(training_rows: Array) -> dict[str, Any]:
        return {model_name: fit_model(training_rows) for model_name, fit_model in fits.items()}

    models, sse_by_set = fit_models_and_compute_row_sse(
        fit_models, training, {"held_out": ScoringSet(held_out, seen)}
    )
    d = held_out.shape[1]
    return Scores(
        models, {model_name: row_sse / d for model_name, row_sse in sse_by_set["held_out"].items()}
    )
