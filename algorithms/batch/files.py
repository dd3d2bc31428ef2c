"""Reading columns from CSV and Parquet files, and writing tables as GeoParquet, with pyarrow.

A `Table` holds named NumPy columns and an optional `Geometry`, whose `offsets` delimit the vertices
of each row, and are None for points.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays.types import AnyArray, BoolArray, IndexArray
from ..column_detection.delimited_text import DelimitedFile
from ..column_detection.mapping import ColumnMapping
from ..data.quality import QUALITY_FIELD
from ..data.table import Table
from ..errors import TrackMinerError, import_dependency
from ..geometry.shapes import LINE, POINT, Geometry
from .csv_reader import read_csv_columns

_MAX_FIXED_WIDTH_BYTES = 96
_MAX_QUOTED_ERROR_LENGTH = 500
"""The number of characters of another error that an error message repeats."""


@dataclass(frozen=True)
class FileLayout:
    """What the user has specified about the input files."""

    choices: dict[str, str | None]
    """The keyword arguments of `detect_columns`."""
    time_zone: str
    """The time zone of times that have no UTC offset."""
    delimiter: str
    """The character between the columns of a CSV file, or "" to detect it."""
    encoding: str
    """The encoding of a CSV file, or "" for UTF-8."""


@dataclass(frozen=True)
class FileColumns:
    """Columns of a file, before their values are converted."""

    header: list[str]
    """The names of all columns of the file; empty if the file is."""
    cells: dict[str, Any]
    """The columns that were read, as Arrow arrays."""
    intact_cell_counts: IndexArray
    """Shape (n_rows,): the number of leading cells of each row that are complete and in place."""

    def mark_malformed_rows(self, mapping: ColumnMapping) -> BoolArray:
        """Return a mask of the CSV rows whose id, time or position is truncated or displaced."""
        return self.intact_cell_counts < mapping.count_required_cells(self.header)


@contextmanager
def report_read_errors(path: Path) -> Iterator[None]:
    """Add `path` to any error that reading it raises."""
    try:
        yield
    except (import_dependency("pyarrow").ArrowException, OSError, TrackMinerError) as error:
        raise TrackMinerError(
            "The file {path} cannot be read: {reason}",
            path=path,
            reason=str(error)[:_MAX_QUOTED_ERROR_LENGTH],
        ) from None


def read_file_columns(
    path: Path, layout: FileLayout, mapping: ColumnMapping | None = None
) -> FileColumns:
    """Read the columns of `mapping` and the quality column, or all columns if the file lacks one."""

    def select_names(header: list[str]) -> list[str]:
        names = set(mapping.column_names.values()) if mapping else set()
        if not names or not names.issubset(header):
            return header
        return [name for name in header if name in names or name.lower() == QUALITY_FIELD]

    if path.suffix.lower() == ".parquet":
        with path.open("rb") as source:
            file = import_dependency("pyarrow.parquet").ParquetFile(source)
            is_nested = import_dependency("pyarrow").types.is_nested
            header = [field.name for field in file.schema_arrow if not is_nested(field.type)]
            table = file.read(names := select_names(header))
        cells = {name: _normalize_type(table[name]) for name in names}
        counts: IndexArray = np.full(len(table), len(header), dtype=np.int32)
    else:
        file = DelimitedFile.from_path(path, layout.delimiter, layout.encoding)
        if not (header := file.header):
            return FileColumns([], {}, np.zeros(0, dtype=np.int32))
        cells, counts = read_csv_columns(file, select_names(header))
    return FileColumns(
        header, {name: column.combine_chunks() for name, column in cells.items()}, counts
    )


def to_numpy_column(cells: Any) -> AnyArray:
    """Return Arrow `cells` as an array. Short text becomes UTF-8 bytes, which are empty for null."""
    arrow = import_dependency("pyarrow")
    if cells.type == arrow.string():
        compute = import_dependency("pyarrow.compute")
        cells = cells.fill_null("")
        width = compute.max(compute.binary_length(cells)).as_py() or 1
        if width <= _MAX_FIXED_WIDTH_BYTES and len(cells):
            padded = compute.ascii_rpad(cells, width, "\0")
            return np.frombuffer(padded.buffers()[2], f"S{width}", len(cells))
    elif arrow.types.is_integer(cells.type) and cells.null_count:
        return np.ma.masked_array(cells.fill_null(0).to_numpy(), np.asarray(cells.is_null()))
    return cells.to_numpy(zero_copy_only=False)


def _normalize_type(column: Any) -> Any:
    """Decode a dictionary column, and give text, decimals and all-null columns the type `string`.

    A binary column that is not text, such as a geometry, becomes null.
    """
    arrow = import_dependency("pyarrow")
    if arrow.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = str(column.type) in ("large_string", "string_view", "null")
    if str(column.type) in ("binary", "large_binary"):
        with suppress(arrow.ArrowInvalid):
            return column.cast(arrow.string())
        return arrow.chunked_array([arrow.nulls(len(column), arrow.string())])
    return column.cast(arrow.string()) if is_text or arrow.types.is_decimal(column.type) else column


def write_parquet(path: Path, tables: Iterable[Table]) -> None:
    """Write one or more `tables` with the same columns to one Parquet file, one at a time."""
    arrow_tables = map(_to_arrow_table, tables)
    first_table = next(arrow_tables)
    with import_dependency("pyarrow.parquet").ParquetWriter(path, first_table.schema) as writer:
        writer.write_table(first_table)
        for arrow_table in arrow_tables:
            writer.write_table(arrow_table)


def _to_arrow_table(table: Table) -> Any:
    """Return `table` for Arrow, with GeoParquet metadata. Points also get lon and lat columns."""
    arrow = import_dependency("pyarrow")
    geometry = table.geometry
    columns = {name: _to_arrow_column(values) for name, values in table.columns.items()}
    if geometry is None:
        return arrow.table(columns)
    if geometry.geometry_type == POINT:
        columns.update(lon=geometry.x, lat=geometry.y)
    type_name = "LineString" if geometry.geometry_type == LINE else geometry.geometry_type.title()
    geo_metadata = {
        "version": "1.1.0",
        "primary_column": "geometry",
        "columns": {"geometry": {"encoding": type_name.lower(), "geometry_types": [type_name]}},
    }
    return arrow.table(
        {**columns, "geometry": _to_arrow_geometry(geometry)},
        metadata={"geo": json.dumps(geo_metadata)},
    )


def _to_arrow_column(values: AnyArray) -> Any:
    """Return `values` as an Arrow array, with nulls for None, NaN, NaT and masked elements."""
    arrow = import_dependency("pyarrow")
    if values.dtype.kind == "O":
        return arrow.array(values, arrow.string())
    arrow_type = arrow.timestamp("ms", "UTC") if values.dtype == "M8[ms]" else None
    is_missing = np.ma.getmaskarray(values) | (values != values)
    return arrow.array(np.ma.getdata(values), arrow_type, mask=np.ma.filled(is_missing, True))


def _to_arrow_geometry(geometry: Geometry) -> Any:
    """Return `geometry` in GeoParquet's native (GeoArrow) encoding, which needs no loop over rows."""
    arrow = import_dependency("pyarrow")
    coordinates = arrow.StructArray.from_arrays([geometry.x, geometry.y], ["x", "y"])
    if geometry.offsets is None:
        return coordinates
    lines = arrow.ListArray.from_arrays(geometry.offsets, coordinates)
    if geometry.geometry_type == LINE:
        return lines
    # Each line is the only ring of a polygon.
    return arrow.ListArray.from_arrays(np.arange(len(geometry.offsets)), lines)
