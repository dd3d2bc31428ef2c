"""Stays and trips use defaults that are derived for each object separately."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm

HOUR_S = 3600
N_OBJECTS = 8


@pytest.fixture(scope="module")
def mixed_tracks():
    """Return objects with different speeds and sampling intervals. An object's id is its track index."""
    return tm.simulate("stays", N_OBJECTS).tracks


@pytest.fixture(scope="module")
def single_object_tracks(mixed_tracks):
    return [mixed_tracks.select(np.array([index])) for index in range(N_OBJECTS)]


def test_detect_stays_is_independent_of_other_objects(mixed_tracks, single_object_tracks):
    visits = tm.detect_stays(mixed_tracks).visits

    for object_id, tracks in enumerate(single_object_tracks):
        expected_start = tm.detect_stays(tracks).visits.start
        assert np.array_equal(visits.start[visits.object_ids == object_id], expected_start)


def test_split_trips_is_independent_of_other_objects(mixed_tracks, single_object_tracks):
    trips = tm.split_trips(mixed_tracks)

    for object_id, tracks in enumerate(single_object_tracks):
        expected_length_m = tm.split_trips(tracks).length_m
        assert np.array_equal(trips.length_m[trips.object_ids == object_id], expected_length_m)


def test_detect_stays_applies_explicit_duration_to_all_objects_and_derives_radii():
    tracks = tm.simulate("stays", 4).tracks

    result = tm.detect_stays(tracks, tm.StayRule(duration=4 * HOUR_S))

    assert result.table["duration_s"].min() >= 4 * HOUR_S
    assert np.ptp(result.rule.radius.range) > 0


def test_split_trips_keeps_trips_whole_when_sampling_intervals_differ():
    dense_rows = make_waypoint_rows(1, 0, [(0, 0), (90_000, 0)], interval_s=5)
    hourly_rows = make_waypoint_rows(2, 0, [(0, 0), (0, 720_000)], interval_s=HOUR_S)
    burst_rows = [
        (3, time_s, 5 * time_s, 0)
        for hour in range(11)
        for time_s in range(hour * HOUR_S, hour * HOUR_S + 10)
    ]

    trips = tm.split_trips(make_geographic_tracks(dense_rows + hourly_rows + burst_rows))

    assert trips.length_m == pytest.approx([90_000, 720_000, 180_045], rel=0.01)


def test_describe_tracks_reports_similar_object_as_fallback_when_fixes_are_few():
    dense_rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0)])
    hourly_rows = make_waypoint_rows(2, 0, [(0, 0), (0, 720_000)], interval_s=HOUR_S)
    two_rows = [(3, 0, 0, 0), (3, 4000, 0, 9000)]

    table = tm.describe_tracks(make_geographic_tracks(dense_rows + hourly_rows + two_rows)).table

    assert table["settings_of"].tolist() == [1, 2, 2]
