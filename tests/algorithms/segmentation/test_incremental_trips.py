"""Trip segmentation of fixes that arrive in batches."""

import pytest

from support.satellite import N_FIXES_PER_PASS, make_satellite_rows
from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.segmentation.incremental_trips import TripSegmenter


@pytest.mark.parametrize(("max_gap_s", "expected_count"), [(None, 1), (600, 20)])
def test_append_fixes_matches_one_run_when_each_batch_is_satellite_pass(max_gap_s, expected_count):
    rows = make_satellite_rows(20, idle_passes=[16])
    segmenter, segmentation = TripSegmenter.from_tracks(
        make_geographic_tracks(rows[:300]), max_gap_s
    )
    end_times = segmentation.finished_trips.end_time.tolist()

    for start in range(300, 400, N_FIXES_PER_PASS):
        segmenter, segmentation = segmenter.append_fixes(
            make_geographic_tracks(rows[start : start + N_FIXES_PER_PASS])
        )
        end_times += segmentation.finished_trips.end_time.tolist()

    expected_trips = tm.split_trips(make_geographic_tracks(rows), tm.TripRule(max_gap_s))
    assert len(expected_trips) == expected_count
    assert [*end_times, *segmenter.unfinished_trips.end_time] == expected_trips.end_time.tolist()
