"""Cursors into tracks, the motion scale of a dataset, and the sampling of training fixes.

A cursor is a track and a time, from which earlier and later positions are interpolated.

Route prediction uses two units that adapt to the data. Durations are multiples of the forecast
horizon (`*_HORIZONS`). Lengths are multiples of the horizon distance (`*_HORIZON_DISTANCES`),
which is the typical displacement of a moving object in one horizon.

The forecast horizon is how far ahead a position is predicted. A query is the current state of an
object to predict. A step is the move from one fix to the next fix of its track, and has the index
of its first fix. A gap is a time between two consecutive fixes that is too long to interpolate
across. A jump is a move between two consecutive fixes that is too fast to be real. A `StayRule`
holds the radius and the minimum duration that define a stay.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product, starmap

import numpy as np

from ...arrays.operations import divide_or_fill, norm, normalize_vectors, subsample_indices
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks
from ...sampling.defaults import broadcast_to_tracks
from ...segmentation.stays import StayRule, find_stays
from ...stats.quantiles import compute_weighted_quantile

LOOKBACK_HORIZONS = 12
"""The length of the past track that a prediction uses, in forecast horizons."""
_NEGLIGIBLE_DISTANCE_FRACTION = 0.02
"""A distance below this fraction of a moving object's displacement in one horizon is negligible."""
_FAST_TRAVEL_PERCENTILE = 95
"""The percentile of displacements that represents fast travel. It is robust to a few outliers."""
_MAX_SCALE_SAMPLES = 5000
"""The maximum number of fixes from which the horizon distance is estimated."""
_STATIONARY_WEIGHT_RATIO = 0.1
"""The maximum total sampling weight of stationary fixes, relative to that of moving fixes."""
_CANDIDATES_PER_TRAINING_FIX = 50
"""The eligible fixes are subsampled to this many for each requested fix, before weighting."""


@dataclass(frozen=True)
class ReportedMotionUse:
    """The components of the current velocity that are taken from the reported columns."""

    uses_speed: bool = False
    """Whether the reported speed replaces the speed that is measured from positions."""
    uses_course: bool = False
    """Whether the reported course replaces the heading that is measured from positions."""


REPORTED_MOTION_USES = tuple(starmap(ReportedMotionUse, product((False, True), repeat=2)))
"""The candidates from which training selects. The first uses no column, and wins a tie."""


