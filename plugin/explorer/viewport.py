"""Projection of track points to the pixels of a map canvas, and control of the canvas's extent.

A point is a 3-D Cartesian position in meters, in a `Space`: either the Earth's surface or a plane.
Map coordinates are in the canvas's CRS. A segment is a line between two pixel positions, of shape (2, 2).
"""

from __future__ import annotations

import numpy as np
from qgis.core import QgsPointXY, QgsProject, QgsRectangle
from qgis.gui import QgsMapCanvas

from ...algorithms.arrays.types import BoolArray, FloatArray, PointArray
from ...algorithms.data.tracks import Tracks
from ...algorithms.geometry.geodesy import Space, is_on_earth
from ...processing_provider.geo.transform import DatumSettings, Wgs84Transform
from ...processing_provider.schema.crs_adapter import CrsAdapter, is_georeferenced_crs

_EXTENT_SCALE_FACTOR = 1.5
"""Adds a margin around the bounding box that is zoomed to."""
_MIN_SEGMENT_LENGTH_PX = 0.1


class MapViewport:
    """The visible area of `canvas`, for points in `space`. Create a new one when the CRS changes."""

    def __init__(self, canvas: QgsMapCanvas, space: Space) -> None:
        self.space = space
        self._canvas = canvas
        self._crs_adapter = CrsAdapter.create_planar()
        crs = canvas.mapSettings().destinationCrs()
        if is_on_earth(space) and is_georeferenced_crs(crs):
            datum_settings = DatumSettings(QgsProject.instance().transformContext(), crs)
            self._crs_adapter = CrsAdapter(crs, Wgs84Transform(crs, datum_settings))
        # The length of the equator in map units, or 0 if the map does not wrap at the antimeridian.
        self._world_width = float(self._crs_adapter.compute_world_width(np.zeros(1))[0])

    def to_map_coordinates(self, points: PointArray) -> FloatArray:
        """Return the map coordinates, of shape (..., 2), of `points`, of shape (..., 3)."""
        x, y = self._crs_adapter.to_layer_coordinates(
            *self.space.coordinates(points.reshape(-1, 3))
        )
        return np.column_stack([x, y]).reshape(*points.shape[:-1], 2)

    def to_pixels(self, points: PointArray) -> FloatArray:
        """Return the pixel positions, of shape (..., 2), of `points`; NaN outside the CRS's domain.

        On a map that wraps, each point is placed in the copy of the world nearest the canvas's center.
        """
        coordinates = self.to_map_coordinates(points)
        coordinates[~np.isfinite(coordinates)] = np.nan
        x = coordinates[..., 0]
        y = coordinates[..., 1]
        if self._world_width:
            x = x + self._world_width * np.round(
                (self._canvas.center().x() - x) / self._world_width
            )
        matrix = self._canvas.getCoordinateTransform().transform()
        pixel_x = matrix.m11() * x + matrix.m21() * y + matrix.dx()
        pixel_y = matrix.m12() * x + matrix.m22() * y + matrix.dy()
        return np.stack([pixel_x, pixel_y], axis=-1)

    def is_visible(self, pixels: FloatArray) -> BoolArray:
        """Return whether each position in `pixels`, of shape (..., 2), is on the canvas."""
        return ((pixels >= 0) & (pixels <= self._size_px)).all(axis=-1)

    def is_drawable(self, segments: FloatArray) -> BoolArray:
        """Return whether each of `segments`, of shape (..., 2, 2), should be drawn.

        Its bounding box must intersect the canvas, and it must have a length. One that is longer than
        half the world has its ends in different copies of the world, and is not drawn.
        """
        start = segments[..., 0, :]
        end = segments[..., 1, :]
        overlaps_by_axis = (np.maximum(start, end) >= 0) & (np.minimum(start, end) <= self._size_px)
        length_px = np.abs(end - start).sum(axis=-1)
        max_length_px = (self._world_width or np.inf) / 2 / self._canvas.mapUnitsPerPixel()
        has_valid_length = (length_px > _MIN_SEGMENT_LENGTH_PX) & (length_px < max_length_px)
        return overlaps_by_axis.all(axis=-1) & has_valid_length

    def compute_visible_segments(self, tracks: Tracks) -> FloatArray:
        """Return the drawable segments between consecutive fixes of `tracks`, in whole pixels."""
        pixels = self.to_pixels(tracks.points).round()
        start_fix_index = np.flatnonzero(
            np.isfinite(tracks.step_s)
        )  # all but each track's last fix
        segments = np.stack([pixels[start_fix_index], pixels[start_fix_index + 1]], axis=1)
        return segments[self.is_drawable(segments)]

    def follow_point(self, previous_point: PointArray, current_point: PointArray) -> None:
        """Center the map on `current_point` if it is not visible but `previous_point` is.

        The map thus stops following an object when the user pans away from it. Each argument has the
        shape (1, 3), or (0, 3) if there is no position.
        """
        if not len(previous_point) or not len(current_point):
            return
        pixels = self.to_pixels(np.vstack([previous_point, current_point]))
        is_previous_visible, is_current_visible = self.is_visible(pixels)
        if is_previous_visible and not is_current_visible:
            center = self.to_map_coordinates(current_point)[0]
            if np.isfinite(center).all():
                self._canvas.setCenter(QgsPointXY(*center))
                self._canvas.refresh()

    def zoom_to_points(self, points: PointArray) -> None:
        """Zoom to the bounding box of those `points`, of shape (n, 3), that the CRS can show."""
        coordinates = self.to_map_coordinates(points)
        coordinates = coordinates[np.isfinite(coordinates).all(axis=1)]
        if not len(coordinates):
            return
        if self._world_width:
            # Move all points to the first one's side of the antimeridian.
            wrap_count = np.round((coordinates[0, 0] - coordinates[:, 0]) / self._world_width)
            coordinates[:, 0] += self._world_width * wrap_count
        extent = QgsRectangle(*coordinates.min(axis=0), *coordinates.max(axis=0))
        self._canvas.setExtent(extent.scaled(_EXTENT_SCALE_FACTOR))
        self._canvas.refresh()

    def zoom_with_margin(self, points: PointArray, min_margin_m: float) -> None:
        """Zoom to `points`, with at least `min_margin_m` on each side of the first point."""
        first_point = points[:1]
        east, north = self.space.compute_east_north_axes(first_point)
        corner_offset = min_margin_m * (east + north)
        self.zoom_to_points(
            np.vstack([points, first_point + corner_offset, first_point - corner_offset])
        )

    @property
    def _size_px(self) -> tuple[int, int]:
        size = self._canvas.viewport().size()
        return size.width(), size.height()
