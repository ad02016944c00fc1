import numpy as np
from numpy.testing import assert_allclose

from aebook.experiments.bottleneck import (
    compute_code_changes_and_reconstructions,
    compute_results_per_code_scale,
)
from aebook.nets.models import MLP
from aebook.theory.parabola import Curved


def test_sweep_code_scale_changes_parameters_and_keeps_loss():
    scale_sweep = compute_results_per_code_scale(
        Curved(1, 1, 1, 0), np.array([1.0, -2.0]), np.array([[1.0, 3.0]])
    )
    assert_allclose(scale_sweep.parameters, [[1, 1, 1], [-2, -0.5, 0.25]])
    assert_allclose(scale_sweep.losses, [2, 2])


def test_apply_recoding_measures_shift_of_codes():
    network, x = MLP(d=3, m=2, seeds=range(2)), np.eye(3)
    code_displacements, x_hat = compute_code_changes_and_reconstructions(
        network, x, lambda z: z + 3, lambda z: z - 3
    )
    assert_allclose(code_displacements, [3, 3])
    assert_allclose(x_hat, network.reconstruct(x), atol=1e-12)
