import numpy as np

from aebook.figures.chapters.counterexamples import plot_decoder_tilt_against_feature_scale


def test_plot_tilt_against_scale_draws_a_step_function_at_the_critical_scale():
    (ax,) = plot_decoder_tilt_against_feature_scale(
        np.array([1, 3]), np.array([[0, 1], [89, 90]]), 2
    ).axes
    points_by_label = {line.get_label(): line.get_xydata().tolist() for line in ax.lines}
    assert points_by_label["predicted"] == [[1, 0], [2, 0], [2, 90], [3, 90]]
    assert points_by_label["trained"] == [[1, 0], [1, 1], [3, 89], [3, 90]]
