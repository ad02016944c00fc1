"""Experiments on the linear autoencoder's critical points and gradient flow.

The encoder E has shape (m, d), the decoder D has shape (d, m) and the covariance S has shape
(d, d). Axis indices count from zero, except in instances, where they follow the text and count from
one. Each ``bind_*_symbols`` function returns values for the symbols of the chapter's equations,
keyed by symbol name, for ``aebook.evidence.given``.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from aebook.evidence import one_of
from aebook.nets.models import Linear
from aebook.nets.trajectories import Trajectories, trace_gradient_descent
from aebook.theory import landscape, linear, linear_dynamics, losses, pca
from aebook.theory.arrays import Array

type Instance = dict[str, Any]

#: The escape rate is measured between these distances from the saddle: after the stable directions
#: have decayed, and before the quadratic approximation of the loss fails.
ESCAPE_START_DISTANCE, ESCAPE_END_DISTANCE = 1e-4, 1e-2


def compute_loss_with_least_squares_codes(x: Array, D: Array, bias: Array | float) -> float:
    """Return the mean SSE on ``x`` of the decoder Dz + ``bias`` with least-squares codes z."""
    codes = np.linalg.lstsq(D, (x - bias).T)[0]
    return losses.mean_sse(x, (D @ codes).T + bias)


def project_onto_direction(points: Array, direction: Array) -> Array:
    """Project ``points`` onto the line through the origin along ``direction``, of any length."""
    return np.outer(points @ direction, direction) / (direction @ direction)


def compute_uncentred_spectrum_and_top_axis(points: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of the uncentred second moments, and the top eigenvector."""
    eigenvalues, eigenvectors = linear.compute_leading_eigenpairs(points.T @ points / len(points))
    return eigenvalues, eigenvectors[:, 0]


def list_axis_subsets(d: int, max_size: int) -> list[tuple[int, ...]]:
    """Return every subset of the ``d`` axes with at most ``max_size`` members, smallest first."""
    subsets: list[tuple[int, ...]] = []
    for subset_size in range(max_size + 1):
        subsets.extend(combinations(range(d), subset_size))
    return subsets


def format_axis_set(kept_axes: Sequence[int]) -> str:
    """Write axis indices as a set that counts from one.

    >>> format_axis_set([0, 2])
    '{1, 3}'
    """
    return "{" + ", ".join(str(axis_index + 1) for axis_index in kept_axes) + "}"


def compute_flattened_loss_gradient(E: Array, D: Array, S: Array) -> Array:
    """Return the loss's gradient as one vector, with the entries for E before those for D."""
    return np.append(*linear.gradient(E, D, S))


def count_hessian_signs(E: Array, D: Array, S: Array) -> tuple[int, int, int]:
    """Return the numbers of negative, zero and positive eigenvalues of the loss's Hessian."""
    return landscape.count_eigenvalue_signs(landscape.hessian(E, D, S))


def count_reparameterised_hessian_signs(
    E: Array, D: Array, S: Array, rng: np.random.Generator
) -> tuple[int, int, int]:
    """Return ``count_hessian_signs`` at (BE, DB⁻¹), for a random invertible matrix B."""
    m = len(E)
    B = rng.normal(size=(m, m)) + 3 * np.eye(m)
    return count_hessian_signs(B @ E, D @ np.linalg.inv(B), S)


def predict_hessian_sign_counts(variances: Array, kept_axes: Sequence[int]) -> tuple[int, int, int]:
    """Return the theorem's sign counts for the full-rank critical point with ``kept_axes``."""
    d, m = len(variances), len(kept_axes)
    negative_count = 0
    for dropped_variance in np.delete(variances, list(kept_axes)):
        negative_count += sum(
            bool(dropped_variance > variances[axis_index]) for axis_index in kept_axes
        )
    return negative_count, m**2, 2 * m * d - negative_count - m**2


def train_from_saddle_and_measure_escape(
    x: Array,
    kept_axes: Sequence[int],
    seeds: Sequence[int],
    *,
    perturbation_std: float,
    step_count: int,
    learning_rate: float,
) -> tuple[Trajectories, Array, Array]:
    """Train on the centred points ``x`` from random perturbations of the saddle with ``kept_axes``.

    Return the trajectories, the Frobenius distances of DE from the saddle's, shape
    (step_count + 1, seeds), and the exponential growth rates of those distances, shape (seeds,).
    """
    E, D = landscape.critical_point(pca.covariance(x), kept_axes)
    delta_E, delta_D = Linear(x.shape[1], len(kept_axes), seeds, scale=perturbation_std).matrices()
    trajectories = trace_gradient_descent(
        E + delta_E, D + delta_D, x, steps=step_count, rate=learning_rate
    )
    saddle_distances = np.linalg.norm(trajectories.D @ trajectories.E - D @ E, axis=(-2, -1))
    start_times, end_times = (
        linear_dynamics.find_crossing_times(
            trajectories.times, np.log(saddle_distances), np.log(threshold_distance)
        )
        for threshold_distance in (ESCAPE_START_DISTANCE, ESCAPE_END_DISTANCE)
    )
    log_growth = np.log(ESCAPE_END_DISTANCE / ESCAPE_START_DISTANCE)
    return trajectories, saddle_distances, log_growth / (end_times - start_times)


