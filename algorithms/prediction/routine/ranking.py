"""The ranking of each object's places in each time bin, and the output tables of a routine.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00. A time bin is one slot on one day type, which is weekdays, weekends or all
days. A count is one row of a `Routine`: the weight of one object at one place in one time bin. A
weight is seconds of dwell time for the method `auto`, which detects places for each object, and a
number of fixes for the method `k-means`, whose places are regions that all objects share. A recency
weight is a weight times the number of its day in the object's record, so that later days count
more. A roaming place is a pseudo-place that stands for the time that an object spends at none of
its places. A pair is an object and one of its places. A daily route is the sequence of an object's
top places over the slots of one day type. Regularity is the mean fraction of a time bin that an
object spends at the bin's top place.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays.operations import (
    count_unique_per_group,
    divide_or_fill,
    enumerate_within_runs,
    find_run_offsets,
    find_unique_values,
    sum_by_keys,
)
from ...arrays.read_only import freeze_arrays
from ...arrays.types import FloatArray, IndexArray, LabelArray
from ...data.settings import validate_argument
from ...data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
    to_list_column,
)
from ...geometry.shapes import Geometry
from ...progress import check_canceled
from .probabilities import compute_place_probabilities, to_time_bin_matrix
from .routine import Routine

ROUTINE_BASIS_LABELS = ("slot", "overall", "fleet")
"""The values of the output field `basis`, which says what data a prediction uses, by basis code."""
SLOT_BASIS = 0
"""The basis code of a prediction from the object's data in the same time bin."""
OVERALL_BASIS = 1
"""The basis code of a fallback to the object's other time bins, if it was never observed in this one."""
FLEET_BASIS = 2
"""The basis code of a fallback to other objects, if the object was never observed."""
PLACE_KIND_LABELS = ("place", "roaming")
"""The values of the output field `kind`, indexed by `Routine.is_roaming`."""
BOUNDING_BOX_COLUMNS = ("west", "south", "east", "north")
"""The output fields for the columns of `Routine.place_boxes`."""
_N_ALWAYS_LISTED_RANKS = 3
"""A place with no weight in a time bin is listed only if it is among this many top places."""


class TopPlaces(NamedTuple):
    """The place with the most weight in each group of rows, in ascending order of the groups."""

    row_index: IndexArray
    """Shape (n_groups,): one of the group's rows at that place."""
    fraction: FloatArray
    """Shape (n_groups,): that place's fraction of the group's weight."""


@dataclass(frozen=True)
class RoutineRanking(TabularResult):
    """Ranked places, sorted by object, time bin and rank.

    Every object has rows for every time bin. Each array has the shape (n_rows,).
    """

    object_index: IndexArray
    """The index into `routine.object_ids`."""
    time_bin_index: IndexArray
    """The time bin, which is a slot of the day on one day type."""
    place_index: IndexArray
    """The index into `routine.place_centers`."""
    rank: IndexArray
    """The rank within the object and time bin, starting at 1."""
    weight: FloatArray
    """The dwell time in seconds, or for `k-means` the number of fixes."""
    recency_weight: FloatArray
    """The weight, with later days weighted more."""
    fraction: FloatArray
    """`weight` divided by the object's total weight in the time bin."""
    probability: FloatArray
    """The probability that the place is the object's top place in the time bin on a future day."""
    basis_code: IndexArray
    """`SLOT_BASIS` or `OVERALL_BASIS`."""
    routine: Routine
    """The routine that was ranked."""

    @property
    def table(self) -> Table:
        """A point for each object, time bin and place. The routine can be restored from this table."""
        routine = self.routine
        # One fallback row per unobserved time bin suffices, since predictions rank the weights again.
        rows = np.flatnonzero((self.basis_code == SLOT_BASIS) | (self.rank == 1))
        object_index = self.object_index[rows]
        time_bin_index = self.time_bin_index[rows]
        place_index = self.place_index[rows]
        columns = {
            "object_id": routine.object_ids[object_index],
            **build_time_bin_columns(routine, time_bin_index),
            "place_id": routine.get_place_ids(place_index),
            "rank": self.rank[rows],
            "weight": self.weight[rows],
            "share": self.fraction[rows],
            "probability": self.probability[rows],
            "basis": to_category_column(ROUTINE_BASIS_LABELS, self.basis_code[rows]),
            "kind": to_category_column(PLACE_KIND_LABELS, routine.is_roaming[place_index]),
            "n_days": routine.n_days[object_index, time_bin_index].astype(np.int64),
            "slot_total": routine.total_weight[object_index, time_bin_index],
            "recent": self.recency_weight[rows],
            "recent_sum": routine.total_recency_weight[object_index, time_bin_index],
            "first_time": to_datetime_column(routine.time_range[object_index, 0]),
            "last_time": to_datetime_column(routine.time_range[object_index, 1]),
            **dict(zip(BOUNDING_BOX_COLUMNS, routine.place_boxes[place_index].T, strict=True)),
        }
        notes = {
            "day_type": "weekday, weekend, all",
            "slot": "time slot of the day, such as 06:00-09:00",
            "weight": "dwell time in seconds; for k-means, the number of fixes",
            "share": "weight divided by slot_total",
            "probability": "probability that this is the most used place in the slot on a future day",
            "recent": "weight, with later days weighted more",
            "recent_sum": "slot_total, with later days weighted more",
            "kind": format_category_note(PLACE_KIND_LABELS),
        }
        points = Geometry.from_points(routine.place_centers[place_index], routine.space)
        return Table(columns, points, notes=notes)


