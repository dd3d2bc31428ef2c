"""The stays, places and transitions of the training data, which all next-place methods read.

A transition is an object's arrival at a place (the destination) from its previous place (the
origin). `StayRecords` is a table of stays with their centers and times, and a rest is a
run of stays between which the object did not leave. A `PlaceSet` assigns
positions to places that were clustered from stays, whereas `NamedPlaces` are the places that a
table of visits names. `NO_PLACE_INDEX` (-1) stands for a position outside all known places.

A place has an index, which changes when all stays are clustered again, and a number, which does
not: `IdRegistry` stores the position of each number, and gives it to the new place at that
position. Likewise a stay has an index, which changes when stays are inserted, and a serial number,
which does not. `TripCellIndex` lists, for each grid cell, the trips that crossed it, each by the
serial number of the stay at which it ended.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays.operations import (
    compute_group_centroids,
    compute_offsets,
    factorize,
    mark_run_starts,
)
from ...arrays.types import FloatArray, IndexArray, LabelArray, PointArray
from ...data.labels import find_label_indices
from ...data.per_object import FloatOrPerObject
from ...data.tracks import Tracks
from ...modeling.id_registry import IdRegistry
from ...places.detection import PlaceGrouping
from ...places.place_sets import NO_PLACE_INDEX, NamedPlaces
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.stays import StayRule, find_stays
from .rests import Rests
from .transitions import StayRecords, Transitions
from .trip_cell_index import TripCellIndex


@dataclass(frozen=True)
class TransitionIndex:
    """Transitions sorted by a place (origin or destination) and by arrival time, for range queries."""

    sort_order: IndexArray
    """Shape (n_transitions,): the indices of the transitions in sorted order."""
    composite_keys: IndexArray
    """Shape (n_transitions,), ascending: `place_index * (n_transitions + 1) + arrival_rank`."""
    sorted_arrival_times: FloatArray
    """Shape (n_transitions,), ascending: all arrival times, to convert a time to an arrival rank."""

    @classmethod
    def from_transitions(cls, transitions: Transitions, place_index: IndexArray) -> TransitionIndex:
        """Index `transitions` by `place_index`, which has one value for each of them."""
        n_transitions = len(transitions)
        time_order = np.argsort(transitions.arrival_time, kind="stable")
        keys = place_index[time_order].astype(np.int64) * (n_transitions + 1)
        keys += np.arange(n_transitions)
        key_order = np.argsort(keys)
        return cls(time_order[key_order], keys[key_order], transitions.arrival_time[time_order])

    def search_sorted(self, place_index: IndexArray, time: FloatArray | float) -> IndexArray:
        """Return the offset in `sort_order` after a place's transitions that arrived before `time`.

        `place_index` and `time` are broadcast. A `time` of -inf gives the start of the place's
        range, and inf gives its end.
        """
        arrival_rank = self.sorted_arrival_times.searchsorted(time)
        return self.composite_keys.searchsorted(
            place_index.astype(np.int64) * (len(self.sort_order) + 1) + arrival_rank
        )


@dataclass(frozen=True, eq=False)
class StayHistory:
    """All stays of the training data, their places, and an index of the trips between them."""

    stay_rule: StayRule
    """The rule that detects stays."""
    max_gap_s: FloatOrPerObject
    """A longer step is unknown if this is a float. Otherwise the observation model classifies it."""
    grouping: PlaceGrouping
    """The method and size with which stays are clustered into places."""
    object_ids: LabelArray
    """Shape (n_objects,), sorted. `stays.object_index` refers to it."""
    stays: StayRecords
    """The stays, sorted by object and time."""
    serial_number: IndexArray
    """Shape (n_stays,): each stay's number in order of insertion. Updates never change it."""
    trip_cell_index: TripCellIndex
    """The grid cells that the trip to each stay crossed."""
    places: Any
    """A `PlaceSet`, or `NamedPlaces` if the history was made from visits."""
    place_index: IndexArray
    """Shape (n_stays,): the place of each stay."""
    place_numbers: IndexArray
    """Shape (n_places,): each place's number in `id_registry`, which is its id minus 1."""
    id_registry: IdRegistry
    """The position of each place number, so that ids persist when places are clustered again."""
    n_stays_at_last_grouping: int
    """The number of stays at the time when all of them were last clustered into places."""

    @classmethod
    def from_tracks(
        cls,
        tracks: Tracks,
        stay_rule: StayRule,
        max_gap_s: FloatOrPerObject,
        grouping: PlaceGrouping,
        id_registry: IdRegistry,
        progress: ProgressCallback = discard_progress,
    ) -> StayHistory:
        """Detect the stays of `tracks`, cluster them into places, and index the trips between them.

        `tracks` has one track for each object. A place near a position in `id_registry` takes the
        id of that position.
        """
        detected_stays = find_stays(tracks, stay_rule, create_subprogress(progress, 0, 0.4))
        stays = StayRecords.from_stays(tracks, detected_stays, stay_rule, grouping, max_gap_s)
        serial_number = _rank_by_start_time(stays)
        grid = grouping.make_grid(stays.center, tracks.space)
        places, place_index = grouping.make_empty_places(grid).assign_stays(stays.stay_points)
        trip_cell_index = TripCellIndex(grid).append_trips(
            tracks,
            stays.object_index,
            stays.previous_end_time,
            stays.start_time,
            serial_number,
            create_subprogress(progress, 0.4, 1),
        )
        history = cls(
            stay_rule=stay_rule,
            max_gap_s=max_gap_s,
            grouping=grouping,
            object_ids=tracks.object_ids,
            stays=stays,
            serial_number=serial_number,
            trip_cell_index=trip_cell_index,
            places=places,
            place_index=place_index,
            place_numbers=serial_number[:0],  # empty until `_assign_place_numbers`
            id_registry=id_registry,
            n_stays_at_last_grouping=len(stays),
        )
        return history._assign_place_numbers()

    def get_resume_times(self, object_ids: LabelArray) -> FloatArray:
        """Return, for each object, the time from which stay detection needs its fixes to resume.

        That is the start of the object's last stay, or -inf if it has no stay.
        """
        return np.append(self.stays.start_time, -np.inf)[self.find_last_stays(object_ids)]

    def find_last_stays(self, object_ids: LabelArray) -> IndexArray:
        """Return the index of each object's last stay, or -1 if it has no stay."""
        object_index = find_label_indices(self.object_ids, object_ids)
        start = self.stay_offsets[object_index]
        stop = self.stay_offsets[object_index + 1]
        return np.where((object_index >= 0) & (stop > start), stop - 1, -1)

    def append_stays(
        self, tracks: Tracks, rebuild_after: int, progress: ProgressCallback = discard_progress
    ) -> StayHistory:
        """Return a copy that includes the stays of `tracks`.

        Parameters
        ----------
        tracks : Tracks
            One track for each object, starting at the object's time from `get_resume_times`.
        rebuild_after : int
            All stays are clustered again if any object has had this many stays since the last
            clustering; 0 means never. Otherwise new stays join existing places or form new ones.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1.
        """
        detected_stays = find_stays(tracks, self.stay_rule, create_subprogress(progress, 0, 0.5))
        recent_stays = StayRecords.from_stays(
            tracks, detected_stays, self.stay_rule, self.grouping, self.max_gap_s
        )

        # A stay that overlaps its object's last stored stay only extends that stay. The appended
        # NaN is the end time at index -1, for objects with no stored stay.
        last_stay_index = self.find_last_stays(tracks.object_ids)[recent_stays.object_index]
        end_time = np.append(self.stays.end_time, np.nan)
        is_extension = recent_stays.start_time <= end_time[last_stay_index]
        departure_time = np.where(
            mark_run_starts(recent_stays.object_index),
            end_time[last_stay_index],
            recent_stays.previous_end_time,
        )[~is_extension]
        np.maximum.at(end_time, last_stay_index[is_extension], recent_stays.end_time[is_extension])
        # The new fixes may show the departure from a stored stay, even if they do not extend it.
        is_departure_observed = self.stays.is_departure_observed.copy()
        is_departure_observed[last_stay_index[is_extension]] = recent_stays.is_departure_observed[
            is_extension
        ]

        new_stays = recent_stays.select_rows(~is_extension)
        new_serial_number = len(self.stays) + _rank_by_start_time(new_stays)
        trip_cell_index = self.trip_cell_index.append_trips(
            tracks,
            new_stays.object_index,
            departure_time,
            new_stays.start_time,
            new_serial_number,
            create_subprogress(progress, 0.5, 1),
        )

        object_ids, merged_index = factorize(np.concatenate([self.object_ids, tracks.object_ids]))
        all_stays = replace(
            self.stays,
            object_index=merged_index[self.stays.object_index],
            end_time=end_time[:-1],
            is_departure_observed=is_departure_observed,
        )
        new_object_index = merged_index[len(self.object_ids) + new_stays.object_index]
        all_stays = all_stays.concatenate_rows(replace(new_stays, object_index=new_object_index))
        serial_number = np.append(self.serial_number, new_serial_number)
        object_order = np.argsort(all_stays.object_index, kind="stable")
        history = replace(
            self,
            object_ids=object_ids,
            stays=all_stays.select_rows(object_order),
            serial_number=serial_number[object_order],
            trip_cell_index=trip_cell_index,
        )

        is_after_grouping = serial_number >= self.n_stays_at_last_grouping
        max_new_stay_count = np.bincount(all_stays.object_index[is_after_grouping]).max(initial=0)
        if rebuild_after and max_new_stay_count >= rebuild_after:
            return history._rebuild_places()
        places, new_place_index = self.places.assign_stays(new_stays.stay_points)
        new_place_numbers = len(self.id_registry) + np.arange(len(places) - len(self.places))
        place_index = np.append(self.place_index, new_place_index)[object_order]
        history = replace(history, places=places, place_index=place_index)
        return history._with_place_numbers(np.append(self.place_numbers, new_place_numbers))

    def _rebuild_places(self) -> StayHistory:
        """Return a copy in which all stays are clustered into places again."""
        empty_places = self.grouping.make_empty_places(self.trip_cell_index.grid)
        places, place_index = empty_places.assign_stays(self.stays.stay_points)
        history = replace(
            self, places=places, place_index=place_index, n_stays_at_last_grouping=len(self.stays)
        )
        return history._assign_place_numbers()

    def _assign_place_numbers(self) -> StayHistory:
        """Return a copy in which each place has a nearby registered number, or else a new one."""
        return self._with_place_numbers(
            self.id_registry.assign_numbers(
                self.stays.center, self.place_index, len(self.places), self.place_size_m
            )
        )

    def _with_place_numbers(self, place_numbers: IndexArray) -> StayHistory:
        """Return a copy with `place_numbers`, registered at the current place centers."""
        return replace(
            self,
            place_numbers=place_numbers,
            id_registry=self.id_registry.with_positions(place_numbers, self.place_centers),
        )

    @property
    def place_size_m(self) -> float:
        """The nominal width of a place."""
        return self.grouping.size_m

    @cached_property
    def place_centers(self) -> PointArray:
        """Shape (n_places, 3): the centroid of each place's stays."""
        return self.trip_cell_index.grid.space.project_to_surface(
            compute_group_centroids(self.stays.center, self.place_index, len(self.places))
        )

    @property
    def is_from_visits(self) -> bool:
        """Whether the history was made from a table of visits, not from tracks."""
        return isinstance(self.places, NamedPlaces)

    @property
    def place_ids(self) -> LabelArray:
        """Shape (n_places,): the id of each place in output tables."""
        return self.places.labels if self.is_from_visits else self.place_numbers + 1

    @property
    def place_positions(self) -> PointArray | None:
        """Shape (n_places, 3): the positions for output. None for visits without coordinates."""
        return self.places.positions if self.is_from_visits else self.place_centers

    @cached_property
    def center_kdtree(self) -> Any:
        """A `scipy.spatial.cKDTree` of `place_centers`."""
        from scipy.spatial import cKDTree

        return cKDTree(self.place_centers)

    @cached_property
    def stay_offsets(self) -> IndexArray:
        """Shape (n_objects + 1,): the offsets of each object's rows in `stays`."""
        return compute_offsets(np.bincount(self.stays.object_index, minlength=len(self.object_ids)))

    @cached_property
    def stay_index_by_serial(self) -> IndexArray:
        """Shape (n_stays,): the index in `stays` for each serial number."""
        return np.argsort(self.serial_number)

    @cached_property
    def transitions(self) -> Transitions:
        """The transitions of all objects, grouped by object index."""
        return Transitions.from_stay_records(self.stays, self.place_index, self.grouping)

    @cached_property
    def rests(self) -> Rests:
        """The rests of all objects, grouped by object index."""
        return Rests.from_stay_records(self.stays, self.place_index, self.grouping)

    @cached_property
    def rests_by_place(self) -> Rests:
        """The rows of `rests`, sorted by place and end time."""
        return self.rests.select_rows(np.lexsort((self.rests.end_time, self.rests.place_index)))

    @cached_property
    def transitions_by_origin(self) -> TransitionIndex:
        """An index of `transitions` by origin and arrival time."""
        return TransitionIndex.from_transitions(self.transitions, self.transitions.origin_index)

    @cached_property
    def transitions_by_destination(self) -> TransitionIndex:
        """An index of `transitions` by destination and arrival time."""
        return TransitionIndex.from_transitions(
            self.transitions, self.transitions.destination_index
        )

    @cached_property
    def first_visit_times(self) -> FloatArray:
        """The time of the first arrival at each place, in ascending order."""
        sort_order = self.transitions_by_destination.sort_order
        is_first_visit = mark_run_starts(self.transitions.destination_index[sort_order])
        return np.sort(self.transitions.arrival_time[sort_order[is_first_visit]])

    @cached_property
    def median_pace_s_per_m(self) -> float:
        """The median of `transitions.pace_s_per_m`, or NaN if there is no trip."""
        pace_s_per_m = self.transitions.pace_s_per_m[np.isfinite(self.transitions.pace_s_per_m)]
        return float(np.median(pace_s_per_m)) if len(pace_s_per_m) else np.nan

    @cached_property
    def max_arrival_interval_s(self) -> float:
        """The longest time between consecutive arrivals of an object, or inf if there is no trip."""
        trips = self.transitions.select_rows(self.transitions.origin_index != NO_PLACE_INDEX)
        if not len(trips):
            return np.inf
        return float((trips.arrival_time - trips.departure_time + trips.origin_dwell_s).max())

    @property
    def n_trips(self) -> int:
        """The number of transitions that have an origin."""
        return int(np.count_nonzero(self.transitions.origin_index != NO_PLACE_INDEX))


def _rank_by_start_time(stays: StayRecords) -> IndexArray:
    """Return each stay's zero-based rank in order of start time."""
    return np.argsort(np.argsort(stays.start_time, kind="stable"))
