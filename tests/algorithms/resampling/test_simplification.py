"""Douglas-Peucker simplification with time-synchronized distances."""

import numpy as np
import pytest

from support.tracks import (
    BASE_TIME,
    make_geographic_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm


def compute_max_error_m(simplified, original):
    """Return the largest distance between two planar tracks at equal times that `simplified` spans."""
    start_time = simplified.time[0]
    end_time = simplified.time[-1]
    times = np.union1d(
        np.linspace(start_time, end_time, 3000), original.time.clip(start_time, end_time)
    )

    def interpolate_positions(track):
        return np.array([np.interp(times, track.time, axis) for axis in (track.x, track.y)])

    return np.hypot(*(interpolate_positions(simplified) - interpolate_positions(original))).max()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("tolerance_m", [5, 80, 900])
def test_resample_tracks_meets_tolerance_at_all_times_when_simplifying(seed, tolerance_m):
    tracks = make_random_walk_tracks(seed, n_fixes=1500)

    result = tm.resample_tracks(tracks, "simplify", tolerance=tolerance_m, max_gap=1e9)

    assert result.continuous_tracks.n_fixes < tracks.n_fixes
    for track_index, object_id in enumerate(result.continuous_tracks.object_ids):
        simplified = result.continuous_tracks.select(np.array([track_index]))
        original = tracks.select(tracks.object_ids == object_id)
        assert compute_max_error_m(simplified, original) <= tolerance_m + 1e-6


def test_resample_tracks_preserves_stay_on_straight_line_when_simplifying():
    tracks = make_geographic_tracks(make_waypoint_rows(1, 0, [(0, 0), (3000, 0, 600), (6000, 0)]))

    simplified = tm.resample_tracks(tracks, "simplify", tolerance=10).tracks

    assert (simplified.time - BASE_TIME).tolist() == [0, 300, 900, 1200]
