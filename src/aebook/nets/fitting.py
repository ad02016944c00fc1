"""The default fit: reduce a table to principal coordinates, then select a model for each seed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from aebook.evaluation.cross_validation import encode_group_labels
from aebook.evaluation.duplicates import label_near_duplicate_groups
from aebook.evaluation.input_validation import validate_table
from aebook.evaluation.parameter_validation import (
    check_boolean,
    check_integer_at_least,
    check_noise_std,
    check_table_and_code_size_limits,
)
from aebook.nets.candidates import TrainingTask
from aebook.nets.model_selection import ModelSelector, ValidationHistory
from aebook.nets.models import Network
from aebook.nets.preprocessing import fit_truncated_pca
from aebook.theory.arrays import Array
from aebook.theory.pca import PCA

__all__ = ["Fitted", "fit"]

PROGRESS_DELAY_SECONDS = 2  #: before a progress bar appears


@dataclass(frozen=True)
class Fitted:
    """One autoencoder for each seed. Inputs and outputs are in the data's original units.

    >>> t = np.linspace(-1, 1, 200)
    >>> fit(np.stack([t, 2 * t], axis=1), 1, seeds=[0]).winner  # PCA fits a line exactly
    ('PCA',)
    """

    frame: PCA  #: the principal coordinates in which the network works
    unit: float  #: the length, in the data's units, that the network sees as 1
    network: Network  #: the torch module, which takes those coordinates in that unit
    kept_step: Array  #: the training steps of each seed's model, 0 for PCA; shape (seeds,)
    winner: tuple[str, ...] = ()  #: the name of each seed's selected model
    #: for each seed, ``{name: {step: loss}}``: validation losses as a fraction of PCA's
    history: tuple[ValidationHistory, ...] = ()

    def encode(self, x: Array) -> Array:
        """Return the codes, shape (seeds, n, m), of points ``x``, shape (n, d)."""
        return self.unit * self.network.codes(self.frame.encode(x) / self.unit)

    def decode(self, z: Array) -> Array:
        """Return the points, shape (seeds, n, d), of codes ``z``, shape (n, m) or (seeds, n, m)."""
        return self.frame.decode(self.unit * self.network.decoded(z / self.unit))

    def reconstruct(self, x: Array) -> Array:
        """Return the reconstructions, shape (seeds, n, d), of points ``x``, shape (n, d)."""
        return self.decode(self.encode(x))


class SelectedModels(Network):
    """A stack of single-seed autoencoders, whose architectures may differ."""

    def __init__(self, seeds: list[int], members: Iterable[Network]) -> None:
        super().__init__(seeds)
        self.members = nn.ModuleList(members)

    def encode(self, x: Tensor) -> Tensor:
        return self._call_each_seed_network("encode", x)

    def decode(self, z: Tensor) -> Tensor:
        return self._call_each_seed_network("decode", z)

    def _call_each_seed_network(self, method_name: str, inputs: Tensor) -> Tensor:
        outputs = []
        for seed_network, batch in zip(
            self.members, inputs.expand(len(self.seeds), -1, -1), strict=True
        ):
            outputs.append(getattr(seed_network, method_name)(batch))
        return torch.cat(outputs)


def fit(
    x: Any,
    code_size: int,
    seeds: Iterable[int],
    *,
    groups: Any = None,
    linear: bool = False,
    noise: float = 0.0,
    steps: int | None = None,
    float64: bool = False,
    progress: bool = False,
) -> Fitted:
    """Fit one autoencoder for each seed, with the model selection of :class:`~aebook.Autoencoder`.

    Each seed has its own validation split, and its model does not depend on the other seeds.

    :param x: a table of numbers, shape (n, d).
    :param code_size: the dimension of the code.
    :param seeds: one integer for each model.
    :param groups: a label for each row, shape (n,). Rows with one label stay on one side of the
        validation split. By default a group is a row with its duplicates and near-duplicates.
    :param linear: return the optimal affine model, which needs no training.
    :param noise: train to remove Gaussian noise of this standard deviation, in the data's units.
    :param steps: train each architecture for one round of this many batches.
    :param float64: always train in double precision, which reproduces more digits.
    :param progress: show a bar on standard error once training has run for two seconds.

    >>> from aebook.nets.fitting import fit
    >>> t = np.linspace(-1, 1, 200)
    >>> fitted = fit(np.stack([t, t**2], axis=1), 1, seeds=range(3), steps=50)
    >>> fitted.encode(np.zeros((5, 2))).shape
    (3, 5, 1)
    """
    x, seeds = validate_table(x), list(seeds)
    check_table_and_code_size_limits(len(x), x.shape[1], code_size)
    _check_fit_options(seeds, noise, steps, linear=linear, float64=float64, progress=progress)
    seeds = [int(seed) for seed in seeds]
    duplicate_groups = label_near_duplicate_groups(x)
    groups = duplicate_groups if groups is None else encode_group_labels(groups, len(x))
    if groups.max() > duplicate_groups.max():  # the caller treats equal rows as separate samples
        duplicate_groups = groups

    truncated_pca = fit_truncated_pca(x, code_size)
    training_task = TrainingTask.from_pca(truncated_pca, code_size, noise, float64=float64)
    scaled_scores, scaled_variances = (
        truncated_pca.encode(x) / training_task.unit,
        truncated_pca.variances / training_task.unit**2,
    )
    selected_candidates, validation_histories = [], []
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        np.errstate(over="ignore", invalid="ignore"),  # a run that overflows is retried
        tqdm(
            total=0, desc="Training", delay=PROGRESS_DELAY_SECONDS, disable=not progress
        ) as progress_bar,
    ):
        selector = ModelSelector(
            training_task,
            scaled_scores,
            scaled_variances,
            groups,
            duplicate_groups,
            steps,
            progress_bar,
        )
        for seed in seeds:
            validation_history: ValidationHistory = {}
            if linear or training_task.is_linear_exact:  # the baseline is already optimal
                candidate = selector.make_linear_baseline_candidate(seed)
            else:
                candidate, validation_history = selector.train_and_select_candidate(seed)
            selected_candidates.append(candidate)
            validation_histories.append(validation_history)
    return Fitted(
        frame=truncated_pca,
        unit=training_task.unit,
        network=SelectedModels(seeds, [candidate.network for candidate in selected_candidates]),
        kept_step=np.array([candidate.step for candidate in selected_candidates]),
        winner=tuple(candidate.name for candidate in selected_candidates),
        history=tuple(validation_histories),
    )


def _check_fit_options(
    seeds: list[int], noise: object, steps: object, **boolean_options: object
) -> None:
    check_noise_std(noise)
    check_integer_at_least("the number of seeds", len(seeds))
    for seed in seeds:
        check_integer_at_least("a seed", seed, minimum=0)
    if steps is not None:
        check_integer_at_least("steps", steps)
    for option_name, option_value in boolean_options.items():
        check_boolean(option_name, option_value)
