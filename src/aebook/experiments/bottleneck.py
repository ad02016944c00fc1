"""Reparameterisations, which change an autoencoder's codes and keep its reconstructions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aebook.nets.models import Network
from aebook.theory.arrays import Array
from aebook.theory.codes import recode
from aebook.theory.parabola import Curved, loss

type CodeMap = Callable[[Array], Array]


class CodeRescalingResults(NamedTuple):
    """The results of a quadratic autoencoder whose code is multiplied by each of k factors."""

    parameters: Array  #: s, c and a, shape (k, 3)
    codes: Array  #: shape (k, n, 1)
    reconstructions: Array  #: shape (k, n, 2)
    losses: Array  #: the MSE, shape (k,)


def compute_results_per_code_scale(
    model: Curved, scale_factors: Array, x: Array
) -> CodeRescalingResults:
    """Evaluate ``model``, with its code scaled by each of ``scale_factors``, on ``x``, (n, 2)."""
    scaled_models = [model.rescaled(scale_factor) for scale_factor in scale_factors]
    return CodeRescalingResults(
        parameters=np.array(scaled_models)[:, :3],
        codes=np.array([scaled_model.encode(x) for scaled_model in scaled_models]),
        reconstructions=np.array([scaled_model.reconstruct(x) for scaled_model in scaled_models]),
        losses=np.array([loss(scaled_model, x) for scaled_model in scaled_models]),
    )


def compute_code_changes_and_reconstructions(
    network: Network, x: Array, h: CodeMap, h_inverse: CodeMap
) -> tuple[Array, Array]:
    """Reparameterise the codes of ``network`` by ``h``, and evaluate it on ``x``, shape (n, d).

    Return each seed's largest change in a code entry, shape (seeds,), and the new
    reconstructions, shape (seeds, n, d).
    """
    encode, decode = recode(network.codes, network.decoded, h, h_inverse)
    new_codes = encode(x)
    max_code_changes = np.abs(new_codes - network.codes(x)).max(axis=(1, 2))
    return max_code_changes, decode(new_codes)


def bind_recoding_symbols(
    model: Curved, z: float, h: CodeMap, h_inverse: CodeMap
) -> dict[str, Any]:
    """Return the symbols of g(h⁻¹(h(z))) = g(z), where g is the decoder of ``model``."""
    return {
        "z": z,
        "h": h,
        "h_inverse": h_inverse,
        "g": lambda z: model.decode(np.reshape(z, (1, 1)))[0],
    }
