"""Finding the input files in a directory tree.

A result table is a directory of Parquet files that an earlier call of `mine_folder` wrote. It is
recognized by its name, and by the file `RUN_RECORD_FILE_NAME` beside it.
"""

from __future__ import annotations

import stat
from collections import deque
from pathlib import Path

from ..errors import TrackMinerError
from .ownership import RESULT_TABLE_NAMES, RUN_RECORD_FILE_NAME

INPUT_FILE_SUFFIXES = (".csv", ".csv.gz", ".parquet")
"""The file name endings that are read, in lowercase."""


def find_input_files(input_directory: Path, results_directory: Path) -> tuple[Path, ...]:
    """Return the CSV and Parquet files in and below `input_directory`; an error if there are none.

    Both arguments are resolved paths.
    """
    if not (files := list_files(input_directory, INPUT_FILE_SUFFIXES, results_directory)):
        raise TrackMinerError(
            "The directory {path} does not exist, or contains no CSV or Parquet file. Set `folder` "
            "to the directory of the input files.",
            path=input_directory,
        )
    return files


def list_files(
    input_directory: Path, suffixes: tuple[str, ...], results_directory: Path | None = None
) -> tuple[Path, ...]:
    """Return the files in and below `input_directory` that end in one of `suffixes`, sorted.

    Hidden entries and the result tables of any run are skipped. A file that symbolic links make
    reachable by several paths is returned once.
    """
    files: list[Path] = []
    visited: set[Path] = set()
    queue = deque([input_directory] if input_directory.is_dir() else [])
    try:
        while queue:
            path = queue.popleft()
            target = path.resolve() if path.exists() else path
            if target in visited or _is_in_result_table(target, results_directory):
                continue
            visited.add(target)
            if path.is_dir():
                if path == input_directory or not _is_link_to_ancestor(path, target):
                    _enqueue_entries(path, queue)
            elif path.name.lower().endswith(suffixes):
                path.stat()  # A broken link is a missing input file.
                files.append(path)
    except OSError as error:
        raise TrackMinerError(
            "The file {path} cannot be opened: {reason}", path=error.filename, reason=error.strerror
        ) from error
    return tuple(sorted(files))


def _enqueue_entries(directory: Path, queue: deque[Path]) -> None:
    """Add the non-hidden entries of `directory` to `queue`.

    Symbolic links go last, so that a file is reported under its real path where it has one.
    """
    for path in sorted(directory.iterdir()):
        attributes = getattr(path.lstat(), "st_file_attributes", 0)
        if path.name.startswith(".") or attributes & stat.FILE_ATTRIBUTE_HIDDEN:
            continue
        if path.is_symlink():
            queue.append(path)
        else:
            queue.appendleft(path)


def _is_link_to_ancestor(path: Path, target: Path) -> bool:
    """Return whether `target` contains a parent of `path`.

    Following such a link would read the files beside the input directory too.
    """
    return any(parent.resolve().is_relative_to(target) for parent in path.parents)


def _is_in_result_table(target: Path, results_directory: Path | None) -> bool:
    """Return whether `target` is a result table of this or another run, or an entry of one."""
    return any(
        path.name in RESULT_TABLE_NAMES
        and (path.parent == results_directory or (path.parent / RUN_RECORD_FILE_NAME).exists())
        for path in (target, target.parent)
    )
