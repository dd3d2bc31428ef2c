"""`resample_tracks`: interpolation at regular times, smoothing and simplification.

`Tracks.row` is each fix's row in the input.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    find_run_offsets,
    find_unique_values,
)
from ..arrays.types import IndexArray
from ..cleaning.results import compute_motion_columns
from ..cleaning.smoothing import compute_smoothed_points
from ..data.clipping import interpolate_tracks
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import Table, TabularResult, to_datetime_column
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.shapes import POINT, Geometry
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value, get_object_defaults
from ..sampling.object_statistics import compute_relative_errors
from ..sampling.rounding import round_to_nice_durations, round_to_two_significant_digits
from ..segmentation.continuity import Continuity
from .simplification import mark_douglas_peucker_vertices

MAX_RESAMPLED_FIXES = 50_000_000
"""The limit on the number of fixes that interpolation at regular times may produce."""
_TOLERANCE_NOISE_FACTOR = 3
"""The default tolerance is at least this multiple of the object's position noise."""
_TOLERANCE_STAY_RADIUS_FRACTION = 0.25
"""The default tolerance is at least this fraction of the object's stay radius."""
_COLUMN_NOTES = {
    "speed_kmh": "the speed from the previous point",
    "heading": "the direction from the previous point, in degrees clockwise from north",
    "turn": "the change of heading at this point, in degrees; a right turn is positive",
}


@dataclass(frozen=True)
class ResamplingResult(TabularResult):
    """The result of `resample_tracks`, with the parameter values that it used."""

    continuous_tracks: Tracks
    """The resampled tracks, split at jumps and at the gaps in which the position is uncertain."""
    n_skipped_gaps: int
    """The number of those jumps and gaps, in which there are no new fixes."""
    interval_s: float | None
    """The time between the new fixes. None if the fixes have their original times."""
    tolerance_m: FloatOrPerObject | None
    """The tolerance of the method "simplify". None for the other methods."""
    noise_m: FloatOrPerObject | None
    """The standard deviation of the position noise. None unless it was passed or estimated."""

    @property
    def is_noiseless(self) -> bool:
        """Whether smoothing left most tracks unchanged, because their noise rounds to 0.00 m."""
        return (
            self.noise_m is not None
            and not round(float(self.noise_m), 2)
            and bool(len(self.continuous_tracks))
        )

    @property
    def tracks(self) -> Tracks:
        """The resampled fixes, with one track per object, or per trip if the input had trip ids."""
        sections = self.continuous_tracks
        track_keys = [sections.object_index]
        if sections.trip_ids is not None:
            track_keys.append(factorize(sections.trip_ids)[1])
        return sections.regroup_fixes(slice(None), sections.offsets[find_run_offsets(*track_keys)])

    @property
    def table(self) -> Table:
        """A point for each resampled fix, with its speed, heading and turn angle."""
        sections = self.continuous_tracks
        speed_kmh, heading_deg = itemgetter("speed_kmh", "heading")(
            compute_motion_columns(sections)
        )
        sections.clear_cache()
        turn_deg = np.roll(heading_deg, -1) - heading_deg
        columns = {
            **sections.get_id_columns(compute_group_index(sections.offsets)),
            "time": to_datetime_column(sections.time),
            "speed_kmh": speed_kmh,
            "heading": heading_deg,
            "turn": turn_deg - 360 * np.round(turn_deg / 360),
        }
        geometry = Geometry(POINT, sections.space, sections.x, sections.y, z=sections.z)
        # An interpolated fix has the complement of the previous fix's input row.
        input_row_index = np.maximum(sections.row, ~sections.row)
        return Table(columns, geometry, input_row_index, dict(_COLUMN_NOTES))


