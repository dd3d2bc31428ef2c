"""Deriving default settings for each object from its own fixes.

One dataset may hold animals that are logged every second and others that report every four hours,
so no single gap limit, stay radius or speed limit suits all objects.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.read_only import make_read_only
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.blocks import map_object_blocks
from ..data.formatting import KMH_PER_MPS
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.tracks import Tracks, cache_on_tracks
from ..geometry.geodesy import is_on_earth
from ..timestamps.time_zones import DAY_S
from .object_statistics import (
    SamplingStatistics,
    compute_sampling_statistics,
    estimate_noise_m,
    get_motion_statistics,
)
from .rounding import round_to_nice_durations, round_to_two_significant_digits
from .stay_scales import (
    MIN_STAY_RADIUS_M,
    StayScales,
    compute_noise_crossing_durations_s,
    estimate_drift_m,
    estimate_stay_scales,
    sample_displacement_starts,
)

# Objects with few fixes
FALLBACK_SETTING_NAMES = frozenset(ObjectSetting) - {ObjectSetting.MAX_SPEED}
"""The settings that an object with too few fixes takes from its fallback object."""
_MIN_STEP_COUNT = 10
"""An object with fewer steps takes its defaults from the one with the nearest sampling interval."""
_MIN_PERIODIC_STEP_COUNT = 3
"""The number of steps that is enough if the object's sampling is periodic."""
_MAX_PERIODIC_QUARTILE_RATIO = 1.4
"""The largest quartile ratio of the intervals at which sampling counts as periodic."""

# Maximum gap
_GAP_MEDIAN_INTERVALS = 10
"""A gap is longer than this many median sampling intervals, because a few missed fixes are normal."""
_GAP_MAX_TYPICAL_INTERVALS = 3
"""A gap is also longer than this multiple of the longest typical interval."""
_MIN_GAP_S = 600
"""The lower limit of the maximum gap: linear interpolation is still accurate over ten minutes."""

# Minimum stay duration
_STAY_INTERVALS = 3
"""A stay lasts this many sampling intervals, because two fixes may coincide by chance."""
_MIN_STAY_DURATION_S = 300
"""A shorter stop may be a traffic light."""

# Maximum gap within a stay. It is a day for an object that is not sampled densely.
_MAX_DENSE_INTERVAL_S = 900
"""An object that is sampled this often would have been seen leaving."""
_MAX_DENSE_STAY_GAP_S = 7 * DAY_S
"""The limit for such an object, whose device may be off over a weekend or a holiday."""


# Zone margin
_ZONE_MARGIN_SIGMAS = 5
"""The margin of a zone, in standard deviations. Few of a day's fixes are displaced this far."""

# Speed limit
SPEED_LIMIT_FACTOR = 3
"""An object's speed limit as a multiple of its top speed."""
SPEED_LIMIT_RANGE_MPS = (50 / KMH_PER_MPS, 4000 / KMH_PER_MPS)
"""The bounds of a derived speed limit on the Earth."""
MAX_LAND_TRANSPORT_SPEED_MPS = 200 / KMH_PER_MPS
"""Any object may have travelled by car or train while it was not observed."""


