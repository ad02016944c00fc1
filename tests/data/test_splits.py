import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.splits import make_group_kfold_splits, split


@given(st.integers(5, 200), st.integers(0, 100))
def test_split_partitions_rows_and_keeps_labels_aligned(n, seed):
    label_split = split(np.arange(n), seed)
    point_split = split(np.arange(n)[:, None] * [1, -1], seed)
    assert sorted(np.concatenate(label_split)) == list(range(n))
    assert np.array_equal(np.concatenate(point_split)[:, 0], np.concatenate(label_split))


def test_split_sizes_follow_fractions():
    assert [len(part_rows) for part_rows in split(range(100), validation=0.1, test=0.3)] == [
        60,
        10,
        30,
    ]
    assert [len(part_rows) for part_rows in split(range(100), validation=0)] == [80, 0, 20]
    assert [len(part_rows) for part_rows in split(range(100), test=0)] == [80, 20, 0]


def test_split_order_depends_on_seed():
    assert np.array_equal(split(range(50)).test, split(range(50), 0).test)
    assert not np.array_equal(split(range(50), 1).test, split(range(50), 0).test)


@pytest.mark.parametrize(
    "held_out_fractions", [(-0.1, 0.2), (0.2, -0.1), (0.5, 0.5), (np.nan, 0.2)]
)
def test_split_rejects_invalid_fractions(held_out_fractions):
    with pytest.raises(ValueError, match="fractions"):
        split(range(100), validation=held_out_fractions[0], test=held_out_fractions[1])


@pytest.mark.parametrize("held_out_fractions", [(0.1, 0.4), (0.4, 0.1), (0.45, 0.45)])
def test_split_rejects_too_few_rows(held_out_fractions):
    with pytest.raises(ValueError, match="too few rows"):
        split(range(2), validation=held_out_fractions[0], test=held_out_fractions[1])


@pytest.mark.parametrize(
    ("validation_fraction", "test_fraction"), [(0.2, 0.2), (0.125, 0), (0, 0.3)]
)
def test_split_keeps_groups_whole_and_parts_nonempty(validation_fraction, test_fraction):
    rng = np.random.default_rng(0)
    for seed in range(100):
        group_sizes = rng.geometric(0.1, rng.integers(3, 30)) + 2
        group_labels = rng.permutation(np.arange(len(group_sizes)).repeat(group_sizes))
        split_indices = split(
            range(len(group_labels)),
            seed,
            validation=validation_fraction,
            test=test_fraction,
            groups=group_labels,
        )
        assert sorted(np.concatenate(split_indices)) == list(range(len(group_labels)))
        assert sum(len(set(group_labels[part_indices])) for part_indices in split_indices) == len(
            group_sizes
        )
        assert [len(part_indices) > 0 for part_indices in split_indices] == [
            True,
            validation_fraction > 0,
            test_fraction > 0,
        ]


def test_split_assigns_oversized_group_to_training():
    group_labels = np.append(np.zeros(50), np.arange(1, 51))
    for seed in range(10):
        assert [
            len(part_indices) for part_indices in split(range(100), seed, groups=group_labels)
        ] == [60, 20, 20]


def test_split_without_groups_follows_seeded_permutation():
    expected_permutation = np.random.default_rng(3).permutation(50)
    assert np.concatenate(split(range(50), 3)).tolist() == expected_permutation.tolist()


def test_split_rejects_invalid_groups():
    with pytest.raises(ValueError, match="2 cannot fill 3 parts"):
        split(range(10), groups=[0, 1] * 5)
    with pytest.raises(ValueError, match="each of 10 rows"):
        split(range(10), groups=[0, 1])


def test_make_group_kfold_splits_tests_each_row_once_and_keeps_groups_whole():
    rng = np.random.default_rng(0)
    for n in range(30, 60):
        np.testing.assert_equal(make_group_kfold_splits(np.arange(n), n)[0], split(range(n), n))
        group_labels = np.append(rng.geometric(0.3, n - 5), range(5))
        splits = make_group_kfold_splits(group_labels, n)
        assert sorted(np.concatenate([split_indices.test for split_indices in splits])) == list(
            range(n)
        )
        for split_indices in splits:
            assert all(map(len, split_indices))
            assert sum(map(len, split_indices)) == n
            assert sum(
                len(set(group_labels[part_indices])) for part_indices in split_indices
            ) == len(set(group_labels))
