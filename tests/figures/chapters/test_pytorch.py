import numpy as np

from aebook.figures.chapters.pytorch import (
    plot_batch_losses_and_lower_bounds,
    plot_learning_curves,
)


def test_plot_learning_curves_draws_each_seed_and_both_baselines():
    (ax,) = plot_learning_curves(np.array([[3.0, 2], [4, 1]]), 5, 1.5).axes
    assert [list(line.get_ydata()) for line in ax.lines] == [[3, 2], [4, 1], [5, 5], [1.5, 1.5]]
    assert list(ax.lines[0].get_xdata()) == [1, 2]


def test_plot_loss_symptoms_draws_lower_bound_only_if_given():
    losses = np.array([3.0, 2])
    bounded_ax, unbounded_ax = plot_batch_losses_and_lower_bounds(
        {"bounded": (losses, 1), "unbounded": (losses, None)}
    ).axes
    assert [line.get_ydata()[0] for line in bounded_ax.lines] == [3, 0, 1]
    assert [line.get_ydata()[0] for line in unbounded_ax.lines] == [3, 0]
