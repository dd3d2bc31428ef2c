"""Home ranges: the areas in which each object spends specified fractions of its time.

Such a fraction is the level of a range. A *subject* is what gets a range: an object, or one group of
its fixes. A *site* is an area in which a subject lives. A resident has one and a migrant several, and
the range is the union of the ranges of the sites. *Travel* is a migration between sites or a distant
excursion. A *final stay* is a stationary period that ends a record and far exceeds any earlier rest.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import find_run_offsets, partition_by_cost
from ..arrays.types import FloatArray, IndexArray
from ..data.table import to_category_column
from ..data.tracks import Tracks
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_subprogress, discard_progress
from .autocorrelated_kernel import SiteFits, build_autocorrelated_densities, fit_sites
from .brownian_bridge import build_bridge_densities, estimate_motion_variance
from .contours import RangeRings
from .convex_hulls import compute_minimum_convex_polygons
from .kernel_density import DensityModel
from .reference_kernel import build_kernel_densities, compute_reference_bandwidth
from .results import HomeRanges, Sites, expand_column
from .series import FixSeries
from .settings import AUTOCORRELATED_KERNEL, CONVEX_POLYGON, KERNEL, RangeSettings
from .sites import MAX_RARE_TRAVEL_FRACTION, MAX_SITE_COUNT, NO_SITE, assign_sites
from .subjects import collect_subjects

_MIN_FIX_COUNT = 3
"""A subject with fewer fixes has no range."""
_MAX_TRAVEL_FRACTION = 1 / 3
"""The fraction of a subject's time that the autocorrelated kernel may leave out as travel."""
_MIN_RESIDENT_FRACTION = 0.5
"""A subject is resident if it is so in sites that have this fraction of its time."""
_FIXES_PER_BATCH = 50_000
"""The approximate number of fixes in which a thread searches for sites at once."""


def home_ranges(
    tracks: Tracks,
    settings: RangeSettings | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    groups: ArrayLike | None = None,
) -> HomeRanges:
    """Estimate the areas in which each object spends its time.

    Fixes are weighted by the time that they represent, so the sampling rate does not bias a range.
    No range depends on the other objects in `tracks`.

    Parameters
    ----------
    tracks : Tracks
        The tracks. All tracks of an object contribute to its ranges.
    settings : RangeSettings, optional
        The method and its parameters. By default the autocorrelated kernel estimate at the levels
        0.5 and 0.95.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1. By default progress is not reported.
    groups : array-like, optional
        A label, such as a season or a year, for each row that `tracks` were made from. An object
        then has separate ranges for each of its labels.

    Returns
    -------
    HomeRanges
        Its `table` has the polygons, and its `overlap()` compares them between objects.

    Examples
    --------
    >>> from trackminer.algorithms import PLANE
    >>> from trackminer.algorithms import make_tracks
    >>> square = make_tracks(None, [0, 600, 1200, 1800], [0, 1000, 1000, 0], [0, 0, 1000, 1000], space=PLANE)
    >>> home_ranges(square, RangeSettings("convex polygon", [1])).table["area_km2"].round(3).tolist()
    [1.0]
    """
    settings = settings or RangeSettings()
    levels = np.array(settings.levels)
    subjects, series = collect_subjects(
        tracks, settings, groups, create_subprogress(progress, 0, 0.1)
    )
    tracks.clear_cache()
    subject_index, series = _remove_final_stays(series, subjects.final_stay_time)
    site_number = _assign_site_numbers(series, settings, create_subprogress(progress, 0.1, 0.2))
    method_progress = create_subprogress(progress, 0.2, 1)
    if settings.method == CONVEX_POLYGON:
        rings = _compute_convex_polygons(series, site_number, levels, method_progress)
        rings = _assign_rings(rings, subject_index, len(levels))
        return HomeRanges(tracks, settings, subjects, rings)

    sites, site_series = _split_into_sites(series, subject_index, site_number)
    fits = None
    if settings.method == AUTOCORRELATED_KERNEL:
        fits = fit_sites(site_series, create_subprogress(method_progress, 0, 0.7))
        method_progress = create_subprogress(method_progress, 0.7, 1)
        sites, densities = _estimate_autocorrelated_kernels(sites, fits)
    elif settings.method == KERNEL:
        bandwidth_m = np.full(
            len(site_series), settings.bandwidth or compute_reference_bandwidth(site_series)
        )
        densities = build_kernel_densities(site_series, bandwidth_m)
        sites = replace(sites, parameters={"bandwidth_m": bandwidth_m})
    else:
        if settings.motion_variance is None:
            motion_variance = estimate_motion_variance(site_series)
        else:
            motion_variance = np.full(len(site_series), settings.motion_variance)
        densities = build_bridge_densities(site_series, motion_variance)
        error_m = site_series.average_by_series(site_series.fixes.error_m)
        sites = replace(sites, parameters={"error_m": error_m, "motion_variance": motion_variance})

    site_rings = densities.trace_contours(levels, method_progress)
    parameters = {
        **sites.parameters,
        "cell_m": expand_column(densities.grids.cell_size_m, sites.has_range),
    }
    area_m2 = np.zeros((len(sites.subject_index), len(levels)))
    area_m2[sites.has_range] = site_rings.compute_areas(len(densities.sites) * len(levels)).reshape(
        -1, len(levels)
    )
    sites = replace(sites, parameters=parameters, area_m2=area_m2)
    rings = _assign_rings(site_rings, sites.subject_index[sites.has_range], len(levels))
    return HomeRanges(tracks, settings, subjects, rings, sites, densities, fits)


