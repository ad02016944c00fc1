"""Geometry of a point cloud and of its image under any function of rows."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from aebook.theory.arrays import Array, as_points

__all__ = ["intrinsic_dimension", "jacobians", "neighbours_kept", "path_lengths"]

RowFunction = Callable[[Array], Array]


def _find_nearest_neighbour_indices(x: Array, neighbour_count: int) -> Array:
    """Return the indices of each row's ``neighbour_count`` nearest other rows, one row each."""
    if not 0 < neighbour_count < len(x):
        raise ValueError(f"cannot find {neighbour_count} neighbours for each of {len(x)} points")
    neighbour_search = NearestNeighbors(n_neighbors=neighbour_count).fit(x - x.mean(axis=0))
    return neighbour_search.kneighbors(return_distance=False)


def compute_neighbour_distance_ratios(x: Array) -> Array:
    """Return each row's distance to its second nearest neighbour, divided by that to the first."""
    x = as_points(x).astype(float)
    neighbour_distances = [
        np.linalg.norm(x[neighbour_indices] - x, axis=1)
        for neighbour_indices in _find_nearest_neighbour_indices(x, 2).T
    ]
    first_distances, second_distances = np.sort(neighbour_distances, axis=0)
    if not first_distances.all():
        raise ValueError(
            f"row {first_distances.argmin()} has an exact duplicate; remove the duplicates first"
        )
    return second_distances / first_distances


def intrinsic_dimension(x: Array) -> float:
    """Return the two-neighbour estimate (TwoNN) of the dimension of a sampled manifold.

    It describes the scale of the gaps between neighbours, so noise of that size raises it.

    :param x: at least three distinct points, drawn independently, shape (n, d).

    >>> from aebook.evaluation.geometry import intrinsic_dimension
    >>> import numpy as np
    >>> t = np.random.default_rng(0).uniform(0, 6, 2000)
    >>> round(intrinsic_dimension(np.c_[np.cos(t), np.sin(t), t]))
    1
    """
    mean_log_ratio = np.log(compute_neighbour_distance_ratios(x)).mean()
    if mean_log_ratio < 1e-9:
        raise ValueError("every point has two nearest neighbours, as on a grid; sample at random")
    return float(1 / mean_log_ratio)


def jacobians(function: RowFunction, x: Array, step: float = 1e-5) -> Array:
    """Return each row's Jacobian by central differences: shape (n, k, d), or (seeds, n, k, d).

    :param function: takes rows, (n, d), to (n, k) or (seeds, n, k), in float64.
    :param x: where to differentiate it, shape (n, d).
    :param step: the finite-difference step.

    >>> from aebook.evaluation.geometry import jacobians
    >>> jacobians(lambda x: x**2, [[1.0, 3.0]]).round(6).tolist()
    [[[2.0, 0.0], [0.0, 6.0]]]
    """
    x = as_points(x).astype(float)
    offsets = step * np.eye(x.shape[1])
    central_differences = [function(x + offset) - function(x - offset) for offset in offsets]
    return np.stack(central_differences, axis=-1) / (2 * step)


def path_lengths(decode: RowFunction, path: Array) -> Array:
    """Return each step's length under the decoder's metric: shape (n − 1,) or (seeds, n − 1).

    :param decode: takes codes, (n, m), to (n, d) or (seeds, n, d), in float64.
    :param path: codes a short step apart, shape (n, m).

    >>> from aebook.evaluation.geometry import path_lengths
    >>> import numpy as np
    >>> path_lengths(lambda z: z * [3, 4], np.array([[0.0], [1.0], [3.0]])).round(6)
    array([ 5., 10.])
    """
    code_steps, midpoints = np.diff(path, axis=0), (path[1:] + path[:-1]) / 2
    decoder_jacobians = jacobians(decode, midpoints)
    return np.sqrt(
        np.einsum(
            "ni,...nij,nj->...n", code_steps, decoder_jacobians.mT @ decoder_jacobians, code_steps
        )
    )


def neighbours_kept(x: Array, z: Array, k: int = 10) -> float:
    """Return the mean fraction of a point's k nearest neighbours that are also its code's.

    :param x: points, shape (n, d).
    :param z: their codes, shape (n, m).
    :param k: the number of neighbours.

    >>> from aebook.evaluation.geometry import neighbours_kept
    >>> neighbours_kept([[0], [1], [3], [7]], [[0], [1], [8], [7]], k=1)
    0.75
    """
    x, z = as_points(x).astype(float), as_points(z).astype(float)
    if len(x) != len(z):
        raise ValueError(f"each point needs one code; got {len(x)} points and {len(z)} codes")
    is_shared_neighbour = (
        _find_nearest_neighbour_indices(x, k)[:, :, None]
        == _find_nearest_neighbour_indices(z, k)[:, None]
    )
    return float(is_shared_neighbour.any(axis=-1).mean())


def correlate_pairwise_distances(x: Array, z: Array) -> float:
    """Return the correlation between the pairwise distances of points ``x`` and of codes ``z``."""
    return float(np.corrcoef(pdist(x), pdist(z))[0, 1])
