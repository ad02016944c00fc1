"""The bit allocation figure agrees with scikit-learn's PCA and Max's quantiser table."""

import re

import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from aebook.data.real import fashion

#: The error reduction from each additional bit on a standard Gaussian, from Max (1960).
MARGINAL_ERROR_REDUCTIONS = -np.diff([1, 0.3634, 0.1175, 0.03454, 0.009497, 0.002499])


def test_bit_allocation_figure_maximises_error_reduction(open_page, site):
    x = fashion().x
    pca = PCA(svd_solver="covariance_eigh").fit(x.training)
    component_variances = pca.explained_variance_
    test_variances = np.square(pca.transform(x.test)).mean(axis=0) / x.test.shape[1]
    figure = open_page((site / "book" / "bits.html").as_uri()).locator("#fig-spend-bits")
    figure.scroll_into_view_if_needed()
    slider, seen_view_boxes = figure.get_by_role("slider"), set()
    for slider_value in "0257":
        slider.fill(slider_value)
        bit_budget = int(slider.get_attribute("aria-valuetext"))
        path_coordinates = re.findall(r"-?[\d.]+", figure.locator("path.moving").get_attribute("d"))
        _, bar_bottoms, _, bar_tops = np.array(path_coordinates, float).reshape(-1, 4).T
        bits_per_axis = np.round(
            (bar_bottoms - bar_tops) / (bar_bottoms - bar_tops)[bar_bottoms > bar_tops].min()
        ).astype(int)
        assert bits_per_axis.sum() == bit_budget

        # Within the range of the table, moving a bit to another axis would not reduce the error.
        last_bit_gains = [
            MARGINAL_ERROR_REDUCTIONS[bit_count - 1] * variance
            for bit_count, variance in zip(bits_per_axis, component_variances, strict=False)
            if 0 < bit_count <= 5
        ]
        next_bit_gains = [
            MARGINAL_ERROR_REDUCTIONS[bit_count] * variance
            for bit_count, variance in zip(bits_per_axis, component_variances, strict=False)
            if bit_count < 5
        ]
        assert max(next_bit_gains) < 1.001 * min(last_bit_gains)

        float32_error, int8_error, allocated_error = map(
            float, figure.locator("output b").all_text_contents()
        )
        assert_allclose(float32_error, test_variances[bit_budget // 32 :].sum(), atol=6e-5)
        assert_allclose(int8_error, test_variances[bit_budget // 8 :].sum(), atol=2e-4)
        assert (
            test_variances[np.count_nonzero(bits_per_axis) :].sum() < allocated_error < int8_error
        )
        seen_view_boxes.add(figure.locator("svg.moving").last.get_attribute("viewBox"))
    assert len(seen_view_boxes) == 4
