"""Experiments on intrinsic dimension, tangent spaces, path lengths and manifold learning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.manifold import TSNE, Isomap
from sklearn.neighbors import KNeighborsRegressor
from torch import Tensor
from torch.nn.functional import silu

from aebook.data import surfaces
from aebook.data.splits import Split
from aebook.data.twin import gaussian_twin
from aebook.evaluation import geometry
from aebook.evidence.equations.distributions import jointly
from aebook.evidence.equations.instances import Instance
from aebook.nets.models import MLP
from aebook.nets.training import mean_sse, standard_normal, train
from aebook.theory import losses, pca
from aebook.theory.arrays import Array
from aebook.theory.circle import angle_to_point
from aebook.theory.circle_denoising import compute_von_mises_mean_cosine

STEP_COUNT = 1200
BATCH_SIZE = 64
LEARNING_RATE = 0.015
HIDDEN_WIDTHS = (32, 32)
#: The candidates for Isomap's number of neighbours, chosen on the validation rows.
ISOMAP_NEIGHBOUR_COUNTS = (8, 16)
#: The candidates for the kernel's γ times the total variance, chosen on the validation rows.
KERNEL_RELATIVE_GAMMAS = (0.1, 0.3, 1, 3, 10)


def make_swiss_roll_boundary(angles: Array) -> Array:
    """Return the closed boundary of the swiss roll over k ``angles``, shape (2k + 1, 3)."""
    width_offsets = (
        np.repeat([-0.5, 0.5, -0.5], [len(angles), len(angles), 1]) * surfaces.ROLL_WIDTH
    )
    return surfaces.map_to_swiss_roll(np.r_[angles, angles[::-1], angles[0]], width_offsets)


def compute_wrong_roll_layer_fractions(x: Array, reconstructions: Array) -> Array:
    """Return, per seed, the fraction of ``x`` reconstructed over half a turn away on the roll."""
    true_roll_angles = surfaces.find_nearest_roll_angle(x)
    return (abs(surfaces.find_nearest_roll_angle(reconstructions) - true_roll_angles) > np.pi).mean(
        axis=1
    )


def estimate_noisy_circle_dimension(
    n: int, d: int, sigma: float, rng: np.random.Generator
) -> float:
    """Return TwoNN for ``n`` points of a unit circle in ``d`` dimensions, with noise ``sigma``."""
    x = np.pad(surfaces.sample_flat_torus(n, 1, rng), [(0, 0), (0, d - 2)])
    return geometry.intrinsic_dimension(x + sigma * rng.standard_normal(x.shape))


def sample_ball_two_nn_distance_ratios(rng: np.random.Generator) -> Array:
    """Return ρ₂/ρ₁ at the centre of a three-dimensional ball, for sets of five uniform points."""
    distances_to_centre = np.asarray(np.linalg.norm(rng.uniform(-1, 1, (60_000, 3)), axis=1))
    sorted_distances = np.sort(distances_to_centre[distances_to_centre < 1][:30_000].reshape(-1, 5))
    return sorted_distances[:, 1] / sorted_distances[:, 0]


def bind_two_neighbour_distance_symbols(m: int, n: int) -> Instance:
    """Return the symbols for the two least of ``n`` distances from the centre of an ``m``-ball.

    Their joint distribution is a Gauss–Legendre quadrature over ρ₂ and ρ₁/ρ₂.
    """
    quadrature_nodes, quadrature_weights = np.polynomial.legendre.leggauss(20)
    unit_nodes = (quadrature_nodes + 1) / 2
    rho_2, distance_ratio = (node_grid.ravel() for node_grid in np.meshgrid(unit_nodes, unit_nodes))
    rho_1 = distance_ratio * rho_2
    joint_density = n * (n - 1) * m**2 * (rho_1 * rho_2) ** (m - 1) * (1 - rho_2**m) ** (n - 2)
    probabilities = (
        joint_density * rho_2 * np.outer(quadrature_weights, quadrature_weights).ravel() / 4
    )
    return {"m": m, "a": n / 2, **jointly(probabilities, rho_1=rho_1, rho_2=rho_2)}


class DimensionEstimates(NamedTuple):
    """Several measures of the dimension of one data set."""

    column_count: int
    pca_axis_count: int  #: the fewest axes that hold the required fraction of the variance
    two_nn: float
    surrogate_two_nn: list[float]  #: of each Gaussian surrogate


def estimate_dimension_by_pca_and_two_nn(
    x: Array, variance_fraction: float, surrogate_count: int, rng: np.random.Generator
) -> DimensionEstimates:
    """Estimate the dimension of the rows ``x`` by PCA and by TwoNN, with Gaussian controls."""
    variances = np.linalg.eigvalsh(pca.covariance(x))[::-1]
    axis_count = int(np.searchsorted(variances.cumsum(), variance_fraction * variances.sum())) + 1
    surrogate_source = Split(x, x[:1], x[:1])  # only the surrogate's training rows are used
    surrogate_estimates = [
        geometry.intrinsic_dimension(gaussian_twin(surrogate_source, rng).training)
        for _ in range(surrogate_count)
    ]
    two_nn_dimension = geometry.intrinsic_dimension(x)
    return DimensionEstimates(len(variances), axis_count, two_nn_dimension, surrogate_estimates)


def train_denoiser_per_sigma_and_seed(
    x: Array, sigmas: Sequence[float], seeds: Sequence[int], steps: int = 800
) -> MLP:
    """Train an overcomplete denoiser for each of ``sigmas`` and ``seeds``; seeds vary fastest."""
    model = MLP(x.shape[1], 16, list(seeds) * len(sigmas), hidden=[16], activation=silu)
    noise_stds = model.tensor(np.repeat(sigmas, len(seeds)))[:, None, None]

    def compute_noisy_input_loss(
        model: MLP, x: Tensor, target: Tensor, rngs: Sequence[np.random.Generator]
    ) -> Tensor:
        return mean_sse(model, x + noise_stds * standard_normal(rngs, x), target)

    train(model, x, steps=steps, rate=0.03, batch_size=128, objective=compute_noisy_input_loss)
    return model


def measure_tangent_and_normal_gains(reconstruct: Callable[[Array], Array], angles: Array) -> Array:
    """Return the mean gains along and across the unit circle at ``angles``, shape (2, runs)."""
    normals, tangents = angle_to_point(angles), angle_to_point(angles + np.pi / 2)
    jacobians = geometry.jacobians(reconstruct, normals)
    directional_gains = [
        np.einsum("ni,snij,nj->sn", directions, jacobians, directions)
        for directions in (tangents, normals)
    ]
    return np.mean(directional_gains, axis=-1)


def make_unit_circle_bayes_denoiser(sigma: float) -> Callable[[Array], Array]:
    """Return the posterior mean over 120 points of the unit circle, as a function of rows y."""
    circle_points = angle_to_point(np.linspace(0, 2 * np.pi, 121)[:-1])

    def denoise(y: Array) -> Array:
        likelihoods = np.exp(-np.square(y[:, None] - circle_points).sum(axis=-1) / (2 * sigma**2))
        return likelihoods @ circle_points / likelihoods.sum(axis=1, keepdims=True)

    return denoise


def bind_circle_denoiser_symbols(y: Array, sigma: float, angle: float) -> Instance:
    """Return the symbols for denoising ``y``, and for the Jacobian at ``angle`` on the circle."""
    normal, tangent = angle_to_point(np.array([angle, angle + np.pi / 2]))
    denoise = make_unit_circle_bayes_denoiser(sigma)
    return {
        "y": y,
        "sigma": sigma,
        "kappa": sigma**-2,
        "u": tangent,
        "w": normal,
        "J": geometry.jacobians(denoise, normal[None])[0],
        "A": compute_von_mises_mean_cosine,
        "r": lambda y: denoise(np.ravel(y)[None])[0],
    }


def build_autoencoder(d: int, m: int, seeds: Iterable[int]) -> MLP:
    """Return the chapter's untrained autoencoder, with ``d`` inputs and ``m`` latent dimensions."""
    return MLP(d, m, seeds, hidden=HIDDEN_WIDTHS, activation=silu)


