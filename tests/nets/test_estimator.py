import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from aebook import Autoencoder
from aebook.data.points import noisy_parabola
from aebook.nets import estimator, fitting

pytestmark = pytest.mark.slow

X = noisy_parabola(200, 0.05, np.random.default_rng(0))


def make_fast_autoencoder(**options):
    return Autoencoder(**{"code_size": 1, "steps": 40} | options)


@parametrize_with_checks([Autoencoder(steps=3), Autoencoder(1, noise=0.1, steps=3)])
def test_autoencoder_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"noise": 0.1, "float64": True}, {"linear": True}])
def test_autoencoder_matches_fit_with_one_seed(options):
    model = make_fast_autoencoder(random_state=3, **options).fit(X)
    reference_fit = fitting.fit(X, 1, [3], steps=40, **options)
    assert (model.kept_step_, model.winner_) == (
        reference_fit.kept_step[0],
        reference_fit.winner[0],
    )
    assert np.array_equal(model.transform(X), reference_fit.encode(X)[0])
    assert np.array_equal(
        model.inverse_transform(model.transform(X)), reference_fit.reconstruct(X)[0]
    )
    assert model.score(X) == pytest.approx(-np.mean((reference_fit.reconstruct(X) - X) ** 2))


def test_autoencoder_accepts_equivalent_table_types():
    uint8_table = np.uint8(100 * X + 120)
    expected_codes = make_fast_autoencoder().fit_transform(uint8_table.astype(float))
    for table in (
        uint8_table,
        uint8_table.tolist(),
        pd.DataFrame(uint8_table),
        csr_array(uint8_table),
    ):
        assert np.allclose(make_fast_autoencoder().fit_transform(table), expected_codes, atol=1e-2)


def test_autoencoder_pickles_in_pipeline_with_feature_names():
    table = pd.DataFrame(X, columns=["a", "b"])
    pipeline = (
        make_pipeline(StandardScaler(), make_fast_autoencoder())
        .set_output(transform="pandas")
        .fit(table)
    )
    codes = pickle.loads(pickle.dumps(pipeline)).transform(table)
    assert codes.equals(pipeline.transform(table))
    assert list(codes) == ["autoencoder0"]
    assert pipeline.inverse_transform(codes).shape == X.shape
    with pytest.raises(ValueError, match="same order"):
        pipeline[-1].transform(table[["b", "a"]])


def test_autoencoder_grid_search_prefers_nonlinear_on_parabola():
    grid_search = GridSearchCV(make_fast_autoencoder(), {"linear": [True, False]}, cv=2).fit(X)
    assert grid_search.best_params_ == {"linear": False}


def test_autoencoder_fit_preserves_input_and_global_state():
    def pickle_input_and_global_state():
        return pickle.dumps((X, random.getstate(), np.random.get_state(), torch.get_num_threads()))

    make_fast_autoencoder().fit(X)  # torch's first optimiser imports modules that draw from random
    state_before_fit, torch_rng_state_before = (
        pickle_input_and_global_state(),
        torch.get_rng_state(),
    )
    first_codes, second_codes = (
        make_fast_autoencoder(random_state=None).fit_transform(X) for _ in range(2)
    )
    assert pickle_input_and_global_state() == state_before_fit
    assert torch.equal(torch.get_rng_state(), torch_rng_state_before)
    assert not np.array_equal(first_codes, second_codes)


