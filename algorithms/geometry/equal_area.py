"""The Lambert azimuthal equal-area projection, with a separate center for each object.

A `Space` is the Earth or a plane, and points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import divide_or_fill, dot, norm
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..parallel import fill_in_chunks
from .geodesy import MEAN_EARTH_RADIUS_M, Space, is_on_earth


@dataclass(frozen=True)
class EqualAreaProjections:
    """One Lambert azimuthal equal-area projection for each object."""

    space: Space
    """The surface that is projected."""
    center: PointArray
    """Shape (n_objects, 3): the center of each projection, on the surface."""
    east: PointArray
    """Shape (n_objects, 3): the unit vector of the projected x axis."""
    north: PointArray
    """Shape (n_objects, 3): the unit vector of the projected y axis."""
    up: PointArray
    """Shape (n_objects, 3): the unit normal of the surface at the center."""

    @classmethod
    def from_centers(cls, centers: PointArray, space: Space) -> EqualAreaProjections:
        """Create a projection around each of `centers`, after moving it to the surface of `space`."""
        centers = space.project_to_surface(centers)
        east, north = space.compute_east_north_axes(centers)
        return cls(space, centers, east, north, np.cross(east, north))

    def project_points(self, points: PointArray, object_index: IndexArray) -> FloatArray:
        """Return x and y in meters, of shape (n_points, 2), in the projections `object_index`.

        A projected point's distance from the origin equals its chord distance from the center.
        """

        def project_chunk(chunk: slice) -> FloatArray:
            center, *axes = (
                vectors.take(object_index[chunk], axis=0)
                for vectors in (self.center, self.east, self.north)
            )
            chord = points[chunk] - center
            tangent_xy = np.column_stack([dot(chord, axis) for axis in axes])
            return tangent_xy * divide_or_fill(norm(chord), norm(tangent_xy))[:, None]

        return fill_in_chunks(np.empty((len(points), 2)), project_chunk)

    def to_cartesian(self, xy: FloatArray, object_index: IndexArray) -> PointArray:
        """Return the surface points of `xy`, of shape (n_points, 2). This inverts `project_points`."""

        def invert_chunk(chunk: slice) -> PointArray:
            center, east, north, up = (
                vectors.take(object_index[chunk], axis=0)
                for vectors in (self.center, self.east, self.north, self.up)
            )
            x, y = xy[chunk].T
            chord_m = norm(xy[chunk])
            # The dip is the angle between the chord and the tangent plane at the center.
            sin_dip = np.minimum(chord_m / (2 * MEAN_EARTH_RADIUS_M), 1) * is_on_earth(self.space)
            cos_dip = np.sqrt(1 - sin_dip**2)
            tangent_offset = (x * cos_dip)[:, None] * east + (y * cos_dip)[:, None] * north
            return self.space.project_to_surface(
                center + tangent_offset - up * (sin_dip * chord_m)[:, None]
            )

        return fill_in_chunks(np.empty((len(xy), 3)), invert_chunk)
