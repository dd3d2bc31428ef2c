"""Crossings of gates, which are user-drawn lines: the object, time, direction and speed of each.

A step is the move from one fix to the next fix of its track, and has the index of its first fix. An
intersection is any step across a gate, and a crossing is an intersection that remains after
back-and-forth movement within the margin is merged. A reversal is an intersection in the opposite
direction to the previous one. A gap is a time between two consecutive fixes that is too long to
interpolate across. The stay radius is the distance within which an object counts as stationary. A
default of `DERIVED` (None) means that the value is derived from the data. A `FloatOrPerObject`
setting is one number, or a separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_centroids,
    count_unique_per_group,
    dot,
    factorize,
    find_run_offsets,
    mark_run_starts,
    normalize_vectors,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.formatting import KMH_PER_MPS
from ..data.labels import find_label_indices
from ..data.per_object import FloatOrPerObject, ObjectSetting
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ..data.tracks import Tracks, build_tracks_from_points
from ..data.zones import Zones
from ..geometry.geodesy import Space, compute_heading_deg, compute_up_axes
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value
from ..sampling.observation import StepClass, classify_steps, compute_ordinary_step_limits_s
from ..sampling.uncertainty import estimate_position_uncertainty_m
from ..segmentation.continuity import Continuity
from ..segmentation.zone_crossings import EdgeCrossings, find_edge_crossings
from ..timestamps.periods import Periods, validate_period_row_count

CROSSING_DIRECTIONS = ("left to right", "right to left")
"""As seen when looking along the gate from its first vertex to its last."""
COMPASS_DIRECTIONS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)
"""The values of the column `bound`, clockwise from north."""
_MAX_BRIEF_GAP_FACTOR = 3
"""A crossing always counts in a gap of up to this multiple of the object's longest ordinary step.

A gate usually spans a road or a waterway, which leaves no way around it in so short a time.
"""
_EXCURSION_SAMPLE_COUNT = 32
"""The number of fixes sampled between two intersections to measure the distance from the gate."""
_REVERSAL_BATCH_SIZE = 20_000
"""The number of reversals that are tested at once, which bounds the memory."""
_COMPASS_SECTOR_DEG = 360 / len(COMPASS_DIRECTIONS)
"""The angle between adjacent compass directions."""


@dataclass(frozen=True)
class _GateIntersections(ColumnarData):
    """Intersections of gates with steps, which are the segments between consecutive fixes."""

    fix_index: IndexArray
    """Shape (n_intersections,): the fix at the start of the step."""
    time: FloatArray
    """Shape (n_intersections,): the interpolated Unix time."""
    gate_index: IndexArray
    """Shape (n_intersections,): an index into the gates' names."""
    point: PointArray
    """Shape (n_intersections, 3): the position."""
    left_normal: PointArray
    """Shape (n_intersections, 3): the unit normal of the gate that points to its left side."""
    direction_index: IndexArray
    """Shape (n_intersections,): an index into `CROSSING_DIRECTIONS`."""


