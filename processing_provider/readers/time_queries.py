"""Reading a table of queries, each an object and a time for which a position is requested."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsField

from ...algorithms.arrays.types import FloatArray, IndexArray, LabelArray
from ...algorithms.data.assembly import Fault
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...algorithms.timestamps.repeated_hour import resolve_repeated_hours
from ...algorithms.timestamps.time_zones import UTC
from ..sources.batch import ReadRequest
from ..sources.dropped_lines import DroppedLines
from ..sources.source import InputSource
from .diagnostics import create_no_usable_rows_error
from .track_fields import TrackFields


@dataclass(frozen=True)
class TimeQueryLayer:
    """The usable queries of a table, and the faults of its rows."""

    object_ids: LabelArray
    """Shape (n_queries,): the object of each query."""
    query_times: FloatArray
    """Shape (n_queries,): the Unix time of each query."""
    id_field: QgsField
    """The field in whose type outputs write the object ids."""
    faults: IndexArray
    """Shape (n_rows,): the `Fault` code of each input row."""
    dropped_lines: DroppedLines
    """The lines of a text file that QGIS did not load."""


def read_time_queries(
    source: InputSource, fields: TrackFields, progress: ProgressCallback
) -> TimeQueryLayer:
    """Read the id field and the time field of `source`. Raise an error if no row is usable."""
    request = ReadRequest(
        value_fields=(fields.id_field,),
        time_fields=(fields.time_field,),
        needs_geometry=False,
        is_naive_time_utc=fields.time_zone is UTC,
        id_fields=(fields.id_field,),
        time_format=fields.time_format,
    )
    rows = source.read_rows(request, create_subprogress(progress, 0, 0.7))
    times = rows.parse_time_fields(
        fields.time_field,
        time_format=fields.time_format,
        time_zone=fields.time_zone,
        progress=create_subprogress(progress, 0.7, 1),
    )
    object_ids, object_index = encode_ids(rows.columns[fields.id_field])
    times = resolve_repeated_hours(times, object_index)
    faults = np.select(
        [object_index < 0, times.is_ambiguous, np.isnan(times.unix_time)],
        [Fault.MISSING_ID, Fault.AMBIGUOUS_LOCAL_TIME, Fault.INVALID_TIME],
    )
    if len(rows) and faults.all():
        raise create_no_usable_rows_error(source, rows, fields, faults)
    is_usable = faults == Fault.NONE
    return TimeQueryLayer(
        object_ids[object_index[is_usable]],
        times.unix_time[is_usable],
        source.create_label_field(fields.id_field, rows),
        faults,
        rows.dropped_lines,
    )
