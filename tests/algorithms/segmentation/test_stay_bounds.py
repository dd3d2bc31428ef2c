"""Tests that trips run from the position of one stay to that of the next."""

import numpy as np
import pytest

from support.gaps import add_noise, make_box_zones
from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def commute_tracks():
    """Return a car that pulls away and brakes gently, and reports more often while it moves."""
    times = np.r_[0:7200:120, 7200:8400:10, 8400:15_600:120]
    east_m = np.interp(times, 7260 + np.array([0, 30, 970, 1000]), [0, 150, 11_850, 12_000])
    rows = [("car", time, x, 0) for time, x in zip(times, east_m, strict=True)]
    return make_geographic_tracks(add_noise(rows, 4))


def test_split_trips_covers_the_whole_way_when_the_stay_radius_is_large(commute_tracks):
    trips = tm.split_trips(commute_tracks, tm.TripRule(stays=tm.StayRule(radius=500)))

    assert trips.length_m.tolist() == pytest.approx([12_000], abs=40)
    assert trips.duration_s.tolist() == [1000]


def test_trip_flows_connects_zones_that_are_smaller_than_the_stay_radius(commute_tracks):
    zones = make_box_zones(depot=(-50, -50, 50, 50), site=(11_950, -50, 12_050, 50))

    flows = tm.trip_flows(commute_tracks, zones).table

    assert (flows["from_place"].tolist(), flows["to_place"].tolist()) == (["depot"], ["site"])


def test_find_stays_keeps_the_minimum_duration_when_it_trims(commute_tracks):
    stays = tm.find_stays(commute_tracks, tm.StayRule(radius=500, duration=7290))

    durations_s = commute_tracks.time[stays.last] - commute_tracks.time[stays.first]
    assert durations_s.tolist() == [7290]
