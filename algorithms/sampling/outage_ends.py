"""The end of an outage: the time at which objects report from its scope again.

A silence is a gap or the time after an object's last fix. The *members* of an outage are the silences
that begin with it, and its *witnesses* are the objects in its scope that still report. An object
*resumes* at its first fix and at each fix after a silence. A *window* is the time within which the
members' next fixes were due.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from .outage_areas import OutageArea
from .reporting_changes import FixPositions
from .silences import Silences

_MIN_RESUMING_FRACTION = 0.25
"""Objects resume together if this fraction of the number of members resume within one onset window."""
_MIN_RESUMPTION_RATIO = 4
"""That is also this many times as many as in the previous window, unlike in a morning's ramp-up."""
_HORIZON_FACTOR = 8
"""The period that is searched for the end of an outage grows by this factor."""


class OutageEnd(NamedTuple):
    """The end of one outage."""

    time: float
    """The Unix time, or infinity if the outage lasts until the end of the data."""
    n_resuming: int
    """The number of objects that resume together at that time, or 0."""


@dataclass(frozen=True)
class OutageEndFinder:
    """The evidence on the ends of the outages of a dataset."""

    silences: Silences
    """The silences that exceed their object's timeout, sorted by start."""
    first_fixes: FixPositions
    """The first fix of each object."""
    sampled_fixes: FixPositions
    """A sample of all fixes."""
    data_end_time: float
    """The Unix time of the last fix of any object."""

    def find_end(
        self, start_time: float, window_s: float, area: OutageArea, is_feed_wide: bool
    ) -> OutageEnd:
        """Return the end of the outage that begins at the Unix time `start_time`.

        An outage of the feed ends when objects resume together. If they do not, it ends at the next
        fix, provided that it had no witnesses. In an area, only a fix among the positions of the
        members proves either, because objects also resume by leaving the area. Failing that, the
        outage ends with its silences.
        """
        is_total = not (
            area.n_witnesses if is_feed_wide else area.mark_interior(area.witness_points).any()
        )
        # The horizon grows, so that the cost is proportional to the duration of the outage.
        horizon_s = _HORIZON_FACTOR * window_s
        while True:
            horizon_s *= _HORIZON_FACTOR
            latest_time = self._find_depletion_time(start_time, horizon_s, area, is_feed_wide)
            if is_total and not is_feed_wide:
                fixes = self._sorted_fixes.select_period(
                    start_time + window_s, start_time + horizon_s
                )
                latest_time = float(
                    fixes.time[area.mark_interior(fixes.point)].min(initial=latest_time)
                )
            stop_time = min(latest_time, start_time + horizon_s)
            resumptions = self._resumptions.select_period(
                start_time + window_s, stop_time + window_s
            )
            time = resumptions.time
            is_interior = np.ones(len(time), dtype=bool)
            if not is_feed_wide:
                is_inside = norm(resumptions.point - area.center) <= area.radius_m
                time = time[is_inside]
                is_interior = area.mark_interior(resumptions.point[is_inside])
            n_resuming = _count_joint_resumptions(time, is_interior, window_s, area)
            is_proof = is_interior & is_total
            # In the feed, a stray fix may precede the joint resumption.
            is_end = ((n_resuming > 0) | (is_proof & (not is_feed_wide))) & (time <= stop_time)
            if is_end.any():
                return OutageEnd(time[is_end][0], n_resuming[is_end][0])
            if np.isfinite(latest_time) or stop_time >= self.data_end_time:
                return OutageEnd(float(time[is_proof].min(initial=latest_time)), 0)

    @cached_property
    def _resumptions(self) -> FixPositions:
        """The first fix of each object and the fix after each gap, sorted by time."""
        gap_ends = FixPositions(self.silences.end_time, self.silences.end_point)
        return gap_ends.concatenate_rows(self.first_fixes).sort_by_time()

    @cached_property
    def _sorted_fixes(self) -> FixPositions:
        """The `sampled_fixes`, sorted by time."""
        return self.sampled_fixes.sort_by_time()

    def _find_depletion_time(
        self, start_time: float, horizon_s: float, area: OutageArea, is_feed_wide: bool
    ) -> float:
        """Return the time at which too few objects of an outage are left silent to resume together.

        They are its members, and the objects that enter its area. The result is inf if that time is
        more than `horizon_s` after `start_time`.
        """
        silences = self.silences
        entry_index = area.member_index[:0]
        if not is_feed_wide:
            rows = slice(
                *silences.start_time.searchsorted([start_time, start_time + horizon_s], "right")
            )
            is_entering = silences.compute_distances_m(rows, area.center) <= area.radius_m
            entry_index = rows.start + np.flatnonzero(is_entering)
        end_time = np.sort(silences.end_time[np.append(area.member_index, entry_index)])
        n_begun = len(area.member_index) + silences.start_time[entry_index].searchsorted(end_time)
        n_silent = n_begun - np.arange(1, len(end_time) + 1)
        # The number of objects in an area fluctuates, so only the last of them ends its outage.
        min_silent_count = _MIN_RESUMING_FRACTION * len(area.member_index) if is_feed_wide else 1
        is_depleted = n_silent < min_silent_count
        return end_time[is_depleted & (end_time <= start_time + horizon_s)].min(initial=np.inf)


def _count_joint_resumptions(
    time: FloatArray, is_interior: BoolArray, window_s: float, area: OutageArea
) -> IndexArray:
    """Return the number of resumptions in the window that starts at each of the ascending `time`.

    It is 0 unless they are many, they begin abruptly, and `is_interior` marks one of them.
    """
    n_members = len(area.member_index)
    min_count = max(2, _MIN_RESUMING_FRACTION * n_members, min(area.n_witnesses + 1, n_members / 2))
    rank = np.arange(len(time))
    stop_rank = time.searchsorted(time + window_s, "right")
    previous_counts = rank - time.searchsorted(time - window_s)
    n_interior = np.append(0, np.cumsum(is_interior))
    is_joint = (n_interior[stop_rank] > n_interior[rank]) & (
        stop_rank - rank >= np.maximum(min_count, _MIN_RESUMPTION_RATIO * previous_counts)
    )
    return (stop_rank - rank) * is_joint
