"""The two architectures among which the default fit selects, and a trainer for each.

Both work in principal coordinates, in the units of a ``TrainingTask``.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from aebook.nets.corruptions import gaussian_noise
from aebook.nets.isomap import compute_landmark_isomap_codes
from aebook.nets.models import (
    Network,
    RandomStream,
    make_gaussian_parameter,
    make_rng_per_seed,
)
from aebook.nets.soap import Soap
from aebook.nets.training import standard_normal, train
from aebook.theory.arrays import Array
from aebook.theory.pca import PCA

ENCODER_WIDTH = 80  #: hidden units in the wide network's encoder
DECODER_WIDTH = 256  #: hidden units in the wide network's decoder
#: Units in each hidden layer of the deep network, and the most coordinates that it reads.
DEEP_WIDTH = 32
#: A coordinate with a larger standard deviation is scaled down to this before a hidden layer.
MAX_INPUT_STD = 3
BATCH_SIZE = 128
MAX_WEIGHT_DECAY = 0.25
JITTER_VARIANCE_FRACTION = 0.4
MAX_JITTER_ROWS = 4000  #: larger training sets get no jitter
MAX_ISOMAP_ROWS = 2000


@dataclass(frozen=True)
class TrainingTask:
    """What a candidate must learn, in principal coordinates and the network's units."""

    input_std: Array  #: the standard deviation of each input coordinate, shape (k,)
    wiener_gain: Array  #: the optimal linear denoiser's gain on each coordinate, shape (k,)
    m: int  #: the code size
    noise: float  #: the standard deviation of the noise to remove
    float64: bool
    unit: float  #: the length, in the data's units, that the network sees as 1
    is_linear_exact: bool  #: whether the optimal linear model has zero error

    @classmethod
    def from_pca(
        cls, frame: PCA, m: int, noise: float = 0.0, *, float64: bool = False
    ) -> TrainingTask:
        """Return the task in units where the optimal linear model's worst axis has error 1."""
        variances = frame.variances[: frame.axes.shape[1]]
        wiener_gain = variances / (variances + noise**2) if noise**2 else np.ones_like(variances)
        is_encoded = np.arange(len(variances)) < m
        residual_variances = variances * (1 - wiener_gain * is_encoded)
        length_unit = float(np.sqrt(residual_variances.max())) or 1.0
        input_std = np.sqrt(variances + noise**2) / length_unit
        is_linear_exact = not residual_variances.any()
        return cls(
            input_std, wiener_gain, m, noise / length_unit, float64, length_unit, is_linear_exact
        )


def compute_regularising_noise_std(training_rows: Array, validation_rows: Array, m: int) -> float:
    """Return the standard deviation of the input noise that regularises a fit to few rows.

    Its total variance is a fraction of the median squared distance from each of
    ``validation_rows`` to the nearest of ``training_rows``, or of PCA's error with ``m`` components
    if that is smaller. It therefore vanishes where the rows sample a manifold densely.
    """
    n, coordinate_count = training_rows.shape
    if n > MAX_JITTER_ROWS:
        return 0.0
    median_squared_distance = np.median(
        cdist(validation_rows, training_rows, "sqeuclidean").min(axis=1)
    )
    pca_error = training_rows[:, m:].var(axis=0).sum()
    return float(
        np.sqrt(
            JITTER_VARIANCE_FRACTION * min(median_squared_distance, pca_error) / coordinate_count
        )
    )


