from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import sqeuclidean
from sklearn.metrics import mean_squared_error

from aebook.theory import losses
from aebook.theory.arrays import exact

dimension_strategy = st.integers(1, 5)


@pytest.mark.parametrize(
    ("x", "x_hat", "expected_residuals", "expected_sse", "expected_mse"),
    [
        ([2, 3], ["1.5", "2.5"], ["-0.5", "-0.5"], "0.5", "0.25"),
        ([4, 0, 2, 1], [3, 1, 2, 1], [-1, 1, 0, 0], 2, "0.5"),
    ],
)
def test_losses_match_worked_examples(x, x_hat, expected_residuals, expected_sse, expected_mse):
    x, x_hat = exact([x]), exact([x_hat])
    assert losses.errors(x, x_hat).tolist() == exact([expected_residuals]).tolist()
    assert losses.sse(x, x_hat).tolist() == [exact(expected_sse)]
    assert losses.mean_sse(x, x_hat) == exact(expected_sse)
    assert losses.mse(x, x_hat) == exact(expected_mse)


def test_losses_are_exact_for_fractions():
    assert losses.mse(exact([[0], [0], [0]]), exact([[1], [0], [0]])) == Fraction(1, 3)


@given(dimension_strategy, dimension_strategy, st.integers(0, 99))
def test_losses_match_scipy_and_scikit_learn(n, d, seed):
    x, x_hat = np.random.default_rng(seed).standard_normal((2, n, d))
    squared_distances = list(map(sqeuclidean, x, x_hat, strict=True))
    assert losses.sse(x, x_hat) == pytest.approx(squared_distances)
    assert losses.mean_sse(x, x_hat) == pytest.approx(np.mean(squared_distances))
    assert losses.mse(x, x_hat) == pytest.approx(mean_squared_error(x, x_hat))


def test_losses_return_one_value_per_seed():
    x, x_hat = np.random.default_rng(0).standard_normal((2, 4, 3, 2))
    expected_mse_by_seed = [mean_squared_error(x[0], seed_output) for seed_output in x_hat]
    assert losses.mse(x[0], x_hat) == pytest.approx(expected_mse_by_seed)
    assert losses.mse(x, x_hat) == pytest.approx(
        list(map(mean_squared_error, x, x_hat, strict=True))
    )


@pytest.mark.parametrize(
    ("dtype", "x", "x_hat"),
    [(np.uint8, 255, 0), (np.int8, 100, -100), (np.int16, 300, 0), (bool, 1, 0)],
)
def test_errors_do_not_overflow_short_integers(dtype, x, x_hat):
    input_and_reconstruction = np.array([[x]], dtype), np.array([[x_hat]], dtype)
    assert losses.errors(*input_and_reconstruction).item() == x_hat - x
    assert losses.sse(*input_and_reconstruction).item() == (x_hat - x) ** 2


def test_errors_keep_int64_inputs_exact():
    assert losses.sse([[2**30 + 1]], [[0]]).item() == (2**30 + 1) ** 2


@pytest.mark.parametrize(
    ("x_shape", "x_hat_shape"), [((2,), (2,)), ((3, 2), (3, 1)), ((3, 2), (1, 2)), ((3, 2), (2,))]
)
def test_errors_reject_broadcastable_shapes(x_shape, x_hat_shape):
    with pytest.raises(ValueError) as exception_info:
        losses.mse(np.ones(x_shape), np.ones(x_hat_shape))
    assert (
        str(exception_info.value)
        == f"inputs {x_shape} and reconstructions {x_hat_shape} must end in (n, d)"
    )


def test_errors_reject_empty_input():
    with pytest.raises(ValueError, match=r"^there are no inputs to score$"):
        losses.mse(np.ones((0, 2)), np.ones((0, 2)))
