"""How an abnormal trip deviates from the reference trips, and where the deviation starts.

The reference trips are those in a cluster, and an abnormal trip is one that resembles none of them.
The onset is the moment at which its deviation starts. Points are 3-D Cartesian positions in meters.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.operations import norm, normalize_vectors, sample_stratified_indices
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..parallel import choose_worker_count
from ..progress import ProgressCallback, discard_progress, iter_slices

DEVIATION_REASONS = ("off route", "wrong way", "too fast", "too slow")
"""The values of the column `reason`, indexed by the codes below."""
_OFF_ROUTE = 0
_WRONG_WAY = 1
_TOO_FAST = 2
_TOO_SLOW = 3

_SAMPLE_FRACTIONS = np.linspace(0, 1, 101)
"""The fractions of its length, or of its duration, at which a trip is sampled."""
_MAX_INDEXED_TRIPS = 3000
"""The maximum number of reference trips in a `ReferenceRouteIndex`."""
_TRIPS_PER_BATCH = 500
"""The number of abnormal trips that are explained at once, which bounds the memory."""
_DIRECTION_WEIGHT = 0.7
"""The length of a direction in a key, in thresholds. A right angle then counts as one threshold."""
_MIN_WRONG_WAY_FRACTION = 0.1
"""The fraction of a trip that must run against the reference trips for the reason "wrong way"."""
_DIRECTION_HALF_SPAN = 2
"""A direction is measured between the samples this many positions behind and ahead."""


@dataclass(frozen=True)
class Deviations:
    """The reason and the onset of each abnormal trip's deviation."""

    track_index: IndexArray
    """Shape (n_abnormal,): the index of the trip among all scored trips."""
    reason_index: IndexArray
    """Shape (n_abnormal,): an index into `DEVIATION_REASONS`."""
    onset_time: FloatArray
    """Shape (n_abnormal,): when the deviation started, in Unix seconds."""
    onset_point: PointArray
    """Shape (n_abnormal, 3): the trip's position at `onset_time`."""


class _RouteSamples(NamedTuple):
    """Samples at equal distances along trips."""

    time: FloatArray
    """Shape (n_trips, n_samples), in Unix seconds."""
    points: PointArray
    """Shape (n_trips, n_samples, 3)."""
    directions: PointArray
    """Shape (n_trips, n_samples, 3): unit vectors of travel."""


class _Lag(NamedTuple):
    """The separation of trips from their reference trips, at equal times since their starts."""

    time: FloatArray
    """Shape (n_trips, n_samples): the trip's own time, in Unix seconds."""
    distance_m: FloatArray
    """Shape (n_trips, n_samples): the straight-line distance between the two."""
    is_ahead: BoolArray
    """Shape (n_trips,): whether the trip has traveled farther, where `distance_m` is largest."""


class ReferenceRouteIndex:
    """A spatial index of the positions and directions along reference trips.

    Parameters
    ----------
    reference_trips : Tracks
        The trips that count as normal.
    track_index : IndexArray
        Those of them to index.
    threshold_m : float
        The search radius, in meters.
    """

    def __init__(
        self, reference_trips: Tracks, track_index: IndexArray, threshold_m: float
    ) -> None:
        from scipy.spatial import cKDTree

        _, points, directions = _sample_routes(reference_trips, track_index)
        self.track_indices = track_index
        self._threshold_m = threshold_m
        self._position_tree = cKDTree(
            points.reshape(-1, 3), balanced_tree=False, compact_nodes=False
        )
        self._directed_tree = cKDTree(
            self._make_directed_keys(points, directions).reshape(-1, 6),
            balanced_tree=False,
            compact_nodes=False,
        )

    @classmethod
    def from_subsample(cls, reference_trips: Tracks, threshold_m: float) -> ReferenceRouteIndex:
        """Return an index of at most `_MAX_INDEXED_TRIPS` evenly spread `reference_trips`."""
        track_index = sample_stratified_indices(len(reference_trips), _MAX_INDEXED_TRIPS)
        return cls(reference_trips, track_index, threshold_m)

    def _make_directed_keys(self, points: PointArray, directions: PointArray) -> FloatArray:
        """Return six-dimensional keys: each position, followed by its scaled direction."""
        return np.dstack([points, _DIRECTION_WEIGHT * self._threshold_m * directions])

    def query_distances(self, points: PointArray, directions: PointArray) -> FloatArray:
        """Return the distances to the nearest reference samples, of shape (3, n_trips, n_samples).

        The three are for any direction, the same direction and the opposite direction. A distance
        beyond the threshold is infinite. Both arguments have the shape (n_trips, n_samples, 3).
        """
        queries = [
            (self._position_tree, points),
            (self._directed_tree, self._make_directed_keys(points, directions)),
            (self._directed_tree, self._make_directed_keys(points, -directions)),
        ]
        worker_count = choose_worker_count(points[..., 0].size)
        return np.stack(
            [
                tree.query(keys, distance_upper_bound=self._threshold_m, workers=worker_count)[0]
                for tree, keys in queries
            ]
        )


