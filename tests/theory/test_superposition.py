from fractions import Fraction

import numpy as np
import pytest
from scipy.integrate import dblquad

from aebook.theory import superposition


def test_variance_and_opposite_cost_match_integrals():
    def compute_antipodal_sse(first_feature, second_feature):
        return (max(first_feature - second_feature, 0) - first_feature) ** 2 + (
            max(second_feature - first_feature, 0) - second_feature
        ) ** 2

    sse_if_both_active = (
        2 * dblquad(compute_antipodal_sse, 0, 1, 0, lambda first_feature: first_feature)[0]
    )
    active_values = (np.arange(1000) + 0.5) / 1000
    for activation_probability in (0.1, 0.5, 1):
        assert superposition.opposite_cost(activation_probability) == pytest.approx(
            activation_probability**2 * sse_if_both_active
        )
        feature_samples = np.append(
            active_values, np.zeros(round(1000 / activation_probability) - 1000)
        )
        assert superposition.variance(activation_probability) == pytest.approx(
            feature_samples.var(), abs=1e-6
        )
    break_even_probability = Fraction(4, 7)
    assert superposition.variance(break_even_probability) == superposition.opposite_cost(
        break_even_probability
    )


@pytest.mark.parametrize("d", [3, 5, 8])
def test_polygon_attains_welch_bound(d):
    polygon_vertices = superposition.polygon(d)
    assert polygon_vertices[0] + 1j * polygon_vertices[1] == pytest.approx(
        np.exp(2j * np.pi / d) ** np.arange(d)
    )
    assert superposition.overlap(
        np.stack([polygon_vertices, 2 * polygon_vertices])
    ) == pytest.approx([d**2 / 2, 8 * d**2])


def test_align_directions_is_invariant_to_rotation_and_reflection():
    rng = np.random.default_rng(0)
    for E in rng.standard_normal((20, 2, 5)):
        aligned_directions = superposition.rotate_and_reflect_to_canonical_form(E)
        assert aligned_directions.T @ aligned_directions == pytest.approx(E.T @ E)
        assert aligned_directions[:, 0] == pytest.approx([0, np.linalg.norm(E[:, 0])])
        for orthogonal_matrix in np.linalg.qr(rng.standard_normal((4, 2, 2))).Q:
            assert superposition.rotate_and_reflect_to_canonical_form(
                orthogonal_matrix @ E
            ) == pytest.approx(aligned_directions)
            assert superposition.rotate_and_reflect_to_canonical_form(
                orthogonal_matrix[::-1] @ E
            ) == pytest.approx(aligned_directions)


def test_align_directions_handles_antipodal_pair():
    E = np.array([[2.0, -2], [0, 0]])
    assert superposition.rotate_and_reflect_to_canonical_form(E).tolist() == [[0, 0], [2, -2]]
