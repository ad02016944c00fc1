"""SVG elements for the animated artists of an explorable, in the coordinates of its figure."""

import io
from base64 import b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform
from PIL import Image

from aebook.figures.style import apply_dark_theme
from aebook.theory.arrays import Array

Box = list[float]  # x, y, width and height, in points


class Layer(NamedTuple):
    """An SVG element, and the value of one of its attributes in each frame."""

    svg: str
    attribute: str
    frames: list[str]


def make_line_layer(
    line: Line2D, frames: Array, clip_box: Box, to_svg: Transform, element_id: str
) -> Layer:
    """Return a path through ``frames``, clipped to ``clip_box``, with ids from ``element_id``."""
    stroke_colour = (
        "none" if line.get_linestyle() == "None" else _format_themed_colour(line.get_color())
    )
    css_style = f"fill:none;stroke:{stroke_colour};stroke-width:{line.get_linewidth():g}"
    svg = f'<clipPath id="{element_id}-clip"><rect {_format_box_attributes(clip_box)}/></clipPath>'
    if line.get_marker() != "None":
        svg += _format_svg_marker_element(line, element_id)
        css_style += f";marker:url(#{element_id})"
    svg += f'<path class="moving" style="{css_style}" clip-path="url(#{element_id}-clip)"/>'
    svg_points = (line.get_transform() + to_svg).transform(np.reshape(frames, (-1, 2)))
    return Layer(
        svg, "d", [_format_path_data(frame) for frame in svg_points.reshape(np.shape(frames))]
    )


def make_text_layer(text: Text, frames: Sequence[str], to_svg: Transform) -> Layer:
    """Return a text element whose content is ``frames``."""
    x, y = (text.get_transform() + to_svg).transform(text.get_position())
    text_anchor = {"left": "start", "center": "middle", "right": "end"}[
        text.get_horizontalalignment()
    ]
    svg = (
        f'<text class="moving" x="{x:.1f}" y="{y:.1f}" text-anchor="{text_anchor}" '
        f'font-size="{text.get_fontsize()}" '
        f'style="fill:{_format_themed_colour(text.get_color())}"/>'
    )
    return Layer(svg, "text", list(frames))


def make_sprite_sheet_layer(frames: Array, box: Box) -> Layer:
    """Return the images ``frames`` as one sprite sheet, with a ``viewBox`` for each."""
    frame_count, height, width = np.shape(frames)
    # 32 grey levels look the same as 256, in half the bytes.
    grey_levels = 255 - np.round(np.clip(frames, 0, 1) * 31) * 255 // 31
    png_buffer = io.BytesIO()
    Image.fromarray(grey_levels.astype(np.uint8).reshape(-1, width)).save(png_buffer, "png")
    svg = (
        f'<svg class="moving" {_format_box_attributes(box)}>'
        f'<image width="{width}" height="{frame_count * height}" '
        f'href="data:image/png;base64,{b64encode(png_buffer.getvalue()).decode()}"/></svg>'
    )
    return Layer(svg, "viewBox", [f"0 {i * height} {width} {height}" for i in range(frame_count)])


def _format_svg_marker_element(line: Line2D, element_id: str) -> str:
    marker_style = MarkerStyle(line.get_marker())
    # Curves are flattened at ten times their size, so that circles stay round.
    enlarged_size = 10 * line.get_markersize()
    transform = marker_style.get_transform() + Affine2D().scale(enlarged_size, -enlarged_size)
    polygons = marker_style.get_path().to_polygons(transform, closed_only=False)
    path_data = "".join(_format_path_data(np.divide(polygon, 10), 2) for polygon in polygons)
    if marker_style.is_filled():
        path_data += "Z"
    fill_colour = _format_themed_colour(line.get_markerfacecolor())
    stroke_colour = _format_themed_colour(line.get_markeredgecolor())
    return (
        f'<marker id="{element_id}" markerUnits="userSpaceOnUse" overflow="visible">'
        f'<path d="{path_data}" style="fill:{fill_colour};stroke:{stroke_colour};'
        f'stroke-width:{line.get_markeredgewidth():g}"/></marker>'
    )


def _format_path_data(points: Array, decimals: int = 1) -> str:
    """Return SVG path data through ``points``, shape (n, 2), broken at each non-finite one."""
    path_commands, command_prefix = [], "M"
    for x, y in points.round(decimals).tolist():
        if abs(x + y) < np.inf:
            path_commands.append(f"{command_prefix}{x:zg} {y:zg}")
            command_prefix = " "
        else:
            command_prefix = "M"
    return "".join(path_commands)


def _format_box_attributes(box: Box) -> str:
    return 'x="{}" y="{}" width="{}" height="{}"'.format(*box)


def _format_themed_colour(colour: Any) -> str:
    if colour == "none":
        return "none"
    return f"light-dark({to_hex(colour)},{apply_dark_theme(to_hex(colour))})"
