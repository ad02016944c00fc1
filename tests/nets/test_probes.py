import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from aebook.nets import probes


class RidgeCovariance:
    def __init__(self, strength):
        self.strength = strength

    def fit(self, z):
        self.covariance_ = np.cov(z.T, bias=True) + self.strength * np.eye(z.shape[1])


def compute_column_and_shared_stds(z):
    return z.std(axis=0), np.sqrt(z.var(axis=0).mean())


@pytest.mark.parametrize("m", [3, 60])
@pytest.mark.parametrize("seed", range(3))
def test_fit_selects_best_ridge_regressor(m, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(70, m)) * rng.uniform(0.1, 9, m) + 5
    y = z[:, 0] + rng.normal(size=70)
    candidate_predictions = [
        Ridge(40 * ridge_strength)
        .fit(z[:40] / column_scales, y[:40])
        .predict(z[40:] / column_scales)
        for column_scales in compute_column_and_shared_stds(z[:40])
        for ridge_strength in probes.RIDGE_STRENGTHS
    ]
    validation_errors = ((candidate_predictions - y[40:]) ** 2).mean(axis=1)
    probe = probes.fit(z[:40], y[:40], z[40:], y[40:])
    assert probe.predict(z[40:]) == pytest.approx(candidate_predictions[validation_errors.argmin()])
    assert probe.error(z[40:], y[40:]) == pytest.approx(validation_errors.min())


@pytest.mark.parametrize("m", [3, 60])
@pytest.mark.parametrize("seed", range(3))
def test_fit_selects_best_discriminant_with_brier_tie_break(m, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, 70, p=[0.5, 0.3, 0.2])
    z = (rng.normal(size=(70, m)) + 3 * np.eye(3, m)[y]) * rng.uniform(0.1, 9, m)
    candidate_results = []
    for column_scales in compute_column_and_shared_stds(z[:40]):
        for ridge_strength in probes.RIDGE_STRENGTHS:
            reference_classifier = LinearDiscriminantAnalysis(
                "lsqr", covariance_estimator=RidgeCovariance(ridge_strength)
            )
            scaled_codes = (z - z[:40].mean(axis=0)) / column_scales
            class_probabilities = reference_classifier.fit(scaled_codes[:40], y[:40]).predict_proba(
                scaled_codes[40:]
            )
            brier_score = ((class_probabilities - np.eye(3)[y[40:]]) ** 2).sum()
            candidate_results.append(
                (
                    (class_probabilities.argmax(axis=1) != y[40:]).mean(),
                    brier_score,
                    ridge_strength,
                    class_probabilities,
                )
            )
    min_error_rate, _, ridge_strength, class_probabilities = min(
        candidate_results, key=lambda candidate_result: candidate_result[:2]
    )
    probe = probes.fit(z[:40], y[:40], z[40:], y[40:])
    assert (probe.error(z[40:], y[40:]), probe.strength) == (min_error_rate, ridge_strength)
    assert (probe.predict(z[40:]) == class_probabilities.argmax(axis=1)).all()


def test_fit_on_constant_code_predicts_majority_or_mean():
    z = np.full((4, 2), 0.1)
    assert probes.fit(z, list("abbb"), z, list("aaaa")).predict(z).tolist() == list("bbbb")
    assert probes.fit(z, [0.5, 1, 2, 4.5], z, [0] * 4).predict(z) == pytest.approx([2] * 4)


def test_fit_accepts_one_row_per_class_and_unseen_class():
    probe = probes.fit([[0], [5], [9]], list("abc"), [[1], [7.5]], list("az"))
    assert probe.losses(np.array([[1], [5], [8]]), list("abz")).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("y", "expected_is_regression"),
    [
        (list(range(20)), False),
        (list(range(21)), True),
        ([0.0, 1.0], False),
        ([0.5, 1.0], True),
        ([True, False], False),
        ([str(class_number) for class_number in range(30)], False),
        (pd.Series(["a", "b"], dtype="category"), False),
        (pd.Series([1, 2], dtype="Int64"), False),
        (pd.DataFrame({"price": [1.5, 2]}), True),
        (["a", 1], False),
    ],
)
def test_is_regression_target_distinguishes_classes(y, expected_is_regression):
    labels = probes.validate_labels(y, len(y))
    assert labels.shape == (len(y),)
    assert probes.is_regression_target(labels) is expected_is_regression


@pytest.mark.parametrize(
    "y",
    [["a", np.nan], [1, None], np.array([1, np.inf]), [1, 1e60], pd.array([1, None]), [1, 2j]],
)
def test_validate_labels_names_invalid_row(y):
    with pytest.raises(ValueError, match="the label of row 1 is"):
        probes.validate_labels(y, 2)
