"""Plain gradient descent on linear autoencoders, with the weights recorded after every step."""

from typing import Any, NamedTuple

import numpy as np

from aebook.nets.models import Linear
from aebook.nets.training import constant, gradient_descent, train


class Trajectories(NamedTuple):
    """The weights of several runs, from initialisation to the last step."""

    times: np.ndarray  #: the learning rate times the step count, shape (steps + 1,)
    E: np.ndarray  #: shape (steps + 1, runs, m, d)
    D: np.ndarray  #: shape (steps + 1, runs, d, m)


def trace_gradient_descent(
    E: Any, D: Any, x: Any, *, steps: int, rate: float, **train_options: Any
) -> Trajectories:
    """Run full-batch gradient descent on ``x`` from ``E``, (runs, m, d), and ``D``, (runs, d, m).

    ``train_options``, such as ``penalty`` or ``objective``, are passed to ``train``.
    """
    run_count, m, d = np.shape(E)
    model = Linear(d, m, range(run_count))
    model.load_state_dict({"E": model.tensor(E), "untied": model.tensor(D)})
    weight_snapshots = [model.matrices()]
    train(
        model,
        x,
        steps=steps,
        rate=rate,
        optimiser=gradient_descent,
        schedule=constant,
        after_step=lambda _: weight_snapshots.append(model.matrices()),
        **train_options,
    )
    encoders_by_step, decoders_by_step = zip(*weight_snapshots, strict=True)
    return Trajectories(
        rate * np.arange(steps + 1), np.stack(encoders_by_step), np.stack(decoders_by_step)
    )
