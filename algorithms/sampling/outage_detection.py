"""Deciding which bursts of silences are outages, and when and where each one was.

A silence is a gap or the time after an object's last fix, and a burst is a time at which unusually
many begin. Those are its *members*. A *witness* is an object that still reports just after the
burst. A burst is an outage if its members outnumber the witnesses, in the feed or in one area.

A dataset may be divided into shards of whole objects. `ReportingChanges.from_tracks` and
`OutageSearch.find_witnesses` each read one shard, and their results are then combined.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..progress import check_canceled
from .outage_areas import (
    AREA_MARGIN_FACTOR,
    WITNESS_WEIGHT,
    OutageArea,
    Probe,
    fit_area,
    fit_confining_area,
)
from .outage_ends import OutageEndFinder
from .reporting_changes import FixPositions, ReportingChanges
from .silence_bursts import (
    MIN_AREA_MEMBERS,
    MIN_FEED_MEMBERS,
    SilenceBursts,
    compute_min_area_radii_m,
    find_silence_bursts,
)
from .silences import Silences, find_silence_starts

_MIN_FEED_EVIDENCE = 4
"""The evidence that an outage of the feed needs, in members; see `SilenceBursts.evidence`."""
_MIN_AREA_EVIDENCE = 6
"""The evidence that an outage of an area needs."""
_MIN_ONE_SPOT_EVIDENCE = 8
"""The evidence for members that stop at one spot and do not resume together: they may have left."""
_RESUMPTION_EVIDENCE = 0.5
"""The evidence that each object adds if objects also resume together."""
_SEARCH_RADIUS_FACTOR = 3
"""An area is fitted to the objects within this multiple of the radius of a burst."""
_CORE_RADIUS_FRACTION = 0.5
"""A burst is dismissed if it has too many witnesses within this fraction of its radius."""


@dataclass(frozen=True)
class OutagePeriods(ColumnarData):
    """The time and the area of outages. Each array has one element, or one point, for each."""

    start_time: FloatArray
    """The Unix time of the last fix of the objects that stopped together."""
    end_time: FloatArray
    """The Unix time at which reports resumed, or the end of the data."""
    is_ongoing: BoolArray
    """Whether the outage lasts until the end of the data."""
    is_feed_wide: BoolArray
    """Whether the outage affected the whole feed, and not one area."""
    center: PointArray
    """The center of a sphere around the last positions of the objects that stopped together."""
    radius_m: FloatArray
    """The radius of that sphere."""
    stopped_fraction: FloatArray
    """The fraction of the reporting objects, in the feed or in the area, that stopped together."""


@dataclass(frozen=True)
class Witnesses(ColumnarData):
    """The objects that report in each probe, which is a short period after one or more bursts."""

    probe_index: IndexArray
    """Shape (n_rows,): the probe."""
    point: PointArray
    """Shape (n_rows, 3): the position of the object's first fix in the probe."""


class _Outage(NamedTuple):
    """One row of `OutagePeriods`, and its members."""

    start_time: float
    end_time: float
    """Infinite if the outage is ongoing."""
    is_feed_wide: bool
    area: OutageArea


