import numpy as np

from aebook.data.points import TRAINING
from aebook.figures.chapters.autoencoder import plot_computation_graph, plot_training_progress

POINTS_A, POINTS_B, POINTS_C = np.random.default_rng(0).uniform(size=(3, 5, 2))


def test_plot_computation_graph_draws_outgoing_edges():
    (ax,) = plot_computation_graph().axes
    positions_by_label = {text.get_text(): text.get_position() for text in ax.texts}
    arrow_tails = [text.get_position() for text in ax.texts if hasattr(text, "arrow_patch")]
    assert [
        arrow_tails.count(positions_by_label[node_label]) for node_label in ("x₁", "x₂", "z")
    ] == [1, 0, 2]


def test_plot_training_progress_shows_first_last_and_selected_step(has_lines_with_points):
    frame_steps, decoder_curves, losses = (
        np.array([0, 7, 1000]),
        np.stack([POINTS_A, POINTS_B, POINTS_C]),
        1 / np.arange(1, 1002),
    )
    explorable = plot_training_progress(
        TRAINING, frame_steps, 1, decoder_curves, decoder_curves + 1, losses
    )
    curve_ax, loss_ax = explorable.figure.axes
    assert [text.get_text() for text in curve_ax.get_legend().texts] == ["step 0", "step 1,000"]
    assert curve_ax.get_title() == "At step 7"
    assert has_lines_with_points(curve_ax, TRAINING, POINTS_A, POINTS_B, POINTS_C, POINTS_B + 1)
    assert has_lines_with_points(loss_ax, np.c_[0:1001, losses], [[7, 1 / 8]])
