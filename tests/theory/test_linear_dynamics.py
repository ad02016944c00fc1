from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from aebook.theory import linear, linear_dynamics

spectrum_strategy = st.lists(st.integers(0, 4), min_size=2, max_size=3)  # ties and zeros are common
EVALUATION_TIMES = np.linspace(0, 1, 5)


def integrate_gradient_flow(E, D, S):
    """E and D at each of EVALUATION_TIMES, from an ODE solver."""

    def unpack_weights(flat_weights):
        batch_shape = flat_weights.shape[:-1]
        return flat_weights[..., : E.size].reshape(*batch_shape, *E.shape), flat_weights[
            ..., E.size :
        ].reshape(*batch_shape, *D.shape)

    def compute_negative_gradient(_, flat_weights):
        return -np.append(*linear.gradient(*unpack_weights(flat_weights), S))

    ode_solution = solve_ivp(
        compute_negative_gradient,
        (0, 1),
        np.append(E, D),
        "DOP853",
        EVALUATION_TIMES,
        rtol=1e-9,
        atol=1e-10,
    )
    return unpack_weights(ode_solution.y.T)


def test_compute_imbalance_matches_worked_example():
    assert linear_dynamics.compute_decoder_encoder_gram_difference(
        np.array([[1, 2]]), np.array([[3], [4]])
    ).tolist() == [[20]]


@given(spectrum_strategy, st.integers(0, 99))
def test_compute_imbalance_is_conserved_by_flow(variances, seed):
    rng, d = np.random.default_rng(seed), len(variances)
    E, D = integrate_gradient_flow(
        rng.normal(size=(2, d)), rng.normal(size=(d, 2)), np.diag(variances)
    )
    assert (
        np.ptp(linear_dynamics.compute_decoder_encoder_gram_difference(E, D), axis=0).max() < 1e-6
    )


@given(spectrum_strategy, st.floats(1e-3, 2))
def test_compute_gain_trajectories_matches_ode_solver(variances, initial_gain):
    D = np.sqrt(initial_gain) * np.eye(len(variances))
    E, D = integrate_gradient_flow(D.T, D, np.diag(variances))
    expected_gains = np.diagonal(D @ E, axis1=1, axis2=2)
    assert linear_dynamics.compute_gain_trajectories(
        variances, initial_gain, EVALUATION_TIMES
    ) == pytest.approx(expected_gains, abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_compute_half_gain_times_matches_worked_example():
    expected_times = [0.25584, 0.57564, 2.30256, np.inf]
    assert linear_dynamics.compute_half_gain_times([9, 4, 1, 0], 1e-4) == pytest.approx(
        expected_times, abs=5e-6
    )


@pytest.mark.parametrize("initial_gain", [0, 0.5])
def test_compute_half_gain_times_rejects_invalid_start(initial_gain):
    with pytest.raises(ValueError, match=f"between 0 and one half; got {initial_gain}"):
        linear_dynamics.compute_half_gain_times([1], initial_gain)


def test_compute_gain_trajectories_rejects_invalid_input():
    with pytest.raises(ValueError, match=r"^the starting gain must be positive; got 0$"):
        linear_dynamics.compute_gain_trajectories([1], 0, EVALUATION_TIMES)
    with pytest.raises(ValueError, match=r"^a variance cannot be negative; got -0.5$"):
        linear_dynamics.compute_gain_trajectories([1, -0.5], 0.1, EVALUATION_TIMES)


def test_find_crossing_times_returns_first_crossing_on_uneven_grid():
    curves = np.array([[0, 1, 0], [8, 1, 1], [0, 5, 1], [8, 9, 2]])
    assert linear_dynamics.find_crossing_times(np.array([1, 2, 6, 8]), curves, 2).tolist() == [
        1.25,
        3,
        8,
    ]


@pytest.mark.parametrize("non_crossing_curve", [[0, 1], [2, 3]])
def test_find_crossing_times_rejects_curve_without_crossing(non_crossing_curve):
    with pytest.raises(ValueError, match=r"^every curve must start below 2 and reach it$"):
        linear_dynamics.find_crossing_times(
            np.arange(2), np.transpose([non_crossing_curve, [0, 4]]), 2
        )


def test_linear_dynamics_accepts_fractions():
    initial_gain, variances = 1 / (1 + np.e), [Fraction(1, 4)]
    assert linear_dynamics.compute_gain_trajectories(
        variances, initial_gain, [1]
    ).item() == pytest.approx(0.5)
