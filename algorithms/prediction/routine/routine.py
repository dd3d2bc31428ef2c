"""The `Routine` data structure and its settings.

A routine is a sparse table of *counts*: each holds the weight of one object at one place in one time bin.
A *time bin* is a slot of the day on one day type, such as 06:00-09:00 on weekdays. A *period* is a slot
on one date. A *weight* is seconds of dwell time for the method `auto`, and a number of fixes for
`k-means`.

A day type is weekdays, weekends or all days. A recency weight is a weight times the number of its
day in the object's record, so that later days count more. A roaming place is a pseudo-place that
stands for the time that an object spends at none of its places. A location (or frequent location)
is a place that is not roaming. Pruning removes the counts of places that an object only passed
through. Wall-clock seconds are Unix time plus the local UTC offset. A default of `DERIVED` (None)
means that the value is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import (
    divide_or_fill,
    encode_composite_key,
    enumerate_within_runs,
    factorize,
    find_in_sorted,
    sum_by_keys,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ...data.fix_store import FixStore
from ...data.id_types import unify_ids
from ...data.settings import DERIVED, Settings, declare_choice, declare_distance, declare_duration
from ...data.tracks import Tracks
from ...display.summary import Summarized
from ...geometry.geodesy import Space, is_on_earth
from ...timestamps.time_zones import (
    DAY_S,
    LONGITUDE_DEG_PER_HOUR,
    SATURDAY,
    parse_time_zone,
    to_wall_clock,
)
from .slots import Slots

ROUTINE_METHODS = ("auto", "k-means")
"""The values of `RoutineSettings.method`."""
WEEKDAY_WEEKEND_DAY_TYPES = ("weekday", "weekend")
"""The day types of a routine that counts weekends separately."""
POOLED_DAY_TYPES = ("all",)
"""The single day type of a routine that counts all days together."""
IDENTITY_CALIBRATION = (1.0, 0.0, 0.0)
"""The `Routine.calibration_weights` that leave probabilities unchanged."""
NO_PLACE_INDEX = -1
"""The place index of time spent at no place: in motion, or at a location that was pruned."""
_MAX_PLACES_PER_TIME_BIN = 8
"""The number of places that pruning keeps for each object and time bin."""
_MIN_PLACE_FRACTION = 0.02
"""A place with a smaller fraction of a time bin's recency weight was only passed through."""
_MIN_LATEST_DAY_FRACTION = 0.25
"""In an incremental update, a place with this fraction of the latest day's recency weight is kept too."""


@dataclass(frozen=True)
class RoutineSettings(Settings):
    """Settings for learning a routine.

    Parameters
    ----------
    method : {"auto", "k-means"}, default "auto"
        `auto` detects places for each object and counts the dwell time at them. `k-means` counts fixes
        in regions that all objects share, as in Hu, Zhu and Ma (2017).
    zone_name : str, optional
        The time zone of the slots, as an IANA name or a UTC offset. By default it is the solar time at
        the tracks' mean longitude, rounded to the hour.
    slots : Slots, str or sequence of numbers, default 0, 6, 9, 12, 14, 18
        The hours at which the slots of the day start.
    place_size : float, optional
        For `auto`: the width of a place, in metres. By default, or if 0, it is derived from how far the
        objects range.
    weekends : {"auto", "apart", "like weekdays"}, default "auto"
        For the method `auto`: whether weekends are counted separately from weekdays. By default they
        are only if they differ from the other days.
    max_gap : float or timedelta, optional
        For `auto`: no time is counted in a longer interval between two fixes, in seconds. By default
        the observation model decides in which gaps the object stayed where it was, and those of up
        to a day are counted.

    Examples
    --------
    >>> RoutineSettings(zone_name="+08:00", slots="22,6").slots.labels
    ['06:00-22:00', '22:00-06:00']
    """

    method: str = declare_choice(ROUTINE_METHODS)
    zone_name: str = DERIVED
    slots: Slots = Slots()
    place_size: float = declare_distance(min_value=0)
    weekends: str = declare_choice(("auto", "apart", "like weekdays"))
    max_gap: float | None = declare_duration()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(slots := self.slots, Slots):
            object.__setattr__(
                self, "slots", Slots.parse(slots) if isinstance(slots, str) else Slots(slots)
            )
        if self.zone_name is not None:
            parse_time_zone(self.zone_name)  # Raises an error if the name is invalid.

    def resolve_time_zone(self, tracks: Tracks) -> RoutineSettings:
        """Return these settings with `zone_name` derived from `tracks` if it is None.

        The UTC offset follows from the circular mean of the tracks' first longitudes. It is 0 for planar
        coordinates.
        """
        if self.zone_name is not None:
            return self
        longitude_resultant = (
            np.exp(1j * np.radians(tracks.x[tracks.first_fix_index])).sum()
            if is_on_earth(tracks.space)
            else 1
        )
        utc_offset_hours = round(np.angle(longitude_resultant, deg=True) / LONGITUDE_DEG_PER_HOUR)
        return replace(self, zone_name=f"{utc_offset_hours:+03}:00")

    @property
    def zone(self) -> tzinfo:
        """The time zone that `zone_name` names."""
        return parse_time_zone(self.zone_name)