@dataclass(frozen=True)
class OutageSearch:
    """The bursts of a whole dataset, and the probes that decide whether they are outages."""

    silences: Silences
    """The silences that exceed their object's timeout, sorted by start."""
    first_fixes: FixPositions
    """The first fix of each object."""
    sampled_fixes: FixPositions
    """A sample of all fixes."""
    data_end_time: float
    """The Unix time of the last fix of any object."""
    bursts: SilenceBursts
    """The bursts in `silences`."""
    probe_bounds: FloatArray
    """Shape (n_probes, 2): the Unix start and end of each probe, sorted by start."""
    burst_probe_index: IndexArray
    """Shape (n_bursts,): the probe that follows each burst."""

    @classmethod
    def from_changes(cls, shard_changes: Sequence[ReportingChanges]) -> OutageSearch:
        """Find the bursts in the changes of all shards."""
        silences = Silences.concatenate_rows(*(changes.silences for changes in shard_changes))
        data_end_time = max(changes.end_time for changes in shard_changes)
        silence_index = np.flatnonzero(
            data_end_time - silences.start_time > silences.start_timeout_s
        )
        silences = silences.select_rows(
            silence_index[np.argsort(silences.start_time[silence_index], kind="stable")]
        )
        bursts = find_silence_bursts(silences)
        max_evidence = bursts.evidence + _RESUMPTION_EVIDENCE * bursts.n_members
        bursts = bursts.select_rows(bursts.is_feed_wide | (max_evidence >= _MIN_AREA_EVIDENCE))
        # Rounding to a quarter to a half of the window lets simultaneous bursts share a probe.
        resolution_s = 2 ** np.floor(np.log2(bursts.window_s / 2))
        probe_start = np.ceil(silences.start_time[bursts.silence_index] / resolution_s)
        probe_end = probe_start + np.round(bursts.window_s / resolution_s)
        probe_bounds, burst_probe_index = np.unique(
            np.column_stack([probe_start, probe_end]) * resolution_s[:, None],
            axis=0,
            return_inverse=True,
        )
        return cls(
            silences,
            FixPositions.concatenate_rows(*(changes.first_fixes for changes in shard_changes)),
            FixPositions.concatenate_rows(*(changes.sampled_fixes for changes in shard_changes)),
            data_end_time,
            bursts,
            probe_bounds,
            burst_probe_index.ravel(),
        )

    def find_witnesses(self, tracks: Tracks) -> Witnesses:
        """Return the objects of `tracks`, which may be one shard, that have a fix in each probe."""
        probe_start, probe_end = self.probe_bounds.T
        if not len(probe_start):
            return Witnesses(np.zeros(0, dtype=np.int64), np.zeros((0, 3)))
        # Only the periods between silences are paired with probes, so absent objects cost nothing.
        last_index = find_silence_starts(tracks)
        first_index = np.append(0, last_index + 1)[:-1]
        range_start = np.maximum.accumulate(probe_end).searchsorted(tracks.time[first_index])
        range_stop = np.maximum(probe_start.searchsorted(tracks.time[last_index]), range_start)
        probe_index = concatenate_ranges(range_start, range_stop)
        period_index = compute_group_index(compute_offsets(range_stop - range_start))
        track_index = tracks.find_track_index(first_index)[period_index]
        fix_index = tracks.find_fix_at_or_before(track_index, probe_start[probe_index])
        fix_index += tracks.time[fix_index] <= probe_start[probe_index]
        is_witness = (fix_index >= first_index[period_index]) & (
            tracks.time[fix_index] <= probe_end[probe_index]
        )
        return Witnesses(probe_index[is_witness], tracks.points[fix_index[is_witness]])

    def confirm_outages(self, shard_witnesses: Sequence[Witnesses]) -> OutagePeriods:
        """Return the bursts that are outages, sorted by start, given the witnesses of all shards."""
        witnesses = Witnesses.concatenate_rows(*shard_witnesses)
        witnesses = witnesses.select_rows(np.argsort(witnesses.probe_index, kind="stable"))
        probe_offsets = witnesses.probe_index.searchsorted(np.arange(len(self.probe_bounds) + 1))
        probes = [Probe(points) for points in np.split(witnesses.point, probe_offsets[1:-1])]
        outages = []
        is_unassigned = np.ones(len(self.silences), dtype=bool)
        # A burst in one cell recurs in cells of other sizes, and is evaluated only once.
        is_pending = is_unassigned.copy()
        for burst_index, silence_index in enumerate(self.bursts.silence_index.tolist()):
            check_canceled(len(is_pending))
            probe = probes[self.burst_probe_index[burst_index]]
            if not is_pending[silence_index] or not self._has_few_witnesses(burst_index, probe):
                continue
            is_pending[silence_index] = self.bursts.is_feed_wide[burst_index]
            member_index = self._find_members(self.silences.start_time[silence_index])
            member_index = member_index[is_unassigned[member_index]]
            if outage := self._evaluate_burst(burst_index, member_index, probe):
                outages.append(outage)
                distance_m = norm(self.silences.start_point[member_index] - outage.area.center)
                member_index = member_index[distance_m <= AREA_MARGIN_FACTOR * outage.area.radius_m]
                is_unassigned[member_index] = is_pending[member_index] = False
        outages.sort(key=lambda outage: outage.start_time)
        end_time = np.array([outage.end_time for outage in outages])
        areas = [outage.area for outage in outages]
        n_members = np.array([len(area.member_index) for area in areas])
        return OutagePeriods(
            start_time=np.array([outage.start_time for outage in outages]),
            end_time=np.minimum(end_time, self.data_end_time),
            is_ongoing=np.isinf(end_time),
            is_feed_wide=np.array([outage.is_feed_wide for outage in outages], dtype=bool),
            center=np.reshape([area.center for area in areas], (-1, 3)),
            radius_m=np.array([area.radius_m for area in areas]),
            stopped_fraction=n_members / (n_members + [area.n_witnesses for area in areas]),
        )

    @cached_property
    def _running_max_onset_time(self) -> FloatArray:
        """Shape (n_silences,): the latest end of an onset window, up to each silence."""
        return np.maximum.accumulate(self.silences.start_time + self.silences.onset_window_s)

    @cached_property
    def _end_finder(self) -> OutageEndFinder:
        return OutageEndFinder(
            self.silences, self.first_fixes, self.sampled_fixes, self.data_end_time
        )

    def _has_few_witnesses(self, burst_index: int, probe: Probe) -> bool:
        """Return whether the members of a burst may be the majority. This quick test dismisses most."""
        bursts = self.bursts
        n_members = bursts.n_members[burst_index]
        if n_members > len(probe.points):
            return True
        core_radius_m = _CORE_RADIUS_FRACTION * bursts.radius_m[burst_index]
        core_points = probe.find_within(bursts.center[burst_index], core_radius_m)
        return bool(n_members > WITNESS_WEIGHT * len(core_points))

    def _find_members(self, time: float) -> IndexArray:
        """Return the indices of the silences whose onset window contains the Unix `time`."""
        silences = self.silences
        silence_index = np.arange(
            self._running_max_onset_time.searchsorted(time),
            silences.start_time.searchsorted(time, "right"),
        )
        onset_time = silences.start_time[silence_index] + silences.onset_window_s[silence_index]
        return silence_index[onset_time >= time]

    def _evaluate_burst(
        self, burst_index: int, member_index: IndexArray, probe: Probe
    ) -> _Outage | None:
        """Return the outage that a burst is, if any. `member_index` has its members in all cells."""
        silences = self.silences
        points = silences.start_point[member_index]
        has_feed_majority = len(member_index) > len(probe.points)
        if has_feed_majority:
            area = fit_confining_area(member_index, points, probe.points)
        else:
            area = self._find_local_area(burst_index, member_index, probe)
        is_feed_wide = area is None
        if area is None:
            if not has_feed_majority:
                return None
            center = points.mean(axis=0)
            area = OutageArea(
                center, float(norm(points - center).max()), member_index, points, probe.points
            )
        min_radii_m = compute_min_area_radii_m(silences.select_rows(area.member_index))
        is_one_spot = area.radius_m <= np.median(min_radii_m)
        if is_one_spot and not is_feed_wide:
            return None

        is_feed_burst = has_feed_majority and self.bursts.is_feed_wide[burst_index]
        min_evidence = _MIN_FEED_EVIDENCE if is_feed_burst else _MIN_AREA_EVIDENCE
        evidence = min(self.bursts.evidence[burst_index], len(area.member_index))
        if evidence + _RESUMPTION_EVIDENCE * len(area.member_index) < min_evidence:
            return None
        start_time = float(silences.start_time[area.member_index].max())
        end_time, n_resuming = self._end_finder.find_end(
            start_time, self.bursts.window_s[burst_index], area, is_feed_wide
        )
        if is_one_spot and n_resuming < MIN_FEED_MEMBERS:
            min_evidence = _MIN_ONE_SPOT_EVIDENCE
        if evidence + _RESUMPTION_EVIDENCE * n_resuming < min_evidence:
            return None
        return _Outage(start_time, end_time, is_feed_wide, area)

    def _find_local_area(
        self, burst_index: int, member_index: IndexArray, probe: Probe
    ) -> OutageArea | None:
        """Return the area near a burst in which members outnumber witnesses, if there is one."""
        center = self.bursts.center[burst_index]
        search_radius_m = _SEARCH_RADIUS_FACTOR * self.bursts.radius_m[burst_index]
        points = self.silences.start_point[member_index]
        is_near = norm(points - center) <= search_radius_m
        if np.count_nonzero(is_near) < MIN_AREA_MEMBERS:
            return None
        witness_points = probe.find_within(center, search_radius_m)
        area = fit_area(member_index[is_near], points[is_near], witness_points)
        has_majority = len(area.member_index) >= max(MIN_AREA_MEMBERS, area.n_witnesses + 1)
        return area if has_majority else None
