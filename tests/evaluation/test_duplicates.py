import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs, make_s_curve
from sklearn.metrics import adjusted_rand_score

from aebook.evaluation.duplicates import label_near_duplicate_groups


@pytest.mark.parametrize(
    ("n", "d", "repeat_count", "noise_std"),
    [
        (100, 10, 5, 0),
        (100, 10, 5, 1e-12),
        (100, 10, 5, 0.05),
        (30, 10, 60, 0.01),
        (300, 200, 2, 0.15),
        (2000, 20, 3, 0.02),
        (12, 5, 5, 0.01),
        (5, 3, 4, 0),
    ],
)
def test_find_duplicate_groups_recovers_originals(n, d, repeat_count, noise_std):
    rng = np.random.default_rng(0)
    original_indices = rng.permutation(np.arange(n).repeat(repeat_count))
    x = rng.normal(size=(n, d))[original_indices] + noise_std * rng.normal(
        size=(n * repeat_count, d)
    )
    assert adjusted_rand_score(original_indices, label_near_duplicate_groups(x)) == 1


@pytest.mark.parametrize("n", [200, 5000])
def test_find_duplicate_groups_does_not_merge_dense_curve_samples(n):
    t = np.random.default_rng(1).uniform(0, 2 * np.pi, n)
    group_sizes = np.bincount(label_near_duplicate_groups(np.stack([np.cos(t), np.sin(t)], axis=1)))
    assert group_sizes.max() <= 10
    assert len(group_sizes) > 0.85 * n
    evenly_spaced_t = np.linspace(0, 1, n)
    assert label_near_duplicate_groups(
        np.stack([evenly_spaced_t, evenly_spaced_t**2], axis=1)
    ).tolist() == list(range(n))


def test_find_duplicate_groups_ignores_surfaces_clusters_and_images():
    clustered_points = make_blobs(300, 20, centers=10, cluster_std=0.1, random_state=0)[0]
    for x in (make_s_curve(1000, random_state=0)[0], clustered_points, load_digits().data):
        assert label_near_duplicate_groups(x).max() > 0.95 * len(x)


def test_find_duplicate_groups_ignores_shared_value_of_large_column():
    rng = np.random.default_rng(3)
    x = np.column_stack([1000 * rng.integers(60, size=300), rng.normal(size=(300, 5))])
    assert label_near_duplicate_groups(x).max() > 0.9 * len(x)
    group_labels = label_near_duplicate_groups(np.vstack([x, x + 0.01]))
    assert (group_labels[:300] == group_labels[300:]).all()


def test_find_duplicate_groups_is_invariant_to_units_offsets_and_outlier():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(60, 6)).repeat(3, axis=0) + 0.01 * rng.normal(size=(180, 6))
    expected_labels = np.arange(60).repeat(3).tolist()
    for transformed_x in (x * 1e-200, x * 1e90, x + 1e9):
        assert label_near_duplicate_groups(transformed_x).tolist() == expected_labels
    assert label_near_duplicate_groups(np.vstack([x, np.full(6, 1e9)])).tolist() == [
        *expected_labels,
        60,
    ]


def test_find_duplicate_groups_groups_any_number_of_equal_rows():
    assert label_near_duplicate_groups(
        np.array([[0.0, 1], [-0.0, 1], [2, 2], [0, 1]])
    ).tolist() == [
        0,
        0,
        1,
        0,
    ]
    assert not label_near_duplicate_groups(np.ones((1000, 3))).any()
