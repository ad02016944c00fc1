import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from aebook.data.points import on_parabola
from aebook.data.surfaces import sample_flat_torus
from aebook.evaluation.geometry import (
    compute_neighbour_distance_ratios,
    correlate_pairwise_distances,
    intrinsic_dimension,
    jacobians,
    neighbours_kept,
    path_lengths,
)
from aebook.nets.models import MLP

X = np.random.default_rng(0).standard_normal((60, 20))


@pytest.mark.parametrize("m", [1, 2, 5])
def test_intrinsic_dimension_recovers_torus_dimension(m):
    x = sample_flat_torus(20_000, m, np.random.default_rng(0))
    assert_allclose(intrinsic_dimension(x), m, rtol=0.04)


@pytest.mark.parametrize(("scale_factor", "coordinate_offset"), [(1, 0), (1e-9, 0), (1, 1e8)])
def test_compute_neighbour_distance_ratios_matches_brute_force_in_any_units(
    scale_factor, coordinate_offset
):
    _, nearest_distances, second_nearest_distances, *_ = np.sort(cdist(X, X)).T
    assert_allclose(
        compute_neighbour_distance_ratios(scale_factor * X + coordinate_offset),
        second_nearest_distances / nearest_distances,
        rtol=1e-6,
    )


def test_jacobians_match_autograd():
    model, x = MLP(3, 2, range(2)), X[:4, :3]
    for row, jacobian in zip(x, jacobians(model.codes, x).swapaxes(0, 1), strict=True):
        expected_jacobian = torch.func.jacrev(lambda x: model.encode(x[None])[:, 0])(
            torch.tensor(row)
        )
        assert_allclose(jacobian, expected_jacobian.detach(), atol=1e-9)


def test_path_lengths_are_invariant_to_recoding():
    t = np.linspace(-1, 1, 4001)[:, None]
    step_lengths = path_lengths(lambda z: on_parabola(z[:, 0]), t)
    recoded_lengths = path_lengths(lambda z: on_parabola(np.arcsinh(z[:, 0]) / 3), np.sinh(3 * t))
    assert_allclose([step_lengths.sum(), recoded_lengths.sum()], 2.957886, atol=2e-6)


def test_path_lengths_of_linear_decoder_are_euclidean():
    D, code_path = X[:2], X[2:8, :2]
    assert_allclose(
        path_lengths(lambda z: z @ D, code_path), cdist(code_path @ D, code_path @ D).diagonal(1)
    )


def test_neighbour_and_distance_preservation_match_brute_force():
    input_neighbours, code_neighbours = (np.argsort(cdist(x, x))[:, 1:6] for x in (X, X[:, :9]))
    shared_neighbour_counts = [
        len(set(input_indices) & set(code_indices))
        for input_indices, code_indices in zip(input_neighbours, code_neighbours, strict=True)
    ]
    assert_allclose(neighbours_kept(X, X[:, :9], k=5), np.mean(shared_neighbour_counts) / 5)
    assert_allclose(correlate_pairwise_distances(X, 3 * X[:, ::-1] + 1), 1)
    assert abs(correlate_pairwise_distances(X[:, :10], X[:, 10:])) < 0.2


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: intrinsic_dimension(np.r_[X, X[7:8]]), "row 7 has an exact duplicate"),
        (lambda: intrinsic_dimension(X[:2]), "2 neighbours for each of 2"),
        (lambda: intrinsic_dimension([[0, 0], [0, 1], [1, 0], [1, 1]]), "grid"),
        (lambda: neighbours_kept(X, X[1:]), "60 points and 59 codes"),
    ],
)
def test_geometry_functions_reject_invalid_input(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()
