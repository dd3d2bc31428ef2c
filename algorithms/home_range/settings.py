"""The settings of `home_ranges`.

A range is the area in which one object spends a fraction of its time, and that fraction is its
level. The `declare_*` functions return dataclass fields that `Settings` validates and converts.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.labels import parse_label_list
from ..data.settings import (
    Settings,
    declare_choice,
    declare_distance,
    declare_duration,
    declare_flag,
    declare_number,
)
from ..errors import TrackMinerError

BROWNIAN_BRIDGE = "Brownian bridge"
KERNEL = "kernel"
CONVEX_POLYGON = "convex polygon"
AUTOCORRELATED_KERNEL = "autocorrelated kernel"
HOME_RANGE_METHODS = (BROWNIAN_BRIDGE, KERNEL, CONVEX_POLYGON, AUTOCORRELATED_KERNEL)
"""The values of `RangeSettings.method`."""
_MAX_LEVELS = 20
"""The limit on the number of `RangeSettings.levels`."""


@dataclass(frozen=True)
class RangeSettings(Settings):
    """The method and parameters of `home_ranges`.

    Parameters
    ----------
    method : {"Brownian bridge", "kernel", "convex polygon", "autocorrelated kernel"}
        The Brownian bridge movement model (Horne et al. 2007), kernel density estimation (Worton
        1989), the minimum convex polygon or, by default, autocorrelated kernel density estimation
        (Fleming et al. 2015).
    levels : sequence of float, or str, default (0.5, 0.95)
        The fractions of an object's time that its ranges contain. If all are above 1, they are
        percentages. In a text they are separated by commas. They are stored as sorted fractions.
    location_error : float, optional
        The standard deviation of a fix along one axis, in metres. By default it is the error that
        each fix reports, or else it is derived from its object's noise.
    motion_variance : float, optional
        For "Brownian bridge": Horne's sigma squared, in square metres per second. By default it is
        each object's maximum likelihood estimate.
    bandwidth : float, optional
        For "kernel": the standard deviation of the kernel, in metres. By default it is each
        object's reference bandwidth, and at least its location error.
    max_gap : float or timedelta, optional
        The longest time between two fixes that is interpolated, in seconds. By default it is
        derived for each object.
    use_all_fixes : bool, default False
        Whether to estimate one range from all fixes. By default distant excursions, migrations
        and a final stationary period that is far longer than any earlier rest are left out.

    Examples
    --------
    >>> RangeSettings(levels="95, 50").levels
    (0.5, 0.95)
    """

    method: str = declare_choice(HOME_RANGE_METHODS, AUTOCORRELATED_KERNEL)
    levels: Any = (0.5, 0.95)
    location_error: float | None = declare_distance()
    motion_variance: float | None = declare_number()
    bandwidth: float | None = declare_distance()
    max_gap: float | None = declare_duration()
    use_all_fixes: bool = declare_flag()

    def __post_init__(self) -> None:
        super().__post_init__()
        level_values = (
            parse_label_list(self.levels.replace("%", ""))
            if isinstance(self.levels, str)
            else self.levels
        )
        try:
            levels = np.unique(np.array(level_values, dtype=float))
        except (TypeError, ValueError):
            levels = np.zeros(0)
        levels = levels / 100 if (levels > 1).all() else levels
        if not 0 < len(levels) <= _MAX_LEVELS or not ((levels > 0) & (levels <= 1)).all():
            raise TrackMinerError(
                "`levels` is '{text}'. List 1 to {max_levels} positive levels, either all as "
                "fractions of the time, such as 0.5, 0.95, or all as percentages, such as 50, 95.",
                text=str(self.levels)[:200],
                max_levels=_MAX_LEVELS,
            )
        if levels[-1] == 1 and self.method != CONVEX_POLYGON:
            raise TrackMinerError(
                "`levels` includes 1 (100%), but only a convex polygon can contain all of an "
                "object's time. Use levels below 1, or set `method` to 'convex polygon'."
            )
        object.__setattr__(self, "levels", tuple(levels.tolist()))
