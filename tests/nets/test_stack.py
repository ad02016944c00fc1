import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from aebook.nets.stack import Stack
from aebook.nets.training import constant, gradient_descent, train


def build_conv_encoder_and_decoder():
    return nn.Conv2d(1, 2, 2, stride=2), nn.ConvTranspose2d(2, 1, 2, stride=2)


def test_stack_trains_each_seed_like_plain_loop():
    x = torch.tensor(np.random.default_rng(0).random((2, 1, 4, 4)))  # as many images as seeds
    multi_seed_model = Stack(build_conv_encoder_and_decoder, seeds=[3, 5]).double()
    train(multi_seed_model, x, steps=5, rate=0.01, optimiser=gradient_descent, schedule=constant)
    for seed, reconstruction in zip(
        multi_seed_model.seeds, multi_seed_model.reconstruct(x), strict=True
    ):
        torch.manual_seed(seed)
        reference_model = nn.Sequential(*build_conv_encoder_and_decoder()).double()
        optimiser = torch.optim.SGD(reference_model.parameters(), lr=0.01)
        for _ in range(5):
            optimiser.zero_grad()
            ((reference_model(x) - x).square().sum() / len(x)).backward()
            optimiser.step()
        assert_allclose(reconstruction, reference_model(x).detach(), atol=1e-12)


def test_stack_preserves_global_random_state():
    rng_state_before = torch.get_rng_state()
    Stack(build_conv_encoder_and_decoder, seeds=range(2))
    assert_array_equal(torch.get_rng_state(), rng_state_before)


def test_stack_rejects_wrong_seed_count():
    with pytest.raises(ValueError, match=r"2 seeds.*\(3, 5, 1, 4, 4\)"):
        Stack(build_conv_encoder_and_decoder, seeds=range(2)).codes(np.zeros((3, 5, 1, 4, 4)))
