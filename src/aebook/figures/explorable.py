"""Interactive figures.

An explorable is a figure in which some artists have a frame for every setting of its sliders. The
static figure shows the initial setting, in print and in notebooks. On the site, a script redraws
the animated artists over it, and only selects among the frames that are computed here.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform

from aebook.evidence.record.marks import MAX_FRAMES_ARRAY_SIZE, Mark, pack_array
from aebook.figures import svg_layers
from aebook.figures.extraction import clip_to_axes_with_margin, to_axes_fractions
from aebook.figures.marks import POINT_STYLE
from aebook.theory.arrays import Array


class Slider(NamedTuple):
    """A control: its label, the text at each of its stops, and the index of its initial stop."""

    label: str
    stops: Sequence[str]
    start: int


def written(values: Array, spec: str) -> list[str]:
    """Format numbers, shape (k,), or points, shape (k, d), for a slider or a readout.

    >>> written(np.array([[-1, -0.001]]), ".1f")
    ['(−1.0, 0.0)']
    """
    if np.ndim(values) > 1:
        return [f"({', '.join(written(row, spec))})" for row in values]
    return [format(float(value), f"z{spec}").replace("-", "−") for value in values]


def format_loss(loss: float) -> str:
    """Format ``loss`` to three digits, or as a bound where the digits would be rounding error.

    >>> format_loss(0.0123), format_loss(1.234e-7), format_loss(1e-31)
    ('0.0123', '1.23 × 10⁻⁷', 'below 10⁻²⁰')
    """
    if loss < 1e-20:
        return "below 10⁻²⁰"
    mantissa, _, exponent = f"{loss:#.3g}".partition("e")
    if not exponent:
        return mantissa
    to_superscript = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return f"{mantissa} × 10{str(int(exponent)).translate(to_superscript)}"


def strokes(*ends: Array) -> Array:
    """Join corresponding ``ends``, each of shape (..., n, 2), into n segments separated by NaN."""
    broadcast_endpoints = np.broadcast_arrays(
        *(np.asarray(end, dtype=float) for end in ends), np.nan
    )
    segments = np.stack(broadcast_endpoints, axis=-2)
    return segments.reshape(*segments.shape[:-3], -1, 2)


class Explorable:
    """A figure with sliders. Every method takes one frame for each setting of the sliders.

    With two sliders, the frames are in one list, and the second slider changes fastest. ``hint``
    says what to try. It is shown under the sliders, and so only where they work.
    """

    def __init__(self, figure: Figure, *sliders: Slider, hint: str) -> None:
        self.figure, self.sliders, self.hint = figure, sliders, hint
        stop_counts = [len(slider.stops) for slider in sliders]
        self.frame_count = int(np.prod(stop_counts))
        self.start_index = int(
            np.ravel_multi_index([slider.start for slider in sliders], stop_counts)
        )
        self.readouts: dict[str, Sequence[str]] = {}
        self._frames_by_artist: dict[Artist, Any] = {}
        self._pointer_targets: dict[Axes, Sequence[Array]] = {}
        self._draggable_axes: set[Axes] = set()

    def plot(self, ax: Axes, frames: Array, *, fit: bool = True, **style: Any) -> None:
        """Draw a solid line or markers, shape (frames, n, 2). NaN breaks the line.

        With ``fit``, the limits of ``ax`` grow to contain every frame.
        """
        frames = np.asarray(frames, dtype=float)
        self._check_frame_count(frames)
        self._register_artist_frames(
            ax.add_artist(Line2D(*frames[self.start_index].T, **style)), frames
        )
        if fit:
            ax.update_datalim(frames.reshape(-1, 2))
            ax.autoscale_view()

    def mark(self, ax: Axes, frames: Array, marker: str, colour: str, **options: Any) -> None:
        """Draw points, shape (frames, n, 2), above any curve."""
        self.plot(ax, frames, marker=marker, color=colour, **(POINT_STYLE | options))

    def write(self, text: Text, frames: Sequence[str]) -> None:
        """Animate the content of ``text``, which is a title or a baseline-aligned label."""
        self._check_frame_count(frames)
        text.set_text(frames[self.start_index])
        self._register_artist_frames(text, frames)

    def imshow(self, ax: Axes, frames: Array) -> None:
        """Fill ``ax`` with an image, shape (frames, rows, columns), from 0 (white) to 1."""
        self._check_frame_count(frames)
        image_artist = ax.imshow(frames[self.start_index], vmin=0, vmax=1, interpolation="none")
        self._register_artist_frames(image_artist, frames)

    def read_out(self, label: str, frames: Sequence[str]) -> None:
        """Show a result under the sliders, where screen readers announce it."""
        self._check_frame_count(frames)
        self.readouts[label] = frames

    def point(self, ax: Axes, *places: Array) -> None:
        """Let a pointer on ``ax`` move each slider to the stop whose position is nearest.

        ``places`` has an array for each slider: shape (stops, 2), or several such concatenated.
        An array of shape (stops,) lies along x for the first slider, and along y for the second.
        """
        self._pointer_targets[ax] = places

    def drag(self, ax: Axes, frames: Array) -> None:
        """Let a pointer drag the nearest of some points, shape (frames, n, 2), along its path.

        The figure must have one slider. A press without a drag changes nothing.
        """
        if len(self.sliders) != 1:
            raise ValueError(f"drag() moves one slider; got {len(self.sliders)}. Use point()")
        self._check_frame_count(frames)
        point_paths = np.swapaxes(frames, 0, 1)
        self._pointer_targets[ax] = [
            point_path for point_path in point_paths if np.ptp(point_path, axis=0).any()
        ]
        self._draggable_axes.add(ax)

    def export(self, name: str) -> dict[str, Any]:
        """Return the data for ``explorable.js``, in SVG coordinates. Render the figure first."""
        points_per_pixel = 72 / self.figure.dpi
        to_svg = (
            Affine2D()
            .scale(points_per_pixel, -points_per_pixel)
            .translate(0, 72 * self.figure.get_figheight())
        )
        exported_layers = [
            layer._asdict() | {"frames": _replace_repeated_frames_with_indices(layer.frames)}
            for layer in self._make_layers(name, to_svg)
        ]
        exported_readouts = [
            {
                "label": label,
                "first": readout_texts[self.start_index],
                "frames": _replace_repeated_frames_with_indices(readout_texts),
            }
            for label, readout_texts in self.readouts.items()
        ]
        pointer_areas = []
        for ax in self._pointer_targets:
            data_to_svg = ax.transData + to_svg
            target_positions = [
                data_to_svg.transform(target_points).round(2).tolist()
                for target_points in self._get_pointer_target_points(ax)
            ]
            axes_box, is_draggable = (
                _get_axes_box_in_svg_coordinates(ax, to_svg),
                ax in self._draggable_axes,
            )
            pointer_areas.append(
                {"box": axes_box, "places": target_positions, "handles": is_draggable}
            )
        return {
            "sliders": [slider._asdict() for slider in self.sliders],
            "readouts": exported_readouts,
            "layers": exported_layers,
            "pads": pointer_areas,
            "hint": self.hint,
        }

    def extract_frame_marks(self) -> Iterator[Mark]:
        """Yield the record's marks for the controls and for every frame."""
        yield {"mark": "hint", "words": self.hint}
        for slider in self.sliders:
            slider_description = f"{slider.label}: {' | '.join(slider.stops)}"
            yield {
                "mark": "slider",
                "words": slider_description,
                "style": f"starts at stop {slider.start}",
            }
        for label, readout_texts in self.readouts.items():
            yield {"mark": "read-out", "words": label, "frames": list(map(str, readout_texts))}
        for artist_number, (artist, frames) in enumerate(self._frames_by_artist.items(), 1):
            frame_mark: Mark = {"mark": f"moving mark {artist_number}"}
            if isinstance(artist, Text):
                frame_mark["frames"] = list(map(str, frames))
            elif isinstance(artist, Line2D) and artist.axes:
                frame_mark["places"] = _pack_points_as_axes_fractions(
                    artist.axes, artist.get_transform(), frames
                )
            else:
                frame_mark["shades"] = pack_array(
                    "shades", np.clip(frames, 0, 1), MAX_FRAMES_ARRAY_SIZE
                )
            yield frame_mark
        for ax in self._pointer_targets:
            for target_points in self._get_pointer_target_points(ax):
                yield {
                    "mark": "pointer",
                    "places": _pack_points_as_axes_fractions(ax, ax.transData, target_points),
                }

    def _check_frame_count(self, frames: Any) -> None:
        if len(frames) != self.frame_count:
            raise ValueError(
                f"the sliders have {self.frame_count} settings; got {len(frames)} frames"
            )

    def _register_artist_frames(self, artist: Artist, frames: Any) -> None:
        artist.set_gid(f"moving-{len(self._frames_by_artist)}")  # the site hides it by this id
        self._frames_by_artist[artist] = frames

    def _get_pointer_target_points(self, ax: Axes) -> Iterator[Array]:
        """Yield each slider's pointer targets on ``ax`` in data coordinates, shape (n, 2)."""
        for slider_index, stop_positions in enumerate(self._pointer_targets[ax]):
            target_points = stop_positions
            if np.ndim(stop_positions) == 1:
                target_points = np.tile(ax.viewLim.p1, (len(stop_positions), 1))
                target_points[:, slider_index] = stop_positions
            yield target_points

    def _make_layers(self, figure_name: str, to_svg: Transform) -> Iterator[svg_layers.Layer]:
        for axes_index, ax in enumerate(self.figure.axes):
            frames_by_artist = {
                animated_artist: artist_frames
                for animated_artist, artist_frames in self._frames_by_artist.items()
                if animated_artist.axes is ax
            }
            # Static points above an animated line are drawn again, or its layer would hide them.
            min_zorder = min((artist.get_zorder() for artist in frames_by_artist), default=np.inf)
            for line in ax.lines:
                if line.get_linestyle() == "None" and line.zorder > min_zorder:
                    frames_by_artist.setdefault(line, [line.get_xydata()])
            axes_box = _get_axes_box_in_svg_coordinates(ax, to_svg)
            layer_artists = [artist for artist in ax.get_children() if artist in frames_by_artist]
            for layer_index, artist in enumerate(sorted(layer_artists, key=Artist.get_zorder)):
                if isinstance(artist, Line2D):
                    element_id = f"{figure_name}-{axes_index}-{layer_index}"
                    yield svg_layers.make_line_layer(
                        artist, frames_by_artist[artist], axes_box, to_svg, element_id
                    )
                elif isinstance(artist, Text):
                    yield svg_layers.make_text_layer(artist, frames_by_artist[artist], to_svg)
                else:
                    yield svg_layers.make_sprite_sheet_layer(frames_by_artist[artist], axes_box)


def _pack_points_as_axes_fractions(ax: Any, transform: Transform, points: Array) -> dict[str, Any]:
    axes_fractions = clip_to_axes_with_margin(to_axes_fractions(ax, transform, points))
    return pack_array("places", axes_fractions, MAX_FRAMES_ARRAY_SIZE)


def _get_axes_box_in_svg_coordinates(ax: Axes, to_svg: Transform) -> svg_layers.Box:
    (left, bottom), (right, top) = to_svg.transform(ax.bbox.get_points())
    return np.round([left, top, right - left, bottom - top], 1).tolist()


def _replace_repeated_frames_with_indices(frames: Sequence[str]) -> list[str | int]:
    """Replace each repeated frame by the index of its first occurrence."""
    first_index_by_frame: dict[str, int] = {}
    frames_or_indices: list[str | int] = []
    for frame_index, frame in enumerate(frames):
        frames_or_indices.append(first_index_by_frame.get(frame, frame))
        first_index_by_frame.setdefault(frame, frame_index)
    return frames_or_indices
