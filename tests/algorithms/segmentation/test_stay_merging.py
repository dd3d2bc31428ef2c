"""The stay method "auto" merges stays across outliers, swinging and gaps, but not across travel."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm

INTERVAL_S = 60


def make_track_with_stay(stay_positions_m, speed_mps=1.4):
    """Return a track that arrives from the west, takes `stay_positions_m`, and departs to the east.

    A position is the complex number `east + north * 1j`, or NaN for a missing fix.
    """
    departure_positions_m = np.arange(1, 31) * speed_mps * INTERVAL_S
    positions_m = np.concatenate(
        [-departure_positions_m[::-1], stay_positions_m, departure_positions_m]
    )
    return make_geographic_tracks(
        [
            (1, INTERVAL_S * index, position.real, position.imag)
            for index, position in enumerate(positions_m)
            if np.isfinite(position)
        ]
    )


@pytest.fixture(scope="module")
def indoor_track():
    """Return a stay of 8 hours with 12 m of noise and a 150 m outlier every 40 minutes."""
    positions_m = np.random.default_rng(1).normal(scale=12, size=(480, 2)) @ [1, 1j]
    positions_m[20::40] += 150j
    return make_track_with_stay(positions_m)


def test_find_stays_returns_one_stay_despite_noise_and_outliers(indoor_track):
    stays = tm.find_stays(indoor_track)

    assert len(stays) == 1


def test_find_stays_splits_stay_at_outliers_with_first_fix_method(indoor_track):
    stays = tm.find_stays(indoor_track, tm.StayRule(method="first fix"))

    assert len(stays) > 10


def test_find_stays_returns_one_stay_when_ship_swings_at_anchor():
    circle_positions_m = 200 * np.exp(2j * np.pi * np.arange(1440) / 745) - 200
    tracks = make_track_with_stay(circle_positions_m, speed_mps=5)

    stays = tm.find_stays(tracks)

    assert len(stays) == 1


def test_detect_stays_returns_gap_as_stay_when_it_ends_nearby():
    tracks = make_track_with_stay(np.array([0, *[np.nan] * 240, 70j]))

    [duration_s] = tm.detect_stays(tracks).table["duration_s"]

    assert duration_s == pytest.approx(241 * INTERVAL_S, abs=120)


def test_find_stays_limits_stay_extent_when_object_moves_slowly():
    step_m = 3
    tracks = make_track_with_stay(step_m * 1j * np.arange(1000))

    stays = tm.find_stays(tracks, tm.StayRule(50, 300))

    max_extent_m = (stays.last - stays.first).max() * step_m
    assert max_extent_m < 1000
