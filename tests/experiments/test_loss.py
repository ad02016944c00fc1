import subprocess
import sys

import numpy as np
import sympy
from numpy.testing import assert_allclose

from aebook.experiments.loss import (
    decode_with_polynomial_perturbation,
    decompose_symbolic_decoder_loss,
)
from aebook.theory.arrays import exact


def test_decompose_symbolic_decoder_loss_gives_variance_and_excess_for_one_code():
    x, z = exact([[1], [5]]), np.zeros((2, 1), dtype=int)
    total_loss, conditional_variance, excess_loss = decompose_symbolic_decoder_loss(x, z)
    (decoder_output,) = total_loss.free_symbols
    assert conditional_variance == 4
    assert sympy.expand(excess_loss - (decoder_output - 3) ** 2) == 0


def test_decode_wavy_adds_scaled_polynomial():
    # w(2) = 2·(2² − ¼)·(2² − 1) = 22.5
    assert_allclose(
        decode_with_polynomial_perturbation(np.array([2.0]), 2).astype(float), [[2, 4 + 45]]
    )


def test_module_imports_without_torch():
    # The build process imports this module to unpickle a function, and torch takes seconds.
    code = "import sys, aebook.experiments.loss; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
