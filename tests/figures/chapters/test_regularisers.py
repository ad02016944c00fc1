import numpy as np
from numpy.testing import assert_allclose

from aebook.figures.chapters import regularisers


def get_marker_points(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


def test_plot_contraction_gains_places_each_gain_at_its_variance():
    variances, gains = np.array([9.0, 4, 1]), np.arange(6.0).reshape(2, 3)
    (ax,) = regularisers.plot_contractive_gains_against_variance(
        np.arange(5), np.ones((5, 2)), variances, 0 * gains, gains, -gains
    ).axes
    assert_allclose(get_marker_points(ax, "o"), np.stack([[9, 4, 1, 9, 4, 1], range(6)], axis=1))


def test_plot_recovered_counts_places_each_seed_in_the_row_of_its_model():
    (ax,) = regularisers.plot_recovered_atom_counts(
        {("top-k", 4): [1, 2], ("L1", 8): [4, 3]}, 4
    ).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["top-k, m = 4", "L1, m = 8"]
    assert_allclose(get_marker_points(ax, "s").round(), [[1, 0], [2, 0]])
    assert_allclose(get_marker_points(ax, "o").round(), [[4, 1], [3, 1]])


def test_plot_pattern_rows_reshapes_vectors_to_squares():
    flattened_patterns = np.arange(8.0).reshape(2, 4)
    _, second_ax = regularisers.plot_vectors_as_image_rows(
        {"a": 0 * flattened_patterns, "b": flattened_patterns}
    ).axes
    assert_allclose(second_ax.images[1].get_array(), [[4, 5], [6, 7]])
