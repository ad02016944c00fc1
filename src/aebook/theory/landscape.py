"""Critical points and Hessians of the linear autoencoder's loss.

Shapes are those of ``theory.linear``. The list ``kept`` holds zero-based indices of axes, in
order of decreasing variance.
"""

from collections.abc import Sequence

import numpy as np

from aebook.theory import linear
from aebook.theory.arrays import Array, Number

__all__ = ["critical_point", "hessian"]


def compute_squared_axis_projections(D: Array, S: Array) -> Array:
    """Return the squared length of each axis of S projected on the span of D, shape (d,).

    >>> compute_squared_axis_projections([[3], [4]], np.diag([4, 1])).round(2)
    array([0.36, 0.64])
    """
    D = np.asarray(D, dtype=float)
    _, axes = linear.compute_leading_eigenpairs(np.asarray(S, dtype=float))
    if D.shape[-2:-1] != (len(axes),):
        raise ValueError(f"expected D of shape ({len(axes)}, m); got {D.shape}")
    return linear.gains(D @ np.linalg.pinv(D), axes)


def compute_loss_with_optimal_encoder(D: Array, S: Array) -> Number:
    """Return the minimum mean SSE over all encoders for the decoder D: tr S − Σ λᵢwᵢ."""
    variances, _ = linear.compute_leading_eigenpairs(np.asarray(S, dtype=float))
    return (1 - compute_squared_axis_projections(D, S)) @ variances


def critical_point(S: Array, kept: Sequence[int], m: int | None = None) -> tuple[Array, Array]:
    """Return E and D that project on the ``kept`` axes. Further code units, up to m, are zero.

    :param S: the covariance, shape (d, d).
    :param kept: the zero-based indices of the axes to keep.
    :param m: the code size; by default the number of kept axes.

    >>> critical_point(np.diag([4, 1]), [1], m=2)[0]
    array([[0., 1.],
           [0., 0.]])
    """
    _, axes = linear.compute_leading_eigenpairs(S)
    _check_axis_indices(kept, len(axes))
    m = len(kept) if m is None else m
    if m < len(kept):
        raise ValueError(f"a code of size {m} cannot keep {len(kept)} axes")
    D = axes[:, list(kept)] @ np.eye(len(kept), m, dtype=int)
    return D.T.copy(), D


def hessian(E: Array, D: Array, S: Array) -> Array:
    """Return the Hessian of one model's loss, shape (2md, 2md): E's rows first, then D's.

    :param E: the encoder, shape (m, d).
    :param D: the decoder, shape (d, m).
    :param S: the covariance, shape (d, d).

    >>> S = np.diag([4.0, 1.0])
    >>> print(np.linalg.eigvalsh(hessian(*critical_point(S, [0]), S)).max().round(9))
    16.0
    """
    E, D = np.asarray(E), np.asarray(D)
    RS = linear.compute_input_to_residual_matrix(E, D, S) @ S
    m, d = E.shape
    # The mixed block has one term from the first-order change of DE, and one from the second.
    mixed_block = np.einsum("bk,la->kabl", D, E @ S) + np.einsum(
        "ba,kl->kabl", RS, np.eye(m, dtype=int)
    )
    mixed_block = mixed_block.reshape(m * d, d * m)
    encoder_block, decoder_block = np.kron(D.T @ D, S), np.kron(np.eye(d, dtype=int), E @ S @ E.T)
    return 2 * np.block([[encoder_block, mixed_block], [mixed_block.T, decoder_block]])


def find_critical_point(E: Array, D: Array, S: Array, gamma: float = 0) -> tuple[Array, Array]:
    """Return a critical point of the loss plus γ(‖D‖² + ‖E‖²), starting from E and D.

    This is root-finding and not descent, so it stops at saddles as readily as at minima.
    """
    from scipy.optimize import root  # slow to import, and nothing else here needs it

    S = np.asarray(S, dtype=float)
    m, d = np.shape(E)

    def unpack_weights(flat_weights: Array) -> tuple[Array, Array]:
        return flat_weights[: m * d].reshape(m, d), flat_weights[m * d :].reshape(d, m)

    def compute_gradient(flat_weights: Array) -> Array:
        return (
            np.append(*linear.gradient(*unpack_weights(flat_weights), S)) + 2 * gamma * flat_weights
        )

    def compute_hessian(flat_weights: Array) -> Array:
        return hessian(*unpack_weights(flat_weights), S) + 2 * gamma * np.eye(len(flat_weights))

    root_result = root(
        compute_gradient, np.append(E, D), jac=compute_hessian, method="lm", tol=1e-14
    )
    if not np.abs(root_result.fun).max() <= 1e-9 * (np.trace(S) + gamma):
        raise ArithmeticError("found no critical point from this start")
    return unpack_weights(root_result.x)


def compute_critical_hessian_eigenvalues(S: Array, kept_axis_indices: Sequence[int]) -> Array:
    """Return the Hessian's eigenvalues at ``critical_point(S, kept)``, in ascending order."""
    variances, _ = linear.compute_leading_eigenpairs(np.asarray(S, dtype=float))
    _check_axis_indices(kept_axis_indices, len(variances))
    kept_variances, dropped_variances = (
        variances[list(kept_axis_indices), None],
        np.delete(variances, list(kept_axis_indices)),
    )
    zero_eigenvalues = np.zeros(len(kept_axis_indices) ** 2)
    mismatch_eigenvalues = np.repeat(4 * kept_variances, len(kept_axis_indices))
    eigenvalue_midpoints, eigenvalue_half_gaps = (
        kept_variances + dropped_variances,
        np.hypot(kept_variances - dropped_variances, 2 * dropped_variances),
    )
    rotation_eigenvalues = np.ravel(
        [eigenvalue_midpoints - eigenvalue_half_gaps, eigenvalue_midpoints + eigenvalue_half_gaps]
    )
    return np.sort(np.concatenate([zero_eigenvalues, mismatch_eigenvalues, rotation_eigenvalues]))


def count_eigenvalue_signs(H: Array) -> tuple[int, int, int]:
    """Return the counts of negative, zero and positive eigenvalues of the symmetric matrix H.

    An eigenvalue counts as zero if it is at most 1e-9 of the largest in size.

    >>> count_eigenvalue_signs(np.diag([-1, 0, 2, 3]))
    (1, 1, 2)
    """
    eigenvalues = np.linalg.eigvalsh(np.asarray(H, dtype=float))
    tolerance = 1e-9 * np.abs(eigenvalues).max()
    negative_count, positive_count = (
        int((eigenvalues < -tolerance).sum()),
        int((eigenvalues > tolerance).sum()),
    )
    return negative_count, len(eigenvalues) - negative_count - positive_count, positive_count


def _check_axis_indices(kept_axis_indices: Sequence[int], d: int) -> None:
    if len(set(kept_axis_indices) & set(range(d))) != len(kept_axis_indices):
        raise ValueError(f"expected distinct axes from 0 to {d - 1}; got {list(kept_axis_indices)}")
