"""Frequent sequences of places in the visits of objects (Xie, Zhang, Cai, Jiang and Ma 2018).

`Visits` has a row for each period that an object spent at a place. A sequence is the places that
one object visits in order, by default on one day, and a database is the set of sequences that are
mined together. A pattern is a list of places, and a sequence supports it if it visits them in that
order. A skip is another place between two consecutive places of a pattern. A task is an optional
label of a visit, such as the job that its object was doing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np

from ..arrays.operations import (
    compute_offsets,
    concatenate_ranges,
    count_unique_per_group,
    encode_composite_key,
    factorize,
    find_run_offsets,
    find_unique_values,
    mark_run_starts,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray
from ..data import settings
from ..data.input_columns import encode_ids, to_column_array
from ..data.labels import mark_selected_labels
from ..data.settings import Settings
from ..data.table import Table, TabularResult, to_date_column, to_integer_column, to_list_column
from ..data.visits import Visits
from ..errors import TrackMinerError
from ..places.label_columns import to_label_column, validate_label_count
from ..progress import ProgressCallback, discard_progress
from ..timestamps.time_zones import UTC, to_local_day, to_utc_datetime
from .databases import SequenceDatabases
from .pattern_tree import SequencePatterns
from .prefixspan import PATTERN_KINDS

DEFAULT_MIN_SUPPORT = 0.2
"""The paper's minimum support, as a fraction of the sequences."""
_N_TIE_BREAK_PLACES = 8
"""The number of leading places by which patterns of equal count and length are sorted."""
_ROUNDING_TOLERANCE = 1e-9
"""Keeps a rounding error from raising the minimum count by one."""


@dataclass(frozen=True)
class SequenceQuery(Settings):
    """The selection of sequences to mine, and of the patterns to list.

    Parameters
    ----------
    start, end : float, datetime or str, optional
        Only sequences that start within this period are mined. A number is Unix time, and a time
        without an offset is in UTC. By default the period is unbounded.
    objects, tasks : sequence, optional
        Only visits with these object ids and these tasks are mined; by default all are. The tasks
        of an object share one sequence database.
    per_object : bool, default True
        Whether to mine each object separately. With False, all objects share one database.
    min_share : float, default 0.2
        The minimum support: the fraction of a database's sequences that must contain a pattern.
    min_count : int, default 2
        The minimum number of sequences that must contain a pattern.
    kind : {"maximal", "closed", "all"}, default "maximal"
        A frequent pattern is maximal if no other contains it, and closed if no other with the same
        count contains it.
    max_skip : int, optional
        The maximum number of other places that may be visited between two consecutive places of a
        pattern. By default there is no limit.
    zone : str or tzinfo, default UTC
        The time zone that defines days.

    Examples
    --------
    >>> SequenceQuery(objects=[7, 9], start="1970-01-02").start
    86400.0
    """

    start: float | None = settings.declare_timestamp()
    end: float | None = settings.declare_timestamp()
    objects: tuple[str, ...] = settings.declare_labels()
    tasks: tuple[str, ...] = settings.declare_labels()
    per_object: bool = settings.declare_flag(True)
    min_share: float = settings.declare_number(DEFAULT_MIN_SUPPORT, max_value=1)
    min_count: int = settings.declare_count(2)
    kind: str = settings.declare_choice(PATTERN_KINDS)
    max_skip: int | None = settings.declare_count(min_value=0)
    zone: tzinfo = settings.declare_time_zone(UTC)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start is not None and self.end is not None and self.end < self.start:
            raise TrackMinerError(
                "`end` is before `start`: the period would run from {start} to {end}. Choose a "
                "later end or an earlier start.",
                start=to_utc_datetime(self.start).isoformat(),
                end=to_utc_datetime(self.end).isoformat(),
            )


