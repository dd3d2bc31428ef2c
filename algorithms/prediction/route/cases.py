"""The test cases of a route evaluation: fixes from which to forecast, and the true outcomes.

The forecast horizon is how far ahead a position is predicted. The lookback period is the past that
a prediction may read: `LOOKBACK_HORIZONS` horizons before the last fix. The next cell is the H3
hexagon that an object enters when it leaves its current one. A `TripRule` holds the thresholds at
which gaps and stays split a track into trips. The stay radius is the distance within which an
object counts as stationary. A step is the move from one fix to the next fix of its track, and has
the index of its first fix. `Continuity` holds the longest time and the highest speed between two
fixes that may be interpolated across, and `Continuity.bridged` marks the steps within both limits.
Continuous tracks are split at all other steps, and trips that meet within the stay radius are
joined. A traversal is one pass of a track through an H3 cell, with its entry and exit time.
`Tracks.monotonic_time` is the time of each fix, shifted per track so that it increases over all
tracks.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    subsample_indices,
)
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.per_object import ObjectSetting
from ...data.tracks import Tracks
from ...modeling.backtest import limit_case_count
from ...progress import ProgressCallback
from ...sampling.defaults import broadcast_to_fixes, broadcast_to_tracks, derive_per_object_value
from ...segmentation.cell_traversals import trace_cells
from ...segmentation.stays import StayRule, find_stays
from ...segmentation.trips import TripRule, find_trip_ranges
from .analog_index import build_continuous_tracks
from .cursors import select_lookback_tracks
from .forecast import RouteSettings

_NOMINAL_PREFIX_FIXES = 1000
"""A case copies its trip so far. If cases copy more fixes on average, fewer cases are tested."""


@dataclass(frozen=True)
class TripRanges:
    """The trips of some tracks, each as a range of fix indices."""

    tracks: Tracks
    """The unsplit tracks."""
    rule: TripRule
    """The rule that delimits the trips."""
    start_fix_index: IndexArray
    """Shape (n_trips,): the first fix of each trip."""
    stop_fix_index: IndexArray
    """Shape (n_trips,): the exclusive end of each trip's range."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, rule: TripRule, progress: ProgressCallback) -> TripRanges:
        """Find the trips of `tracks` according to `rule`."""
        stays = find_stays(tracks, rule.stays, progress) if rule.stays else None
        return cls(tracks, rule, *find_trip_ranges(tracks, rule, stays))

    @property
    def object_index(self) -> IndexArray:
        """The index of each trip's object."""
        return self.tracks.object_index[self.tracks.find_track_index(self.start_fix_index)]

    @property
    def start_time(self) -> FloatArray:
        """The Unix time of each trip's first fix."""
        return self.tracks.time[self.start_fix_index]

    def find_moving_fixes(self, trip_indices: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the fixes at which the trips `trip_indices` were moving, except each trip's first.

        A stay is detectable only after its minimum duration, so its earlier fixes are included if
        they are still moving. Excluding them would select the cases with look-ahead bias.

        Returns
        -------
        fix_index : IndexArray
            The index of each moving fix in `tracks`.
        selected_trip_index : IndexArray
            The trip of each fix, as an index into `trip_indices`.
        """
        tracks = self.tracks
        stay_rule = self.rule.stays
        first_fix_index = self.start_fix_index[trip_indices]
        last_fix_index = self.stop_fix_index[trip_indices] - 1
        last_candidate_index = last_fix_index
        if stay_rule is not None:
            last_candidate_index = _extend_until_stay_detection(tracks, stay_rule, last_fix_index)
        fix_index = concatenate_ranges(first_fix_index + 1, last_candidate_index + 1)
        selected_trip_index = compute_group_index(
            compute_offsets(last_candidate_index - first_fix_index)
        )
        if stay_rule is None:
            return fix_index, selected_trip_index
        radius_m = broadcast_to_tracks(stay_rule.radius, tracks)[tracks.track[fix_index]]
        duration_s = broadcast_to_tracks(stay_rule.duration, tracks)[tracks.track[fix_index]]
        is_moving = (
            tracks.step_m[fix_index - 1] / tracks.step_s[fix_index - 1] > radius_m / duration_s
        )
        is_selected = is_moving | (fix_index < last_fix_index[selected_trip_index])
        return fix_index[is_selected], selected_trip_index[is_selected]


@dataclass(frozen=True)
class RouteCases:
    """Test cases: fixes of moving objects whose position one forecast horizon later is known."""

    tracks: Tracks
    """The whole dataset, to which the fix indices refer."""
    trips: Tracks
    """The trips of the test period."""
    horizon_s: float
    """The forecast horizon."""
    trip_index: IndexArray
    """Shape (n_cases,): the index of each case's trip in `trips`."""
    trip_start_fix_index: IndexArray
    """Shape (n_cases,): the first fix of that trip."""
    fix_index: IndexArray
    """Shape (n_cases,): the last fix that the predictor receives."""
    true_position: PointArray
    """Shape (n_cases, 3): the position one horizon later, during the trip or after its end."""
    true_next_cell: IndexArray
    """Shape (n_cases,): the next H3 cell, or 0 if the trip ends or has a gap before it enters one."""

    @classmethod
    def from_trip_ranges(
        cls,
        trip_ranges: TripRanges,
        test_trip_indices: IndexArray,
        settings: RouteSettings,
        max_cases: int,
        progress: ProgressCallback,
    ) -> RouteCases:
        """Sample at most `max_cases` evenly from the trips `test_trip_indices` of `trip_ranges`.

        `true_next_cell` is all 0 unless `settings.ranks_next_cells` is set.
        """
        tracks = trip_ranges.tracks
        fix_index, trip_index = trip_ranges.find_moving_fixes(test_trip_indices)
        start_fix_index = trip_ranges.start_fix_index[test_trip_indices]
        stop_fix_index = trip_ranges.stop_fix_index[test_trip_indices]
        trips = tracks.select_fix_ranges(start_fix_index, stop_fix_index)
        if trips.trip_ids is None:
            trips = trips.with_trip_ids(test_trip_indices + 1)
        trip_start_fix_index = start_fix_index[trip_index]

        stay_radius_m = broadcast_to_fixes(
            derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS), tracks
        )
        continuous_tracks = build_continuous_tracks(
            tracks, settings.continuity.bridged(tracks), stay_radius_m
        )
        continuous_track_index = continuous_tracks.track[fix_index]
        target_time = tracks.time[fix_index] + settings.horizon
        eligible_indices = np.flatnonzero(
            target_time <= continuous_tracks.end_time[continuous_track_index]
        )
        mean_prefix_fixes = (fix_index - trip_start_fix_index).sum() / max(len(fix_index), 1)
        n_cases = limit_case_count(max_cases, mean_prefix_fixes / _NOMINAL_PREFIX_FIXES)
        sampled_indices = eligible_indices[subsample_indices(len(eligible_indices), n_cases)]
        fix_index = fix_index[sampled_indices]
        trip_index = trip_index[sampled_indices]

        true_next_cell: IndexArray = np.zeros(len(fix_index), dtype=np.int64)
        if settings.ranks_next_cells:
            true_next_cell = _find_true_next_cells(
                trips, trip_index, tracks.time[fix_index], settings, progress
            )
        true_position = continuous_tracks.interpolate_points_at_time(
            continuous_track_index[sampled_indices], target_time[sampled_indices]
        )
        return cls(
            tracks,
            trips,
            settings.horizon,
            trip_index,
            trip_start_fix_index[sampled_indices],
            fix_index,
            true_position,
            true_next_cell,
        )

    @property
    def time(self) -> FloatArray:
        """The Unix time at which each case's forecast is made."""
        return self.tracks.time[self.fix_index]

    @property
    def object_index(self) -> IndexArray:
        """The index of each case's object."""
        return self.tracks.object_index[self.tracks.find_track_index(self.fix_index)]

    @property
    def observed_fraction(self) -> FloatArray:
        """The fraction of its trip's duration that has elapsed at each case."""
        elapsed_s = self.time - self.trips.start_time[self.trip_index]
        return np.minimum(elapsed_s / self.trips.duration_s[self.trip_index], 1)

    def extract_trip_prefixes(self, case_indices: IndexArray) -> Tracks:
        """Return one track for each of `case_indices`, from the start of its trip to its fix."""
        prefixes = self.tracks.select_fix_ranges(
            self.trip_start_fix_index[case_indices], self.fix_index[case_indices] + 1
        )
        return prefixes.with_trip_ids(self.trip_index[case_indices])

    def extract_lookback_tracks(self, case_indices: IndexArray) -> Tracks:
        """Return one track for each of `case_indices`: its lookback period, including any stays."""
        return select_lookback_tracks(self.tracks, self.fix_index[case_indices], self.horizon_s)


