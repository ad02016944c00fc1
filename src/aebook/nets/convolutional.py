"""Encoders and decoders of 28 × 28 images. Pass one of these builders to ``Stack``."""

from typing import Any

from torch import Tensor, nn

from aebook.nets.stack import EncoderDecoderPair

MEAN_PIXEL = 0.3  #: about the mean pixel of Fashion-MNIST


class SubtractMeanPixel(nn.Module):
    """Centres the input, since a dense layer learns faster from inputs of both signs."""

    def forward(self, x: Tensor) -> Tensor:
        return x - MEAN_PIXEL


def build_dense_autoencoder(m: int = 49) -> EncoderDecoderPair:
    """Return a fully connected encoder and decoder with code size ``m``."""
    encoder = nn.Sequential(
        SubtractMeanPixel(),
        nn.Flatten(),
        nn.Linear(28 * 28, 128),
        nn.SiLU(),
        nn.Linear(128, m),
    )
    decoder = nn.Sequential(
        nn.Linear(m, 128),
        nn.SiLU(),
        nn.Linear(128, 28 * 28),
        nn.Sigmoid(),
        nn.Unflatten(1, (1, 28, 28)),
    )
    return encoder, decoder


def build_convolutional_autoencoder() -> tuple[nn.Sequential, nn.Sequential]:
    """Return a fully convolutional encoder and decoder. The code is a 7 × 7 image."""
    stride_two_options: dict[str, Any] = {"kernel_size": 4, "stride": 2, "padding": 1}
    encoder = nn.Sequential(
        nn.Conv2d(1, 8, **stride_two_options),  # 8 channels of 14 × 14
        nn.SiLU(),
        nn.Conv2d(8, 16, **stride_two_options),  # 16 channels of 7 × 7
        nn.SiLU(),
        nn.Conv2d(16, 1, 3, padding=1),  # the code: 1 channel of 7 × 7
    )
    decoder = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.SiLU(),
        nn.ConvTranspose2d(16, 8, **stride_two_options),  # 8 channels of 14 × 14
        nn.SiLU(),
        nn.ConvTranspose2d(8, 1, **stride_two_options),  # 1 channel of 28 × 28
        nn.Sigmoid(),
    )
    return encoder, decoder


def build_hybrid_autoencoder(m: int = 32) -> EncoderDecoderPair:
    """Return the same convolutions, with a dense layer on each side of a code of size ``m``."""
    encoder, decoder = build_convolutional_autoencoder()
    encoder[-1] = nn.Sequential(nn.Flatten(), nn.Linear(16 * 7 * 7, m))
    decoder[0] = nn.Sequential(nn.Linear(m, 16 * 7 * 7), nn.Unflatten(1, (16, 7, 7)))
    return encoder, decoder


def build_patchwise_autoencoder(side: int, m: int) -> EncoderDecoderPair:
    """Return one linear autoencoder of code size ``m`` for all ``side`` × ``side`` patches."""
    # This is a transposed convolution, with a bias for each pixel of the patch.
    decoder = nn.Sequential(nn.Conv2d(m, side * side, 1), nn.PixelShuffle(side))
    return nn.Conv2d(1, m, side, stride=side), decoder
