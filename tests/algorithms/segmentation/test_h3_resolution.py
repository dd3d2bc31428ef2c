"""The default H3 resolution suits the trips, the area that they cover, and the gaps in them."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.geometry.hexagons import compute_h3_spacing_m

DAY_S = 86_400


def make_local_trip_rows(object_id, day, east_m):
    """Return the rows of four trips of 8 km on `day`, which start at `east_m`."""
    waypoints = [(east_m + 8000 * (index % 2), 0, 1800) for index in range(5)]
    return make_waypoint_rows(object_id, day * DAY_S, waypoints, interval_s=20)


def derive_cell_width_m(rows, tool=tm.hex_density):
    return compute_h3_spacing_m(tool(make_geographic_tracks(rows)).resolution)


@pytest.mark.parametrize("tool", [tm.hex_density, tm.frequent_routes, tm.trip_flows])
def test_default_cells_are_large_when_object_covers_area_far_larger_than_its_trips(tool):
    rows = [row for day in range(12) for row in make_local_trip_rows(1, 30 * day, 200_000 * day)]

    assert 5000 < derive_cell_width_m(rows, tool) < 30_000


def test_default_cells_are_unchanged_by_fleet_in_distant_city():
    rows = make_local_trip_rows(1, 0, 0)

    cell_width_m = derive_cell_width_m(rows + make_local_trip_rows(2, 0, 2_000_000))

    assert cell_width_m == derive_cell_width_m(rows) < 500


def test_default_cells_are_unchanged_by_one_distant_day():
    rows = [row for day in range(5) for row in make_local_trip_rows(1, day, 0)]

    cell_width_m = derive_cell_width_m(rows + make_local_trip_rows(1, 6, 2_000_000))

    assert cell_width_m == derive_cell_width_m(rows) < 500


def test_hex_density_covers_most_of_voyage_when_fixes_come_in_short_passes():
    rng = np.random.default_rng(0)
    time_s = np.arange(0, 10 * DAY_S, 20)
    heading_rad = np.cumsum(rng.normal(scale=0.02, size=len(time_s)))
    positions_m = np.cumsum(100 * np.exp(1j * heading_rad))
    pass_start_s = np.append(0, np.cumsum(rng.uniform(1800, 4 * 3600, 200)))
    is_received = time_s - pass_start_s[pass_start_s.searchsorted(time_s, "right") - 1] < 600
    rows = [
        (1, time, position.real, position.imag)
        for time, position in zip(time_s[is_received], positions_m[is_received], strict=True)
    ]

    table = tm.hex_density(make_geographic_tracks(rows)).table

    assert table["duration_s"].sum() > 0.5 * time_s[-1]
    assert len(table["duration_s"]) > 50
