from types import SimpleNamespace

import numpy as np
import pytest
import torch

from aebook.nets.corruptions import gaussian_noise, masking, patch_masking


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("sigma", [0.5, np.array([0.1, 3.0])])
def test_gaussian_noise_adds_generator_samples(sigma, dtype):
    x = torch.full((6, 2), 5.0, dtype=dtype)
    noisy_batch = gaussian_noise(sigma)(x, np.random.default_rng(3))
    assert noisy_batch.dtype == dtype
    assert np.allclose(noisy_batch, np.random.default_rng(3).normal(5, sigma, (6, 2)))
    assert (x == 5).all()


@pytest.mark.parametrize("keep_probability", [0, 0.3, 1])
def test_masking_keeps_fraction_without_rescaling(keep_probability):
    x = torch.full((100, 100), 5.0)
    masked_batch = masking(keep_probability)(x, np.random.default_rng(0))
    assert masked_batch.dtype == x.dtype
    assert set(masked_batch.unique().tolist()) <= {0, 5}
    standard_error = np.sqrt(keep_probability * (1 - keep_probability) / x.numel())
    assert abs((masked_batch == 5).numpy().mean() - keep_probability) <= 4 * standard_error


@pytest.mark.parametrize("keep_probability", [-0.1, 1.1, np.nan])
def test_masking_rejects_invalid_probability(keep_probability):
    with pytest.raises(
        ValueError, match=f"^keep must be a probability from 0 to 1; got {keep_probability}$"
    ):
        masking(keep_probability)


def test_masking_with_zero_probability_keeps_nothing():
    assert not masking(0)(torch.ones(2, 2), SimpleNamespace(random=np.zeros)).any()


def test_patch_masking_masks_whole_patches_in_every_channel():
    x = torch.ones(500, 2, 6, 9)
    masked_batch = patch_masking(3, keep=0.25, fill=7)(x, np.random.default_rng(0)).numpy()
    patch_corner_pixels = masked_batch[:, :1, ::3, ::3]
    np.testing.assert_array_equal(masked_batch, np.kron(patch_corner_pixels, np.ones((1, 2, 3, 3))))
    assert set(patch_corner_pixels.flat) == {1, 7}
    assert (patch_corner_pixels == 1).mean() == pytest.approx(0.25, abs=0.03)
    assert (x == 1).all()


@pytest.mark.parametrize(
    ("batch_shape", "patch_side"), [((2, 16), 2), ((2, 1, 4, 6), 4), ((2, 1, 4, 4), 0)]
)
def test_patch_masking_rejects_side_that_does_not_tile(batch_shape, patch_side):
    with pytest.raises(ValueError, match=f"side={patch_side} do not tile"):
        patch_masking(patch_side, keep=0.5)(torch.ones(batch_shape), np.random.default_rng(0))


def test_patch_masking_fills_with_zero_and_accepts_single_pixels():
    x = torch.full((50, 1, 2, 3), 5.0)
    assert set(patch_masking(1, keep=0.5)(x, np.random.default_rng(0)).numpy().flat) == {0, 5}
    with pytest.raises(ValueError, match="do not tile"):
        patch_masking(2, keep=0.5)(x, np.random.default_rng(0))
