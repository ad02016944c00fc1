import numpy as np
import pytest

from aebook.nets.diffusion import Denoiser, compute_sse_relative_to_wiener_filter
from aebook.nets.training import train
from aebook.theory import score


def test_compute_denoising_loss_is_one_for_wiener_filter():
    model, rng = Denoiser(2, [0], hidden=[]), np.random.default_rng(0)
    for parameter in model.parameters():
        parameter.data.zero_()
    z = model.tensor(rng.normal(size=(1, 50_000, 2)))
    assert compute_sse_relative_to_wiener_filter(model, z, z, [rng]).item() == pytest.approx(
        1, abs=0.02
    )


@pytest.mark.slow
def test_denoiser_approaches_posterior_mean_of_two_points():
    model, clean_points = Denoiser(1, [0], hidden=[32, 32]), np.array([[-1.0], [1.0]])
    train(
        model,
        np.tile(clean_points, (128, 1)),
        steps=500,
        rate=0.03,
        objective=compute_sse_relative_to_wiener_filter,
    )
    noisy_inputs = np.linspace(-1.5, 1.5, 13)[:, None]
    for sigma in (0.6, 1.0):
        exact_posterior_mean = score.posterior_mean(noisy_inputs, clean_points, sigma)
        assert model.denoise_array(noisy_inputs[None], sigma)[0] == pytest.approx(
            exact_posterior_mean, abs=0.1
        )
