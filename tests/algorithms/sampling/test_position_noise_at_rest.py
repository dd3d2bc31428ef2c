"""Tests of measuring the position noise of an object that rarely rests."""

import numpy as np
import pytest

from support.gaps import add_noise
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer.algorithms.sampling.object_statistics import estimate_noise_m


def test_estimate_noise_uses_fixes_at_rest_when_the_object_mostly_turns():
    corners = np.random.default_rng(0).uniform(-900, 900, (200, 2))
    waypoints = [*map(tuple, corners[:100]), (0, 0, 1500), *map(tuple, corners[100:])]
    tracks = make_geographic_tracks(add_noise(make_waypoint_rows("ferry", 0, waypoints, 10, 70), 3))

    assert estimate_noise_m(tracks).tolist() == pytest.approx([3], rel=0.4)
