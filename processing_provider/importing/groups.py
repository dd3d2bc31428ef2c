"""Conversion of the tables that have the same columns to ids, times and positions.

Such tables form a group, and are read as one table. All of them therefore get the same id column and
the same order of day and month, which one day's file may not determine.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, timedelta, timezone
from functools import partial

import numpy as np

from ...algorithms.arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ...algorithms.column_detection.detection import (
    detect_columns,
    read_columns,
    read_errors_m,
    require_roles,
)
from ...algorithms.column_detection.mapping import ColumnMapping, Columns, split_words
from ...algorithms.column_detection.positions import has_geographic_names
from ...algorithms.column_detection.times import LOCAL_TIME_PATTERN
from ...algorithms.column_detection.values import encode_labels
from ...algorithms.data.assembly import mark_valid_positions
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.parsing import ParsedTimes, parse_times
from ...algorithms.timestamps.text_columns import format_raw_value
from ..geo.transform import Wgs84Transform, create_wgs84_crs
from ..schema.crs_adapter import CrsAdapter, is_georeferenced_crs
from .tables import VERTEX_TIME_COLUMN, ImportOptions, SourceTable, concatenate_columns


@dataclass(frozen=True)
class TableGroup:
    """Tables with the same columns, concatenated. Arrays have shape (n_rows,)."""

    tables: list[SourceTable]
    """The tables, in the order of their rows."""
    columns: Columns
    """The concatenated columns."""
    mapping: ColumnMapping
    """The role of each column."""

    @classmethod
    def from_tables(cls, tables: list[SourceTable], options: ImportOptions) -> TableGroup:
        """Detect the columns of `tables`. Raise an error if they have no time or no position."""
        first_table = tables[0]
        columns = {
            name: concatenate_columns([table.columns[name] for table in tables])
            for name in first_table.columns
        }
        group = cls(tables, columns, ColumnMapping())
        choices = dict(options.choices)
        if options.id_source != "auto":
            choices["ids"] = ""
        if first_table.track_names is not None:
            choices.setdefault("time", VERTEX_TIME_COLUMN)
        has_geometry = first_table.vertices is not None and not choices.keys() & {"x", "y"}
        has_sources = len(tables) > 1 or first_table.track_names is not None
        mapping = detect_columns(
            columns,
            (group.get_vertex_axis("x"), group.get_vertex_axis("y")) if has_geometry else None,
            group.encode_sources()[1] if has_sources else None,
            **choices,
        )
        require_roles(mapping, columns, *(() if has_geometry else ("x", "y")), "time")
        return replace(group, mapping=mapping)

    @property
    def table_index(self) -> IndexArray:
        """The index in `tables` of each row's table."""
        return np.repeat(np.arange(len(self.tables)), [table.row_count for table in self.tables])

    def encode_sources(self) -> tuple[list[tuple[SourceTable, str]], IndexArray]:
        """Return the sources, and each row's index among them.

        A source is a table and "", or a table that has several lines and the name of one.
        """
        sources: list[tuple[SourceTable, str]] = []
        indices = []
        for table in self.tables:
            names = [""]
            codes: IndexArray = np.zeros(table.row_count, dtype=np.int64)
            if table.track_names is not None:
                labels, codes = encode_ids(table.track_names)
                names = labels.tolist() if len(labels) > 1 else names
            indices.append(len(sources) + codes)
            sources += [(table, name) for name in names]
        return sources, np.concatenate(indices)

    def get_vertex_axis(self, axis: str) -> FloatArray:
        """Return the coordinate "x", "y" or "z" of each row's geometry, or NaN."""
        parts = ((getattr(table.vertices, axis, None), table.row_count) for table in self.tables)
        return np.concatenate(
            [np.full(count, np.nan) if part is None else part for part, count in parts]
        )

    def mark_malformed_rows(self) -> BoolArray:
        """Return a mask of the text lines whose id, time or position is truncated or displaced."""
        required_count = self.mapping.count_required_cells(self.columns)
        return np.concatenate(
            [
                np.zeros(table.row_count, dtype=bool)
                if table.intact_cell_counts is None
                else table.intact_cell_counts < required_count
                for table in self.tables
            ]
        )


@dataclass(frozen=True)
class GroupFixes:
    """The converted rows of a `TableGroup`."""

    group: TableGroup
    """The tables."""
    values: dict[str, AnyArray]
    """The result of `read_columns`, with the core's "x", "y" and "z", and "error" in meters."""
    times: ParsedTimes
    """The time of each row."""
    is_malformed: BoolArray
    """The result of `TableGroup.mark_malformed_rows`. Such a row has no time."""
    crs_adapter: CrsAdapter
    """The CRS that the coordinates had."""


