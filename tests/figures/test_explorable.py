"""The exported frames of an explorable match what Matplotlib draws."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aebook.figures.explorable import Explorable, Slider, strokes
from aebook.figures.style import DARK_COLOURS, DATA, PCA, canvas, render_svg

POINT_FRAMES = np.random.default_rng(0).uniform(1, 9, size=(6, 4, 2))


def parse_path_points(path_data):
    return np.array(re.findall(r"-?[\d.]+", path_data), dtype=float).reshape(-1, 2)


def make_two_slider_explorable(first_slider_start, second_slider_start):
    figure, ax = canvas()
    return Explorable(
        figure,
        Slider("a", "xyz", first_slider_start),
        Slider("b", "pq", second_slider_start),
        hint="",
    ), ax


@pytest.mark.parametrize(
    ("first_slider_start", "second_slider_start", "frame_index"), [(0, 1, 1), (2, 0, 4)]
)
def test_export_uses_static_figure_coordinates(
    first_slider_start, second_slider_start, frame_index
):
    explorable, ax = make_two_slider_explorable(first_slider_start, second_slider_start)
    explorable.plot(ax, POINT_FRAMES, color=PCA)
    ax.set_yscale("log")
    static_path_data = re.search(
        r'id="moving-0">\s*<path d="([^"]*)"', render_svg(explorable.figure)
    )[1]
    (svg_layer,) = explorable.export("fig-a")["layers"]
    assert_allclose(
        parse_path_points(svg_layer["frames"][frame_index]),
        parse_path_points(static_path_data),
        atol=0.051,
    )
    assert f"light-dark({PCA},{DARK_COLOURS[PCA]})" in svg_layer["svg"]
    assert (
        ax.get_xlim()[0]
        < POINT_FRAMES[..., 0].min()
        < POINT_FRAMES[..., 0].max()
        < ax.get_xlim()[1]
    )


def test_export_redraws_static_points_above_animated_line():
    explorable, ax = make_two_slider_explorable(0, 0)
    ax.plot([1], [1], "o", color=DATA, zorder=3)
    ax.plot([1], [1], "o", color=DATA, zorder=1)
    explorable.plot(ax, POINT_FRAMES, color=PCA)
    assert [len(svg_layer["frames"]) for svg_layer in explorable.export("fig-a")["layers"]] == [
        6,
        1,
    ]


def test_export_deduplicates_frames():
    explorable, _ = make_two_slider_explorable(1, 0)
    explorable.read_out("letter", "aabcba")
    (readout,) = explorable.export("fig-a")["readouts"]
    assert readout == {"label": "letter", "first": "b", "frames": ["a", 0, "b", "c", 2, 0]}


def test_strokes_separates_segments_with_nan():
    nan_separator = [np.nan, np.nan]
    segments = strokes([[0, 0], [1, 1]], [[[2, 2], [3, 3]]])
    assert_array_equal(segments, [[[0, 0], [2, 2], nan_separator, [1, 1], [3, 3], nan_separator]])


def test_plot_rejects_wrong_frame_count():
    explorable, ax = make_two_slider_explorable(0, 0)
    with pytest.raises(ValueError, match="6 settings; got 5 frames"):
        explorable.plot(ax, POINT_FRAMES[:5])
