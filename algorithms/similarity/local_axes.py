"""A local Cartesian frame, in which tracks can be compared in single precision.

Points are 3-D Cartesian positions in meters: geocentric on the Earth, or else (x, y, height) on a
plane.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import norm, normalize_vectors
from ..arrays.types import FloatArray, PointArray
from ..geometry.geodesy import MEAN_EARTH_RADIUS_M

_ORIGIN_SAMPLE_SIZE = 10_000
"""The maximum number of points whose median is the origin."""


@dataclass(frozen=True)
class LocalAxes:
    """An orthonormal frame with its origin among the data.

    Relative to a local origin, float32 coordinates are accurate to a few centimeters over a whole
    country.
    """

    origin: PointArray
    """Shape (3,)."""
    basis_vectors: PointArray
    """Shape (n_axes, 3). The first two are horizontal. Planar data without heights has no third."""

    @classmethod
    def from_points(cls, points: PointArray) -> LocalAxes:
        """Return a frame centered on the median of `points`, which has the shape (n_points, 3)."""
        sample = points[:: 1 + len(points) // _ORIGIN_SAMPLE_SIZE]
        origin = np.median(sample, axis=0) if len(points) else np.zeros(3)
        axis_count = 3 if points[:, 2].any() else 2
        basis_vectors = np.eye(3)[:axis_count]
        is_geocentric = axis_count == 3 and norm(origin) > MEAN_EARTH_RADIUS_M / 2
        if is_geocentric:
            vertical = normalize_vectors(origin)
            least_parallel_axis = basis_vectors[np.abs(origin).argmin()]
            horizontal = normalize_vectors(np.cross(least_parallel_axis, origin))
            basis_vectors = np.array([horizontal, np.cross(vertical, horizontal), vertical])
        return cls(origin, basis_vectors)

    def project_points(self, points: PointArray) -> FloatArray:
        """Return the float32 coordinates of `points` in meters, of shape (n_axes, n_points)."""
        coordinates = np.einsum("ij,nj->in", self.basis_vectors, points - self.origin)
        return coordinates.astype(np.float32, order="C")
