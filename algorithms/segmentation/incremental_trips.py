"""Incremental trip segmentation, for fixes that arrive in successive batches.

An object's timeout is the time without a fix after which its state is unknown. It covers the gaps that
are routine for the object, which a short batch cannot show, so it is derived once from the first batch.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data.fix_store import merge_tracks
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.tracks import Tracks
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value
from .continuity import compute_timeout_s, is_recently_observed
from .trips import (
    TripRule,
    compute_object_end_times,
    ensure_trips,
    estimate_current_time,
    is_trip_in_progress,
    select_since_last_gap_or_stay,
)


def derive_object_timeouts(tracks: Tracks, max_gap_s: FloatOrPerObject | None) -> FloatOrPerObject:
    """Return `max_gap_s` if it is a float, and otherwise the timeout of each object in `tracks`.

    The result can replace `max_gap_s` for later, shorter tracks of the same objects.
    """
    max_gap_s = max_gap_s or derive_per_object_value(tracks, ObjectSetting.MAX_GAP)
    if not isinstance(max_gap_s, PerObjectValue):
        return max_gap_s
    timeout_s = np.empty(len(tracks.unique_object_ids))
    timeout_s[tracks.object_index] = compute_timeout_s(tracks, max_gap_s)
    return PerObjectValue.from_values(
        ObjectSetting.MAX_GAP, tracks.unique_object_ids, timeout_s, float(max_gap_s)
    )


@dataclass(frozen=True)
class Segmentation:
    """The trips that result from one batch of fixes."""

    input_tracks: Tracks
    """The batch of fixes."""
    finished_trips: Tracks
    """The finished trips that no earlier batch reported as finished."""
    unfinished_trips: Tracks
    """The trips that are still in progress."""


@dataclass(frozen=True)
class TripSegmenter:
    """The immutable state of trip segmentation between two batches of fixes."""

    rule: TripRule
    """The rule that splits tracks into trips, with its defaults resolved."""
    max_gap_s: FloatOrPerObject
    """The result of `derive_object_timeouts`, after which a trip without new fixes is finished."""
    unfinished_trips: Tracks
    """The trips that are still in progress."""
    buffered_tracks: Tracks | None = None
    """The fixes that may form a trip or a stay with later fixes. None before the first batch."""
    n_assigned_trip_ids: int = 0
    """The number of trips so far. The generated trip ids of the next batch continue from it."""

    @classmethod
    def from_tracks(
        cls,
        tracks: Tracks,
        max_gap_s: FloatOrPerObject | None,
        progress: ProgressCallback = discard_progress,
    ) -> tuple[TripSegmenter, Segmentation]:
        """Derive the rule from `tracks`, and return the state and the trips after that first batch.

        If `max_gap_s` is None, it is derived for each object.
        """
        no_trips = tracks.select(np.zeros(0, dtype=np.int64))
        timeout_s = derive_object_timeouts(tracks, max_gap_s)
        segmenter = cls(TripRule.derive(tracks, max_gap_s), timeout_s, no_trips)
        return segmenter.append_fixes(tracks, progress)

    @property
    def continuation_rule(self) -> TripRule:
        """`rule` for tracks after the first batch, in which no gap within the timeout ends a trip."""
        if isinstance(self.rule.max_gap, PerObjectValue):
            return replace(self.rule, max_gap=self.max_gap_s)
        return self.rule

    def append_fixes(
        self, new_tracks: Tracks, progress: ProgressCallback = discard_progress
    ) -> tuple[TripSegmenter, Segmentation]:
        """Segment the later fixes in `new_tracks`, and return the new state and the trips."""
        tracks = new_tracks
        rule = self.rule
        if self.buffered_tracks is not None:
            tracks = merge_tracks(self.buffered_tracks, new_tracks)
            rule = self.continuation_rule
        trips = ensure_trips(tracks, rule, progress)
        if tracks.trip_ids is None:
            trips = trips.with_trip_ids(self.n_assigned_trip_ids + np.arange(1, len(trips) + 1))
        current_time = estimate_current_time(
            compute_object_end_times(tracks), float(self.max_gap_s)
        )
        is_unfinished = is_trip_in_progress(trips, tracks, current_time, self.max_gap_s)
        unfinished_trips = trips.select(is_unfinished)
        finished_trips = trips.select(~is_unfinished)
        buffered_tracks = (
            unfinished_trips
            if tracks.trip_ids is not None
            else self._select_fixes_to_buffer(
                tracks, unfinished_trips, finished_trips, current_time
            )
        )
        segmenter = TripSegmenter(
            self.rule,
            self.max_gap_s,
            unfinished_trips,
            buffered_tracks,
            self.n_assigned_trip_ids + len(trips),
        )
        return segmenter, Segmentation(new_tracks, finished_trips, unfinished_trips)

    def select_starting_trips(self) -> Tracks:
        """Return the last fix of each buffered object that is in no trip, but reports that it moves.

        The fix must be the object's first, or follow a gap that ends a trip. Its reported speed must
        exceed the stay radius divided by the minimum stay duration. Tracks with trip ids have none.
        """
        tracks = self.buffered_tracks
        stay_rule = self.rule.stays
        if tracks is None or tracks.reported_speed_mps is None or stay_rule is None:
            return self.unfinished_trips.select(np.zeros(0, dtype=np.int64))
        min_speed_mps = broadcast_to_tracks(stay_rule.radius, tracks) / broadcast_to_tracks(
            stay_rule.duration, tracks
        )
        is_moving = tracks.reported_speed_mps[tracks.last_fix_index] > min_speed_mps
        trips = select_since_last_gap_or_stay(
            tracks, replace(self.continuation_rule, split_at_stays=False)
        )
        trips = trips.select(
            is_moving
            & (trips.n_fixes_per_track == 1)
            & ~np.isin(trips.object_ids, self.unfinished_trips.object_ids)
        )
        return trips.with_trip_ids(self.n_assigned_trip_ids + np.arange(1, len(trips) + 1))

    def _select_fixes_to_buffer(
        self, tracks: Tracks, unfinished_trips: Tracks, finished_trips: Tracks, current_time: float
    ) -> Tracks:
        """Return the final fixes of each recently observed object, which the next batch needs.

        They begin at the start of the object's unfinished trip. If it has none, they cover two
        minimum stay durations, enough to detect its stay again, but no finished trip.
        """
        min_stay_duration_s = self.rule.stays.duration if self.rule.stays else 0
        start_time = tracks.end_time - 2 * broadcast_to_tracks(min_stay_duration_s, tracks)
        finished_track_index = tracks.object_ids.searchsorted(finished_trips.object_ids)
        np.maximum.at(start_time, finished_track_index, finished_trips.end_time)
        unfinished_track_index = tracks.object_ids.searchsorted(unfinished_trips.object_ids)
        start_time[unfinished_track_index] = unfinished_trips.start_time
        active_track_index = np.flatnonzero(
            is_recently_observed(tracks, current_time, self.max_gap_s)
        )
        return tracks.select_fix_ranges(
            tracks.find_fix_at_or_before(active_track_index, start_time[active_track_index]),
            tracks.last_fix_index[active_track_index] + 1,
        )
