"""Extract the record's marks from a Matplotlib figure: its text, styles and positions.

Nothing is read from the SVG, whose coordinates depend on the fonts and on the layout. The strings
that name marks and styles are record data, so rewording one changes every figure of the record.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.category import StrCategoryLocator
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure, FigureBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.spines import Spine
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Transform

from aebook.evidence.record.marks import MAX_UNCOMPRESSED_SIZE, Mark, pack_array
from aebook.figures.style import styled
from aebook.theory.arrays import Array

CONTOUR_GRID_SIZE = 12  # nodes on each side of the grid on which a contour's length is binned


class Shape(NamedTuple):
    """What one artist draws. ``positions`` are fractions of its axes, shape (n, 2)."""

    kind: str
    style: str
    positions: Array
    shades: Array | None = None
    text: str = ""


@styled
def extract_marks(figure: Figure) -> list[Mark]:
    """Return the marks of ``figure``. Render it first, which fixes its limits and colours."""
    size_description = "{:.1f} by {:.1f} inches".format(*figure.get_size_inches())
    return [
        {"mark": "figure", "style": size_description},
        *_extract_figure_marks(figure),
        *_extract_panel_marks(figure.axes, "panel "),
    ]


def to_axes_fractions(ax: Axes, transform: Transform, points: Any) -> Array:
    """Map ``points``, shape (..., 2), through ``transform`` to fractions of ``ax``."""
    points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)
    with np.errstate(all="ignore"):
        pixel_positions = transform.transform(points.reshape(-1, 2)).reshape(points.shape)
    return (pixel_positions - ax.bbox.p0) / ax.bbox.size


def clip_to_axes_with_margin(positions: Array) -> Array:
    """Clip ``positions`` outside the axes, less tightly where a few points set a line's slope."""
    clip_margin = 0.05 if positions.size > MAX_UNCOMPRESSED_SIZE else 10
    return np.clip(positions, -clip_margin, 1 + clip_margin)


def _extract_figure_marks(figure: FigureBase) -> Iterator[Mark]:
    for (
        text_artist
    ) in figure.texts:  # the layout engine positions these, so only the text is recorded
        yield {"mark": "figure text", "words": text_artist.get_text()}
    artists = [*figure.lines, *figure.patches, *figure.artists]
    yield from _extract_artist_marks(figure, "figure", artists)
    for legend in figure.legends:
        yield from _extract_legend_marks(legend, "figure")
    for subfigure in figure.subfigs:
        yield from _extract_figure_marks(subfigure)


def _extract_panel_marks(axes: Iterable[Any], name_prefix: str) -> Iterator[Mark]:
    visible_axes = [ax for ax in axes if ax.get_visible()]
    for panel_number, ax in enumerate(visible_axes, 1):
        panel_name = f"{name_prefix}{panel_number}"
        subplot_spec = ax.get_subplotspec()
        grid_description = (
            "{} by {}, cells {} to {}".format(*subplot_spec.get_geometry())
            if subplot_spec
            else "free"
        )
        yield {"mark": panel_name, "style": f"{grid_description}, aspect {ax.get_aspect()}"}
        for title_location in ("left", "center", "right"):
            if title := ax.get_title(title_location):
                yield {"mark": f"{panel_name} title", "words": title}
        is_3d = ax.name == "3d"  # its marks are recorded as projected
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis) if is_3d else (ax.xaxis, ax.yaxis):
            if (ax.axison or is_3d) and axis.get_visible():
                yield from _extract_axis_marks(axis, f"{panel_name} {axis.axis_name}")
        artists = [*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.artists, *ax.tables]
        yield from _extract_artist_marks(ax, panel_name, [*artists, *ax.texts])
        if legend := ax.get_legend():
            yield from _extract_legend_marks(legend, panel_name)
        yield from _extract_panel_marks(ax.child_axes, f"{panel_name}.")


def _extract_axis_marks(axis: Axis, mark_name_prefix: str) -> Iterator[Mark]:
    lower_limit, upper_limit = axis.get_transform().transform(axis.get_view_interval())
    decimal_count = 4 - int(np.log10(abs(upper_limit - lower_limit)))
    yield {
        "mark": f"{mark_name_prefix} axis",
        "words": axis.get_label_text(),
        "style": f"{axis.get_scale()}, {type(axis.get_major_formatter()).__name__}",
        "limits": [
            round(float(lower_limit), decimal_count),
            round(float(upper_limit), decimal_count),
        ],
    }
    # Automatic ticks are not recorded: a tiny change of the limits can make them jump.
    has_fixed_ticks = isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator)
    if has_fixed_ticks and len(axis.get_majorticklocs()):
        tick_fractions = (
            axis.get_transform().transform(axis.get_majorticklocs()) - lower_limit
        ) / (upper_limit - lower_limit)
        tick_positions = np.stack([tick_fractions, 0 * tick_fractions], axis=1)
        yield {
            "mark": f"{mark_name_prefix} ticks",
            "words": " | ".join(tick_label.get_text() for tick_label in axis.get_majorticklabels()),
            "places": pack_array("places", clip_to_axes_with_margin(tick_positions)),
        }


