"""The columns of `Tracks`, and interpolation in them."""

import numpy as np
import pytest
from hypothesis import given

from support.tracks import SEED_STRATEGY, make_planar_tracks, make_random_walk_tracks


def test_tracks_column_rejects_assignment():
    tracks = make_planar_tracks([(1, 0, 0, 0)])

    with pytest.raises(ValueError, match="read-only"):
        tracks.time[0] = 5


@given(SEED_STRATEGY)
def test_interpolate_points_at_time_equals_numpy_interp(seed):
    tracks = make_random_walk_tracks(seed)
    for track_index in range(len(tracks)):
        is_in_track = tracks.track == track_index
        query_times = np.linspace(
            tracks.start_time[track_index] - 50, tracks.end_time[track_index] + 50, 40
        )
        expected_x = np.interp(query_times, tracks.time[is_in_track], tracks.x[is_in_track])

        points = tracks.interpolate_points_at_time(np.full(40, track_index), query_times)

        assert points[:, 0] == pytest.approx(expected_x, abs=1e-4)
