"""The optimal linear denoisers x̂ = W y, under additive noise and under masking.

S is the (d, d) mean of x xᵀ over clean inputs, which for centred inputs is the covariance. W has
shape (d, d), and denoises rows as ``y @ W.T``. A risk is the expected SSE against the clean input;
a stack of filters, (seeds, d, d), has one for each seed. Exact input gives exact output.
"""

import numpy as np

from aebook.theory import linear
from aebook.theory.arrays import Array, Number, as_points, exact, is_exact

__all__ = ["masking_filter", "wiener_filter", "wiener_gains"]


def compute_additive_noise_risk(W: Array, S: Array, v: Number) -> Number:
    """Return the risk of W under additive noise of mean 0 and covariance vI: loss + v‖W‖²."""
    _check_noise_variance(v)
    return _compute_loss_on_clean_inputs(W, S) + v * np.square(W).sum(axis=(-2, -1))


def wiener_gains(variances: Array, v: Number) -> Array:
    """Return the Wiener filter's gain λ/(λ + v) on each axis with eigenvalue λ.

    :param variances: the eigenvalues, shape (d,).
    :param v: the variance of the noise on each coordinate.

    >>> wiener_gains(np.array([9, 4, 1]), 1)
    array([0.9, 0.8, 0.5])
    """
    _check_noise_variance(v)
    return variances / (variances + v)


def wiener_filter(S: Array, v: Number, m: int | None = None) -> Array:
    """Return the linear denoiser W, shape (d, d), of minimum risk under additive noise.

    :param S: the covariance, shape (d, d).
    :param v: the variance of the noise on each coordinate.
    :param m: the greatest rank allowed; by default d.

    >>> wiener_filter(np.diag([9.0, 4.0]), v=1).diagonal()
    array([0.9, 0.8])
    """
    variances, axes = linear.compute_leading_eigenpairs(S, m)
    return axes * wiener_gains(variances, v) @ axes.T


def compute_wiener_filter_risk(S: Array, v: Number, m: int | None = None) -> Number:
    """Return the minimum risk at rank m: λv/(λ + v) for each retained axis, λ for the others."""
    variances, _ = linear.compute_leading_eigenpairs(S, m)
    return np.trace(S) - (variances * wiener_gains(variances, v)).sum()


def compute_masking_risk(W: Array, S: Array, keep_probability: Number) -> Number:
    """Return the risk of W when each entry is kept with ``keep_probability``, or else zeroed."""
    _check_probability(keep_probability)
    W = np.asarray(W)
    mask_variance = keep_probability * (1 - keep_probability)
    noise_loss = mask_variance * (W**2 * np.diag(S)).sum(axis=(-2, -1))
    return _compute_loss_on_clean_inputs(keep_probability * W, S) + noise_loss


def masking_filter(S: Array, keep: Number) -> Array:
    """Return the W of minimum risk under masking: S (pS + (1 − p) diag S)⁻¹, with p = ``keep``.

    A coordinate that is always zero gets a row and a column of zeros, unless nothing is masked.

    :param S: the mean of x xᵀ, shape (d, d).
    :param keep: the probability that an entry is not zeroed.

    >>> masking_filter([[1, 0.5], [0.5, 1]], 0.5) * 15
    array([[14.,  4.],
           [ 4., 14.]])
    """
    _check_probability(keep)
    S = as_points(S)
    linear.compute_leading_eigenpairs(S.astype(float))  # validates S
    if keep == 1:  # the identity is optimal, even if S is singular
        return np.eye(len(S), dtype=S.dtype)
    normal_matrix = keep * S
    np.fill_diagonal(normal_matrix, np.where(np.diag(S) == 0, 1, np.diag(S)))
    if is_exact(S) and not isinstance(keep, float):
        import sympy

        return exact(sympy.Matrix(normal_matrix).solve(sympy.Matrix(S)).T.tolist())
    return np.linalg.solve(normal_matrix.astype(float), S.astype(float)).T


def _compute_loss_on_clean_inputs(W: Array, S: Array) -> Number:
    return linear.loss(W, np.eye(len(S), dtype=int), S)


def _check_noise_variance(noise_variance: Number) -> None:
    if not 0 < noise_variance < np.inf:
        raise ValueError(f"the noise variance v must be positive and finite; got {noise_variance}")


def _check_probability(keep_probability: Number) -> None:
    if not 0 <= keep_probability <= 1:
        raise ValueError(f"keep is a probability; got {keep_probability}")
