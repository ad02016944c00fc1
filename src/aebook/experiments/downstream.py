"""Autoencoders on classification, denoising and anomaly detection, for the chapter ``useful``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from aebook.data.splits import Labelled, Split
from aebook.evaluation.components import (
    compute_pca_error_curve,
    interpolate_pca_component_count,
)
from aebook.evaluation.errors import ReconstructFunction, mse_of, sse_of
from aebook.evidence.checks import Check, less
from aebook.nets import fitting, probes
from aebook.nets.fitting import Fitted
from aebook.theory import anomalies, denoising, losses, pca
from aebook.theory.arrays import Array
from aebook.theory.gains import Gain, gain


def compute_improvement_over_baseline(baseline_losses: Array, model_losses: Array) -> Gain:
    """Return the model's improvement over the baseline, from losses of shape (runs, n).

    Runs are paired by index. A baseline with one run is paired with every run of the model.
    """
    if len(baseline_losses) == 1:
        return gain(baseline_losses[0], model_losses)
    return gain(np.zeros(baseline_losses.shape[1]), model_losses - baseline_losses)


def check_significant_improvement(improvement: Gain, what: str) -> Check:
    """Check that ``improvement`` exceeds its margin of error. ``what`` names the two methods."""
    description = f"the margin of error against the improvement of {what}"
    return less(improvement.margin, improvement.mean, what=description)


def check_no_significant_difference(improvement: Gain, what: str) -> Check:
    """Check that ``improvement`` lies within its margin of error of zero."""
    description = f"the difference between {what} against its margin of error"
    return less(abs(improvement.mean), improvement.margin, what=description)


@dataclass(frozen=True)
class FittedEncodersAndCodes:
    """Encoders fitted without labels, and their codes."""

    autoencoder: Fitted
    same_size_pca: pca.PCA  #: PCA with the autoencoder's code size
    error_matched_pca: pca.PCA  #: PCA with about the autoencoder's validation error
    #: for "autoencoder", "same-size PCA", "error-matched PCA" and "pixels", one split for each seed
    codes: dict[str, list[Split]]


def fit_encoders(x: Split, m: int, seeds: Sequence[int], steps: int) -> FittedEncodersAndCodes:
    """Fit autoencoders of code size ``m`` and two PCAs to ``x.training``, and encode ``x``."""
    # In float32, rounding can move a code enough to change a probe's choice of ridge.
    autoencoder = fitting.fit(x.training, m, seeds, steps=steps, float64=True)
    full_pca = pca.fit(x.training, x.training.shape[1])
    validation_mse = mse_of(autoencoder.reconstruct, x.validation).mean()
    pca_error_curve = compute_pca_error_curve(full_pca, x.validation)
    component_count = round(interpolate_pca_component_count(pca_error_curve, validation_mse))
    same_size_pca, error_matched_pca = full_pca.leading(m), full_pca.leading(component_count)
    codes_per_split = [autoencoder.encode(split_rows) for split_rows in x]  # each (seeds, n, m)
    codes_by_encoder = {
        "autoencoder": [Split(*seed_codes) for seed_codes in zip(*codes_per_split, strict=True)],
        "same-size PCA": [Split(*map(same_size_pca.encode, x))],
        "error-matched PCA": [Split(*map(error_matched_pca.encode, x))],
        "pixels": [x],
    }
    return FittedEncodersAndCodes(autoencoder, same_size_pca, error_matched_pca, codes_by_encoder)


def compute_linear_probe_errors(
    codes: Sequence[Split], y: Split, labels_per_class: int | None = None, draw_count: int = 1
) -> Array:
    """Return the 0–1 loss of each linear probe on each test row, shape (probes, n).

    By default, each split in ``codes`` gets one probe that sees every label. Otherwise each of
    ``draw_count`` probes sees ``labels_per_class`` training and validation labels of each class,
    and cycles through ``codes``. The labelled rows depend only on the draw, so results are paired.
    """
    zero_one_losses = []
    for draw_index in range(draw_count if labels_per_class else len(codes)):
        z, rng = codes[draw_index % len(codes)], np.random.default_rng(draw_index)
        training_indices = _sample_row_indices_per_class(y.training, labels_per_class, rng)
        validation_indices = _sample_row_indices_per_class(y.validation, labels_per_class, rng)
        probe = probes.fit(
            z.training[training_indices],
            y.training[training_indices],
            z.validation[validation_indices],
            y.validation[validation_indices],
        )
        zero_one_losses.append(probe.losses(z.test, y.test))
    return np.array(zero_one_losses)


def _sample_row_indices_per_class(
    y: Array, labels_per_class: int | None, rng: np.random.Generator
) -> Array | slice:
    """Return an index of ``labels_per_class`` random rows of each class, or of every row."""
    if not labels_per_class:
        return slice(None)
    indices_per_class = [np.flatnonzero(y == label) for label in np.unique(y)]
    sampled_indices = [
        rng.choice(class_indices, labels_per_class, replace=False)
        for class_indices in indices_per_class
    ]
    return np.concatenate(sampled_indices)


def compute_knn_probe_errors(codes: Sequence[Split], y: Split, k: int) -> Array:
    """Return the 0–1 test losses of ``k``-nearest-neighbour probes, shape (len(codes), n)."""
    classifier = KNeighborsClassifier(k, algorithm="brute")
    predicted_labels = [classifier.fit(z.training, y.training).predict(z.test) for z in codes]
    return (np.array(predicted_labels) != y.test).astype(float)


@dataclass(frozen=True)
class Denoisers:
    """A denoising autoencoder and Wiener filters, fitted for one level of Gaussian noise."""

    autoencoder: Fitted
    mean: Array  #: the mean training row, shape (d,)
    wiener_filter: Array  #: shape (d, d)
    low_rank_filter: Array  #: the Wiener filter whose rank is the code size, shape (d, d)

    def denoise_with_each_method(self, corrupted: Array) -> dict[str, Array]:
        """Return each method's output, shape (seeds, n, d), for ``corrupted``, shape (n, d)."""
        centred_rows = corrupted - self.mean
        wiener_output = (self.mean + centred_rows @ self.wiener_filter.T)[None]
        autoencoder_output = self.autoencoder.reconstruct(corrupted)
        return {
            "copy": corrupted[None],
            "low-rank wiener": (self.mean + centred_rows @ self.low_rank_filter.T)[None],
            "wiener": wiener_output,
            "autoencoder": autoencoder_output,
            "wiener clipped": wiener_output.clip(0, 1),
            "autoencoder clipped": autoencoder_output.clip(0, 1),
        }

    def compute_row_mse_by_method(self, clean: Array, corrupted: Array) -> dict[str, Array]:
        """Return each method's MSE against each row of ``clean``, shape (seeds, n)."""
        return {
            method_name: losses.sse(clean, denoised_rows) / clean.shape[1]
            for method_name, denoised_rows in self.denoise_with_each_method(corrupted).items()
        }


