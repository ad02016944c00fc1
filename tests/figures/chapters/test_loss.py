import numpy as np

from aebook.data.points import HELD_OUT, TRAINING
from aebook.figures.chapters.loss import (
    NoiseSweep,
    plot_conditional_means,
    plot_noise_floor,
    plot_two_interpolating_decoder_curves,
)

POINTS_A, POINTS_B, POINTS_C = np.random.default_rng(0).uniform(size=(3, 5, 2))


def test_plot_conditional_means_joins_each_point_to_its_mean(has_lines_with_points):
    (ax,) = plot_conditional_means(TRAINING, POINTS_A, POINTS_B).axes
    assert has_lines_with_points(
        ax, TRAINING, POINTS_A, POINTS_B, *zip(TRAINING, POINTS_A, strict=True)
    )


def test_plot_noise_floor_shows_every_run_at_its_noise_level(has_lines_with_points):
    noise_sweep = NoiseSweep(
        np.array([0.1, 0.2]),
        np.stack([POINTS_C, POINTS_A]),
        np.stack([POINTS_C, POINTS_B]),
        [5, 6],
        [7, 8],
    )
    data_ax, mse_ax = plot_noise_floor(noise_sweep, 1, {0.1: [1, 2], 0.2: [3, 4]}).figure.axes
    assert has_lines_with_points(data_ax, POINTS_A, POINTS_B)
    assert data_ax.get_title().endswith("σ = 0.20")
    assert has_lines_with_points(mse_ax, [[0.1, 1], [0.1, 2], [0.2, 3], [0.2, 4]])
    assert has_lines_with_points(mse_ax, [[0.2, 6]], [[0.1, 7], [0.2, 8]])


def test_plot_noise_floor_reads_out_four_significant_digits():
    test_mse, noise_floors = np.array([0.00020312, 0.081249]), np.array([0.0002, 0.08])
    noise_sweep = NoiseSweep(
        np.array([0.02, 0.4]),
        np.stack([POINTS_C, POINTS_A]),
        np.stack([POINTS_C, POINTS_B]),
        test_mse,
        noise_floors,
    )
    frame_marks_text = str(
        list(plot_noise_floor(noise_sweep, 0, {0.02: [1, 2]}).extract_frame_marks())
    )
    for expected_readout in ["0.0002031", "0.0002000", "0.08125", "0.08000"]:
        assert expected_readout in frame_marks_text


def test_plot_wavy_decoder_draws_both_curves_and_both_splits(has_lines_with_points):
    (ax,) = plot_two_interpolating_decoder_curves(TRAINING, HELD_OUT, POINTS_A, POINTS_B).axes
    assert has_lines_with_points(ax, TRAINING, HELD_OUT, POINTS_A, POINTS_B)
