"""The steps for encounters and daily co-occurrence.

Both relate objects of different shards, so the fixes are repartitioned by local day. Encounters that
come near midnight are merged in a final step.

A step is a function that `mine_folder` runs as one resumable task. A shard is a subset of the
objects, with all their fixes. Steps exchange data through `job.workspace`, a directory of named
files. A part is one of the Parquet files that make up a result table. An encounter is a time
interval in which two objects, `a` and `b`, are within the encounter distance of each other. `Spans`
is a table of such intervals. The table `daily` has a row for each pair of objects that were
together on a local day. An epoch day is a local date as days since 1970. A day's margin is the time
beyond its midnights from which it needs fixes, a multiple of the longest gap that may be
interpolated across. `SearchSteps` holds what the observation model says about the time from each fix
to the next. It is derived from the whole tracks, and stored with the fixes. A sparse fix may stand for
half of the time to each adjacent fix.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    find_run_offsets,
    find_unique_values,
)
from ..arrays.types import FloatArray, IndexArray
from ..cooccurrence.daily_coverage import get_day_bounds
from ..cooccurrence.daily_rows import compute_daily_rows
from ..cooccurrence.daily_table import DailySettings
from ..cooccurrence.visits import make_continuous_track_visits
from ..data.per_object import ObjectSetting
from ..data.table import Table
from ..data.tracks import Tracks
from ..encounters.contacts import find_contacts
from ..encounters.default_distance import (
    adjust_distance_for_density,
    choose_daily_distance,
    sample_simultaneous_positions,
)
from ..encounters.search import SearchTracks
from ..encounters.spans import SPAN_MERGE_TOLERANCE_S, Spans
from ..encounters.steps import SearchSteps
from ..sampling.defaults import broadcast_to_fixes
from ..timestamps.time_zones import parse_time_zone, to_local_day
from .dataset_parameters import DatasetParameters, load_dataset_parameters, load_shard_tracks
from .job import BatchJob, format_part_name

_STEP_COLUMN_NAMES = tuple(field.name for field in fields(SearchSteps))
"""The columns of `SearchSteps` in the stored rows of a day."""


@dataclass(frozen=True)
class DailyPartitionPlan:
    """The days to process, and the distances that apply to all of them."""

    epoch_days: IndexArray
    """The local days that need any fix, as sorted days since 1970."""
    encounter_distance_m: float
    """The maximum distance between two objects in an encounter."""
    cooccurrence_distance_m: float
    """The distance for the table `daily`."""
    midnight_margin_s: float
    """An encounter that comes this near to midnight may have parts that another day finds."""
    n_shards: int
    """The number of shards from which each day's fixes are collected."""


@dataclass(frozen=True)
class _ShardSamples:
    """What `plan_daily_partitions` needs to know about one shard."""

    encounter_positions: FloatArray
    """The result of `sample_simultaneous_positions` for encounters."""
    cooccurrence_positions: FloatArray
    """The same for daily co-occurrence, which does not read the observation model."""
    max_sparse_step_s: float
    """The longest time between two sparse fixes that may stand for it."""


