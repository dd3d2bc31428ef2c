"""The detection of outages, and the silences (gaps and track ends) that they explain."""

import numpy as np
import pytest

from support.outages import (
    INTERVAL_S,
    make_fleet_fixes,
    make_tracks_without,
    make_transit_fixes,
    mark_disk,
    mark_period,
)
from support.tracks import BASE_TIME, make_geographic_tracks
from trackminer.algorithms.sampling import outage_areas
from trackminer.algorithms.sampling.outage_detection import OutageSearch
from trackminer.algorithms.sampling.outages import Outages, find_outages
from trackminer.algorithms.sampling.reporting_changes import ReportingChanges

HOUR_S = 3600
DAY_S = 86_400
START_S = 2 * HOUR_S
END_S = START_S + 2700
AREA_CENTER_M = (20_000, 25_000)


def assert_one_outage(tracks, start_s, end_s, is_feed_wide, tolerance_s=INTERVAL_S):
    """Assert the only outage of `tracks`. An infinite `end_s` means that it is ongoing."""
    periods = find_outages(tracks).periods
    expected_end_time = min(BASE_TIME + end_s, tracks.time.max())

    assert periods.is_feed_wide.tolist() == [is_feed_wide]
    assert periods.is_ongoing.tolist() == [np.isinf(end_s)]
    assert periods.start_time == pytest.approx([BASE_TIME + start_s], abs=tolerance_s)
    assert periods.end_time == pytest.approx([expected_end_time], abs=tolerance_s)


def list_explained_objects(tracks):
    is_explained = find_outages(tracks).mark_explained_silences(tracks)
    return tracks.object_ids[tracks.track[is_explained]].tolist()


def mark_unexplained_gaps(tracks):
    is_gap = np.isfinite(tracks.step_s) & (tracks.step_s > 5 * INTERVAL_S)
    return is_gap & ~find_outages(tracks).mark_explained_silences(tracks)


def make_area_outage_tracks(end_s=END_S, seed=0):
    fixes = make_fleet_fixes(120, seed=seed)
    is_removed = mark_period(fixes, START_S, end_s) & mark_disk(fixes, AREA_CENTER_M, 12_000)
    return make_tracks_without(fixes, is_removed)


@pytest.mark.parametrize("speed_mps", [0, 2])
@pytest.mark.parametrize("n_objects", [3, 40])
def test_find_outages_finds_feed_outage_and_explains_its_gaps(n_objects, speed_mps):
    fixes = make_fleet_fixes(n_objects, speed_mps=speed_mps)
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S))

    assert_one_outage(tracks, START_S, END_S, is_feed_wide=True)
    assert list_explained_objects(tracks) == list(range(n_objects))


@pytest.mark.parametrize("end_s", [END_S, np.inf])
def test_find_outages_finds_feed_outage_that_spares_some_objects(end_s):
    fixes = make_fleet_fixes(40)
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, end_s) & (fixes[:, 0] < 30))

    assert_one_outage(tracks, START_S, end_s, is_feed_wide=True)
    assert find_outages(tracks).periods.stopped_fraction.tolist() == [0.75]
    assert list_explained_objects(tracks) == list(range(30))


def test_find_outages_ignores_stray_fix_during_feed_outage():
    fixes = make_fleet_fixes(10)
    is_stray = (fixes[:, 0] == 0) & mark_period(fixes, START_S + 1200, START_S + 1261)
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S) & ~is_stray)

    assert_one_outage(tracks, START_S, END_S, is_feed_wide=True)
    assert not mark_unexplained_gaps(tracks).any()


def test_find_outages_finds_each_of_several_outages():
    fixes = make_fleet_fixes(10)
    is_removed = mark_period(fixes, START_S, END_S) | mark_period(fixes, END_S + 900, 5 * HOUR_S)

    periods = find_outages(make_tracks_without(fixes, is_removed)).periods

    assert periods.end_time - BASE_TIME == pytest.approx([END_S, 5 * HOUR_S], abs=INTERVAL_S)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("end_s", [END_S, np.inf])
