"""Autocorrelated kernel density estimation (Fleming et al. 2015).

A movement model is fitted to the fixes of each site, which is an area in which one object lives. The
fixes are weighted by the independent information that they add, the bandwidth minimizes the mean
integrated squared error under the model, and the bias of the areas is removed (Fleming and Calabrese
2017). A site's frame is a coordinate system, with the same unit of area, in which the object's steps
are isotropic. The effective sample size is about the number of times that it crossed the site.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.operations import dot, mark_run_starts, partition_by_cost
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_thread_callbacks
from .fix_pairs import compute_variogram, sample_fix_pairs
from .grids import CELLS_PER_BANDWIDTH, DensityGrids, compute_principal_frames
from .kernel_density import DensityModel, make_fix_kernels
from .movement_model import MovementModels, fit_movement_models
from .series import FixSeries

MIN_EFFECTIVE_SAMPLE_SIZE = 4
"""A site with a smaller one shows no home range. About nine random walks in ten have a smaller one."""
CONFIDENCE_LEVEL = 0.95
"""The probability with which the interval of an area contains the true area."""
_KERNEL_EFFICIENCY = 0.7
"""The precision of a kernel's area relative to that of the movement model's variance.

A kernel estimate assumes no shape, and the effective sample size is itself estimated. With 1, the
intervals of simulated OU and OUF tracks contain the true area in only about 90% of the runs.
"""
_MIN_FIX_COUNT = MIN_EFFECTIVE_SAMPLE_SIZE + 2
"""A site with fewer fixes is not fitted."""
_MAX_FIX_COUNT = 10_000
"""The approximate number of fixes to which a site is thinned. More would add little information."""
_MIN_INTERVAL_FRACTION = 1e-6
"""Fixes are thinned to this fraction of their site's duration, which keeps the likelihood accurate."""
_N_THINNING_ITERATIONS = 10
_MIN_EXTENT_M = 1e-3
"""The fixes of a smaller site are at one position."""
_MAX_AXIS_RATIO = 20
"""The limit on the elongation of a kernel."""
_BANDWIDTH_FIRST_FIX_COUNT = 32
"""The number of fixes of each site whose correlations with later ones determine the bandwidth."""
_LOG_BANDWIDTH_BOUNDS = (-7.0, 2.0)
"""The search interval for the logarithm of the kernel's variance relative to that of the range."""
_N_BISECTION_STEPS = 12
_FIXES_PER_BATCH = 50_000
"""The approximate number of fixes that a thread receives at once."""


class Variogram(NamedTuple):
    """Half the mean squared displacement along one axis, by time lag. Arrays have shape (n_lags,)."""

    lag_s: FloatArray
    observed_m2: FloatArray
    fitted_m2: FloatArray


@dataclass(frozen=True)
class SiteFits:
    """The movement model of each site that has enough fixes for one."""

    site_index: IndexArray
    """Shape (n_fits,): the site, in ascending order."""
    sites: FixSeries
    """The thinned fixes of each, in projected coordinates."""
    frame: FloatArray
    """Shape (n_fits, 2, 2): the matrix that converts those coordinates to the frame's."""
    models: MovementModels
    """The models, in the frames."""
    expected_xy: FloatArray
    """Shape (n_fixes, 2): the expected true position of each fix, in its frame."""

    @property
    def is_resident(self) -> BoolArray:
        """Shape (n_fits,): whether the object crossed the site often enough to show its extent."""
        return self.models.effective_sample_size >= MIN_EFFECTIVE_SAMPLE_SIZE

    def compute_variogram(self, fit_index: int) -> Variogram:
        """Return the observed variogram of one site, and that of its model with position errors."""
        index = np.array([fit_index])
        lag_s, observed_m2 = compute_variogram(self.sites.select_series(index))
        correlation = self.models.compute_autocorrelation(index, lag_s)
        fitted_m2 = self.models.range_variance_m2[index] * (1 - correlation)
        fitted_m2 += self.models.error_variance_m2[index]
        # This factor converts the variance in the frame to the mean of those along both axes.
        return Variogram(lag_s, observed_m2, fitted_m2 * (self.frame[fit_index] ** 2).sum() / 2)


def fit_sites(sites: FixSeries, progress: ProgressCallback) -> SiteFits:
    """Fit a movement model to each of `sites` that has enough distinct fixes."""
    site_index = np.flatnonzero((sites.fix_counts >= _MIN_FIX_COUNT) & (sites.duration_s > 0))
    sites = _thin_fixes(sites.select_series(site_index))
    step_m = sites.fixes.xy - np.roll(sites.fixes.xy, 1, axis=0)
    step_m[sites.offsets[:-1]] = 0
    # Steps across long gaps are scaled down, so that they do not dominate the shape.
    mean_interval_s = sites.repeat_for_fixes(sites.duration_s / sites.fix_counts)
    step_m *= np.sqrt(np.minimum(mean_interval_s / sites.elapsed_s, 1))[:, None]
    covariances = sites.compute_covariances(step_m)
    is_fitted = (sites.fix_counts >= _MIN_FIX_COUNT) & (
        sites.sum_by_series(dot(step_m, step_m)) > _MIN_EXTENT_M**2
    )
    sites = sites.select_series(is_fitted)
    frame = compute_principal_frames(covariances[is_fitted], _MAX_AXIS_RATIO)
    frame_sites = sites.transform_positions(frame)
    report_progress, check_cancellation = create_thread_callbacks(progress)
    results = map_in_threads(
        lambda batch: fit_movement_models(frame_sites.select_series(batch), check_cancellation),
        partition_by_cost(sites.fix_counts, _FIXES_PER_BATCH) or [slice(0)],
        report_progress,
    )
    models, expected_xy = zip(*results, strict=True)
    return SiteFits(
        site_index[is_fitted],
        sites,
        frame,
        MovementModels.concatenate_rows(*models),
        np.concatenate(expected_xy),
    )


