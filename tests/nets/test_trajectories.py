import numpy as np
import pytest

from aebook.data.points import FOUR_POINTS
from aebook.nets.axes import weight_decay
from aebook.nets.models import Linear
from aebook.nets.trajectories import trace_gradient_descent
from aebook.theory import linear, pca

S = pca.covariance(FOUR_POINTS).astype(float)


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_trace_gradient_descent_matches_analytic_steps(gamma):
    E, D = Linear(3, 2, seeds=[5, 6, 7, 8]).matrices()
    trajectories = trace_gradient_descent(
        E, D, FOUR_POINTS, steps=3, rate=0.01, penalty=weight_decay(gamma)
    )
    assert trajectories.times == pytest.approx([0, 0.01, 0.02, 0.03])
    assert len(trajectories.E) == len(trajectories.D) == 4
    for recorded_weights in zip(trajectories.E, trajectories.D, strict=True):
        assert np.append(*recorded_weights) == pytest.approx(np.append(E, D), abs=1e-14)
        grad_E, grad_D = linear.gradient(E, D, S)
        E, D = E - 0.01 * (grad_E + 2 * gamma * E), D - 0.01 * (grad_D + 2 * gamma * D)
