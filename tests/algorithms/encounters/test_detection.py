"""Tests of `find_encounters`, against dense sampling and known answers."""

from dataclasses import replace
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.collars import make_moored_rows
from support.tracks import (
    BASE_TIME,
    SEED_STRATEGY,
    make_geographic_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.encounters import classification
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

STRAIGHT_ROUTE = [(0, 0), (3000, 0)]


def interpolate_xy(tracks, track_index, time):
    """Return the planar position of one track at each `time`, without the core's interpolation."""
    fixes = slice(*tracks.offsets[track_index : track_index + 2])
    x = np.interp(time, tracks.time[fixes], tracks.x[fixes])
    y = np.interp(time, tracks.time[fixes], tracks.y[fixes])
    return np.stack([x, y], axis=-1)


def compute_distances(tracks, index_a, index_b, time):
    return norm(interpolate_xy(tracks, index_a, time) - interpolate_xy(tracks, index_b, time))


def mark_times_within_runs(runs, object_index, time):
    is_object_run = runs.object_index == object_index
    start_time = runs.start_time[is_object_run, None]
    end_time = runs.end_time[is_object_run, None]
    return ((start_time < time) & (time < end_time)).any(axis=0)


def make_follower_tracks(delay_s):
    """Return two tracks along one route, the second of which starts `delay_s` later."""
    return make_geographic_tracks(
        make_waypoint_rows(1, 0, STRAIGHT_ROUTE) + make_waypoint_rows(2, delay_s, STRAIGHT_ROUTE)
    )


@pytest.fixture(scope="module")
def vertically_separated_tracks():
    tracks = make_follower_tracks(delay_s=5)
    return replace(tracks, z=300.0 * tracks.track)


@pytest.fixture(scope="module")
def check_in_rows():
    """Return 30 fixes of each of two objects, at one location and at random times in 300 days."""
    rng = np.random.default_rng(0)
    return [
        (object_id, time, 0, 0)
        for object_id in (1, 2)
        for time in np.sort(rng.uniform(0, 300 * DAY_S, 30))
    ]


@given(SEED_STRATEGY, st.sampled_from([30, 150, 600]))
def test_find_encounters_matches_sampling_every_second(seed, distance_m):
    tracks = make_random_walk_tracks(seed, 4, 40)
    time = np.arange(BASE_TIME, tracks.time.max()) + 0.37

    encounters = tm.find_encounters(tracks, distance_m, tm.Continuity(100))

    assert not (encounters.uncertainty_m > 1.002 * distance_m).any()
    is_tracked = [
        mark_times_within_runs(encounters.search.runs.tracks, index, time) for index in range(4)
    ]
    for index_a, index_b in combinations(range(4), 2):
        spans = encounters.spans.select_rows(
            (encounters.spans.a == index_a) & (encounters.spans.b == index_b)
        )
        sampled_m = compute_distances(tracks, index_a, index_b, time)
        is_in_span = (spans.start[:, None] <= time) & (time <= spans.end[:, None])
        is_expected = is_tracked[index_a] & is_tracked[index_b] & (sampled_m <= distance_m)
        assert np.array_equal(is_in_span.sum(axis=0), is_expected)
        min_sampled_m = np.where(is_in_span, sampled_m, np.inf).min(axis=1)
        assert (spans.closest_m <= min_sampled_m + 1e-6).all()
        closest_m = compute_distances(tracks, index_a, index_b, spans.closest_time)
        assert closest_m == pytest.approx(spans.closest_m, abs=2e-3)


def test_find_encounters_returns_none_for_same_route_an_hour_apart():
    tracks = make_follower_tracks(delay_s=HOUR_S)

    encounters = tm.find_encounters(tracks, 100, tm.Continuity())

    assert len(encounters) == 0


def test_find_encounters_ignores_height_by_default(vertically_separated_tracks):
    encounters = tm.find_encounters(vertically_separated_tracks, 100, tm.Continuity())

    assert encounters.moving.tolist() == [True]


def test_find_encounters_returns_none_when_use_z_separates_objects(vertically_separated_tracks):
    encounters = tm.find_encounters(vertically_separated_tracks, 100, tm.Continuity(), use_z=True)

    assert len(encounters) == 0


def test_find_encounters_returns_none_between_sparse_check_ins(check_in_rows):
    encounters = tm.find_encounters(make_geographic_tracks(check_in_rows), 100)

    assert len(encounters) == 0


def test_find_encounters_returns_short_encounter_for_simultaneous_check_ins(check_in_rows):
    later_rows = [(1, 301 * DAY_S, 0, 0), (2, 301 * DAY_S + 30, 0, 0), (1, 309 * DAY_S, 0, 0)]

    encounters = tm.find_encounters(make_geographic_tracks(check_in_rows + later_rows), 100)

    assert len(encounters) == 1
    assert encounters.table["duration_s"][0] < 600
    assert encounters.uncertainty_m[0] == pytest.approx(100)


@pytest.mark.parametrize(("speed_mps", "interval_s"), [(10, 60), (1, HOUR_S)])
def test_find_encounters_returns_single_encounter_around_corner(speed_mps, interval_s):
    route = speed_mps * interval_s * np.array([(0, 0), (9, 0), (9, 9)])
    rows = make_waypoint_rows(1, 0, route.tolist(), speed_mps, interval_s)
    rows += make_waypoint_rows(2, 0, (route + 10).tolist(), speed_mps, interval_s)

    encounters = tm.find_encounters(make_geographic_tracks(rows), 50)

    assert encounters.table["duration_s"].tolist() == [18 * interval_s]


def make_moored_pair_tracks():
    """Return two ships that lie 30 m apart for 11 hours, of which 10 have no fixes."""
    return make_geographic_tracks(
        make_moored_rows(1, 0, 10 * HOUR_S) + make_moored_rows(2, 30, 10 * HOUR_S)
    )


def test_find_encounters_returns_single_encounter_across_stationary_gap():
    encounters = tm.find_encounters(make_moored_pair_tracks(), 50)

    assert encounters.table["duration_s"] == pytest.approx([11 * HOUR_S], abs=60)
    assert encounters.table["basis"].tolist() == ["interpolated"]
    assert encounters.coverage.omitted_s.tolist() == [0, 0]


def test_find_encounters_omits_stationary_gap_longer_than_set_max_gap():
    encounters = tm.find_encounters(make_moored_pair_tracks(), 50, tm.Continuity(HOUR_S))

    assert encounters.table["duration_s"] == pytest.approx([1800, 1800], abs=60)
    assert encounters.coverage.uncertain_s.tolist() == [10 * HOUR_S] * 2


@pytest.mark.parametrize(("turn_m", "expected_count"), [(0, 1), (9000, 0)])
def test_find_encounters_searches_transit_gap_only_if_path_is_certain(turn_m, expected_count):
    rows = make_waypoint_rows(1, 0, [(0, 0), (40_000, 0)])
    rows = [(1, time, x, turn_m * max(abs(time - 2000) / 600 - 1, 0)) for _, time, x, _ in rows]
    rows = [row for row in rows if abs(row[1] - 2000) > 570]
    rows += [(2, time, 20_000, 0) for time in range(0, 4000, 30)]

    encounters = tm.find_encounters(make_geographic_tracks(rows), 200)

    assert len(encounters) == expected_count
    assert (encounters.coverage.uncertain_s[0] > 1000) == (not expected_count)


def test_find_encounters_omits_fixes_whose_reported_error_exceeds_distance():
    tracks = make_follower_tracks(delay_s=1)
    tracks = tracks.replace_columns(error_m=np.where(tracks.track == 1, 20.0, 5.0))

    encounters = tm.find_encounters(tracks, 15)

    assert len(encounters) == 0
    assert encounters.coverage.uncertain_s.tolist() == [0, 300]


@pytest.mark.parametrize(
    ("route", "expected_speed_mps", "expected_angle"),
    [
        ([(1500, -1500), (1500, 1500)], np.hypot(10, 10), 90),
        ([(3000, 20), (0, 20)], 20, 180),
        ([(0, 20), (3000, 20)], 0, 0),
        ([(1500, 20, 600)], 10, np.nan),
    ],
)
def test_find_encounters_returns_relative_motion(route, expected_speed_mps, expected_angle):
    rows = make_waypoint_rows(1, 0, STRAIGHT_ROUTE) + make_waypoint_rows(2, 0, route)

    table = tm.find_encounters(make_geographic_tracks(rows), 100).table

    assert table["relative_speed_kmh"] == pytest.approx([3.6 * expected_speed_mps], abs=0.1)
    assert table["crossing_angle"] == pytest.approx([expected_angle], abs=0.1, nan_ok=True)


def test_find_encounters_detects_no_stays_until_kinds_are_read(monkeypatch):
    find_stays = Mock(wraps=classification.find_stays)
    monkeypatch.setattr(classification, "find_stays", find_stays)

    encounters = tm.find_encounters(make_moored_pair_tracks())

    assert find_stays.call_count == 0
    assert len(encounters.table["kind"]) == len(encounters.moving) > 0
    assert find_stays.call_count == 1


def test_find_encounters_ignores_reported_error_that_is_no_value_code():
    minutes = np.tile(np.arange(200), 2)
    x, y = np.random.default_rng(0).normal([0.002 * minutes, np.full(400, 50)], 3e-5)
    tracks = tm.make_tracks(np.repeat([1, 2], 200), 60 * minutes, x, y, error=np.full(400, 9999))

    assert tm.find_encounters(tracks, 100).table["duration_s"].tolist() == [199 * 60]
