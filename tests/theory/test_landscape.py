from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from aebook.data.points import FOUR_POINTS
from aebook.theory import landscape, linear, pca
from aebook.theory.arrays import exact

S = pca.covariance(FOUR_POINTS)
seed_strategy = st.integers(0, 99)
spectrum_strategy = st.lists(st.integers(0, 4), min_size=2, max_size=4)  # ties and zeros are common


def make_rotated_covariance(variances, rng):
    axes, _ = np.linalg.qr(rng.normal(size=(len(variances), len(variances))))
    return axes * variances @ axes.T


def test_compute_axis_overlaps_depends_only_on_span():
    stacked_decoders = [[[5, 0], [0, 0], [0, 0]], [[1, 2], [0, 0], [0, 0]]]
    assert landscape.compute_squared_axis_projections(stacked_decoders, S) == pytest.approx(
        np.array([[1, 4, 4]] * 2) / 9
    )
    assert landscape.compute_loss_with_optimal_encoder(stacked_decoders, S) == pytest.approx(
        [97 / 9] * 2
    )


@pytest.mark.parametrize("decoder_shape", [(3,), (2, 3)])
def test_compute_axis_overlaps_rejects_wrong_shape(decoder_shape):
    with pytest.raises(ValueError, match=r"^expected D of shape \(3, m\); got \("):
        landscape.compute_squared_axis_projections(np.ones(decoder_shape), S)


@given(st.integers(1, 5), st.integers(1, 4), st.integers(1, 4), seed_strategy)
def test_compute_best_encoder_loss_matches_least_squares(n, d, m, seed):
    rng = np.random.default_rng(seed)
    x, D = rng.normal(size=(d, n)), rng.normal(size=(d, m))
    residuals = x - D @ np.linalg.lstsq(D, x)[0]
    assert landscape.compute_loss_with_optimal_encoder(D, x @ x.T / n) == pytest.approx(
        (residuals**2).sum() / n, abs=1e-9
    )


@pytest.mark.parametrize(
    ("kept_axis_indices", "expected_loss", "negative_eigenvalue_count"),
    [([0], 5, 0), ([1], 10, 1), ([2], 13, 2), ([0, 1], 1, 0), ([0, 2], 4, 1), ([1, 2], 9, 2)],
)
def test_critical_point_matches_worked_examples(
    kept_axis_indices, expected_loss, negative_eigenvalue_count
):
    E, D = landscape.critical_point(S, kept_axis_indices)
    assert linear.loss(E, D, S) == expected_loss
    assert not np.append(*linear.gradient(E, D, S)).any()
    zero_eigenvalue_count = len(kept_axis_indices) ** 2
    expected_sign_counts = (
        negative_eigenvalue_count,
        zero_eigenvalue_count,
        6 * len(kept_axis_indices) - negative_eigenvalue_count - zero_eigenvalue_count,
    )
    assert landscape.count_eigenvalue_signs(landscape.hessian(E, D, S)) == expected_sign_counts


@pytest.mark.parametrize(("kept_axis_indices", "expected_loss"), [((), 14), ((0,), 5), ((2,), 13)])
def test_critical_point_with_unused_units_is_saddle(kept_axis_indices, expected_loss):
    E, D = landscape.critical_point(S, kept_axis_indices, m=2)
    assert (E.shape, D.shape) == ((2, 3), (3, 2))
    assert not np.shares_memory(E, D)
    assert linear.loss(E, D, S) == expected_loss
    assert landscape.count_eigenvalue_signs(landscape.hessian(E, D, S))[0] > 0


@pytest.mark.parametrize(
    "function_under_test",
    [landscape.critical_point, landscape.compute_critical_hessian_eigenvalues],
)
@pytest.mark.parametrize("kept_axis_indices", [[0, 0], [3], [-1]])
def test_critical_point_rejects_invalid_axis_indices(function_under_test, kept_axis_indices):
    with pytest.raises(ValueError, match=r"^expected distinct axes from 0 to 2; got \[-?\d"):
        function_under_test(np.eye(3), kept_axis_indices)


def test_critical_point_rejects_more_axes_than_units():
    with pytest.raises(ValueError, match=r"^a code of size 1 cannot keep 2 axes$"):
        landscape.critical_point(np.eye(3), [0, 1], m=1)


def test_hessian_matches_sympy():
    E, D = sympy.symarray("e", (2, 3)), sympy.symarray("d", (3, 2))
    symbolic_loss = sympy.Poly(((FOUR_POINTS @ E.T @ D.T - FOUR_POINTS) ** 2).sum() / 4)
    weight_symbols = np.append(E, D)
    expected_hessian = [
        [
            symbolic_loss.diff(column_weight).diff(row_weight).as_expr()
            for column_weight in weight_symbols
        ]
        for row_weight in weight_symbols
    ]
    assert sympy.Matrix(landscape.hessian(E, D, S) - expected_hessian).expand().is_zero_matrix


