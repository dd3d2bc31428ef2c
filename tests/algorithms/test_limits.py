"""Input past a limit is refused before the slow step, and input at the limit is accepted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tracks import (
    SEED_STRATEGY,
    make_geographic_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm
from trackminer.algorithms.cooccurrence import daily_rows
from trackminer.algorithms.cooccurrence import visits as cooccurrence_visits
from trackminer.algorithms.encounters import proximity
from trackminer.algorithms.resampling import resampling
from trackminer.algorithms.segmentation import cell_traversals
from trackminer.algorithms.sequences import databases, pattern_tree, prefixspan
from trackminer.algorithms.sequences.lower_bound import compute_min_node_count
from trackminer.algorithms.similarity import neighbors, path_distance, search

COMPARISONS = [
    tm.Comparison(by_path=by_path, either_way=either_way)
    for by_path in (False, True)
    for either_way in (False, True)
]
DAILY_METHODS = tm.DailySettings.setting("method").options


def raise_if_called(*arguments):
    """Fail the test. This replaces a slow step that must not run."""
    pytest.fail("the slow step ran before the limit was checked")


def make_trips(trip_count=40):
    """Return `trip_count` random walks of 2 to 29 fixes, each with its own trip id."""
    tracks = make_random_walk_tracks(0, trip_count, 30)
    random_counts = np.random.default_rng(0).integers(2, 30, trip_count)
    fix_counts = np.minimum(random_counts, tracks.n_fixes_per_track)
    trips = tracks.select_fix_ranges(tracks.first_fix_index, tracks.first_fix_index + fix_counts)
    return trips.with_trip_ids(np.arange(trip_count))


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_similar_tracks_refuses_link_count_before_searching(comparison, monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_LINKS", 40 * 5 - 1)
    monkeypatch.setattr(search, "split_into_windows", raise_if_called)
    monkeypatch.setattr(search, "build_path_index", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="nearest neighbours"):
        tm.similar_tracks(make_trips(), 5, comparison)


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_cluster_tracks_refuses_link_count_before_searching(comparison, monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_LINKS", 40 * 5 - 1)
    monkeypatch.setattr(neighbors, "compute_sthd", raise_if_called)
    monkeypatch.setattr(path_distance.PathIndex, "compute_matrix", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="nearest neighbours"):
        tm.cluster_tracks(make_trips(), comparison, 5)


def test_similar_tracks_accepts_link_count_at_limit_when_k_exceeds_track_count(monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_LINKS", 40 * 39)

    assert len(tm.similar_tracks(make_trips(), 1000).table) == 40 * 39


def test_similar_tracks_refuses_link_count_that_ties_exceed(monkeypatch):
    duplicates = make_trips().select(np.zeros(40, dtype=np.int64))
    monkeypatch.setattr(neighbors, "MAX_LINKS", 100)

    with pytest.raises(tm.TrackMinerError, match="duplicate"):
        tm.similar_tracks(duplicates, 1)


def test_similar_tracks_by_path_refuses_candidate_count_before_measuring(monkeypatch):
    monkeypatch.setattr(path_distance, "MAX_EXACT_TRACKS", 10)
    monkeypatch.setattr(path_distance, "_CANDIDATE_PAIR_BUDGET", 400)
    monkeypatch.setattr(path_distance, "MAX_LINKS", 399)
    monkeypatch.setattr(path_distance.PathIndex, "compute_distances", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="nearest neighbours"):
        tm.similar_tracks(make_trips(), 3, tm.Comparison(by_path=True))


def test_similar_tracks_refuses_sample_pairs_before_searching(monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_SAMPLE_PAIRS", 1000)
    monkeypatch.setattr(neighbors._NeighborSearch, "_search_batch", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="too many similar tracks"):
        tm.similar_tracks(make_trips())


def test_similar_tracks_defers_vertex_limit_until_geometry_is_built(monkeypatch):
    monkeypatch.setattr(search, "MAX_VERTICES", 100)

    table = tm.similar_tracks(make_trips()).table

    assert len(table) == 200
    with pytest.raises(tm.TrackMinerError, match="vertices"):
        table.build_geometry()


def test_similar_tracks_refuses_vertex_count_before_searching_if_geometry_is_needed(monkeypatch):
    monkeypatch.setattr(search, "MAX_VERTICES", 100)
    monkeypatch.setattr(search, "split_into_windows", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="vertices"):
        tm.similar_tracks(make_trips(), needs_geometry=True)


@pytest.mark.parametrize("has_query", [False, True])
@pytest.mark.parametrize("comparison", COMPARISONS)
def test_similar_tracks_counts_vertices_exactly_in_batches(comparison, has_query, monkeypatch):
    monkeypatch.setattr(path_distance, "MAX_EXACT_TRACKS", 10)
    monkeypatch.setattr(path_distance, "_CANDIDATE_PAIR_BUDGET", 400)
    trips = make_trips()
    arguments = (
        trips,
        3,
        comparison,
        "sthd",
        trips.select(np.arange(5, 35)) if has_query else None,
    )
    expected = tm.similar_tracks(*arguments)
    vertex_count = trips.n_fixes_per_track[expected.other].sum()
    monkeypatch.setattr(search, "_LINKS_PER_BATCH", 20)

    monkeypatch.setattr(search, "MAX_VERTICES", vertex_count)
    actual = tm.similar_tracks(*arguments, needs_geometry=True)
    np.testing.assert_equal(actual.table.columns, expected.table.columns)

    monkeypatch.setattr(search, "MAX_VERTICES", vertex_count - 1)
    with pytest.raises(tm.TrackMinerError, match="vertices"):
        tm.similar_tracks(*arguments, needs_geometry=True)


def make_same_day_tracks():
    """Return five objects that travel at different hours of four days, which gives 40 daily pairs."""
    rows = [
        row
        for object_id in range(5)
        for day in range(4)
        for row in make_waypoint_rows(
            object_id, day * 86_400 + object_id * 7200, [(0, 0), (9000, 0)]
        )
    ]
    return make_geographic_tracks(rows)


@pytest.mark.parametrize("method", DAILY_METHODS)
def test_daily_cooccurrence_accepts_row_count_at_limit(method, monkeypatch):
    settings = tm.DailySettings(50, 600, include_same_day=True, method=method)
    monkeypatch.setattr(cooccurrence_visits, "MAX_ROWS", 40)

    assert len(tm.daily_cooccurrence(make_same_day_tracks(), settings).table) == 40


@pytest.mark.parametrize("method", DAILY_METHODS)
def test_daily_cooccurrence_refuses_rows_of_all_days_before_matching(method, monkeypatch):
    settings = tm.DailySettings(50, 600, include_same_day=True, method=method)
    monkeypatch.setattr(cooccurrence_visits, "MAX_ROWS", 39)
    monkeypatch.setattr(daily_rows, "_build_day_table", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="too many pairs"):
        tm.daily_cooccurrence(make_same_day_tracks(), settings)


def test_resample_tracks_refuses_point_count_before_smoothing(monkeypatch):
    monkeypatch.setattr(resampling, "MAX_RESAMPLED_FIXES", 100)
    monkeypatch.setattr(resampling, "compute_smoothed_points", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="interval"):
        tm.resample_tracks(make_trips(), "smooth", interval=1)


def count_distinct_cells(tracks):
    """Return the number of H3 cells of resolution 12 that `tracks` cross."""
    return len(np.unique(tm.trace_cells(tracks, 12).cell))


@pytest.fixture(scope="module", params=range(3))
def tracks_and_cell_count(request):
    tracks = make_random_walk_tracks(request.param, 20, space=tm.EARTH)
    return tracks, count_distinct_cells(tracks)


def test_trace_cells_accepts_cell_count_at_limit(tracks_and_cell_count, monkeypatch):
    tracks, cell_count = tracks_and_cell_count
    monkeypatch.setattr(cell_traversals, "MAX_DISTINCT_CELLS", cell_count)

    assert count_distinct_cells(tracks) == cell_count


def test_trace_cells_refuses_cell_count_just_over_limit(tracks_and_cell_count, monkeypatch):
    tracks, cell_count = tracks_and_cell_count
    monkeypatch.setattr(cell_traversals, "MAX_DISTINCT_CELLS", cell_count - 40)

    with pytest.raises(tm.TrackMinerError, match="different cells"):
        tm.trace_cells(tracks, 12)


def test_trace_cells_refuses_twice_the_limit_before_tracing(tracks_and_cell_count, monkeypatch):
    tracks, cell_count = tracks_and_cell_count
    monkeypatch.setattr(cell_traversals, "MAX_DISTINCT_CELLS", cell_count // 2)
    monkeypatch.setattr(cell_traversals, "_trace_steps", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="different cells"):
        tm.trace_cells(tracks, 12)


@pytest.mark.parametrize("limit_name", ["MAX_COMPARISONS", "MAX_SIMULTANEOUS_PAIRS"])
def test_find_encounters_refuses_pair_count_before_comparing(limit_name, monkeypatch):
    monkeypatch.setattr(proximity, "_BATCH_COST", 10)
    monkeypatch.setattr(proximity, limit_name, 3)
    monkeypatch.setattr(proximity, "compute_exact_spans", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="Too many objects"):
        tm.find_encounters(make_random_walk_tracks(0, 12), 300)


def make_noisy_sequences(rng, template, sequence_count, keep_probability):
    """Return the items and offsets of copies of `template` with items dropped at random."""
    is_kept = rng.random((sequence_count, len(template))) < keep_probability
    items = np.tile(template, (sequence_count, 1))[is_kept]
    return items, np.append(0, is_kept.sum(axis=1).cumsum())


@pytest.mark.parametrize("kind", prefixspan.PATTERN_KINDS)
def test_prefixspan_refuses_pattern_count_before_searching(kind, monkeypatch):
    sequences = make_noisy_sequences(np.random.default_rng(0), np.arange(25), 500, 0.98)
    monkeypatch.setattr(prefixspan, "_build_tree", raise_if_called)

    with pytest.raises(tm.TrackMinerError, match="too many frequent patterns"):
        tm.prefixspan(*sequences, 250, kind)


@given(
    SEED_STRATEGY, st.sampled_from(["all", "closed"]), st.sampled_from([3, 30]), st.integers(1, 12)
)
def test_compute_min_node_count_never_exceeds_pattern_count(seed, kind, item_count, min_count):
    rng = np.random.default_rng(seed)
    sequences = make_noisy_sequences(rng, rng.integers(item_count, size=8), 25, 0.85)
    corpus = pattern_tree.SequenceCorpus(*sequences)

    min_node_count = compute_min_node_count(
        corpus, np.full(len(corpus.item_labels), min_count), kind, 3
    )

    assert min_node_count <= len(tm.prefixspan(*sequences, min_count, kind))


def test_frequent_sequences_refuses_pattern_count_summed_over_objects(monkeypatch):
    visits = tm.detect_stays(tm.simulate("fleet", 4).tracks).visits
    query = tm.SequenceQuery(kind="all")
    pattern_count = len(tm.frequent_sequences(visits, query).table)
    monkeypatch.setattr(databases, "MAX_PATTERNS", pattern_count - 1)
    monkeypatch.setattr(databases, "_ELEMENTS_PER_BATCH", 1)

    with pytest.raises(tm.TrackMinerError, match="too many frequent patterns"):
        tm.frequent_sequences(visits, query)
