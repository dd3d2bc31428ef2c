"""Finding the header of a table, which a title or empty rows may precede."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .mapping import split_words
from .positions import is_position_name
from .times import is_time_name

MAX_INSPECTED_ROWS = 200
"""The number of rows at the start of a table among which the header is sought."""
_VALUE_PATTERN = re.compile(r"[-−+(\[]?\d[\d\s.,:/+\-TZ°'\"NSEW)\]]*(?:[AP]M|UTC|GMT)?")
"""Matches a cell that is a number, a time or a position, and so is no column name."""
_COMPARED_ROW_COUNT = 9
"""The number of rows after a candidate header whose width it should have."""
_ROLE_BONUS = 3
"""A name of a time column or of a position column counts as this many further names."""
_MAX_LEADING_DATA_ROWS = 3
"""The number of consecutive rows of data after which no header can follow."""


class Header(NamedTuple):
    """The header of a table."""

    names: list[str]
    """A distinct name for each column. A column without one is named like "field_3"."""
    data_start: int
    """The index of the row after the header; 0 if the table has no header."""
    score: tuple[int, int]
    """A value that is higher for the more plausible of two ways to split the same text."""


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """Return the row that best names the columns of the rows after it.

    >>> find_header([["Fleet report"], [], ["id", "Time", ""], ["7", "8:00", "1.5"]])[:2]
    (['id', 'Time', 'field_3'], 3)
    """
    rows = [[cell.strip() for cell in row] for row in rows[:MAX_INSPECTED_ROWS]]
    widths = [len(row) if any(row) else 0 for row in rows]
    best_score = 0
    best_index = -1
    data_row_count = 0
    for index, row in enumerate(rows):
        cells = list(filter(None, row))
        names = [cell for cell in cells if not _VALUE_PATTERN.fullmatch(cell)]
        value_count = len(cells) - len(names)
        words = [split_words(name) for name in names]
        role_count = any(map(is_time_name, words)) + any(map(is_position_name, words))
        is_data = role_count < 2 and value_count >= 2 and len(cells) >= max(len(row) / 2, 3)
        data_row_count = data_row_count + 1 if is_data else 0
        if data_row_count > _MAX_LEADING_DATA_ROWS:
            break
        next_widths = [width for width in widths[index + 1 :] if width][:_COMPARED_ROW_COUNT]
        if role_count == 2:  # The rows after this certain header may all be truncated.
            next_widths = [max(next_widths, default=len(row)), len(row)]
        name_count = min(len(set(names)), int(np.median(next_widths or [len(row)])))
        score = name_count + _ROLE_BONUS * role_count
        if not is_data and name_count >= 2 and score > best_score:
            best_score = score
            best_index = index
    width = int(np.median([width for width in widths if width] or [0]))
    names = _make_unique(rows[best_index] if best_index >= 0 else [""] * width)
    return Header(names, best_index + 1, (best_score, width))


def _make_unique(cells: Sequence[str]) -> list[str]:
    """Return `cells` as column names that differ by more than letter case."""
    names_by_key: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"field_{number}"
        while name.lower() in names_by_key:
            name = f"{name}_{number}"
        names_by_key[name.lower()] = name
    return list(names_by_key.values())
