"""The path distance between tracks."""

import numpy as np
import pytest
from hypothesis import given

from support.clustering import make_planar_trips
from support.tracks import SEED_STRATEGY, make_random_walk_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.similarity.measures import build_distance_index, compute_distance_matrix


@pytest.mark.parametrize(("either_way", "expected_reverse_m"), [(False, 2000), (True, 0)])
def test_compute_matrix_returns_lateral_offset_for_parallel_tracks_with_any_start(
    either_way, expected_reverse_m
):
    base = [(0, 0), (9000, 0)]
    parallel = [(0, 200), (9000, 200)]
    parallel_with_later_start = [(3000, 200), (12_000, 200)]
    routes = [base, parallel, parallel_with_later_start, base[::-1]]
    trips = make_planar_trips(
        [row for index, route in enumerate(routes) for row in make_waypoint_rows(index, 0, route)]
    )
    comparison = tm.Comparison(by_path=True, either_way=either_way, heading_m=1000)
    distance_index, _ = build_distance_index(trips, comparison)

    distances_m = compute_distance_matrix(distance_index, np.arange(4))

    assert distances_m[0] == pytest.approx([0, 200, 200, expected_reverse_m], abs=2)


@given(SEED_STRATEGY)
def test_compute_distances_equals_distance_matrix(seed):
    tracks = make_random_walk_tracks(seed, 6)
    distance_index, _ = build_distance_index(tracks, tm.Comparison(by_path=True))
    rows, columns = np.triu_indices(6, 1)

    distances_m = distance_index.compute_distances(rows, columns)

    expected_m = compute_distance_matrix(distance_index, np.arange(6))[rows, columns]
    assert distances_m == pytest.approx(expected_m, rel=1e-2, abs=0.1)
