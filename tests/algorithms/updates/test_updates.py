"""A record that is fed in batches gives the rows of one run, for each analysis that has an update."""

from functools import partial

import numpy as np
import pytest

from support.port import BERTHS, HOUR_S, make_call_rows, make_port_zones, simulate_port
from support.tracks import BASE_TIME, make_daily_route_rows, make_geographic_tracks, to_lon_lat
from support.updates_in_batches import list_records, run_in_batches
from trackminer import algorithms as tm

DAY_S = 24 * HOUR_S
ZONES = make_port_zones()
GATES = tm.Zones.of([[np.column_stack(to_lon_lat(-3000, [-4000, 4000]))]], ["entrance"])
STAY_RULE = tm.StayRule(radius=200, duration=600)
ANALYSES = {
    "stays": (tm.detect_stays, tm.update_stays, {"rule": STAY_RULE}),
    "zone visits": (
        tm.zone_visits,
        tm.update_zone_visits,
        {"zones": ZONES[0], "margin": 20, "min_duration": 3 * HOUR_S},
    ),
    "trips": (
        tm.build_trips,
        tm.update_trips,
        {"rule": tm.TripRule(stays=STAY_RULE, day_zone="+01:00")},
    ),
    "gate crossings": (tm.gate_crossings, tm.update_gate_crossings, {"gates": GATES, "margin": 50}),
    "port calls": (
        tm.port_calls,
        tm.update_port_calls,
        {"berths": ZONES[0], "anchorages": ZONES[1], "port_area": ZONES[2], "rule": STAY_RULE},
    ),
    "calls without area": (
        tm.port_calls,
        tm.update_port_calls,
        {"berths": ZONES[0], "rule": STAY_RULE},
    ),
}
"""The function for one run, the function for an update, and their arguments."""
GENERATED_ID_COLUMNS = ("trip_id", "place_id", "from_place", "to_place")


def assert_equals_one_run(analysis, tracks, cut_times_s):
    run, update, arguments = ANALYSES[analysis]
    expected = sorted(
        list_records(run(tracks, **arguments).table), key=lambda record: record["key"]
    )

    actual, _ = run_in_batches(partial(update, **arguments), tracks, cut_times_s)

    assert expected
    assert [record["key"] for record in actual] == [record["key"] for record in expected]
    for name in expected[0].keys() - GENERATED_ID_COLUMNS:
        actual_values = [record[name] for record in actual]
        expected_values = [record[name] for record in expected]
        is_float = isinstance(expected_values[0], float)
        assert actual_values == (
            pytest.approx(expected_values, abs=1e-3) if is_float else expected_values
        ), name
    if "trip_id" in expected[0]:
        id_pairs = {(a["trip_id"], b["trip_id"]) for a, b in zip(actual, expected, strict=True)}
        assert len(id_pairs) == len(dict(id_pairs)) == len({pair[1] for pair in id_pairs})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("analysis", ANALYSES)
def test_update_gives_rows_of_one_run_for_daily_and_random_cuts(analysis, seed):
    tracks = make_geographic_tracks(simulate_port(seed, n_ships=8, gap_s=1200)[0])
    rng = np.random.default_rng(seed)
    cut_times_s = np.sort(rng.uniform(0, 4 * DAY_S, 6)) if seed else DAY_S * np.arange(9)

    assert_equals_one_run(analysis, tracks, cut_times_s)


@pytest.fixture(scope="module")
def long_call_tracks():
    """Return a ship that waits for three days, and then spends four days at each of two berths."""
    stops = [(-8000, 2000, 3 * DAY_S), *((*position, 4 * DAY_S) for position in BERTHS.values())]
    return make_geographic_tracks(make_call_rows(1, stops, interval_s=200))


@pytest.mark.parametrize("analysis", ["stays", "zone visits", "trips", "port calls"])
def test_update_gives_rows_of_one_run_when_stays_outlast_stored_fixes(analysis, long_call_tracks):
    assert_equals_one_run(analysis, long_call_tracks, 1.5 * DAY_S * np.arange(9))


@pytest.mark.parametrize("analysis", ANALYSES)
def test_update_stores_under_three_hours_of_fixes_during_long_stay(analysis, long_call_tracks):
    _, update, arguments = ANALYSES[analysis]
    tracks = long_call_tracks.until(BASE_TIME + 6 * DAY_S)

    _, result = run_in_batches(partial(update, **arguments), tracks, [4 * DAY_S, 5 * DAY_S])

    assert 0 < result.state.fix_count < 3 * HOUR_S / 200


