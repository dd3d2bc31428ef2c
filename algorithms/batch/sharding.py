"""The steps that repartition the input files into shards, each with all fixes of some objects.

A label is an id as a file spells it. Several labels, such as "101" and "101.0", can name one object.

A step is a function that `mine_folder` runs as one resumable task. Steps exchange data through
`job.workspace`, a directory of named files. A part is one of the Parquet files that make up a
result table. A fault code is a `Fault` value that says why a row is rejected. A deferred file has
dates such as 03/04/2024, and is converted once all files have decided the order of day and month.
Unscreened tracks still contain outliers, and a tracking period is a time range in which one object
reported without a long interruption.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_offsets,
    concatenate_ranges,
    partition_by_cost,
)
from ..arrays.types import AnyArray, BoolArray, IndexArray, LabelArray
from ..cleaning.invalid_values import TrackingPeriods
from ..column_detection.mapping import ColumnMapping
from ..data.assembly import Fault, assemble_tracks
from ..data.reported_values import attach_reported_values
from ..data.table import Table, to_category_column, to_datetime_column
from ..errors import TrackMinerError
from ..timestamps.parsing import ParsedTimes, RepeatedTimes
from .columns import read_mapped_file
from .conversion import (
    MALFORMED_ROW_FAULT,
    ROW_FAULT_REASONS,
    convert_columns,
    count_numeric_dates,
    describe_row,
    is_month_first,
    select_date_texts,
)
from .files import FileColumns, report_read_errors
from .job import BatchJob, format_part_name
from .object_ids import derive_file_ids, parse_integer_label, resolve_object_ids

_REPORTED_ROLES = ("error", "speed", "course")
"""The fields that the stored rows of a file have only if the file has such a column."""


@dataclass(frozen=True)
class ShardPlan:
    """The assignment of objects to shards."""

    object_ids: LabelArray
    """Shape (n_objects,): the ids, sorted."""
    shard_offsets: IndexArray
    """Shape (n_shards + 1,). Shard `i` has the objects `shard_offsets[i]:shard_offsets[i + 1]`."""
    object_index_by_label: dict[str, int]
    """If the ids are integers, this omits other labels, which then occur only in unreadable rows."""
    n_rows: int
    """The number of rows in all files."""

    def __len__(self) -> int:
        return len(self.shard_offsets) - 1


@dataclass(frozen=True)
class _LabelIndex:
    """The index of a file's stored rows, which are sorted by label."""

    labels: LabelArray
    """Shape (n_labels,). The first is the empty string, for the rows that have no id."""
    row_offsets: IndexArray
    """Shape (n_labels + 1,). Label `i` has the rows `row_offsets[i]:row_offsets[i + 1]`."""
    is_readable: BoolArray
    """Shape (n_labels,): whether any of the label's rows has a time and a position."""
    fault_counts: IndexArray
    """The number of rows with each fault code."""


class _InputRows(NamedTuple):
    """Rows of the input files. Each array has the shape (n_rows,)."""

    object_index: IndexArray
    """An index into `ShardPlan.object_ids`, or -1 if the row belongs to no object."""
    file_index: IndexArray
    """An index into `BatchJob.input_paths`."""
    records: AnyArray
    """A structured array with the fields that `_store_rows` writes."""


def read_input_file(job: BatchJob, file_index: int) -> None:
    """Store the file's rows, unless their dates have to wait for `resolve_date_order`."""
    file, mapping = read_mapped_file(job, file_index)
    date_counts = count_numeric_dates(select_date_texts(file, mapping))
    job.workspace.save_value(format_part_name("date_counts", file_index), date_counts)
    if not date_counts:
        _store_rows(job, file_index, file, mapping, month_first=None)


