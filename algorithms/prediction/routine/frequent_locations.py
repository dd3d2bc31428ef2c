"""Detection of each object's frequent locations from its dwell time, for the routine method `auto`.

Dwell time is summed in grid cells, and non-maximum suppression selects the cells that become places.

A routine records where each object usually is at each time of day. A frequent location is a place
that belongs to one object, and the place size is its width. A slot is a part of the day, such as
06:00-09:00, and a period is one slot on one date; its index is `day * n_slots + slot_index`. A
stationary gap is a long time without fixes that starts and ends at the same place. `Tracks.step_s`
and `step_m` are the time and the distance to the next fix. Wall-clock seconds are Unix time plus
the local UTC offset.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import (
    compute_group_centroids,
    concatenate_ranges,
    encode_composite_key,
    enumerate_within_runs,
    factorize,
    find_run_offsets,
    mark_run_starts,
    norm,
    subsample_indices,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.settings import DERIVED
from ...data.tracks import Tracks
from ...geometry.geodesy import is_on_earth
from ...geometry.grid import SquareGrid
from ...parallel import fill_in_chunks
from ...progress import ProgressCallback, discard_progress
from ...sampling.defaults import get_object_defaults
from ...sampling.observation import StepClass
from ...sampling.rounding import compute_median_interval_s, round_to_nice_number
from ...segmentation.continuity import Continuity
from ...stats.quantiles import compute_group_medians
from ...timestamps.time_zones import DAY_S, to_wall_clock
from .kmeans_regions import find_distinct_position_fixes
from .routine import NO_PLACE_INDEX, FrequentLocations, RoutineSettings

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

CELLS_PER_PLACE_WIDTH = 3
"""The place size divided by the size of the grid cells in which dwell time is summed."""
PLACE_RADIUS_FACTOR = 0.7
"""The radius of a place divided by the place size: about half the diagonal of a square."""
_MAX_DAILY_GAP_S = DAY_S
"""A longer stationary gap is time out of service, which does not show the routine of an active day."""
_MAX_FIX_CREDIT_S = 1800.0
"""The maximum dwell time that is credited to a fix on each side of its timestamp."""
_ISOLATED_FIX_CREDIT_S = 1.0
"""The dwell time of a fix between two stationary gaps, which are credited separately."""
_AGGREGATION_WINDOW_S = 120
"""The dwell time of all fixes in a window of this length is credited to the first of them."""
_MAX_CANDIDATE_CELLS = 150
"""Only this many cells per object, those with the most dwell time, can become places."""
_DENSE_RANGE_DIVISOR = 5
"""For densely sampled tracks, the derived place size is the objects' range divided by this."""
_DENSE_MAX_PLACE_SIZE_M = 300
"""The upper bound of the derived place size for densely sampled tracks."""
_SPARSE_RANGE_DIVISOR = 2
"""For sparsely sampled tracks, the derived place size is the objects' range divided by this."""
_SPARSE_MAX_PLACE_SIZE_M = 1000
"""The upper bound of the derived place size for sparsely sampled tracks."""
_MIN_PLACE_SIZE_M = 40
"""The lower bound of the derived place size on the Earth: a building plus GPS noise."""
_MAX_BEACON_COUNT = 1000
"""Data with more distinct positions do not come from fixed beacons, such as Wi-Fi access points."""
_MIN_FIXES_PER_BEACON = 5
"""The mean number of fixes per distinct position that data from fixed beacons must have."""
_MIN_BEACON_SPACING_M = 5
"""Repeated positions with a smaller median spacing are rounded GPS coordinates and not beacons."""
_PLACE_SIZE_SAMPLE_SIZE = 20_000
"""The number of fixes from which the place size is derived."""
_MIN_POSITIVE_SIZE_M = 1e-3
"""The lower bound of any derived place size, which must be positive to be rounded."""
_OBJECT_SEPARATION_M = 1e7
"""The minimum distance between two objects along the fourth coordinate of a k-d tree."""


@dataclass(frozen=True)
class DwellTime(ColumnarData):
    """Time spent at the positions of fixes. Each field has the shape (n_rows,)."""

    fix_index: IndexArray
    """The fix at whose position the time was spent."""
    period_index: IndexArray
    """The period (one slot on one date) that the time is counted in."""
    duration_s: FloatArray
    """The dwell time, which is positive."""
    is_observed: BoolArray
    """False if the time was inferred from a gap that starts and ends at the same place."""