def _extend_until_stay_detection(
    tracks: Tracks, stay_rule: StayRule, fix_index: IndexArray
) -> IndexArray:
    """Advance each fix that starts a stay to the last fix before that stay becomes detectable."""
    track_index = tracks.track[fix_index]
    min_duration_s = broadcast_to_tracks(stay_rule.duration, tracks)[track_index]
    detection_time = tracks.time[fix_index] + min_duration_s
    is_stay_start = np.isin(fix_index, find_stays(tracks, stay_rule).first)
    last_undetected_index = tracks.find_fix_at_or_after(track_index, detection_time) - 1
    return np.where(is_stay_start, last_undetected_index, fix_index)


def _find_true_next_cells(
    trips: Tracks,
    trip_index: IndexArray,
    time: FloatArray,
    settings: RouteSettings,
    progress: ProgressCallback,
) -> IndexArray:
    """Return the H3 cell that each trip `trip_index` enters next after `time`, or 0 if none."""
    tested_trip_indices, trip_index = np.unique(trip_index, return_inverse=True)
    trips = trips.select(tested_trip_indices)
    is_bridged = settings.continuity.bridged(trips)
    traversals = trace_cells(trips, settings.resolution, is_bridged, progress)
    entry_times = trips.to_monotonic_time(traversals.track_index, traversals.entry_time)
    case_times = trips.to_monotonic_time(trip_index, time)
    traversal_index = entry_times.searchsorted(case_times, "right") - 1
    sequence_stop = traversals.sequence_offsets[traversals.sequence_index[traversal_index] + 1]
    has_next_cell = sequence_stop > traversal_index + 1
    return np.where(has_next_cell, traversals.cell.take(traversal_index + 1, mode="clip"), 0)
