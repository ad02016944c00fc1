"""Results that hold for every code: reparameterisation, and the optimal decoder."""

from collections.abc import Callable

import numpy as np

from aebook.theory.arrays import Array, Number, as_points

__all__ = ["conditional_mean", "noise_floor", "recode"]

Map = Callable[[Array], Array]


def recode(f: Map, g: Map, h: Map, h_inverse: Map) -> tuple[Map, Map]:
    """Return the encoder h∘f and the decoder g∘h⁻¹.

    :param f: an encoder, from shape (n, d) to (n, m).
    :param g: its decoder.
    :param h: an invertible map of codes, from shape (n, m) to (n, m).
    :param h_inverse: the map that undoes ``h``.

    >>> f, g = recode(np.log, np.exp, lambda z: 2 * z, lambda z: z / 2)
    >>> g(f(np.array([[3.0]]))).round(9)
    array([[3.]])
    """
    return (lambda x: h(f(x))), (lambda z: g(h_inverse(z)))


def rotate_codes_by_norm(z: Array, turns: float) -> Array:
    """Rotate each code of shape (..., 2) anticlockwise, by ``turns`` full turns per unit of length.

    Lengths are kept, so ``rotate_codes_by_norm(z, -turns)`` is the inverse.
    """
    z = np.asarray(z, dtype=float)
    if z.shape[-1:] != (2,):
        raise ValueError(f"z must have shape (..., 2); got shape {z.shape}")
    complex_codes = z[..., 0] + 1j * z[..., 1]
    complex_codes = complex_codes * np.exp(2j * np.pi * turns * np.abs(complex_codes))
    return np.stack([complex_codes.real, complex_codes.imag], axis=-1)


def make_identity_autoencoder_matrices(d: int, m: int) -> tuple[Array, Array]:
    """Return E, shape (m, d), which pads with zeros, and D, shape (d, m), which drops them."""
    if m < d:
        raise ValueError(f"the identity needs m >= d; got m={m} and d={d}")
    return np.eye(m, d, dtype=int), np.eye(d, m, dtype=int)


def conditional_mean(x: Array, z: Array) -> Array:
    """Return, for each point, the mean of the points with the same code: shape (n, d).

    Under squared loss no decoder of these codes does better.

    :param x: points, shape (n, d).
    :param z: their codes, shape (n, m).

    >>> conditional_mean([[1], [2], [7]], [[0], [0], [1]]).tolist()
    [[1.5], [1.5], [7.0]]
    """
    x, z = as_points(x), as_points(z)
    if len(x) != len(z):
        raise ValueError(f"each point needs one code; got {len(x)} points and {len(z)} codes")
    return np.array([x[(z == code).all(axis=1)].mean(axis=0) for code in z])


def noise_floor(sigma: Number) -> Number:
    """Return the irreducible MSE in the plane when x₂ has noise independent of the code.

    :param sigma: the noise's standard deviation.

    >>> noise_floor(0.5)
    0.125
    """
    return sigma**2 / 2
