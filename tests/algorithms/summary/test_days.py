"""The table `days` of `describe_tracks`."""

import numpy as np
import pytest

from support.tracks import BASE_TIME, make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.summary import days as days_module

HOUR_S = 3600
DAY_S = 86_400


def to_elapsed_s(datetimes):
    return [
        None if np.isnat(value) else value.astype(float) / 1000 - BASE_TIME for value in datetimes
    ]


def make_tracks_with_gaps(*start_days):
    """Return a trip of 9 km at noon on each of `start_days`, 30 km from the previous one."""
    return make_geographic_tracks(
        [
            row
            for index, day in enumerate(start_days)
            for row in make_waypoint_rows(
                1, (day + 0.5) * DAY_S, [(0, 30_000 * index), (9000, 30_000 * index)]
            )
        ]
    )


def test_days_have_departure_arrival_and_stays_of_parked_weekend():
    rows = make_waypoint_rows(1, 7 * HOUR_S, [(0, 0, HOUR_S), (9000, 0, HOUR_S), (18_000, 0, 60)])
    rows += make_waypoint_rows(1, 2 * DAY_S + 8 * HOUR_S, [(18_000, 0), (0, 0)], speed_mps=20)

    days = tm.describe_tracks(make_geographic_tracks(rows)).days

    assert to_elapsed_s(days["first_departure"]) == [8 * HOUR_S, None, 2 * DAY_S + 8 * HOUR_S]
    assert to_elapsed_s(days["last_arrival"]) == [9.5 * HOUR_S, None, 2 * DAY_S + 8.25 * HOUR_S]
    assert days["n_stays"].tolist() == [3, 0, 0]
    assert days["stay_s"].tolist() == [16.5 * HOUR_S, DAY_S, 8 * HOUR_S]
    assert days["top_kmh"] == pytest.approx([36, np.nan, 72], rel=1e-3, nan_ok=True)


def test_days_inside_unknown_gap_last_as_long_as_local_day():
    days = tm.describe_tracks(make_tracks_with_gaps(28, 32), "Europe/Berlin").days

    assert days["unknown_s"][1:-1].tolist() == [DAY_S, 23 * HOUR_S, DAY_S]
    assert days["n_fixes"].tolist() == [31, 0, 0, 0, 31]


def test_days_omit_empty_days_of_longest_gap_beyond_limit(monkeypatch):
    monkeypatch.setattr(days_module, "MAX_EMPTY_DAYS", 10)

    days = tm.describe_tracks(make_tracks_with_gaps(0, 100, 103)).days

    assert (days["date"] - days["date"][0]).astype(int).tolist() == [0, 100, 101, 102, 103]
    assert days["unknown_s"][:3].tolist() == [DAY_S / 2 - 900, DAY_S - 900, DAY_S]


def test_days_split_gap_distance_at_midnight():
    rows = make_waypoint_rows(1, DAY_S - 1800, [(0, 0), (36_000, 0)])
    rows = [row for row in rows if not DAY_S - 300 < row[1] < DAY_S + 900]

    days = tm.describe_tracks(make_geographic_tracks(rows)).days

    assert days["gap_distance_m"] == pytest.approx([3000, 9000], rel=1e-3)


@pytest.mark.parametrize(("interval_s", "noise_m"), [(1, 10), (5, 20), (30, 10)])
def test_top_speed_ignores_noise_and_single_outlier(interval_s, noise_m):
    rows = np.array(make_waypoint_rows(1, 0, [(0, 0), (72_000, 0)], interval_s=interval_s))
    rows[:, 2:] += np.random.default_rng(0).normal(scale=noise_m, size=(len(rows), 2))
    rows[len(rows) // 2, 2] += 250

    days = tm.describe_tracks(make_geographic_tracks(rows)).days

    assert days["top_kmh"][0] == pytest.approx(36, rel=0.1)


def test_top_speed_is_at_most_reported_speed():
    tracks = make_tracks_with_gaps(0)
    tracks = tracks.replace_columns(reported_speed_mps=np.full(tracks.n_fixes, 7.5))

    assert tm.describe_tracks(tracks).days["top_kmh"].tolist() == [27]


def test_days_top_speed_ignores_reported_speeds_that_contradict_the_positions():
    index = np.arange(30)
    tracks = tm.make_tracks(
        None, 60 * index, 600 * index, 0 * index, space=tm.PLANE, speed=np.zeros(30)
    )

    assert tm.describe_tracks(tracks).days["top_kmh"].tolist() == pytest.approx([36])
