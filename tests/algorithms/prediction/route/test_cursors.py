"""Tests of `TrackCursors` against the interpolation methods of `Tracks`."""

import numpy as np
import pytest

from support.tracks import make_planar_tracks
from trackminer.algorithms.prediction.route.cursors import TrackCursors


@pytest.fixture(scope="module")
def cursors():
    """Return cursors in both directions, on random walks of which a third of the steps are pauses."""
    rng = np.random.default_rng(0)
    time = np.cumsum(rng.uniform(1, 30, 90))
    xy = np.cumsum(rng.normal(0, 50, (90, 2)) * (rng.random((90, 1)) > 1 / 3), axis=0)
    tracks = make_planar_tracks((index // 30, time[index], *xy[index]) for index in range(90))
    track_index = rng.integers(0, 3, (40, 5))
    times = tracks.start_time[track_index] + tracks.duration_s[track_index] * rng.uniform(
        -0.2, 1.2, (3, 40, 5)
    )
    min_time, time, max_time = np.sort(
        times.clip(tracks.start_time[track_index], tracks.end_time[track_index]), axis=0
    )
    return TrackCursors(tracks, track_index, time, rng.choice([-1, 1], (40, 5)), min_time, max_time)


def interpolate_readable_points(cursors, times):
    times = times.clip(cursors.min_time[..., None], cursors.max_time[..., None])
    return cursors.tracks.interpolate_points_at_time(cursors.track_index[..., None], times)


def test_interpolate_at_time_offsets_stays_within_readable_range(cursors):
    offsets_s = np.array([-1000, -20, 0, 35, 1000])
    times = cursors.time[..., None] + cursors.direction[..., None] * offsets_s

    points = cursors.interpolate_at_time_offsets(offsets_s)

    np.testing.assert_allclose(points, interpolate_readable_points(cursors, times), atol=1e-4)


def test_interpolate_at_distance_offsets_stays_within_readable_range(cursors):
    offsets_m = np.array([-5000, -60, 0, 90, 5000])
    distance_m = cursors.along_track_m[..., None] + cursors.direction[..., None] * offsets_m
    times = cursors.tracks.interpolate_time_at_distance(cursors.track_index[..., None], distance_m)

    points = cursors.interpolate_at_distance_offsets(offsets_m)

    np.testing.assert_allclose(points, interpolate_readable_points(cursors, times), atol=1e-4)
