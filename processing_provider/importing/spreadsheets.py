"""Reading CSV files and workbooks as text, so that no value is altered by type detection."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...algorithms.arrays.types import AnyArray, IndexArray
from ...algorithms.column_detection.delimited_text import DelimitedFile, count_intact_cells
from ...algorithms.column_detection.headers import find_header
from ...algorithms.column_detection.times import has_serial_days
from ...algorithms.progress import ProgressCallback
from ..datasources.gdal_access import require_result, use_gdal
from ..sources.batch import FastPathUnavailableError
from ..sources.csv_parsing import CsvCells
from ..sources.workbooks import WorkbookDateCorrector, copy_with_full_date_formats
from .tables import ImportOptions, SourceTable, build_text_column, concatenate_columns

_CHUNK_BYTES = 1 << 20
"""The approximate size of the text that is split at once. One irregular row slows only its chunk."""
_SHEET_BATCH_SIZE = 5000
_MAX_FIXED_WIDTH_BYTES = 256
_RAW_CELL_OPTIONS = {
    f"OGR_{driver}_{option}": value
    for driver in ("XLSX", "XLS", "ODS")
    for option, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}
"""The GDAL options that return every row of a sheet as text."""


def read_text_file(
    path: Path, options: ImportOptions, progress: ProgressCallback
) -> list[SourceTable]:
    """Return the table in the delimited text file `path`, without its empty rows."""
    file = DelimitedFile.from_path(path, options.delimiter, options.encoding)
    if not file.header:
        return []
    parts = [_split_chunk(file, chunk) for chunk in _iter_chunks(file.content, progress)]
    columns = {
        name: concatenate_columns([cells[index] for cells, _ in parts])
        for index, name in enumerate(file.header)
    }
    counts = np.concatenate([counts for _, counts in parts])
    return [SourceTable(path, columns, len(counts), intact_cell_counts=counts, is_untyped=True)]


def _iter_chunks(content: bytes, progress: ProgressCallback) -> Iterator[bytes]:
    """Yield at least one part of `content`. Each ends in a line feed that is outside quotes."""
    if b"\n" not in content[:_CHUNK_BYTES]:
        content = content.replace(b"\r", b"\n")
    start = 0
    while True:
        progress(start / max(len(content), 1))
        end = content.find(b"\n", start + _CHUNK_BYTES) + 1 or len(content)
        is_in_quotes = content.count(b'"', start, end) % 2
        while is_in_quotes and end < len(content):
            quote_end = content.find(b'"', end) + 1 or len(content)
            line_end = content.find(b"\n", quote_end) + 1 or len(content)
            is_in_quotes ^= content.count(b'"', end, line_end) % 2
            end = line_end
        yield content[start:end].removesuffix(b"\n") + b"\n"
        if (start := end) >= len(content):
            return


def _split_chunk(file: DelimitedFile, chunk: bytes) -> tuple[list[AnyArray], IndexArray]:
    """Return the columns of `chunk`, and the `SourceTable.intact_cell_counts` of its rows."""
    width = len(file.header)
    try:
        cells = CsvCells.from_bytes(chunk, file.delimiter.encode(), range(width))
        columns = (
            list(map(cells.columns.__getitem__, range(cells.n_columns)))
            if cells.n_columns == width
            else []
        )
    except FastPathUnavailableError:
        columns = []
    if columns and max(column.itemsize for column in columns) <= _MAX_FIXED_WIDTH_BYTES:
        if file.has_padding:
            columns = [np.char.lstrip(column, b" ") for column in columns]
        return columns, np.full(len(cells.line_index), width, dtype=np.int32)
    rows = [row for row in file.split_rows(chunk.decode()) if "".join(row).strip()]
    counts = np.full(len(rows), width, dtype=np.int32)
    for index, row in enumerate(rows):
        if len(row) != width:
            counts[index] = count_intact_cells(row, width)
            rows[index] = (row + [""] * width)[:width]
    return [build_text_column([row[index] for row in rows]) for index in range(width)], counts


def read_workbook(path: Path, progress: ProgressCallback) -> list[SourceTable]:
    """Return a table for each sheet of the XLSX, XLS or ODS file `path` that has any cells."""
    corrector = WorkbookDateCorrector((path,))
    tables = []
    for sheet_name, rows in _read_sheets(path, progress).items():
        header = find_header(rows)
        data_rows = [row for row in rows[header.data_start :] if "".join(row).strip()]
        columns = {}
        for index, name in enumerate(header.names):
            progress(1)
            texts = np.array([row[index] for row in data_rows], dtype=object)
            has_day_numbers = corrector.needs_correction and has_serial_days(name, texts)
            columns[name] = build_text_column(
                corrector.correct_texts(texts, has_day_numbers).tolist()
            )
        if columns:
            tables.append(SourceTable(path, columns, len(data_rows), sheet_name, is_untyped=True))
    return tables


def _read_sheets(path: Path, progress: ProgressCallback) -> dict[str, list[list[str]]]:
    """Return the rows of each sheet of `path`, by the sheet's name."""
    with TemporaryDirectory() as directory, use_gdal(**_RAW_CELL_OPTIONS) as gdal:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            copy_with_full_date_formats(path, path := Path(directory, "workbook.xlsx"))
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR, allowed_drivers=["XLSX", "XLS", "ODS"])
        with require_result(dataset):
            sheets = map(dataset.GetLayer, range(dataset.GetLayerCount()))
            return {sheet.GetName(): _read_sheet_rows(sheet, progress) for sheet in sheets}


def _read_sheet_rows(sheet: Any, progress: ProgressCallback) -> list[list[str]]:
    """Return the cells of the OGR layer `sheet` as text."""
    column_indices = range(sheet.GetLayerDefn().GetFieldCount())
    row_count = sheet.GetFeatureCount()
    features = iter(sheet)
    rows: list[list[str]] = []
    while batch := list(islice(features, _SHEET_BATCH_SIZE)):
        rows += [list(map(feature.GetFieldAsString, column_indices)) for feature in batch]
        progress(min(len(rows) / row_count, 1))
    return rows
