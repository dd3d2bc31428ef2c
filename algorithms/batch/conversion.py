"""Conversion of a file's cells to ids, times and positions. An invalid cell rejects only its row.

It also supports choosing one order of day and month for the numeric dates of all files.

A cell is one value of a column. A label is an object id as the file spells it. A fault code is a
`Fault` value that says why a row is rejected. `ColumnMapping` holds the role of each column,
and `FileColumns` a file's columns as Arrow arrays. A time is ambiguous if a daylight-saving
change makes it occur twice.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.operations import find_unique_values
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..column_detection.delimited_text import validate_decoded_ids
from ..column_detection.detection import read_columns, read_errors_m
from ..column_detection.mapping import ColumnMapping
from ..column_detection.values import is_missing_text
from ..data.assembly import FAULT_REASONS, Fault
from ..data.quality import QUALITY_FIELD, mark_false_values
from ..data.reported_values import convert_speeds_to_mps
from ..errors import TrackMinerError, import_dependency, mark_for_translation
from ..timestamps.parsing import ParsedTimes, parse_times
from ..timestamps.text_columns import format_raw_value
from ..timestamps.time_zones import UTC, parse_time_zone
from .files import FileColumns, to_numpy_column

MALFORMED_ROW_FAULT = max(Fault) + 1
"""The fault code of a CSV row that is truncated or has surplus values."""
ROW_FAULT_REASONS: dict[int, str] = {
    **{int(fault): reason for fault, reason in FAULT_REASONS.items()},
    MALFORMED_ROW_FAULT: mark_for_translation("line with too few or too many fields"),
}
"""The value of the column `reason` in the table `rejected`, by fault code."""
_NUMERIC_DATE = r"(?:^|\s)(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})"
"""Matches a date such as 03/04/2024, in which either the day or the month comes first."""
_MAX_DATE_SAMPLE_SIZE = 200_000
"""The approximate number of dates from which the order of day and month is inferred."""


@dataclass(frozen=True)
class FileFixes:
    """The converted rows of one file."""

    labels: list[str]
    """The distinct ids, as text."""
    label_indices: IndexArray
    """Shape (n_rows,): an index into `labels`, or -1 if the row has no id."""
    times: ParsedTimes
    """The time of each row."""
    x: FloatArray
    """Shape (n_rows,): the longitude, NaN if it is unreadable."""
    y: FloatArray
    """Shape (n_rows,): the latitude, NaN if it is unreadable."""
    faults: IndexArray
    """Shape (n_rows,): the fault in the row's cells, as a key of `ROW_FAULT_REASONS`, or 0."""
    reported_values: dict[str, FloatArray]
    """Those of "error" in meters, "speed" in m/s and "course" that the file has."""


def convert_columns(
    file: FileColumns,
    mapping: ColumnMapping,
    time_zone: str,
    month_first: bool | None,
    file_id: str,
) -> FileFixes:
    """Convert the columns of `file` that `mapping` names.

    `month_first` is the order of dates such as 03/04/2024, if there are any. `file_id` is the object
    id if the file has no id column.
    """
    is_malformed = file.mark_malformed_rows(mapping)
    if not len(is_malformed):
        no_values = np.zeros(0)
        no_indices = np.zeros(0, dtype=np.int64)
        times = ParsedTimes(no_values, is_malformed)
        return FileFixes(
            [], no_indices, times, no_values, no_values, no_indices.astype(np.uint8), {}
        )
    labels = [file_id]
    label_indices: IndexArray = np.zeros(len(is_malformed), dtype=np.int64)
    if mapping.ids:
        labels, label_indices = _encode_labels(file.cells[mapping.ids])
        if mapping.has_ids_per_source:
            labels = [f"{file_id}/{label}" for label in labels]
    cells = {name: _set_null(column, is_malformed) for name, column in file.cells.items()}
    times = _parse_time_cells(cells, mapping, time_zone, month_first)
    numeric_mapping = replace(mapping, ids="", names="", time="", clock="", z="")
    numeric_names = numeric_mapping.column_names.values()
    values = read_columns(
        {
            name: to_numpy_column(cells[name])
            for name in cells
            if name not in (mapping.ids, mapping.time) or name in numeric_names
        },
        numeric_mapping,
    )
    x = values.pop("x")
    y = values.pop("y")
    for argument, numbers in (("x", x), ("y", y)):
        if value := _find_unsupported_notation(
            cells[getattr(mapping, argument)], np.isnan(numbers)
        ):
            raise TrackMinerError(
                "No value of `{argument}` is a number, for example '{value}'. Write coordinates as "
                "decimal degrees, such as -10.125.",
                argument=argument,
                value=value,
            )
    if mapping.error:
        values["error"] = read_errors_m(values["error"], mapping)
    if mapping.speed:
        values["speed"] = convert_speeds_to_mps(values["speed"], mapping.speed_unit)

    faults = np.zeros(len(x), dtype=np.uint8)
    for name in cells:
        if name.lower() == QUALITY_FIELD:
            faults[mark_false_values(*_encode_labels(cells[name]))] = Fault.MARKED_BAD
    faults[np.isinf(values.get("error", np.zeros(len(x))))] = Fault.MARKED_BAD
    faults[~(np.isfinite(x) & np.isfinite(y))] = Fault.INVALID_POSITION
    faults[np.isnan(times.unix_time) & ~times.is_ambiguous] = Fault.INVALID_TIME
    faults[label_indices < 0] = Fault.MISSING_ID
    faults[is_malformed] = MALFORMED_ROW_FAULT
    validate_decoded_ids(
        labels[index] for index in find_unique_values(label_indices[faults == Fault.NONE])
    )
    return FileFixes(labels, label_indices, times, x, y, faults, values)


