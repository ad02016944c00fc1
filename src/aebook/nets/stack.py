"""An adapter from ordinary PyTorch modules to the book's trainer."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from aebook.nets.models import Network

__all__ = ["Stack"]

EncoderDecoderPair = tuple[nn.Module, nn.Module]  # an encoder and a decoder


class Stack(Network):
    """Ordinary PyTorch modules, built once for each seed, in the form that ``train`` takes.

    :param build: takes no arguments, and returns a new encoder and a new decoder. Their inputs and
        codes are rows, (n, d), or images, (n, channels, height, width).
    :param seeds: one integer for each model of the stack. It fixes the initial weights.

    >>> from torch import nn
    >>> from aebook.nets.stack import Stack
    >>> model = Stack(lambda: (nn.Linear(3, 1), nn.Linear(1, 3)), seeds=range(4))
    >>> model.codes([[1, 2, 3], [4, 5, 6]]).shape
    (4, 2, 1)
    """

    def __init__(self, build: Callable[[], EncoderDecoderPair], seeds: Iterable[int]) -> None:
        super().__init__(seeds)
        self.encoders, self.decoders = nn.ModuleList(), nn.ModuleList()
        for seed in self.seeds:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                encoder, decoder = build()
            self.encoders.append(encoder)
            self.decoders.append(decoder)

    def encode(self, x: Tensor) -> Tensor:
        return _apply_module_per_seed(self.encoders, x)

    def decode(self, z: Tensor) -> Tensor:
        return _apply_module_per_seed(self.decoders, z)


def _apply_module_per_seed(modules: nn.ModuleList, x: Tensor) -> Tensor:
    """Apply each seed's module to ``x``, or to its own slice if ``x`` has a seed axis."""
    # Batches of rows or images have an even number of axes, so an odd number includes the seeds.
    batches = x if x.ndim % 2 else [x] * len(modules)
    if len(batches) != len(modules):
        raise ValueError(f"expected a batch for each of {len(modules)} seeds; got {tuple(x.shape)}")
    return torch.stack([module(batch) for module, batch in zip(modules, batches, strict=True)])
