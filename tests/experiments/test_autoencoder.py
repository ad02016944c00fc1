import numpy as np
import sympy
from numpy.testing import assert_allclose

from aebook.experiments.autoencoder import (
    average_derivative_over_points,
    compute_autograd_mse_gradient,
)
from aebook.theory.parabola import Curved


def test_compute_autograd_gradient_matches_hand_calculation():
    # z = 1, e₁ = 1 and e₂ = 3, so the derivative by s is e₁·c·t + 2·e₂·a·z·t = 2 + 18.
    gradient = compute_autograd_mse_gradient(Curved(1, 2, 3, 1), np.array([[1.0, 1.0]]))
    assert_allclose(gradient, [20, 1, 3, 3])


def test_evaluate_mean_derivative_averages_over_points():
    expression = sympy.sympify("s*t + x_2")
    assert (
        average_derivative_over_points(expression, Curved(2, 0, 0, 0), np.array([[1, 1], [3, 5]]))
        == 7
    )
