"""Attribution of an improvement: to rows, to columns, and to non-Gaussian structure."""

from dataclasses import dataclass
from math import hypot
from typing import Any

import numpy as np

from aebook.comparing.fold import AUTOENCODER, PCA, LossesByModel
from aebook.comparing.formatting import (
    MAX_LISTED_ITEMS,
    format_significant_digits,
    join_with_commas_and_conjunction,
)
from aebook.evaluation.cross_validation import CrossValidationPlan
from aebook.evaluation.table_names import format_column_name, format_row_name
from aebook.theory.arrays import Array
from aebook.theory.gains import ROUNDING_TOLERANCE, Gain


@dataclass(frozen=True)
class SurrogateTest:
    """The improvement on the table and on its Gaussian surrogate, relative to PCA's error."""

    table_share: float  #: the fraction of PCA's error that is removed on the table
    share: float  #: the same fraction on the surrogate
    margin: float  #: the half-width of the confidence interval of their difference

    @classmethod
    def from_improvements(
        cls,
        table_improvement: Gain,
        table_pca_mse: float,
        surrogate_improvement: Gain,
        surrogate_pca_mse: float,
    ) -> SurrogateTest:
        """Compare ``table_improvement`` with ``surrogate_improvement``, relative to PCA's MSE."""
        table_relative_improvement, table_margin = _divide_mean_and_margin_by_pca_mse(
            table_improvement, table_pca_mse
        )
        surrogate_relative_improvement, surrogate_margin = _divide_mean_and_margin_by_pca_mse(
            surrogate_improvement, surrogate_pca_mse
        )
        # The surrogate has one seed, so the table's margin is counted again for its seed variance.
        difference_margin = hypot(table_margin, table_margin, surrogate_margin)
        return cls(table_relative_improvement, surrogate_relative_improvement, difference_margin)

    @property
    def structure(self) -> bool:
        """Whether the table's relative improvement is significantly larger than the surrogate's."""
        return bool(self.table_share - self.share > self.margin)

    def __str__(self) -> str:
        surrogate_percentage = f"{self.share:.0%}" if self.share >= 0.005 else "none"
        if self.structure:
            conclusion = "So the data have structure that their covariance does not describe."
        else:
            conclusion = (
                f"The difference is within its confidence interval of ±{self.margin:.0%}, so "
                "compression alone is not ruled out: a nonlinear code can compress even Gaussian "
                "noise better than a linear one."
            )
        return (
            f"It removes {self.table_share:.0%} of PCA's error. On the Gaussian surrogate (random "
            f"rows with the same mean and covariance) it removes {surrogate_percentage}. "
            f"{conclusion}"
        )


def _divide_mean_and_margin_by_pca_mse(improvement: Gain, pca_mse: float) -> tuple[float, float]:
    """Return the mean and the margin of ``improvement`` as fractions of ``pca_mse``."""
    if not pca_mse:
        return 0.0, 0.0
    return float(improvement.mean / pca_mse), float(improvement.margin / pca_mse)


@dataclass(frozen=True, eq=False)
class Attribution:
    """The improvement over PCA, decomposed by test row and by column."""

    rows: Array  #: each row's contribution, shape (n,), 0 if untested; they sum to the improvement
    columns: Array  #: each column's contribution, shape (d,); they also sum to the improvement
    without: Gain | None  #: the improvement without the most influential rows, if enough remain
    text: str  #: names those rows and columns; empty if the two models agree on every row

    @classmethod
    def from_losses(
        cls,
        X: Any,
        plan: CrossValidationPlan,
        losses_by_model: LossesByModel,
        column_contributions: Array,
    ) -> Attribution:
        """Attribute the test ``losses_by_model`` to rows, and add ``column_contributions``."""
        pca_losses, autoencoder_losses = losses_by_model[PCA][0], losses_by_model[AUTOENCODER]
        test_indices = plan.test_indices
        row_contributions = np.zeros(len(plan.groups))
        row_contributions[test_indices] = (pca_losses - autoencoder_losses.mean(axis=0)) / len(
            test_indices
        )
        if np.abs(row_contributions).sum() <= ROUNDING_TOLERANCE * pca_losses.mean():
            return cls(row_contributions, column_contributions, None, "")

        top_row_indices = _find_largest_magnitude_indices(row_contributions)
        row_labels = [
            f"{format_row_name(X, i)} ({_format_signed_number(row_contributions[i])})"
            for i in top_row_indices
        ]
        column_labels = [
            f"{format_column_name(X, j)} ({_format_signed_number(column_contributions[j])})"
            for j in _find_largest_magnitude_indices(column_contributions)
        ]
        description = (
            "The largest contributions to the improvement come from columns "
            f"{join_with_commas_and_conjunction(column_labels)}, "
            f"and from rows {join_with_commas_and_conjunction(row_labels)}."
        )
        is_remaining = ~np.isin(test_indices, top_row_indices)
        if len(np.unique(plan.groups[test_indices[is_remaining]])) <= 1:
            return cls(row_contributions, column_contributions, None, description)

        remaining_improvement = plan.compute_improvement(
            pca_losses, autoencoder_losses, is_remaining
        )
        description += (
            " Without those rows the improvement is "
            f"{format_significant_digits(remaining_improvement.mean)}, and "
        )
        if (
            remaining_improvement.verdict
            == plan.compute_improvement(pca_losses, autoencoder_losses).verdict
        ):
            description += "the verdict is unchanged."
        else:
            description += f"the verdict becomes “{remaining_improvement.verdict}”."
        return cls(row_contributions, column_contributions, remaining_improvement, description)


def _find_largest_magnitude_indices(contributions: Array) -> Array:
    """Return the indices of the few largest magnitudes, excluding rounding error."""
    magnitudes = np.abs(contributions)
    largest_indices = np.argsort(-magnitudes, kind="stable")[:MAX_LISTED_ITEMS]
    return largest_indices[magnitudes[largest_indices] > ROUNDING_TOLERANCE * magnitudes.max()]


def _format_signed_number(value: Any) -> str:
    return ("+" if value > 0 else "") + format_significant_digits(value, 2)
