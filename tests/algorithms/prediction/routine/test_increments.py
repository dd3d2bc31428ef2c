"""Updates of a routine that stores its counts but no fixes."""

from dataclasses import replace

import numpy as np
import pytest

from support.updates import PARALLEL_TRACKS, make_regular_tracks, slice_parallel_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

POOLED_DAY_SETTINGS = tm.RoutineSettings("auto", "UTC", place_size=100, weekends="like weekdays")


def learn_incrementally(parts, settings=POOLED_DAY_SETTINGS):
    """Learn a routine from the first of `parts` and add the others, discarding the stored fixes."""
    routine = tm.learn_routine(parts[0], settings).routine
    for part in parts[1:]:
        routine = tm.update_routine(replace(routine, fix_store=None), part).routine
    return routine


def get_commute_x(object_id, time):
    return 200 * np.interp(time % DAY_S / HOUR_S, [8, 9, 16, 17], [0, 30, 30, 0])


def get_daytime_commute_x(object_id, time):
    """Return the position of a commuter whose tracker is off from 17:30 to 07:30."""
    return get_commute_x(object_id, time) if 7.5 <= time % DAY_S / HOUR_S <= 17.5 else None


@pytest.mark.parametrize("method", ["auto", "k-means"])
def test_update_routine_counts_each_period_once_when_parts_overlap(method):
    settings = tm.RoutineSettings(method, "UTC", place_size=100, weekends="apart")
    day_ranges = [(1, 1.1), (1.1, 2.3), (0, 1.5), (2, 6)]

    routine = learn_incrementally([slice_parallel_tracks(*days) for days in day_ranges], settings)

    expected = tm.learn_routine(PARALLEL_TRACKS, settings).routine
    assert np.array_equal(routine.n_days, expected.n_days)
    assert routine.total_weight == pytest.approx(expected.total_weight, rel=0.05)


@pytest.mark.parametrize("method", ["auto", "k-means"])
def test_update_routine_raises_error_when_uncounted_day_is_within_counted_range(method):
    settings = tm.RoutineSettings(method, "UTC", place_size=100, weekends="apart")
    routine = learn_incrementally(
        [slice_parallel_tracks(0, 1), slice_parallel_tracks(2, 6)], settings
    )

    with pytest.raises(tm.TrackMinerError, match=r"'0' on 1970-01-02.*counted twice"):
        tm.update_routine(replace(routine, fix_store=None), slice_parallel_tracks(1, 2))


@pytest.mark.parametrize("get_x", [get_commute_x, get_daytime_commute_x])
@pytest.mark.parametrize("days", [(0, 1, 2, 3), (3, 2, 1, 0)], ids=["forwards", "backwards"])
def test_update_routine_matches_single_run_when_days_are_added_separately(get_x, days):
    routine = learn_incrementally([make_regular_tracks(day, day + 1, get_x=get_x) for day in days])

    expected = tm.learn_routine(make_regular_tracks(0, 4, get_x=get_x), POOLED_DAY_SETTINGS).routine
    assert np.array_equal(routine.n_days, expected.n_days)
    assert routine.total_weight == pytest.approx(expected.total_weight, rel=0.03)
    assert routine.total_recency_weight == pytest.approx(expected.total_recency_weight, rel=0.05)


def test_update_routine_does_not_count_stored_range_as_gap_when_new_fixes_surround_it():
    routine = learn_incrementally([make_regular_tracks(0.25, 0.75), make_regular_tracks(0, 1)])

    assert routine.total_weight.sum(axis=1) == pytest.approx([DAY_S, DAY_S], rel=0.01)


def test_update_routine_learns_new_place_from_daily_updates_when_record_is_long():
    first_days = make_regular_tracks(0, 150, [1])
    new_days = [make_regular_tracks(day, day + 1, [1], lambda *_: 5000) for day in range(150, 160)]

    routine = learn_incrementally([first_days, *new_days])

    is_new_place = (routine.place_centers[:, 0] == 5000) & ~routine.is_roaming
    assert routine.weight[is_new_place[routine.place_index]].sum() == pytest.approx(10 * DAY_S)
