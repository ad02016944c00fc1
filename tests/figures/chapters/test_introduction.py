import numpy as np

from aebook.data.points import TRAINING
from aebook.figures.chapters.introduction import plot_parabola_and_pca_projections

POINTS_A, POINTS_B = np.random.default_rng(0).uniform(size=(2, 5, 2))


def test_plot_puzzle_joins_each_point_to_its_projection(has_lines_with_points):
    (ax,) = plot_parabola_and_pca_projections(TRAINING, POINTS_A, POINTS_B).axes
    assert has_lines_with_points(
        ax, TRAINING, POINTS_A, POINTS_B, *zip(TRAINING, POINTS_A, strict=True)
    )
