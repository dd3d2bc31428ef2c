"""`score_tracks`: the status, reason and onset of finished and unfinished trips."""

import numpy as np
import pytest

from support.clustering import make_flights
from support.tracks import BASE_TIME, make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.clustering.deviations import DEVIATION_REASONS
from trackminer.algorithms.clustering.norms import STATUS_ABNORMAL, STATUS_MEMBER

ROUTE = [(0, 0), (6000, 0), (6000, 6000)]


def make_route_norms(by_route=False):
    """Return one cluster of 12 trips along `ROUTE`, at about 10 m/s."""
    rows = []
    for object_id in range(12):
        waypoints = [(x, y + 10 * object_id) for x, y in ROUTE]
        rows += make_waypoint_rows(object_id, 0, waypoints, 10 + object_id / 50)
    return tm.Norms(
        trips=make_geographic_tracks(rows),
        cluster=np.zeros(12, dtype=int),
        how=tm.Comparison(30, by_route=by_route),
        k=5,
        threshold=500.0,
    )


@pytest.fixture(scope="module", params=[True, False], ids=["finished", "unfinished"])
def scores(request):
    """Return the scores of a normal trip, and of an off-route, a wrong-way, a fast and a slow one."""
    is_finished = request.param
    tracks = make_geographic_tracks(
        make_waypoint_rows(0, 0, ROUTE, 10)
        + make_waypoint_rows(1, 0, [(0, 0), (3000, 0), (3000, 5000)], 10)
        + make_waypoint_rows(2, 0, ROUTE[::-1], 10)
        + make_waypoint_rows(3, 0, ROUTE, 20)
        + make_waypoint_rows(4, 0, ROUTE, 5)
    )
    if not is_finished:
        stop_index = tracks.first_fix_index + tracks.n_fixes_per_track * 2 // 3
        tracks = tracks.select_fix_ranges(tracks.first_fix_index, stop_index)
    return tm.score_tracks(tracks, make_route_norms(), np.full(5, is_finished))


def test_score_tracks_flags_only_deviating_trips(scores):
    assert scores.status_index.tolist() == [STATUS_MEMBER] + [STATUS_ABNORMAL] * 4
    assert scores.score[0] < 1 < scores.score[1:].min()


def test_score_tracks_reports_reason_of_each_deviation(scores):
    reasons = tuple(DEVIATION_REASONS[index] for index in scores.deviations.reason_index)

    assert reasons == DEVIATION_REASONS


def test_score_tracks_reports_onset_when_trip_leaves_route(scores):
    assert scores.deviations.onset_time[0] - BASE_TIME == pytest.approx(320, abs=30)


@pytest.mark.parametrize("by_route", [True, False])
@pytest.mark.parametrize(
    ("is_finished", "expected_status"), [(False, STATUS_MEMBER), (True, STATUS_ABNORMAL)]
)
def test_score_tracks_flags_half_trip_only_when_finished(is_finished, expected_status, by_route):
    half_trip = make_geographic_tracks(make_waypoint_rows(1, 0, ROUTE[:2]))

    scores = tm.score_tracks(half_trip, make_route_norms(by_route), np.array([is_finished]))

    assert scores.status_index[0] == expected_status


def score_detour_flight(comparison, elevation_m):
    """Score a flight with a detour against 60 straight flights at the same elevation."""
    history = make_flights(np.arange(60), elevation_m)
    clusters = tm.cluster_tracks(history, comparison, thresholds=tm.Thresholds(abnormal=3000))
    return tm.score_tracks(make_flights([99], elevation_m, detour_deg=0.4), clusters.norms)


@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize("either_way", [False, True])
def test_score_tracks_finds_same_onset_at_any_elevation_with_use_z(either_way, by_path):
    comparison = tm.Comparison(use_z=True, either_way=either_way, by_path=by_path)

    ground_scores = score_detour_flight(comparison, elevation_m=0.0)
    cruise_scores = score_detour_flight(comparison, elevation_m=9000.0)

    for scores in (ground_scores, cruise_scores):
        elapsed_s = scores.deviations.onset_time - scores.trips.start_time
        assert elapsed_s == pytest.approx([1250], abs=30)
    expected_latitude = ground_scores.onsets.geometry.y
    assert cruise_scores.onsets.geometry.y == pytest.approx(expected_latitude, abs=1e-5)
