"""A serpentine (space-filling) curve, whose scalar code approximates any point of a rectangle."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from aebook.theory.arrays import Array, as_points

#: The heights between which each tooth runs.
MIN_HEIGHT, MAX_HEIGHT = -0.5, 1.5


@dataclass(frozen=True)
class Serpentine:
    """One tooth up the middle of each of ``teeth`` equal strips of [−1, 1], joined end to end.

    The code is the distance along the curve, from the foot of the first tooth.

    >>> Serpentine(2).reconstruct([[0.9, 1.0]]).tolist()
    [[0.5, 1.0]]
    """

    teeth: int

    def __post_init__(self) -> None:
        if self.teeth < 1 or self.teeth % 1:
            raise ValueError(f"a serpentine has a whole, positive number of teeth: {self.teeth}")

    @property
    def corners(self) -> Array:
        """The ends of the teeth in order along the curve, shape (2·teeth, 2)."""
        strip_centres = (2 * np.arange(self.teeth) + 1) / self.teeth - 1
        corner_heights = np.resize([MIN_HEIGHT, MAX_HEIGHT, MAX_HEIGHT, MIN_HEIGHT], 2 * self.teeth)
        return np.column_stack([strip_centres.repeat(2), corner_heights])

    def encode(self, x: Array) -> Array:
        """Return the codes, (n, 1), of the nearest points on a tooth to ``x``, shape (n, 2)."""
        x = as_points(x).astype(float)
        if x.shape[1] != 2:
            raise ValueError(f"the curve lies in the plane; got points of dimension {x.shape[1]}")
        tooth_index = np.floor((x[:, :1] + 1) * self.teeth / 2).clip(0, self.teeth - 1)
        height = x[:, 1:].clip(MIN_HEIGHT, MAX_HEIGHT)
        distance_on_tooth = np.where(tooth_index % 2, MAX_HEIGHT - height, height - MIN_HEIGHT)
        return tooth_index * (MAX_HEIGHT - MIN_HEIGHT + 2 / self.teeth) + distance_on_tooth

    def decode(self, z: Array) -> Array:
        """Return the points, shape (n, 2), at the arc lengths ``z``, shape (n, 1)."""
        segment_lengths = np.linalg.norm(np.diff(self.corners, axis=0), axis=1)
        corner_arc_lengths = np.cumulative_sum(segment_lengths, include_initial=True)
        return np.hstack(
            [
                np.interp(z, corner_arc_lengths, corner_coordinates)
                for corner_coordinates in self.corners.T
            ]
        )

    def reconstruct(self, x: Array) -> Array:
        """Encode, then decode."""
        return self.decode(self.encode(x))

    @property
    def mse(self) -> Fraction:
        """The expected MSE per coordinate, if x₁ is uniform on [−1, 1] and the teeth span x₂."""
        return Fraction(1, 6 * self.teeth**2)
