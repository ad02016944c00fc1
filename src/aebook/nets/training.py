"""The book's one trainer. Objectives, corruptions and penalties plug into it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from aebook.nets.corruptions import Corruption
from aebook.nets.models import Network, RandomStream, make_rng_per_seed

__all__ = ["constant", "mean_sse", "mse", "rise_and_fall", "standard_normal", "train"]

Objective = Callable[..., Tensor]  # (model, input, target) → loss, shape (seeds,)
Penalty = Callable[..., Tensor]  # (model, input) → penalty, shape (seeds,)

adam = partial(torch.optim.Adam, fused=True)
gradient_descent = torch.optim.SGD


def _get_sample_shape(x: Tensor) -> torch.Size:
    """Return the shape of one sample of ``x``: (d,), or (channels, height, width)."""
    return x.shape[-3:] if x.ndim > 3 else x.shape[-1:]


def mean_sse(model: Network, x: Tensor, target: Tensor) -> Tensor:
    """Return the squared error, summed over coordinates and averaged over points.

    :param model: one autoencoder for each seed.
    :param x: the input, shape (n, d) or (seeds, n, d).
    :param target: the expected output, in the same shape.

    >>> from aebook.nets.models import Linear
    >>> model, x = Linear.starting_at([[1, 0]], [[1], [0]]), torch.tensor([[1.0, 2.0]]).double()
    >>> mean_sse(model, x, x).tolist()
    [4.0]
    """
    output, target = torch.broadcast_tensors(model(x), target)
    squared_errors = mse_loss(output, target, reduction="none")
    return squared_errors.sum(dim=tuple(range(1, squared_errors.ndim))) / squared_errors.shape[1]


def mse(model: Network, x: Tensor, target: Tensor) -> Tensor:
    """Return the squared error, averaged over coordinates and points.

    :param model: one autoencoder for each seed.
    :param x: the input, shape (n, d) or (seeds, n, d).
    :param target: the expected output, in the same shape.

    >>> from aebook.nets.models import Linear
    >>> model, x = Linear.starting_at([[1, 0]], [[1], [0]]), torch.tensor([[1.0, 2.0]]).double()
    >>> mse(model, x, x).tolist()
    [2.0]
    """
    return mean_sse(model, x, target) / _get_sample_shape(target).numel()


def constant(progress: float) -> float:
    """Return a learning-rate factor of 1 throughout training.

    :param progress: the fraction of training that is done.

    >>> constant(0.5)
    1.0
    """
    return 1.0


def rise_and_fall(progress: float) -> float:
    """Return a learning-rate factor with linear warm-up over 5% of training, then linear decay.

    :param progress: the fraction of training that is done.

    >>> [rise_and_fall(progress) for progress in (0.0, 0.05, 1.0)]
    [0.0, 1.0, 0.0]
    """
    return min(20 * progress, (1 - progress) / 0.95)


def standard_normal(rngs: Sequence[np.random.Generator], like: Tensor) -> Tensor:
    """Return standard Gaussian noise, with each seed's slice drawn from its own generator.

    :param rngs: one generator for each seed, as ``train`` passes them.
    :param like: gives the shape, (seeds, ...), and the dtype.

    >>> rngs = [np.random.default_rng(seed) for seed in range(3)]
    >>> standard_normal(rngs, like=torch.zeros(3, 5, 2)).shape
    torch.Size([3, 5, 2])
    """
    samples = np.stack([rng.standard_normal(like.shape[1:]) for rng in rngs])
    return torch.as_tensor(samples, dtype=like.dtype)


def cycle_shuffled_batches(
    x: Tensor, batch_size: int | None, rngs: list[np.random.Generator]
) -> Iterator[Tensor]:
    """Yield batches of shape (seeds, batch_size, ...) forever, shuffled separately by each seed."""
    sample_shape = _get_sample_shape(x)
    full_batch = x.expand(len(rngs), -1, *sample_shape)
    n = full_batch.shape[1]
    while batch_size is None or batch_size >= n:
        yield full_batch
    rows = x.reshape(-1, *sample_shape).contiguous()  # index_select is fastest on contiguous rows
    seed_offsets = np.arange(0, len(rows), n)[:, None]  # a single 0 if the seeds share their rows
    while True:
        shuffled_indices = torch.as_tensor(
            seed_offsets + np.stack([rng.permutation(n) for rng in rngs])
        )
        for batch_start in range(0, n - batch_size + 1, batch_size):
            batch = rows.index_select(
                0, shuffled_indices[:, batch_start : batch_start + batch_size].flatten()
            )
            yield batch.view(len(rngs), batch_size, *sample_shape)


def _bind_rngs_and_progress(
    loss_function: Callable[..., Tensor], seeds: list[int], stream: RandomStream
) -> Callable[..., Tensor]:
    """Wrap an objective or penalty, passing it ``rngs`` and ``progress`` if it declares them."""
    parameter_names = signature(loss_function).parameters
    if "rngs" in parameter_names:  # a separate stream, so the batches stay the same
        loss_function = partial(loss_function, rngs=make_rng_per_seed(seeds, stream))
    if "progress" in parameter_names:
        return loss_function
    return lambda *arguments, progress: loss_function(*arguments)


def _validate_penalty_has_gradient(penalty: Tensor) -> Tensor:
    if isinstance(penalty, Tensor) and penalty.any() and not penalty.requires_grad:
        raise ValueError(
            "the penalty does not depend on any parameter, so it has no effect. It receives the "
            "model and the input x; get the code with model.encode_once(x)"
        )
    return penalty


def train(
    model: Network,
    x: Any,
    *,
    steps: int,
    rate: float,
    batch_size: int | None = None,
    objective: Objective = mean_sse,
    corrupt: Corruption | None = None,
    penalty: Penalty | None = None,
    optimiser: Callable[..., torch.optim.Optimizer] = adam,
    groups: Sequence[dict[str, Any]] = (),
    schedule: Callable[[float], float] = rise_and_fall,
    after_step: Callable[[int], object] | None = None,
) -> np.ndarray:
    """Fit a model, in place, and return its loss before each step: shape (steps, seeds).

    An objective or a penalty may declare two more parameters, and is then passed them: ``rngs``, a
    NumPy generator for each seed, and ``progress``, which rises from 0 to 1.

    :param model: one autoencoder for each of its seeds.
    :param x: points, (n, d), or images, (n, channels, height, width). Put a seed axis first to
        give each seed its own.
    :param steps: the number of updates.
    :param rate: the learning rate at its peak.
    :param batch_size: rows in each step; by default all of them.
    :param objective: ``objective(model, x, target)`` returns a loss, shape (seeds,). Both batches
        have the seed axis.
    :param corrupt: ``corrupt(batch, rng)`` corrupts one seed's batch. The target stays clean.
    :param penalty: ``penalty(model, x)`` returns a term to add, shape (seeds,). For a penalty on
        the code, call ``model.encode_once(x)``.
    :param optimiser: ``optimiser(parameters, lr=rate)`` makes a torch optimiser.
    :param groups: torch's parameter groups, each with its ``"params"`` and perhaps its own
        ``"lr"``. By default one group holds every parameter.
    :param schedule: turns progress into a factor on the rate of every group.
    :param after_step: is called with the index of each step, after its update.

    >>> from aebook.data.points import TRAINING
    >>> from aebook.nets.models import Linear
    >>> from aebook.nets.training import train
    >>> model = Linear(d=2, m=1, seeds=range(3), bias=True)
    >>> train(model, TRAINING, steps=300, rate=0.05)[-1].round(3)
    array([0.175, 0.175, 0.175])
    """
    rngs = make_rng_per_seed(model.seeds, RandomStream.BATCHES)
    objective = _bind_rngs_and_progress(objective, model.seeds, RandomStream.OBJECTIVE)
    if penalty:
        penalty = _bind_rngs_and_progress(penalty, model.seeds, RandomStream.PENALTY)
    torch_optimiser = optimiser(
        [dict(parameter_group) for parameter_group in groups] or model.parameters(), lr=rate
    )
    peak_rates = [parameter_group["lr"] for parameter_group in torch_optimiser.param_groups]
    trainable_parameters = [
        parameter
        for parameter_group in torch_optimiser.param_groups
        for parameter in parameter_group["params"]
    ]
    losses_by_step = np.empty((steps, len(rngs)))
    batches = cycle_shuffled_batches(model.tensor(x), batch_size, rngs)
    for step in range(steps):
        progress = (step + 0.5) / steps
        inputs = targets = next(batches)
        if corrupt:
            inputs = torch.stack(list(map(corrupt, targets, rngs, strict=True)))
        with model.sharing(inputs):
            loss = objective(model, inputs, targets, progress=progress)
            if penalty:
                loss = loss + _validate_penalty_has_gradient(
                    penalty(model, inputs, progress=progress)
                )
        losses_by_step[step] = loss.tolist()
        if not np.isfinite(losses_by_step[step]).all():
            raise FloatingPointError(
                f"training diverged at step {step}; use a learning rate below rate={rate}"
            )
        for (
            parameter
        ) in trainable_parameters:  # zero_grad() would add a tenth to the cost of a small step
            parameter.grad = None
        loss.sum().backward()  # the seeds share no parameter, so each gets its own gradient
        for parameter_group, peak_rate in zip(
            torch_optimiser.param_groups, peak_rates, strict=True
        ):
            parameter_group["lr"] = peak_rate * schedule(progress)
        torch_optimiser.step()
        if after_step:
            after_step(step)
    return losses_by_step
