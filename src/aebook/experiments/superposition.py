"""Experiments on toy models of superposition, and on feature recovery by sparse autoencoders."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans

from aebook.data.sparse_signals import sample_sparse_features
from aebook.data.splits import Labelled
from aebook.evidence.equations.instances import Instance
from aebook.nets.models import Linear
from aebook.nets.sparse import Sparse, l1
from aebook.nets.superposition import Classifier, Toy, compute_classification_loss, weighted_sse
from aebook.nets.training import train
from aebook.theory import lasso, losses, pca, sparse
from aebook.theory.arrays import Array

#: A feature is kept if the norm of its direction exceeds this value.
KEPT_NORM_THRESHOLD = 0.5
#: An atom matches a feature if their cosine similarity exceeds this value.
MATCH_COSINE_THRESHOLD = 0.95
#: The number of top-activating images over which a unit's purity is measured.
TOP_ACTIVATION_COUNT = 20


def sample_sparse_inputs(n: int, d: int, p: float, seed: int) -> Array:
    """Return ``n`` inputs of ``d`` features, each on with probability ``p``, using ``seed``."""
    return sample_sparse_features(n, d, p, np.random.default_rng(seed))


class ToyModelResults(NamedTuple):
    """Trained toy models. The first two axes of each field are the probability and the seed."""

    E: Array  #: shape (probabilities, seeds, m, d)
    biases: Array  #: shape (probabilities, seeds, d)
    losses: Array  #: on test inputs that all seeds share, shape (probabilities, seeds)

    @property
    def kept_counts(self) -> Array:
        """The number of features that each model keeps, shape (probabilities, seeds)."""
        return (np.linalg.norm(self.E, axis=-2) > KEPT_NORM_THRESHOLD).sum(axis=-1)

    def select_values_of_lowest_loss_seed(self, per_seed_values: Array) -> Array:
        """Return each probability's entry of ``per_seed_values`` for the seed of least loss."""
        return per_seed_values[np.arange(len(per_seed_values)), self.losses.argmin(axis=1)]


def train_toy_models(
    importances: Array, m: int, probabilities: Array, seed_count: int, steps: int
) -> ToyModelResults:
    """Train ``seed_count`` toy models with ``m`` dimensions for each of the ``probabilities``."""
    d, grid_shape = len(importances), (len(probabilities), seed_count)
    rng = np.random.default_rng(0)
    model, objective = Toy(d, m, range(np.prod(grid_shape))), weighted_sse(importances)

    def sample_inputs(n: int) -> Array:
        inputs = [sample_sparse_features(n, d, p, rng) for p in probabilities]
        return np.repeat(inputs, seed_count, axis=0)

    train(model, sample_inputs(20_000), steps=steps, rate=0.05, batch_size=256, objective=objective)
    x_test = model.tensor(sample_inputs(20_000))
    test_losses = objective(model, x_test, x_test).detach().numpy().reshape(grid_shape)
    output_biases = model.state_dict()["output_bias"].numpy().reshape(*grid_shape, d)
    return ToyModelResults(
        model.matrices()[0].reshape(*grid_shape, m, d), output_biases, test_losses
    )


def train_linear_and_measure_test_sse(d: int, m: int, p: float, seed_count: int) -> Array:
    """Train linear autoencoders on sparse features; return their test SSEs, shape (n, seeds)."""
    model = Linear(d, m, range(seed_count), bias=True)
    x_train, x_test = (
        sample_sparse_inputs(20_000, d, p, seed=1),
        sample_sparse_inputs(50_000, d, p, seed=2),
    )
    train(model, x_train, steps=400, rate=0.03, batch_size=256, objective=weighted_sse(np.ones(d)))
    return losses.sse(x_test, model.reconstruct(x_test)).T


def reconstruct_pair_with_antipodal_weights(x: Array) -> Array:
    """Return the toy model's output for pairs ``x``, shape (n, 2), with E = (1, −1) and b = 0."""
    return np.maximum(x @ [[1, -1], [-1, 1]], 0)


def find_min_interference_directions(initial_directions: Array, steps: int = 300) -> Array:
    """Return unit columns, shape (m, d), after gradient descent on their squared inner products."""
    directions = torch.tensor(initial_directions, requires_grad=True)
    for _ in range(steps):
        unit_directions = directions / directions.norm(dim=0)
        interference = (unit_directions.T @ unit_directions).square().sum()
        directions = directions - 0.05 * torch.autograd.grad(interference, directions)[0]
    return unit_directions.detach().numpy()


