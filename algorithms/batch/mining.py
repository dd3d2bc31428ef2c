"""`mine_folder`, and the scheduler that runs its steps in one process or on a Dask cluster.

A run is a sequence of stages, each a set of independent steps. Steps exchange data only through the
workspace, and leave a marker there when they finish, so that an interrupted run can resume.

A run is the processing of one set of input files with one set of settings, and may span several
interrupted calls of `mine_folder`. A step is one call of a `StepFunction`. A shard is a subset of
the objects, with all their fixes. The workspace is the run's directory of intermediate files. To
commit is to move the finished tables into the results directory, whose record file then holds the
run's id and summary.

A deferred file is one that cannot be read until the order of day and month is known from all files.
To screen is to remove outliers. The watch model detects anomalies: a shard's history is its part of
that model's training data, and its ranking lists its objects by anomaly score. The module
`ownership` decides which existing files a run may replace.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..column_detection.delimited_text import validate_delimiter
from ..data.settings import validate_argument
from ..display.summary import Summarized
from ..errors import TrackMinerError, import_dependency
from ..modeling.serialization import compute_source_hash
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..timestamps.time_zones import parse_time_zone
from . import anomalies, columns, dataset_parameters, encounters, outages, segmentation, sharding
from .commit import commit_results, find_finished_record, lock_results, recover_results
from .discovery import find_input_files
from .files import FileLayout
from .job import BatchJob, FolderSettings
from .ownership import RESULT_TABLE_NAMES
from .workspace import Workspace

TARGET_FIXES_PER_SHARD = 2_000_000
"""The approximate number of fixes in a shard, which bounds the memory of a per-shard step."""
_STAGE_COUNT = 15
"""The number of calls of `run_stage` in `_run_all_stages`, for progress reporting."""

_RUN_ID_LENGTH = 16
"""The number of hexadecimal digits in a run id. The patterns in `ownership.py` rely on it."""

type StepFunction = Callable[[BatchJob, int], None]
"""Its integer is the index of a file, shard or day; or their count, if the step combines them all."""
type _Step = tuple[StepFunction, int]
"""A step function and its integer argument."""


@dataclass(frozen=True)
class BatchResult(Summarized):
    """The result of `mine_folder`."""

    results_directory: Path
    """The directory that contains the tables."""
    n_fixes: int
    """The number of fixes after invalid rows and outliers were removed."""
    distance: float
    """The encounter distance that was used, in meters."""
    watch_start: float
    """The end of the training data for anomaly detection, in Unix seconds."""
    n_rejected: int
    """The number of rows in the table `rejected`."""
    columns: dict[str, str]
    """The column that was used for each argument such as `ids`, in a sample of the files."""

    @property
    def tables(self) -> dict[str, Path]:
        """Each table's directory of Parquet files, for `pandas.read_parquet`, Dask or DuckDB."""
        return {name: self.results_directory / name for name in RESULT_TABLE_NAMES}


