"""Tests of `daily_cooccurrence`, against reference implementations and known answers."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tracks import (
    BASE_TIME,
    SEED_STRATEGY,
    make_geographic_tracks,
    make_planar_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.cooccurrence.daily_table import DailySettings
from trackminer.algorithms.cooccurrence.daily_update import daily_cooccurrence
from trackminer.algorithms.data.visits import Visits
from trackminer.algorithms.encounters.detection import find_encounters
from trackminer.algorithms.segmentation.continuity import Continuity
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

ZONE_NAME = "-00:30"
"""A time zone whose midnight falls within the random walks, which start at `BASE_TIME`."""
MIDNIGHT_TIME = BASE_TIME + 1800
PERIOD_BY_DAY = {
    BASE_TIME // DAY_S - 1: (0, MIDNIGHT_TIME),
    BASE_TIME // DAY_S: (MIDNIGHT_TIME, np.inf),
}


def interpolate_xy(tracks, track_index, time):
    """Return the planar position of one track at each `time`, without the core's interpolation."""
    fixes = slice(*tracks.offsets[track_index : track_index + 2])
    x = np.interp(time, tracks.time[fixes], tracks.x[fixes])
    y = np.interp(time, tracks.time[fixes], tracks.y[fixes])
    return np.stack([x, y], axis=-1)


def compute_distances(tracks, index_a, index_b, time):
    return norm(interpolate_xy(tracks, index_a, time) - interpolate_xy(tracks, index_b, time))


def list_visits(tracks, track_index, max_gap_s, period):
    """Return the start and end of each part of a track between gaps, clipped to `period`."""
    period_start, period_end = period
    time = tracks.time[slice(*tracks.offsets[track_index : track_index + 2])]
    runs = np.split(time, np.flatnonzero(np.diff(time) > max_gap_s) + 1)
    return [
        (max(run[0], period_start), min(run[-1], period_end))
        for run in runs
        if run[0] < period_end and (run[-1] > period_start or run[0] >= period_start)
    ]


def compute_five_instant_rows(tracks, settings):
    """Return the kind and duration for each day and pair, by the loops of Xie et al. (2018)."""
    rows = {}
    pairs = combinations(range(len(tracks)), 2)
    for (index_a, index_b), (day, period) in product(pairs, PERIOD_BY_DAY.items()):
        visits_a = list_visits(tracks, index_a, settings.max_gap, period)
        visits_b = list_visits(tracks, index_b, settings.max_gap, period)
        overlap_durations_s = []
        matched_durations_s = []
        for (start_a, end_a), (start_b, end_b) in product(visits_a, visits_b):
            start_time = max(start_a, start_b)
            end_time = min(end_a, end_b)
            duration_s = end_time - start_time
            if duration_s <= 0:
                continue
            overlap_durations_s.append(duration_s)
            time = np.linspace(start_time, end_time, 5)
            mean_distance_m = compute_distances(tracks, index_a, index_b, time).mean()
            if duration_s > settings.min_overlap and mean_distance_m < settings.max_distance:
                matched_durations_s.append(duration_s)
        is_rejected = min(overlap_durations_s, default=0) > settings.min_overlap
        if matched_durations_s:
            rows[day, index_a, index_b] = (3, sum(matched_durations_s))
        elif settings.include_same_day and visits_a and visits_b and not is_rejected:
            rows[day, index_a, index_b] = (1, 0)
    return rows


def compute_exact_rows(tracks, settings):
    """Return the duration and mean distance for each day and pair, from `find_encounters`."""
    continuity = Continuity.derive(tracks, settings.max_gap)
    spans = find_encounters(tracks, settings.max_distance, continuity).spans
    rows = {}
    pairs = combinations(range(len(tracks)), 2)
    for (index_a, index_b), (day, period) in product(pairs, PERIOD_BY_DAY.items()):
        pair_spans = spans.select_rows((spans.a == index_a) & (spans.b == index_b))
        start_time, end_time = np.clip([pair_spans.start, pair_spans.end], *period)
        duration_s = end_time - start_time
        if duration_s.sum() > settings.min_overlap:
            time = start_time[:, None] + duration_s[:, None] * (np.arange(500) + 0.5) / 500
            span_distance_m = compute_distances(tracks, index_a, index_b, time).mean(axis=1)
            mean_distance_m = np.average(span_distance_m, weights=duration_s)
            rows[day, index_a, index_b] = (duration_s.sum(), mean_distance_m)
    return rows


