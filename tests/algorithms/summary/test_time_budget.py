"""Moving, stationary and unknown time, for each object and each day."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_random_walk_tracks, make_waypoint_rows
from trackminer import algorithms as tm

HOUR_S = 3600
STATE_COLUMNS = ("moving_s", "stay_s", "unknown_s")


def get_time_budget(rows):
    table = tm.describe_tracks(make_geographic_tracks(rows)).table
    return [table[name][0] for name in STATE_COLUMNS]


@pytest.mark.parametrize("max_gap", [None, 45, np.inf])
@pytest.mark.parametrize("seed", range(4))
def test_states_add_up_to_record_for_each_object_and_day(seed, max_gap):
    tracks = make_random_walk_tracks(seed, n_fixes=3000, space=tm.EARTH)

    result = tm.describe_tracks(tracks, "-03:30", max_gap=max_gap)

    table, days = result.table, result.days
    assert sum(table[name] for name in STATE_COLUMNS).tolist() == table["duration_s"].tolist()
    is_whole_day = np.roll(days["object_id"], 1) == np.roll(days["object_id"], -1)
    assert set(sum(days[name] for name in STATE_COLUMNS)[is_whole_day]) == {24 * HOUR_S}
    for name in (*STATE_COLUMNS, "tracked_s", "distance_m", "gap_distance_m", "n_stays", "n_fixes"):
        assert np.bincount(days["object_id"], days[name]) == pytest.approx(table[name], abs=0.01)
    assert result.hours["moving_s"].sum() == table["moving_s"].sum()
    assert result.hours["resting_s"].sum() == table["stay_s"].sum()


def test_sleep_while_parked_is_stationary():
    rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0, 60)])
    rows += make_waypoint_rows(1, 10 * HOUR_S, [(9000, 0), (18_000, 0)])

    assert get_time_budget(rows) == [1800, 10 * HOUR_S - 900, 0]


def test_routine_gap_within_trip_is_unknown():
    rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0)])
    rows += make_waypoint_rows(1, 1440, [(10_500, 0), (19_500, 0)])

    assert get_time_budget(rows) == [1800, 0, 540]
    assert len(tm.describe_tracks(make_geographic_tracks(rows)).trips) == 1


def test_observed_drift_that_is_no_trip_is_stationary():
    rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0)])
    rows += make_waypoint_rows(1, 10 * HOUR_S, [(20_000, 0, 120)])

    assert get_time_budget(rows) == [900, 120, 10 * HOUR_S - 900]
