"""The weighted future paths of objects, sampled at equal intervals up to the forecast horizon.

A query is a request to forecast one track from one time. A snapshot is a set of queries with the
same time, whose objects can therefore meet. A stage is the interval between two consecutive sample
times. The lead time is the time since the query's last fix. The true path deviates from the nearest
candidate path, and a kernel models that deviation: Student's t distribution with two degrees of
freedom, whose scale grows in proportion to the lead time. Points are 3-D Cartesian, in metres.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import divide_or_fill, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks

_ANALOG_KERNEL_FRACTION_RANGE = (0.003, 0.015)
"""The bounds on the kernel scale of a path that follows a past track, relative to the mean length.

Within them, the scale is the mean distance of the paths' ends from that of the most probable path.
"""
_INITIAL_KERNEL_HORIZONS = 0.05
"""Added to the lead time in the kernel scale, because the last fix is uncertain too."""
_CLIMB_WINDOW_S = 60.0
"""The time before the last fix over which the vertical speed is averaged."""
_CLIMB_KERNEL_FRACTION = 0.3
"""The scale of the vertical kernel, relative to the predicted change in height."""


@dataclass(frozen=True)
class CandidatePaths(ColumnarData):
    """The possible paths of each query. Each query has the same number of slots for paths."""

    offset_m: FloatArray
    """Shape (n_queries, n_slots, n_times, 3), in float32: the positions relative to the last fix."""
    probability: FloatArray
    """Shape (n_queries, n_slots): the probability of each path, or 0 in an unused slot."""
    is_from_history: BoolArray
    """Shape (n_queries, n_slots): False for a path that only extrapolates the current motion."""

    @classmethod
    def from_single_paths(cls, offset_m: PointArray) -> CandidatePaths:
        """Return one certain path for each query, from `offset_m` of shape (n_queries, n_times, 3)."""
        shape = (len(offset_m), 1)
        return cls(offset_m[:, None].astype(np.float32), np.ones(shape), np.zeros(shape, bool))

    @cached_property
    def length_m(self) -> FloatArray:
        """Shape (n_queries, n_slots): the length of each path."""
        return norm(np.diff(self.offset_m, axis=2)).sum(axis=2)


@dataclass(frozen=True)
class EventQueries:
    """The fixes from which forecasts are made, and the times at which their paths are sampled."""

    tracks: Tracks
    """The tracks that `fix_index` refers to."""
    fix_index: IndexArray
    """Shape (n_queries,): the last fix that each forecast may read."""
    start_time: FloatArray
    """Shape (n_queries,): the Unix time at which the forecast horizon starts."""
    horizon_s: float
    """The forecast horizon."""
    n_stages: int
    """The number of equal intervals into which the horizon is divided."""

    def __len__(self) -> int:
        return len(self.fix_index)

    @property
    def stage_s(self) -> float:
        """The duration of one stage."""
        return self.horizon_s / self.n_stages

    @cached_property
    def snapshot_index(self) -> IndexArray:
        """Shape (n_queries,): the snapshot of each query, in order of time."""
        return np.unique(self.start_time, return_inverse=True)[1]

    @cached_property
    def track_index(self) -> IndexArray:
        """Shape (n_queries,): the track of each query."""
        return self.tracks.find_track_index(self.fix_index)

    @cached_property
    def last_point(self) -> PointArray:
        """Shape (n_queries, 3): the position of each query's last fix."""
        return self.tracks.compute_points(self.fix_index)

    @cached_property
    def time(self) -> FloatArray:
        """Shape (n_queries, n_stages + 1): the Unix time of each sample."""
        return self.start_time[:, None] + self.stage_s * np.arange(self.n_stages + 1)

    @cached_property
    def lead_time_s(self) -> FloatArray:
        """Shape (n_queries, n_stages + 1): the lead time of each sample."""
        return self.time - self.tracks.time[self.fix_index, None]

    @cached_property
    def kernel_growth(self) -> FloatArray:
        """Shape (n_queries, n_stages + 1): the factor on a path's kernel scale at each sample."""
        return _INITIAL_KERNEL_HORIZONS + self.lead_time_s / self.horizon_s

    def interpolate_heights_m(self, time: FloatArray) -> FloatArray:
        """Return each query's recorded height at `time`, of shape (n_queries, n_times), or NaN."""
        if self.tracks.z is None:
            return np.full(time.shape, np.nan)
        fix_index, fraction = self.tracks.locate_in_steps(self.track_index[:, None], time)
        height_m = self.tracks.fill_missing_heights_m()
        change_m = height_m.take(fix_index + 1, mode="clip") - height_m[fix_index]
        return height_m[fix_index] + np.where(fraction > 0, fraction * change_m, 0)

    def extrapolate_heights_m(self) -> FloatArray:
        """Return the height at each sample, with a vertical speed that decays within one horizon."""
        end_time = self.tracks.time[self.fix_index, None]
        window_s = np.minimum(
            _CLIMB_WINDOW_S, end_time - self.tracks.start_time[self.track_index, None]
        )
        height_m = self.interpolate_heights_m(end_time - window_s * [1, 0])
        climb_mps = divide_or_fill(np.diff(height_m), window_s)
        decayed_time_s = -self.horizon_s * np.expm1(-self.lead_time_s / self.horizon_s)
        return height_m[:, 1:] + climb_mps * decayed_time_s