def mine_folder(
    folder: str | os.PathLike[str],
    results: str | os.PathLike[str],
    client: Any = None,
    settings: FolderSettings | None = None,
    *,
    ids: str = "id",
    time: str = "time",
    x: str = "lon",
    y: str = "lat",
    time_format: str = "",
    time_zone: str = "UTC",
    delimiter: str = ",",
    encoding: str = "",
    clock: str | None = None,
    error: str | None = None,
    error_kind: str = "auto",
    speed: str | None = None,
    speed_unit: str = "auto",
    course: str | None = None,
    progress: ProgressCallback = discard_progress,
) -> BatchResult:
    """Clean a directory of fixes, and find its stays, places, trips, encounters and anomalies.

    It also computes the daily co-occurrence table. The data is processed in shards, and the results
    equal those of processing all files at once. A repeated call does only the remaining work, unless
    the files or the settings have changed. This function requires pyarrow.

    Parameters
    ----------
    folder : str or Path
        The directory of CSV or Parquet files, for example one per day. Subdirectories are read too,
        unless they are hidden.
    results : str or Path
        The output directory. Only files that an earlier call wrote are replaced.
    client : distributed.Client, optional
        The Dask client that runs the steps. All its workers need access to both directories. By default
        the steps run sequentially in this process.
    settings : FolderSettings, optional
        The thresholds of the analyses. By default all are derived from the data.
    ids, time, x, y : str, default "id", "time", "lon", "lat"
        The names of the columns. `x` and `y` are longitude and latitude in degrees. If a default does
        not fit the files, that column is detected. Without an id column, or if `ids` is "", each
        file's name is an object id.
    time_format : str, default ""
        The format of the times, as in `make_tracks`. If it is empty, the format is detected.
    time_zone : str, default "UTC"
        The time zone of times that have no UTC offset.
    delimiter : str, default ","
        The character between the columns of CSV files. The default also finds ";", "|" and a tab.
    encoding : str, default ""
        The encoding of CSV files, such as "cp1252". By default it is UTF-8.
    clock, error, speed, course : str, optional
        The names of the columns that `make_tracks` takes under these names. By default they are
        detected, and "" means that no column is used.
    error_kind, speed_unit : str, default "auto"
        What `error` holds, and the unit of `speed`, as in `make_tracks`.
    progress : callable, optional
        Receives the completed fraction of the work, from 0 to 1.

    Returns
    -------
    BatchResult
        The directories of the `tables`, the counts `n_fixes` and `n_rejected`, and the `columns`,
        `distance` and `watch_start` that were used.

    Examples
    --------
    >>> import tempfile
    >>> rows = [f"tug,2024-03-01 08:{minute:02},{10 + minute / 200},50" for minute in range(60)]
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     with Path(directory, "day.csv").open("w") as file:
    ...         for line in ["ship,time,lon,lat", *rows]:
    ...             print(line, file=file)
    ...     mine_folder(directory, Path(directory, "results"), ids="ship").n_fixes
    60
    """
    import_dependency("pyarrow.parquet")
    parse_time_zone(time_zone)
    validate_delimiter(delimiter)
    choices = {
        "ids": ids,
        "time": time,
        "clock": clock,
        "x": x,
        "y": y,
        "z": "",
        "names": "",
        "error": error,
        "speed": speed,
        "course": course,
        "time_format": time_format,
        "error_kind": validate_argument(error_kind=error_kind),
        "speed_unit": validate_argument(speed_unit=speed_unit),
    }
    layout = FileLayout(choices, time_zone, "" if delimiter == "," else delimiter, encoding)
    settings = settings or FolderSettings()
    input_directory = Path(folder).resolve()
    results_directory = Path(results).resolve()
    input_paths = find_input_files(input_directory, results_directory)
    if results_directory in input_directory.parents:
        raise TrackMinerError(
            "`folder` ({input_path}) is inside `results` ({results_path}). Choose a `results` "
            "directory that does not contain the input directory.",
            input_path=input_directory,
            results_path=results_directory,
        )
    run_id = _compute_run_id(input_directory, input_paths, layout, settings)
    workspace = Workspace(results_directory, run_id)
    if (record := find_finished_record(workspace)) is None:
        job = BatchJob(
            workspace, input_directory, input_paths, layout, settings, TARGET_FIXES_PER_SHARD
        )
        with lock_results(results_directory):
            recover_results(workspace)
            record = find_finished_record(workspace) or _execute_job(job, client, progress)
    return BatchResult(
        results_directory,
        n_fixes=record["n_fixes"],
        distance=record["distance"],
        watch_start=record["watch_start"],
        n_rejected=record["n_rejected"],
        columns=record["columns"],
    )


def _compute_run_id(
    input_directory: Path,
    input_paths: tuple[Path, ...],
    layout: FileLayout,
    settings: FolderSettings,
) -> str:
    """Return a hash of the files' names, sizes and modification times, the settings and the code."""
    file_signatures = [
        (path.relative_to(input_directory).parts, path.stat().st_size, path.stat().st_mtime_ns)
        for path in input_paths
    ]
    description = repr((file_signatures, layout, settings, compute_source_hash()))
    return hashlib.sha256(description.encode()).hexdigest()[:_RUN_ID_LENGTH]


def _execute_job(job: BatchJob, client: Any, progress: ProgressCallback) -> dict[str, Any]:
    """Run the remaining steps, commit the tables, and return the run's record."""
    job.workspace.create_directories()
    _run_all_stages(job, _StageRunner(job, client, progress))
    parameters = dataset_parameters.load_dataset_parameters(job)
    summary = {
        "n_fixes": parameters.n_fixes,
        "distance": job.workspace.load_value("days").encounter_distance_m,
        "watch_start": parameters.watch_start_time,
        "n_rejected": job.workspace.load_value("shards").n_rows - parameters.n_fixes,
        "columns": job.workspace.load_value("columns").column_names,
    }
    return commit_results(job.workspace, summary)


