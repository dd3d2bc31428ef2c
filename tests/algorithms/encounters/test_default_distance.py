"""Tests of the default encounter distance."""

import numpy as np
import pytest

from support.collars import make_moored_rows
from support.tracks import BASE_TIME, make_geographic_tracks, make_herd_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.encounters.default_distance import sample_simultaneous_positions


def test_find_encounters_reduces_default_distance_for_herd():
    herd = make_herd_tracks(0, [5] * 14)
    tracks = make_geographic_tracks(list(zip(herd.track, herd.time, herd.x, herd.y, strict=True)))

    encounters = tm.find_encounters(tracks)

    assert 4 <= encounters.distance_m <= 10


def test_find_encounters_defaults_to_50_m_for_single_slow_object():
    tracks = make_geographic_tracks(make_waypoint_rows(1, 0, [(0, 0), (3000, 0)], 1))

    encounters = tm.find_encounters(tracks)

    assert encounters.distance_m == 50


@pytest.mark.parametrize("infer_gaps", [False, True])
def test_sample_simultaneous_positions_includes_stationary_gap_only_with_infer_gaps(infer_gaps):
    tracks = make_geographic_tracks(make_moored_rows(1, 0, gap_s=30_000))

    positions = sample_simultaneous_positions(tracks, np.array([BASE_TIME + 20_000]), infer_gaps)

    assert len(positions) == infer_gaps
