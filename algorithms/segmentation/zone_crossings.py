"""Intersection of tracks with zones: point-in-polygon tests, edge crossings and visit intervals.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.intervals import compute_interval_union
from ..arrays.operations import enumerate_within_runs
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks, build_tracks_from_points
from ..data.zone_edges import intersect_segments_with_edges
from ..data.zones import Zones, find_containing_polygons
from ..geometry.geodesy import Space, is_on_earth
from ..progress import ProgressCallback, check_canceled, create_subprogress, discard_progress
from ..timestamps.time_zones import MILLISECOND_S

_RELATIVE_PERTURBATION = np.array([1.2345e-12, 2.7183e-12])
"""The shift in x and y, relative to the coordinates' magnitude, that keeps fixes off exact edges."""


class EdgeCrossings(NamedTuple):
    """The crossings of tracks with the edges of zones or gates."""

    fix_index: IndexArray
    """Shape (n_crossings,): the fix before the crossing."""
    step_fraction: FloatArray
    """Shape (n_crossings,): the fraction of the way from that fix to the next."""
    zone_index: IndexArray
    """Shape (n_crossings,): the zone, as an index into `Zones.names`."""
    edge_vector: FloatArray
    """Shape (n_crossings, 2): the vector from the start of the crossed edge to its end."""


class ZoneIntervals(NamedTuple):
    """The time intervals that tracks spend in zones, sorted by track, entry time and zone."""

    track_index: IndexArray
    """Shape (n_intervals,): the track."""
    zone_index: IndexArray
    """Shape (n_intervals,): the zone, as an index into `Zones.names`."""
    entry_time: FloatArray
    """Shape (n_intervals,): the Unix time at which the interval starts."""
    exit_time: FloatArray
    """Shape (n_intervals,): the Unix time at which it ends."""

    def select(self, selection: IndexArray | BoolArray) -> ZoneIntervals:
        """Return the intervals in `selection`, which is a boolean mask or an array of indices."""
        return ZoneIntervals._make(column[selection] for column in self)

    def sort_by_time(self) -> ZoneIntervals:
        """Return the intervals sorted by track, entry time and zone."""
        return self.select(np.lexsort((self.zone_index, self.entry_time, self.track_index)))

    def merge_with_next(self, is_merged: BoolArray) -> ZoneIntervals:
        """Return the intervals with each one where `is_merged` is true extended over the next."""
        first_intervals = self.select(~np.roll(is_merged, 1))
        return first_intervals._replace(exit_time=self.exit_time[~is_merged])


