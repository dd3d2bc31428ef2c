"""Tests that totals survive a poorer feed, or that the output says how much is unknown."""

from functools import cache

import numpy as np
import pytest

from support.degradation import DEGRADATIONS, TOLERANCE, compute_totals, rebuild_tracks
from support.tracks import DATA_DIRECTORY, load_dataset_tracks
from trackminer import algorithms as tm

REAL_DATASET_NAMES = ("harbour", "buses", "halifax", "herd", "trucks", "flights")
MAX_FIX_COUNT = 30_000


@cache
def load_dense_tracks(name):
    """Return a simulated fleet, or evenly spaced objects of a real data set, and their totals."""
    if name == "fleet":
        tracks = tm.simulate("fleet", 6).tracks
    elif (DATA_DIRECTORY / f"{name}.csv.gz").exists():
        tracks = load_dataset_tracks(name)
    else:
        pytest.skip(f"The data set {name} is absent.")
    tracks = rebuild_tracks(tracks, tracks.track % -(-tracks.n_fixes // MAX_FIX_COUNT) == 0)
    return tracks, compute_totals(tracks)


@pytest.mark.parametrize("degradation", ["satellite passes", "sleep while parked", "outage"])
@pytest.mark.parametrize("name", ["fleet", *REAL_DATASET_NAMES])
def test_describe_tracks_accounts_for_what_missing_fixes_hide(name, degradation):
    tracks, dense = load_dense_tracks(name)

    sparse = compute_totals(DEGRADATIONS[degradation](tracks, np.random.default_rng(0)))

    is_time_reported = sparse.unobserved_s >= abs(sparse.stay_s - dense.stay_s)
    assert sparse.stay_s == pytest.approx(dense.stay_s, rel=TOLERANCE) or is_time_reported
    if sparse.n_stays != pytest.approx(dense.n_stays, rel=TOLERANCE, abs=1):
        assert sparse.unobserved_s > TOLERANCE * sparse.record_s
        assert sparse.stays_verdict != "yes"
    assert sparse.distance_m <= (1 + TOLERANCE) * dense.distance_m
    if sparse.distance_m < (1 - TOLERANCE) * dense.distance_m:
        assert sparse.unobserved_s > TOLERANCE * sparse.record_s
        assert sparse.routes_verdict != "yes"


@pytest.mark.parametrize("name", ["fleet", *REAL_DATASET_NAMES])
def test_describe_tracks_reports_coarse_errors_and_their_effect(name):
    tracks, _ = load_dense_tracks(name)

    noisy = compute_totals(DEGRADATIONS["Argos errors"](tracks, np.random.default_rng(0)))

    assert 150 < noisy.noise_m < 1000
    assert (noisy.stays_verdict, noisy.routes_verdict != "yes") == ("no", True)
