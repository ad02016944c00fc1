"""The book's palette and Matplotlib style. A colour has the same meaning in every figure."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

# The hues are from the Okabe–Ito palette, which is safe for common colour blindness.
FOREGROUND = "#222832"  # text, axes and, dashed, theoretical predictions
DATA = FOREGROUND  # training data
PCA = "#d55e00"
AUTOENCODER = "#0072b2"
VARIANT = "#3fa7dc"  # a second autoencoder beside the first
HELD_OUT = "#009e73"
CORRUPTED = "#c4649b"
MUTED = "#7d8590"  # reference curves, residuals and trivial baselines
FAINT = "#d9dde3"  # grids and shaded regions
BACKGROUND = "#fffffe"  # not pure white, so that the dark theme does not replace image pixels

DARK_COLOURS = {
    FOREGROUND: "#e3e7ed",
    PCA: "#ff8f40",
    AUTOENCODER: "#4da3ff",
    VARIANT: "#a8e0ff",
    HELD_OUT: "#2fd0a0",
    CORRUPTED: "#f09cc8",
    MUTED: "#98a1ad",
    FAINT: "#39414d",
    BACKGROUND: "#14181e",
}

THEORY_LINE_STYLE: dict[str, Any] = {"color": FOREGROUND, "linestyle": "--", "linewidth": 1.2}
FIGURE_WIDTH = 6.4  # inches: the width of the text column

RC_PARAMS: dict[str, Any] = {
    "font.size": 10.5,
    "axes.titlesize": 10.5,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color=['{AUTOENCODER}'])",
    "lines.linewidth": 1.8,
    "image.cmap": "gray_r",
    "grid.color": FAINT,
    "figure.facecolor": BACKGROUND,
    "axes.facecolor": BACKGROUND,
    "svg.hashsalt": "aebook",  # gives the same ids in every build
    "text.color": FOREGROUND,
    "axes.edgecolor": FOREGROUND,
    "axes.labelcolor": FOREGROUND,
    "xtick.color": FOREGROUND,
    "ytick.color": FOREGROUND,
    "patch.edgecolor": FOREGROUND,
}


def styled[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Decorate ``draw`` to run under the book's ``rcParams``, and then restore the caller's."""

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.style.context(["default", RC_PARAMS]):
            return draw(*args, **kwargs)

    return wrapper


def canvas(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float = 3.2,
    width: float = FIGURE_WIDTH,
    **options: Any,
) -> tuple[Figure, Any]:
    """Return a figure, sized in inches, and its axes. ``options`` go to ``Figure.subplots``."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


@styled
def render_svg(figure: Figure) -> str:
    """Return ``figure`` as reproducible SVG, without a timestamp."""
    svg_buffer = io.StringIO()
    figure.savefig(svg_buffer, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return svg_buffer.getvalue()


def apply_dark_theme(svg: str) -> str:
    """Replace each palette colour in ``svg`` by its counterpart in the dark theme."""
    for light_colour, dark_colour in DARK_COLOURS.items():
        svg = svg.replace(light_colour, dark_colour)
    return svg
