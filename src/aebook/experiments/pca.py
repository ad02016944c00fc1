"""Trained linear autoencoders compared with PCA, and instances for the PCA theorem's equations."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy

from aebook.data.clouds import cloud
from aebook.nets.models import Linear
from aebook.theory import losses, pca
from aebook.theory.arrays import Array

#: Takes the points, the code size and whether to use biases. Returns a model and its loss history.
type LinearTrainer = Callable[[Array, int, bool], tuple[Linear, Array]]


class PCAComparison(NamedTuple):
    """How far trained linear autoencoders end from PCA, over several data sets."""

    #: For each data set: n, d, m, the minimum mean SSE, and the worst without and with biases.
    loss_rows: list[list[float]]
    #: The largest absolute gap in the loss, the reconstructions, DE and E, shape (4,).
    no_bias_gaps: Array
    bias_gaps: Array  #: the same, for the models with biases
    #: Each seed's largest gap in DE, for each run whose covariance is singular.
    singular_projector_gaps: list[Array]


def train_linear_and_measure_gaps_to_pca(
    train_linear: LinearTrainer,
    problem_dimensions: Sequence[tuple[int, int, int]],
    rng: np.random.Generator,
) -> PCAComparison:
    """Train with and without biases on a random cloud for each (n, d, m) of ``problem_dimensions``.

    A model with no biases gets centred inputs. Where n ≤ d the theorem does not determine DE or E,
    so their gaps are left out of the maxima.
    """
    loss_rows = []
    gaps_by_bias: dict[bool, list[list[float]]] = {False: [], True: []}
    singular_projector_gaps = []
    for n, d, m in problem_dimensions:
        points = cloud(n, d, rng)
        loss_row = [n, d, m, pca.fit(points, m).minimum]
        for has_bias in (False, True):
            x = points if has_bias else points - points.mean(axis=0)
            pca_model = pca.fit(x, m)
            model, _ = train_linear(x, m, has_bias)
            E, D = model.matrices()
            x_hat = model.reconstruct(x)
            final_losses = losses.mean_sse(x, x_hat)
            loss_row.append(final_losses.max())

            differences_from_pca = [
                final_losses - pca_model.minimum,
                x_hat - pca_model.reconstruct(x),
            ]
            projector_difference = D @ E - pca_model.projector
            if n > d:
                B = np.linalg.inv(pca_model.axes.T @ D)
                differences_from_pca += [projector_difference, E - B @ pca_model.axes.T]
            else:
                differences_from_pca += [0, 0]
                singular_projector_gaps.append(np.abs(projector_difference).max(axis=(1, 2)))
            gaps_by_bias[has_bias].append(
                [np.abs(difference).max() for difference in differences_from_pca]
            )
        loss_rows.append(loss_row)
    return PCAComparison(
        loss_rows,
        np.max(gaps_by_bias[False], axis=0),
        np.max(gaps_by_bias[True], axis=0),
        singular_projector_gaps,
    )


def solve_matrix_zeroing_squared_terms(
    sums_of_squares: Sequence[sympy.Expr], entry_symbols: Sequence[sympy.Symbol]
) -> Array:
    """Return the 2 × 2 matrix of ``entry_symbols`` that zeroes each term of ``sums_of_squares``."""
    equations = [
        squared_term.base
        for sum_of_squares in sums_of_squares
        for squared_term in sum_of_squares.args
    ]
    solution = sympy.solve(equations, list(entry_symbols))
    return np.reshape([solution[entry_symbol] for entry_symbol in entry_symbols], (2, 2))


def bind_subspace_projection_symbols(
    x: Array, m: int, rng: np.random.Generator, angle: float | None = None
) -> dict[str, Any]:
    """Return the symbols of ``x``, (n, d), and of a random autoencoder with projector P.

    The decoder's subspace is random if ``angle`` is None. Otherwise it is the principal subspace
    with axis m rotated towards axis m + 1 by ``angle`` radians, where the proof's bound is tight.
    """
    n, d = x.shape
    full_pca = pca.fit(x, d)
    subspace_basis = np.linalg.qr(rng.normal(size=(d, m)))[0]
    if angle is not None:
        subspace_basis = full_pca.axes[:, :m].copy()
        subspace_basis[:, -1] = full_pca.axes[:, m - 1 : m + 1] @ [np.cos(angle), np.sin(angle)]
    E = rng.normal(size=(m, d))
    D = subspace_basis @ rng.normal(size=(m, m))
    b_E = rng.normal(size=m)
    b_D = rng.normal(size=d)
    return {
        "tight": angle is not None,
        "n": n,
        "d": d,
        "m": m,
        "x_": x,
        "x": x[0],
        "x_bar": full_pca.mean,
        "S": pca.covariance(x),
        "lam": full_pca.variances,
        "u": full_pca.axes.T,
        "P": subspace_basis @ subspace_basis.T,
        "E": E,
        "D": D,
        "b_E": b_E,
        "b_D": b_D,
        "x_hat": (x @ E.T + b_E) @ D.T + b_D,
    }


def bind_trained_minimiser_symbols(
    train_linear: LinearTrainer, x: Array, m: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Return the symbols of a linear autoencoder trained on the centred points ``x``, (n, d)."""
    principal_axes = pca.fit(x, m).axes
    model, _ = train_linear(x, m, False)
    encoder_matrices, decoder_matrices = model.matrices()
    return bind_subspace_projection_symbols(x, m, rng) | {
        "E": encoder_matrices[0],
        "D": decoder_matrices[0],
        "U_m": principal_axes,
        "B": np.linalg.inv(principal_axes.T @ decoder_matrices[0]),
        "z": model.codes(x)[0, 0],
        "L": losses.mean_sse(x, model.reconstruct(x)[0]),
    }


def bind_rank_one_map_symbols(x: Array, rng: np.random.Generator) -> dict[str, Any]:
    """Return a random DE of rank one, and its mean SSE on ``x``, shape (n, 2), once centred."""
    E = rng.normal(size=(1, 2))
    D = rng.normal(size=(2, 1))
    pca_model = pca.fit(x, 1)
    x_centred = x - pca_model.mean
    alpha, beta, gamma, delta = (D @ E).flat
    return {
        "alpha": alpha,
        "beta": beta,
        "gamma": gamma,
        "delta": delta,
        "E": E,
        "D": D,
        "lam": pca_model.variances,
        "L": losses.mean_sse(x_centred, x_centred @ E.T @ D.T),
    }