@dataclass(frozen=True)
class GateCrossingResult(TabularResult):
    """The result of `gate_crossings`."""

    intersections: _GateIntersections
    """The intersections that count as crossings, sorted by object and time."""
    tracks: Tracks
    """The input."""
    gate_ids: LabelArray
    """Shape (n_gates,): the name of each gate."""
    periods: Periods
    """The time bins of `counts`."""
    margin: FloatOrPerObject
    """The margin that was applied, in meters."""
    n_within_margin: int
    """The number of intersections not counted because the object turned back within `margin`."""
    n_in_gaps: int
    """The number of intersections not counted because they lie in a gap where the path is uncertain."""
    undecided_since: FloatArray
    """Shape (n_objects,): for an object whose track ends within the margin of a gate that it has
    intersected, the Unix time since which it has been there. Otherwise infinity."""

    def __len__(self) -> int:
        return len(self.intersections)

    @property
    def table(self) -> Table:
        """One row for each crossing, with its position as the geometry."""
        crossings = self.intersections
        tracks = self.tracks
        fix_index = crossings.fix_index
        step_vectors = tracks.points[fix_index + 1] - tracks.points[fix_index]
        columns = {
            **tracks.get_id_columns(tracks.track[fix_index]),
            "gate_id": self.gate_ids[crossings.gate_index],
            "time": to_datetime_column(crossings.time),
            "direction": to_category_column(CROSSING_DIRECTIONS, crossings.direction_index),
            "bound": self.compass_directions[crossings.gate_index, crossings.direction_index],
            "speed_kmh": KMH_PER_MPS * tracks.step_m[fix_index] / tracks.step_s[fix_index],
            "heading": compute_heading_deg(tracks.space, crossings.point, step_vectors),
            "in_gap": classify_steps(tracks)[fix_index] != StepClass.OBSERVED,
        }
        notes = {
            "direction": f"{format_category_note(CROSSING_DIRECTIONS)}; as seen looking along the "
            "gate from its first vertex to its last",
            "bound": "the compass direction of the crossing, such as north",
            "in_gap": "true if the crossing is inferred across a gap, so that its time is approximate",
        }
        geometry = Geometry.from_points(crossings.point, tracks.space)
        return Table(columns, geometry, tracks.row[fix_index], notes)

    @property
    def compass_directions(self) -> LabelArray:
        """The compass point of each crossing direction, of shape (n_gates, 2); None if uncrossed."""
        crossings = self.intersections
        n_gates = len(self.gate_ids)
        mean_point = compute_group_centroids(crossings.point, crossings.gate_index, n_gates)
        mean_normal = compute_group_centroids(crossings.left_normal, crossings.gate_index, n_gates)
        left_heading_deg = compute_heading_deg(self.tracks.space, mean_point, mean_normal)
        # A crossing from left to right heads against the left normal, and the other along it.
        heading_deg = left_heading_deg[:, None] + [180, 0]
        compass_index = np.nan_to_num(heading_deg / _COMPASS_SECTOR_DEG).round().astype(
            np.int64
        ) % len(COMPASS_DIRECTIONS)
        names = to_category_column(COMPASS_DIRECTIONS, compass_index)
        return np.where(np.isnan(heading_deg), np.array(None), names)

    @property
    def counts(self) -> Table:
        """One row for each gate, period and direction, including those with no crossing."""
        return self.count_rows(self.table)

    def count_rows(self, rows: Table) -> Table:
        """Return `counts` for the crossings `rows`, which have the columns of `table`.

        Crossings of other gates, or outside `periods`, are ignored.
        """
        n_gates = len(self.gate_ids)
        n_periods = len(self.periods)
        n_rows = n_gates * n_periods * 2
        validate_period_row_count(n_rows)
        gate_index = find_label_indices(self.gate_ids, rows["gate_id"])
        period_index = self.periods.find_period_index(rows["time"].astype(np.int64) / 1000)
        is_counted = (gate_index >= 0) & (period_index >= 0) & (period_index < n_periods)
        gate_index = gate_index[is_counted]
        direction_index = (rows["direction"][is_counted] == CROSSING_DIRECTIONS[1]).astype(np.int64)
        crossing_row_index = (
            gate_index * n_periods + period_index[is_counted]
        ) * 2 + direction_index
        object_index = factorize(rows["object_id"][is_counted])[1]
        compass_directions = self.compass_directions
        compass_directions[gate_index, direction_index] = rows["bound"][is_counted]
        gate_index, period_index, direction_index = np.indices((n_gates, n_periods, 2)).reshape(
            3, -1
        )
        columns = {
            "gate_id": self.gate_ids[gate_index],
            "period": to_datetime_column(self.periods.edge_times[period_index]),
            "direction": to_category_column(CROSSING_DIRECTIONS, direction_index),
            "bound": compass_directions[gate_index, direction_index],
            "count": np.bincount(crossing_row_index, minlength=n_rows),
            "n_objects": count_unique_per_group(crossing_row_index, object_index, n_rows),
        }
        return Table(columns, notes={"period": "the start time of the period"})


