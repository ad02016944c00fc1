"""The slider leads from two directions at a right angle to a regular pentagon."""

import re

import numpy as np
from numpy.testing import assert_allclose


def test_superposition_figure_goes_from_orthogonal_pair_to_pentagon(open_page, site):
    figure = open_page((site / "book" / "superposition.html").as_uri()).locator("#fig-pentagon")
    figure.scroll_into_view_if_needed()
    slider, feature_directions_by_frame = figure.get_by_role("slider"), []
    for slider_value in range(int(slider.get_attribute("max")) + 1):
        slider.fill(str(slider_value))
        path_coordinates = re.findall(
            r"-?[\d.]+", figure.locator("path.moving").first.get_attribute("d")
        )
        arrow_starts, arrow_ends = (np.array(path_coordinates, float).reshape(-1, 2, 2) @ [1, 1j]).T
        complex_directions = (arrow_ends - arrow_starts) / (arrow_ends - arrow_starts)[0]
        feature_directions_by_frame.append(complex_directions[abs(complex_directions) > 0.5])
        assert figure.locator("output b").text_content() == str(
            len(feature_directions_by_frame[-1])
        )
    assert_allclose(feature_directions_by_frame[0] ** 2, [1, -1], atol=0.1)
    assert_allclose(
        np.poly(feature_directions_by_frame[-1]), [1, 0, 0, 0, 0, -1], atol=0.15
    )  # the fifth roots of one