@dataclass(frozen=True)
class Observations(ColumnarData):
    """Weights of objects at places in periods. Each field has the shape (n_observations,)."""

    object_index: IndexArray
    """The object that was observed."""
    period_index: IndexArray
    """The period; see `Slots.to_period_index`."""
    place_index: IndexArray
    """The place, or `NO_PLACE_INDEX`."""
    weight: FloatArray
    """Seconds of dwell time, or a number of fixes."""
    recency_weight: FloatArray
    """For `auto`, `weight` times the day's number in the object's record; for `k-means`, `weight`."""


@dataclass(frozen=True)
class RecentPositions(ColumnarData):
    """The position of each object in each of its latest periods.

    A routine stores the rows sorted by object, with the latest period first.
    """

    object_index: IndexArray
    """Shape (n_rows,): the object."""
    period_index: IndexArray
    """Shape (n_rows,): the period."""
    time_bin_index: IndexArray
    """Shape (n_rows,): the time bin of the period."""
    n_days: FloatArray
    """Shape (n_rows,): the number of days that the row represents; 1 for an observed period."""
    point: PointArray
    """Shape (n_rows, 3): the median position."""


class FrequentLocations(NamedTuple):
    """Places that each belong to one object."""

    object_index: IndexArray
    """Shape (n_locations,): the object that the place belongs to."""
    center: PointArray
    """Shape (n_locations, 3): the center of the place."""


class ObjectPlacePairs(NamedTuple):
    """The distinct (object, place) pairs among a routine's counts, sorted by object and place."""

    object_index: IndexArray
    """Shape (n_pairs,): the object of each pair."""
    place_index: IndexArray
    """Shape (n_pairs,): the place of each pair."""
    pair_index: IndexArray
    """Shape (n_counts,): the pair that each count belongs to."""


