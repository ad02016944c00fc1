import numpy as np
import sympy
from numpy.testing import assert_allclose

from aebook.experiments.pca import (
    solve_matrix_zeroing_squared_terms,
    train_linear_and_measure_gaps_to_pca,
)
from aebook.nets.models import Linear


def test_compare_training_with_pca_reports_gaps_of_untrained_models():
    def stub_train_linear(x, m, bias):
        return Linear(x.shape[1], m, range(2), bias=bias), None

    comparison = train_linear_and_measure_gaps_to_pca(
        stub_train_linear, [(9, 3, 1)], np.random.default_rng(0)
    )
    ((*problem_dimensions, min_loss, loss_without_bias, loss_with_bias),) = comparison.loss_rows
    assert problem_dimensions == [9, 3, 1]
    assert_allclose(comparison.no_bias_gaps[0], loss_without_bias - min_loss)
    assert_allclose(comparison.bias_gaps[0], loss_with_bias - min_loss)
    assert comparison.no_bias_gaps.min() > 0.01
    assert not comparison.singular_projector_gaps


def test_solve_zero_squares_returns_entries_in_row_order():
    a, b, c, d = entry_symbols = sympy.symbols("a b c d")
    sums_of_squares = [(a - 1) ** 2 + (b - 2) ** 2, (c - a - b) ** 2 + (d - 4) ** 2]
    assert solve_matrix_zeroing_squared_terms(sums_of_squares, entry_symbols).tolist() == [
        [1, 2],
        [3, 4],
    ]
