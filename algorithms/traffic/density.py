"""Traffic density, speed and heading in each H3 cell.

H3 is a global grid of hexagonal cells. A traversal is one pass of a track through an H3 cell, with
its entry and exit time. A `TripRule` holds the thresholds at which gaps and stays split a track
into trips. A default of `DERIVED` (None) means that the value is derived from the data. A step is
the move from one fix to the next fix of its track, and has the index of its first fix.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.intervals import split_intervals
from ..arrays.operations import (
    count_unique_per_group,
    divide_or_fill,
    encode_composite_key,
    factorize,
    normalize_vectors,
)
from ..arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ..data.formatting import KMH_PER_MPS
from ..data.input_columns import encode_ids
from ..data.labels import format_label
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import Table, TabularResult, to_datetime_column
from ..data.tracks import Tracks
from ..geometry.geodesy import compute_heading_deg
from ..geometry.hexagons import compute_h3_centers, format_h3_cells, import_h3
from ..parallel import fill_in_chunks
from ..progress import ProgressCallback, discard_progress
from ..segmentation.cell_traversals import (
    CellTraversals,
    build_hexagon_geometry,
    split_and_trace_trips,
)
from ..segmentation.trips import TripRule
from ..timestamps.periods import Periods, validate_period_row_count
from ..timestamps.time_zones import HOUR_S


@dataclass(frozen=True)
class CellDensity(TabularResult):
    """The result of `hex_density`. Each array has shape (n_rows,).

    There is a row for each cell or, if requested, for each period, object type and cell with any
    traffic. The rows are in that order.
    """

    cell: IndexArray
    """The H3 cell id."""
    n_trips: IndexArray
    """The number of distinct trips that pass through the cell."""
    n_objects: IndexArray
    """The number of distinct objects that pass through the cell."""
    duration_s: FloatArray
    """The total time that the trips spend in the cell."""
    speed_mps: FloatArray
    """The total distance traveled in the cell, divided by `duration_s`."""
    heading_deg: FloatArray
    """The distance-weighted mean direction of the traversals, clockwise from north."""
    directionality: FloatArray
    """The mean resultant length: 1 if all traversals have one direction, 0 if they cancel out."""
    resolution: int
    """The H3 resolution of the cells."""
    rule: TripRule | None
    """The rule that split the tracks into trips, or None if the caller supplied the traversals."""
    unassigned_distance_m: float
    """The distance of all trips that is in no cell, because the path in a gap is too uncertain."""
    kind: LabelArray | None = None
    """The object type, with None for objects that have none. The field is None without `by_kind`."""
    period_bounds: FloatArray | None = None
    """Shape (2, n_rows): the Unix start and end time of the period. None without `period`."""

    @property
    def hours_per_km2(self) -> FloatArray:
        """`duration_s` in hours, divided by the area of the cell in square kilometres."""
        cells, cell_index = factorize(self.cell)
        area_km2 = np.fromiter(map(import_h3().cell_area, cells.tolist()), float, len(cells))
        return self.duration_s / HOUR_S / area_km2[cell_index]

    @property
    def table(self) -> Table:
        """The rows, each with its hexagon as the geometry."""
        columns = {
            "cell": format_h3_cells(self.cell),
            "n_trips": self.n_trips,
            "n_objects": self.n_objects,
            "duration_s": self.duration_s,
            "speed_kmh": KMH_PER_MPS * self.speed_mps,
            "heading": self.heading_deg,
            "one_way": self.directionality,
            "hours_per_km2": self.hours_per_km2,
        }
        if self.kind is not None:
            columns["kind"] = self.kind
        if self.period_bounds is not None:
            columns["period"] = to_datetime_column(self.period_bounds[0])
            columns["period_end"] = to_datetime_column(self.period_bounds[1])
        cells, cell_index = factorize(self.cell)
        notes = {"hours_per_km2": "duration_s in hours, divided by the area of the cell"}
        return Table(
            columns,
            lambda progress: build_hexagon_geometry(cells, progress).select_rows(cell_index),
            notes=notes,
        )


def hex_density(
    trips: Tracks,
    passages: CellTraversals | None = None,
    *,
    resolution: int = DERIVED,
    max_gap: float = DERIVED,
    by_kind: bool = False,
    period: float | None = None,
    zone: str | tzinfo = Arguments.zone,
    progress: ProgressCallback = discard_progress,
) -> CellDensity:
    """Count the trips that cross each H3 cell, and compute their time, speed and heading in it.

    Parameters
    ----------
    trips : Tracks
        The trips. Without `passages`, tracks that have no trip ids are first split into trips.
    passages : CellTraversals, optional
        The result of `trace_cells` for `trips`, if it has been computed already. `resolution` and
        `max_gap` are then ignored.
    resolution : int, optional
        The H3 resolution, from 0 to 15. By default, a typical trip crosses about 25 cells.
    max_gap : float or timedelta, optional
        The longest time between consecutive fixes that is interpolated, in seconds. By default, it
        is derived from the data.
    by_kind : bool, default False
        Whether each object type, as passed to `make_tracks` in `kinds`, gets its own rows.
    period : float or timedelta, optional
        The length of the periods that get their own rows, in seconds. By default time is not divided.
    zone : str or tzinfo, default UTC
        The time zone whose midnight the periods are aligned to.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.

    Returns
    -------
    CellDensity
        The statistics of each cell that a trip passes through, also available as `table`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> int(hex_density(simulate("fleet", 4).tracks, resolution=6).table["n_objects"].max())
    4
    """
    rule = None
    if passages is None:
        trips, passages, rule = split_and_trace_trips(trips, resolution, max_gap, progress)
    distinct_cells, cell_index = factorize(passages.cell)
    track_index = passages.track_index
    entry_time = passages.entry_time
    exit_time = passages.exit_time
    # The row keys of each traversal, most significant first.
    keys = [cell_index]
    if by_kind:
        kind_texts = [trips.kinds.get(format_label(label)) for label in trips.object_ids.tolist()]
        track_kinds = np.array(kind_texts, dtype=object)
        keys.insert(0, 1 + encode_ids(track_kinds)[1][track_index])
    periods = None
    if period_s := validate_argument(period=period):
        periods = Periods.from_times(trips.time, period_s, validate_argument(zone=zone))
        validate_period_row_count((exit_time - entry_time).sum() / period_s)
        part_index, edge_count, entry_time, exit_time = split_intervals(
            periods.edge_times, entry_time, exit_time
        )
        track_index = track_index[part_index]
        keys = [edge_count - 1, *(key[part_index] for key in keys)]
    row_keys, row_index = factorize(encode_composite_key(*keys))
    n_rows = len(row_keys)
    sample_index = np.zeros(n_rows, dtype=np.int64)
    sample_index[row_index] = np.arange(len(row_index))
    cells = distinct_cells[keys[-1][sample_index]]

    def sum_by_row(traversal_values: FloatArray) -> AnyArray:
        return np.bincount(row_index, traversal_values, n_rows)

    def measure_traversals(chunk: slice) -> FloatArray:
        """Return 4 columns: the distance traveled, and the direction vector scaled to that length."""
        entry_location = trips.locate_in_steps(track_index[chunk], entry_time[chunk])
        exit_location = trips.locate_in_steps(track_index[chunk], exit_time[chunk])
        distance_m = (
            trips.interpolate_distance_in_step(*exit_location)
            - trips.interpolate_distance_in_step(*entry_location)
        )[:, None]
        direction = normalize_vectors(
            trips.interpolate_points_in_step(*exit_location)
            - trips.interpolate_points_in_step(*entry_location)
        )
        # Weighting by distance keeps a trip that clips a corner from counting as a full crossing.
        return np.hstack([distance_m, distance_m * direction])

    measurements = fill_in_chunks(np.empty((len(track_index), 4)), measure_traversals)
    resultant = np.column_stack([sum_by_row(component) for component in measurements[:, 1:].T])
    total_distance_m = sum_by_row(measurements[:, 0])
    duration_s = sum_by_row(exit_time - entry_time)
    del measurements
    resultant_length_m = np.linalg.norm(resultant, axis=1)
    return CellDensity(
        cell=cells,
        n_trips=count_unique_per_group(row_index, track_index, n_rows),
        n_objects=count_unique_per_group(row_index, trips.object_index[track_index], n_rows),
        duration_s=duration_s,
        speed_mps=divide_or_fill(total_distance_m, duration_s, np.nan),
        heading_deg=compute_heading_deg(trips.space, compute_h3_centers(cells), resultant),
        directionality=np.minimum(divide_or_fill(resultant_length_m, total_distance_m, np.nan), 1),
        resolution=passages.resolution,
        rule=rule,
        unassigned_distance_m=max(
            float((trips.length_m.sum() - total_distance_m.sum()).round()), 0
        ),
        kind=track_kinds[track_index[sample_index]] if by_kind else None,
        period_bounds=None
        if periods is None
        else periods.edge_times[keys[0][sample_index] + np.array([[0], [1]])],
    )
