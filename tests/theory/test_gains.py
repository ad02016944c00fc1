from itertools import product

import numpy as np
import pytest
from scipy import stats

from aebook.theory.arrays import exact
from aebook.theory.gains import Gain, gain


def test_gain_with_identical_seeds_matches_paired_t_interval():
    baseline_losses, model_losses = np.random.default_rng(0).random((2, 12))
    improvement = gain(baseline_losses, [model_losses] * 3)
    expected_interval = stats.ttest_rel(baseline_losses, model_losses).confidence_interval(0.95)
    assert (
        improvement.mean - improvement.margin,
        improvement.mean + improvement.margin,
    ) == pytest.approx(expected_interval)
    assert improvement.row_noise == pytest.approx(stats.sem(baseline_losses - model_losses))
    assert improvement.seed_noise == pytest.approx(0)


@pytest.mark.parametrize("loss_scale", [1e-200, 1, 1e200])
def test_gain_matches_welch_interval(loss_scale):
    rng = np.random.default_rng(1)
    baseline_row_losses, model_seed_losses = rng.random(9), rng.random(2)
    improvement = gain(
        loss_scale * baseline_row_losses, loss_scale * np.tile(model_seed_losses[:, None], 9)
    )
    expected_interval = stats.ttest_ind(
        baseline_row_losses, model_seed_losses, equal_var=False
    ).confidence_interval(0.95)
    interval_endpoints = np.array(
        [improvement.mean - improvement.margin, improvement.mean + improvement.margin]
    )
    assert interval_endpoints / loss_scale == pytest.approx(expected_interval)
    assert improvement.seed_noise / loss_scale == pytest.approx(stats.sem(model_seed_losses))


@pytest.mark.parametrize(("row_noise_std", "seed_noise_std"), [(1, 0), (0, 1), (1, 0.4)])
def test_gain_false_positive_rate_is_near_nominal(row_noise_std, seed_noise_std):
    rng = np.random.default_rng(2)
    verdicts = [
        gain(
            row_noise_std * rng.normal(size=20),
            seed_noise_std * rng.normal(size=(8, 1)) + np.zeros(20),
        ).verdict
        for _ in range(1500)
    ]
    assert 0.012 < verdicts.count("better") / 1500 < 0.04


def test_gain_ignores_rounding_but_detects_small_constant_difference():
    assert gain([2, 2], np.full((2, 2), 2 - 1e-12)).verdict == "unclear"
    assert gain([2, 2], np.full((2, 2), 2 - 1e-8)).verdict == "better"
    assert gain([0, 0], np.zeros((2, 2))) == Gain(0, 0, 0, 1e-9)


@pytest.mark.parametrize(
    ("mean_improvement", "expected_verdict"),
    [(0.6, "better"), (0.5, "unclear"), (-0.5, "unclear"), (-0.6, "worse")],
)
def test_verdict_compares_mean_with_margin(mean_improvement, expected_verdict):
    assert Gain(mean_improvement, 0, 0, margin=0.5).verdict == expected_verdict


@pytest.mark.parametrize(
    ("n", "model_losses_shape"), [(3, (3,)), (3, (2, 4)), (3, (0, 3)), (1, (2, 1))]
)
def test_gain_rejects_wrong_shapes(n, model_losses_shape):
    with pytest.raises(ValueError) as exception_info:
        gain(np.ones(n), np.ones(model_losses_shape))
    assert str(exception_info.value) == (
        "expected losses of shapes (n,) and (seeds, n), with at least 2 rows and 1 seed; "
        f"got {(n,)} and {model_losses_shape}"
    )


def test_gain_accepts_unsigned_integers_and_fractions():
    assert gain(np.uint8([1, 1]), np.uint8([[3, 3], [3, 3]])).mean == pytest.approx(-2)
    assert gain(exact([1, 1]), exact([["1/4", "1/4"]] * 2)).mean == pytest.approx(0.75)


@pytest.mark.parametrize(("baseline_loss", "model_loss"), [(np.nan, 1), (1, np.inf)])
def test_gain_rejects_non_finite_losses(baseline_loss, model_loss):
    with pytest.raises(ValueError, match=r"^a loss is NaN or infinite$"):
        gain([1, baseline_loss], [[1, 1], [1, model_loss]])


