"""Experiments on recovering the principal axes with weight decay and nested dropout.

The encoder E has shape (m, d), the decoder D has shape (d, m) and the covariance S has shape
(d, d). ``gamma`` is the strength of weight decay. Each ``bind_*_symbols`` function returns values
for the symbols of the chapter's equations, keyed by symbol name, for ``aebook.evidence.given``.
"""

from typing import Any

import numpy as np

from aebook.nets.axes import weight_decay
from aebook.nets.trajectories import trace_gradient_descent
from aebook.theory import landscape, linear, principal_axes
from aebook.theory.arrays import Array

type Instance = dict[str, Any]


def train_weights_per_decay_strength(
    E: Array, D: Array, x: Array, gammas: Array, *, step_count: int, learning_rate: float
) -> tuple[Array, Array]:
    """Train from each initialisation under each strength in ``gammas``, and return the final E, D.

    ``E`` has shape (runs, m, d) and ``D`` (runs, d, m). The results have a leading axis for γ.
    """
    tiled_E, tiled_D = (np.tile(weights, (len(gammas), 1, 1)) for weights in (E, D))
    penalty = weight_decay(np.repeat(gammas, len(E)))
    trajectories = trace_gradient_descent(
        tiled_E, tiled_D, x, steps=step_count, rate=learning_rate, penalty=penalty
    )
    return trajectories.E[-1].reshape(-1, *E.shape), trajectories.D[-1].reshape(-1, *D.shape)


def make_points_with_variances(variances: Array) -> Array:
    """Return centred points, shape (2d, d), whose covariance is ``diag(variances)``."""
    positive_axis_points = np.diag(np.sqrt(len(variances) * np.asarray(variances, dtype=float)))
    return np.concatenate([positive_axis_points, -positive_axis_points])


def compute_loss_with_weight_decay(E: Array, D: Array, S: Array, gamma: Array | float) -> Array:
    """Return the mean SSE plus γ(‖D‖² + ‖E‖²). ``gamma`` broadcasts over the leading axes."""
    return linear.loss(E, D, S) + gamma * principal_axes.compute_squared_weight_norm(E, D)


def compute_balanced_factors(W: Array, m: int) -> tuple[Array, Array]:
    """Return the lemma's factors E and D of ``W``, shape (runs, d, d), of rank at most ``m``."""
    left_vectors, singular_values, right_vectors = np.linalg.svd(W)
    sqrt_singular_values = np.sqrt(singular_values[:, None, :m])
    return sqrt_singular_values.mT * right_vectors[:, :m], left_vectors[
        ..., :m
    ] * sqrt_singular_values


def compute_loss_via_sum_of_squares(E: Array, D: Array, S: Array, gamma: float) -> Array:
    """Return the regularised loss as the proof writes it: a term in the span of D, plus squares.

    ``E`` has shape (runs, m, d) and ``D`` (runs, d, m). The local names are the proof's symbols,
    with one column or entry for each principal axis.
    """

    def sum_column_squares(matrix: Array) -> Array:
        return (matrix**2).sum(axis=-2)

    variances, U = (array.astype(float) for array in linear.compute_leading_eigenpairs(S))
    a, b = D.mT @ U, E @ U
    projected_axes = D @ np.linalg.pinv(D) @ U
    w = sum_column_squares(projected_axes)
    c = principal_axes.compute_optimal_weight_decay_gains(S.astype(float), len(S), gamma)
    tau = np.minimum(variances, gamma)
    squared_weights = sum_column_squares(a) + sum_column_squares(b)
    N = tau * sum_column_squares(a - b) + (gamma - tau) * squared_weights
    T = variances * (1 - c**2 * w + sum_column_squares(D @ b - c * projected_axes)) + N
    return T.sum(axis=1)


def _bind_truncated_svd_symbols(matrix: Array, m: int) -> Instance:
    """Return the first ``m`` singular values and singular vectors of ``matrix``."""
    left_vectors, singular_values, right_vectors = np.linalg.svd(matrix)
    U_tilde, sigma, V = left_vectors[:, :m], singular_values[:m], right_vectors[:m].T
    return {
        "m": m,
        "U_tilde": U_tilde,
        "Sigma": np.diag(sigma),
        "V": V,
        "sigma": sigma,
        "u_tilde": U_tilde.T,
        "v": V.T,
    }


