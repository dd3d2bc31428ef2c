"""Updates of a daily co-occurrence table that stores its rows but no fixes."""

from dataclasses import replace

import numpy as np
import pytest

from support.tracks import make_planar_tracks
from support.updates import (
    PARALLEL_TRACKS,
    SAMPLING_INTERVAL_S,
    assert_fields_equal,
    make_regular_tracks,
    slice_parallel_tracks,
)
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

parametrize_method = pytest.mark.parametrize("method", ["exact", "five instants"])


def build_table_in_parts(parts, method="exact", table=None, **keywords):
    """Add each of `parts` to `table` or to a new table, discarding the stored fixes before each update."""
    settings = tm.DailySettings(100, 900, method=method)
    for part in parts:
        previous = None if table is None else replace(table, ledger=None)
        table = tm.daily_cooccurrence(part, settings, previous=previous, **keywords)
    return table


def make_daily_encounter_x_function(start_hour, end_hour):
    """Return a `get_x` function for objects that are together only in this range of hours on each day."""

    def get_x(object_id, time):
        is_together = start_hour <= time % DAY_S / HOUR_S <= end_hour
        return 0 if is_together else 200 * object_id

    return get_x


@pytest.fixture(scope="module")
def single_run_table():
    return build_table_in_parts([PARALLEL_TRACKS])


@pytest.fixture(scope="module")
def updated_table():
    """Return the table of `PARALLEL_TRACKS`, built from whole days out of order, with one repeated."""
    days = (0, 2, 1, 4, 3, 1)
    return build_table_in_parts([slice_parallel_tracks(day, day + 1, margin_s=900) for day in days])


def test_daily_cooccurrence_matches_single_run_when_whole_days_have_margins(
    updated_table, single_run_table
):
    assert_fields_equal(updated_table, single_run_table)


@pytest.mark.parametrize(
    "tracks",
    [make_planar_tracks([(7, 1.5 * DAY_S, 0, 0)]), slice_parallel_tracks(1.5, 3, margin_s=900)],
    ids=["single fix of a new object", "partial repeat"],
)
def test_daily_cooccurrence_keeps_rows_when_update_adds_no_cooccurrence(
    tracks, updated_table, single_run_table
):
    table = build_table_in_parts([tracks], table=updated_table)

    assert_fields_equal(table, single_run_table)


@pytest.mark.parametrize(
    "tracks",
    [
        replace(slice_parallel_tracks(1, 2), object_ids=np.array([7, 8])),
        slice_parallel_tracks(1.5, 2),
    ],
    ids=["other objects", "later half"],
)
def test_daily_cooccurrence_raises_error_when_update_has_other_fixes_of_stored_day(tracks):
    table = build_table_in_parts([slice_parallel_tracks(0, 1.5)])

    with pytest.raises(tm.TrackMinerError, match="other fixes of 1970-01-02"):
        build_table_in_parts([tracks], table=table)


@parametrize_method
@pytest.mark.parametrize(
    "day_ranges",
    [
        pytest.param([(0, 1), (1, 2), (2, 3)], id="nightly"),
        pytest.param([(2, 3), (0, 1), (1, 2)], id="backfill"),
        pytest.param([(0, 1), (1, 2), (1, 2), (2, 3), (0, 3)], id="repeated"),
        pytest.param([(0, 1.5), (1, 3)], id="completed day"),
        pytest.param([(0, 1.5), (0.5, 2.5), (1.5, 3)], id="rolling window"),
        pytest.param([(0, 1.001), (1 + SAMPLING_INTERVAL_S / DAY_S, 3)], id="split after 00:00"),
    ],
)
def test_daily_cooccurrence_matches_single_run_except_for_steps_across_midnight(method, day_ranges):
    table = build_table_in_parts([make_regular_tracks(*days) for days in day_ranges], method)

    expected = build_table_in_parts([make_regular_tracks(0, 3)], method)
    assert table.day.tolist() == expected.day.tolist() == [0, 1, 2]
    assert table.duration_s == pytest.approx(expected.duration_s, abs=2 * SAMPLING_INTERVAL_S)
    assert table.tracked_s == pytest.approx(expected.tracked_s, abs=2 * SAMPLING_INTERVAL_S)


@parametrize_method
@pytest.mark.parametrize(
    "get_x",
    [
        pytest.param(None, id="always together"),
        pytest.param(make_daily_encounter_x_function(11.9, 12.1), id="together at noon"),
        pytest.param(make_daily_encounter_x_function(3, 5), id="together in the morning"),
        pytest.param(make_daily_encounter_x_function(20, 22), id="together in the evening"),
    ],
)
@pytest.mark.parametrize(
    "day_ranges",
    [
        pytest.param([(0, 1.5), (1.5, 3)], id="later half"),
        pytest.param([(1.5, 3), (0, 1.5)], id="earlier half"),
        pytest.param([(1, 1.5), (1.5, 1.5 + 600 / DAY_S)], id="ten more minutes"),
    ],
)
def test_daily_cooccurrence_raises_error_when_day_is_split_by_time(method, get_x, day_ranges):
    parts = [make_regular_tracks(*days, get_x=get_x) for days in day_ranges]

    with pytest.raises(tm.TrackMinerError, match=r"1970-01-02.*KEEP_FIXES"):
        build_table_in_parts(parts, method)


@parametrize_method
def test_daily_cooccurrence_raises_error_when_day_is_split_by_object_and_has_no_rows(method):
    parts = [make_regular_tracks(0, 1, object_ids=[1]), make_regular_tracks(0, 1, object_ids=[2])]

    with pytest.raises(tm.TrackMinerError, match="1970-01-01"):
        build_table_in_parts(parts, method)


def test_daily_cooccurrence_keeps_tracked_time_when_partial_repeat_covers_encounter():
    get_x = make_daily_encounter_x_function(20, 22)
    parts = [make_regular_tracks(0, 3, get_x=get_x), make_regular_tracks(1.5, 4, get_x=get_x)]

    table = build_table_in_parts(parts)

    assert table.tracked_s[1] == DAY_S
    assert table.change.unchanged_days.tolist() == [1]


def test_daily_cooccurrence_reports_day_as_unverified_when_it_is_backfilled():
    table = build_table_in_parts([make_regular_tracks(day, day + 1) for day in (0, 2, 1)])

    assert table.change.unverified_days.tolist() == [1]


def test_daily_cooccurrence_raises_error_when_update_omits_tasks():
    first_day = make_regular_tracks(0, 1)
    table = build_table_in_parts([first_day], tasks=np.full(first_day.n_fixes, "tow"))

    with pytest.raises(tm.TrackMinerError, match="`tasks`"):
        tm.daily_cooccurrence(make_regular_tracks(1, 2), previous=replace(table, ledger=None))


def test_daily_cooccurrence_raises_error_when_update_adds_zones():
    table = build_table_in_parts([make_regular_tracks(0, 1)])
    ring = np.array([(-99, -99), (99, -99), (99, 99), (-99, 99), (-99, -99)])
    zones = tm.Zones.of([[ring]], ["bay"])

    with pytest.raises(tm.TrackMinerError, match="`zones`"):
        tm.daily_cooccurrence(make_regular_tracks(1, 2), None, zones, replace(table, ledger=None))