def compute_dwell_time(
    tracks: Tracks,
    settings: RoutineSettings,
    interval_s: FloatArray | None = None,
    step_classes: IndexArray | None = None,
) -> DwellTime:
    """Return the time spent at the fixes of `tracks`, in a way that does not depend on the sampling rate.

    A fix is credited with half of the time to each adjacent fix, up to `_MAX_FIX_CREDIT_S` per side. On
    the side of an end of the track, or of a step longer than `settings.max_gap`, that time is the
    sampling interval. A stationary gap, such as that of a logger that is off while parked, is credited in
    full to the fix before it, with one row for each period that it overlaps.

    Parameters
    ----------
    tracks : Tracks
        The fixes to credit.
    settings : RoutineSettings
        Supplies the slots, the time zone and the place size, which must all be set.
    interval_s : array of shape (n_tracks,), optional
        The sampling interval of each track. By default it is that of the track's object.
    step_classes : array of shape (n_fixes,), optional
        The result of `classify_dwell_steps`, if `tracks` are a part of a larger dataset.
    """
    slots = settings.slots
    wall_time = to_wall_clock(tracks.time, settings.zone)
    period_index = slots.to_period_index(wall_time)
    if interval_s is None:
        interval_s = get_object_defaults(tracks).interval_s[tracks.object_index]
    if step_classes is None:
        step_classes = classify_dwell_steps(tracks, settings)
    fix_interval_s = np.repeat(interval_s, tracks.n_fixes_per_track)
    is_interrupted = np.isinf(tracks.step_s) | (tracks.step_s > (settings.max_gap or np.inf))
    credited_step_s = np.where(
        is_interrupted, np.minimum(tracks.step_s, fix_interval_s), tracks.step_s
    )
    credit_after_s = np.minimum(credited_step_s / 2, _MAX_FIX_CREDIT_S)
    gap_fix_index = np.flatnonzero(mark_dwell_gaps(tracks, settings, interval_s, step_classes))
    credit_after_s[gap_fix_index] = 0
    credit_before_s = np.roll(credit_after_s, 1)
    credit_before_s[tracks.first_fix_index] = credit_after_s[tracks.last_fix_index]
    credit_s = credit_before_s + credit_after_s
    window_starts = find_run_offsets(
        tracks.track, period_index, np.floor(wall_time / _AGGREGATION_WINDOW_S)
    )[:-1]
    window_duration_s = np.add.reduceat(credit_s, window_starts)

    # Split each stationary gap into one part per period. Wall time can go back when daylight saving ends.
    gap_first_period = period_index[gap_fix_index]
    gap_stop_period = np.maximum(period_index[gap_fix_index + 1], gap_first_period) + 1
    part_period_index = concatenate_ranges(gap_first_period, gap_stop_period)
    part_fix_index = np.repeat(gap_fix_index, gap_stop_period - gap_first_period)
    part_start_time = np.maximum(
        slots.get_period_start_time(part_period_index), wall_time[part_fix_index]
    )
    part_end_time = np.minimum(
        slots.get_period_start_time(part_period_index + 1), wall_time[part_fix_index + 1]
    )

    duration_s = np.append(
        np.where(window_duration_s > 0, window_duration_s, _ISOLATED_FIX_CREDIT_S),
        part_end_time - part_start_time,
    )
    dwell_time = DwellTime(
        fix_index=np.append(window_starts, part_fix_index),
        period_index=np.append(period_index[window_starts], part_period_index),
        duration_s=duration_s,
        is_observed=np.arange(len(duration_s)) < len(window_starts),
    )
    return dwell_time.select_rows(duration_s > 0)


def classify_dwell_steps(tracks: Tracks, settings: RoutineSettings) -> IndexArray:
    """Return the `StepClass` of the step after each fix, under `settings.max_gap`."""
    return Continuity(settings.max_gap or DERIVED, max_speed=np.inf).classify_steps(tracks)


