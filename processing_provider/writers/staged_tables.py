"""Staged tables of a GeoPackage or SQLite file. The rest of the file is preserved."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import override

from ...algorithms.errors import TrackMinerError
from ..datasources import containers
from ..datasources.gdal_access import GdalError
from ..datasources.locations import DataLocation
from .file_writer import WriteError, create_lock_error
from .formats import GEOPACKAGE, FileFormat
from .staged_files import FileBackedOutput
from .staged_output import StagedOutput
from .staging import StagingArea

_JOURNAL_SUFFIXES = ("-wal", "-shm", "-journal")
_COMMIT_TIMEOUT_S = 600
_RESERVED_NAME = re.compile(r"gpkg|sqlite_|rtree_|layer_styles$|$", re.I)


class StagedTable(FileBackedOutput):
    """One table, staged in a container of its own, and committed by a `ContainerCommit`.

    Its name is `table` if the user gave one, else `default_table`, else derived from the file name.
    """

    def __init__(
        self, path: Path, file_format: FileFormat, table: str = "", default_table: str = ""
    ) -> None:
        super().__init__(path, file_format, table or default_table or _choose_table(path.resolve()))
        self.is_table_named = bool(table)
        self.locations = (DataLocation(self.path, self.table),)
        self.staging_uri += f"|layername={self.table}"
        self.marker = containers.MARKER_PREFIX + uuid.uuid4().hex
        self.deleted_feature_ids: Sequence[int] | None = None
        """If set, the commit deletes these rows from the existing table, and appends the staged ones."""
        self._state: bytes | None = None

    @property
    @override
    def display_name(self) -> str:
        return f"{self.path}|layername={self.table}" if self.is_table_named else str(self.path)

    @override
    def read_version(self) -> str:
        return _read_contents(self.path).markers.get(self.table.lower(), "")

    @override
    def write_state(self, save: Callable[[Path], object]) -> bool:
        if self.file_format is not GEOPACKAGE:
            return False
        path = self.staging_area.new_directory / f"{self.marker}.state"
        save(path)
        self._state = path.read_bytes()
        return True

    @property
    def table_source(self) -> containers.TableSource:
        """The description of the staged table for its commit."""
        return containers.TableSource(
            self.staging_path, self.table, self.marker, self._state, self.deleted_feature_ids
        )

    def replace_sidecar(self) -> AbstractContextManager[None]:
        """Return a context that replaces the sidecar. It must enclose the commit of the table."""
        sidecars = self.staging_area.new_directory.glob("*.npz")
        return self.staging_area.replace_files(
            sidecars, self.list_old_sidecars(), (self.path, self.marker)
        )


class ContainerCommit(StagedOutput):
    """The commit of all the tables that a run writes to one container, which is atomic.

    A file that holds nothing else is replaced by renaming, which is faster than copying the rows.
    """

    def __init__(self, tables: list[StagedTable]) -> None:
        self._tables = tables
        self._path = tables[0].path
        self._area = StagingArea.for_destination(self._path)
        self.locations = (DataLocation(self._path),)
        self.commit_order = 0 if self._can_replace_file() else 3

    @override
    @contextmanager
    def commit_output(self) -> Iterator[None]:
        sources = [table.table_source for table in self._tables]
        with ExitStack() as stack:
            stack.callback(self._area.release)
            if not self._area.acquire(_COMMIT_TIMEOUT_S):
                raise create_lock_error(self.display_name)
            for table in self._tables:
                stack.enter_context(table.replace_sidecar())
            if not self._replace_file(sources, stack):
                stack.enter_context(containers.replace_tables(self._path, sources))
            yield
        layer_names = containers.list_layers(self._path)
        for table in self._tables:
            if table.is_table_named or len(layer_names) > 1:
                table.uri += f"|layername={table.table}"

    def _can_replace_file(self) -> bool:
        """Return whether the file is not in use, and has no other tables and no user styles."""
        if any(table.deleted_feature_ids is not None for table in self._tables):
            return False
        contents = _read_contents(self._path)
        is_in_use = self._path.exists() and bool(_list_journals(self._path))
        has_other_tables = contents.tables - {table.table.lower() for table in self._tables}
        return not (is_in_use or has_other_tables or contents.has_user_styles)

    def _replace_file(self, sources: list[containers.TableSource], stack: ExitStack) -> bool:
        """Enter the replacement of the whole file on `stack`. Return False if it must stay."""
        if not self._can_replace_file():
            return False
        first_source, *other_sources = sources
        staging_path = first_source.path
        containers.mark_table(first_source)
        if other_sources:
            with containers.replace_tables(staging_path, other_sources):
                pass
        if _list_journals(staging_path):
            raise WriteError  # a transaction has not reached the file
        self._area.create_directories()
        # Windows refuses to replace a file that is open, but allows a transaction on it.
        with suppress(PermissionError):
            stack.enter_context(
                self._area.replace_files(
                    [staging_path], _list_journals(self._path), (self._path, first_source.marker)
                )
            )
            return True
        return False


def group_tables_by_container(staged_outputs: list[StagedOutput]) -> list[StagedOutput]:
    """Return `staged_outputs` with the tables of each container joined in one commit."""
    tables_by_path: dict[Path, list[StagedTable]] = {}
    others = []
    for staged in staged_outputs:
        if isinstance(staged, StagedTable):
            tables_by_path.setdefault(staged.path, []).append(staged)
        else:
            others.append(staged)
    return [*others, *(ContainerCommit(tables_by_path[path]) for path in sorted(tables_by_path))]


def _list_journals(path: Path) -> list[Path]:
    """Return the existing SQLite journal files of `path`."""
    journals = (path.with_name(path.name + suffix) for suffix in _JOURNAL_SUFFIXES)
    return [journal for journal in journals if journal.exists()]


def _choose_table(path: Path) -> str:
    """Return the table to write if the destination `path` names none.

    It is named after the file. Among other tables, one that TrackMiner did not write is never chosen.
    """
    contents = _read_contents(path)
    name = re.sub(r"^[\W]+", "", path.stem)  # GDAL refuses leading punctuation
    if _RESERVED_NAME.match(name):
        name = f"table_{name}"
    while {name.lower()} < contents.tables and not contents.is_trackminer_output(name):
        name += "_trackminer"
    return name


def _read_contents(path: Path) -> containers.ContainerContents:
    """Return the tables and markers in `path`, or raise the user's error if it is unreadable."""
    try:
        return containers.read_container_contents(path)
    except GdalError as error:
        raise TrackMinerError(
            "The existing file {path} cannot be opened for writing: {reason} Choose another file.",
            path=path,
            reason=error,
        ) from None
