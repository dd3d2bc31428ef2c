"""`describe_tracks`: summary statistics of tracks by object, by day and by hour of the day.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
`Tracks.row` is each fix's row in the input.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import compute_group_centroids, divide_or_fill, dot, find_in_sorted
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..cleaning.screening import count_faults_by_object
from ..data.assembly import Fault
from ..data.blocks import map_object_blocks
from ..data.formatting import KMH_PER_MPS
from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult, make_time_span_columns
from ..data.tracks import Tracks
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.defaults import broadcast_to_tracks, get_object_defaults
from ..sampling.object_statistics import compute_sampling_statistics, get_motion_statistics
from ..sampling.observation import StepClass, attach_step_classes
from ..segmentation.continuity import Continuity
from ..segmentation.stays import Stays, find_stays
from ..segmentation.trip_paths import remove_path_noise
from ..segmentation.trips import TripRule, ensure_trip_ids, find_trip_ranges
from .days import build_day_table
from .outage_table import build_outage_table
from .suitability import SuitabilityVerdict, evaluate_suitability
from .time_budget import MotionState, TimeBudget

FAULT_COLUMNS = {
    "n_bad_time": (Fault.INVALID_TIME, Fault.AMBIGUOUS_LOCAL_TIME),
    "n_bad_position": (Fault.INVALID_POSITION,),
    "n_duplicate": (Fault.DUPLICATE,),
    "n_jump": (Fault.IMPOSSIBLE_JUMP,),
    "n_zero": (Fault.NULL_ISLAND,),
    "n_wild_date": (Fault.DATE_OUTLIER,),
    "n_frozen": (Fault.FROZEN_POSITION,),
    "n_second_source": (Fault.SECOND_SOURCE,),
    "n_marked_bad": (Fault.MARKED_BAD, Fault.REJECTED_BY_EXPRESSION),
}
"""The faults that each output column counts."""
_COLUMN_NOTES = {
    "tracked_s": "the duration of the track, excluding gaps",
    "moving_s": "the time in trips, except in gaps in which the object may also have stopped",
    "stay_s": "the time in stays, in stationary gaps, and in drift that is not a trip",
    "unknown_s": "the rest of duration_s",
    "distance_m": "the total length of the object's trips",
    "gap_distance_m": "the part of distance_m that lies in gaps, where the path is a straight line",
    "noise_m": "the standard deviation of a position along one axis",
    "gyration_m": "the radius of gyration: the time-weighted RMS distance from the centroid",
    "settings_of": "the object whose derived settings apply; another one if this has too few fixes",
}


@dataclass(frozen=True)
class DescriptionResult(TabularResult):
    """The result of `describe_tracks`. Its tables are computed on access."""

    tracks: Tracks
    """The input, with one track per object."""
    stays: Stays
    """The stays in `tracks`."""
    trips: Tracks
    """The trips that `rule` splits `tracks` into."""
    budget: TimeBudget
    """What each object did between each two fixes."""
    rule: TripRule
    """The rule that was derived from `tracks`."""
    time_zone: tzinfo
    """The time zone of the tables `days` and `hours`."""

    @cached_property
    def table(self) -> Table:
        """A row for each object, with a point at its time-weighted centroid."""
        tracks = self.tracks
        n_objects = len(tracks)
        sampling = compute_sampling_statistics(tracks)
        motion = get_motion_statistics(tracks)
        defaults = get_object_defaults(tracks)
        is_known = self.budget.states != MotionState.UNKNOWN
        spread = _TrackSpread.concatenate_rows(
            *map_object_blocks(
                tracks,
                lambda block: _TrackSpread.from_tracks(block.tracks, is_known[block.fix_slice]),
            )
        )
        gap_index = np.flatnonzero(self.budget.step_classes > StepClass.OBSERVED)
        gap_object_index = tracks.find_track_index(gap_index)
        longest_gap_s = np.zeros(n_objects)
        np.maximum.at(longest_gap_s, gap_object_index, tracks.step_s[gap_index])
        totals = self.budget.sum_periods(np.arange(n_objects), tracks.start_time, tracks.end_time)
        trip_object_index = find_in_sorted(tracks.object_ids, self.trips.object_ids)
        max_gap_s = broadcast_to_tracks(self.rule.max_gap, tracks)
        columns = {
            "object_id": tracks.object_ids,
            **make_time_span_columns(tracks.start_time, tracks.end_time),
            "n_fixes": tracks.n_fixes_per_track,
            "interval_s": np.where(sampling.n_steps > 0, sampling.interval_s.round(3), np.nan),
            "n_gaps": np.bincount(gap_object_index, minlength=n_objects),
            "longest_gap_s": longest_gap_s,
            **{name: totals[name] for name in ("tracked_s", "moving_s", "stay_s", "unknown_s")},
            **self._compute_fault_columns(),
            "noise_m": defaults.noise_m,
            "cruise_kmh": KMH_PER_MPS * motion.cruise_speed_mps,
            "top_kmh": KMH_PER_MPS * motion.top_speed_mps,
            "distance_m": totals["distance_m"],
            "gap_distance_m": totals["gap_distance_m"],
            "gyration_m": spread.gyration_radius_m,
            "n_stays": np.bincount(tracks.track[self.stays.first], minlength=n_objects),
            "n_trips": np.bincount(trip_object_index, minlength=n_objects),
            "max_gap_s": np.where(np.isfinite(max_gap_s), max_gap_s, np.nan),
            "max_speed_kmh": np.where(
                np.isfinite(defaults.max_speed_mps), KMH_PER_MPS * defaults.max_speed_mps, np.nan
            ),
            "stay_radius_m": defaults.stay_radius_m,
            "stay_duration_s": defaults.min_stay_duration_s,
            "settings_of": tracks.object_ids[defaults.fallback_object_index],
        }
        return Table(
            columns,
            Geometry.from_points(spread.centroid, tracks.space),
            tracks.row[tracks.first_fix_index],
            _COLUMN_NOTES,
        )

    @cached_property
    def days(self) -> Table:
        """A row for each object and each local day from its first fix to its last."""
        return build_day_table(self.budget, self.stays, self.trips, self.time_zone)

    @property
    def hours(self) -> Table:
        """A row for each local hour of the day, with all objects' stationary and moving time."""
        return Table(
            {
                "hour": np.arange(24),
                "resting_s": self.budget.sum_by_hour(MotionState.STATIONARY, self.time_zone),
                "moving_s": self.budget.sum_by_hour(MotionState.MOVING, self.time_zone),
            }
        )

    @cached_property
    def outages(self) -> Table:
        """A row for each period in which most objects, in the feed or in one area, stopped reporting."""
        return build_outage_table(self.tracks)

    @property
    def verdicts(self) -> list[SuitabilityVerdict]:
        """For each kind of analysis, whether the tracks can support it."""
        return evaluate_suitability(self.tracks, self.budget.step_classes)

    @cached_property
    def continuous_tracks(self) -> Tracks:
        """The tracks split at their gaps."""
        stop_index = np.flatnonzero(self.budget.step_classes != StepClass.OBSERVED) + 1
        return self.tracks.select_fix_ranges(np.append(0, stop_index)[:-1], stop_index)

    def _compute_fault_columns(self) -> dict[str, IndexArray]:
        """Return each object's number of rejected rows: the total, and each of `FAULT_COLUMNS`."""
        object_ids, counts = count_faults_by_object(self.tracks)
        # An object without faults has the index -1, which selects the appended row of zeros.
        row_index = find_in_sorted(object_ids, self.tracks.object_ids)
        counts = np.vstack([counts, np.zeros(len(Fault), np.int64)])[row_index]
        columns = {name: counts[:, faults].sum(axis=1) for name, faults in FAULT_COLUMNS.items()}
        return {"n_skipped": counts.sum(axis=1), **columns}


