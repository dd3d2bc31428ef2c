"""`UpdateState`: what an analysis must remember in order to continue with later fixes.

The *tail* of an object is its last fixes, which are analyzed again together with its next ones. A
row of a result is *provisional* if later fixes can still change it. An object's *boundary* is the
time from which that is so: its rows that end at or after the boundary are provisional.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays.types import AnyArray, BoolArray, IndexArray
from ..data.archive import read_archive, write_archive
from ..display.summary import Summarized

STATE_FORMAT = "update/1"
"""The format id of a saved state. The names of the tables and of their columns are part of it."""
type Columns = dict[str, AnyArray]
"""A table: arrays with the same number of rows, by name. A table without columns has no rows."""


@dataclass(frozen=True)
class UpdateState(Summarized):
    """The state of one result between two updates. `UpdateState()` is that of an empty result.

    It holds the last fixes of each recently observed object, the rows that may still change, each
    object's derived settings, and the places.

    Examples
    --------
    >>> UpdateState().fix_count
    0
    """

    tables: dict[str, Columns] = field(default_factory=dict)
    """The tables by name. A column "key" holds row indices of the table "objects"."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """JSON-serializable values, such as the name of the analysis and the next trip id."""

    @property
    def fix_count(self) -> int:
        """The number of stored fixes."""
        return len(self.tables.get("tail", {}).get("time", ()))

    @property
    def time_range(self) -> tuple[float, float]:
        """The Unix times of the first and the last fix of all updates, or NaN if there is none."""
        objects = self.tables.get("objects")
        if not objects or not len(objects["first_time"]):
            return np.nan, np.nan
        return float(objects["first_time"].min()), float(objects["last_time"].max())

    def save(self, path: str | Path) -> None:
        """Write the state to the file `path`, atomically."""
        arrays = {
            f"{table_name}.{name}": np.asarray(column)
            for table_name, columns in self.tables.items()
            for name, column in columns.items()
        }
        write_archive(Path(path), STATE_FORMAT, self.metadata, arrays)

    @classmethod
    def load(cls, path: str | Path) -> UpdateState:
        """Read the state that `save` wrote to the file `path`."""
        tables: dict[str, Columns] = {}
        with read_archive(Path(path), STATE_FORMAT) as (metadata, arrays):
            for array_name, column in arrays.items():
                table_name, name = array_name.split(".")
                tables.setdefault(table_name, {})[name] = column
        return cls(tables, metadata)


def select_rows(columns: Columns, selection: IndexArray | BoolArray) -> Columns:
    """Return the rows of `columns` in `selection`, which is a mask or an array of indices."""
    return {name: column[selection] for name, column in columns.items()}


def concatenate_rows(first: Columns, second: Columns) -> Columns:
    """Return the rows of `first` and then of `second`. A column that one lacks gets NaN there."""
    parts = [part for part in (first, second) if part]
    row_counts = [len(next(iter(part.values()))) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(row_count, np.nan)
                for part, row_count in zip(parts, row_counts, strict=True)
            ]
        )
        for name in {**first, **second}
    }