def partition_shard_by_day(job: BatchJob, shard_index: int) -> None:
    """Store the shard's fixes sorted by local day, and a sample of its simultaneous positions.

    A fix is also stored for each day within its margin, and for each day that is interpolated from
    it, as in a stationary gap of a week.
    """
    tracks, parameters = load_shard_tracks(job, shard_index)
    margin_s = DailySettings().margin_in_gaps * broadcast_to_fixes(
        parameters.continuity.max_gap, tracks
    )
    time_zone = parse_time_zone(job.settings.zone_name)
    start_time = tracks.start_time[tracks.track]
    end_time = tracks.end_time[tracks.track]
    steps = SearchSteps.from_tracks(tracks, parameters.continuity)
    known_step_s = np.where(np.isfinite(steps.uncertainty_m), tracks.step_s, 0)
    earliest_time = tracks.time - np.maximum(margin_s, np.roll(known_step_s, 1))
    latest_time = tracks.time + np.maximum(margin_s, known_step_s)
    first_day = to_local_day(np.clip(earliest_time, start_time, end_time), time_zone)
    last_day = to_local_day(np.clip(latest_time, start_time, end_time), time_zone)
    # There is a row for each fix and each day from its `first_day` to its `last_day`.
    row_days = concatenate_ranges(first_day, last_day + 1)
    order = argsort_stable(row_days - row_days.min(initial=0))
    fix_index = compute_group_index(compute_offsets(last_day + 1 - first_day))[order]
    day_offsets = find_run_offsets(row_days[order])
    part_name = format_part_name("daily_fixes", shard_index)
    job.workspace.save_rows(
        part_name,
        object_index=tracks.track[fix_index] + parameters.shard_offsets[shard_index],
        time=tracks.time[fix_index],
        x=tracks.x[fix_index],
        y=tracks.y[fix_index],
        **{name: getattr(steps, name)[fix_index] for name in _STEP_COLUMN_NAMES},
    )
    epoch_days = row_days[order[day_offsets[:-1]]]
    job.workspace.save_value(part_name, (epoch_days, day_offsets))
    job.workspace.save_value(
        format_part_name("shard_samples", shard_index),
        _ShardSamples(
            sample_simultaneous_positions(tracks, parameters.sample_time, infer_gaps=True),
            sample_simultaneous_positions(tracks, parameters.sample_time, infer_gaps=False),
            float(known_step_s[steps.simultaneous_fraction > 0].max(initial=0)),
        ),
    )


def plan_daily_partitions(job: BatchJob, shard_count: int) -> None:
    """Store the `DailyPartitionPlan`, deriving the distances if the settings have none."""
    parameters = load_dataset_parameters(job)
    shard_days = [
        job.workspace.load_value(format_part_name("daily_fixes", shard_index))[0]
        for shard_index in range(shard_count)
    ]
    samples: list[_ShardSamples] = [
        job.workspace.load_value(format_part_name("shard_samples", shard_index))
        for shard_index in range(shard_count)
    ]
    if job.settings.distance is None:
        base_distance_m = parameters.base_encounter_distance_m
        noise_m = parameters.object_defaults.values[ObjectSetting.NOISE]
        encounter_distance_m = adjust_distance_for_density(
            np.vstack([shard.encounter_positions for shard in samples]), base_distance_m, noise_m
        )
        adjusted_distance_m = adjust_distance_for_density(
            np.vstack([shard.cooccurrence_positions for shard in samples]), base_distance_m, noise_m
        )
        cooccurrence_distance_m = choose_daily_distance(adjusted_distance_m, base_distance_m)
    else:
        encounter_distance_m = job.settings.distance
        cooccurrence_distance_m = job.settings.distance
    epoch_days = find_unique_values(np.concatenate(shard_days))
    margin_s = max(shard.max_sparse_step_s for shard in samples) / 2 + SPAN_MERGE_TOLERANCE_S
    job.workspace.save_value(
        "days",
        DailyPartitionPlan(
            epoch_days, encounter_distance_m, cooccurrence_distance_m, margin_s, shard_count
        ),
    )


