"""Writing the utilization distributions of home ranges as one GeoTIFF, in the input's CRS.

A subject is what has a home range: an object, or one group of its fixes. Its distribution has one
grid for each site, which is a separate area in which it lives. A pixel's value is the probability
that the subject is in it, so each band sums to 1. Map coordinates are those of the input's CRS.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import Qgis

from ...algorithms.arrays.types import FloatArray, IndexArray
from ...algorithms.home_range.distributions import SiteDistribution
from ...algorithms.home_range.results import HomeRanges
from ...algorithms.progress import (
    ProgressCallback,
    create_subprogress,
    create_thread_callbacks,
    iter_slices,
)
from ..datasources.gdal_access import raise_gdal_failures, require_result, use_gdal
from ..geo.wkb import Vertices
from ..schema.crs_adapter import CrsAdapter
from ..schema.output_schema import OutputSchema
from ..styles.home_ranges import MAX_PROBABILITY_KEY
from ..text import tr

MAX_SUBJECT_BANDS = 250
"""With more subjects, the raster has only the band of their mean."""
_PIXELS_PER_CELL = 2
"""The target resolution, in pixels along one side of a cell of the finest site's grid."""
_MAX_SIDE_PIXELS = 16_384
"""The limit on the width and the height. Empty tiles take no space."""
_MAX_COMPUTED_PIXELS = 10_000_000
"""The approximate limit on the pixels in the bounding boxes of all sites together."""
_PIXELS_PER_CHUNK = 100_000
"""The number of pixels that are computed between two checks for cancellation."""
_CREATION_OPTIONS = ["TILED=YES", "SPARSE_OK=YES", "COMPRESS=DEFLATE", "INTERLEAVE=BAND"]


@dataclass(frozen=True)
class _MapConverter:
    """Converts to map coordinates whose x continues past the antimeridian."""

    crs_adapter: CrsAdapter
    reference_x: float | None = None
    """The x within half a world of which the results lie. By default that of the first point."""

    def locate_cells(self, site: SiteDistribution) -> tuple[FloatArray, FloatArray]:
        """Return the map coordinates (n_cells, 2) and the probabilities of a site's nonzero cells."""
        cell_index = np.flatnonzero(site.probabilities)
        core_x, core_y = self.crs_adapter.space.coordinates(site.locate_cells(cell_index))
        x, y = self.crs_adapter.to_layer_coordinates(core_x, core_y)
        is_valid = np.isfinite(x) & np.isfinite(y)
        xy = np.column_stack([x, y])[is_valid]
        if len(xy) and (world_width := self.crs_adapter.compute_world_width(core_y[:1])[0]):
            reference_x = xy[0, 0] if self.reference_x is None else self.reference_x
            xy[:, 0] -= world_width * np.round((xy[:, 0] - reference_x) / world_width)
        return xy, site.probabilities.ravel()[cell_index][is_valid]


