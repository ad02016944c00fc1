"""The autoencoder that projects each point of the plane onto the parabola."""

import numpy as np

from aebook.theory import losses
from aebook.theory.arrays import Array, as_points

#: As the noise vanishes, the MSE to the noisy input tends to this fraction of the noise floor.
SMALL_NOISE_MSE_RATIO = float(np.arctan(2) / 2)


def project_onto_parabola(x: Array) -> Array:
    """Return the nearest points (r, r²) to ``x``, shape (n, 2). A tie goes to r > 0.

    >>> project_onto_parabola([[3, 0], [0, 4.5]]).round(9).tolist()
    [[1.0, 1.0], [2.0, 4.0]]
    """
    x = as_points(x).astype(float)
    if x.shape[1] != 2:
        raise ValueError(f"the parabola lies in the plane; got points of dimension {x.shape[1]}")
    # Reflected to x₁ ≥ 0, r is the largest root of r³ = (x₂ − ½)r + x₁/2. The roots are the
    # eigenvalues of this matrix. They sum to zero, so a complex pair lies to the left of r.
    companion_matrices = np.tile(np.eye(3, k=-1), (len(x), 1, 1))
    companion_matrices[:, 0, 1], companion_matrices[:, 0, 2] = x[:, 1] - 0.5, np.abs(x[:, 0]) / 2
    largest_roots = np.linalg.eigvals(companion_matrices).real.max(axis=1)
    return np.column_stack([np.where(x[:, 0] < 0, -largest_roots, largest_roots), largest_roots**2])


def compute_expected_noisy_and_clean_mse(sigma: float) -> tuple[float, float]:
    """Return the projection's MSE per coordinate, to the noisy input and to the clean point.

    The input is (t, t² + noise), with t uniform on [−1, 1] and Gaussian noise of deviation
    ``sigma``. Quadrature gives five significant digits up to σ = 0.1, and three up to σ = 0.3.
    """
    if not 0 <= sigma < np.inf:
        raise ValueError(f"sigma is a standard deviation; got {sigma}")
    t_nodes, t_weights = np.polynomial.legendre.leggauss(32)
    noise_nodes, noise_weights = np.polynomial.hermite_e.hermegauss(48)
    # By symmetry t ≥ 0 is enough, which keeps the jump in r at t = 0 out of the interval.
    t = np.repeat((t_nodes + 1) / 2, len(noise_nodes))
    clean_points = np.column_stack([t, t**2])
    noisy_points = np.column_stack([t, t**2 + sigma * np.tile(noise_nodes, len(t_nodes))])
    projected_points, quadrature_weights = (
        project_onto_parabola(noisy_points),
        np.outer(t_weights, noise_weights).ravel(),
    )
    mse_to_noisy, mse_to_clean = (
        float(np.average(losses.sse(target, projected_points), weights=quadrature_weights)) / 2
        for target in (noisy_points, clean_points)
    )
    return mse_to_noisy, mse_to_clean
