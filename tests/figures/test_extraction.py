"""Recorded marks detect a visible change in every kind of plot, and tolerate rounding."""

import json

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Ellipse

from aebook.evidence.record.comparator import diff_marks
from aebook.figures import display
from aebook.figures.explorable import Explorable, Slider, written
from aebook.figures.style import AUTOENCODER, PCA, canvas

RANDOM_MATRIX = np.random.default_rng(0).uniform(0.1, 0.9, (60, 60))
GRID_COORDINATES = np.linspace(0, 1, 20)
SURFACE_HEIGHTS = np.add.outer(GRID_COORDINATES**2, GRID_COORDINATES) / 2


def draw_3d_scatter_and_line(ax, plot_data):
    ax = ax.figure.add_subplot(projection="3d")
    ax.scatter(*plot_data[:3], c=plot_data[3])
    ax.plot(*plot_data[4:7])


def draw_thumbnail(ax, plot_data):
    ax.add_artist(AnnotationBbox(OffsetImage(plot_data[:8, :8]), (0.5, 0.5)))


DRAW_FUNCTIONS_BY_PLOT_KIND = {
    "line": lambda ax, x: ax.plot(x[0], x[1]),
    "log": lambda ax, x: ax.loglog(x[0], x[1]),
    "codes": lambda ax, x: ax.scatter(*x.reshape(2, -1), c=np.arange(1800) % 10, cmap="tab10"),
    "sizes": lambda ax, x: ax.scatter(GRID_COORDINATES, GRID_COORDINATES, s=900 * x[0, :20]),
    "bars": lambda ax, x: ax.bar([*"abc"], x[0, :3], yerr=x[1, :3] / 9),
    "band": lambda ax, x: ax.fill_between(GRID_COORDINATES, x[0, :20], 1),
    "stairs": lambda ax, x: ax.stairs(x[0]),
    "image": lambda ax, x: ax.figure.colorbar(ax.imshow(x, vmin=0, vmax=1)),
    "colour image": lambda ax, x: ax.imshow(x.reshape(30, 40, 3)),
    "mesh": lambda ax, x: ax.pcolormesh(x, vmin=0, vmax=1),
    "contours": lambda ax, x: ax.contour(
        GRID_COORDINATES, GRID_COORDINATES, SURFACE_HEIGHTS * x[0, 0], [0.1, 0.2]
    ),
    "filled contours": lambda ax, x: ax.contourf(
        GRID_COORDINATES, GRID_COORDINATES, SURFACE_HEIGHTS * x[0, 0], [0, 0.1, 0.2]
    ),
    "arrows": lambda ax, x: ax.quiver(
        GRID_COORDINATES, GRID_COORDINATES, x[0, :20], x[1, :20], scale=3
    ),
    "segments": lambda ax, x: ax.add_collection(LineCollection(x[0].reshape(-1, 2, 2))),
    "ellipse": lambda ax, x: ax.add_patch(Ellipse((0.5, 0.5), x[0, 0], x[0, 1])),
    "pointer": lambda ax, x: ax.annotate("here", x[0, :2], (0.1, 0.1), arrowprops={}),
    "label": lambda ax, x: ax.annotate("here", x[0, :2], (4, 4), textcoords="offset points"),
    "inset": lambda ax, x: ax.inset_axes((0.5, 0.5, 0.4, 0.4)).plot(x[0]),
    "3d": draw_3d_scatter_and_line,
    "thumbnail": draw_thumbnail,
}


def draw_and_capture_marks(draw, *args, drift=0, **kwargs):
    """Return the marks that `show` emits for `draw(ax, *args, **kwargs)`."""
    figure, ax = canvas(height=2, width=2)
    figure.set_layout_engine("none")
    draw_result = draw(ax, *args, **kwargs)
    emitted_payloads = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(display, "emit_payload", lambda payload, _: emitted_payloads.append(payload))
        display.show(
            "fig", draw_result if isinstance(draw_result, Explorable) else figure, drift=drift
        )
    return json.loads(json.dumps(emitted_payloads[0]["marks"], allow_nan=False))


def list_mark_differences(published_marks, rebuilt_marks):
    return list(diff_marks(published_marks, rebuilt_marks))


@pytest.mark.parametrize("plot_kind", DRAW_FUNCTIONS_BY_PLOT_KIND)
def test_extract_marks_tolerates_rounding_and_detects_other_data(plot_kind):
    draw = DRAW_FUNCTIONS_BY_PLOT_KIND[plot_kind]
    published_marks = draw_and_capture_marks(draw, RANDOM_MATRIX)
    noise = np.random.default_rng(1).normal(0, 1e-4, RANDOM_MATRIX.shape)
    assert not list_mark_differences(
        published_marks, draw_and_capture_marks(draw, RANDOM_MATRIX + noise)
    )
    assert list_mark_differences(published_marks, draw_and_capture_marks(draw, 1 - RANDOM_MATRIX))


def test_extract_marks_records_annotation_position():
    marks = draw_and_capture_marks(
        lambda ax: ax.annotate("x", (0.25, 0.75), (0, 0), textcoords="offset points")
    )
    assert marks[-1]["places"]["steps"] == [50, 150]