@dataclass(frozen=True)
class PathEnsemble:
    """The candidate paths of some queries, with their kernels. Slot 0 holds the straight line."""

    queries: EventQueries
    """The fixes and the sample times."""
    paths: CandidatePaths
    """The paths, sampled at `queries.time`."""
    kernel_scale_m: FloatArray
    """Shape (n_queries, n_slots): the kernel scale of each path at a lead time of one horizon."""
    height_m: FloatArray
    """Shape (n_queries, n_times): the height, which all paths share, or NaN if it is unknown."""
    height_scale_m: FloatArray
    """Shape (n_queries, n_times): the scale of the vertical kernel."""

    @classmethod
    def from_candidates(
        cls,
        queries: EventQueries,
        straight_paths: CandidatePaths,
        route_paths: CandidatePaths,
        straight_kernel_fraction: float,
    ) -> PathEnsemble:
        """Return `route_paths` after `straight_paths`, which get the probability 0.

        `straight_kernel_fraction` is the kernel scale of an extrapolated path, relative to its length.
        """
        paths = CandidatePaths(
            np.hstack([straight_paths.offset_m, route_paths.offset_m]),
            np.pad(route_paths.probability, ((0, 0), (1, 0))),
            np.hstack([straight_paths.is_from_history, route_paths.is_from_history]),
        )
        expected_length_m = (paths.probability * paths.length_m).sum(axis=1, keepdims=True)
        end_m = paths.offset_m[:, :, -1]
        best_end_m = end_m[np.arange(len(end_m)), paths.probability.argmax(axis=1), None]
        spread_m = (paths.probability * norm(end_m - best_end_m)).sum(axis=1, keepdims=True)
        min_fraction, max_fraction = _ANALOG_KERNEL_FRACTION_RANGE
        kernel_scale_m = np.where(
            paths.is_from_history,
            np.clip(spread_m, min_fraction * expected_length_m, max_fraction * expected_length_m),
            straight_kernel_fraction * paths.length_m,
        )
        height_m = queries.extrapolate_heights_m()
        height_scale_m = _CLIMB_KERNEL_FRACTION * np.abs(height_m - height_m[:, :1])
        return cls(queries, paths, kernel_scale_m, height_m, height_scale_m)

    @classmethod
    def from_recorded_paths(cls, queries: EventQueries) -> PathEnsemble:
        """Return the paths that the tracks of `queries` really took, with no uncertainty."""
        points = queries.tracks.interpolate_points_at_time(
            queries.track_index[:, None], queries.time
        )
        paths = CandidatePaths.from_single_paths(points - queries.last_point[:, None])
        height_m = queries.interpolate_heights_m(queries.time)
        return cls(queries, paths, np.zeros((len(queries), 1)), height_m, np.zeros_like(height_m))

    def select_straight_paths(self) -> PathEnsemble:
        """Return the ensemble in which each query is certain to follow its straight line."""
        return replace(
            self,
            paths=CandidatePaths.from_single_paths(self.paths.offset_m[:, 0]),
            kernel_scale_m=self.kernel_scale_m[:, :1],
        )

    def remove_kernels(self) -> PathEnsemble:
        """Return the ensemble in which objects follow their paths exactly."""
        return replace(
            self,
            kernel_scale_m=np.zeros_like(self.kernel_scale_m),
            height_scale_m=np.zeros_like(self.height_scale_m),
        )

    def compute_points(self, query_index: IndexArray, slot_index: IndexArray) -> PointArray:
        """Return the samples of the given paths, of shape (*query_index.shape, n_times, 3)."""
        last_point = self.queries.last_point[query_index][..., None, :]
        return last_point + self.paths.offset_m[query_index, slot_index]


def compute_kernel_probability(
    distance_m: FloatArray, max_distance_m: float, scale_m: FloatArray
) -> FloatArray:
    """Return the probability that `distance_m` plus the kernel's deviation is within the maximum."""
    scale_term = 2 * scale_m * scale_m + np.finfo(np.float32).tiny
    upper_m = max_distance_m - distance_m
    lower_m = max_distance_m + distance_m
    return (
        upper_m / np.sqrt(scale_term + upper_m * upper_m)
        + lower_m / np.sqrt(scale_term + lower_m * lower_m)
    ) / 2


def compute_kernel_quantiles(probability: FloatArray) -> FloatArray:
    """Return the quantiles of the kernel at `probability`, in multiples of its scale."""
    return (2 * probability - 1) / np.sqrt(2 * probability * (1 - probability))
