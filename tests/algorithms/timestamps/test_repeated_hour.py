"""Wall-clock times that occur twice when daylight saving time ends."""

from datetime import UTC, datetime

import numpy as np
import pytest

from trackminer.algorithms import make_tracks
from trackminer.algorithms.data.assembly import Fault
from trackminer.algorithms.timestamps.time_zones import HOUR_S, parse_time_zone, to_wall_clock

TRANSITION_TIME = datetime(2024, 10, 27, 1, tzinfo=UTC).timestamp()
"""When Berlin's clocks were set back. All times in these tests are seconds after it."""
METERS_PER_DEGREE = 111_320
SPEED_MPS = 5
ROW_ORDERS = ["chronological", "reversed", "by clock time", "shuffled"]


def resolve_times(
    object_ids, time_s, east_m, north_m=0, order=None, zone_name="Europe/Berlin", **columns
):
    """Pass the fixes to `make_tracks` as wall-clock times, in the row order `order`.

    Return the resolved time of each fix in the order of `time_s`, or NaN if the fix was skipped.
    """
    time_s = np.asarray(time_s, dtype=float)
    object_ids, east_m, north_m = (
        np.broadcast_to(column, time_s.shape) for column in (object_ids, east_m, north_m)
    )
    order = np.arange(len(time_s)) if order is None else order
    wall_times = to_wall_clock(TRANSITION_TIME + time_s, parse_time_zone(zone_name)).astype("M8[s]")
    longitude = 10 + east_m / METERS_PER_DEGREE
    latitude = north_m / METERS_PER_DEGREE
    tracks = make_tracks(
        object_ids[order],
        wall_times[order],
        longitude[order],
        latitude[order],
        time_zone=zone_name,
        screen=False,
        **{name: column[order] for name, column in columns.items()},
    )
    resolved_s = np.full(len(time_s), np.nan)
    resolved_s[order[tracks.row]] = tracks.time - TRANSITION_TIME
    assert (tracks.faults != Fault.NONE).sum() == np.isnan(resolved_s).sum()
    return resolved_s


def make_row_order(order_name, time_s):
    """Return the permutation of `time_s` for one of `ROW_ORDERS`."""
    clock_time_s = time_s - HOUR_S * (time_s >= 0)
    return {
        "chronological": np.argsort(time_s, kind="stable"),
        "reversed": np.argsort(-time_s, kind="stable"),
        "by clock time": np.argsort(clock_time_s, kind="stable"),
        "shuffled": np.random.default_rng(0).permutation(len(time_s)),
    }[order_name]


