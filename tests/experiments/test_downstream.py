import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from aebook.data.splits import Labelled, split
from aebook.experiments import downstream
from aebook.nets import probes
from aebook.theory import losses
from aebook.theory.gains import Gain

pytestmark = pytest.mark.slow

SEEDS, STEP_COUNT = range(2), 40
fit_probe = probes.fit  # the tests replace `probes.fit` with a recorder


@pytest.fixture(scope="module")
def labelled_data():
    rng = np.random.default_rng(0)
    t = rng.uniform(-1, 1, 300)
    x = np.column_stack([t, t**2, t**3 / 2, 0 * t]) + 0.05 * rng.standard_normal((300, 4)) + 2
    return Labelled(split(x), split(np.digitize(t, [-0.3, 0.3])))


def install_probe_fit_spy(monkeypatch):
    """Return two lists that collect the arguments and the result of each call of `probes.fit`."""
    fit_call_args, fitted_probes = [], []

    def fit_and_record(*args):
        fit_call_args.append(args)
        fitted_probes.append(fit_probe(*args))
        return fitted_probes[-1]

    monkeypatch.setattr(probes, "fit", fit_and_record)
    return fit_call_args, fitted_probes


def collect_fitted_state_and_test_scores(labelled_data, monkeypatch):
    """Return every fitted parameter and hyperparameter, and the test scores."""
    _, fitted_probes = install_probe_fit_spy(monkeypatch)
    encoders = downstream.fit_encoders(labelled_data.x, 1, SEEDS, STEP_COUNT)
    test_scores = []
    for codes in encoders.codes.values():
        test_scores.append(
            downstream.compute_linear_probe_errors(codes, labelled_data.y).mean(axis=1)
        )
        test_scores.append(
            downstream.compute_linear_probe_errors(codes, labelled_data.y, 3, 2).mean(axis=1)
        )
    denoisers = downstream.fit_denoisers(labelled_data.x, 0.3, 1, SEEDS, STEP_COUNT)
    detectors, detection_scores = downstream.fit_detectors_and_score_unseen_classes(
        labelled_data, [0, 1], 1, SEEDS, STEP_COUNT
    )
    test_scores += [detection_scores.compute_auc(method) for method in detection_scores.normal]

    fitted_state = [
        pickle.dumps((encoders.same_size_pca, encoders.error_matched_pca)),
        pickle.dumps((detectors.pca_model, detectors.training)),
        pickle.dumps((denoisers.mean, denoisers.wiener_filter, denoisers.low_rank_filter)),
        pickle.dumps(fitted_probes),
    ]
    for model in (encoders.autoencoder, denoisers.autoencoder, detectors.autoencoder):
        fitted_state.append([tensor.tolist() for tensor in model.network.state_dict().values()])
        fitted_state.append(pickle.dumps((model.frame, model.unit, model.kept_step)))
    return fitted_state, np.concatenate(test_scores)


def test_experiments_use_test_rows_for_scores_only(labelled_data, monkeypatch):
    rng = np.random.default_rng(1)
    data_with_other_test_rows = Labelled(
        labelled_data.x._replace(test=rng.normal(2, 3, (41, 4))),
        labelled_data.y._replace(test=rng.integers(3, size=41)),
    )
    fitted_state, test_scores = collect_fitted_state_and_test_scores(labelled_data, monkeypatch)
    other_fitted_state, other_test_scores = collect_fitted_state_and_test_scores(
        data_with_other_test_rows, monkeypatch
    )
    assert other_fitted_state == fitted_state
    assert (test_scores != other_test_scores).all()


def test_fit_encoders_sizes_error_matched_pca_on_validation_rows(labelled_data):
    encoders, x_test = (
        downstream.fit_encoders(labelled_data.x, 1, SEEDS, STEP_COUNT),
        labelled_data.x.test,
    )
    assert encoders.same_size_pca.axes.shape[1] == 1
    assert encoders.error_matched_pca.axes.shape[1] == 2
    assert encoders.codes["autoencoder"][1].test == pytest.approx(
        encoders.autoencoder.encode(x_test)[1]
    )
    assert encoders.codes["error-matched PCA"][0].test == pytest.approx(
        encoders.error_matched_pca.encode(x_test)
    )
    collinear_validation_rows = encoders.same_size_pca.reconstruct(labelled_data.x.validation)
    refitted_encoders = downstream.fit_encoders(
        labelled_data.x._replace(validation=collinear_validation_rows), 1, SEEDS, STEP_COUNT
    )
    assert refitted_encoders.error_matched_pca.axes.size < 8


def test_compute_linear_probe_errors_uses_only_the_sampled_labels(labelled_data, monkeypatch):
    fit_call_args, _ = install_probe_fit_spy(monkeypatch)
    doubled_x = labelled_data.x._make(2 * split_rows for split_rows in labelled_data.x)
    probe_errors = downstream.compute_linear_probe_errors(
        [labelled_data.x, doubled_x], labelled_data.y, 2, draw_count=3
    )
    downstream.compute_linear_probe_errors([labelled_data.x], labelled_data.y, 2, draw_count=2)
    for _, training_y, _, validation_y in fit_call_args:
        assert training_y.tolist() == validation_y.tolist() == [0, 0, 1, 1, 2, 2]
    assert fit_call_args[1][0] == pytest.approx(
        2 * fit_call_args[4][0]
    )  # the same draw, from the second code
    assert fit_call_args[0][0] != pytest.approx(fit_call_args[2][0])
    assert (
        probe_errors[1]
        == (fit_probe(*fit_call_args[1]).predict(doubled_x.test) != labelled_data.y.test)
    ).all()


