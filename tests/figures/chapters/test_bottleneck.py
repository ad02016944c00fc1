import numpy as np

from aebook.figures.chapters.bottleneck import (
    CodeScaleSweep,
    plot_codes_before_and_after_swirl,
    plot_equivalent_codes_and_outputs,
)

POINTS_A, POINTS_B, POINTS_C = np.random.default_rng(0).uniform(size=(3, 5, 2))


def test_plot_recodings_draws_each_code_and_its_reconstructions(has_lines_with_points):
    codes_by_label = {
        "p": POINTS_A[:, :1],
        "q": np.stack([POINTS_A, POINTS_B])[..., :1],
        "r": POINTS_C[:, :1],
    }
    scale_sweep = CodeScaleSweep(np.array([-1, 3]), np.ones((2, 3)), np.zeros(2))
    code_ax, reconstruction_ax = plot_equivalent_codes_and_outputs(
        codes_by_label, [POINTS_A, np.stack([POINTS_C, POINTS_B]), POINTS_C], scale_sweep, 1
    ).figure.axes
    assert [label.get_text() for label in code_ax.get_yticklabels()] == list(codes_by_label)
    assert code_ax.get_title().endswith("k = 3")
    assert has_lines_with_points(code_ax, [[z, 1] for z in POINTS_B[:, 0]])
    assert has_lines_with_points(reconstruction_ax, POINTS_A, POINTS_B, POINTS_C)


def test_plot_swirl_keeps_each_point_in_its_class(has_lines_with_points):
    has_filled_marker = np.array([True, False, True, False, False])
    original_ax, swirled_ax = plot_codes_before_and_after_swirl(
        POINTS_A, POINTS_B, has_filled_marker
    ).axes
    assert has_lines_with_points(
        original_ax, POINTS_A[has_filled_marker], POINTS_A[~has_filled_marker]
    )
    assert has_lines_with_points(
        swirled_ax, POINTS_B[has_filled_marker], POINTS_B[~has_filled_marker]
    )
