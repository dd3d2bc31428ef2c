"""Reading the fixes that another program appends to a point layer.

A tail returns each new row of a file or table. A batch is the rows of one read. A batch is too
short to show the order of day and month, or which occurrence of a repeated hour it lies in, so
earlier batches decide both.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, override

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsVectorLayer

from ...algorithms.arrays.types import AnyArray
from ...algorithms.data.tracks import Tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.parsing import ParsedTimes
from ...algorithms.timestamps.time_zones import to_wall_clock
from ...processing_provider.readers.track_fields import TrackFields, resolve_track_fields
from ...processing_provider.readers.tracks import read_tracks
from ...processing_provider.sources.batch import ReadRequest
from ...processing_provider.sources.rows import LayerRows
from ...processing_provider.sources.source import InputSource
from .data import open_layer_source
from .table_tail import KeyedTableTail, TimedTableTail, open_table_tail
from .text_tail import TextFileTail

_MONTH_COUNT = 12
_EXAMPLE_COLUMN_NAME = "\0example"
"""No field has this name."""


class _NoNewRowsError(Exception):
    """Ends `read_tracks` early if the tail has no new rows."""


@dataclass(frozen=True)
class _TailSource(InputSource):
    """A source whose rows come from `read_batch`."""

    read_batch: Any = None

    @override
    def read_rows(
        self,
        request: ReadRequest,
        progress: ProgressCallback,
        cached_features: list[QgsFeature] | None = None,
    ) -> LayerRows:
        return self.read_batch(request, progress)


@dataclass(frozen=True)
class _BatchRows(LayerRows):
    """Rows whose times are parsed by `parse_batch_times`."""

    parse_batch_times: Callable[..., ParsedTimes] = LayerRows.parse_time_fields

    @override
    def parse_time_fields(self, *names: str, **options: Any) -> ParsedTimes:
        return self.parse_batch_times(self, *names, **options)


class LayerTail:
    """Reads `layer` in batches. Create it on the main thread, and use it in one task at a time."""

    def __init__(self, layer: QgsVectorLayer, fields: TrackFields) -> None:
        source = open_layer_source(layer)
        self.layer_name = source.name
        self.has_ids = bool(fields.id_field)
        self._fields = resolve_track_fields(source, fields)
        self._tail = _open_tail(layer, source, fields)
        self._source = _TailSource(**vars(source), read_batch=self._read_batch)
        self._latest_time = np.nan
        self._unambiguous_date: AnyArray | None = None
        """Shape (1,): a text of the time field whose day is above 12."""

    def read_new_tracks(self, progress: ProgressCallback) -> Tracks | None:
        """Return the fixes that are new since the previous call, or None if there are none.

        The first call returns all fixes. Outliers are included, and a fix may be returned again.
        """
        try:
            return read_tracks(self._source, self._fields, progress).tracks
        except _NoNewRowsError:
            return None

    def _read_batch(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows:
        rows = self._tail.read_new_rows(request, progress)
        if rows is None:
            raise _NoNewRowsError
        return _BatchRows(**vars(rows), parse_batch_times=self._parse_times)

    def _parse_times(self, rows: LayerRows, name: str, **options: Any) -> ParsedTimes:
        """Parse the field `name` of `rows` with the `options` of `parse_time_fields`."""
        row_count = len(rows)
        column = rows.columns[name]
        is_text = column.dtype.kind in "OS"
        names = [name]
        if is_text and self._unambiguous_date is not None:
            # The example is parsed too, as often as the batch has rows, and decides the order.
            columns = rows.columns | {
                _EXAMPLE_COLUMN_NAME: self._unambiguous_date.repeat(row_count)
            }
            if clock_name := options["time_of_day_field"]:
                columns[clock_name] = rows.concatenate_columns(clock_name, clock_name)
            rows = replace(rows, columns=columns)
            names.append(_EXAMPLE_COLUMN_NAME)
        times = LayerRows.parse_time_fields(rows, *names, **options)
        if np.isfinite(self._latest_time):
            times = _choose_nearest_occurrence(times, self._latest_time)
            times = ParsedTimes(times.unix_time[:row_count], times.is_ambiguous[:row_count])
        valid_index = np.flatnonzero(np.isfinite(times.unix_time))
        if len(valid_index):
            valid_time = times.unix_time[valid_index]
            self._latest_time = float(valid_time[-1])
            if is_text and name not in rows.date_typed_fields and self._unambiguous_date is None:
                day = _compute_day_of_month(valid_time, options["time_zone"])
                if day.max() > _MONTH_COUNT:
                    self._unambiguous_date = column[valid_index[[day.argmax()]]]
        return times


def _open_tail(
    layer: QgsVectorLayer, source: InputSource, fields: TrackFields
) -> TextFileTail | KeyedTableTail | TimedTableTail:
    """Return the tail for the format of `layer`, or raise an error if it has none."""
    provider = layer.providerType()
    storage_type = layer.dataProvider().storageType()
    if source.geometry_type == Qgis.GeometryType.Point:
        if provider == "delimitedtext" or storage_type == "CSV":
            return TextFileTail(layer, source)
        if provider in ("postgres", "spatialite") or storage_type in ("GPKG", "SQLite"):
            return open_table_tail(layer, source, fields.time_field)
    raise TrackMinerError(
        "Live needs a point layer in a GeoPackage, a CSV file or a PostGIS table. Export "
        "'{layer}' to one of those formats.",
        layer=layer.name(),
    )


def _choose_nearest_occurrence(times: ParsedTimes, reference_time: float) -> ParsedTimes:
    """Resolve each local time that occurs twice to the occurrence nearer to `reference_time`."""
    if (repeated := times.repeated) is None:
        return times
    is_later = reference_time > (repeated.earlier_time + repeated.later_time) / 2
    unix_time = times.unix_time.copy()
    unix_time[repeated.row_index] = np.where(is_later, repeated.later_time, repeated.earlier_time)
    return ParsedTimes(unix_time, times.is_ambiguous & np.isnan(unix_time))


def _compute_day_of_month(unix_time: AnyArray, time_zone: tzinfo) -> AnyArray:
    """Return the day of the month, from 1 to 31, of each `unix_time` in `time_zone`."""
    date = to_wall_clock(unix_time, time_zone).astype("M8[s]").astype("M8[D]")
    return (date - date.astype("M8[M]")).astype(int) + 1
