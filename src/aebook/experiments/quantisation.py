"""Experiments on quantisers, the rate–distortion bound, codebooks and image codecs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import entropy, norm
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from aebook.evaluation.codec import ArithmeticCoder, compute_jpeg_bits_and_reconstruction
from aebook.evidence.equations.distributions import normal, one_of
from aebook.evidence.equations.instances import Instance
from aebook.nets.models import Network
from aebook.nets.quantised import (
    FSQ,
    VQ,
    Compressor,
    make_dead_code_reset_callback,
    make_rate_distortion_loss,
    vq_loss,
)
from aebook.nets.training import train
from aebook.theory import losses, pca, water
from aebook.theory.arrays import Array
from aebook.theory.quantisers import gaussian_quantiser, quantise_gaussian_columns, whole_bits

#: The number of leading principal scores among which a bit budget is allocated.
ALLOCATION_AXIS_COUNT = 256

CODEBOOK_INPUT_SIZE = 24  # leading principal scores
FSQ_LEVEL_COUNT = 5
NARROW_CODE_SIZE = 3
WIDE_CODE_SIZE = 32
CODEBOOK_SIZE = FSQ_LEVEL_COUNT**NARROW_CODE_SIZE
CODEBOOK_STEP_COUNT = 500

CODEC_INPUT_SIZE = 48  # leading principal scores
CODEC_CODE_SIZE = 24
CODEC_HIDDEN_WIDTHS = (64, 64)
CODEC_STEP_COUNT = 700


def train_vq_and_record_sse(x: Array, K: int, seeds: Iterable[int], steps: int = 200) -> Array:
    """Train VQ autoencoders with ``K`` codewords; return the mean SSE, shape (steps, seeds)."""
    x = x.astype(float)
    model, sse_history = VQ(x.shape[1], 1, seeds, K=K, hidden=[8]), []

    def record_mean_sse(step: int) -> None:
        sse_history.append(losses.mean_sse(x, model.reconstruct(x)))

    train(model, x, steps=steps, rate=0.03, objective=vq_loss, after_step=record_mean_sse)
    return np.array(sse_history)


def bind_codeword_assignment_symbols(rng: np.random.Generator) -> list[Instance]:
    """Return the symbols for random points sent to their nearest codewords, and to other ones."""
    instances = []
    for n, d, K in [(7, 2, 3), (9, 3, 2), (8, 2, 4)]:
        x = 3 * rng.standard_normal((n, d))
        k_means = KMeans(K, n_init=1, random_state=0).fit(x)
        codewords = k_means.cluster_centers_
        shared_symbols = {"n": n, "K": K, "x": x, "w": codewords}
        instances.append(shared_symbols | {"L": k_means.inertia_ / n, "tight": True})
        cyclic_sse = losses.mean_sse(x, codewords[np.arange(n) % K])
        instances.append(shared_symbols | {"L": cyclic_sse, "tight": False})
    return instances


def integrate_mean_over_lloyd_max_cells(function: Callable[[float, float], float], K: int) -> float:
    """Return the mean of ``function(x, codeword)`` under the ``K``-level Lloyd–Max quantiser.

    The variable x is standard Gaussian, and each cell is integrated by quadrature.
    """

    def compute_integrand(x: float, codeword: float) -> float:
        gaussian_density = np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
        return function(x, codeword) * gaussian_density

    codewords, cell_edges, _ = gaussian_quantiser(K)
    codewords_with_bounds = zip(codewords, pairwise([-12, *cell_edges, 12]), strict=True)
    return sum(
        quad(compute_integrand, *cell_bounds, args=(codeword,))[0]
        for codeword, cell_bounds in codewords_with_bounds
    )


def compute_lloyd_max_cell_probabilities(K: int) -> Array:
    """Return the probabilities, shape (K,), of the cells of the Lloyd–Max quantiser."""
    return np.diff(ndtr(np.r_[-np.inf, gaussian_quantiser(K).edges, np.inf]))


def compute_product_quantiser_distortion(variances: Array, cell_counts: Sequence[int]) -> float:
    """Return the distortion of a Gaussian with one Lloyd–Max quantiser on each axis."""
    return float(variances @ [gaussian_quantiser(K).distortion for K in cell_counts])


def compute_min_product_quantiser_objective(
    variances: Array, water_levels: Array, candidate_cell_counts: Sequence[int]
) -> Array:
    """Return the least L + 2τR at each of ``water_levels``, over Lloyd–Max quantisers of each axis.

    Every combination of ``candidate_cell_counts`` is tried.
    """
    rates_by_cell_count = {
        K: entropy(compute_lloyd_max_cell_probabilities(K)) for K in candidate_cell_counts
    }
    objective_values = []
    for cell_counts in product(candidate_cell_counts, repeat=len(variances)):
        total_rate = sum(rates_by_cell_count[K] for K in cell_counts)
        objective_values.append(
            compute_product_quantiser_distortion(variances, cell_counts)
            + 2 * water_levels * total_rate
        )
    return np.min(objective_values, axis=0)


def fit_k_means_and_measure_gaussian_sse(variances: Array, K: int) -> float:
    """Fit k-means to Gaussian samples with ``variances``, and return its mean SSE on new ones."""
    x = np.sqrt(variances) * np.random.default_rng(0).standard_normal((24_000, len(variances)))
    x_train, x_test = x[:4000], x[4000:]
    return -KMeans(K, n_init=1, random_state=0).fit(x_train).score(x_test) / len(x_test)


def bind_water_filling_symbols(variances: Array, tau: float) -> Instance:
    """Return the symbols of reverse water-filling at the level ``tau``."""
    gains, distortions, rates = water.fill(variances, tau)
    return {
        "d": len(variances),
        "lam": variances,
        "tau": tau,
        "c": gains,
        "L_star": distortions.sum(),
        "R_star": rates.sum(),
    }


def bind_product_quantiser_symbols(
    variances: Array, tau: float, cell_counts: Sequence[int]
) -> Instance:
    """Return the symbols for a Gaussian with one Lloyd–Max quantiser on each axis."""
    axis_probabilities = [compute_lloyd_max_cell_probabilities(K) for K in cell_counts]
    cell_probabilities = np.prod(list(product(*axis_probabilities)), axis=1)
    axis_distortions = variances * [gaussian_quantiser(K).distortion for K in cell_counts]
    return bind_water_filling_symbols(variances, tau) | {
        "x": normal(np.zeros_like(variances), variances),
        "p": lambda x: norm.pdf(np.ravel(x), 0, variances**0.5).prod(),
        "K": len(cell_probabilities),
        "P": cell_probabilities,
        "R": entropy(cell_probabilities),
        "L": axis_distortions.sum(),
        "L_": axis_distortions,
    }


def bind_gaussian_channel_symbols(variances: Array, tau: float) -> Instance:
    """Return the symbols for a linear VAE's shrinkage and noise, which meet the bound exactly."""
    gains = water.fill(variances, tau).gains
    axis_distortions = (1 - gains) ** 2 * variances + gains * tau
    rate = np.log1p(gains * variances / tau).sum() / 2
    channel_symbols = {
        "R": rate,
        "L": axis_distortions.sum(),
        "L_": axis_distortions,
        "tight": True,
    }
    return bind_water_filling_symbols(variances, tau) | channel_symbols