class ResidualPCAAutoencoder(Network):
    """The wide network: PCA, plus a residual hidden layer in the encoder and in the decoder.

    The linear path keeps the first ``m`` coordinates and multiplies them by ``wiener_gain``, shape
    (k,). The residual output weights start at zero, so with unit gain the untrained model is PCA.
    ``input_std``, shape (k,), is the standard deviation of each principal coordinate.
    """

    linear_weight: Tensor
    input_scale: Tensor
    code_scale: Tensor
    output_scale: Tensor
    #: Skip the activations. Only a model that aebook 1.0.0 fitted with ``linear=True`` sets it.
    linear = False

    def __init__(self, input_std: Array, wiener_gain: Array, m: int, seeds: Iterable[int]) -> None:
        super().__init__(seeds)
        coordinate_count = len(input_std)
        # Each hidden layer gets inputs of unit scale, so that one learning rate suits any data.
        inverse_clipped_std = 1 / np.maximum(input_std, MAX_INPUT_STD)
        scaled_std = input_std * inverse_clipped_std
        code_inverse_std = np.pad(
            inverse_clipped_std[:m], (0, max(m - coordinate_count, 0)), mode="edge"
        )
        buffers_by_name = {
            "linear_weight": np.eye(coordinate_count, m) * np.sqrt(wiener_gain)[:, None],
            "input_scale": inverse_clipped_std
            / (np.linalg.norm(scaled_std) / np.sqrt(coordinate_count) or 1),
            "code_scale": code_inverse_std / (np.linalg.norm(scaled_std[:m]) / np.sqrt(m) or 1),
            "output_scale": 3 * np.sqrt(np.minimum(input_std, MAX_INPUT_STD) / DECODER_WIDTH),
        }
        for name, value in buffers_by_name.items():
            self.register_buffer(name, torch.tensor(value))
        rngs = make_rng_per_seed(self.seeds)
        self.encoder_in = make_gaussian_parameter(
            rngs, coordinate_count**-0.5, coordinate_count, ENCODER_WIDTH
        )
        self.encoder_bias = make_gaussian_parameter(rngs, 1, 1, ENCODER_WIDTH)
        self.decoder_in = make_gaussian_parameter(rngs, m**-0.5, m, DECODER_WIDTH)
        self.decoder_bias = make_gaussian_parameter(rngs, 1, 1, DECODER_WIDTH)
        self.encoder_out = make_gaussian_parameter(rngs, 0, ENCODER_WIDTH, m)
        self.decoder_out = make_gaussian_parameter(rngs, 0, DECODER_WIDTH, coordinate_count)
        self.output_bias = make_gaussian_parameter(rngs, 0, 1, coordinate_count)

    def encode(self, x: Tensor) -> Tensor:
        x = x.expand(len(self.seeds), -1, -1)
        hidden_activations = torch.baddbmm(self.encoder_bias, x * self.input_scale, self.encoder_in)
        if not self.linear:
            hidden_activations = silu(hidden_activations)
        return torch.baddbmm(
            x @ self.linear_weight,
            hidden_activations,
            self.encoder_out,
            alpha=2 * ENCODER_WIDTH**-0.5,
        )

    def decode(self, z: Tensor) -> Tensor:
        z = z.expand(len(self.seeds), -1, -1)
        hidden_activations = torch.baddbmm(self.decoder_bias, z * self.code_scale, self.decoder_in)
        if not self.linear:
            hidden_activations = (
                hidden_activations.sin()
            )  # smooth, bounded, and fits curves in few steps
        residual = torch.baddbmm(self.output_bias, hidden_activations, self.decoder_out)
        return torch.addcmul(z @ self.linear_weight.T, residual, self.output_scale)


class WideTrainer:
    """Trains a ``ResidualPCAAutoencoder``, which suits many coordinates, as in images."""

    name = "wide"
    rate = 0.06  #: the peak learning rate
    #: Training continues only after a round that reduces the validation loss by this fraction.
    #: It is high because steps are expensive and the first round is usually long enough.
    min_relative_improvement: ClassVar[float] = 3 / 4

    def __init__(self, task: TrainingTask, x: Array, jitter_std: float, seed: int) -> None:
        self.x = x
        self.noise_std = task.noise or jitter_std
        network = ResidualPCAAutoencoder(task.input_std, task.wiener_gain, task.m, [seed])
        # float32 saves little on few coordinates, and rounding in a huge one would hide the rest.
        use_float64 = task.float64 or len(task.input_std) <= DEEP_WIDTH or task.input_std[0] > 1e4
        self.network = network if use_float64 else network.float()

    @staticmethod
    def compute_first_round_steps(n: int, variances: Array) -> int:
        """Return 9√n steps for ``n`` rows, capped if few axes hold 95% of the ``variances``."""
        axis_count = np.searchsorted(np.cumsum(variances), 0.95 * variances.sum()) + 1
        return min(max(150, round(9 * n**0.5)), max(320, 15 * int(axis_count)))

    def train(self, steps: int, **train_options: Any) -> dict[str, Network]:
        """Train for ``steps`` more batches, and return a float64 copy of the network by name."""
        # Weight decay shrinks the residual layers, so it pulls the model towards PCA.
        weight_decay = min(70 / steps, MAX_WEIGHT_DECAY)
        make_adamw = partial(
            torch.optim.AdamW, betas=(0.9, 0.95), weight_decay=weight_decay, fused=True
        )
        train(
            self.network,
            self.x,
            steps=steps,
            batch_size=BATCH_SIZE,
            corrupt=gaussian_noise(self.noise_std) if self.noise_std else None,
            optimiser=make_adamw,
            **train_options,
        )
        return {self.name: deepcopy(self.network).double()}

    def keep_variants(self, variant_names: list[str]) -> None:
        """Do nothing: the wide network has one variant."""