def train_from_random_init(x: Array, m: int, seeds: Iterable[int], steps: int = STEP_COUNT) -> MLP:
    """Train autoencoders with ``m`` latent dimensions on the mean SSE of ``x``."""
    model = build_autoencoder(x.shape[1], m, seeds)
    train(model, x, steps=steps, rate=LEARNING_RATE, batch_size=BATCH_SIZE)
    return model


def pretrain_on_embedding_and_fine_tune(
    x: Array, embedding: Array, seeds: Iterable[int], steps: int = STEP_COUNT
) -> MLP:
    """Pretrain both maps on ``embedding`` for half of ``steps``, then train on the mean SSE."""
    d = x.shape[1]
    model = build_autoencoder(d, embedding.shape[1], seeds)

    def compute_pretraining_loss(model: MLP, rows: Tensor, target: Tensor) -> Tensor:
        inputs, codes = rows[..., :d], rows[..., d:]
        encoder_sse = (model.encode(inputs) - codes).square().sum(-1)
        decoder_sse = (model.decode(codes) - inputs).square().sum(-1)
        return (encoder_sse + decoder_sse).mean(-1)

    training_options: dict[str, Any] = {
        "steps": steps // 2,
        "rate": LEARNING_RATE,
        "batch_size": BATCH_SIZE,
    }
    rows = np.c_[x, embedding / embedding.std()]
    train(model, rows, objective=compute_pretraining_loss, **training_options)
    train(model, x, **training_options)
    return model


