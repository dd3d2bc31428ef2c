"""The factor on the error radius of a forecast that is made during a gap.

The error radius is the distance from the predicted position that contains the true position in 80% of
cases. It is learned from continuous tracks, but objects may be less predictable while they are not
received. The lead time is the time from a track's last fix to its predicted position. An object's
timeout is the age of its last fix beyond which it gets no forecast. The lookback period is the past
that a prediction may read: `LOOKBACK_HORIZONS` horizons before the last fix.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...arrays.operations import subsample_indices
from ...arrays.types import FloatArray
from ...data.per_object import FloatOrPerObject
from ...data.tracks import Tracks
from ...sampling.defaults import broadcast_to_tracks
from ...sampling.observation import find_steps_longer_than
from .cursors import select_lookback_tracks
from .error_radius import TARGET_RADIUS_COVERAGE
from .forecast import RouteForecast

FULL_FACTOR_HORIZONS = 2
"""The lead time, in forecast horizons, from which the whole factor applies."""
_MIN_GAP_COUNT = 30
"""With fewer gaps, the quantile of their errors is too uncertain, and the factor is 1."""
_MAX_GAP_COUNT = 250
"""The maximum number of gaps across which forecasts are tested."""


def fit_gap_radius_factor(
    tracks: Tracks,
    horizon_s: float,
    timeout_s: FloatOrPerObject,
    compute_forecast: Callable[[Tracks, FloatArray], RouteForecast],
) -> float:
    """Return the factor, at least 1, that makes the radius hold the fixes after past gaps.

    The gaps are the steps of `tracks` between `FULL_FACTOR_HORIZONS` horizons and `timeout_s` long.
    `compute_forecast` takes tracks and the lead time of each.
    """
    fix_index = find_steps_longer_than(
        tracks, np.full(len(tracks), FULL_FACTOR_HORIZONS * horizon_s)
    )
    max_step_s = broadcast_to_tracks(timeout_s, tracks)[tracks.find_track_index(fix_index)]
    fix_index = fix_index[tracks.step_s[fix_index] <= max_step_s]
    if len(fix_index) < _MIN_GAP_COUNT:
        return 1.0
    fix_index = fix_index[subsample_indices(len(fix_index), _MAX_GAP_COUNT)]
    forecast = compute_forecast(
        select_lookback_tracks(tracks, fix_index, horizon_s), tracks.step_s[fix_index]
    )
    error_m = tracks.space.distance(forecast.position, tracks.compute_points(fix_index + 1))
    return max(float(np.quantile(error_m / forecast.radius_m, TARGET_RADIUS_COVERAGE)), 1.0)
