from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from aebook.data.points import FOUR_POINTS
from aebook.theory import contraction, linear, pca
from aebook.theory.arrays import exact

S = pca.covariance(FOUR_POINTS)


def test_compute_tied_map_matches_worked_example():
    _, axes = pca.spectrum(S)
    rank_two_map = axes.T @ contraction.compute_optimal_tied_contractive_map(S, 1, 2) @ axes
    assert (rank_two_map == np.diag(exact(["17/18", "7/8", 0]))).all()
    full_rank_map = axes.T @ contraction.compute_optimal_tied_contractive_map(S, 1) @ axes
    assert (full_rank_map == np.diag(exact(["17/18", "7/8", "1/2"]))).all()
    assert contraction.compute_min_tied_contractive_objective(S, 1, 2) == Fraction(419, 144)
    assert contraction.compute_min_tied_contractive_objective(S, 1) == Fraction(383, 144)


def test_compute_tied_gains_are_zero_for_variances_up_to_half_gamma():
    assert list(contraction.compute_optimal_tied_contractive_gains(exact([4, 2, 1, 0]), 4)) == [
        Fraction(1, 2),
        0,
        0,
        0,
    ]


@given(
    st.lists(st.sampled_from([0, 0.2, 1, 3]), min_size=3, max_size=3),
    st.sampled_from([0.1, 0.7, 4]),
    st.integers(1, 3),
)
def test_compute_tied_minimum_matches_numerical_optimiser(variances, gamma, m):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((3, 3)))[0]
    S = axes * variances @ axes.T

    def compute_tied_contractive_loss(E):
        E = E.reshape(m, 3)
        return linear.loss(E, E.T, S) + gamma * (E**2).sum()

    optimiser_result = minimize(compute_tied_contractive_loss, rng.standard_normal(3 * m))
    assert contraction.compute_min_tied_contractive_objective(S, gamma, m) == pytest.approx(
        optimiser_result.fun, abs=1e-6
    )
    W = contraction.compute_optimal_tied_contractive_map(S, gamma, m)
    assert linear.loss(W, np.eye(3), S) + gamma * np.trace(W) == pytest.approx(
        optimiser_result.fun, abs=1e-6
    )


@pytest.mark.parametrize("gamma", [0, -1, np.inf, np.nan])
def test_compute_tied_gains_rejects_invalid_gamma(gamma):
    with pytest.raises(ValueError, match="gamma must be positive and finite"):
        contraction.compute_optimal_tied_contractive_gains(np.ones(2), gamma)
