from fractions import Fraction

import numpy as np
import pytest
import scipy.stats

from aebook.evidence import (
    agrees,
    at_most,
    claim,
    close,
    equal,
    formula,
    identical,
    less,
    less_on_average,
)

GAUSSIAN_SAMPLES = np.random.default_rng(0).standard_normal(400)


@pytest.mark.parametrize(
    ("expected_kind", "passing_check", "failing_check"),
    [
        (
            "exact",
            equal(Fraction(2, 4), Fraction(1, 2)),
            equal(Fraction(1, 2) + Fraction(1, 10**30), Fraction(1, 2)),
        ),
        ("exact", equal([[3] * 9], 3), equal([3] * 8 + [4], 3)),
        ("exact", less([1, 2], 3), less([1, 3], 3)),
        ("exact", at_most([1, 3], 3), at_most([1, 4], 3)),
        ("numerical", at_most(1.05, 1, 0.1), at_most(1.15, 1, 0.1)),
        ("numerical", close([1.0, 2.05], [1, 2], 0.1), close([1.0, 1.8], [1, 2], 0.1)),
        (
            "symbolic",
            identical(formula("(a+b)*(a-b)"), formula("a**2-b**2")),
            identical(formula("(a+b)**2"), formula("a**2+b**2")),
        ),
        ("statistical", agrees(GAUSSIAN_SAMPLES, 0), agrees(GAUSSIAN_SAMPLES, 0.5)),
        (
            "statistical",
            less_on_average(GAUSSIAN_SAMPLES, 0.5),
            less_on_average(GAUSSIAN_SAMPLES, 0),
        ),
    ],
)
def test_checks_report_kind_and_result(expected_kind, passing_check, failing_check):
    assert (passing_check.kind, passing_check.holds, failing_check.kind, failing_check.holds) == (
        expected_kind,
        True,
        expected_kind,
        False,
    )


def test_statistical_checks_match_t_statistic():
    t_statistic = scipy.stats.ttest_1samp(GAUSSIAN_SAMPLES[:9], 2).statistic
    assert agrees(GAUSSIAN_SAMPLES[:9], 2, errors=-t_statistic + 1e-9).holds
    assert not agrees(GAUSSIAN_SAMPLES[:9], 2, errors=-t_statistic - 1e-9).holds
    t_statistic = scipy.stats.ttest_rel(GAUSSIAN_SAMPLES[9:18] + 2, GAUSSIAN_SAMPLES[:9]).statistic
    assert less_on_average(
        GAUSSIAN_SAMPLES[:9], GAUSSIAN_SAMPLES[9:18] + 2, errors=t_statistic - 1e-9
    ).holds
    assert not less_on_average(
        GAUSSIAN_SAMPLES[:9], GAUSSIAN_SAMPLES[9:18] + 2, errors=t_statistic + 1e-9
    ).holds


def test_checks_fail_on_nan():
    values_with_nan = [0.0, 1.0, np.nan]
    checks = [
        close(values_with_nan, 0, 9),
        less(values_with_nan, 9),
        at_most(values_with_nan, 9),
        agrees(values_with_nan, 0),
        less_on_average(values_with_nan, 9),
    ]
    assert not any(check.holds for check in checks)


def test_less_reports_failing_entry():
    assert less([1, 2, 3, 9, 4, 5, 6], 7).observed == "9 is not below 7 (the worst of 7)"


@pytest.mark.parametrize(
    ("make_check", "expected_message"),
    [
        (lambda: close(GAUSSIAN_SAMPLES, GAUSSIAN_SAMPLES, 1), "with itself"),
        (lambda: less([], 1), "empty"),
        (lambda: close([[1], [2]], [1, 2], 1), "shapes"),
        (lambda: close(1, 2, np.inf), "finite"),
        (lambda: agrees([1, 1, 1], 1), "vary"),
        (lambda: claim("bare", True), "needs checks"),
        (lambda: claim("none"), "needs checks"),
        (lambda: claim("Bad Name", less(1, 2)), "lower-case"),
    ],
)
def test_checks_and_claim_reject_vacuous_input(make_check, expected_message):
    with pytest.raises((TypeError, ValueError), match=expected_message):
        make_check()


@pytest.mark.parametrize("infinite_bound", [np.inf, np.float32("inf"), [1.0, np.inf]])
def test_checks_reject_infinite_operand(infinite_bound):
    for check_function in (less, at_most, lambda left, right: close(left, right, 1)):
        with pytest.raises(ValueError, match="infinity"):
            check_function(0.01, infinite_bound)


def test_equal_fails_on_float():
    check = equal(0.5, Fraction(1, 2))
    assert not check.holds and "no integer or fraction" in check.observed
