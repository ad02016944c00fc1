import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from aebook.experiments.pytorch import (
    compute_bernoulli_entropy,
    compute_saturated_fraction,
    find_most_likely_std,
)


def test_compute_bernoulli_entropy_is_in_nats():
    assert_allclose(compute_bernoulli_entropy(np.array([0, 0.5, 1])), [0, np.log(2), 0])


def test_compute_saturated_fraction_counts_both_ends():
    assert compute_saturated_fraction(torch.tensor([0, 0.01, 0.5, 1])) == pytest.approx(0.5)


def test_find_most_likely_std_returns_root_mean_square():
    assert find_most_likely_std(torch.tensor([-2.0, 2.0]), np.array([1.0, 2.0, 3.0])) == 2
