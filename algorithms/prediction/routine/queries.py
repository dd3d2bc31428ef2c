"""Prediction of where objects are at specified times, from their routine.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. An
object's top place in a time bin is its first-ranked one. A roaming place is a pseudo-place that
stands for the time that an object spends at none of its places. A basis code says what data a
prediction rests on: the object's data in that time bin (`SLOT_BASIS`), its data at other times
(`OVERALL_BASIS`), or other objects (`FLEET_BASIS`). Wall-clock seconds are Unix time plus the local
UTC offset.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays.operations import (
    compute_geometric_medians,
    concatenate_ranges,
    find_unique_values,
    norm,
)
from ...arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ...data.assembly import parse_time_column
from ...data.input_columns import to_column_array
from ...data.labels import find_label_indices
from ...data.settings import Arguments, validate_argument
from ...data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ...errors import TrackMinerError
from ...geometry.shapes import Geometry
from ...timestamps.time_zones import DAY_S, to_wall_clock
from .ranking import (
    FLEET_BASIS,
    PLACE_KIND_LABELS,
    ROUTINE_BASIS_LABELS,
    RoutineRanking,
    build_time_bin_columns,
    rank_places,
)
from .routine import Routine

_PSEUDOCOUNT_DAYS = 0.01
"""Added to an object's number of days in a time bin, so that an unobserved bin has a positive weight."""


@dataclass(frozen=True)
class RoutinePrediction(TabularResult):
    """Predicted places, sorted by query and rank. A query is one object id with one time."""

    query_index: IndexArray
    """Shape (n_rows,): the query that the row answers."""
    time_bin_index: IndexArray
    """Shape (n_rows,): the time bin that contains the query time."""
    place_index: IndexArray
    """Shape (n_rows,): the predicted place, as an index into `routine.place_centers`."""
    rank: IndexArray
    """Shape (n_rows,): the rank within the query, starting at 1."""
    probability: FloatArray
    """Shape (n_rows,): the probability of the place; NaN for an object that is not in the routine."""
    basis_code: IndexArray
    """Shape (n_rows,): the index into `ROUTINE_BASIS_LABELS`."""
    routine: Routine
    """The routine that made the predictions."""
    query_object_ids: LabelArray
    """Shape (n_queries,): the object id of each query."""
    query_time: FloatArray
    """Shape (n_queries,): the Unix time of each query."""

    @property
    def table(self) -> Table:
        """A point for each query and predicted place."""
        routine = self.routine
        columns = {
            "object_id": self.query_object_ids[self.query_index],
            "time": to_datetime_column(self.query_time[self.query_index]),
            **build_time_bin_columns(routine, self.time_bin_index),
            "place_id": routine.get_place_ids(self.place_index),
            "rank": self.rank,
            "probability": self.probability,
            "basis": to_category_column(ROUTINE_BASIS_LABELS, self.basis_code),
            "kind": to_category_column(PLACE_KIND_LABELS, routine.is_roaming[self.place_index]),
        }
        points = Geometry.from_points(routine.place_centers[self.place_index], routine.space)
        return Table(columns, points, notes={"basis": format_category_note(ROUTINE_BASIS_LABELS)})


def ask(
    routine: Routine,
    ranked: RoutineRanking | None,
    object_ids: Any,
    instants: Any,
    top: int = Arguments.top,
) -> RoutinePrediction:
    """Predict where each object is at a specified time, from its routine.

    An object that is not in the routine gets one place: the most central of the other objects' top places
    at that time.

    Parameters
    ----------
    routine : Routine
        From `learn_routine` or `update_routine`.
    ranked : RoutineRanking or None
        The result of `rank_places(routine)`, to avoid ranking again. If None, it is computed.
    object_ids : scalar or sequence
        One object id for all queries, or one for each query.
    instants : scalar or sequence
        One time for all queries, or one for each query, in a format that `make_tracks` accepts. Times
        without a UTC offset are interpreted in the routine's time zone.
    top : int, default 3
        The maximum number of places for each query.

    Returns
    -------
    RoutinePrediction
        The predicted places, with their `table`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> from trackminer.algorithms import learn_routine
    >>> routine = learn_routine(simulate("fleet", 2).tracks).routine
    >>> ask(routine, None, [1, 99], "2024-01-09 10:00", top=1).table["object_id"].tolist()
    [1, 99]
    """
    ranking = ranked or rank_places(routine)
    top = validate_argument(top=top)
    if np.ndim(object_ids) == 0:
        object_ids = [object_ids]
    if np.ndim(instants) == 0:
        instants = [instants]
    query_object_ids = to_column_array(object_ids)
    query_time = parse_time_column(instants, time_zone=routine.settings.zone).unix_time
    is_invalid_time = np.isnan(query_time)
    if is_invalid_time.any():
        raise TrackMinerError(
            "`instants` contains '{value}', which is not a valid time. Use a date and time such as "
            "2024-01-09 10:00.",
            value=str(np.asarray(instants).flat[is_invalid_time.argmax()])[:200],
        )
    if len({len(query_object_ids), len(query_time)} - {1}) > 1:
        raise TrackMinerError(
            "`instants` has {time_count} times, but `object_ids` has {id_count} ids. Specify one "
            "time for all objects, or one time for each object.",
            time_count=len(query_time),
            id_count=len(query_object_ids),
        )
    query_object_ids, query_time = np.broadcast_arrays(query_object_ids, query_time)
    return predict_routine_places(ranking, query_object_ids, query_time, top)