@dataclass(frozen=True)
class MotionScale:
    """The units of time and length of all features, so that one prior suits any dataset."""

    horizon_s: float
    """The forecast horizon."""
    horizon_distance_m: float
    """The typical displacement of a moving object in one forecast horizon; at least 1 m."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, is_bridged: BoolArray, horizon_s: float) -> MotionScale:
        """Estimate the scale from the displacements in `horizon_s` after a sample of fixes.

        `is_bridged`, of shape (n_fixes,), marks the fixes whose next step is neither a gap nor a
        jump; only these are sampled. The median is weighted by displacement, so stationary
        periods do not lower it.
        """
        fix_indices = np.flatnonzero(is_bridged)
        fix_indices = fix_indices[subsample_indices(len(fix_indices), _MAX_SCALE_SAMPLES)]
        displacement_m = _compute_displacement_m(tracks, fix_indices, horizon_s)
        if len(displacement_m):
            max_displacement_m = np.percentile(displacement_m, _FAST_TRAVEL_PERCENTILE)
            displacement_m = np.minimum(displacement_m, max_displacement_m)
        else:
            displacement_m = np.zeros(1)
        median_m = float(
            compute_weighted_quantile(displacement_m, weights=displacement_m, quantile=0.5)
        )
        return cls(horizon_s, max(median_m, 1.0))

    @property
    def distance_resolution_m(self) -> float:
        """The distance below which two positions are practically the same."""
        return _NEGLIGIBLE_DISTANCE_FRACTION * self.horizon_distance_m

    def to_log_distance(self, distance_m: FloatArray) -> FloatArray:
        """Return `log(1 + distance_m / distance_resolution_m)`, which compresses long distances."""
        # numpy vectorizes `log` on more processors than `log1p`.
        return np.log(1 + distance_m / self.distance_resolution_m)


@dataclass(frozen=True, eq=False)
class TrackCursors:
    """Instants on tracks, each with a direction of time and a readable time range.

    The array fields broadcast to one shape, usually (n_cases, n_cursors), where a case is one
    forecast. Methods append axes to that shape. "Before" and "after" follow `direction`.

    The results are in Fortran order, which numpy preserves in arithmetic. Its inner loops then run
    over the cases, and are several times as fast as loops over three coordinates.
    """

    tracks: Tracks
    """The tracks that the cursors point into."""
    track_index: IndexArray
    """The index of each cursor's track."""
    time: FloatArray
    """The Unix time of each cursor."""
    direction: FloatArray | IndexArray
    """1, or -1 where the track is traversed in reverse."""
    min_time: FloatArray
    """The earliest readable Unix time. Earlier times are clipped to it."""
    max_time: FloatArray
    """The latest readable Unix time. Later times are clipped to it."""

    @classmethod
    def from_fixes(cls, tracks: Tracks, fix_indices: IndexArray, horizon_s: float) -> TrackCursors:
        """Return forward cursors of shape (n_cases, 1) at `fix_indices`.

        Each can read up to `LOOKBACK_HORIZONS` horizons before its fix, and nothing after it.
        """
        track_index = tracks.track[fix_indices, None]
        time = tracks.time[fix_indices, None]
        min_time = np.maximum(tracks.start_time[track_index], time - LOOKBACK_HORIZONS * horizon_s)
        return cls(tracks, track_index, time, np.ones(time.shape), min_time, time)

    def select_cursors(self, is_selected: BoolArray) -> TrackCursors:
        """Return the cursors where `is_selected` is true, with the shape (n_selected,)."""
        fields = (self.track_index, self.time, self.direction, self.min_time, self.max_time)
        indices = np.nonzero(is_selected)
        return TrackCursors(
            self.tracks, *(field[indices] for field in np.broadcast_arrays(*fields))
        )

    @cached_property
    def point(self) -> PointArray:
        """The position of each cursor, of shape (..., 3)."""
        return self.tracks.interpolate_coordinates_at_time(self.track_index.T, self.time.T).T

    @cached_property
    def along_track_m(self) -> FloatArray:
        """`Tracks.cumulative_distance_m` at each cursor."""
        return self.tracks.interpolate_distance_at_time(self.track_index.T, self.time.T).T

    @cached_property
    def along_track_range_m(self) -> tuple[FloatArray, FloatArray]:
        """`Tracks.cumulative_distance_m` at `min_time` and at `max_time`."""
        return (
            self.tracks.interpolate_distance_at_time(self.track_index.T, self.min_time.T).T,
            self.tracks.interpolate_distance_at_time(self.track_index.T, self.max_time.T).T,
        )

    @cached_property
    def elapsed_s(self) -> FloatArray:
        """The readable duration before each cursor."""
        return np.where(self.direction > 0, self.time - self.min_time, self.max_time - self.time)

    @cached_property
    def remaining_s(self) -> FloatArray:
        """The readable duration after each cursor."""
        return self.max_time - self.min_time - self.elapsed_s

    def interpolate_at_time_offsets(self, offsets_s: FloatArray) -> PointArray:
        """Return the positions `offsets_s` after each cursor, of shape (..., n_offsets, 3).

        Negative offsets give positions before the cursor.
        """
        times = self._add_offsets(self.time, offsets_s, self.min_time, self.max_time)
        return self.tracks.interpolate_coordinates_at_time(self.track_index[..., None].T, times.T).T

    def interpolate_at_distance_offsets(self, offsets_m: FloatArray) -> PointArray:
        """Return the positions `offsets_m` farther along each track, of shape (..., n_offsets, 3).

        Negative offsets give positions before the cursor.
        """
        along_track_m = self._add_offsets(self.along_track_m, offsets_m, *self.along_track_range_m)
        return self.tracks.interpolate_coordinates_at_distance(
            self.track_index[..., None].T, along_track_m.T
        ).T

    def compute_mean_velocity(self, window_s: float) -> PointArray:
        """Return the mean velocity in m/s over `window_s` before each cursor, of shape (..., 3).

        The window is shortened to `elapsed_s` where less of the track is readable.
        """
        duration_s = np.minimum(window_s, self.elapsed_s)[..., None]
        window_start_point = self.interpolate_at_time_offsets(-duration_s)[..., 0, :]
        return (self.point - window_start_point) * invert_or_zero(duration_s)

    def compute_smoothed_velocity(
        self, heading_window_s: float, speed_window_s: float
    ) -> PointArray:
        """Return a velocity in m/s whose heading and speed are averaged over separate windows.

        A recent turn usually persists, whereas a recent change of speed is mostly noise.
        """
        heading = normalize_vectors(self.compute_mean_velocity(heading_window_s))
        speed_mps = norm(self.compute_mean_velocity(speed_window_s))
        return heading * speed_mps[..., None]

    def apply_reported_motion(self, velocity_mps: PointArray, use: ReportedMotionUse) -> PointArray:
        """Return `velocity_mps`, of shape (..., 3), with the reported components that `use` selects.

        The cursors must be at fixes. A missing value replaces nothing. A cursor with no readable past
        has no measured velocity, so it takes both components.
        """
        tracks = self.tracks
        if tracks.reported_speed_mps is None and tracks.reported_course_deg is None:
            return velocity_mps
        fix_index = tracks.find_fix_at_or_before(self.track_index, self.time)
        has_no_past = self.elapsed_s == 0
        speed_mps = norm(velocity_mps)
        heading = normalize_vectors(velocity_mps)
        if tracks.reported_speed_mps is not None:
            reported_mps = tracks.reported_speed_mps[fix_index]
            is_used = np.isfinite(reported_mps) & (has_no_past | use.uses_speed)
            speed_mps = np.where(is_used, reported_mps, speed_mps)
        if tracks.reported_course_deg is not None:
            course_rad = np.radians(tracks.reported_course_deg[fix_index])[..., None]
            east, north = tracks.space.compute_east_north_axes(self.point)
            is_used = np.isfinite(course_rad) & (has_no_past | use.uses_course)[..., None]
            heading = np.where(
                is_used, np.sin(course_rad) * east + np.cos(course_rad) * north, heading
            )
        return heading * speed_mps[..., None]

    def _add_offsets(
        self,
        values: FloatArray,
        offsets: FloatArray,
        min_values: FloatArray,
        max_values: FloatArray,
    ) -> FloatArray:
        """Return each cursor's value plus `offsets` in its direction, clipped to its range."""
        directed_offsets = np.multiply(self.direction[..., None], offsets, order="F")
        sums = np.add(values[..., None], directed_offsets, order="F")
        np.maximum(sums, min_values[..., None], out=sums)
        return np.minimum(sums, max_values[..., None], out=sums)


