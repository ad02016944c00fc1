"""One fold of a comparison: fit the models, then score them on the validation and test rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from aebook.comparing.scaled_model import ScaledModel
from aebook.data.splits import Split
from aebook.evaluation.errors import apply_in_batches
from aebook.evaluation.harness import ScoringSet, fit_models_and_compute_row_sse
from aebook.evaluation.scaling import compute_column_means_and_scales
from aebook.nets import probes
from aebook.nets.fitting import Fitted
from aebook.theory.arrays import Array

# The keys of the report's dictionaries.
MEAN = "mean"
PCA = "PCA"
AUTOENCODER = "autoencoder"
ALL_COLUMNS = "all columns"

#: Each model's loss on each row, shape (seeds, n). A baseline has one seed.
LossesByModel = dict[str, Array]


@dataclass(frozen=True, eq=False)
class FoldResult:
    """The models of one fold, and their MSE on each held-out row."""

    rows: Split  #: row indices
    models: dict[str, ScaledModel]
    kept_step: Array  #: shape (seeds,)
    convergence_warnings: list[str]  #: one message for each seed with a network that diverged
    unscaled_test_losses: LossesByModel  #: in the table's original units
    test_losses: LossesByModel  #: in the units in which the models trained
    validation_losses: LossesByModel  #: in the units in which the models trained


def fit_and_score_fold(
    table: Array,
    rows: Split,
    code_size: int,
    fit_autoencoders: Callable[[Array], Fitted],
    *,
    standardise: bool,
    column_names: list[Any] | None = None,
) -> FoldResult:
    """Fit the mean, PCA and autoencoders to ``table[rows.training]``, and score them."""
    training_rows, validation_rows, test_rows = (table[indices] for indices in rows)
    column_means, column_stds = compute_column_means_and_scales(training_rows)
    column_scales = column_stds if standardise else np.ones_like(column_means)

    def fit_models(x: Array) -> dict[str, ScaledModel[Any]]:
        autoencoders = fit_autoencoders((x - column_means) / column_scales)
        return {
            MEAN: ScaledModel(
                autoencoders.frame.leading(0), column_means, column_scales, column_names
            ),
            PCA: ScaledModel(
                autoencoders.frame.leading(code_size), column_means, column_scales, column_names
            ),
            AUTOENCODER: ScaledModel(autoencoders, column_means, column_scales, column_names),
        }

    scoring_sets = {
        "test": ScoringSet(test_rows, scale=column_scales),
        "validation": ScoringSet(validation_rows, scale=column_scales),
    }
    if standardise:
        scoring_sets["unscaled test"] = ScoringSet(test_rows)
    with (
        warnings.catch_warnings(record=True) as caught_warnings,
        np.errstate(over="ignore", invalid="ignore"),  # overflow is reported below
    ):
        warnings.simplefilter("always", ConvergenceWarning)
        models_by_name, sse_by_set = fit_models_and_compute_row_sse(
            fit_models, training_rows, scoring_sets
        )
    convergence_warnings = []
    for warning in caught_warnings:
        warnings.warn(warning.message, stacklevel=2)
        if warning.category is ConvergenceWarning:
            convergence_warnings.append(str(warning.message))
    mse_by_set = {
        set_name: _convert_row_sse_to_mse(sse_by_set[set_name], table.shape[1])
        for set_name in sse_by_set
    }
    return FoldResult(
        rows=rows,
        models=models_by_name,
        kept_step=models_by_name[AUTOENCODER].model.kept_step,
        convergence_warnings=convergence_warnings,
        unscaled_test_losses=mse_by_set["unscaled test" if standardise else "test"],
        test_losses=mse_by_set["test"],
        validation_losses=mse_by_set["validation"],
    )


@np.errstate(over="ignore", invalid="ignore")
def _convert_row_sse_to_mse(sse_by_model: LossesByModel, column_count: int) -> LossesByModel:
    mse_by_model = {
        model_name: row_sse / column_count for model_name, row_sse in sse_by_model.items()
    }
    if not all(np.isfinite(row_mse.sum()) for row_mse in mse_by_model.values()):
        raise FloatingPointError(
            "the squared error overflows: a held-out row is too far from the training rows. "
            "Look for outliers"
        )
    return mse_by_model


def concatenate_fold_losses(fold_losses: list[LossesByModel]) -> LossesByModel:
    """Concatenate the losses of several folds along the row axis."""
    return {
        model_name: np.hstack([losses[model_name] for losses in fold_losses])
        for model_name in fold_losses[0]
    }


def compute_mean_losses_per_seed(losses_by_model: LossesByModel) -> dict[str, Array]:
    """Return each model's mean loss over the rows, shape (seeds,)."""
    return {
        model_name: row_losses.mean(axis=1) for model_name, row_losses in losses_by_model.items()
    }


def compute_column_improvements_over_pca(fold: FoldResult, table: Array) -> Array:
    """Return PCA's squared error minus the autoencoder's, summed over the test rows; shape (d,)."""

    def compute_scaled_squared_errors(model_name: str, x: Array) -> Array:
        model = fold.models[model_name]
        return np.square((model.reconstruct(x) - x) / model.scale)

    def sum_improvements_per_column(x: Array) -> Array:
        autoencoder_errors = compute_scaled_squared_errors(AUTOENCODER, x).mean(axis=0)
        return (compute_scaled_squared_errors(PCA, x) - autoencoder_errors).sum(
            axis=0, keepdims=True
        )

    return apply_in_batches(sum_improvements_per_column, table[fold.rows.test], axis=0).sum(axis=0)


def compute_codes_per_seed(model: ScaledModel, x: Array) -> Array:
    """Return the codes of ``x``, shape (seeds, n, m). A baseline has one seed."""
    z = apply_in_batches(model.encode, x, axis=-2)
    return z.reshape(-1, *z.shape[-2:])


def fit_and_score_fold_probes(
    fold: FoldResult, table: Array, labels: Array, *, is_regression: bool
) -> tuple[dict[str, list[probes.Probe]], LossesByModel]:
    """Fit a probe to each model's codes and to the raw columns. Return them with test losses."""
    x = Split(*(table[indices] for indices in fold.rows))
    y = Split(*(labels[indices] for indices in fold.rows))
    features_by_model = {
        # A probe of a constant predicts the majority class, or the mean label.
        MEAN: [np.zeros((1, len(rows), 1)) for rows in x],
        PCA: [compute_codes_per_seed(fold.models[PCA], rows) for rows in x],
        AUTOENCODER: [compute_codes_per_seed(fold.models[AUTOENCODER], rows) for rows in x],
        ALL_COLUMNS: [rows[None] for rows in x],
    }
    probes_by_model, test_losses = {}, {}
    for model_name, split_features in features_by_model.items():
        seed_probes, seed_losses = [], []
        for training_features, validation_features, test_features in zip(
            *split_features, strict=True
        ):
            probe = probes.fit(
                training_features,
                y.training,
                validation_features,
                y.validation,
                quantity=is_regression,
            )
            seed_probes.append(probe)
            seed_losses.append(probe.losses(test_features, y.test))
        probes_by_model[model_name] = seed_probes
        test_losses[model_name] = np.stack(seed_losses)
    return probes_by_model, test_losses
