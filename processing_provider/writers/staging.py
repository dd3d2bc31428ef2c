"""Locked staging directories, and a journaled replacement of files that survives a killed process.

Each destination has one staging directory beside it, owned by the process that holds its lock. Before
any file is replaced, a journal lists the changes. A journal that outlives its process is rolled back.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...algorithms.file_lock import FileLock
from ..datasources import containers
from ..datasources.gdal_access import GdalError

_PREFIX = ".trackminer-"
_KEY_LENGTH = 16
_POLL_INTERVAL_S = 0.05
_RENAME_ATTEMPTS = 10


class StagingArea:
    """The staging directory `directory`, with its lock and its journal."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lock = FileLock(directory.with_name(f"{directory.name}.lock"))
        self._journal_path = directory / "journal.json"
        self._backup_directory = directory / "old"
        self._is_locked = False
        self.new_directory = directory / "new"

    @classmethod
    def for_destination(cls, path: Path, table: str = "") -> StagingArea:
        """Return the area of the file `path`, or of one of its tables."""
        key = hashlib.sha256(os.fsencode(f"{path.name}|{table}".casefold())).hexdigest()
        return cls(path.with_name(_PREFIX + key[:_KEY_LENGTH]))

    def acquire(self, timeout_s: float) -> bool:
        """Take the lock, and recover what a killed run left. Return False if the lock stays held."""
        deadline = time.monotonic() + timeout_s
        while not self._lock.acquire():
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_INTERVAL_S)
        self._is_locked = True
        if self._journal_path.exists():
            self._recover_journal()
        shutil.rmtree(self._directory, ignore_errors=True)
        return True

    def create_directories(self) -> None:
        """Create the directories for the new files and for the backups."""
        # With mkdtemp's owner-only mode, files would keep an owner-only access list on Windows.
        self.new_directory.mkdir(parents=True)
        self._backup_directory.mkdir()

    def release(self) -> None:
        """Remove the directory and release the lock. An unresolved journal keeps the directory."""
        if not self._is_locked:
            return
        self._is_locked = False
        if not self._journal_path.exists():
            shutil.rmtree(self._directory, ignore_errors=True)
        self._lock.release()

    @contextmanager
    def replace_files(
        self,
        new_files: Iterable[Path],
        obsolete_files: Iterable[Path],
        commit_marker: tuple[Path, str] | None = None,
    ) -> Iterator[None]:
        """Move `new_files` beside the staging directory, and remove `obsolete_files` from there.

        The change is undone if the block fails, or if the process is killed before its end.
        `commit_marker` is a container and the marker of a table: recovery keeps the change if the
        container holds that marker.
        """
        sources = {file.name: file for file in new_files}
        signatures = {
            **dict.fromkeys(file.name for file in obsolete_files),
            **{name: read_file_signature(file) for name, file in sources.items()},
        }
        for file in sources.values():
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
        marker = commit_marker and (commit_marker[0].name, commit_marker[1])
        self._write_journal({"files": signatures, "marker": marker})
        try:
            for name in signatures:
                self._replace_file(name, sources.get(name))
            yield
        except BaseException:
            self._restore_backups(signatures)
            self._journal_path.unlink()
            raise
        self._journal_path.unlink()

    def _replace_file(self, name: str, source: Path | None) -> None:
        """Back up the file `name`, and replace it with `source`, or remove it if that is None."""
        target = self._directory.with_name(name)
        if source is None:
            _rename_file(target, self._backup_directory / name)
            return
        if target.exists():
            with suppress(OSError):
                shutil.copymode(target, source)
            _back_up_file(target, self._backup_directory / name)
        _rename_file(source, target)

    def _write_journal(self, journal: dict[str, object]) -> None:
        """Write `journal` atomically, and flush it to disk."""
        partial_path = self._journal_path.with_suffix(".part")
        with partial_path.open("w", encoding="utf-8") as file:
            json.dump(journal, file)
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(self._journal_path)

    def _recover_journal(self) -> None:
        """Roll back the changes in a killed run's journal, unless its marker was committed."""
        journal = json.loads(self._journal_path.read_text(encoding="utf-8"))
        is_committed = False
        if journal["marker"]:
            container_name, marker = journal["marker"]
            contents = containers.read_container_contents(self._directory.with_name(container_name))
            is_committed = marker in contents.markers.values()
        if not is_committed:
            self._restore_backups(journal["files"])
        self._journal_path.unlink()

    def _restore_backups(self, signatures: dict[str, str | None]) -> None:
        """Restore each file, unless another program has written it since."""
        for name, signature in reversed(signatures.items()):
            target = self._directory.with_name(name)
            if target.exists() and read_file_signature(target) != signature:
                continue
            if (backup := self._backup_directory / name).exists():
                _rename_file(backup, target)
            else:
                target.unlink(missing_ok=True)


def recover_directory(directory: Path) -> bool:
    """Recover and remove the staging areas that killed runs left in `directory`.

    Return whether there were any. Areas that cannot be changed by this user are left alone.
    """
    has_recovered = False
    for path in directory.glob(_PREFIX + "[0-9a-f]" * _KEY_LENGTH + "*"):
        area = StagingArea(path.with_name(path.name[: len(_PREFIX) + _KEY_LENGTH]))
        try:
            with suppress(OSError, GdalError):
                has_recovered |= area.acquire(timeout_s=0)
        finally:
            area.release()
    return has_recovered


def read_file_signature(path: Path) -> str:
    """Return a text that changes when the file is rewritten, and not when it is renamed."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _back_up_file(path: Path, backup: Path) -> None:
    """Back up `path` by a hard link, so that it never ceases to exist, or else by renaming."""
    try:
        backup.hardlink_to(path)
    except OSError:
        _rename_file(path, backup)


def _rename_file(source: Path, target: Path) -> None:
    """Rename with retries: on Windows, a virus scanner or a map render can hold a file open."""
    for _ in range(_RENAME_ATTEMPTS - 1):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_POLL_INTERVAL_S)
    source.replace(target)
