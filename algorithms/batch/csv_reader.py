"""Reading a CSV file's columns as text, so that a damaged line costs only its own row.

An irregular row has another field count than the header. It is malformed only if that affects the
required columns.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays.types import IndexArray
from ..column_detection.delimited_text import DelimitedFile, count_intact_cells
from ..errors import import_dependency

_BLOCK_BYTES = 1 << 24
"""The block size of the Arrow reader, which is also the longest row that can be read."""


def read_csv_columns(file: DelimitedFile, names: list[str]) -> tuple[dict[str, Any], IndexArray]:
    """Return the Arrow text columns `names`, and each row's result of `count_intact_cells`.

    Blank lines are not rows. The columns of an irregular row hold what its line has.
    """
    arrow = import_dependency("pyarrow")
    arrow_csv = import_dependency("pyarrow.csv")
    irregular_rows: list[Any] = []

    def collect_row(row: Any) -> str:
        irregular_rows.append(row)
        return "skip"

    table = arrow_csv.read_csv(
        arrow.BufferReader(file.content or b"\n"),
        # Arrow reports row numbers only if it reads in one thread.
        arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=file.header),
        arrow_csv.ParseOptions(
            delimiter=file.delimiter, newlines_in_values=True, invalid_row_handler=collect_row
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, arrow.string()), include_columns=names
        ),
    )
    columns = {name: table[name] for name in names}
    if file.has_padding:
        compute = import_dependency("pyarrow.compute")
        columns = {name: compute.utf8_ltrim(column, " ") for name, column in columns.items()}
    return _insert_rows(file, columns, len(table), irregular_rows)


def _insert_rows(
    file: DelimitedFile, columns: dict[str, Any], regular_count: int, irregular_rows: list[Any]
) -> tuple[dict[str, Any], IndexArray]:
    """Add the rows whose field count differs from the header's, each at its index in the file."""
    arrow = import_dependency("pyarrow")
    width = len(file.header)
    insertion_indices = []
    rows = []
    intact_counts = []
    for skipped_count, row in enumerate(irregular_rows):
        if row.text.strip():
            cells = next(file.split_rows(row.text))
            intact_counts.append(count_intact_cells(cells, width))
            rows.append((cells[:-1] if len(cells) < width else cells) + [""] * width)
            insertion_indices.append(row.number - 1 - skipped_count)
    counts = np.full(regular_count, width, dtype=np.int32)
    if not rows:
        return columns, counts
    order = np.insert(
        np.arange(regular_count), insertion_indices, regular_count + np.arange(len(rows))
    )
    for name, column in columns.items():
        index = file.header.index(name)
        inserted = arrow.array([row[index] for row in rows], arrow.string())
        columns[name] = arrow.chunked_array([*column.chunks, inserted]).take(order)
    return columns, np.insert(counts, insertion_indices, intact_counts)
