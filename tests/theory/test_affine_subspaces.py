from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from aebook.data.points import CROSS, TRAINING
from aebook.theory import affine_subspaces, losses, pca

seed_strategy = st.integers(0, 10**6)


@given(seed_strategy, st.floats(-180, 180))
def test_project_onto_line_loses_orthogonal_variance(seed, angle_degrees):
    x = np.random.default_rng(seed).normal(2, 1, (6, 2))
    normal_vector = np.array(
        [-np.sin(angle_degrees * np.pi / 180), np.cos(angle_degrees * np.pi / 180)]
    )
    projections = affine_subspaces.project_onto_line_through_mean(x, angle_degrees)
    assert_allclose(losses.mean_sse(x, projections), np.var(x @ normal_vector))
    assert_allclose(projections @ normal_vector, x.mean(axis=0) @ normal_vector, atol=1e-12)


def test_project_onto_line_accepts_many_angles():
    projections = affine_subspaces.project_onto_line_through_mean(TRAINING, np.array([0, 90]))
    assert_allclose(losses.mean_sse(TRAINING.astype(float), projections), [7 / 40, 1 / 2])
    cross_projections = affine_subspaces.project_onto_line_through_mean(CROSS, np.arange(0, 180, 7))
    assert_allclose(losses.mean_sse(CROSS.astype(float), cross_projections), 1 / 2)


def test_project_onto_line_rejects_other_dimensions():
    with pytest.raises(ValueError, match="only in the plane; got d = 3"):
        affine_subspaces.project_onto_line_through_mean(np.ones((2, 3)), 0)


@given(seed_strategy, st.integers(1, 3))
def test_reconstruct_by_least_squares_matches_regression_and_never_beats_pca(seed, m):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(1, 1, (9, 4)), rng.normal(1, 1, (9, m))
    reconstruction = affine_subspaces.reconstruct_by_least_squares(z, x)
    assert_allclose(reconstruction, LinearRegression().fit(z, x).predict(z), atol=1e-10)
    assert losses.mean_sse(x, reconstruction) >= pca.fit(x, m).minimum


def test_reconstruct_by_least_squares_is_exact_for_rank_deficient_codes():
    t = TRAINING[:, :1]
    reconstruction = affine_subspaces.reconstruct_by_least_squares(
        np.hstack([t + 1, 2 * t]), TRAINING
    )
    assert losses.mean_sse(TRAINING, reconstruction) == Fraction(7, 40)


@pytest.mark.parametrize(("z_dtype", "x_dtype"), [(float, object), (object, float)])
def test_reconstruct_by_least_squares_returns_floats_for_mixed_input(z_dtype, x_dtype):
    reconstruction = affine_subspaces.reconstruct_by_least_squares(
        TRAINING[:, 1:].astype(z_dtype), TRAINING.astype(x_dtype)
    )
    assert reconstruction.dtype == float
    assert_allclose(reconstruction, TRAINING.astype(float) * [0, 1], atol=1e-12)


def test_reconstruct_by_least_squares_rejects_length_mismatch():
    with pytest.raises(ValueError, match="one code for each point; got 2 and 5"):
        affine_subspaces.reconstruct_by_least_squares([[0], [1]], TRAINING)


def test_reconstruct_by_least_squares_is_accurate_far_from_origin():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(9, 4)), rng.normal(size=(9, 2))
    offset_reconstruction = affine_subspaces.reconstruct_by_least_squares(z + 1e8, x + 1e8)
    assert_allclose(offset_reconstruction - 1e8, LinearRegression().fit(z, x).predict(z), atol=1e-6)
