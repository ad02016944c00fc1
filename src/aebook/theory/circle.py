"""Encodes the unit circle in one dimension, where a continuous encoder cannot be injective."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from aebook.theory.arrays import Array, as_points

TWO_PI = 2 * np.pi


def angle_to_point(angle: Array) -> Array:
    """Return the points (cos, sin) of ``angle``, along a new last axis."""
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def find_antipodal_collision_angle(encode: Callable[[Array], Array]) -> float:
    """Return an angle in [0, π] whose point has the same code as its antipode.

    ``encode`` is continuous, from shape (n, 2) to shape (n, 1).

    >>> round(find_antipodal_collision_angle(lambda x: x[:, :1]) / np.pi, 9)
    0.5
    """

    def compute_antipodal_code_difference(angle: float) -> float:
        if angle == np.pi:  # sin π rounds, and the sign must flip
            return -compute_antipodal_code_difference(0.0)
        x = angle_to_point(np.array(angle))
        codes = np.asarray(encode(np.stack([x, -x])))
        if codes.shape != (2, 1):
            raise ValueError(f"expected (2, 1) codes; got {codes.shape}")
        return codes[0, 0] - codes[1, 0]

    return brentq(
        compute_antipodal_code_difference, 0, np.pi, xtol=1e-14, maxiter=3000
    )  # multiple roots converge slowly


@dataclass(frozen=True)
class SeamAutoencoder:
    """The code is the angle, except on a final arc of ``width`` radians, where it returns to 0.

    >>> SeamAutoencoder(np.pi / 4).mean_sse
    0.25
    """

    width: float

    def __post_init__(self) -> None:
        if not 0 < self.width < TWO_PI:
            raise ValueError(f"width must be an angle between 0 and 2π; got {self.width}")

    def encode(self, x: Array) -> Array:
        """Return the codes, shape (n, 1), of points ``x``, shape (n, 2)."""
        x = as_points(x).astype(float)
        if x.shape[1] != 2:
            raise ValueError(f"the circle lies in the plane; got points of dimension {x.shape[1]}")
        angle = np.arctan2(x[:, 1:], x[:, :1]) % TWO_PI
        seam_start = TWO_PI - self.width
        return np.interp(angle, [0, seam_start, TWO_PI], [0, seam_start, 0])

    def decode(self, z: Array) -> Array:
        """Return the points, shape (n, 2), at the angles ``z``, shape (n, 1)."""
        return angle_to_point(z[:, 0])

    def reconstruct(self, x: Array) -> Array:
        """Encode, then decode."""
        return self.decode(self.encode(x))

    @property
    def mean_sse(self) -> float:
        """The expected SSE of a point drawn uniformly from the circle."""
        return self.width / np.pi

    def compute_seam_miss_probability(self, n: int) -> float:
        """Return the probability that ``n`` independent uniform points all miss the seam."""
        return (1 - self.width / TWO_PI) ** n
