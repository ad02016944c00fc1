from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import FOUR_POINTS
from aebook.theory import linear, pca
from aebook.theory.arrays import exact

S = pca.covariance(FOUR_POINTS)
dimension_strategy = st.integers(1, 4)


def test_compute_eigenpairs_is_exact_for_fractions():
    variances, axes = linear.compute_leading_eigenpairs(S, 2)
    assert variances.tolist() == [9, 4]
    assert (3 * axes.T).tolist() == [[1, 2, 2], [2, 1, -2]]
    assert [len(linear.compute_leading_eigenpairs(S, m)[0]) for m in (None, 0, 3)] == [3, 0, 3]


def test_compute_eigenpairs_clips_rounding_and_rejects_negative_eigenvalue():
    assert linear.compute_leading_eigenpairs(np.diag([1e6, 1, -1e-9 * 1e6]))[0].tolist() == [
        1e6,
        1,
        0,
    ]
    assert linear.compute_leading_eigenpairs(np.zeros((1, 1)))[0].tolist() == [0]
    with pytest.raises(ValueError, match=r"^S is not a covariance: it has the eigenvalue -0.0015$"):
        linear.compute_leading_eigenpairs(np.diag([1e6, 1, -1.5e-3]))


@pytest.mark.parametrize("m", [-1, 4])
def test_compute_eigenpairs_rejects_code_size_out_of_range(m):
    with pytest.raises(ValueError, match=f"between 0 and d = 3; got {m}"):
        linear.compute_leading_eigenpairs(np.eye(3), m)


@given(dimension_strategy, dimension_strategy, dimension_strategy, st.integers(0, 99))
def test_loss_matches_mean_sse_of_stacked_models(n, d, m, seed):
    rng = np.random.default_rng(seed)
    x, E, D = rng.normal(size=(n, d)), rng.normal(size=(2, m, d)), rng.normal(size=(2, d, m))
    expected_losses = [
        np.mean([np.sum((D[model_index] @ E[model_index] @ point - point) ** 2) for point in x])
        for model_index in range(2)
    ]
    assert linear.loss(E, D, x.T @ x / n) == pytest.approx(expected_losses)


def test_loss_is_exact_for_fractions():
    E, D = exact([[1, 0, 5]]), exact([[1], [0], [0]])
    assert linear.loss(E, D, np.diag(exact([2, "1/2", 0]))) == Fraction(1, 2)


def test_gradient_matches_sympy():
    E, D = sympy.symarray("e", (2, 3)), sympy.symarray("d", (3, 2))
    symbolic_loss = ((FOUR_POINTS @ E.T @ D.T - FOUR_POINTS) ** 2).sum() / 4
    for weight_matrix, gradient_matrix in zip((E, D), linear.gradient(E, D, S), strict=True):
        assert gradient_matrix.shape == weight_matrix.shape
        for weight, derivative in zip(weight_matrix.flat, gradient_matrix.flat, strict=True):
            assert sympy.expand(symbolic_loss.diff(weight) - derivative) == 0


@pytest.mark.parametrize(
    "argument_shapes", [[(3,), (3,), (3, 3)], [(2, 3), (3, 1), (3, 3)], [(2, 3), (3, 2), (2, 2)]]
)
def test_loss_reports_mismatched_shapes(argument_shapes):
    with pytest.raises(ValueError, match=r"^expected E \(m, d\)") as exception_info:
        linear.loss(*map(np.ones, argument_shapes))
    assert str(exception_info.value).endswith("got {}, {} and {}".format(*argument_shapes))


def test_gains_return_eigenvalues_of_stacked_maps():
    _, axes = linear.compute_leading_eigenpairs(S, 2)
    assert linear.gains(np.stack([S, S @ S]), axes).tolist() == [[9, 4], [81, 16]]
