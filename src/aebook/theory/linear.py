"""The bias-free linear autoencoder x̂ = D E x, whose loss sees the data only through S.

E has shape (m, d) and D has shape (d, m). Leading axes, such as one for seeds, are kept.
S is the (d, d) mean of x xᵀ, which for centred inputs is the covariance. Exact input gives
exact output.
"""

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array, Number

__all__ = ["gains", "gradient", "loss"]


def compute_leading_eigenpairs(S: Array, m: int | None = None) -> tuple[Array, Array]:
    """Return the m largest eigenvalues of S, shape (m,), and their eigenvectors, shape (d, m).

    The default is m = d. S must be positive semidefinite; rounding errors below zero are clipped.

    >>> compute_leading_eigenpairs(np.diag([1.0, 4.0]), 1)
    (array([4.]), array([[0.],
           [1.]]))
    """
    variances, axes = pca.spectrum(S)
    if variances[-1] < -1e-9 * variances[0]:
        raise ValueError(f"S is not a covariance: it has the eigenvalue {float(variances[-1]):.3g}")
    if m is not None and not 0 <= m <= len(axes):
        raise ValueError(f"the code size must be between 0 and d = {len(axes)}; got {m}")
    return np.maximum(variances[:m], 0), axes[:, :m]


def compute_input_to_residual_matrix(E: Array, D: Array, S: Array) -> Array:
    """Return DE − I, shape (d, d), which maps each input to its residual."""
    E, D = np.asarray(E), np.asarray(D)
    if E.ndim < 2 or D.shape[-2:] != E.mT.shape[-2:] or np.shape(S) != (E.shape[-1],) * 2:
        raise ValueError(
            f"expected E (m, d), D (d, m) and S (d, d); got {E.shape}, {D.shape} and {np.shape(S)}"
        )
    return D @ E - np.eye(len(S), dtype=int)


def loss(E: Array, D: Array, S: Array) -> Number:
    """Return the mean SSE, tr((DE − I) S (DE − I)ᵀ).

    :param E: the encoder, shape (m, d).
    :param D: the decoder, shape (d, m).
    :param S: the covariance, shape (d, d).

    >>> print(loss([[1, 0]], [[1], [0]], np.diag([4, 1])))
    1
    """
    residual_map = compute_input_to_residual_matrix(E, D, S)
    return (residual_map @ S * residual_map).sum(axis=(-2, -1))


def gradient(E: Array, D: Array, S: Array) -> tuple[Array, Array]:
    """Return the gradients of the loss with respect to E and D, in their shapes.

    :param E: the encoder, shape (m, d).
    :param D: the decoder, shape (d, m).
    :param S: the covariance, shape (d, d).

    >>> gradient([[1, 0]], [[2], [0]], np.diag([4, 1]))[0]
    array([[16,  0]])
    """
    product_gradient = 2 * compute_input_to_residual_matrix(E, D, S) @ S
    return np.asarray(D).mT @ product_gradient, product_gradient @ np.asarray(E).mT


def gains(W: Array, axes: Array) -> Array:
    """Return the gain uᵀWu of a linear map on each axis u: shape (k,).

    :param W: the map, shape (d, d).
    :param axes: unit vectors as columns, shape (d, k).

    >>> gains(np.diag([1.0, 0.5]), np.eye(2))
    array([1. , 0.5])
    """
    return (W @ axes * axes).sum(axis=-2)