def mark_dwell_gaps(
    tracks: Tracks, settings: RoutineSettings, interval_s: FloatArray, step_classes: IndexArray
) -> BoolArray:
    """Return, for each fix, whether the whole step to the next is dwell time at the fix.

    The step must be a stationary gap, or else end at the same place and not be unknown. It must last
    longer than its two fixes are credited with, and at most `settings.max_gap` or else
    `_MAX_DAILY_GAP_S`. No step qualifies in a track whose sampling `interval_s` exceeds
    `_MAX_FIX_CREDIT_S`, because such an object can leave and return between any two fixes.
    """
    is_stationary = (step_classes == StepClass.STATIONARY_GAP) | (
        (tracks.step_m <= settings.place_size) & (step_classes != StepClass.UNKNOWN)
    )
    is_dense = np.repeat(interval_s <= _MAX_FIX_CREDIT_S, tracks.n_fixes_per_track)
    is_within_limit = tracks.step_s <= (settings.max_gap or _MAX_DAILY_GAP_S)
    return is_stationary & is_dense & is_within_limit & (tracks.step_s > 2 * _MAX_FIX_CREDIT_S)


def derive_routine_place_size(tracks: Tracks) -> float:
    """Return the default place size for `tracks`, in metres.

    It is a fraction of the objects' range, which is the median distance of a fix from its track's median
    position. If the positions are those of a few fixed beacons, such as Wi-Fi access points, it is at most
    the lower quartile of their spacing, so that they remain separate places.
    """
    fix_index = subsample_indices(tracks.n_fixes, _PLACE_SIZE_SAMPLE_SIZE)
    track_index = tracks.track[fix_index]
    points = tracks.points[fix_index]
    track_medians = np.column_stack(
        [compute_group_medians(coordinate, track_index, len(tracks)) for coordinate in points.T]
    )
    distance_m = norm(points - track_medians[track_index])
    # Sparse fixes must be pooled over larger places to show a routine.
    is_sparse = compute_median_interval_s(tracks) > _MAX_FIX_CREDIT_S
    range_divisor = _SPARSE_RANGE_DIVISOR if is_sparse else _DENSE_RANGE_DIVISOR
    max_size_m = _SPARSE_MAX_PLACE_SIZE_M if is_sparse else _DENSE_MAX_PLACE_SIZE_M
    size_m = np.median(distance_m[distance_m > 0]) / range_divisor if distance_m.any() else 1.0
    if is_on_earth(tracks.space):
        size_m = np.clip(size_m, _MIN_PLACE_SIZE_M, max_size_m)
    if tracks.n_fixes:
        sample = tracks.regroup_fixes(fix_index, np.array([0, len(fix_index)]))
        positions = sample.points[find_distinct_position_fixes(sample)]
        if 1 < len(positions) <= min(len(fix_index) / _MIN_FIXES_PER_BEACON, _MAX_BEACON_COUNT):
            from scipy.spatial import cKDTree

            # The nearest neighbor of a position is itself, so the second nearest gives the spacing.
            spacing_m = cKDTree(positions).query(positions, [2])[0]
            if np.median(spacing_m) >= _MIN_BEACON_SPACING_M:
                size_m = min(size_m, np.percentile(spacing_m, 25))
    return round_to_nice_number(max(float(size_m), _MIN_POSITIVE_SIZE_M))


