"""Corruptions, which the trainer applies to a batch before the encoder receives it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

__all__ = ["gaussian_noise", "masking", "patch_masking"]

Corruption = Callable[[Tensor, np.random.Generator], Tensor]


def gaussian_noise(sigma: float | np.ndarray) -> Corruption:
    """Return a corruption that adds independent Gaussian noise.

    :param sigma: its standard deviation: a number, or shape (d,).

    >>> corrupt = gaussian_noise(0.1)  # pass it to train as corrupt=
    >>> corrupt(torch.zeros(1, 2), np.random.default_rng(0))
    tensor([[ 0.0126, -0.0132]])
    """
    return lambda x, rng: x + torch.as_tensor(sigma * rng.standard_normal(x.shape), dtype=x.dtype)


def masking(keep: float) -> Corruption:
    """Return a corruption that zeroes random entries and does not rescale the rest.

    :param keep: the probability that an entry is kept.

    >>> masking(0.5)(torch.ones(1, 4), np.random.default_rng(0))
    tensor([[0., 1., 1., 1.]])
    """
    if not 0 <= keep <= 1:
        raise ValueError(f"keep must be a probability from 0 to 1; got {keep}")
    return lambda x, rng: x * torch.as_tensor(rng.random(x.shape) < keep)


def patch_masking(side: int, keep: float, fill: float = 0) -> Corruption:
    """Return a corruption that masks random patches of images (n, channels, height, width).

    :param side: of a square patch, in pixels. It must divide the height and the width.
    :param keep: the probability that a patch is kept.
    :param fill: the value of a masked pixel.

    >>> patch_masking(2, keep=0.5)(torch.ones(1, 1, 2, 4), np.random.default_rng(0))
    tensor([[[[0., 0., 1., 1.],
              [0., 0., 1., 1.]]]])
    """
    mask_entries = masking(keep)

    def mask_patches(x: Tensor, rng: np.random.Generator) -> Tensor:
        if x.ndim != 4 or side < 1 or x.shape[2] % side or x.shape[3] % side:
            raise ValueError(
                f"patches with side={side} do not tile images of shape {tuple(x.shape)}"
            )
        is_kept = mask_entries(torch.ones_like(x[:, :1, ::side, ::side]), rng).numpy() > 0
        return x.where(torch.as_tensor(is_kept.repeat(side, 2).repeat(side, 3)), fill)

    return mask_patches
