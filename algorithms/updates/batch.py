"""One update of a stored result: the step before an analysis, and the step after it.

The *tail* of an object is its last fixes, which the state holds. A *batch* is the new fixes together
with the tails of their objects, which are called *active*. An analysis runs on the batch as on any
tracks. Its rows that end at or after their object's *boundary* time replace the stored ones that do,
which are called *provisional*. The *margin* is the time before a fix within which that fix can change
the result.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays.intervals import find_interval_overlaps
from ..arrays.operations import concatenate_ranges, factorize, mark_run_starts
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray
from ..data.fix_store import merge_tracks
from ..data.labels import find_label_indices, format_label
from ..data.per_object import FloatOrPerObject, ObjectSetting
from ..data.table import Table, TabularResult, to_datetime_column
from ..data.tracks import OPTIONAL_FIX_COLUMNS, Tracks
from ..errors import TrackMinerError
from ..geometry.geodesy import is_on_earth
from ..sampling.defaults import broadcast_to_tracks
from ..timestamps.time_zones import DAY_S, to_utc_datetime
from .objects import ActiveObjects
from .state import Columns, UpdateState, concatenate_rows, select_rows

_MARGIN_IN_STAY_DURATIONS = 4
_N_CONTEXT_FIXES = 5
"""A tail starts this many fixes early, because a step is classified by its neighbors."""
_MIN_RETENTION_S = 7 * DAY_S
"""The tail of an object is dropped, and its rows become final, after this time without a fix."""
_MIN_MOVING_RETENTION_S = DAY_S
"""The same time for an object that was last seen at over half of its cruise speed."""
_PERIOD_QUANTILES = (0.01, 0.99)
"""The quantiles of a batch's fix times that bound the period that it covers."""


@dataclass(frozen=True)
class Update[Result](TabularResult):
    """The change to a stored result: remove the rows `replaced`, and add the rows `added`."""

    result: Result
    """The ordinary result of the analysis on the new fixes and the stored last fixes."""
    added: Table
    """The rows to add. Their `rows` index the input of the new fixes."""
    replaced: Table
    """The `object_id`, as text, and the `start` and `end` time of each stored row to remove."""
    state: UpdateState
    """The state for the next update."""
    n_skipped: int
    """The number of fixes that were ignored, because they are not after their object's last one."""
    n_input_rows: int
    """In `result`, a stored fix has a `row` of at least this, and a new fix has a lower one."""
    start_time: float
    """The Unix time of the first new fix that was not ignored, or infinity if there is none."""

    @property
    def table(self) -> Table:
        """The table `added`."""
        return self.added


