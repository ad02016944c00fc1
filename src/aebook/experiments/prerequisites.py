"""Instances for the equations of the refreshers on the SVD and on gradient descent."""

from typing import Any

import numpy as np

from aebook.theory import parabola, pca
from aebook.theory.arrays import Array


def bind_centred_svd_symbols(x: Array) -> dict[str, Any]:
    """Return the SVD of ``x``, shape (n, d), once centred, and its covariance and eigenvalues."""
    X = x - x.mean(axis=0)
    U, singular_values, Vh = np.linalg.svd(X, full_matrices=False)
    return {
        "n": len(x),
        "X": X,
        "U": U,
        "Sigma": np.diag(singular_values),
        "V": Vh.T,
        "S": pca.covariance(x),
        "lam": pca.fit(x, 1).variances,
    }


def bind_gradient_step_symbols(x: Array, step_size: float) -> dict[str, Any]:
    """Return the symbols of one gradient step of the quadratic autoencoder on ``x``, (n, 2)."""
    theta, theta_next = parabola.descend(parabola.START, x, rate=step_size, steps=1)
    return {
        "theta": theta,
        "theta_next": theta_next,
        "h": step_size,
        "L": lambda theta: parabola.loss(parabola.Curved(*theta), x),
    }
