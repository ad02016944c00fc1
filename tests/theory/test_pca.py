from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from aebook.data.points import CROSS, FOUR_POINTS, HELD_OUT, TRAINING
from aebook.theory import losses, pca
from aebook.theory.arrays import exact

seed_strategy = st.integers(0, 10**6)


def is_equal_exact_array(array, expected):
    return array.dtype == object and array.tolist() == exact(expected).tolist()


def test_fit_is_exact_on_parabola():
    one_component_pca = pca.fit(TRAINING, 1)
    assert is_equal_exact_array(pca.covariance(TRAINING), [["1/2", 0], [0, "7/40"]])
    assert is_equal_exact_array(one_component_pca.mean, [0, "1/2"])
    assert is_equal_exact_array(one_component_pca.encode(TRAINING), TRAINING[:, :1])
    assert is_equal_exact_array(one_component_pca.projector, [[1, 0], [0, 0]])
    assert one_component_pca.minimum == Fraction(7, 40)
    assert losses.mse(HELD_OUT, one_component_pca.reconstruct(HELD_OUT)) == Fraction(25, 512)


def test_spectrum_orders_axes_and_fixes_signs():
    variances, axes = pca.spectrum(pca.covariance(FOUR_POINTS))
    assert is_equal_exact_array(variances, [9, 4, 1])
    assert is_equal_exact_array(3 * axes.T, [[1, 2, 2], [2, 1, -2], [2, -2, 1]])


@pytest.mark.parametrize(("m", "expected_min_loss"), [(0, 14), (1, 5), (2, 1), (3, 0)])
def test_minimum_equals_loss_at_every_code_size(m, expected_min_loss):
    pca_model = pca.fit(FOUR_POINTS, m)
    assert pca_model.minimum == expected_min_loss
    assert losses.mean_sse(FOUR_POINTS, pca_model.reconstruct(FOUR_POINTS)) == expected_min_loss


@given(seed_strategy, st.integers(1, 4))
def test_fit_matches_scikit_learn(seed, m):
    rng = np.random.default_rng(seed)
    x, new_points = rng.normal(3, [1, 2, 3, 4], (12, 4)), rng.normal(size=(3, 4))
    fitted_pca, reference_pca = pca.fit(x, m), PCA(m).fit(x)
    assert_allclose(pca.covariance(x), np.cov(x.T, bias=True))
    assert_allclose(fitted_pca.variances[:m], reference_pca.explained_variance_ * 11 / 12)
    assert_allclose(fitted_pca.encode(new_points), reference_pca.transform(new_points), atol=1e-8)
    assert_allclose(
        fitted_pca.reconstruct(new_points),
        reference_pca.inverse_transform(reference_pca.transform(new_points)),
    )
    assert_allclose(
        fitted_pca.projector, reference_pca.components_.T @ reference_pca.components_, atol=1e-9
    )


@given(seed_strategy)
def test_fit_beats_perturbed_linear_autoencoders(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(9, 4))
    optimal_pca = pca.fit(x, 2)
    E, D = (
        optimal_pca.axes.T + rng.normal(0, 0.01, (2, 4)),
        optimal_pca.axes + rng.normal(0, 0.01, (4, 2)),
    )
    excess_loss = (
        losses.mean_sse(x, (x - optimal_pca.mean) @ E.T @ D.T + optimal_pca.mean)
        - optimal_pca.minimum
    )
    assert 0 < excess_loss < 0.05


@pytest.mark.parametrize("x", [CROSS, CROSS.astype(float)])
def test_spectrum_is_orthonormal_for_tied_eigenvalues(x):
    pca_model = pca.fit(x, 2)
    assert pca_model.variances.tolist() == [0.5, 0.5]
    assert (pca_model.axes.T @ pca_model.axes).tolist() == [[1, 0], [0, 1]]


def test_spectrum_keeps_solver_order_for_ties():
    S = np.diag(np.repeat([1.0, 2.0], 20))
    ascending_axes = np.abs(np.linalg.eigh(S).eigenvectors)
    assert_allclose(pca.spectrum(S)[1], np.roll(ascending_axes, 20, axis=1))


@given(seed_strategy)
def test_fit_has_no_negative_variance_with_few_points(seed):
    x = np.random.default_rng(seed).normal(size=(3, 7))
    pca_model = pca.fit(x, 2)
    assert pca_model.variances.min() >= 0
    assert pca_model.minimum < 1e-12
    assert_allclose(pca_model.reconstruct(x), x, atol=1e-9)


def test_fit_reconstructs_constant_data_as_mean():
    pca_model = pca.fit([[2, 3], [2, 3]], 1)
    assert pca_model.minimum == 0
    assert pca_model.reconstruct(np.array([[2, 3]])).tolist() == [[2, 3]]


@pytest.mark.parametrize("m", [-1, 3])
def test_fit_rejects_code_size_out_of_range(m):
    with pytest.raises(ValueError, match=f"between 0 and d = 2; got {m}$"):
        pca.fit(TRAINING, m)


@pytest.mark.parametrize("matrix_scale", [1e-12, 1, 1e12])
def test_spectrum_checks_symmetry_with_relative_tolerance(matrix_scale):
    assert_allclose(
        pca.spectrum(matrix_scale * np.array([[2, 1], [1 + 1e-9, 2]]))[0],
        [3 * matrix_scale, matrix_scale],
    )
    with pytest.raises(ValueError, match="symmetric"):
        pca.spectrum(matrix_scale * np.array([[2, 1], [1 + 3e-9, 2]]))


def test_spectrum_rejects_non_square_matrix():
    with pytest.raises(ValueError, match=r"^expected a symmetric matrix$"):
        pca.spectrum(np.ones((2, 3)))


@pytest.mark.parametrize("S", [[[2, 1], [1, 2]], [[2, 1], [1, 1]]])
def test_spectrum_returns_floats_for_irrational_axes(S):
    eigenvalues, eigenvectors = pca.spectrum(exact(S))
    assert eigenvalues.dtype == eigenvectors.dtype == float
    assert eigenvectors * eigenvalues @ eigenvectors.T == pytest.approx(exact(S).astype(float))


def test_leading_equals_fit_with_fewer_components():
    full_pca = pca.fit(FOUR_POINTS, 3)
    for m in range(4):
        assert full_pca.leading(m).minimum == [14, 5, 1, 0][m]
        assert (full_pca.leading(m).projector == pca.fit(FOUR_POINTS, m).projector).all()
        assert (full_pca.leading(m).mean == 0).all()
    for m in (-1, 4):
        with pytest.raises(ValueError, match=f"^m must be between 0 and 3; got {m}$"):
            full_pca.leading(m)