def predict_routine_places(
    ranking: RoutineRanking, object_ids: LabelArray, query_time: FloatArray, max_places: int
) -> RoutinePrediction:
    """Return up to `max_places` places for each pair of `object_ids` and `query_time` (Unix seconds).

    This is `ask` without the parsing and validation of its arguments.
    """
    routine = ranking.routine
    settings = routine.settings
    n_time_bins = routine.n_time_bins
    time_bin_index = routine.to_time_bin_index(
        settings.slots.to_period_index(to_wall_clock(query_time, settings.zone))
    )
    object_index = find_label_indices(routine.object_ids, object_ids)
    ranking_keys = ranking.object_index * n_time_bins + ranking.time_bin_index
    query_keys = object_index * n_time_bins + time_bin_index
    start_rows = ranking_keys.searchsorted(query_keys)
    stop_rows = np.minimum(ranking_keys.searchsorted(query_keys, "right"), start_rows + max_places)
    ranking_rows = concatenate_ranges(start_rows, stop_rows)
    query_index = np.repeat(np.arange(len(object_index)), stop_rows - start_rows)

    # A query for an unknown object gets one fallback row, unless the routine is empty.
    fallback_query_index = np.flatnonzero((object_index < 0) & (len(ranking_keys) > 0))
    fallback_time_bin_index = time_bin_index[fallback_query_index]
    fallback_place_by_time_bin = np.zeros(n_time_bins, dtype=np.int64)
    for time_bin in find_unique_values(fallback_time_bin_index).tolist():
        fallback_place_by_time_bin[time_bin] = _find_central_top_place(ranking, time_bin)

    query_index = np.append(query_index, fallback_query_index)
    order = np.argsort(query_index, kind="stable")
    query_index = query_index[order]

    def merge_with_fallback(column: AnyArray, fallback: IndexArray | float) -> AnyArray:
        return np.append(column[ranking_rows], np.full(len(fallback_query_index), fallback))[order]

    return RoutinePrediction(
        query_index=query_index,
        time_bin_index=time_bin_index[query_index],
        place_index=merge_with_fallback(
            ranking.place_index, fallback_place_by_time_bin[fallback_time_bin_index]
        ),
        rank=merge_with_fallback(ranking.rank, fallback=1),
        probability=merge_with_fallback(ranking.probability, np.nan),
        basis_code=merge_with_fallback(ranking.basis_code, FLEET_BASIS),
        routine=routine,
        query_object_ids=object_ids,
        query_time=query_time,
    )


def _find_central_top_place(ranking: RoutineRanking, time_bin_index: int) -> int:
    """Return the index of the top place that is nearest to the geometric median of all objects' top places.

    An object is weighted by its number of days in the time bin, and less the longer ago its last fix was.
    """
    routine = ranking.routine
    rows = np.flatnonzero((ranking.time_bin_index == time_bin_index) & (ranking.rank == 1))
    points = routine.place_centers[ranking.place_index[rows]]
    object_index = ranking.object_index[rows]
    last_fix_time = routine.time_range[object_index, 1]
    age_days = (last_fix_time.max() - last_fix_time) / DAY_S
    weight = (routine.n_days[object_index, time_bin_index] + _PSEUDOCOUNT_DAYS) / (1 + age_days)
    median = compute_geometric_medians(points, weight, group_index=np.zeros_like(rows), n_groups=1)
    return int(ranking.place_index[rows[norm(points - median).argmin()]])
