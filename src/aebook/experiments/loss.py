"""Reconstruction loss on the parabola: the best decoder, the noise floor and overfitting."""

from typing import Any

import numpy as np
import sympy
lazy from torch import Tensor

from aebook.data.points import TRAINING, noisy_parabola, on_parabola
from aebook.evidence import jointly, normal, uniform
from aebook.theory import losses, pca
from aebook.theory.arrays import Array, Number
from aebook.theory.codes import conditional_mean
from aebook.theory.parabola import START, Curved
lazy from aebook.nets.models import CurvedNetwork
lazy from aebook.nets.training import Objective, constant, gradient_descent, mse, train


def decompose_symbolic_decoder_loss(x: Array, z: Array) -> tuple[Number, Number, Number]:
    """Evaluate a decoder that maps each distinct code in ``z``, (n, 1), to its own symbols.

    Return its mean SSE on ``x``, shape (n, d), the expected conditional variance, and its mean
    squared distance from the conditional mean.
    """
    points_per_code = [x[z[:, 0] == code] for code in set(z[:, 0])]
    conditional_variance = sum(
        len(same_code_points) * pca.covariance(same_code_points).trace()
        for same_code_points in points_per_code
    ) / len(x)
    symbolic_outputs = np.array([sympy.symarray(f"g{code}", x.shape[1]) for code in z[:, 0]])
    excess_loss = losses.mean_sse(conditional_mean(x, z), symbolic_outputs)
    return losses.mean_sse(x, symbolic_outputs), conditional_variance, excess_loss


def make_symbolic_noisy_data_and_outputs(x: Array) -> tuple[Array, Array, Array, sympy.Expr]:
    """Add to the second coordinate of ``x`` each of three symbolic values that sum to zero.

    Return the clean points, the noisy points and the outputs of a symbolic decoder that does not
    see the noise, each of shape (3n, 2), and the noise's standard deviation.
    """
    p, q = sympy.symbols("p q")
    noise_symbols = np.array([p, q, -p - q])
    x_clean = np.repeat(x, len(noise_symbols), axis=0)
    x_noisy = x_clean + np.outer(np.tile(noise_symbols, len(x)), [0, 1])
    symbolic_outputs = np.repeat(sympy.symarray("g", x.shape), len(noise_symbols), axis=0)
    return x_clean, x_noisy, symbolic_outputs, sympy.sqrt(np.mean(noise_symbols**2))


def train_and_test_per_noise_level(
    sigmas: Array, train_count: int, test_count: int
) -> tuple[Array, Array, Array]:
    """Train one quadratic autoencoder at each of the k noise levels ``sigmas``.

    Return the test points, shape (k, test_count, 2), each decoder's curve, shape (k, 31, 2), and
    each test point's MSE, shape (k, test_count).
    """
    # Every level uses the same seed, so that raising σ only scales the noise.
    point_count = train_count + test_count
    datasets = [noisy_parabola(point_count, sigma, np.random.default_rng(0)) for sigma in sigmas]
    x_train, x_test = np.split(np.stack(datasets), [train_count], axis=1)
    models = CurvedNetwork([START] * len(sigmas))
    train(models, x_train, steps=250, rate=0.05, objective=mse)
    point_mse = losses.sse(x_test, models.reconstruct(x_test)) / x_test.shape[-1]
    decoder_curves = models.reconstruct(on_parabola(np.linspace(-1, 1, 31)))
    return x_test, decoder_curves, point_mse


def decode_with_polynomial_perturbation(z: Array, k: Number) -> Array:
    """Return (z, z² + k·w(z)), shape (n, 2), where the polynomial w is 0 at each training code."""
    factors: Array = z[:, None] - TRAINING[:, 0]
    w = factors.prod(axis=1)
    return on_parabola(z) + k * np.outer(w, [0, 1])


def train_quadratic_model_parameters(objective: Objective, learning_rate: float) -> Tensor:
    """Return the quadratic autoencoder's parameters, shape (1, 4), after 20 gradient steps."""
    model = CurvedNetwork([START])
    train(
        model,
        TRAINING,
        steps=20,
        rate=learning_rate,
        objective=objective,
        optimiser=gradient_descent,
        schedule=constant,
    )
    return model.scab


def bind_sse_and_mse_symbols(n: int, d: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return random inputs and reconstructions, shape (n, d), with their SSE and MSE."""
    x, x_hat = rng.normal(size=(2, n, d))
    return {
        "n": n,
        "d": d,
        "x": x,
        "x_hat": x_hat,
        "SSE": losses.sse(x, x_hat),
        "MSE": losses.mse(x, x_hat),
    }


def bind_shared_code_symbols(n: int, d: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return ``n`` random inputs that share three codes, their means μ, and a random decoder g."""
    x = rng.normal(size=(n, d))
    z = np.arange(n) % 3
    decoder_outputs = rng.normal(size=(3, d))
    conditional_means = conditional_mean(x, z[:, None])
    return {
        **jointly(x=x, z=z),
        "mu": lambda z: conditional_means[int(z)],
        "g": lambda z: decoder_outputs[int(z)],
    }


def bind_noise_floor_symbols(model: Curved, sigma: float) -> dict[str, Any]:
    """Return the symbols of the noise-floor theorem for ``model``, under Gaussian noise."""
    return {
        "t": uniform(-1, 1),
        "varepsilon": normal(0, sigma**2),
        "sigma": sigma,
        "x": lambda t, varepsilon: on_parabola(np.array(t)) + np.array([0, varepsilon]),
        "z": lambda t: model.s * t,
        "x_hat": lambda x: model.reconstruct(x[None])[0],
        "MSE": lambda x, x_hat: losses.mse(x[None], x_hat[None]),
    }


def bind_perturbed_decoder_symbols(z: float, k: float) -> dict[str, Any]:
    """Return the symbols of the wavy decoder with amplitude ``k``, at the code ``z``."""
    return {
        "t": TRAINING[:, 0],
        "z": z,
        "k": k,
        "g": lambda z: decode_with_polynomial_perturbation(np.array([z]), k)[0].astype(float),
    }
