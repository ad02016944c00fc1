import numpy as np
import pytest
import torch

from aebook.data.points import TRAINING
from aebook.nets.corruptions import gaussian_noise
from aebook.nets.models import MLP, CurvedNetwork, Linear, Network
from aebook.nets.training import (
    constant,
    cycle_shuffled_batches,
    gradient_descent,
    mean_sse,
    mse,
    rise_and_fall,
    standard_normal,
    train,
)
from aebook.theory import linear, losses, parabola, pca

X = np.random.default_rng(0).standard_normal((12, 3)) * [3, 1, 0.3]


def test_objectives_match_theory():
    model = Linear(3, 1, range(2))
    x, target = model.tensor(X), model.tensor(2 * X)
    reconstruction = model.reconstruct(X)
    assert np.allclose(mean_sse(model, x, target).detach(), losses.mean_sse(2 * X, reconstruction))
    assert np.allclose(mse(model, x, target).detach(), losses.mse(2 * X, reconstruction))


def test_schedules_match_definition():
    assert constant(0.3) == 1
    progress_values = np.linspace(0, 1, 81)
    assert np.allclose(
        [rise_and_fall(progress) for progress in progress_values],
        np.interp(progress_values, [0, 0.05, 1], [0, 1, 0]),
    )


@pytest.mark.parametrize("batch_size", [None, 12, 13])
def test_iterate_batches_yields_full_batch_in_order(batch_size):
    batches = cycle_shuffled_batches(torch.tensor(X), batch_size, [np.random.default_rng(0)] * 2)
    assert np.array_equal([next(batches), next(batches)], [[X, X]] * 2)


@pytest.mark.parametrize("n", [6, 7, 8])
def test_iterate_batches_reshuffles_per_seed_and_drops_short_batch(n):
    x = torch.arange(2 * n).reshape(2, n, 1)
    batches = cycle_shuffled_batches(x, 3, [np.random.default_rng(seed) for seed in range(2)])
    yielded_row_indices = torch.cat([next(batches) for _ in range(4)], dim=1)[..., 0]
    for seed in range(2):
        rng = np.random.default_rng(seed)
        expected_row_indices = np.concatenate([rng.permutation(n)[:6], rng.permutation(n)[:6]])
        assert np.array_equal(yielded_row_indices[seed], expected_row_indices + seed * n)


def test_train_with_gradient_descent_matches_theory():
    model = CurvedNetwork([parabola.START])
    losses_by_step = train(
        model,
        TRAINING,
        steps=50,
        rate=0.05,
        objective=mse,
        optimiser=gradient_descent,
        schedule=constant,
    )
    parameter_trajectory = parabola.descend(parabola.START, TRAINING, 0.05, 50)
    assert np.allclose(model.scab.detach()[0], parameter_trajectory[-1], rtol=0, atol=1e-13)
    expected_losses = [
        parabola.loss(parameters, TRAINING.astype(float))
        for parameters in parameter_trajectory[:-1]
    ]
    assert np.allclose(losses_by_step[:, 0], expected_losses, rtol=0, atol=1e-13)


def test_train_defaults_to_full_batch_adam_with_warm_up_and_decay():
    model, reference_model = Linear(3, 1, [0]), Linear(3, 1, [0])
    train(model, X, steps=30, rate=0.1)
    reference_optimiser = torch.optim.Adam(reference_model.parameters())
    x = torch.tensor(X)
    for rate_factor in np.interp(np.arange(0.5, 30) / 30, [0, 0.05, 1], [0, 1, 0]):
        reference_optimiser.param_groups[0]["lr"] = 0.1 * rate_factor
        reference_optimiser.zero_grad()
        (((reference_model(x) - x) ** 2).sum() / len(X)).backward()
        reference_optimiser.step()
    assert np.allclose(model.reconstruct(X), reference_model.reconstruct(X), rtol=0, atol=1e-12)


def test_train_linear_autoencoder_reaches_pca_error():
    losses_by_step = train(Linear(3, 1, range(8), bias=True), X, steps=400, rate=0.1)
    assert np.allclose(losses_by_step[-1], pca.fit(X, 1).minimum, rtol=1e-4)


@pytest.mark.parametrize("model_class", [Linear, MLP])
def test_train_seeds_are_independent(model_class):
    def train_for_losses_and_reconstructions(seeds):
        model = model_class(3, 2, seeds)
        losses_by_step = train(
            model, X, steps=15, rate=0.05, batch_size=5, corrupt=gaussian_noise(0.1)
        )
        return losses_by_step.T, model.reconstruct(X)

    single_seed_results = zip(
        *[train_for_losses_and_reconstructions([seed]) for seed in (7, 2, 4)], strict=True
    )
    for multi_seed_array, single_seed_arrays in zip(
        train_for_losses_and_reconstructions([7, 2, 4]), single_seed_results, strict=True
    ):
        assert np.allclose(multi_seed_array, np.concatenate(single_seed_arrays), rtol=0, atol=1e-12)


