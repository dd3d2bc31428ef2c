"""The speed profile of an object's timeline."""

import numpy as np
import pytest

from support.tracks import make_planar_tracks
from trackminer.algorithms.playback.timeline import compute_peak_speeds


def test_compute_peak_speeds_returns_fastest_overlapping_step_of_each_bin():
    tracks = make_planar_tracks([(1, 0, 0, 0), (1, 30, 30, 0), (1, 35, 55, 0), (1, 40, 60, 0)])

    speeds_mps = compute_peak_speeds(tracks, bin_edges=np.arange(-10.0, 60, 10))

    assert speeds_mps == pytest.approx([np.nan, 1, 1, 1, 5, np.nan], nan_ok=True)
