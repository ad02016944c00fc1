from fractions import Fraction

import numpy as np
import pytest

from aebook.evaluation.alarms import threshold


@pytest.mark.parametrize("n", [19, 20, 38, 39, 99])
@pytest.mark.parametrize("false_alarm_rate", ["0.05", "0.29", "0.5"])
def test_threshold_flags_exchangeable_rows_at_requested_rate(n, false_alarm_rate):
    anomaly_scores = np.random.default_rng(n).standard_cauchy(n + 1)
    flagged_count = sum(
        anomaly_scores[i] > threshold(np.delete(anomaly_scores, i), float(false_alarm_rate))
        for i in range(n + 1)
    )
    assert flagged_count == int(Fraction(false_alarm_rate) * (n + 1))


def test_threshold_does_not_flag_ties():
    assert threshold([1.0] * 30) == 1


@pytest.mark.parametrize(
    "anomaly_scores, false_alarm_rate, message",
    [
        (range(18), 0.05, "needs at least 19; got 18"),
        ([[1, 2]], 0.5, r"got shape \(1, 2\)"),
        ([1, np.nan], 0.5, "row 1 is NaN"),
        *[
            (range(99), false_alarm_rate, "between 0 and 1")
            for false_alarm_rate in (0, 1, 5, "0.05", np.nan, True)
        ],
    ],
)
def test_threshold_rejects_invalid_input(anomaly_scores, false_alarm_rate, message):
    with pytest.raises(ValueError, match=message):
        threshold(anomaly_scores, false_alarm_rate)
