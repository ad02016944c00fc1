"""Model selection for the default fit: successive halving, scored on a validation set."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from aebook.data.splits import split
from aebook.nets.candidates import (
    DEEP_WIDTH,
    CandidateTrainer,
    DeepTrainer,
    ResidualPCAAutoencoder,
    TrainingTask,
    WideTrainer,
    compute_regularising_noise_std,
)
from aebook.nets.models import Network, RandomStream
from aebook.theory import losses
from aebook.theory.arrays import Array
from aebook.theory.gains import gain

MAX_ROUNDS = 3
LEARNING_RATE_FACTOR = 1.0  #: multiplies every trainer's learning rate
RETRY_RATE_DIVISOR = 4  #: divides the learning rate after a run diverges
#: A run has diverged if its training loss is this many times PCA's.
DIVERGENCE_RATIO = 2
FIXED_STEPS_DIVERGENCE_RATIO = 1000  #: replaces it when ``steps`` may have cut training short
DIVERGENCE_CHECK_ROWS = 500  #: the training rows on which that loss is measured
#: On more than ``DEEP_WIDTH`` coordinates, the deep network is trained only if the leading axes
#: hold this fraction of the remaining error.
MIN_LEADING_ERROR_FRACTION = 3 / 4
LEADING_AXIS_COUNT = 16
#: An improvement is significant above this fraction of its 95% confidence half-width: a one-sided
#: test at about 10%. A false negative usually costs far more than a false positive.
SIGNIFICANCE_FRACTION = 2 / 3
MIN_NOISY_VALIDATION_ROWS = 500  #: with noise, validation rows are repeated up to this count

#: ``{candidate name: {step: validation loss as a fraction of PCA's}}``
ValidationHistory = dict[str, dict[int, float]]


def compute_validation_size(n: int, coordinate_count: int) -> int:
    """Return the validation set size for ``n`` rows of ``coordinate_count`` coordinates.

    It is the largest of n/20, 50 and enough for 1,000 entries, but at most n/5 and at most 500.
    """
    return min(max(n // 20, 50, 1000 // coordinate_count), n // 5, 500)


def split_training_validation_indices(
    groups: Array, duplicate_groups: Array, coordinate_count: int, seed: int
) -> tuple[Array, Array]:
    """Return the shuffled indices of the training rows and of the validation rows.

    Rows with one label in ``groups``, shape (n,), stay together. The validation set is empty if
    there is one group, or if ``duplicate_groups``, shape (n,), has too few distinct labels.
    """
    distinct_row_count = int(duplicate_groups.max()) + 1
    validation_size = compute_validation_size(distinct_row_count, coordinate_count)
    shuffled_indices = np.random.default_rng([seed, RandomStream.VALIDATION_SPLIT]).permutation(
        len(groups)
    )
    empty_indices = shuffled_indices[:0]
    if validation_size < 2 or not groups.any():
        return shuffled_indices, empty_indices
    training_indices, validation_indices, _ = split(
        shuffled_indices,
        seed,
        validation=validation_size / distinct_row_count,
        test=0,
        groups=groups[shuffled_indices],
    )
    if not np.ptp(duplicate_groups[validation_indices]):
        return training_indices, empty_indices
    return training_indices, validation_indices


class Candidate(NamedTuple):
    """A checkpoint of one autoencoder."""

    name: str
    step: int  #: the number of training steps so far
    network: Network


class ValidationTracker:
    """Tracks the candidate with the lowest loss among those significantly better than a baseline.

    The loss is the mean SSE on ``rows``, shape (n, k), with Gaussian ``noise`` added to the input.
    Rows with one label in ``duplicate_groups``, shape (n,), count as one sample in the test.
    """

    def __init__(
        self, baseline: Candidate, rows: Array, duplicate_groups: Array, noise: float, seed: int
    ) -> None:
        repeat_count = ceil(MIN_NOISY_VALIDATION_ROWS / len(rows)) if noise else 1
        self.targets = np.tile(rows, (repeat_count, 1))
        self.duplicate_groups = np.tile(duplicate_groups, repeat_count)
        rng = np.random.default_rng([seed, RandomStream.VALIDATION_NOISE])
        self.inputs = self.targets + noise * rng.standard_normal(self.targets.shape)
        self.baseline_sse = self.compute_sse(baseline.network)
        self.best_candidate = baseline
        self.best_loss = float(self.baseline_sse.mean())
        self.history: ValidationHistory = {}

    def compute_sse(self, network: Network) -> Array:
        """Return the SSE of a single-seed ``network`` on each row."""
        return losses.sse(self.targets, network.reconstruct(self.inputs)[0])

    def score_and_record_candidate(self, candidate: Candidate) -> float:
        """Add ``candidate`` to the history, update the best candidate, and return its loss."""
        sse = self.compute_sse(candidate.network)
        loss = float(sse.mean())
        if not np.isfinite(loss):
            raise FloatingPointError(f"training diverged by step {candidate.step}")
        relative_loss = loss / (float(self.baseline_sse.mean()) or 1)
        self.history.setdefault(candidate.name, {})[candidate.step] = relative_loss
        improvement = gain(self.baseline_sse, sse[None], groups=self.duplicate_groups)
        if loss < self.best_loss and improvement.mean > SIGNIFICANCE_FRACTION * improvement.margin:
            self.best_candidate, self.best_loss = candidate, loss
        return loss


@dataclass(frozen=True)
class ModelSelector:
    """Trains the candidates for one seed at a time, and selects one by validation loss."""

    task: TrainingTask
    rows: Array  #: in the network's coordinates, shape (n, k)
    variances: Array  #: along all the principal axes, shape (d,)
    groups: Array  #: rows with one label stay on one side of the validation split; shape (n,)
    duplicate_groups: Array  #: rows with one label count as one sample; shape (n,)
    steps: int | None  #: the length of a single round, or ``None`` for successive halving
    progress_bar: tqdm

    def make_linear_baseline_candidate(self, seed: int) -> Candidate:
        """Return the untrained wide network: PCA or, with noise, the optimal linear denoiser."""
        task = self.task
        network = ResidualPCAAutoencoder(task.input_std, task.wiener_gain, task.m, [seed])
        return Candidate("PCA", 0, network)

    def train_and_select_candidate(self, seed: int) -> tuple[Candidate, ValidationHistory]:
        """Return the best candidate on the validation rows of ``seed``, and every loss recorded."""
        baseline = self.make_linear_baseline_candidate(seed)
        training_indices, validation_indices = split_training_validation_indices(
            self.groups, self.duplicate_groups, self.rows.shape[1], seed
        )
        if not len(validation_indices):
            return baseline, {}
        training_rows, validation_rows = self.rows[training_indices], self.rows[validation_indices]
        validation_tracker = self._make_tracker(baseline, validation_indices, seed)
        training_tracker = self._make_tracker(
            baseline, training_indices[:DIVERGENCE_CHECK_ROWS], seed
        )
        jitter_std = compute_regularising_noise_std(training_rows, validation_rows, self.task.m)

        failure_messages = []
        has_converged = False
        for trainer_class in (WideTrainer, DeepTrainer):
            if trainer_class is DeepTrainer and not self._should_train_deep_network(
                validation_tracker.best_loss
            ):
                continue
            make_trainer = partial(trainer_class, self.task, training_rows, jitter_std, seed)
            if self._train_with_retry(make_trainer, validation_tracker, training_tracker):
                has_converged = True
            else:
                failure_messages.append(
                    f"the {trainer_class.name} network diverged, and again at a quarter of the "
                    "learning rate"
                )

        failure_summary = "; ".join(failure_messages)
        if not has_converged and validation_tracker.best_candidate is baseline:
            raise FloatingPointError(
                f"{failure_summary}. Look for outliers, or rescale the columns"
            )
        if failure_messages:
            warnings.warn(
                f"{failure_summary}, so a better fit may exist", ConvergenceWarning, stacklevel=3
            )
        return validation_tracker.best_candidate, validation_tracker.history

    def _make_tracker(
        self, baseline: Candidate, row_indices: Array, seed: int
    ) -> ValidationTracker:
        return ValidationTracker(
            baseline,
            self.rows[row_indices],
            self.duplicate_groups[row_indices],
            self.task.noise,
            seed,
        )

    def _should_train_deep_network(self, best_loss: float) -> bool:
        """Return whether the deep network reads enough coordinates to improve on ``best_loss``."""
        coordinate_count = self.rows.shape[1]
        remaining_error = best_loss + self.variances[coordinate_count:].sum()
        trailing_variance = self.variances[LEADING_AXIS_COUNT:].sum()
        max_trailing_variance = (1 - MIN_LEADING_ERROR_FRACTION) * remaining_error
        return coordinate_count <= DEEP_WIDTH or trailing_variance < max_trailing_variance

    def _train_with_retry(
        self,
        make_trainer: Callable[[], CandidateTrainer],
        validation_tracker: ValidationTracker,
        training_tracker: ValidationTracker,
    ) -> bool:
        """Train, with one retry at a lower learning rate. Return ``False`` if both runs diverge."""
        for rate_divisor in (1, RETRY_RATE_DIVISOR):
            trainer = make_trainer()
            learning_rate = LEARNING_RATE_FACTOR * trainer.rate / rate_divisor
            try:
                self._run_successive_halving(
                    trainer, learning_rate, validation_tracker, training_tracker
                )
            except FloatingPointError:
                continue
            return True
        return False

    def _run_successive_halving(
        self,
        trainer: CandidateTrainer,
        learning_rate: float,
        validation_tracker: ValidationTracker,
        training_tracker: ValidationTracker,
    ) -> None:
        """Train in rounds that double in length, dropping the worse half of the variants each time.

        Continue while a round reduces the validation loss by ``trainer.min_relative_improvement``.
        """
        if self.steps:
            round_steps, round_count = self.steps, 1
            divergence_ratio = FIXED_STEPS_DIVERGENCE_RATIO
        else:
            round_steps = trainer.compute_first_round_steps(len(self.rows), self.variances)
            round_count, divergence_ratio = MAX_ROUNDS, DIVERGENCE_RATIO
        # PCA's loss over all the rows is at least 1, but outliers outside this sample may hold it.
        max_training_loss = divergence_ratio * max(training_tracker.baseline_sse.mean(), 1)
        total_steps = 0
        previous_loss = validation_tracker.baseline_sse.mean()
        for _ in range(round_count):
            self.progress_bar.total += round_steps
            networks_by_name = trainer.train(
                round_steps, rate=learning_rate, after_step=lambda _: self.progress_bar.update()
            )
            total_steps += round_steps
            validation_loss_by_name, training_losses = {}, []
            for variant_name, network in networks_by_name.items():
                candidate = Candidate(variant_name, total_steps, network)
                validation_loss_by_name[variant_name] = (
                    validation_tracker.score_and_record_candidate(candidate)
                )
                training_losses.append(training_tracker.compute_sse(network).mean())
            if not np.min(training_losses) < max_training_loss:  # also true for NaN
                raise FloatingPointError(f"training diverged by step {total_steps}")
            ranked_names = sorted(validation_loss_by_name, key=validation_loss_by_name.__getitem__)
            best_loss = validation_loss_by_name[ranked_names[0]]
            if best_loss > (1 - trainer.min_relative_improvement) * previous_loss:
                return
            trainer.keep_variants(ranked_names[: max(1, len(ranked_names) // 2)])
            round_steps *= 2
            previous_loss = best_loss