class DeepVariant(NamedTuple):
    """How one of the deep networks differs from the others."""

    has_pca_path: bool
    jitter_factor: int


#: The keys are values of ``Autoencoder.winner_``. "unrolled" is pretrained on Isomap codes.
DEEP_VARIANTS = {
    "unrolled": DeepVariant(has_pca_path=False, jitter_factor=1),
    "random": DeepVariant(has_pca_path=False, jitter_factor=1),
    "beside PCA": DeepVariant(has_pca_path=True, jitter_factor=1),
    "smooth": DeepVariant(has_pca_path=True, jitter_factor=2),
}


class DeepAutoencoder(Network):
    """The deep network: a stack with one MLP autoencoder for each of ``DEEP_VARIANTS``.

    Each encoder and decoder has two hidden layers of SiLU units. ``input_std`` and
    ``wiener_gain`` are as for ``ResidualPCAAutoencoder``.
    """

    input_scale: Tensor
    code_scale: Tensor
    linear_weight: Tensor
    encoder_residual_scale: Tensor
    decoder_residual_scale: Tensor

    def __init__(self, input_std: Array, wiener_gain: Array, m: int, seed: int) -> None:
        variant_count = len(DEEP_VARIANTS)
        super().__init__(range(variant_count * seed, variant_count * (seed + 1)))
        self.input_size = len(input_std)
        self.variant_names = list(DEEP_VARIANTS)
        input_std, wiener_gain = input_std[:DEEP_WIDTH], wiener_gain[:DEEP_WIDTH]
        coordinate_count = len(input_std)
        has_pca_path = np.array([variant.has_pca_path for variant in DEEP_VARIANTS.values()])
        has_pca_path = has_pca_path[:, None, None]
        clipped_std = np.maximum(input_std, MAX_INPUT_STD)
        input_scale = (
            clipped_std
            * np.linalg.norm(input_std / clipped_std)
            / np.sqrt(min(m, coordinate_count))
        )
        # With a PCA path the layers fit only PCA's error, however large a coordinate's variance.
        residual_scale = np.where(has_pca_path, MAX_INPUT_STD / clipped_std, 1)
        padded_residual_scale = np.pad(residual_scale, [(0, 0), (0, 0), (0, m)], mode="edge")
        buffers_by_name = {
            "input_scale": input_scale,
            "code_scale": np.pad(input_scale, (0, m), mode="edge")[:m],
            "linear_weight": has_pca_path
            * np.eye(coordinate_count, m)
            * np.sqrt(wiener_gain)[:, None],
            "encoder_residual_scale": padded_residual_scale[..., :m],
            "decoder_residual_scale": residual_scale,
        }
        for name, value in buffers_by_name.items():
            self.register_buffer(name, torch.tensor(value))
        rngs = make_rng_per_seed(self.seeds, RandomStream.EXTRA_WEIGHTS)
        self.encoder = _make_mlp_weight_matrices(coordinate_count, m, m, rngs)
        self.decoder = _make_mlp_weight_matrices(m, coordinate_count, m, rngs)

    def encode(self, x: Tensor) -> Tensor:
        x = (x[..., :DEEP_WIDTH] / self.input_scale).expand(len(self.seeds), -1, -1)
        residual = _apply_mlp_layers(self.encoder, x) * self.encoder_residual_scale
        return torch.baddbmm(residual, x, self.linear_weight) * self.code_scale

    def decode(self, z: Tensor) -> Tensor:
        z = (z / self.code_scale).expand(len(self.seeds), -1, -1)
        residual = _apply_mlp_layers(self.decoder, z) * self.decoder_residual_scale
        x = torch.baddbmm(residual, z, self.linear_weight.mT) * self.input_scale
        return pad(x, (0, self.input_size - DEEP_WIDTH)) if self.input_size > DEEP_WIDTH else x

    def copy_with_variants(self, variant_names: list[str]) -> DeepAutoencoder:
        """Return a copy that holds only the variants in ``variant_names``, in that order."""
        variant_indices = [self.variant_names.index(name) for name in variant_names]
        reduced_network = deepcopy(self)
        reduced_network.variant_names = variant_names
        reduced_network.seeds = [self.seeds[index] for index in variant_indices]
        for tensor in [*reduced_network.parameters(), *reduced_network.buffers()]:
            if tensor.ndim == 3:  # the first axis is the variant
                tensor.data = tensor.data[variant_indices]
                tensor.grad = None
        return reduced_network

    def compute_loss(
        self,
        x: Tensor,
        target: Tensor,
        rngs: Sequence[np.random.Generator],
        progress: float,
        jitter_std: float,
    ) -> Tensor:
        """Return each variant's mean SSE, shape (variants,).

        Columns of ``target`` beyond ``input_size`` are Isomap codes. While ``progress`` is below
        0.5, the "unrolled" encoder regresses on them and its decoder receives them as input.
        """
        isomap_codes = target[..., self.input_size :]
        x, target = x[..., : self.input_size], target[..., : self.input_size]
        if jitter_std:
            jitter_factors = [DEEP_VARIANTS[name].jitter_factor for name in self.variant_names]
            x = x + jitter_std * self.tensor(jitter_factors)[:, None, None] * standard_normal(
                rngs, x
            )
        z = self.encode(x)
        code_loss = torch.zeros(())
        if isomap_codes.shape[-1] and progress < 0.5:
            is_pretrained = self.tensor(np.equal(self.variant_names, "unrolled"))[:, None, None]
            code_error = is_pretrained * (isomap_codes * self.code_scale - z)
            z = z + code_error
            code_loss = code_error.square().sum(dim=(1, 2))
        return ((self.decode(z) - target).square().sum(dim=(1, 2)) + code_loss) / target.shape[1]


