"""The steps for stays, trips and places. Only the clustering of stays into places spans all shards.

A step is a function that `mine_folder` runs as one resumable task. A shard is a subset of the
objects, with all their fixes. Steps exchange data through `job.workspace`, a directory of named
files. A part is one of the Parquet files that make up a result table. A stay is a period in which
an object remains within a small radius, a place is a cluster of stays, and a trip is the travel
between stays or gaps. A `PlaceGrouping` holds the method and the size with which stays are
clustered into places. `Visits` has a row for each period that an object spent at a place. A place's
id is its index plus 1.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import compute_offsets
from ..arrays.types import IndexArray
from ..data.visits import Visits
from ..geometry.geodesy import EARTH
from ..places.detection import PlaceGrouping, StaysAtPlaces, VisitedPlaces, convert_stays_to_visits
from ..places.place_sets import StayPoints
from ..places.trip_building import TripResult, assign_trip_ends_to_places, extract_trip_paths
from ..progress import discard_progress
from ..segmentation.stays import Stays, find_stays
from ..segmentation.trips import find_trip_ranges
from .dataset_parameters import DatasetParameters, load_dataset_parameters, load_shard_tracks
from .job import BatchJob, format_part_name


@dataclass(frozen=True)
class _ShardSegments:
    """The stays and trips of one shard, before places are known."""

    stays: Stays
    """The fix ranges of the stays."""
    stay_points: StayPoints
    """The stays as input for place detection, with object indices into the whole dataset."""
    visits: Visits
    """The stays as rows of the table `stays`, with a placeholder as their place."""
    trip_start_index: IndexArray
    """Shape (n_trips,): the first fix of each trip."""
    trip_stop_index: IndexArray
    """Shape (n_trips,): the index after the last fix of each trip."""


def _make_place_grouping(parameters: DatasetParameters) -> PlaceGrouping:
    return PlaceGrouping.from_settings(method="auto", place_size=None, rule=parameters.stay_rule)


def segment_shard(job: BatchJob, shard_index: int) -> None:
    """Detect the stays and trips of one shard, and store them."""
    tracks, parameters = load_shard_tracks(job, shard_index)
    stays = find_stays(tracks, parameters.stay_rule)
    stay_points = _make_place_grouping(parameters).make_stay_points(
        tracks, stays, parameters.stay_rule
    )
    placeholder_place_index = np.zeros(len(stays), dtype=np.int64)
    visits = convert_stays_to_visits(tracks, stays, stay_points, placeholder_place_index)
    stay_points = replace(
        stay_points, object_index=stay_points.object_index + parameters.shard_offsets[shard_index]
    )
    trip_start_index, trip_stop_index = find_trip_ranges(tracks, parameters.trip_rule, stays)
    job.workspace.save_value(
        format_part_name("segments", shard_index),
        _ShardSegments(stays, stay_points, visits, trip_start_index, trip_stop_index),
    )


def group_stays_into_places(job: BatchJob, shard_count: int) -> None:
    """Cluster the stays of all shards into places, and write the table `places`.

    For each shard, store the place of each of its stays and the number of trips in earlier shards.
    """
    shard_stay_points = []
    shard_visits = []
    trip_counts = []
    for shard_index in range(shard_count):
        segments = _load_segments(job, shard_index)
        shard_stay_points.append(segments.stay_points)
        shard_visits.append(segments.visits)
        trip_counts.append(len(segments.trip_start_index))
    place_set, place_index = _make_place_grouping(load_dataset_parameters(job)).cluster_stays(
        StayPoints.concatenate_rows(*shard_stay_points), EARTH, discard_progress
    )
    visits = replace(Visits.concatenate_visits(*shard_visits), place_ids=place_index + 1)
    job.workspace.write_table_part("places", "all", [VisitedPlaces(place_set, visits).table])
    stay_offsets = compute_offsets(list(map(len, shard_stay_points)))
    place_index_by_shard = np.split(place_index, stay_offsets[1:-1])
    for shard_index, trip_offset in enumerate(compute_offsets(trip_counts)[:-1].tolist()):
        job.workspace.save_value(
            format_part_name("stay_places", shard_index),
            (place_index_by_shard[shard_index], trip_offset),
        )
    job.workspace.save_value("places", place_set)


def write_shard_stays_and_trips(job: BatchJob, shard_index: int) -> None:
    """Write the shard's parts of the tables `stays` and `trips`, with dataset-wide ids."""
    tracks, parameters = load_shard_tracks(job, shard_index)
    segments = _load_segments(job, shard_index)
    place_index, trip_offset = job.workspace.load_value(
        format_part_name("stay_places", shard_index)
    )
    visits = replace(segments.visits, place_ids=place_index + 1)
    stays_at_places = StaysAtPlaces(
        segments.stays,
        visits,
        VisitedPlaces(job.workspace.load_value("places"), visits),
        parameters.stay_rule,
        _make_place_grouping(parameters),
    )
    end_fix_index = np.append(segments.trip_start_index, segments.trip_stop_index - 1)
    # A trip end outside all places stays without one, since no shard may add places.
    is_explicit_endpoint = np.zeros(len(end_fix_index), dtype=bool)
    place_set, end_place_index = assign_trip_ends_to_places(
        tracks, end_fix_index, is_explicit_endpoint, stays_at_places
    )
    origin_index, destination_index = np.split(end_place_index, 2)
    trips = extract_trip_paths(tracks, segments.trip_start_index, segments.trip_stop_index)
    trips = trips.with_trip_ids(trip_offset + 1 + np.arange(len(segments.trip_start_index)))
    part_name = format_part_name("objects", shard_index)
    job.workspace.write_table_part("stays", part_name, [visits.table])
    job.workspace.write_table_part(
        "trips",
        part_name,
        [
            TripResult(
                trips,
                origin_index,
                destination_index,
                value=None,
                value_row_index=None,
                place_set=place_set,
                rule=parameters.trip_rule,
            ).table
        ],
    )


def _load_segments(job: BatchJob, shard_index: int) -> _ShardSegments:
    return job.workspace.load_value(format_part_name("segments", shard_index))