def _run_all_stages(job: BatchJob, runner: _StageRunner) -> None:
    """Run the stages in dependency order."""
    file_count = len(job.input_paths)
    runner.run_stage((columns.detect_dataset_columns, file_count))
    runner.run_stage(*_make_indexed_steps(file_count, sharding.read_input_file))
    runner.run_stage((sharding.resolve_date_order, file_count))
    deferred_indices = sharding.find_deferred_files(job)
    runner.run_stage(*((sharding.read_deferred_file, index) for index in deferred_indices))
    runner.run_stage((sharding.plan_shards, file_count))

    shard_count = len(job.workspace.load_value("shards"))
    runner.run_stage(*_make_indexed_steps(shard_count, sharding.assemble_shard))
    runner.run_stage((dataset_parameters.detect_outlier_dates, shard_count))
    runner.run_stage(*_make_indexed_steps(shard_count, dataset_parameters.screen_shard))
    runner.run_stage((dataset_parameters.resolve_dataset_parameters, shard_count))
    runner.run_stage(
        *_make_indexed_steps(
            shard_count,
            segmentation.segment_shard,
            encounters.partition_shard_by_day,
            anomalies.save_shard_history,
            outages.save_shard_changes,
        )
    )
    runner.run_stage(
        (outages.plan_outage_search, shard_count), (encounters.plan_daily_partitions, shard_count)
    )
    runner.run_stage(*_make_indexed_steps(shard_count, outages.save_shard_witnesses))

    day_count = len(job.workspace.load_value("days").epoch_days)
    runner.run_stage(
        (segmentation.group_stays_into_places, shard_count),
        (anomalies.fit_watch_model, shard_count),
        (outages.confirm_outages, shard_count),
        *_make_indexed_steps(day_count, encounters.find_daily_encounters),
    )
    runner.run_stage(
        *_make_indexed_steps(
            shard_count, segmentation.write_shard_stays_and_trips, anomalies.score_shard_anomalies
        )
    )
    runner.run_stage(
        (anomalies.merge_shard_rankings, shard_count),
        (encounters.merge_encounters_across_midnight, day_count),
    )


def _make_indexed_steps(count: int, *functions: StepFunction) -> list[_Step]:
    """Return a step for each of `functions` and each index below `count`."""
    return [(function, index) for index in range(count) for function in functions]


class _StageRunner:
    """Runs stages on a Dask `client`, or in this process if it is None.

    Only the markers in the workspace record which steps are done.
    """

    def __init__(self, job: BatchJob, client: Any, progress: ProgressCallback) -> None:
        self._job = job
        self._client = client
        self._progress = progress
        self._stage_index = 0

    def run_stage(self, *steps: _Step) -> None:
        """Run those of the independent `steps` that are not done yet, and wait for all of them."""
        job = self._job
        progress = create_subprogress(
            self._progress, self._stage_index / _STAGE_COUNT, (self._stage_index + 1) / _STAGE_COUNT
        )
        self._stage_index += 1
        pending_steps = [
            step for step in steps if not job.workspace.is_step_done(_format_step_name(*step))
        ]
        futures = []
        if self._client is None:
            blocking_calls = [partial(_run_step, job, *step) for step in pending_steps]
        else:
            futures = [
                self._client.submit(_run_step, job, *step, pure=False) for step in pending_steps
            ]
            blocking_calls = [future.result for future in futures]
        try:
            for completed_count, complete_step in enumerate(blocking_calls):
                progress(completed_count / len(blocking_calls))
                complete_step()
        finally:
            for future in futures:
                future.cancel()


def _format_step_name(function: StepFunction, argument: int) -> str:
    return f"{function.__name__}-{argument}"


def _run_step(job: BatchJob, function: StepFunction, argument: int) -> None:
    """Run one step and mark it as done, unless an earlier attempt already has."""
    step_name = _format_step_name(function, argument)
    if not job.workspace.is_step_done(step_name):
        function(job, argument)
        job.workspace.mark_step_done(step_name)
