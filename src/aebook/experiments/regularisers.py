"""Experiments on contractive and sparse autoencoders, for the chapter ``constraints``."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from aebook.data import sparse_signals
from aebook.evidence import normal, one_of
from aebook.nets.contraction import make_encoder_jacobian_penalty
from aebook.nets.models import Linear, RandomStream, make_rng_per_seed
from aebook.nets.sparse import Sparse, l1
from aebook.nets.training import train
from aebook.theory import contraction, denoising, lasso, linear, losses, pca, sparse
from aebook.theory.arrays import Array

RECOVERY_COSINE = 0.95  #: a true atom is recovered if a learned atom's cosine with it exceeds this
BATCH_SIZE = 32

#: The values of an equation's symbols, as ``aebook.evidence.given`` takes them.
type Instance = dict[str, Any]


class DictionaryRecoveryProblem(NamedTuple):
    """Ground-truth dictionaries and sparse mixtures of their atoms, one set for each seed."""

    seeds: Sequence[int]
    true_atoms: Array  #: shape (seeds, d, atom_count)
    training: Array  #: shape (seeds, n, d)
    test: Array  #: shape (seeds, n // 4, d)

    def train_top_k_autoencoder(
        self, width: int, k: int, steps: int, learning_rate: float
    ) -> Sparse:
        """Train a tied top-``k`` autoencoder with ``width`` code units."""
        model = Sparse(self.true_atoms.shape[1], width, self.seeds, top=k, tied=True)
        train(model, self.training, steps=steps, rate=learning_rate, batch_size=BATCH_SIZE)
        return model

    def train_l1_autoencoder(
        self, width: int, gamma: float, steps: int, learning_rate: float
    ) -> Sparse:
        """Train an untied autoencoder with an L1 penalty of weight ``gamma``, which may be 0."""
        model = Sparse(self.true_atoms.shape[1], width, self.seeds)
        train(
            model,
            self.training,
            steps=steps,
            rate=learning_rate,
            batch_size=BATCH_SIZE,
            penalty=l1(gamma) if gamma else None,
        )
        return model

    def compute_recovered_atom_mask(self, model: Sparse) -> Array:
        """Return a mask, shape (seeds, atom_count), of the true atoms that ``model`` recovered."""
        return (
            sparse.compute_max_cosine_per_planted_atom(self.true_atoms, model.atoms())
            > RECOVERY_COSINE
        )

    def find_learned_atoms_nearest_true_atoms(self, model: Sparse) -> Array:
        """Return the first seed's learned atom closest to each true atom, (atom_count, d)."""
        atoms = model.atoms()[0]
        cosines = sparse.compute_pairwise_atom_cosines(self.true_atoms[0], atoms)
        return atoms.T[cosines.argmax(axis=1)]

    def compute_mean_active_unit_counts(self, model: Sparse) -> Array:
        """Return the mean number of active units on the test mixtures, shape (seeds,)."""
        return (model.codes(self.test) > 0).sum(axis=-1).mean(axis=-1)

    def compute_test_sse(self, model: Sparse) -> Array:
        """Return the mean SSE of ``model`` on the test mixtures, shape (seeds,)."""
        return np.asarray(losses.mean_sse(self.test, model.reconstruct(self.test)))

    def compute_two_sparse_sse(self, atoms: Array) -> Array:
        """Return the mean test SSE of the best 2-sparse codes for ``atoms``, (seeds, d, m)."""
        codes = sparse.find_best_two_sparse_codes(self.test, atoms)
        return np.asarray(losses.mean_sse(self.test, codes @ atoms.mT))