def explain_deviations(
    trips: Tracks,
    abnormal_index: IndexArray,
    reference_trips: Tracks,
    sampled_routes: ReferenceRouteIndex,
    reference_index: IndexArray,
    is_on_route: BoolArray,
    threshold_m: float,
    progress: ProgressCallback = discard_progress,
    sample_step: int = 1,
) -> Deviations:
    """Return the reason and the onset of the deviation of each abnormal trip.

    A trip on a known route is "too fast" or "too slow". Any other is "wrong way" if it runs against the
    reference trips for longer than it is away from them, and else "off route".

    Parameters
    ----------
    trips : Tracks
        The scored trips.
    abnormal_index : IndexArray of shape (n_abnormal,)
        Those of `trips` to explain.
    reference_trips : Tracks
        The trips that count as normal.
    sampled_routes : ReferenceRouteIndex
        An index of a sample of `reference_trips`.
    reference_index : IndexArray of shape (n_abnormal,)
        The most similar reference trip of each abnormal trip.
    is_on_route : BoolArray of shape (n_abnormal,)
        Whether the trip differs from that reference trip only in timing.
    threshold_m : float
        The distance in meters from which a position is off route.
    progress : callable, optional
        Receives the completed fraction of the work.
    sample_step : int, default 1
        Use only every n-th sample of a trip. This is faster, and locates the onset less precisely.
    """
    reason_index = np.zeros(len(abnormal_index), dtype=np.int64)
    onset_time = np.zeros(len(abnormal_index))
    # The sample may lack the very trips that are most similar to the abnormal ones.
    unsampled_index = np.setdiff1d(
        reference_index[:_MAX_INDEXED_TRIPS], sampled_routes.track_indices
    )
    unsampled_routes = ReferenceRouteIndex(reference_trips, unsampled_index, threshold_m)
    for batch in iter_slices(len(abnormal_index), _TRIPS_PER_BATCH, progress):
        time, points, directions = (
            values[:, ::sample_step] for values in _sample_routes(trips, abnormal_index[batch])
        )
        any_direction_m, same_direction_m, opposite_direction_m = np.minimum.reduce(
            [
                routes.query_distances(points, directions)
                for routes in (sampled_routes, unsampled_routes)
                if len(routes.track_indices)
            ]
        )
        is_sample_off_route = np.isinf(any_direction_m)
        is_sample_wrong_way = np.isfinite(opposite_direction_m) & np.isinf(same_direction_m)
        is_wrong_way = is_sample_wrong_way.mean(axis=1) > np.maximum(
            is_sample_off_route.mean(axis=1), _MIN_WRONG_WAY_FRACTION
        )
        lag = _compute_lag(trips, abnormal_index[batch], reference_trips, reference_index[batch])
        reason_index[batch] = np.select(
            [is_on_route[batch], is_wrong_way],
            [np.where(lag.is_ahead, _TOO_FAST, _TOO_SLOW), _WRONG_WAY],
            _OFF_ROUTE,
        )
        lag_onset_time = _find_onset_time(lag.time, lag.distance_m, threshold_m)
        # The mask becomes a deviation of 0 or 2, to be compared with a threshold of 1.
        wrong_way_onset_time = _find_onset_time(time, 2.0 * is_sample_wrong_way, threshold=1)
        off_route_onset_time = _find_onset_time(time, any_direction_m, threshold_m)
        onset_time[batch] = np.select(
            [is_on_route[batch], is_wrong_way, is_sample_off_route.any(axis=1)],
            [lag_onset_time, wrong_way_onset_time, off_route_onset_time],
            lag_onset_time,
        )
    onset_point = trips.interpolate_points_at_time(abnormal_index, onset_time)
    return Deviations(abnormal_index, reason_index, onset_time, onset_point)


