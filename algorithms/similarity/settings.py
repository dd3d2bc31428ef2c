"""`Comparison`: the settings that define the distance between two tracks.

The Hausdorff distance of two point sets is the largest distance from a point of either to the
nearest point of the other. The `declare_*` functions return dataclass fields that `Settings`
validates and converts; without an argument, a number defaults to None and a flag to False.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data import settings
from ..data.settings import Settings
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..sampling.rounding import compute_median_interval_s, round_to_nice_number

TARGET_STEPS_PER_TRIP = 100
"""The number of steps into which the default step divides a densely sampled trip."""
_STEP_COUNT_TOLERANCE = 1.2
"""The factor by which the median trip may exceed the target before the step is coarsened."""


@dataclass(frozen=True)
class Comparison(Settings):
    """Settings that define the distance between two tracks.

    The default is the spatio-temporal Hausdorff distance (STHD): both tracks are split into time
    windows from their starts, and the distance is the largest Hausdorff distance between
    corresponding windows.

    Parameters
    ----------
    step : float or timedelta, optional
        The time between interpolated samples, in seconds. By default the median sampling interval,
        or about a hundredth of the median trip duration if that is much longer.
    window_points : int, default 5
        The number of steps in a window. Longer windows tolerate larger differences in timing.
    by_route : bool, default False
        Split the tracks by fraction of their length instead of by time, so that speed is ignored.
    published : bool, default False
        Follow Jiang et al. (2021): compare the recorded fixes without interpolation, and only until
        the shorter track ends.
    use_z : bool, default False
        Include the heights of the fixes in the distance.
    by_path : bool, default False
        Use the path distance, which compares two tracks where they run side by side, regardless of
        where each starts and ends.
    either_way : bool, default False
        Ignore the direction of travel, so that a track and its reverse are identical.
    heading_m : float, optional
        For `by_path`: the distance in meters that equals a heading difference of one radian. By
        default it is derived from the tracks.

    Examples
    --------
    >>> Comparison(by_route=True).window_points
    5
    """

    step: float = settings.declare_duration(min_value=1e-6)
    window_points: int = settings.declare_count(5, max_value=1000)
    by_route: bool = settings.declare_flag()
    published: bool = settings.declare_flag()
    use_z: bool = settings.declare_flag()
    by_path: bool = settings.declare_flag()
    either_way: bool = settings.declare_flag()
    heading_m: float = settings.declare_number()

    @property
    def needs_time(self) -> bool:
        """Whether the distance depends on the timestamps of the fixes."""
        return not (self.by_route or self.by_path)

    def needs_time_for_metric(self, metric: str) -> bool:
        """Return whether `similar_tracks` needs timestamps with these settings and `metric`."""
        return metric == "mfhd" or (metric == "sthd" and self.needs_time)

    def resolve_defaults(self, trips: Tracks) -> Comparison:
        """Return a copy in which an unset `step` is derived from `trips`.

        Raise `TrackMinerError` if the comparison needs timestamps and `trips` has none.
        """
        if len(trips) and not trips.is_timed and self.needs_time:
            raise TrackMinerError(
                "The lines have no timestamps, so their speeds cannot be compared. Set `by_route` "
                "to compare only their routes."
            )
        return replace(self, step=self.step or derive_default_step(trips))


def derive_default_step(trips: Tracks) -> float:
    """Return the default `Comparison.step` for `trips`, in seconds.

    It is the median sampling interval, unless that divides the median trip into far more than
    `TARGET_STEPS_PER_TRIP` steps.
    """
    interval_s = compute_median_interval_s(trips)
    if not len(trips):
        return interval_s
    median_duration_s = float(np.median(trips.duration_s))
    if median_duration_s <= _STEP_COUNT_TOLERANCE * TARGET_STEPS_PER_TRIP * interval_s:
        return interval_s
    return round_to_nice_number(median_duration_s / TARGET_STEPS_PER_TRIP)
