import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.fft import dct
from sklearn.decomposition import PCA

from aebook.theory import patches, pca


def test_extract_patches_is_row_major():
    extracted_patches = patches.extract_patches(np.arange(16)[None], 2)
    assert_array_equal(
        extracted_patches, [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]]
    )


@pytest.mark.parametrize(("d", "patch_side"), [(16, 3), (15, 3), (16, 0)])
def test_extract_patches_rejects_side_that_does_not_tile(d, patch_side):
    with pytest.raises(ValueError, match=f"side {patch_side} do not tile an image of {d} pixels"):
        patches.extract_patches(np.zeros((1, d)), patch_side)


def test_patch_pca_reconstructs_each_patch_in_position():
    x = np.random.default_rng(0).random((9, 6, 6))
    patch_slices = [np.s_[:, i : i + 2, j : j + 2] for i in (0, 2, 4) for j in (0, 2, 4)]
    reference_pca = PCA(2).fit(
        np.vstack([x[patch_slice].reshape(9, 4) for patch_slice in patch_slices])
    )
    reconstructed_images = (
        patches.fit_patch_pca(x.reshape(9, 36), 2, 2).reconstruct(x.reshape(9, 36)).reshape(x.shape)
    )
    for patch_slice in patch_slices:
        expected_patches = reference_pca.inverse_transform(
            reference_pca.transform(x[patch_slice].reshape(9, 4))
        )
        assert_allclose(
            reconstructed_images[patch_slice].reshape(9, 4), expected_patches, atol=1e-12
        )


@pytest.mark.parametrize(
    ("d", "expected_pca_gain_db", "expected_dct_gain_db"),
    [(4, 7.5825, 7.5701), (8, 8.8462, 8.8259), (16, 9.4781, 9.4555)],
)
def test_compute_coding_gain_matches_egge_and_terriberry(
    d, expected_pca_gain_db, expected_dct_gain_db
):
    S, dct_basis = patches.make_ar1_covariance(d, 0.95), patches.make_dct_basis(d)
    assert_allclose(dct_basis, dct(np.eye(d), norm="ortho"), atol=1e-12)
    assert patches.compute_coding_gain_in_decibels(S, pca.spectrum(S)[1]) == pytest.approx(
        expected_pca_gain_db, abs=5e-5
    )
    assert patches.compute_coding_gain_in_decibels(3 * S, dct_basis) == pytest.approx(
        expected_dct_gain_db, abs=5e-5
    )
    assert patches.compute_coding_gain_in_decibels(S, np.eye(d)) == 0


@pytest.mark.parametrize("patch_side", [1, 3])
def test_patch_pca_round_trips_any_patch_size(patch_side):
    x = np.random.default_rng(0).normal(size=(20, 36))
    assert_array_equal(
        patches.extract_patches(x, patch_side)[0],
        x[0].reshape(6, 6)[:patch_side, :patch_side].ravel(),
    )
    assert_allclose(
        patches.fit_patch_pca(x, patch_side, patch_side**2).reconstruct(x), x, strict=True
    )