def resolve_date_order(job: BatchJob, file_count: int) -> None:
    """Choose between day-first and month-first dates, for all files together."""
    counts_by_file = [
        job.workspace.load_value(format_part_name("date_counts", file_index))
        for file_index in range(file_count)
    ]
    date_counts: Counter[str] = Counter()
    for counts in counts_by_file:
        date_counts.update(counts)
    try:
        job.workspace.save_value("date_order", bool(date_counts) and is_month_first(date_counts))
    except TrackMinerError as error:
        # Name the first file that contains each of the dates that the error quotes.
        quoted_dates = set(error.values.values()) & date_counts.keys()
        counts_and_names = list(zip(counts_by_file, job.file_names, strict=True))
        file_names = {
            next(name for counts, name in counts_and_names if date in counts)
            for date in quoted_dates
        }
        raise TrackMinerError(
            "The dates in {files} cannot be read: {reason}",
            files=", ".join(sorted(file_names)),
            reason=str(error),
        ) from None


def read_deferred_file(job: BatchJob, file_index: int) -> None:
    """Store the rows of a file whose dates depend on the order of day and month."""
    file, mapping = read_mapped_file(job, file_index)
    _store_rows(job, file_index, file, mapping, job.workspace.load_value("date_order"))


def find_deferred_files(job: BatchJob) -> list[int]:
    """Return the indices of the files that `read_input_file` left to `read_deferred_file`."""
    return [
        file_index
        for file_index in range(len(job.input_paths))
        if job.workspace.load_value(format_part_name("date_counts", file_index))
    ]


def _store_rows(
    job: BatchJob,
    file_index: int,
    file: FileColumns,
    mapping: ColumnMapping,
    month_first: bool | None,
) -> None:
    """Convert the columns of `file`, and store the rows and their `_LabelIndex`.

    The rows are sorted by label, so that each shard reads only contiguous ranges. A time in a repeated
    daylight-saving hour is stored as its earlier instant, with `repeat_interval_s` to the later one.
    """
    needs_file_id = not mapping.ids or mapping.has_ids_per_source
    file_id = derive_file_ids(job.input_paths)[file_index] if needs_file_id else ""
    with report_read_errors(job.input_paths[file_index]):
        fixes = convert_columns(file, mapping, job.layout.time_zone, month_first, file_id)
    label_codes = fixes.label_indices + 1
    label_count = len(fixes.labels) + 1
    row_index = argsort_stable(label_codes)
    unix_time = fixes.times.unix_time.copy()
    repeat_interval_s = np.zeros(len(row_index), dtype=np.float32)
    if (repeated := fixes.times.repeated) is not None:
        unix_time[repeated.row_index] = repeated.earlier_time
        repeat_interval_s[repeated.row_index] = repeated.later_time - repeated.earlier_time
    part_name = format_part_name("file", file_index)
    job.workspace.save_rows(
        part_name,
        row_index=row_index,
        time=unix_time[row_index],
        repeat_interval_s=repeat_interval_s[row_index],
        is_ambiguous=fixes.times.is_ambiguous[row_index],
        x=fixes.x[row_index],
        y=fixes.y[row_index],
        fault=fixes.faults[row_index],
        **{role: values[row_index] for role, values in fixes.reported_values.items()},
    )
    is_row_readable = np.isin(fixes.faults, (Fault.NONE, Fault.MARKED_BAD))
    label_index = _LabelIndex(
        labels=np.array(["", *fixes.labels], dtype=object),
        row_offsets=compute_offsets(np.bincount(label_codes, minlength=label_count)),
        is_readable=np.bincount(label_codes[is_row_readable], minlength=label_count) > 0,
        fault_counts=np.bincount(fixes.faults, minlength=max(ROW_FAULT_REASONS) + 1),
    )
    job.workspace.save_value(part_name, label_index)


