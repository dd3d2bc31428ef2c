"""The positions of objects in a playback frame."""

import numpy as np
import pytest

from support.gaps import drop_rows, make_parked_rows
from support.tracks import BASE_TIME, make_geographic_tracks, make_random_walk_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.playback.motion import TrackPlayback


@pytest.mark.parametrize("seed", range(4))
def test_compute_frame_interpolates_only_objects_in_continuous_steps(seed):
    tracks = make_random_walk_tracks(seed)
    playback = TrackPlayback.from_tracks(tracks)
    is_continuous = tm.Continuity.derive(tracks).bridged(tracks)
    next_fix_time = np.roll(tracks.time, -1)
    # The offset keeps the frames from coinciding with a fix.
    frame_times = np.linspace(tracks.time.min() - 9, tracks.time.max() + 9, 60) + 0.123

    for time in frame_times:
        fix_index = np.flatnonzero(is_continuous & (tracks.time < time) & (time < next_fix_time))
        expected_x = [
            np.interp(time, tracks.time[index : index + 2], tracks.x[index : index + 2])
            for index in fix_index
        ]

        frame = playback.compute_frame(time, tail_duration_s=100)

        assert frame.object_index.tolist() == tracks.fix_object_index[fix_index].tolist()
        assert frame.tail_points[:, 0, 0] == pytest.approx(expected_x)


def test_compute_frame_shows_parked_object_when_its_tracker_sleeps():
    tracks = make_geographic_tracks(drop_rows(make_parked_rows(36_000), 660, 36_600))

    frame = TrackPlayback.from_tracks(tracks).compute_frame(BASE_TIME + 20_000, tail_duration_s=100)

    assert frame.speed_mps == pytest.approx([0], abs=1e-6)
