"""Rounding derived defaults, so that they are readable and a change of CRS does not alter them.

The module also holds the median sampling interval of a whole dataset.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import subsample_indices
from ..arrays.types import FloatArray
from ..data.tracks import Tracks, cache_on_tracks

_MAX_SAMPLED_STEPS = 50_000
"""The size of the sample from which the median sampling interval is estimated."""
_FALLBACK_INTERVAL_S = 60.0
"""The median sampling interval of tracks that have no steps."""
_NICE_MANTISSAS = np.array([1, 1.5, 2, 3, 4, 5, 6, 8, 10])
_NICE_DURATIONS_MIN = np.array(
    [1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 120, 180, 240, 360, 480, 720, 1440]
)
_NICE_DURATIONS_S = np.concatenate(
    [
        np.outer(10.0 ** np.arange(-3, 2), _NICE_MANTISSAS[:-1]).ravel()[:-2],  # 1 ms to 50 s
        60 * _NICE_DURATIONS_MIN,  # 1 minute to 1 day
        86_400 * np.outer(10 ** np.arange(4), _NICE_MANTISSAS[1:]).ravel(),  # 1.5 to 10,000 days
    ]
)
"""The possible results of `round_to_nice_durations`, in ascending order."""


def round_to_nice_number(value: float) -> float:
    """Round `value`, on a log scale, to 1, 1.5, 2, 3, 4, 5, 6 or 8 times a power of ten.

    >>> round_to_nice_number(370.0)
    400.0
    """
    candidates = _NICE_MANTISSAS * 10 ** np.floor(np.log10(value))
    return float(candidates[np.argmin(np.abs(np.log(candidates / value)))])


def round_to_nice_durations(durations_s: FloatArray) -> FloatArray:
    """Round `durations_s`, on a log scale, to round numbers of seconds, minutes, hours or days.

    >>> round_to_nice_durations(np.array([7.2, 640, 4e5])).tolist()
    [8.0, 600.0, 432000.0]
    """
    bin_edges_s = np.sqrt(_NICE_DURATIONS_S[1:] * _NICE_DURATIONS_S[:-1])
    return _NICE_DURATIONS_S[bin_edges_s.searchsorted(durations_s)]


def round_to_two_significant_digits(values: FloatArray) -> FloatArray:
    """Round non-negative `values` to two significant digits.

    This is fine enough that adding or removing a few fixes never changes a default by much.

    >>> round_to_two_significant_digits(np.array([0, 0.1234, 377])).tolist()
    [0.0, 0.12, 380.0]
    """
    exponents = np.floor(np.log10(np.where((values > 0) & np.isfinite(values), values, 1)))
    precision = 10 ** (exponents - 1)
    return np.round(np.round(values / precision) * precision, 9)


@cache_on_tracks
def compute_median_interval_s(tracks: Tracks) -> float:
    """Return the median time between consecutive fixes, over all objects."""
    step_s = tracks.step_s[np.isfinite(tracks.step_s)]
    if not len(step_s):
        return _FALLBACK_INTERVAL_S
    return float(np.median(step_s[subsample_indices(len(step_s), _MAX_SAMPLED_STEPS)]))
