"""A linear encoder and a polynomial decoder that reconstruct any finite set from a scalar code."""

from dataclasses import dataclass

import numpy as np

from aebook.theory.arrays import Array, as_points


@dataclass(frozen=True)
class Interpolant:
    """The polynomial curve that passes through each point at that point's code."""

    direction: Array  #: the encoder's weights, shape (d, 1)
    points: Array  #: shape (n, d), with distinct codes

    def encode(self, x: Array) -> Array:
        """Return the codes, shape (k, 1), of points ``x``, shape (k, d)."""
        return x @ self.direction

    def decode(self, z: Array) -> Array:
        """Return the points, shape (k, d), of codes ``z``, shape (k, 1), by Lagrange's formula."""
        node_codes = self.encode(self.points)[:, 0]
        lagrange_basis = []
        for node_index, node_code in enumerate(node_codes):
            other_codes = np.delete(node_codes, node_index)
            lagrange_basis.append(np.prod((z - other_codes) / (node_code - other_codes), axis=1))
        return np.column_stack(lagrange_basis) @ self.points

    def reconstruct(self, x: Array) -> Array:
        """Encode, then decode."""
        return self.decode(self.encode(x))


def fit_interpolating_autoencoder(x: Array) -> Interpolant:
    """Return an autoencoder with one code unit that reconstructs the distinct (n, d) points ``x``.

    The encoder's weights are (1, k, k², …), for the least k = 0, 1, … that gives distinct codes.

    >>> fit_interpolating_autoencoder([[0, 0], [0, 1], [1, 0]]).direction.tolist()
    [[1], [2]]
    """
    x = as_points(x)
    if len(set(map(tuple, x))) < len(x):
        raise ValueError("the points must be distinct; remove the repeated rows")
    n, d = x.shape
    for weight_base in range(n * n * d):  # each pair of points rules out fewer than d bases
        encoder_weights = np.array([[weight_base**j] for j in range(d)])
        if len(set((x @ encoder_weights).flat)) == n:
            return Interpolant(encoder_weights, x)
    raise ValueError("rounding gives two of the points one code; pass exact fractions")
