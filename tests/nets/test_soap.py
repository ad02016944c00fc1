import numpy as np
import pytest
import torch

from aebook.nets import soap
from aebook.nets.models import MLP
from aebook.nets.soap import Soap
from aebook.nets.training import rise_and_fall, train


def train_and_measure_max_weight_error(optimiser_class):
    """Return the final distance to the least-squares solution, for ill-conditioned inputs."""
    rng = np.random.default_rng(0)
    mixing_matrix = np.linalg.qr(rng.standard_normal((6, 6)))[0] * 0.4 ** np.arange(6)[:, None]
    x, y = rng.standard_normal((50, 6)) @ mixing_matrix, rng.standard_normal((50, 3)) / 30
    weight = torch.zeros(1, 6, 3, dtype=torch.float64, requires_grad=True)
    torch_optimiser = optimiser_class([weight], lr=0.02)
    for step in range(200):
        torch_optimiser.zero_grad()
        (torch.tensor(x) @ weight - torch.tensor(y)).square().sum().backward()
        torch_optimiser.param_groups[0]["lr"] = 0.02 * rise_and_fall((step + 0.5) / 200)
        torch_optimiser.step()
    return np.abs(weight.detach().numpy() - np.linalg.lstsq(x, y)[0]).max()


def test_soap_solves_ill_conditioned_problem_that_adam_does_not():
    assert (
        train_and_measure_max_weight_error(Soap)
        < 0.01
        < 0.1
        < train_and_measure_max_weight_error(torch.optim.Adam)
    )


def test_soap_applies_weight_decay_with_zero_gradient():
    weight = torch.ones(1, 2, 2, dtype=torch.float64, requires_grad=True)
    weight.grad = torch.zeros_like(weight)
    Soap([weight], lr=0.1, weight_decay=0.5).step()
    assert weight.unique().tolist() == [0.95]


@pytest.mark.slow
def test_soap_quantisation_stops_rounding_error_growth(monkeypatch):
    x = np.random.default_rng(0).standard_normal((60, 2))

    def train_and_measure_one_ulp_code_drift():
        models = [MLP(2, 1, [0]) for _ in range(2)]
        for model, rows in zip(models, [x, np.nextafter(x, 9)], strict=True):
            train(model, rows, steps=600, rate=0.2, batch_size=20, optimiser=Soap)
        return np.abs(models[0].codes(x) - models[1].codes(x)).max()

    assert train_and_measure_one_ulp_code_drift() < 1e-12
    monkeypatch.setattr(soap, "QUANTISATION_LEVELS", 2.0**60)
    assert train_and_measure_one_ulp_code_drift() > 1e-6