def test_compute_linear_probe_errors_defaults_to_one_probe_with_every_label(labelled_data):
    x, y = labelled_data
    probe = probes.fit(x.training, y.training, x.validation, y.validation)
    expected_errors = [probe.losses(x.test, y.test).tolist()] * 2
    assert downstream.compute_linear_probe_errors([x] * 2, y).tolist() == expected_errors


def test_compute_knn_probe_errors_matches_a_majority_vote(labelled_data):
    x, y = labelled_data
    neighbour_labels = y.training[cdist(x.test, x.training).argsort(axis=1)[:, :5]]
    majority_labels = np.array([np.bincount(labels).argmax() for labels in neighbour_labels])
    assert (downstream.compute_knn_probe_errors([x], y, 5) == (majority_labels != y.test)).all()


def test_compute_improvement_ignores_noise_shared_by_paired_runs():
    shared_noise = np.random.default_rng(0).normal(size=(6, 1)) + np.zeros(20)
    improvement = downstream.compute_improvement_over_baseline(shared_noise + 0.1, shared_noise)
    assert (improvement.mean, improvement.verdict) == (pytest.approx(0.1), "better")


@pytest.mark.parametrize(
    ("mean_improvement", "expected_verdict"),
    [(2, "better"), (0.5, "unclear"), (-0.5, "unclear"), (-2, "worse")],
)
def test_significance_checks_agree_with_the_verdict(mean_improvement, expected_verdict):
    improvement = Gain(mean=mean_improvement, row_noise=0.5, seed_noise=0, margin=1)
    assert downstream.check_significant_improvement(improvement, "a over b").holds == (
        expected_verdict == "better"
    )
    assert downstream.check_no_significant_difference(improvement, "a and b").holds == (
        expected_verdict == "unclear"
    )


def test_compute_auc_improvement_has_the_standard_error_of_repeated_samples():
    rng = np.random.default_rng(0)

    def sample_paired_anomaly_scores(n, score_offset):
        shared_noise = rng.normal(size=(1, n))
        return {
            "autoencoder": shared_noise + score_offset,
            "pca": shared_noise + rng.normal(size=n) + score_offset,
        }

    repeated_scores = [
        downstream.NormalAndAnomalyScores(
            sample_paired_anomaly_scores(80, 0), sample_paired_anomaly_scores(40, 1)
        )
        for _ in range(300)
    ]
    improvements = [
        detection_scores.compute_auc_gain_over_baseline("pca")
        for detection_scores in repeated_scores
    ]
    expected_auc_difference = repeated_scores[0].compute_auc("autoencoder") - repeated_scores[
        0
    ].compute_auc("pca")
    assert improvements[0].mean == pytest.approx(expected_auc_difference)
    improvement_std = np.std([improvement.mean for improvement in improvements])
    standard_errors = [improvement.row_noise for improvement in improvements]
    assert np.mean(standard_errors) == pytest.approx(improvement_std, rel=0.15)


def test_fit_denoisers_gives_the_wiener_filter_of_ridge_regression(labelled_data):
    x_train, _, x_test = labelled_data.x
    denoisers = downstream.fit_denoisers(labelled_data.x, 0.3, 1, SEEDS, STEP_COUNT)
    x_noisy = x_test + 0.3 * np.random.default_rng(2).standard_normal(x_test.shape)
    ridge = Ridge(alpha=len(x_train) * 0.3**2).fit(x_train, x_train)
    outputs_by_method = {
        method: seed_outputs[0]
        for method, seed_outputs in denoisers.denoise_with_each_method(x_noisy).items()
    }
    mse_by_method = {
        method: row_mse.mean(axis=1)
        for method, row_mse in denoisers.compute_row_mse_by_method(x_test, x_noisy).items()
    }
    assert outputs_by_method["wiener"] == pytest.approx(ridge.predict(x_noisy))
    assert outputs_by_method["wiener clipped"] == pytest.approx(ridge.predict(x_noisy).clip(0, 1))
    assert (
        np.linalg.matrix_rank(outputs_by_method["low-rank wiener"] - denoisers.mean, tol=1e-9) == 1
    )
    assert mse_by_method["copy"] == pytest.approx(np.square(x_noisy - x_test).mean())
    assert (mse_by_method["autoencoder"] < mse_by_method["copy"]).all()


def test_detect_unseen_classes_excludes_them_from_the_fit_and_scores_them_as_anomalies(
    labelled_data,
):
    detectors, detection_scores = downstream.fit_detectors_and_score_unseen_classes(
        labelled_data, [0, 1], 1, SEEDS, STEP_COUNT
    )
    seen_class_rows, x_test = (
        labelled_data.x.training[labelled_data.y.training < 2],
        labelled_data.x.test,
    )
    assert detectors.autoencoder.frame.mean == pytest.approx(seen_class_rows.mean(axis=0))
    scores_by_method = {
        "autoencoder": losses.sse(x_test, detectors.autoencoder.reconstruct(x_test)),
        "pca": [losses.sse(x_test, detectors.pca_model.reconstruct(x_test))],
        "nearest": [cdist(x_test, seen_class_rows).min(axis=1)],
        "mean": [np.square(x_test - seen_class_rows.mean(axis=0)).sum(axis=1)],
    }
    for method, seed_scores in scores_by_method.items():
        expected_auc = [roc_auc_score(labelled_data.y.test == 2, scores) for scores in seed_scores]
        assert detection_scores.compute_auc(method) == pytest.approx(expected_auc)
