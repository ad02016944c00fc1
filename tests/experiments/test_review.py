import numpy as np
from numpy.testing import assert_allclose

from aebook.experiments.review import train_and_get_decoder_directions
from aebook.nets.models import Linear


def test_train_decoder_directions_finds_line_of_collinear_points():
    x = np.array([[0.6, -0.8], [-0.6, 0.8]])
    decoder_directions = train_and_get_decoder_directions(Linear(d=2, m=1, seeds=range(3)), x)
    assert_allclose(decoder_directions, [[0.6, -0.8]] * 3, atol=1e-6)
