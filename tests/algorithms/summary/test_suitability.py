"""The verdicts on which analyses a dataset can support."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm

DAY_S = 86_400


def list_unsupported_topics(tracks):
    verdicts = tm.describe_tracks(tracks).verdicts
    return [verdict.topic for verdict in verdicts if verdict.support_level == "no"]


@pytest.fixture(scope="module")
def fleet_tracks():
    return tm.simulate("fleet", 10).tracks


def test_verdicts_reject_no_topic_for_dense_week_long_tracks(fleet_tracks):
    assert list_unsupported_topics(fleet_tracks) == []


def test_verdicts_reject_companions_for_single_object(fleet_tracks):
    tracks = fleet_tracks.select(np.array([0]))

    assert list_unsupported_topics(tracks) == ["companions"]


def test_verdicts_reject_long_term_topics_for_one_hour_of_data():
    rows = make_waypoint_rows(1, 0, [(0, 0), (36_000, 1)])
    rows += make_waypoint_rows(2, 0, [(0, 0), (36_000, 2)])

    topics = list_unsupported_topics(make_geographic_tracks(rows))

    assert topics == ["stays", "next places", "routines"]


def test_verdicts_reject_all_but_routines_for_sparse_check_ins():
    rng = np.random.default_rng(0)
    rows = [
        (object_id, time_s, *rng.uniform(0, 9000, 2))
        for object_id in (1, 2)
        for time_s in np.cumsum(rng.exponential(2 * DAY_S, 40))
    ]

    topics = list_unsupported_topics(make_geographic_tracks(rows))

    assert topics == ["stays", "routes", "next places", "companions"]


def test_verdicts_reject_routines_for_two_short_periods_months_apart():
    time_s = np.append(np.arange(10), 200_000 + np.arange(10)) * 60.0
    tracks = tm.make_tracks(
        np.zeros(20), time_s, np.linspace(5, 5.01, 20), np.full(20, 50.0), screen=False
    )

    verdicts = {verdict.topic: verdict for verdict in tm.describe_tracks(tracks).verdicts}

    assert verdicts["routines"].support_level == "no"
    assert verdicts["routines"].median_duration_s == DAY_S + 18 * 60


def get_verdicts(tracks, **arguments):
    return {verdict.topic: verdict for verdict in tm.describe_tracks(tracks, **arguments).verdicts}


def make_travel_tracks(time_s):
    """Return two objects that travel side by side at 2 m/s, with fixes at `time_s`."""
    return make_geographic_tracks(
        [(object_id, time, 2 * time, 900 * object_id) for object_id in (1, 2) for time in time_s]
    )


@pytest.mark.parametrize(
    ("interval_h", "expected_levels"),
    [
        (0.25, ["yes", "yes", "yes", "yes", "yes"]),
        (1, ["partly", "partly", "partly", "yes", "partly"]),
        (2, ["no", "partly", "no", "yes", "partly"]),
        (4, ["no", "no", "no", "yes", "partly"]),
        (24, ["no", "no", "no", "no", "no"]),
    ],
)
def test_verdicts_follow_and_state_sampling_interval(interval_h, expected_levels):
    verdicts = get_verdicts(make_travel_tracks(np.arange(0, 12 * DAY_S, 3600 * interval_h)))

    assert [verdict.support_level for verdict in verdicts.values()] == expected_levels
    assert verdicts["stays"].median_duration_s == 3600 * interval_h


@pytest.mark.parametrize("topic", ["stays", "routes", "companions"])
def test_verdicts_reject_topic_for_satellite_passes(topic):
    rng = np.random.default_rng(0)
    pass_start_s = np.cumsum(rng.uniform(3000, 12_000, 60))
    time_s = (pass_start_s[:, None] + np.arange(0, 600, 20)).ravel()

    verdict = get_verdicts(make_travel_tracks(time_s))[topic]

    assert verdict.support_level == "no"
    assert verdict.median_fraction == pytest.approx(1 - 60 * 580 / np.ptp(time_s))
    assert f"{verdict.median_fraction:.0%} of the" in verdict.reason


@pytest.mark.parametrize(("restart_east_m", "expected_level"), [(9000, "yes"), (30_000, "no")])
def test_verdicts_count_long_gap_against_stays_unless_it_is_stationary(
    restart_east_m, expected_level
):
    rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0, 600)])
    rows += make_waypoint_rows(1, 2 * DAY_S, [(restart_east_m, 0, 600), (90_000, 0)])

    assert get_verdicts(make_geographic_tracks(rows))["stays"].support_level == expected_level


def test_verdicts_reject_routes_when_every_step_exceeds_max_gap():
    tracks = make_travel_tracks(np.arange(0, DAY_S, 600))

    assert get_verdicts(tracks, max_gap=300)["routes"].support_level == "no"


def test_verdicts_support_routes_partly_when_whole_shifts_are_recorded_between_gaps(fleet_tracks):
    verdict = get_verdicts(fleet_tracks)["routes"]

    assert verdict.support_level == "partly"
    assert verdict.median_fraction == pytest.approx(0.76, abs=0.03)
