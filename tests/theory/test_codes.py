from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aebook.data.points import TRAINING
from aebook.theory.codes import (
    conditional_mean,
    make_identity_autoencoder_matrices,
    noise_floor,
    recode,
    rotate_codes_by_norm,
)

seed_strategy = st.integers(0, 99)


def test_recode_composes_h_with_encoder_and_inverse_with_decoder():
    encode, decode = recode(lambda x: x + 1, lambda z: z**2, lambda z: 3 * z, lambda z: z / 3)
    assert encode(4) == 15
    assert decode(15) == 25


@given(seed_strategy, st.floats(-2, 2))
def test_swirl_codes_rotates_in_proportion_to_norm(seed, turns_per_unit_norm):
    z = np.random.default_rng(seed).standard_normal(2)
    angle = 2 * np.pi * turns_per_unit_norm * np.linalg.norm(z)
    rotation_matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    assert rotate_codes_by_norm(z, turns_per_unit_norm) == pytest.approx(rotation_matrix @ z)


def test_swirl_codes_is_inverted_by_negative_turns():
    z = np.random.default_rng(0).standard_normal((3, 4, 2))
    assert rotate_codes_by_norm(rotate_codes_by_norm(z, 0.7), -0.7) == pytest.approx(z)


def test_swirl_codes_accepts_fractions():
    assert rotate_codes_by_norm([[Fraction(1, 4), 0], [0, 0]], 1) == pytest.approx(
        np.array([[0, 0.25], [0, 0]])
    )


@pytest.mark.parametrize("invalid_shape", [(), (2, 1), (2, 3)])
def test_swirl_codes_rejects_other_dimensions(invalid_shape):
    with pytest.raises(ValueError) as exception_info:
        rotate_codes_by_norm(np.ones(invalid_shape), 1)
    assert str(exception_info.value) == f"z must have shape (..., 2); got shape {invalid_shape}"


@pytest.mark.parametrize("m", [2, 3, 5])
def test_make_identity_autoencoder_pads_and_drops_zeros(m):
    E, D = make_identity_autoencoder_matrices(2, m)
    x = [Fraction(1, 3), Fraction(2, 7)]
    assert (E @ x).tolist() == x + [0] * (m - 2)
    assert (D @ (E @ x)).tolist() == x


def test_make_identity_autoencoder_rejects_bottleneck():
    with pytest.raises(ValueError, match=r"^the identity needs m >= d; got m=1 and d=2$"):
        make_identity_autoencoder_matrices(2, 1)


@given(seed_strategy, st.integers(1, 3), st.integers(1, 3))
def test_conditional_mean_matches_one_hot_least_squares(seed, d, m):
    rng = np.random.default_rng(seed)
    x, z = rng.standard_normal((12, d)), rng.integers(0, 2, (12, m))
    one_hot_codes = np.eye(2**m)[z @ 2 ** np.arange(m)]
    assert conditional_mean(x, z) == pytest.approx(
        one_hot_codes @ np.linalg.lstsq(one_hot_codes, x)[0]
    )


def test_conditional_mean_is_exact_for_fractions():
    conditional_means = conditional_mean(TRAINING, [[0], [0], [0], [1], [1]])
    assert conditional_means[0].tolist() == [Fraction(-1, 2), Fraction(5, 12)]
    assert conditional_means[-1].tolist() == [Fraction(3, 4), Fraction(5, 8)]


def test_conditional_mean_rejects_length_mismatch():
    with pytest.raises(ValueError, match=r"^each point needs one code; got 5 points and 2 codes$"):
        conditional_mean(TRAINING, [[0], [1]])


@pytest.mark.parametrize(
    "noise_distribution", [stats.norm(0, 0.3), stats.uniform(-1, 2), stats.expon(-3, 3)]
)
def test_noise_floor_matches_quadrature(noise_distribution):
    assert noise_floor(noise_distribution.std()) == pytest.approx(
        noise_distribution.expect(lambda noise_value: np.mean([0, noise_value**2]))
    )


def test_noise_floor_is_exact_for_fractions():
    assert noise_floor(Fraction(1, 10)) == Fraction(1, 200)