def bind_quantised_mixture_symbols(
    separation: float, cluster_sizes: Sequence[int], rng: np.random.Generator
) -> Instance:
    """Return the symbols for clusters quantised to their means; tight if ``separation`` > 10."""
    clusters = [
        separation * cluster_index + rng.normal(0, [0.6, 1.7], (cluster_size, 2))
        for cluster_index, cluster_size in enumerate(cluster_sizes)
    ]
    codewords = np.array([cluster.mean(axis=0) for cluster in clusters])
    cluster_probabilities = np.divide(cluster_sizes, sum(cluster_sizes))
    axis_distortions = cluster_probabilities @ [cluster.var(axis=0) for cluster in clusters]
    return {
        "d": 2,
        "x": one_of(np.concatenate(clusters)),
        "R": entropy(cluster_probabilities),
        "L_": axis_distortions,
        "tight": separation > 10,
        "q": lambda x: (
            cluster_probabilities @ norm.pdf(np.ravel(x), codewords, axis_distortions**0.5).prod(1)
        ),
    }


def bind_dithered_rounding_symbols(z: float, step_size: float) -> Instance:
    """Return the symbols for dithered rounding of ``z`` to multiples of ``step_size``."""
    unit_midpoints = np.linspace(-0.5, 0.5, 601)[1::2]
    dither_distribution = one_of(step_size * unit_midpoints)
    return {
        "z": z,
        "Delta": step_size,
        "u": dither_distribution,
        "Q": lambda y: step_size * np.round(y / step_size),
    }