def compute_cumulative_decoded_lengths(model: MLP, code_paths: Array) -> Array:
    """Return the length up to each code of ``code_paths``, (seeds, n, m), by its seed's decoder."""
    cumulative_lengths = []
    for seed_index, code_path in enumerate(code_paths):
        segment_lengths = geometry.path_lengths(model.decoded, code_path)[seed_index]
        cumulative_lengths.append(np.r_[0, segment_lengths.cumsum()])
    return np.array(cumulative_lengths)


class EmbeddingResult(NamedTuple):
    """One method's codes and metrics. Each field has a first axis for the method's runs."""

    codes: Array  #: of the training rows, shape (runs, n, 2)
    neighbour_recall: Array  #: the fraction of nearest neighbours that the codes keep
    distance_correlation: Array  #: between true distances and those of the codes
    knn_mse: Array | None  #: on the test rows; None if the method cannot encode them
    decoder_mse: Array | None  #: on the test rows; None if the method has no decoder


def compute_knn_reconstruction_mse(
    x_train: Array, z_train: Array, x_test: Array, z_test: Array
) -> float:
    """Return the MSE of predicting ``x_test`` as the mean of five rows with the nearest codes."""
    return losses.mse(x_test, KNeighborsRegressor(5).fit(z_train, x_train).predict(z_test))


def compute_embedding_metrics(
    x: Split,
    true_coordinates: Array,
    train_codes: Array,
    test_codes: Array | None = None,
    reconstructions: Array | None = None,
) -> EmbeddingResult:
    """Evaluate each run's codes of ``x``. The last three arrays have a first axis for the run."""
    neighbour_recalls = [geometry.neighbours_kept(true_coordinates, z) for z in train_codes]
    distance_correlations = [
        geometry.correlate_pairwise_distances(true_coordinates, z) for z in train_codes
    ]
    knn_mse = decoder_mse = None
    if test_codes is not None:
        code_pairs = zip(train_codes, test_codes, strict=True)
        knn_mse = np.array(
            [
                compute_knn_reconstruction_mse(x.training, z, x.test, z_test)
                for z, z_test in code_pairs
            ]
        )
    if reconstructions is not None:
        decoder_mse = np.array([losses.mse(x.test, x_hat) for x_hat in reconstructions])
    return EmbeddingResult(
        train_codes,
        np.array(neighbour_recalls),
        np.array(distance_correlations),
        knn_mse,
        decoder_mse,
    )