def compute_axis_gain_rise_times(
    variances: Array, initial_gain: float, low_gain: float, high_gain: float
) -> Array:
    """Return the time that each axis's gain takes to rise from ``low_gain`` to ``high_gain``.

    The times are read from the logistic curves on a fine grid that ends at time 12.
    """
    time_grid = np.linspace(0, 12, 4001)
    gain_trajectories = linear_dynamics.compute_gain_trajectories(
        variances, initial_gain, time_grid
    )
    start_times = linear_dynamics.find_crossing_times(time_grid, gain_trajectories, float(low_gain))
    end_times = linear_dynamics.find_crossing_times(time_grid, gain_trajectories, float(high_gain))
    return end_times - start_times


def integrate_flow_to_final_weights(
    E: Array, D: Array, S: Array, end_time: float
) -> tuple[Array, Array]:
    """Integrate gradient flow numerically, and return E and D at ``end_time``."""

    def unpack_weights(weights: Array) -> tuple[Array, Array]:
        return weights[: E.size].reshape(E.shape), weights[E.size :].reshape(D.shape)

    def compute_velocity(_: float, weights: Array) -> Array:
        return -compute_flattened_loss_gradient(*unpack_weights(weights), S)

    ode_solution = solve_ivp(
        compute_velocity, (0, end_time), np.append(E, D), "DOP853", rtol=1e-12, atol=1e-14
    )
    return unpack_weights(ode_solution.y[:, -1])


def _bind_random_covariance_symbols(variances: Array, m: int, rng: np.random.Generator) -> Instance:
    """Return a covariance with eigenvalues ``variances`` and random axes, and its loss function."""
    d = len(variances)
    random_axes = np.linalg.qr(rng.normal(size=(d, d)))[0]
    S = random_axes * variances @ random_axes.T
    return {
        "d": d,
        "m": m,
        "S": S,
        "lam": variances,
        "u": linear.compute_leading_eigenpairs(S)[1].T,
        "L": lambda E, D: linear.loss(E, D, S),
    }


def _bind_weight_velocity_symbols(E: Array, D: Array, S: Array) -> Instance:
    """Return the weights and their time derivatives under gradient flow."""
    grad_E, grad_D = linear.gradient(E, D, S)
    return {"E": E, "D": D, "E_prime": -grad_E, "D_prime": -grad_D}


def bind_random_weight_symbols(variances: Array, m: int, rng: np.random.Generator) -> Instance:
    """Return random axes, weights and bias, with the projector and overlaps of the decoder."""
    instance = _bind_random_covariance_symbols(variances, m, rng)
    S, d = instance["S"], len(variances)
    E, D = rng.normal(size=(m, d)), rng.normal(size=(d, m))
    # Together with their negatives, these points have covariance S.
    points = np.linalg.cholesky(d * S).T
    return {
        **instance,
        **_bind_weight_velocity_symbols(E, D, S),
        "P": D @ np.linalg.pinv(D),
        "w": landscape.compute_squared_axis_projections(D, S),
        "b": rng.normal(size=d),
        "x": one_of([*points, *-points]),
        "Q": lambda E, D: linear_dynamics.compute_decoder_encoder_gram_difference(E, D),
    }


def bind_optimal_encoder_symbols(points: Array, D: Array) -> Instance:
    """Return the decoder ``D`` with its least-squares encoder f, and their loss on ``points``."""
    S = pca.covariance(points)
    x = points.astype(float)
    return {
        "d": len(S),
        "D": D,
        "S": S,
        "lam": linear.compute_leading_eigenpairs(S)[0],
        "P": D @ np.linalg.pinv(D),
        "w": landscape.compute_squared_axis_projections(D, S),
        "x": x[0],
        "b": np.zeros(len(S)),
        "f": lambda x: np.linalg.lstsq(D, x)[0],
        "L": compute_loss_with_least_squares_codes(x, D, 0),
    }


def bind_critical_point_symbols(points: Array, E: Array, D: Array) -> Instance:
    """Return a critical point, the set J of axes that it keeps, and its loss on ``points``."""
    variances, U = linear.compute_leading_eigenpairs(pca.covariance(points))
    x = points.astype(float)
    is_kept = linear.gains(D @ E, U.astype(float)) > 0.5
    return {
        "d": len(D),
        "m": len(E),
        "lam": variances,
        "u": U.T,
        "E": E,
        "D": D,
        "J": set(np.flatnonzero(is_kept) + 1),
        "L": losses.mean_sse(x, x @ (D @ E).T),
    }


