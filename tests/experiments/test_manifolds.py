import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.data.splits import Split
from aebook.data.surfaces import ROLL_START_ANGLE, map_to_swiss_roll
from aebook.experiments import manifolds

PLANE_POINTS = np.random.default_rng(0).uniform(-1, 1, (180, 2)) @ [[2, 0, 1], [0, 1, 0]]


def test_compute_wrong_turn_fractions_counts_jumps_of_a_whole_turn():
    angles = ROLL_START_ANGLE + np.array([0.2, 0.4, 0.6, 0.8])
    x = map_to_swiss_roll(angles, np.zeros(4))
    x_hat = map_to_swiss_roll(angles + np.array([0, 0.5, 1, 2 * np.pi]), np.zeros(4))
    assert_allclose(manifolds.compute_wrong_roll_layer_fractions(x, x_hat[None]), [0.25])


def test_estimate_dimensions_finds_two_for_a_plane():
    dimension_estimates = manifolds.estimate_dimension_by_pca_and_two_nn(
        PLANE_POINTS, 0.95, 1, np.random.default_rng(1)
    )
    assert (dimension_estimates.column_count, dimension_estimates.pca_axis_count) == (3, 2)
    assert_allclose(
        [dimension_estimates.two_nn, *dimension_estimates.surrogate_two_nn], 2, atol=0.5
    )


def test_measure_circle_gains_of_radial_projection_are_one_and_zero():
    def project_onto_circle(y):
        return (y / np.linalg.norm(y, axis=-1, keepdims=True))[None]

    tangent_and_normal_gains = manifolds.measure_tangent_and_normal_gains(
        project_onto_circle, np.array([0.3, 2, 4])
    )
    assert_allclose(tangent_and_normal_gains, [[1], [0]], atol=1e-6)


def test_make_embedding_table_averages_runs_and_marks_missing_metrics():
    embedding_result = manifolds.EmbeddingResult(
        None, np.array([0, 1]), np.ones(2), np.array([2, 4]), None
    )
    assert manifolds.make_embedding_metrics_table({"Isomap": embedding_result}) == {
        "Method": ["Isomap"],
        "Neighbours": [0.5],
        "Distances": [1],
        "MSE, k-NN": [3],
        "MSE, decoder": ["none"],
    }


@pytest.mark.slow
def test_compare_embeddings_scores_test_rows_without_fitting_them():
    x = Split(PLANE_POINTS[:100], PLANE_POINTS[100:140], PLANE_POINTS[140:])
    results_by_method, _ = manifolds.fit_and_score_embedding_methods(x, x.training, [0], steps=4)
    shifted_x = x._replace(test=x.test + 9)
    shifted_by_method, _ = manifolds.fit_and_score_embedding_methods(
        shifted_x, x.training, [0], steps=4
    )
    for method, embedding_result in results_by_method.items():
        assert_allclose(embedding_result.codes, shifted_by_method[method].codes, atol=1e-9)
        assert (
            embedding_result.knn_mse is None
            or embedding_result.knn_mse < shifted_by_method[method].knn_mse
        )
    _, neighbour_recall, distance_correlation, _, decoder_mse = results_by_method["PCA"]
    assert_allclose(
        [neighbour_recall, distance_correlation, decoder_mse], [[1], [1], [0]], atol=1e-12
    )


@pytest.mark.slow
def test_train_from_embedding_keeps_the_initial_embedding():
    embedding = PLANE_POINTS[:, [1, 0]] * [-1, 1]
    model = manifolds.pretrain_on_embedding_and_fine_tune(PLANE_POINTS, embedding, [0], steps=200)
    (codes,) = model.codes(PLANE_POINTS)
    assert np.corrcoef(codes.T, embedding.T).diagonal(2).min() > 0.98


@pytest.mark.slow
def test_train_denoisers_reaches_the_wiener_gain_at_each_noise_level():
    x = np.random.default_rng(1).standard_normal((4000, 1))
    denoisers = manifolds.train_denoiser_per_sigma_and_seed(x, [0.5, 2], [0], steps=300)
    outputs_at_minus_one, outputs_at_plus_one = denoisers.reconstruct([[-1], [1]])[..., 0].T
    assert_allclose((outputs_at_plus_one - outputs_at_minus_one) / 2, [0.8, 0.2], atol=0.04)
