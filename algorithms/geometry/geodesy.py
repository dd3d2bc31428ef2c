"""The surfaces that tracks lie on: the WGS 84 ellipsoid and the plane.

Positions are converted to 3-D Cartesian points in meters, which on the ellipsoid are Earth-centered,
Earth-fixed (ECEF) coordinates. Straight lines, means and k-d trees then work everywhere, including
the antimeridian and the poles, with no map projection.
"""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from ..arrays.operations import divide_or_fill, dot, norm
from ..arrays.types import FloatArray, PointArray

EQUATORIAL_RADIUS_M = 6_378_137.0
"""The semi-major axis of the WGS 84 ellipsoid."""
MEAN_EARTH_RADIUS_M = 6_371_008.8
"""The mean of the ellipsoid's three semi-axes."""
_MEAN_EARTH_DIAMETER_M = 2 * MEAN_EARTH_RADIUS_M
_AXIS_RATIO_SQUARED = (1 - 1 / 298.257223563) ** 2
"""The square of the polar radius over the equatorial radius, from the WGS 84 flattening."""


class Space(Protocol):
    """A surface with 2-D coordinates, embedded in 3-D Cartesian space."""

    def embed(self, x: FloatArray, y: FloatArray) -> PointArray:
        """Convert the coordinates `x` and `y` to points, along a new last axis of length 3."""

    def coordinates(self, points: PointArray) -> tuple[FloatArray, FloatArray]:
        """Return the x and y coordinates of the surface below or above each of `points`."""

    def project_to_surface(self, points: PointArray) -> PointArray:
        """Return `points` moved onto the surface."""

    def distance(self, a: PointArray, b: PointArray) -> FloatArray:
        """Return the distance in meters along the surface between the points `a` and `b`."""

    def compute_east_north_axes(self, points: PointArray) -> tuple[PointArray, PointArray]:
        """Return the unit vectors toward the east and toward the north at each of `points`."""