@pytest.mark.parametrize("make_generator", [np.random.default_rng, np.random.RandomState])
def test_autoencoder_accepts_generator_as_random_state(make_generator):
    codes, same_seed_codes, other_seed_codes = (
        make_fast_autoencoder(random_state=make_generator(seed)).fit_transform(X)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(codes, same_seed_codes)
    assert not np.array_equal(codes, other_seed_codes)


def test_autoencoder_shows_progress_only_when_slow_and_enabled(capsys, monkeypatch):
    monkeypatch.setattr(fitting, "PROGRESS_DELAY_SECONDS", 1000)
    make_fast_autoencoder().fit(X)
    monkeypatch.setattr(fitting, "PROGRESS_DELAY_SECONDS", 0)
    make_fast_autoencoder(progress=False).fit(X)
    fitting.fit(X, 1, [0], steps=5)
    assert capsys.readouterr() == ("", "")
    make_fast_autoencoder().fit(X)
    assert "80/80" in capsys.readouterr().err


@pytest.mark.parametrize(
    "parameter_name, invalid_value",
    [
        *[("code_size", invalid_value) for invalid_value in (0, 1.5, True, "2")],
        *[("noise", invalid_value) for invalid_value in (-1, np.nan, np.inf, True, [1, 2])],
        *[(parameter_name, "False") for parameter_name in ("linear", "float64", "progress")],
        ("steps", 0),
        ("random_state", -1),
    ],
)
def test_autoencoder_names_invalid_parameter(parameter_name, invalid_value):
    with pytest.raises(ValueError, match=f"{parameter_name} must be"):
        make_fast_autoencoder(**{parameter_name: invalid_value}).fit(X)


def test_autoencoder_rejects_unfitted_use_and_wrong_column_count():
    for method_name in ("transform", "inverse_transform", "score", "column_errors", "threshold"):
        with pytest.raises(NotFittedError):
            getattr(make_fast_autoencoder(), method_name)(X)
    model = make_fast_autoencoder().fit(X)
    with pytest.raises(ValueError, match="expected 1 columns; got 2"):
        model.inverse_transform(X)
    with pytest.raises(ValueError, match="expecting 2 features"):
        model.transform(X[:, :1])


@pytest.mark.parametrize("disable_gradients", [torch.no_grad, torch.inference_mode])
def test_autoencoder_fits_with_gradients_disabled(disable_gradients):
    with disable_gradients():
        model = make_fast_autoencoder().fit(X)
        assert not torch.is_grad_enabled()
    assert np.array_equal(model.transform(X), make_fast_autoencoder().fit_transform(X))


def test_autoencoder_supports_subclass_with_other_parameters():
    class NamedAutoencoder(Autoencoder):
        def __init__(self, code_size=1, name="mine"):
            super().__init__(code_size, steps=40)
            self.name = name

    assert np.array_equal(
        clone(NamedAutoencoder()).fit_transform(X), make_fast_autoencoder().fit_transform(X)
    )


def test_autoencoder_receives_groups_through_pipeline():
    pipeline = make_pipeline(make_fast_autoencoder()).fit(X, autoencoder__groups=np.zeros(len(X)))
    assert pipeline[-1].winner_ == "PCA" != make_fast_autoencoder().fit(X).winner_


def test_autoencoder_flags_anomalies_at_requested_rate():
    rng = np.random.default_rng(1)
    x, calibration_rows, test_rows = (
        np.c_[noisy_parabola(n, 0.05, rng), np.zeros(n)] for n in (200, 999, 4000)
    )
    test_rows[7, 2] = 1
    model = make_fast_autoencoder().fit(x)
    squared_errors = (model.inverse_transform(model.transform(test_rows)) - test_rows) ** 2
    assert np.allclose(model.column_errors(test_rows), squared_errors)
    assert np.allclose(model.score_samples(test_rows), -squared_errors.mean(axis=1))
    assert model.column_errors(test_rows)[7].argmax() == 2
    is_flagged = model.score_samples(test_rows) < model.threshold(
        calibration_rows, false_alarms=0.1
    )
    assert is_flagged[7]
    assert is_flagged.mean() == pytest.approx(0.1, abs=0.03)  # three standard errors


def test_autoencoder_warns_on_pickle_from_other_version(monkeypatch):
    pickled_model = pickle.dumps(make_fast_autoencoder(linear=True).fit(X))
    monkeypatch.setattr(estimator, "version", lambda _: "99.0")
    with pytest.warns(UserWarning, match="saved by aebook .* this is 99.0"):
        pickle.loads(pickled_model)
