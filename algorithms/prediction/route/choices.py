"""`RouteChoices`: the settings of route prediction, and the derivation of their defaults.

The forecast horizon is how far ahead a position is predicted. A continuation is the rest of a past
trip that began like the current one. `Continuity` holds the longest time and the highest speed
between two fixes that may be interpolated across. A `FloatOrPerObject` setting is one number, or a
separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...data.per_object import FloatOrPerObject
from ...data.settings import Settings, declare_count, declare_duration, declare_number
from ...data.tracks import Tracks
from ...sampling.rounding import compute_median_interval_s, round_to_nice_durations
from ...segmentation.continuity import Continuity
from ...segmentation.h3_resolution import derive_h3_resolution
from .forecast import RouteSettings

_HORIZONS_PER_TRIP = 3
"""The default horizon is the median trip duration divided by this."""
_MIN_HORIZON_INTERVALS = 2
"""The lower bound of the default horizon, in sampling intervals."""


@dataclass(frozen=True)
class RouteChoices(Settings):
    """The settings of route prediction. A value of None is derived from the training data.

    Parameters
    ----------
    horizon : float or timedelta, optional
        The forecast horizon in seconds. By default it is about a third of the median trip duration.
    resolution : int, optional
        The H3 resolution of the cells, from 0 to 15. By default a typical trip crosses about 25
        cells.
    max_gap : float or timedelta, optional
        The longest time in seconds between consecutive fixes of one trip. By default the
        observation model decides for each object and gap.
    min_count : int, default 1
        For `ps-tree`: the minimum number of past trips that support a continuation.
    min_share : float, default 0
        For `ps-tree`: the minimum fraction of past trips that support a continuation.

    Examples
    --------
    >>> RouteChoices(horizon=600).horizon
    600.0
    """

    horizon: float | None = declare_duration()
    resolution: int | None = declare_count(min_value=0, max_value=15)
    max_gap: FloatOrPerObject | None = declare_duration()
    min_count: int = declare_count(1)
    min_share: float = declare_number(0, max_value=1)

    def resolve_defaults(self, history: Tracks, trips: Tracks) -> RouteSettings:
        """Return complete settings, deriving unset values from the tracks `history` and its `trips`.

        If `trips` is empty, the tracks of `history` are treated as trips.
        """
        continuity = Continuity.derive(history, self.max_gap)
        trips = trips if len(trips) else history
        resolution = self.resolution
        if resolution is None:
            resolution = derive_h3_resolution(trips, continuity.bridged(trips))
        horizon_s = self.horizon or derive_horizon(trips)
        return RouteSettings(horizon_s, resolution, continuity, self.min_count, self.min_share)


def derive_horizon(trips: Tracks) -> float:
    """Return the default forecast horizon for `trips`, in seconds.

    It is a third of the median trip duration, but at least two sampling intervals, and is rounded.
    """
    median_duration_s = float(np.median(trips.duration_s)) if len(trips) else 0.0
    horizon_s = max(
        median_duration_s / _HORIZONS_PER_TRIP,
        _MIN_HORIZON_INTERVALS * compute_median_interval_s(trips),
    )
    return float(round_to_nice_durations(np.array(horizon_s)))
