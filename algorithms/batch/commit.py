"""Replacing the tables of a results directory, so that a killed process loses nothing.

The record is the commit point. It is written before any table moves, and lists both the new files
and those that they replace. Whichever call next finds it pending completes the swap.

A run is the processing of one set of input files with one set of settings, and may span several
interrupted calls of `mine_folder`. Its `Workspace` is the directory in which it prepares ("stages")
its tables, and the swap moves them into the results directory. The record is a file there that
holds the last run's id, its summary and the manifest of its tables. A manifest holds the SHA-256
digest of each table file.
"""

from __future__ import annotations

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..data.archive import write_archive
from ..errors import TrackMinerError
from ..file_lock import FileLock
from .ownership import (
    REPLACED_DIRECTORY_NAME,
    RESULT_TABLE_NAMES,
    RUN_ARCHIVE_FORMAT,
    RUN_RECORD_FILE_NAME,
    WORK_DIRECTORY_NAME,
    compute_manifest,
    matches_manifest,
    read_run_record,
    verify_ownership,
)
from .workspace import Workspace

_LOCK_FILE_NAME = ".trackminer-run.lock"
"""The file in the results directory that a running call holds locked."""
_TEMPORARY_RECORD_GLOB = f".{RUN_RECORD_FILE_NAME}.{'[0-9a-f]' * 8}.part"
"""Matches the temporary files that an interrupted `write_archive` of the record leaves."""


@contextmanager
def lock_results(results_directory: Path) -> Iterator[None]:
    """Exclude other runs from `results_directory`, which is created if necessary."""
    lock = FileLock(results_directory / _LOCK_FILE_NAME)
    with _report_write_errors(results_directory):
        results_directory.mkdir(parents=True, exist_ok=True)
        if not lock.acquire():
            raise TrackMinerError(
                "Another run is writing to {path}. Wait until it ends, or choose another directory "
                "as `results`.",
                path=results_directory,
            )
    try:
        yield
    finally:
        lock.release()


def find_finished_record(workspace: Workspace) -> dict[str, Any] | None:
    """Return the record if this run's tables are complete and unchanged."""
    record = read_run_record(workspace.results_directory)
    if record.get("run") != workspace.run_id or record["is_pending"]:
        return None
    return record if matches_manifest(workspace.results_directory, record["files"]) else None


def recover_results(workspace: Workspace) -> None:
    """Complete an interrupted swap, and delete the work of other runs. The lock must be held."""
    with _report_write_errors(workspace.results_directory):
        verify_ownership(workspace.results_directory)
        for temporary_path in workspace.results_directory.glob(_TEMPORARY_RECORD_GLOB):
            temporary_path.unlink()
        if (record := read_run_record(workspace.results_directory)).get("is_pending"):
            _swap_tables(Workspace(workspace.results_directory, record["run"]), record)
        _delete_work(workspace.results_directory, excluded_run_id=workspace.run_id)


def commit_results(workspace: Workspace, summary: dict[str, Any]) -> dict[str, Any]:
    """Replace the tables with those of `workspace`, and return the record. The lock must be held."""
    with _report_write_errors(workspace.results_directory):
        record = {
            **summary,
            "run": workspace.run_id,
            "files": compute_manifest(workspace.run_directory),
            # The user may have added a file while the run was working.
            "replaced_files": verify_ownership(workspace.results_directory),
            "is_pending": True,
        }
        write_archive(
            workspace.results_directory / RUN_RECORD_FILE_NAME,
            RUN_ARCHIVE_FORMAT,
            record,
            arrays={},
        )
        _swap_tables(workspace, record)
    return record


def _swap_tables(workspace: Workspace, record: dict[str, Any]) -> None:
    """Move the staged tables into the results directory, and mark `record` as no longer pending.

    This is idempotent. All old tables move out first, so that tables of two runs never appear together.
    """
    staged_names = [
        name for name in RESULT_TABLE_NAMES if (workspace.run_directory / name).exists()
    ]
    replaced_directory = workspace.run_directory / REPLACED_DIRECTORY_NAME
    for name in staged_names:
        if (workspace.results_directory / name).exists():
            replaced_directory.mkdir(exist_ok=True)
            (workspace.results_directory / name).rename(replaced_directory / name)
    for name in staged_names:
        (workspace.run_directory / name).rename(workspace.results_directory / name)
    _delete_work(workspace.results_directory)
    write_archive(
        workspace.results_directory / RUN_RECORD_FILE_NAME,
        RUN_ARCHIVE_FORMAT,
        {**record, "is_pending": False},
        arrays={},
    )


def _delete_work(results_directory: Path, excluded_run_id: str = "") -> None:
    """Delete the run directories except `excluded_run_id`. `verify_ownership` has checked them."""
    work_directory = results_directory / WORK_DIRECTORY_NAME
    if not work_directory.exists():
        return
    for run_directory in sorted(work_directory.iterdir()):
        if run_directory.name != excluded_run_id:
            # Under another name, a partly deleted directory can never be resumed.
            shutil.rmtree(run_directory.rename(work_directory / secrets.token_hex(8)))
    if not any(work_directory.iterdir()):
        work_directory.rmdir()


@contextmanager
def _report_write_errors(results_directory: Path) -> Iterator[None]:
    """Convert an `OSError` to a `TrackMinerError` that names `results_directory`."""
    try:
        yield
    except OSError as error:
        raise TrackMinerError(
            "The results in {path} could not be written: {reason}. Check that `results` is a "
            "writable directory and that no program has its files open, then call again.",
            path=results_directory,
            reason=error,
        ) from error