def test_gain_with_one_seed_matches_paired_t_interval():
    baseline_losses, model_losses = np.random.default_rng(0).random((2, 12))
    lower_bound, upper_bound = stats.ttest_rel(baseline_losses, model_losses).confidence_interval()
    improvement = gain(baseline_losses, model_losses[None])
    assert (
        improvement.mean - improvement.margin,
        improvement.mean + improvement.margin,
    ) == pytest.approx((lower_bound, upper_bound))


def make_error_indicators(baseline_only_error_count, model_only_error_count, n=60):
    row_indices = np.arange(n)
    return row_indices < baseline_only_error_count, [row_indices >= n - model_only_error_count]


def test_gain_is_unclear_for_seven_errors_against_two():
    for shared_error_count in range(3):
        baseline_losses, (model_losses,) = make_error_indicators(
            7 - shared_error_count, 2 - shared_error_count, 36
        )
        baseline_losses[20 : 20 + shared_error_count] = model_losses[
            20 : 20 + shared_error_count
        ] = True
        assert gain(baseline_losses, [model_losses] * 8).verdict == "unclear"


def test_gain_of_binary_losses_matches_exact_mcnemar_test():
    for baseline_error_count in range(1, 25):
        for model_error_count in range(baseline_error_count):
            is_significant = (
                stats.binomtest(
                    baseline_error_count, baseline_error_count + model_error_count
                ).pvalue
                <= 0.05
            )
            assert gain(
                *make_error_indicators(baseline_error_count, model_error_count)
            ).verdict == ("better" if is_significant else "unclear")


def test_gain_of_grouped_binary_losses_matches_enumerated_sign_flips():
    group_sizes = np.array([1, 1, 2, 3, 3, 5, 8, 1, 2])
    absolute_signed_sums = abs(np.array(list(product([-1, 1], repeat=9))) @ group_sizes)
    critical_value = min(
        absolute_signed_sum
        for absolute_signed_sum in absolute_signed_sums
        if (absolute_signed_sums > absolute_signed_sum).mean() <= 0.05
    )
    group_labels = np.arange(9).repeat(group_sizes)
    assert gain(np.ones(26), np.zeros((1, 26)), groups=group_labels).margin == pytest.approx(
        (critical_value + 0.5) / 26
    )


def test_gain_margin_is_unchanged_by_duplicate_rows():
    baseline_losses, model_losses = np.random.default_rng(3).random((2, 12))
    duplicated_improvement = gain(
        baseline_losses.repeat(5), [model_losses.repeat(5)], groups=np.arange(12).repeat(5)
    )
    assert duplicated_improvement.margin == pytest.approx(
        gain(baseline_losses, [model_losses]).margin
    )


def test_gain_adds_standard_error_across_splits():
    baseline_losses, model_losses = np.random.default_rng(4).random((2, 5, 8))
    improvement = gain(
        baseline_losses.ravel(), [model_losses.ravel()], splits=np.arange(5).repeat(8)
    )
    assert improvement.seed_noise == pytest.approx(
        stats.sem((baseline_losses - model_losses).mean(axis=1))
    )
    assert improvement.row_noise == pytest.approx(
        stats.sem((baseline_losses - model_losses).ravel())
    )


def test_gain_rejects_invalid_groups():
    with pytest.raises(ValueError, match="one group"):
        gain([1, 2], [[3, 5]], groups=[7, 7])
    with pytest.raises(ValueError, match=r"each of 2 rows; got shape \(3,\)"):
        gain([1, 2], [[3, 5]], groups=[1, 2, 3])


def test_gain_of_binary_losses_uses_only_discordant_rows():
    # Five discordant rows are not significant, whatever the count of shared errors.
    baseline_losses, model_losses = (
        np.r_[np.ones(45), np.zeros(55)],
        np.r_[np.ones(40), np.zeros(60)],
    )
    assert stats.binomtest(5, 5).pvalue > 0.05
    assert gain(baseline_losses, model_losses[None]).verdict == "unclear"
    baseline_losses[45] = 1
    assert stats.binomtest(6, 6).pvalue < 0.05
    assert gain(baseline_losses, model_losses[None]).verdict == "better"


def test_gain_uses_t_interval_unless_both_losses_are_binary():
    baseline_losses, model_losses = np.array([0, 1, 1, 1, 1.0]), np.array([0, 0.001, 0, 0, 0])
    lower_bound, upper_bound = stats.ttest_rel(baseline_losses, model_losses).confidence_interval()
    assert gain(baseline_losses, model_losses[None]).margin == pytest.approx(
        (upper_bound - lower_bound) / 2
    )