def convert_group(
    group: TableGroup, options: ImportOptions, progress: ProgressCallback
) -> GroupFixes:
    """Parse the times and positions of `group`. Raise an error if none of either is readable."""
    mapping = group.mapping
    values = read_columns(group.columns, mapping)
    if not mapping.x:
        values |= {axis: group.get_vertex_axis(axis) for axis in "xy"}
    values.setdefault("z", group.get_vertex_axis("z"))
    if mapping.error:
        values["error"] = read_errors_m(values["error"], mapping)
    progress(0.5)
    is_malformed = group.mark_malformed_rows()
    parse_group_times = partial(
        parse_times,
        np.ma.masked_array(values["time"], is_malformed) if is_malformed.any() else values["time"],
        clock=values.get("clock"),
        time_format=mapping.time_format,
        allow_relative_times=options.is_planar,
    )
    times = parse_group_times(
        time_zone=options.time_zone or UTC, progress=lambda fraction: progress(0.5 + fraction / 2)
    )
    _require_readable_times(group, times, is_malformed)
    if options.time_zone is None and LOCAL_TIME_PATTERN.search(split_words(mapping.time)):
        # Only times without an offset depend on the time zone in which they are read.
        shifted_times = parse_group_times(time_zone=timezone(timedelta(hours=1)))
        if (shifted_times.unix_time < times.unix_time).any():
            raise TrackMinerError(
                "The column '{name}' has local times without a UTC offset. Set TIME_ZONE to their "
                "time zone, such as Europe/Athens.",
                name=mapping.time,
            )
    crs_adapter = _create_crs_adapter(group, values["x"], options)
    x, y = crs_adapter.to_core_coordinates(values["x"], values["y"])
    try:
        is_valid = mark_valid_positions(x, y, crs_adapter.space)
    except TrackMinerError as error:
        raise TrackMinerError(
            "Positions such as ({x}, {y}) are not longitude and latitude. Set CRS, or tick PLANAR "
            "if they are not georeferenced. If they are swapped, set X_FIELD "
            "and Y_FIELD.",
            **error.values,
        ) from None
    values |= {"x": np.where(is_valid, x, np.nan), "y": y}
    return GroupFixes(group, values, times, is_malformed, crs_adapter)


def _require_readable_times(group: TableGroup, times: ParsedTimes, is_malformed: BoolArray) -> None:
    """Raise an error if most times of a table are unreadable, as in an unknown notation."""
    mapping = group.mapping
    is_unreadable = np.isnan(times.unix_time) & ~times.is_ambiguous & ~is_malformed
    if not is_unreadable.any():
        return
    is_present = encode_labels(group.columns[mapping.time]) >= 0
    table_index = group.table_index
    unreadable_counts = np.bincount(table_index, is_unreadable & is_present)
    is_refused = (unreadable_counts > 1) & (
        unreadable_counts > np.bincount(table_index, is_present) / 2
    )
    if is_refused.any():
        row_index = np.argmax(is_unreadable & is_present & is_refused[table_index])
        names = filter(None, (mapping.time, mapping.clock))
        raise TrackMinerError(
            "Times such as '{value}' in the column '{name}' are ambiguous or in an unknown format. "
            "Set TIME_FORMAT, for example to %d/%m/%y %H:%M. If they end in the abbreviation of a "
            "time zone, set TIME_ZONE.",
            value=" ".join(format_raw_value(group.columns[name][row_index]) for name in names),
            name=mapping.time,
        )


def _create_crs_adapter(group: TableGroup, x: FloatArray, options: ImportOptions) -> CrsAdapter:
    """Return the adapter for the CRS that the file states, or else for the user's, or for WGS 84."""
    if options.is_planar:
        return CrsAdapter.create_planar()
    crs = group.tables[0].crs
    has_file_crs = not group.mapping.x and is_georeferenced_crs(crs)
    claims_degrees = crs.isGeographic() if has_file_crs else has_geographic_names(group.mapping)
    has_degrees = claims_degrees and (np.abs(x) > 360).sum() < len(x) / 2
    if not has_file_crs or claims_degrees != has_degrees:
        # A table may have longitude and latitude beside the projected coordinates that CRS is for.
        is_applicable = options.crs.isValid() and (options.crs.isGeographic() or not has_degrees)
        crs = options.crs if is_applicable else create_wgs84_crs()
    return CrsAdapter(crs, Wgs84Transform(crs, options.datum_settings))
