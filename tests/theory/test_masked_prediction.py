import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from aebook.data.points import FOUR_POINTS
from aebook.theory import masked_prediction, pca
from aebook.theory.arrays import exact
from aebook.theory.patches import make_ar1_covariance


def test_compute_leave_one_out_predictor_matches_worked_example():
    W, prediction_mse = masked_prediction.compute_leave_one_out_matrix_and_mses(
        pca.covariance(FOUR_POINTS)
    )
    assert list(prediction_mse) == list(exact(["81/46", "324/169", "81/22"]))
    assert list(((FOUR_POINTS @ W.T - FOUR_POINTS) ** 2).mean(axis=0)) == list(prediction_mse)
    assert not W.diagonal().any()


def test_compute_leave_one_out_predictor_matches_regression():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((30, 5)) @ rng.standard_normal((5, 5))
    W, prediction_mse = masked_prediction.compute_leave_one_out_matrix_and_mses(pca.covariance(x))
    for j, target_column in enumerate(x.T):
        other_columns = np.delete(x, j, axis=1)
        reference_regression = LinearRegression().fit(other_columns, target_column)
        assert_allclose(W[j], np.insert(reference_regression.coef_, j, 0), atol=1e-9)
        assert prediction_mse[j] == pytest.approx(
            np.mean((reference_regression.predict(other_columns) - target_column) ** 2)
        )


@pytest.mark.parametrize(("gap_distance", "expected_mse"), [(1, 0.104972), (4, 0.398145)])
def test_compute_ar1_gap_error_matches_conditional_variance(gap_distance, expected_mse):
    S, is_visible = make_ar1_covariance(15, 0.9), abs(np.arange(15) - 7) >= gap_distance
    explained_variance = S[7, is_visible] @ np.linalg.solve(
        S[is_visible][:, is_visible], S[7, is_visible]
    )
    assert masked_prediction.compute_ar1_gap_midpoint_mse(0.9, gap_distance) == pytest.approx(
        1 - explained_variance
    )
    assert masked_prediction.compute_ar1_gap_midpoint_mse(0.9, gap_distance) == pytest.approx(
        expected_mse, abs=5e-7
    )
