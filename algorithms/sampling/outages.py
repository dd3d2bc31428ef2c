"""Outages: periods in which most objects that were reporting stopped together.

An outage affects the whole feed or one area. A silence is a gap, or the *trailing* time after an
object's last fix, and has the index of the fix before it. An outage *affects* the silences that it
began, and *explains* those that it also accounts for in full. An object's timeout is the longest
time between two fixes that does not suggest a failure.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.types import BoolArray, IndexArray, PointArray
from ..data.tracks import Tracks
from .outage_areas import AREA_MARGIN_FACTOR
from .outage_detection import OutagePeriods, OutageSearch, Witnesses
from .reporting_changes import ReportingChanges
from .silences import Silences, compute_silence_timeouts_s, find_silence_starts

_MAX_DELAY_FRACTION = 0.1
"""An object may resume later than the outage ends by its timeout, or this fraction of the outage."""
_MAX_SPEED_FACTOR = 1.25
"""During an outage, an object is assumed to move at up to this multiple of its last speed."""
_MIN_EXIT_COUNT = 3
"""Objects ordinarily leave the data in a region in which this many other tracks end."""


@dataclass(frozen=True)
class AffectedSilences(ColumnarData):
    """Pairs of an outage and a silence that it affects. Each array has shape (n_pairs,)."""

    outage_index: IndexArray
    """The outage."""
    fix_index: IndexArray
    """The fix before the silence. It is the last of its track if the silence is trailing."""
    is_explained: BoolArray
    """Whether the outage explains the silence."""


@dataclass(frozen=True)
class Outages:
    """The outages of a dataset. They apply to its tracks, and to any shard of whole objects."""

    periods: OutagePeriods
    """The time and the area of each outage, sorted by start."""
    exit_points: PointArray
    """Shape (n_exits, 3): the last positions of the objects that left the data outside outages."""

    @classmethod
    def from_search(cls, search: OutageSearch, shard_witnesses: Sequence[Witnesses]) -> Outages:
        """Complete `search` with the result of its `find_witnesses` for each shard."""
        periods = search.confirm_outages(shard_witnesses)
        exits = search.silences.select_rows(np.isinf(search.silences.end_time))
        is_exit = np.full(len(exits), bool(len(periods)))
        is_exit[_find_affected_pairs(periods, exits)[1]] = False
        return cls(periods, exits.start_point[is_exit])

    def __len__(self) -> int:
        return len(self.periods)

    def find_affected_silences(self, tracks: Tracks) -> AffectedSilences:
        """Return the silences of `tracks` that each outage affects, and whether it explains them.

        A silence is explained if it ends soon after the outage or earlier, or if both are ongoing.
        A trailing silence is also explained if the object could have left the data meanwhile, at a
        location where others do.
        """
        periods = self.periods
        if not len(periods):
            no_index = np.zeros(0, dtype=np.int64)
            return AffectedSilences(no_index, no_index, np.zeros(0, dtype=bool))
        fix_index = find_silence_starts(tracks)
        timeout_s = compute_silence_timeouts_s(tracks, fix_index)
        silences = Silences.from_fixes(tracks, fix_index, timeout_s)
        outage_index, silence_index = _find_affected_pairs(periods, silences)
        periods = periods.select_rows(outage_index)
        silences = silences.select_rows(silence_index)
        max_delay_s = np.maximum(
            silences.end_timeout_s, _MAX_DELAY_FRACTION * (periods.end_time - periods.start_time)
        )
        is_explained = periods.is_ongoing | (silences.end_time <= periods.end_time + max_delay_s)
        is_missing = ~is_explained & np.isinf(silences.end_time)
        if is_missing.any():
            from scipy.spatial import cKDTree

            range_m = (
                _MAX_SPEED_FACTOR * silences.speed_mps * (periods.end_time - silences.start_time)
            )
            exit_distance_m, _ = cKDTree(self.exit_points).query(
                silences.start_point[is_missing], [_MIN_EXIT_COUNT]
            )
            is_explained[is_missing] = exit_distance_m[:, 0] <= range_m[is_missing]
        return AffectedSilences(outage_index, fix_index[silence_index], is_explained)

    def mark_explained_silences(self, tracks: Tracks) -> BoolArray:
        """Return, for each fix of `tracks`, whether an outage explains the silence after it."""
        affected = self.find_affected_silences(tracks)
        is_explained = np.zeros(tracks.n_fixes, dtype=bool)
        is_explained[affected.fix_index[affected.is_explained]] = True
        return is_explained


def find_outages(tracks: Tracks) -> Outages:
    """Find the periods in which most of the reporting objects stopped together.

    An outage of the feed needs at least three objects, and one of an area at least four. It must
    last longer than their timeouts, so the time between two satellite passes is not an outage.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> ids, minutes = np.meshgrid([1, 2, 3], np.r_[0:30, 75:100])
    >>> ids, minutes = ids.ravel(), minutes.ravel()
    >>> tracks = make_tracks(ids, 60 * minutes, minutes / 200, ids / 10)
    >>> outages = find_outages(tracks)
    >>> outages.periods.start_time.tolist(), outages.periods.end_time.tolist()
    ([1740.0], [4500.0])
    >>> outages.find_affected_silences(tracks).fix_index.tolist()
    [29, 84, 139]
    """
    if not tracks.is_timed:
        tracks = tracks.select(np.zeros(len(tracks), dtype=bool))
    search = OutageSearch.from_changes([ReportingChanges.from_tracks(tracks)])
    return Outages.from_search(search, [search.find_witnesses(tracks)])


def _find_affected_pairs(
    periods: OutagePeriods, silences: Silences
) -> tuple[IndexArray, IndexArray]:
    """Return the outage index and the silence index of each pair in which one affects the other.

    A silence is affected if the outage starts within the object's timeout. An outage of an area
    also affects the objects that enter it later, and one of the feed the later silences that end
    with it, which follow a stray fix.
    """
    order = np.argsort(silences.start_time, kind="stable")
    start_time = silences.start_time[order]
    timeout_time = np.minimum(silences.start_time + silences.start_timeout_s, silences.end_time)
    timeout_time = timeout_time[order]
    range_start = np.maximum.accumulate(timeout_time).searchsorted(periods.start_time, "right")
    range_stop = start_time.searchsorted(
        np.where(periods.is_feed_wide & periods.is_ongoing, periods.start_time, periods.end_time),
        "right",
    )
    silence_indices = []
    for outage_index, rows in enumerate(map(slice, range_start, range_stop)):
        is_affected = timeout_time[rows] > periods.start_time[outage_index]
        is_affected &= start_time[rows] < periods.end_time[outage_index]
        silence_index = order[rows][is_affected]
        if periods.is_feed_wide[outage_index]:
            is_member = silences.start_time[silence_index] <= periods.start_time[outage_index]
            delay_s = silences.end_time[silence_index] - periods.end_time[outage_index]
            is_simultaneous = (delay_s >= 0) & (delay_s <= silences.end_timeout_s[silence_index])
            silence_index = silence_index[is_member | is_simultaneous]
        else:
            distance_m = silences.compute_distances_m(silence_index, periods.center[outage_index])
            silence_index = silence_index[
                distance_m <= AREA_MARGIN_FACTOR * periods.radius_m[outage_index]
            ]
        silence_indices.append(silence_index)
    pair_counts = np.array(list(map(len, silence_indices)), dtype=np.int64)
    return (
        np.repeat(np.arange(len(periods)), pair_counts),
        np.concatenate([order[:0], *silence_indices]),
    )
