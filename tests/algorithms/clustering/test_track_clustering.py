"""`cluster_tracks`: the published method against its definition, and the defaults on known clusters."""

from contextlib import contextmanager

import numpy as np
import pytest

from support.clustering import (
    compute_sthd_matrix,
    make_lattice_tracks,
    make_planar_trips,
    make_three_route_trips,
)
from support.tracks import compute_adjusted_rand_index, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.clustering import spectral
from trackminer.algorithms.clustering.density_peaks import NO_CLUSTER
from trackminer.algorithms.clustering.norms import STATUS_SUSPICIOUS
from trackminer.algorithms.similarity import path_distance
from trackminer.algorithms.similarity.measures import reverse_tracks
from trackminer.algorithms.simulation.behaviors import simulate_behaviors

ABNORMAL_LAMBDA_M = 250
CENTER_GAMMA = 1.2


@pytest.fixture(scope="module")
def published_cases():
    """Return STTCA results for 60 random data sets, each with its full distance matrix."""
    comparison = tm.Comparison(10, published=True)
    thresholds = tm.Thresholds(abnormal=ABNORMAL_LAMBDA_M, centre=CENTER_GAMMA)
    results = [
        tm.cluster_tracks(make_lattice_tracks(seed, 60), comparison, 5, thresholds)
        for seed in range(60)
    ]
    return [(result, compute_sthd_matrix(result.distance_index.windows)) for result in results]


def assign_reference_centers(peaks):
    """Return the center of each normal track, by the paper's pass in order of ascending lambda."""
    center_by_track = {}
    for track in peaks.lambda_order[peaks.lambda_m[peaks.lambda_order] <= ABNORMAL_LAMBDA_M]:
        is_center = not center_by_track or peaks.gamma[track] > CENTER_GAMMA
        center_by_track[track] = track if is_center else center_by_track[peaks.parent_index[track]]
    return center_by_track


def compute_reference_silhouette(clusters, distances):
    coefficients = []
    for track in np.flatnonzero(clusters.cluster_index != NO_CLUSTER):
        mean_distances = [
            distances[track, clusters.cluster_index == cluster].mean()
            for cluster in range(len(clusters.centres))
        ]
        cluster = clusters.cluster_index[track]
        size = clusters.cluster_sizes[cluster]
        intra_cluster = mean_distances.pop(cluster) * size / max(size - 1, 1)
        nearest_cluster = min(mean_distances)
        scale = max(intra_cluster, nearest_cluster)
        coefficients.append((nearest_cluster - intra_cluster) / scale if size > 1 and scale else 0)
    return np.mean(coefficients)


def test_cluster_tracks_assigns_centers_as_defined_when_published(published_cases):
    for clusters, _ in published_cases:
        center_by_track = {
            track: clusters.centres[cluster]
            for track, cluster in enumerate(clusters.cluster_index)
            if cluster != NO_CLUSTER
        }

        assert center_by_track == assign_reference_centers(clusters.density_peaks)


def test_cluster_tracks_flags_suspicious_tracks_as_defined_when_published(published_cases):
    for clusters, distances in published_cases:
        lambda_m = clusters.density_peaks.lambda_m
        center_by_track = assign_reference_centers(clusters.density_peaks)
        expected_tracks = {
            track
            for track, center in center_by_track.items()
            for neighbor, neighbor_center in center_by_track.items()
            if track != center
            and neighbor_center != center
            and distances[track, neighbor] <= lambda_m[track]
        }

        assert set(np.flatnonzero(clusters.status_index == STATUS_SUSPICIOUS)) == expected_tracks


def test_compute_silhouette_equals_reference_implementation(published_cases):
    cases_with_several_clusters = [case for case in published_cases if len(case[0].centres) > 1]
    assert cases_with_several_clusters

    for clusters, distances in cases_with_several_clusters:
        expected = compute_reference_silhouette(clusters, distances)

        assert clusters.compute_silhouette() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("seed", "k"), [(20, 5), (21, 15)])
def test_cluster_tracks_finds_ten_simulated_behaviors_with_default_thresholds(seed, k):
    simulation = simulate_behaviors(1500, seed)

    clusters = tm.cluster_tracks(simulation.tracks, k=k)

    assert len(clusters.centres) == 10
    assert compute_adjusted_rand_index(clusters.cluster_index, simulation.label) > 0.95


def test_cluster_tracks_returns_same_clusters_when_some_tracks_are_upsampled():
    tracks = simulate_behaviors(600, 3).tracks
    step_index = np.flatnonzero(np.isfinite(tracks.step_s) & (tracks.track % 5 == 0))
    midpoints = tracks.interpolate_points_in_step(step_index, np.full(len(step_index), 0.5))
    midpoint_x, midpoint_y = tm.EARTH.coordinates(midpoints)
    upsampled_tracks = tm.make_tracks(
        np.append(tracks.track, tracks.track[step_index]),
        np.append(tracks.time, tracks.time[step_index] + 5),
        np.append(tracks.x, midpoint_x),
        np.append(tracks.y, midpoint_y),
    )

    clusters = tm.cluster_tracks(upsampled_tracks)

    assert clusters.cluster_index.tolist() == tm.cluster_tracks(tracks).cluster_index.tolist()


