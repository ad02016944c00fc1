"""The results of :func:`aebook.compare`, as attributes, text, HTML and figures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from aebook.comparing.attribution import Attribution, SurrogateTest
from aebook.comparing.fold import AUTOENCODER, MEAN, PCA, FoldResult
from aebook.comparing.formatting import (
    PrintableReport,
    format_mean_and_std,
    format_significant_digits,
)
from aebook.comparing.scaled_model import ScaledModel
from aebook.data.splits import Split
from aebook.nets.probes import Probe
from aebook.theory.arrays import Array
from aebook.theory.gains import CONFIDENCE, Gain
lazy from aebook.comparing import plots

__all__ = ["Curve", "Report"]


@dataclass(frozen=True)
class ProbeResults:
    """How well linear probes predict the labels from each code, and from ``"all columns"``."""

    probes: dict[str, list[Probe]]  #: those of the first split, one for each seed
    error: dict[str, Array]  #: on the test rows: the misclassification rate, or the label's MSE
    gain: Gain  #: the improvement of the autoencoder's code over PCA's

    @property
    def classifies(self) -> bool:
        """Whether the labels are classes, and not a regression target."""
        return self.probes[PCA][0].classes is not None

    @property
    def measure(self) -> str:
        """The name of the metric in ``error``."""
        return "misclassification rate" if self.classifies else "MSE of the label"


@dataclass(frozen=True, repr=False, eq=False)
class Report(PrintableReport):
    """The result of a comparison. Print it, leave it as a cell's last line, or call ``plot``.

    Each dictionary has the keys ``"mean"``, ``"PCA"`` and ``"autoencoder"``. Errors are means over
    the rows of every split, in an array with an entry for each seed; a baseline has one entry.

    >>> import aebook
    >>> import numpy as np
    >>> t = np.linspace(-1, 1, 300)
    >>> report = aebook.compare(np.stack([t, t**2], axis=1), 1, splits=1, seeds=1, steps=60)
    >>> report.gain.verdict, report.twin.structure
    ('better', True)
    >>> report.models["PCA"].encode([[0.5, 0.25]]).shape
    (1, 1)
    """

    code_size: int  #: the dimension of the code
    trials: list[FoldResult]  #: one for each split, with its ``rows``, ``models`` and ``kept_step``
    mse: dict[str, Array]  #: on the test rows, averaged over rows and columns, in original units
    standardised_mse: dict[str, Array] | None  #: the same in standardised units, if requested
    validation_mse: dict[str, Array]  #: for choosing a code size; standardised if requested
    gain: Gain  #: the autoencoder's improvement over PCA in test MSE; standardised if requested
    #: after a significant improvement: the fraction of PCA's error removed on the table
    #: (``table_share``) and on its Gaussian surrogate (``share``), and whether the difference
    #: shows ``structure``
    twin: SurrogateTest | None
    #: the contributions to the improvement of the ``rows``, (n,), and the ``columns``, (d,)
    drivers: Attribution
    probing: ProbeResults | None  #: with labels: the ``probes``, their ``error`` and its ``gain``
    notes: list[str]  #: warnings about units, outliers, duplicates, collapse and rare classes

    @property
    def rows(self) -> Split:
        """The indices in ``X`` of the first split's training, validation and test rows."""
        return self.trials[0].rows

    @property
    def models(self) -> dict[str, ScaledModel]:
        """The first split's models. Each has ``encode``, ``decode`` and ``reconstruct``."""
        return self.trials[0].models

    @property
    def kept_step(self) -> Array:
        """The training steps of each seed's model in the first split; 0 if PCA was selected."""
        return self.trials[0].kept_step

    @property
    def verdict(self) -> str:
        """Whether the improvement over PCA is significant, as text."""
        run_count = len(self._all_kept_steps)
        pca_fallback_count = (self._all_kept_steps == 0).sum()
        if self._failure_count:
            return (
                f"No verdict: training failed in {self._failure_count} of {run_count} runs. "
                "See the note."
            )
        if pca_fallback_count == run_count:
            return (
                "No improvement over PCA. No network clearly beat the PCA baseline on its internal "
                "validation rows, so every run kept PCA's solution."
            )
        conclusions_by_verdict = {
            "better": "The autoencoder is significantly better than the PCA baseline.",
            "worse": "The autoencoder is significantly worse than the PCA baseline.",
            "unclear": (
                "No significant improvement over PCA: the confidence interval includes zero."
            ),
        }
        verdict_text = conclusions_by_verdict[self.gain.verdict]
        verdict_text += (
            f" Its {self._metric_name} is {_format_improvement_with_interval(self.gain)}."
        )
        if pca_fallback_count:
            verdict_text += f" {pca_fallback_count} of {run_count} runs kept PCA's solution."
        return verdict_text

    def plot(self) -> Figure:
        """Plot each seed's test error and the baselines, with a confidence band around PCA."""
        return plots.enable_notebook_display(plots.plot_seed_errors_by_model(self._build_panels()))

    @property
    def _all_kept_steps(self) -> Array:
        return np.concatenate([fold.kept_step for fold in self.trials])

    @property
    def _failure_count(self) -> int:
        """The number of runs that diverged, or 0 if the autoencoder is better despite them."""
        if self.gain.verdict == "better":
            return 0
        return sum(len(fold.convergence_warnings) for fold in self.trials)

    @property
    def _verdict_mse(self) -> dict[str, Array]:
        """The test errors on which the verdict is based."""
        return self.standardised_mse or self.mse

    @property
    def _metric_name(self) -> str:
        return "standardised MSE" if self.standardised_mse else "MSE"

    @property
    def _may_be_compression_only(self) -> bool:
        return self.twin is not None and not self.twin.structure

    def _build_panels(self) -> dict[str, plots.ErrorPanel]:
        units_label = "standardised" if self.standardised_mse else "original units"
        axis_label = f"test MSE per coordinate\n({units_label})"
        panels_by_label = {axis_label: plots.ErrorPanel(self._verdict_mse, self.gain.margin)}
        if self.probing:
            axis_label = f"probe on test rows\n({self.probing.measure})"
            panels_by_label[axis_label] = plots.ErrorPanel(
                self.probing.error, self.probing.gain.margin
            )
        return panels_by_label

    def _build_table(self) -> list[list[str]]:
        errors_by_heading = {"MSE, original units": self.mse}
        if self.standardised_mse:
            errors_by_heading["MSE, standardised"] = self.standardised_mse
        if self.probing:
            errors_by_heading["probe error"] = self.probing.error
        table = [["model", *errors_by_heading]]
        for model_name in self.probing.error if self.probing else self.mse:
            row = [model_name]
            for errors_by_model in errors_by_heading.values():
                row.append(
                    format_mean_and_std(errors_by_model[model_name])
                    if model_name in errors_by_model
                    else ""
                )
            table.append(row)
        return table

    def _describe_method(self) -> str:
        test_row_count = sum(len(fold.rows.test) for fold in self.trials)
        splits_phrase = f" in {len(self.trials)} splits, the first" if len(self.trials) > 1 else ","
        return (
            f"measured on {test_row_count:,} test rows{splits_phrase} with "
            f"{len(self.rows.training):,} training and {len(self.rows.validation):,} validation "
            "rows. MSE is the squared error averaged over rows and all "
            f"{len(self.models[MEAN].centre):,} columns."
        )

    def _build_paragraphs(self) -> list[str]:
        introduction = f"Code size {self.code_size}, {self._describe_method()}"
        seed_count = len(self.kept_step)
        if seed_count > 1:
            introduction += f" In the table, ± is the standard deviation over {seed_count} seeds."
        if self.probing:
            introduction += f" Probe error is the {self.probing.measure}."
        paragraphs = [introduction, self.verdict]
        if self.twin:
            paragraphs.append(str(self.twin))
        if self.drivers.text:
            paragraphs.append(self.drivers.text)
        if self.probing and self._all_kept_steps.any():
            phrases_by_verdict = {
                "better": "is significantly better than",
                "worse": "is significantly worse than",
                "unclear": "does not differ significantly from",
            }
            paragraphs.append(
                "For predicting the labels, the autoencoder's code "
                f"{phrases_by_verdict[self.probing.gain.verdict]} PCA's. "
                f"The probe error is {_format_improvement_with_interval(self.probing.gain)}."
            )
        return paragraphs + [f"Note: {note}" for note in self.notes]


