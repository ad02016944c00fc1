import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.theory.anomalies import auc

score_list_strategy = st.lists(st.integers(0, 5), min_size=1, max_size=8)


@given(score_list_strategy, score_list_strategy)
def test_auc_counts_pairs_with_ties_as_half(normal_scores, anomaly_scores):
    pair_credits = [
        (anomaly_score > normal_score) + (anomaly_score == normal_score) / 2
        for normal_score in normal_scores
        for anomaly_score in anomaly_scores
    ]
    assert auc(normal_scores, anomaly_scores) == pytest.approx(
        sum(pair_credits) / len(pair_credits)
    )


@pytest.mark.parametrize(
    "invalid_arguments", [([], [1]), ([1], []), ([[1]], [1]), ([1], [[1]]), (1, [1])]
)
def test_auc_rejects_invalid_shapes(invalid_arguments):
    with pytest.raises(
        ValueError, match=r"^normal and anomalous must be non-empty one-dimensional arrays$"
    ):
        auc(*invalid_arguments)


@pytest.mark.parametrize("arguments_with_nan", [([1, np.nan], [2]), ([1], [2, np.nan])])
def test_auc_rejects_nan(arguments_with_nan):
    with pytest.raises(ValueError, match=r"^normal and anomalous must not contain NaN$"):
        auc(*arguments_with_nan)
