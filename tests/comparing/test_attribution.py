import numpy as np
import pytest

from aebook.comparing.attribution import Attribution, SurrogateTest
from aebook.evaluation.cross_validation import make_cross_validation_plan
from aebook.theory.gains import Gain


def test_attribution_reports_verdict_that_one_row_changes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 2))
    plan = make_cross_validation_plan(x, 0)
    pca_losses, autoencoder_losses = 1 + 0.1 * rng.random((2, 1, 50))
    autoencoder_losses = autoencoder_losses - 0.3
    autoencoder_losses[0, plan.test_indices == 7] = 50
    attribution = Attribution.from_losses(
        x, plan, {"PCA": pca_losses, "autoencoder": autoencoder_losses}, np.array([0.1, -0.8])
    )
    assert "columns 1 (-0.80) and 0 (+0.10), and from rows 7 (-0.98)" in attribution.text
    assert attribution.text.endswith("the verdict becomes “better”.")


def test_attribution_is_empty_for_identical_models():
    x = np.random.default_rng(0).normal(size=(50, 2))
    losses_by_model = dict.fromkeys(["PCA", "autoencoder"], x[None, :, 0] ** 2)
    assert (
        Attribution.from_losses(
            x, make_cross_validation_plan(x, 0), losses_by_model, np.zeros(2)
        ).text
        == ""
    )


@pytest.mark.parametrize(
    ("surrogate_improvement", "expected_has_structure"), [(3.1, True), (3.3, False)]
)
def test_surrogate_test_compares_fractions_with_both_margins(
    surrogate_improvement, expected_has_structure
):
    surrogate_test = SurrogateTest.from_improvements(
        Gain(0.7, 0, 0, 0.04), 2, Gain(surrogate_improvement, 0, 0, 0.1), 10
    )
    assert (surrogate_test.table_share, surrogate_test.margin) == pytest.approx((0.35, 0.03))
    assert surrogate_test.structure == expected_has_structure
