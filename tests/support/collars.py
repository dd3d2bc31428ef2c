"""Rows of (object id, time, x, y) for animals with sparse fixes, and for ships that stop reporting."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

MINUTES_PER_DAY = 1440


def simulate_path(seed, n_days=20, range_m=1500):
    """Return the position at each minute of an animal that roams a home range around the origin.

    `range_m` is the standard deviation along each axis. The correlation time is 12 hours.
    """
    decay = np.exp(-1 / 720)
    innovations = np.random.default_rng(seed).normal(0, range_m, (n_days * MINUTES_PER_DAY, 2))
    innovations[1:] *= np.sqrt(1 - decay**2)
    return gaussian_filter1d(lfilter([1], [1, -decay], innovations, axis=0), 20, axis=0)


def make_collar_rows(object_id, path, offset_s=0, interval_s=7200, start_time=0):
    """Return a fix on `path` every `interval_s`, from `offset_s` on. `path` begins at `start_time`."""
    minutes = range(offset_s // 60, len(path), interval_s // 60)
    return [(object_id, start_time + 60 * minute, *path[minute]) for minute in minutes]


def make_moored_rows(object_id, y, gap_s):
    """Return a ship that arrives at (0, `y`), reports nothing for `gap_s`, and departs again.

    It is observed at rest for 30 minutes on each side of the gap, and under way for an hour.
    """
    elapsed_s = np.arange(0, 5401, 60)
    x = 5 * np.minimum(elapsed_s - 3600, 0)
    time = np.append(elapsed_s, 5400 + gap_s + elapsed_s)
    x = np.append(x, -x[::-1])
    return [(object_id, *fix) for fix in zip(time, x, y * (1 + np.abs(x) / 10), strict=True)]