def _extract_legend_marks(legend: Legend, mark_name_prefix: str) -> Iterator[Mark]:
    if title := legend.get_title().get_text():
        yield {"mark": f"{mark_name_prefix} legend title", "words": title}
    for legend_handle, entry_text in zip(legend.legend_handles, legend.get_texts(), strict=False):
        yield {
            "mark": f"{mark_name_prefix} legend",
            "words": entry_text.get_text(),
            "style": _format_style(legend_handle),
        }


def _extract_artist_marks(ax: Any, mark_name_prefix: str, artists: list[Artist]) -> Iterator[Mark]:
    """Merge consecutive shapes of one style, such as the bars of a histogram, into one mark."""
    all_shapes = (shape for artist in artists for shape in _extract_shapes(ax, artist))
    for (shape_kind, style_description, text), shape_group in groupby(
        all_shapes, lambda s: (s.kind, s.style, s.text)
    ):
        shapes = list(shape_group)
        mark: Mark = {"mark": f"{mark_name_prefix} {shape_kind}"}
        if text:
            mark["words"] = text
        mark["style"] = style_description
        positions = np.concatenate([shape.positions for shape in shapes])
        mark["places"] = pack_array("places", clip_to_axes_with_margin(positions))
        if shades := [np.ravel(shape.shades) for shape in shapes if shape.shades is not None]:
            mark["shades"] = pack_array("shades", np.concatenate(shades))
        yield mark


def _extract_shapes(ax: Any, artist: Any) -> Iterator[Shape]:
    if not artist.get_visible() or isinstance(artist, Spine):
        return
    if isinstance(artist, Annotation):  # it was last positioned at the SVG's resolution
        artist.update_positions(RendererAgg(1, 1, ax.figure.dpi))
    style_description, transform = _format_style(artist), artist.get_transform()
    if isinstance(artist, Line2D):
        yield Shape(
            "line", style_description, to_axes_fractions(ax, transform, artist.get_xydata())
        )
    elif isinstance(artist, Text):
        text_position = to_axes_fractions(ax, transform, [artist.get_unitless_position()])
        yield Shape("text", style_description, text_position, text=artist.get_text())
        if isinstance(artist, Annotation) and artist.arrow_patch:
            yield from _extract_shapes(ax, artist.arrow_patch)
    elif isinstance(artist, Patch):
        vertices = _get_vertices(artist.get_path())
        yield Shape("patch", style_description, to_axes_fractions(ax, transform, vertices))
    elif isinstance(artist, Collection):
        yield from _extract_collection_shapes(ax, artist, style_description)
    elif hasattr(artist, "make_image"):
        corner_pixels = np.reshape(artist.get_window_extent().get_points(), (2, 2))
        if hasattr(artist, "get_extent"):
            corner_pixels = transform.transform(np.reshape(artist.get_extent(), (2, 2)).T)
        style_description += " {} by {}, from the {}".format(*artist.get_size(), artist.origin)
        yield Shape(
            "image",
            style_description,
            (corner_pixels - ax.bbox.p0) / ax.bbox.size,
            _get_normalised_colour_values(artist),
        )
    else:
        for child_artist in artist.get_children():
            yield from _extract_shapes(ax, child_artist)


def _extract_collection_shapes(
    ax: Axes, artist: Collection, style_description: str
) -> Iterator[Shape]:
    transform, shades = artist.get_transform(), _get_normalised_colour_values(artist)
    offset_fractions = to_axes_fractions(ax, artist.get_offset_transform(), artist.get_offsets())
    if isinstance(artist, PathCollection):
        vertex_counts = sorted({len(path) for path in artist.get_paths()})
        yield Shape(
            "points", f"{style_description} outline {vertex_counts}", offset_fractions, shades
        )
        radii_in_pixels = np.sqrt(artist.get_sizes()) / 2 * ax.figure.dpi / 72
        yield Shape("point sizes", "", radii_in_pixels[:, None] / ax.bbox.size)
    elif isinstance(artist, QuadMesh):
        mesh_corners = np.asarray(artist.get_coordinates())[[0, -1], [0, -1]]
        yield Shape(
            "mesh", style_description, to_axes_fractions(ax, transform, mesh_corners), shades
        )
    elif isinstance(artist, ContourSet):
        binned_lengths = [_bin_contour_length(ax, transform, path) for path in artist.get_paths()]
        yield Shape("contours", style_description, np.reshape(binned_lengths, (-1, 2)), shades)
    elif paths := artist.get_paths():
        outlines = [to_axes_fractions(ax, transform, _get_vertices(path)) for path in paths]
        if len(offset_fractions) > 1 or np.any(
            artist.get_offsets()
        ):  # arrows, each drawn from its offset
            outline_offsets = offset_fractions + ax.bbox.p0 / ax.bbox.size
            outlines = [
                outlines[i % len(outlines)] + outline_offset
                for i, outline_offset in enumerate(outline_offsets)
            ]
        yield Shape("shapes", style_description, np.concatenate(outlines), shades)


