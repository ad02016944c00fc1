import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.theory import losses
from aebook.theory.circle import (
    SeamAutoencoder,
    angle_to_point,
    find_antipodal_collision_angle,
)

CIRCLE_POINTS = angle_to_point(np.linspace(0, 2 * np.pi, 7201)[1::2])


def test_angle_to_point_runs_anticlockwise():
    assert angle_to_point(np.array([0, np.pi / 2])) == pytest.approx(np.eye(2))


@given(st.integers(0, 1000))
def test_find_antipodal_collision_solves_random_smooth_encoder(seed):
    hidden_weights, output_weights = np.random.default_rng(seed).normal(size=(2, 2, 8))

    def encode(x):
        return np.tanh(3 * x @ hidden_weights + output_weights[0]) @ output_weights[1:].T

    collision_angle = find_antipodal_collision_angle(encode)
    x = angle_to_point(np.array([collision_angle]))
    assert 0 <= collision_angle <= np.pi
    assert encode(x) == pytest.approx(encode(-x), abs=1e-11)


@pytest.mark.parametrize("first_coordinate_weight", [0, 1e-17, -1e-17])
def test_find_antipodal_collision_handles_interval_endpoint(first_coordinate_weight):
    collision_angle = find_antipodal_collision_angle(lambda x: x @ [[first_coordinate_weight], [1]])
    assert np.sin(collision_angle) == pytest.approx(0, abs=1e-12)


def test_find_antipodal_collision_rejects_vector_codes():
    with pytest.raises(ValueError, match=r"got \(2, 2\)"):
        find_antipodal_collision_angle(lambda x: x)


@pytest.mark.parametrize("seam_width_degrees", [1, 45, 180, 350])
def test_seam_mean_sse_matches_midpoint_rule(seam_width_degrees):
    seam_autoencoder = SeamAutoencoder(np.radians(seam_width_degrees))
    sse_by_point = losses.sse(CIRCLE_POINTS, seam_autoencoder.reconstruct(CIRCLE_POINTS))
    assert sse_by_point.mean() == pytest.approx(seam_autoencoder.mean_sse)
    assert np.mean(sse_by_point < 1e-20) ** 3 == pytest.approx(
        seam_autoencoder.compute_seam_miss_probability(3)
    )


def test_seam_midpoint_collides_with_antipode():
    seam_autoencoder = SeamAutoencoder(0.4)
    seam_midpoint = angle_to_point(np.array([-0.2]))
    assert find_antipodal_collision_angle(seam_autoencoder.encode) == pytest.approx(np.pi - 0.2)
    assert seam_autoencoder.encode(seam_midpoint).item() == pytest.approx(np.pi - 0.2)
    assert seam_autoencoder.reconstruct(seam_midpoint) == pytest.approx(-seam_midpoint)


@pytest.mark.parametrize("seam_width", [0, -1, 2 * np.pi, np.nan])
def test_seam_rejects_invalid_width(seam_width):
    with pytest.raises(ValueError, match="between 0 and 2π"):
        SeamAutoencoder(seam_width)


def test_seam_encode_rejects_other_dimensions():
    with pytest.raises(ValueError, match="dimension 3"):
        SeamAutoencoder(1).encode([[1, 2, 3]])


@pytest.mark.parametrize("root_exponent", [1 / 3, 2, 3, 5])
@pytest.mark.parametrize("root_angle", [0.3, 1, 2, 2.9])
def test_find_antipodal_collision_converges_for_steep_and_flat_roots(root_exponent, root_angle):
    def encode(x):
        signed_distance = x @ [[np.sin(root_angle)], [-np.cos(root_angle)]]
        return np.sign(signed_distance) * np.abs(signed_distance) ** root_exponent

    assert abs(find_antipodal_collision_angle(encode) - root_angle) < 2e-14