def test_train_corrupts_inputs_but_not_targets():
    model = Linear(3, 1, [5])
    noisy_inputs = X + np.random.default_rng([5, 1]).standard_normal(X.shape)
    expected_loss = (
        losses.mean_sse(X, model.reconstruct(noisy_inputs)) + model.codes(noisy_inputs).sum()
    )
    losses_by_step = train(
        model,
        X,
        steps=1,
        rate=0.1,
        corrupt=gaussian_noise(1),
        penalty=lambda network, x: network.encode(x).sum(dim=(1, 2)),
    )
    assert np.allclose(losses_by_step, expected_loss)


def test_train_reports_loss_of_each_batch():
    model = Linear(3, 1, [5])
    indices_by_batch = np.random.default_rng([5, 1]).permutation(12).reshape(3, 4)
    expected_losses = losses.sse(X, model.reconstruct(X))[0, indices_by_batch].mean(axis=1)
    assert np.allclose(train(model, X, steps=3, rate=0, batch_size=4)[:, 0], expected_losses)


def test_train_rejects_negative_rate():
    with pytest.raises(ValueError, match="learning rate"):
        train(Linear(3, 1, [0]), X, steps=1, rate=-0.1)


def test_train_updates_weights_with_penalty_gradient():
    model = Linear(3, 1, [0])
    initial_E = model.matrices()[0]
    options = {"optimiser": gradient_descent, "schedule": constant}
    train(
        model, 0 * X, steps=2, rate=0.1, penalty=lambda network, x: network.E.sum((1, 2)), **options
    )
    assert np.allclose(model.matrices()[0], initial_E - 0.2)


def test_train_calls_after_step_after_each_update():
    model, codes_by_step = Linear(3, 1, [0]), {}
    train(
        model,
        X,
        steps=3,
        rate=0.1,
        after_step=lambda step: codes_by_step.update({step: model.codes(X)}),
    )
    assert list(codes_by_step) == [0, 1, 2]
    assert np.array_equal(codes_by_step[2], model.codes(X))


def test_train_raises_if_any_seed_diverges():
    model = CurvedNetwork([(1, 1, 1, 0), (9, 9, 9, 9)])
    message = r"^training diverged at step \d+; use a learning rate below rate=0.05$"
    with pytest.raises(FloatingPointError, match=message):
        train(model, TRAINING, steps=50, rate=0.05, optimiser=gradient_descent, schedule=constant)


def test_train_preserves_global_random_state():
    rng_states_before = torch.get_rng_state(), np.random.get_state()[1:3]
    train(MLP(3, 1, [0]), X, steps=3, rate=0.1, batch_size=4, corrupt=gaussian_noise(1))
    np.testing.assert_equal(np.random.get_state()[1:3], rng_states_before[1])
    assert torch.equal(torch.get_rng_state(), rng_states_before[0])


class EncodeCountingNetwork(Network):
    """Scales an image, and counts how often it encodes."""

    def __init__(self, seeds):
        super().__init__(seeds)
        self.scale = torch.nn.Parameter(torch.full((len(self.seeds), 1, 1, 1, 1), 0.5).double())
        self.encode_count = 0

    def encode(self, x):
        self.encode_count += 1
        return self.scale * x

    def decode(self, z):
        return z


IMAGES = np.random.default_rng(0).random((6, 2, 3, 4))


@pytest.mark.parametrize("x", [IMAGES, np.stack([IMAGES, IMAGES])], ids=["shared", "per seed"])
@pytest.mark.parametrize(("objective", "loss_divisor"), [(mean_sse, 1), (mse, 24)])
def test_train_treats_image_as_one_sample(x, objective, loss_divisor):
    losses = train(EncodeCountingNetwork([0, 1]), x, steps=1, rate=0.1, objective=objective)
    assert losses[0] == pytest.approx([np.square(IMAGES / 2).sum() / 6 / loss_divisor] * 2)


def test_train_converges_on_minibatches_of_images():
    model = EncodeCountingNetwork([0, 1])
    train(model, IMAGES, steps=200, rate=0.05, batch_size=2, corrupt=gaussian_noise(1e-6))
    assert model.scale.detach().numpy() == pytest.approx(1, abs=1e-3)