def make_regular_times(interval_s):
    """Return times at `interval_s` that span about two hours or more on each side of the transition."""
    count_per_side = max(2 * HOUR_S // interval_s, 10)
    return np.arange(-count_per_side, count_per_side) * interval_s + 600


def make_fixes_with_single_fix_object(single_fix_s):
    """Return the ids and times of a densely sampled object, and then of an object with one fix."""
    object_ids = np.append(np.ones(300, dtype=int), 2)
    return object_ids, np.append(np.arange(-9000, 9000, 60), single_fix_s)


@pytest.mark.parametrize("order_name", ROW_ORDERS)
@pytest.mark.parametrize("interval_s", [7, 60, 1700, HOUR_S, 2 * HOUR_S, 6 * HOUR_S])
def test_make_tracks_resolves_moving_object_at_any_interval(order_name, interval_s):
    time_s = make_regular_times(interval_s)
    order = make_row_order(order_name, time_s)

    resolved_s = resolve_times(1, time_s, SPEED_MPS * time_s, order=order)

    assert resolved_s.tolist() == time_s.tolist()


@pytest.mark.parametrize("order_name", ROW_ORDERS)
@pytest.mark.parametrize("seed", range(3))
def test_make_tracks_resolves_interleaved_objects_with_irregular_motion(order_name, seed):
    random = np.random.default_rng(seed)
    step_s = random.integers(5, 120, (20, 300))
    time_s = (step_s.cumsum(axis=1) - 2.5 * HOUR_S).ravel()
    heading_rad = random.normal(0, 0.2, step_s.shape).cumsum(axis=1)
    step_m = step_s * random.uniform(2, 20, (20, 1))
    east_m = (step_m * np.cos(heading_rad)).cumsum(axis=1).ravel()
    north_m = (step_m * np.sin(heading_rad)).cumsum(axis=1).ravel()
    object_ids = np.repeat(np.arange(20), 300)
    order = make_row_order(order_name, time_s)

    resolved_s = resolve_times(object_ids, time_s, east_m, north_m, order)

    assert resolved_s.tolist() == time_s.tolist()


@pytest.mark.parametrize("order_name", ROW_ORDERS)
@pytest.mark.parametrize("interval_s", [7, 60, 1700, HOUR_S, 2 * HOUR_S])
def test_make_tracks_keeps_every_time_of_stationary_object(order_name, interval_s):
    time_s = make_regular_times(interval_s)
    east_m, north_m = np.random.default_rng(1).normal(0, 3, (2, len(time_s)))

    resolved_s = resolve_times(1, time_s, east_m, north_m, make_row_order(order_name, time_s))

    assert sorted(resolved_s) == time_s.tolist()


@pytest.mark.parametrize("noise_m", [3, 60])
def test_make_tracks_keeps_shuffled_irregular_fixes_of_stationary_object(noise_m):
    random = np.random.default_rng(2)
    time_s = random.integers(20, 100, 300).cumsum() - 2.5 * HOUR_S
    east_m, north_m = random.normal(0, noise_m, (2, 300))

    resolved_s = resolve_times(1, time_s, east_m, north_m, make_row_order("shuffled", time_s))

    assert np.isfinite(resolved_s).all()
    assert np.diff(np.sort(resolved_s)).max() < 600


@pytest.mark.parametrize(
    ("start_s", "end_s"), [(-9000, -1200), (-9000, 1200), (-1200, 9000), (1200, 9000), (-900, 900)]
)
@pytest.mark.parametrize("order_name", ROW_ORDERS)
def test_make_tracks_resolves_track_that_starts_or_ends_in_repeated_hour(
    start_s, end_s, order_name
):
    time_s = np.arange(start_s, end_s, 60)
    order = make_row_order(order_name, time_s)

    resolved_s = resolve_times(1, time_s, SPEED_MPS * time_s, order=order)

    assert resolved_s.tolist() == time_s.tolist()


def test_make_tracks_resolves_shuffled_fixes_around_outlier_and_gap():
    time_s = np.arange(-9000, 9000, 60)
    time_s = time_s[(time_s < -1500) | (time_s > 900)]
    is_outlier = time_s == -3000
    east_m = np.where(is_outlier, 4e6, SPEED_MPS * time_s)

    resolved_s = resolve_times(1, time_s, east_m, order=make_row_order("shuffled", time_s))

    assert resolved_s[~is_outlier].tolist() == time_s[~is_outlier].tolist()


@pytest.mark.parametrize("gap_start_s", [-3000, -1200, 0, 1200])
@pytest.mark.parametrize("gap_s", [900, 2500, 86_400])
def test_make_tracks_resolves_shuffled_fixes_when_object_stops_during_gap(gap_start_s, gap_s):
    moving_s = np.arange(-9000, 9000, 60)
    time_s = moving_s + gap_s * (moving_s > gap_start_s)
    order = make_row_order("shuffled", time_s)

    resolved_s = resolve_times(1, time_s, SPEED_MPS * moving_s, order=order)

    assert resolved_s.tolist() == time_s.tolist()


def test_make_tracks_distinguishes_delayed_row_from_clock_reset():
    time_s = np.arange(-9000, -600, 60)
    order = np.arange(len(time_s))
    order[-20:-14] = np.roll(order[-20:-14], -1)

    resolved_s = resolve_times(1, time_s, SPEED_MPS * time_s, order=order)

    assert resolved_s.tolist() == time_s.tolist()


@pytest.mark.parametrize("single_fix_s", [-1000, 1000])
def test_make_tracks_resolves_single_fix_when_file_is_chronological(single_fix_s):
    object_ids, time_s = make_fixes_with_single_fix_object(single_fix_s)
    order = make_row_order("chronological", time_s)

    resolved_s = resolve_times(object_ids, time_s, SPEED_MPS * time_s, order=order)

    assert resolved_s.tolist() == time_s.tolist()


@pytest.mark.parametrize("single_fix_s", [-1000, 1000])
def test_make_tracks_skips_only_single_fix_when_file_is_shuffled(single_fix_s):
    object_ids, time_s = make_fixes_with_single_fix_object(single_fix_s)
    order = make_row_order("shuffled", time_s)

    resolved_s = resolve_times(object_ids, time_s, SPEED_MPS * time_s, order=order)

    assert resolved_s[:-1].tolist() == time_s[:-1].tolist()
    assert np.isnan(resolved_s[-1])


def test_make_tracks_skips_track_that_fits_either_occurrence():
    time_s = np.append(np.arange(600, 1800, 60), 9000)
    object_ids = np.append(np.ones(20, dtype=int), 2)

    resolved_s = resolve_times(object_ids, time_s, SPEED_MPS * time_s)

    assert np.isnan(resolved_s).tolist() == [True] * 20 + [False]


def test_make_tracks_resolves_trip_within_repeated_hour_from_other_trips():
    time_s = np.arange(-9000, 9000, 60)
    order = make_row_order("shuffled", time_s)

    resolved_s = resolve_times(1, time_s, SPEED_MPS * time_s, order=order, trips=time_s // 900)

    assert resolved_s.tolist() == time_s.tolist()


def test_make_tracks_resolves_half_hour_transitions_in_several_years():
    transition_times = [
        datetime(*date, 15, tzinfo=UTC).timestamp() for date in ((2023, 4, 1), (2024, 4, 6))
    ]
    offset_s = np.arange(-9000, 9000, 60)
    time_s = np.concatenate([time - TRANSITION_TIME + offset_s for time in transition_times])
    east_m = np.tile(SPEED_MPS * offset_s, 2)
    order = make_row_order("shuffled", time_s)

    resolved_s = resolve_times(1, time_s, east_m, order=order, zone_name="Australia/Lord_Howe")

    assert resolved_s.tolist() == time_s.tolist()
