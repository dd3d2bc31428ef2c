"""Sums of Gaussian kernels on one grid for each site, and the contours of those densities.

A site is an area in which one object lives. A level is a fraction of its time there, and a threshold
is the density at which the level's contour is traced. `RangeRings` holds the polygon rings of all
ranges. Grid units are lengths in cells, from the center of cell (0, 0).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import find_run_offsets, find_unique_values, partition_by_cost
from ..arrays.types import AnyArray, FloatArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback
from ..stats.quantiles import compute_group_quantiles
from .contours import RangeRings, trace_contours
from .grids import DensityGrids
from .series import FixSeries

_VARIANCE_STEPS = np.append(0, 0.5 * 1.5 ** np.arange(50))
"""Variances in squared cells. Each kernel is approximated by a mixture of the two nearest."""
_BINNING_VARIANCE = 1 / 6
"""The variance that bilinear binning adds to a kernel, in squared cells."""
_MIN_RELATIVE_DENSITY = 1e-6
"""The lowest threshold, as a fraction of a grid's maximum. Lower values are rounding errors."""
_CELLS_PER_BATCH = 150_000
"""The approximate number of grid cells and fixes that a thread processes at once."""


@dataclass(frozen=True)
class GaussianKernels(ColumnarData):
    """Isotropic Gaussian kernels. Lengths are in metres, or in grid units."""

    site_index: IndexArray
    """Shape (n_kernels,): the site, ascending and numbered from 0 within a batch."""
    xy: FloatArray
    """Shape (n_kernels, 2): the center."""
    weight: FloatArray
    """Shape (n_kernels,): the integral of the kernel."""
    variance: FloatArray
    """Shape (n_kernels,): the variance along each axis."""


def make_fix_kernels(sites: FixSeries, bandwidth_m: FloatArray) -> GaussianKernels:
    """Return a kernel at each fix of `sites`, whose standard deviation is its site's `bandwidth_m`."""
    variance_m2 = sites.repeat_for_fixes(bandwidth_m**2)
    return GaussianKernels(sites.series_index, sites.fixes.xy, sites.fixes.weight_s, variance_m2)


@dataclass(frozen=True)
class DensityModel:
    """The density of each site. Grids take much memory, so they are computed each time they are read."""

    sites: FixSeries
    """The fixes of each site, in the frame of its grid."""
    grids: DensityGrids
    """The grid of each site."""
    make_kernels: Callable[[FixSeries, FloatArray], GaussianKernels]
    """Returns the kernels of some of `sites`, in metres, from those sites and their parameters."""
    kernel_parameters: FloatArray
    """The parameters of each site, along the first axis."""
    area_bias: FloatArray
    """Shape (n_sites,): the factor by which the sum of the kernels overestimates areas."""
    is_leave_one_out: bool = False
    """Whether a contour contains a fraction of the fixes, rather than of the density's volume."""

    def trace_contours(self, levels: FloatArray, progress: ProgressCallback) -> RangeRings:
        """Return rings in metres, whose `range_index` is `site_index * n_levels + level_index`."""

        def trace_batch_contours(site_index: IndexArray) -> RangeRings:
            densities, kernels = self._rasterize_batch(site_index)
            if self.is_leave_one_out:
                thresholds = compute_leave_one_out_thresholds(densities, kernels, levels)
            else:
                thresholds = compute_volume_thresholds(
                    densities, levels, self.area_bias[site_index]
                )
            grids = self.grids.select_rows(site_index)
            parts = []
            for level_index in range(len(levels)):
                rings = trace_contours(densities, thresholds[:, level_index])
                xy = grids.to_projected(
                    rings.xy, np.repeat(rings.range_index, np.diff(rings.offsets))
                )
                range_index = site_index[rings.range_index] * len(levels) + level_index
                parts.append(RangeRings(xy, rings.offsets, range_index))
            return RangeRings.concatenate_rings(parts)

        batches = self._list_batches(np.arange(len(self.sites)))
        return RangeRings.concatenate_rings(
            list(map_in_threads(trace_batch_contours, batches, progress))
        )

    def iter_probabilities(
        self, site_index: IndexArray, progress: ProgressCallback
    ) -> Iterator[tuple[int, FloatArray]]:
        """Yield each of `site_index`, in any order, with the probabilities of its grid's cells."""
        batches = self._list_batches(site_index)
        batch_results = map_in_threads(self._rasterize_batch, batches, progress)
        for batch, (densities, _) in zip(batches, batch_results, strict=True):
            for index, density in zip(batch.tolist(), densities, strict=True):
                yield index, _remove_area_bias(density, self.area_bias[index])

    def _list_batches(self, site_index: IndexArray) -> list[IndexArray]:
        """Split `site_index` into batches whose grids have one shape, so that they can be stacked."""
        site_index = site_index[np.lexsort(self.grids.shape[site_index].T)]
        shape = self.grids.shape[site_index]
        costs = shape.prod(axis=1) + self.sites.fix_counts[site_index]
        is_start = np.zeros(len(site_index), dtype=bool)
        is_start[find_run_offsets(*shape.T)[:-1]] = True
        is_start[[batch.start for batch in partition_by_cost(costs, _CELLS_PER_BATCH)]] = True
        return np.split(site_index, np.flatnonzero(is_start))[1:]

    def _rasterize_batch(self, site_index: IndexArray) -> tuple[FloatArray, GaussianKernels]:
        """Return the stacked densities of a batch, which each sum to 1, and its kernels in grid units."""
        grids = self.grids.select_rows(site_index)
        kernels = self.make_kernels(
            self.sites.select_series(site_index), self.kernel_parameters[site_index]
        )
        grid_index = kernels.site_index
        cell_size_m = grids.cell_size_m[grid_index]
        kernels = replace(
            kernels,
            xy=(kernels.xy - grids.origin_xy.take(grid_index, axis=0)) / cell_size_m[:, None],
            weight=kernels.weight / np.bincount(grid_index, kernels.weight)[grid_index],
            variance=kernels.variance / cell_size_m**2,
        )
        return rasterize_kernels(kernels, (len(site_index), *grids.shape[0].tolist())), kernels


