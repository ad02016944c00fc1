"""Gradients of the quadratic autoencoder, and instances for the equations that derive them."""

from typing import Any

import numpy as np
import sympy
from torch import Tensor

from aebook.nets.models import CurvedNetwork
from aebook.nets.training import mse
from aebook.theory.arrays import Array, Number
from aebook.theory.parabola import Curved, loss


def compute_autograd_mse_gradient(model: Curved, x: Array) -> Tensor:
    """Return PyTorch's gradient of the MSE on ``x``, shape (n, 2), by s, c, a and b."""
    network = CurvedNetwork([model])
    inputs = network.tensor(x)
    mse(network, inputs, inputs).sum().backward()
    assert network.scab.grad is not None
    return network.scab.grad[0]


def average_derivative_over_points(derivative: sympy.Expr, model: Curved, x: Array) -> Number:
    """Average ``derivative``, an expression in s, c, a, b, t and x_2, over the points ``x``."""
    substituted_derivative = derivative.subs(model._asdict())
    return np.mean([substituted_derivative.subs({"t": t, "x_2": x_2}) for t, x_2 in x])


def solve_zero_loss_decoder(s: sympy.Symbol, x: Array) -> list[sympy.Expr]:
    """Return the c, a and b that reconstruct ``x`` exactly, in terms of the encoder's ``s``."""
    decoder_symbols = sympy.symbols("c a b")
    symbolic_residuals = Curved(s, *decoder_symbols).reconstruct(x) - x
    (solution,) = sympy.solve(list(symbolic_residuals.ravel()), decoder_symbols, dict=True)
    return [solution[decoder_symbol] for decoder_symbol in decoder_symbols]


def _decode_scalar_code(model: Curved, z: Number) -> Array:
    return model.decode(np.reshape(z, (1, 1)))[0]


def bind_forward_pass_symbols(model: Curved, x: Array) -> dict[str, Any]:
    """Return the symbols of one forward pass. ``x``, shape (2,), need not lie on the parabola."""
    x_hat = model.reconstruct(x[None])[0]
    return model._asdict() | {
        "x": x,
        "t": x[0],
        "z": model.encode(x[None])[0],
        "x_hat": x_hat,
        "e": x_hat - x,
        "ell": loss(model, x[None]),
        "f_theta": lambda x: model.encode(x[None])[0],
        "g_phi": lambda z: _decode_scalar_code(model, z),
    }


def bind_parameter_dependence_symbols(
    model: Curved, x: Array, parameter_name: str
) -> dict[str, Any]:
    """Return the errors and the loss at the point ``x`` as functions of one parameter p."""

    def make_model_with_parameter(p: Number) -> Curved:
        return model._replace(**{parameter_name: p})

    def compute_residuals(p: Number) -> Array:
        return make_model_with_parameter(p).reconstruct(x[None])[0] - x

    return {
        "p": getattr(model, parameter_name),
        "e_1": lambda p: compute_residuals(p)[0],
        "e_2": lambda p: compute_residuals(p)[1],
        "ell": lambda p: loss(make_model_with_parameter(p), x[None]),
    }


def bind_encoder_chain_rule_symbols(model: Curved, x: Array) -> dict[str, Any]:
    """Return the code and the loss at ``x`` as functions of s, and the errors as functions of z."""
    return {
        "s": model.s,
        "z": lambda s: s * x[0],
        "e_1": lambda z: _decode_scalar_code(model, z)[0] - x[0],
        "e_2": lambda z: _decode_scalar_code(model, z)[1] - x[1],
        "ell": lambda s: loss(model._replace(s=s), x[None]),
    }


def bind_dataset_loss_symbols(model: Curved, x: Array) -> dict[str, Any]:
    """Return the symbols of the objective L on the points ``x``, shape (n, 2)."""
    return {
        "n": len(x),
        "x": x,
        "x_hat": model.reconstruct(x),
        "L": loss(model, x),
        "ell": lambda x, y: np.mean((x - y) ** 2),
    }
