import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from aebook.data.points import HELD_OUT, TRAINING
from aebook.experiments import counterexamples
from aebook.nets.models import Linear

RECTANGLE_CORNERS = np.array([[2.0, 1], [2, -1], [-2, 1], [-2, -1]])


def test_find_collisions_is_orthogonal_to_the_weights_of_a_linear_encoder():
    model = Linear(2, 1, range(3))
    model.output_bias = torch.tensor([0.5, 0])
    collisions = counterexamples.find_antipodal_code_collisions(model)
    x = np.stack([np.cos(collisions.angles), np.sin(collisions.angles)], axis=-1)
    assert_allclose(x @ model.matrices()[0].mT, 0, atol=1e-12)
    assert_allclose(collisions.codes, 0, atol=1e-12)
    # Both points are reconstructed as (1/2, 0), so the one with x₁ < 0 has the larger SSE.
    assert_allclose(collisions.sse, 1.25 - x[..., 0])
    assert (x[:, 1, 0] < 0).all()


def test_score_sign_classifiers_tries_both_constants_and_both_signs():
    codes, labels = np.array([[2], [1], [-1]]), np.array([1, 1, -1])
    assert counterexamples.count_correct_per_sign_classifier(codes, labels) == [1, 0, 3, 2]


@pytest.mark.slow
def test_train_with_tilt_history_runs_from_the_initialisation_to_the_long_axis():
    _, tilt_degrees = counterexamples.train_with_tilt_history(RECTANGLE_CORNERS * [5, 1], range(2))
    x1_weights, x2_weights = Linear(2, 1, range(2)).matrices()[0][:, 0].T
    assert_allclose(np.tan(np.radians(tilt_degrees[0])), abs(x2_weights / x1_weights))
    assert (tilt_degrees[-1] < 1).all()


@pytest.mark.slow
def test_train_anomaly_detectors_learns_the_line_and_the_parabola():
    affine_model, quadratic_model = counterexamples.train_affine_and_quadratic_models(TRAINING, [0])
    x = HELD_OUT.astype(float)
    assert_allclose(affine_model.reconstruct(x)[0], x * [1, 0] + [0, 0.5], atol=1e-4)
    assert_allclose(quadratic_model.reconstruct(x)[0], x, atol=1e-4)


@pytest.mark.slow
def test_compute_scaled_tilts_switches_axis_when_height_exceeds_width():
    tilt_degrees = counterexamples.train_and_measure_tilts_per_scale(
        RECTANGLE_CORNERS / 3 + 5, np.array([1, 3]), range(3)
    )
    assert_allclose(tilt_degrees, [[0] * 3, [90] * 3], atol=0.1)
