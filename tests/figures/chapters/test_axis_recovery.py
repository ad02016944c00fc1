import numpy as np

from aebook.figures.chapters import axis_recovery


def test_plot_gain_shrinkage_draws_each_trained_gain_at_its_gamma():
    trained_gains, gamma_grid = np.arange(8).reshape(2, 2, 2), np.arange(4)
    figure = axis_recovery.plot_gains_against_weight_decay(
        gamma_grid, np.ones((4, 2)), np.array([1, 3]), trained_gains
    )
    (ax,) = figure.axes
    assert ax.lines[-1].get_xydata().tolist() == [[1, 1], [1, 3], [3, 5], [3, 7]]


def test_plot_decoder_columns_draws_columns_not_rows():
    decoder_matrices = np.array([[[1, 2], [3, 4]]])
    ax, _ = axis_recovery.plot_decoder_columns({"a": decoder_matrices, "b": decoder_matrices}).axes
    points_by_label = {line.get_label(): line.get_xydata().tolist() for line in ax.lines}
    assert (points_by_label["unit 1"], points_by_label["unit 2"]) == ([[1, 3]], [[2, 4]])
