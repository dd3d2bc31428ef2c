"""The length of trips whose positions have coarse errors."""

import numpy as np
import pytest

from support.position_errors import make_argos_path, make_path_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.cleaning.screening import screen_tracks


@pytest.mark.parametrize("has_errors", [False, True])
@pytest.mark.parametrize(("speed_mps", "interval_s"), [(1.5, None), (5, None), (8, 600), (1, 600)])
def test_build_trips_recovers_distance_despite_argos_errors(speed_mps, interval_s, has_errors):
    path = make_argos_path(speed_mps, interval_s, n_fixes=300)
    tracks = make_path_tracks(
        path.time_s, path.position_m, error_m=path.error_m if has_errors else None
    )
    expected_m = make_path_tracks(path.time_s, path.true_position_m).length_m.sum()

    trips = tm.build_trips(screen_tracks(tracks))

    assert np.sum(trips.table["length_m"]) == pytest.approx(expected_m, rel=0.1)
