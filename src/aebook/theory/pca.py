"""Principal component analysis, the baseline for every autoencoder."""

from dataclasses import dataclass

import numpy as np

from aebook.theory.arrays import Array, Number, as_points, exact, is_exact

__all__ = ["PCA", "covariance", "fit", "spectrum"]


def covariance(x: Array) -> Array:
    """Return the (d, d) covariance of the rows of ``x``. It divides by n, not n − 1.

    :param x: points, shape (n, d).

    >>> covariance([[1, 0], [-1, 0]]).tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """
    x = as_points(x)
    centred = x - x.mean(axis=0)
    return centred.T @ centred / len(x)


def spectrum(S: Array) -> tuple[Array, Array]:
    """Return a symmetric matrix's eigenvalues, largest first, and unit eigenvectors as columns.

    Each eigenvector's largest entry is positive. Exact input gives fractions if the eigenvectors
    are rational, and floats otherwise.

    :param S: a symmetric matrix, shape (d, d).

    >>> spectrum(exact([[1, 0], [0, 4]]))[0].tolist()
    [Fraction(4, 1), Fraction(1, 1)]
    """
    S = as_points(S)
    if S.shape != S.T.shape or np.abs(S - S.T).max() > 1e-9 * np.abs(S).max():
        raise ValueError("expected a symmetric matrix")
    eigenvalues, eigenvectors = _compute_exact_eigh(S) if is_exact(S) else np.linalg.eigh(S)
    descending_order = np.argsort(-eigenvalues, kind="stable")
    eigenvalues, eigenvectors = eigenvalues[descending_order], eigenvectors[:, descending_order]
    largest_entries = eigenvectors[np.abs(eigenvectors).argmax(axis=0), range(len(S))]
    return eigenvalues, eigenvectors * np.sign(largest_entries)


def _compute_exact_eigh(S: Array) -> tuple[Array, Array]:
    import sympy

    eigenpairs = [
        (eigenvalue, list(eigenvector))
        for eigenvalue, _, eigenspace_basis in sympy.Matrix(S).eigenvects()
        for eigenvector in sympy.GramSchmidt(eigenspace_basis, orthonormal=True)
    ]
    if not all(
        entry.is_Rational
        for eigenvalue, eigenvector in eigenpairs
        for entry in [eigenvalue, *eigenvector]
    ):
        eigenvalues, eigenvectors = np.linalg.eigh(S.astype(float))
        return eigenvalues, eigenvectors
    return exact([eigenvalue for eigenvalue, _ in eigenpairs]), exact(
        [eigenvector for _, eigenvector in eigenpairs]
    ).T


@dataclass(frozen=True)
class PCA:
    """The best m-dimensional affine subspace for some training points. ``fit`` returns one.

    :param mean: shape (d,).
    :param axes: the m principal axes as columns, shape (d, m).
    :param variances: all d eigenvalues of the covariance, largest first.

    >>> fit([[2, 0], [-2, 0], [0, 1], [0, -1]], 1).reconstruct(np.array([[3, 5]]))
    array([[3., 0.]])
    """

    mean: Array
    axes: Array
    variances: Array

    def encode(self, x: Array) -> Array:
        """Return the principal scores, shape (n, m), of the points ``x``, shape (n, d)."""
        return (x - self.mean) @ self.axes

    def decode(self, z: Array) -> Array:
        """Return the points, shape (n, d), with the principal scores ``z``, shape (n, m)."""
        return z @ self.axes.T + self.mean

    def reconstruct(self, x: Array) -> Array:
        """Return the orthogonal projections of ``x``, shape (n, d), on the subspace."""
        return self.decode(self.encode(x))

    def leading(self, m: int) -> PCA:
        """Return this PCA truncated to its first ``m`` axes. With none, it outputs the mean."""
        if not 0 <= m <= self.axes.shape[1]:
            raise ValueError(f"m must be between 0 and {self.axes.shape[1]}; got {m}")
        return PCA(self.mean, self.axes[:, :m], self.variances)

    @property
    def projector(self) -> Array:
        """The orthogonal projection onto the axes, shape (d, d)."""
        return self.axes @ self.axes.T

    @property
    def minimum(self) -> Number:
        """The least mean SSE of any linear autoencoder: the sum of the dropped eigenvalues."""
        return self.variances[self.axes.shape[1] :].sum()


def fit(x: Array, m: int) -> PCA:
    """Fit a PCA with ``m`` components to the rows of ``x``. It is exact where ``spectrum`` is.

    :param x: training points, shape (n, d).
    :param m: the code size.

    >>> fit(exact([[2, 0], [-2, 0], [0, 1], [0, -1]]), 1).minimum
    Fraction(1, 2)
    """
    x = as_points(x)
    if not 0 <= m <= x.shape[1]:
        raise ValueError(f"the code size must be between 0 and d = {x.shape[1]}; got {m}")
    variances, axes = spectrum(covariance(x))
    variances = np.maximum(variances, 0)  # rounding can push a zero eigenvalue below zero
    return PCA(x.mean(axis=0), axes[:, :m], variances)
