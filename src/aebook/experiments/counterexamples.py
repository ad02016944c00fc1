"""Counterexamples to what a low reconstruction error suggests, for the chapter ``limits``."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aebook.nets.models import CurvedNetwork, Linear, Network
from aebook.nets.training import constant, gradient_descent, train
from aebook.theory import losses, pca, units
from aebook.theory.arrays import Array, exact
from aebook.theory.circle import (
    TWO_PI,
    SeamAutoencoder,
    angle_to_point,
    find_antipodal_collision_angle,
)
from aebook.theory.parabola import Curved

#: The values of an equation's symbols, as ``aebook.evidence.given`` takes them.
type Instance = dict[str, Any]

_train_by_gradient_descent = partial(train, optimiser=gradient_descent, schedule=constant)


class AntipodalCodeCollisions(NamedTuple):
    """Two antipodal points of the circle with the same code, for each seed.

    Each field has shape (seeds, 2). The point with the larger SSE comes second.
    """

    angles: Array
    codes: Array
    sse: Array


def find_antipodal_code_collisions(model: Network) -> AntipodalCodeCollisions:
    """Find, for each seed of ``model`` (d = 2, m = 1), antipodal points with the same code."""

    def encode(seed_index: int, x: Array) -> Array:
        return model.codes(x)[seed_index]

    first_angles = [
        find_antipodal_collision_angle(partial(encode, seed_index))
        for seed_index in range(len(model.seeds))
    ]
    antipodal_angles = np.add.outer(first_angles, [0, np.pi])
    x = angle_to_point(antipodal_angles)
    sse = losses.sse(x, model.reconstruct(x))
    sort_by_sse = partial(np.take_along_axis, indices=sse.argsort(), axis=1)
    return AntipodalCodeCollisions(
        sort_by_sse(antipodal_angles), sort_by_sse(model.codes(x)[..., 0]), sort_by_sse(sse)
    )


def make_rectangle_corners(half_width: Any, half_height: Any = 1) -> Array:
    """Return the four points (±``half_width``, ±``half_height``) in exact arithmetic."""
    return exact([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * [half_width, half_height]


def count_correct_per_sign_classifier(codes: Array, labels: Array) -> list[int]:
    """Return how many ``labels`` (±1) each of the four functions of a code's sign gets right."""
    return [
        (np.where(codes[:, 0] > 0, positive_label, negative_label) == labels).sum()
        for positive_label, negative_label in product([-1, 1], repeat=2)
    ]


def train_with_tilt_history(x: Array, seeds: Sequence[int]) -> tuple[Linear, Array]:
    """Train linear autoencoders on centred points ``x``, (n, 2), and record the encoders' tilts.

    The tilts are in degrees, with shape (steps + 1, seeds). The first row is the initialisation.
    """
    model, tilt_history = Linear(2, 1, seeds), []

    def record_tilt(_step: int = 0) -> None:
        tilt_history.append(units.compute_degrees_from_x1_axis(model.matrices()[0][:, 0]))

    record_tilt()
    _train_by_gradient_descent(model, x, steps=1000, rate=0.003, after_step=record_tilt)
    return model, np.array(tilt_history)


def train_affine_and_quadratic_models(
    x: Array, seeds: Sequence[int]
) -> tuple[Linear, CurvedNetwork]:
    """Train affine and quadratic autoencoders on points ``x`` of the parabola, shape (n, 2)."""
    affine_model = Linear(2, 1, seeds, bias=True)
    _train_by_gradient_descent(affine_model, x, steps=600, rate=0.15)
    initial_parameters = [np.random.default_rng(seed).uniform(0.5, 1, 4) for seed in seeds]
    quadratic_model = CurvedNetwork(initial_parameters)
    _train_by_gradient_descent(quadratic_model, x, steps=300, rate=0.15)
    return affine_model, quadratic_model


def train_and_measure_tilts_per_scale(
    x: Array, scale_factors: Array, seeds: Sequence[int]
) -> Array:
    """Train on ``x`` with x₂ times each scale factor, and return the decoders' tilts in degrees.

    The result has shape (len(scale_factors), seeds).
    """
    x_centred = (x - x.mean(axis=0)).astype(float)
    scaled_data_sets = np.repeat(
        [x_centred * [1, scale_factor] for scale_factor in scale_factors], len(seeds), axis=0
    )
    model = Linear(2, 1, list(seeds) * len(scale_factors))
    _train_by_gradient_descent(model, scaled_data_sets, steps=800, rate=0.25)
    decoder_tilts = units.compute_degrees_from_x1_axis(model.matrices()[1][..., 0])
    return decoder_tilts.reshape(len(scale_factors), -1)


def compute_pca_mahalanobis_score(model: pca.PCA, x: Array) -> Array:
    """Return the anomaly score z²/v₁ + SSE/v₂ of ``x``, (n, 2), under one-component PCA."""
    sse, z = losses.sse(x, model.reconstruct(x)), model.encode(x)[:, 0]
    return sse / model.variances[1] + z**2 / model.variances[0]


# Instances on which the build evaluates the chapter's equations. The keys are their symbols.


def bind_antipodal_collision_symbols(
    reconstruction_scale: float | None, rng: np.random.Generator
) -> Instance:
    """Return a random nonlinear encoder f, the angle of its collision, and a reconstruction.

    The reconstruction is ``reconstruction_scale`` times the colliding point, or random if that is
    ``None``.
    """
    encoder_weights = rng.normal(size=2)

    def encode(x: Array) -> Array:
        return np.sin(x @ encoder_weights) + x[..., 0] * x[..., 1] + x[..., 1] ** 3

    alpha = find_antipodal_collision_angle(lambda x: encode(x)[:, None])
    collision_point = angle_to_point(np.array(alpha))
    return {
        "f": encode,
        "x": lambda alpha: angle_to_point(alpha),  # the checker reads the parameter's name
        "alpha": alpha,
        "x_hat": rng.normal(size=2)
        if reconstruction_scale is None
        else reconstruction_scale * collision_point,
        "tight": reconstruction_scale is not None,
    }


def bind_seam_point_symbols(model: SeamAutoencoder, mean_sse: float, u: float) -> Instance:
    """Return the point that lies a fraction ``u`` of the way across the seam of ``model``."""
    alpha = TWO_PI - model.width * (1 - u)
    x = angle_to_point(np.array([alpha]))
    return {
        "delta": model.width,
        "L": mean_sse,
        "u": u,
        "alpha": alpha,
        "z": model.encode(x).item(),
        "SSE": losses.mean_sse(x, model.reconstruct(x)),
    }


def bind_encoder_decoder_symbols(
    model: pca.PCA | Curved, d: int, m: int, rng: np.random.Generator
) -> Instance:
    """Return the encoder f and decoder g of ``model``, with a random input and code."""
    return {
        "f": lambda x: model.encode(x[None])[0],
        "g": lambda z: model.decode(np.reshape(z, (1, m)))[0],
        "x": rng.normal(size=d),
        "z": rng.normal(size=m),
        "m": m,
    }
