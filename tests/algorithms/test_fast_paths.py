"""Code paths for large inputs, triggered by lowered thresholds and compared with reference results."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.results import CALL_NAMES, get_public_attributes, make_fleet, prepare_call
from support.tracks import (
    SEED_STRATEGY,
    compute_adjusted_rand_index,
    make_geographic_tracks,
    make_herd_tracks,
    make_planar_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm
from trackminer.algorithms import parallel, progress
from trackminer.algorithms.arrays import operations, search
from trackminer.algorithms.cleaning.chains import mark_unreachable_fixes
from trackminer.algorithms.clustering import quality, spectral
from trackminer.algorithms.data import blocks
from trackminer.algorithms.data import tracks as tracks_module
from trackminer.algorithms.encounters import components, proximity
from trackminer.algorithms.geometry import hexagons
from trackminer.algorithms.prediction.route import blend_predictor
from trackminer.algorithms.similarity import neighbors, path_distance
from trackminer.algorithms.similarity.measures import build_distance_index, compute_distance_matrix

SMALL_QUERY_BATCH_SIZE = 3


def patch_batch_sizes(monkeypatch):
    """Make all batches, blocks and chunks of the core so small that the fleet needs several."""
    original_iter_slices = progress.iter_slices
    original_partition_by_cost = operations.partition_by_cost
    original_make_layout = blocks._compute_block_layout

    def iter_small_slices(count, size, report_progress=progress.discard_progress):
        # Next-place code computes indices from `QUERY_BATCH_SIZE`, so that constant is patched
        # instead, and must pass through unchanged.
        small_size = size if size == SMALL_QUERY_BATCH_SIZE else min(size, count // 3 + 1)
        return original_iter_slices(count, small_size, report_progress)

    def partition_by_small_cost(costs, max_cost):
        return original_partition_by_cost(costs, min(max_cost, np.sum(costs) // 3 + 1))

    for name, module in list(sys.modules.items()):
        if name.startswith("trackminer.algorithms."):
            if getattr(module, "iter_slices", None) is original_iter_slices:
                monkeypatch.setattr(module, "iter_slices", iter_small_slices)
            if hasattr(module, "QUERY_BATCH_SIZE"):
                monkeypatch.setattr(module, "QUERY_BATCH_SIZE", SMALL_QUERY_BATCH_SIZE)
            if getattr(module, "partition_by_cost", None) is original_partition_by_cost:
                monkeypatch.setattr(module, "partition_by_cost", partition_by_small_cost)

    def make_small_layout(tracks, size):
        return original_make_layout(tracks, 1000)

    monkeypatch.setattr(blocks, "_compute_block_layout", make_small_layout)
    monkeypatch.setattr(tracks_module, "_CLEAR_CACHE_FIX_COUNT", 0)
    monkeypatch.setattr(search, "_MIN_QUERY_COUNT", 50)
    monkeypatch.setattr(hexagons, "_MIN_LATTICE_POSITION_COUNT", 50)
    monkeypatch.setattr(hexagons, "_CHUNK_SIZE", 300)
    monkeypatch.setattr(neighbors, "_CANDIDATES_PER_BATCH", 500)
    monkeypatch.setattr(proximity, "_BATCH_COST", 100)


def compute_columns(call_name):
    """Return the columns and x coordinates of every table of a call's result, and its arrays."""
    function, arguments = prepare_call(call_name)
    columns = {}
    for attribute, value in get_public_attributes(function(*arguments)).items():
        if isinstance(value, tm.Table):
            columns |= {(attribute, key): column for key, column in value.columns.items()}
            if value.geometry is not None:
                columns[attribute, "x"] = value.geometry.x
        elif isinstance(value, np.ndarray):
            columns[attribute] = value
    return columns


@pytest.mark.parametrize("call_name", CALL_NAMES)
def test_public_call_gives_same_result_with_small_batches(call_name, monkeypatch):
    expected = compute_columns(call_name)
    patch_batch_sizes(monkeypatch)

    actual = compute_columns(call_name)

    assert expected
    assert actual.keys() == expected.keys()
    for key, column in expected.items():
        if column.dtype.kind == "f":
            np.testing.assert_allclose(actual[key], column, rtol=1e-7, atol=1e-6, err_msg=str(key))
        else:
            assert actual[key].tolist() == column.tolist(), key


