import numpy as np
from numpy.testing import assert_allclose

from aebook.evidence import PlusMinus
from aebook.experiments.denoising import compute_denoiser_outputs_and_errors


def test_evaluate_denoisers_pairs_single_and_multi_seed_denoisers():
    denoisers = [lambda y: y, lambda y: np.stack([0 * y, 2 * y])]
    denoiser_errors = compute_denoiser_outputs_and_errors(
        denoisers, np.ones((3, 2)), np.zeros((3, 2)), seed_count=2
    )
    assert_allclose(denoiser_errors.sse, [[[2, 2]] * 3, [[0, 8]] * 3])
    assert denoiser_errors.mse == [1, PlusMinus(2, np.sqrt(8))]
