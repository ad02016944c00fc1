"""One denoiser for every noise level, for points with mean zero and covariance near I."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu

from aebook.nets.models import Layers, Network, RandomStream, make_rng_per_seed
from aebook.nets.training import standard_normal


class Denoiser(Network):
    """The Wiener filter of a standard Gaussian, plus a learned correction."""

    def __init__(self, m: int, seeds: Iterable[int], hidden: Sequence[int] = (64, 64)) -> None:
        super().__init__(seeds)
        rngs = make_rng_per_seed(self.seeds, RandomStream.EXTRA_WEIGHTS)
        self.correction = Layers([m + 1, *hidden, m], rngs, silu)

    def denoise(self, y: Tensor, sigma: Tensor) -> Tensor:
        y_std = (1 + sigma**2).sqrt()  # the standard deviation of y
        network_input = torch.cat([y / y_std, sigma.log()], dim=-1)
        return y / y_std**2 + sigma / y_std * self.correction(network_input)

    @torch.no_grad()
    def denoise_array(self, y: np.ndarray, sigma: float) -> np.ndarray:
        """Apply ``denoise`` to a NumPy array ``y``, shape (seeds, n, m), at one noise level."""
        return self.denoise(self.tensor(y), self.tensor(np.full_like(y[..., :1], sigma))).numpy()


def compute_sse_relative_to_wiener_filter(
    model: Denoiser, z: Tensor, target: Tensor, rngs: Sequence[np.random.Generator]
) -> Tensor:
    """Return the denoiser's SSE at random noise levels, as a fraction of the Wiener filter's."""
    sigma = (standard_normal(rngs, z[..., :1]) - 0.5).exp()
    errors = model.denoise(z + sigma * standard_normal(rngs, z), sigma) - target
    return (errors.square() * (1 + sigma**-2)).mean(dim=(-2, -1))