def _sample_routes(trips: Tracks, track_index: IndexArray) -> _RouteSamples:
    """Return samples at `_SAMPLE_FRACTIONS` of the length of each trip in `track_index`."""
    track_index = track_index[:, None]
    start_m = trips.cumulative_distance_m[trips.first_fix_index[track_index]]
    time = trips.interpolate_time_at_distance(
        track_index, start_m + _SAMPLE_FRACTIONS * trips.length_m[track_index]
    )
    points = trips.interpolate_points_at_time(track_index, time)
    sample_index = np.arange(len(_SAMPLE_FRACTIONS))
    directions = normalize_vectors(
        points.take(sample_index + _DIRECTION_HALF_SPAN, axis=1, mode="clip")
        - points.take(sample_index - _DIRECTION_HALF_SPAN, axis=1, mode="clip")
    )
    return _RouteSamples(time, points, directions)


def _compute_lag(
    trips: Tracks, track_index: IndexArray, reference_trips: Tracks, reference_index: IndexArray
) -> _Lag:
    """Compare each trip in `track_index` with its trip in `reference_index`, from a common start."""
    track_index = track_index[:, None]
    reference_index = reference_index[:, None]
    elapsed_s = _SAMPLE_FRACTIONS * trips.duration_s[track_index]
    time = trips.start_time[track_index] + elapsed_s
    reference_time = reference_trips.start_time[reference_index] + elapsed_s
    distance_m = norm(
        trips.interpolate_points_at_time(track_index, time)
        - reference_trips.interpolate_points_at_time(reference_index, reference_time)
    )
    traveled_m = _compute_traveled_m(trips, track_index, time)
    reference_traveled_m = _compute_traveled_m(reference_trips, reference_index, reference_time)
    is_sample_ahead = traveled_m > reference_traveled_m
    is_ahead = is_sample_ahead[np.arange(len(distance_m)), distance_m.argmax(axis=1)]
    return _Lag(time, distance_m, is_ahead)


def _compute_traveled_m(trips: Tracks, track_index: IndexArray, time: FloatArray) -> FloatArray:
    """Return the distance that each trip in `track_index` has covered from its start to `time`."""
    start_m = trips.cumulative_distance_m[trips.first_fix_index[track_index]]
    return trips.interpolate_distance_at_time(track_index, time) - start_m


def _find_onset_time(time: FloatArray, deviation: FloatArray, threshold: float) -> FloatArray:
    """Return, for each row, the last time of a small deviation before it first reaches `threshold`.

    Small means at most half of `threshold`. If the deviation never reaches `threshold`, its maximum is
    used instead. `time` and `deviation` have the shape (n_trips, n_samples).
    """
    sample_index = np.arange(deviation.shape[1])
    crossing_index = np.minimum(deviation, threshold).argmax(axis=1)
    is_onset_candidate = (sample_index < crossing_index[:, None]) & (deviation <= threshold / 2)
    onset_index = np.where(is_onset_candidate, sample_index, 0).max(axis=1)
    return time[np.arange(len(deviation)), onset_index]
