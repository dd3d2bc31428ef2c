"""The dwell time of each object at each of its places in each period, for the routine method `auto`.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. An observation is the weight of one object at one place in one period. Its weight is
seconds of dwell time. A recency weight is a weight times the number of its day in the object's
record, so that later days count more. A location is a place that belongs to one object. A
stationary gap is a long time without fixes that starts and ends at the same place. Recent positions
are each object's median position in each period. A block is a subset of whole objects, which one
thread processes. Wall-clock seconds are Unix time plus the local UTC offset. `NO_PLACE_INDEX` (-1)
stands for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays.operations import compute_offsets, find_run_offsets
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.blocks import ObjectBlock, map_object_blocks
from ...data.tracks import Tracks
from ...geometry.grid import SquareGrid
from ...progress import ProgressCallback
from ...sampling.defaults import get_object_defaults
from ...timestamps.time_zones import DAY_S, to_wall_clock
from .frequent_locations import (
    CELLS_PER_PLACE_WIDTH,
    assign_frequent_locations,
    classify_dwell_steps,
    compute_dwell_time,
    find_frequent_locations,
)
from .roaming import compute_recent_positions
from .routine import NO_PLACE_INDEX, FrequentLocations, Observations, RecentPositions, Routine


@dataclass(frozen=True)
class PlaceDwellTimes:
    """The dwell times and the new places that some tracks add to a routine."""

    observations: Observations
    """The dwell times in seconds, by object, period and place."""
    is_observed: BoolArray
    """Shape (n_observations,): false for dwell time that was inferred from a stationary gap."""
    new_place_centers: PointArray
    """Shape (n_new_places, 3): the new places, whose indices continue after the routine's places."""
    recent_positions: RecentPositions
    """The median position of each object in each period in which it was observed."""


def compute_place_dwell_times(
    routine: Routine,
    tracks: Tracks,
    track_object_index: IndexArray,
    first_time: FloatArray,
    progress: ProgressCallback,
) -> PlaceDwellTimes:
    """Detect new places in `tracks`, and return the dwell time at existing and new places.

    Parameters
    ----------
    routine : Routine
        Supplies the settings and the existing places.
    tracks : Tracks
        One track per object.
    track_object_index : array of shape (n_tracks,)
        The index of each track's object in `routine.object_ids`.
    first_time : array of shape (n_objects,)
        The Unix time at which each object's record starts, from which its days are numbered.
    progress : callable
        Receives the completed fraction.
    """
    settings = routine.settings
    place_size_m = settings.place_size
    n_existing_places = len(routine.place_centers)
    grid = SquareGrid.from_points(tracks.points, place_size_m / CELLS_PER_PLACE_WIDTH, tracks.space)
    interval_s = get_object_defaults(tracks).interval_s[tracks.object_index]
    step_classes = classify_dwell_steps(tracks, settings)
    first_wall_time = to_wall_clock(first_time, settings.zone)
    routine_place_index, routine_locations = routine.get_frequent_locations()

    def compute_block_dwell_times(block: ObjectBlock) -> PlaceDwellTimes:
        dwell_time = compute_dwell_time(
            block.tracks, settings, interval_s[block.track_slice], step_classes[block.fix_slice]
        )
        block_object_index = track_object_index[block.track_slice]
        object_index = block_object_index[block.tracks.track[dwell_time.fix_index]]
        points = block.tracks.points.take(dwell_time.fix_index, axis=0)
        is_in_block = np.isin(routine_locations.object_index, block_object_index)
        existing_locations = FrequentLocations(
            routine_locations.object_index[is_in_block], routine_locations.center[is_in_block]
        )
        new_locations = find_frequent_locations(
            block.tracks, object_index, points, dwell_time, grid, existing_locations, block.progress
        )
        locations = FrequentLocations(
            np.append(existing_locations.object_index, new_locations.object_index),
            np.vstack([existing_locations.center, new_locations.center]),
        )
        new_place_index = n_existing_places + np.arange(len(new_locations.center))
        # The last element maps the location index -1 to `NO_PLACE_INDEX`.
        place_index_by_location = np.concatenate(
            [routine_place_index[is_in_block], new_place_index, [NO_PLACE_INDEX]]
        )
        place_index = place_index_by_location[
            assign_frequent_locations(object_index, points, locations, place_size_m)
        ]

        is_observed = dwell_time.is_observed
        run_starts = find_run_offsets(
            object_index, dwell_time.period_index, place_index, is_observed
        )[:-1]
        run_object_index = object_index[run_starts]
        run_period_index = dwell_time.period_index[run_starts]
        duration_s = np.add.reduceat(dwell_time.duration_s, run_starts)
        # A day is weighted by its number in the object's record. Unlike a weight that decays with age,
        # this needs no recomputation of earlier days when later ones are added.
        elapsed_s = (
            settings.slots.get_period_start_time(run_period_index)
            - first_wall_time[run_object_index]
        )
        day_number = np.maximum(elapsed_s, 0) / DAY_S + 1
        observations = Observations(
            object_index=run_object_index,
            period_index=run_period_index,
            place_index=place_index[run_starts],
            weight=duration_s,
            recency_weight=duration_s * day_number,
        )
        recent_positions = compute_recent_positions(
            object_index[is_observed],
            dwell_time.period_index[is_observed],
            points[is_observed],
            tracks.space,
        )
        return PlaceDwellTimes(
            observations, is_observed[run_starts], new_locations.center, recent_positions
        )

    block_results = map_object_blocks(tracks, compute_block_dwell_times, progress)
    # Every block numbers its new places from `n_existing_places`, so shift them past those of earlier blocks.
    place_offsets = compute_offsets([len(result.new_place_centers) for result in block_results])
    block_observations = []
    for result, place_offset in zip(block_results, place_offsets[:-1], strict=True):
        block_place_index = result.observations.place_index
        is_new_place = block_place_index >= n_existing_places
        block_observations.append(
            replace(
                result.observations, place_index=block_place_index + place_offset * is_new_place
            )
        )
    return PlaceDwellTimes(
        Observations.concatenate_rows(*block_observations),
        np.concatenate([result.is_observed for result in block_results]),
        np.vstack([result.new_place_centers for result in block_results]),
        RecentPositions.concatenate_rows(*(result.recent_positions for result in block_results)),
    )
