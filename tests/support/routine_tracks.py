"""Fixes of objects with a known daily routine, as rows of object id, time, x and y."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from support.tracks import BASE_TIME
from trackminer.algorithms.timestamps.time_zones import DAY_S, SATURDAY

HOME = (0, 0)
WORK = (8000, 0)
PARK = (0, 5000)
COMMUTER_ZONE_NAME = "America/New_York"
"""Daylight saving time starts in this zone on 10 March 2024, the commuter's tenth day."""
_STATIONARY_INTERVAL_S = 1000


def make_commuter_rows(n_days, moving_interval_s):
    """Return the fixes of the object "a" on `n_days` days from 1 March 2024.

    From 09:00 to 18:00 local time it is at `WORK` on weekdays and at `PARK` on weekends. It travels for half
    an hour each way, with a fix every `moving_interval_s`, and is otherwise at `HOME`.
    """
    rows = []
    for day in range(n_days):
        midnight = datetime(2024, 3, 1, tzinfo=ZoneInfo(COMMUTER_ZONE_NAME)) + timedelta(days=day)
        destination = PARK if midnight.weekday() >= SATURDAY else WORK
        waypoint_times = [
            (midnight + timedelta(hours=hour)).timestamp() - BASE_TIME
            for hour in (0, 8.5, 9, 18, 18.5, 24)
        ]
        waypoint_x, waypoint_y = np.transpose([HOME, HOME, destination, destination, HOME, HOME])
        intervals_s = [_STATIONARY_INTERVAL_S, moving_interval_s] * 2 + [_STATIONARY_INTERVAL_S]
        segments = zip(waypoint_times[:-1], waypoint_times[1:], intervals_s, strict=True)
        time = np.concatenate([np.arange(start, stop, step) for start, stop, step in segments])
        x = np.interp(time, waypoint_times, waypoint_x)
        y = np.interp(time, waypoint_times, waypoint_y)
        rows += [("a", *row) for row in zip(time, x, y, strict=True)]
    return rows


def make_nightly_rows(positions, object_id="a"):
    """Return ten fixes after midnight on each day, all at that day's element of `positions`."""
    return [
        (object_id, day * DAY_S + 600 * fix_index, *position)
        for day, position in enumerate(positions)
        for fix_index in range(10)
    ]