@given(spectrum_strategy, seed_strategy)
def test_compute_hessian_eigenvalues_matches_eigvalsh(variances, seed):
    covariance = make_rotated_covariance(variances, np.random.default_rng(seed))
    for kept_axis_indices in [(1,), *combinations(range(len(covariance)), 2)]:
        expected_eigenvalues = np.linalg.eigvalsh(
            landscape.hessian(*landscape.critical_point(covariance, kept_axis_indices), covariance)
        )
        assert landscape.compute_critical_hessian_eigenvalues(
            covariance, kept_axis_indices
        ) == pytest.approx(expected_eigenvalues, abs=1e-9)


def test_count_eigenvalue_signs_uses_relative_tolerance():
    tolerance = 1e-9 * 1e6
    assert landscape.count_eigenvalue_signs(
        np.diag([-1e6, -1.5 * tolerance, -tolerance, tolerance, 1.5 * tolerance])
    ) == (2, 2, 1)
    assert landscape.count_eigenvalue_signs(np.zeros((2, 2))) == (0, 2, 0)


@pytest.mark.parametrize("options", [{}, {"gamma": 0.5}])
def test_find_critical_point_reaches_several_axis_subsets(options):
    variances, axes = np.linalg.eigh(S.astype(float))
    expected_gains, axis_subsets = 1 - options.get("gamma", 0) / variances, set()
    for rng in map(np.random.default_rng, range(8)):
        initial_weights = rng.normal(size=(2, 3)), rng.normal(size=(3, 2))
        E, D = landscape.find_critical_point(*initial_weights, S, **options)
        W = axes.T @ D @ E @ axes
        is_axis_kept = np.diag(W) > 0.1
        assert np.abs(W - np.diag(is_axis_kept * expected_gains)).max() < 1e-10
        axis_subsets.add(tuple(is_axis_kept))
    assert len(axis_subsets) > 2


def test_find_critical_point_keeps_critical_start_and_reports_failure():
    E, D = landscape.find_critical_point([[1.0, 2]], [[3.0], [4]], np.zeros((2, 2)))
    assert np.append(E, D).tolist() == [1, 2, 3, 4]
    with pytest.raises(ArithmeticError, match=r"^found no critical point from this start$"):
        landscape.find_critical_point([[np.nan]], [[1.0]], [[1.0]])


@pytest.mark.parametrize(("covariance_scale", "gamma"), [(1e8, 0), (1, 20)])
def test_find_critical_point_handles_large_variances_and_decay(covariance_scale, gamma):
    covariance = covariance_scale * S.astype(float)
    for rng in map(np.random.default_rng, range(8)):
        E, D = landscape.find_critical_point(
            rng.normal(size=(1, 3)), rng.normal(size=(3, 1)), covariance, gamma
        )
        gradient = np.append(*linear.gradient(E, D, covariance)) + 2 * gamma * np.append(E, D)
        assert np.abs(gradient).max() < 1e-9 * covariance_scale


def test_find_critical_point_passes_true_jacobian_and_detects_stall(monkeypatch):
    def assert_jacobian_and_return_stalled(gradient_function, initial_weights, jac, **options):
        assert jac(initial_weights) == pytest.approx(
            optimize.approx_fprime(initial_weights, gradient_function), abs=1e-5
        )
        return optimize.OptimizeResult(x=initial_weights, fun=gradient_function(initial_weights))

    monkeypatch.setattr(optimize, "root", assert_jacobian_and_return_stalled)
    with pytest.raises(ArithmeticError, match="no critical point"):
        landscape.find_critical_point([[1e-7, 0]], [[0], [0]], np.diag([4, 1]), gamma=0.5)


def test_landscape_falls_back_to_floats_for_irrational_axes():
    covariance, D = exact([[2, 1], [1, 2]]), exact([[1], [0]])
    assert landscape.compute_squared_axis_projections(D, covariance) == pytest.approx([0.5, 0.5])
    assert landscape.compute_loss_with_optimal_encoder(D, covariance) == pytest.approx(2)
    assert landscape.compute_critical_hessian_eigenvalues(covariance, [0]) == pytest.approx(
        [0, 4 - 8**0.5, 4 + 8**0.5, 12]
    )


def test_hessian_is_exact_for_fractions():
    hessian_matrix = landscape.hessian(*landscape.critical_point(S, [1]), S)
    assert {type(entry) for entry in hessian_matrix.flat} == {Fraction}