def gate_crossings(
    tracks: Tracks,
    gates: Zones,
    *,
    period: float = DERIVED,
    zone: str | tzinfo = Arguments.zone,
    margin: FloatOrPerObject = DERIVED,
    max_gap: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> GateCrossingResult:
    """Find each crossing of each gate. Times are interpolated between fixes.

    Parameters
    ----------
    tracks : Tracks
        The tracks of the moving objects.
    gates : Zones
        The gates, as open lines in place of closed rings.
    period : float or timedelta, optional
        The duration of the time bins of `counts`, in seconds. By default, it is ten minutes, an hour,
        a day or a week, depending on the time span of `tracks`.
    zone : str or tzinfo, default UTC
        The time zone whose midnight the periods are aligned to.
    margin : float, optional
        The hysteresis distance, in meters. If an object moves back and forth over a gate within this
        distance of it, that counts as one crossing if it ends on the other side, and otherwise as
        none. By default, it is the object's stay radius.
    max_gap : float or timedelta, optional
        The longest time between consecutive fixes that is interpolated, in seconds. By default, a
        crossing within a gap counts if the path is certain enough to have passed between the gate's ends.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.

    Returns
    -------
    GateCrossingResult
        Its `table` lists the crossings, and `counts` totals them by gate, period and direction.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> gate = Zones.of([[np.array([(0.01, 0), (0.01, 0.02)])]], ["narrows"])
    >>> table = gate_crossings(make_tracks(None, [0, 400], [0, 0.04], [0.01, 0.01]), gate).table
    >>> str(table["time"][0]), table["direction"][0], table["bound"][0]
    ('1970-01-01T00:01:40.000', 'left to right', 'east')
    """
    periods = Periods.from_times(
        tracks.time, validate_argument(period=period), validate_argument(zone=zone)
    )
    margin = validate_argument(margin=margin)
    if margin is None:
        margin = derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS)
    continuity = Continuity.derive(tracks, validate_argument(max_gap=max_gap))
    step_classes = continuity.classify_steps(tracks)

    edge_crossings = find_edge_crossings(tracks, gates, create_subprogress(progress, 0, 0.8))
    crossing_classes = step_classes[edge_crossings.fix_index]
    is_continuous = crossing_classes != StepClass.UNKNOWN
    if continuity.infer_gaps:
        is_in_transit = np.isin(crossing_classes, (StepClass.TRANSIT_GAP, StepClass.ROUTINE_GAP))
        track_index = tracks.find_track_index(edge_crossings.fix_index)
        max_brief_s = _MAX_BRIEF_GAP_FACTOR * compute_ordinary_step_limits_s(tracks)[track_index]
        is_in_transit &= tracks.step_s[edge_crossings.fix_index] > max_brief_s
        is_continuous[is_in_transit] = _mark_certain_crossings(
            tracks, gates, EdgeCrossings._make(column[is_in_transit] for column in edge_crossings)
        )
    fix_index = edge_crossings.fix_index[is_continuous]
    step_fraction = edge_crossings.step_fraction[is_continuous]
    gate_index = edge_crossings.zone_index[is_continuous]
    edge_vectors = edge_crossings.edge_vector[is_continuous]
    points = tracks.interpolate_points_in_step(fix_index, step_fraction)
    time = tracks.time[fix_index] + step_fraction * tracks.step_s[fix_index]
    left_normals = _compute_left_normals(tracks.space, gates, points, edge_vectors)
    is_leftward = dot(tracks.points[fix_index + 1] - tracks.points[fix_index], left_normals) > 0
    intersections = _GateIntersections(
        fix_index,
        time,
        gate_index,
        points,
        left_normals,
        direction_index=is_leftward.astype(np.int64),
    ).select_rows(np.lexsort((time, gate_index, tracks.fix_object_index[fix_index])))

    margin_m = broadcast_to_tracks(margin, tracks)
    run_offsets = _group_intersections(
        intersections, tracks, margin_m, create_subprogress(progress, 0.8, 1)
    )
    first = intersections.select_rows(run_offsets[:-1])
    last = intersections.select_rows(run_offsets[1:] - 1)
    # A run that ends on the other side of the gate counts as its last intersection.
    crossings = last.select_rows(first.direction_index == last.direction_index)
    run_track_index = tracks.track[last.fix_index]
    run_object_index = tracks.object_index[run_track_index]
    is_undecided = np.roll(mark_run_starts(run_object_index, last.gate_index), -1)
    is_undecided[is_undecided] = (
        _measure_excursions_m(
            tracks,
            last.select_rows(is_undecided),
            tracks.last_fix_index[run_track_index[is_undecided]],
        )
        <= margin_m[run_track_index[is_undecided]]
    )
    undecided_since = np.full(len(tracks.unique_object_ids), np.inf)
    np.minimum.at(undecided_since, run_object_index[is_undecided], first.time[is_undecided])
    object_index = tracks.fix_object_index[crossings.fix_index]
    order = np.lexsort((crossings.gate_index, crossings.time, object_index))
    return GateCrossingResult(
        intersections=crossings.select_rows(order),
        tracks=tracks,
        gate_ids=gates.names,
        periods=periods,
        margin=margin,
        n_within_margin=len(intersections) - len(crossings),
        n_in_gaps=int((~is_continuous).sum()),
        undecided_since=undecided_since,
    )