def fit_candidates_and_encode_with_best(
    x: Split, candidates: Sequence[Isomap | KernelPCA]
) -> tuple[Array, Array]:
    """Return the training and test codes, (1, n, 2), of the candidate with least validation MSE."""
    train_codes, validation_errors = [], []
    for candidate in candidates:
        z_train = candidate.fit_transform(x.training)
        z_validation = candidate.transform(x.validation)
        train_codes.append(z_train)
        validation_errors.append(
            compute_knn_reconstruction_mse(x.training, z_train, x.validation, z_validation)
        )
    best_index = int(np.argmin(validation_errors))
    return train_codes[best_index][None], candidates[best_index].transform(x.test)[None]


def fit_and_score_embedding_methods(
    x: Split, true_coordinates: Array, seeds: Sequence[int], steps: int = STEP_COUNT
) -> tuple[dict[str, EmbeddingResult], dict[str, MLP]]:
    """Embed ``x`` in two dimensions by six methods; return their results and the autoencoders.

    Neighbours and distances are measured against ``true_coordinates``, one row per training row.
    """
    pca_model = pca.fit(x.training, 2)
    kernel_gammas = np.divide(KERNEL_RELATIVE_GAMMAS, pca_model.variances.sum())
    isomaps = [
        Isomap(n_neighbors=neighbour_count, eigen_solver="dense")
        for neighbour_count in ISOMAP_NEIGHBOUR_COUNTS
    ]
    kernel_pcas = [
        KernelPCA(2, kernel="rbf", gamma=gamma, random_state=0) for gamma in kernel_gammas
    ]
    isomap_train_codes, isomap_test_codes = fit_candidates_and_encode_with_best(x, isomaps)
    autoencoders = {
        "random init": train_from_random_init(x.training, 2, seeds, steps),
        "Isomap init": pretrain_on_embedding_and_fine_tune(
            x.training, isomap_train_codes[0], seeds, steps
        ),
    }
    outputs_by_method: dict[str, tuple[Array, ...]] = {
        "PCA": (
            pca_model.encode(x.training)[None],
            pca_model.encode(x.test)[None],
            pca_model.reconstruct(x.test)[None],
        ),
        "kernel PCA": fit_candidates_and_encode_with_best(x, kernel_pcas),
        "Isomap": (isomap_train_codes, isomap_test_codes),
        "t-SNE": (TSNE(max_iter=400, random_state=0).fit_transform(x.training)[None],),
    }
    for method_name, model in autoencoders.items():
        outputs_by_method[method_name] = (
            model.codes(x.training),
            model.codes(x.test),
            model.reconstruct(x.test),
        )
    results_by_method = {
        method_name: compute_embedding_metrics(x, true_coordinates, *method_outputs)
        for method_name, method_outputs in outputs_by_method.items()
    }
    return results_by_method, autoencoders


def make_embedding_metrics_table(
    results: Mapping[str, EmbeddingResult],
) -> dict[str, list[str | float]]:
    """Return the columns of a table of ``results``, with each metric averaged over the runs."""
    metric_headings = ["Neighbours", "Distances", "MSE, k-NN", "MSE, decoder"]
    columns_by_heading: dict[str, list[str | float]] = {
        heading: [] for heading in ["Method", *metric_headings]
    }
    for method_name, (_, *metrics) in results.items():
        columns_by_heading["Method"].append(method_name)
        for heading, metric_values in zip(metric_headings, metrics, strict=True):
            columns_by_heading[heading].append(
                "none" if metric_values is None else metric_values.mean()
            )
    return columns_by_heading
