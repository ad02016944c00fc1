import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from aebook.evaluation.scaling import compute_column_means_and_scales


def test_compute_column_scaling_matches_scikit_learn_except_constant_columns():
    x = np.random.default_rng(0).normal(size=(30, 4)) * [1e-9, 1e6, 0, 0] + [0, 1e9, 0.1, 0.3]
    x[1, 3] = 0.1 + 0.2
    reference_scaler = StandardScaler().fit(x)
    column_means, column_scales = compute_column_means_and_scales(x)
    assert column_means == pytest.approx(reference_scaler.mean_, rel=1e-9, abs=0)
    assert column_scales == pytest.approx([*reference_scaler.scale_[:2], 1, 1], rel=1e-9, abs=0)
