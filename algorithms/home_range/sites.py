"""Separation of a series of fixes into the sites where its object lives, and the travel between them.

A *site* is an area in which an object moves back and forth for days, and which is far from the rest
of its fixes relative to its own size: the whole range of a resident, or one seasonal range of a
migrant. *Travel* is a migration between sites, or a distant excursion from one. A site's *radius* is
the mean distance of its fixes from its center. A series is one object's fixes in order of
time, and all means are weighted by time.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    compute_group_centroids,
    divide_or_fill,
    dot,
    find_run_offsets,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..timestamps.time_zones import DAY_S
from .series import FixSeries

NO_SITE = -1
"""The site number of a fix that is left out."""
MAX_SITE_COUNT = 6
"""The number of searches for a site in each series."""
MAX_RARE_TRAVEL_FRACTION = 0.05
"""Travel that takes at most this fraction of the time is left out, however many excursions it has."""
_MAX_EXCURSION_COUNT = 3
"""More excursions than this, which take more than that fraction, are the object's ordinary movement."""
_N_BLOCKS = 24
"""A search starts from one of this many consecutive blocks of fixes, which represent equal times."""
_MIN_SEED_FRACTION = 0.5
"""The fraction of a block's time that must be new to the search for the block to start one."""
_SEED_RADIUS_QUANTILE = 0.25
"""The quantile of the radii of those blocks at which one is chosen: neither a den nor a migration."""
_GROWTH_RADII = 4
"""A site grows until it has all fixes within this many radii of its center."""
_MAX_GROWTH_ITERATIONS = 30
_MIN_TRAVEL_RADII = 8
"""An excursion that stays within this many radii of its site belongs to the site."""
_MIN_SITE_S = 2 * DAY_S
"""A shorter stop is a rest, and not a site."""
_MIN_PATH_RADII = 20
"""The mean length of a site's visits, in radii. Going out and back along a line measures 8."""


def assign_sites(series: FixSeries, max_travel_fraction: float) -> IndexArray:
    """Return the number of each fix's site within its series, or `NO_SITE` for travel.

    All fixes of a series have the number 0 if it has no site, if its travel takes more than
    `max_travel_fraction` of its time, or if its excursions are ordinary movement.
    """
    site_number, centers, radius_m = _search_sites(series)
    if not len(site_number):
        return site_number
    # An episode is a maximal sequence of consecutive fixes that have the same site number.
    episodes = FixSeries(series.fixes, find_run_offsets(series.series_index, site_number))
    series_index = series.series_index[episodes.offsets[:-1]]
    episode_site = site_number[episodes.offsets[:-1]]
    is_first = mark_run_starts(series_index)
    previous_site = np.where(is_first, NO_SITE, np.roll(episode_site, 1))
    next_site = np.where(np.roll(is_first, -1), NO_SITE, np.roll(episode_site, -1))
    adjacent_site = np.maximum(previous_site, next_site)
    is_migration = (previous_site != next_site) & (np.minimum(previous_site, next_site) != NO_SITE)
    is_excursion = (episode_site == NO_SITE) & (adjacent_site != NO_SITE) & ~is_migration

    offset_m = series.fixes.xy - episodes.repeat_for_fixes(centers[series_index, adjacent_site])
    max_distance_m = np.maximum.reduceat(norm(offset_m), episodes.offsets[:-1])
    is_near = max_distance_m <= _MIN_TRAVEL_RADII * radius_m[series_index, adjacent_site]
    episode_site = np.where(is_excursion & is_near, adjacent_site, episode_site)

    travel_s = np.bincount(series_index, episodes.total_weight_s * (episode_site == NO_SITE))
    is_ordinary = np.bincount(series_index, is_excursion & ~is_near) > _MAX_EXCURSION_COUNT
    max_fraction = np.where(is_ordinary, MAX_RARE_TRAVEL_FRACTION, max_travel_fraction)
    is_separated = travel_s <= max_fraction * series.total_weight_s
    return np.repeat(episode_site * is_separated[series_index], episodes.fix_counts)


