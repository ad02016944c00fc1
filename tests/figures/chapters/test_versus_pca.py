import numpy as np

from aebook.figures.chapters import versus_pca


def get_points_by_label(lines):
    return {line.get_label(): line.get_xydata().tolist() for line in lines}


def test_plot_error_curves_places_each_error_at_its_code_size():
    panel_errors = np.array([9, 5, 3]), {2: [3, 4]}, {1: [2, 1]}
    ax, _ = versus_pca.plot_test_mse_against_code_size({"a": panel_errors, "b": panel_errors}).axes
    points_by_label = get_points_by_label(ax.lines)
    assert points_by_label["the mean"][0][1] == 9
    assert points_by_label["PCA"] == [[1, 5], [2, 3]]
    assert points_by_label["linear autoencoder"] == [[2, 3], [2, 4]]
    assert points_by_label["nonlinear autoencoder"] == [[1, 2], [1, 1]]


def test_plot_codes_by_seed_draws_each_code_as_its_label():
    codes = np.arange(12).reshape(2, 3, 2)
    ax = versus_pca.plot_codes_by_seed(codes, -codes, np.array([7, 7, 4])).axes[3]
    assert ax.get_title() == "nonlinear, seed 1"
    points_by_glyph = {line.get_marker()[-3]: line.get_xydata().tolist() for line in ax.lines}
    assert points_by_glyph == {"4": [[-10, -11]], "7": [[-6, -7], [-8, -9]]}


def test_plot_selection_history_places_each_candidate_at_its_steps():
    (ax,) = versus_pca.plot_candidate_validation_error_ratios(
        {"wide": {3: 0.5}, "random": {2: 0.4, 6: 0.1}}
    ).axes
    expected_points_by_label = {"wide": [[3, 0.5]], "deep: random": [[2, 0.4], [6, 0.1]]}
    assert get_points_by_label(ax.lines[1:]) == expected_points_by_label
