"""The vectorized stay method "first fix" equals a sequential reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tracks import (
    BASE_TIME,
    SEED_STRATEGY,
    make_planar_tracks,
    make_random_walk_tracks,
    to_lon_lat,
)
from trackminer import algorithms as tm


def find_reference_stays(tracks, rule):
    """Return the first and the last fix index of each stay, by scanning one fix at a time."""
    stay_bounds = []
    for first_index, track_end in zip(tracks.first_fix_index, tracks.last_fix_index, strict=True):
        while first_index <= track_end:
            anchor = tracks.points[first_index]
            last_index = first_index
            while (
                last_index < track_end
                and tracks.time[last_index + 1] - tracks.time[last_index] <= rule.max_silence
                and tracks.space.distance(anchor, tracks.points[last_index + 1]) <= rule.radius
            ):
                last_index += 1
            if tracks.time[last_index] - tracks.time[first_index] >= rule.duration:
                stay_bounds.append((first_index, last_index))
                first_index = last_index
            first_index += 1
    return stay_bounds


def list_stay_bounds(stays):
    return list(zip(stays.first, stays.last, strict=True))


def make_dense_tracks(rng):
    """Return 1 Hz tracks with stationary and slow steps, jumps past the stay radius, and gaps."""
    shape = (rng.integers(1, 4), rng.integers(20, 400))
    steps_m = rng.choice([0, 1, 43, -43, 143, -143], shape, p=[0.6, 0.3, 0.04, 0.04, 0.01, 0.01])
    time_s = rng.choice([1, 2, 70], shape, p=[0.95, 0.047, 0.003]).cumsum(axis=1).ravel()
    object_ids = np.indices(shape)[0].ravel()
    x = steps_m.cumsum(axis=1).ravel()
    return make_planar_tracks(zip(object_ids, time_s, x, np.zeros_like(x), strict=True))


@given(
    SEED_STRATEGY,
    st.sampled_from([15, 50, 200]),
    st.sampled_from([30, 120, 600]),
    st.sampled_from([300, 1e5]),
    st.sampled_from([tm.PLANE, tm.EARTH]),
)
def test_find_stays_equals_reference_on_random_walks(seed, radius_m, duration_s, max_gap_s, space):
    tracks = make_random_walk_tracks(seed, n_fixes=200, space=space)
    rule = tm.StayRule(radius_m, duration_s, max_gap_s, "first fix")

    stays = tm.find_stays(tracks, rule)

    assert list_stay_bounds(stays) == find_reference_stays(tracks, rule)


@pytest.mark.parametrize("seed", range(5))
def test_find_stays_equals_reference_on_dense_tracks(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        tracks = make_dense_tracks(rng)
        rule = tm.StayRule(50.5, rng.choice([1, 20, 45, 120]), rng.choice([60, 1e5]), "first fix")

        stays = tm.find_stays(tracks, rule)

        assert list_stay_bounds(stays) == find_reference_stays(tracks, rule)


def test_find_stays_equals_reference_when_last_anchor_precedes_jump():
    rng = np.random.default_rng(623)
    n_fixes = int(rng.integers(100, 400))
    steps_deg = rng.choice([0, 6e-4, -6e-4, 2e-3, -2e-3], n_fixes, p=[0.9, 0.04, 0.04, 0.01, 0.01])
    tracks = tm.make_tracks(
        None, BASE_TIME + np.arange(n_fixes), 10 + steps_deg.cumsum(), [50] * n_fixes
    )
    rule = tm.StayRule(50, 120, 1e5, "first fix")

    stays = tm.find_stays(tracks, rule)

    assert list_stay_bounds(stays) == find_reference_stays(tracks, rule)


@pytest.mark.parametrize("origin", [(10, 50), (179.9999, -20), (0, 89.99)])
def test_find_stays_equals_reference_on_long_drifting_stays(origin):
    rng = np.random.default_rng(0)
    n_fixes = 6000
    step_scale_m = np.repeat(rng.choice([0.2, 2, 20], n_fixes // 500), 500)
    east_m, north_m = (rng.normal(size=(2, n_fixes)) * step_scale_m).cumsum(axis=1)
    east_m[rng.integers(n_fixes, size=5)] += 150
    x, y = to_lon_lat(east_m, north_m, origin)
    time = BASE_TIME + np.arange(n_fixes)
    tracks = tm.make_tracks(
        np.arange(n_fixes) // 3001, time, (x + 180) % 360 - 180, y, screen=False
    )
    rule = tm.StayRule(30, 60, 1e5, "first fix")

    stays = tm.find_stays(tracks, rule)

    assert list_stay_bounds(stays) == find_reference_stays(tracks, rule)
