"""Processing large tracks in blocks of objects must not change any result."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest

from support.tracks import make_random_walk_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.cleaning.screening import restore_removed_fixes
from trackminer.algorithms.data.blocks import (
    cache_on_object_blocks,
    map_object_blocks,
    reuse_object_results,
)
from trackminer.algorithms.prediction.routine import backtest, dwell_time
from trackminer.algorithms.sampling.object_statistics import (
    compute_noise_statistics,
    compute_sampling_statistics,
)
from trackminer.algorithms.simulation.stays import simulate_stays
from trackminer.algorithms.summary import description


def rebuild_tracks(tracks):
    """Return the fixes of `tracks`, screened again and with nothing cached from `tracks`."""
    return tm.make_tracks(tracks.object_ids[tracks.track], tracks.time, tracks.x, tracks.y)


def count_blocks(tracks):
    return len(map_object_blocks(tracks, lambda block: None))


def use_small_blocks(monkeypatch, module, tracks):
    """Make `module` split `tracks` into about five blocks."""
    map_small_blocks = partial(map_object_blocks, n_fixes_per_block=tracks.n_fixes // 5)
    monkeypatch.setattr(module, "map_object_blocks", map_small_blocks)


def find_stay_rows(tracks):
    """Return the object id, start time and end time of each stay."""
    stays = tm.find_stays(tracks)
    object_ids = tracks.object_ids[tracks.track[stays.first]]
    return np.column_stack([object_ids, tracks.time[stays.first], tracks.time[stays.last]])


@pytest.fixture(scope="module")
def unscreened_tracks():
    return restore_removed_fixes(simulate_stays(320, seed=3).tracks)


@pytest.fixture(scope="module")
def large_tracks(unscreened_tracks):
    return rebuild_tracks(unscreened_tracks)


@pytest.fixture(scope="module")
def small_subsets(unscreened_tracks):
    subset_index = unscreened_tracks.object_index // 32
    return [rebuild_tracks(unscreened_tracks.select(subset_index == index)) for index in range(10)]


def test_map_object_blocks_splits_only_large_tracks(large_tracks, small_subsets):
    assert count_blocks(large_tracks) > 1
    assert [count_blocks(subset) for subset in small_subsets] == [1] * 10


def test_make_tracks_removes_same_outliers_in_blocks(large_tracks, small_subsets):
    expected_time = np.concatenate([subset.time for subset in small_subsets])

    assert len(large_tracks.removed) > 0
    assert np.array_equal(large_tracks.time, expected_time)


def test_find_stays_returns_same_stays_in_blocks(large_tracks, small_subsets):
    expected = np.vstack([find_stay_rows(subset) for subset in small_subsets])

    assert np.array_equal(find_stay_rows(large_tracks), expected)


def test_learn_routine_returns_same_table_in_blocks(monkeypatch):
    tracks = tm.simulate("fleet", 6).tracks
    settings = tm.RoutineSettings(zone_name="UTC")
    expected = tm.learn_routine(rebuild_tracks(tracks), settings).table
    use_small_blocks(monkeypatch, dwell_time, tracks)

    actual = tm.learn_routine(rebuild_tracks(tracks), settings).table

    for name in ("object_id", "place_id", "probability"):
        assert actual[name] == pytest.approx(expected[name])


@pytest.mark.parametrize(
    ("module", "function"), [(description, tm.describe_tracks), (backtest, tm.evaluate_routines)]
)
def test_function_returns_same_numeric_columns_in_blocks(module, function, monkeypatch):
    tracks = tm.simulate("fleet", 4).tracks
    expected = function(rebuild_tracks(tracks)).table
    use_small_blocks(monkeypatch, module, tracks)

    actual = function(rebuild_tracks(tracks)).table

    for name, column in actual.columns.items():
        if column.dtype.kind in "if":
            assert np.allclose(column, expected[name], equal_nan=True), name


@pytest.mark.parametrize("compute", [compute_sampling_statistics, compute_noise_statistics])
def test_reuse_object_results_equals_recomputing_when_objects_lose_fixes(compute):
    source = make_random_walk_tracks(0, n_objects=8)
    is_retained = (source.track != 2) & ((source.track != 5) | (source.row % 3 > 0))
    tracks = source.filter_fixes(is_retained)

    reuse_object_results(tracks, source, compute)

    np.testing.assert_equal(asdict(compute(tracks)), asdict(compute(replace(tracks))))


def test_reuse_object_results_computes_only_objects_that_lost_fixes():
    computed_ids = []

    @cache_on_object_blocks
    def compute(tracks):
        computed_ids.append(tracks.object_ids.tolist())
        return compute_sampling_statistics(tracks)

    source = make_random_walk_tracks(0, n_objects=4)
    tracks = source.filter_fixes(np.arange(source.n_fixes) != source.first_fix_index[2])

    reuse_object_results(tracks, source, compute)
    compute(tracks)

    assert computed_ids == [[0, 1, 2, 3], [2]]