class BitAllocationResult(NamedTuple):
    """Test results with 32 bits per axis, with 8 bits per axis, and with greedy allocation."""

    reconstructions: Array  #: of seven images, shape (3, budgets, 7, d)
    mse: Array  #: before clipping, shape (3, budgets)
    bits: Array  #: of the greedy allocation, shape (budgets, axes)


class CodebookResult(NamedTuple):
    """Results of one kind of codebook, each of shape (seeds,)."""

    mse: Array  #: on the test images
    dead_counts: Array  #: of codewords that no training image chose


class CodecResult(NamedTuple):
    """Test results of one codec at one quality setting."""

    bits: float  #: the mean file length
    mse: float
    images: Array  #: the first eight decoded images


@dataclass(frozen=True)
class CompressionBenchmark:
    """Compression methods fitted to ``training`` images and evaluated on ``test`` images.

    Both have shape (n, d). Decoded images are clipped to [0, 1].
    """

    training: Array
    test: Array

    @cached_property
    def pca_model(self) -> pca.PCA:
        """PCA of the training images, with all d components."""
        return pca.fit(self.training, self.training.shape[1])

    @cached_property
    def scores(self) -> tuple[Array, Array]:
        """The principal scores of the training images and of the test images."""
        return self.pca_model.encode(self.training), self.pca_model.encode(self.test)

    def get_leading_pca_scores(self, component_count: int) -> tuple[Array, Array]:
        """Return the first ``component_count`` principal scores of the training and test images."""
        train_scores, test_scores = self.scores
        return train_scores[:, :component_count], test_scores[:, :component_count]

    def decode_pca_scores_to_images(self, scores: Array) -> Array:
        """Return the images, shape (n, d), that have the leading principal ``scores``."""
        return self.pca_model.leading(scores.shape[-1]).decode(scores).clip(0, 1)

    def compare_bit_allocations(self, bit_budgets: Array) -> BitAllocationResult:
        """Quantise the test images' principal scores in three ways, at each of ``bit_budgets``."""
        variances = self.pca_model.variances[:ALLOCATION_AXIS_COUNT]
        kept_scores, dropped_scores = np.split(self.scores[1], [ALLOCATION_AXIS_COUNT], axis=1)
        dropped_sse = np.square(dropped_scores).sum(axis=1).mean()
        axis_indices = np.arange(ALLOCATION_AXIS_COUNT)
        greedy_allocations = np.array(
            [whole_bits(variances, bit_budget) for bit_budget in bit_budgets]
        )
        eight_bit_allocations = np.where(axis_indices < bit_budgets[:, None] // 8, 8, 0)
        codes_per_method = [
            [
                np.where(axis_indices < bit_budget // 32, kept_scores.astype(np.float32), 0)
                for bit_budget in bit_budgets
            ],
            [
                quantise_gaussian_columns(kept_scores, variances, axis_bits)
                for axis_bits in eight_bit_allocations
            ],
            [
                quantise_gaussian_columns(kept_scores, variances, axis_bits)
                for axis_bits in greedy_allocations
            ],
        ]
        reconstructions, sse = [], []
        for codes_per_budget in codes_per_method:
            reconstructions.append(
                [self.decode_pca_scores_to_images(z[:7]) for z in codes_per_budget]
            )
            sse.append([losses.mean_sse(kept_scores, z) + dropped_sse for z in codes_per_budget])
        mse = np.array(sse) / self.test.shape[1]
        return BitAllocationResult(np.array(reconstructions), mse, greedy_allocations)

    def measure_rounding_gain_per_pca_axis(self, axis_count: int) -> Array:
        """Return the test gain of rounding to integers on each of the leading principal axes."""
        train_scores, test_scores = self.get_leading_pca_scores(axis_count)
        quantised_scores = ArithmeticCoder(train_scores).quantise(test_scores)
        return (quantised_scores * test_scores).sum(axis=0) / np.square(test_scores).sum(axis=0)

    def train_and_score_codebooks(
        self, seeds: Sequence[int], steps: int = CODEBOOK_STEP_COUNT
    ) -> dict[str, CodebookResult]:
        """Fit five kinds of codebook of ``CODEBOOK_SIZE`` to the same principal scores."""
        train_scores, test_scores = self.get_leading_pca_scores(CODEBOOK_INPUT_SIZE)

        def train_and_score_codebook(model: Network, **options: Any) -> CodebookResult:
            train(model, train_scores, steps=steps, rate=0.04, batch_size=128, **options)
            return self._measure_mse_and_dead_codewords(
                model.reconstruct(test_scores), model.codes(train_scores)
            )

        narrow_vq = VQ(CODEBOOK_INPUT_SIZE, NARROW_CODE_SIZE, seeds, K=CODEBOOK_SIZE)
        wide_vq = VQ(CODEBOOK_INPUT_SIZE, WIDE_CODE_SIZE, seeds, K=CODEBOOK_SIZE)
        reset_vq = VQ(CODEBOOK_INPUT_SIZE, WIDE_CODE_SIZE, seeds, K=CODEBOOK_SIZE)
        fsq = FSQ(CODEBOOK_INPUT_SIZE, NARROW_CODE_SIZE, seeds, levels=FSQ_LEVEL_COUNT)
        reset_dead_codes = make_dead_code_reset_callback(
            reset_vq, train_scores[:2000], reset_steps=range(50, steps // 2, 50)
        )
        k_means_models = [
            KMeans(CODEBOOK_SIZE, n_init=1, random_state=seed).fit(train_scores) for seed in seeds
        ]
        return {
            "wide": train_and_score_codebook(wide_vq, objective=vq_loss),
            "reset": train_and_score_codebook(
                reset_vq, objective=vq_loss, after_step=reset_dead_codes
            ),
            "narrow": train_and_score_codebook(narrow_vq, objective=vq_loss),
            "FSQ": train_and_score_codebook(fsq),
            "k-means": self._measure_mse_and_dead_codewords(
                [
                    k_means.cluster_centers_[k_means.predict(test_scores)]
                    for k_means in k_means_models
                ],
                [k_means.labels_[:, None] for k_means in k_means_models],
            ),
        }

    def measure_transform_codec_per_step_size(
        self, axes: Array, step_sizes: Iterable[float]
    ) -> list[CodecResult]:
        """Round the coordinates along orthonormal ``axes``, (d, d), with each of ``step_sizes``."""
        mean_image = self.pca_model.mean
        z_train, z_test = (self.training - mean_image) @ axes, (self.test - mean_image) @ axes
        max_magnitudes = np.abs(z_train).max(axis=0)
        codec_results = []
        for step_size in step_sizes:
            is_axis_used = (
                max_magnitudes > step_size / 2
            )  # the other axes round to zero and take no bits
            coder, z = (
                ArithmeticCoder(z_train[:, is_axis_used] / step_size),
                z_test[:, is_axis_used] / step_size,
            )
            decoded_images = mean_image + step_size * coder.quantise(z) @ axes[:, is_axis_used].T
            codec_results.append(
                self._make_codec_result(coder.count_bits(z), decoded_images.clip(0, 1))
            )
        return codec_results

    def train_and_score_learned_codecs(
        self, water_levels: Sequence[float], seeds: Sequence[int], steps: int = CODEC_STEP_COUNT
    ) -> list[CodecResult]:
        """Train a compressor for each water level and seed. The seed varies fastest."""
        train_scores, test_scores = self.get_leading_pca_scores(CODEC_INPUT_SIZE)
        run_seeds = list(seeds) * len(water_levels)
        model = Compressor(CODEC_INPUT_SIZE, CODEC_CODE_SIZE, run_seeds, hidden=CODEC_HIDDEN_WIDTHS)
        objective = make_rate_distortion_loss(np.repeat(water_levels, len(seeds)))
        train(model, train_scores, steps=steps, rate=0.02, batch_size=96, objective=objective)
        quantised_codes, bit_counts = [], []
        for z_train, z_test in zip(
            model.codes(train_scores), model.codes(test_scores), strict=True
        ):
            coder = ArithmeticCoder(z_train)
            quantised_codes.append(coder.quantise(z_test))
            bit_counts.append(coder.count_bits(z_test))
        return [
            self._make_codec_result(image_bits, self.decode_pca_scores_to_images(decoded_scores))
            for image_bits, decoded_scores in zip(
                bit_counts, model.decoded(quantised_codes), strict=True
            )
        ]

    def measure_jpeg_result_and_header_bits(self, quality: int) -> tuple[CodecResult, int]:
        """Return JPEG's result without its header, and the length of that header in bits."""
        side_length = round(self.test.shape[1] ** 0.5)
        jpeg_results = [
            compute_jpeg_bits_and_reconstruction(image, quality)
            for image in self.test.reshape(-1, side_length, side_length)
        ]
        header_bits, image_bits, decoded_images = map(np.array, zip(*jpeg_results, strict=True))
        return self._make_codec_result(image_bits, decoded_images.reshape(self.test.shape)), int(
            header_bits[0]
        )

    def measure_nearest_neighbour_bits_and_mse(self) -> tuple[int, float]:
        """Return the bits and test MSE when each training image's leading scores are a codeword."""
        codewords, test_scores = self.get_leading_pca_scores(CODEC_INPUT_SIZE)
        nearest_codewords = codewords[pairwise_distances_argmin(test_scores, codewords)]
        return (len(codewords) - 1).bit_length(), losses.mse(
            self.test, self.decode_pca_scores_to_images(nearest_codewords)
        )

    def _measure_mse_and_dead_codewords(
        self, decoded_scores: Iterable[Array], train_codes: Iterable[Array]
    ) -> CodebookResult:
        """Return each seed's test MSE, and its number of codewords absent from ``train_codes``."""
        mse = [
            losses.mse(self.test, self.decode_pca_scores_to_images(scores))
            for scores in decoded_scores
        ]
        used_codeword_counts = [len(set(map(tuple, z.tolist()))) for z in train_codes]
        return CodebookResult(np.array(mse), CODEBOOK_SIZE - np.array(used_codeword_counts))

    def _make_codec_result(self, bit_counts: Array, decoded_images: Array) -> CodecResult:
        """Return the mean of ``bit_counts`` and the MSE of the ``decoded_images`` test images."""
        mse = losses.mse(self.test, decoded_images)
        return CodecResult(float(np.mean(bit_counts)), mse, decoded_images[:8].copy())


def make_block_dct_basis(side_length: int, block_size: int) -> Array:
    """Return the axes, as columns, of the DCT of each block of a square image."""
    row_basis = np.kron(np.eye(side_length // block_size), dct(np.eye(block_size), norm="ortho"))
    return np.kron(row_basis, row_basis)


def get_bits_and_mse_pairs(results: Sequence[CodecResult]) -> Array:
    """Return the pairs of bits and MSE of ``results``, shape (n, 2)."""
    return np.array([(result.bits, result.mse) for result in results])


def interpolate_bits_at_mse(results: Sequence[CodecResult], mse: Array) -> Array:
    """Return the bits at which a codec reaches ``mse``, interpolated on logarithmic axes.

    ``results`` must be in order of falling MSE. Outside their range the value is NaN.
    """
    log_bits, log_mse = np.log(get_bits_and_mse_pairs(results)).T
    return np.exp(np.interp(-np.log(mse), -log_mse, log_bits, left=np.nan, right=np.nan))
