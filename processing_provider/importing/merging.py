"""Merging the converted rows of all files into one table of fixes, sorted by object and time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from ...algorithms.arrays.operations import compute_offsets
from ...algorithms.arrays.types import AnyArray, BoolArray, IndexArray
from ...algorithms.batch.conversion import MALFORMED_ROW_FAULT, ROW_FAULT_REASONS
from ...algorithms.batch.object_ids import list_relative_paths
from ...algorithms.cleaning.screening import (
    require_one_object_per_id,
    screen_tracks,
    validate_second_source_fraction,
)
from ...algorithms.column_detection.delimited_text import validate_decoded_ids
from ...algorithms.column_detection.detection import measure_speed_unit
from ...algorithms.column_detection.mapping import ColumnMapping
from ...algorithms.data.assembly import Fault, assemble_tracks
from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.data.input_columns import encode_ids, find_most_common_per_object
from ...algorithms.data.quality import QUALITY_FIELD, mark_false_values
from ...algorithms.data.reported_values import attach_reported_values, convert_speeds_to_mps
from ...algorithms.data.table import Table, to_category_column, to_datetime_column
from ...algorithms.data.tracks import Tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.geometry.shapes import POINT, Geometry
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.parsing import ParsedTimes, RepeatedTimes
from ..schema.crs_adapter import CrsAdapter
from ..schema.output_layer import OutputColumn, OutputLayer
from ..schema.output_schema import OutputSchema
from ..text import tr
from .field_types import decode_texts, infer_field_type
from .groups import GroupFixes
from .object_ids import assign_object_ids
from .tables import ImportOptions, concatenate_columns, create_null_column

_NULL_ISLAND_RADIUS_DEG = 1
"""The position (0, 0) is a real one only if other fixes are this near to it."""


@dataclass(frozen=True)
class ImportedFixes:
    """The fixes of all files."""

    tracks: Tracks
    """The unscreened tracks. Their `row` indexes the rows of `all_fixes`, concatenated."""
    faults: IndexArray
    """Shape (n_rows,): a key of `ROW_FAULT_REASONS` for each skipped row, and else 0."""
    all_fixes: list[GroupFixes]
    """The rows, by group of tables with the same columns."""
    mappings: list[ColumnMapping]
    """The columns and units that were used in each group."""

    @property
    def crs_adapter(self) -> CrsAdapter:
        """The CRS of the output: that of the files if they have the same, and else WGS 84."""
        first, *others = (fixes.crs_adapter for fixes in self.all_fixes)
        return (
            first if all(other.crs == first.crs for other in others) else CrsAdapter.create_wgs84()
        )

    def compute_median_interval_s(self) -> float:
        """Return the median time between the consecutive fixes of an object, or 0 if there are none."""
        intervals_s = np.diff(self.tracks.time)[np.diff(self.tracks.fix_object_index) == 0]
        return float(np.median(intervals_s)) if len(intervals_s) else 0

    def build_layer(self, progress: ProgressCallback) -> OutputLayer:
        """Return a point for each fix, with the standard fields and then the fields of the files."""
        tracks = self.tracks
        tables = [table for fixes in self.all_fixes for table in fixes.group.tables]
        table_index = np.repeat(np.arange(len(tables)), [table.row_count for table in tables])
        file_names = list_relative_paths([table.path for table in tables])
        speed_mps = tracks.reported_speed_mps
        columns = {
            "object_id": tracks.object_ids[tracks.fix_object_index],
            "time": to_datetime_column(tracks.time),
            "source_file": to_category_column(file_names, table_index[tracks.row]),
            "error_m": tracks.error_m,
            "reported_speed_kmh": None if speed_mps is None else (speed_mps * KMH_PER_MPS).round(6),
            "reported_course": tracks.reported_course_deg,
        }
        table = Table(
            {name: values for name, values in columns.items() if values is not None},
            Geometry(POINT, tracks.space, tracks.x, tracks.y, z=tracks.z),
        )
        schema = OutputSchema(self.crs_adapter, object_names=tracks.names or None)
        return schema.build_layer(
            table, self._collect_source_fields(progress), lambda _: progress(1)
        )

    def _collect_source_fields(self, progress: ProgressCallback) -> dict[str, OutputColumn]:
        """Return the columns of the files for each fix, except its time and position and empty ones.

        Columns of different files are one field if their names differ only in letter case.
        """
        offsets = compute_offsets([len(fixes.is_malformed) for fixes in self.all_fixes])
        is_fix = self.faults == Fault.NONE
        parts_by_name: dict[str, dict[int, AnyArray]] = {}
        names_by_key: dict[str, str] = {}
        for index, fixes in enumerate(self.all_fixes):
            mapping = fixes.group.mapping
            is_group_fix = is_fix[offsets[index] : offsets[index + 1]]
            for name, values in fixes.group.columns.items():
                progress(index / len(self.all_fixes))
                if name in (mapping.time, mapping.clock, mapping.x, mapping.y):
                    continue
                # Skipped rows, such as a row of units, must not affect the type.
                values = values if is_group_fix.all() else values[is_group_fix]
                if fixes.group.tables[0].is_untyped:
                    values = infer_field_type(values, allow_decimals=name != mapping.ids)
                field_name = names_by_key.setdefault(name.lower(), name)
                parts = parts_by_name.setdefault(field_name, {})
                (parts_by_name.setdefault(name, {}) if index in parts else parts)[index] = (
                    decode_texts(values)
                )
        fix_counts = [int(is_fix[start:stop].sum()) for start, stop in pairwise(offsets)]
        order = (np.cumsum(is_fix) - 1)[self.tracks.row]
        fields: dict[str, OutputColumn] = {}
        for name, parts in parts_by_name.items():
            progress(1)
            values = concatenate_columns(
                [
                    parts[index] if index in parts else create_null_column(count)
                    for index, count in enumerate(fix_counts)
                ]
            )
            if not np.ma.getmaskarray(values).all():
                fields[name] = values[order]
        return fields


def merge_groups(all_fixes: list[GroupFixes], options: ImportOptions) -> ImportedFixes:
    """Build one track for each object from `all_fixes`, skipping invalid and duplicate rows."""
    object_ids, object_index = assign_object_ids(all_fixes, options.id_source)
    validate_decoded_ids(object_ids.tolist())
    x, y, z = (concatenate_columns([fixes.values[axis] for fixes in all_fixes]) for axis in "xyz")
    faults = np.concatenate([_mark_bad_rows(fixes) for fixes in all_fixes]) * np.uint8(
        Fault.MARKED_BAD
    )
    is_origin = (x == 0) & (y == 0)
    if is_origin.any() and not options.is_planar:
        is_near_origin = (np.hypot(x, y) < _NULL_ISLAND_RADIUS_DEG) & ~is_origin
        faults[is_origin & ~is_near_origin.any()] = Fault.NULL_ISLAND
    tracks = assemble_tracks(
        np.ma.masked_less(object_index, 0),
        _concatenate_times([fixes.times for fixes in all_fixes]),
        x,
        y,
        z=z if np.isfinite(z).any() else None,
        space=all_fixes[0].crs_adapter.space,
        faults=faults,
    )
    is_malformed = np.concatenate([fixes.is_malformed for fixes in all_fixes])
    faults = np.where(is_malformed, MALFORMED_ROW_FAULT, cast(IndexArray, tracks.faults))
    if len(faults) and not len(tracks):
        raise TrackMinerError(
            "No row of the files can be used. The most frequent reason is: {reason}.",
            reason=tr(ROW_FAULT_REASONS[int(np.bincount(faults).argmax())]),
        )
    validate_second_source_fraction(int((faults == Fault.SECOND_SOURCE).sum()), tracks.n_fixes)
    if options.id_source == "auto" and not any(fixes.group.mapping.ids for fixes in all_fixes):
        require_one_object_per_id(
            screen_tracks(tracks), has_ids=False
        )  # An id may have been missed.
    names = {}
    if any("names" in fixes.values for fixes in all_fixes):
        name_parts = [
            fixes.values.get("names", create_null_column(len(fixes.is_malformed)))
            for fixes in all_fixes
        ]
        names_by_index = find_most_common_per_object(
            object_index[tracks.row], concatenate_columns(name_parts)[tracks.row]
        )
        names = {str(object_ids[int(index)]): name for index, name in names_by_index.items()}
    tracks = replace(tracks, object_ids=object_ids[tracks.object_ids], names=names)
    tracks, mappings = _attach_reported_values(tracks, all_fixes, "speed" in options.choices)
    return ImportedFixes(tracks, faults, all_fixes, mappings)


def _mark_bad_rows(fixes: GroupFixes) -> BoolArray:
    """Return a mask of the rows that Movebank's quality flag or the Argos class Z marks as invalid."""
    is_bad = np.zeros(len(fixes.is_malformed), dtype=bool)
    for name, values in fixes.group.columns.items():
        if name.lower() == QUALITY_FIELD:
            labels, codes = encode_ids(values)
            is_bad |= mark_false_values(labels.tolist(), codes)
    return is_bad | np.isinf(fixes.values.get("error", 0))