def find_daily_encounters(job: BatchJob, day_index: int) -> None:
    """Write the parts of the tables `daily` and `encounters` for the day `epoch_days[day_index]`.

    An encounter near either midnight is stored for `merge_encounters_across_midnight` instead.
    """
    parameters = load_dataset_parameters(job)
    plan: DailyPartitionPlan = job.workspace.load_value("days")
    epoch_day = int(plan.epoch_days[day_index])
    part_name = str(np.datetime64(epoch_day, "D"))
    continuity = replace(parameters.continuity, infer_gaps=False)
    tracks, steps, object_index = _load_day_tracks(job, parameters, epoch_day, plan.n_shards)

    settings = DailySettings(
        plan.cooccurrence_distance_m, continuity.max_gap, zone_name=job.settings.zone_name
    )
    visits = make_continuous_track_visits(tracks, settings.max_gap)
    daily_rows = compute_daily_rows(tracks, settings, visits, np.array([epoch_day]), continuity)
    id_dtype = tracks.object_ids.dtype
    daily_rows = replace(
        daily_rows,
        object_a=daily_rows.object_a.astype(id_dtype),
        object_b=daily_rows.object_b.astype(id_dtype),
    )
    job.workspace.write_table_part("daily", part_name, [daily_rows.table])

    start_time, end_time = get_day_bounds(epoch_day, settings.time_zone)
    search = SearchTracks(
        tracks.replace_columns(object_ids=object_index), steps, plan.encounter_distance_m
    )
    spans = find_contacts(search.select_period(start_time, end_time)).merge_into_encounters(0)
    spans = spans.select_rows((spans.end >= start_time) & (spans.start <= end_time))
    is_within_day = (spans.start > start_time + plan.midnight_margin_s) & (
        spans.end < end_time - plan.midnight_margin_s
    )
    job.workspace.write_table_part(
        "encounters", part_name, [_to_encounter_table(spans.select_rows(is_within_day), parameters)]
    )
    job.workspace.save_value(
        format_part_name("midnight_spans", day_index), spans.select_rows(~is_within_day)
    )


def merge_encounters_across_midnight(job: BatchJob, day_count: int) -> None:
    """Merge the encounters near midnight, and write them as a part of the table `encounters`."""
    parameters = load_dataset_parameters(job)
    plan: DailyPartitionPlan = job.workspace.load_value("days")
    time_zone = parse_time_zone(job.settings.zone_name)

    def iter_finished_encounters() -> Iterator[Table]:
        """Yield a table for each day, so that only the ongoing encounters stay in memory."""
        ongoing_spans = Spans.merged([])
        for day_index in range(day_count):
            day_spans = job.workspace.load_value(format_part_name("midnight_spans", day_index))
            spans = Spans.merged([ongoing_spans, day_spans])
            _, end_time = get_day_bounds(plan.epoch_days[day_index], time_zone)
            has_ended = spans.end < end_time - plan.midnight_margin_s
            ongoing_spans = spans.select_rows(~has_ended)
            yield _to_encounter_table(spans.select_rows(has_ended), parameters)
        yield _to_encounter_table(ongoing_spans, parameters)

    job.workspace.write_table_part("encounters", "over-midnight", iter_finished_encounters())


def _load_day_tracks(
    job: BatchJob, parameters: DatasetParameters, epoch_day: int, shard_count: int
) -> tuple[Tracks, SearchSteps, IndexArray]:
    """Return the rows that all shards stored for `epoch_day`, and each track's object index."""
    shard_rows = []
    for shard_index in range(shard_count):
        part_name = format_part_name("daily_fixes", shard_index)
        epoch_days, day_offsets = job.workspace.load_value(part_name)
        start = day_offsets[epoch_days.searchsorted(epoch_day)]
        stop = day_offsets[epoch_days.searchsorted(epoch_day, "right")]
        shard_rows.append(np.array(job.workspace.load_rows(part_name)[start:stop]))
    rows = np.concatenate(shard_rows)
    track_offsets = find_run_offsets(rows["object_index"])
    object_index = rows["object_index"][track_offsets[:-1]]
    tracks = Tracks(
        time=rows["time"].copy(),
        x=rows["x"].copy(),
        y=rows["y"].copy(),
        row=np.arange(len(rows)),
        offsets=track_offsets,
        object_ids=parameters.object_ids[object_index],
    )
    return tracks, SearchSteps(*(rows[name].copy() for name in _STEP_COLUMN_NAMES)), object_index


def _to_encounter_table(spans: Spans, parameters: DatasetParameters) -> Table:
    return Table(spans.filter_by_duration(min_duration_s=0).to_columns(parameters.object_ids))
