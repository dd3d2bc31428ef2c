"""The step that detects the columns of the input files, and reading a file with the result.

A step is a function that `mine_folder` runs as one resumable task. The columns are detected once, in
a sample of the files, so that all files with those columns get the same id column and speed unit. A
file with other columns has its own detection.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.operations import subsample_indices
from ..column_detection.detection import (
    detect_columns,
    measure_speed_unit,
    read_columns,
    require_roles,
)
from ..column_detection.mapping import ColumnMapping, Columns, normalize_name
from ..column_detection.times import parse_times_leniently
from ..column_detection.values import encode_labels
from ..data.assembly import assemble_tracks
from ..errors import import_dependency
from ..timestamps.parsing import ParsedTimes
from .files import FileColumns, FileLayout, read_file_columns, report_read_errors, to_numpy_column
from .job import BatchJob

DEFAULT_COLUMN_NAMES = {"ids": "id", "time": "time", "x": "lon", "y": "lat"}
"""The defaults of `mine_folder`. A file that has no such column gets a detected one."""
_MAX_SAMPLE_FILES = 8
_MAX_SAMPLE_ROWS = 300_000
"""No further file is sampled once two files have this many rows together."""


def detect_dataset_columns(job: BatchJob, file_count: int) -> None:
    """Store the `ColumnMapping` of a sample of the files; an empty one if those have no rows."""
    sample: list[FileColumns] = []
    first_path = job.input_paths[0]
    for file_index in subsample_indices(file_count, _MAX_SAMPLE_FILES).tolist():
        row_count = sum(len(file.intact_cell_counts) for file in sample)
        if len(sample) > 1 and row_count > _MAX_SAMPLE_ROWS:
            break
        with report_read_errors(path := job.input_paths[file_index]):
            file = read_file_columns(path, job.layout)
        if len(file.intact_cell_counts) and (
            not sample or _list_types(file) == _list_types(sample[0])
        ):
            first_path = first_path if sample else path
            sample.append(file)
    with report_read_errors(first_path):
        mapping = _detect_mapping(sample, job.layout) if sample else ColumnMapping()
    job.workspace.save_value("columns", mapping)


def read_mapped_file(job: BatchJob, file_index: int) -> tuple[FileColumns, ColumnMapping]:
    """Return the columns of one input file and their roles. A file without rows has no roles."""
    mapping: ColumnMapping = job.workspace.load_value("columns")
    with report_read_errors(path := job.input_paths[file_index]):
        file = read_file_columns(path, job.layout, mapping)
        if not len(file.intact_cell_counts):
            return file, ColumnMapping()
        if mapping.time and file.cells.keys() >= set(mapping.column_names.values()):
            return file, mapping
        choices = job.layout.choices
        if normalize_name(mapping.ids) in map(normalize_name, file.header):
            choices = {**choices, "ids": mapping.ids}
        return file, _detect_mapping([file], replace(job.layout, choices=choices))


def _list_types(file: FileColumns) -> list[tuple[str, object]]:
    """Return the name and the Arrow type of each column of `file`."""
    return [(name, cells.type) for name, cells in file.cells.items()]


def _detect_mapping(files: list[FileColumns], layout: FileLayout) -> ColumnMapping:
    """Return the roles and units of the columns of `files`, which have the same columns."""
    concatenate = import_dependency("pyarrow").concat_arrays
    columns = {
        name: to_numpy_column(concatenate([file.cells[name] for file in files]))
        for name in files[0].header
    }
    row_counts = [len(file.intact_cell_counts) for file in files]
    file_index = np.repeat(np.arange(len(files)), row_counts)
    source_index = file_index if len(files) > 1 else None
    choices = {
        key: value
        for key, value in layout.choices.items()
        if value != DEFAULT_COLUMN_NAMES.get(key)
    }
    mapping = detect_columns(columns, None, source_index, **choices)
    if defaults := _find_usable_defaults(columns, mapping, choices):
        mapping = detect_columns(columns, None, source_index, **choices, **defaults)
    require_roles(mapping, columns, "x", "y", "time")
    if not mapping.speed or mapping.speed_unit != "auto":
        return mapping
    values = read_columns(columns, mapping)
    unix_time = parse_times_leniently(columns, mapping)
    tracks = assemble_tracks(
        values.get("ids", file_index),
        ParsedTimes(unix_time, np.zeros(len(unix_time), dtype=bool)),
        values["x"],
        values["y"],
    )
    return measure_speed_unit(
        mapping, tracks, values["speed"][tracks.row], bool(choices.get("speed"))
    )


def _find_usable_defaults(
    columns: Columns, mapping: ColumnMapping, choices: dict[str, str | None]
) -> dict[str, str]:
    """Return the columns of `DEFAULT_COLUMN_NAMES` that should replace those in `mapping`.

    A column "time" is not used if it holds the time of day, nor a column "id" if another id was
    detected and it is constant or holds row numbers.
    """
    defaults = {
        role: name
        for role, default_name in DEFAULT_COLUMN_NAMES.items()
        for name in columns
        if name.lower() == default_name
        and role not in choices
        and name not in (getattr(mapping, role), mapping.clock)
    }
    if "ids" in defaults and mapping.ids:
        codes = encode_labels(columns[defaults["ids"]])
        if not 1 < len(np.unique(codes)) <= len(codes) / 2:
            del defaults["ids"]
    return defaults
