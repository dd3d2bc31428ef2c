"""No step of a road vehicle stays far above road speeds, and faster vehicles keep their fixes."""

import numpy as np
import pytest

from support.position_errors import make_path_tracks, make_taxi_path
from trackminer.algorithms.cleaning.screening import screen_tracks


@pytest.mark.parametrize("has_errors", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_screen_tracks_leaves_no_step_over_250_kmh_in_noisy_taxi_track(seed, has_errors):
    path = make_taxi_path(seed)
    tracks = make_path_tracks(
        path.time_s, path.position_m, error_m=path.error_m if has_errors else None
    )
    assert (3.6 * tracks.step_m / tracks.step_s > 250).sum() > 10

    clean_tracks = screen_tracks(tracks)

    assert (3.6 * clean_tracks.step_m / clean_tracks.step_s).max() < 250
    assert (clean_tracks.faults[path.error_m < 100] > 0).mean() < 0.02


def test_screen_tracks_retains_high_speed_train_ride_of_road_vehicle():
    speed_mps = np.full(300, 12.0)
    speed_mps[100:104] = speed_mps[200:204] = 83

    tracks = screen_tracks(make_path_tracks(300 * np.arange(300), np.cumsum(300 * speed_mps)))

    assert tracks.n_fixes == 300


def test_screen_tracks_retains_fixes_around_permanent_jump():
    position_m = 600.0 * np.arange(200) + 30_000j * (np.arange(200) >= 100)

    tracks = screen_tracks(make_path_tracks(60 * np.arange(200), position_m))

    assert tracks.n_fixes == 200


@pytest.mark.parametrize("inaccurate_index", [49, 50])
def test_screen_tracks_removes_less_accurate_of_two_conflicting_fixes(inaccurate_index):
    index = np.arange(100)
    time_s = 60 * index - 58 * (index >= 50)
    position_m = 10 * time_s + 150j * (index == 49) - 150j * (index == 50)
    error_m = np.where(index == inaccurate_index, 60.0, 10.0)
    tracks = make_path_tracks(time_s, position_m, error_m=error_m)

    clean_tracks = screen_tracks(tracks)

    assert np.flatnonzero(clean_tracks.faults).tolist() == [inaccurate_index]
