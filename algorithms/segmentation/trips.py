"""Segmentation of tracks into trips at stays and at gaps in which the object is not known to travel.

A step is the move from one fix to the next. Arrays that describe steps have shape (n_fixes,), with
the value of each step at its first fix.

`Tracks.row` is each fix's row in the input. Screened tracks have had their outliers removed, and a
residual jump is an impossibly fast step that remains in them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np

from ..arrays.operations import find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..cleaning.jumps import mark_residual_jumps
from ..data import settings
from ..data.clipping import split_at_midnight
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.settings import DERIVED, Settings
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import (
    broadcast_to_tracks,
    derive_per_object_value,
)
from ..sampling.observation import StepClass, attach_step_classes, classify_steps
from .continuity import Continuity, is_recently_observed, select_since_last_split
from .stays import StayRule, Stays, find_stays

_MAX_DRIFT_RADII = 2
"""The length, in stay radii, up to which a slow move or one between two stays is not a trip."""
_N_OBJECTS_PER_FAST_CLOCK = 20
"""At most one in this many objects, but at least one, may have a clock that is ahead."""


@dataclass(frozen=True)
class TripRule(Settings):
    """The conditions that split a track into trips. A field that is None is derived, as in the tools.

    By default, tracks are split at gaps and stays. Tracks that have trip ids are split only if
    `max_gap` or `stays` is set.

    Parameters
    ----------
    max_gap : float or timedelta, optional
        A longer time between two fixes, in seconds, ends a trip. With `math.inf`, no gap does. By
        default a trip continues through each gap that is short or routine for its object, or whose
        displacement fits the object's travel speeds.
    stays : StayRule, optional
        The definition of the stays that end a trip. By default it is derived for each object.
    day_zone : str or tzinfo, optional
        The time zone in which midnight ends a trip. By default midnight does not.
    min_length : float, default 0
        Trips that are shorter than this, in meters, are discarded.
    split_at_stays : bool, optional
        With False, no stay ends a trip, and `stays` is ignored. By default it is True if `stays` is
        set or the tracks have no trip ids.

    Examples
    --------
    >>> TripRule(max_gap=600, day_zone="+08:00").day_zone.utcoffset(None).seconds
    28800
    """

    max_gap: FloatOrPerObject = settings.declare_duration()
    stays: StayRule | None = settings.declare_nested_settings(
        StayRule,
        stay_radius="radius",
        stay_duration="duration",
        max_silence="max_silence",
        stay_method="method",
        trim_approach="trim_approach",
    )
    day_zone: tzinfo | None = settings.declare_time_zone()
    min_length: float = settings.declare_distance(0, min_value=0)
    split_at_stays: bool | None = settings.declare_flag(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.stays, StayRule | None):
            raise TrackMinerError(
                "`stays` is {value}, and must be a StayRule or None. To keep stays inside trips, "
                "set `split_at_stays` to False.",
                value=repr(self.stays),
            )
        if self.split_at_stays is False:
            object.__setattr__(self, "stays", None)

    def resolve_defaults(self, tracks: Tracks) -> TripRule:
        """Return a copy with all fields derived. Its `stays` is None if no stay ends a trip."""
        has_trip_ids = tracks.trip_ids is not None
        max_gap_s = self.max_gap
        if max_gap_s is None:
            max_gap_s = (
                math.inf if has_trip_ids else derive_per_object_value(tracks, ObjectSetting.MAX_GAP)
            )
        split_at_stays = self.split_at_stays
        if split_at_stays is None:
            split_at_stays = self.stays is not None or not has_trip_ids
        stay_rule = (self.stays or StayRule()).resolve_defaults(tracks) if split_at_stays else None
        return replace(self, max_gap=max_gap_s, stays=stay_rule, split_at_stays=split_at_stays)

    @classmethod
    def derive(cls, tracks: Tracks, max_gap: FloatOrPerObject | None = None) -> TripRule:
        """Return a rule that splits at stays and at gaps longer than `max_gap`, in seconds.

        If `tracks` has trip ids, the rule splits nothing, and `max_gap` is ignored.
        """
        max_gap_s = (max_gap or DERIVED) if tracks.trip_ids is None else DERIVED
        return cls(max_gap_s).resolve_defaults(tracks)

    def derive_for_other_tracks(
        self, tracks: Tracks, max_gap_s: FloatOrPerObject | None = None
    ) -> TripRule:
        """Return the rule for `tracks`, a second dataset that is compared with this rule's trips.

        It is this rule if both datasets are split at stays. Otherwise it is derived from `tracks`.
        """
        if self.split_at_stays is False or tracks.trip_ids is not None:
            return TripRule.derive(tracks, max_gap_s)
        return replace(self, max_gap=self.max_gap or max_gap_s or DERIVED).resolve_defaults(tracks)


def split_trips(
    tracks: Tracks, rule: TripRule | None = None, progress: ProgressCallback = discard_progress
) -> Tracks:
    """Split tracks into trips of at least two fixes.

    A trip runs from the last fix of one stay to the first fix of the next. The trips are numbered
    from 1, unless `tracks` has trip ids.

    Parameters
    ----------
    tracks : Tracks
        The tracks to split.
    rule : TripRule, optional
        The conditions that end a trip. Fields that are None are derived from `tracks`. By default
        gaps and stays end a trip.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    Tracks
        One track per trip. Its table `lines` has a row for each trip, and `fixes` for each fix.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [0, 60, 120, 9000, 9060], [0, 0.01, 0.02, 0.1, 0.11], [9] * 5)
    >>> split_trips(tracks).lines["n_points"].tolist()
    [3, 2]
    """
    rule = (rule or TripRule()).resolve_defaults(tracks)
    stays = find_stays(tracks, rule.stays, progress) if rule.stays else None
    trips = _select_trips(tracks, rule, *find_trip_ranges(tracks, rule, stays))
    tracks.clear_cache()
    if rule.day_zone is not None:
        trips = split_at_midnight(trips, rule.day_zone)[0]
        trips = trips.select(trips.length_m >= rule.min_length)
    return ensure_trip_ids(trips)


def ensure_trips(
    tracks: Tracks, rule: TripRule, progress: ProgressCallback = discard_progress
) -> Tracks:
    """Call `split_trips`, or return `tracks` itself, with its cache, if that would change nothing."""
    is_no_op_rule = rule.resolve_defaults(tracks) == TripRule(math.inf, split_at_stays=False)
    if tracks.trip_ids is not None and is_no_op_rule and (tracks.n_fixes_per_track > 1).all():
        return tracks
    return split_trips(tracks, rule, progress)


def ensure_trip_ids(trips: Tracks) -> Tracks:
    """Return `trips` with trip ids from 1, unless it already has trip ids."""
    if trips.trip_ids is not None:
        return trips
    return trips.with_trip_ids(np.arange(1, len(trips) + 1))


def find_trip_ranges(
    tracks: Tracks, rule: TripRule, stays: Stays | None
) -> tuple[IndexArray, IndexArray]:
    """Return the start and the exclusive stop of each trip's range of fixes.

    `rule` must have its defaults resolved, and its `day_zone` is not applied. `stays` are the stays
    that end trips, or None.
    """
    is_travel_step = _mark_steps_within_trips(tracks, rule)
    if tracks.is_screened and tracks.trip_ids is None:
        is_travel_step &= ~mark_residual_jumps(tracks)
    if stays is not None:
        is_travel_step &= ~mark_stay_steps(tracks, stays)
    run_offsets = find_run_offsets(is_travel_step)
    is_travel_run = is_travel_step[run_offsets[:-1]]
    first_fix_index = run_offsets[:-1][is_travel_run]
    last_fix_index = run_offsets[1:][is_travel_run]
    length_m = np.add.reduceat(tracks.step_m, run_offsets[:-1])[is_travel_run]
    is_trip = length_m >= rule.min_length
    if stays is not None and rule.stays is not None:
        # A short drift from one stay directly into the next is not a trip. With the method "auto",
        # neither is a short, slow drift that ends otherwise, such as at a gap.
        track_index = tracks.find_track_index(first_fix_index)
        stay_radius_m = broadcast_to_tracks(rule.stays.radius, tracks)[track_index]
        min_stay_duration_s = broadcast_to_tracks(rule.stays.duration, tracks)[track_index]
        is_drift = np.isin(first_fix_index, stays.last) & np.isin(last_fix_index, stays.first)
        if rule.stays.method == "auto":
            duration_s = tracks.time[last_fix_index] - tracks.time[first_fix_index]
            is_drift |= length_m / duration_s < stay_radius_m / min_stay_duration_s
        is_trip &= ~is_drift | (length_m > _MAX_DRIFT_RADII * stay_radius_m)
    return first_fix_index[is_trip], last_fix_index[is_trip] + 1


def _select_trips(
    tracks: Tracks, rule: TripRule, start_index: IndexArray, stop_index: IndexArray
) -> Tracks:
    """Return these ranges of fixes. They keep the step classes of `tracks` if `rule` relies on them."""
    if isinstance(rule.max_gap, PerObjectValue):
        tracks = attach_step_classes(tracks)
    return tracks.select_fix_ranges(start_index, stop_index)


def _mark_steps_within_trips(tracks: Tracks, rule: TripRule) -> BoolArray:
    """Return, for each fix, whether a trip may continue through the step to the next."""
    continuity = Continuity(rule.max_gap, math.inf).resolve_defaults(tracks)
    is_within_trip = replace(continuity, infer_gaps=False).bridged(tracks)
    if continuity.infer_gaps:
        step_classes = classify_steps(tracks)
        for step_class in (StepClass.OBSERVED, StepClass.TRANSIT_GAP, StepClass.ROUTINE_GAP):
            is_within_trip |= step_classes == step_class
    return is_within_trip


def mark_stay_steps(tracks: Tracks, stays: Stays) -> BoolArray:
    """Return, for each fix, whether the step to the next lies within one of `stays`."""
    increments = np.zeros(tracks.n_fixes, dtype=np.int8)
    increments[stays.first] = 1
    increments[stays.last] = -1
    return np.cumsum(increments, dtype=np.int8) > 0


def select_since_last_gap_or_stay(
    tracks: Tracks, rule: TripRule, progress: ProgressCallback = discard_progress
) -> Tracks:
    """Return the current trip of each track: its fixes since its last gap or finished stay."""
    split_fix_index = 1 + np.flatnonzero(
        np.isfinite(tracks.step_s) & ~_mark_steps_within_trips(tracks, rule)
    )
    if rule.stays:
        departure_index = find_stays(tracks, rule.stays, progress).last
        is_finished = np.isfinite(tracks.step_s[departure_index])
        split_fix_index = np.append(split_fix_index, departure_index[is_finished])
    return ensure_trip_ids(select_since_last_split(tracks, split_fix_index))


def is_at_track_end(trips: Tracks, tracks: Tracks) -> BoolArray:
    """Return, for each of the `trips` split from `tracks`, whether it ends at its track's last fix.

    No stay or gap has ended such a trip yet.
    """
    return np.isin(trips.row[trips.last_fix_index], tracks.row[tracks.last_fix_index])


def estimate_current_time(end_times: FloatArray, max_gap_s: float) -> float:
    """Return the latest of the objects' `end_times`, ignoring a few clocks that are ahead.

    The latest times are ignored if they are more than `max_gap_s` after all others, and more
    objects end within `max_gap_s` of the next latest time. Without objects, the result is -inf.
    """
    descending_times = np.sort(end_times)[::-1]
    n_objects = len(descending_times)
    max_fast_clocks = min(max(n_objects // _N_OBJECTS_PER_FAST_CLOCK, 1), n_objects - 1)
    # Test each possible number of fast clocks. It is also the index of the latest remaining time.
    n_fast_clocks = np.arange(1, max_fast_clocks + 1)
    candidate_times = descending_times[n_fast_clocks]
    n_recent_objects = (-descending_times).searchsorted(max_gap_s - candidate_times, "right")
    n_recent_objects -= n_fast_clocks
    lead_s = descending_times[n_fast_clocks - 1] - candidate_times
    plausible_times = candidate_times[(lead_s > max_gap_s) & (n_recent_objects > n_fast_clocks)]
    if len(plausible_times):
        return float(plausible_times[0])
    return float(descending_times.max(initial=-np.inf))


def compute_object_end_times(tracks: Tracks) -> FloatArray:
    """Return the Unix time of each object's last fix, with shape (n_objects,)."""
    end_times = np.full(len(tracks.unique_object_ids), -np.inf)
    np.maximum.at(end_times, tracks.object_index, tracks.end_time)
    return end_times


def is_trip_in_progress(
    trips: Tracks, observed_tracks: Tracks, current_time: float, max_gap_s: FloatOrPerObject
) -> BoolArray:
    """Return, for each trip, whether it is still in progress at `current_time`.

    Such a trip ends at its object's last fix in `observed_tracks`, and that fix has not timed out.
    """
    object_index = observed_tracks.unique_object_ids.searchsorted(trips.object_ids)
    is_latest = trips.end_time == compute_object_end_times(observed_tracks)[object_index]
    return is_latest & is_recently_observed(trips, current_time, max_gap_s)
