"""Patch-wise PCA of images, and the coding gain of an orthonormal basis."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from aebook.theory import pca
from aebook.theory.arrays import Array


def extract_patches(x: Array, patch_side: int) -> Array:
    """Split square images, shape (n, d), into one row a patch: shape (n d / side², side²)."""
    image_width = isqrt(x.shape[1])
    if image_width**2 != x.shape[1] or patch_side < 1 or image_width % patch_side:
        raise ValueError(
            f"patches of side {patch_side} do not tile an image of {x.shape[1]} pixels"
        )
    patches_per_side = image_width // patch_side
    return (
        x.reshape(-1, patches_per_side, patch_side, patches_per_side, patch_side)
        .swapaxes(2, 3)
        .reshape(-1, patch_side**2)
    )


@dataclass(frozen=True)
class PatchPCA:
    """One PCA, applied to every patch of an image."""

    patch_pca: pca.PCA

    def reconstruct(self, x: Array) -> Array:
        """Return the images ``x``, shape (n, d), with each patch reconstructed."""
        patch_side = isqrt(len(self.patch_pca.mean))
        patches_per_side = isqrt(x.shape[1]) // patch_side
        reconstructed_patches = self.patch_pca.reconstruct(extract_patches(x, patch_side))
        return (
            reconstructed_patches.reshape(
                -1, patches_per_side, patches_per_side, patch_side, patch_side
            )
            .swapaxes(2, 3)
            .reshape(x.shape)
        )


def fit_patch_pca(x: Array, patch_side: int, m: int) -> PatchPCA:
    """Fit a PCA with m components to all patches of the square images ``x``, shape (n, d)."""
    return PatchPCA(pca.fit(extract_patches(x, patch_side), m))


def make_ar1_covariance(d: int, rho: float) -> Array:
    """Return the (d, d) covariance of an AR(1) process with unit variance and correlation rho."""
    return rho ** abs(np.subtract.outer(np.arange(d), np.arange(d)))


def make_dct_basis(d: int) -> Array:
    """Return the discrete cosine basis as columns, lowest frequency first: shape (d, d)."""
    cosine_columns = np.cos(np.pi * np.outer(np.arange(d) + 0.5, np.arange(d)) / d)
    return cosine_columns / np.linalg.norm(cosine_columns, axis=0)


def compute_coding_gain_in_decibels(S: Array, axes: Array) -> float:
    """Return the ratio of the arithmetic to the geometric mean variance along ``axes``, in dB."""
    variances = np.diag(axes.T @ S @ axes)
    return float(10 * (np.log10(variances.mean()) - np.log10(variances).mean()))