def fit_denoisers(x: Split, sigma: float, m: int, seeds: Sequence[int], steps: int) -> Denoisers:
    """Fit denoisers to ``x.training``, for Gaussian noise of standard deviation ``sigma``."""
    S = pca.covariance(x.training)
    return Denoisers(
        autoencoder=fitting.fit(x.training, m, seeds, noise=sigma, steps=steps),
        mean=x.training.mean(axis=0),
        wiener_filter=denoising.wiener_filter(S, sigma**2),
        low_rank_filter=denoising.wiener_filter(S, sigma**2, m),
    )


@dataclass(frozen=True)
class AnomalyDetectors:
    """An autoencoder and three baselines that score a row by its reconstruction error."""

    autoencoder: Fitted
    pca_model: pca.PCA
    training: Array  #: the normal rows to which the models were fitted, shape (n, d)

    def compute_scores(self, x: Array) -> dict[str, Array]:
        """Return each method's SSE on each row of ``x``, shape (seeds, n)."""
        neighbour_search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(self.training)
        reconstruct_by_method: dict[str, ReconstructFunction] = {
            "autoencoder": self.autoencoder.reconstruct,
            "pca": self.pca_model.reconstruct,
            "nearest": lambda rows: self.training[neighbour_search.kneighbors(rows)[1][:, 0]],
            "mean": self.pca_model.leading(0).reconstruct,
        }
        return {
            method_name: np.atleast_2d(sse_of(reconstruct, x))
            for method_name, reconstruct in reconstruct_by_method.items()
        }


@dataclass(frozen=True)
class NormalAndAnomalyScores:
    """The results of ``AnomalyDetectors.compute_scores`` for normal rows and for anomalies."""

    normal: Mapping[str, Array]
    anomalous: Mapping[str, Array]
    paired: bool = False  #: whether anomaly i was made from normal row i

    def compute_auc(self, method: str) -> Array:
        """Return the AUC of ``method``, shape (seeds,)."""
        aucs = map(anomalies.auc, self.normal[method], self.anomalous[method], strict=True)
        return np.array(list(aucs))

    def compute_auc_gain_over_baseline(self, baseline: str) -> Gain:
        """Return the autoencoder's AUC minus that of ``baseline``, with its margin of error."""
        baseline_losses = self._compute_per_row_auc_losses(baseline)[0]
        n = len(baseline_losses)
        pair_ids = np.arange(n) % (n // 2) if self.paired else None
        return gain(
            baseline_losses, self._compute_per_row_auc_losses("autoencoder"), groups=pair_ids
        )

    def _compute_per_row_auc_losses(self, method: str) -> Array:
        """Return one loss for each row, shape (seeds, normal rows + anomalies).

        Their mean is 1 − AUC, and its standard error approximates that of the AUC.
        """
        seed_losses = []
        for normal_scores, anomaly_scores in zip(
            self.normal[method], self.anomalous[method], strict=True
        ):
            is_ordered = (
                np.sign(anomaly_scores - normal_scores[:, None]) + 1
            ) / 2  # a tie counts as a half
            auc, row_count = is_ordered.mean(), sum(is_ordered.shape)
            auc_deviations = [is_ordered.mean(axis=axis) - auc for axis in (1, 0)]
            row_influences = np.concatenate(
                [
                    class_deviations * row_count / len(class_deviations)
                    for class_deviations in auc_deviations
                ]
            )
            seed_losses.append(1 - auc - row_influences)
        return np.array(seed_losses)


def fit_detectors_and_score_unseen_classes(
    data: Labelled, known_classes: Sequence[int], m: int, seeds: Sequence[int], steps: int
) -> tuple[AnomalyDetectors, NormalAndAnomalyScores]:
    """Fit detectors to ``known_classes``, and score the other classes' test rows as anomalies."""
    known_class_rows = data.x.training[np.isin(data.y.training, known_classes)]
    autoencoder = fitting.fit(known_class_rows, m, seeds, steps=steps, float64=True)
    detectors = AnomalyDetectors(autoencoder, pca.fit(known_class_rows, m), known_class_rows)
    is_known = np.isin(data.y.test, known_classes)
    normal_scores = detectors.compute_scores(data.x.test[is_known])
    anomaly_scores = detectors.compute_scores(data.x.test[~is_known])
    return detectors, NormalAndAnomalyScores(normal_scores, anomaly_scores)