def draw_line_with_labels_and_legend(
    ax, x="width", y="height", colour=PCA, title="loss 0.175", top=1, dashes="-"
):
    ax.plot([0, 1], [0, 0.5], color=colour, linestyle=dashes, label="PCA")
    ax.set(xlabel=x, ylabel=y, title=title, ylim=(0, top))
    ax.legend()


@pytest.mark.parametrize(
    ("changed_kwargs", "expected_message"),
    [
        ({"x": "height", "y": "width"}, "panel 1 x axis: published 'width', rebuilt 'height'"),
        ({"colour": AUTOENCODER}, "panel 1 line: published '#d55e00"),
        ({"dashes": "--"}, "panel 1 legend: published"),
        ({"title": "loss 0.177"}, "panel 1 title: published 'loss 0.175'"),
        ({"top": 2}, "panel 1 y axis: published [0.0, 1.0], rebuilt [0.0, 2.0]"),
    ],
)
def test_extract_marks_records_text_styles_and_limits(changed_kwargs, expected_message):
    differences = diff_marks(
        draw_and_capture_marks(draw_line_with_labels_and_legend),
        draw_and_capture_marks(draw_line_with_labels_and_legend, **changed_kwargs),
    )
    assert any(difference.startswith(expected_message) for difference in differences)


def test_show_records_and_bounds_declared_drift():
    def draw_point(ax, x):
        ax.plot([x], [0.5], "o", scalex=False, scaley=False)

    marks_without_drift, marks_with_drift = (
        draw_and_capture_marks(draw_point, 0.5),
        draw_and_capture_marks(draw_point, 0.5, drift=0.02),
    )
    assert list_mark_differences(marks_without_drift, draw_and_capture_marks(draw_point, 0.515))
    assert not list_mark_differences(
        marks_with_drift, draw_and_capture_marks(draw_point, 0.515, drift=0.02)
    )
    assert list_mark_differences(
        marks_with_drift, draw_and_capture_marks(draw_point, 0.53, drift=0.02)
    )
    assert list_mark_differences(marks_without_drift, marks_with_drift) == ["figure: drift added"]
    with pytest.raises(ValueError, match="drift must be from 0"):
        draw_and_capture_marks(draw_point, 0.5, drift=0.2)


def draw_explorable(ax, last_x=0.9, last_error=0.175, last_shade=1.0):
    explorable = Explorable(ax.figure, Slider("k", [*"abc"], 0), hint="Slide.")
    explorable.imshow(ax, np.array([0, 0.5, last_shade])[:, None, None] * np.ones((4, 4)))
    explorable.mark(ax, [[[0, 0]], [[1, 1]], [[last_x, 2]]], "o", PCA, fit=False)
    explorable.read_out("error", written(np.array([0.5, 0.3, last_error]), ".4f"))
    return explorable


@pytest.mark.parametrize(
    ("changed_kwargs", "expected_message"),
    [
        ({"last_error": 0.425}, "read-out: frame 2: published '0.1750', rebuilt '0.4250'"),
        ({"last_x": 1.9}, "moving mark 2: 1 of 3 points moved; point 2, 0 by 25.0% of an axis"),
        ({"last_shade": 0.8}, "moving mark 1: 16 of 48 shades moved"),
    ],
)
def test_extract_frame_marks_covers_frames_beyond_the_first(changed_kwargs, expected_message):
    published_marks, rebuilt_marks = (
        draw_and_capture_marks(draw_explorable),
        draw_and_capture_marks(draw_explorable, **changed_kwargs),
    )
    (difference,) = diff_marks(published_marks, rebuilt_marks)
    assert difference.startswith(expected_message)


def test_diff_marks_allows_near_ties_in_the_drift_fraction_of_frames():
    def draw_class_switch_explorable(ax, boundary_frame):
        explorable = Explorable(ax.figure, Slider("z", [*map(str, range(200))], 0), hint="Slide.")
        is_before_boundary = np.arange(200) < boundary_frame
        explorable.mark(
            ax, np.where(is_before_boundary, 0.2, 0.8)[:, None, None] * [1, 1], "o", PCA
        )
        explorable.read_out("nearest", np.where(is_before_boundary, "shirt", "coat"))
        return explorable

    marks_without_drift = draw_and_capture_marks(draw_class_switch_explorable, 100)
    assert (
        len(
            list_mark_differences(
                marks_without_drift, draw_and_capture_marks(draw_class_switch_explorable, 104)
            )
        )
        == 2
    )
    marks_with_drift = draw_and_capture_marks(draw_class_switch_explorable, 100, drift=0.03)
    assert not list_mark_differences(
        marks_with_drift, draw_and_capture_marks(draw_class_switch_explorable, 104, drift=0.03)
    )
    assert (
        len(
            list_mark_differences(
                marks_with_drift,
                draw_and_capture_marks(draw_class_switch_explorable, 110, drift=0.03),
            )
        )
        == 2
    )
