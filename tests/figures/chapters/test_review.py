import numpy as np

from aebook.data.points import CROSS
from aebook.figures.chapters.review import plot_projections_and_learned_directions

POINTS_A, POINTS_B = np.random.default_rng(0).uniform(size=(2, 5, 2))


def test_plot_tied_directions_draws_one_line_per_seed(has_lines_with_points):
    projection_ax, directions_ax = plot_projections_and_learned_directions(
        CROSS, POINTS_A[0], POINTS_A[:4], POINTS_B
    ).axes
    assert has_lines_with_points(projection_ax, CROSS, POINTS_A[:4])
    assert [line.get_xy2() for line in directions_ax.lines[:-1]] == list(map(tuple, POINTS_B))
    assert directions_ax.get_title() == "5 random initialisations"
