"""Tests of the permutation test: its false-positive rate, and what it does not depend on."""

import numpy as np
import pytest

from support.collars import make_collar_rows, simulate_path
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S


def compute_pair_statistics(rows, distance_m):
    return tm.pair_totals(tm.find_encounters(make_geographic_tracks(rows), distance_m))


def assert_results_unchanged(rows, added_rows, distance_m):
    """Assert that `added_rows`, whose ids are at least 100, change no statistic of other pairs."""
    expected = compute_pair_statistics(rows, distance_m).table
    actual = compute_pair_statistics(rows + added_rows, distance_m).table
    is_original = actual["object_b"] < 100

    assert actual["p_value"][is_original].tolist() == expected["p_value"].tolist()
    assert actual["expected_s"][is_original] == pytest.approx(expected["expected_s"], abs=0.1)


def make_independent_rows(object_ids, **schedule):
    return [
        row
        for object_id in object_ids
        for row in make_collar_rows(object_id, simulate_path(object_id, range_m=500), **schedule)
    ]


def test_pair_totals_ignores_animals_tracked_before_and_after():
    added_rows = make_independent_rows([100, 101], start_time=-20.1 * DAY_S)
    added_rows += make_independent_rows([102], start_time=20 * DAY_S + 77, interval_s=600)

    assert_results_unchanged(make_independent_rows(range(4)), added_rows, 200)


def test_pair_totals_ignores_objects_that_use_site_at_another_time():
    def make_visit_rows(object_id, start_time):
        origin = (9000 * np.cos(object_id), 9000 * np.sin(object_id))
        route = [(*origin, 2 * HOUR_S), (0, 0, 3 * HOUR_S), (*origin, 2 * HOUR_S)]
        return make_waypoint_rows(object_id, start_time, route)

    rows = make_visit_rows(1, 0) + make_visit_rows(2, 0)
    added_rows = [row for index in range(3) for row in make_visit_rows(100 + index, 9 * DAY_S)]

    assert compute_pair_statistics(rows, 100).p_value[0] < 1
    assert_results_unchanged(rows, added_rows, 100)


@pytest.mark.parametrize("interval_s", [2 * 3600, 5 * 3600])
def test_pair_totals_limits_false_positive_rate_for_sparse_fixes(interval_s):
    rows = []
    # Pairs that are far apart have no partners to swap, so only time shifts test them.
    for object_id in range(80):
        path = simulate_path(object_id, range_m=300) + np.array([20_000 * (object_id // 2), 0])
        rows += make_collar_rows(object_id, path, interval_s=interval_s)

    pairs = compute_pair_statistics(rows, 150)

    assert (pairs.p_value < 0.05).sum() <= 4
    assert pairs.expected_s.sum() == pytest.approx(pairs.duration_s.sum(), rel=0.2)


def test_pair_totals_limits_false_positive_rate_in_herd_with_two_schedules():
    rows = []
    for object_id in range(12):
        path = simulate_path(99) + simulate_path(object_id, range_m=40)
        rows += make_collar_rows(object_id, path, offset_s=3600 * (object_id % 2))

    pairs = compute_pair_statistics(rows, 60)

    assert len(pairs.p_value) >= 30
    assert (pairs.p_value < 0.05).mean() <= 0.1


def test_pair_totals_finds_associated_pair_among_independent_animals():
    companion_rows = make_collar_rows(9, simulate_path(0, range_m=500) + 20, offset_s=120)

    pairs = compute_pair_statistics(make_independent_rows(range(4)) + companion_rows, 100).table

    assert (pairs["object_a"][0], pairs["object_b"][0], pairs["p_value"][0]) == (0, 9, 0.005)
