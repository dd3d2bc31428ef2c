"""The tables of `describe_tracks`, compared with values that were computed by hand."""

import numpy as np
import pytest

from support.tracks import BASE_TIME, make_geographic_tracks, make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.sampling.defaults import get_object_defaults

HOUR_S = 3600
DAY_S = 86_400
NOISE_M = 7


@pytest.fixture(scope="module")
def overnight_description():
    """Describe a track from 23:30: 36 km in an hour, an hour's stay, 18 km, a 3-hour gap, and 6 km.

    One row is a duplicate, and one is at (0, 0).
    """
    rows = make_waypoint_rows("a", DAY_S - 1800, [(0, 0), (36_000, 0, HOUR_S), (54_000, 0)])
    rows += make_waypoint_rows("a", DAY_S + 5 * HOUR_S, [(90_000, 0), (96_000, 0)])
    rows.append(rows[3])
    object_ids, time_s, east_m, north_m = map(np.array, zip(*rows, strict=True))
    x, y = to_lon_lat(east_m, north_m)
    x[10] = 0
    y[10] = 0
    return tm.describe_tracks(tm.make_tracks(object_ids, BASE_TIME + time_s, x, y))


@pytest.fixture(scope="module")
def stationary_and_moving_table():
    """Return the table of a stationary object with `NOISE_M` of noise, and of one that moves 12 km."""
    positions_m = np.random.default_rng(0).normal(scale=NOISE_M, size=(2, 2000)).T
    stationary_rows = [(1, 30 * index, *position) for index, position in enumerate(positions_m)]
    moving_rows = make_waypoint_rows(2, 0, [(0, 0), (12_000, 0)])
    return tm.describe_tracks(make_geographic_tracks(stationary_rows + moving_rows)).table


def test_describe_tracks_returns_object_statistics(overnight_description):
    expected_values = {
        "n_fixes": 321,
        "interval_s": 30,
        "n_gaps": 1,
        "longest_gap_s": 3 * HOUR_S,
        "tracked_s": 9600,
        "n_skipped": 2,
        "n_duplicate": 1,
        "n_zero": 1,
        "cruise_kmh": 36,
        "moving_s": 6000,
        "stay_s": HOUR_S,
        "unknown_s": 3 * HOUR_S,
        "distance_m": 60_000,
        "gap_distance_m": 0,
        "n_stays": 1,
        "n_trips": 3,
        "max_gap_s": 600,
    }

    values = {name: overnight_description.table[name][0] for name in expected_values}

    assert values == pytest.approx(expected_values, rel=1e-3)


def test_describe_tracks_splits_daily_statistics_at_midnight(overnight_description):
    days = overnight_description.days

    assert days["distance_m"] == pytest.approx([18_000, 42_000], rel=1e-3)
    assert days["tracked_s"].tolist() == [1800, 7800]
    assert days["n_fixes"].tolist() == [59, 262]


def test_describe_tracks_sums_moving_and_resting_time_by_hour(overnight_description):
    hours = overnight_description.hours

    assert hours["moving_s"][[23, 0, 1, 5]].tolist() == [1800, 1800, 1800, 600]
    assert hours["resting_s"][:3].tolist() == [1800, 1800, 0]


def test_describe_tracks_returns_one_day_when_local_midnight_is_outside_track(
    overnight_description,
):
    days = tm.describe_tracks(overnight_description.tracks, "+08:00").days

    assert len(days) == 1


def test_describe_tracks_estimates_noise_of_stationary_object(stationary_and_moving_table):
    assert stationary_and_moving_table["noise_m"][0] == pytest.approx(NOISE_M, rel=0.15)


def test_describe_tracks_returns_radius_of_gyration(stationary_and_moving_table):
    expected_radii_m = [NOISE_M * 2**0.5, 12_000 / 12**0.5]

    assert stationary_and_moving_table["gyration_m"] == pytest.approx(expected_radii_m, rel=0.03)


def make_tracks_with_transit_gap():
    """Return 36 km of travel in an hour, of which the middle 20 minutes have no fixes."""
    rows = make_waypoint_rows(1, 0, [(0, 0), (36_000, 0)])
    return make_geographic_tracks([row for row in rows if not 1200 < row[1] < 2400])


def get_first_row(table, *names):
    return [table[name][0] for name in names]


def test_describe_tracks_returns_noise_that_other_tools_use():
    tracks = tm.simulate("stays", 2).tracks

    noise_m = tm.describe_tracks(tracks).table["noise_m"]

    assert noise_m.tolist() == get_object_defaults(tracks).noise_m.tolist()


def test_describe_tracks_counts_transit_gap_as_moving_time_and_gap_distance():
    table = tm.describe_tracks(make_tracks_with_transit_gap()).table

    assert get_first_row(table, "n_gaps", "longest_gap_s", "tracked_s") == [1, 1200, 2400]
    assert get_first_row(table, "moving_s", "stay_s", "unknown_s") == [HOUR_S, 0, 0]
    assert get_first_row(table, "distance_m", "gap_distance_m") == pytest.approx(
        [36_000, 12_000], rel=1e-3
    )


def test_describe_tracks_counts_step_longer_than_max_gap_as_unknown():
    table = tm.describe_tracks(make_tracks_with_transit_gap(), max_gap=900).table

    assert get_first_row(table, "moving_s", "unknown_s", "n_trips", "max_gap_s") == [
        2400,
        1200,
        2,
        900,
    ]
    assert get_first_row(table, "distance_m", "gap_distance_m") == pytest.approx(
        [24_000, 0], rel=1e-3
    )


def test_describe_tracks_raises_when_max_gap_is_negative():
    with pytest.raises(tm.TrackMinerError, match="max_gap"):
        tm.describe_tracks(make_tracks_with_transit_gap(), max_gap=-1)


def test_describe_tracks_returns_distances_of_build_trips():
    tracks = tm.simulate("fleet", 3).tracks
    tracks = tracks.filter_fixes(tracks.time % HOUR_S > 900)
    trips = tm.build_trips(tracks).table

    table = tm.describe_tracks(tracks).table

    assert table["distance_m"].sum() == pytest.approx(trips["length_m"].sum())
    assert table["gap_distance_m"].sum() == pytest.approx(trips["gap_distance_m"].sum())
    assert table["gap_distance_m"].sum() > 0
