"""The geometries of a table's rows, in longitude and latitude or in planar coordinates.

A `Space` is the Earth or a plane, and points are 3-D Cartesian positions on it, in meters. A path
is a line, or one ring of a polygon.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.operations import compute_group_index, compute_offsets, concatenate_ranges
from ..arrays.read_only import ReadOnlyFields
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, PointArray
from ..errors import import_dependency
from .geodesy import Space, is_on_earth

POINT = "point"
LINE = "line"
POLYGON = "polygon"


@dataclass(frozen=True, eq=False)
class Geometry(ReadOnlyFields):
    """Shapes of one type, with their vertices concatenated. A first vertex of NaN means no shape."""

    geometry_type: str
    """`POINT`, `LINE` or `POLYGON`."""
    space: Space
    """The surface that the coordinates refer to."""
    x: FloatArray
    """Shape (n_vertices,): the longitude or the planar x coordinate."""
    y: FloatArray
    """Shape (n_vertices,): the latitude or the planar y coordinate."""
    offsets: IndexArray | None = None
    """Shape (n_paths + 1,): the vertex bounds of each line or closed ring. None for points."""
    z: FloatArray | None = None
    """Shape (n_vertices,): the height."""
    m: FloatArray | None = None
    """Shape (n_vertices,): the measure value, which is Unix time."""
    shape_index: IndexArray | None = None
    """Shape (n_rows,): the shape of each table row. If None, row `i` has shape `i`."""
    multipolygon_offsets: IndexArray | None = None
    """Shape (n_multipolygons + 1,): the ring bounds of each multipolygon. None for other shapes."""
    is_hole: BoolArray | None = None
    """Shape (n_rings,), for multipolygons. A hole belongs to the last exterior ring before it."""

    @classmethod
    def from_points(cls, points: PointArray, space: Space) -> Geometry:
        """Create a point geometry from `points`, of shape (n_points, 3)."""
        return cls(POINT, space, *space.coordinates(points))

    @classmethod
    def from_lines(
        cls, points: PointArray, space: Space, offsets: IndexArray | None = None
    ) -> Geometry:
        """Create lines through `points`.

        `points` is a ragged array with `offsets`, or else has shape (n_lines, n_vertices, 3).
        """
        offsets = _compute_uniform_offsets(points) if offsets is None else offsets
        return cls(LINE, space, *space.coordinates(points.reshape(-1, 3)), offsets)

    @classmethod
    def from_polygons(
        cls, corners: PointArray, space: Space, offsets: IndexArray | None = None
    ) -> Geometry:
        """Create polygons from unclosed rings of `corners`, laid out as the points of `from_lines`."""
        offsets = _compute_uniform_offsets(corners) if offsets is None else offsets
        x, y = (
            np.insert(coordinate, offsets[1:], coordinate[offsets[:-1]])
            for coordinate in space.coordinates(corners.reshape(-1, 3))
        )
        return cls(POLYGON, space, x, y, offsets + np.arange(len(offsets)))

    @classmethod
    def from_boxes(cls, boxes: FloatArray, space: Space) -> Geometry:
        """Create rectangles from `boxes`, of shape (n_boxes, 4): west, south, east and north."""
        x = boxes[:, [0, 2, 2, 0, 0]]
        y = boxes[:, [1, 1, 3, 3, 1]]
        return cls(POLYGON, space, x.ravel(), y.ravel(), _compute_uniform_offsets(x))

    def select_rows(self, row_indices: IndexArray) -> Geometry:
        """Return the geometry of the table rows `row_indices`, without copying any vertices."""
        shape_index = row_indices if self.shape_index is None else self.shape_index[row_indices]
        return replace(self, shape_index=shape_index)

    def to_shapely(self) -> AnyArray:
        """Return an object array of Shapely geometries, with None for a missing shape.

        A line or polygon that crosses the antimeridian continues with longitudes beyond ±180°.
        """
        shapely = import_dependency("shapely")
        if self.offsets is None:
            shapes = shapely.points(self.x, self.y)
            is_missing = np.isnan(self.x)
        elif self.multipolygon_offsets is not None and self.is_hole is not None:
            rings = shapely.get_exterior_ring(self._build_shapely_paths(shapely, self.offsets))
            polygons = shapely.polygons(rings, indices=np.cumsum(~self.is_hole) - 1)
            multipolygon_index = compute_group_index(self.multipolygon_offsets)[~self.is_hole]
            shapes = np.full(len(self.multipolygon_offsets) - 1, None)
            if len(multipolygon_index):
                shapely.multipolygons(polygons, indices=multipolygon_index, out=shapes)
            is_missing = np.diff(self.multipolygon_offsets) == 0
        else:
            shapes = self._build_shapely_paths(shapely, self.offsets)
            is_missing = np.isnan(self.x[self.offsets[:-1]])
        shapes[is_missing] = None
        return shapes if self.shape_index is None else shapes[self.shape_index]

    def _build_shapely_paths(self, shapely: Any, offsets: IndexArray) -> AnyArray:
        """Return a Shapely line, or a polygon with no holes, for each vertex range in `offsets`."""
        first_vertex_index = offsets[:-1]
        vertex_counts = np.diff(offsets)
        x = np.nan_to_num(self.x)
        y = np.nan_to_num(self.y)
        if is_on_earth(self.space):
            wrap_count = np.cumsum(np.round(-np.diff(x, prepend=x[:1]) / 360))
            x = x + 360 * (wrap_count - np.repeat(wrap_count[first_vertex_index], vertex_counts))
        # A line needs two vertices, so the vertex of a track with one fix is repeated.
        padded_counts = np.maximum(vertex_counts, 2)
        path_index = compute_group_index(compute_offsets(padded_counts))
        vertex_index = np.minimum(
            concatenate_ranges(first_vertex_index, first_vertex_index + padded_counts),
            offsets[1:][path_index] - 1,
        )
        if self.geometry_type == LINE:
            return shapely.linestrings(x[vertex_index], y[vertex_index], indices=path_index)
        return shapely.polygons(
            shapely.linearrings(x[vertex_index], y[vertex_index], indices=path_index)
        )


def _compute_uniform_offsets(rows: AnyArray) -> IndexArray:
    """Return the offsets of `len(rows)` groups that each have `rows.shape[1]` elements."""
    return np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1]