@pytest.mark.parametrize("cluster_count", [1, 2, 3, 5])
def test_cluster_tracks_returns_requested_cluster_count_without_mixing_routes(cluster_count):
    trips, route_index = make_three_route_trips()

    clusters = tm.cluster_tracks(trips, thresholds=tm.Thresholds(n_clusters=cluster_count))

    cluster_route_pairs = {
        (cluster, route)
        for cluster, route in zip(clusters.cluster_index, route_index, strict=True)
        if cluster != NO_CLUSTER
    }
    assert len(clusters.centres) == cluster_count
    assert clusters.cluster_sizes.min() > 3
    assert len(cluster_route_pairs) == max(cluster_count, 3)


def test_cluster_tracks_flags_only_short_outlier_when_long_trips_have_more_spread():
    generator = np.random.default_rng(0)
    rows = []
    for object_id in range(80):
        length_m = 60_000 if object_id < 15 else 3000
        noise_m = generator.normal(scale=length_m / 100, size=(2, 2))
        waypoints = np.array([(0, 0), (length_m, 0)]) + noise_m
        rows += make_waypoint_rows(object_id, 0, waypoints.tolist())
    outlier_rows = make_waypoint_rows(80, 0, [(0, 700), (3000, 700)])

    table = tm.cluster_tracks(make_planar_trips(rows + outlier_rows)).table

    assert np.flatnonzero(table["status"] == "abnormal").tolist() == [80]
    assert table["reason"][80] == "off route"


@contextmanager
def patch_max_exact_tracks(max_exact_tracks):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(path_distance, "MAX_EXACT_TRACKS", max_exact_tracks)
        monkeypatch.setattr(spectral, "MAX_EXACT_TRACKS", max_exact_tracks)
        yield


@pytest.fixture(scope="module", params=[1200, 40], ids=["exact", "approximate"])
def max_exact_tracks(request):
    return request.param


@pytest.fixture(scope="module")
def path_clusters_and_routes(max_exact_tracks):
    """Return the clusters by path distance of trips with trimmed ends, and their true routes."""
    trips, route_index = make_three_route_trips(max_trimmed_fraction=0.33)
    with patch_max_exact_tracks(max_exact_tracks):
        return tm.cluster_tracks(trips, tm.Comparison(by_path=True)), route_index


def test_cluster_tracks_recovers_routes_of_trimmed_trips_by_path(path_clusters_and_routes):
    clusters, route_index = path_clusters_and_routes

    assert compute_adjusted_rand_index(clusters.cluster_index, route_index) > 0.96


def test_score_tracks_assigns_cluster_to_partial_trip_only_on_route_by_path(
    path_clusters_and_routes, max_exact_tracks
):
    clusters, _ = path_clusters_and_routes
    third_route_rows = make_waypoint_rows(1, 0, [(3000, 900), (7000, 900)])
    off_route_rows = make_waypoint_rows(2, 0, [(0, 5000), (9000, 7000)])
    trips = make_planar_trips(third_route_rows + off_route_rows)

    with patch_max_exact_tracks(max_exact_tracks):
        scores = tm.score_tracks(trips, clusters.norms)

    assert scores.table["cluster_id"].tolist() == [clusters.cluster_index[2] + 1, None]


@pytest.fixture(
    scope="module",
    params=[{}, {"by_route": True}, {"by_path": True}],
    ids=["route and speed", "route only", "path"],
)
def comparison_options(request):
    return request.param


@pytest.fixture(scope="module")
def two_way_trips_and_routes():
    return make_three_route_trips(has_reversed_trips=True)


@pytest.fixture(scope="module")
def either_way_clusters(two_way_trips_and_routes, comparison_options):
    trips, _ = two_way_trips_and_routes
    return tm.cluster_tracks(trips, tm.Comparison(**comparison_options, either_way=True))


def test_cluster_tracks_separates_directions_without_either_way(
    two_way_trips_and_routes, comparison_options
):
    trips, _ = two_way_trips_and_routes

    clusters = tm.cluster_tracks(trips, tm.Comparison(**comparison_options))

    assert len(clusters.centres) == 6


def test_cluster_tracks_merges_directions_with_either_way(
    two_way_trips_and_routes, either_way_clusters
):
    _, route_index = two_way_trips_and_routes

    assert compute_adjusted_rand_index(either_way_clusters.cluster_index, route_index) == 1


def test_score_tracks_assigns_reversed_trip_to_same_cluster_with_either_way(
    two_way_trips_and_routes, either_way_clusters
):
    trips, _ = two_way_trips_and_routes

    scores = tm.score_tracks(reverse_tracks(trips), either_way_clusters.norms)

    assert scores.nearest_cluster_index.tolist() == either_way_clusters.cluster_index.tolist()
