"""The error that explains why no row of a layer is usable."""

from __future__ import annotations

import re

import numpy as np

from ...algorithms.arrays.types import AnyArray, IndexArray
from ...algorithms.data.assembly import FAULT_REASONS, Fault
from ...algorithms.data.quality import QUALITY_FIELD
from ...algorithms.errors import TrackMinerError
from ...algorithms.timestamps.text_columns import format_raw_value
from ..sources.date_times import format_date_times
from ..sources.rows import LayerRows
from ..sources.source import InputSource
from ..text import tr
from .track_fields import TrackFields


def create_no_usable_rows_error(
    source: InputSource, rows: LayerRows, fields: TrackFields, faults: IndexArray | None
) -> TrackMinerError:
    """Return an error that names the most frequent fault, with an example value.

    `faults` holds the `Fault` code of each of `rows`, which were read from `source`.
    """
    if faults is None:
        raise ValueError("`faults` is required to explain the unusable rows.")
    fault = int(np.bincount(faults).argmax())
    row_index = np.flatnonzero(faults == fault)
    if fault == Fault.INVALID_POSITION:
        example = f"({rows.vertices.x[row_index[0]]}, {rows.vertices.y[row_index[0]]})"
    elif fault == Fault.MARKED_BAD:
        example = f"{QUALITY_FIELD} = false"
    elif fault == Fault.MISSING_ID or not fields.time_field:
        example = "NULL"
    else:
        example = " ".join(
            _format_first_value(rows.columns[name][row_index])
            for name in (fields.time_field, fields.time_of_day_field)
            if name
        )
    if fault == Fault.INVALID_TIME and re.fullmatch(r"\d\d?:[\d:.]+", example):
        return TrackMinerError(
            "The times of '{layer}', such as '{value}', have no date. Set TIME_FIELD to the field "
            "that holds the date, and CLOCK_FIELD to the field that holds the time of day.",
            layer=source.name,
            value=example,
        )
    if fault == Fault.INVALID_TIME and re.search(r":\d\d [A-Z]{3,5}$", example):
        return TrackMinerError(
            "The times of '{layer}', such as '{value}', end in an ambiguous time zone "
            "abbreviation. Set TIME_ZONE to the full name of the time zone, such as "
            "America/New_York.",
            layer=source.name,
            value=example,
        )
    if fault == Fault.INVALID_TIME:
        return TrackMinerError(
            "No time in '{layer}' can be read, for example '{value}'. Check TIME_FIELD, or set "
            "TIME_FORMAT to the format of the times, such as %d/%m/%y %H:%M.",
            layer=source.name,
            value=example,
        )
    return TrackMinerError(
        "No row of '{layer}' can be used. The most frequent reason is: {reason}, for example "
        "{value}. Check the layer and the selected fields, or run 'Import tracks' on the original "
        "file.",
        layer=source.name,
        reason=tr(FAULT_REASONS[Fault(fault)]),
        value=example,
    )


def _format_first_value(column: AnyArray) -> str:
    """Return the first non-null value of `column` as text, or "NULL" if there is none."""
    values = np.ma.compressed(format_date_times(column))
    return format_raw_value(values[0]) if len(values) else "NULL"
