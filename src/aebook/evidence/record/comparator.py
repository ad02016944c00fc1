"""Compare two versions of a figure, as the record's marks or as the site's SVG and frames.

Positions and colours may differ by one quantisation step, or by the figure's declared drift. In
the record, a change of up to one step therefore always passes, and one of two steps never does.
"""

import io
import re
import zlib
from base64 import b64decode
from collections.abc import Iterator
from difflib import SequenceMatcher
from math import ceil
from typing import Any
from xml.etree import ElementTree

import numpy as np

from aebook.evidence.record.marks import STEP_COUNTS, Mark, unpack_quantised_array
from aebook.evidence.rounding import (
    find_first_non_rounding_change_index,
    is_same_text_up_to_rounding,
)

#: The largest drift between processors that a figure may declare, as a fraction of an axis.
MAX_DRIFT = 0.05
MAX_COORDINATE = 2000  # points; anything further from the origin is off the page
COLOUR_PATTERN = re.compile(r"#([0-9a-f]{6})\b")
NUMBER_PATTERN = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
PNG_URL_PATTERN = re.compile(r"data:image/png;base64,([\w+/=\s]+)")
ID_HASH_PATTERN = re.compile(r"[0-9a-f]{10}\b")  # Matplotlib hashes coordinates into ids
MALFORMED_FILE_ERRORS = (ElementTree.ParseError, ValueError, LookupError, OSError, TypeError)


def diff_marks(published: list[Mark], rebuilt: list[Mark]) -> Iterator[str]:
    """Yield a message for each mark that differs visibly, or that only one figure has."""
    # The drift comes from the sources, so that an edited record cannot widen it.
    comparator = FigureComparator(drift=rebuilt[0].get("drift", 0))
    old_names, new_names = ([mark["mark"] for mark in marks] for marks in (published, rebuilt))
    matcher = SequenceMatcher(None, old_names, new_names, autojunk=False)
    for opcode, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if opcode != "equal":
            yield from (f"{name}: removed" for name in old_names[old_start:old_end])
            yield from (f"{name}: added" for name in new_names[new_start:new_end])
            continue
        for old_mark, new_mark in zip(
            published[old_start:old_end], rebuilt[new_start:new_end], strict=True
        ):
            for field in ("words", "style", "drift", "limits", "frames", *STEP_COUNTS):
                if message := comparator.describe_field_change(
                    field, old_mark.get(field), new_mark.get(field)
                ):
                    yield f"{new_mark['mark']}: {message}"


