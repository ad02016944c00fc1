import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from aebook.data.clouds import cloud
from aebook.evaluation.harness import ScoringSet, evaluate, fit_models_and_compute_row_sse
from aebook.theory import pca

TRAINING, HELD_OUT = np.split(cloud(60, 4, np.random.default_rng(0)), [40])


def fit_sklearn_pca_reconstructor(rows):
    reference_pca = PCA(2).fit(rows)
    return lambda x: reference_pca.inverse_transform(reference_pca.transform(x))


def test_evaluate_scores_model_function_and_stack_alike():
    fit_functions_by_name = {
        "model": lambda rows: pca.fit(rows, 2),
        "function": fit_sklearn_pca_reconstructor,
        "stack": lambda rows: lambda x: np.stack([fit_sklearn_pca_reconstructor(rows)(x), 0 * x]),
    }
    evaluation_result = evaluate(fit_functions_by_name, TRAINING, HELD_OUT)
    expected_mse = np.square(fit_sklearn_pca_reconstructor(TRAINING)(HELD_OUT) - HELD_OUT).mean()
    assert evaluation_result.mse["model"] == pytest.approx([expected_mse])
    assert evaluation_result.mse["function"] == pytest.approx([expected_mse])
    assert evaluation_result.mse["stack"] == pytest.approx(
        [expected_mse, np.square(HELD_OUT).mean()]
    )


def test_evaluate_scores_inputs_against_targets():
    evaluation_result = evaluate(
        {"copy": lambda rows: lambda x: x}, TRAINING, HELD_OUT, HELD_OUT + 2
    )
    assert evaluation_result.mse["copy"] == pytest.approx([4])


def test_scores_gain_matches_paired_t_test():
    fit_functions_by_name = {
        "mean": lambda rows: pca.fit(rows, 0),
        "PCA": fit_sklearn_pca_reconstructor,
    }
    evaluation_result = evaluate(fit_functions_by_name, TRAINING, HELD_OUT)
    improvement = evaluation_result.gain("PCA", over="mean")
    expected_interval = stats.ttest_rel(
        evaluation_result.rows["mean"][0], evaluation_result.rows["PCA"][0]
    ).confidence_interval()
    assert (
        improvement.mean - improvement.margin,
        improvement.mean + improvement.margin,
    ) == pytest.approx(expected_interval)


def test_evaluate_returns_fitted_models():
    x = np.array([[0.0, 1], [2, 5]])
    evaluation_result = evaluate({"mean": lambda rows: pca.fit(rows, 0)}, x, x + 1)
    assert evaluation_result.models["mean"].mean.tolist() == [1, 3]


def test_fit_and_score_fits_once_and_scores_every_set():
    received_training_sets = []

    def record_rows_and_return_stub_models(rows):
        received_training_sets.append(rows)
        return {"zero": np.zeros_like, ("copy", 2): lambda x: np.stack([x, x])}

    x = np.array([[3.0, 4.0]])
    scoring_sets = {"plain": ScoringSet(x), "scaled": ScoringSet(x, x + 2, np.array([1, 2]))}
    models_by_key, sse_by_set = fit_models_and_compute_row_sse(
        record_rows_and_return_stub_models, TRAINING, scoring_sets
    )
    np.testing.assert_equal(received_training_sets, [TRAINING])
    assert list(models_by_key) == ["zero", ("copy", 2)]
    assert [row_sse.tolist() for row_sse in sse_by_set["plain"].values()] == [[[25]], [[0], [0]]]
    assert [row_sse.tolist() for row_sse in sse_by_set["scaled"].values()] == [[[13]], [[5], [5]]]
