import numpy as np
import pytest


def _has_lines_with_points(ax, *expected_point_arrays):
    """Return whether ``ax`` has a line through the points of each of ``expected_point_arrays``."""
    drawn_point_lists = [line.get_xydata().tolist() for line in ax.lines]
    return all(
        np.asarray(points, dtype=float).tolist() in drawn_point_lists
        for points in expected_point_arrays
    )


@pytest.fixture
def has_lines_with_points():
    return _has_lines_with_points
