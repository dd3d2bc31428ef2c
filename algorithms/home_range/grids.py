"""The grids on which densities are computed: one for each site, chosen from that site's fixes alone.

A site is an area in which one object lives. Its *frame* is a coordinate system that has the unit of
area of the object's projection, and in which the site's kernels are isotropic and its grid is
aligned with the axes. Grid units are lengths in cells, from the center of cell (0, 0). Sigma is a
kernel's standard deviation.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import dot
from ..arrays.types import FloatArray, IndexArray
from .series import FixSeries

_GRID_SIZES = np.sort(np.outer([2, 3], 2 ** np.arange(3, 12)), axis=None)
"""The allowed numbers of cells per side. Grids of equal shape are transformed together."""
CELLS_PER_BANDWIDTH = 4
"""The target resolution of a site whose kernels all have the same standard deviation."""
_MAX_CELL_COUNT = 700**2
"""The limit on the cells that a grid needs, before its sides are rounded up to allowed sizes."""
_MARGIN_SIGMAS = 4
"""The margin around a site's fixes, in standard deviations of its widest kernel."""
_PADDING_CELLS = 6
"""The number of additional cells along each axis, so that a contour closes within its grid."""


def compute_principal_frames(
    covariances: FloatArray, max_axis_ratio: float = 1, tilt_rad: FloatArray | float = 0
) -> FloatArray:
    """Return matrices of determinant 1 that turn the major axis of each of `covariances` onto x.

    They also make the covariance isotropic, as far as the ratio of its standard deviations is at
    most `max_axis_ratio`. `tilt_rad` is added to the rotation. The matrices have shape (n_sites, 2, 2).
    """
    variance_x, covariance, _, variance_y = covariances.reshape(-1, 4).T
    angle = np.arctan2(2 * covariance, variance_x - variance_y) / 2 + tilt_rad
    difference = np.hypot(2 * covariance, variance_x - variance_y)
    major = variance_x + variance_y + difference + np.finfo(float).tiny
    stretch = np.clip(1 - 2 * difference / major, max_axis_ratio**-2.0, 1) ** 0.25
    cosine = np.cos(angle)
    sine = np.sin(angle)
    rows = [stretch * cosine, stretch * sine, -sine / stretch, cosine / stretch]
    return np.column_stack(rows).reshape(-1, 2, 2)


@dataclass(frozen=True)
class DensityGrids(ColumnarData):
    """The position and resolution of each site's grid."""

    frame: FloatArray
    """Shape (n_sites, 2, 2): the matrix that converts projected coordinates to the frame's."""
    origin_xy: FloatArray
    """Shape (n_sites, 2): the center of cell (0, 0) in the frame, in metres."""
    cell_size_m: FloatArray
    """Shape (n_sites,): the side length of a cell in the frame."""
    shape: IndexArray
    """Shape (n_sites, 2): the number of cells along x and y, each one of `_GRID_SIZES`."""

    @classmethod
    def from_sites(
        cls, sites: FixSeries, frame: FloatArray, cell_size_m: FloatArray, max_sigma_m: FloatArray
    ) -> DensityGrids:
        """Choose a grid that covers each of `sites`, whose positions are in its `frame`.

        `cell_size_m` is the target resolution, which a large site does not reach. `max_sigma_m`, that
        of each site's widest kernel, determines the margin.
        """
        min_xy = np.minimum.reduceat(sites.fixes.xy, sites.offsets[:-1])
        max_xy = np.maximum.reduceat(sites.fixes.xy, sites.offsets[:-1])
        extent_m = max_xy - min_xy + 2 * _MARGIN_SIGMAS * max_sigma_m[:, None]
        cell_size_m = np.maximum.reduce(
            [
                cell_size_m,
                np.sqrt(extent_m.prod(axis=1) / _MAX_CELL_COUNT),
                extent_m.max(axis=1) / (_GRID_SIZES[-1] - _PADDING_CELLS - 1),
            ]
        )
        shape = _GRID_SIZES[
            _GRID_SIZES.searchsorted(extent_m / cell_size_m[:, None] + _PADDING_CELLS)
        ]
        origin_xy = (min_xy + max_xy - cell_size_m[:, None] * (shape - 1)) / 2
        return cls(frame, origin_xy, cell_size_m, shape)

    def to_projected(self, cell_xy: FloatArray, site_index: IndexArray | int) -> FloatArray:
        """Convert `cell_xy`, of shape (n_points, 2), from the grid units of `site_index` to metres."""
        frame_xy = self.origin_xy[site_index] + cell_xy * self.cell_size_m[site_index, None]
        return dot(np.linalg.inv(self.frame)[site_index], frame_xy[:, None])

    def to_grid_units(self, xy: FloatArray, site_index: int) -> FloatArray:
        """Invert `to_projected`."""
        frame_xy = dot(self.frame[site_index], xy[:, None])
        return (frame_xy - self.origin_xy[site_index]) / self.cell_size_m[site_index]
