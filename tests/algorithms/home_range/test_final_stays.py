"""Tests of leaving out the fixes that a tag reports from one position at the end of its record."""

import numpy as np
import pytest

from support.ranges import HOUR_S, make_path_tracks, simulate_hourly_positions
from support.tracks import BASE_TIME
from trackminer import algorithms as tm

LIVING_PATH = simulate_hourly_positions(1)


def make_rest(position, n_hours):
    """Return hourly fixes at `position`, with GPS noise and a few large errors."""
    errors_m = np.random.default_rng(0).normal(0, 10, (n_hours, 2))
    errors_m[7::20] *= 12
    return position + errors_m


@pytest.mark.parametrize("method", tm.RangeSettings.setting("method").options)
def test_home_ranges_leaves_out_and_dates_long_final_stay(method):
    path = np.concatenate([LIVING_PATH, make_rest(LIVING_PATH[-1], 500)])

    ranges = tm.home_ranges(make_path_tracks(LIVING_PATH, path), tm.RangeSettings(method))

    assert ranges.area_m2[2:] == pytest.approx(ranges.area_m2[:2], rel=0.05)
    assert ranges.table["stationary_since"].astype("M8[s]").astype(np.int64)[2] == pytest.approx(
        BASE_TIME + 479 * HOUR_S, abs=HOUR_S
    )


@pytest.mark.parametrize(
    "parts",
    [
        [LIVING_PATH, make_rest(LIVING_PATH[-1], 15)],
        [make_rest(LIVING_PATH[0], 60), LIVING_PATH, make_rest(LIVING_PATH[-1], 100)],
        [make_rest(LIVING_PATH[0], 300)],
    ],
    ids=["shorter than a day", "like an earlier rest", "never moves"],
)
def test_home_ranges_keeps_ordinary_final_rest(parts):
    table = tm.home_ranges(make_path_tracks(np.concatenate(parts))).table

    assert np.isnat(table["stationary_since"]).all()


def test_home_ranges_keeps_final_stay_when_use_all_fixes_is_set():
    tracks = make_path_tracks(np.concatenate([LIVING_PATH, make_rest(LIVING_PATH[-1], 100)]))

    table = tm.home_ranges(tracks, tm.RangeSettings(use_all_fixes=True)).table

    assert np.isnat(table["stationary_since"]).all()
