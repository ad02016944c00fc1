"""``aebook.compare``: validate the input, split it, run each fold, and pool the results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from aebook.comparing import diagnostics
from aebook.comparing.attribution import Attribution, SurrogateTest
from aebook.comparing.fold import (
    AUTOENCODER,
    MEAN,
    PCA,
    FoldResult,
    compute_codes_per_seed,
    compute_column_improvements_over_pca,
    compute_mean_losses_per_seed,
    concatenate_fold_losses,
    fit_and_score_fold,
    fit_and_score_fold_probes,
)
from aebook.comparing.report import Curve, ProbeResults, Report
from aebook.data.splits import Split
from aebook.data.twin import gaussian_twin
from aebook.evaluation.cross_validation import CrossValidationPlan, make_cross_validation_plan
from aebook.evaluation.input_validation import validate_table
from aebook.evaluation.parameter_validation import (
    check_boolean,
    check_integer_at_least,
    check_table_and_code_size_limits,
)
from aebook.evaluation.scaling import compute_column_means_and_scales
from aebook.nets import fitting, probes
from aebook.theory.arrays import Array
from aebook.theory.gains import Gain, gain

MAX_SEEDS = 64
#: The default with one split. Several splits estimate the seed variance with one seed each.
SINGLE_SPLIT_SEED_COUNT = 3
SURROGATE_TEST_ROWS = 2000  #: synthetic rows are cheap, so the test set is large


def compare(
    X: Any,
    code_size: int | Sequence[int] = 2,
    y: Any = None,
    *,
    groups: Any = None,
    test: Any = None,
    standardise: bool = False,
    splits: int | None = None,
    seeds: int | None = None,
    twin: bool = True,
    steps: int | None = None,
    float64: bool = False,
    progress: bool = True,
    random_state: int = 0,
) -> Report | Curve:
    """Compare an autoencoder with two baselines, PCA and the mean, on held-out rows.

    The rows are split 60:20:20 into training, validation and test rows, with duplicates kept
    together. The result is a :class:`~aebook.comparing.report.Report`, or for several code sizes a
    :class:`~aebook.comparing.report.Curve`.

    :param X: an array, list, DataFrame or sparse matrix of numbers, shape (n, d).
    :param code_size: the dimension of the code, less than d; or a list of such sizes.
    :param y: a class or a regression target for each row, shape (n,). Only the probes use it.
    :param groups: a label for each row, such as its patient, shape (n,). These groups, instead of
        the duplicates, stay together and count as one sample each.
    :param test: your own test rows, such as the latest: a mask, shape (n,), indices or a slice.
    :param standardise: divide each column by its standard deviation in the training rows. Errors
        are then given in both units, and the verdict uses the standardised ones.
    :param splits: how many of the five folds are used as the test set. By default all are if there
        are under 1,000 distinct rows or groups, and otherwise one.
    :param seeds: how many autoencoders to train on each split. By default three if there is one
        split, and otherwise one.
    :param twin: after a significant improvement, repeat the comparison on a Gaussian surrogate.
    :param steps: how many batches to train on, as for :class:`~aebook.Autoencoder`.
    :param float64: train in double precision, which is slower and reproduces more digits.
    :param progress: show a bar on standard error once training has run for two seconds.
    :param random_state: fixes the splits, and is the first seed.

    >>> import aebook
    >>> import numpy as np
    >>> t = np.linspace(-1, 1, 300)
    >>> X = np.stack([t, t**2], axis=1)
    >>> aebook.compare(X, code_size=1, splits=1, seeds=1, steps=60).gain.verdict
    'better'
    """
    table = validate_table(X)
    code_sizes = _validate_and_sort_code_sizes(code_size, table.shape[1])
    check_integer_at_least("random_state", random_state, minimum=0)
    if seeds is not None:
        check_integer_at_least("seeds", seeds)
        if seeds > MAX_SEEDS:
            raise ValueError(f"seeds={seeds} exceeds the limit of {MAX_SEEDS}")
    for option_name, option_value in {
        "standardise": standardise,
        "twin": twin,
        "progress": progress,
    }.items():
        check_boolean(option_name, option_value)

    # Near-duplicates are detected in the units in which the models will train.
    scaled_table = table / compute_column_means_and_scales(table)[1] if standardise else table
    plan = make_cross_validation_plan(
        scaled_table, random_state, groups=groups, test=test, splits=splits
    )
    for split_indices in plan.splits:
        _check_training_rows(table, split_indices.training, code_sizes[-1])
    labels = None if y is None else _validate_probe_labels(y, len(table), plan.splits[0].training)
    if seeds is None:
        seeds = SINGLE_SPLIT_SEED_COUNT if len(plan.splits) == 1 else 1

    runner = _ComparisonRunner(
        X=X,
        table=table,
        labels=labels,
        plan=plan,
        standardise=standardise,
        seed_count=seeds,
        use_surrogate=twin,
        random_state=random_state,
        steps=steps,
        float64=float64,
        progress=progress,
    )
    reports_by_code_size = {size: runner.run_and_build_report(size) for size in code_sizes}
    return (
        Curve(reports_by_code_size) if np.ndim(code_size) else reports_by_code_size[code_sizes[0]]
    )


@dataclass(frozen=True)
class _ComparisonRunner:
    """Validated input and options, which all the code sizes share."""

    X: Any  #: as the user passed it, for the names of rows and columns
    table: Array
    labels: Array | None
    plan: CrossValidationPlan
    standardise: bool
    seed_count: int
    use_surrogate: bool
    random_state: int
    steps: int | None
    float64: bool
    progress: bool

    def run_and_build_report(self, code_size: int) -> Report:
        plan = self.plan
        fold_results = self._run_folds(code_size)
        test_losses = concatenate_fold_losses([fold.test_losses for fold in fold_results])
        unscaled_losses = concatenate_fold_losses(
            [fold.unscaled_test_losses for fold in fold_results]
        )
        validation_losses = concatenate_fold_losses(
            [fold.validation_losses for fold in fold_results]
        )
        improvement = plan.compute_improvement(test_losses[PCA][0], test_losses[AUTOENCODER])
        improvement_over_mean = plan.compute_improvement(
            test_losses[MEAN][0], test_losses[AUTOENCODER]
        )
        column_improvement_sums = np.sum(
            [compute_column_improvements_over_pca(fold, self.table) for fold in fold_results],
            axis=0,
        )
        column_contributions = (
            column_improvement_sums / len(plan.test_indices) / len(column_improvement_sums)
        )
        probe_results = (
            None if self.labels is None else self._fit_and_score_probes(fold_results, self.labels)
        )
        surrogate_test = None
        if self.use_surrogate and improvement.verdict == "better":
            surrogate_test = self._run_surrogate_test(
                code_size, improvement, test_losses[PCA].mean()
            )
        return Report(
            code_size=code_size,
            trials=fold_results,
            mse=compute_mean_losses_per_seed(unscaled_losses),
            standardised_mse=compute_mean_losses_per_seed(test_losses)
            if self.standardise
            else None,
            validation_mse=compute_mean_losses_per_seed(validation_losses),
            gain=improvement,
            twin=surrogate_test,
            drivers=Attribution.from_losses(self.X, plan, test_losses, column_contributions),
            probing=probe_results,
            notes=self._collect_diagnostic_notes(
                fold_results, improvement_over_mean, probe_results
            ),
        )

    def _run_folds(self, code_size: int) -> list[FoldResult]:
        splits_with_progress = tqdm(
            self.plan.splits,
            f"Code size {code_size}",
            unit="split",
            delay=2,
            disable=not self.progress or len(self.plan.splits) == 1,
        )
        fold_results = []
        for split_number, split_indices in enumerate(splits_with_progress):
            first_seed = int(self.random_state) + split_number * int(self.seed_count)
            seeds = range(first_seed, first_seed + self.seed_count)
            training_groups = self.plan.groups[split_indices.training]
            fold_results.append(
                self._run_fold(self.table, split_indices, code_size, seeds, training_groups)
            )
        return fold_results

    def _run_fold(
        self,
        table: Array,
        split_indices: Split,
        code_size: int,
        seeds: Sequence[int],
        groups: Array | None,
    ) -> FoldResult:
        fit_autoencoders = partial(
            fitting.fit,
            code_size=code_size,
            seeds=seeds,
            groups=groups,
            steps=self.steps,
            float64=self.float64,
            progress=self.progress and len(self.plan.splits) == 1,  # else one bar counts the splits
        )
        return fit_and_score_fold(
            table,
            split_indices,
            code_size,
            fit_autoencoders,
            standardise=self.standardise,
            column_names=list(self.X.columns) if hasattr(self.X, "columns") else None,
        )

    def _run_surrogate_test(
        self, code_size: int, improvement: Gain, pca_mse: float
    ) -> SurrogateTest:
        """Repeat the first fold on a Gaussian surrogate with as many training rows."""
        training_rows = self.table[self.plan.splits[0].training]
        # gaussian_twin reads only the lengths of the validation and test parts.
        size_template = Split(training_rows, np.empty(1), np.empty(SURROGATE_TEST_ROWS))
        surrogate_table = np.vstack(
            gaussian_twin(size_template, np.random.default_rng(self.random_state))
        )
        split_indices = Split(
            *np.split(np.arange(len(surrogate_table)), [len(training_rows), len(training_rows) + 1])
        )
        surrogate_losses = self._run_fold(
            surrogate_table, split_indices, code_size, [self.random_state], None
        ).test_losses
        surrogate_improvement = gain(surrogate_losses[PCA][0], surrogate_losses[AUTOENCODER])
        return SurrogateTest.from_improvements(
            improvement, pca_mse, surrogate_improvement, surrogate_losses[PCA].mean()
        )

    def _fit_and_score_probes(self, folds: list[FoldResult], labels: Array) -> ProbeResults:
        is_regression = probes.is_regression_target(labels[folds[0].rows.training])
        fold_probes, fold_losses = [], []
        for fold in folds:
            probes_by_model, losses_by_model = fit_and_score_fold_probes(
                fold, self.table, labels, is_regression=is_regression
            )
            fold_probes.append(probes_by_model)
            fold_losses.append(losses_by_model)
        losses_by_model = concatenate_fold_losses(fold_losses)
        improvement = self.plan.compute_improvement(
            losses_by_model[PCA][0], losses_by_model[AUTOENCODER]
        )
        return ProbeResults(
            fold_probes[0], compute_mean_losses_per_seed(losses_by_model), improvement
        )

    def _collect_diagnostic_notes(
        self,
        folds: list[FoldResult],
        improvement_over_mean: Gain,
        probe_results: ProbeResults | None,
    ) -> list[str]:
        training_rows, autoencoder = (
            self.table[folds[0].rows.training],
            folds[0].models[AUTOENCODER],
        )
        unique_failure_messages = dict.fromkeys(
            message for fold in folds for message in fold.convergence_warnings
        )
        notes: list[str | None] = [
            f"A run failed: {failure_message}." for failure_message in unique_failure_messages
        ]
        notes += [
            diagnostics.make_outlier_entries_note(self.X, self.table, standardise=self.standardise),
            None
            if self.standardise
            else diagnostics.make_dominant_column_note(self.X, training_rows),
            diagnostics.make_duplicate_rows_note(self.plan),
            diagnostics.make_code_collapse_note(
                compute_codes_per_seed(autoencoder, training_rows),
                training_rows / autoencoder.scale,
            ),
            diagnostics.make_no_better_than_mean_note(improvement_over_mean),
        ]
        if self.labels is not None and probe_results and probe_results.classifies:
            notes.append(diagnostics.make_unseen_classes_note(self.labels, self.plan))
        return [note for note in notes if note]


def _validate_and_sort_code_sizes(code_size: Any, d: int) -> list[int]:
    """Return one code size, or several, as a sorted list of distinct integers below ``d``."""
    code_sizes = list(code_size) if np.ndim(code_size) else [code_size]
    if not code_sizes:
        raise ValueError("code_size is an empty list; give at least one size")
    for requested_size in code_sizes:
        check_integer_at_least("code_size", requested_size)
        if requested_size >= d:
            remedy = f"choose a code_size of at most {d - 1}" if d > 1 else "add more columns"
            raise ValueError(
                f"code_size={requested_size} is not below the number of columns, {d}. Such a code "
                "can copy each row, so PCA's error is zero and the comparison shows nothing; "
                f"{remedy}"
            )
    return sorted({int(requested_size) for requested_size in code_sizes})


def _check_training_rows(table: Array, training_indices: Array, code_size: int) -> None:
    if len(training_indices) <= code_size:
        raise ValueError(
            f"too few rows: code_size={code_size} needs more than {code_size} training rows, "
            f"and splitting {len(table)} rows leaves {len(training_indices)}"
        )
    check_table_and_code_size_limits(len(training_indices), table.shape[1], code_size)
    if not np.ptp(table[training_indices], axis=0).any():
        raise ValueError("every training row is the same, so there is nothing to encode")


def _validate_probe_labels(y: Any, n: int, training_indices: Array) -> Array:
    labels = probes.validate_labels(y, n)
    training_labels = labels[training_indices]
    class_count = len(np.unique(training_labels))
    if class_count == 1:
        raise ValueError("every training row has the same label, so there is nothing to predict")
    is_regression = probes.is_regression_target(training_labels)
    if class_count > 0.9 * len(training_labels) and not is_regression:
        raise ValueError(
            f"{len(training_labels)} training rows have {class_count} distinct labels, too many "
            "for classes; if y is a regression target, pass it as numbers"
        )
    return labels
