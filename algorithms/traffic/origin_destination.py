"""The origin-destination matrix of trips, between zones or H3 cells.

A zone is one of the user's named polygons, except that the argument `zone` is a time zone. H3 is a
global grid of hexagonal cells. A flow is the trips from one zone or cell to another. A `TripRule`
holds the thresholds at which gaps and stays split a track into trips. A default of `DERIVED` (None)
means that the value is derived from the data. `Tracks.row` is the input row of each fix.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.operations import (
    compute_group_centroids,
    count_unique_per_group,
    encode_composite_key,
    enumerate_within_runs,
    factorize,
    norm,
)
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import Table, TabularResult, to_datetime_column
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..geometry.hexagons import compute_h3_spacing_m, find_h3_cells, format_h3_cells
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.cell_traversals import require_hexagon_support
from ..segmentation.h3_resolution import compute_min_cell_width_m
from ..segmentation.stays import find_stays
from ..segmentation.trip_paths import remove_path_noise
from ..segmentation.trips import TripRule, ensure_trips
from ..segmentation.zone_crossings import locate_fixes_in_zones
from ..stats.quantiles import compute_group_medians
from ..timestamps.periods import Periods

_CELLS_PER_TRIP = 3
"""At the default resolution, the endpoints of a typical trip are this many cells apart."""
_H3_RESOLUTION_COUNT = 16
"""H3 has the resolutions 0 to 15."""


@dataclass(frozen=True)
class TripFlows(TabularResult):
    """The result of `trip_flows`. A place is a zone, or an H3 cell if there are no zones."""

    trips: Tracks
    """The trips that start and end in a place."""
    place_index: IndexArray
    """Shape (2, n_trips): the origin and the destination of each trip, as indices into `place_ids`."""
    place_ids: LabelArray
    """Shape (n_places,): the zone names or the hexadecimal cell ids."""
    periods: Periods | None
    """The time bins, or None if all trips are counted together."""
    top: int | None
    """The maximum number of flows that `table` lists for each period, or None for all."""
    rule: TripRule
    """The rule for splitting tracks into trips."""
    resolution: int | None
    """The H3 resolution, or None if the places are zones."""
    n_trips_outside_zones: int
    """The number of trips that were dropped because an endpoint is in no zone."""
    n_truncated_trips: int
    """The number of `trips` that start or end where the data does, rather than at a stay."""

    @property
    def table(self) -> Table:
        """One row for each period, origin and destination, sorted by period and descending count."""
        trips = self.trips
        origin_index, destination_index = self.place_index
        period_index = self._find_period_index(trips.start_time)
        _, first_trip_index, flow_index, trip_counts = np.unique(
            encode_composite_key(period_index, origin_index, destination_index),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        n_flows = len(trip_counts)
        flow_period_index = period_index[first_trip_index]
        order = np.lexsort((-trip_counts, flow_period_index))
        rank = enumerate_within_runs(flow_period_index[order]) + 1
        is_listed = rank <= (self.top or np.inf)
        order = order[is_listed]
        first_trip_index = first_trip_index[order]
        columns = {
            "from_place": self.place_ids[origin_index[first_trip_index]],
            "to_place": self.place_ids[destination_index[first_trip_index]],
            "period": self._build_period_column(period_index[first_trip_index]),
            "count": trip_counts[order],
            "travel_s": compute_group_medians(trips.duration_s, flow_index, n_flows)[order],
            "length_m": compute_group_medians(trips.length_m, flow_index, n_flows)[order],
            "n_objects": count_unique_per_group(flow_index, trips.object_index, n_flows)[order],
            "rank": rank[is_listed],
        }
        notes = {
            "period": "the start time of the period in which the trips depart",
            "travel_s": "the median duration of the trips",
            "length_m": "the median length of the trips",
        }
        endpoints = self.place_centers[self.place_index[:, first_trip_index].T]
        return Table(columns, Geometry.from_lines(endpoints, trips.space), notes=notes)

    @property
    def ends(self) -> Table:
        """One row for each period and place, with the numbers of departures and arrivals."""
        trips = self.trips
        # The endpoints are all the origins, followed by all the destinations.
        place_index = self.place_index.ravel()
        period_index = self._find_period_index(np.append(trips.start_time, trips.end_time))
        _, first_endpoint_index, row_index = np.unique(
            encode_composite_key(period_index, place_index), return_index=True, return_inverse=True
        )
        departure_row_index, arrival_row_index = row_index.reshape(2, -1)
        row_place_index = place_index[first_endpoint_index]
        n_rows = len(first_endpoint_index)
        columns = {
            "place_id": self.place_ids[row_place_index],
            "period": self._build_period_column(period_index[first_endpoint_index]),
            "n_departures": np.bincount(departure_row_index, minlength=n_rows),
            "n_arrivals": np.bincount(arrival_row_index, minlength=n_rows),
        }
        geometry = Geometry.from_points(self.place_centers[row_place_index], trips.space)
        return Table(columns, geometry)

    @property
    def place_centers(self) -> PointArray:
        """The centroid of the trip endpoints in each place, of shape (n_places, 3)."""
        trips = self.trips
        endpoints = trips.points[np.append(trips.first_fix_index, trips.last_fix_index)]
        return trips.space.project_to_surface(
            compute_group_centroids(endpoints, self.place_index.ravel(), len(self.place_ids))
        )

    def _find_period_index(self, times: FloatArray) -> IndexArray:
        """Return the period of each of `times`, or 0 if there are no periods."""
        if self.periods is None:
            return np.zeros(len(times), dtype=np.int64)
        return self.periods.find_period_index(times)

    def _build_period_column(self, period_index: IndexArray) -> AnyArray:
        """Return the start of each period as `datetime64`, or NaT if there are no periods."""
        if self.periods is None:
            return to_datetime_column(np.full(len(period_index), np.nan))
        return to_datetime_column(self.periods.edge_times[period_index])


def trip_flows(
    tracks: Tracks,
    zones: Zones | None = None,
    *,
    resolution: int | None = DERIVED,
    period: float | None = None,
    zone: str | tzinfo = Arguments.zone,
    top: int | None = None,
    max_gap: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> TripFlows:
    """Count the trips between each ordered pair of zones or H3 cells.

    Parameters
    ----------
    tracks : Tracks
        Trips, or tracks that are first split into trips at gaps and stays.
    zones : Zones, optional
        The origins and destinations. An endpoint in several zones is assigned to the first in order
        of name. By default, H3 cells are used.
    resolution : int, optional
        The H3 resolution, from 0 to 15, if there are no `zones`. By default, the endpoints of a
        typical trip are about three cells apart.
    period : float or timedelta, optional
        The duration of the time bins, in seconds. By default, all trips are counted together.
    zone : str or tzinfo, default UTC
        The time zone whose midnight the periods are aligned to.
    top : int, optional
        The maximum number of flows to list for each period, largest first. By default, all.
    max_gap : float or timedelta, optional
        A longer time between consecutive fixes, in seconds, ends a trip. By default, it is derived
        from the data.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.

    Returns
    -------
    TripFlows
        Its `table` lists the flows, and `ends` the departures and arrivals of each zone or cell.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> int(trip_flows(simulate("fleet", 2).tracks, resolution=5, top=1).table["n_objects"][0])
    2
    """
    period = validate_argument(period=period)
    top = validate_argument("n_flows", top=top)
    resolution = validate_argument(resolution=resolution)
    rule = TripRule.derive(tracks, validate_argument(max_gap=max_gap))
    trips = ensure_trips(tracks, rule, create_subprogress(progress, 0, 0.6))
    trips = remove_path_noise(trips, tracks)
    endpoint_fix_indices = np.append(trips.first_fix_index, trips.last_fix_index)
    lookup_progress = create_subprogress(progress, 0.6, 1)
    if zones is None:
        require_hexagon_support(tracks)
        resolution = _derive_resolution(trips) if resolution is None else resolution
        endpoint_cells = find_h3_cells(
            trips.x[endpoint_fix_indices],
            trips.y[endpoint_fix_indices],
            resolution,
            lookup_progress,
        )
        cells, place_index = factorize(endpoint_cells)
        place_ids = format_h3_cells(cells)
    else:
        place_index = locate_fixes_in_zones(trips, endpoint_fix_indices, zones, lookup_progress)
        place_ids = zones.names
        resolution = None
    place_index = place_index.reshape(2, -1)
    has_both_places = (place_index >= 0).all(axis=0)
    periods = (
        Periods.from_times(trips.time, period, validate_argument(zone=zone)) if period else None
    )
    return TripFlows(
        trips=trips if has_both_places.all() else trips.select(has_both_places),
        place_index=place_index[:, has_both_places],
        place_ids=place_ids,
        periods=periods,
        top=top,
        rule=rule,
        resolution=resolution,
        n_trips_outside_zones=int((~has_both_places).sum()),
        n_truncated_trips=int((has_both_places & _mark_truncated_trips(trips, tracks, rule)).sum()),
    )


def _mark_truncated_trips(trips: Tracks, tracks: Tracks, rule: TripRule) -> BoolArray:
    """Return, for each of `trips`, whether it starts or ends anywhere but at a stay of `tracks`.

    No trip is marked if `rule` does not split at stays.
    """
    if rule.stays is None:
        return np.zeros(len(trips), dtype=bool)
    stays = find_stays(tracks, rule.stays)
    has_origin_stay = np.isin(trips.row[trips.first_fix_index], tracks.row[stays.last])
    has_destination_stay = np.isin(trips.row[trips.last_fix_index], tracks.row[stays.first])
    return ~(has_origin_stay & has_destination_stay)


def _derive_resolution(trips: Tracks) -> int:
    """Return the H3 resolution at which a typical trip's endpoints are `_CELLS_PER_TRIP` apart.

    The cells are no smaller than `compute_min_cell_width_m`.
    """
    displacement_m = norm(trips.points[trips.last_fix_index] - trips.points[trips.first_fix_index])
    # The geometric mean gives longer trips more weight, so that moves within a yard do not dominate.
    weights = np.sqrt(displacement_m)
    typical_displacement_m = np.exp(
        weights @ np.log(np.maximum(displacement_m, 1)) / max(weights.sum(), 1)
    )
    target_spacing_m = max(
        typical_displacement_m / _CELLS_PER_TRIP, compute_min_cell_width_m(trips)
    )
    spacing_ratios = [
        compute_h3_spacing_m(resolution) / target_spacing_m
        for resolution in range(_H3_RESOLUTION_COUNT)
    ]
    return int(np.abs(np.log(spacing_ratios)).argmin())
