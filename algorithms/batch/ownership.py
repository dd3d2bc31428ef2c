"""Proof that the files which a run would delete or replace were written by `mine_folder`.

A run is the processing of one set of input files with one set of settings, and may span several
interrupted calls of `mine_folder`. Its record is a file in the results directory with two
manifests: `files` for its own tables, and `replaced_files` for those that it replaces. A manifest
holds the SHA-256 digest of each table file. A part is one of the Parquet files that make up a
result table. A foreign file is one that no run wrote.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data.archive import read_archive
from ..errors import TrackMinerError, import_dependency

RESULT_TABLE_NAMES = (
    "rejected",
    "stays",
    "places",
    "trips",
    "encounters",
    "daily",
    "alerts",
    "ranking",
)
"""The subdirectories of the results directory. Each holds the Parquet files of one table."""
WORK_DIRECTORY_NAME = ".work"
"""The subdirectory of the results directory that holds the intermediate files of unfinished runs."""
RUN_RECORD_FILE_NAME = "trackminer-run.npz"
"""The file in the results directory that identifies the last run and lists its table files."""
RUN_ARCHIVE_FORMAT = "run/1"
"""The format name and version in the record and in every intermediate archive."""
REPLACED_DIRECTORY_NAME = "replaced"
"""The subdirectory of a run's work directory that receives the previous tables."""

type Manifest = dict[str, str]
"""The SHA-256 digest of each table file, by its path relative to the results directory."""

_TABLE_NAME_PATTERN = f"(?:{'|'.join(RESULT_TABLE_NAMES)})"
"""Matches the name of any result table."""
_PART_NAME_PATTERN = r"(?:objects-\d{6,}|-?\d+-\d\d-\d\d|over-midnight|all)\.parquet"
"""Matches the file of one shard, one date, the encounters across midnight, or a whole table."""
_ARCHIVE_NAME_PATTERN = (
    r"(?:(?:[a-z_]+-\d{6,}|columns|shards|dates|date_order|fleet|days|places|bursts|outages)"
    r"\.npz"
    r"|watch\.tmm)"
)
"""Matches the file of an intermediate value, or of the anomaly model."""
_WORK_DIRECTORY_PATTERN = re.compile(
    rf"[0-9a-f]{{16}}(?:/{REPLACED_DIRECTORY_NAME})?(?:/{_TABLE_NAME_PATTERN})?"
)
"""Matches every directory that a run creates below `WORK_DIRECTORY_NAME`."""
_WORK_FILE_PATTERN = re.compile(
    rf"[0-9a-f]{{16}}/(?:{_ARCHIVE_NAME_PATTERN}"
    rf"|\.{_ARCHIVE_NAME_PATTERN}\.[0-9a-f]{{8}}\.part|[0-9a-f]{{32}}\.part"  # temporary files
    r"|[a-z_]+-\d{6,}\.npy"  # row arrays
    r"|[a-z_]+-\d+\.done"  # completion markers
    rf"|(?:{REPLACED_DIRECTORY_NAME}/)?{_TABLE_NAME_PATTERN}/{_PART_NAME_PATTERN})"
)
"""Every path that a run creates below `WORK_DIRECTORY_NAME`. The first component is the run id."""

_COLUMNS_BEFORE_MANIFESTS = {
    "rejected": "file row object_id time lon lat reason",
    "stays": "object_id place_id start_time end_time duration_s n_points complete seen_enter lon "
    "lat geometry",
    "places": "place_id n_visits n_objects duration_s geometry",
    "trips": "object_id trip_id start_time end_time duration_s length_m n_points from_place "
    "to_place geometry",
    "encounters": "object_a object_b start_time end_time duration_s closest_m closest_time",
    "daily": "date object_a object_b task_a task_b zone_a zone_b start_time end_time duration_s "
    "tracked_s distance_m kind strength",
    "alerts": "object_id start_time end_time duration_s reason score explanation lon lat geometry",
    "ranking": "rank object_id score n_events reason judged_share",
}
"""The columns of each table, as written by the releases whose record has no manifest."""
_MODIFICATION_TOLERANCE_S = 60
"""Allows for the workers' clocks, and for the order in which a directory was copied."""


