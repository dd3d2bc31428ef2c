"""The steps that find the outages of the whole dataset, which no single shard can reveal."""

from __future__ import annotations

from ..sampling.outage_detection import OutageSearch
from ..sampling.outages import Outages
from ..sampling.reporting_changes import ReportingChanges
from .dataset_parameters import load_shard_tracks
from .job import BatchJob, format_part_name

_SEARCH_FILE_STEM = "bursts"
"""The name under which the `OutageSearch` is stored. `ownership.py` lists it."""
_OUTAGES_FILE_STEM = "outages"
"""The name under which the `Outages` are stored. `ownership.py` lists it."""


def save_shard_changes(job: BatchJob, shard_index: int) -> None:
    """Store the times and positions at which the shard's objects stop and start reporting."""
    tracks, _ = load_shard_tracks(job, shard_index)
    job.workspace.save_value(
        format_part_name("changes", shard_index), ReportingChanges.from_tracks(tracks)
    )


def plan_outage_search(job: BatchJob, shard_count: int) -> None:
    """Store the times at which many objects of any shards stop reporting together."""
    shard_changes = [
        job.workspace.load_value(format_part_name("changes", shard_index))
        for shard_index in range(shard_count)
    ]
    job.workspace.save_value(_SEARCH_FILE_STEM, OutageSearch.from_changes(shard_changes))


def save_shard_witnesses(job: BatchJob, shard_index: int) -> None:
    """Store the positions of the shard's objects that still report at those times."""
    tracks, _ = load_shard_tracks(job, shard_index)
    search: OutageSearch = job.workspace.load_value(_SEARCH_FILE_STEM)
    job.workspace.save_value(
        format_part_name("witnesses", shard_index), search.find_witnesses(tracks)
    )


def confirm_outages(job: BatchJob, shard_count: int) -> None:
    """Decide from the witnesses of all shards which of those times are outages, and store them."""
    shard_witnesses = [
        job.workspace.load_value(format_part_name("witnesses", shard_index))
        for shard_index in range(shard_count)
    ]
    outages = Outages.from_search(job.workspace.load_value(_SEARCH_FILE_STEM), shard_witnesses)
    job.workspace.save_value(_OUTAGES_FILE_STEM, outages)


def load_outages(job: BatchJob) -> Outages:
    """Return the outages that `confirm_outages` stored."""
    return job.workspace.load_value(_OUTAGES_FILE_STEM)
