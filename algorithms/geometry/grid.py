"""A grid of approximately square cells that covers the whole Earth or the plane.

A `Space` is the Earth or a plane, and points are 3-D Cartesian positions on it, in meters. The
anchor is the meridian at which the columns of all rows are aligned. A neighborhood is a cell with
its eight adjacent cells.

`Space.embed` converts x and y coordinates to 3-D Cartesian points.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import subsample_indices
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from .geodesy import MEAN_EARTH_RADIUS_M, Space, is_on_earth

_ROW_MULTIPLIER = 2**32
"""A cell id is the cell's row index times this, plus its column index."""
_ANCHOR_OFFSET_DEG = 0.0123456789
"""Keeps cell edges off round longitudes, where rounding error would decide a point's cell."""
_ANCHOR_SAMPLE_SIZE = 10_000
"""The number of points from whose median the anchor longitude is chosen."""
_PADDED_HALF_WIDTH = 0.501
"""Slightly over half a cell width, so that an outline does not touch itself at a corner."""
_MAX_OUTLINE_LATITUDE_DEG = 89.999999
"""Outlines end just short of the poles, where longitude is undefined."""


@dataclass(frozen=True)
class SquareGrid:
    """A grid whose cells are identified by integer ids.

    On the Earth, rows follow parallels, and each row has as many cells as fit around its parallel.
    """

    cell_size_m: float
    """The side length of a cell."""
    space: Space
    """The surface that the grid covers."""
    anchor_longitude_deg: float = 0.0
    """The meridian at which the columns are aligned. Far from it, adjacent rows are staggered."""

    @classmethod
    def from_points(cls, points: PointArray, cell_size_m: float, space: Space) -> SquareGrid:
        """Create a grid whose columns are aligned near the median of `points`."""
        if not is_on_earth(space) or not len(points):
            return cls(cell_size_m, space)
        sampled_points = points[subsample_indices(len(points), _ANCHOR_SAMPLE_SIZE)]
        longitude_deg, _ = space.coordinates(np.median(sampled_points, axis=0))
        return cls(cell_size_m, space, float(np.round(longitude_deg)) + _ANCHOR_OFFSET_DEG)

    @property
    def _row_height(self) -> float:
        """The height of a row in coordinate units: degrees on the Earth, meters on the plane."""
        if not is_on_earth(self.space):
            return self.cell_size_m
        return float(np.degrees(self.cell_size_m / MEAN_EARTH_RADIUS_M))

    def _compute_cell_width(self, row_index: IndexArray) -> FloatArray:
        """Return the width, in coordinate units, of the cells in each row."""
        if not is_on_earth(self.space):
            return np.full(np.shape(row_index), self.cell_size_m)
        row_height = self._row_height
        cells_per_row = 360 * np.cos(np.radians((row_index + 0.5) * row_height)) / row_height
        return 360 / np.maximum(np.round(cells_per_row), 1)

    def _encode_cells(self, row_index: IndexArray, x: FloatArray) -> IndexArray:
        """Return the id of the cell that contains the coordinate `x` in each row."""
        # The first modulo can round a tiny negative value up to 360, which the second maps to 0.
        x_offset = (x - self.anchor_longitude_deg) % 360 % 360 if is_on_earth(self.space) else x
        column_index = np.floor(x_offset / self._compute_cell_width(row_index)).astype(np.int64)
        return row_index * _ROW_MULTIPLIER + column_index

    def _decode_cells(self, cells: IndexArray) -> tuple[IndexArray, FloatArray]:
        """Return the row index and the x coordinate of the center of each of `cells`."""
        row_index = (cells + _ROW_MULTIPLIER // 2) // _ROW_MULTIPLIER
        center_column = cells - row_index * _ROW_MULTIPLIER + 0.5
        center_x = self.anchor_longitude_deg + center_column * self._compute_cell_width(row_index)
        return row_index, center_x

    def find_cells_at_points(self, points: PointArray) -> IndexArray:
        """Return the id of the cell that contains each of `points`."""
        return self.find_cells_at_coordinates(*self.space.coordinates(points))

    def find_cells_at_coordinates(self, x: FloatArray, y: FloatArray) -> IndexArray:
        """Return the id of the cell that contains each position (`x`, `y`)."""
        return self._encode_cells(np.floor(y / self._row_height).astype(np.int64), x)

    def compute_cell_centers(self, cells: IndexArray) -> PointArray:
        """Return the center point of each of `cells`."""
        row_index, center_x = self._decode_cells(cells)
        return self.space.embed(center_x, (row_index + 0.5) * self._row_height)

    def find_neighborhoods(self, cells: IndexArray) -> IndexArray:
        """Return the ids of each of `cells` and its eight neighbors, of shape (n_cells, 3, 3).

        Axis 1 runs from south to north, and axis 2 from west to east.
        """
        row_index, center_x = self._decode_cells(cells[:, None, None])
        neighbor_row_index = row_index + np.arange(-1, 2)[:, None]
        neighbor_x = center_x + np.arange(-1, 2) * self._compute_cell_width(neighbor_row_index)
        return self._encode_cells(neighbor_row_index, neighbor_x)

    def compute_neighborhood_outlines(
        self, neighborhoods: IndexArray, is_included: BoolArray
    ) -> PointArray:
        """Return a polygon around the included cells of each neighborhood.

        Parameters
        ----------
        neighborhoods : array of shape (n_neighborhoods, 3, 3)
            Cell ids, from `find_neighborhoods`.
        is_included : array of shape (n_neighborhoods, 3, 3)
            The cells to enclose. The middle row must have at least one.

        Returns
        -------
        array of shape (n_neighborhoods, 12, 3)
            Four corners for each row, in counterclockwise order around the polygon.
        """
        row_index, center_x = self._decode_cells(neighborhoods)
        width = self._compute_cell_width(row_index)
        if is_on_earth(self.space):
            # Unwrap the longitudes around the middle cell.
            middle_x = center_x[:, 1:2, 1:2]
            center_x = middle_x + (center_x - middle_x + 180) % 360 - 180
        west_x = np.where(is_included, center_x - _PADDED_HALF_WIDTH * width, np.inf).min(axis=2)
        east_x = np.where(is_included, center_x + _PADDED_HALF_WIDTH * width, -np.inf).max(axis=2)
        # A row with no included cell collapses onto the middle row.
        source_row = np.where(is_included.any(axis=2), np.arange(3), 1)
        west_x = np.repeat(np.take_along_axis(west_x, source_row, 1), 2, axis=1)
        east_x = np.repeat(np.take_along_axis(east_x, source_row, 1), 2, axis=1)
        corner_row_offsets = np.column_stack(
            [source_row[:, 0], np.full((len(source_row), 4), [1, 1, 2, 2]), source_row[:, 2] + 1]
        )
        y = (row_index[:, :1, 0] + corner_row_offsets) * self._row_height
        if is_on_earth(self.space):
            y = np.clip(y, -_MAX_OUTLINE_LATITUDE_DEG, _MAX_OUTLINE_LATITUDE_DEG)
        return self.space.embed(np.hstack([east_x, west_x[:, ::-1]]), np.hstack([y, y[:, ::-1]]))