class Batch(ActiveObjects):
    """The fixes that one update analyzes. Per-object arrays follow `tracks.unique_object_ids`.

    Parameters
    ----------
    state : UpdateState or None
        The state after the previous update, or None for a new result.
    new_tracks : Tracks
        The new fixes.
    analysis : str
        The name of the analysis, which must be the same in every update.
    labels : array of shape (n_input_rows,), optional
        A value for each input row, which is stored with the tails.
    """

    def __init__(
        self,
        state: UpdateState | None,
        new_tracks: Tracks,
        analysis: str,
        labels: LabelArray | None = None,
    ) -> None:
        state = state or UpdateState()
        self.metadata = dict(state.metadata)
        """The metadata of the next state, which the analysis may add to."""
        signature = [analysis, is_on_earth(new_tracks.space), new_tracks.trip_ids is not None]
        if self.metadata.setdefault("signature", signature) != signature:
            raise TrackMinerError(
                "`previous` comes from another analysis, or its tracks differ from the new ones in "
                "having trip ids or planar coordinates. Use the same kind of input in every update."
            )
        super().__init__(state, self._remove_processed_fixes(state, new_tracks))
        self._n_skipped = new_tracks.n_fixes - self.new_tracks.n_fixes
        row_counts = (len(column) for column in (labels, new_tracks.faults) if column is not None)
        self.n_input_rows = max([int(new_tracks.row.max(initial=-1)) + 1, *row_counts])
        """A fix of a tail has a `row` of at least this."""
        self.boundary = self.get_object_times("boundary")
        """The boundary of each object before this update; -inf for a new object."""
        tail = self.get_stored_rows("tail")
        self.labels = labels if labels is None or not tail else np.append(labels, tail["label"])
        """`labels`, followed by those of the tails."""
        self.tracks = self._attach_settings(self._prepend_tails(tail))
        """The tails and the new fixes, with each object's stored settings."""

    def _remove_processed_fixes(self, state: UpdateState, tracks: Tracks) -> Tracks:
        """Return the fixes that are after their object's last processed fix, and record their period."""
        if objects := state.tables.get("objects"):
            keys = find_label_indices(objects["object_id"], tracks.object_ids)
            is_old = tracks.time <= np.append(objects["last_time"], -np.inf)[keys][tracks.track]
            period_starts, period_ends = np.reshape(self.metadata["periods"], (-1, 2)).T
            old_time = np.sort(tracks.time[is_old])
            n_covered = old_time.searchsorted(period_ends, "right") - old_time.searchsorted(
                period_starts
            )
            if 2 * (len(old_time) - n_covered.sum()) > tracks.n_fixes:
                raise TrackMinerError(
                    "The new fixes, from {start:%Y-%m-%d %H:%M} UTC, are earlier than fixes that "
                    "`previous` already covers, so they cannot be added. Add the data in order of "
                    "time: restore an earlier copy of the result, or compute it again.",
                    start=to_utc_datetime(old_time[0]),
                )
            tracks = tracks.filter_fixes(~is_old)
        periods = self.metadata.get("periods", [])
        if tracks.n_fixes:
            sample_time = tracks.time[:: 1 + tracks.n_fixes // 10_000]
            lower_time = np.quantile(sample_time, _PERIOD_QUANTILES[0], method="lower")
            upper_time = np.quantile(sample_time, _PERIOD_QUANTILES[1], method="higher")
            periods = [*periods, [float(lower_time), float(upper_time)]]
        self.metadata["periods"] = periods
        return tracks

    def _prepend_tails(self, tail: Columns) -> Tracks:
        """Return `new_tracks`, merged with the fixes `tail`."""
        tracks = self.new_tracks
        if not tail or not len(tail["time"]):
            return tracks
        first_index = np.flatnonzero(tail["is_track_start"])
        optional_columns: dict[str, Any] = {name: tail.get(name) for name in OPTIONAL_FIX_COLUMNS}
        if tracks.z is None:
            optional_columns["z"] = None
        tail_tracks = Tracks(
            tail["time"],
            tail["x"],
            tail["y"],
            row=self.n_input_rows + np.arange(len(tail["time"])),
            offsets=np.append(first_index, len(tail["time"])),
            object_ids=tracks.unique_object_ids[tail["object_index"][first_index]],
            trip_ids=None
            if tracks.trip_ids is None
            else np.array(tail["trip_id"][first_index].tolist()),
            space=tracks.space,
            is_screened=tracks.is_screened,
            **optional_columns,
        )
        return merge_tracks(tail_tracks, tracks, keep_rows=True)

    @cached_property
    def first_time(self) -> FloatArray:
        """The time of each object's first fix in `tracks`."""
        return self._reduce_by_object(np.fmin, self.tracks, self.tracks.start_time)

    def compute_margin_s(self, min_stay_duration_s: FloatOrPerObject = 0) -> FloatArray:
        """Return each object's margin, from its derived minimum stay duration or a longer given one."""
        track_duration_s = broadcast_to_tracks(min_stay_duration_s, self.tracks)
        duration_s = self._reduce_by_object(np.fmax, self.tracks, track_duration_s)
        default_s = self._defaults[ObjectSetting.STAY_DURATION]
        return _MARGIN_IN_STAY_DURATIONS * np.maximum(duration_s, default_s)

    def build_update[Result](
        self,
        result: Result,
        table: Table,
        time_columns: tuple[str, str],
        boundary: FloatArray,
        tail_start: FloatArray,
        max_gap_s: float | None = None,
        group_column: str = "object_id",
    ) -> Update[Result]:
        """Return the update that `table`, the analysis of `tracks`, makes to the stored result.

        Parameters
        ----------
        result : object
            The value of `Update.result`.
        table : Table
            The rows, with the column "object_id".
        time_columns : tuple of str
            The names of the columns with each row's start time and end time.
        boundary, tail_start : array of shape (n_objects,)
            The next boundary of each object, and the time from which its fixes are stored.
        max_gap_s : float, optional
            The longest gap that the user allows a row to span.
        group_column : str, optional
            The column that distinguishes an object's simultaneous rows.
        """
        start, end = (table[name].astype(np.int64) / 1000 for name in time_columns)
        object_index = self.find_object_index(table["object_id"])
        group_labels, group_index = factorize(table[group_column])
        group_texts = np.array(list(map(format_label, group_labels.tolist())), dtype=object)
        rows = {
            "object_index": object_index,
            "start": start,
            "end": end,
            "group": group_texts[group_index],
        }
        is_added = end >= self.boundary[object_index]
        rows = select_rows(rows, is_added)
        stored = self.get_stored_rows("rows") or select_rows(rows, np.arange(0))
        # A stored row that starts before the batch is replaced only by its own continuation.
        is_replaced = _mark_same_starts(stored, rows) | (
            (stored["end"] >= self.boundary[stored["object_index"]])
            & (stored["start"] >= self.first_time[stored["object_index"]].round(3))
        )
        rows = concatenate_rows(select_rows(stored, ~is_replaced), rows)
        self.store_rows("rows", select_rows(rows, rows["end"] >= tail_start[rows["object_index"]]))
        objects = self.tables["objects"]
        # Layers store whole milliseconds, and a row that ends at the boundary is provisional.
        self.store_object_times("boundary", np.maximum(self.boundary, boundary - 1e-3))
        self._store_tails(tail_start, max_gap_s or 0)
        replaced = select_rows(stored, is_replaced)
        replaced_columns = {
            "object_id": objects["object_id"][self._keys[replaced["object_index"]]],
            "start": to_datetime_column(replaced["start"]),
            "end": to_datetime_column(replaced["end"]),
        }
        added = self._select_table_rows(table, is_added, object_index)
        state = UpdateState(self.tables, self.metadata)
        start_time = float(self.new_tracks.start_time.min(initial=np.inf))
        return Update(
            result,
            added,
            Table(replaced_columns),
            state,
            self._n_skipped,
            self.n_input_rows,
            start_time,
        )

    def _select_table_rows(
        self, table: Table, is_selected: BoolArray, object_index: IndexArray
    ) -> Table:
        """Return rows of `table`. One that derives from a tail gets its object's first input row."""
        if self.tracks is self.new_tracks:
            return table
        new_tracks = self.new_tracks
        first_track_index = np.flatnonzero(mark_run_starts(new_tracks.object_index))
        first_rows = new_tracks.row[new_tracks.first_fix_index[first_track_index]]
        rows = np.asarray(table.rows)
        rows = np.where(np.maximum(rows, ~rows) < self.n_input_rows, rows, first_rows[object_index])
        geometry = table.geometry and table.geometry.select_rows(np.flatnonzero(is_selected))
        return Table(
            select_rows(table.columns, is_selected), geometry, rows[is_selected], table.notes
        )

    def _store_tails(self, tail_start: FloatArray, max_gap_s: float) -> None:
        """Store each active object's fixes from `tail_start`, and drop the rows of expired objects."""
        tracks = self.tracks
        track_index = np.flatnonzero(tracks.end_time >= tail_start[tracks.object_index])
        start_index = np.maximum(
            tracks.find_fix_at_or_before(track_index, tail_start[tracks.object_index[track_index]])
            - _N_CONTEXT_FIXES,
            tracks.first_fix_index[track_index],
        )
        stop_index = tracks.last_fix_index[track_index] + 1
        fix_index = concatenate_ranges(start_index, stop_index)
        fix_track_index = np.repeat(track_index, stop_index - start_index)
        tail: dict[str, AnyArray] = {
            "object_index": tracks.object_index[fix_track_index],
            "is_track_start": mark_run_starts(fix_track_index),
            **{name: getattr(tracks, name)[fix_index] for name in ("time", "x", "y")},
            **tracks.select_optional_columns(fix_index),
        }
        if tracks.trip_ids is not None:
            tail["trip_id"] = tracks.trip_ids[fix_track_index].astype(object)
        if self.labels is not None:
            tail["label"] = self.labels[tracks.row[fix_index]].astype(object)
        self.store_rows("tail", tail)

        objects = self.tables["objects"]
        last_step_index = np.maximum(tracks.last_fix_index - 1, tracks.first_fix_index)
        last_speed_mps = tracks.step_m[last_step_index] / tracks.step_s[last_step_index]
        is_moving = (
            2 * self._reduce_by_object(np.fmin, tracks, last_speed_mps)
            > self._motion["cruise_speed_mps"]
        )
        retention_s = np.where(is_moving, _MIN_MOVING_RETENTION_S, _MIN_RETENTION_S)
        self.store_object_times("expiry_time", self.last_time + np.maximum(retention_s, max_gap_s))
        expiry_time = objects["expiry_time"]
        current_time = self.metadata["periods"][-1][1] if tracks.n_fixes else -np.inf
        for name, columns in self.tables.items():
            if "key" in columns:
                self.tables[name] = select_rows(
                    columns, expiry_time[columns["key"]] >= current_time
                )


def _mark_same_starts(stored: Columns, rows: Columns) -> BoolArray:
    """Return whether `rows` has a row with the object, group and start of each row of `stored`."""

    def iter_keys(columns: Columns) -> Iterator[tuple[Any, ...]]:
        return zip(
            *(columns[name].tolist() for name in ("object_index", "group", "start")), strict=True
        )

    keys = set(iter_keys(rows)) if len(stored["start"]) else set()
    return np.array([key in keys for key in iter_keys(stored)], dtype=bool)


def match_overlapping_rows(
    stored: tuple[IndexArray, FloatArray, FloatArray],
    new: tuple[IndexArray, FloatArray, FloatArray],
) -> tuple[IndexArray, IndexArray]:
    """Return the indices of pairs of a stored and a new row, each in at most one pair.

    The arguments are keys, start times and end times, and each key's rows are in order of time. A
    stored row is paired with the first new row that has its key and overlaps it.
    """
    stored_index, new_index = find_interval_overlaps(stored, new)
    is_first = mark_run_starts(stored_index)
    stored_index = stored_index[is_first]
    new_index, first_index = np.unique(new_index[is_first], return_index=True)
    return stored_index[first_index], new_index
