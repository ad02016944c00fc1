import numpy as np
import pytest
from sklearn.decomposition import PCA

from aebook.nets.preprocessing import fit_truncated_pca


def sample_gaussian(n, d):
    return np.random.default_rng(0).standard_normal((n, d))


@pytest.mark.parametrize("n, d", [(40, 6), (12, 12), (12, 30)])
def test_fit_truncated_pca_matches_scikit_learn(n, d):
    x = sample_gaussian(n, d) + 5
    truncated_pca, reference_pca = (
        fit_truncated_pca(x, 2),
        PCA(min(n - 1, d), svd_solver="full").fit(x),
    )
    assert np.allclose(truncated_pca.encode(x), reference_pca.transform(x))
    assert len(truncated_pca.variances) == d
    assert np.allclose(
        truncated_pca.variances[: n - 1], reference_pca.explained_variance_ * (n - 1) / n
    )


def test_fit_truncated_pca_resolves_tiny_axes_beside_huge_ones():
    rotation = np.linalg.qr(sample_gaussian(4, 4))[0]
    truncated_pca = fit_truncated_pca(sample_gaussian(500, 4) * [1e7, 1, 1e-3, 1e-4] @ rotation, 2)
    assert np.allclose(np.abs(rotation @ truncated_pca.axes), np.eye(4), atol=0.02)


@pytest.mark.parametrize("code_size, expected_axis_count", [(1, 3), (3, 3), (4, 4), (9, 5)])
def test_fit_truncated_pca_drops_constant_columns_beyond_code_size(code_size, expected_axis_count):
    x = np.hstack([sample_gaussian(30, 3), np.full((30, 2), 1e12 + 0.1)])
    truncated_pca = fit_truncated_pca(x, code_size)
    assert truncated_pca.axes.shape == (5, expected_axis_count)
    assert np.allclose(truncated_pca.reconstruct(x), x, rtol=0, atol=1e-12)


@pytest.mark.parametrize("code_size, expected_axis_count", [(2, 160), (34, 170)])
def test_fit_truncated_pca_limits_axis_count(code_size, expected_axis_count):
    assert fit_truncated_pca(sample_gaussian(200, 180), code_size).axes.shape == (
        180,
        expected_axis_count,
    )


def test_fit_truncated_pca_drops_low_variance_axes_only_beyond_64():
    standard_normal_rows = np.random.default_rng(0).standard_normal((2000, 120))
    for high_variance_axis_count, expected_axis_count in [(80, 80), (10, 64)]:
        x = standard_normal_rows * np.where(np.arange(120) < high_variance_axis_count, 1, 0.01)
        assert fit_truncated_pca(x, 2).axes.shape == (120, expected_axis_count)


def test_fit_truncated_pca_signs_do_not_depend_on_rounding():
    x = sample_gaussian(50, 2) @ [[1, 1], [0, 1]]
    for perturbation_factor in (1 - 1e-13, 1 + 1e-13):  # two standardised columns tie in both axes
        assert (
            fit_truncated_pca(x / x.std(axis=0) * [1, perturbation_factor], 2).axes[0] > 0
        ).all()
