"""The anomaly detection steps: one model is fitted to the early fixes, and scores every shard.

A step is a function that `mine_folder` runs as one resumable task. A shard is a subset of the
objects, with all their fixes. Steps exchange data through `job.workspace`, a directory of named
files. A part is one of the Parquet files that make up a result table. A `WatchModel` learns normal
movement from the fixes before `watch_start_time`, and reports the anomalies in later ones. Screened
tracks have had their outlier fixes removed.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..anomalies.incidents import AlertFootprints, assign_incident_ids
from ..anomalies.model import WatchModel
from ..arrays.operations import compute_offsets
from ..arrays.types import AnyArray, FloatArray, IndexArray, PointArray
from ..cleaning.screening import restore_removed_fixes
from ..data.table import Table, make_row_numbers
from ..data.tracks import Tracks
from ..geometry.geodesy import Space
from ..geometry.shapes import Geometry
from ..loading import load
from ..progress import discard_progress
from .dataset_parameters import load_shard_tracks
from .job import BatchJob, format_part_name
from .outages import load_outages

_MODEL_FILE_NAME = "watch.tmm"
"""The file in the run's work directory that holds the fitted `WatchModel`."""


@dataclass(frozen=True)
class _ShardResult:
    """The alerts of one shard, with their positions, Unix times and locations, and its ranking."""

    alert_columns: dict[str, AnyArray]
    alert_points: PointArray
    start_time: FloatArray
    end_time: FloatArray
    footprints: AlertFootprints
    ranking_columns: dict[str, AnyArray]
    space: Space


def save_shard_history(job: BatchJob, shard_index: int) -> None:
    """Store the shard's training data: its fixes up to `watch_start_time`, including outliers."""
    tracks, parameters = load_shard_tracks(job, shard_index)
    training_tracks = restore_removed_fixes(tracks).until(parameters.watch_start_time)
    job.workspace.save_value(format_part_name("history", shard_index), training_tracks)


def fit_watch_model(job: BatchJob, shard_count: int) -> None:
    """Fit a `WatchModel` to the training data of all shards, and store it."""
    shard_histories = [
        job.workspace.load_value(format_part_name("history", shard_index))
        for shard_index in range(shard_count)
    ]
    history = Tracks.concatenate_tracks(*shard_histories)
    history = history.with_metadata(is_screened=True, row=np.arange(history.n_fixes))
    WatchModel().fit(history).save(job.workspace.run_directory / _MODEL_FILE_NAME)


def score_shard_anomalies(job: BatchJob, shard_index: int) -> None:
    """Store the alerts of the shard, and the ranking of its objects."""
    tracks, parameters = load_shard_tracks(job, shard_index)
    model = cast(WatchModel, load(job.workspace.run_directory / _MODEL_FILE_NAME))
    anomalies = model.predict_at_time(
        tracks,
        parameters.watch_start_time,
        parameters.current_time,
        discard_progress,
        load_outages(job),
    )
    alerts = anomalies.table
    result = _ShardResult(
        alerts.columns,
        anomalies.alert_points,
        *anomalies.alerts.compute_time_spans(tracks),
        anomalies.alert_footprints,
        anomalies.ranking.columns,
        tracks.space,
    )
    job.workspace.save_value(format_part_name("ranking", shard_index), result)


def merge_shard_rankings(job: BatchJob, shard_count: int) -> None:
    """Write the tables `alerts` and `ranking` of all shards, both by descending score."""
    results: list[_ShardResult] = [
        job.workspace.load_value(format_part_name("ranking", shard_index))
        for shard_index in range(shard_count)
    ]
    ranking, _ = _merge_by_score([result.ranking_columns for result in results])
    ranking["rank"] = make_row_numbers(len(ranking["rank"]))
    job.workspace.write_table_part("ranking", "all", [Table(ranking)])

    # An incident may involve the objects of several shards.
    alerts, order = _merge_by_score([result.alert_columns for result in results])
    offsets = compute_offsets([len(result.start_time) for result in results])
    alert_index = np.concatenate(
        [offsets[index] + result.footprints.alert_index for index, result in enumerate(results)]
    )
    alerts["incident_id"] = assign_incident_ids(
        AlertFootprints(
            np.argsort(order)[alert_index],
            np.concatenate([result.footprints.cells for result in results]),
        ),
        alerts["object_id"],
        np.concatenate([result.start_time for result in results])[order],
        np.concatenate([result.end_time for result in results])[order],
    )
    points = np.concatenate([result.alert_points for result in results])[order]
    table = Table(alerts, Geometry.from_points(points, results[0].space))
    job.workspace.write_table_part("alerts", "all", [table])


def _merge_by_score(parts: list[dict[str, AnyArray]]) -> tuple[dict[str, AnyArray], IndexArray]:
    """Return the concatenated columns of `parts` by descending score, and the order of the rows."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(-columns["score"], kind="stable")
    return {name: values[order] for name, values in columns.items()}, order
