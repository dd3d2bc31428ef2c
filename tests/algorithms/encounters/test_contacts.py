"""Tests of encounters on sparse fixes, against the distances at simultaneous fixes."""

import numpy as np
import pytest

from support.collars import make_collar_rows, simulate_path
from support.tracks import BASE_TIME, make_geographic_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

COW_PATH = simulate_path(0)
CALF_OFFSET = simulate_path(1, range_m=40)
FIX_DISTANCES_M = norm(np.pad(CALF_OFFSET[::120], ((0, 0), (0, 1))))
"""The distance between the cow and the calf at every second hour."""
TRACKED_S = 20 * DAY_S - 2 * HOUR_S


def make_pair_tracks(calf_path=COW_PATH + CALF_OFFSET, **calf_schedule):
    return make_geographic_tracks(
        make_collar_rows(1, COW_PATH) + make_collar_rows(2, calf_path, **calf_schedule)
    )


@pytest.mark.parametrize("distance_m", [25, 50, 75, 100, 400])
def test_pair_totals_matches_fraction_of_simultaneous_fixes_within_distance(distance_m):
    expected_fraction = np.mean(distance_m >= FIX_DISTANCES_M)

    pairs = tm.pair_totals(tm.find_encounters(make_pair_tracks(), distance_m))

    assert pairs.association == pytest.approx([expected_fraction], abs=0.01)
    assert pairs.observed_s == pytest.approx([TRACKED_S])
    assert pairs.duration_s == pytest.approx(pairs.association * TRACKED_S)


def test_find_encounters_returns_closest_distance_at_simultaneous_fixes():
    encounters = tm.find_encounters(make_pair_tracks(), 25)

    fix_number = (encounters.spans.closest_time - BASE_TIME) / 7200
    assert set(encounters.table["basis"]) == {"simultaneous fixes"}
    assert fix_number == pytest.approx(fix_number.round())
    expected_m = FIX_DISTANCES_M[fix_number.round().astype(int)]
    assert encounters.spans.closest_m == pytest.approx(expected_m, abs=0.01)
    assert encounters.uncertainty_m == pytest.approx(0)


@pytest.mark.parametrize(
    "calf_schedule", [{"offset_s": 180}, {"interval_s": 60}, {"interval_s": 4 * 3600}]
)
def test_find_encounters_covers_tracked_time_for_different_schedules(calf_schedule):
    encounters = tm.find_encounters(make_pair_tracks(COW_PATH, **calf_schedule), 150)

    assert encounters.table["duration_s"].sum() == pytest.approx(TRACKED_S, rel=0.01)


def test_find_encounters_reports_omitted_time_when_fixes_alternate():
    encounters = tm.find_encounters(make_pair_tracks(COW_PATH, offset_s=3600), 100)

    assert encounters.coverage.unsynchronized_s == pytest.approx([TRACKED_S] * 2, rel=0.02)


def test_find_encounters_returns_none_when_sparse_steps_exceed_set_max_gap():
    encounters = tm.find_encounters(make_pair_tracks(), 100, tm.Continuity(HOUR_S))

    assert len(encounters) == 0
    assert encounters.coverage.uncertain_s.tolist() == [TRACKED_S] * 2


def test_find_encounters_does_not_extend_fix_into_gap_of_other_object():
    calf_rows = make_collar_rows(2, COW_PATH)
    calf_rows = [row for row in calf_rows if not 5 * DAY_S < row[1] < 9 * DAY_S]
    tracks = make_geographic_tracks(make_collar_rows(1, COW_PATH) + calf_rows)

    encounters = tm.find_encounters(tracks, 50)

    assert encounters.table["duration_s"] == pytest.approx([5 * DAY_S, TRACKED_S - 9 * DAY_S])
    assert tm.pair_totals(encounters).association == pytest.approx([1])


@pytest.mark.parametrize(("height_m", "expected_count"), [(30, 1), (300, 0)])
def test_find_encounters_includes_height_at_simultaneous_fixes(height_m, expected_count):
    tracks = make_pair_tracks(COW_PATH)
    tracks = tracks.replace_columns(z=float(height_m) * tracks.track)

    encounters = tm.find_encounters(tracks, 50, use_z=True)

    assert encounters.spans.closest_m == pytest.approx([height_m] * expected_count, abs=0.01)


def test_find_groups_returns_single_group_for_three_collars_with_offset_fixes():
    rows = [row for index in range(3) for row in make_collar_rows(index, COW_PATH, 60 * index)]
    tracks = make_geographic_tracks(rows)

    groups = tm.find_groups(tracks, tm.find_encounters(tracks, 150))

    assert groups.table["duration_s"] == pytest.approx([TRACKED_S], rel=0.001)
