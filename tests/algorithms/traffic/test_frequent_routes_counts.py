"""The routes that `frequent_routes` finds, and their trip counts."""

import numpy as np
import pytest
from hypothesis import given, settings

from support.junction import make_junction_tracks
from support.tracks import SEED_STRATEGY, make_geographic_tracks, make_waypoint_rows
from trackminer.algorithms.geometry.hexagons import find_h3_neighborhood
from trackminer.algorithms.segmentation.cell_traversals import trace_cells
from trackminer.algorithms.traffic.frequent_routes import frequent_routes


def make_trips(waypoints_by_trip):
    return make_geographic_tracks(
        [
            row
            for object_id, waypoints in enumerate(waypoints_by_trip)
            for row in make_waypoint_rows(object_id, 0, waypoints)
        ]
    )


def is_route_followed(trip_cells, route_cells, is_neighbor_accepted):
    """Return whether a trip visits each of `route_cells` in order, or optionally a neighbor of it."""
    trip_cell_index = 0
    for cell in route_cells:
        accepted_cells = find_h3_neighborhood(cell).tolist() if is_neighbor_accepted else [cell]
        while (
            trip_cell_index < len(trip_cells) and trip_cells[trip_cell_index] not in accepted_cells
        ):
            trip_cell_index += 1
        if trip_cell_index == len(trip_cells):
            return False
    return True


def count_following_trips(sequences, route_cells, *, is_neighbor_accepted):
    return sum(
        is_route_followed(trip_cells, route_cells.tolist(), is_neighbor_accepted)
        for trip_cells in sequences
    )


@pytest.fixture(scope="module")
def junction_trips():
    return make_junction_tracks(n_north=12, n_south=8)


@pytest.fixture(scope="module")
def junction_traversals(junction_trips):
    return trace_cells(junction_trips, 8)


@pytest.mark.parametrize("method", ["stretches", "ps-tree"])
def test_frequent_routes_returns_both_branches_when_both_meet_min_count(
    junction_trips, junction_traversals, method
):
    routes = frequent_routes(junction_trips, junction_traversals, method, min_count=8)

    assert routes.count.tolist() == [12, 8]


@pytest.mark.parametrize("method", ["stretches", "ps-tree"])
def test_frequent_routes_includes_branch_when_fraction_equals_min_share(
    junction_trips, junction_traversals, method
):
    routes = frequent_routes(junction_trips, junction_traversals, method, min_share=0.6)

    assert routes.fraction.tolist()[-1] == 0.6


def test_frequent_routes_returns_one_route_for_wide_channel_with_varied_starts():
    rng = np.random.default_rng(1)
    trips = make_trips(
        [
            [(-rng.uniform(0, 3000), north_m), (15_000, north_m)]
            for north_m in rng.normal(0, 120, 40)
        ]
    )

    routes = frequent_routes(trips, trace_cells(trips, 9), min_count=25)

    assert len(routes) == 1
    assert len(routes.cells) > 40


@given(SEED_STRATEGY)
@settings(max_examples=15)
def test_frequent_routes_count_is_between_exact_and_neighbor_matches_for_random_trips(seed):
    rng = np.random.default_rng(seed)
    route_waypoints = rng.uniform(-9000, 9000, (3, 3, 2))
    trips = make_trips(
        [
            (route_waypoints[route_index] + rng.normal(0, 60, 2)).tolist()
            for route_index in rng.choice(3, 18)
        ]
    )
    traversals = trace_cells(trips, 8)
    sequences = list(traversals.iter_cell_sequences())

    routes = frequent_routes(trips, traversals, min_count=4)

    assert len(routes) > 0
    cells_by_route = np.split(routes.cells, routes.offsets[1:-1])
    for route_cells, count in zip(cells_by_route, routes.count, strict=True):
        n_exact = count_following_trips(sequences, route_cells, is_neighbor_accepted=False)
        n_nearby = count_following_trips(sequences, route_cells, is_neighbor_accepted=True)
        assert max(n_exact, 4) <= count <= n_nearby
