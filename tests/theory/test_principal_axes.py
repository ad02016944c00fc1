from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from aebook.data.points import FOUR_POINTS
from aebook.theory import linear, losses, pca, principal_axes
from aebook.theory.arrays import exact

S = pca.covariance(FOUR_POINTS)
spectrum_strategy = st.lists(st.integers(0, 4), min_size=2, max_size=3)  # ties and zeros are common


@pytest.mark.parametrize(
    ("gamma", "expected_gains", "expected_min_objective"),
    [("1/2", ["17/18", "7/8"], "419/144"), (5, ["4/9", 0], "110/9"), (9, [0, 0], 14)],
)
def test_weight_decay_matches_worked_example(gamma, expected_gains, expected_min_objective):
    assert (
        principal_axes.compute_optimal_weight_decay_gains(S, 2, exact(gamma)).tolist()
        == exact(expected_gains).tolist()
    )
    assert principal_axes.compute_min_weight_decay_objective(S, 2, exact(gamma)) == exact(
        expected_min_objective
    )


def test_compute_weight_decay_gains_is_exact_for_integer_gamma():
    assert all(
        isinstance(gain, Fraction)
        for gain in principal_axes.compute_optimal_weight_decay_gains(S, 3, 5)
    )


@pytest.mark.parametrize("gamma", [0, -1, np.nan])
def test_compute_weight_decay_gains_rejects_non_positive_gamma(gamma):
    with pytest.raises(ValueError, match=f"^the weight decay gamma must be positive; got {gamma}$"):
        principal_axes.compute_optimal_weight_decay_gains(S, 2, gamma)


@given(spectrum_strategy, st.integers(1, 2), st.sampled_from([0.5, 1.5, 2.5]), st.integers(0, 99))
def test_compute_weight_decay_minimum_matches_numerical_optimiser(variances, m, gamma, seed):
    rng, d = np.random.default_rng(seed), len(variances)
    rotation_matrix, _ = np.linalg.qr(rng.normal(size=(d, d)))
    covariance = rotation_matrix * variances @ rotation_matrix.T

    def unpack_weights(flat_weights):
        return flat_weights[: m * d].reshape(m, d), flat_weights[m * d :].reshape(d, m)

    def compute_penalised_loss_and_gradient(flat_weights):
        gradient = (
            np.append(*linear.gradient(*unpack_weights(flat_weights), covariance))
            + 2 * gamma * flat_weights
        )
        return linear.loss(
            *unpack_weights(flat_weights), covariance
        ) + gamma * flat_weights @ flat_weights, gradient

    optimiser_result = minimize(
        compute_penalised_loss_and_gradient, rng.normal(size=2 * m * d), jac=True, tol=1e-8
    )
    assert principal_axes.compute_min_weight_decay_objective(covariance, m, gamma) == pytest.approx(
        optimiser_result.fun, abs=1e-9
    )
    singular_values, _ = principal_axes.compute_singular_axes(unpack_weights(optimiser_result.x)[1])
    assert principal_axes.compute_optimal_weight_decay_gains(covariance, m, gamma) == pytest.approx(
        singular_values**2, abs=1e-6
    )


def test_compute_squared_weight_norm_handles_stacked_models():
    E, D = np.array([[[1, 2]], [[0, 0]]]), np.array([[[3], [4]], [[0], [2]]])
    assert principal_axes.compute_squared_weight_norm(E, D).tolist() == [30, 4]


def test_optimal_decoder_can_be_45_degrees_from_axes():
    _, U = linear.compute_leading_eigenpairs(S, 2)
    singular_values, singular_vectors = principal_axes.compute_singular_axes(
        U @ exact([[2, 1], [1, 2]])
    )
    assert singular_values == pytest.approx([3, 1])
    assert principal_axes.compute_angles_in_degrees(singular_vectors, U) == pytest.approx([45, 45])


@pytest.mark.parametrize(
    ("rotation_degrees", "expected_degrees"), [(1e-9, 1e-9), (30, 30), (90, 90), (160, 20)]
)
def test_compute_angles_in_degrees_ignores_sign_and_scale(rotation_degrees, expected_degrees):
    stacked_directions = 3 * np.array(
        [[[np.cos(np.radians(rotation_degrees))], [np.sin(np.radians(rotation_degrees))]]] * 2
    )
    assert principal_axes.compute_angles_in_degrees(
        stacked_directions, [[2], [0]]
    ) == pytest.approx(np.full((2, 1), expected_degrees), rel=1e-9)


def test_compute_angles_in_degrees_rejects_zero_column():
    with pytest.raises(ValueError, match=r"^a column of zeros has no direction$"):
        principal_axes.compute_angles_in_degrees([[1, 0], [0, 0]], np.eye(2))


def test_compute_prefix_losses_matches_zeroed_code():
    rng, x = np.random.default_rng(0), FOUR_POINTS.astype(float)
    E, D = rng.normal(size=(4, 2, 3)), rng.normal(size=(4, 3, 2))
    expected_losses = [
        losses.mean_sse(x, x @ E.mT * prefix_mask @ D.mT) for prefix_mask in ([1, 0], [1, 1])
    ]
    assert principal_axes.compute_code_prefix_losses(E, D, S.astype(float)) == pytest.approx(
        np.transpose(expected_losses)
    )


def test_compute_prefix_losses_of_principal_axes_are_dropped_variances():
    _, U = linear.compute_leading_eigenpairs(S)
    assert principal_axes.compute_code_prefix_losses(U.T, U, S).tolist() == [5, 1, 0]


def test_compute_nested_dropout_minimum_matches_worked_example():
    assert principal_axes.compute_min_nested_dropout_loss(S, exact(["1/2", "1/2"])) == 3
    assert principal_axes.compute_min_nested_dropout_loss(S, exact([0, "1/4", "3/4"])) == Fraction(
        1, 4
    )


@given(spectrum_strategy)
def test_compute_nested_dropout_minimum_averages_dropped_variances(variances):
    descending_variances = sorted(variances, reverse=True)
    expected_min_loss = 0.25 * sum(descending_variances[1:]) + 0.75 * sum(descending_variances[2:])
    assert principal_axes.compute_min_nested_dropout_loss(
        np.diag(variances), [0.25, 0.75]
    ) == pytest.approx(expected_min_loss)


@pytest.mark.parametrize("invalid_probabilities", [[[1]], [0.5, 0.4], [1.5, -0.5], [], [np.nan]])
def test_as_probabilities_rejects_invalid_vectors(invalid_probabilities):
    with pytest.raises(ValueError, match=r"^expected a vector of probabilities that sum to 1; got"):
        principal_axes.compute_min_nested_dropout_loss(S, invalid_probabilities)