@dataclass(frozen=True)
class FrequentSequences(TabularResult):
    """The result of `frequent_sequences`: patterns sorted by object and descending count.

    Pattern `i` is `places[offsets[i]:offsets[i + 1]]`.
    """

    places: IndexArray
    """The places of all patterns, concatenated, as indices into `visits.place_labels`."""
    offsets: IndexArray
    """Shape (n_patterns + 1,): the bounds of the patterns in `places`."""
    visit: IndexArray
    """Shape (n_patterns,): the index of a visit in a supporting sequence, which gives the object."""
    task: LabelArray
    """Shape (n_patterns,): the task of all visits in the pattern's database; None if they differ."""
    count: IndexArray
    """Shape (n_patterns,): the number of sequences that contain the pattern."""
    support_fraction: FloatArray
    """Shape (n_patterns,): `count` divided by the number of sequences in the database."""
    first_day: IndexArray
    """Shape (n_patterns,): the local day, since 1970, on which the first supporting sequence starts."""
    last_day: IndexArray
    """Shape (n_patterns,): the same for the last supporting sequence."""
    is_mined_without_skips: BoolArray
    """Shape (n_patterns,): whether skips were disabled because they gave too many patterns."""
    visits: Visits
    """All input visits."""
    query: SequenceQuery
    """The query that was applied."""
    n_visits_without_sequence: int
    """The number of visits that were ignored because they have no sequence id."""

    @property
    def table(self) -> Table:
        """A row for each pattern, with a line through its places."""
        visits = self.visits
        object_ids = (
            visits.object_ids[self.visit]
            if self.query.per_object
            else np.full(len(self.visit), None)
        )
        max_skip = np.nan if self.query.max_skip is None else self.query.max_skip
        columns = {
            "object_id": object_ids,
            "task": self.task,
            "places": to_list_column(visits.place_labels[self.places], self.offsets),
            "length": np.diff(self.offsets),
            "count": self.count,
            "share": self.support_fraction,
            "first_date": to_date_column(self.first_day),
            "last_date": to_date_column(self.last_day),
            "max_skip": to_integer_column(np.where(self.is_mined_without_skips, 0, max_skip)),
        }
        return Table(columns, visits.build_lines_through_places(self.places, self.offsets))

    @property
    def n_objects_without_skips(self) -> int:
        """The number of objects for which skips were disabled. A shared database counts as one."""
        object_index = self.visits.object_index[self.visit[self.is_mined_without_skips]]
        return len(find_unique_values(object_index * self.query.per_object))