def test_find_outages_finds_area_outage(end_s, seed):
    tracks = make_area_outage_tracks(end_s, seed)

    assert_one_outage(tracks, START_S, end_s, is_feed_wide=False, tolerance_s=2 * INTERVAL_S)
    assert find_outages(tracks).periods.radius_m == pytest.approx([12_000], rel=0.3)
    assert not mark_unexplained_gaps(tracks).any()


def test_find_outages_finds_same_area_with_indexed_witnesses(monkeypatch):
    tracks = make_area_outage_tracks()
    expected = find_outages(tracks).periods
    monkeypatch.setattr(outage_areas, "_MAX_UNINDEXED_WITNESSES", 0)

    np.testing.assert_equal(vars(find_outages(tracks).periods), vars(expected))


def test_find_outages_reports_area_that_holds_most_objects():
    fixes = make_fleet_fixes(40)
    fixes[fixes[:, 0] >= 30, 2] += 200_000
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S) & (fixes[:, 0] < 30))

    assert_one_outage(tracks, START_S, END_S, is_feed_wide=False)


@pytest.mark.parametrize("seed", range(3))
def test_find_outages_explains_objects_that_cross_area_during_long_outage(seed):
    fixes = make_transit_fixes(200, headway_s=240, seed=seed)
    is_removed = mark_period(fixes, 4 * HOUR_S, 9 * HOUR_S) & mark_disk(fixes, (30_000, 0), 10_000)
    tracks = make_tracks_without(fixes, is_removed)

    assert_one_outage(tracks, 4 * HOUR_S, 9 * HOUR_S, False, tolerance_s=2 * INTERVAL_S)
    assert not mark_unexplained_gaps(tracks).any()


def test_find_outages_finds_end_of_outage_that_no_object_outlasts():
    fixes = make_transit_fixes(200, headway_s=240)
    tracks = make_tracks_without(fixes, mark_period(fixes, 4 * HOUR_S, 9 * HOUR_S))

    assert_one_outage(tracks, 4 * HOUR_S, 9 * HOUR_S, is_feed_wide=True)


@pytest.mark.parametrize(
    ("start_s", "end_s"), [(START_S - HOUR_S, END_S), (START_S, END_S + HOUR_S), (START_S, np.inf)]
)
def test_outage_does_not_explain_silence_that_begins_earlier_or_ends_later(start_s, end_s):
    fixes = make_fleet_fixes(10)
    is_dark = (fixes[:, 0] == 0) & mark_period(fixes, start_s, end_s)
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S) | is_dark)

    assert list_explained_objects(tracks) == list(range(1, 10))


def test_area_outage_does_not_explain_simultaneous_gap_elsewhere():
    fixes = make_fleet_fixes(120)
    remote_id = fixes[fixes[:, 2].argmax(), 0]
    is_dark = mark_disk(fixes, AREA_CENTER_M, 12_000) | (fixes[:, 0] == remote_id)
    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S) & is_dark)

    assert tracks.object_ids[tracks.track[mark_unexplained_gaps(tracks)]].tolist() == [remote_id]


def test_outage_explains_track_end_only_if_exit_is_reachable():
    fixes = make_transit_fixes(100, headway_s=240)
    start_s, end_s = 4 * HOUR_S, 4 * HOUR_S + 1200
    at_start = fixes[mark_period(fixes, start_s - INTERVAL_S, start_s)]
    dark_id = at_start[np.abs(at_start[:, 2] - 30_000).argmin(), 0]
    leaving_ids = at_start[at_start[:, 2] > 54_000, 0]
    is_dark = (fixes[:, 0] == dark_id) & (fixes[:, 1] > start_s)

    explained_ids = list_explained_objects(
        make_tracks_without(fixes, mark_period(fixes, start_s, end_s) | is_dark)
    )

    assert len(leaving_ids) > 0
    assert set(leaving_ids) <= set(explained_ids)
    assert dark_id not in explained_ids


