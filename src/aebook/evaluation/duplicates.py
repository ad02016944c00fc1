"""Detection of duplicate and near-duplicate rows, which would leak across a split."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from aebook.evaluation.scaling import compute_column_means_and_scales
from aebook.theory.arrays import Array

#: A cluster is isolated if every other row is this many times its radius away. From 3 upwards,
#: the triangle inequality makes isolated clusters nested or disjoint, so they cannot chain.
ISOLATION_RATIO = 3
#: A cluster counts only if uniformly scattered rows would form it with a lower probability.
SIGNIFICANCE_LEVEL = 0.01
#: Near-duplicates differ by less than this many standard deviations in most columns.
MAX_STANDARDISED_DIFFERENCE = 0.25
PROJECTION_DIMENSION = 48  #: wider rows are randomly projected, which nearly preserves distances
MAX_BLOCK_ROWS = 500  #: a longer table is partitioned into blocks of neighbouring rows
PARTITION_COUNT = 3  #: the number of such random partitions


def label_near_duplicate_groups(x: Array) -> Array:
    """Return a label for each row, which its duplicates and near-duplicates share.

    The labels are 0, 1, … in order of first appearance. Near-duplicates are a small cluster of
    rows that are much closer to each other than to any other row. Dense samples of a curve are
    not isolated in this way, and keep separate labels.

    :param x: finite rows, shape (n, d), in the units in which errors are measured.

    >>> import numpy as np
    >>> from aebook.evaluation.duplicates import label_near_duplicate_groups
    >>> x = np.random.default_rng(0).normal(size=(100, 5))
    >>> label_near_duplicate_groups(np.vstack([x, x[7], x[9] + 0.01]))[-4:].tolist()
    [98, 99, 7, 9]
    """
    exact_duplicate_labels = _label_exact_duplicates(x)
    rng = np.random.default_rng(0)
    unique_indices = np.unique(exact_duplicate_labels, return_index=True)[1]
    projected_rows = _project_randomly_and_rescale(x, rng)[unique_indices]
    n = len(projected_rows)
    # A larger cluster is structure in the data, which a model should be allowed to learn.
    max_cluster_size = min(max(n // 20, min(n // 10, 10)), 100)
    if max_cluster_size < 2:
        return exact_duplicate_labels

    index_blocks: list[Array] = []
    for _ in range(PARTITION_COUNT if n > MAX_BLOCK_ROWS else 1):
        index_blocks.extend(_iterate_projection_tree_leaves(projected_rows, np.arange(n), rng))
    squared_radii = np.zeros(n)
    for block_indices in index_blocks:
        block_squared_radii = _compute_squared_cluster_radii(
            projected_rows[block_indices], max_cluster_size
        )
        squared_radii[block_indices] = np.maximum(squared_radii[block_indices], block_squared_radii)

    column_sample = x[np.ix_(unique_indices, rng.permutation(x.shape[1])[:PROJECTION_DIMENSION])]
    mean, scale = compute_column_means_and_scales(column_sample)
    standardised_rows = (column_sample - mean) / scale
    centre_indices, member_indices = _find_centre_member_index_pairs(
        projected_rows, standardised_rows, index_blocks, squared_radii
    )
    cluster_graph = coo_array(
        (np.ones(len(centre_indices)), (centre_indices, member_indices)), shape=(n, n)
    )
    return connected_components(cluster_graph, directed=False)[1].astype(int)[
        exact_duplicate_labels
    ]


def _label_exact_duplicates(x: Array) -> Array:
    label_by_hash: dict[int, int] = {}
    labels = []
    for row in x:
        # Adding 0.0 turns −0 into 0. A hash collision would only keep two rows together.
        row_hash = hash((row + 0.0).tobytes())
        labels.append(label_by_hash.setdefault(row_hash, len(label_by_hash)))
    return np.array(labels)


def _project_randomly_and_rescale(x: Array, rng: np.random.Generator) -> Array:
    """Return ``x`` in at most ``PROJECTION_DIMENSION`` columns, centred and scaled to [−1, 1]."""
    d = x.shape[1]
    if d > PROJECTION_DIMENSION:
        projection_matrix = rng.standard_normal((d, PROJECTION_DIMENSION))
    else:
        projection_matrix = np.eye(d)
    batches = np.array_split(x, len(x) // MAX_BLOCK_ROWS + 1)
    projected_rows = np.concatenate([(batch - x[0]) @ projection_matrix for batch in batches])
    projected_rows -= np.median(projected_rows, axis=0)
    return projected_rows / (np.abs(projected_rows).max() or 1)


def _iterate_projection_tree_leaves(
    projected_rows: Array, indices: Array, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield the leaves of a random projection tree over ``projected_rows`` at ``indices``."""
    if len(indices) <= MAX_BLOCK_ROWS:
        yield indices
        return
    projections = projected_rows[indices] @ rng.standard_normal(projected_rows.shape[1])
    projection_order = np.argsort(projections, kind="stable")
    # The widest gap near the median seldom divides a cluster.
    search_start, search_stop = 2 * len(indices) // 5, 3 * len(indices) // 5
    split_index = (
        search_start + 1 + np.diff(projections[projection_order[search_start:search_stop]]).argmax()
    )
    for half_indices in np.split(indices[projection_order], [split_index]):
        yield from _iterate_projection_tree_leaves(projected_rows, half_indices, rng)


