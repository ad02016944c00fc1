"""Landmark Isomap, which gives the deep network initial codes for a rolled-up manifold."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial import KDTree

from aebook.theory import pca
from aebook.theory.arrays import Array

NEIGHBOUR_COUNT = 8
#: The spanning tree joins two components if one of this many nearest rows lies in the other.
TREE_NEIGHBOUR_COUNT = 32
LANDMARK_COUNT = 32


def compute_landmark_isomap_codes(x: Array, m: int) -> Array:
    """Return codes, shape (n, m), that follow geodesic distances between rows of ``x``, (n, k).

    The first rows are the landmarks, so ``x`` must be shuffled. Each code coordinate has variance
    1, or is 0 if the distances have no variance left for it.
    """
    landmark_indices = range(min(LANDMARK_COUNT, len(x)))
    geodesic_distances = dijkstra(
        _build_knn_graph_with_spanning_tree(x, m), directed=False, indices=landmark_indices
    ).T
    max_distance = (
        1.5 * geodesic_distances[np.isfinite(geodesic_distances)].max()
    )  # for disconnected components
    squared_distances = np.minimum(geodesic_distances, max_distance) ** 2
    squared_distances -= squared_distances.mean(axis=1, keepdims=True)
    codes = pca.fit(squared_distances, min(m, len(landmark_indices))).encode(squared_distances)
    code_stds = codes.std(axis=0)
    # The first row fixes the signs. An axis's largest entry cannot, since symmetry may tie it.
    codes *= np.sign(codes[0]) / np.where(code_stds > 1e-3 * code_stds[0], code_stds, np.inf)
    return np.pad(codes, [(0, 0), (0, m - codes.shape[1])])


def _build_knn_graph_with_spanning_tree(x: Array, m: int) -> csr_array:
    """Return the edge lengths, shape (n, n), of a spanning tree plus the nearest neighbours."""
    n = len(x)
    # Integer coordinates have exact distances, so every processor breaks ties in the same way.
    x = np.round(x * (4096 / (np.abs(x).max() or 1)))
    edge_lengths, target_indices = KDTree(x).query(x, range(1, min(TREE_NEIGHBOUR_COUNT, n) + 1))
    edge_lengths += np.linspace(0.5, 0.6, edge_lengths.size).reshape(n, -1)  # no zeros and no ties
    source_indices = np.broadcast_to(np.arange(n)[:, None], target_indices.shape)

    def build_knn_graph(neighbour_count: int) -> csr_array:
        edges = (
            source_indices[:, :neighbour_count].ravel().astype(np.int32),
            target_indices[:, :neighbour_count].ravel().astype(np.int32),
        )
        return csr_array((edge_lengths[:, :neighbour_count].ravel(), edges), shape=(n, n))

    spanning_tree = minimum_spanning_tree(build_knn_graph(TREE_NEIGHBOUR_COUNT))
    # One coordinate cannot parametrise a cycle. The tree cuts each cycle at its longest edge.
    return spanning_tree if m == 1 else spanning_tree.maximum(build_knn_graph(NEIGHBOUR_COUNT + 1))
