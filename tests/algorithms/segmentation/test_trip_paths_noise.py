"""Tests that position noise does not inflate the length of a trip."""

import pytest

from support.gaps import add_noise
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm


def test_build_trips_measures_the_true_length_when_noise_exceeds_the_steps():
    rows = add_noise(make_waypoint_rows("walker", 0, [(0, 0), (900, 0), (900, 900)], 1.4, 1), 3)
    tracks = make_geographic_tracks(rows)

    length_m = tm.build_trips(tracks).table["length_m"].sum()

    assert tracks.length_m[0] > 6000
    assert length_m == pytest.approx(1800, rel=0.1)


def test_build_trips_keeps_the_fixes_when_the_steps_exceed_the_noise():
    tracks = make_geographic_tracks(add_noise(make_waypoint_rows("car", 0, [(0, 0), (9000, 0)]), 5))

    assert tm.build_trips(tracks).trips.x.tolist() == tracks.x.tolist()