def select_lookback_tracks(tracks: Tracks, fix_index: IndexArray, horizon_s: float) -> Tracks:
    """Return one track for each of `fix_index`, which covers the `LOOKBACK_HORIZONS` up to that fix."""
    start_index = tracks.find_fix_at_or_before(
        tracks.find_track_index(fix_index), tracks.time[fix_index] - LOOKBACK_HORIZONS * horizon_s
    )
    return tracks.select_fix_ranges(start_index, fix_index + 1)


def invert_or_zero(values: FloatArray) -> FloatArray:
    """Return `1 / values`, or 0 where a value is 0, with the dtype and memory order of `values`."""
    return 1 / np.where(values == 0, np.inf, values)


def has_reported_velocity(tracks: Tracks, fix_indices: IndexArray) -> BoolArray:
    """Return whether each fix in `fix_indices` has both a reported speed and a reported course."""
    if tracks.reported_speed_mps is None or tracks.reported_course_deg is None:
        return np.zeros(fix_indices.shape, dtype=bool)
    return np.isfinite(
        tracks.reported_speed_mps[fix_indices] + tracks.reported_course_deg[fix_indices]
    )


def mark_single_fixes_with_velocity(tracks: Tracks) -> BoolArray:
    """Return whether each track consists of one fix, which has a reported speed and course."""
    return (tracks.n_fixes_per_track == 1) & has_reported_velocity(tracks, tracks.last_fix_index)


