"""The Brownian bridge movement model (Horne, Garton, Krone and Lewis 2007).

At the fraction `a` of a step of `T` seconds, the position is normally distributed around the
linearly interpolated position. Its variance along each axis is
`T * a * (1 - a) * motion_variance + ((1 - a) * start_error)**2 + (a * end_error)**2`.

A step is the move from one fix to the next, and has the index of its first fix. A run is a sequence
of steps without a gap. A bridge is this distribution over one step, and is approximated by Gaussian
kernels at evenly spaced fractions, called samples. A site is an area in which one object lives.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import dot, enumerate_within_runs, norm
from ..arrays.types import FloatArray
from ..stats.quantiles import compute_group_quantiles
from .grids import DensityGrids, compute_principal_frames
from .kernel_density import DensityModel, GaussianKernels
from .series import FixSeries

_MAX_HELD_OUT_FIXES = 20_000
"""The approximate limit on the fixes from which one site's motion variance is estimated."""
_LOG_VARIANCE_BOUNDS = (-20.0, 20.0)
"""The search interval for the natural logarithm of the motion variance."""
_N_BISECTION_STEPS = 18
"""The number of times that the search interval is halved."""
_TYPICAL_SIGMA_QUANTILE = 0.25
"""The quantile of the bridges' mean standard deviations that determines the resolution of a grid."""
_CELLS_PER_SIGMA = 4
"""The target resolution, in cells per such standard deviation."""
_MIN_SAMPLE_BUDGET = 50_000
"""The number of kernels that is allowed for a site, however few fixes it has."""
_SAMPLE_BUDGET_PER_FIX = 4
"""The mean number of kernels per fix that is allowed for a site with many fixes."""
_SAMPLES_PER_CROSSED_CELL = 1
"""The number of kernels per grid cell of a step's length."""
_SAMPLES_PER_CELL_OF_SPREAD = 4
"""The additional kernels per grid cell of the standard deviation of the motion during a step."""


def build_bridge_densities(sites: FixSeries, motion_variance: FloatArray) -> DensityModel:
    """Return the density of the bridges of each of `sites`, which has its `motion_variance` in m2/s."""
    motion_m2 = _get_bridge_durations_s(sites) * sites.repeat_for_fixes(motion_variance)
    error_m2 = sites.fixes.error_m**2
    typical_m2 = compute_group_quantiles(
        motion_m2 / 6 + 2 * error_m2 / 3,
        sites.fixes.weight_s,
        sites.series_index,
        len(sites),
        _TYPICAL_SIGMA_QUANTILE,
    )
    max_m2 = np.maximum.reduceat(motion_m2 / 4 + error_m2, sites.offsets[:-1])
    cell_size_m = np.sqrt(typical_m2) / _CELLS_PER_SIGMA
    covariances = sites.compute_covariances(sites.center_positions())
    # A straight path along one row of cells would have its width rounded to whole cells.
    tilt_rad = np.arctan2(cell_size_m, np.sqrt(covariances.trace(axis1=1, axis2=2)))
    frame = compute_principal_frames(covariances, tilt_rad=tilt_rad)
    sites = sites.transform_positions(frame)
    grids = DensityGrids.from_sites(sites, frame, cell_size_m, np.sqrt(max_m2))
    parameters = np.column_stack([motion_variance, grids.cell_size_m])
    return DensityModel(sites, grids, _sample_kernels, parameters, np.ones(len(sites)))


def _get_bridge_durations_s(sites: FixSeries) -> FloatArray:
    """Return the duration of the step after each fix, or 0 at the end of a run."""
    fixes = sites.fixes
    step_s = np.roll(sites.elapsed_s, -1)
    is_next_fix = np.roll(fixes.fix_index, -1) == fixes.fix_index + 1
    return np.where(fixes.is_bridged & is_next_fix & np.isfinite(step_s), step_s, 0)


