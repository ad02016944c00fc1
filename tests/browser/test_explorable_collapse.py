"""The β slider collapses the axes that the theorem predicts, computed without the package."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aebook.data.real import fashion


def test_collapse_figure_matches_reverse_water_filling(site, open_page):
    component_variances = np.linalg.eigvalsh(np.cov(fashion().x.training.T, bias=True))[::-1]
    figure = open_page((site / "book" / "collapse.html").as_uri()).locator("#fig-rising-water")
    slider, active_axis_counts, seen_view_boxes = figure.get_by_role("slider"), [], set()
    for slider_value, beta in enumerate([*2.0 ** np.arange(-4, 10), 784]):
        slider.fill(str(slider_value))
        assert float(slider.get_attribute("aria-valuetext")) == beta
        tau, active_axis_count, displayed_rate, displayed_distortion = map(
            float, figure.locator("output b").all_text_contents()
        )
        active_variances = component_variances[component_variances > beta / 2]
        assert (tau, active_axis_count) == (beta / 2, len(active_variances))
        assert displayed_rate == pytest.approx(np.log(active_variances / tau).sum() / 2, abs=0.051)
        assert displayed_distortion == pytest.approx(
            component_variances.sum() - (active_variances - tau).sum(), abs=0.051
        )

        bar_end_ys, water_level_ys = (
            np.array(re.findall(r"-?[\d.]+", path.get_attribute("d") or ""), float)[1::2]
            for path in figure.locator("path.moving").all()
        )
        bar_bottoms, bar_tops = bar_end_ys[::2], bar_end_ys[1::2]
        assert len(bar_bottoms) == min(active_axis_count, 60)
        if (
            active_axis_count
        ):  # each bar starts at the water level, with a length proportional to its rate
            rates_per_axis = np.log(active_variances[:60] / tau)
            assert_allclose(bar_bottoms, water_level_ys[0], atol=0.11)
            assert_allclose(
                bar_bottoms - bar_tops,
                rates_per_axis * (bar_bottoms[0] - bar_tops[0]) / rates_per_axis[0],
                atol=0.25,
            )
        active_axis_counts.append(active_axis_count)
        seen_view_boxes.add(figure.locator("svg.moving").get_attribute("viewBox"))
    assert (active_axis_counts[4], active_axis_counts[-1], len(seen_view_boxes)) == (13, 0, 15)