def describe_tracks(
    tracks: Tracks,
    zone_name: str | tzinfo = "UTC",
    progress: ProgressCallback = discard_progress,
    *,
    max_gap: FloatOrPerObject = DERIVED,
) -> DescriptionResult:
    """Summarize each object's coverage, sampling, data quality, motion and derived settings.

    Parameters
    ----------
    tracks : Tracks
        One track per object.
    zone_name : str or tzinfo, default "UTC"
        The time zone that defines days and hours.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.
    max_gap : float or timedelta, optional
        A longer time between two fixes, in seconds, is a gap that ends a trip. Its time is unknown,
        unless it is part of a stay. By default each gap is classified from the fixes around it.

    Returns
    -------
    DescriptionResult
        The `table` of objects, the tables `days`, `hours` and `outages`, and the `verdicts` on which
        analyses the tracks can support.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [0, 60, 120, 9000], [8, 8.01, 8.02, 8.1], [0] * 4)
    >>> result = describe_tracks(tracks)
    >>> result.table["n_gaps"].tolist(), result.days["distance_m"].round().tolist()
    ([1], [2226.0])
    """
    tracks.require_one_track_per_object()
    tracks = tracks.with_trip_ids(None)
    time_zone = validate_argument("zone", zone_name=zone_name)
    rule = TripRule(max_gap).resolve_defaults(tracks)
    stays = find_stays(tracks, rule.stays, create_subprogress(progress, 0.1, 0.8))
    start_index, stop_index = find_trip_ranges(tracks, rule, stays)
    trips = attach_step_classes(tracks).select_fix_ranges(start_index, stop_index)
    trips = ensure_trip_ids(remove_path_noise(trips, tracks))
    progress(0.9)
    step_classes = Continuity(rule.max_gap, np.inf).classify_steps(tracks)
    budget = TimeBudget.from_segmentation(tracks, step_classes, stays, trips, start_index)
    return DescriptionResult(tracks, stays, trips, budget, rule, time_zone)


@dataclass(frozen=True)
class _TrackSpread(ColumnarData):
    """The center and the spatial spread of each track."""

    centroid: PointArray
    """Shape (n_tracks, 3): the time-weighted mean position."""
    gyration_radius_m: FloatArray
    """Shape (n_tracks,): the time-weighted root mean square distance from the centroid."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, is_known: BoolArray) -> _TrackSpread:
        """Measure `tracks` over the steps that `is_known`, of shape (n_fixes,), marks."""

        def sum_by_track(values: FloatArray) -> FloatArray:
            return np.add.reduceat(values, tracks.first_fix_index)

        known_step_s = np.where(is_known & np.isfinite(tracks.step_s), tracks.step_s, 0)
        # Each fix is weighted by its two adjacent steps, so that bursts do not bias the centroid.
        weights = known_step_s + np.roll(known_step_s, 1) + 1e-9
        centroid = compute_group_centroids(tracks.points, tracks.track, len(tracks), weights)
        displacement = tracks.points - centroid[tracks.track]
        mean_squared_distance = divide_or_fill(
            sum_by_track(weights * dot(displacement, displacement)), sum_by_track(weights)
        )
        return cls(tracks.space.project_to_surface(centroid), np.sqrt(mean_squared_distance))
