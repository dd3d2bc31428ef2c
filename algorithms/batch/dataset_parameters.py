"""The steps that remove outliers from each shard, and derive the parameters of the whole dataset.

Defaults are derived from all objects together, so that the results do not depend on the sharding.

A step is a function that `mine_folder` runs as one resumable task. A shard is a subset of the
objects, with all their fixes. Steps exchange data through `job.workspace`, a directory of named
files. Screening is the removal of outlier fixes. A tracking period is a time range in which one
object reported without a long interruption. An `ObjectSetting` is a setting that has a separate
default for each object, and a `PerObjectValue` holds its values. A `StayRule` holds the radius and
the minimum duration that define a stay. A `TripRule` holds the thresholds at which gaps and stays
split a track into trips. `Fault.SECOND_SOURCE` marks a fix that a second device reported under the
same id.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..anomalies.model import estimate_scoring_time
from ..arrays.operations import compute_offsets
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..cleaning.invalid_values import TrackingPeriods
from ..cleaning.screening import screen_tracks, validate_second_source_fraction
from ..data.assembly import Fault
from ..data.per_object import DatasetDefaults, ObjectSetting, PerObjectValue
from ..data.settings import DERIVED
from ..data.tracks import Tracks
from ..encounters.default_distance import (
    compute_base_encounter_distance,
    select_sample_times,
    subsample_fix_indices,
)
from ..errors import TrackMinerError
from ..geometry.geodesy import EARTH
from ..sampling.defaults import (
    FALLBACK_SETTING_NAMES,
    broadcast_to_tracks,
    choose_fallback_objects,
    get_object_defaults,
)
from ..sampling.object_statistics import SamplingStatistics, compute_sampling_statistics
from ..sampling.stationary_gaps import StayThresholds
from ..segmentation.continuity import Continuity
from ..segmentation.stays import StayRule
from ..segmentation.trips import TripRule
from ..timestamps.time_zones import DAY_S, from_wall_clock, parse_time_zone, to_local_day
from .job import BatchJob, FolderSettings, format_part_name
from .sharding import write_rejected_rows

_MAX_TRAINING_FIXES = 5_000_000
"""The approximate maximum size of the default training data for anomaly detection."""
_PARAMETERS_FILE_STEM = "fleet"
"""The name under which `DatasetParameters` is stored. `ownership.py` lists it."""


@dataclass(frozen=True)
class _ShardSummary:
    """The statistics of one shard after outlier removal. Arrays have the shape (n_objects,)."""

    object_ids: LabelArray
    """The objects that have a fix left."""
    sampling_statistics: SamplingStatistics
    """The sampling intervals of each object."""
    object_defaults: dict[ObjectSetting, FloatArray]
    """The default settings of each object, as derived from this shard alone."""
    stay_thresholds: StayThresholds
    """The stay thresholds of each object, as derived from this shard alone."""
    end_time: FloatArray
    """The time of each object's last fix, in Unix seconds."""
    fix_count: int
    """The number of remaining fixes."""
    second_source_count: int
    """The number of fixes that were removed as `Fault.SECOND_SOURCE`."""


@dataclass(frozen=True)
class DatasetParameters:
    """The settings and statistics that are derived from all shards together."""

    object_ids: LabelArray
    """Shape (n_objects,): the objects that have a fix left after outlier removal, sorted."""
    shard_offsets: IndexArray
    """Shape (n_shards + 1,). Shard `i` has the objects `shard_offsets[i]:shard_offsets[i + 1]`."""
    object_defaults: DatasetDefaults
    """The default settings of each object."""
    stay_rule: StayRule
    """The resolved rule for stay detection."""
    trip_rule: TripRule
    """The resolved rule for splitting tracks into trips."""
    continuity: Continuity
    """The limits within which positions are interpolated between fixes, for encounters."""
    sample_time: FloatArray
    """The Unix times at which the spacing of objects is sampled, for the encounter distance."""
    current_time: float
    """The end of the observation period, in Unix seconds."""
    watch_start_time: float
    """The end of the training data for anomaly detection, in Unix seconds."""
    n_fixes: int
    """The number of fixes after outlier removal."""

    @property
    def base_encounter_distance_m(self) -> float:
        """The default encounter distance, before it is adjusted for the density of objects."""
        stay_radius_m = PerObjectValue.from_values(
            ObjectSetting.STAY_RADIUS,
            self.object_ids,
            self.object_defaults.values[ObjectSetting.STAY_RADIUS],
        )
        return compute_base_encounter_distance(float(stay_radius_m), EARTH)