def make_trips_on_routes(route_count=3, trips_per_route=30, spread_m=40):
    """Return trips on parallel routes 2 km apart, and the route index of each."""
    rng = np.random.default_rng(0)
    route_index = np.arange(route_count * trips_per_route) % route_count
    north_m = 2000 * route_index + rng.normal(0, spread_m, len(route_index))
    rows = [
        row
        for object_id, y in enumerate(north_m)
        for row in make_waypoint_rows(object_id, 0, [(0, y), (9000, y)])
    ]
    return make_planar_tracks(rows).with_trip_ids(np.arange(len(route_index))), route_index


@pytest.mark.parametrize("either_way", [False, True])
@pytest.mark.parametrize("has_query", [False, True])
def test_similar_tracks_by_path_equals_exhaustive_search_when_using_tree(
    either_way, has_query, monkeypatch
):
    trips, _ = make_trips_on_routes()
    comparison = tm.Comparison(by_path=True, either_way=either_way)
    query = trips.select(np.arange(20)) if has_query else None
    expected = tm.similar_tracks(trips, 3, comparison, query=query)
    monkeypatch.setattr(path_distance, "MAX_EXACT_TRACKS", 10)
    monkeypatch.setattr(path_distance, "_MAX_CANDIDATES_PER_QUERY", 12)

    actual = tm.similar_tracks(trips, 3, comparison, query=query)

    assert actual.distance == pytest.approx(expected.distance, abs=0.05)


@settings(max_examples=20)
@given(SEED_STRATEGY, st.booleans(), st.sampled_from([1, 4, 50]))
def test_similar_tracks_equals_all_pairs_search_with_query_tracks(seed, either_way, k):
    tracks = make_random_walk_tracks(seed, 40, 12).with_trip_ids(np.arange(40))
    comparison = tm.Comparison(30, either_way=either_way)
    distance_index = build_distance_index(tracks, comparison)[0]
    query_index, reference_index = np.indices((10, 30)).reshape(2, -1)
    distances = distance_index.compute_distances(30 + query_index, reference_index)
    expected = np.sort(distances.reshape(10, 30), axis=1)[:, :k]

    actual = tm.similar_tracks(
        tracks.select(np.arange(30)), k, comparison, query=tracks.select(np.arange(30, 40))
    )

    assert actual.distance == pytest.approx(expected.ravel(), abs=0.01)


def test_compute_silhouette_approximates_exact_value_when_sampling(monkeypatch):
    clusters = tm.cluster_tracks(make_trips_on_routes(spread_m=150)[0])
    expected = clusters.compute_silhouette()
    monkeypatch.setattr(quality, "MAX_EXACT_SILHOUETTE_TRACKS", 45)
    monkeypatch.setattr(quality, "_SILHOUETTE_SAMPLE_SIZE", 30)

    actual = clusters.compute_silhouette()

    assert 0 < abs(actual - expected) < 0.03


def test_spectral_clustering_assigns_tracks_that_no_sampled_track_links_to(monkeypatch):
    trips, route_index = make_trips_on_routes(trips_per_route=60)
    monkeypatch.setattr(spectral, "MAX_EXACT_TRACKS", 20)
    thresholds = tm.Thresholds(abnormal=1000, n_clusters=3)

    clusters = tm.cluster_tracks(trips, tm.Comparison(by_path=True), 1, thresholds)

    assert compute_adjusted_rand_index(clusters.cluster_index, route_index) == 1


@given(st.integers(0, 500), st.integers(0, 500))
def test_sample_stratified_indices_returns_distinct_indices_in_range(count, max_size):
    sample = operations.sample_stratified_indices(count, max_size).tolist()

    assert len(sample) == min(count, max_size)
    assert sample == sorted({*sample} & {*range(count)})


@pytest.mark.parametrize("period", [2, 3, 4, 6])
def test_sample_stratified_indices_covers_every_phase_of_a_periodic_order(period):
    phases = operations.sample_stratified_indices(1200 * period, 1200) % period

    assert np.bincount(phases, minlength=period) == pytest.approx(1200 / period, rel=0.05)


def test_spectral_clustering_merges_clusters_without_density_minimum_between_them():
    trips, route_index = make_trips_on_routes(2, 60, spread_m=150)
    distances = compute_distance_matrix(
        build_distance_index(trips, tm.Comparison(by_path=True))[0], np.arange(120)
    )
    is_north_of_first_route = (route_index == 0) & (trips.y[trips.first_fix_index] > 0)
    oversplit_labels = np.where(is_north_of_first_route, 2, route_index)

    merged_labels = spectral._merge_unseparated_clusters(
        distances**2, oversplit_labels, progress.discard_progress
    )

    assert compute_adjusted_rand_index(merged_labels, route_index) == 1


