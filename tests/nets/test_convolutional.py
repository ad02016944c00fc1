import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import convolve2d, correlate2d
from scipy.special import expit
from torch import nn

from aebook.nets.convolutional import (
    build_convolutional_autoencoder,
    build_dense_autoencoder,
    build_hybrid_autoencoder,
    build_patchwise_autoencoder,
)
from aebook.nets.stack import Stack
from aebook.nets.training import train
from aebook.theory import losses, patches

X = np.random.default_rng(0).random((3, 1, 28, 28))


@pytest.mark.parametrize(
    ("build_autoencoder", "expected_code_shape"),
    [
        (build_dense_autoencoder, (49,)),
        (build_hybrid_autoencoder, (32,)),
        (build_convolutional_autoencoder, (1, 7, 7)),
    ],
)
def test_builders_produce_documented_code_shape(build_autoencoder, expected_code_shape):
    model = Stack(build_autoencoder, seeds=range(2))
    assert model.codes(X).shape == (2, 3, *expected_code_shape)
    reconstruction = model.reconstruct(X)
    assert reconstruction.shape == (2, *X.shape)
    assert 0 < reconstruction.min() < reconstruction.max() < 1


def apply_layer_with_scipy(layer, x):
    """Apply one layer to one image, shape (channels, height, width)."""
    if isinstance(layer, nn.SiLU | nn.Sigmoid):
        return expit(x) * (x if isinstance(layer, nn.SiLU) else 1)
    kernels, stride = layer.weight.detach().numpy(), layer.stride[0]
    if isinstance(layer, nn.Conv2d):
        x = np.pad(x, [(0, 0), (1, 1), (1, 1)])
        output_channels = [
            sum(map(correlate2d, x, kernel, ["valid"] * len(x), strict=True))[::stride, ::stride]
            for kernel in kernels
        ]
    else:
        upsampled_image = np.kron(x, [[1, 0], [0, 0]])[:, :-1, :-1]
        output_channels = [
            sum(map(convolve2d, upsampled_image, kernel, strict=True))[1:-1, 1:-1]
            for kernel in kernels.swapaxes(0, 1)
        ]
    return output_channels + layer.bias.detach().numpy()[:, None, None]


def test_convolutional_autoencoder_matches_scipy():
    model, x = Stack(build_convolutional_autoencoder, seeds=[0]).double(), X[0]
    for layer in [*model.encoders[0], *model.decoders[0]]:
        x = apply_layer_with_scipy(layer, x)
    assert_allclose(model.reconstruct(X)[0, 0], x, atol=1e-12)


@pytest.mark.parametrize(
    ("shift_pixels", "is_equivariant"), [(4, True), (8, True), (1, False), (2, False)]
)
def test_convolutional_autoencoder_is_equivariant_to_stride_shifts(shift_pixels, is_equivariant):
    model, padded_images = (
        Stack(build_convolutional_autoencoder, seeds=[0]).double(),
        np.pad(X, [(0, 0)] * 3 + [(32, 40)]),
    )
    output, shifted_output = (
        model.reconstruct(x) for x in (padded_images, np.roll(padded_images, shift_pixels, -1))
    )
    max_difference = abs(np.roll(output, shift_pixels, -1) - shifted_output)[..., 30:70].max()
    assert (max_difference < 1e-12) == is_equivariant


@pytest.mark.slow
def test_patchwise_autoencoder_learns_patch_pca():
    x = np.random.default_rng(0).standard_normal((12, 4, 4)).cumsum(axis=1).cumsum(axis=2) / 3
    x += np.tile([[0, 1], [2, 0]], (2, 2))  # a mean that a single bias cannot represent
    model, flattened_images = (
        Stack(lambda: build_patchwise_autoencoder(2, 1), seeds=[0]).double(),
        x.reshape(12, 16),
    )
    final_loss = train(model, x[:, None], steps=800, rate=0.1)[-1, 0]
    assert final_loss == pytest.approx(
        losses.mean_sse(
            flattened_images,
            patches.fit_patch_pca(flattened_images, 2, 1).reconstruct(flattened_images),
        )
    )
