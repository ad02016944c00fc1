"""The figure of the front page: PCA on five points of a parabola."""

from matplotlib.figure import Figure

from aebook.figures.marks import (
    draw_data_points_and_curve,
    draw_reference_curve,
    mark,
    residuals,
)
from aebook.figures.style import BACKGROUND, PCA, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_parabola_and_pca_projections(x: Array, projections: Array, parabola: Array) -> Figure:
    """Plot the points ``x``, their ``projections`` on PCA's line, and the ``parabola``.

    Each array has one point of the plane per row.
    """
    figure, ax = canvas(height=3.0)
    draw_reference_curve(ax, parabola)
    pca_line_endpoints = projections[[0, -1]].astype(float)
    ax.axline(*pca_line_endpoints, color=PCA)
    residuals(ax, x, projections)
    mark(ax, projections, "s", PCA, markerfacecolor=BACKGROUND)
    draw_data_points_and_curve(ax, x)
    label_style = {"xytext": (0, 9), "textcoords": "offset points", "ha": "center"}
    ax.annotate("the best straight line", pca_line_endpoints.mean(axis=0), color=PCA, **label_style)
    return figure