def list_row_keys(table):
    return list(zip(table.day, table.object_a, table.object_b, strict=True))


def make_ferry_rows(object_id, x_direction=1, y=0, drift_start_s=np.inf):
    """Return one day of a ferry that leaves x = 0 for a round trip of 32 km every two hours.

    From `drift_start_s` on, it also moves along y at 5 m/s.
    """
    time = np.arange(0, DAY_S, 60.0)
    x = x_direction * np.interp(time % 7200, [0, 300, 3600, 6900, 7200], [0, 0, 16_000, 0, 0])
    drifted_y = y + 5 * np.maximum(time - drift_start_s, 0)
    return [(object_id, *fix) for fix in zip(time, x, drifted_y, strict=True)]


@given(SEED_STRATEGY, st.booleans())
def test_daily_cooccurrence_matches_published_algorithm_for_five_instants(seed, include_same_day):
    tracks = make_random_walk_tracks(seed, 4, 80)
    settings = DailySettings(400, 100, 60, ZONE_NAME, include_same_day, "five instants")
    expected_rows = compute_five_instant_rows(tracks, settings)

    table = daily_cooccurrence(tracks, settings)

    values = zip(table.kind, table.duration_s, strict=True)
    assert dict(zip(list_row_keys(table), values, strict=True)) == expected_rows


@given(SEED_STRATEGY, st.sampled_from([60, 400]), st.sampled_from([0, 300]))
def test_daily_cooccurrence_matches_encounters_for_exact_method(seed, distance_m, min_overlap_s):
    tracks = make_random_walk_tracks(seed, 4, 80)
    settings = DailySettings(distance_m, 100, min_overlap_s, ZONE_NAME)
    expected_rows = compute_exact_rows(tracks, settings)

    table = daily_cooccurrence(tracks, settings)

    keys = list_row_keys(table)
    assert set(keys) == set(expected_rows)
    assert table.duration_s == pytest.approx([expected_rows[key][0] for key in keys], abs=1e-3)
    assert table.distance_m == pytest.approx(
        [expected_rows[key][1] for key in keys], abs=0.03 * distance_m
    )


def test_daily_cooccurrence_equals_single_run_when_days_are_added_and_repeated():
    rows = []
    for object_id in range(3):
        route = [(0, 40 * object_id), (250_000, 40 * object_id)]
        rows += make_waypoint_rows(object_id, 7 * object_id, route, speed_mps=1, interval_s=300)
    tracks = make_planar_tracks(rows)
    settings = DailySettings(100, 900)
    expected = daily_cooccurrence(tracks, settings)

    table = None
    for day in (0, 1, 2, 1):
        is_near_day = np.abs(tracks.time - (day + 0.5) * DAY_S) <= DAY_S / 2 + 900
        table = daily_cooccurrence(tracks.filter_fixes(is_near_day), settings, previous=table)

    assert len(expected) == 9
    assert table.days == expected.days
    assert list_row_keys(table) == list_row_keys(expected)
    assert table.start == pytest.approx(expected.start)
    assert table.end == pytest.approx(expected.end)
    assert table.duration_s == pytest.approx(expected.duration_s)
    assert table.tracked_s == pytest.approx(expected.tracked_s)
    assert table.distance_m == pytest.approx(expected.distance_m)


