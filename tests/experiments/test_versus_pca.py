import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from aebook.data.splits import split
from aebook.experiments import versus_pca
from aebook.nets import fitting
from aebook.nets.model_selection import split_training_validation_indices
from aebook.theory import losses, pca

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def limit_training_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "fit", partial(fitting.fit, steps=60))
        yield


@pytest.fixture(scope="module")
def x():
    rng = np.random.default_rng(0)
    t = rng.uniform(-1, 1, 300)
    return split(np.column_stack([t, t**2, 0 * t]) + 0.02 * rng.standard_normal((300, 3)) + 5)


@pytest.fixture(scope="module")
def comparison(x):
    return versus_pca.compare_models(x, [1], range(3))


def get_fitted_state(comparison):
    """Return the networks' weights, and a pickle of everything else that was fitted."""
    network_weights, other_state = [], [comparison.full_pca]
    for model in [*comparison.linear.values(), *comparison.nonlinear.values()]:
        network_weights.append([tensor.tolist() for tensor in model.network.state_dict().values()])
        other_state.append((model.frame, model.unit, model.kept_step))
    return network_weights, pickle.dumps(other_state)


def test_compare_models_uses_test_rows_for_scores_only(x, comparison):
    other_comparison = versus_pca.compare_models(x._replace(test=3 * x.test[:20]), [1], range(3))
    assert get_fitted_state(other_comparison) == get_fitted_state(comparison)
    assert (other_comparison.pca_mse[:-1] != comparison.pca_mse[:-1]).all()
    assert (other_comparison.linear_mse[1] != comparison.linear_mse[1]).all()
    assert (other_comparison.nonlinear_mse[1] != comparison.nonlinear_mse[1]).all()


def test_compare_models_depends_on_the_training_rows(x, comparison):
    other_comparison = versus_pca.compare_models(x._replace(training=x.training[1:]), [1], range(3))
    assert get_fitted_state(other_comparison)[0] != get_fitted_state(comparison)[0]


def test_compare_models_beats_pca_on_a_parabola_only_with_nonlinear_models(x, comparison):
    assert comparison.linear_mse[1] == pytest.approx([comparison.pca_mse[1]] * 3, rel=0.02)
    assert (comparison.nonlinear_mse[1] < comparison.pca_mse[1] / 10).all()
    assert comparison.nonlinear_mse[1] == pytest.approx(
        np.square(comparison.nonlinear[1].reconstruct(x.test) - x.test).mean(axis=(1, 2))
    )


def test_compute_swapped_code_mse_fits_the_alignment_to_training_rows_only(x, comparison):
    model = comparison.nonlinear[1]
    training_codes, test_codes = model.encode(x.training), model.encode(x.test)
    swapped_code_mse = versus_pca.compute_own_swapped_aligned_code_mse(model, x)
    for seed in range(3):
        code_alignment = LinearRegression().fit(training_codes[seed - 1], training_codes[seed])
        code_variants = (
            test_codes[seed],
            test_codes[seed - 1],
            code_alignment.predict(test_codes[seed - 1]),
        )
        expected_mse = [losses.mse(x.test, model.decode(z)[seed]) for z in code_variants]
        assert swapped_code_mse[:, seed] == pytest.approx(expected_mse)


def test_fit_without_fallback_returns_the_candidate_that_fit_rejects():
    x, row_groups = np.random.default_rng(0).standard_normal((100, 40)), np.arange(100)
    selected_model = fitting.fit(x, 2, [3], steps=None)
    wide_model = versus_pca.fit_without_fallback(x, 2, seed=3)
    x_validation = x[split_training_validation_indices(row_groups, row_groups, 40, 3)[1]]
    wide_mse = losses.mse(x_validation, wide_model.reconstruct(x_validation))
    pca_mse = losses.mse(x_validation, selected_model.reconstruct(x_validation))
    assert selected_model.winner == ("PCA",)
    assert selected_model.history[0] == {"wide": {150: pytest.approx((wide_mse / pca_mse).item())}}


def test_decode_latent_grid_puts_the_first_coordinate_on_the_first_axis(x):
    model = fitting.fit(x.training, 2, [0], linear=True)
    latent_grid, decoded_grid = versus_pca.decode_latent_grid(model, np.array([[0, 5], [2, 1]]), 3)
    assert latent_grid[2, 1].tolist() == [2, 3]
    assert decoded_grid[2, 1] == pytest.approx(model.decode(np.array([[2.0, 3]]))[0, 0])


def test_compute_neighbour_agreement_averages_over_seeds():
    codes = np.array([[0, 1, 5], [0, 4, 5]])[..., None]
    neighbour_agreement = versus_pca.compute_neighbour_label_agreement(codes, np.array([7, 7, 8]))
    assert neighbour_agreement.tolist() == [1, 0.5, 0]


def test_compute_quadratic_decoder_sse_matches_polynomial_regression(x):
    pca_encoder = pca.fit(x.training, 2)
    quadratic_decoder = make_pipeline(PolynomialFeatures(2), LinearRegression())
    quadratic_decoder.fit(pca_encoder.encode(x.training), x.training)
    expected_sse = np.square(quadratic_decoder.predict(pca_encoder.encode(x.test)) - x.test).sum(
        axis=1
    )
    assert versus_pca.fit_quadratic_decoder_and_measure_sse(pca_encoder, x) == pytest.approx(
        expected_sse
    )