def bind_axis_tilt_symbols(
    variances: Array, kept_axis: int, dropped_axis: int, rng: np.random.Generator
) -> Instance:
    """Return random tilts α and β of ``kept_axis`` towards ``dropped_axis``, and the Hessian H."""
    S = np.diag(variances)
    u_i, u_j = np.eye(len(variances))[[kept_axis, dropped_axis]]
    alpha, beta = rng.normal(size=2)
    return {
        "lam": variances,
        "i": kept_axis + 1,
        "j": dropped_axis + 1,
        "alpha": alpha,
        "beta": beta,
        "H": landscape.hessian(u_i[None], u_i[:, None], S),
        "delta": np.append(beta * u_j, alpha * u_j),
        "L": lambda alpha, beta: linear.loss((u_i + beta * u_j)[None], np.c_[u_i + alpha * u_j], S),
    }


def bind_perturbation_block_symbols(d: int, m: int, rng: np.random.Generator) -> Instance:
    """Return random blocks A, C, F and G of a perturbed encoder and decoder."""
    A, C = rng.normal(size=(2, m, m))
    F, G_transposed = rng.normal(size=(2, d - m, m))
    return {"A": A, "C": C, "F": F, "G": G_transposed.T}


def bind_hessian_perturbation_symbols(
    variances: Array, kept_axes: list[int], rng: np.random.Generator
) -> Instance:
    """Return a random perturbation δ of the critical point with ``kept_axes``, and the Hessian."""
    # The blocks are slices of d × d matrices, so that their entries are indexed by axis.
    delta_D, delta_E = rng.normal(size=(2, len(variances), len(variances)))
    S = np.diag(variances)
    return {
        "lam": variances,
        "J": {axis_index + 1 for axis_index in kept_axes},
        "A": delta_D,
        "F": delta_D,
        "C": delta_E,
        "G": delta_E,
        "H": landscape.hessian(*landscape.critical_point(S, kept_axes), S),
        "delta": np.append(delta_E[kept_axes], delta_D[:, kept_axes]),
    }


def bind_unused_unit_symbols(
    variances: Array, kept_axes: list[int], dropped_axis: int, rng: np.random.Generator
) -> Instance:
    """Return a randomly reparameterised critical point whose decoder ignores one code direction.

    The encoder's output in that direction is a random combination of its other outputs.
    """
    m = len(kept_axes) + 1
    instance = _bind_random_covariance_symbols(variances, m, rng)
    E, D = landscape.critical_point(instance["S"], kept_axes, m)
    E[-1] = rng.normal(size=m - 1) @ E[:-1]
    B = rng.normal(size=(m, m))
    return instance | {
        "E": B @ E,
        "D": D @ np.linalg.inv(B),
        "P_J": D @ E,
        "a": B[:, -1] / np.linalg.norm(B[:, -1]),
        "j": dropped_axis + 1,
        "varepsilon": rng.uniform(0.2, 0.8),
        "kappa": rng.uniform(2, 3),
    }


def bind_axis_aligned_flow_symbols(
    variances: Array, m: int, initial_gain: float, time: float, rng: np.random.Generator
) -> Instance:
    """Return the state at ``time`` of the flow from D = Eᵀ = √initial_gain · U_m."""
    instance = _bind_random_covariance_symbols(variances, m, rng)
    S, U_m = instance["S"], instance["u"][:m].T
    initial_D = np.sqrt(initial_gain) * U_m
    E, D = integrate_flow_to_final_weights(initial_D.T, initial_D, S, time)
    instance |= _bind_weight_velocity_symbols(E, D, S)
    E_prime, D_prime = instance["E_prime"], instance["D_prime"]
    return instance | {
        "U_m": U_m,
        "i": range(1, m + 1),
        "w_0": initial_gain,
        "t": time,
        "t_": linear_dynamics.compute_half_gain_times(variances, initial_gain),
        "w": linear.gains(D @ E, U_m),
        "w_prime": linear.gains(D_prime @ E + D @ E_prime, U_m),
        "a": np.diag(U_m.T @ D),
        "a_prime": np.diag(U_m.T @ D_prime),
    }


def bind_scalar_flow_symbols(rng: np.random.Generator) -> Instance:
    """Return random weights and a random variance for d = m = 1, with the imbalance Q."""
    E, D, S = rng.uniform(0.2, 2, (3, 1, 1))
    return _bind_weight_velocity_symbols(E, D, S) | {
        "lam": S,
        "Q": linear_dynamics.compute_decoder_encoder_gram_difference(E, D),
        "w": lambda E, D: D @ E,
    }
