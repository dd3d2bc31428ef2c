"""Predicted encounters: the probability that two objects come within a distance of each other.

A `PathEnsemble` holds weighted future paths for each query (one track at one time), sampled at equal
intervals, called stages. A snapshot is a set of queries with the same time. The true path deviates
from the nearest candidate, so each pair of paths counts with a kernel of its closest approach, in
the stage where that kernel is largest. Points are 3-D Cartesian positions in metres.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...arrays.operations import mark_run_starts, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...encounters.closest_approach import compute_closest_approach
from ...parallel import map_in_threads
from ...progress import ProgressCallback, iter_slices
from .detection import Events
from .ensemble import PathEnsemble, compute_kernel_probability

_N_SAMPLES = 34
"""The number of equally probable samples that represent the paths of one object."""
_MIN_RELATIVE_PROBABILITY = 0.05
"""Paths with less than this fraction of the highest probability are not sampled."""
_LATTICE_STEP = 21
"""The step of the permutation that matches samples. Fibonacci numbers give the most even cover."""
_KERNEL_CUTOFF_SCALES = 2
"""Objects are not compared in a stage in which all their paths miss by more kernel scales."""
_PAIRS_PER_BATCH = 2000
"""The number of pairs of objects that one thread compares at once."""
_VALUES_PER_CHUNK = 30_000
"""The number of closest approaches that are computed at once. Their arrays fit in the CPU cache."""
_SNAPSHOT_SPACING_M = 1e9
"""The distance between snapshots on a fourth axis, which keeps their objects apart."""


@dataclass(frozen=True)
class EncounterDetector:
    """An `EventDetector` for pairs of objects in one snapshot."""

    needs_snapshots: ClassVar[bool] = True
    """True: an encounter involves two objects."""

    max_distance_m: float
    """The horizontal separation within which two objects have an encounter."""
    max_height_difference_m: float
    """The vertical separation that they must be within too, if both have heights."""

    @property
    def cache_key(self) -> Hashable:
        """The detector itself, which compares by value."""
        return self

    def detect_events(self, ensemble: PathEnsemble, progress: ProgressCallback) -> Events:
        """Return the possible encounters. Their time is that of the closest approach."""
        comparison = _PathComparison(self, ensemble)
        pairs = comparison.find_near_pairs()
        batches = [pairs[batch] for batch in iter_slices(len(pairs), _PAIRS_PER_BATCH)]
        return Events.create_empty().concatenate_rows(
            *map_in_threads(comparison.compare_pairs, batches, progress)
        )

    def mark_ongoing(self, ensemble: PathEnsemble, events: Events) -> BoolArray:
        """Return whether each pair is already that close, at its last fixes or by dead reckoning."""
        pair = np.stack([events.query_index, events.target_index])
        last_separation_m = np.subtract(*ensemble.queries.last_point[pair])
        separation_m = last_separation_m + np.subtract(*ensemble.paths.offset_m[pair, 0, 0])
        distance_m = np.minimum(norm(last_separation_m), norm(separation_m))
        height_a_m, height_b_m = ensemble.height_m[pair, 0]
        is_apart_vertically = np.abs(height_a_m - height_b_m) > self.max_height_difference_m
        return (distance_m <= self.max_distance_m) & ~is_apart_vertically


class _PathComparison:
    """Compares the paths of the queries of `ensemble`, by the distances of `detector`.

    Each query is represented by equally probable samples of its paths. The samples of two queries
    are matched one to one, in an order that covers their combinations evenly (a lattice rule).
    """

    def __init__(self, detector: EncounterDetector, ensemble: PathEnsemble) -> None:
        self.detector = detector
        self.ensemble = ensemble
        probability = ensemble.paths.probability
        is_rare = probability < _MIN_RELATIVE_PROBABILITY * probability.max(axis=1, keepdims=True)
        probability = np.where(is_rare, 0, probability)
        n_samples = _N_SAMPLES if probability.shape[1] > 1 else 1
        order = np.argsort(-probability, axis=1, kind="stable")
        cumulative_probability = np.cumsum(np.take_along_axis(probability, order, 1), axis=1)
        levels = cumulative_probability[:, -1:] * (np.arange(n_samples) + 0.5) / n_samples
        rank = (cumulative_probability[:, None] < levels[..., None]).sum(axis=2)
        slot_index = np.take_along_axis(order, rank, 1)
        permutation = np.arange(n_samples) * _LATTICE_STEP % n_samples
        self.slot_index = np.stack([slot_index, slot_index[:, permutation]])
        """Shape (2, n_queries, n_samples): the paths of a query as a pair's first and second."""
        query_index = np.arange(len(probability))[:, None]
        offset_m = ensemble.paths.offset_m[query_index, self.slot_index]
        self.offset_m = np.ascontiguousarray(offset_m.transpose(0, 4, 1, 3, 2))
        """Shape (2, 3, n_queries, n_times, n_samples): their positions relative to the last fix."""
        self.kernel_scale_m = ensemble.kernel_scale_m[query_index, self.slot_index].astype(
            np.float32
        )
        """Shape (2, n_queries, n_samples): their kernel scales at a lead time of one horizon."""

        growth = ensemble.queries.kernel_growth[:, 1:]
        margin_m = _KERNEL_CUTOFF_SCALES * self.kernel_scale_m[0].mean(axis=1)[:, None] * growth
        margin_m += detector.max_distance_m / 2
        last_point = ensemble.queries.last_point.T[..., None]
        low = last_point + self.offset_m[0].min(axis=3)
        high = last_point + self.offset_m[0].max(axis=3)
        self.box_low = np.minimum(low[..., :-1], low[..., 1:]) - margin_m
        """Shape (3, n_queries, n_stages): the lower corner of the box that a partner's must touch."""
        self.box_high = np.maximum(high[..., :-1], high[..., 1:]) + margin_m
        """Its upper corner."""

    def find_near_pairs(self) -> IndexArray:
        """Return the sorted pairs of queries, of shape (n, 2), whose paths come close at any times."""
        from scipy.spatial import cKDTree

        queries = self.ensemble.queries
        low = self.box_low.min(axis=2).T
        high = self.box_high.max(axis=2).T
        radius_m = norm(high - low) / 2
        center = np.column_stack([(low + high) / 2, _SNAPSHOT_SPACING_M * queries.snapshot_index])
        # Two spheres can overlap only within twice the larger radius, so the larger finds the pair.
        neighbors = cKDTree(center).query_ball_point(center, 2 * radius_m, return_sorted=False)
        a = np.repeat(np.arange(len(queries)), list(map(len, neighbors)))
        b = np.fromiter(itertools.chain.from_iterable(neighbors), np.int64, len(a))
        is_near = (radius_m[a] > radius_m[b]) | ((radius_m[a] == radius_m[b]) & (a < b))
        for axis in range(3):
            is_near &= (low[a, axis] <= high[b, axis]) & (low[b, axis] <= high[a, axis])
        key = np.sort((np.minimum(a, b) * len(queries) + np.maximum(a, b))[is_near])
        return np.column_stack(np.divmod(key, len(queries)))

    def compare_pairs(self, pairs: IndexArray) -> Events:
        """Return an event for each of `pairs` whose boxes touch in some stage."""
        is_touching = np.ones((len(pairs), self.box_low.shape[2]), dtype=bool)
        for low, high in zip(self.box_low, self.box_high, strict=True):
            for first, second in (pairs.T, pairs.T[::-1]):
                is_touching &= low.take(first, axis=0) <= high.take(second, axis=0)
        pair_index, stage = np.nonzero(is_touching)
        a, b = pairs[pair_index].T
        # The axes are row (a pair in a stage) and sample.
        kernel = np.empty((len(stage), self.slot_index.shape[2]), dtype=np.float32)
        closest_m = np.empty_like(kernel)
        stage_fraction = np.empty_like(kernel)
        for rows in iter_slices(len(stage), _VALUES_PER_CHUNK // kernel.shape[1]):
            kernel[rows], closest_m[rows], stage_fraction[rows] = self._compare_stages(
                a[rows], b[rows], stage[rows]
            )
        if not np.isnan(self.ensemble.height_m[:, 0]).all():
            kernel *= self._compute_vertical_probabilities(a, b, stage)[:, None]

        is_first_row = mark_run_starts(pair_index)
        first_row = np.flatnonzero(is_first_row)
        event_index = np.cumsum(is_first_row) - 1
        sample_probability = _compute_run_maxima(kernel, first_row)
        # Samples are in order of falling probability, so the first among equals is the most probable.
        sample_index = sample_probability.round(1).argmax(axis=1)
        cell = (np.arange(len(stage)), sample_index[event_index])
        # The time is in the closest of the stages that are at least half as probable as the best.
        is_improbable = 2 * kernel[cell] < sample_probability[event_index, cell[1]]
        distance_m = np.where(is_improbable, np.inf, closest_m[cell])
        row = np.flatnonzero(distance_m == np.minimum.reduceat(distance_m, first_row)[event_index])
        row = row[mark_run_starts(event_index[row])]
        queries = self.ensemble.queries
        time = queries.time[a[row], stage[row]]
        time += queries.stage_s * stage_fraction[row, sample_index]
        events = Events(
            a[row],
            b[row],
            sample_probability.mean(axis=1, dtype=float),
            np.repeat(time[:, None], 3, axis=1),
            self.slot_index[[0, 1], pairs[pair_index[row]], sample_index[:, None]],
        )
        return events.select_rows(events.probability > 0)

    def _compare_stages(
        self, a: IndexArray, b: IndexArray, stage: IndexArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the kernel value, the distance and the stage fraction of each closest approach.

        The results have shape (n_rows, n_samples), where a row is two queries and a stage.
        """
        queries = self.ensemble.queries
        n_times = queries.n_stages + 1
        offset_a_m, offset_b_m = self.offset_m.reshape(2, 3, len(queries) * n_times, -1)
        start_m, end_m = (
            offset_a_m.take(a * n_times + sample, axis=1)
            - offset_b_m.take(b * n_times + sample, axis=1)
            for sample in (stage, stage + 1)
        )
        end_m -= start_m
        start_m += (queries.last_point[a] - queries.last_point[b]).T[..., None].astype(np.float32)
        closest_m, stage_fraction = (
            values.reshape(len(stage), -1)
            for values in compute_closest_approach(
                start_m.reshape(3, -1).T, end_m.reshape(3, -1).T, np.ones(1, dtype=np.float32)
            )
        )
        growth_a, growth_b = queries.kernel_growth[(a, b), stage + 1, None].astype(np.float32)
        scale_m = np.sqrt(
            (self.kernel_scale_m[0].take(a, axis=0) * growth_a) ** 2
            + (self.kernel_scale_m[1].take(b, axis=0) * growth_b) ** 2
        )
        kernel = compute_kernel_probability(closest_m, self.detector.max_distance_m, scale_m)
        return kernel, closest_m, stage_fraction

    def _compute_vertical_probabilities(
        self, a: IndexArray, b: IndexArray, stage: IndexArray
    ) -> FloatArray:
        """Return the probability that queries `a` and `b` are vertically close during `stage`."""
        ensemble = self.ensemble
        max_difference_m = self.detector.max_height_difference_m
        if np.isinf(max_difference_m):
            return np.ones(len(stage))
        start_m = ensemble.height_m[a, stage] - ensemble.height_m[b, stage]
        end_m = ensemble.height_m[a, stage + 1] - ensemble.height_m[b, stage + 1]
        difference_m = np.minimum(np.abs(start_m), np.abs(end_m)) * (start_m * end_m > 0)
        scale_m = np.hypot(*ensemble.height_scale_m[(a, b), stage + 1])
        probability = compute_kernel_probability(difference_m, max_difference_m, scale_m)
        return np.nan_to_num(probability, nan=1)


def _compute_run_maxima(values: FloatArray, first_row: IndexArray) -> FloatArray:
    """Return `np.maximum.reduceat(values, first_row)`, which is slow for short runs of rows."""
    maxima = values.take(first_row, axis=0)
    run_lengths = np.diff(first_row, append=len(values))
    for offset in range(1, run_lengths.max(initial=0)):
        run_index = np.flatnonzero(run_lengths > offset)
        maxima[run_index] = np.maximum(
            maxima.take(run_index, axis=0), values.take(first_row[run_index] + offset, axis=0)
        )
    return maxima
