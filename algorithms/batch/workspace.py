"""The work directory through which the steps of a run exchange their results.

A run is the processing of one set of input files with one set of settings, and may span several
interrupted calls of `mine_folder`. A step is a function that `mine_folder` runs as one resumable
task. A part is one of the Parquet files that make up a result table. A staged table is complete in
the work directory, but not yet moved to the results directory.

The module `ownership` lists the names of the files that a run creates, and may therefore delete.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays.types import AnyArray
from ..data.archive import read_archive, write_archive
from ..data.table import Table
from ..modeling.serialization import Serializer, deserialize_value
from .files import write_parquet
from .ownership import RESULT_TABLE_NAMES, RUN_ARCHIVE_FORMAT, WORK_DIRECTORY_NAME


@dataclass(frozen=True)
class Workspace:
    """The intermediate files, completion markers and staged tables of one run.

    Every file is written atomically, so an interrupted step can simply be repeated. File names must
    match the patterns in `ownership.py`, or the next run will refuse to delete them.
    """

    results_directory: Path
    """The directory that receives the finished tables."""
    run_id: str
    """A hash of the input files, the settings and the source code. An equal id resumes the run."""

    @property
    def run_directory(self) -> Path:
        """The directory of this run's files."""
        return self.results_directory / WORK_DIRECTORY_NAME / self.run_id

    def create_directories(self) -> None:
        """Create this run's directories, unless an interrupted call left them."""
        for name in RESULT_TABLE_NAMES:
            (self.run_directory / name).mkdir(parents=True, exist_ok=True)

    def is_step_done(self, step_name: str) -> bool:
        """Return whether `mark_step_done` has been called for `step_name`, in any process."""
        return (self.run_directory / f"{step_name}.done").exists()

    def mark_step_done(self, step_name: str) -> None:
        """Record that the step `step_name` has written all its files."""
        (self.run_directory / f"{step_name}.done").touch()

    def save_value(self, name: str, value: Any) -> None:
        """Store `value`, of any type that `Serializer` supports, under `name`."""
        serializer = Serializer()
        metadata = {"value": serializer.serialize_value(value)}
        path = self.run_directory / f"{name}.npz"
        write_archive(path, RUN_ARCHIVE_FORMAT, metadata, serializer.arrays)

    def load_value(self, name: str) -> Any:
        """Return the value that `save_value` stored under `name`."""
        path = self.run_directory / f"{name}.npz"
        with read_archive(path, RUN_ARCHIVE_FORMAT) as (metadata, arrays):
            return deserialize_value(metadata["value"], arrays)

    def save_rows(self, name: str, **columns: AnyArray) -> None:
        """Store numeric `columns` of equal length as one structured array under `name`."""
        path = self.run_directory / f"{name}.npy"
        with self._write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.save(file, np.rec.fromarrays(list(columns.values()), names=list(columns)))

    def load_rows(self, name: str) -> AnyArray:
        """Return the array of `save_rows`, memory-mapped so that only the indexed rows are read."""
        return np.load(self.run_directory / f"{name}.npy", mmap_mode="r")

    def write_table_part(self, table_name: str, part_name: str, tables: Iterable[Table]) -> None:
        """Write `tables` as the Parquet file `part_name` of the staged table `table_name`."""
        path = self.run_directory / table_name / f"{part_name}.parquet"
        with self._write_atomically(path) as temporary_path:
            write_parquet(temporary_path, tables)

    @contextmanager
    def _write_atomically(self, path: Path) -> Iterator[Path]:
        """Yield a temporary path, and rename it to `path` if the block succeeds."""
        temporary_path = self.run_directory / f"{uuid.uuid4().hex}.part"
        yield temporary_path
        temporary_path.replace(path)
