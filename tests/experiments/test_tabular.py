import numpy as np
import pytest
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from aebook.experiments import tabular

X_TRAIN, X_TEST = np.random.default_rng(0).normal(size=(2, 30, 3)) @ np.tri(3)


def test_inject_anomalies_corrupts_each_row_once_in_each_column():
    anomalies_by_kind = tabular.make_swapped_and_shifted_anomalies(
        X_TEST, np.random.default_rng(0), shift=2
    )
    for anomalous_rows in anomalies_by_kind.values():
        assert ((anomalous_rows.reshape(3, 30, 3) != X_TEST) == np.eye(3)[:, None]).all()
    for column_index in range(3):
        assert np.isin(anomalies_by_kind["swapped"][:, column_index], X_TEST[:, column_index]).all()
    assert abs(anomalies_by_kind["shifted"].reshape(3, 30, 3) - X_TEST).sum(
        axis=2
    ) == pytest.approx(2)


def test_make_baseline_detectors_agrees_with_scikit_learn():
    pca_model = PCA(1).fit(X_TRAIN)
    expected_scores_by_detector = {
        "PCA": np.square(pca_model.inverse_transform(pca_model.transform(X_TEST)) - X_TEST).sum(
            axis=1
        ),
        "Mahalanobis": np.sqrt(EmpiricalCovariance().fit(X_TRAIN).mahalanobis(X_TEST)),
        "nearest row": NearestNeighbors().fit(X_TRAIN).kneighbors(X_TEST)[0][:, 0],
        "largest entry": np.linalg.norm(X_TEST - pca_model.mean_, np.inf, axis=1),
    }
    for detector_name, score_rows in tabular.fit_baseline_anomaly_score_functions(
        X_TRAIN, 1
    ).items():
        assert score_rows(X_TEST) == pytest.approx(expected_scores_by_detector[detector_name])