def bind_toy_model_symbols(d: int, m: int, rng: np.random.Generator) -> Instance:
    """Return the symbols of an untrained toy model with random biases, on a random input."""
    model, x = Toy(d, m, seeds=[d]), rng.random((1, d))
    output_bias = model.state_dict()["output_bias"]  # shares its storage with the parameter
    output_bias += model.tensor(rng.normal(0, 0.05, d))
    return {
        "d": d,
        "m": m,
        "x": x[0],
        "E": model.matrices()[0][0],
        "b": output_bias.ravel(),
        "x_hat": model.reconstruct(x)[0, 0],
    }


def bind_welch_bound_symbols(E: Array, *, tight: bool) -> Instance:
    """Return the symbols of the Welch bound for the columns of ``E``; it is met if ``tight``."""
    m, d = E.shape
    return {"m": m, "d": d, "E": E, "w": E.T, "mu": np.linalg.eigvalsh(E @ E.T), "tight": tight}


def sample_codes_of_nonzero_inputs(E: Array, p: float, n: int, seed: int) -> Array:
    """Return the codes, shape (seeds, n, m), of new inputs in which at least one feature is on."""
    x = sample_sparse_inputs(int(n / p), E.shape[-1], p, seed)
    return x[x.any(axis=1)][:n] @ E.mT


def train_sae(z: Array, width: int, gamma: float, steps: int, learning_rate: float) -> Sparse:
    """Train an L1 sparse autoencoder on each seed's rows of ``z``, shape (seeds, n, m)."""
    model = Sparse(z.shape[-1], width, range(len(z)))
    train(model, z, steps=steps, rate=learning_rate, batch_size=128, penalty=l1(gamma))
    return model


def cluster_directions(z: Array, cluster_count: int) -> Array:
    """Return the k-means centroids of the normalised rows of ``z``, shape (seeds, m, clusters)."""
    normalised_codes = z / np.linalg.norm(z, axis=-1, keepdims=True)
    centroids = []
    for seed, seed_directions in enumerate(normalised_codes):
        k_means = KMeans(cluster_count, n_init=1, random_state=seed).fit(seed_directions)
        centroids.append(k_means.cluster_centers_.T)
    return np.stack(centroids)


def compute_principal_axes_with_both_signs(z: Array) -> Array:
    """Return the principal axes of each seed's rows of ``z`` with both signs, (seeds, m, 2m)."""
    principal_axes = np.stack([pca.spectrum(pca.covariance(seed_codes))[1] for seed_codes in z])
    return np.concatenate([principal_axes, -principal_axes], axis=-1)


def count_recovered_and_split_features(
    E: Array, atoms: Array, is_alive: Array | None = None
) -> tuple[Array, Array]:
    """Return, per seed, how many columns of ``E`` match at least one live atom, and several."""
    is_match = sparse.compute_pairwise_atom_cosines(E, atoms) > MATCH_COSINE_THRESHOLD
    if is_alive is not None:
        is_match &= is_alive[:, None]
    match_counts = is_match.sum(axis=-1)
    return (match_counts > 0).sum(axis=-1), (match_counts > 1).sum(axis=-1)


def compute_mean_recovered_split_dead_counts(
    E: Array, z: Array, sae: Sparse
) -> tuple[float, float, float]:
    """Return the mean numbers of recovered features, split features and units dead on ``z``."""
    is_alive = sae.codes(z).max(axis=1) > 0
    recovered_counts, split_counts = count_recovered_and_split_features(E, sae.atoms(), is_alive)
    return recovered_counts.mean(), split_counts.mean(), (~is_alive).sum(axis=-1).mean()


def grid_search_two_atoms_and_codes(x: Array, gamma: float) -> tuple[Array, Array]:
    """Return the two atoms on a 15° grid that minimise the L1 objective of ``x``, and the codes."""
    angle_pairs = np.array(list(combinations(np.radians(np.arange(0, 360, 15)), 2)))
    dictionaries = np.stack([np.cos(angle_pairs), np.sin(angle_pairs)], axis=1)
    codes = lasso.solve_nonnegative_lasso(x, dictionaries, gamma)
    best_index = lasso.compute_lasso_objective(x, codes, dictionaries, gamma).sum(axis=1).argmin()
    return dictionaries[best_index], codes[best_index]


def train_saes_and_count_absorbing_runs(x: Array, gamma: float, run_count: int) -> int:
    """Train SAEs on the rows u = (1, 0) and u + w of ``x``, and count those with absorption.

    A run counts if it has a unit along u that is active on u and inactive on u + w.
    """
    sae = train_sae(np.tile(x, (run_count, 1, 1)), 8, gamma, steps=500, learning_rate=0.03)
    is_along_u, activations = sae.atoms()[:, 0] > MATCH_COSINE_THRESHOLD, sae.codes(x)
    is_absorbed = is_along_u & (activations[:, 0] > 0.1) & (activations[:, 1] < 0.01)
    return int(is_absorbed.any(axis=1).sum())


