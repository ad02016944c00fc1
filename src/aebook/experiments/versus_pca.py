"""Linear and nonlinear autoencoders against PCA on real data, for the chapter ``bending``."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rayleigh

from aebook.data.splits import Split
from aebook.evaluation.components import compute_pca_error_curve
from aebook.evaluation.harness import ScoringSet, fit_models_and_compute_row_sse
from aebook.nets import fitting
from aebook.nets.candidates import (
    ENCODER_WIDTH,
    TrainingTask,
    WideTrainer,
    compute_regularising_noise_std,
)
from aebook.nets.fitting import Fitted
from aebook.nets.model_selection import split_training_validation_indices
from aebook.nets.models import Linear
from aebook.nets.preprocessing import fit_truncated_pca
from aebook.nets.soap import Soap
from aebook.nets.training import train
from aebook.theory import losses, pca
from aebook.theory.arrays import Array
from aebook.theory.circle import angle_to_point

LINEAR_STEPS = 300


@dataclass(frozen=True)
class ModelComparison:
    """Models fitted to the training rows, and their test MSE. The keys are code sizes."""

    full_pca: pca.PCA  #: PCA with every component
    linear: dict[int, Fitted]  #: linear autoencoders, trained from a random initialisation
    nonlinear: dict[int, Fitted]  #: the models of :func:`~aebook.nets.fitting.fit`
    pca_mse: Array  #: for 0 to d components; with none, PCA returns the mean
    linear_mse: dict[int, Array]  #: each of shape (seeds,)
    nonlinear_mse: dict[int, Array]  #: each of shape (seeds,)


def compare_models(
    x: Split, code_sizes: Sequence[int], seeds: Sequence[int], *, float64: bool = False
) -> ModelComparison:
    """Fit PCA and both kinds of autoencoder to ``x.training``, and score them on ``x.test``."""

    def fit_linear_and_nonlinear_models(training: Array) -> dict[tuple[str, int], Fitted]:
        models = {}
        for m in code_sizes:
            models["nonlinear", m] = fitting.fit(training, m, seeds, float64=float64)
            models["linear", m] = train_linear_autoencoders(models["nonlinear", m].frame, m, seeds)
        return models

    d = x.training.shape[1]
    models, sse_by_split = fit_models_and_compute_row_sse(
        fit_linear_and_nonlinear_models, x.training, {"test": ScoringSet(x.test)}
    )
    mse_by_model = {
        model_key: row_sse.mean(axis=-1) / d for model_key, row_sse in sse_by_split["test"].items()
    }
    full_pca = pca.fit(x.training, d)
    return ModelComparison(
        full_pca=full_pca,
        linear={m: models["linear", m] for m in code_sizes},
        nonlinear={m: models["nonlinear", m] for m in code_sizes},
        pca_mse=compute_pca_error_curve(full_pca, x.test),
        linear_mse={m: mse_by_model["linear", m] for m in code_sizes},
        nonlinear_mse={m: mse_by_model["nonlinear", m] for m in code_sizes},
    )


def train_linear_autoencoders(basis: pca.PCA, m: int, seeds: Sequence[int]) -> Fitted:
    """Train linear autoencoders from random weights, in the k principal coordinates of ``basis``.

    The loss depends on the data only through the covariance, so k rows can replace all n.
    """
    component_count, leading_std = basis.axes.shape[1], float(np.sqrt(basis.variances[0]))
    network = Linear(component_count, m, seeds, scale=0.05)
    equivalent_rows = (
        np.diag(np.sqrt(component_count * basis.variances[:component_count])) / leading_std
    )
    train(network, equivalent_rows, steps=LINEAR_STEPS, rate=0.02, optimiser=Soap)
    return Fitted(basis, leading_std, network, np.full(len(seeds), LINEAR_STEPS))


def fit_without_fallback(x: Array, m: int, seed: int) -> Fitted:
    """Return the wide network after its first round on ``x``, (n, d), even if PCA is better."""
    pca_basis = fit_truncated_pca(x, m)
    task = TrainingTask.from_pca(pca_basis, m)
    scaled_scores = pca_basis.encode(x) / task.unit
    row_groups = np.arange(len(x))  # every row is its own group
    training_indices, validation_indices = split_training_validation_indices(
        row_groups, row_groups, scaled_scores.shape[1], seed
    )
    training_scores, validation_scores = (
        scaled_scores[training_indices],
        scaled_scores[validation_indices],
    )
    trainer = WideTrainer(
        task,
        training_scores,
        compute_regularising_noise_std(training_scores, validation_scores, m),
        seed,
    )
    step_count = trainer.compute_first_round_steps(len(x), pca_basis.variances)
    network = trainer.train(step_count, rate=trainer.rate)["wide"]
    return Fitted(pca_basis, task.unit, network, np.array([step_count]))


def extract_scaled_wide_network_weights(model: Fitted) -> dict[str, Array]:
    """Return the first seed's wide network under the chapter's symbols, with scales folded in."""
    weights_by_name = {
        state_key.split(".")[-1]: tensor.numpy()
        for state_key, tensor in model.network.state_dict().items()
        if state_key.startswith("members.0")
    }
    return {
        "E": weights_by_name["linear_weight"].T,
        "W_1": weights_by_name["encoder_in"][0].T * weights_by_name["input_scale"] / model.unit,
        "b_1": weights_by_name["encoder_bias"][0, 0],
        "W_2": weights_by_name["encoder_out"][0].T * model.unit * 2 / np.sqrt(ENCODER_WIDTH),
        "W_3": weights_by_name["decoder_in"][0].T * weights_by_name["code_scale"] / model.unit,
        "b_3": weights_by_name["decoder_bias"][0, 0],
        "W_4": (weights_by_name["decoder_out"][0] * weights_by_name["output_scale"]).T * model.unit,
        "b_4": weights_by_name["output_bias"][0, 0] * weights_by_name["output_scale"] * model.unit,
    }


def project_onto_circle(x: Array, radius: float) -> Array:
    """Return the nearest point to each row of ``x``, (n, 2), on a circle about the origin."""
    return radius * angle_to_point(np.arctan2(x[:, 1], x[:, 0]))


def compute_expected_circle_projection_sse(radius: float) -> float:
    """Return the expected SSE of ``project_onto_circle`` for standard Gaussian points."""
    return rayleigh.expect(lambda distance: (distance - radius) ** 2)


def project_onto_nearer_axis(x: Array) -> Array:
    """Return each row of ``x``, (n, 2), with the entry of smaller magnitude set to zero."""
    return np.where(abs(x[:, :1]) > abs(x[:, 1:]), [1, 0], [0, 1]) * x


def compute_own_swapped_aligned_code_mse(model: Fitted, x: Split) -> Array:
    """Return the test MSE, shape (3, seeds), of each seed's decoder on three kinds of code.

    They are its own codes, the previous seed's, and the previous seed's after the affine map
    that best aligns them with its own on ``x.training``.
    """
    training_codes, test_codes = model.encode(x.training), model.encode(x.test)
    swapped_training_codes = np.roll(training_codes, 1, axis=0)
    swapped_test_codes = np.roll(test_codes, 1, axis=0)
    alignment_matrix = np.linalg.pinv(_append_ones_column(swapped_training_codes)) @ training_codes
    code_variants = (
        test_codes,
        swapped_test_codes,
        _append_ones_column(swapped_test_codes) @ alignment_matrix,
    )
    return np.stack([losses.mse(x.test, model.decode(z)) for z in code_variants])


def _append_ones_column(z: Array) -> Array:
    return np.concatenate([z, np.ones_like(z[..., :1])], axis=-1)


def decode_latent_grid(model: Fitted, codes: Array, side_length: int) -> tuple[Array, Array]:
    """Return a square grid over the range of ``codes``, (n, 2), and the first seed's decodings.

    The shapes are (side_length, side_length, 2) and (side_length, side_length, d).
    """
    z1, z2 = np.linspace(codes.min(axis=0), codes.max(axis=0), side_length).T
    latent_grid = np.stack(np.meshgrid(z1, z2, indexing="ij"), axis=-1)
    return latent_grid, model.decode(latent_grid.reshape(-1, 2))[0].reshape(
        side_length, side_length, -1
    )


def compute_neighbour_label_agreement(codes: Array, labels: Array) -> Array:
    """Return, for each row, the fraction of seeds in which the nearest other code has its label.

    ``codes`` has shape (seeds, n, m), and ``labels`` and the result have shape (n,).
    """
    label_matches = []
    for z in codes:
        _, neighbour_indices = KDTree(z).query(z, k=2)  # the first neighbour is the row itself
        label_matches.append(labels[neighbour_indices[:, 1]] == labels)
    return np.mean(label_matches, axis=0)


def fit_quadratic_decoder_and_measure_sse(encoder: pca.PCA, x: Split) -> Array:
    """Return the SSE on ``x.test``, shape (n,), of a quadratic decoder of ``encoder``'s codes.

    The decoder is fitted to ``x.training`` by least squares.
    """

    def make_quadratic_code_features(rows: Array) -> Array:
        z = encoder.encode(rows)
        first_indices, second_indices = np.tril_indices(z.shape[1])
        pairwise_products: Array = z[:, first_indices] * z[:, second_indices]
        return np.column_stack([np.ones(len(z)), z, pairwise_products])

    decoder_weights = np.linalg.lstsq(make_quadratic_code_features(x.training), x.training)[0]
    return losses.sse(x.test, make_quadratic_code_features(x.test) @ decoder_weights)
