import numpy as np
from numpy.testing import assert_allclose

from aebook.data.clouds import cloud


def test_cloud_has_stated_variances_along_rotated_axes():
    x = cloud(40_000, 4, np.random.default_rng(0))
    S = np.cov(x.T)
    assert x.shape == (40_000, 4)
    assert_allclose(np.linalg.eigvalsh(S), [0.25, 0.5, 0.75, 1], rtol=0.03)
    assert np.abs(S - np.diag(S.diagonal())).max() > 0.05


def test_cloud_mean_has_unit_expected_squared_norm():
    rng = np.random.default_rng(0)
    cloud_means = np.array([cloud(200, 6, rng).mean(axis=0) for _ in range(400)])
    assert_allclose((cloud_means**2).sum(axis=1).mean(), 1, atol=0.15)