def read_run_record(results_directory: Path) -> dict[str, Any]:
    """Return the record of the last run that wrote `results_directory`, or {} if there is none."""
    if not (results_directory / RUN_RECORD_FILE_NAME).exists():
        return {}
    with read_archive(results_directory / RUN_RECORD_FILE_NAME, RUN_ARCHIVE_FORMAT) as (record, _):
        return record


def compute_manifest(directory: Path) -> Manifest:
    """Return the manifest of the tables in `directory`."""
    return {
        f"{name}/{path.name}": _compute_digest(path)
        for name in RESULT_TABLE_NAMES
        for path in (directory / name).iterdir()
    }


def matches_manifest(results_directory: Path, manifest: Manifest) -> bool:
    """Return whether every file of `manifest` is present and unchanged."""
    try:
        return all(_compute_digest(results_directory / name) == manifest[name] for name in manifest)
    except OSError:
        return False


def verify_ownership(results_directory: Path) -> Manifest:
    """Return the manifest of the existing tables. Raise if a run would delete any other file."""
    if (path := _find_foreign_work(results_directory)) is not None:
        raise _make_foreign_file_error(results_directory, path)
    record = read_run_record(results_directory)
    manifest: Manifest = {}
    for table_directory in (results_directory / name for name in RESULT_TABLE_NAMES):
        if not table_directory.exists(follow_symlinks=False):
            continue
        if not record or not _is_real_directory(table_directory):
            raise _make_foreign_file_error(results_directory, table_directory)
        for path in sorted(table_directory.iterdir()):
            if path.is_symlink() or not path.is_file():
                raise _make_foreign_file_error(results_directory, path)
            name = f"{table_directory.name}/{path.name}"
            digest = _compute_digest(path)
            manifest[name] = digest
            if "files" in record:
                is_owned = digest in (record["files"].get(name), record["replaced_files"].get(name))
            else:
                is_owned = _is_table_part_without_manifest(
                    path, results_directory / RUN_RECORD_FILE_NAME
                )
            if not is_owned:
                raise _make_foreign_file_error(results_directory, path)
    return manifest


def _find_foreign_work(results_directory: Path) -> Path | None:
    """Return a path in the work directory that no run created, if there is one."""
    work_directory = results_directory / WORK_DIRECTORY_NAME
    if not work_directory.exists(follow_symlinks=False):
        return None
    if not _is_real_directory(work_directory):
        return work_directory
    for path in _iter_descendants(work_directory):
        pattern = _WORK_DIRECTORY_PATTERN if _is_real_directory(path) else _WORK_FILE_PATTERN
        if path.is_symlink() or not pattern.fullmatch(path.relative_to(work_directory).as_posix()):
            return path
    return None


def _iter_descendants(directory: Path) -> Iterator[Path]:
    """Yield all paths below `directory`. Unlike `Path.rglob`, raise if one cannot be listed."""
    for path in sorted(directory.iterdir()):
        yield path
        if _is_real_directory(path):
            yield from _iter_descendants(path)


def _is_real_directory(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not path.is_junction()


def _is_table_part_without_manifest(path: Path, record_path: Path) -> bool:
    """Return whether `path` was written by a run whose record lists no files.

    The evidence is the file's name, its schema and its modification time.
    """
    age_difference_s = path.stat().st_mtime - record_path.stat().st_mtime
    if (
        not re.fullmatch(_PART_NAME_PATTERN, path.name)
        or age_difference_s > _MODIFICATION_TOLERANCE_S
    ):
        return False
    try:
        with path.open("rb") as file:
            schema = import_dependency("pyarrow.parquet").read_schema(file)
    except import_dependency("pyarrow").ArrowException:
        return False
    has_other_metadata = bool(set(schema.metadata or ()) - {b"geo"})
    expected_columns = _COLUMNS_BEFORE_MANIFESTS[path.parent.name].split()
    return schema.names == expected_columns and not has_other_metadata


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _make_foreign_file_error(results_directory: Path, path: Path) -> TrackMinerError:
    return TrackMinerError(
        "The results would replace {path}, which TrackMiner did not write, or which has changed "
        "since. Move it out of {directory}, or choose another directory as `results`.",
        path=path,
        directory=results_directory,
    )
