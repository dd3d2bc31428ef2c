"""Clipping tracks to time ranges, with interpolated fixes at the boundaries.

A step is the move from one fix to the next fix of its track, and has the index of its first fix.
`Tracks.row` is the input row of each fix, and is negative for an interpolated fix. Wall-clock
seconds are Unix time plus the local UTC offset.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from ..arrays.intervals import split_intervals
from ..arrays.operations import compute_offsets, concatenate_ranges
from ..arrays.types import FloatArray, IndexArray
from ..progress import iter_slices
from ..timestamps.time_zones import DAY_S, MILLISECOND_S, from_wall_clock, to_local_day
from .track_interpolation import StepLocations
from .tracks import Tracks

_CHUNK_SIZE = 50_000
"""The number of fixes that are interpolated at once, which bounds the temporary arrays."""


class ClippedTracks(NamedTuple):
    """Parts of tracks, and where they came from."""

    tracks: Tracks
    """One track for each part."""
    source_track_index: IndexArray
    """Shape (n_parts,): the index of the track that each part was clipped from."""


def interpolate_tracks(
    tracks: Tracks, fix_index: IndexArray, fraction: FloatArray, offsets: IndexArray
) -> Tracks:
    """Return new tracks through positions that are interpolated linearly between fixes.

    Parameters
    ----------
    tracks : Tracks
        The source tracks.
    fix_index : array of int, of shape (n_new_fixes,)
        The source fix at or before each new fix.
    fraction : array of shape (n_new_fixes,)
        How far along the step after `fix_index` each new fix lies. 0 copies the source fix; any
        other new fix is marked as interpolated by a negative `row`.
    offsets : array of int, of shape (n_new_tracks + 1,)
        The boundaries of the new tracks. Each has the ids of its first source fix.
    """
    time = tracks.time[fix_index]
    x = tracks.x[fix_index]
    y = tracks.y[fix_index]
    row = tracks.row[fix_index]
    source_z = None if tracks.z is None else tracks.fill_missing_heights_m()
    z = None if source_z is None else source_z[fix_index]
    for chunk in iter_slices(len(fix_index), _CHUNK_SIZE):
        new_index = chunk.start + np.flatnonzero(fraction[chunk] > 0)
        step_index = fix_index[new_index]
        step_fraction = fraction[new_index]
        x[new_index], y[new_index] = tracks.space.coordinates(
            tracks.interpolate_points_in_step(step_index, step_fraction)
        )
        time[new_index] += step_fraction * tracks.step_s[step_index]
        row[new_index] = np.minimum(tracks.row[step_index], ~tracks.row[step_index])
        if z is not None and source_z is not None:
            z[new_index] += step_fraction * (source_z[step_index + 1] - source_z[step_index])
    first_fixes = tracks.regroup_fixes(fix_index[offsets[:-1]], np.arange(len(offsets)))
    columns = {**tracks.select_optional_columns(fix_index), "z": z}
    return replace(first_fixes, offsets=offsets, time=time, x=x, y=y, row=row, **columns)


def clip_to_time_ranges(
    tracks: Tracks, track_index: IndexArray, start_time: FloatArray, end_time: FloatArray
) -> ClippedTracks:
    """Return the part of each track in `track_index` from `start_time` to `end_time`.

    The three arrays have shape (n_ranges,), and times are Unix seconds. The first and last fix of a
    part are interpolated. Ranges of 2 ms or less are omitted.
    """
    has_duration = end_time - start_time > 2 * MILLISECOND_S
    track_index = track_index[has_duration]
    first_index, start_fraction = _locate_with_snapping(
        tracks, track_index, start_time[has_duration]
    )
    last_index, end_fraction = _locate_with_snapping(tracks, track_index, end_time[has_duration])
    stop_index = last_index + 1 + (end_fraction > 0)
    offsets = compute_offsets(stop_index - first_index)
    fix_index = concatenate_ranges(first_index, stop_index)
    fix_index[offsets[1:] - 1] = last_index
    fraction = np.zeros(len(fix_index))
    fraction[offsets[1:] - 1] = end_fraction
    fraction[offsets[:-1]] = start_fraction
    parts = interpolate_tracks(tracks, fix_index, fraction, offsets)
    return ClippedTracks(parts.with_step_classes_from(tracks, fix_index), track_index)


def _locate_with_snapping(
    tracks: Tracks, track_index: IndexArray, time: FloatArray
) -> StepLocations:
    """Locate each `time` like `Tracks.locate_in_steps`, but snap it to a fix within 1 ms."""
    fix_index = tracks.find_fix_at_or_before(track_index, time + MILLISECOND_S)
    elapsed_s = time - tracks.time[fix_index]
    fraction = np.where(elapsed_s > MILLISECOND_S, elapsed_s / tracks.step_s[fix_index], 0)
    return StepLocations(fix_index, fraction)


def split_at_midnight(trips: Tracks, time_zone: tzinfo) -> ClippedTracks:
    """Split `trips` at each midnight in `time_zone`.

    The position at midnight ends one part and starts the next, so that no distance is lost.
    """
    start_day = to_local_day(trips.start_time, time_zone)
    end_day = to_local_day(trips.end_time, time_zone)
    following_days = np.unique(concatenate_ranges(start_day, end_day) + 1)
    midnight_times = from_wall_clock(following_days * float(DAY_S), time_zone)[0]
    trip_index, _, start_time, end_time = split_intervals(
        midnight_times, trips.start_time, trips.end_time
    )
    return clip_to_time_ranges(trips, trip_index, start_time, end_time)
