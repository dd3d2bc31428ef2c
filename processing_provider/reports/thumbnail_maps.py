"""Small maps as SVG drawings, which need no JavaScript to be shown or printed.

Positions are Cartesian points in meters, in arrays whose last axis has length 3. A `Space` is the
Earth or a plane, and relates these points to its surface.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ...algorithms.arrays.operations import subsample_indices
from ...algorithms.arrays.types import FloatArray, PointArray
from ...algorithms.data.formatting import NAUTICAL_MILE_M, format_rounded_distance
from ...algorithms.geometry.geodesy import Space
from ...algorithms.sampling.rounding import round_to_nice_number
from ..display import get_display_settings
from ..styles.palette import DARK_GRAY
from ..text import tr

_MAP_WIDTH_PX = 340
_MAP_HEIGHT_PX = 240
_MAP_EXTENT_FACTOR = 1.3
"""The extent of a map, as a multiple of the extent of the points that it is zoomed to."""
_MAX_SEGMENTS_PER_PATH = 2500
"""A map draws a sample of any larger set of segments, to limit the size of the file."""
_REPEAT_CELL_PX = 5
"""In such a set, segments whose ends lie in the same cells of this size are drawn once."""
_MAX_COORDINATE_PX = 1e5
"""The limit to which the coordinates of points far outside a drawing are clipped."""
_MARKER_DIAMETER_PX = 9
_SCALE_BAR_MARGIN_PX = 8
_SCALE_BAR_WIDTH_FRACTION = 0.2
"""The length of the scale bar before rounding, as a fraction of the map's width."""


class SvgPath(NamedTuple):
    """An SVG `path` element."""

    path_data: str
    """The value of the attribute `d`."""
    color: str
    width_px: float
    is_dashed: bool


class SvgLabel(NamedTuple):
    """An SVG `text` element."""

    x_px: float
    y_px: float
    anchor: Literal["start", "end"]
    """The end of `text` that is at `x_px`."""
    text: str


@dataclass
class SvgDrawing:
    """The content of an `svg` element. Coordinates are in pixels from the top left corner."""

    width_px: int
    height_px: int
    paths: list[SvgPath] = field(default_factory=list)
    """The paths, from the bottom layer to the top layer."""
    labels: list[SvgLabel] = field(default_factory=list)
    """The labels, which are drawn above all paths."""

    def draw_segments(
        self,
        start_px: FloatArray,
        end_px: FloatArray,
        color: str,
        width_px: float,
        is_dashed: bool = False,
    ) -> None:
        """Add line segments from `start_px` to `end_px`, both of shape (n_segments, 2).

        Segments with the same end pixels are drawn once. A segment of length 0 appears as a dot.
        """
        segments = np.hstack([start_px, end_px]).round()
        segments = segments.clip(-_MAX_COORDINATE_PX, _MAX_COORDINATE_PX).astype(int)
        path_data = "".join(
            f"M{start_x} {start_y}L{end_x} {end_y}"
            for start_x, start_y, end_x, end_y in np.unique(segments, axis=0).tolist()
        )
        self.paths.append(SvgPath(path_data, color, width_px, is_dashed))


class ThumbnailMap:
    """A small map in an orthographic projection, with north at the top.

    Parameters
    ----------
    focus_points : array of shape (n_points, 3)
        The points that the map is centered on and zoomed to.
    min_extent_m : float
        The minimum width and height of the area that the map shows.
    space : Space
        The Earth or the plane.
    """

    def __init__(self, focus_points: PointArray, min_extent_m: float, space: Space) -> None:
        self._drawing = SvgDrawing(_MAP_WIDTH_PX, _MAP_HEIGHT_PX)
        self._size_px = np.array([_MAP_WIDTH_PX, _MAP_HEIGHT_PX])
        self._center = space.project_to_surface(
            (focus_points.min(axis=0) + focus_points.max(axis=0)) / 2
        )
        east, north = space.compute_east_north_axes(self._center)
        # The y axis of SVG points down.
        self._projection = np.stack([east, -north], axis=1)
        max_offset_m = np.abs((focus_points - self._center) @ self._projection).max(axis=0)
        extent_m = np.maximum(2 * _MAP_EXTENT_FACTOR * max_offset_m, min_extent_m)
        self._meters_per_pixel = float((extent_m / self._size_px).max())

    def draw_segments(
        self,
        start_points: PointArray,
        end_points: PointArray,
        color: str,
        width_px: float,
        is_dashed: bool = False,
    ) -> None:
        """Draw the visible segments from `start_points` to `end_points`, of shape (n_segments, 3)."""
        start_px = self._project_to_pixels(start_points)
        end_px = self._project_to_pixels(end_points)
        overlaps_by_axis = (np.maximum(start_px, end_px) >= 0) & (
            np.minimum(start_px, end_px) <= self._size_px
        )
        visible_index = np.flatnonzero(overlaps_by_axis.all(axis=1))
        # Omitting the repeats first keeps a rarely used route from vanishing beside a busy one.
        cells = np.hstack([start_px, end_px])[visible_index] // _REPEAT_CELL_PX
        if len(cells) > _MAX_SEGMENTS_PER_PATH:
            visible_index = visible_index[np.unique(cells, axis=0, return_index=True)[1]]
        drawn_index = visible_index[subsample_indices(len(visible_index), _MAX_SEGMENTS_PER_PATH)]
        self._drawing.draw_segments(
            start_px[drawn_index], end_px[drawn_index], color, width_px, is_dashed
        )

    def draw_marker(self, point: PointArray, color: str, is_hollow: bool = False) -> None:
        """Draw a dot with a white halo at `point`, of shape (3,), or a ring if `is_hollow`."""
        points = point[None]
        self.draw_segments(points, points, "white", _MARKER_DIAMETER_PX + 3)
        self.draw_segments(points, points, color, _MARKER_DIAMETER_PX)
        if is_hollow:
            self.draw_segments(points, points, "white", _MARKER_DIAMETER_PX - 4)

    def finish_drawing(self) -> SvgDrawing:
        """Add a scale bar in the bottom left corner, and return the drawing."""
        length_m = _SCALE_BAR_WIDTH_FRACTION * _MAP_WIDTH_PX * self._meters_per_pixel
        is_nautical = get_display_settings().is_nautical and length_m >= NAUTICAL_MILE_M
        unit_m = NAUTICAL_MILE_M if is_nautical else 1
        length_m = unit_m * round_to_nice_number(length_m / unit_m)
        left_px = _SCALE_BAR_MARGIN_PX
        right_px = left_px + length_m / self._meters_per_pixel
        y_px = _MAP_HEIGHT_PX - _SCALE_BAR_MARGIN_PX
        self._drawing.draw_segments(
            np.array([[left_px, y_px]]), np.array([[right_px, y_px]]), DARK_GRAY, width_px=1.5
        )
        length_text = format_rounded_distance(length_m, tr, is_nautical)
        self._drawing.labels.append(SvgLabel(left_px, y_px - 5, "start", length_text))
        return self._drawing

    def _project_to_pixels(self, points: PointArray) -> FloatArray:
        """Return the pixel coordinates of `points`, of shape (n_points, 2)."""
        offset_m = (points - self._center) @ self._projection
        return offset_m / self._meters_per_pixel + self._size_px / 2