class NormalisedHiddenActivations(NamedTuple):
    """A classifier's hidden activations, centred and scaled to a mean squared norm of one."""

    training: Array  #: shape (seeds, n, neurons)
    test: Array  #: shape (seeds, n, neurons)
    accuracy: Array  #: of the classifier on the test images, shape (seeds,)


def collect_trained_and_initial_activations(
    data: Labelled, neuron_count: int, seeds: Sequence[int]
) -> tuple[NormalisedHiddenActivations, NormalisedHiddenActivations]:
    """Train a classifier, and return its hidden layer after and before the training."""
    mean_image = data.x.training.mean(axis=0)
    x_train, x_test = data.x.training - mean_image, data.x.test - mean_image
    model = Classifier(len(mean_image), neuron_count, data.y.training.max() + 1, seeds)

    def compute_normalised_activations() -> NormalisedHiddenActivations:
        z_train, z_test = model.codes(x_train), model.codes(x_test)
        mean_activations = z_train.mean(axis=1, keepdims=True)
        rms_norm = np.sqrt(z_train.var(axis=1).sum(axis=-1))[:, None, None]
        is_correct = model.decoded(z_test).argmax(axis=-1) == data.y.test
        return NormalisedHiddenActivations(
            (z_train - mean_activations) / rms_norm,
            (z_test - mean_activations) / rms_norm,
            is_correct.mean(-1),
        )

    untrained_layer = compute_normalised_activations()
    images_with_labels = np.column_stack([x_train, data.y.training])
    train(
        model,
        images_with_labels,
        steps=300,
        rate=0.01,
        batch_size=64,
        objective=compute_classification_loss,
    )
    return compute_normalised_activations(), untrained_layer


def fit_saes_and_baselines_and_encode_test(
    layer: NormalisedHiddenActivations, width: int, gammas: Sequence[float]
) -> dict[str, Array]:
    """Return test activations, (seeds, n, units), of four baselines and of an SAE for each γ."""
    random_directions = np.random.default_rng(0).standard_normal((layer.test.shape[-1], width))
    activations_by_unit_kind = {
        "Neurons": layer.test,
        "Random directions": layer.test @ random_directions,
        "Principal axes": layer.test @ compute_principal_axes_with_both_signs(layer.training),
        "k-means centroids": layer.test @ cluster_directions(layer.training[:, :2000], width),
    }
    for gamma in gammas:
        sae = train_sae(layer.training, width, gamma, steps=600, learning_rate=0.01)
        activations_by_unit_kind[f"SAE, γ = {gamma}"] = sae.codes(layer.test)
    return activations_by_unit_kind


def get_top_activating_indices(activations: Array) -> Array:
    """Return the rows that activate each unit most, shape (seeds, units, TOP_ACTIVATION_COUNT)."""
    return np.argsort(-activations.mT, axis=-1, kind="stable")[..., :TOP_ACTIVATION_COUNT]


def compute_unit_label_purities(activations: Array, labels: Array) -> Array:
    """Return the fraction of each unit's top rows with their commonest label, (seeds, units).

    The purity is NaN for a unit that is active on fewer than ``TOP_ACTIVATION_COUNT`` rows.
    """
    top_labels = labels[get_top_activating_indices(activations)]
    class_counts = (top_labels[..., None] == np.unique(labels)).sum(axis=-2)
    has_enough_rows = (activations > 0).sum(axis=1) >= TOP_ACTIVATION_COUNT
    return np.where(has_enough_rows, class_counts.max(axis=-1) / TOP_ACTIVATION_COUNT, np.nan)


class LayerPurity(NamedTuple):
    """The purity of each kind of unit in one hidden layer, keyed by the name of that kind."""

    means: dict[str, Array]  #: over the evaluated units, shape (seeds,)
    evaluated_counts: dict[str, float]  #: of units, as a mean over the seeds
    top_indices: dict[str, Array]  #: the top-activating rows of the first seed's evaluated units


def train_saes_and_measure_label_purity(
    layer: NormalisedHiddenActivations, labels: Array, width: int, gammas: Sequence[float]
) -> LayerPurity:
    """Measure the purity of the baselines and SAEs of ``layer`` against the test ``labels``."""
    layer_purity = LayerPurity({}, {}, {})
    for unit_kind, activations in fit_saes_and_baselines_and_encode_test(
        layer, width, gammas
    ).items():
        purities = compute_unit_label_purities(activations, labels)
        is_evaluated = np.isfinite(purities)
        layer_purity.means[unit_kind] = np.nanmean(purities, axis=1)
        layer_purity.evaluated_counts[unit_kind] = is_evaluated.sum(axis=1).mean()
        layer_purity.top_indices[unit_kind] = get_top_activating_indices(activations[:1])[
            0, is_evaluated[0]
        ]
    return layer_purity