@dataclass(frozen=True)
class _RasterGrid:
    """The pixels of the raster. Pairs are in the order x, y; rows run from north to south."""

    converter: _MapConverter
    corner_xy: FloatArray
    """The map coordinates of the north-west corner."""
    pixel_size: float
    """The side of a pixel, in map units."""
    size: IndexArray
    """The numbers of columns and rows."""

    def rasterize_site(
        self, site: SiteDistribution, check_cancellation: ProgressCallback
    ) -> tuple[IndexArray, FloatArray]:
        """Return the first column and row of the window that covers `site`, and its probabilities."""
        xy, probabilities = self.converter.locate_cells(site)
        if not len(xy):
            return np.zeros(2, dtype=np.int64), np.zeros((1, 1))
        pixels = ((xy - self.corner_xy) * (1, -1) // self.pixel_size).astype(np.int64)
        pixels = pixels.clip(0, self.size - 1)
        start = pixels.min(axis=0)
        n_columns, n_rows = pixels.max(axis=0) + 1 - start
        pixel_index = (pixels - start) @ (1, n_columns)
        values = np.bincount(pixel_index, probabilities, n_rows * n_columns)
        # Where a pixel holds only a few cells, their sum would show a moire pattern.
        if len(xy) < 16 * np.count_nonzero(values):
            for chunk in iter_slices(len(values), _PIXELS_PER_CHUNK, check_cancellation):
                row, column = np.divmod(np.arange(chunk.start, chunk.stop), n_columns)
                values[chunk] = self._integrate_density(site, start[0] + column, start[1] + row)
            if total := values.sum():
                values *= probabilities.sum() / total
            else:
                values = np.bincount(pixel_index, probabilities, len(values))
        return start, values.reshape(n_rows, n_columns)

    def _integrate_density(
        self, site: SiteDistribution, column: IndexArray, row: IndexArray
    ) -> FloatArray:
        """Return the density of `site` at the center of each pixel, times the pixel's ground area."""
        x = self.corner_xy[0] + (column + 0.5) * self.pixel_size
        y = self.corner_xy[1] - (row + 0.5) * self.pixel_size
        crs_adapter = self.converter.crs_adapter
        if crs_adapter.crs.isGeographic() and not crs_adapter.is_planar:
            x = (x + 180) % 360 - 180
        center, east, south = (
            crs_adapter.to_cartesian(Vertices(x + x_shift, y - y_shift))
            for x_shift, y_shift in self.pixel_size * np.array([(0, 0), (0.1, 0), (0, 0.1)])
        )
        area_m2 = np.linalg.norm(np.cross(east - center, south - center), axis=1) / 0.1**2
        return np.nan_to_num(area_m2 * site.interpolate_density(np.nan_to_num(center)))


def write_distribution_raster(
    path: Path,
    ranges: HomeRanges,
    subject_labels: Sequence[str],
    schema: OutputSchema,
    progress: ProgressCallback,
) -> None:
    """Write the mean of the distributions of `ranges` to band 1, and each subject's to a later band.

    Each of those is named by its element of `subject_labels`. Subjects without a range have no band.
    """
    crs_adapter = schema.crs_adapter or CrsAdapter.create_planar()
    grid = _choose_raster_grid(ranges, crs_adapter, create_subprogress(progress, 0, 0.2))
    subject_indices = np.flatnonzero(ranges.has_range).tolist()
    n_subjects = len(subject_indices)
    band_subjects = subject_indices if n_subjects <= MAX_SUBJECT_BANDS else []
    band_numbers = {index: number for number, index in enumerate(band_subjects, 2)}
    band_names = [tr("Mean of all ranges"), *(subject_labels[index] for index in band_subjects)]
    report_progress, check_cancellation = create_thread_callbacks(
        create_subprogress(progress, 0.2, 1)
    )
    with use_gdal() as gdal, raise_gdal_failures():
        dataset = require_result(
            gdal.GetDriverByName("GTiff").Create(
                str(path), *grid.size.tolist(), len(band_names), gdal.GDT_Float32, _CREATION_OPTIONS
            )
        )
        try:
            west, north = grid.corner_xy.tolist()
            dataset.SetGeoTransform((west, grid.pixel_size, 0, north, 0, -grid.pixel_size))
            dataset.SetProjection(crs_adapter.crs.toWkt(Qgis.CrsWktVariant.PreferredGdal))
            for number, name in enumerate(band_names, 1):
                dataset.GetRasterBand(number).SetDescription(name)
                dataset.GetRasterBand(number).SetNoDataValue(0)
            max_value = 0.0
            for site in ranges.iter_distributions(report_progress):
                start, values = grid.rasterize_site(site, check_cancellation)
                max_value = max(
                    max_value, _add_to_band(dataset.GetRasterBand(1), start, values / n_subjects)
                )
                if number := band_numbers.get(site.subject_index, 0):
                    _add_to_band(dataset.GetRasterBand(number), start, values)
            dataset.SetMetadataItem(MAX_PROBABILITY_KEY, repr(max_value))
        finally:
            dataset.Close()


def _choose_raster_grid(
    ranges: HomeRanges, crs_adapter: CrsAdapter, progress: ProgressCallback
) -> _RasterGrid:
    """Return a grid that covers all sites, with the resolution of the finest if the limits allow."""
    converter = _MapConverter(crs_adapter)
    boxes = []
    cell_counts = []
    for site in ranges.iter_distributions(progress):
        xy, _ = converter.locate_cells(site)
        if len(xy):
            boxes.append((xy.min(axis=0), xy.max(axis=0)))
            cell_counts.append(len(xy))
            converter = _MapConverter(crs_adapter, boxes[0][0][0])
    if not boxes:
        return _RasterGrid(converter, np.zeros(2), 1, np.ones(2, dtype=np.int64))
    min_xy, max_xy = np.swapaxes(boxes, 0, 1)
    box_areas = (max_xy - min_xy).prod(axis=1)
    extent = max_xy.max(axis=0) - min_xy.min(axis=0)
    pixel_size = max(
        np.sqrt((box_areas / cell_counts).min()) / _PIXELS_PER_CELL,
        np.sqrt(box_areas.sum() / _MAX_COMPUTED_PIXELS),
        extent.max() / (_MAX_SIDE_PIXELS - 1),
    )
    corner_xy = np.array([min_xy[:, 0].min(), max_xy[:, 1].max()])
    return _RasterGrid(
        converter, corner_xy, pixel_size, (extent // pixel_size).astype(np.int64) + 1
    )


def _add_to_band(band: Any, start: IndexArray, values: FloatArray) -> float:
    """Add `values` to the window of the GDAL `band` whose first column and row are `start`.

    Return the largest sum.
    """
    window = (*start.tolist(), *values.shape[::-1])
    # Bytes, because GDAL's numpy bindings are broken in some installations of QGIS.
    previous = np.frombuffer(require_result(band.ReadRaster(*window)), dtype=np.float32)
    sums = (previous + values.ravel()).astype(np.float32)
    band.WriteRaster(*window, sums.tobytes())
    return float(sums.max())
