import numpy as np
import pytest

from aebook.data.splits import Split
from aebook.data.twin import gaussian_twin


def test_gaussian_twin_matches_training_moments_without_skew():
    training_rows = np.array([[0.0, 1], [0, 2], [3, 3]])
    x = Split(training_rows, np.full((5, 2), np.nan), np.full((40_000, 2), np.nan))
    surrogate_split = gaussian_twin(x, np.random.default_rng(0))
    assert [part.shape for part in surrogate_split] == [part.shape for part in x]
    # Each tolerance is about four standard errors.
    assert surrogate_split.test.mean(axis=0) == pytest.approx([1, 2], abs=0.03)
    assert np.cov(surrogate_split.test.T) == pytest.approx(
        np.cov(training_rows.T, bias=True), rel=0.03
    )
    assert ((surrogate_split.test[:, 0] - 1) ** 3).mean() == pytest.approx(0, abs=0.22)