def _concatenate_times(parts: list[ParsedTimes]) -> ParsedTimes:
    """Return the times of all `parts`, in order."""
    offsets = compute_offsets([len(part.unix_time) for part in parts])
    repeated = [
        (part.repeated.row_index + offset, part.repeated.earlier_time, part.repeated.later_time)
        for part, offset in zip(parts, offsets, strict=False)
        if part.repeated is not None
    ]
    return ParsedTimes(
        concatenate_columns([part.unix_time for part in parts]),
        concatenate_columns([part.is_ambiguous for part in parts]),
        RepeatedTimes(*map(np.concatenate, zip(*repeated, strict=True))) if repeated else None,
    )


def _attach_reported_values(
    tracks: Tracks, all_fixes: list[GroupFixes], is_speed_required: bool
) -> tuple[Tracks, list[ColumnMapping]]:
    """Return `tracks` with errors, speeds and courses, and the mappings with the measured units."""
    offsets = compute_offsets([len(fixes.is_malformed) for fixes in all_fixes])
    columns: dict[str, Any] = {}
    mappings = []
    for fixes, (start, stop) in zip(all_fixes, pairwise(offsets.tolist()), strict=True):
        mapping = fixes.group.mapping
        values = {
            role: np.full(offsets[-1], np.nan)
            for role in fixes.values.keys() & {"error", "speed", "course"}
        }
        for role, column in values.items():
            column[start:stop] = fixes.values[role]
        if mapping.speed:
            mapping = measure_speed_unit(
                mapping, tracks, values["speed"][tracks.row], is_speed_required
            )
        if mapping.speed:
            values["speed"] = convert_speeds_to_mps(values["speed"], mapping.speed_unit)
        else:
            values.pop("speed", None)
        for role, column in values.items():
            columns[role] = np.fmax(columns.get(role, np.nan), column)
        mappings.append(mapping)
    return attach_reported_values(
        tracks, **columns, error_kind="metres", speed_unit="m/s"
    ), mappings
