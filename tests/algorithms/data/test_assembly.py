"""Building tracks from raw columns."""

import numpy as np
import pytest
from hypothesis import given

from support.tracks import SEED_STRATEGY, make_planar_tracks
from trackminer.algorithms.cleaning.construction import make_tracks
from trackminer.algorithms.data.assembly import Fault, assemble_tracks
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.timestamps.parsing import parse_times


def make_rows_with_duplicate_times(rng):
    """Return 50 rows of id, time, x and y, for 3 objects and 20 distinct times."""
    return np.column_stack(
        [rng.integers(3, size=50), 1 + rng.integers(20, size=50), rng.integers(4, size=(50, 2))]
    )


@given(SEED_STRATEGY)
def test_make_tracks_ignores_row_order_when_times_are_duplicated(seed):
    rng = np.random.default_rng(seed)
    rows = make_rows_with_duplicate_times(rng)
    expected = make_planar_tracks(rows)

    actual = make_planar_tracks(rng.permutation(rows))

    for name in ("time", "x", "y", "offsets"):
        assert getattr(actual, name).tolist() == getattr(expected, name).tolist()


@given(SEED_STRATEGY)
def test_make_tracks_keeps_one_fix_per_object_and_time(seed):
    rows = make_rows_with_duplicate_times(np.random.default_rng(seed))

    tracks = make_planar_tracks(rows)

    assert tracks.n_fixes == len({(object_id, time) for object_id, time, _, _ in rows})
    assert (tracks.step_s > 0).all()


def test_make_tracks_keeps_duplicate_nearest_to_adjacent_fixes():
    rows = [(1, 1, 10, 0), (1, 2, -900, 0), (1, 2, 11, 0), (1, 3, 12, 0)]

    assert make_planar_tracks(rows).x.tolist() == [10, 11, 12]


def test_assemble_tracks_reports_fault_of_each_invalid_row():
    ids = np.ma.masked_array(["a", "a", " ", "a", "a", "a", "a"], [0, 1, 0, 0, 0, 0, 0])
    times = parse_times(np.array([1, 2, 3, np.nan, 5, 6, 1]), time_format="unix")
    x = np.array([1, 1, 1, 1, 181, np.nan, 1])
    y = np.array([1, 1, 1, 1, 91, 1, 1.0])

    tracks = assemble_tracks(ids, times, x, y)

    assert tracks.faults.tolist() == [
        Fault.NONE,
        Fault.MISSING_ID,
        Fault.MISSING_ID,
        Fault.INVALID_TIME,
        Fault.INVALID_POSITION,
        Fault.INVALID_POSITION,
        Fault.DUPLICATE,
    ]


@pytest.mark.parametrize("ids", [["007", "7", "拖轮"], [2**53, 2**53 + 1, 2**53 + 2]])
def test_make_tracks_keeps_similar_ids_distinct_and_unchanged(ids):
    tracks = make_tracks(ids, [0] * 3, [0] * 3, [1] * 3)

    assert tracks.object_ids.tolist() == ids


def test_make_tracks_wraps_longitudes_above_180():
    tracks = make_tracks(None, [0, 9000, 18_000], [179, 182, 183], [0] * 3)

    assert tracks.x.tolist() == [179, -178, -177]


def test_make_tracks_rejects_projected_coordinates_when_space_is_earth():
    with pytest.raises(TrackMinerError, match="Check the CRS"):
        make_tracks(None, [0, 1], [500_000, 500_100], [4e6, 4e6])


def test_make_tracks_rejects_dates_without_time_of_day():
    dates = ["2024-01-01"] * 5 + ["2024-01-02"] * 5

    with pytest.raises(TrackMinerError, match="`clock`"):
        make_tracks(None, dates, range(10), range(10))
