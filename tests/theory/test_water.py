import numpy as np
import pytest
from scipy.optimize import minimize

from aebook.theory import contraction, principal_axes, water
from aebook.theory.arrays import exact

VARIANCES = exact([9, 4, 1])


@pytest.mark.parametrize(
    ("water_level", "expected_gains", "expected_distortion", "expected_rate"),
    [
        ("1/2", ["17/18", "7/8", "1/2"], "3/2", 2.831480),
        (2, ["7/9", "1/2", 0], 5, 1.098612),
        (5, ["4/9", 0, 0], 10, 0.293893),
        (10, [0, 0, 0], 14, 0),
    ],
)
def test_fill_matches_worked_example(
    water_level, expected_gains, expected_distortion, expected_rate
):
    allocation = water.fill(VARIANCES, exact(water_level))
    assert allocation.gains.tolist() == exact(expected_gains).tolist()
    assert allocation.distortions.sum() == exact(expected_distortion)
    assert allocation.rates.sum() == pytest.approx(expected_rate, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_fill_matches_numerical_optimiser(seed):
    rng = np.random.default_rng(seed)
    variances, total_rate = rng.exponential(size=5), rng.uniform(0.1, 3)
    optimiser_result = minimize(
        lambda axis_rates: variances @ np.exp(-2 * axis_rates),
        np.full(5, total_rate / 5),
        bounds=[(0, None)] * 5,
        constraints={"type": "eq", "fun": lambda axis_rates: axis_rates.sum() - total_rate},
        tol=1e-13,
    )
    allocation = water.fill(variances, water.level_for_rate(variances, total_rate))
    assert allocation.rates == pytest.approx(optimiser_result.x, abs=1e-5)
    assert allocation.distortions.sum() == pytest.approx(optimiser_result.fun)


def test_fill_gains_match_weight_decay_and_contraction():
    gains = water.fill(VARIANCES, 2).gains.tolist()
    assert (
        gains
        == principal_axes.compute_optimal_weight_decay_gains(np.diag(VARIANCES), 3, 2).tolist()
    )
    assert gains == contraction.compute_optimal_tied_contractive_gains(VARIANCES, 4).tolist()


def test_fill_accepts_several_levels_and_zero_variance():
    assert water.fill([4, 0], np.array([[1], [8]])).gains.tolist() == [[0.75, 0], [0, 0]]
    assert water.level_for_rate([0, 4], 0) == pytest.approx(4)


@pytest.mark.parametrize(
    ("function_under_test", "variances", "level_or_rate", "expected_message"),
    [
        (water.fill, [1], 0, "level"),
        (water.fill, [1], np.nan, "level"),
        (water.fill, [-1], 1, "variances"),
        (water.level_for_rate, [1], -1, "rate"),
        (water.level_for_rate, [0], 1, "zero"),
    ],
)
def test_water_rejects_invalid_input(
    function_under_test, variances, level_or_rate, expected_message
):
    with pytest.raises(ValueError, match=expected_message):
        function_under_test(variances, level_or_rate)


def test_water_rejects_infinity():
    for invalid_call, expected_pattern in [
        (lambda: water.fill([1.0], np.inf), "level must be positive and finite"),
        (lambda: water.level_for_rate([1.0], np.inf), "rate must be finite"),
        (lambda: water.fill([np.inf], 1), "variances"),
    ]:
        with pytest.raises(ValueError, match=expected_pattern):
            invalid_call()
