"""Linear and nonlinear autoencoders of the parabola, compared on new points."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from aebook.data.points import on_parabola
from aebook.nets.models import Network
from aebook.theory import affine_subspaces, losses, parabola, pca
from aebook.theory.arrays import Array, Number


def integrate_exact_mse_over_parabola(reconstruct: Callable[[Array], Array]) -> Number:
    """Return the exact MSE of a polynomial ``reconstruct`` on (t, t²), for t uniform on [−1, 1]."""
    t = sympy.Symbol("t")
    symbolic_point = on_parabola(np.array([t]))
    antiderivative = sympy.Poly(
        losses.mse(symbolic_point, reconstruct(symbolic_point)), t
    ).integrate()
    return (antiderivative(1) - antiderivative(-1)) / 2


def train_in_float32_and_measure_test_mse(x_train: Array, x_test: Array) -> Number:
    """Train the quadratic autoencoder in float32 on ``x_train``. Return its MSE on ``x_test``."""
    x_train = x_train.astype(np.float32)
    parameters = np.array(parabola.START, np.float32)
    for _ in range(parabola.STEP_COUNT):
        parameters -= parabola.LEARNING_RATE * parabola.gradient(
            parabola.Curved(*parameters), x_train
        )
    return parabola.loss(parabola.Curved(*parameters), x_test.astype(np.float32))


def compute_decoder_curves(model: Network, x: Array) -> Array:
    """Decode 80 evenly spaced scalar codes that span those of ``x``: shape (seeds, 80, d)."""
    codes = model.codes(x)[..., 0]
    code_grid = np.linspace(codes.min(axis=1), codes.max(axis=1), 80, axis=1)
    return model.decoded(code_grid[..., None])


def is_each_row_strictly_monotonic(codes: Array) -> Array:
    """Return whether each row of ``codes``, shape (seeds, n), strictly rises or strictly falls."""
    successive_differences = np.diff(codes)
    return (successive_differences > 0).all(axis=1) | (successive_differences < 0).all(axis=1)


def bind_affine_decoder_symbols(
    x: Array, m: int, sine_amplitude: float, rng: np.random.Generator
) -> dict[str, Any]:
    """Return the symbols of the affine-decoder theorem on ``x``, shape (n, d).

    The code is PCA's plus ``sine_amplitude`` times a sine of the input, so the bound is tight when
    ``sine_amplitude`` is 0.
    """
    d = x.shape[1]
    pca_model = pca.fit(x, m)
    D = rng.normal(size=(d, m))
    b_D = rng.normal(size=d)
    z = pca_model.encode(x) + sine_amplitude * np.sin(x[:, :m])
    return {
        "tight": sine_amplitude == 0,
        "d": d,
        "m": m,
        "lam": pca_model.variances,
        "x": x[0],
        "D": D,
        "b_D": b_D,
        "L": losses.mean_sse(x, affine_subspaces.reconstruct_by_least_squares(z, x)),
        "f_star": lambda x: np.linalg.lstsq(D, x - b_D)[0],
    }
