import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll

from aebook.nets.isomap import compute_landmark_isomap_codes


def test_compute_landmark_isomap_unrolls_swiss_roll():
    x, roll_angles = make_swiss_roll(1500, random_state=0)
    first_code_coordinate, second_code_coordinate = compute_landmark_isomap_codes(x, 2).T
    assert abs(spearmanr(first_code_coordinate, roll_angles).statistic) > 0.99
    assert abs(spearmanr(second_code_coordinate, x[:, 1]).statistic) > 0.9
    assert [first_code_coordinate.std(), second_code_coordinate.std()] == pytest.approx([1, 1])


def test_compute_landmark_isomap_has_one_discontinuity_on_circle():
    t = np.random.default_rng(0).uniform(0, 2 * np.pi, 500)
    adjacent_code_differences = np.diff(
        compute_landmark_isomap_codes(np.c_[np.cos(t), np.sin(t)], 1)[np.argsort(t), 0]
    )
    assert np.count_nonzero(np.abs(adjacent_code_differences) > 0.2) == 1


@pytest.mark.parametrize("m", [1, 2, 40])
@pytest.mark.parametrize("x", [np.zeros((8, 2)), np.repeat(np.eye(3), 50, axis=0), np.eye(8)])
def test_compute_landmark_isomap_is_finite_for_duplicates_and_disconnected_clusters(x, m):
    codes = compute_landmark_isomap_codes(x, m)
    assert codes.shape == (len(x), m)
    assert np.isfinite(codes).all()