def find_frequent_locations(
    tracks: Tracks,
    object_index: IndexArray,
    points: PointArray,
    dwell_time: DwellTime,
    grid: SquareGrid,
    existing_locations: FrequentLocations,
    progress: ProgressCallback = discard_progress,
) -> FrequentLocations:
    """Return each object's new places, by non-maximum suppression of the dwell time in grid cells.

    In order of decreasing dwell time, the centroid of a cell becomes a place unless it is within the
    place radius of a place that the same object already has.

    Parameters
    ----------
    tracks : Tracks
        The tracks that `dwell_time` refers to.
    object_index : array of shape (n_rows,)
        The object of each row of `dwell_time`.
    points : array of shape (n_rows, 3)
        The position of each row of `dwell_time`.
    dwell_time : DwellTime
        The result of `compute_dwell_time`.
    grid : SquareGrid
        Its cell size is the place size divided by `CELLS_PER_PLACE_WIDTH`.
    existing_locations : FrequentLocations
        Places that suppress new ones near them. They are not part of the result.
    progress : callable, optional
        Receives the completed fraction.
    """
    place_size_m = CELLS_PER_PLACE_WIDTH * grid.cell_size_m
    grid_cells = grid.find_cells_at_coordinates(
        tracks.x[dwell_time.fix_index], tracks.y[dwell_time.fix_index]
    )
    # From here on, each object has separate cells.
    cell_keys, cell_index = factorize(encode_composite_key(object_index, grid_cells))
    progress(0.4)
    cell_duration_s = np.bincount(cell_index, dwell_time.duration_s)
    cell_object_index = np.zeros(len(cell_keys), dtype=np.int64)
    cell_object_index[cell_index] = object_index
    top_cell_index = np.lexsort((-cell_duration_s, cell_object_index))
    top_cell_index = top_cell_index[
        enumerate_within_runs(cell_object_index[top_cell_index]) < _MAX_CANDIDATE_CELLS
    ]
    top_centroids = compute_group_centroids(
        points, cell_index, len(cell_keys), dwell_time.duration_s
    )[top_cell_index]
    # Candidates are in order of priority: the existing places, then the cells by decreasing dwell time.
    n_existing = len(existing_locations.object_index)
    candidates = FrequentLocations(
        np.append(existing_locations.object_index, cell_object_index[top_cell_index]),
        np.vstack([existing_locations.center, tracks.space.project_to_surface(top_centroids)]),
    )

    progress(0.7)
    # The first index of a pair is the smaller one, and so has the higher priority.
    higher_priority_index, lower_priority_index = (
        _build_location_kdtree(candidates, place_size_m)
        .query_pairs(PLACE_RADIUS_FACTOR * place_size_m, output_type="ndarray")
        .T
    )
    is_place = np.zeros(len(candidates.center), dtype=bool)
    is_undecided = np.ones(len(candidates.center), dtype=bool)
    while is_undecided.any():
        # Accept each candidate with no undecided neighbor of higher priority, and reject its neighbors.
        is_accepted = is_undecided.copy()
        is_accepted[lower_priority_index[is_undecided[higher_priority_index]]] = False
        is_accepted[:n_existing] = True
        is_place |= is_accepted
        is_undecided &= ~is_accepted
        is_undecided[lower_priority_index[is_accepted[higher_priority_index]]] = False
    is_place[:n_existing] = False
    return FrequentLocations(candidates.object_index[is_place], candidates.center[is_place])


def assign_frequent_locations(
    object_index: IndexArray, points: PointArray, locations: FrequentLocations, place_size_m: float
) -> IndexArray:
    """Return, for each point, the index in `locations` of the nearest place of the point's object.

    The index is `NO_PLACE_INDEX` if none is within `PLACE_RADIUS_FACTOR * place_size_m`.
    """
    if not len(locations.object_index):
        return np.full(len(object_index), NO_PLACE_INDEX)
    # A run of identical points needs only one query.
    is_run_start = mark_run_starts(object_index, *points.T)
    run_starts = np.flatnonzero(is_run_start)
    tree = _build_location_kdtree(locations, place_size_m)

    def query_nearest_locations(chunk: slice) -> IndexArray:
        rows = run_starts[chunk]
        query_points = _append_object_coordinate(object_index[rows], points[rows], place_size_m)
        return tree.query(query_points, distance_upper_bound=PLACE_RADIUS_FACTOR * place_size_m)[1]

    nearest_index = fill_in_chunks(
        np.empty(len(run_starts), dtype=np.int64), query_nearest_locations
    )
    location_index = np.where(nearest_index < tree.n, nearest_index, NO_PLACE_INDEX)
    return location_index[np.cumsum(is_run_start) - 1]


def _append_object_coordinate(
    object_index: IndexArray, points: PointArray, place_size_m: float
) -> FloatArray:
    """Return `points` with a fourth coordinate that separates objects by far more than `place_size_m`."""
    return np.column_stack([points, object_index * (_OBJECT_SEPARATION_M + 10 * place_size_m)])


def _build_location_kdtree(locations: FrequentLocations, place_size_m: float) -> cKDTree:
    """Return one k-d tree of all `locations`, in which only places of the same object are neighbors."""
    from scipy.spatial import cKDTree

    points = _append_object_coordinate(locations.object_index, locations.center, place_size_m)
    return cKDTree(points, balanced_tree=False)
