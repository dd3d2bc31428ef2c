"""The position noise and the top speed of an object."""

import numpy as np
import pytest

from support.position_errors import (
    make_argos_path,
    make_path_tracks,
    sample_noise_m,
    sample_pass_times_s,
)
from trackminer.algorithms.cleaning.screening import screen_tracks
from trackminer.algorithms.sampling.object_statistics import estimate_noise_m, get_motion_statistics


def make_noisy_tracks(time_s, noise_m, speed_mps=0.3, **reported_columns):
    position_m = speed_mps * time_s + sample_noise_m(
        np.random.default_rng(1), np.full(len(time_s), noise_m)
    )
    return make_path_tracks(time_s, position_m, **reported_columns)


@pytest.mark.parametrize("noise_m", [3, 40, 800, 2500])
@pytest.mark.parametrize("interval_s", [None, 60, 3600])
def test_estimate_noise_measures_gaussian_noise_at_any_sampling(interval_s, noise_m):
    rng = np.random.default_rng(0)
    time_s = interval_s * np.arange(600) if interval_s else sample_pass_times_s(rng, 600)

    tracks = make_noisy_tracks(time_s, noise_m)

    assert estimate_noise_m(tracks) == pytest.approx([noise_m], rel=0.25)


def test_estimate_noise_is_zero_for_check_ins():
    rng = np.random.default_rng(0)
    position_m = rng.choice(sample_noise_m(rng, np.full(30, 3000)), 400)

    assert estimate_noise_m(make_path_tracks(sample_pass_times_s(rng, 400), position_m)) == [0]


def test_estimate_noise_averages_precision_of_reported_errors():
    tracks = make_noisy_tracks(60 * np.arange(400), 2, error_m=np.tile([10.0, 70.0], 200))

    assert estimate_noise_m(tracks) == pytest.approx([14])


@pytest.mark.parametrize("code", [0, -1, 9999, np.nan, np.inf])
def test_estimate_noise_ignores_no_value_code(code):
    tracks = make_noisy_tracks(60 * np.arange(400), 20, error_m=np.full(400, float(code)))

    assert estimate_noise_m(tracks) == pytest.approx([20], rel=0.2)


def test_estimate_noise_ignores_reported_error_far_below_coarse_noise():
    tracks = make_noisy_tracks(60 * np.arange(400), 800, error_m=np.ones(400))

    assert estimate_noise_m(tracks) == pytest.approx([800], rel=0.25)


@pytest.mark.parametrize("fault", ["late_timestamp", "stale_position"])
def test_get_motion_statistics_ignores_delayed_fixes_in_top_speed(fault):
    time_s = 30.0 * np.arange(1000)
    position_m = 5 * time_s
    if fault == "late_timestamp":
        time_s[10::25] += 29.5
    else:
        position_m[10::25] = position_m[9::25]

    motion = get_motion_statistics(make_path_tracks(time_s, position_m))

    assert motion.top_speed_mps == pytest.approx([5], rel=0.02)


def test_get_motion_statistics_retains_brief_sprints_in_top_speed():
    speed_mps = np.where(np.arange(1000) % 50 < 2, 9.0, 3.0)

    motion = get_motion_statistics(
        make_path_tracks(10 * np.arange(1000), np.cumsum(10 * speed_mps))
    )

    assert motion.top_speed_mps == pytest.approx([9], rel=0.01)


@pytest.mark.parametrize(("unit_factor", "expected_mps"), [(1, 7), (0, 5), (3.6, 5)])
def test_get_motion_statistics_uses_reported_top_speed_when_valid(unit_factor, expected_mps):
    speed_mps = unit_factor * np.where(np.arange(400) % 50, 5.0, 7.0)
    speed_mps[3::40] = 52.6
    tracks = make_noisy_tracks(60 * np.arange(400), 0, 5, reported_speed_mps=speed_mps)

    assert get_motion_statistics(tracks).top_speed_mps == pytest.approx([expected_mps], rel=0.01)


@pytest.mark.parametrize("interval_s", [None, 600])
def test_get_motion_statistics_excludes_coarse_noise_from_top_speed(interval_s):
    path = make_argos_path(2, interval_s)

    motion = get_motion_statistics(screen_tracks(make_path_tracks(path.time_s, path.position_m)))

    assert 1.5 < motion.top_speed_mps[0] < 5