def build_time_bin_columns(routine: Routine, time_bin_index: IndexArray) -> dict[str, LabelArray]:
    """Return the output columns `day_type` and `slot` for each `time_bin_index`."""
    slots = routine.settings.slots
    day_type_index, slot_index = np.divmod(time_bin_index, len(slots))
    return {
        "day_type": to_category_column(routine.day_types, day_type_index),
        "slot": to_category_column(slots.labels, slot_index),
    }


def rank_places(routine: Routine, ignore_time: bool = False) -> RoutineRanking:
    """Rank each object's places in each slot of the day.

    The method `k-means` ranks by the fraction of the slot's fixes. The method `auto` ranks by dwell time,
    with later days weighted more, and smoothed over adjacent slots. Ties go to the place with the larger
    fraction of the object's overall weight.

    Parameters
    ----------
    routine : Routine
        From `learn_routine` or `update_routine`.
    ignore_time : bool, default False
        Rank by overall weight alone, whatever the slot. This serves as a baseline.

    Returns
    -------
    RoutineRanking
        The ranked places, with their `table`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> from trackminer.algorithms import learn_routine
    >>> int(rank_places(learn_routine(simulate("fleet", 2).tracks).routine).rank[0])
    1
    """
    ignore_time = validate_argument("boolean", ignore_time=ignore_time)
    freeze_arrays(routine)  # The result shares `routine` with the caller.
    pairs = routine.find_object_place_pairs()
    # These matrices have the shape (n_pairs, n_time_bins).
    weight = to_time_bin_matrix(routine, routine.weight, pairs.pair_index)
    total_weight = routine.total_weight[pairs.object_index]
    fraction = divide_or_fill(weight, total_weight)
    overall_fraction = weight.sum(axis=1) / total_weight.sum(axis=1)
    check_canceled(fraction.size)
    if routine.settings.method == "auto":
        probability, score = compute_place_probabilities(routine, ignore_time)
    else:
        probability = np.where(
            (total_weight > 0) & (not ignore_time), fraction, overall_fraction[:, None]
        )
        score = probability

    def encode_object_bin(pair_index: IndexArray, time_bin_index: IndexArray) -> IndexArray:
        return pairs.object_index[pair_index] * routine.n_time_bins + time_bin_index

    check_canceled(score.size)
    pair_index, time_bin_index = np.nonzero(score > 0)
    # Scores are rounded so that floating-point error does not break ties.
    order = np.lexsort(
        (
            -overall_fraction[pair_index],
            -score[pair_index, time_bin_index].round(12),
            encode_object_bin(pair_index, time_bin_index),
        )
    )
    pair_index = pair_index[order]
    time_bin_index = time_bin_index[order]
    is_listed = (
        enumerate_within_runs(encode_object_bin(pair_index, time_bin_index))
        < _N_ALWAYS_LISTED_RANKS
    )
    is_listed |= weight[pair_index, time_bin_index] > 0
    is_listed |= routine.is_roaming[pairs.place_index[pair_index]] & (
        total_weight[pair_index, time_bin_index] > 0
    )
    pair_index = pair_index[is_listed]
    time_bin_index = time_bin_index[is_listed]
    listed = (pair_index, time_bin_index)
    return RoutineRanking(
        object_index=pairs.object_index[pair_index],
        time_bin_index=time_bin_index,
        place_index=pairs.place_index[pair_index],
        rank=enumerate_within_runs(encode_object_bin(pair_index, time_bin_index)) + 1,
        weight=weight[listed],
        recency_weight=to_time_bin_matrix(routine, routine.recency_weight, pairs.pair_index)[
            listed
        ],
        fraction=fraction[listed],
        probability=probability[listed],
        basis_code=np.where(total_weight[listed] == 0, OVERALL_BASIS, SLOT_BASIS).astype(np.int64),
        routine=routine,
    )