def _remove_area_bias(density: FloatArray, area_bias: float) -> FloatArray:
    """Return probabilities that have the contours of `density`, with areas divided by `area_bias`."""
    probabilities = np.where(density > _MIN_RELATIVE_DENSITY * density.max(), density, 0).ravel()
    if area_bias != 1:
        order = np.argsort(-probabilities, kind="stable")
        rank = np.arange(len(order))
        probabilities[order] = np.interp(rank * area_bias, rank, probabilities[order], right=0)
    return probabilities.reshape(density.shape) / probabilities.sum()


def compute_bilinear_weights(
    kernels: GaussianKernels, shape: tuple[int, ...]
) -> list[tuple[IndexArray, FloatArray]]:
    """Return the cell index and the bilinear weight of each of the four cells around `kernels`.

    Each array has shape (n_kernels,). A cell index is a flat index into a stack of grids of
    `shape`, which is (n_grids, n_x, n_y).
    """
    floor_xy = np.floor(kernels.xy)
    x_fraction, y_fraction = (kernels.xy - floor_xy).T
    x_index, y_index = floor_xy.astype(np.int64).T
    cell_index = (kernels.site_index * shape[1] + x_index) * shape[2] + y_index
    return [
        (cell_index + x_offset * shape[2] + y_offset, x_weight * y_weight)
        for x_offset, x_weight in enumerate((1 - x_fraction, x_fraction))
        for y_offset, y_weight in enumerate((1 - y_fraction, y_fraction))
    ]