def _mark_certain_crossings(tracks: Tracks, gates: Zones, crossings: EdgeCrossings) -> BoolArray:
    """Return whether each of `crossings`, which lie in gaps, holds despite the uncertain path.

    It does if the step still crosses the gate when it is shifted to either side by the uncertainty
    of the position at the crossing.
    """
    fix_index = crossings.fix_index
    step_points = tracks.points[fix_index[:, None] + np.arange(2)]
    up_axes = compute_up_axes(tracks.space, step_points[:, 0])
    shift = normalize_vectors(np.cross(up_axes, step_points[:, 1] - step_points[:, 0]))
    shift *= estimate_position_uncertainty_m(tracks, fix_index, crossings.step_fraction)[:, None]
    is_certain = np.ones(len(fix_index), dtype=bool)
    for sign in (1, -1):
        shifted_steps = build_tracks_from_points(
            step_points + sign * shift[:, None],
            np.tile([0.0, 1], (len(fix_index), 1)),
            tracks.space,
        )
        shifted_crossings = find_edge_crossings(shifted_steps, gates, discard_progress)
        crossing_index = shifted_crossings.fix_index // 2
        is_same_gate = shifted_crossings.zone_index == crossings.zone_index[crossing_index]
        is_certain &= np.isin(np.arange(len(fix_index)), crossing_index[is_same_gate])
    return is_certain


def _compute_left_normals(
    space: Space, gates: Zones, points: PointArray, edge_vectors: FloatArray
) -> PointArray:
    """Return the unit vector at each of `points` that is perpendicular to its gate, toward the left.

    `edge_vectors`, of shape (n_points, 2), is in the gates' CRS. The transformation to that CRS is
    linearized by finite differences of one meter toward the east and the north.
    """
    projected_xy = gates.transform_points(*space.coordinates(points))
    normals = np.zeros_like(points)
    for axis in space.compute_east_north_axes(points):
        forward_difference, backward_difference = (
            sign * (gates.transform_points(*space.coordinates(points + sign * axis)) - projected_xy)
            for sign in (1, -1)
        )
        # One difference may wrap around the edge of the map, so the smaller one is used.
        is_forward_smaller = np.abs(forward_difference[:, :1]) < np.abs(backward_difference[:, :1])
        projected_axis = np.where(is_forward_smaller, forward_difference, backward_difference)
        cross_product = (
            edge_vectors[:, 0] * projected_axis[:, 1] - edge_vectors[:, 1] * projected_axis[:, 0]
        )
        normals += axis * cross_product[:, None]
    return normalize_vectors(normals)


def _group_intersections(
    intersections: _GateIntersections,
    tracks: Tracks,
    margin_m: FloatArray,
    progress: ProgressCallback,
) -> IndexArray:
    """Return the offsets of the runs of `intersections`, each of which is at most one crossing.

    `intersections` is sorted by object, gate and time. Consecutive ones are merged into a run if the
    object stays within `margin_m`, of shape (n_tracks,), of the gate between them.
    """
    fix_index = intersections.fix_index
    direction_index = intersections.direction_index
    has_same_object_and_gate = ~mark_run_starts(
        tracks.fix_object_index[fix_index], intersections.gate_index
    )
    reversal_indices = np.flatnonzero(has_same_object_and_gate & mark_run_starts(direction_index))
    # Overlapping lines of one gate give duplicates: the same step in the same direction.
    is_merged_with_previous = has_same_object_and_gate & ~mark_run_starts(
        fix_index, direction_index
    )
    for batch in iter_slices(len(reversal_indices), _REVERSAL_BATCH_SIZE, progress):
        batch_indices = reversal_indices[batch]
        previous = intersections.select_rows(batch_indices - 1)
        last_fix_index = fix_index[batch_indices]
        excursion_m = _measure_excursions_m(tracks, previous, last_fix_index)
        is_within_margin = excursion_m <= margin_m[tracks.track[last_fix_index]]
        is_same_step = previous.fix_index == last_fix_index
        is_merged_with_previous[batch_indices] = is_within_margin | is_same_step
    return find_run_offsets(np.cumsum(~is_merged_with_previous))


def _measure_excursions_m(
    tracks: Tracks, previous: _GateIntersections, last_fix_index: IndexArray
) -> FloatArray:
    """Return how far from its gate a track gets, from each intersection up to `last_fix_index`."""
    first_fix_index = np.minimum(previous.fix_index + 1, last_fix_index)
    sample_fix_indices = (
        np.linspace(first_fix_index, last_fix_index, _EXCURSION_SAMPLE_COUNT, axis=1)
        .round()
        .astype(np.int64)
    )
    return np.abs(
        dot(
            tracks.points[sample_fix_indices] - previous.point[:, None],
            previous.left_normal[:, None],
        )
    ).max(axis=1)