def test_train_shares_code_between_objective_and_penalty():
    model = EncodeCountingNetwork([0])

    def penalise_code_norm(model, x):
        return model.encode_once(x).square().sum(dim=(1, 2, 3, 4)) / 6

    train(
        model,
        IMAGES,
        steps=50,
        rate=0.02,
        penalty=penalise_code_norm,
        optimiser=gradient_descent,
        schedule=constant,
    )
    assert model.encode_count == 50
    assert model.scale.item() == pytest.approx(0.5)  # (s − 1)² + s² is minimal there
    x = model.tensor(IMAGES)
    with model.sharing(x):
        assert model.encode_once(x) is model.encode_once(x)
        assert torch.equal(model.encode_once(2 * x), 2 * model.encode_once(x))
    assert model.encode_once(x) is not model.encode_once(x)


def test_train_rejects_penalty_without_parameters():
    with pytest.raises(ValueError) as exception_info:
        train(Linear(2, 1, [0]), np.eye(2), steps=1, rate=1, penalty=lambda _, z: z.abs().sum())
    assert str(exception_info.value) == (
        "the penalty does not depend on any parameter, so it has no effect. It receives the "
        "model and the input x; get the code with model.encode_once(x)"
    )


def test_train_passes_progress_to_penalty():
    def penalise_encoder_in_second_half(model, x, progress):
        return model.E.square().sum(dim=(1, 2)) if progress > 0.5 else torch.zeros(1)

    unpenalised_losses, delayed_penalty_losses = (
        train(Linear(2, 1, [0]), np.eye(2), steps=4, rate=0.1, penalty=penalty)
        for penalty in (None, penalise_encoder_in_second_half)
    )
    assert (unpenalised_losses[:2] == delayed_penalty_losses[:2]).all()
    assert unpenalised_losses[2] < delayed_penalty_losses[2]


def test_train_gives_each_seed_independent_generators():
    def train_for_losses_and_reconstructions(seeds):
        recorded_progress_and_noise = []

        def record_noise_and_compute_loss(model, x, target, rngs, progress):
            recorded_progress_and_noise.append((progress, standard_normal(rngs, x)))
            return mean_sse(model, x + recorded_progress_and_noise[-1][1], target)

        def assert_fresh_noise_and_return_zeros(model, x, rngs):
            assert not torch.equal(standard_normal(rngs, x), recorded_progress_and_noise[-1][1])
            return torch.zeros(len(seeds))

        options = {
            "steps": 2,
            "rate": 0.1,
            "batch_size": 2,
            "penalty": assert_fresh_noise_and_return_zeros,
        }
        return train(
            Linear(3, 1, seeds), np.eye(3), objective=record_noise_and_compute_loss, **options
        ), recorded_progress_and_noise

    (multi_seed_losses, recorded_progress_and_noise), (single_seed_losses, _) = (
        train_for_losses_and_reconstructions([4, 7]),
        train_for_losses_and_reconstructions([7]),
    )
    assert multi_seed_losses[:, 1] == pytest.approx(single_seed_losses[:, 0], rel=1e-12)
    [(first_progress, first_noise), (second_progress, second_noise)] = recorded_progress_and_noise
    assert (first_progress, second_progress) == (0.25, 0.75)
    assert len({*first_noise.flatten().tolist(), *second_noise.flatten().tolist()}) == 24


def test_train_batches_do_not_depend_on_objective_sampling():
    def consume_rng_and_compute_loss(model, x, target, rngs):
        assert standard_normal(rngs, x.float()).dtype == torch.float32
        return mean_sse(model, x, target)

    x, options = np.arange(12.0).reshape(6, 2), {"steps": 9, "rate": 0.1, "batch_size": 2}
    losses = [
        train(Linear(2, 1, [0]), x, objective=objective, **options)
        for objective in (mean_sse, consume_rng_and_compute_loss)
    ]
    assert (losses[0] == losses[1]).all()


def test_train_schedules_each_parameter_group_from_its_rate():
    model, x = Linear(2, 1, [0]), np.array([[1.0, 2.0]])
    E, D = model.matrices()
    grad_E, grad_D = linear.gradient(E, D, x.T @ x)
    parameter_groups = [{"params": [model.E]}, {"params": [model.untied], "lr": 0.3}]
    train(
        model,
        x,
        steps=1,
        rate=0.1,
        optimiser=gradient_descent,
        groups=parameter_groups,
        schedule=lambda progress: progress,
    )
    assert model.matrices()[0] == pytest.approx(E - 0.05 * grad_E)
    assert model.matrices()[1] == pytest.approx(D - 0.15 * grad_D)
    assert [parameter_group.get("lr") for parameter_group in parameter_groups] == [None, 0.3]
