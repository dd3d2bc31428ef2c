"""Tables of stays and of the transitions between their places, and a kernel on periodic time.

A transition is an object's arrival at a place (the destination) from its previous place (the
origin). A query is a request to predict one object's next place at one time. The stay radius is the
distance within which an object counts as stationary. A `StayRule` holds the radius and the minimum
duration that define a stay. `Stays` holds the indices of the `first` and `last` fix of each stay. A
`PlaceGrouping` holds the method and the size with which stays are clustered into places. The place
size is the distance that an object must travel to have left a place. `NO_PLACE_INDEX` (-1) stands
for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    mark_run_starts,
    norm,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.per_object import FloatOrPerObject
from ...data.tracks import Tracks
from ...parallel import fill_in_chunks
from ...places.detection import PlaceGrouping
from ...places.place_sets import NO_PLACE_INDEX, StayPoints
from ...sampling.defaults import broadcast_to_tracks
from ...segmentation.stays import StayRule, Stays
from ..gaps import find_segment_ends, find_segment_starts


@dataclass(frozen=True)
class StayRecords(ColumnarData):
    """A table of stays, sorted by object and time. Each array has one row for each stay."""

    object_index: IndexArray
    """The index of the stay's object."""
    center: PointArray
    """Shape (n_stays, 3): the center of the stay."""
    spread_m: FloatArray
    """The typical distance of the stay's fixes from `center`."""
    is_swinging_at_anchor: BoolArray
    """Whether the stay is long and has a large spread, like that of a ship at anchor."""
    stay_radius_m: FloatArray
    """The stay radius that applies to the object."""
    start_time: FloatArray
    """The time of the stay's first fix."""
    end_time: FloatArray
    """The time of the stay's last fix."""
    excursion_m: FloatArray
    """The maximum distance from the previous stay during the trip to this one."""
    max_stay_gap_s: FloatArray
    """The longest gap that a stay of the object may contain."""
    is_arrival_observed: BoolArray
    """Whether the object was tracked over the last half place size of its path to the stay."""
    is_departure_observed: BoolArray
    """Whether it was tracked over the first half place size of its path from the stay."""

    @classmethod
    def from_stays(
        cls,
        tracks: Tracks,
        stays: Stays,
        stay_rule: StayRule,
        grouping: PlaceGrouping,
        max_gap_s: FloatOrPerObject,
    ) -> StayRecords:
        """Return the records of `stays`, with the index in `tracks` as `object_index`.

        The trip to a track's first stay starts at the track's first fix. `max_gap_s` is as in
        `find_segment_ends`.
        """
        stay_points = grouping.make_stay_points(tracks, stays, stay_rule)
        track_index = tracks.track[stays.first]
        is_first_stay = mark_run_starts(track_index)
        departure_fix_index = np.where(
            is_first_stay, tracks.first_fix_index[track_index], np.roll(stays.last, 1)
        )
        origin_point = np.where(
            is_first_stay[:, None],
            tracks.points[departure_fix_index],
            np.roll(stay_points.center, 1, axis=0),
        )
        trip_offsets = compute_offsets(stays.first - departure_fix_index + 1)
        fix_index = concatenate_ranges(departure_fix_index, stays.first + 1)
        trip_index = compute_group_index(trip_offsets)
        distance_from_origin_m = fill_in_chunks(
            np.empty(len(fix_index)),
            lambda chunk: norm(
                tracks.points.take(fix_index[chunk], axis=0) - origin_point[trip_index[chunk]]
            ),
        )
        segment_end_index = find_segment_ends(tracks, max_gap_s)
        path_m = tracks.cumulative_distance_m
        approach_m = (
            path_m[stays.first] - path_m[find_segment_starts(segment_end_index, stays.first)]
        )
        departure_m = (
            path_m[segment_end_index[segment_end_index.searchsorted(stays.last)]]
            - path_m[stays.last]
        )
        min_path_m = grouping.compute_place_sizes(stay_points.stay_radius_m) / 2
        return cls(
            object_index=track_index,
            center=stay_points.center,
            spread_m=stay_points.spread_m,
            is_swinging_at_anchor=stay_points.is_swinging_at_anchor,
            stay_radius_m=stay_points.stay_radius_m,
            start_time=tracks.time[stays.first],
            end_time=tracks.time[stays.last],
            excursion_m=np.maximum.reduceat(distance_from_origin_m, trip_offsets[:-1]),
            max_stay_gap_s=broadcast_to_tracks(stay_rule.max_silence, tracks)[track_index],
            is_arrival_observed=approach_m > min_path_m,
            is_departure_observed=departure_m > min_path_m,
        )

    @property
    def stay_points(self) -> StayPoints:
        """The columns that clustering into places needs."""
        return StayPoints(
            self.center,
            self.spread_m,
            self.is_swinging_at_anchor,
            self.object_index,
            self.stay_radius_m,
            self.end_time - self.start_time,
        )

    @property
    def previous_end_time(self) -> FloatArray:
        """The end time of the object's previous stay, or NaN for its first stay."""
        return np.where(mark_run_starts(self.object_index), np.nan, np.roll(self.end_time, 1))

    def is_transition(self, place_index: IndexArray, grouping: PlaceGrouping) -> BoolArray:
        """Return, for each stay, whether it is a new arrival at its place in `place_index`.

        A stay is no transition if the object's previous stay has the same place, and the excursion
        between them is at most the place size. Two stays at `NO_PLACE_INDEX` have the same place if they
        are at most half the place size apart.
        """
        place_size_m = grouping.compute_place_sizes(self.stay_radius_m)
        distance_from_previous_m = norm(self.center - np.roll(self.center, 1, axis=0))
        is_other_unknown_place = (place_index == NO_PLACE_INDEX) & (
            distance_from_previous_m > place_size_m / 2
        )
        return (
            mark_run_starts(self.object_index, place_index)
            | is_other_unknown_place
            | (self.excursion_m > place_size_m)
        )