@dataclass(frozen=True, eq=False)
class Routine(Summarized):
    """The weight of each object at each place in each time bin.

    The five fields of shape (n_counts,) are the counts, sorted by object, time bin and place.
    """

    settings: RoutineSettings
    """The settings, with derived values filled in."""
    space: Space
    """The Earth or the plane."""
    day_types: tuple[str, ...]
    """`WEEKDAY_WEEKEND_DAY_TYPES` or `POOLED_DAY_TYPES`."""
    object_ids: LabelArray
    """Shape (n_objects,): the ids, sorted."""
    time_range: FloatArray
    """Shape (n_objects, 2): the Unix times of the first and last counted fix; (inf, -inf) if none."""
    n_days: FloatArray
    """Shape (n_objects, n_time_bins): the number of days on which the object was observed in the bin."""
    total_weight: FloatArray
    """Shape (n_objects, n_time_bins): the sum of all weights, including those at no place."""
    total_recency_weight: FloatArray
    """Shape (n_objects, n_time_bins): the sum of all recency weights, including those at no place."""
    object_index: IndexArray
    """Shape (n_counts,): the object of each count."""
    time_bin_index: IndexArray
    """Shape (n_counts,): the time bin of each count."""
    place_index: IndexArray
    """Shape (n_counts,): the place of each count."""
    weight: FloatArray
    """Shape (n_counts,): the sum of `Observations.weight`."""
    recency_weight: FloatArray
    """Shape (n_counts,): the sum of `Observations.recency_weight`, in which later days weigh more."""
    place_centers: PointArray
    """Shape (n_places, 3): the center of each place."""
    place_boxes: FloatArray
    """Shape (n_places, 4): the bounding box of each place, as west, south, east and north."""
    is_roaming: BoolArray
    """Shape (n_places,): true for a pseudo-place that represents an object's time at no place in a bin."""
    calibration_weights: tuple[float, ...] = IDENTITY_CALIBRATION
    """The logistic regression coefficients for `probabilities.build_calibration_features`."""
    recent_positions: RecentPositions | None = None
    """The positions from which roaming places are located. A routine read from a layer has none."""
    fix_store: FixStore | None = None
    """All counted fixes, or None if they are not stored."""
    is_place_size_derived: bool = False
    """Whether the place size was derived, so that an update derives it again from all stored fixes."""
    zero_based_place_ids: IndexArray | None = None
    """Shape (n_places,): each place's id minus 1, or None if that equals the place's index."""

    def get_place_ids(self, place_index: IndexArray) -> IndexArray:
        """Return the id that output tables show for each `place_index`. Ids start at 1."""
        if self.zero_based_place_ids is None:
            return 1 + place_index
        return 1 + self.zero_based_place_ids[place_index]

    @classmethod
    def create_empty(cls, settings: RoutineSettings, space: Space, id_dtype: np.dtype) -> Routine:
        """Return a routine with no objects and no places, whose `object_ids` have `id_dtype`."""
        empty_indices = np.zeros(0, dtype=np.int64)
        empty_floats = np.zeros(0)
        routine = cls(
            settings=settings,
            space=space,
            day_types=(),
            object_ids=np.zeros(0, id_dtype),
            time_range=np.zeros((0, 2)),
            n_days=empty_floats,
            total_weight=empty_floats,
            total_recency_weight=empty_floats,
            object_index=empty_indices,
            time_bin_index=empty_indices,
            place_index=empty_indices,
            weight=empty_floats,
            recency_weight=empty_floats,
            place_centers=np.zeros((0, 3)),
            place_boxes=np.zeros((0, 4)),
            is_roaming=np.zeros(0, dtype=bool),
        )
        day_types = WEEKDAY_WEEKEND_DAY_TYPES if settings.method == "auto" else POOLED_DAY_TYPES
        return routine.with_cleared_counts(day_types)

    def with_cleared_counts(self, day_types: tuple[str, ...]) -> Routine:
        """Return a copy with the same objects and places, with `day_types`, and with nothing counted."""
        n_objects = len(self.object_ids)
        n_time_bins = len(day_types) * len(self.settings.slots)
        n_days, total_weight, total_recency_weight = np.zeros((3, n_objects, n_time_bins))
        return replace(
            self.select_counts(slice(0)),
            day_types=day_types,
            time_range=np.tile([np.inf, -np.inf], (n_objects, 1)),
            n_days=n_days,
            total_weight=total_weight,
            total_recency_weight=total_recency_weight,
        )

    @property
    def n_time_bins(self) -> int:
        """The number of day types times the number of slots."""
        return len(self.day_types) * len(self.settings.slots)

    def to_time_bin_index(self, period_index: IndexArray) -> IndexArray:
        """Return the time bin of each period, which is `day_type_index * n_slots + slot_index`."""
        slots = self.settings.slots
        has_weekend_bins = self.day_types == WEEKDAY_WEEKEND_DAY_TYPES
        is_weekend_bin = (slots.get_weekday(period_index) >= SATURDAY) & has_weekend_bins
        return is_weekend_bin * len(slots) + period_index % len(slots)

    def compute_time_bin_similarity(
        self, adjacent_slot_factor: float, other_day_type_factor: float
    ) -> FloatArray:
        """Return the similarity of each pair of time bins, of shape (n_time_bins, n_time_bins).

        It is `adjacent_slot_factor` to the power of the circular distance between the two slots, times
        `other_day_type_factor` if the day types differ. The diagonal is 1.
        """
        n_slots = len(self.settings.slots)
        day_type_index, slot_index = np.divmod(np.arange(self.n_time_bins), n_slots)
        slot_distance = np.abs(slot_index[:, None] - slot_index)
        slot_similarity = adjacent_slot_factor ** np.minimum(slot_distance, n_slots - slot_distance)
        is_same_day_type = day_type_index[:, None] == day_type_index
        return slot_similarity * np.where(is_same_day_type, 1, other_day_type_factor)

    def select_counts(self, selection: IndexArray | BoolArray | slice) -> Routine:
        """Return a copy with only the counts in `selection`. The totals are unchanged."""
        return replace(
            self,
            object_index=self.object_index[selection],
            time_bin_index=self.time_bin_index[selection],
            place_index=self.place_index[selection],
            weight=self.weight[selection],
            recency_weight=self.recency_weight[selection],
        )

    def with_objects(self, object_ids: LabelArray) -> Routine:
        """Return a copy that also lists `object_ids`, with nothing counted for the new objects.

        The routine's ids are converted to text if `object_ids` require that.
        """
        stored_ids, object_ids = unify_ids(self.object_ids, object_ids)
        merged_ids = factorize(np.concatenate([stored_ids, object_ids]))[0]
        new_object_index = find_in_sorted(merged_ids, stored_ids)
        resized = replace(self, object_ids=merged_ids).with_cleared_counts(self.day_types)
        resized.time_range[new_object_index] = self.time_range
        resized.n_days[new_object_index] = self.n_days
        resized.total_weight[new_object_index] = self.total_weight
        resized.total_recency_weight[new_object_index] = self.total_recency_weight
        recent_positions = self.recent_positions and replace(
            self.recent_positions, object_index=new_object_index[self.recent_positions.object_index]
        )
        routine = replace(
            self,
            object_ids=merged_ids,
            object_index=new_object_index[self.object_index],
            recent_positions=recent_positions,
            time_range=resized.time_range,
            n_days=resized.n_days,
            total_weight=resized.total_weight,
            total_recency_weight=resized.total_recency_weight,
        )
        # Ids that were converted to text may sort in a different order.
        return routine.select_counts(np.argsort(routine.object_index, kind="stable"))

    def add_observations(self, observations: Observations) -> Routine:
        """Return a copy with `observations` added to the counts, the totals and `n_days`."""
        object_index = observations.object_index
        period_index = observations.period_index
        time_bin_index = self.to_time_bin_index(period_index)
        object_bin_index = object_index * self.n_time_bins + time_bin_index
        # Each distinct (object, period) adds one day, unless an earlier update already counted it.
        day_rows, _ = sum_by_keys(observations.weight, object_index, period_index)
        day_rows = day_rows[~self._is_edge_period(object_index[day_rows], period_index[day_rows])]

        def sum_by_object_bin(flat_index: IndexArray, weights: FloatArray) -> FloatArray:
            sums = np.bincount(flat_index, weights, self.total_weight.size)
            return sums.reshape(self.total_weight.shape)

        has_place = observations.place_index != NO_PLACE_INDEX
        return replace(
            self.add_place_counts(time_bin_index[has_place], observations.select_rows(has_place)),
            n_days=self.n_days
            + sum_by_object_bin(object_bin_index[day_rows], np.ones(len(day_rows))),
            total_weight=self.total_weight
            + sum_by_object_bin(object_bin_index, observations.weight),
            total_recency_weight=self.total_recency_weight
            + sum_by_object_bin(object_bin_index, observations.recency_weight),
        )

    def add_place_counts(self, time_bin_index: IndexArray, observations: Observations) -> Routine:
        """Return a copy with `observations` added to the counts, but not to the totals or `n_days`.

        `time_bin_index` holds the time bin of each observation.
        """
        object_index = np.append(self.object_index, observations.object_index)
        time_bin_index = np.append(self.time_bin_index, time_bin_index)
        place_index = np.append(self.place_index, observations.place_index)
        weight = np.append(self.weight, observations.weight)
        recency_weight = np.append(self.recency_weight, observations.recency_weight)
        keys, count_index = factorize(
            encode_composite_key(object_index, time_bin_index, place_index)
        )
        representative_rows = np.zeros(len(keys), dtype=np.int64)
        representative_rows[count_index] = np.arange(len(count_index))
        # `bincount` returns integers for empty input; the factor 1.0 converts them to floats.
        return replace(
            self,
            object_index=object_index[representative_rows],
            time_bin_index=time_bin_index[representative_rows],
            place_index=place_index[representative_rows],
            weight=1.0 * np.bincount(count_index, weight, len(keys)),
            recency_weight=1.0 * np.bincount(count_index, recency_weight, len(keys)),
        )

    def is_period_counted(self, object_index: IndexArray, period_index: IndexArray) -> BoolArray:
        """Return whether the totals prove that each period within its object's `time_range` is counted.

        That holds for the first and the last period of the range, and for every period of a time bin in
        which the object was observed on every possible day.
        """
        n_slots = len(self.settings.slots)
        time_bin_index = self.to_time_bin_index(period_index)
        first_period_index, last_period_index = self._edge_period_indices[object_index].T
        slot_index = period_index % n_slots
        # The half-open range of days on which the slot lies within the time range.
        start_day = -((slot_index - first_period_index) // n_slots)
        stop_day = (last_period_index - slot_index) // n_slots + 1
        n_possible_days = stop_day - start_day
        if self.day_types == WEEKDAY_WEEKEND_DAY_TYPES:
            n_weekdays = np.busday_count(start_day.astype("M8[D]"), stop_day.astype("M8[D]"))
            is_weekday_bin = time_bin_index < n_slots
            n_possible_days = np.where(is_weekday_bin, n_weekdays, n_possible_days - n_weekdays)
        is_bin_complete = self.n_days[object_index, time_bin_index] >= n_possible_days
        return self._is_edge_period(object_index, period_index) | is_bin_complete

    @property
    def _edge_period_indices(self) -> IndexArray:
        """Shape (n_objects, 2): the periods in which `time_range` starts and ends."""
        finite_time_range = np.where(np.isfinite(self.time_range), self.time_range, 0)
        return self.settings.slots.to_period_index(
            to_wall_clock(finite_time_range, self.settings.zone)
        )

    def _is_edge_period(self, object_index: IndexArray, period_index: IndexArray) -> BoolArray:
        """Return whether each period is the first or the last of its object's `time_range`."""
        is_edge = (self._edge_period_indices[object_index] == period_index[:, None]).any(axis=1)
        return is_edge & np.isfinite(self.time_range[object_index, 0])

    def prune_counts(
        self,
        max_places: int = _MAX_PLACES_PER_TIME_BIN,
        min_fraction: float = _MIN_PLACE_FRACTION,
        *,
        is_incremental: bool = False,
    ) -> Routine:
        """Return a copy without the counts of places that objects only passed through.

        The top place and the roaming place of each object and time bin are always kept.

        Parameters
        ----------
        max_places : int, default 8
            The maximum number of places for each object and time bin, ranked by recency weight.
        min_fraction : float, default 0.02
            The minimum fraction of the time bin's total recency weight that a place must have.
        is_incremental : bool, default False
            Also keep places with `_MIN_LATEST_DAY_FRACTION` of the latest day's recency weight. In a long
            record no single day reaches `min_fraction`, so daily updates could otherwise never add a place.
        """
        object_bin_index = self.object_index * self.n_time_bins + self.time_bin_index
        order = np.lexsort((-self.recency_weight, object_bin_index))
        rank = np.empty(len(order), dtype=np.int64)
        rank[order] = enumerate_within_runs(object_bin_index[order])
        min_weight = min_fraction * self.total_recency_weight
        if is_incremental:
            latest_day_number = np.maximum(np.diff(self.time_range), 0) / DAY_S + 1
            latest_day_weight = latest_day_number * divide_or_fill(self.total_weight, self.n_days)
            min_weight = np.minimum(min_weight, _MIN_LATEST_DAY_FRACTION * latest_day_weight)
        has_min_weight = self.recency_weight >= min_weight.ravel()[object_bin_index]
        return self.select_counts(
            (rank == 0) | ((rank < max_places) & has_min_weight) | self.is_roaming[self.place_index]
        )

    def find_object_place_pairs(self) -> ObjectPlacePairs:
        """Return the distinct (object, place) pairs among the counts, and the pair of each count."""
        _, first_rows, pair_index = np.unique(
            encode_composite_key(self.object_index, self.place_index),
            return_index=True,
            return_inverse=True,
        )
        return ObjectPlacePairs(
            self.object_index[first_rows], self.place_index[first_rows], pair_index
        )

    def get_frequent_locations(self) -> tuple[IndexArray, FrequentLocations]:
        """Return the indices of the counted places that are not roaming, and their objects and centers."""
        object_index, place_index, _ = self.find_object_place_pairs()
        is_location = ~self.is_roaming[place_index]
        place_index = place_index[is_location]
        return place_index, FrequentLocations(
            object_index[is_location], self.place_centers[place_index]
        )

    def compute_regularity(self) -> FloatArray:
        """Return, for each object, the mean fraction of a time bin that it spends at the bin's top place.

        The mean is weighted by `n_days`. Roaming places are excluded.
        """
        object_bin = (self.object_index, self.time_bin_index)
        fraction = ~self.is_roaming[self.place_index] * self.weight / self.total_weight[object_bin]
        top_fraction = np.zeros(self.total_weight.shape)
        np.maximum.at(top_fraction, object_bin, fraction)
        return (top_fraction * self.n_days).sum(axis=1) / np.maximum(self.n_days.sum(axis=1), 1)