def plan_shards(job: BatchJob, file_count: int) -> None:
    """Resolve the labels of all files to objects, divide those into shards, and store the `ShardPlan`.

    Only readable rows decide whether the ids are integers, so that a totals row or a repeated header
    cannot turn them into text.
    """
    row_counts: Counter[str] = Counter()
    readable_labels_by_file = []
    fault_counts_by_file = []
    for file_index in range(file_count):
        index: _LabelIndex = job.workspace.load_value(format_part_name("file", file_index))
        label_row_counts = np.diff(index.row_offsets[1:]).tolist()
        row_counts.update(dict(zip(index.labels[1:].tolist(), label_row_counts, strict=True)))
        readable_labels_by_file.append(set(index.labels[index.is_readable].tolist()))
        fault_counts_by_file.append(index.fault_counts)
    fault_counts = np.array(fault_counts_by_file)
    _require_usable_rows(job, fault_counts)

    id_by_label = resolve_object_ids(readable_labels_by_file)
    has_integer_ids = isinstance(next(iter(id_by_label.values())), int)
    # Unary plus drops the labels that have no rows.
    for label in (+row_counts).keys() - id_by_label.keys():
        if (object_id := parse_integer_label(label) if has_integer_ids else label) is not None:
            id_by_label[label] = object_id
    object_ids, object_index = np.unique(
        np.array(list(id_by_label.values()), dtype=np.int64 if has_integer_ids else object),
        return_inverse=True,
    )
    object_row_counts = np.bincount(object_index, [row_counts[label] for label in id_by_label])
    object_slices = partition_by_cost(
        object_row_counts.astype(np.int64), job.target_fixes_per_shard
    )
    plan = ShardPlan(
        object_ids=object_ids,
        shard_offsets=np.array([0, *(object_slice.stop for object_slice in object_slices)]),
        object_index_by_label=dict(zip(id_by_label, object_index.tolist(), strict=True)),
        n_rows=int(fault_counts.sum()),
    )
    job.workspace.save_value("shards", plan)


def _require_usable_rows(job: BatchJob, fault_counts: IndexArray) -> None:
    """Raise an error with an example of the most frequent fault if every row has a fault.

    `fault_counts` has the shape (n_files, n_fault_codes).
    """
    total_counts = fault_counts.sum(axis=0)
    if total_counts[Fault.NONE]:
        return
    if not total_counts.any():
        raise TrackMinerError("The files in {path} have no data rows.", path=job.input_directory)
    fault = int(total_counts.argmax())
    file_index = int(fault_counts[:, fault].argmax())
    records = job.workspace.load_rows(format_part_name("file", file_index))
    row_index = int(records["row_index"][records["fault"] == fault].min())
    raise TrackMinerError(
        "No row of the files can be used: {reason}. For example, row {row} of {path} has {values}.",
        reason=ROW_FAULT_REASONS[fault],
        row=row_index,
        path=job.input_paths[file_index],
        values=describe_row(*read_mapped_file(job, file_index), row_index),
    )


def assemble_shard(job: BatchJob, shard_index: int) -> None:
    """Collect the shard's rows from all files, and store its unscreened tracks and tracking periods."""
    plan: ShardPlan = job.workspace.load_value("shards")
    object_index, _, records = _load_object_rows(
        job, plan, *plan.shard_offsets[shard_index : shard_index + 2]
    )
    tracks = assemble_tracks(
        plan.object_ids[object_index],
        _decode_times(records),
        records["x"],
        records["y"],
        faults=np.where(records["fault"] == Fault.MARKED_BAD, Fault.MARKED_BAD, Fault.NONE),
    )
    reported_values: dict[str, Any] = {
        role: records[role] for role in _REPORTED_ROLES if role in (records.dtype.names or ())
    }
    tracks = attach_reported_values(
        tracks, **reported_values, error_kind="metres", speed_unit="m/s"
    )
    job.workspace.save_value(format_part_name("raw_tracks", shard_index), tracks)
    job.workspace.save_value(
        format_part_name("periods", shard_index), TrackingPeriods.from_tracks(tracks)
    )


def _decode_times(records: AnyArray) -> ParsedTimes:
    """Return the times of `records` as they were before `_store_rows` encoded them."""
    repeated_index = np.flatnonzero(records["repeat_interval_s"])
    earlier_time = records["time"][repeated_index]
    later_time = earlier_time + records["repeat_interval_s"][repeated_index]
    repeated = RepeatedTimes(repeated_index, earlier_time, later_time)
    unix_time = np.where(records["is_ambiguous"], np.nan, records["time"])
    return ParsedTimes(
        unix_time, records["is_ambiguous"], repeated if len(repeated_index) else None
    )