@dataclass(frozen=True)
class Transitions(ColumnarData):
    """A table of arrivals at places, sorted by group and time. Each array has one row for each.

    An object's first transition has no origin, and its departure time, dwell time and pace are NaN.
    """

    group_index: IndexArray
    """The index of the object or, in transitions that were selected for queries, of the query."""
    stay_index: IndexArray
    """The index in the `StayRecords` of the first stay after the arrival."""
    destination_index: IndexArray
    """The place of arrival, or `NO_PLACE_INDEX`."""
    origin_index: IndexArray
    """The destination of the previous transition, or `NO_PLACE_INDEX`."""
    previous_origin_index: IndexArray
    """The origin of the previous transition, or `NO_PLACE_INDEX`."""
    departure_time: FloatArray
    """The time of departure from the origin."""
    arrival_time: FloatArray
    """The time of arrival at the destination."""
    origin_dwell_s: FloatArray
    """The time from the arrival at the origin to the departure from it."""
    place_size_m: FloatArray
    """The distance that the object must travel to have left a place."""
    pace_s_per_m: FloatArray
    """The travel time divided by the straight-line distance between the two stays."""

    def compute_decay_weights(
        self, is_counted: BoolArray | FloatArray, decay_factor: float
    ) -> FloatArray:
        """Return a weight for each transition that decays geometrically with its age in its group.

        The last transition with `is_counted` in each group has weight 1, and each earlier one has
        `decay_factor` times the weight of the next. All other transitions have weight 0.
        """
        cumulative_count = np.cumsum(is_counted)
        group_last_index = np.cumsum(np.bincount(self.group_index))[self.group_index] - 1
        return is_counted * decay_factor ** (cumulative_count[group_last_index] - cumulative_count)

    @classmethod
    def from_stay_records(
        cls, stays: StayRecords, place_index: IndexArray, grouping: PlaceGrouping
    ) -> Transitions:
        """Return the transitions of `stays`, whose places are `place_index`, grouped by object."""
        stay_index = np.flatnonzero(stays.is_transition(place_index, grouping))
        object_index = stays.object_index[stay_index]
        destination_index = place_index[stay_index]
        arrival_time = stays.start_time[stay_index]
        departure_time = stays.previous_end_time[stay_index]
        is_first_transition = mark_run_starts(object_index)
        origin_index = np.where(is_first_transition, NO_PLACE_INDEX, np.roll(destination_index, 1))
        distance_m = norm(stays.center[stay_index] - stays.center[stay_index - 1])
        return cls(
            group_index=object_index,
            stay_index=stay_index,
            destination_index=destination_index,
            origin_index=origin_index,
            previous_origin_index=np.where(
                is_first_transition, NO_PLACE_INDEX, np.roll(origin_index, 1)
            ),
            departure_time=departure_time,
            arrival_time=arrival_time,
            origin_dwell_s=departure_time - np.roll(arrival_time, 1),
            place_size_m=grouping.compute_place_sizes(stays.stay_radius_m[stay_index]),
            pace_s_per_m=divide_or_fill(arrival_time - departure_time, distance_m, np.nan),
        )


def compute_periodic_kernel(lag_s: FloatArray, period_s: float, bandwidth_s: float) -> FloatArray:
    """Return a Gaussian kernel of the distance from `lag_s` to the nearest multiple of `period_s`.

    The kernel is 1 at whole periods, and 1/e at `bandwidth_s` from them. A NaN lag counts as half a
    period, where the kernel is practically 0.
    """
    lag_s = np.nan_to_num(lag_s, nan=period_s / 2)
    return np.exp(-(((lag_s - period_s * np.rint(lag_s / period_s)) / bandwidth_s) ** 2))