def sample_dictionary_recovery_problem(
    d: int, atom_count: int, k: int, n: int, seeds: Sequence[int]
) -> DictionaryRecoveryProblem:
    """Sample, for each seed, a dictionary, ``n`` mixtures of ``k`` atoms and ``n // 4`` more."""
    true_atoms, training_mixtures, test_mixtures = [], [], []
    for rng in make_rng_per_seed(seeds, RandomStream.EXTRA_WEIGHTS):
        atoms = sparse_signals.sample_unit_norm_atoms(d, atom_count, rng)
        true_atoms.append(atoms)
        training_mixtures.append(sparse_signals.sample_sparse_mixtures(atoms, n, k, rng))
        test_mixtures.append(sparse_signals.sample_sparse_mixtures(atoms, n // 4, k, rng))
    return DictionaryRecoveryProblem(
        seeds, np.stack(true_atoms), np.stack(training_mixtures), np.stack(test_mixtures)
    )


def trace_contractive_norms_and_objective(
    model: Linear, x: Array, gamma: float
) -> tuple[Array, Array, Array]:
    """Train ``model`` on ``x`` with the penalty ``gamma`` ‖E‖².

    Return ‖E‖, ‖D‖ and the objective, each of shape (steps, seeds).
    """
    norm_history = []

    def record_norms(_step: int) -> None:
        norm_history.append(
            [np.linalg.matrix_norm(weight_matrix) for weight_matrix in model.matrices()]
        )

    penalty = make_encoder_jacobian_penalty(gamma)
    objective_history = train(
        model, x, steps=400, rate=0.2, penalty=penalty, after_step=record_norms
    )
    encoder_norms, decoder_norms = np.swapaxes(norm_history, 0, 1)
    return encoder_norms, decoder_norms, objective_history


def compute_decoder_encoder_product(model: Linear) -> Array:
    """Return the product DE of each seed of ``model``, shape (seeds, d, d)."""
    E, D = model.matrices()
    return D @ E


def grid_search_l1_code_and_objective(x: Array, atoms: Array, gamma: float) -> tuple[Array, float]:
    """Return the code of ``x``, (d,), with the least L1 objective on a grid, and that objective.

    Each entry of the code runs from 0 to 1.5 in steps of 0.05. ``atoms`` has shape (d, m).
    """
    candidate_codes = np.array(list(product(np.arange(31) / 20, repeat=atoms.shape[1])))
    objective_values = ((candidate_codes @ atoms.T - x) ** 2).sum(
        axis=1
    ) + gamma * candidate_codes.sum(axis=1)
    return candidate_codes[objective_values.argmin()], objective_values.min()


def grid_search_penalised_gains(variances: Array, gamma: float, power: int) -> Array:
    """Return the gain g on a grid that minimises λ(1 − g)² + γ g^``power``, for each variance λ."""
    candidate_gains = np.linspace(0, 1, 9001)[:, None]
    objective_values = (
        variances.astype(float) * (1 - candidate_gains) ** 2 + gamma * candidate_gains**power
    )
    return candidate_gains[objective_values.argmin(axis=0), 0]


def compute_mean_output_norms_over_rays(model: Sparse, ray_points: Array) -> Array:
    """Return the length of the reconstruction, averaged over the rays, shape (seeds, lengths).

    ``ray_points`` has shape (lengths, rays, d).
    """
    length_count, ray_count, d = ray_points.shape
    output_lengths = np.linalg.norm(model.reconstruct(ray_points.reshape(-1, d)), axis=-1)
    return output_lengths.reshape(-1, length_count, ray_count).mean(axis=-1)


def compute_max_activation_per_ray(model: Sparse, ray_points: Array) -> Array:
    """Return the largest activation of any unit on each ray, shape (seeds, rays).

    ``ray_points`` has shape (lengths, rays, d).
    """
    length_count, ray_count, d = ray_points.shape
    max_activations = model.codes(ray_points.reshape(-1, d)).max(axis=-1)
    return max_activations.reshape(-1, length_count, ray_count).max(axis=1)


def measure_two_sparse_sse_on_gaussians(atoms: Array, rng: np.random.Generator) -> Array:
    """Return the least SSE of any 2-sparse code for ``atoms``, (d, m), on 100 Gaussian inputs."""
    x = rng.standard_normal((100, len(atoms)))
    return losses.sse(x, sparse.find_best_two_sparse_codes(x, atoms) @ atoms.T)


def compute_coherence(atoms: Array) -> float:
    """Return the largest absolute cosine between two columns of ``atoms``, shape (d, m)."""
    gram_matrix = sparse.compute_pairwise_atom_cosines(atoms, atoms)
    return np.abs(gram_matrix - np.eye(len(gram_matrix))).max()


def compute_min_subset_gram_eigenvalue(atoms: Array, subset_size: int) -> float:
    """Return the least eigenvalue of the Gram matrix of any ``subset_size`` normalised atoms."""
    gram_matrix = sparse.compute_pairwise_atom_cosines(atoms, atoms)
    index_subsets = np.array(list(combinations(range(len(gram_matrix)), subset_size)))
    return np.linalg.eigvalsh(
        gram_matrix[index_subsets[:, :, None], index_subsets[:, None, :]]
    ).min()


# Instances on which the build evaluates the chapter's equations. The keys are their symbols.


def bind_linear_map_symbols(
    variances: Sequence[float], gamma: float, m: int, rng: np.random.Generator
) -> Instance:
    """Return a data set with these ``variances``, a random map W and the Wiener filter."""
    instance, d = _bind_centred_data_symbols(variances, gamma, rng), len(variances)
    return instance | {
        "W": rng.normal(size=(d, d)),
        "W_star": denoising.wiener_filter(instance["S"], gamma),
        "m": m,
        "varepsilon": normal(np.zeros(d), gamma, nodes=2),
    }


def bind_optimal_tied_encoder_symbols(
    variances: Sequence[float], gamma: float, m: int, rng: np.random.Generator
) -> Instance:
    """Return a data set and an optimal tied contractive encoder, with its code rotated."""
    instance = _bind_centred_data_symbols(variances, gamma, rng)
    gains, U = linear.compute_leading_eigenpairs(
        contraction.compute_optimal_tied_contractive_map(instance["S"], gamma, m), m
    )
    code_rotation = np.linalg.qr(rng.normal(size=(m, m))).Q
    return (
        instance
        | _bind_tied_encoder_symbols(code_rotation @ (U * np.sqrt(gains)).T)
        | {"tight": True}
    )


def bind_random_tied_encoder_symbols(
    variances: Sequence[float], gamma: float, m: int, rng: np.random.Generator
) -> Instance:
    """Return a data set and a random tied encoder with code size ``m``."""
    instance = _bind_centred_data_symbols(variances, gamma, rng)
    return instance | _bind_tied_encoder_symbols(rng.normal(0, 0.5, (m, len(variances))))


def bind_random_code_symbols(d: int, m: int, gamma: float, rng: np.random.Generator) -> Instance:
    """Return a random dictionary of shape (``d``, ``m``), input and non-negative code."""
    D = sparse_signals.sample_unit_norm_atoms(d, m, rng)
    return _bind_sparse_code_symbols(D, 2 + rng.random(d), rng.random(m), gamma, tight=False)


def bind_lasso_solution_symbols(
    input_norm: float, gamma: float, rng: np.random.Generator
) -> Instance:
    """Return an input of this ``input_norm`` along an atom of a random dictionary, and its code."""
    D = sparse_signals.sample_unit_norm_atoms(4, 3, rng)
    x = input_norm * D[:, 1]
    z = lasso.solve_nonnegative_lasso(x[None], D, gamma, steps=600)[0]
    return _bind_sparse_code_symbols(D, x, z, gamma, tight=True)


def bind_dependent_atom_symbols(d: int, rng: np.random.Generator) -> Instance:
    """Return ``d + 1`` random atoms in ``d`` dimensions, and a vector w in their null space."""
    D = sparse_signals.sample_unit_norm_atoms(d, d + 1, rng)
    return {"d": D.T, "w": np.linalg.svd(D).Vh[-1]}


def _bind_centred_data_symbols(
    variances: Sequence[float], gamma: float, rng: np.random.Generator
) -> Instance:
    """Return centred points with these ``variances`` along random principal axes."""
    d = len(variances)
    U = np.linalg.qr(rng.normal(size=(d, d))).Q
    half_axes = (U * np.sqrt(d * np.array(variances))).T
    x = np.vstack([half_axes, -half_axes])
    return {
        "d": d,
        "gamma": gamma,
        "S": pca.covariance(x),
        "lam": variances,
        "u": U.T,
        "x": one_of(x),
        "g": contraction.compute_optimal_tied_contractive_gains(np.array(variances), gamma),
        "L": lambda W: losses.mean_sse(x, x @ W.T),
    }


def _bind_tied_encoder_symbols(E: Array) -> Instance:
    """Return ``E``, its map W = EᵀE, and the eigenvalues a and eigenvectors w of that map."""
    _, singular_values, w = np.linalg.svd(E, full_matrices=False)
    return {"m": len(E), "E": E, "W": E.T @ E, "a": singular_values**2, "w": w, "P": w.T @ w}


def _bind_sparse_code_symbols(
    D: Array, x: Array, z: Array, gamma: float, *, tight: bool
) -> Instance:
    input_norm = np.linalg.norm(x)
    return {"D": D, "d": D.T, "x": x, "a": input_norm, "z": z, "gamma": gamma, "tight": tight}