def load_dataset_parameters(job: BatchJob) -> DatasetParameters:
    """Return the parameters that `resolve_dataset_parameters` stored."""
    return job.workspace.load_value(_PARAMETERS_FILE_STEM)


def load_shard_tracks(job: BatchJob, shard_index: int) -> tuple[Tracks, DatasetParameters]:
    """Return a shard's screened tracks, with their dataset-wide defaults, and the parameters."""
    tracks = job.workspace.load_value(format_part_name("tracks", shard_index))
    parameters = load_dataset_parameters(job)
    object_slice = slice(*parameters.shard_offsets[shard_index : shard_index + 2])
    dataset_defaults = parameters.object_defaults.select_objects(object_slice)
    return replace(tracks, dataset_defaults=dataset_defaults), parameters


def detect_outlier_dates(job: BatchJob, shard_count: int) -> None:
    """Store, for each shard, a mask of its tracking periods whose dates are outliers.

    The test needs all shards, because a period is an outlier only if no other object was tracked then.
    """
    shard_periods: list[TrackingPeriods] = [
        job.workspace.load_value(format_part_name("periods", shard_index))
        for shard_index in range(shard_count)
    ]
    object_counts = [periods.object_index.max(initial=-1) + 1 for periods in shard_periods]
    object_offsets = compute_offsets(object_counts)[:-1]
    renumbered_periods = [
        replace(periods, object_index=periods.object_index + object_offset)
        for periods, object_offset in zip(shard_periods, object_offsets, strict=True)
    ]
    is_outlier = TrackingPeriods.concatenate_rows(*renumbered_periods).mark_date_outliers()
    period_offsets = compute_offsets(list(map(len, shard_periods)))
    job.workspace.save_value("dates", np.split(is_outlier, period_offsets[1:-1]))


def screen_shard(job: BatchJob, shard_index: int) -> None:
    """Remove the shard's outliers, write them to the table `rejected`, and store the rest."""
    tracks = screen_tracks(
        job.workspace.load_value(format_part_name("raw_tracks", shard_index)),
        is_outlier_period=job.workspace.load_value("dates")[shard_index],
    )
    write_rejected_rows(job, shard_index, cast(IndexArray, tracks.faults))
    job.workspace.save_value(format_part_name("tracks", shard_index), tracks)
    job.workspace.save_rows(format_part_name("times", shard_index), time=tracks.time)
    job.workspace.save_value(
        format_part_name("summary", shard_index), _summarize_shard(tracks, job.settings)
    )


def _summarize_shard(tracks: Tracks, settings: FolderSettings) -> _ShardSummary:
    object_defaults = get_object_defaults(tracks)
    stay_rule = StayRule(
        radius=settings.stay_radius or DERIVED, duration=settings.stay_duration or DERIVED
    )  # `DERIVED` (None) requests the default.
    stay_rule = stay_rule.resolve_defaults(tracks)
    return _ShardSummary(
        object_ids=tracks.object_ids,
        sampling_statistics=compute_sampling_statistics(tracks),
        object_defaults={setting: object_defaults.get_values(setting) for setting in ObjectSetting},
        stay_thresholds=StayThresholds(
            broadcast_to_tracks(stay_rule.radius, tracks),
            broadcast_to_tracks(stay_rule.duration, tracks),
            broadcast_to_tracks(stay_rule.max_silence, tracks),
        ),
        end_time=tracks.end_time,
        fix_count=tracks.n_fixes,
        second_source_count=int(np.count_nonzero(tracks.faults == Fault.SECOND_SOURCE)),
    )


