import numpy as np
import sympy
from numpy.testing import assert_allclose

from aebook.experiments.nonlinear import (
    compute_decoder_curves,
    integrate_exact_mse_over_parabola,
    is_each_row_strictly_monotonic,
)
from aebook.nets.models import Linear


def test_integrate_uniform_mse_matches_moments():
    # Returning the origin costs (E[t²] + E[t⁴]) / 2 = (1/3 + 1/5) / 2.
    assert integrate_exact_mse_over_parabola(lambda x: 0 * x) == sympy.Rational(4, 15)


def test_compute_decoder_curves_spans_codes_of_inputs():
    model = Linear.starting_at([[1, 0]], [[1], [2]])
    (decoder_curve,) = compute_decoder_curves(model, np.array([[3.0, 0], [-1, 5], [0, 0]]))
    assert_allclose(decoder_curve, np.linspace([-1, -2], [3, 6], 80), atol=1e-12)


def test_is_monotonic_accepts_either_direction_and_rejects_ties():
    codes = np.array([[1, 2, 3], [3, 2, 1], [1, 3, 2], [1, 1, 2]])
    assert is_each_row_strictly_monotonic(codes).tolist() == [True, True, False, False]