def sample_training_fixes(
    tracks: Tracks,
    horizon_s: float,
    max_count: int,
    stay_rule: StayRule | None,
    since: float = -np.inf,
) -> IndexArray:
    """Select fixes whose position one forecast horizon later is known, as training cases.

    The sample is systematic and weighted. A track's total weight is the square root of its number
    of fixes. Stationary fixes have little weight, because few queries are about objects that are
    known to be stationary.

    Parameters
    ----------
    tracks : Tracks
        The training data. The first fix of a track is never selected.
    horizon_s : float
        The forecast horizon.
    max_count : int
        The maximum number of fixes.
    stay_rule : StayRule or None
        Defines stationary fixes. With None, they are those with a negligible recent displacement.
    since : float, default -inf
        A Unix time. Only fixes whose horizon ends after it are selected.

    Returns
    -------
    IndexArray
        Distinct fix indices, in time order.
    """
    target_time = tracks.time + horizon_s
    is_eligible = (target_time <= tracks.end_time[tracks.track]) & (target_time > since)
    is_eligible[tracks.first_fix_index] = False
    fix_indices = np.flatnonzero(is_eligible)
    if not len(fix_indices) or not max_count:
        return fix_indices[:0]
    max_candidates = _CANDIDATES_PER_TRAINING_FIX * max_count
    fix_indices = fix_indices[subsample_indices(len(fix_indices), max_candidates)]

    weights = tracks.n_fixes_per_track[tracks.track[fix_indices]] ** -0.5
    is_stationary = _mark_stationary_fixes(tracks, fix_indices, horizon_s, stay_rule)
    max_stationary_weight = _STATIONARY_WEIGHT_RATIO * weights[~is_stationary].sum()
    stationary_factor = float(divide_or_fill(max_stationary_weight, weights[is_stationary].sum()))
    weights[is_stationary] *= min(1.0, stationary_factor or 1)

    cumulative_weights = np.cumsum(weights)
    sample_positions = (np.arange(max_count) + 0.5) / max_count * cumulative_weights[-1]
    fix_indices = np.unique(fix_indices[np.searchsorted(cumulative_weights, sample_positions)])
    return fix_indices[np.argsort(tracks.time[fix_indices], kind="stable")]


def _compute_displacement_m(tracks: Tracks, fix_indices: IndexArray, offset_s: float) -> FloatArray:
    """Return the distance from each fix to the position of its track `offset_s` later."""
    offset_points = tracks.interpolate_points_at_time(
        tracks.track[fix_indices], tracks.time[fix_indices] + offset_s
    )
    return norm(offset_points - tracks.points[fix_indices])


def _mark_stationary_fixes(
    tracks: Tracks, fix_indices: IndexArray, horizon_s: float, stay_rule: StayRule | None
) -> BoolArray:
    """Return whether each fix is in a stay that has already lasted the minimum stay duration.

    Without `stay_rule`, return whether its displacement over the last `horizon_s` is negligible.
    """
    if stay_rule is None:
        displacement_m = _compute_displacement_m(tracks, fix_indices, -horizon_s)
        fast_displacement_m = np.percentile(displacement_m, _FAST_TRAVEL_PERCENTILE)
        return displacement_m < _NEGLIGIBLE_DISTANCE_FRACTION * fast_displacement_m
    stays = find_stays(tracks, stay_rule)
    # A fix before the first stay gets the index -1, which selects the appended empty range.
    stay_index = stays.first.searchsorted(fix_indices, "right") - 1
    first_fix_index = np.append(stays.first, 0)[stay_index]
    last_fix_index = np.append(stays.last, -1)[stay_index]
    elapsed_s = tracks.time[fix_indices] - tracks.time[first_fix_index]
    min_duration_s = broadcast_to_tracks(stay_rule.duration, tracks)[tracks.track[fix_indices]]
    return (fix_indices <= last_fix_index) & (elapsed_s >= min_duration_s)
