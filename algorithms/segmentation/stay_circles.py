"""Exact tests of whether fixes are within a radius of another fix, without converting them to 3-D.

Near the center of a circle, the coordinates `x` and `y` are planar up to a scale for each axis. That
approximation decides every fix except those very close to the circumference, for which the chord
between the 3-D points is measured. A block is `N_FIXES_PER_BLOCK` consecutive fixes, and its bounding
box lets one test decide all of them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import dot
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import EARTH, EQUATORIAL_RADIUS_M, is_on_earth
from ..parallel import fill_in_chunks

N_FIXES_PER_BLOCK = 16
"""The number of consecutive fixes that share a bounding box. A block may span several tracks."""
_POLAR_RADIUS_M = float(EARTH.embed(np.zeros(1), np.full(1, 90.0))[0, 2])
_SQUARED_SECOND_ECCENTRICITY = (EQUATORIAL_RADIUS_M / _POLAR_RADIUS_M) ** 2 - 1
_EQUATORIAL_DEGREE_M = EQUATORIAL_RADIUS_M * np.pi / 180
"""The length of a degree of longitude at the equator."""
_POLAR_DEGREE_M = _EQUATORIAL_DEGREE_M * EQUATORIAL_RADIUS_M / _POLAR_RADIUS_M
"""The length of a degree of latitude at a pole."""
_ROUNDING_MARGIN_M = 20.0
"""Added to a radius in the bound on the relative error, which then also covers rounding errors."""
_MAX_HALF_WIDTH_DEG = 5
"""The approximation decides no fix for a circle that spans more longitude on each side."""


class BlockBoxes(NamedTuple):
    """The bounding box of each block of fixes. Arrays have shape (n_blocks,)."""

    min_x: FloatArray
    max_x: FloatArray
    min_y: FloatArray
    max_y: FloatArray

    @classmethod
    def from_tracks(cls, tracks: Tracks) -> BlockBoxes:
        """Return the boxes of all fixes of `tracks`."""

        def compute_bounds(chunk: slice) -> FloatArray:
            fixes = slice(N_FIXES_PER_BLOCK * chunk.start, N_FIXES_PER_BLOCK * chunk.stop)
            block_starts = N_FIXES_PER_BLOCK * np.arange(chunk.stop - chunk.start)
            bounds = [
                extremum.reduceat(values[fixes], block_starts)
                for values in (tracks.x, tracks.y)
                for extremum in (np.minimum, np.maximum)
            ]
            return np.transpose(bounds)

        n_blocks = -(-tracks.n_fixes // N_FIXES_PER_BLOCK)  # Ceiling division.
        return cls(*fill_in_chunks(np.empty((n_blocks, 4), order="F"), compute_bounds).T)


class Circles:
    """Circles around fixes.

    The methods take indices of shape (n_circles, n_tests), and clip those that are out of range.

    Parameters
    ----------
    tracks : Tracks
        The tracks that all indices refer to.
    center_index : ndarray of int, shape (n_circles,)
        The fix at the center of each circle.
    radius_m : ndarray of float, shape (n_circles,)
        The radius of each circle, as the length of a chord.
    """

    def __init__(self, tracks: Tracks, center_index: IndexArray, radius_m: FloatArray) -> None:
        self._tracks = tracks
        self._center_index = center_index
        self._radius_m = radius_m
        self._x = tracks.x.take(center_index)[:, None]
        self._y = tracks.y.take(center_index)[:, None]
        radius_m = radius_m[:, None]
        # Planar distances are in the unit of `y`, and `_x_scale` converts `x` to that unit.
        self._x_scale: FloatArray | float = 1.0
        squared_radius = radius_m * radius_m
        relative_error: FloatArray | float = 0.0
        may_wrap: BoolArray | bool = False
        if is_on_earth(tracks.space):
            # In single precision the cosine is vectorized, and several times as fast.
            cosine = np.abs(np.cos((self._y * (np.pi / 180)).astype(np.float32))).astype(float)
            # This is the prime vertical radius of curvature divided by the meridional one.
            radius_ratio = 1 + _SQUARED_SECOND_ECCENTRICITY * cosine * cosine
            self._x_scale = cosine * radius_ratio
            squared_radius *= radius_ratio * radius_ratio * radius_ratio / _POLAR_DEGREE_M**2
            # Within a circle, `_x_scale` changes by a fraction of at most the circle's half width
            # in radians. Twice that also covers the terms of higher order.
            half_width_deg = (radius_m + _ROUNDING_MARGIN_M) / (_EQUATORIAL_DEGREE_M * cosine)
            relative_error = half_width_deg * (np.pi / 90)
            relative_error[half_width_deg > _MAX_HALF_WIDTH_DEG] = np.inf
            may_wrap = np.abs(self._x) + 2 * half_width_deg > 180
        if tracks.is_lifted:
            relative_error = np.inf
        # A fix is certainly inside below the first value, and certainly outside above the second.
        self._squared_inner_radius = squared_radius * (1 - relative_error)
        self._squared_outer_radius = np.where(
            may_wrap, np.inf, squared_radius * (1 + relative_error)
        )

    def mark_fixes_inside(self, fix_index: IndexArray) -> BoolArray:
        """Return whether each fix in `fix_index` is inside or on its circle."""
        tracks = self._tracks
        squared_distance = self._compute_squared_distances(
            tracks.x.take(fix_index, mode="clip") - self._x,
            tracks.y.take(fix_index, mode="clip") - self._y,
        )
        is_inside = squared_distance <= self._squared_outer_radius
        is_uncertain = is_inside & (squared_distance >= self._squared_inner_radius)
        if is_uncertain.any():
            circle_index = np.flatnonzero(is_uncertain) // fix_index.shape[1]
            chords = tracks.get_points(np.minimum(fix_index[is_uncertain], tracks.n_fixes - 1))
            chords -= tracks.get_points(self._center_index[circle_index])
            is_inside[is_uncertain] = dot(chords, chords) <= self._radius_m[circle_index] ** 2
        return is_inside

    def mark_blocks_inside(self, boxes: BlockBoxes, block_index: IndexArray) -> BoolArray:
        """Return whether all fixes of each block in `block_index` are certainly inside its circle."""
        min_x, max_x, min_y, max_y = (bounds.take(block_index, mode="clip") for bounds in boxes)
        squared_distance = self._compute_squared_distances(
            np.maximum(max_x - self._x, self._x - min_x),
            np.maximum(max_y - self._y, self._y - min_y),
        )
        return squared_distance < self._squared_inner_radius

    def mark_blocks_outside(self, boxes: BlockBoxes, block_index: IndexArray) -> BoolArray:
        """Return whether all fixes of each block in `block_index` are certainly outside its circle."""
        min_x, max_x, min_y, max_y = (bounds.take(block_index, mode="clip") for bounds in boxes)
        squared_distance = self._compute_squared_distances(
            np.clip(self._x, min_x, max_x) - self._x, np.clip(self._y, min_y, max_y) - self._y
        )
        return squared_distance > self._squared_outer_radius

    def _compute_squared_distances(self, x_offset: FloatArray, y_offset: FloatArray) -> FloatArray:
        """Return the squared planar length of offsets from the centers. It overwrites both arrays."""
        x_offset *= self._x_scale
        x_offset *= x_offset
        y_offset *= y_offset
        x_offset += y_offset
        return x_offset
