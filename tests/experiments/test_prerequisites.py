import numpy as np
from numpy.testing import assert_allclose

from aebook.experiments.prerequisites import bind_centred_svd_symbols


def test_make_svd_instance_centres_points():
    values_by_symbol = bind_centred_svd_symbols(np.array([[0.0, 1], [4, 1]]))
    assert_allclose(values_by_symbol["X"], [[-2, 0], [2, 0]])
    assert_allclose(values_by_symbol["Sigma"], np.diag([np.sqrt(8), 0]), atol=1e-12)