@dataclass(frozen=True)
class _ProjectedSteps:
    """The steps between consecutive fixes, as line segments in the CRS of the zones."""

    zones: Zones
    """The zones, with copies beyond the antimeridian if x wraps around."""
    fix_xy: FloatArray
    """Shape (n_fixes, 2): the position of each fix."""
    fix_index: IndexArray
    """Shape (n_steps,): the first fix of each step whose two ends could be projected."""
    start_xy: FloatArray
    """Shape (n_steps, 2): the start of the segment."""
    end_xy: FloatArray
    """Shape (n_steps, 2): the end of the segment, unwrapped to the side of its start."""
    wrap_count: FloatArray
    """Shape (n_steps,): the signed number of periods that were added to the x of `end_xy`."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, zones: Zones) -> _ProjectedSteps:
        """Project the steps of `tracks` into the CRS of `zones`."""
        fix_xy = zones.transform_points(tracks.x, tracks.y)
        x_period = 360 * is_on_earth(tracks.space) if zones.period is None else zones.period
        has_next_fix = np.isfinite(tracks.step_s)
        max_coordinate = np.abs(zones.start).max(initial=1)
        fix_xy = fix_xy + max_coordinate * _RELATIVE_PERTURBATION
        is_projected = np.isfinite(fix_xy[:, 0]) & np.isfinite(fix_xy[:, 1])
        fix_xy[~is_projected] = max_coordinate * 10  # Outside all zones.
        fix_index = np.flatnonzero(has_next_fix & is_projected & np.roll(is_projected, -1))
        check_canceled(len(fix_index))
        start_xy = fix_xy.take(fix_index, axis=0)
        end_xy = fix_xy.take(fix_index + 1, axis=0)
        wrap_count = np.zeros(len(fix_index))
        if x_period:
            zones = zones.with_wrapped_copies(x_period)
            wrap_count = np.round((start_xy[:, 0] - end_xy[:, 0]) / x_period)
            end_xy[:, 0] += wrap_count * x_period
        return cls(zones, fix_xy, fix_index, start_xy, end_xy, wrap_count)


def locate_fixes_in_zones(
    tracks: Tracks, fix_index: IndexArray, zones: Zones, progress: ProgressCallback
) -> IndexArray:
    """Return, for each fix in `fix_index`, the index of the first zone that contains it, or -1."""
    steps = _ProjectedSteps.from_tracks(
        tracks.regroup_fixes(fix_index, np.arange(len(fix_index) + 1)), zones
    )
    point_index, polygon_index = find_containing_polygons(steps.fix_xy, steps.zones, progress)
    n_zones = len(zones.names)
    zone_index = np.full(len(fix_index), n_zones)
    np.minimum.at(zone_index, point_index, steps.zones.zone[polygon_index])
    return np.where(zone_index < n_zones, zone_index, -1)


def mark_points_in_zones(
    points: PointArray, zone_index: IndexArray, zones: Zones, space: Space
) -> BoolArray:
    """Return whether each of the Cartesian `points` lies in the zone `zone_index` of `zones`."""
    point_tracks = build_tracks_from_points(points, np.zeros((len(points), 1)), space)
    steps = _ProjectedSteps.from_tracks(point_tracks, zones)
    point_index, polygon_index = find_containing_polygons(
        steps.fix_xy, steps.zones, discard_progress
    )
    is_inside = np.zeros(len(points), dtype=bool)
    is_inside[point_index[steps.zones.zone[polygon_index] == zone_index[point_index]]] = True
    return is_inside


def find_edge_crossings(tracks: Tracks, zones: Zones, progress: ProgressCallback) -> EdgeCrossings:
    """Find each crossing of a step of `tracks` with an edge of `zones`."""
    steps = _ProjectedSteps.from_tracks(tracks, zones)
    zones = steps.zones
    step_index, edge_index, step_fraction = intersect_segments_with_edges(
        steps.start_xy, steps.end_xy, zones, progress
    )
    return EdgeCrossings(
        fix_index=steps.fix_index[step_index],
        step_fraction=step_fraction,
        zone_index=zones.zone[zones.polygon[edge_index]],
        edge_vector=(zones.end - zones.start)[edge_index],
    )


def find_zone_intervals(
    tracks: Tracks, zones: Zones, progress: ProgressCallback = discard_progress
) -> ZoneIntervals:
    """Find the time intervals that `tracks` spend in `zones`.

    Every step is interpolated, however long it is, so split the tracks at their gaps first.
    """
    steps = _ProjectedSteps.from_tracks(tracks, zones)
    zones = steps.zones
    # A run of connected fixes ends where there is no step, or with a step across the antimeridian.
    is_connected = np.zeros(tracks.n_fixes, dtype=bool)
    is_connected[steps.fix_index[steps.wrap_count == 0]] = True
    step_end_time = tracks.time.copy()
    step_end_time[steps.fix_index] = tracks.time[steps.fix_index + 1]
    run_first_index = np.flatnonzero(~np.roll(is_connected, 1))
    run_last_index = np.flatnonzero(~is_connected)

    # An event is the start of a run inside a polygon, or a crossing of a polygon's edge.
    run_index, polygon_index = find_containing_polygons(
        steps.fix_xy[run_first_index], zones, create_subprogress(progress, 0, 0.2)
    )
    step_index, edge_index, step_fraction = intersect_segments_with_edges(
        steps.start_xy, steps.end_xy, zones, create_subprogress(progress, 0.2, 0.9)
    )
    fix_index = steps.fix_index[step_index]
    event_time = np.concatenate(
        [
            tracks.time[run_first_index[run_index]],
            tracks.time[fix_index] + step_fraction * tracks.step_s[fix_index],
        ]
    )
    run_index = np.concatenate([run_index, np.searchsorted(run_last_index, fix_index)])
    polygon_index = np.concatenate([polygon_index, zones.polygon[edge_index]])

    # The events of one run and one polygon alternate between entry and exit.
    event_order = np.lexsort((event_time, polygon_index, run_index))
    run_index = run_index[event_order]
    polygon_index = polygon_index[event_order]
    event_time = event_time[event_order]
    run_polygon_key = run_index * len(zones.zone) + polygon_index
    entry_index = np.flatnonzero(enumerate_within_runs(run_polygon_key) % 2 == 0)
    has_exit = np.append(run_polygon_key, -1)[entry_index + 1] == run_polygon_key[entry_index]
    exit_time = np.where(
        has_exit,
        event_time.take(entry_index + 1, mode="clip"),
        step_end_time[run_last_index[run_index[entry_index]]],
    )
    return _merge_zone_intervals(
        tracks.track[run_first_index[run_index[entry_index]]],
        zones.zone[polygon_index[entry_index]],
        event_time[entry_index],
        exit_time,
    )


def _merge_zone_intervals(
    track_index: IndexArray, zone_index: IndexArray, entry_time: FloatArray, exit_time: FloatArray
) -> ZoneIntervals:
    """Merge the intervals of the same track and zone that overlap or touch, and sort the result."""
    n_zones = zone_index.max(initial=0) + 1
    track_zone_key, entry_time, exit_time = compute_interval_union(
        track_index * n_zones + zone_index, entry_time, exit_time, MILLISECOND_S
    )
    track_index, zone_index = np.divmod(track_zone_key, n_zones)
    return ZoneIntervals(track_index, zone_index, entry_time, exit_time).sort_by_time()