def _get_vertices(path: Path) -> Array:
    """Return the vertices of ``path``, without the unused one that closes each polygon."""
    vertices = np.asarray(path.vertices)
    return vertices if path.codes is None else vertices[np.asarray(path.codes) != Path.CLOSEPOLY]


def _bin_contour_length(ax: Axes, transform: Transform, path: Path) -> Array:
    """Bin a contour's length bilinearly on a grid, because rounding can change its vertices."""
    grid_nodes = np.linspace(0, 1, CONTOUR_GRID_SIZE)
    length_per_node = np.zeros((len(grid_nodes), len(grid_nodes)))
    for polyline in path.to_polygons(closed_only=False) if len(path) else []:
        vertex_fractions = to_axes_fractions(ax, transform, polyline)
        midpoints, segment_lengths = (
            (vertex_fractions[1:] + vertex_fractions[:-1]) / 2,
            np.hypot(*np.diff(vertex_fractions, axis=0).T),
        )
        bilinear_weights = np.maximum(
            1 - np.abs(midpoints[:, :, None] - grid_nodes) * (len(grid_nodes) - 1), 0
        )
        length_per_node += np.einsum(
            "s,si,sj->ij", segment_lengths, bilinear_weights[:, 0], bilinear_weights[:, 1]
        )
    return length_per_node


def _get_normalised_colour_values(artist: Any) -> Array | None:
    """Return the artist's normalised colour-map values, or its RGBA colours where they vary."""
    colour_map_values = artist.get_array()
    if colour_map_values is None:
        varying_colours = [
            rgba for rgba in _get_face_and_edge_colours(artist) if np.any(rgba != rgba[:1])
        ]
        return np.concatenate(varying_colours) if varying_colours else None
    if colour_map_values.ndim == 3:
        return artist.to_rgba(colour_map_values)
    normalised_values = artist.norm(colour_map_values)
    if normalised_values.dtype.kind != "f":  # some norms return an index into the colour map
        normalised_values = normalised_values / artist.get_cmap().N
    return np.clip(np.ma.filled(normalised_values, np.nan), 0, 1)


def _get_face_and_edge_colours(artist: Any) -> list[Array]:
    return [to_rgba_array(artist.get_facecolor()), to_rgba_array(artist.get_edgecolor())]


def _format_style(artist: Any) -> str:
    if isinstance(artist, Line2D):
        style_tokens = [to_hex(artist.get_color()), str(artist.get_linestyle())]
        style_tokens.append(f"{artist.get_linewidth():.2f}")
        if artist.get_drawstyle() != "default":
            style_tokens.append(artist.get_drawstyle())
        if (marker := artist.get_marker()) != "None":
            style_tokens.append(marker if isinstance(marker, str) else "shape")
            style_tokens.append(
                _summarise_colours_as_one_token(to_rgba_array(artist.get_markerfacecolor()))
            )
            style_tokens.append(f"{artist.get_markersize():.1f}")
    elif isinstance(artist, Text):
        style_tokens = [to_hex(artist.get_color())]
    elif hasattr(artist, "get_cmap") and artist.get_array() is not None:
        style_tokens = [
            to_hex(artist.get_cmap()(colour_map_position))
            for colour_map_position in (0.0, 0.5, 1.0)
        ]
    elif isinstance(artist, Patch | Collection):
        style_tokens = [
            _summarise_colours_as_one_token(rgba) for rgba in _get_face_and_edge_colours(artist)
        ]
    else:
        return ""
    if (alpha := artist.get_alpha()) is not None:
        style_tokens.append(f"alpha {np.mean(alpha):.2f}")
    return " ".join(style_tokens)


def _summarise_colours_as_one_token(rgba: Array) -> str:
    if not np.any(rgba[:, 3]):
        return "none"
    return "varied" if np.any(rgba != rgba[0]) else to_hex(tuple(rgba[0]))
