"""Tests of resampling across gaps, and with heights."""

import numpy as np
import pytest

from support.gaps import drop_rows, make_parked_rows
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm


def make_flight(heights_m):
    tracks = make_geographic_tracks([("jet", 10 * i, 600 * i, 0) for i in range(len(heights_m))])
    return tracks.replace_columns(z=np.array(heights_m, dtype=float))


def test_resample_tracks_fills_a_stationary_gap():
    tracks = make_geographic_tracks(drop_rows(make_parked_rows(7200), 600, 7800))

    result = tm.resample_tracks(tracks, interval=60)

    assert (set(np.diff(result.tracks.time)), result.n_skipped_gaps) == ({60}, 0)


def test_resample_tracks_skips_and_counts_a_gap_in_which_the_object_turned():
    rows = make_waypoint_rows("ship", 0, [(0, 0), (40_000, 0), (40_000, 40_000)])

    result = tm.resample_tracks(make_geographic_tracks(drop_rows(rows, 3000, 5040)), interval=60)

    assert (np.diff(result.tracks.time).max(), result.n_skipped_gaps) == (2040, 1)


def test_resample_tracks_interpolates_over_missing_heights():
    result = tm.resample_tracks(make_flight([np.nan, 100, np.nan, 300, 300]), interval=5)

    assert result.tracks.z.tolist() == pytest.approx([100, 100, 100, 150, 200, 250, 300, 300, 300])


def test_simplify_keeps_the_top_of_a_climb_on_a_straight_course():
    heights_m = np.interp(np.arange(61), [0, 20, 40, 60], [500, 3000, 3000, 500])

    result = tm.resample_tracks(make_flight(heights_m), "simplify")

    assert result.tracks.z.tolist() == [500, 3000, 3000, 500]