def estimate_motion_variance(sites: FixSeries) -> FloatArray:
    """Estimate each site's motion variance by maximum likelihood, in square metres per second.

    Every second fix is held out, and compared with the bridge between its neighbors. It is
    weighted by the duration of that bridge, so that the noise in a burst of fixes is not mistaken
    for motion. The result is 0 where the location error explains all.
    """
    n_sites = len(sites)
    xy = sites.fixes.xy
    error_m = sites.fixes.error_m
    step_s = _get_bridge_durations_s(sites)
    run_index = np.cumsum(np.roll(step_s, 1) == 0)
    fix_index = np.flatnonzero((enumerate_within_runs(run_index) % 2 == 1) & (step_s > 0))
    site_index = sites.series_index[fix_index]
    thinning_factor = 1 + np.bincount(site_index, minlength=n_sites) // _MAX_HELD_OUT_FIXES
    fix_index = fix_index[enumerate_within_runs(site_index) % thinning_factor[site_index] == 0]
    site_index = sites.series_index[fix_index]
    duration_s = step_s[fix_index - 1] + step_s[fix_index]
    fraction = step_s[fix_index - 1] / duration_s
    previous_xy = xy[fix_index - 1]
    residual_m = xy[fix_index] - previous_xy - fraction[:, None] * (xy[fix_index + 1] - previous_xy)
    squared_residual_m2 = dot(residual_m, residual_m)
    motion_coefficient_s = duration_s * fraction * (1 - fraction)
    error_variance_m2 = ((1 - fraction) * error_m[fix_index - 1]) ** 2
    error_variance_m2 += (fraction * error_m[fix_index + 1]) ** 2

    # Bisect on the sign of the derivative of the weighted log-likelihood.
    log_lower, log_upper = np.repeat([_LOG_VARIANCE_BOUNDS], n_sites, axis=0).T
    for _ in range(_N_BISECTION_STEPS):
        log_middle = (log_lower + log_upper) / 2
        variance_m2 = motion_coefficient_s * np.exp(log_middle)[site_index] + error_variance_m2
        relative_excess = squared_residual_m2 / (2 * variance_m2) - 1
        derivative = np.bincount(
            site_index,
            duration_s * motion_coefficient_s * relative_excess / variance_m2,
            n_sites,
        )
        log_lower, log_upper = np.where(
            derivative > 0, (log_middle, log_upper), (log_lower, log_middle)
        )
    return np.where(log_lower > _LOG_VARIANCE_BOUNDS[0], np.exp(log_lower), 0)


def _sample_kernels(sites: FixSeries, parameters: FloatArray) -> GaussianKernels:
    """Return Gaussian kernels that are evenly spaced along the bridges of `sites`.

    Each row of `parameters` is a site's motion variance and cell size. The number of kernels of a
    bridge is proportional to the cells that it crosses or spreads over, within the sample budget.
    """
    fixes = sites.fixes
    motion_variance, cell_size_m = sites.repeat_for_fixes(parameters).T
    step_s = _get_bridge_durations_s(sites)
    end_index = np.arange(len(fixes)) + (step_s > 0)
    displacement_m = fixes.xy.take(end_index, axis=0) - fixes.xy
    motion_m2 = step_s * motion_variance
    # A fix that is in no step is a bridge of length 0.
    duration_s = np.where((step_s == 0) & (np.roll(step_s, 1) == 0), fixes.weight_s, step_s)
    sample_counts = (
        _SAMPLES_PER_CROSSED_CELL * norm(displacement_m)
        + _SAMPLES_PER_CELL_OF_SPREAD * np.sqrt(motion_m2)
    ) / cell_size_m
    sample_budget = np.maximum(_MIN_SAMPLE_BUDGET, _SAMPLE_BUDGET_PER_FIX * sites.fix_counts)
    sample_counts *= sites.repeat_for_fixes(
        sample_budget / np.maximum(sites.sum_by_series(sample_counts), sample_budget)
    )
    sample_counts = np.ceil(sample_counts).astype(np.int64).clip(1) * (duration_s > 0)

    index = np.repeat(np.arange(len(fixes)), sample_counts)
    n_samples = sample_counts[index]
    fraction = (enumerate_within_runs(index) + 0.5) / n_samples
    # The mean of a * (1 - a) over each sample's part of the step, which is correct even for a
    # single sample.
    motion_factor = fraction * (1 - fraction) - 1 / (12 * n_samples**2)
    return GaussianKernels(
        site_index=sites.series_index[index],
        xy=fixes.xy.take(index, axis=0) + fraction[:, None] * displacement_m.take(index, axis=0),
        weight=duration_s[index] / n_samples,
        variance=motion_factor * motion_m2[index]
        + (1 - fraction - motion_factor) * fixes.error_m[index] ** 2
        + (fraction - motion_factor) * fixes.error_m[end_index[index]] ** 2,
    )
