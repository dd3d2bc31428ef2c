"""The steps of an import, from the paths of the files to their merged fixes, and its log."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...algorithms.batch.conversion import ROW_FAULT_REASONS
from ...algorithms.column_detection.delimited_text import validate_delimiter
from ...algorithms.column_detection.layouts import IMPORTED_LAYOUT_NAME, match_layout
from ...algorithms.column_detection.mapping import ColumnMapping
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ..datasources.locations import DataLocation
from ..framework.input_log import log_similar_ids, log_time_range
from ..framework.log import ToolLog
from ..text import tr
from .files import list_input_files, read_tables
from .groups import GroupFixes, TableGroup, convert_group
from .merging import ImportedFixes, merge_groups
from .parameters import PARAMETER_IDS_BY_ROLE
from .tables import ImportOptions, SourceTable

_MAX_LISTED_NAMES = 3
_READING_FRACTION = 0.5
"""The fraction of an import's progress in which the files are read."""


class FileError(TrackMinerError):
    """The error `cause`, which concerns the files `file_names`."""

    def __init__(self, file_names: str, cause: TrackMinerError) -> None:
        super().__init__("{files} cannot be imported. {reason}", files=file_names, reason=cause)


def import_files(
    file_paths: list[str],
    directory: str,
    options: ImportOptions,
    destination: DataLocation | None,
    log: ToolLog,
    progress: ProgressCallback,
) -> ImportedFixes:
    """Read the files at `file_paths` and in `directory`, and log what was detected in them.

    A file in `directory`, or one of several sheets or layers, is skipped with a warning if it has no
    tracks. Any other such file is an error, and so is a `destination` that would replace an input.
    """
    validate_delimiter(options.delimiter)
    selected_paths = {Path(path).absolute() for path in file_paths}
    paths = list_input_files(file_paths, directory)
    refusals: list[tuple[set[Path], FileError]] = []
    tables_by_key: dict[object, list[SourceTable]] = {}
    for index, path in enumerate(paths):
        bounds = _READING_FRACTION * np.array([index, index + 1]) / len(paths)
        try:
            tables = read_tables(path, options, create_subprogress(progress, *bounds))
        except TrackMinerError as error:
            refusals.append(({path}, FileError(f"'{path.name}'", error)))
            continue
        for table in tables:
            is_earlier_output = match_layout(table.columns).layout == IMPORTED_LAYOUT_NAME
            if is_earlier_output and path not in selected_paths:
                log.info(
                    tr("'{name}' is skipped, because it is an earlier output of this tool.").format(
                        name=path.name
                    )
                )
            else:
                key = (
                    *table.columns,
                    table.vertices is None,
                    table.track_names is None,
                    table.is_untyped,
                    table.crs.toWkt(),
                )
                tables_by_key.setdefault(key, []).append(table)

    groups = []
    for tables in tables_by_key.values():
        progress(_READING_FRACTION)
        try:
            groups.append(TableGroup.from_tables(tables, options))
        except TrackMinerError as error:
            refusals.append(
                ({table.path for table in tables}, FileError(_list_names(tables), error))
            )
    used_tables = [table for group in groups for table in group.tables]
    unused_paths = selected_paths - {table.path for table in used_tables}
    for refused_paths, refusal in refusals:
        if not groups or refused_paths & unused_paths:
            raise refusal
        log.warn_about_error(refusal)
    if not groups:
        raise TrackMinerError("The files have no rows to import.")
    for table in used_tables:
        if destination and destination.overlaps(
            DataLocation(table.path.resolve(), table.layer_name)
        ):
            raise TrackMinerError(
                "OUTPUT would overwrite the input {path}. Choose another file.", path=table.path
            )

    all_fixes = []
    for group in groups:
        try:
            all_fixes.append(convert_group(group, options, create_subprogress(progress, 0.55, 0.8)))
        except TrackMinerError as error:
            raise FileError(_list_names(group.tables), error) from None
    imported = merge_groups(all_fixes, options)
    for fixes, mapping in zip(all_fixes, imported.mappings, strict=True):
        _log_columns(log, fixes, mapping, options)
    _log_rows(log, imported)
    return imported


def _list_names(tables: list[SourceTable], quote: str = "'") -> str:
    """Return the quoted names of the first few `tables`, for a message."""
    names = [quote + _format_name(table) + quote for table in tables[:_MAX_LISTED_NAMES]]
    return ", ".join(names) + (", \u2026" if len(tables) > len(names) else "")


def _format_name(table: SourceTable) -> str:
    """Return the name of the file of `table`, with that of its sheet or layer."""
    has_own_name = table.layer_name not in ("", table.path.stem)
    return f"{table.path.name} ({table.layer_name})" if has_own_name else table.path.name


def _log_columns(
    log: ToolLog, fixes: GroupFixes, mapping: ColumnMapping, options: ImportOptions
) -> None:
    """Log the column and the unit that were used for each role in one group of tables."""
    tables = fixes.group.tables
    log.info(tr("Columns of {files}:").format(files=_list_names(tables)))
    if mapping.layout:
        log.info(tr("  Detected export format: {layout}.").format(layout=mapping.layout))
    details = {
        "time": mapping.time_format,
        "x": mapping.coordinate_order if mapping.x == mapping.y else "",
        "z": "m" if mapping.z_unit_m == 1 else "ft",
        "error": mapping.error_kind.replace("auto", ""),
        "speed": mapping.speed_unit,
    }
    for role, name in mapping.column_names.items():
        detail = f" ({details[role]})" if details.get(role) else ""
        log.info(f"  {log.format_parameter_label(PARAMETER_IDS_BY_ROLE[role])}: {name}{detail}")
    if not options.is_planar:
        crs_name = fixes.crs_adapter.crs.userFriendlyIdentifier()
        log.info(f"  {log.format_parameter_label('CRS')}: {crs_name}")
    if options.id_source == "auto" and not mapping.ids:
        template = tr(
            "  No column identifies the objects, so each file's name is an object id. To change "
            "that, set {field} or {source}."
        )
        field, source = map(log.format_parameter_label, ("ID_FIELD", "ID_SOURCE"))
        log.info(template.format(field=field, source=source))
    if fixes.group.mapping.speed and not mapping.speed:
        template = tr(
            "The column '{name}' is not used as the speed, because its unit cannot be detected."
        )
        log.warn(template.format(name=fixes.group.mapping.speed))


def _log_rows(log: ToolLog, imported: ImportedFixes) -> None:
    """Log the skipped rows by group and reason, and the objects and times that were imported."""
    start = 0
    for fixes in imported.all_fixes:
        faults = imported.faults[start : start + len(fixes.is_malformed)]
        start += len(faults)
        tables = fixes.group.tables
        for fault in (np.flatnonzero(np.bincount(faults)[1:]) + 1).tolist():
            table_index = fixes.group.table_index[faults == fault]
            names = _list_names([tables[index] for index in np.unique(table_index)], quote="")
            log.record_skipped_rows(len(table_index), names, tr(ROW_FAULT_REASONS[fault]))
    tracks = imported.tracks
    template = tr(
        "Imported {fix_count:,} {fix_count:fix|fixes} of {object_count:,} {object_count:object|objects}."
    )
    log.info(template.format(fix_count=tracks.n_fixes, object_count=len(tracks)))
    log_time_range(log, tracks.start_time, tracks.end_time)
    log_similar_ids(log, tracks)
