"""``show``: emit a figure from a cell, for the page and for the record."""

from typing import Any

from matplotlib.figure import Figure

from aebook.evidence import places
from aebook.evidence.cells import emit_payload
from aebook.evidence.record.comparator import MAX_DRIFT
from aebook.figures.explorable import Explorable
from aebook.figures.extraction import extract_marks
from aebook.figures.style import apply_dark_theme, render_svg


def show(name: str, figure: Figure | Explorable, *, drift: float = 0) -> None:
    """Send ``figure`` to the ``{plot}`` block called ``name``. In Jupyter, display it.

    ``aebook verify`` lets a mark move by 0.5% of its axis. If a long training run moves marks
    further on another processor, give that fraction as ``drift``. The record shows it.
    """
    if not 0 <= drift <= MAX_DRIFT:
        raise ValueError(
            f"drift must be from 0 to {MAX_DRIFT}; got {drift}. If marks move further than "
            "that, plot a more stable quantity, such as a mean over seeds"
        )
    static_figure = figure if isinstance(figure, Figure) else figure.figure
    svg = render_svg(static_figure)
    marks = extract_marks(static_figure)
    if drift:
        marks[0]["drift"] = drift
    payload: dict[str, Any] = {"figure": name, "light": svg, "dark": apply_dark_theme(svg)}
    payload["marks"] = marks
    if not isinstance(figure, Figure):
        payload["explorable"] = figure.export(name)
        marks.extend(figure.extract_frame_marks())
    mime_bundle = {"image/svg+xml": svg}
    has_placeholder = places.update_placeholder(name, mime_bundle)
    emit_payload(payload, {} if has_placeholder else mime_bundle)