class FigureComparator:
    """The tolerances for a figure ``width`` points wide that may move by the fraction ``drift``."""

    def __init__(self, width: float = 1, drift: float = 0) -> None:
        self.drift = drift
        #: As fractions of an axis ("places") and of the colour scale ("shades").
        self.tolerances = {kind: max(drift, 1 / count) for kind, count in STEP_COUNTS.items()}
        self.max_distance = width * self.tolerances["places"]
        self.max_channel_error = 256 * self.tolerances["shades"]

    def describe_field_change(self, field: str, old: Any, new: Any) -> str | None:
        """Describe a visible change in one ``field`` of a mark, or return ``None``."""
        if old == new:
            return None
        if old is None or new is None:
            return f"{field} {'added' if old is None else 'removed'}"
        if field in STEP_COUNTS:
            return self._describe_packed_array_change(field, old, new)
        if field == "frames":
            if len(old) != len(new):
                return f"published {len(old)} frames, rebuilt {len(new)}"
            changed_frame_index = find_first_non_rounding_change_index(old, new, self.drift)
            if changed_frame_index is None:
                return None
            return (
                f"frame {changed_frame_index}: published {old[changed_frame_index]!r}, "
                f"rebuilt {new[changed_frame_index]!r}"
            )
        if field == "limits":
            limit_tolerance = abs(new[1] - new[0]) * self.tolerances["places"]
            is_same = all(
                new_limit - limit_tolerance <= old_limit <= new_limit + limit_tolerance
                for old_limit, new_limit in zip(old, new, strict=True)
            )
        elif field == "style":
            is_same = is_same_text_up_to_rounding(
                _remove_hex_colour_values(old), _remove_hex_colour_values(new)
            )
            is_same = is_same and self._are_colours_close(old, new)
        else:
            is_same = field == "words" and is_same_text_up_to_rounding(old, new)
        return None if is_same else f"published {old!r}, rebuilt {new!r}"

    def is_same_svg(self, old: str, new: str) -> bool:
        """Return whether two SVG documents look the same. A malformed one matches nothing."""
        try:
            return all(
                map(
                    self._is_same_element,
                    _parse_svg_with_sequential_ids(old),
                    _parse_svg_with_sequential_ids(new),
                    strict=True,
                )
            )
        except MALFORMED_FILE_ERRORS:
            return False

    def is_same_explorable(self, old: Any, new: Any) -> bool:
        """Return whether two results of ``Explorable.export``, or parts of them, look the same."""
        if old == new:
            return True
        try:
            if isinstance(new, float):
                return abs(old - new) <= self.max_distance
            if isinstance(new, list):
                return all(map(self.is_same_explorable, old, new, strict=True))
            if not isinstance(new, dict) or set(old) != set(new):
                return isinstance(new, str) and is_same_text_up_to_rounding(old, new)
            if "svg" in new and not self.is_same_svg(
                *(f"<g>{exported['svg']}</g>" for exported in (old, new))
            ):
                return False
            if "frames" in new and not self._is_same_animation(old, new):
                return False
            other_keys = new.keys() - {"frames", "svg"}
            return all(self.is_same_explorable(old[key], new[key]) for key in other_keys)
        except MALFORMED_FILE_ERRORS:
            return False

    def _describe_packed_array_change(
        self, kind: str, old: dict[str, Any], new: dict[str, Any]
    ) -> str | None:
        if old["shape"] != new["shape"] or old.get("pool") != new.get("pool"):
            return f"published {kind} of shape {old['shape']}, rebuilt {new['shape']}"
        try:
            step_differences = unpack_quantised_array(kind, new) - unpack_quantised_array(kind, old)
        except ValueError, OverflowError, zlib.error:
            return f"the published {kind} are damaged"
        step_differences = np.abs(
            (
                step_differences.view(np.int8)
                if step_differences.dtype == np.uint8
                else step_differences
            )
            * 1.0
        )
        max_step_difference = ceil(self.tolerances[kind] * STEP_COUNTS[kind])
        # In an array of frames, a near tie may go the other way in a few of them.
        max_moved_count = self.drift * step_differences.size if len(new["shape"]) > 2 else 0
        moved_count = np.sum(step_differences > max_step_difference)
        if moved_count <= max_moved_count:
            return None
        if "pool" in new:
            return (
                f"{kind} differ, in {moved_count} of {step_differences.size} "
                f"groups of {new['pool']}"
            )
        entry_noun, scale_label = "shade", "the scale"
        if kind == "places":
            entry_noun, scale_label, step_differences = (
                "point",
                "an axis",
                step_differences.max(axis=-1),
            )
        worst_index = ", ".join(
            map(str, np.unravel_index(step_differences.argmax(), step_differences.shape))
        )
        return (
            f"{np.sum(step_differences > max_step_difference)} of {step_differences.size} "
            f"{entry_noun}s moved; {entry_noun} {worst_index} "
            f"by {step_differences.max() / STEP_COUNTS[kind]:.1%} of {scale_label}"
        )

    def _is_same_animation(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        old_frames, new_frames = (
            _resolve_frame_references(old["frames"]),
            _resolve_frame_references(new["frames"]),
        )
        if new.get("attribute") != "d":
            return self.describe_field_change("frames", old_frames, new_frames) is None
        frame_pairs = zip(old_frames, new_frames, strict=True)
        moved_count = sum(
            not _do_texts_match_within_tolerance(old_path, new_path, self.max_distance)
            for old_path, new_path in frame_pairs
        )
        return moved_count <= self.drift * len(new_frames)

    def _is_same_element(self, old: ElementTree.Element, new: ElementTree.Element) -> bool:
        element_signatures = [
            (element.tag, len(element), element.text, element.tail, set(element.attrib))
            for element in (old, new)
        ]
        return element_signatures[0] == element_signatures[1] and all(
            self._is_same_attribute(name, old.attrib[name], new.attrib[name]) for name in new.attrib
        )

    def _is_same_attribute(self, name: str, old: str, new: str) -> bool:
        if old == new:
            return True
        if name == "d":
            return _compute_hausdorff_distance(old, new, self.max_distance / 2) <= self.max_distance
        if PNG_URL_PATTERN.fullmatch(old) and PNG_URL_PATTERN.fullmatch(new):
            return self._is_same_image(old, new)
        old_linear, new_linear = (re.sub(r"translate\([^)]*\)", "", text) for text in (old, new))
        is_translation = name == "transform" and old_linear == new_linear
        if is_translation or name in ("x", "y", "width", "height"):
            return _do_texts_match_within_tolerance(old, new, self.max_distance)
        return (
            name in ("style", "transform")
            and _do_texts_match_within_tolerance(
                _remove_hex_colour_values(old), _remove_hex_colour_values(new), atol=0.02, rtol=0.01
            )
            and self._are_colours_close(old, new)
        )

    def _are_colours_close(self, old_style: str, new_style: str) -> bool:
        """Compare, channel by channel, the hexadecimal colours in two style strings."""
        old_rgb, new_rgb = (
            bytes.fromhex("".join(COLOUR_PATTERN.findall(style)))
            for style in (old_style, new_style)
        )
        channel_differences = [
            abs(old_channel - new_channel)
            for old_channel, new_channel in zip(old_rgb, new_rgb, strict=False)
        ]
        return (
            len(old_rgb) == len(new_rgb)
            and max(channel_differences, default=0) <= self.max_channel_error
        )

    def _is_same_image(self, old_url: str, new_url: str) -> bool:
        from PIL import Image

        old_image, new_image = (
            Image.open(io.BytesIO(b64decode(url.split(",")[1]))) for url in (old_url, new_url)
        )
        if np.abs(np.subtract(old_image.size, new_image.size)).max() > 1:
            return False
        resized_old_image = old_image.resize(new_image.size, Image.Resampling.NEAREST)
        channel_differences = np.abs(
            np.array(resized_old_image.convert("RGBA"), float) - np.array(new_image.convert("RGBA"))
        )
        # Resampling can move the edge of a square by one pixel.
        return bool(np.mean(channel_differences.max(axis=-1) > self.max_channel_error) <= 0.01)


def _remove_hex_colour_values(style: str) -> str:
    return COLOUR_PATTERN.sub("#", style)


def _resolve_frame_references(frames: list[Any]) -> list[str]:
    """Replace each integer, which refers to an earlier frame, by that frame."""
    return [frames[frame] if isinstance(frame, int) else frame for frame in frames]


def _parse_and_clip_coordinates(numbers: list[str]) -> np.ndarray:
    return np.array(numbers, float).clip(-MAX_COORDINATE, MAX_COORDINATE)


def _do_texts_match_within_tolerance(old: str, new: str, atol: float, rtol: float = 0) -> bool:
    """Return whether two texts differ only in their numbers, and by at most the tolerances."""
    old_parts, new_parts = NUMBER_PATTERN.split(old), NUMBER_PATTERN.split(new)
    return old_parts[::2] == new_parts[::2] and np.allclose(
        _parse_and_clip_coordinates(old_parts[1::2]),
        _parse_and_clip_coordinates(new_parts[1::2]),
        rtol,
        atol,
    )


def _parse_svg_with_sequential_ids(svg: str) -> list[ElementTree.Element]:
    """Return the elements of ``svg``, with each hashed id replaced by its order of appearance."""
    index_by_hash: dict[str, str] = {}

    def replace_hash_with_index(match: re.Match[str]) -> str:
        return index_by_hash.setdefault(match[0], str(len(index_by_hash)))

    elements = list(ElementTree.fromstring(svg).iter())
    for element in elements:
        for key, value in element.attrib.items():
            if key in ("id", "clip-path") or (key.endswith("href") and value.startswith("#")):
                element.set(key, ID_HASH_PATTERN.sub(replace_hash_with_index, value))
    return elements


def _compute_hausdorff_distance(old_path: str, new_path: str, spacing: float) -> float:
    """Compare two SVG paths by shape, because rounding changes which vertices a line keeps."""
    from scipy.spatial import KDTree

    old_points, new_points = (
        _sample_points_along_svg_path(old_path, spacing),
        _sample_points_along_svg_path(new_path, spacing),
    )
    return max(
        KDTree(old_points).query(new_points)[0].max(), KDTree(new_points).query(old_points)[0].max()
    )


def _sample_points_along_svg_path(path_data: str, spacing: float) -> np.ndarray:
    """Return points, shape (n, 2), at most ``spacing`` apart along an SVG path."""
    from matplotlib.path import Path

    command_codes = {"M": Path.MOVETO, "L": Path.LINETO, "Q": Path.CURVE3, "C": Path.CURVE4}
    vertices, vertex_codes = [], []
    for command, arguments in re.findall(r"([A-Ya-y])([^A-Za-z]*)", path_data):
        points = _parse_and_clip_coordinates(NUMBER_PATTERN.findall(arguments)).reshape(-1, 2)
        vertices += list(points)
        vertex_codes += [command_codes[command]] * len(points)
    sampled_points = [np.array(vertices[:1])]
    for polyline in Path(np.array(vertices), vertex_codes).to_polygons(closed_only=False):
        x, y = np.transpose(polyline)
        arc_lengths = np.concatenate([[0], np.hypot(np.diff(x), np.diff(y)).cumsum()])
        sample_arc_lengths = np.concatenate([arc_lengths, np.arange(0, arc_lengths[-1], spacing)])
        sampled_points.append(
            np.column_stack(
                [np.interp(sample_arc_lengths, arc_lengths, coordinates) for coordinates in (x, y)]
            )
        )
    return np.concatenate(sampled_points)