def test_spectral_clustering_keeps_separate_routes_without_a_clear_eigengap(monkeypatch):
    trips, route_index = make_trips_on_routes()
    monkeypatch.setattr(spectral, "_MIN_RELATIVE_EIGENGAP", np.inf)

    clusters = tm.cluster_tracks(
        trips, tm.Comparison(by_path=True), 5, tm.Thresholds(abnormal=1000)
    )

    assert compute_adjusted_rand_index(clusters.cluster_index, route_index) == 1


@settings(max_examples=20)
@given(SEED_STRATEGY)
def test_find_encounters_is_unchanged_by_sampled_costs_and_early_merges(seed):
    expected = tm.find_encounters(make_random_walk_tracks(seed, 8), 150).spans
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(proximity, "_BATCH_COST", 10)
        monkeypatch.setattr(proximity, "_N_SAMPLED_NEIGHBORS", 3)
        monkeypatch.setattr(proximity, "MAX_SPANS", 2 * len(expected))
        actual = tm.find_encounters(make_random_walk_tracks(seed, 8), 150).spans

    for name in ("a", "b", "start", "end", "closest_m"):
        assert getattr(actual, name) == pytest.approx(getattr(expected, name), abs=1e-3)


def test_find_encounters_detects_encounter_midway_along_a_long_step():
    ship_rows = [(1, 200.0 * step, 100_000 * (step - 0.5), 0) for step in range(2)]
    buoy_rows = [(2, 200.0 * step, 0, 0) for step in range(2)]

    spans = tm.find_encounters(
        make_geographic_tracks(ship_rows + buoy_rows), 100, tm.Continuity(np.inf, np.inf)
    ).spans

    assert (spans.end - spans.start).tolist() == pytest.approx([0.4], abs=0.01)


def test_find_groups_keeps_persistent_group_when_rows_are_capped(monkeypatch):
    tracks = make_herd_tracks(0, [1, 1, 1, 60, 60, 60])
    encounters = tm.find_encounters(tracks, 20)
    monkeypatch.setattr(components, "_MAX_MEMBER_SLOTS", 6)

    groups = tm.find_groups(tracks, encounters).table

    assert groups["objects"].tolist() == [[0, 1, 2]]
    assert groups["duration_s"].tolist() == [3600]


@given(SEED_STRATEGY, st.sampled_from([0.02, 0.3, 3]))
def test_mark_unreachable_fixes_equals_sequential_scan(seed, max_speed_mps):
    tracks = make_random_walk_tracks(seed, n_fixes=120)
    expected = np.zeros(tracks.n_fixes, dtype=bool)
    for first_index, last_index in zip(tracks.first_fix_index, tracks.last_fix_index, strict=True):
        anchor_index = first_index  # the latest reachable fix
        for fix_index in range(first_index + 1, last_index + 1):
            distance_m = tracks.space.distance(
                tracks.points[anchor_index], tracks.points[fix_index]
            )
            elapsed_s = tracks.time[fix_index] - tracks.time[anchor_index]
            expected[fix_index] = distance_m > max_speed_mps * elapsed_s
            if not expected[fix_index]:
                anchor_index = fix_index

    actual = mark_unreachable_fixes(tracks, max_speed_mps, progress.discard_progress)

    assert actual.tolist() == expected.tolist()


@pytest.fixture
def oversized_fleet(monkeypatch):
    """Return tracks with three times as many fixes as the lowered limit of the route history."""
    tracks = make_fleet()
    monkeypatch.setattr(blend_predictor, "_MAX_TRAINING_FIXES", tracks.n_fixes // 3)
    monkeypatch.setattr(blend_predictor, "_FIXES_PER_CHUNK", 100)
    return tracks


def test_route_history_subsampling_keeps_disjoint_segments_of_every_object(oversized_fleet):
    subsample = blend_predictor._subsample_track_chunks(oversized_fleet)

    assert subsample.n_fixes == pytest.approx(oversized_fleet.n_fixes / 3, rel=0.15)
    assert subsample.unique_object_ids.tolist() == oversized_fleet.unique_object_ids.tolist()
    assert (np.diff(subsample.row) > 0).all()


def test_route_model_predicts_finite_positions_when_history_is_subsampled(oversized_fleet):
    prediction = tm.RouteModel().fit(oversized_fleet).predict(oversized_fleet)

    assert np.isfinite(prediction.forecast.position).all()


def test_prefetch_items_yields_all_items_in_order():
    assert list(parallel.prefetch_items(iter(range(5)))) == [0, 1, 2, 3, 4]