@pytest.fixture(scope="module")
def commuter_tracks():
    """Return three days of an object that visits two places on the first day, and then a third too."""
    rows = make_daily_route_rows("a", [(0, 0), (5000, 0)], [0])
    rows += make_daily_route_rows("a", [(9000, 0), (5000, 0), (9000, 0), (0, 0)], [1, 2])
    return make_geographic_tracks(rows)


@pytest.mark.parametrize("place_method", ["auto", "grid"])
def test_update_stays_keeps_place_ids_when_new_place_is_busier(commuter_tracks, place_method):
    update = partial(tm.update_stays, place_method=place_method)

    records, _ = run_in_batches(update, commuter_tracks, [DAY_S, 2 * DAY_S])

    first, second = (record["place_id"] for record in records[:2])
    assert [record["place_id"] for record in records[2:]] == [3, second, 3, first] * 2


def test_update_trips_uses_place_ids_of_update_stays(commuter_tracks):
    trips, _ = run_in_batches(tm.update_trips, commuter_tracks, [DAY_S, 2 * DAY_S])

    assert [record["to_place"] for record in trips] == [2, *[2, 3, 1] * 2]


def test_update_trips_keeps_split_value_of_trip_across_cut():
    first = tm.make_tracks(None, [0, 60, 120], [0, 0.01, 0.02], [9] * 3)
    later = tm.make_tracks(None, [180, 240, 300], [0.03, 0.04, 0.05], [9] * 3)

    state = tm.update_trips(None, first, split_by=["free", "hired", "hired"]).state
    result = tm.update_trips(state, later, split_by=[None, "free", "free"]).result

    assert result.value.tolist() == ["free", "hired", "free"]
    assert result.table["duration_s"].tolist() == [60, 180, 60]


def test_update_gate_crossings_counts_no_crossing_when_object_waits_on_gate_across_cut():
    stops = [(-2990, 0, 5 * HOUR_S)]  # 10 m past the gate
    tracks = make_geographic_tracks(make_call_rows(1, stops))
    update = partial(tm.update_gate_crossings, gates=GATES, margin=50)

    assert run_in_batches(update, tracks, [3 * HOUR_S, 5 * HOUR_S])[0] == []


def test_update_derives_settings_again_after_day_on_which_object_was_parked():
    rows = [("a", time, 0, 0) for time in range(0, HOUR_S, 60)]
    tracks = make_geographic_tracks(rows + make_daily_route_rows("a", [(0, 0), (9000, 0)], [1]))

    _, result = run_in_batches(tm.update_stays, tracks, [DAY_S])

    expected = tm.detect_stays(tracks.select_time_range(BASE_TIME + DAY_S, np.inf)).rule.radius
    assert float(result.result.rule.radius) == float(expected)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_update_changes_nothing_when_fixes_are_repeated(analysis, long_call_tracks):
    _, update, arguments = ANALYSES[analysis]
    first = update(None, long_call_tracks, **arguments)

    second = update(first.state, long_call_tracks, **arguments)

    assert (len(second.added), len(second.replaced)) == (0, 0)
    assert second.n_skipped == long_call_tracks.n_fixes
    assert second.state.fix_count == first.state.fix_count


def test_update_raises_when_missed_day_follows_later_one(commuter_tracks):
    days = [
        commuter_tracks.filter_fixes((commuter_tracks.time - BASE_TIME) // DAY_S == day)
        for day in range(3)
    ]
    state = tm.update_stays(tm.update_stays(None, days[0]).state, days[2]).state

    with pytest.raises(tm.TrackMinerError, match="in order of time"):
        tm.update_stays(state, days[1])


def test_update_raises_when_state_comes_from_other_analysis(commuter_tracks):
    with pytest.raises(tm.TrackMinerError, match="another analysis"):
        tm.update_trips(tm.update_stays(None, commuter_tracks).state, commuter_tracks)


def test_update_drops_fixes_of_object_that_is_absent_for_over_a_week():
    rows = make_daily_route_rows("a", [(0, 0), (5000, 0)], [0])
    later = make_geographic_tracks(make_daily_route_rows("b", [(0, 0), (5000, 0)], [9]))

    state = tm.update_stays(tm.update_stays(None, make_geographic_tracks(rows)).state, later).state

    assert state.fix_count == tm.update_stays(None, later).state.fix_count
