import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from aebook.evaluation.sample_quality import (
    compute_1nn_two_sample_accuracy,
    compute_nearest_reference_distances,
    sum_squared_adjacent_pixel_differences,
)

FIRST_SAMPLE, SECOND_SAMPLE = np.random.default_rng(0).normal(size=(2, 1000, 3))


def test_compute_nearest_distances_matches_kd_tree():
    assert compute_nearest_reference_distances(FIRST_SAMPLE, SECOND_SAMPLE[:50]) == pytest.approx(
        KDTree(SECOND_SAMPLE[:50]).query(FIRST_SAMPLE)[0]
    )


def test_compute_two_sample_accuracy_matches_leave_one_out():
    real_rows, generated_rows = FIRST_SAMPLE[:15], SECOND_SAMPLE[:15] + 1
    pooled_rows, source_labels = np.r_[real_rows, generated_rows], np.repeat([0, 1], 15)
    expected_accuracy = cross_val_score(
        KNeighborsClassifier(1), pooled_rows, source_labels, cv=LeaveOneOut()
    ).mean()
    assert compute_1nn_two_sample_accuracy(real_rows, generated_rows) == pytest.approx(
        expected_accuracy
    )


def test_compute_two_sample_accuracy_of_equal_distant_and_copied_samples():
    assert compute_1nn_two_sample_accuracy(FIRST_SAMPLE, SECOND_SAMPLE) == pytest.approx(
        0.5, abs=0.05
    )
    assert compute_1nn_two_sample_accuracy(FIRST_SAMPLE, SECOND_SAMPLE + 100) == 1
    assert compute_1nn_two_sample_accuracy(FIRST_SAMPLE, FIRST_SAMPLE) == 0


def test_compute_two_sample_accuracy_rejects_unequal_shapes():
    with pytest.raises(ValueError, match="samples of one shape"):
        compute_1nn_two_sample_accuracy(FIRST_SAMPLE, SECOND_SAMPLE[:10])


def test_compute_roughness_matches_worked_example():
    assert sum_squared_adjacent_pixel_differences(
        np.array([[1, 1, 1, 1], [0, 1, 0, 3]])
    ).tolist() == [0, 1 + 9 + 0 + 4]
