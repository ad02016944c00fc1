import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from aebook.nets.models import (
    MLP,
    AffineDecoder,
    CurvedNetwork,
    Linear,
    Network,
    RandomStream,
    make_rng_per_seed,
)
from aebook.nets.training import gradient_descent, mean_sse, train
from aebook.theory.parabola import Curved

X = np.random.default_rng(0).standard_normal((7, 3))


def count_parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


def test_network_requires_encode_and_decode():
    for method in (Network([0]).encode, Network([0]).decode):
        with pytest.raises(NotImplementedError):
            method(torch.zeros(1))


def test_network_tensor_uses_model_dtype():
    model = Linear(3, 2, [0])
    assert np.array_equal(model.tensor(X[::-1]), X[::-1])
    assert model.tensor(torch.ones(1)).dtype == torch.float64
    assert model.float().tensor(X).dtype == torch.float32


@pytest.mark.parametrize("options, expected_weight_std", [({}, 0.3), ({"scale": 2}, 2)])
def test_linear_initialises_each_model_from_its_seed(options, expected_weight_std):
    model = Linear(3, 2, [4, 5], **options)
    for i, seed in enumerate([4, 5]):
        rng = np.random.default_rng(seed)
        E, D = (
            rng.normal(0, expected_weight_std, (2, 3)),
            rng.normal(0, expected_weight_std, (3, 2)),
        )
        assert np.allclose(model.codes(X)[i], X @ E.T)
        assert np.allclose(model.reconstruct(X)[i], X @ E.T @ D.T)


def test_linear_with_bias_is_affine():
    rng = np.random.default_rng(4)
    E, D, code_bias, output_bias = (rng.normal(0, 0.3, shape) for shape in [(2, 3), (3, 2), 2, 3])
    assert np.allclose(
        Linear(3, 2, [4], bias=True).reconstruct(X), (X @ E.T + code_bias) @ D.T + output_bias
    )


def test_linear_starting_at_and_matrices_copy_weights():
    E, D = X[:2], X[2:5, :2]
    model = Linear.starting_at(E, D)
    assert model.seeds == [0]
    for weight_matrix in model.matrices():
        weight_matrix[:] = 0
    assert np.allclose(model.reconstruct(X), X @ E.T @ D.T)


def test_linear_tied_weights_stay_tied():
    model = Linear(3, 2, [0], tied=True)
    initial_E = model.matrices()[0]
    train(model, X, steps=5, rate=0.1, optimiser=gradient_descent)
    E, D = model.matrices()
    assert count_parameters(model) == 6
    assert np.array_equal(D, E.mT)
    assert not np.allclose(E, initial_E)


def test_linear_tied_gradient_sums_encoder_and_decoder():
    tied_model = Linear(3, 2, [0], tied=True)
    E = tied_model.matrices()[0][0]
    untied_model = Linear.starting_at(E, E.T)
    for model in (tied_model, untied_model):
        mean_sse(model, model.tensor(X), model.tensor(X)).backward()
    assert torch.allclose(tied_model.E.grad, untied_model.E.grad + untied_model.D.grad.mT)


@pytest.mark.parametrize(
    "options, hidden_widths, numpy_activation",
    [({}, [16], np.tanh), ({"hidden": (5, 4), "activation": torch.sin}, [5, 4], np.sin)],
)
def test_mlp_matches_numpy(options, hidden_widths, numpy_activation):
    rng = np.random.default_rng(6)

    def apply_random_layers(x, output_widths):
        layer_sizes = [x.shape[1], *output_widths]
        weights = [
            rng.normal(0, layer_sizes[j] ** -0.5, layer_sizes[j : j + 2])
            for j in range(len(output_widths))
        ]
        for j, weight in enumerate(weights):
            x = (numpy_activation(x) if j else x) @ weight + rng.normal(0, 0.1, output_widths[j])
        return x

    z = apply_random_layers(X, [*hidden_widths, 2])
    model = MLP(3, 2, [1, 6], **options)
    assert np.allclose(model.codes(X)[1], z)
    assert np.allclose(model.reconstruct(X)[1], apply_random_layers(z, [*hidden_widths[::-1], 3]))


def test_curved_network_matches_theory():
    parameter_sets = [(0.8, 1.1, 0.7, 0.1), (-2, 3, 5, 7)]
    model = CurvedNetwork(parameter_sets)
    assert model.seeds == [0, 1]
    assert np.allclose(
        model.reconstruct(X[:, :2]),
        [Curved(*parameters).reconstruct(X[:, :2]) for parameters in parameter_sets],
    )


def test_affine_decoder_has_affine_decoder_and_nonlinear_encoder():
    model = AffineDecoder(d=3, m=2, seeds=range(4))
    first_inputs, second_inputs = np.random.default_rng(0).normal(size=(2, 5, 3))
    encoder_second_difference = (
        model.codes(first_inputs)
        + model.codes(second_inputs)
        - 2 * model.codes((first_inputs + second_inputs) / 2)
    )
    assert np.abs(encoder_second_difference).max(axis=(1, 2)).min() > 0.01
    first_codes, second_codes = first_inputs[:, :2], second_inputs[:, :2]
    assert model.decoded(first_codes).shape == (4, 5, 3)
    assert_allclose(
        model.decoded(first_codes) + model.decoded(second_codes),
        2 * model.decoded((first_codes + second_codes) / 2),
    )


def test_affine_decoder_seed_is_independent_of_other_seeds():
    x = np.eye(3)
    single_seed_model, multi_seed_model = AffineDecoder(3, 1, [5]), AffineDecoder(3, 1, [4, 5])
    assert_allclose(single_seed_model.reconstruct(x)[0], multi_seed_model.reconstruct(x)[1])
    assert not np.allclose(*multi_seed_model.decoded([[1.0]]))


@pytest.mark.parametrize("stream", RandomStream)
def test_make_generators_seeds_with_stream_value(stream):
    (rng,) = make_rng_per_seed([7], stream)
    assert rng.random() == np.random.default_rng([7, int(stream)]).random()
