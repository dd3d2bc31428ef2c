"""Traffic statistics for each H3 cell."""

import h3
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer.algorithms import hex_density, trace_cells


@pytest.fixture(scope="module")
def density():
    """Return the density of two trips that go 6 km east at 10 m/s, at different sampling intervals."""
    waypoints = [(0, 0), (6000, 0)]
    trips = make_geographic_tracks(
        make_waypoint_rows("a", 0, waypoints, interval_s=300)
        + make_waypoint_rows("b", 0, waypoints, interval_s=10)
    )
    return hex_density(trips, trace_cells(trips, 8))


def test_hex_density_counts_each_trip_once_regardless_of_sampling_interval(density):
    assert set(density.n_trips) == set(density.n_objects) == {2}


def test_hex_density_conserves_total_duration(density):
    assert density.duration_s.sum() == pytest.approx(1200)


def test_hex_density_returns_speed_and_heading_of_uniform_motion(density):
    assert density.speed_mps == pytest.approx(10, rel=1e-3)
    assert density.heading_deg == pytest.approx(90, abs=0.2)


@pytest.fixture(scope="module")
def typed_tracks():
    """Return three trips of 600 s that start 100 s before a full hour. One object has no type."""
    rows = [row for name in "abc" for row in make_waypoint_rows(name, 3500, [(0, 0), (6000, 0)])]
    return make_geographic_tracks(rows).with_metadata(kinds={"a": "tug", "b": "tanker"})


def test_hours_per_km2_times_cell_area_is_total_duration(density):
    area_km2 = [h3.cell_area(cell) for cell in density.table["cell"]]

    assert density.table["hours_per_km2"] @ area_km2 == pytest.approx(1200 / 3600)


def test_hex_density_splits_duration_at_period_edges_for_each_kind(typed_tracks):
    table = hex_density(typed_tracks, resolution=8, by_kind=True, period=3600).table

    is_first_period = table["period"] == table["period"].min()
    for kind in ("tug", "tanker", None):
        is_kind = table["kind"] == kind
        assert table["duration_s"][is_kind & is_first_period].sum() == pytest.approx(100)
        assert table["duration_s"][is_kind & ~is_first_period].sum() == pytest.approx(500)
    assert set(table["n_objects"]) == {1}
