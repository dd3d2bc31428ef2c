"""Interpolation of tracks at regular times."""

import pytest

from support.tracks import make_geographic_tracks, make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def tracks_with_gap():
    """Return "a", which moves east at 1 m/s and has a gap, and "b", which moves north at 2 m/s."""
    rows = [("a", time_s, time_s, 0) for time_s in (*range(7, 600, 50), *range(9007, 9300, 50))]
    rows += [("b", time_s, 0, 2 * time_s) for time_s in range(33, 300, 41)]
    return make_planar_tracks(rows)


@pytest.fixture(scope="module")
def right_turn_track():
    """Return an object that moves north and then east, at 36 km/h."""
    return make_planar_tracks([(1, 0, 0, 0), (1, 60, 0, 600), (1, 120, 600, 600)])


def test_resample_tracks_returns_multiples_of_interval_outside_gaps(tracks_with_gap):
    time_origin = tracks_with_gap.time[0] - 7

    tracks = tm.resample_tracks(tracks_with_gap, interval=120).tracks

    assert (tracks.time - time_origin).tolist() == [120, 240, 360, 480, 9120, 9240, 120, 240]


def test_resample_tracks_interpolates_positions_linearly(tracks_with_gap):
    tracks = tm.resample_tracks(tracks_with_gap, interval=120).tracks

    assert tracks.x[:6] == pytest.approx([120, 240, 360, 480, 9120, 9240])
    assert tracks.y[6:] == pytest.approx([240, 480])


def test_resample_tracks_reports_positive_angle_for_right_turn(right_turn_track):
    table = tm.resample_tracks(right_turn_track, interval=60).table

    assert table["turn"][1] == pytest.approx(90)


def test_resample_tracks_reports_speed_from_previous_fix(right_turn_track):
    table = tm.resample_tracks(right_turn_track, interval=60).table

    assert table["speed_kmh"][1:] == pytest.approx([36, 36])


def test_resample_tracks_raises_when_interval_is_below_minimum(right_turn_track):
    with pytest.raises(tm.TrackMinerError, match=r"`interval` is 0\.0001"):
        tm.resample_tracks(right_turn_track, interval=1e-4)


def test_resample_tracks_raises_when_interval_gives_too_many_points():
    tracks = make_geographic_tracks(make_waypoint_rows(1, 0, [(0, 0, 60_000)]))

    with pytest.raises(tm.TrackMinerError, match=r"`interval` is 0\.001 s.* limit is 50,000,000"):
        tm.resample_tracks(tracks, interval=1e-3)