def rasterize_kernels(kernels: GaussianKernels, shape: tuple[int, ...]) -> FloatArray:
    """Return the summed weight of `kernels` in each cell, by binning and FFT convolution.

    `kernels` are in grid units. The result has `shape`, which is (n_grids, n_x, n_y).
    """
    from scipy import fft

    n_grids, n_x, n_y = shape
    variance = np.maximum(kernels.variance - _BINNING_VARIANCE, 0)
    corners = compute_bilinear_weights(kernels, shape)
    # The transfer function of the discrete Gaussian is exp(variance * log_gain). Unlike a sampled
    # Gaussian, it has the exact variance, however small, and its kernel is never negative.
    x_log_gain = np.cos(2 * np.pi * np.fft.fftfreq(n_x))[:, None] - 1
    y_log_gain = np.cos(2 * np.pi * np.fft.rfftfreq(n_y)) - 1

    def compute_spectrum(
        kernel_index: IndexArray, weight: FloatArray, blur_variance: FloatArray
    ) -> AnyArray:
        """Bin the kernels in `kernel_index`, and return their complex spectrum after blurring."""
        cell_index = np.concatenate([corner_index[kernel_index] for corner_index, _ in corners])
        cell_weight = np.concatenate([corner_weight[kernel_index] for _, corner_weight in corners])
        histogram = np.bincount(
            cell_index, cell_weight * np.tile(weight, 4), n_grids * n_x * n_y
        ).astype(np.float32)
        spectrum = fft.rfft2(histogram.reshape(shape))
        for log_gain in (x_log_gain, y_log_gain):
            # Gains below float32's precision are raised, because subnormal numbers are slow.
            spectrum *= np.exp(np.maximum(blur_variance * log_gain, -25)).astype(np.float32)
        return spectrum

    first_variance = variance[kernels.site_index.searchsorted(np.arange(n_grids))]
    if (variance == first_variance[kernels.site_index]).all():
        # All kernels of a grid have the same variance, so one convolution suffices.
        spectrum = compute_spectrum(
            np.arange(len(variance)), kernels.weight, first_variance[:, None, None]
        )
    else:
        lower_step_index = _VARIANCE_STEPS.searchsorted(variance, "right") - 1
        upper_fraction = (variance - _VARIANCE_STEPS[lower_step_index]) / np.diff(_VARIANCE_STEPS)[
            lower_step_index
        ]
        used_step_index = find_unique_values(
            np.append(lower_step_index, lower_step_index[upper_fraction > 0] + 1)
        )
        spectrum = np.zeros((n_grids, n_x, len(y_log_gain)), dtype=np.complex64)
        for step_index in used_step_index.tolist():
            kernel_index = np.flatnonzero(
                (lower_step_index == step_index) | (lower_step_index == step_index - 1)
            )
            mixture_weight = np.where(
                lower_step_index[kernel_index] == step_index,
                1 - upper_fraction[kernel_index],
                upper_fraction[kernel_index],
            )
            spectrum += compute_spectrum(
                kernel_index,
                kernels.weight[kernel_index] * mixture_weight,
                _VARIANCE_STEPS[step_index],
            )
    return np.maximum(fft.irfft2(spectrum, shape[1:]), 0)


def compute_volume_thresholds(
    densities: FloatArray, levels: FloatArray, area_bias: FloatArray | float = 1
) -> FloatArray:
    """Return the densities above which each grid has the fractions `levels` of its total weight.

    `densities` has shape (n_grids, n_x, n_y), and the result has shape (n_grids, n_levels). The area
    above each threshold is then divided by the grid's `area_bias`.
    """
    sorted_densities = -np.sort(-densities.reshape(len(densities), -1), axis=1).astype(float)
    cumulative_weight = np.cumsum(sorted_densities, axis=1)
    grid_index = np.arange(len(densities))
    thresholds = []
    for level in levels:
        n_cells = (cumulative_weight < level * cumulative_weight[:, -1:]).sum(axis=1) / area_bias
        last_cell_index = np.minimum(n_cells.astype(np.int64), sorted_densities.shape[1] - 2)
        lowest_inside = sorted_densities[grid_index, last_cell_index]
        highest_outside = sorted_densities[grid_index, last_cell_index + 1]
        # The midpoint gives a range of a single cell a nonzero area.
        thresholds.append((lowest_inside + highest_outside) / 2)
    return np.maximum(np.column_stack(thresholds), _MIN_RELATIVE_DENSITY * sorted_densities[:, :1])


def compute_leave_one_out_thresholds(
    densities: FloatArray, kernels: GaussianKernels, levels: FloatArray
) -> FloatArray:
    """Return the densities above which the fractions `levels` of each site's fixes lie.

    These bound the highest density regions of Hyndman (1996). The density at a fix is evaluated
    without its own kernel. Smoothing widens a distribution, so
    the contour from `compute_volume_thresholds` would be too large.

    Parameters
    ----------
    densities : ndarray of shape (n_grids, n_x, n_y)
        The result of `rasterize_kernels`.
    kernels : GaussianKernels
        One kernel for each fix, in grid units. The fractions refer to their weights.
    levels : ndarray of shape (n_levels,)
        The fractions.

    Returns
    -------
    ndarray of shape (n_grids, n_levels)
        The thresholds.
    """
    fix_density = sum(
        densities.ravel()[cell_index] * cell_weight
        for cell_index, cell_weight in compute_bilinear_weights(kernels, densities.shape)
    )
    fix_density = fix_density - kernels.weight / (2 * np.pi * np.maximum(kernels.variance, 1))
    thresholds = compute_group_quantiles(
        fix_density, kernels.weight, kernels.site_index, len(densities), 1 - levels
    ).T
    # The quantile is too low if a few fixes are isolated, and too high if all fixes coincide, so
    # it is limited by the thresholds of a wider and a narrower volume contour.
    min_thresholds, max_thresholds = np.hsplit(
        compute_volume_thresholds(densities, np.append(1 - (1 - levels) / 4, levels / 4)), 2
    )
    return np.clip(thresholds, min_thresholds, max_thresholds)
