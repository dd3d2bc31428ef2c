"""The cache of `Tracks` holds only values that can be computed again."""

import pickle
import random
import weakref
from dataclasses import replace

import numpy as np
import pytest

from support.results import CALL_NAMES, get_public_attributes, make_fleet, prepare_call
from support.tracks import make_random_walk_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.cache import Cache
from trackminer.algorithms.cleaning.screening import restore_removed_fixes, screen_tracks
from trackminer.algorithms.data import blocks
from trackminer.algorithms.data import tracks as tracks_module
from trackminer.algorithms.data.per_object import DatasetDefaults, ObjectSetting
from trackminer.algorithms.sampling.defaults import derive_per_object_value
from trackminer.algorithms.sampling.object_statistics import get_motion_statistics


def clear_caches_during_lookups(monkeypatch, probability):
    """Clear every live cache before each lookup with `probability`.

    Returns a list that receives the number of caches at each clearing.
    """
    caches = weakref.WeakSet()
    rng = random.Random(0)
    cleared_counts = []

    def patch_lookup(method):
        def clear_and_look_up(cache, *arguments):
            caches.add(cache)
            if rng.random() < probability:
                references = list(caches.data)  # a snapshot, because worker threads add caches
                cleared_counts.append(len(references))
                for reference in references:
                    if (live_cache := reference()) is not None:
                        live_cache.clear()
            return method(cache, *arguments)

        monkeypatch.setattr(Cache, method.__name__, clear_and_look_up)

    patch_lookup(Cache.get_column)
    patch_lookup(Cache.get_or_compute)
    return cleared_counts


def collect_columns(result):
    """Return the values of each array and table column of `result`."""
    columns = {}
    for name, value in get_public_attributes(result).items():
        if isinstance(value, tm.Table):
            columns |= {(name, key): column.tolist() for key, column in value.columns.items()}
        elif isinstance(value, np.ndarray):
            columns[name] = value.tolist()
    return columns


def make_tracks_with_outliers():
    return restore_removed_fixes(tm.simulate("stays", 8).tracks)


@pytest.mark.parametrize("name", CALL_NAMES)
def test_result_is_unchanged_when_caches_are_cleared_at_random(name, monkeypatch):
    def compute_columns():
        function, arguments = prepare_call(name)
        return collect_columns(function(*arguments))

    expected = compute_columns()
    clear_caches_during_lookups(monkeypatch, probability=0.02)

    np.testing.assert_equal(compute_columns(), expected)
    assert expected


@pytest.mark.parametrize("block_fix_count", [blocks.N_FIXES_PER_BLOCK, 1000])
@pytest.mark.parametrize("function", [tm.detect_stays, tm.build_trips, tm.describe_tracks])
def test_screened_result_is_unchanged_when_no_lookup_hits(function, block_fix_count, monkeypatch):
    compute_layout = blocks._compute_block_layout
    monkeypatch.setattr(
        blocks, "_compute_block_layout", lambda tracks, _: compute_layout(tracks, block_fix_count)
    )
    expected = collect_columns(function(screen_tracks(make_tracks_with_outliers())))
    tracks = make_tracks_with_outliers()
    cleared_counts = clear_caches_during_lookups(monkeypatch, probability=1)

    np.testing.assert_equal(collect_columns(function(screen_tracks(tracks))), expected)
    assert cleared_counts


def test_screen_tracks_stores_statistics_in_the_result_and_not_in_its_input():
    tracks = make_tracks_with_outliers()

    screened = screen_tracks(tracks)
    screened.derived_cache.clear()

    assert get_motion_statistics(screened) is screened.motion_statistics
    assert tracks.motion_statistics is None


def test_derive_per_object_value_uses_dataset_defaults_after_cache_is_cleared():
    values = {ObjectSetting.MAX_GAP: np.array([1.0, 2, 3, 4])}
    tracks = replace(make_fleet(), dataset_defaults=DatasetDefaults(values, np.ones(4, bool)))

    tracks.derived_cache.clear()

    assert derive_per_object_value(tracks, ObjectSetting.MAX_GAP).values.tolist() == [1, 2, 3, 4]


def test_replace_columns_drops_the_statistics_of_the_previous_columns():
    tracks = screen_tracks(make_tracks_with_outliers())

    slower_tracks = tracks.replace_columns(time=2 * tracks.time)

    assert slower_tracks.motion_statistics is None


@pytest.mark.parametrize("is_lifted", [False, True])
def test_repeat_previous_positions_caches_columns_equal_to_recomputed_ones(is_lifted):
    tracks = make_fleet().select_fix_ranges(np.array([0]), np.array([60]))
    tracks = replace(tracks, z=np.arange(float(tracks.n_fixes)), is_lifted=is_lifted)

    result = tracks.repeat_previous_positions(np.array([3, 5, 40]))

    assert result.x[[3, 5, 40]].tolist() == tracks.x[[2, 4, 39]].tolist()
    np.testing.assert_equal(collect_columns(result), collect_columns(replace(result)))


def test_concatenate_tracks_ignores_cached_points_when_only_some_tracks_are_lifted():
    tracks = make_fleet()
    tracks = replace(tracks, z=np.full(tracks.n_fixes, 900.0))
    expected = np.vstack([tracks.points, tracks.points])

    result = tracks.concatenate_tracks(tracks.with_elevated_points())

    np.testing.assert_equal(result.points, expected)


def test_with_metadata_shares_cached_columns_and_results():
    tracks = make_fleet()
    points = tracks.points
    stays = tm.find_stays(tracks)

    renamed = tracks.with_metadata(names={"0": "ferry"})

    assert renamed.points is points
    assert tm.find_stays(renamed) is stays


def test_clear_cache_releases_per_fix_columns_and_keeps_per_track_columns(monkeypatch):
    monkeypatch.setattr(tracks_module, "_CLEAR_CACHE_FIX_COUNT", 0)
    tracks = make_fleet()
    points_reference = weakref.ref(tracks.points)
    length_m = tracks.length_m

    tracks.clear_cache()

    assert points_reference() is None
    assert tracks.length_m is length_m


def test_pickle_keeps_screening_statistics_and_omits_the_cache():
    tracks = screen_tracks(make_tracks_with_outliers())
    expected = collect_columns(tm.describe_tracks(tracks))

    restored = pickle.loads(pickle.dumps(tracks))

    assert restored.derived_cache.get_column(tm.Tracks.points) is None
    np.testing.assert_equal(collect_columns(tm.describe_tracks(restored)), expected)


def test_filter_fixes_reuses_step_lengths_that_equal_recomputed_ones():
    source = make_random_walk_tracks(0, space=tm.EARTH)
    is_retained = np.ones(len(source.step_m), dtype=bool)
    is_retained[[0, 20, 21, source.last_fix_index[0], source.first_fix_index[2]]] = False

    tracks = source.filter_fixes(is_retained)

    cached_step_m = tracks.derived_cache.get_column(tm.Tracks.step_m)
    np.testing.assert_array_equal(cached_step_m, replace(tracks).step_m)
