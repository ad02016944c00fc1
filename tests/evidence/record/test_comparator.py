"""The comparator tolerates rounding and detects visible changes, in marks and in SVG."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.evidence.record.comparator import FigureComparator, diff_marks
from aebook.evidence.record.marks import pack_array
from aebook.figures.explorable import Explorable, Slider
from aebook.figures.style import PCA, canvas, render_svg

TIME_GRID = np.linspace(0, 1, 400)
COMPARATOR = FigureComparator(width=460)


def is_position_change_reported(old_positions, new_positions):
    old_marks = [{"mark": "line", "places": pack_array("places", old_positions)}]
    new_marks = [{"mark": "line", "places": pack_array("places", new_positions)}]
    return any(diff_marks(json.loads(json.dumps(old_marks)), new_marks))


@given(st.integers(0, 2**32), st.sampled_from([1, 12, 13, 1000]))
def test_diff_marks_allows_half_per_cent_move_and_detects_one_per_cent_move(seed, point_count):
    rng = np.random.default_rng(seed)
    positions = rng.uniform(size=(point_count, 2))
    assert not is_position_change_reported(
        positions, positions + rng.uniform(-0.00499, 0.00499, positions.shape)
    )
    perturbed_positions = positions.copy()
    perturbed_positions[rng.integers(point_count), rng.integers(2)] += rng.choice([-0.0101, 0.0101])
    assert is_position_change_reported(positions, perturbed_positions)


@given(st.integers(0, 2**32))
def test_diff_marks_detects_one_moved_point_in_pooled_array(seed):
    rng = np.random.default_rng(seed)
    positions = rng.uniform(0, 0.8, size=(10_000, 2))
    assert len(json.dumps(pack_array("places", positions))) < 3000
    assert not is_position_change_reported(
        positions, positions + rng.normal(0, 0.001, positions.shape)
    )
    assert is_position_change_reported(positions, positions + 0.015)
    perturbed_positions = positions.copy()
    perturbed_positions[rng.integers(len(positions)), 0] += 0.07
    assert is_position_change_reported(positions, perturbed_positions)


def render_line_and_image_svg(ripple=0.0, shade_offset=0.0, label="time", opacity=1.0):
    figure, (line_ax, image_ax) = canvas(1, 2, height=2)
    line_ax.plot(TIME_GRID, np.sin(9 * TIME_GRID) + ripple * np.cos(60 * TIME_GRID), alpha=opacity)
    line_ax.set(xlabel=label, ylim=(-1.5, 1.5))
    image_ax.imshow(np.outer(TIME_GRID[::40], TIME_GRID[::40]) + shade_offset, vmin=0, vmax=1.5)
    return render_svg(figure)


@pytest.fixture(scope="module")
def baseline_svg():
    return render_line_and_image_svg()


def test_is_same_svg_tolerates_rounding(baseline_svg):
    rebuilt_svg = render_line_and_image_svg(ripple=0.004, shade_offset=0.004)
    assert rebuilt_svg.count("\nL ") != baseline_svg.count("\nL ")  # the line keeps other vertices
    assert COMPARATOR.is_same_svg(baseline_svg, rebuilt_svg)


@pytest.mark.parametrize(
    "changed_options", [{"ripple": 0.2}, {"shade_offset": 0.1}, {"label": "tine"}, {"opacity": 0}]
)
def test_is_same_svg_detects_visible_change(baseline_svg, changed_options):
    assert not COMPARATOR.is_same_svg(baseline_svg, render_line_and_image_svg(**changed_options))


def build_and_export_line_explorable(last_y=0.5, last_error="0.175", colour=PCA):
    figure, ax = canvas()
    explorable = Explorable(figure, Slider("k", ["a", "b"], 0), hint="Slide.")
    explorable.plot(ax, [[[0, 0], [1, 1]], [[0, 0], [1, last_y]]], color=colour)
    explorable.read_out("error", ["0.500", last_error])
    render_svg(figure)
    return explorable.export("fig")


@pytest.mark.parametrize(
    ("changed_options", "is_same"),
    [
        ({"last_y": 0.503, "last_error": "0.176"}, True),
        ({"last_y": 0.6}, False),
        ({"last_error": "0.185"}, False),
        ({"colour": "#000000"}, False),
    ],
)
def test_is_same_explorable_tolerates_only_rounding(changed_options, is_same):
    published_export, rebuilt_export = (
        build_and_export_line_explorable(),
        build_and_export_line_explorable(**changed_options),
    )
    assert COMPARATOR.is_same_explorable(published_export, rebuilt_export) == is_same


def test_comparator_rejects_malformed_input(baseline_svg):
    assert not COMPARATOR.is_same_svg(baseline_svg[:500], baseline_svg)
    assert not COMPARATOR.is_same_explorable(None, {"layers": []})