def find_daily_route_rows(
    routine: Routine, ranking: RoutineRanking
) -> tuple[IndexArray, IndexArray]:
    """Return the rows of `ranking` with the top place of each observed time bin, and group offsets.

    The offsets divide those rows into one daily route for each object and day type.
    """
    rows = np.flatnonzero((ranking.rank == 1) & (ranking.basis_code == SLOT_BASIS))
    day_type_index = ranking.time_bin_index[rows] // len(routine.settings.slots)
    return rows, find_run_offsets(ranking.object_index[rows], day_type_index)


def find_top_places(
    group_key: IndexArray,
    place_index: IndexArray,
    weight: FloatArray,
    tie_breaker: FloatArray | None = None,
) -> TopPlaces:
    """Return the place with the largest sum of `weight` in each group of rows with equal `group_key`.

    All arguments have one element per row. Ties go to the place with the larger `tie_breaker`, and then to
    the smaller `place_index`.
    """
    # One element for each distinct (group, place).
    first_rows, place_weight = sum_by_keys(weight, group_key, place_index)
    tie_key = np.zeros(len(first_rows)) if tie_breaker is None else -tie_breaker[first_rows]
    group_starts = find_run_offsets(group_key[first_rows])[:-1]
    top_index = np.lexsort((tie_key, -place_weight, group_key[first_rows]))[group_starts]
    group_weight = np.add.reduceat(place_weight, group_starts)
    return TopPlaces(first_rows[top_index], place_weight[top_index] / group_weight)


def build_regions_table(routine: Routine) -> Table:
    """Return a table with the bounding box of each counted place or region, except roaming places."""
    place_index = find_unique_values(routine.place_index[~routine.is_roaming[routine.place_index]])
    n_places = len(routine.place_centers)
    n_objects = count_unique_per_group(routine.place_index, routine.object_index, n_places)
    columns = {
        "place_id": routine.get_place_ids(place_index),
        "n_objects": n_objects[place_index],
        "weight": 1.0 * np.bincount(routine.place_index, routine.weight, n_places)[place_index],
    }
    return Table(columns, Geometry.from_boxes(routine.place_boxes[place_index], routine.space))


def build_daily_routes_table(ranking: RoutineRanking) -> Table:
    """Return a table with a line for each object and day type, through the top place of each slot."""
    routine = ranking.routine
    rows, offsets = find_daily_route_rows(routine, ranking)
    first_rows = rows[offsets[:-1]]
    object_index = ranking.object_index[first_rows]
    place_index = ranking.place_index[rows]
    columns = {
        "object_id": routine.object_ids[object_index],
        "day_type": build_time_bin_columns(routine, ranking.time_bin_index[first_rows])["day_type"],
        "places": to_list_column(routine.get_place_ids(place_index), offsets),
        "regularity": routine.compute_regularity()[object_index],
    }
    lines = Geometry.from_lines(routine.place_centers[place_index], routine.space, offsets)
    return Table(columns, lines)
