"""Reading the columns of CSV files with damaged lines."""

import csv
import io
import random

import pytest

from trackminer.algorithms.batch.csv_reader import read_csv_columns
from trackminer.algorithms.column_detection.delimited_text import DelimitedFile

pytest.importorskip("pyarrow")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_read_columns_keeps_other_rows_when_lines_are_truncated(tmp_path, quoting, line_end):
    generator = random.Random(1)
    for _ in range(50):
        lines = ["key,time,note"]
        truncated_indices = set(generator.sample(range(10), 3))
        for index in range(10):
            notes = ["plain", "a, b", 'a "b" c', "", "Ö"]
            notes += [] if index in truncated_indices else ["two\r\nlines"]
            row = [f"k{index}", f"v{index}", generator.choice(notes)]
            csv.writer(buffer := io.StringIO(), quoting=quoting).writerow(row)
            line = buffer.getvalue()[:-2]
            length = generator.randrange(2, len(line)) if index in truncated_indices else None
            lines.append(line[:length])
        (tmp_path / "day.csv").write_bytes(line_end.join(lines).encode())

        file = DelimitedFile.from_path(tmp_path / "day.csv", ",")
        columns, intact_cell_counts = read_csv_columns(file, ["key", "time"])

        keys, values = columns.values()
        malformed_rows = (intact_cell_counts < 2).nonzero()[0]
        assert len(keys) == 10, lines
        assert set(malformed_rows) <= truncated_indices, lines
        for index in set(range(10)) - set(malformed_rows):
            assert (keys[index].as_py(), values[index].as_py()) == (f"k{index}", f"v{index}")
