"""`similar_tracks`."""

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist

from support.clustering import make_planar_trips
from support.tracks import SEED_STRATEGY, make_random_walk_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.similarity.measures import (
    build_distance_index,
    compute_distance_matrix,
    reverse_tracks,
)
from trackminer.algorithms.similarity.windows import make_whole_track_windows


@given(SEED_STRATEGY)
def test_similar_tracks_equals_brute_force_search_with_either_way(seed):
    trips = make_random_walk_tracks(seed, 8).with_trip_ids(np.arange(8))
    directed_index, _ = build_distance_index(
        trips.concatenate_tracks(reverse_tracks(trips)), tm.Comparison(by_route=True)
    )
    directed_m = compute_distance_matrix(directed_index, np.arange(16))
    undirected_m = np.minimum(directed_m[:8, :8], directed_m[:8, 8:])
    np.fill_diagonal(undirected_m, np.inf)

    neighbors = tm.similar_tracks(trips, 3, tm.Comparison(by_route=True, either_way=True))

    assert neighbors.distance == pytest.approx(np.sort(undirected_m)[:, :3].ravel(), abs=0.01)


@pytest.mark.parametrize(
    ("weights", "expected_index"), [((1, 0, 0), 1), ((0, 1, 0), 2)], ids=["position", "speed"]
)
def test_similar_tracks_ranks_by_weighted_factor_with_mfhd(weights, expected_index):
    query_rows = make_waypoint_rows(0, 0, [(0, 0), (9000, 0)], 10)
    nearby_faster_rows = make_waypoint_rows(1, 0, [(0, 50), (9000, 50)], 30)
    distant_same_speed_rows = make_waypoint_rows(2, 0, [(0, 3000), (9000, 3000)], 10)
    trips = make_planar_trips(query_rows + nearby_faster_rows + distant_same_speed_rows)

    neighbors = tm.similar_tracks(trips, 1, metric="mfhd", weights=weights)

    assert neighbors.other[0] == expected_index


@pytest.mark.parametrize(("metric", "weights"), [("hausdorff", ()), ("mfhd", (1, 1, 1))])
def test_similar_tracks_equals_brute_force_search_for_trips_of_unequal_sizes(metric, weights):
    walks = make_random_walk_tracks(0, 40, n_fixes=100)
    fix_counts = np.random.default_rng(0).integers(2, 80, 40)
    trips = walks.select_fix_ranges(walks.first_fix_index, walks.first_fix_index + fix_counts)
    windows = make_whole_track_windows(trips, weights)
    factors = np.split(windows.samples, windows.axis_splits)
    fix_distances = sum(cdist(factor.T, factor.T) for factor in factors)
    nearest = np.minimum.reduceat(fix_distances, trips.first_fix_index, axis=1)
    directed = np.maximum.reduceat(nearest, trips.first_fix_index, axis=0)
    expected = np.sort(np.maximum(directed, directed.T))[:, 1:3]

    neighbors = tm.similar_tracks(trips.with_trip_ids(np.arange(40)), 2, metric=metric)

    assert neighbors.distance == pytest.approx(expected.ravel(), rel=1e-5)
