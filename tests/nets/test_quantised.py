import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import logistic

from aebook.data.points import TRAINING
from aebook.nets.quantised import (
    FSQ,
    VQ,
    Compressor,
    make_dead_code_reset_callback,
    make_rate_distortion_loss,
    vq_loss,
)
from aebook.nets.training import train

X = torch.tensor(np.random.default_rng(0).standard_normal((40, 3)))


def test_vq_code_is_nearest_codeword():
    model = VQ(3, 2, range(2), K=7)
    encoder_outputs, codebooks = model.encoder(X).detach().numpy(), model.words.detach().numpy()
    for z, codebook, codes in zip(encoder_outputs, codebooks, model.codes(X), strict=True):
        assert_array_equal(codes, codebook[cdist(z, codebook).argmin(axis=1)])


def test_vq_loss_gradients_match_closed_form():
    model = VQ(3, 2, [0], K=30)
    vq_loss(model, X, X).backward()
    z, codewords = model.encoder(X)[0].detach(), torch.tensor(model.codes(X)[0], requires_grad=True)
    (decoder_gradient,) = torch.autograd.grad(
        (model.decode(codewords) - X).square().sum() / len(X), codewords
    )
    codebook_gradient = 2 * (codewords.detach() - z) / len(X)
    assert_allclose(
        model.encoder.biases[-1].grad[0, 0], (decoder_gradient - codebook_gradient / 4).sum(axis=0)
    )
    nearest_indices = cdist(z, model.words.detach()[0]).argmin(axis=1)
    assert_allclose(model.words.grad[0], np.eye(30)[nearest_indices].T @ codebook_gradient.numpy())


def test_vq_with_two_codewords_reaches_minimum_error():
    model = VQ(2, 1, range(3), K=2, hidden=[8])
    train(model, TRAINING, steps=200, rate=0.03, objective=vq_loss)
    mean_sse_by_seed = (
        np.square(model.reconstruct(TRAINING) - TRAINING.astype(float)).sum(-1).mean(-1)
    )
    assert 139 / 480 <= mean_sse_by_seed.min() < 139 / 480 + 1e-3


def test_dead_code_reset_callback_moves_only_unused_codewords_at_reset_steps():
    model = VQ(3, 2, [0], K=6)
    model.words.data[0, 4:] = 99
    initial_codebook, used_indices = (
        model.words.detach().clone()[0],
        model.choices(model.encoder(X)).unique(),
    )
    reset_dead_codewords = make_dead_code_reset_callback(model, X, reset_steps=[5])
    reset_dead_codewords(4)
    assert_array_equal(model.words.detach()[0], initial_codebook)
    reset_dead_codewords(5)
    assert_array_equal(model.words.detach()[0, used_indices], initial_codebook[used_indices])
    assert {4, 5} <= set(model.choices(model.encoder(X))[0].tolist())


def test_fsq_rounds_to_grid_and_passes_tanh_gradient():
    model = FSQ(3, 2, [0], levels=5)
    assert set(model.codes(torch.cat([X, 30 * X])).ravel()) == {-2, -1, 0, 1, 2}
    model.encode(X).sum().backward()
    tanh_derivatives = np.cosh(model.encoder(X).detach().numpy()[0] / 2) ** -2
    assert_allclose(model.encoder.biases[-1].grad[0, 0], tanh_derivatives.sum(axis=0))


def test_compressor_rate_matches_logistic_bin_in_tails():
    model, z = Compressor(3, 2, [0], hidden=[4]), np.array([[0.0, 1.3], [-2, -80]])
    model.log_width.data[0, 0] = torch.tensor([0.5, 2]).double().log()
    bin_probability = logistic.cdf(z + 0.5, scale=[0.5, 2]) - logistic.cdf(z - 0.5, scale=[0.5, 2])
    assert_allclose(
        model.compute_rate_per_entry_in_nats(torch.tensor(z)).detach()[0], -np.log(bin_probability)
    )


def test_rate_distortion_loss_matches_integral_over_noise():
    model, x = Compressor(3, 1, [0, 0], hidden=[4]), X[:1]
    z = model.codes(x)[0] + np.linspace(-0.5, 0.5, 401)[1::2, None]
    expected_distortion = np.square(model.decoded(z)[0] - x.numpy()).sum(axis=1).mean()
    expected_rate = -np.log(logistic.cdf(z + 0.5) - logistic.cdf(z - 0.5)).mean()
    repeated_x, rngs = x.expand(20_000, -1), [np.random.default_rng(seed) for seed in range(2)]
    actual_losses = make_rate_distortion_loss([0, 3])(model, repeated_x, repeated_x, rngs).detach()
    assert_allclose(
        actual_losses, [expected_distortion, expected_distortion + 6 * expected_rate], rtol=2e-3
    )


def test_quantisers_reject_invalid_codebook_size():
    with pytest.raises(ValueError, match="odd"):
        FSQ(3, 2, [0], levels=4)
    with pytest.raises(ValueError, match="K must be at least 1"):
        VQ(3, 2, [0], K=0)