def describe_row(file: FileColumns, mapping: ColumnMapping, row_index: int) -> str:
    """Return the row's cells with their column names, for an error message."""
    return ", ".join(
        f"{name}='{format_raw_value(cells[row_index])}'"
        for name, cells in file.cells.items()
        if name in mapping.column_names.values() or name.lower() == QUALITY_FIELD
    )


def select_date_texts(file: FileColumns, mapping: ColumnMapping) -> Any:
    """Return the time cells whose order of day and month `mapping` leaves open."""
    arrow = import_dependency("pyarrow")
    if (
        mapping.time_format.strip()
        or not mapping.time
        or file.cells[mapping.time].type != arrow.string()
    ):
        return arrow.array([], arrow.string())
    return _set_null(file.cells[mapping.time], file.mark_malformed_rows(mapping)).drop_null()


def _set_null(cells: Any, mask: BoolArray) -> Any:
    """Return the Arrow `cells` with nulls where `mask` is true."""
    return import_dependency("pyarrow.compute").if_else(mask, None, cells) if mask.any() else cells


def _encode_labels(cells: Any) -> tuple[list[str], IndexArray]:
    """Return the distinct values as text, and each cell's index among them: -1 if missing."""
    arrow = import_dependency("pyarrow")
    if arrow.types.is_floating(cells.type):
        encoded = cells.dictionary_encode()
        # Arrow would write a large whole number with an exponent.
        labels = [
            "" if np.isnan(value) else np.format_float_positional(value, trim="-")
            for value in encoded.dictionary.to_numpy()
        ]
    else:
        encoded = cells.cast(arrow.string()).dictionary_encode()
        labels = encoded.dictionary.to_pylist()
    indices = encoded.indices.fill_null(-1).to_numpy()
    is_present = np.array([*(not is_missing_text(label) for label in labels), False])
    return labels, np.where(is_present[indices], indices, -1)


def _parse_time_cells(
    cells_by_name: dict[str, Any], mapping: ColumnMapping, time_zone: str, month_first: bool | None
) -> ParsedTimes:
    """Return the times in the Arrow columns. A column's own time zone overrides `time_zone`."""
    cells = cells_by_name[mapping.time]
    times = parse_times(
        to_numpy_column(cells if month_first is None else rewrite_dates(cells, month_first)),
        clock=to_numpy_column(cells_by_name[mapping.clock]) if mapping.clock else None,
        time_format=mapping.time_format,
        time_zone=UTC if getattr(cells.type, "tz", None) else parse_time_zone(time_zone),
    )
    is_unreadable = np.isnan(times.unix_time) & ~times.is_ambiguous
    if (value := _find_unsupported_notation(cells, is_unreadable)) is not None:
        raise TrackMinerError(
            "No time in it can be read, for example '{value}'. Check `time`, or say how times are "
            "written with `time_format`.",
            value=value,
        )
    return times


def _find_unsupported_notation(cells: Any, is_unreadable: BoolArray) -> str | None:
    """Return an example if no cell is readable although several contain digits.

    The column is then in another notation, and rejecting its rows would drop a whole valid file.
    """
    if not is_unreadable.all():
        return None
    texts = cells.cast(import_dependency("pyarrow").string())
    texts = texts.filter(import_dependency("pyarrow.compute").match_substring_regex(texts, r"\pN"))
    return format_raw_value(texts[0]) if len(texts) > 1 else None


def count_numeric_dates(texts: Any) -> dict[str, int]:
    """Return how many of the Arrow `texts` have each date of the form 03/04/2024."""
    compute = import_dependency("pyarrow.compute")
    value_counts = compute.value_counts(
        texts.filter(compute.match_substring_regex(texts, _NUMERIC_DATE))
    )
    date_parts = compute.extract_regex(value_counts.field("values"), _NUMERIC_DATE).flatten()
    dates = compute.binary_join_element_wise(*date_parts, "/").dictionary_encode()
    counts = value_counts.field("counts").to_numpy()
    totals = np.bincount(dates.indices.to_numpy(), counts).astype(np.int64)
    return dict(zip(dates.dictionary.to_pylist(), totals.tolist(), strict=True))


def is_month_first(date_counts: Mapping[str, int]) -> bool:
    """Return whether `parse_times` reads one column of these dates month first, or raise its error.

    `date_counts` has the number of rows with each date, as `count_numeric_dates` returns it.
    """
    dates = np.array(list(date_counts))
    counts = np.array(list(date_counts.values()))
    scale = min(1, _MAX_DATE_SAMPLE_SIZE / counts.sum())
    sample = np.repeat(dates, np.ceil(counts * scale).astype(np.int64))
    seconds = parse_times(sample).unix_time
    day_first_seconds = parse_times(sample, time_format="%d/%m/%Y").unix_time
    return bool((np.isfinite(seconds) & (seconds != day_first_seconds)).any())


def rewrite_dates(texts: Any, month_first: bool) -> Any:
    """Return the Arrow `texts` with each date of the form 03/04/2024 as year-month-day."""
    replacement = r" \3-\1-\2" if month_first else r" \3-\2-\1"
    return import_dependency("pyarrow.compute").replace_substring_regex(
        texts, _NUMERIC_DATE, replacement
    )
