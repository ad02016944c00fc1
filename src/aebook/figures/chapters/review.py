"""The figure of the review problems: training on data with tied eigenvalues."""

from matplotlib.figure import Figure

from aebook.figures.marks import mark, residuals
from aebook.figures.style import AUTOENCODER, BACKGROUND, DATA, canvas, styled
from aebook.theory.arrays import Array


@styled
def plot_projections_and_learned_directions(
    x: Array, direction: Array, projections: Array, learned_directions: Array
) -> Figure:
    """Plot ``x``, (n, 2), projected on ``direction``, beside ``learned_directions``, (seeds, 2)."""
    figure, (projection_ax, directions_ax) = canvas(1, 2, height=3.1, sharex=True, sharey=True)
    projection_ax.axline((0, 0), tuple(direction.astype(float)), color=AUTOENCODER)
    residuals(projection_ax, x, projections)
    mark(projection_ax, projections, "s", AUTOENCODER, markerfacecolor=BACKGROUND)
    for learned_direction in learned_directions:
        directions_ax.axline((0, 0), tuple(learned_direction), color=AUTOENCODER, linewidth=1.1)
    titles = "The run in the problem", f"{len(learned_directions)} random initialisations"
    for ax, title in zip((projection_ax, directions_ax), titles, strict=True):
        mark(ax, x, "o", DATA)
        ax.set(title=title, xlabel="x₁", aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    projection_ax.set(ylabel="x₂", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    return figure
