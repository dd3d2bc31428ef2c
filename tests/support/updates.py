"""Tracks and assertions for tests that compare a series of updates with a single run on all fixes.

An update adds new fixes to an earlier result. A part is the subset of the fixes that one update adds.
"""

from dataclasses import fields

import numpy as np
import pytest
from hypothesis import strategies as st

from support.tracks import make_planar_tracks, make_random_walk_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S

SAMPLING_INTERVAL_S = 300
PARTITION_KEY_STRATEGY = st.sampled_from(["time", "object", "row"])
"""The values of `partition_key` for `make_overlapping_parts`."""
PARALLEL_TRACKS = make_planar_tracks(
    make_waypoint_rows(0, 0, [(0, 0), (5 * DAY_S, 0)], 1, SAMPLING_INTERVAL_S)
    + make_waypoint_rows(1, 0, [(0, 40), (5 * DAY_S, 40)], 1, SAMPLING_INTERVAL_S)
)
"""Two objects that move at 1 m/s, 40 m apart, for five days from 1970-01-01."""
_UNCOMPARED_FIELDS = ("ledger", "fix_store", "change", "recent_positions")


def slice_parallel_tracks(start_day, stop_day, margin_s=0):
    """Return the fixes of `PARALLEL_TRACKS` from `start_day` to `stop_day`, plus `margin_s` at each end."""
    time = PARALLEL_TRACKS.time
    return PARALLEL_TRACKS.filter_fixes(
        (time >= start_day * DAY_S - margin_s) & (time < stop_day * DAY_S + margin_s)
    )


def make_multiday_random_tracks(seed):
    """Return four random walks whose times are stretched to span several days."""
    tracks = make_random_walk_tracks(seed, 4, 80)
    return tracks.replace_columns(time=tracks.time[0] + 40 * (tracks.time - tracks.time[0]))


def make_overlapping_parts(tracks, partition_key, seed):
    """Return four parts that partition `tracks` and a fifth that repeats some fixes, in random order."""
    generator = np.random.default_rng(seed)
    keys = {"time": tracks.time, "object": tracks.track, "row": generator.random(tracks.n_fixes)}
    key = keys[partition_key]
    part_index = np.searchsorted(np.sort(generator.choice(key, 3)), key)
    masks = [part_index == part for part in range(4)]
    masks.append(np.isin(part_index, generator.choice(4, 2)))
    return [tracks.filter_fixes(masks[index]) for index in generator.permutation(5)]


def make_parts_with_edge_outliers(seed):
    """Return ten time ranges of a fleet's tracks in random order, and the whole tracks.

    About half of the fixes at which an object's part starts are displaced by 0.5° of latitude.
    """
    fleet = tm.simulate("fleet", 4).tracks
    generator = np.random.default_rng(seed)
    part_index = np.searchsorted(np.sort(generator.choice(fleet.time, 9)), fleet.time)
    is_part_start = np.diff(part_index, prepend=0) != 0
    y = fleet.y + 0.5 * is_part_start * generator.integers(2, size=fleet.n_fixes)
    columns = (fleet.track, fleet.time, fleet.x, y)
    parts = [
        tm.make_tracks(*(column[part_index == part] for column in columns))
        for part in generator.permutation(10)
    ]
    return parts, tm.make_tracks(*columns)


def make_regular_tracks(start_day, stop_day, object_ids=(1, 2), get_x=None):
    """Return tracks that are 10 m apart in y, with a fix every `SAMPLING_INTERVAL_S`.

    `get_x(object_id, time)` returns the x coordinate, or None for no fix. By default x is 0.
    """
    times = range(round(start_day * DAY_S), round(stop_day * DAY_S), SAMPLING_INTERVAL_S)
    rows = [
        (object_id, time, get_x(object_id, time) if get_x else 0, 10 * object_index)
        for object_index, object_id in enumerate(object_ids)
        for time in times
    ]
    return make_planar_tracks([row for row in rows if row[2] is not None])


def assert_fields_equal(actual, expected):
    """Assert that two results have equal fields, except those that depend on the order of updates."""
    for field in fields(expected):
        if field.name in _UNCOMPARED_FIELDS:
            continue
        actual_value = getattr(actual, field.name)
        expected_value = getattr(expected, field.name)
        if isinstance(actual_value, np.ndarray):
            actual_value = actual_value.ravel().tolist()
            expected_value = pytest.approx(expected_value.ravel().tolist(), nan_ok=True)
        assert actual_value == expected_value, field.name
