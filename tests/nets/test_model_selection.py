import numpy as np
import pytest
import torch
from sklearn.datasets import make_swiss_roll
from sklearn.exceptions import ConvergenceWarning

from aebook.data import points
from aebook.nets import candidates, model_selection
from aebook.nets.fitting import fit
from aebook.nets.model_selection import (
    Candidate,
    ValidationTracker,
    compute_validation_size,
    split_training_validation_indices,
)
from aebook.nets.models import Linear


def test_compute_validation_size_matches_documentation():
    validation_sizes = [compute_validation_size(n, 64) for n in (10, 100, 600, 2000, 10**5)]
    assert validation_sizes == [2, 20, 50, 100, 500]
    assert compute_validation_size(2000, 4) == 250


@pytest.mark.parametrize("seed", range(3))
def test_split_validation_rows_keeps_duplicates_together(seed):
    duplicate_groups = np.arange(500) % 100
    training_indices, validation_indices = split_training_validation_indices(
        duplicate_groups, duplicate_groups, 10, seed
    )
    assert sorted([*training_indices, *validation_indices]) == list(range(500))
    assert len(validation_indices) == 100
    assert not set(duplicate_groups[training_indices]) & set(duplicate_groups[validation_indices])


def make_projection_candidate(name, *direction):
    unit_vector = np.array([direction]) / np.linalg.norm(direction)
    return Candidate(name, 1, Linear.starting_at(unit_vector, unit_vector.T))


def test_validation_tracker_selects_lowest_loss_in_any_order():
    rows = np.outer(np.linspace(1, 2, 20), [1, 1])
    tracker = ValidationTracker(make_projection_candidate("start", 1, 0), rows, np.arange(20), 0, 0)
    for candidate in (
        make_projection_candidate("good", 2, 1),
        make_projection_candidate("best", 1, 1),
        make_projection_candidate("good again", 1, 2),
    ):
        tracker.score_and_record_candidate(candidate)
    assert tracker.best_candidate.name == "best"
    assert tracker.history["good"] == {
        1: pytest.approx(0.2)
    }  # sin² of the two angles: 1/10 and 1/2


def test_validation_tracker_counts_duplicates_once():
    rows = np.array([[1.0, 0]] * 10 + [[0, 2]] * 10)
    for duplicate_groups, expected_name in [
        (np.arange(20), "other"),
        (np.minimum(np.arange(20), 10), "start"),
    ]:
        tracker = ValidationTracker(
            make_projection_candidate("start", 1, 0), rows, duplicate_groups, 0, 0
        )
        assert tracker.score_and_record_candidate(make_projection_candidate("other", 0, 1)) == 0.5
        assert tracker.best_candidate.name == expected_name


def sample_parabola(n, seed=0):
    return points.noisy_parabola(n, 0.05, np.random.default_rng(seed))


@pytest.fixture
def recorded_train_calls(monkeypatch):
    """Each call of ``train``: the class name, variant count, steps, learning rate and rows."""
    recorded_calls, original_train = [], candidates.train

    def record_call_and_train(model, x, *, steps, rate, **options):
        recorded_calls.append((type(model).__name__, len(model.seeds), steps, rate, x))
        return original_train(model, x, steps=steps, rate=rate, **options)

    monkeypatch.setattr(candidates, "train", record_call_and_train)
    return recorded_calls


@pytest.mark.slow
def test_model_selector_doubles_rounds_and_halves_variants(recorded_train_calls):
    fit(np.random.default_rng(0).standard_normal((400, 2)) * [20, 1], 1, [0])
    assert [train_call[:3] for train_call in recorded_train_calls] == [
        ("ResidualPCAAutoencoder", 1, 180),
        ("DeepAutoencoder", 4, 250),
    ]
    recorded_train_calls.clear()
    assert fit(make_swiss_roll(1500, random_state=0)[0], 2, [0]).kept_step == 1750
    assert [
        train_call[1:3] for train_call in recorded_train_calls if train_call[0] == "DeepAutoencoder"
    ] == [
        (4, 250),
        (2, 500),
        (1, 1000),
    ]


def test_model_selector_runs_one_round_with_steps_and_splits_per_seed(recorded_train_calls):
    fit(sample_parabola(100), 1, [0, 1], steps=3)
    assert [train_call[:3] for train_call in recorded_train_calls] == [
        ("ResidualPCAAutoencoder", 1, 3),
        ("DeepAutoencoder", 4, 3),
    ] * 2
    first_seed_values, second_seed_values = (
        set(recorded_train_calls[call_index][-1][:, 0]) for call_index in (0, 2)
    )
    assert len(first_seed_values) == len(second_seed_values) == 80
    assert first_seed_values != second_seed_values


@pytest.mark.parametrize(
    "std_decay_ratio, expected_network_names",
    [(1, ["ResidualPCAAutoencoder"]), (0.8, ["ResidualPCAAutoencoder", "DeepAutoencoder"])],
)
def test_model_selector_trains_deep_on_wide_data_only_if_spectrum_decays(
    recorded_train_calls, std_decay_ratio, expected_network_names
):
    fit(
        np.random.default_rng(0).standard_normal((200, 40)) * std_decay_ratio ** np.arange(40),
        2,
        [0],
        steps=2,
    )
    assert [train_call[0] for train_call in recorded_train_calls] == expected_network_names


@pytest.mark.slow
@pytest.mark.parametrize("bias_offset", [np.nan, 30.0], ids=["overflow", "finite"])
@pytest.mark.parametrize("failure_count", [1, 2])
def test_model_selector_retries_then_reports_divergence(bias_offset, failure_count, monkeypatch):
    learning_rates, original_train = [], candidates.train

    def train_and_inject_bias_offset(model, x, *, rate, **options):
        original_train(model, x, rate=rate, **options)
        learning_rates.append(rate)
        if len(learning_rates) <= failure_count:
            with torch.no_grad():
                model.output_bias += bias_offset

    monkeypatch.setattr(candidates, "train", train_and_inject_bias_offset)
    monkeypatch.setattr(model_selection, "MAX_ROUNDS", 1)
    if failure_count == 1:
        assert fit(sample_parabola(100), 1, [0]).kept_step > 0
    else:
        with pytest.warns(ConvergenceWarning, match="the wide network diverged"):
            assert fit(sample_parabola(100), 1, [0]).kept_step == 250
    assert learning_rates[:2] == [0.06, 0.015]


@pytest.mark.parametrize("groups", [None, [0] * 60], ids=["three rows", "one group"])
def test_model_selector_selects_pca_without_validation_rows(groups):
    x = sample_parabola(60) if groups else np.tile(sample_parabola(3), (20, 1))
    assert fit(x, 1, [0], groups=groups).winner == ("PCA",)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_model_selector_does_not_mistake_outliers_for_divergence():
    x = np.random.default_rng(0).standard_normal((100, 4))
    outlier_indices = split_training_validation_indices(np.arange(100), np.arange(100), 4, seed=0)[
        1
    ][:3]
    x[outlier_indices, [0, 1, 2]] = 1e6
    assert set(fit(x, 2, [0], groups=range(100)).history[0]) > {"wide", "random"}