@dataclass(frozen=True)
class ObjectDefaults:
    """The default settings of each object, derived on access. Arrays have shape (n_objects,)."""

    tracks: Tracks
    """The tracks from which the defaults are derived."""
    fallback_object_index: IndexArray
    """The object whose statistics each object uses: itself, if it has enough fixes."""
    has_enough_fixes: BoolArray
    """Whether each object has enough fixes to derive its own defaults."""

    def get_values(self, setting: ObjectSetting) -> FloatArray:
        """Return each object's value of `setting`, from `tracks.dataset_defaults` if it is set."""
        if self.tracks.dataset_defaults is not None:
            return self.tracks.dataset_defaults.values[setting]
        return self._derive_values(setting)

    @property
    def interval_s(self) -> FloatArray:
        """The median sampling interval."""
        return self.get_values(ObjectSetting.INTERVAL)

    @property
    def max_typical_interval_s(self) -> FloatArray:
        """The longest sampling interval that occurs regularly."""
        return self.get_values(ObjectSetting.MAX_TYPICAL_INTERVAL)

    @property
    def median_step_s(self) -> FloatArray:
        """The median time between fixes, also for fixes that come in bursts."""
        return self.get_values(ObjectSetting.MEDIAN_STEP)

    @property
    def noise_m(self) -> FloatArray:
        """The standard deviation of the position error along one axis."""
        return self.get_values(ObjectSetting.NOISE)

    @property
    def max_gap_s(self) -> FloatArray:
        """The longest time between two fixes that is interpolated across."""
        return self.get_values(ObjectSetting.MAX_GAP)

    @property
    def min_stay_duration_s(self) -> FloatArray:
        """The minimum duration of a stay."""
        return self.get_values(ObjectSetting.STAY_DURATION)

    @property
    def max_stay_gap_s(self) -> FloatArray:
        """The longest time without fixes that a stay may contain."""
        return self.get_values(ObjectSetting.MAX_STAY_GAP)

    @property
    def stay_radius_m(self) -> FloatArray:
        """The radius within which an object counts as stationary."""
        return self.get_values(ObjectSetting.STAY_RADIUS)

    @property
    def max_speed_mps(self) -> FloatArray:
        """The speed above which a step is impossible."""
        return self.get_values(ObjectSetting.MAX_SPEED)

    def _derive_values(self, setting: ObjectSetting) -> FloatArray:
        """Compute each object's value of `setting` from `tracks`."""
        sampling = compute_sampling_statistics(self.tracks)
        match setting:
            case ObjectSetting.INTERVAL:
                return sampling.interval_s[self.fallback_object_index]
            case ObjectSetting.MAX_TYPICAL_INTERVAL:
                return sampling.max_typical_interval_s[self.fallback_object_index]
            case ObjectSetting.MEDIAN_STEP:
                return sampling.median_step_s[self.fallback_object_index]
            case ObjectSetting.NOISE:
                return estimate_noise_m(self.tracks)[self.fallback_object_index]
            case ObjectSetting.MAX_GAP:
                max_gap_s = np.maximum(
                    _GAP_MEDIAN_INTERVALS * sampling.interval_s,
                    _GAP_MAX_TYPICAL_INTERVALS * sampling.max_typical_interval_s,
                )
                max_gap_s = round_to_nice_durations(np.maximum(max_gap_s, _MIN_GAP_S))
                return max_gap_s[self.fallback_object_index]
            case ObjectSetting.STAY_DURATION:
                return _compute_stay_scales(self.tracks, None).min_duration_s
            case ObjectSetting.MAX_STAY_GAP:
                is_dense = ~sampling.is_irregular & (sampling.interval_s <= _MAX_DENSE_INTERVAL_S)
                max_stay_gap_s = np.where(is_dense, _MAX_DENSE_STAY_GAP_S, DAY_S)
                return np.maximum(
                    self.min_stay_duration_s, max_stay_gap_s[self.fallback_object_index]
                )
            case ObjectSetting.STAY_RADIUS:
                return _compute_stay_scales(self.tracks, None).radius_m
            case ObjectSetting.MAX_SPEED:
                return _compute_speed_limits_mps(self.tracks)


class FallbackObjects(NamedTuple):
    """The source of each object's defaults. Arrays have shape (n_objects,)."""

    object_index: IndexArray
    """The object whose statistics each object uses."""
    has_enough_fixes: BoolArray
    """Whether each object has enough fixes to use its own statistics."""


def choose_fallback_objects(sampling: SamplingStatistics) -> FallbackObjects:
    """Choose the object from which each object takes its defaults.

    An object with too few fixes uses the object with enough fixes whose sampling interval is
    nearest on a log scale. If no object has enough fixes, each uses itself.
    """
    is_periodic = (sampling.n_steps >= _MIN_PERIODIC_STEP_COUNT) & (
        sampling.interval_quartile_ratio <= _MAX_PERIODIC_QUARTILE_RATIO
    )
    has_enough_fixes = (sampling.n_steps >= _MIN_STEP_COUNT) | is_periodic
    object_index = np.arange(len(sampling.n_steps))
    if has_enough_fixes.any():
        interval_s = sampling.interval_s
        interval_order = np.argsort(interval_s[has_enough_fixes], kind="stable")
        candidate_index = object_index[has_enough_fixes][interval_order]
        bin_edges_s = np.sqrt(interval_s[candidate_index[1:]] * interval_s[candidate_index[:-1]])
        nearest_index = candidate_index[bin_edges_s.searchsorted(interval_s)]
        object_index = np.where(has_enough_fixes, object_index, nearest_index)
    return FallbackObjects(object_index, has_enough_fixes)


@cache_on_tracks
def _get_fallback_objects(tracks: Tracks) -> FallbackObjects:
    """Return the cached result of `choose_fallback_objects` for `tracks`."""
    return choose_fallback_objects(compute_sampling_statistics(tracks))


def get_object_defaults(tracks: Tracks) -> ObjectDefaults:
    """Return the default settings of each object in `tracks`."""
    fallback_object_index, has_enough_fixes = _get_fallback_objects(tracks)
    if tracks.dataset_defaults is not None:
        has_enough_fixes = tracks.dataset_defaults.has_enough_fixes
    return ObjectDefaults(tracks, fallback_object_index, has_enough_fixes)


def derive_per_object_value(tracks: Tracks, setting: ObjectSetting) -> PerObjectValue:
    """Return the default of `setting` for each object in `tracks`."""
    medians_of_empty_tracks = {
        ObjectSetting.MAX_GAP: _MIN_GAP_S,
        ObjectSetting.STAY_DURATION: _MIN_STAY_DURATION_S,
        ObjectSetting.STAY_RADIUS: MIN_STAY_RADIUS_M,
        ObjectSetting.MAX_SPEED: np.inf,
    }
    values = make_read_only(get_object_defaults(tracks).get_values(setting))
    return PerObjectValue.from_values(
        setting, tracks.unique_object_ids, values, medians_of_empty_tracks.get(setting, DAY_S)
    )