def _compute_sin_cos(angle_deg: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the sine and cosine by the tangent half-angle formula, which is up to ten times as fast."""
    half_angle_tangent = np.tan(np.multiply(angle_deg, np.pi / 360))
    scale = 2 / (1 + half_angle_tangent * half_angle_tangent)
    return scale * half_angle_tangent, scale - 1


def to_unit_sphere(longitude_deg: FloatArray, latitude_deg: FloatArray) -> FloatArray:
    """Return the positions as unit vectors, of shape (3, n_positions)."""
    sin_latitude, cos_latitude = _compute_sin_cos(latitude_deg)
    sin_longitude, cos_longitude = _compute_sin_cos(longitude_deg)
    return np.stack([cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude])


class Earth:
    """The WGS 84 ellipsoid, where x is longitude and y is latitude, in degrees.

    Examples
    --------
    >>> a, b = EARTH.embed(np.array([179.5, -179.5]), np.zeros(2))
    >>> round(float(EARTH.distance(a, b)))
    111319
    """

    def __repr__(self) -> str:
        return "EARTH"

    def embed(self, x: FloatArray, y: FloatArray) -> PointArray:
        """Convert longitude `x` and latitude `y`, in degrees, to ECEF points of shape (..., 3)."""
        sin_latitude, cos_latitude = _compute_sin_cos(y)
        sin_longitude, cos_longitude = _compute_sin_cos(x)
        prime_vertical_radius_m = EQUATORIAL_RADIUS_M / np.sqrt(
            1 - (1 - _AXIS_RATIO_SQUARED) * sin_latitude * sin_latitude
        )
        parallel_radius_m = prime_vertical_radius_m * cos_latitude
        points = np.empty((*np.shape(x), 3))
        points[..., 0] = parallel_radius_m * cos_longitude
        points[..., 1] = parallel_radius_m * sin_longitude
        points[..., 2] = prime_vertical_radius_m * _AXIS_RATIO_SQUARED * sin_latitude
        return points

    def coordinates(self, points: PointArray) -> tuple[FloatArray, FloatArray]:
        """Return the longitude and latitude of `points`, in degrees."""
        latitude_rad = np.arctan2(points[..., 2], _AXIS_RATIO_SQUARED * norm(points[..., :2]))
        return np.degrees(np.arctan2(points[..., 1], points[..., 0])), np.degrees(latitude_rad)

    def project_to_surface(self, points: PointArray) -> PointArray:
        """Return `points` scaled about the Earth's center onto the ellipsoid."""
        # Stretching the polar axis turns the ellipsoid into a sphere of the equatorial radius.
        stretched_norm_squared = (
            dot(points, points) + (1 / _AXIS_RATIO_SQUARED - 1) * points[..., 2] ** 2
        )
        return (
            points * divide_or_fill(EQUATORIAL_RADIUS_M, np.sqrt(stretched_norm_squared))[..., None]
        )

    def distance(self, a: PointArray, b: PointArray) -> FloatArray:
        """Return the arc length in meters of the chord from `a` to `b`, on a sphere of mean radius."""
        return _MEAN_EARTH_DIAMETER_M * np.arcsin(
            np.minimum(norm(a - b) / _MEAN_EARTH_DIAMETER_M, 1)
        )

    def compute_east_north_axes(self, points: PointArray) -> tuple[PointArray, PointArray]:
        """Return the unit vectors toward the east and toward the north at each of `points`."""
        longitude_rad, latitude_rad = np.radians(self.coordinates(points))
        sin_longitude = np.sin(longitude_rad)
        cos_longitude = np.cos(longitude_rad)
        sin_latitude = np.sin(latitude_rad)
        east = np.stack([-sin_longitude, cos_longitude, np.zeros_like(sin_longitude)], axis=-1)
        north = np.stack(
            [-sin_latitude * cos_longitude, -sin_latitude * sin_longitude, np.cos(latitude_rad)],
            axis=-1,
        )
        return east, north


class Plane:
    """Planar coordinates, as from video or indoor positioning. One unit is treated as one meter.

    Examples
    --------
    >>> float(PLANE.distance(*PLANE.embed(np.array([0, 3]), np.array([0, 4]))))
    5.0
    """

    def __repr__(self) -> str:
        return "PLANE"

    def embed(self, x: FloatArray, y: FloatArray) -> PointArray:
        """Return the points (`x`, `y`, 0), of shape (..., 3)."""
        return np.stack([x, y, np.zeros(np.shape(x))], axis=-1)

    def coordinates(self, points: PointArray) -> tuple[FloatArray, FloatArray]:
        """Return the x and y components of `points`, as views."""
        return points[..., 0], points[..., 1]

    def project_to_surface(self, points: PointArray) -> PointArray:
        """Return `points` unchanged."""
        return points

    def distance(self, a: PointArray, b: PointArray) -> FloatArray:
        """Return the Euclidean distance between the points `a` and `b`."""
        return norm(a - b)

    def compute_east_north_axes(self, points: PointArray) -> tuple[PointArray, PointArray]:
        """Return the unit vectors of the x and y axes, broadcast to the shape of `points`."""
        east, north, _ = np.eye(3)
        return np.broadcast_to(east, points.shape), np.broadcast_to(north, points.shape)


EARTH = Earth()
PLANE = Plane()


def is_on_earth(space: Space) -> bool:
    """Return whether the coordinates of `space` are longitude and latitude."""
    return isinstance(space, Earth)


def compute_up_axes(space: Space, points: PointArray) -> PointArray:
    """Return the unit vector that is normal to the surface at each of `points`."""
    return np.cross(*space.compute_east_north_axes(points))


def compute_angle_deg(a: PointArray, b: PointArray) -> FloatArray:
    """Return the angle between the vectors `a` and `b`, from 0 to 180 degrees."""
    return np.degrees(np.arctan2(norm(np.cross(a, b)), dot(a, b)))


def compute_heading_deg(space: Space, points: PointArray, directions: PointArray) -> FloatArray:
    """Return the heading of `directions` at `points`, in degrees clockwise from north.

    The heading of a zero vector is NaN.
    """
    east, north = space.compute_east_north_axes(points)
    heading_deg = np.degrees(np.arctan2(dot(directions, east), dot(directions, north)))
    # Rounding before the modulo keeps due north from becoming 359.999...
    return np.where(dot(directions, directions) > 0, np.round(heading_deg, 6) % 360, np.nan)


def compute_chord_length_m(space: Space, distance_m: Any) -> Any:
    """Return the straight-line distance between points that are `distance_m` apart on the surface.

    `distance_m` is a number or an array.
    """
    if not is_on_earth(space):
        return distance_m
    return _MEAN_EARTH_DIAMETER_M * np.sin(
        np.minimum(distance_m / _MEAN_EARTH_DIAMETER_M, np.pi / 2)
    )