def resolve_dataset_parameters(job: BatchJob, shard_count: int) -> None:
    """Combine the summaries of all shards into `DatasetParameters`, and store them."""
    summaries: list[_ShardSummary] = [
        job.workspace.load_value(format_part_name("summary", shard_index))
        for shard_index in range(shard_count)
    ]
    fix_offsets = compute_offsets([summary.fix_count for summary in summaries])
    fix_count = int(fix_offsets[-1])
    object_ids = np.concatenate([summary.object_ids for summary in summaries])
    if not len(object_ids):
        raise TrackMinerError(
            "All rows of the files in {path} were rejected as invalid or as outliers. Check that "
            "`time`, `x` and `y` name the right columns.",
            path=job.input_directory,
        )
    validate_second_source_fraction(
        sum(summary.second_source_count for summary in summaries),
        fix_count,
        has_ids=bool(job.workspace.load_value("columns").ids),
    )
    # An object with too few fixes takes some defaults from another, which may be in any shard.
    fallback_object_index, has_enough_fixes = choose_fallback_objects(
        SamplingStatistics.concatenate_rows(*(summary.sampling_statistics for summary in summaries))
    )
    defaults = {}
    for setting in ObjectSetting:
        values = np.concatenate([summary.object_defaults[setting] for summary in summaries])
        defaults[setting] = (
            values[fallback_object_index] if setting in FALLBACK_SETTING_NAMES else values
        )

    def make_per_object_default(setting: ObjectSetting) -> PerObjectValue:
        return PerObjectValue.from_values(setting, object_ids, defaults[setting])

    thresholds = StayThresholds.concatenate_rows(
        *(summary.stay_thresholds for summary in summaries)
    ).select_rows(fallback_object_index)
    stay_rule = StayRule(
        PerObjectValue.from_values(ObjectSetting.STAY_RADIUS, object_ids, thresholds.radius_m),
        PerObjectValue.from_values(
            ObjectSetting.STAY_DURATION, object_ids, thresholds.min_duration_s
        ),
        PerObjectValue.from_values(
            ObjectSetting.MAX_STAY_GAP, object_ids, thresholds.max_stay_gap_s
        ),
        job.settings.stay_method,
    )
    max_gap_s = job.settings.max_gap or make_per_object_default(ObjectSetting.MAX_GAP)
    sampled_fix_times = _sample_fix_times(job, fix_offsets)
    end_times = np.concatenate([summary.end_time for summary in summaries])
    parameters = DatasetParameters(
        object_ids=object_ids,
        shard_offsets=compute_offsets([len(summary.object_ids) for summary in summaries]),
        object_defaults=DatasetDefaults(defaults, has_enough_fixes),
        stay_rule=stay_rule,
        trip_rule=TripRule(max_gap_s, stay_rule),
        continuity=Continuity(max_gap_s, make_per_object_default(ObjectSetting.MAX_SPEED)),
        sample_time=select_sample_times(sampled_fix_times),
        current_time=estimate_scoring_time(end_times),
        watch_start_time=_resolve_watch_start_time(job.settings, sampled_fix_times, fix_count),
        n_fixes=fix_count,
    )
    job.workspace.save_value(_PARAMETERS_FILE_STEM, parameters)


def _sample_fix_times(job: BatchJob, fix_offsets: IndexArray) -> FloatArray:
    """Return the times of an even sample of all fixes. `fix_offsets` delimits each shard's fixes."""
    fix_index = subsample_fix_indices(int(fix_offsets[-1]))
    fix_index_by_shard = np.split(fix_index, fix_index.searchsorted(fix_offsets[1:-1]))
    shard_times = []
    for shard_index, shard_fix_index in enumerate(fix_index_by_shard):
        rows = job.workspace.load_rows(format_part_name("times", shard_index))
        shard_times.append(rows["time"][shard_fix_index - fix_offsets[shard_index]])
    return np.concatenate(shard_times)


def _resolve_watch_start_time(
    settings: FolderSettings, sampled_fix_times: FloatArray, fix_count: int
) -> float:
    """Return `settings.watch_start`, or else the time that leaves the default training data before it.

    That time is rounded down to local midnight, unless this would drop half of the training data.
    """
    if settings.watch_start is not None:
        return settings.watch_start
    time_zone = parse_time_zone(settings.zone_name)
    split_time = np.quantile(sampled_fix_times, min(0.5, _MAX_TRAINING_FIXES / fix_count))
    local_midnight = to_local_day(np.array([split_time]), time_zone) * float(DAY_S)
    (midnight_time,), _ = from_wall_clock(local_midnight, time_zone)
    count_before_midnight = np.count_nonzero(sampled_fix_times < midnight_time)
    count_before_split = np.count_nonzero(sampled_fix_times < split_time)
    has_enough_training_data = 2 * count_before_midnight > count_before_split
    return float(midnight_time if has_enough_training_data else np.round(split_time))