def derive_stay_radius_m(tracks: Tracks, stay_duration_s: FloatOrPerObject) -> PerObjectValue:
    """Return each object's default stay radius for the minimum stay duration `stay_duration_s`.

    A `PerObjectValue` is assumed to hold the default durations.
    """
    if isinstance(stay_duration_s, PerObjectValue):
        return derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS)
    return PerObjectValue.from_values(
        ObjectSetting.STAY_RADIUS,
        tracks.unique_object_ids,
        _compute_stay_scales(tracks, stay_duration_s).radius_m,
        MIN_STAY_RADIUS_M,
    )


def derive_zone_margin_m(tracks: Tracks) -> PerObjectValue:
    """Return the distance by which noise and drift can displace each object while it is at rest."""
    defaults = get_object_defaults(tracks)
    error_m = defaults.noise_m
    if is_on_earth(tracks.space):
        fix_index = sample_displacement_starts(tracks, defaults.max_gap_s)
        error_m = np.maximum(
            error_m, estimate_drift_m(tracks, fix_index, _compute_base_durations_s(defaults))
        )
    margin_m = np.round(_ZONE_MARGIN_SIGMAS * error_m, 1)
    return PerObjectValue.from_values(ObjectSetting.NOISE, tracks.unique_object_ids, margin_m, 0)


def broadcast_to_tracks(value: FloatOrPerObject, tracks: Tracks) -> FloatArray:
    """Return the setting `value` for each track, as an array of shape (n_tracks,).

    An object that a `PerObjectValue` does not list gets its derived default if it has enough fixes
    or `value` is empty, and otherwise the median of `value`.
    """
    if not isinstance(value, PerObjectValue):
        return np.full(len(tracks), value, dtype=float)
    values = value.lookup_values(tracks.unique_object_ids)
    if np.isnan(values).any():
        defaults = get_object_defaults(tracks)
        default_values = np.where(
            defaults.has_enough_fixes | (not len(value.values)),
            defaults.get_values(value.setting_name),
            float(value),
        )
        values = np.where(np.isnan(values), default_values, values)
    return values[tracks.object_index]


def broadcast_to_fixes(value: FloatOrPerObject, tracks: Tracks) -> FloatArray | float:
    """Return the setting `value` for each fix, or one float if it is the same for all tracks."""
    return tracks.broadcast_to_fixes(broadcast_to_tracks(value, tracks))


def _compute_base_durations_s(defaults: ObjectDefaults) -> FloatArray:
    """Return the shortest stay that each object's sampling interval and position noise can show."""
    duration_s = np.maximum(_STAY_INTERVALS * defaults.interval_s, _MIN_STAY_DURATION_S)
    crossing_s = compute_noise_crossing_durations_s(defaults.tracks)
    return round_to_nice_durations(
        np.maximum(duration_s, crossing_s[defaults.fallback_object_index])
    )


@cache_on_tracks
def _compute_stay_scales(tracks: Tracks, stay_duration_s: float | None) -> StayScales:
    """Return each object's stay thresholds, starting from `stay_duration_s` if it is not None."""
    defaults = get_object_defaults(tracks)
    durations_s = (
        _compute_base_durations_s(defaults)
        if stay_duration_s is None
        else np.full(len(tracks.unique_object_ids), stay_duration_s)
    )
    max_step_s = np.maximum(defaults.max_gap_s, durations_s)
    first_scales, *other_scales = map_object_blocks(
        tracks,
        lambda block: estimate_stay_scales(
            block.tracks, durations_s[block.object_slice], max_step_s[block.object_slice]
        ),
    )
    scales = first_scales.concatenate_rows(*other_scales).select_rows(
        defaults.fallback_object_index
    )
    return StayScales(make_read_only(scales.radius_m), make_read_only(scales.min_duration_s))


def _compute_speed_limits_mps(tracks: Tracks) -> FloatArray:
    """Return `SPEED_LIMIT_FACTOR` times each object's top speed, plus the speed that noise explains.

    The limit is rounded in km/h. It is infinite for an object on a plane that never moves.
    """
    motion = get_motion_statistics(tracks)
    sampling = compute_sampling_statistics(tracks)
    limit_mps = (
        SPEED_LIMIT_FACTOR * motion.top_speed_mps + motion.noise_tolerance_m / sampling.interval_s
    )
    if is_on_earth(tracks.space):
        min_limit_mps = np.where(
            sampling.is_irregular, MAX_LAND_TRANSPORT_SPEED_MPS, SPEED_LIMIT_RANGE_MPS[0]
        )
        limit_mps = np.clip(limit_mps, min_limit_mps, SPEED_LIMIT_RANGE_MPS[1])
    limit_kmh = KMH_PER_MPS * np.where(limit_mps > 0, limit_mps, np.inf)
    return round_to_two_significant_digits(limit_kmh) / KMH_PER_MPS