def _make_mlp_weight_matrices(
    input_size: int, output_size: int, m: int, rngs: list[np.random.Generator]
) -> nn.ParameterList:
    """Return three weight matrices, with biases as last rows, for inputs of total variance m."""
    layers = nn.ParameterList(
        make_gaussian_parameter(rngs, 1, fan_in + 1, fan_out)
        for fan_in, fan_out in pairwise([input_size, DEEP_WIDTH, DEEP_WIDTH, output_size])
    )
    initial_stds = [(m**-0.5, 0.5), (DEEP_WIDTH**-0.5, 0.5), (0.5 * DEEP_WIDTH**-0.5, 0)]
    for layer, (weight_std, bias_std) in zip(layers, initial_stds, strict=True):
        layer.data[:, :-1] *= weight_std
        layer.data[:, -1] *= bias_std
    return layers


def _apply_mlp_layers(layers: nn.ParameterList, x: Tensor) -> Tensor:
    for layer_index, layer in enumerate(layers):
        if layer_index:
            x = silu(x)
        x = pad(x, (0, 1), value=1.0).bmm(layer)
    return x


class DeepTrainer:
    """Trains a ``DeepAutoencoder``, which suits a folded or rolled manifold."""

    name = "deep"
    rate = 0.02  #: the peak learning rate
    #: Training continues only after a round that reduces the validation loss by this fraction.
    min_relative_improvement: ClassVar[float] = 1 / 10

    def __init__(self, task: TrainingTask, x: Array, jitter_std: float, seed: int) -> None:
        self.x = x
        self.noise_std = task.noise
        self.jitter_std = 0.0 if task.noise else jitter_std
        self.network = DeepAutoencoder(task.input_std, task.wiener_gain, task.m, seed)
        isomap_rows = x[:MAX_ISOMAP_ROWS]
        isomap_codes = compute_landmark_isomap_codes(isomap_rows[:, :DEEP_WIDTH], task.m)
        self.next_round_rows = np.hstack([isomap_rows, isomap_codes])

    @staticmethod
    def compute_first_round_steps(n: int, variances: Array) -> int:
        """Return the same step count for any ``n`` and ``variances``."""
        return 250

    def train(self, steps: int, **train_options: Any) -> dict[str, Network]:
        """Train for ``steps`` more batches, and return a copy of each variant by name."""
        training_rows = self.next_round_rows
        self.next_round_rows = self.x  # only the first round uses the Isomap codes
        # Like the jitter, the weight decay vanishes where the rows are dense.
        weight_decay = min(self.x.shape[1] * self.jitter_std**2, MAX_WEIGHT_DECAY)
        train(
            self.network,
            training_rows,
            steps=steps,
            batch_size=BATCH_SIZE,
            objective=partial(DeepAutoencoder.compute_loss, jitter_std=self.jitter_std),
            corrupt=gaussian_noise(self.noise_std) if self.noise_std else None,
            optimiser=partial(Soap, weight_decay=weight_decay),
            **train_options,
        )
        return {
            name: self.network.copy_with_variants([name]) for name in self.network.variant_names
        }

    def keep_variants(self, variant_names: list[str]) -> None:
        """Drop the variants that are not in ``variant_names``."""
        self.network = self.network.copy_with_variants(variant_names)


CandidateTrainer = WideTrainer | DeepTrainer
