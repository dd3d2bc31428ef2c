"""An object that never travels fast has one stay if it swings at anchor, and several if it relocates."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm

HOUR_S = 3600
DAY_S = 24 * HOUR_S
TIDAL_PERIOD_S = 44_700
DEN_POSITIONS_M = np.array([0, 80 + 20j, 60 + 110j, -40 + 90j, -70 - 10j])
PENTAGON_POSITIONS_M = 85 * np.exp(2j * np.pi * np.arange(5) / 5)


def make_noisy_rows(object_id, time_s, positions_m, noise_m):
    """Return the rows of one object. A position is the complex number `east + north * 1j`."""
    errors_m = np.random.default_rng(0).normal(scale=noise_m, size=(len(time_s), 2)) @ [1, 1j]
    return [
        (object_id, time, position.real, position.imag)
        for time, position in zip(time_s, positions_m + errors_m, strict=True)
    ]


def interpolate_moves(time_s, values, rest_s, move_s):
    """Return a series that holds each of `values` for `rest_s`, and changes linearly in `move_s`."""
    start_times = (rest_s + move_s) * np.arange(len(values))
    knot_times = np.column_stack([start_times, start_times + rest_s]).ravel()
    return np.interp(time_s, knot_times, np.repeat(values, 2))


def make_den_rows(
    dens_m=DEN_POSITIONS_M, noise_m=2, interval_s=180, rest_s=42 * HOUR_S, move_s=6 * HOUR_S
):
    time_s = np.arange(0, len(dens_m) * (rest_s + move_s) - move_s, interval_s)
    return make_noisy_rows(1, time_s, interpolate_moves(time_s, dens_m, rest_s, move_s), noise_m)


def make_ship_rows(compute_angle_rad, swing_radius_m, interval_s=180, duration_s=6 * DAY_S):
    time_s = np.arange(0, duration_s, interval_s)
    return make_noisy_rows(2, time_s, swing_radius_m * np.exp(1j * compute_angle_rad(time_s)), 3)


def compute_tidal_angle_rad(time_s):
    return np.pi / 2 * np.tanh(3 * np.sin(2 * np.pi * time_s / TIDAL_PERIOD_S))


def compute_daily_angle_rad(time_s):
    return compute_tidal_angle_rad(time_s * TIDAL_PERIOD_S / DAY_S)


def compute_rotary_angle_rad(time_s):
    return 2 * np.pi * time_s / TIDAL_PERIOD_S


def compute_veering_angle_rad(time_s):
    """Return a heading that changes slowly once a day, and never returns."""
    return interpolate_moves(time_s, [0, 1.2, 2, 3.5, 4.4, 5.2], 21 * HOUR_S, 3 * HOUR_S)


def compute_yawing_angle_rad(time_s):
    """Return a heading that yaws, and changes once within half an hour."""
    return interpolate_moves(time_s, [0, 2], 3 * DAY_S, 1800) + 0.2 * np.sin(time_s / 290)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"noise_m": 0},
        {"noise_m": 10},
        {"interval_s": 30},
        {"interval_s": 2 * HOUR_S},
        {"move_s": 60},
        {"move_s": 12 * HOUR_S},
        {"rest_s": 12 * HOUR_S},
        {"dens_m": 0.6 * DEN_POSITIONS_M},
        {"dens_m": 4 * DEN_POSITIONS_M},
        {"dens_m": PENTAGON_POSITIONS_M},
        {"dens_m": 100 * np.arange(5) + 0j},
    ],
)
def test_detect_stays_returns_stay_and_place_for_each_den_of_slow_animal(options):
    result = tm.detect_stays(make_geographic_tracks(make_den_rows(**options)))

    assert len(result.visits) == 5
    assert len(result.places) == 5


@pytest.mark.parametrize("move_s", [600, 6 * HOUR_S])
def test_describe_tracks_returns_distance_between_dens_of_slow_animal(move_s):
    table = tm.describe_tracks(make_geographic_tracks(make_den_rows(move_s=move_s))).table

    expected_distance_m = np.abs(np.diff(DEN_POSITIONS_M)).sum()
    assert table["distance_m"][0] == pytest.approx(expected_distance_m, rel=0.1)


@pytest.mark.parametrize("swing_radius_m", [60, 250])
@pytest.mark.parametrize(
    "compute_angle_rad",
    [
        compute_tidal_angle_rad,
        compute_daily_angle_rad,
        compute_rotary_angle_rad,
        compute_veering_angle_rad,
        compute_yawing_angle_rad,
    ],
)
def test_find_stays_returns_one_stay_for_ship_that_only_swings(compute_angle_rad, swing_radius_m):
    tracks = make_geographic_tracks(make_ship_rows(compute_angle_rad, swing_radius_m))

    assert len(tm.find_stays(tracks)) == 1


def test_find_stays_returns_one_stay_when_record_is_too_short_for_tide_to_return():
    rows = make_ship_rows(compute_tidal_angle_rad, 100, duration_s=9 * HOUR_S)

    assert len(tm.find_stays(make_geographic_tracks(rows))) == 1


def test_detect_stays_distinguishes_animal_from_ship_in_one_dataset():
    rows = make_den_rows() + make_ship_rows(compute_tidal_angle_rad, 100)

    visits = tm.detect_stays(make_geographic_tracks(rows)).visits

    assert visits.object_ids.tolist() == [1, 1, 1, 1, 1, 2]