def _compute_squared_distances(points: Array, indices: Array | slice) -> Array:
    """Return squared distances from ``points[indices]`` to all points, floored above rounding."""
    squared_norms = np.square(points).sum(axis=1)
    squared_distances = (
        points[indices] @ (-2 * points.T) + squared_norms + squared_norms[indices, None]
    )
    return np.maximum(squared_distances, 1e-11 * squared_norms[indices, None] + 1e-200)


def _compute_squared_cluster_radii(points: Array, max_cluster_size: int) -> Array:
    """Return the squared radius of the largest isolated cluster around each point, or 0."""
    far_neighbour_rank = min(2 * max_cluster_size + 16, len(points) - 1)
    # Column k holds the squared distance to the k-th neighbour.
    squared_distances = np.sort(_compute_squared_distances(points, slice(None)), axis=1)
    centre_indices, neighbour_counts = np.nonzero(
        squared_distances[:, 2 : max_cluster_size + 1]
        > ISOLATION_RATIO**2 * squared_distances[:, 1:max_cluster_size]
    )
    neighbour_counts += 1
    log_inner_distance, log_outer_distance, log_far_distance = np.log(
        [
            squared_distances[centre_indices, neighbour_counts],
            squared_distances[centre_indices, neighbour_counts + 1],
            squared_distances[centre_indices, far_neighbour_rank],
        ]
    )
    # Uniform rows in D dimensions put k neighbours within a fraction s of the distance to the next
    # with probability s^(kD). The growth of the neighbour count beyond the gap estimates D.
    test_statistic = (
        neighbour_counts
        * (log_outer_distance - log_inner_distance)
        * np.log(far_neighbour_rank / (neighbour_counts + 1))
    )
    is_significant = test_statistic > -np.log(SIGNIFICANCE_LEVEL) * (
        log_far_distance - log_outer_distance
    )
    squared_radii = np.zeros(len(points))
    np.maximum.at(
        squared_radii,
        centre_indices[is_significant],
        squared_distances[centre_indices, neighbour_counts][is_significant],
    )
    return squared_radii


def _find_centre_member_index_pairs(
    projected_rows: Array, standardised_rows: Array, index_blocks: list[Array], squared_radii: Array
) -> Array:
    """Return index pairs, shape (2, edges), that join each cluster's centre to its members."""
    edges_by_block = []
    has_close_outsider = np.zeros(len(projected_rows), dtype=bool)
    for block_indices in index_blocks:
        block_centre_indices = np.flatnonzero(squared_radii[block_indices])
        squared_distances = _compute_squared_distances(
            projected_rows[block_indices], block_centre_indices
        )
        squared_distance_ratios = (
            squared_distances / squared_radii[block_indices[block_centre_indices], None]
        )
        is_member = squared_distance_ratios <= 1.01  # allows for rounding at the cluster's boundary
        # A cluster may look isolated only because another partition cut off its neighbours.
        is_close_outsider = ~is_member & (squared_distance_ratios < ISOLATION_RATIO**2)
        has_close_outsider[block_indices[block_centre_indices]] |= is_close_outsider.any(axis=1)
        edge_centres, edge_members = np.nonzero(is_member)
        edges = np.stack(
            [block_indices[block_centre_indices[edge_centres]], block_indices[edge_members]]
        )
        # Rows that share the rounded value of one large-scale column also form a cluster.
        standardised_differences = np.abs(standardised_rows[edges[0]] - standardised_rows[edges[1]])
        is_similar = (standardised_differences < MAX_STANDARDISED_DIFFERENCE).mean(axis=1) > 0.5
        edges_by_block.append(edges[:, is_similar])
    edges = np.concatenate(edges_by_block, axis=1)
    return edges[:, ~has_close_outsider[edges[0]]]