def bind_random_weight_symbols(
    variances: Array,
    m: int,
    gamma: float,
    rng: np.random.Generator,
    *,
    has_unused_unit: bool = False,
) -> Instance:
    """Return random axes and weights, with the decoder's SVD and the velocities under the flow.

    With ``has_unused_unit``, the decoder's last column is zero, so the overlaps sum to m − 1.
    """
    d = len(variances)
    U = np.linalg.qr(rng.normal(size=(d, d)))[0]
    S = U * variances @ U.T
    E, D = rng.normal(size=(m, d)), rng.normal(size=(d, m))
    if has_unused_unit:
        D[:, -1] *= 0
    grad_E, grad_D = linear.gradient(E, D, S)
    return _bind_truncated_svd_symbols(D, m) | {
        "d": d,
        "S": S,
        "lam": variances,
        "u": U.T,
        "E": E,
        "D": D,
        "gamma": gamma,
        "P": D @ np.linalg.pinv(D),
        "w": landscape.compute_squared_axis_projections(D, S),
        "c": principal_axes.compute_optimal_weight_decay_gains(S, d, gamma),
        "L": lambda E, D: linear.loss(E, D, S),
        "L_gamma": compute_loss_with_weight_decay(E, D, S, gamma),
        "E_prime": -grad_E - 2 * gamma * E,
        "D_prime": -grad_D - 2 * gamma * D,
    }


def bind_factorisation_symbols(
    d: int, m: int, rng: np.random.Generator, *, is_balanced: bool
) -> Instance:
    """Return a random map W of rank ``m`` and factors DE = W.

    Balanced factors attain the nuclear-norm bound.
    """
    W = rng.normal(size=(d, m)) @ rng.normal(size=(m, d))
    svd_symbols = _bind_truncated_svd_symbols(W, m)
    mixing_matrix = rng.normal(size=(m, m))
    if is_balanced:
        mixing_matrix = np.linalg.qr(mixing_matrix)[0]
    D = svd_symbols["U_tilde"] * np.sqrt(svd_symbols["sigma"]) @ mixing_matrix
    return svd_symbols | {"W": W, "D": D, "E": np.linalg.pinv(D) @ W, "tight": is_balanced}


def bind_single_axis_loss_symbols(rng: np.random.Generator) -> Instance:
    """Return the regularised loss for d = m = 1 and D = E, with random variance, gain and γ."""
    variance, gain, gamma = rng.uniform(0.2, 3, 3)
    shared_weight = np.sqrt([[gain]])
    regularised_loss = compute_loss_with_weight_decay(
        shared_weight, shared_weight, np.array([[variance]]), gamma
    )
    return {"lam": [variance], "c": gain, "gamma": gamma, "L_gamma": regularised_loss}


def bind_weight_decay_optimum_symbols(E: Array, D: Array, S: Array, gamma: float) -> Instance:
    """Return weights trained with strength ``gamma``, and the theorem's orthogonal matrix O."""
    m = len(E)
    variances, U = linear.compute_leading_eigenpairs(S)
    U_m = U[:, :m].astype(float)
    left_vectors, _, right_vectors = np.linalg.svd(U_m.T @ D)
    return {
        "m": m,
        "S": S,
        "lam": variances,
        "U_m": U_m,
        "gamma": gamma,
        "c": principal_axes.compute_optimal_weight_decay_gains(S.astype(float), m, gamma),
        "E": E,
        "D": D,
        "O": left_vectors @ right_vectors,
        "L_gamma": compute_loss_with_weight_decay(E, D, S.astype(float), gamma),
    }


def bind_nested_dropout_symbols(E: Array, D: Array, S: Array, probabilities: Array) -> Instance:
    """Return weights trained with nested dropout, and the map and loss of each code prefix."""
    m, d = E.shape
    variances, U = linear.compute_leading_eigenpairs(S)
    return {
        "d": d,
        "m": m,
        "k": range(1, m + 1),
        "p": probabilities,
        "lam": variances,
        "u": U.T,
        "d_": D.T,
        "e_": E,
        "s": np.diag(U[:, :m].astype(float).T @ D),
        "L": principal_axes.compute_code_prefix_losses(E, D, S.astype(float)),
        "W": {k: D[:, :k] @ E[:k] for k in range(m + 1)},
    }
