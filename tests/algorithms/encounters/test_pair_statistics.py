"""Tests of `pair_totals`: significance, association and lead time."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_herd_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

N_SCHEDULED_VESSELS = 40
N_COMPANIONS = 10


def make_timetable_tracks(seed):
    """Return a week of vessels on two routes that all depart at about 08:00 and 15:00.

    The first `N_COMPANIONS` vessels each have a companion at a constant delay. The second result
    maps each such pair to that delay in seconds.
    """
    rng = np.random.default_rng(seed)
    routes = [[(0, 0), (9000, 0), (9000, 6000)], [(0, 0), (9000, 0), (15_000, -5000)]]
    scheduled_times = np.add.outer(DAY_S * np.arange(7), [8 * HOUR_S, 15 * HOUR_S]).ravel()
    rows = []
    delay_by_pair_s = {}
    for vessel_id in range(N_SCHEDULED_VESSELS):
        route = routes[vessel_id % 2]
        companion_id = N_SCHEDULED_VESSELS + vessel_id
        has_companion = vessel_id < N_COMPANIONS
        if has_companion:
            delay_by_pair_s[vessel_id, companion_id] = rng.choice([-15, -8, 8, 15])
        for scheduled_time in scheduled_times:
            start_time = scheduled_time + rng.normal(0, 120)
            speed_mps = rng.normal(8, 0.2)
            rows += make_waypoint_rows(vessel_id, start_time, route, speed_mps, 60)
            if has_companion:
                delayed_time = start_time + delay_by_pair_s[vessel_id, companion_id]
                rows += make_waypoint_rows(companion_id, delayed_time, route, speed_mps, 60)
    noisy_rows = [(object_id, time, *rng.normal((x, y), 5)) for object_id, time, x, y in rows]
    return make_geographic_tracks(noisy_rows), delay_by_pair_s


@pytest.fixture(scope="module")
def herd_statistics():
    """Return the pair statistics of four herds in which no two animals prefer each other."""
    herds = [make_herd_tracks(seed, [5] * 14) for seed in range(4)]
    return [tm.pair_totals(tm.find_encounters(tracks, 10)) for tracks in herds]


@pytest.fixture(scope="module", params=range(2))
def timetable_result(request):
    """Return the pair statistics of `make_timetable_tracks`, and the companions' true delays."""
    tracks, delay_by_pair_s = make_timetable_tracks(request.param)
    return tm.pair_totals(tm.find_encounters(tracks)), delay_by_pair_s


@pytest.fixture(scope="module")
def follower_table():
    """Return the table of a pair that is together for 990 of 4020 s, with object 2 10 s behind."""
    rows = make_waypoint_rows(1, 0, [(0, 0), (30_000, 0)])
    rows += make_waypoint_rows(2, 2010, [(20_000, 0), (40_100, 0)])
    return tm.pair_totals(tm.find_encounters(make_geographic_tracks(rows), 150)).table


def test_pair_totals_limits_false_positive_rate_in_herd(herd_statistics):
    p_values = np.concatenate([pairs.p_value for pairs in herd_statistics])

    assert (p_values < 0.05).mean() <= 0.07


def test_pair_totals_expects_observed_duration_in_herd(herd_statistics):
    pairs = herd_statistics[0]

    assert pairs.expected_s.min() > 0
    assert pairs.expected_s.sum() == pytest.approx(pairs.duration_s.sum(), rel=0.05)


def test_pair_totals_ranks_companions_first_with_their_lead_times(timetable_result):
    pairs, delay_by_pair_s = timetable_result

    lead_by_pair_s = {
        (pairs.object_index_a[row], pairs.object_index_b[row]): pairs.leads_s[row]
        for row in range(N_COMPANIONS)
    }

    assert lead_by_pair_s == pytest.approx(delay_by_pair_s, abs=1)
    assert pairs.p_value[:N_COMPANIONS].max() < 0.01


def test_pair_totals_limits_false_positive_rate_with_shared_timetable(timetable_result):
    pairs, _ = timetable_result

    assert len(pairs.object_index_a) > 1000
    assert (pairs.p_value[N_COMPANIONS:] < 0.05).mean() <= 0.07


def test_pair_totals_divides_by_time_in_which_both_are_observed_for_association():
    rows = make_waypoint_rows(1, 0, [(0, 0), (30_000, 0)])
    rows += make_waypoint_rows(2, 1200, [(12_000, 0), (18_000, 0), (18_000, 40_000)])

    table = tm.pair_totals(tm.find_encounters(make_geographic_tracks(rows), 50)).table

    assert table["observed_s"][0] == pytest.approx(1800)
    assert table["association"][0] == pytest.approx(1 / 3, rel=0.01)


def test_pair_totals_returns_positive_lead_time_when_first_object_is_ahead(follower_table):
    assert follower_table["leads_s"][0] == pytest.approx(10, rel=0.01)


def test_pair_totals_returns_edge_list_weighted_by_association(follower_table):
    assert follower_table["source"][0] == 1
    assert follower_table["target"][0] == 2
    assert follower_table["weight"][0] == follower_table["association"][0]