def test_find_outages_joins_trips_of_one_object():
    fixes = make_fleet_fixes(10)
    fixes = fixes[~mark_period(fixes, START_S, END_S)]
    trip_ids = 100 * fixes[:, 0] + fixes[:, 1] // START_S
    tracks = make_geographic_tracks(fixes.tolist(), trips=trip_ids)

    assert_one_outage(tracks, START_S, END_S, is_feed_wide=True)
    assert list_explained_objects(tracks) == list(range(10))


@pytest.mark.parametrize(("n_objects", "n_stopping"), [(2, 2), (40, 2), (60, 10)])
def test_find_outages_ignores_two_objects_or_scattered_minority(n_objects, n_stopping):
    fixes = make_fleet_fixes(n_objects)
    is_removed = mark_period(fixes, START_S, END_S) & (fixes[:, 0] < n_stopping)

    assert len(find_outages(make_tracks_without(fixes, is_removed))) == 0


@pytest.mark.parametrize("parking_s", [1800, 2 * HOUR_S])
@pytest.mark.parametrize("n_objects", [10, 200])
def test_find_outages_ignores_fleet_that_parks_gradually(n_objects, parking_s):
    fixes = make_fleet_fixes(n_objects, duration_s=7 * HOUR_S)
    delay_s = np.random.default_rng(0).uniform(0, parking_s, (n_objects, 2))[
        fixes[:, 0].astype(int)
    ]
    is_parked = mark_period(fixes, HOUR_S + delay_s[:, 0], 4 * HOUR_S + delay_s[:, 1])

    assert len(find_outages(make_tracks_without(fixes, is_parked))) == 0


def test_find_outages_ignores_objects_that_switch_off_together_at_depot():
    fixes = make_fleet_fixes(40)
    is_at_depot = fixes[:, 0] < 12
    fixes[is_at_depot, 2:] = np.random.default_rng(0).normal(0, 5, (is_at_depot.sum(), 2))

    tracks = make_tracks_without(fixes, mark_period(fixes, START_S, END_S) & is_at_depot)

    assert len(find_outages(tracks)) == 0


@pytest.mark.parametrize("headway_s", [20, 90, 300])
def test_find_outages_ignores_aircraft_that_leave_coverage(headway_s):
    fixes = make_transit_fixes(1500, headway_s, length_m=250_000, speed_mps=230)

    assert len(find_outages(make_geographic_tracks(fixes.tolist()))) == 0


@pytest.mark.parametrize("speed_mps", [0, 2])
def test_find_outages_reports_only_missed_satellite_passes(speed_mps):
    fixes = make_fleet_fixes(8, duration_s=8 * DAY_S, speed_mps=speed_mps)
    is_removed = (fixes[:, 1] % 5400 > 900) | mark_period(fixes, 3 * DAY_S, 4 * DAY_S)

    tracks = make_tracks_without(fixes, is_removed)

    assert_one_outage(tracks, 3 * DAY_S, 4 * DAY_S, is_feed_wide=True, tolerance_s=5400)


def test_find_outages_returns_none_for_empty_or_untimed_tracks():
    tracks = make_area_outage_tracks()

    assert len(find_outages(tracks.select(np.zeros(0, dtype=int)))) == 0
    assert len(find_outages(tracks.with_metadata(is_timed=False))) == 0


def test_search_of_shards_equals_search_of_whole_tracks():
    tracks = make_area_outage_tracks()
    shards = [tracks.select(index) for index in np.array_split(np.arange(len(tracks)), 30)]
    expected = find_outages(tracks)

    search = OutageSearch.from_changes([ReportingChanges.from_tracks(shard) for shard in shards])
    outages = Outages.from_search(search, [search.find_witnesses(shard) for shard in shards])

    np.testing.assert_equal(vars(outages.periods), vars(expected.periods))
    np.testing.assert_equal(
        np.concatenate([outages.mark_explained_silences(shard) for shard in shards]),
        expected.mark_explained_silences(tracks),
    )