def _load_object_rows(job: BatchJob, plan: ShardPlan, start: int, stop: int) -> _InputRows:
    """Return the rows of the objects `start:stop` from all files, in file order.

    The range `-1:0` selects the rows that belong to no object.
    """
    object_index_by_file = []
    records_by_file = []
    for file_index in range(len(job.input_paths)):
        part_name = format_part_name("file", file_index)
        index: _LabelIndex = job.workspace.load_value(part_name)
        object_index = np.array(
            [plan.object_index_by_label.get(label, -1) for label in index.labels]
        )
        is_selected = (object_index >= start) & (object_index < stop)
        row_starts = index.row_offsets[:-1][is_selected]
        row_stops = index.row_offsets[1:][is_selected]
        object_index_by_file.append(np.repeat(object_index[is_selected], row_stops - row_starts))
        records_by_file.append(
            job.workspace.load_rows(part_name)[concatenate_ranges(row_starts, row_stops)]
        )
    return _InputRows(
        object_index=np.concatenate(object_index_by_file),
        file_index=np.repeat(np.arange(len(records_by_file)), list(map(len, records_by_file))),
        records=_concatenate_records(records_by_file),
    )


def _concatenate_records(parts: list[AnyArray]) -> AnyArray:
    """Concatenate the records of several files, with NaN for a reported value that a file lacks."""
    dtypes = {name: part.dtype[name] for part in parts for name in part.dtype.names or ()}
    columns = [
        np.concatenate(
            [
                part[name] if name in (part.dtype.names or ()) else np.full(len(part), np.nan)
                for part in parts
            ]
        )
        for name in dtypes
    ]
    return np.rec.fromarrays(columns, list(dtypes.items()))


def write_rejected_rows(job: BatchJob, shard_index: int, faults: IndexArray) -> None:
    """Write the shard's part of the table `rejected`.

    `faults` has a code for each row of the shard, 0 if the row was kept. The first shard also lists the
    rows that belong to no object.
    """
    plan: ShardPlan = job.workspace.load_value("shards")
    rejected_index = np.flatnonzero(faults)
    start, stop = plan.shard_offsets[shard_index : shard_index + 2]
    rows = _InputRows(
        *(column[rejected_index] for column in _load_object_rows(job, plan, start, stop))
    )
    # In `faults`, a malformed row appears only as a row without a time.
    is_malformed = rows.records["fault"] == MALFORMED_ROW_FAULT
    rejected_faults = np.where(is_malformed, MALFORMED_ROW_FAULT, faults[rejected_index])
    tables = [_make_rejected_table(job, rows, plan.object_ids[rows.object_index], rejected_faults)]
    if shard_index == 0:
        rows = _load_object_rows(job, plan, start=-1, stop=0)
        row_count = len(rows.records)
        id_dtype = plan.object_ids.dtype
        null_ids = (
            np.ma.masked_all(row_count, id_dtype)
            if id_dtype.kind == "i"
            else np.full(row_count, None)
        )
        tables.append(_make_rejected_table(job, rows, null_ids, rows.records["fault"]))
    job.workspace.write_table_part("rejected", format_part_name("objects", shard_index), tables)


def _make_rejected_table(
    job: BatchJob, rows: _InputRows, object_ids: LabelArray, faults: IndexArray
) -> Table:
    """Return `rows` for the table `rejected`. `object_ids` and `faults` have an element per row."""
    reasons = [ROW_FAULT_REASONS.get(code, "") for code in range(max(ROW_FAULT_REASONS) + 1)]
    columns = {
        "file": to_category_column(job.file_names, rows.file_index),
        "row": rows.records["row_index"].astype(np.int64),
        "object_id": object_ids,
        "time": to_datetime_column(_decode_times(rows.records).unix_time),
        "lon": rows.records["x"].copy(),
        "lat": rows.records["y"].copy(),
        "reason": to_category_column(reasons, faults),
    }
    return Table(columns)
