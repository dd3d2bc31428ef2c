"""Find the lines of a delimited-text file that QGIS silently omits from the layer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, compress, count, repeat
from pathlib import Path

import numpy as np
from qgis.core import QgsFeature

from ...algorithms.arrays.types import IndexArray


@dataclass(frozen=True)
class DroppedLines:
    """The one-based numbers of the omitted lines, by cause."""

    without_position: IndexArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """Lines that start a valid record whose geometry is invalid."""
    malformed: IndexArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """Lines that are not part of any valid record."""

    def __len__(self) -> int:
        return len(self.without_position) + len(self.malformed)

    def intersect(self, other: DroppedLines) -> DroppedLines:
        """Return the lines that are also in `other` with the same cause."""
        return DroppedLines(
            np.intersect1d(self.without_position, other.without_position),
            np.intersect1d(self.malformed, other.malformed),
        )


@dataclass(frozen=True)
class LineLayout:
    """The line structure of a file. A feature's id is the number of its first line."""

    path: Path
    encoding: str
    skipped_line_count: int
    header_line_count: int

    def find_unread_lines(self, feature_ids: IndexArray) -> dict[int, str]:
        """Return the non-blank data lines that start none of `feature_ids`, by line number."""
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            # QGIS splits the file at the first type of line ending that it finds.
            newline = "\r" if "\r" in file.readline() else "\n"
        n_lines = max(int(feature_ids.max(initial=0)), self.skipped_line_count)
        is_unread = np.ones(n_lines, dtype=bool)
        is_unread[feature_ids - 1] = False
        is_unread[: self.skipped_line_count] = False
        with self.path.open(encoding=self.encoding, errors="replace", newline=newline) as file:
            unread_lines = compress(zip(count(1), file), chain(is_unread.tobytes(), repeat(True)))
            lines = [
                (line_number, line)
                for line_number, line in unread_lines
                if any(map(str.isalnum, line))
            ]
        return dict(lines[self.header_line_count :])


def classify_unread_lines(
    line_numbers: Iterable[int], records: Iterable[QgsFeature]
) -> DroppedLines:
    """Classify `line_numbers` by cause. `records` are all rows of the file, read without geometry."""
    malformed = set(line_numbers)
    without_position = []
    for record in records:
        line_number = record.id()
        if line_number in malformed:
            without_position.append(line_number)
        # A quoted cell may span several lines.
        line_count = 1 + sum(cell.count("\n") for cell in record if isinstance(cell, str))
        malformed.difference_update(range(line_number, line_number + line_count))
    return DroppedLines(
        *(np.array(sorted(lines), np.int64) for lines in (without_position, malformed))
    )
