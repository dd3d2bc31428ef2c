"""Updates of a daily co-occurrence table that stores its fixes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from support.tracks import SEED_STRATEGY
from support.updates import (
    PARALLEL_TRACKS,
    PARTITION_KEY_STRATEGY,
    assert_fields_equal,
    make_multiday_random_tracks,
    make_overlapping_parts,
    make_parts_with_edge_outliers,
    slice_parallel_tracks,
)
from trackminer import algorithms as tm

BAY_RING = np.array([(0, -99), (9e5, -99), (9e5, 99), (0, 99), (0, -99)])
parametrize_optional_input = pytest.mark.parametrize(
    "optional_input",
    [
        {"tasks": np.full(PARALLEL_TRACKS.n_fixes, "tow")},
        {"visits": tm.Zones.of([[BAY_RING]], ["bay"])},
    ],
    ids=["tasks", "zones"],
)


def build_table_in_parts(parts, settings=None, **keywords):
    table = None
    for part in parts:
        table = tm.daily_cooccurrence(part, settings, previous=table, **keywords)
    return table


@given(
    SEED_STRATEGY,
    PARTITION_KEY_STRATEGY,
    st.booleans(),
    st.sampled_from([(None, None), (400, 3000)]),
)
@hypothesis_settings(max_examples=30)
def test_daily_cooccurrence_matches_single_run_when_parts_overlap(
    seed, partition_key, include_same_day, distance_and_duration
):
    tracks = make_multiday_random_tracks(seed)
    tasks = np.empty(tracks.row.max() + 1, dtype=object)
    tasks[tracks.row] = np.where(tracks.time // 50_000 % 2, "tow", None)
    settings = tm.DailySettings(
        *distance_and_duration, zone_name="America/New_York", include_same_day=include_same_day
    )
    parts = make_overlapping_parts(tracks, partition_key, seed)

    table = build_table_in_parts(parts, settings, tasks=tasks)

    assert_fields_equal(table, tm.daily_cooccurrence(tracks, settings, tasks=tasks))


@pytest.mark.parametrize("seed", range(4))
def test_daily_cooccurrence_matches_single_run_when_parts_start_with_outliers(seed):
    parts, all_tracks = make_parts_with_edge_outliers(seed)

    table = build_table_in_parts(parts)

    assert all_tracks.removed.n_fixes > 0
    assert len(table) > 0
    assert_fields_equal(table, tm.daily_cooccurrence(all_tracks))


@parametrize_optional_input
def test_daily_cooccurrence_raises_error_when_update_omits_tasks_or_zones(optional_input):
    table = tm.daily_cooccurrence(slice_parallel_tracks(0, 1), **optional_input)

    with pytest.raises(tm.TrackMinerError, match="as before, in every update"):
        tm.daily_cooccurrence(slice_parallel_tracks(1, 2), previous=table)


@parametrize_optional_input
def test_daily_cooccurrence_adds_day_when_update_repeats_tasks_or_zones(optional_input):
    parts = [slice_parallel_tracks(0, 1), slice_parallel_tracks(1, 2)]

    table = build_table_in_parts(parts, **optional_input)

    assert len(table) == 2


def test_daily_cooccurrence_seals_earliest_days_when_fix_limit_is_exceeded(monkeypatch):
    monkeypatch.setattr("trackminer.algorithms.data.fix_store.MAX_STORED_FIXES", 1000)
    settings = tm.DailySettings(100, 900, zone_name="-04:00")

    table = build_table_in_parts(
        [slice_parallel_tracks(day, day + 1) for day in range(6)], settings
    )

    assert table.ledger.fix_store.tracks.n_fixes <= 1000
    assert table.ledger.sealed_days.tolist() == [-1, 0, 1, 2, 3]
    assert_fields_equal(table, tm.daily_cooccurrence(PARALLEL_TRACKS, settings))