def resample_tracks(
    tracks: Tracks,
    method: str = Arguments.resampling,
    *,
    interval: float = DERIVED,
    tolerance: FloatOrPerObject = DERIVED,
    noise: FloatOrPerObject = DERIVED,
    max_gap: FloatOrPerObject = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> ResamplingResult:
    """Resample, smooth or simplify tracks. Missing heights are interpolated.

    Parameters
    ----------
    tracks : Tracks
        The tracks to process.
    method : {"regular", "smooth", "simplify"}, default "regular"
        "regular" interpolates linearly at regular times. "smooth" applies a Kalman smoother.
        "simplify" applies the Douglas-Peucker algorithm with time-synchronized distances.
    interval : float or timedelta, optional
        The time between the new fixes, in seconds. They fall on its multiples since 1970, so all
        objects have the same times. By default "regular" uses the typical sampling interval, and
        "smooth" keeps the original times. "simplify" ignores it.
    tolerance : float, optional
        For "simplify": the maximum position error at any time, including height, in meters. By
        default it is three times each object's noise or a quarter of its stay radius, whichever is
        greater.
    noise : float, optional
        For "smooth": the standard deviation of a position along one axis, in meters. By default it
        is estimated for each object. Fixes that have a reported error are weighted by it.
    max_gap : float or timedelta, optional
        The longest time between two fixes to interpolate across, in seconds. By default a long gap
        is interpolated if the position in it is certain to within the object's stay radius.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    ResamplingResult
        The new `tracks`, and the `table` of their fixes.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [10, 70, 130, 190], [0, 0.01, 0.02, 0.03], [9] * 4)
    >>> resample_tracks(tracks, interval=60).tracks.time.tolist()
    [60.0, 120.0, 180.0]
    >>> resample_tracks(tracks, "simplify").tracks.time.tolist()
    [10.0, 190.0]
    """
    method = validate_argument("resampling", method=method)
    interval = validate_argument(interval=interval)
    tolerance = validate_argument(tolerance=tolerance)
    noise = validate_argument(noise=noise)
    continuity = Continuity.derive(tracks, validate_argument(max_gap=max_gap))
    sections = continuity.split_at_discontinuities(tracks)
    if tracks.z is not None:
        sections = sections.with_metadata(z=tracks.fill_missing_heights_m())
    n_skipped_gaps = len(sections) - len(tracks)
    defaults = get_object_defaults(tracks)
    if method == "simplify":
        default_tolerance_m = round_to_two_significant_digits(
            np.maximum(
                _TOLERANCE_NOISE_FACTOR * defaults.noise_m,
                _TOLERANCE_STAY_RADIUS_FRACTION * defaults.stay_radius_m,
            )
        )
        tolerance = tolerance or PerObjectValue.from_values(
            ObjectSetting.STAY_RADIUS, tracks.unique_object_ids, default_tolerance_m
        )
        is_vertex = mark_douglas_peucker_vertices(
            sections, broadcast_to_tracks(tolerance, sections), progress
        )
        return ResamplingResult(
            sections.filter_fixes(is_vertex),
            n_skipped_gaps,
            interval_s=None,
            tolerance_m=tolerance,
            noise_m=None,
        )
    if method == "smooth":
        if interval:
            _find_interval_multiples(sections, interval)  # Enforce the limit before the slow step.
        noise = noise or derive_per_object_value(tracks, ObjectSetting.NOISE)
        points = compute_smoothed_points(
            sections,
            broadcast_to_tracks(noise, sections),
            compute_relative_errors(tracks),
            defaults.interval_s[sections.object_index],
            progress,
        )
        x, y = sections.space.coordinates(points)
        sections = sections.replace_columns(x=x, y=y)
    elif interval is None:
        median_interval_s = float(derive_per_object_value(tracks, ObjectSetting.INTERVAL))
        interval = float(round_to_nice_durations(np.array(median_interval_s)))
    if interval:
        sections = _interpolate_at_interval_multiples(sections, interval)
    tracks.clear_cache()
    return ResamplingResult(
        sections, n_skipped_gaps, interval_s=interval, tolerance_m=None, noise_m=noise
    )


def _find_interval_multiples(tracks: Tracks, interval_s: float) -> tuple[IndexArray, IndexArray]:
    """Return, for each track, the range of integers `k` for which it spans the time `k * interval_s`.

    The result is the starts and the exclusive stops. Raise `TrackMinerError` if the ranges hold
    more than `MAX_RESAMPLED_FIXES` integers in total.
    """
    start_multiple = np.ceil(tracks.start_time / interval_s - 1e-6)
    stop_multiple = np.floor(tracks.end_time / interval_s + 1e-6) + 1
    n_fixes = (stop_multiple - start_multiple).sum()
    if n_fixes > MAX_RESAMPLED_FIXES:
        raise TrackMinerError(
            "`interval` is {seconds:g} s, which would produce {count:,.0f} points. The limit is "
            "{limit:,}. Choose a longer interval.",
            seconds=float(interval_s),
            count=float(n_fixes),
            limit=MAX_RESAMPLED_FIXES,
        )
    return start_multiple.astype(np.int64), stop_multiple.astype(np.int64)


def _interpolate_at_interval_multiples(tracks: Tracks, interval_s: float) -> Tracks:
    """Interpolate `tracks` at the multiples of `interval_s`, dropping tracks that span none."""
    start_multiple, stop_multiple = _find_interval_multiples(tracks, interval_s)
    offsets = compute_offsets(stop_multiple - start_multiple)
    time = concatenate_ranges(start_multiple, stop_multiple) * interval_s
    fix_index, step_fraction = tracks.locate_in_steps(compute_group_index(offsets), time)
    resampled = interpolate_tracks(tracks, fix_index, step_fraction, find_unique_values(offsets))
    return replace(resampled, time=time)
