"""What a daily table records of its input, so that an update can detect a day that is split.

A daily table has a row for each pair of objects that were together on a local day. A day is split
if its fixes arrive in two updates. The edge days are the first and the last day of an input, which
are the ones that may be split. Wall-clock seconds are Unix time plus the local UTC offset.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from ..arrays.types import LabelArray
from ..data.labels import format_label
from ..data.tracks import Tracks
from ..timestamps.time_zones import DAY_S, from_wall_clock, to_local_day


class DayCoverage(NamedTuple):
    """A summary of the input of one local day. It contains no position and no id."""

    day: int
    """The local day, counted from 1 January 1970."""
    first_s: int
    """The time of the first fix, in seconds after the start of the day, rounded up."""
    last_s: int
    """The time of the last fix, in seconds after the start of the day, rounded down."""
    object_hash: int
    """The hash of the object with the most fixes. An input without that object is incomplete."""


def get_day_bounds(day: int, time_zone: tzinfo) -> tuple[float, float]:
    """Return the Unix times at which the local `day` starts and ends in `time_zone`."""
    wall_clock_s = np.array([day, day + 1]) * float(DAY_S)
    start_time, end_time = from_wall_clock(wall_clock_s, time_zone)[0].tolist()
    return start_time, end_time


def hash_object_ids(object_ids: LabelArray) -> list[int]:
    """Return a 16-bit hash of each id, which does not depend on its type."""
    return [zlib.crc32(format_label(label).encode()) & 0xFFFF for label in object_ids.tolist()]


def measure_coverage(tracks: Tracks, day: int, time_zone: tzinfo) -> DayCoverage | None:
    """Return the coverage of `day` by `tracks`, or None if they have no fix on it."""
    start_time, end_time = get_day_bounds(day, time_zone)
    tracks = tracks.select_time_range(start_time, end_time)
    if not len(tracks):
        return None
    has_max_fix_count = tracks.n_fixes_per_track == tracks.n_fixes_per_track.max()
    return DayCoverage(
        day,
        math.ceil(tracks.start_time.min() - start_time),
        math.floor(tracks.end_time.max() - start_time),
        min(hash_object_ids(tracks.object_ids[has_max_fix_count])),
    )


def measure_edge_days(tracks: Tracks, time_zone: tzinfo) -> list[DayCoverage]:
    """Return the coverage of the first and of the last day of `tracks`."""
    if not len(tracks):
        return []
    time_range = np.array([tracks.start_time.min(), tracks.end_time.max()])
    days = to_local_day(time_range, time_zone).tolist()
    return [coverage for day in days if (coverage := measure_coverage(tracks, day, time_zone))]


def select_edge_days(coverages: Iterable[DayCoverage]) -> tuple[DayCoverage, ...]:
    """Return the `coverages` of the first and the last day. For a repeated day, the last is used."""
    coverage_by_day = {coverage.day: coverage for coverage in coverages}
    if not coverage_by_day:
        return ()
    edge_days = sorted({min(coverage_by_day), max(coverage_by_day)})
    return tuple(coverage_by_day[day] for day in edge_days)