@pytest.mark.parametrize(("method", "expected_hours"), [("exact", [22]), ("five instants", [])])
def test_daily_cooccurrence_duration_depends_on_method_when_pair_separates_late(
    method, expected_hours
):
    rows = make_ferry_rows(1) + make_ferry_rows(2, y=20, drift_start_s=22 * HOUR_S)

    table = daily_cooccurrence(make_geographic_tracks(rows), DailySettings(100, method=method))

    assert table.duration_s / HOUR_S == pytest.approx(expected_hours, abs=0.1)


@pytest.mark.parametrize(("method", "expected_hours"), [("exact", [2]), ("five instants", [24])])
def test_daily_cooccurrence_duration_depends_on_method_when_pair_meets_periodically(
    method, expected_hours
):
    rows = make_ferry_rows(1) + make_ferry_rows(2, x_direction=-1, y=20)

    table = daily_cooccurrence(make_geographic_tracks(rows), DailySettings(100, method=method))

    assert table.duration_s / HOUR_S == pytest.approx(expected_hours, abs=0.1)


def test_daily_cooccurrence_counts_only_union_of_visits_when_visits_overlap():
    rows = make_waypoint_rows(1, 0, [(0, 0), (36_000, 0)])
    rows += make_waypoint_rows(2, 0, [(0, 30), (36_000, 30)])
    visits = Visits.of([1, 1, 2], ["bay", "strait", "sea"], [0, 1000, 500], [1500, 2000, 3600])

    table = daily_cooccurrence(make_planar_tracks(rows), DailySettings(100), visits)

    assert table.duration_s[0] == pytest.approx(1500)
    assert table.distance_m[0] == pytest.approx(30)
    assert (table.zone_a[0], table.zone_b[0]) == ("bay", "sea")
    assert (table.start[0], table.end[0]) == (500, 2000)


def make_collar_pair(seed, miss_probability):
    """Return two animals that stay 10 m apart on a random walk, with fixes every four hours."""
    rng = np.random.default_rng(seed)
    xy = rng.normal(0, 800, (180, 2)).cumsum(axis=0)
    return make_planar_tracks(
        [
            (object_id, 4 * HOUR_S * index + rng.uniform(0, 90), x + 10 * object_id, y)
            for object_id in range(2)
            for index, (x, y) in enumerate(xy)
            if rng.random() >= miss_probability
        ]
    )


@pytest.mark.parametrize("miss_probability", [0, 0.1])
def test_daily_cooccurrence_matches_encounters_when_fixes_are_sparse(miss_probability):
    tracks = make_collar_pair(0, miss_probability)
    spans = find_encounters(tracks, 50).spans

    table = daily_cooccurrence(tracks, DailySettings(50, min_overlap=0))

    assert table.duration_s.sum() > 20 * DAY_S
    assert table.duration_s.sum() == pytest.approx((spans.end - spans.start).sum(), rel=0.02)
    assert np.median(table.distance_m) == pytest.approx(10, abs=3)


def test_daily_cooccurrence_equals_single_run_when_sparse_fixes_are_added():
    tracks = make_collar_pair(1, 0.1)
    settings = DailySettings(50, 9 * HOUR_S, 0)
    expected = daily_cooccurrence(tracks, settings)

    table = None
    for part_index in range(6):
        part = tracks.filter_fixes(tracks.time // (5.1 * DAY_S) == part_index)
        table = daily_cooccurrence(part, settings, previous=table)

    assert list_row_keys(table) == list_row_keys(expected)
    assert table.duration_s == pytest.approx(expected.duration_s)


def test_daily_cooccurrence_does_not_extend_simultaneous_fixes_when_they_have_no_schedule():
    rng = np.random.default_rng(0)
    times = rng.lognormal(np.log(4 * HOUR_S), 1, 100).cumsum()
    xy = rng.normal(0, 3000, (100, 2))
    tracks = make_planar_tracks(
        [
            (object_id, time, x, y)
            for object_id in range(2)
            for time, (x, y) in zip(times, xy, strict=True)
        ]
    )

    table = daily_cooccurrence(tracks, DailySettings(50, min_overlap=0))

    assert table.duration_s.sum() < 0.02 * times[-1]
