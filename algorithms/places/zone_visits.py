"""Visits to user-defined zones or to H3 hexagons, with interpolated entry and exit times.

A step is the move from one fix to the next, and a gap is a step that is unusually long for its object.
A segment is a part of a track between two steps about which nothing is known. `Continuity` gives
each step its `StepClass`. A visit is `complete` if the steps of both its entry and its exit were
observed, and `seen_arriving` if that of its entry was. A default of `DERIVED` (None) is derived from
the data. A `FloatOrPerObject` setting is one number, or a separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays.operations import factorize, mark_run_starts
from ..arrays.types import BoolArray, IndexArray, LabelArray, PointArray
from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..data.zones import Zones
from ..geometry.hexagons import compute_h3_spacing_m, find_h3_cells, format_h3_cells
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.coverage import compute_observed_fractions
from ..sampling.defaults import broadcast_to_tracks, derive_zone_margin_m
from ..sampling.observation import StepClass
from ..sampling.stationary_gaps import StayThresholds, mark_gaps_with_rest
from ..sampling.uncertainty import estimate_position_uncertainty_m
from ..segmentation.cell_traversals import require_hexagon_support, trace_cells
from ..segmentation.continuity import Continuity
from ..segmentation.h3_resolution import derive_h3_resolution
from ..segmentation.trips import TripRule, ensure_trip_ids, split_trips
from ..segmentation.zone_crossings import ZoneIntervals, find_zone_intervals, mark_points_in_zones
from .naming import PlaceLocations
from .zone_margin import ContainmentTest, apply_zone_margin

_N_COARSER_H3_LEVELS = 2
"""Default hexagons are this many resolutions coarser than those for routes, and so seven times as wide."""


@dataclass(frozen=True)
class ZoneVisitResult(TabularResult):
    """The result of `zone_visits`."""

    visits: Visits
    """The visits, whose place ids are zone names or H3 cell ids."""
    continuity: Continuity
    """The limits that determined which steps between fixes were interpolated."""
    resolution: int | None
    """The H3 resolution, or None if zones were used."""
    margin: FloatOrPerObject
    """The margin that was applied, in metres."""
    n_uncertain: int
    """The number of visits left out because they lie within a gap, where the path is too uncertain."""
    segments: Tracks
    """The continuous parts of the tracks, whose trip ids the visits have."""

    @property
    def table(self) -> Table:
        """A point for each visit."""
        return self.visits.table

    @property
    def locations(self) -> PlaceLocations:
        """The id and the mean visit position of each visited zone, for `Gazetteer.find_names`."""
        visits = self.visits
        radius_m = 0 if self.resolution is None else compute_h3_spacing_m(self.resolution) / 2
        centers = np.asarray(visits.compute_place_centroids())
        return PlaceLocations(visits.place_labels, centers, visits.space, radius_m)


def zone_visits(
    tracks: Tracks,
    zones: Zones | None = None,
    *,
    resolution: int = DERIVED,
    max_gap: FloatOrPerObject = DERIVED,
    margin: FloatOrPerObject = DERIVED,
    min_duration: float = 0,
    progress: ProgressCallback = discard_progress,
) -> ZoneVisitResult:
    """List when each object entered and left each zone or hexagon.

    Parameters
    ----------
    tracks : Tracks
        The tracks. If they have no trip ids, each continuous segment gets one.
    zones : Zones, optional
        The polygons. By default H3 hexagons are used instead.
    resolution : int, optional
        The H3 resolution, from 0 to 15, if `zones` is None. By default it is derived from the trips'
        lengths and the distance between fixes.
    max_gap : float or timedelta, optional
        The longest gap that is interpolated, in seconds. A visit ends at the last fix before a longer gap.
        By default a visit continues through each gap in which the object evidently stayed in the zone.
    margin : float, optional
        The hysteresis distance, in metres. An object that leaves a zone by no more than this and
        returns has made one visit. By default it is five times the object's position noise.
    min_duration : float or timedelta, default 0
        The minimum duration of a visit, in seconds.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    ZoneVisitResult
        The `visits`, each located at the object's position halfway through the visit.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> gate = Zones.of([[np.array([(1, 0), (2, 0), (2, 2), (1, 2), (1, 0)]) / 100]], ["gate"])
    >>> tracks = make_tracks(None, [0, 400], [0, 0.04], [0.01, 0.01])
    >>> zone_visits(tracks, gate).table["duration_s"].tolist()
    [100.0]
    """
    continuity = Continuity.derive(tracks, validate_argument(max_gap=max_gap))
    min_duration_s = validate_argument(min_duration=min_duration) or 0
    if (margin := validate_argument(margin=margin)) is None:
        margin = derive_zone_margin_m(tracks)
    return find_zone_visits(tracks, zones, resolution, continuity, margin, min_duration_s, progress)


def find_zone_visits(
    tracks: Tracks,
    zones: Zones | None,
    resolution: int | None,
    continuity: Continuity,
    margin: FloatOrPerObject,
    min_duration_s: float,
    progress: ProgressCallback,
) -> ZoneVisitResult:
    """Compute the result of `zone_visits`. The defaults of `continuity` must be resolved."""
    step_classes = continuity.classify_steps(tracks)
    segment_stops = np.flatnonzero(np.isin(step_classes, (StepClass.NONE, StepClass.UNKNOWN))) + 1
    segments = ensure_trip_ids(tracks.regroup_fixes(slice(None), np.append(0, segment_stops)))
    segment_track_index = tracks.find_track_index(segments.first_fix_index)

    contains: ContainmentTest
    if zones is None:
        require_hexagon_support(tracks)
        if resolution is None:
            resolution = _derive_resolution(
                tracks, continuity, create_subprogress(progress, 0, 0.3)
            )
        intervals, place_ids, contains = _find_cell_intervals(
            segments, resolution, create_subprogress(progress, 0.3, 0.9)
        )
    else:
        intervals = find_zone_intervals(segments, zones, create_subprogress(progress, 0, 0.9))
        place_ids = zones.names
        contains = partial(mark_points_in_zones, zones=zones, space=tracks.space)

    thresholds = StayThresholds.from_defaults(tracks)
    intervals = apply_zone_margin(
        segments,
        intervals,
        broadcast_to_tracks(margin, tracks)[segment_track_index],
        thresholds.min_duration_s[segment_track_index],
        contains,
    )
    intervals = _merge_across_segments(tracks, segments, continuity, thresholds, intervals)
    is_uncertain = np.zeros(len(intervals.track_index), dtype=bool)
    if continuity.infer_gaps:
        is_uncertain = _mark_uncertain_visits(tracks, segments, step_classes, intervals)
    intervals = intervals.select(
        ~is_uncertain & (intervals.exit_time - intervals.entry_time >= min_duration_s)
    )
    return ZoneVisitResult(
        _build_visits(tracks, segments, step_classes, intervals, place_ids),
        continuity,
        resolution if zones is None else None,
        margin,
        int(is_uncertain.sum()),
        segments,
    )


def _derive_resolution(tracks: Tracks, continuity: Continuity, progress: ProgressCallback) -> int:
    """Return the default H3 resolution, from the trips in `tracks`."""
    trips = split_trips(tracks, TripRule.derive(tracks, continuity.max_gap), progress)
    return max(derive_h3_resolution(trips, continuity.bridged(trips)) - _N_COARSER_H3_LEVELS, 0)


def _find_cell_intervals(
    segments: Tracks, resolution: int, progress: ProgressCallback
) -> tuple[ZoneIntervals, LabelArray, ContainmentTest]:
    """Return the intervals of `segments` in H3 cells, the ids of those cells, and a test for them."""
    traversals = trace_cells(segments, resolution, progress=progress)
    cells, cell_index = factorize(traversals.cell)

    def mark_points_in_cells(points: PointArray, index: IndexArray) -> BoolArray:
        return find_h3_cells(*segments.space.coordinates(points), resolution) == cells[index]

    intervals = ZoneIntervals(
        traversals.track_index, cell_index, traversals.entry_time, traversals.exit_time
    )
    return intervals, format_h3_cells(cells), mark_points_in_cells


def _merge_across_segments(
    tracks: Tracks,
    segments: Tracks,
    continuity: Continuity,
    thresholds: StayThresholds,
    intervals: ZoneIntervals,
) -> ZoneIntervals:
    """Merge the visits to one zone on both sides of an unknown step, if the object stayed in the zone.

    It did if the step is within `continuity.max_gap`, and so is unknown only for its speed, or if it
    rested at either end of the step. `intervals` refers to `segments`, and each merged interval to
    its first segment.
    """
    intervals = intervals.select(np.argsort(intervals.zone_index, kind="stable"))
    segment_index, zone_index, entry_time, exit_time = intervals
    is_merged = (exit_time == segments.end_time[segment_index]) & np.roll(
        (entry_time == segments.start_time[segment_index])
        & (np.diff(segment_index, prepend=-2) == 1)
        & ~mark_run_starts(zone_index),
        -1,
    )
    is_merged &= np.isfinite(tracks.step_s[segments.last_fix_index[segment_index]])
    step_index = segments.last_fix_index[segment_index[is_merged]]
    track_index = tracks.find_track_index(step_index)
    step_s = tracks.step_s[step_index]
    has_stayed = step_s <= broadcast_to_tracks(continuity.max_gap, tracks)[track_index]
    if continuity.infer_gaps:
        is_allowed = step_s <= thresholds.max_stay_gap_s[track_index]
        has_stayed |= is_allowed & mark_gaps_with_rest(tracks, step_index, thresholds)
    is_merged[is_merged] = has_stayed
    return intervals.merge_with_next(is_merged).sort_by_time()


def _mark_uncertain_visits(
    tracks: Tracks, segments: Tracks, step_classes: IndexArray, intervals: ZoneIntervals
) -> BoolArray:
    """Return whether each visit lies within one gap, and the true path may have missed its zone.

    That is so if the position's uncertainty exceeds half the length of the path within the zone.
    """
    segment_index, _, entry_time, exit_time = intervals
    step_index, fraction = segments.locate_in_steps(segment_index, (entry_time + exit_time) / 2)
    is_uncertain = (
        np.isin(step_classes[step_index], (StepClass.TRANSIT_GAP, StepClass.ROUTINE_GAP))
        & (entry_time > tracks.time[step_index])
        & (exit_time < tracks.time.take(step_index + 1, mode="clip"))
    )
    step_index = step_index[is_uncertain]
    speed_mps = tracks.step_m[step_index] / tracks.step_s[step_index]
    is_uncertain[is_uncertain] = (
        estimate_position_uncertainty_m(tracks, step_index, fraction[is_uncertain])
        > speed_mps * (exit_time - entry_time)[is_uncertain] / 2
    )
    return is_uncertain


def _build_visits(
    tracks: Tracks,
    segments: Tracks,
    step_classes: IndexArray,
    intervals: ZoneIntervals,
    place_ids: LabelArray,
) -> Visits:
    """Return a visit for each of `intervals`, which refer to `segments` and to `place_ids`."""
    segment_index, zone_index, entry_time, exit_time = intervals
    track_index = tracks.find_track_index(segments.first_fix_index[segment_index])
    # A visit's input row is that of its first fix. If the zone was crossed between two fixes, it is that
    # of the fix before the entry.
    first_fix_index = tracks.find_fix_at_or_after(track_index, entry_time)
    entry_step_index = first_fix_index - 1
    exit_step_index = tracks.find_fix_at_or_before(track_index, exit_time)
    first_fix_index = np.minimum(first_fix_index, exit_step_index)
    is_entry_observed = step_classes[entry_step_index] == StepClass.OBSERVED
    is_exit_observed = step_classes[exit_step_index] == StepClass.OBSERVED
    return Visits(
        object_ids=tracks.object_ids[track_index],
        place_ids=place_ids[zone_index],
        start=entry_time,
        end=exit_time,
        row=tracks.row[first_fix_index],
        points=tracks.interpolate_points_at_time(track_index, (entry_time + exit_time) / 2),
        space=tracks.space,
        trip_ids=None if segments.trip_ids is None else segments.trip_ids[segment_index],
        complete=is_entry_observed & is_exit_observed,
        seen_arriving=is_entry_observed,
        names=tracks.names,
        observed_fraction=compute_observed_fractions(
            tracks, step_classes, track_index, entry_time, exit_time
        ),
    )
