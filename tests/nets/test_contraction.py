import pytest
import torch
from torch.autograd.functional import jacobian

from aebook.nets.contraction import (
    make_encoder_jacobian_penalty,
    make_reconstruction_jacobian_penalty,
)
from aebook.nets.models import Linear


@pytest.mark.parametrize("has_tied_weights", [False, True])
def test_jacobian_penalties_match_autograd(has_tied_weights):
    model = Linear(3, 4, range(2), bias=True, tied=has_tied_weights)
    x = model.tensor([[1, -2, 3]])
    for make_penalty, penalised_function in [
        (make_reconstruction_jacobian_penalty, model),
        (make_encoder_jacobian_penalty, model.encode),
    ]:
        expected_penalty = 0.7 * jacobian(penalised_function, x).square().flatten(1).sum(dim=1)
        torch.testing.assert_close(make_penalty(0.7)(model, x), expected_penalty)