@dataclass(frozen=True, repr=False, eq=False)
class Curve(PrintableReport):
    """Comparisons at several code sizes, on the same splits. ``curve[m]`` is the report for one.

    >>> import aebook
    >>> import numpy as np
    >>> t = np.linspace(-1, 1, 300)
    >>> X = np.stack([t, t**2, t**3], axis=1)
    >>> curve = aebook.compare(X, [1, 2], splits=1, seeds=1, steps=60, twin=False)
    >>> curve.smallest(0.05), curve.smallest(0.05, "PCA")
    (1, 2)
    """

    reports: dict[int, Report]  #: by code size, smallest first

    def __getitem__(self, code_size: int) -> Report:
        return self.reports[code_size]

    def __iter__(self) -> Iterator[int]:
        return iter(self.reports)

    def smallest(self, share: float, model: str = AUTOENCODER) -> int | None:
        """Return the smallest code size with an acceptable validation error, or ``None``.

        :param share: the largest acceptable error, as a fraction of the mean baseline's.
        :param model: ``"autoencoder"`` or ``"PCA"``.
        """
        if not 0 <= share <= 1 or model not in (AUTOENCODER, PCA):
            raise ValueError(
                f"share must be from 0 to 1, and model {AUTOENCODER!r} or {PCA!r}; "
                f"got share={share!r} and model={model!r}"
            )
        for code_size, report in self.reports.items():
            validation_mse_by_model = report.validation_mse
            if validation_mse_by_model[model].mean() <= share * validation_mse_by_model[MEAN][0]:
                return code_size
        return None

    def plot(self) -> Figure:
        """Plot each model's test error against the code size, with confidence bars around PCA."""
        panels_by_size = {
            code_size: report._build_panels() for code_size, report in self.reports.items()
        }
        return plots.enable_notebook_display(plots.plot_errors_by_code_size(panels_by_size))

    def _build_table(self) -> list[list[str]]:
        headings = ["size", PCA, AUTOENCODER, "CI (±)", "verdict", "probes"]
        rows = [_build_code_size_table_row(report) for report in self.reports.values()]
        return [headings[: len(rows[0])], *rows]

    def _build_paragraphs(self) -> list[str]:
        reports = list(self.reports.values())
        first_report = reports[0]
        introduction = (
            f"The {first_report._metric_name} at each code size, {first_report._describe_method()} "
            "The mean baseline's is "
            f"{format_significant_digits(first_report._verdict_mse[MEAN][0])}. "
            f"CI is the {CONFIDENCE:.0%} confidence interval of the improvement over PCA."
        )
        if first_report.probing:
            introduction += (
                f" The probes give the {first_report.probing.measure}, with PCA's code first."
            )
        paragraphs = [introduction]
        if any(report._may_be_compression_only for report in reports):
            paragraphs.append(
                "* Not significantly better than on the Gaussian surrogate, so possibly "
                "compression alone."
            )
        paragraphs.append(
            "A larger code can represent all that a smaller one can, so the error alone always "
            "favours the largest. Decide what fraction of the mean baseline's error you can accept "
            "and call smallest(share), or choose by a downstream task."
        )
        unique_notes = dict.fromkeys(note for report in reports for note in report.notes)
        return paragraphs + [f"Note: {note}" for note in unique_notes]


def _build_code_size_table_row(report: Report) -> list[str]:
    formatted_margin = format_significant_digits(report.gain.margin, 2)
    verdict = "failed" if report._failure_count else report.gain.verdict
    if report._may_be_compression_only:
        verdict += "*"
    if not (report._all_kept_steps.any() or report._failure_count):
        formatted_margin, verdict = "0", "kept PCA"
    model_names = PCA, AUTOENCODER
    formatted_errors = [
        format_significant_digits(report._verdict_mse[model_name].mean())
        for model_name in model_names
    ]
    row = [str(report.code_size), *formatted_errors, formatted_margin, verdict]
    if report.probing:
        row.append(
            ", ".join(
                format_significant_digits(report.probing.error[model_name].mean(), 2)
                for model_name in model_names
            )
        )
    return row


def _format_improvement_with_interval(improvement: Gain) -> str:
    direction = "lower" if improvement.mean >= 0 else "higher"
    return (
        f"{direction} by {format_significant_digits(abs(improvement.mean))} ± "
        f"{format_significant_digits(improvement.margin)} "
        f"({CONFIDENCE:.0%} confidence interval, from sampling "
        "and seed variance)"
    )