def _thin_fixes(sites: FixSeries) -> FixSeries:
    """Keep one fix in each time bin of a site, so that only its most frequent fixes are thinned."""
    min_bin_s = _MIN_INTERVAL_FRACTION * sites.duration_s
    bin_s = np.where(sites.fix_counts > _MAX_FIX_COUNT, sites.duration_s / _MAX_FIX_COUNT, 0)
    for _ in range(_N_THINNING_ITERATIONS if bin_s.any() else 0):
        covered_s = sites.sum_by_series(np.minimum(sites.elapsed_s, sites.repeat_for_fixes(bin_s)))
        bin_s = covered_s / _MAX_FIX_COUNT
    time_s = sites.fixes.time - sites.repeat_for_fixes(sites.fixes.time[sites.offsets[:-1]])
    bin_number = np.floor(time_s / sites.repeat_for_fixes(np.maximum(bin_s, min_bin_s)))
    sites = sites.filter_fixes(mark_run_starts(sites.series_index, bin_number))
    return sites.filter_fixes(sites.elapsed_s >= sites.repeat_for_fixes(min_bin_s / 2))


def build_autocorrelated_densities(fits: SiteFits, is_selected: BoolArray) -> DensityModel:
    """Return the densities of those of `fits` that are marked in `is_selected`."""
    models = fits.models.select_rows(is_selected)
    frame = fits.frame[is_selected]
    sites = fits.sites.replace_columns(xy=fits.expected_xy).select_series(is_selected)
    sites = sites.replace_columns(weight_s=_compute_information_weights_s(sites, models))
    relative_variance, mean_correlation = _optimize_bandwidths(sites, models)
    # Expected positions scatter less than true ones, by the variance of their own errors.
    bandwidth_m = np.sqrt(
        relative_variance * models.range_variance_m2 + models.remaining_variance_m2
    )
    grids = DensityGrids.from_sites(sites, frame, bandwidth_m / CELLS_PER_BANDWIDTH, bandwidth_m)
    area_bias = 1 - mean_correlation + relative_variance
    return DensityModel(sites, grids, make_fix_kernels, bandwidth_m, area_bias)


def _compute_information_weights_s(sites: FixSeries, models: MovementModels) -> FloatArray:
    """Return each fix's half of the step on either side, up to the time in which a kernel is crossed.

    These weights minimize the variance of a mean whose terms decorrelate exponentially in that time.
    """
    kernel_time_s = sites.repeat_for_fixes(
        models.position_time_s * models.effective_sample_size ** (-1 / 3)
    )
    independence = np.tanh(sites.elapsed_s / (2 * kernel_time_s))
    return kernel_time_s * (independence + np.roll(independence, -1))


def _optimize_bandwidths(sites: FixSeries, models: MovementModels) -> tuple[FloatArray, FloatArray]:
    """Return each site's best kernel variance, relative to the range's, and its fixes' mean correlation.

    For a normal range, with weights `w` and correlations `r`, the relative variance `v` minimizes
    `sum(w[i] * w[j] / (1 - r[i, j] + v)) / 2 - 2 / (2 + v)` over all pairs of fixes.
    """
    pairs = sample_fix_pairs(sites, _BANDWIDTH_FIRST_FIX_COUNT)
    semivariance = 1 - models.compute_autocorrelation(pairs.series_index, pairs.lag_s)

    def sum_over_pairs(values: FloatArray | float) -> FloatArray:
        return np.bincount(pairs.series_index, pairs.weight * values, len(sites))

    diagonal_weight = sites.average_by_series(sites.fixes.weight_s) / sites.total_weight_s
    pair_factor = (1 - diagonal_weight) / sum_over_pairs(1)
    log_lower, log_upper = np.outer(_LOG_BANDWIDTH_BOUNDS, np.ones(len(sites)))
    for _ in range(_N_BISECTION_STEPS):
        log_middle = (log_lower + log_upper) / 2
        variance = np.exp(log_middle)
        pair_slope = pair_factor * sum_over_pairs(
            1 / (semivariance + variance[pairs.series_index]) ** 2
        )
        is_decreasing = pair_slope + diagonal_weight / variance**2 > 4 / (2 + variance) ** 2
        log_lower, log_upper = np.where(
            is_decreasing, (log_middle, log_upper), (log_lower, log_middle)
        )
    return np.exp((log_lower + log_upper) / 2), 1 - pair_factor * sum_over_pairs(semivariance)


def compute_area_intervals(area_m2: FloatArray, effective_sample_size: FloatArray) -> FloatArray:
    """Return the lower and the upper confidence limit of each area, with shape (2, n_areas).

    An estimate follows a chi-squared distribution. That of a normal distribution's area would have
    two degrees of freedom for each effective sample.
    """
    from scipy.special import gammaincinv

    probabilities = (1 + CONFIDENCE_LEVEL * np.array([[1], [-1]])) / 2
    shape = _KERNEL_EFFICIENCY * effective_sample_size
    return area_m2 * shape / gammaincinv(shape, probabilities)
