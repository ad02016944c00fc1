import numpy as np

from aebook.data.points import HELD_OUT, TRAINING
from aebook.figures.marks import draw_data_points_and_curve
from aebook.figures.style import canvas


def test_draw_data_plane_gives_curve_training_and_held_out_distinct_markers():
    curve_points = np.random.default_rng(0).uniform(size=(5, 2))
    _, ax = canvas()
    draw_data_points_and_curve(ax, TRAINING, HELD_OUT, curve_points, label="model")
    for line, expected_points in zip(ax.lines, [curve_points, TRAINING, HELD_OUT], strict=True):
        assert line.get_xydata().tolist() == expected_points.astype(float).tolist()
    markers_by_label = {line.get_label(): line.get_marker() for line in ax.lines}
    assert markers_by_label == {"model": "None", "training": "o", "held out": "D"}
    assert ax.get_aspect() == 1


def test_draw_data_plane_without_data_draws_nothing():
    _, ax = canvas()
    draw_data_points_and_curve(ax)
    assert not ax.lines