def frequent_sequences(
    visits: Visits,
    query: SequenceQuery | None = None,
    sequence: LabelArray | None = None,
    task: LabelArray | None = None,
    progress: ProgressCallback = discard_progress,
) -> FrequentSequences:
    """Find the sequences of places that each object repeatedly visits in the same order.

    Consecutive visits to the same place count as one.

    A ferry that calls at a few piers forty times a day can have too many maximal patterns with skips
    to list. Such an object gets its patterns without skips instead, provided that `max_skip` is
    unset, `kind` is not "all", and `min_share` is at least the paper's 0.2.

    Parameters
    ----------
    visits : Visits
        The visits to mine.
    query : SequenceQuery, optional
        The sequences to mine and the patterns to list. By default, `SequenceQuery()`.
    sequence : array_like, shape (n_visits,), optional
        The id of the sequence that each visit belongs to. A visit with None or -1 is ignored. By
        default each day of each object is one sequence.
    task : array_like, shape (n_visits,), optional
        The task label of each visit, or None. By default, `visits.tasks`.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    FrequentSequences
        The patterns. Its `table` has a row for each.

    Examples
    --------
    >>> start = [0, 60, 86_400, 86_460]
    >>> frequent_sequences(Visits.of([1] * 4, list("abab"), start, start)).table["places"].tolist()
    [['a', 'b']]
    """
    query = query or SequenceQuery()
    if task is not None:
        visits = replace(visits, tasks=to_label_column("task", task, len(visits)))
    visit_tasks = np.full(len(visits), None) if visits.tasks is None else visits.tasks
    if sequence is not None:
        validate_label_count("sequence", sequence, len(visits))
        sequence = to_column_array(sequence)
        if sequence.dtype.kind != "i" or np.ma.isMaskedArray(sequence):
            sequence = encode_ids(sequence)[1]
    visit_days = to_local_day(visits.start, query.zone)

    # Group the selected visits into sequences, and drop consecutive visits to the same place.
    sequence_key = encode_composite_key(
        visits.object_index, visit_days if sequence is None else sequence
    )
    visit_index = np.flatnonzero(
        mark_selected_labels(visits.object_ids, query.objects)
        & mark_selected_labels(visit_tasks, query.tasks)
    )
    if sequence is not None:
        visit_index = visit_index[sequence[visit_index] >= 0]
    visit_index = visit_index[np.argsort(sequence_key[visit_index], kind="stable")]
    visit_index = visit_index[
        mark_run_starts(sequence_key[visit_index], visits.place_index[visit_index])
    ]
    offsets = find_run_offsets(sequence_key[visit_index])

    # Select the sequences that start in the period, and sort them by database and time.
    start_time = visits.start[visit_index[offsets[:-1]]]
    database_index = visits.object_index[visit_index[offsets[:-1]]] * query.per_object
    selected_index = np.flatnonzero(
        (start_time >= (-np.inf if query.start is None else query.start))
        & (start_time <= (np.inf if query.end is None else query.end))
    )
    selected_index = selected_index[
        np.lexsort((start_time[selected_index], database_index[selected_index]))
    ]
    visit_index = visit_index[
        concatenate_ranges(offsets[selected_index], offsets[selected_index + 1])
    ]
    offsets = compute_offsets(np.diff(offsets)[selected_index])
    database_index = database_index[selected_index]
    first_visit_index = visit_index[offsets[:-1]]

    database_sizes = np.bincount(database_index)[database_index]
    min_count = np.maximum(
        np.ceil(query.min_share * database_sizes - _ROUNDING_TOLERANCE).astype(np.int64),
        query.min_count,
    )
    can_disable_skips = (
        query.max_skip is None and query.kind != "all" and query.min_share >= DEFAULT_MIN_SUPPORT
    )
    patterns, is_mined_without_skips = SequenceDatabases(
        visits.place_index[visit_index], offsets, database_index, min_count
    ).mine_patterns(query.kind, query.max_skip, can_disable_skips, progress)

    order = _compute_pattern_order(patterns, database_index[patterns.first_sequence_index])
    first_sequence_index = patterns.first_sequence_index[order]
    pattern_visit_index = first_visit_index[first_sequence_index]
    n_tasks_per_database = count_unique_per_group(
        np.repeat(database_index, np.diff(offsets)),
        factorize(visit_tasks[visit_index].astype(str))[1],
        database_index.max(initial=0) + 1,
    )
    has_single_task = n_tasks_per_database[database_index[first_sequence_index]] == 1
    element_index = concatenate_ranges(patterns.offsets[order], patterns.offsets[order + 1])
    return FrequentSequences(
        places=patterns.items[element_index],
        offsets=compute_offsets(np.diff(patterns.offsets)[order]),
        visit=pattern_visit_index,
        task=np.where(has_single_task, visit_tasks[pattern_visit_index], np.array(None)),
        count=patterns.count[order],
        support_fraction=patterns.count[order] / database_sizes[first_sequence_index],
        first_day=visit_days[pattern_visit_index],
        last_day=visit_days[first_visit_index[patterns.last_sequence_index[order]]],
        is_mined_without_skips=is_mined_without_skips[order],
        visits=visits,
        query=query,
        n_visits_without_sequence=0 if sequence is None else int(np.count_nonzero(sequence < 0)),
    )


def _compute_pattern_order(patterns: SequencePatterns, database_index: IndexArray) -> IndexArray:
    """Return the indices that sort by database, descending count and length, and leading places."""
    lengths = np.diff(patterns.offsets)
    leading_places = [
        patterns.items[patterns.offsets[:-1] + np.minimum(position, lengths - 1)]
        for position in range(_N_TIE_BREAK_PLACES)
    ]
    return np.lexsort((*leading_places[::-1], -lengths, -patterns.count, database_index))