def _search_sites(series: FixSeries) -> tuple[IndexArray, FloatArray, FloatArray]:
    """Return each fix's site number, and the centers and radii by series and site number."""
    site_number = np.full(len(series.fixes), NO_SITE)
    centers = np.full((len(series), MAX_SITE_COUNT, 2), np.nan)
    radius_m = np.full((len(series), MAX_SITE_COUNT), np.nan)
    block_number = np.minimum(_N_BLOCKS * series.accumulate_weights(), _N_BLOCKS - 1).astype(
        np.int64
    )
    is_new = series.repeat_for_fixes(series.total_weight_s) >= _MIN_SITE_S
    for number in range(MAX_SITE_COUNT):
        is_member = _choose_seed_fixes(series, block_number, is_new)
        if not is_member.any():
            break
        is_new &= ~is_member
        is_member, center, radius = _grow_sites(series, is_member, site_number == NO_SITE)
        is_new &= ~is_member
        is_site = _mark_sites(series, is_member, radius)
        # A site absorbs the earlier ones that it surrounds, such as a den.
        is_absorbed = norm(centers - center[:, None]) <= _GROWTH_RADII * radius[:, None]
        is_member |= (site_number != NO_SITE) & is_absorbed[series.series_index, site_number]
        site_number[is_member & is_site[series.series_index]] = number
        centers[is_site, number] = center[is_site]
        radius_m[is_site, number] = radius[is_site]
    return site_number, centers, radius_m


def _measure_groups(
    series: FixSeries, is_member: BoolArray, group_index: IndexArray, n_groups: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the total weight, the center and the radius of the member fixes in each group."""
    weight_s = series.fixes.weight_s * is_member
    total_weight_s = np.bincount(group_index, weight_s, n_groups)
    center = compute_group_centroids(series.fixes.xy, group_index, n_groups, weight_s)
    offset_m = series.fixes.xy - center.take(group_index, axis=0)
    distance_sums = np.bincount(group_index, weight_s * norm(offset_m), n_groups)
    return total_weight_s, center, divide_or_fill(distance_sums, total_weight_s)


def _choose_seed_fixes(series: FixSeries, block_number: IndexArray, is_new: BoolArray) -> BoolArray:
    """Return a mask of the new fixes of one block of each series that has a block to start from."""
    block_index = _N_BLOCKS * series.series_index + block_number
    weight_s, _, radius_m = _measure_groups(series, is_new, block_index, _N_BLOCKS * len(series))
    min_weight_s = _MIN_SEED_FRACTION * series.total_weight_s / _N_BLOCKS
    is_eligible = weight_s.reshape(-1, _N_BLOCKS) >= min_weight_s[:, None]
    # Rounding makes radii that differ only by rounding errors equal.
    radius_m = np.where(is_eligible, radius_m.reshape(-1, _N_BLOCKS).round(3), np.inf)
    rank = (_SEED_RADIUS_QUANTILE * is_eligible.sum(axis=1)).astype(np.int64)
    seed_number = np.argsort(radius_m, axis=1, kind="stable")[np.arange(len(series)), rank]
    seed_number[~is_eligible.any(axis=1)] = -1
    return is_new & (block_number == seed_number[series.series_index])


def _grow_sites(
    series: FixSeries, is_member: BoolArray, is_available: BoolArray
) -> tuple[BoolArray, FloatArray, FloatArray]:
    """Add available fixes to the members until no more are near. Return members, centers and radii."""
    for _ in range(_MAX_GROWTH_ITERATIONS):
        _, center, radius_m = _measure_groups(series, is_member, series.series_index, len(series))
        offset_m = series.fixes.xy - series.repeat_for_fixes(center)
        is_within_limit = (
            dot(offset_m, offset_m) <= series.repeat_for_fixes(_GROWTH_RADII * radius_m) ** 2
        )
        is_added = is_within_limit & is_available & ~is_member
        if not is_added.any():
            break
        is_member = is_member | is_added
    return is_member, center, radius_m


def _mark_sites(series: FixSeries, is_member: BoolArray, radius_m: FloatArray) -> BoolArray:
    """Return whether the member fixes of each series last long enough, and move back and forth."""
    is_continued = is_member & np.roll(is_member, 1) & np.isfinite(series.elapsed_s)
    step_m = norm(series.fixes.xy - np.roll(series.fixes.xy, 1, axis=0))
    n_visits = np.bincount(series.series_index, is_member & ~is_continued)
    return (series.sum_by_series(series.fixes.weight_s * is_member) >= _MIN_SITE_S) & (
        series.sum_by_series(step_m * is_continued) > _MIN_PATH_RADII * radius_m * n_visits
    )