def _remove_final_stays(
    series: FixSeries, final_stay_time: FloatArray
) -> tuple[IndexArray, FixSeries]:
    """Return the subjects that have enough fixes up to their `final_stay_time`, and those fixes."""
    is_used = ~(series.fixes.time > series.repeat_for_fixes(final_stay_time))
    has_enough = np.bincount(series.series_index, is_used, len(series)) >= _MIN_FIX_COUNT
    is_used = is_used[has_enough[series.series_index]]
    return np.flatnonzero(has_enough), series.select_series(has_enough).filter_fixes(is_used)


def _assign_site_numbers(
    series: FixSeries, settings: RangeSettings, progress: ProgressCallback
) -> IndexArray:
    """Return the number of each fix's site within its subject, or `NO_SITE`."""
    if settings.use_all_fixes or not len(series):
        return np.zeros(len(series.fixes), dtype=np.int64)
    # The other methods describe the recorded movement, of which frequent travel is a part.
    is_autocorrelated = settings.method == AUTOCORRELATED_KERNEL
    max_travel_fraction = _MAX_TRAVEL_FRACTION if is_autocorrelated else MAX_RARE_TRAVEL_FRACTION
    site_numbers = map_in_threads(
        lambda batch: assign_sites(series.select_series(batch), max_travel_fraction),
        partition_by_cost(series.fix_counts, _FIXES_PER_BATCH),
        progress,
    )
    return np.concatenate(list(site_numbers))


def _compute_convex_polygons(
    series: FixSeries, site_number: IndexArray, levels: FloatArray, progress: ProgressCallback
) -> RangeRings:
    """Return the polygons of all fixes of each series, around the center of those in its sites."""
    site_series = series.filter_fixes(site_number != NO_SITE)
    center_xy = site_series.average_by_series(site_series.fixes.xy)
    xy = series.fixes.xy - series.repeat_for_fixes(center_xy)
    rings = compute_minimum_convex_polygons(
        xy, series.series_index, series.fixes.weight_s, levels, progress
    )
    series_index = np.repeat(rings.range_index // len(levels), np.diff(rings.offsets))
    return replace(rings, xy=rings.xy + center_xy[series_index])


def _split_into_sites(
    series: FixSeries, subject_index: IndexArray, site_number: IndexArray
) -> tuple[Sites, FixSeries]:
    """Return the sites of the subjects `subject_index`, and the fixes of each site."""
    site_key = MAX_SITE_COUNT * series.series_index + site_number
    fix_index = np.flatnonzero(site_number != NO_SITE)
    fix_index = fix_index[np.argsort(site_key[fix_index], kind="stable")]
    site_series = FixSeries(
        series.fixes.select_rows(fix_index), find_run_offsets(site_key[fix_index])
    )
    series_index = series.series_index[fix_index[site_series.offsets[:-1]]]
    sites = Sites(
        subject_index[series_index],
        site_series.total_weight_s,
        series.total_weight_s[series_index],
        has_range=np.ones(len(site_series), dtype=bool),
    )
    return sites, site_series


def _estimate_autocorrelated_kernels(sites: Sites, fits: SiteFits) -> tuple[Sites, DensityModel]:
    """Return `sites` with the parameters of their `fits`, and the densities of those with a range."""
    is_fitted = np.isin(np.arange(len(sites.subject_index)), fits.site_index)
    is_resident = is_fitted.copy()
    is_resident[fits.site_index] = fits.is_resident
    resident_s = np.bincount(sites.subject_index, sites.weight_s * is_resident)[sites.subject_index]
    has_range = is_resident & (resident_s >= _MIN_RESIDENT_FRACTION * sites.subject_weight_s)
    sites = replace(sites, has_range=has_range)
    densities = build_autocorrelated_densities(fits, has_range[fits.site_index])
    models = fits.models
    columns = {
        "effective_sample_size": models.effective_sample_size,
        "model": to_category_column(("OU", "OUF"), models.is_ouf),
        "crossing_time_s": models.position_time_s,
        "velocity_time_s": np.where(models.is_ouf, models.velocity_time_s, np.nan),
        "error_m": np.sqrt(models.error_variance_m2),
        "motion_variance": 2 * models.process_variance_m2 / models.position_time_s,
    }
    parameters = {name: expand_column(values, is_fitted) for name, values in columns.items()}
    parameters["bandwidth_m"] = expand_column(densities.kernel_parameters, has_range)
    return replace(sites, parameters=parameters), densities


def _assign_rings(rings: RangeRings, subject_index: IndexArray, n_levels: int) -> RangeRings:
    """Renumber and sort `rings` by subject. Their owner `i` belongs to the subject `subject_index[i]`."""
    owner_index, level_index = np.divmod(rings.range_index, n_levels)
    range_index = subject_index[owner_index] * n_levels + level_index
    return RangeRings.concatenate_rings([replace(rings, range_index=range_index)])
