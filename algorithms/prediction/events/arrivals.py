"""Predicted arrivals: the probability that an object enters a zone, and the time at which it does.

A `PathEnsemble` holds weighted future paths for each query (one track at one time), each in a
numbered slot. The true path deviates from the nearest candidate, so each candidate is expanded into
particles: copies that drift away from it according to the ensemble's kernel, and that travel it
faster or slower. The particles are intersected with the zones.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    enumerate_within_runs,
    mark_run_starts,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...data.tracks import Tracks, build_tracks_from_points
from ...data.zones import Zones
from ...parallel import map_in_threads
from ...progress import ProgressCallback, iter_slices
from ...segmentation.zone_crossings import find_zone_intervals, mark_points_in_zones
from ...stats.quantiles import compute_group_quantiles
from ..eta import ETA_QUANTILES
from .detection import Events
from .ensemble import PathEnsemble, compute_kernel_quantiles

_ANALOG_PARTICLE_COUNT = 8
"""A path that follows a past track has this many particles times its probability, rounded up."""
_EXTRAPOLATED_PARTICLE_COUNT = 40
"""The same for an extrapolated path, whose kernel is wider."""
_N_PACES = 5
"""The number of equally probable speeds at which each particle travels its path."""
_MIN_PATH_PROBABILITY = 0.01
"""Less probable paths are sampled systematically, and each sampled path gets this probability."""
_VERTICES_PER_BATCH = 100_000
"""The approximate number of vertices of particles that one thread intersects with the zones at once."""
_PACE_SPREAD_FRACTION = 0.5
"""The standard deviation of a particle's log pace, relative to the variation in path length."""
_MAX_PACE_FACTOR = 1.5
"""A particle is at most this many times as fast, or as slow, as its path."""
_QUASIRANDOM_STEPS = 1.324717957244746 ** -np.arange(1.0, 3)
"""Their multiples cover the unit square evenly (the R2 low-discrepancy sequence)."""


class _Particles(NamedTuple):
    """The perturbed copies of the paths of a batch of queries. Arrays have shape (n_particles,)."""

    tracks: Tracks
    """One track for each particle, whose time is in seconds since the start of the horizon."""
    query_index: IndexArray
    """The query of the particle."""
    slot_index: IndexArray
    """The path that it is a copy of."""
    probability: FloatArray
    """Its share of that path's probability."""


@dataclass(frozen=True)
class ArrivalDetector:
    """An `EventDetector` for the first entry of each object into each zone."""

    needs_snapshots: ClassVar[bool] = False
    """False: an arrival involves one object."""

    zones: Zones
    """The zones, which are the targets of the events."""

    @property
    def cache_key(self) -> Hashable:
        """The coordinates of the zones' edges, and the zone of each edge."""
        return self.zones.start.tobytes(), self.zones.zone[self.zones.polygon].tobytes()

    def detect_events(self, ensemble: PathEnsemble, progress: ProgressCallback) -> Events:
        """Return the possible entries into the zones."""
        queries = ensemble.queries
        n_vertices = int(_count_particles(ensemble, slice(None))[1].sum()) * queries.n_stages
        batch_size = max(len(queries) * _VERTICES_PER_BATCH // max(n_vertices, 1), 1)
        batches = list(iter_slices(len(queries), batch_size))
        return Events.create_empty().concatenate_rows(
            *map_in_threads(partial(self._detect_batch, ensemble), batches, progress)
        )

    def mark_ongoing(self, ensemble: PathEnsemble, events: Events) -> BoolArray:
        """Return whether the last fix of each event's object is in its zone."""
        queries = ensemble.queries
        return mark_points_in_zones(
            queries.last_point[events.query_index],
            events.target_index,
            self.zones,
            queries.tracks.space,
        )

    def _detect_batch(self, ensemble: PathEnsemble, batch: slice) -> Events:
        """Return the events of the queries in `batch`."""
        particles = _build_particles(ensemble, batch)
        intervals = find_zone_intervals(particles.tracks, self.zones)
        n_zones = len(self.zones.names)
        # The intervals of a particle are in time order, so the first occurrence is the first entry.
        _, first_index = np.unique(
            intervals.track_index * n_zones + intervals.zone_index, return_index=True
        )
        particle_index, zone_index, elapsed_s, _ = intervals.select(first_index)
        pace = _compute_paces(ensemble, batch)[particles.query_index[particle_index] - batch.start]
        elapsed_s = elapsed_s[:, None] * pace
        entry_index, pace_index = np.nonzero(elapsed_s <= ensemble.queries.horizon_s)
        particle_index = particle_index[entry_index]
        query_index = particles.query_index[particle_index]
        slot_index = particles.slot_index[particle_index]
        time = ensemble.queries.start_time[query_index] + elapsed_s[entry_index, pace_index]
        entries = Events(
            query_index,
            zone_index[entry_index],
            particles.probability[particle_index] / _N_PACES,
            time[:, None],
            np.column_stack([slot_index, slot_index]),
        )
        return sum_zone_entries(entries, ensemble.paths.probability[query_index, slot_index])


def sum_zone_entries(entries: Events, priority: FloatArray) -> Events:
    """Return one event for each query and zone of `entries`, which are mutually exclusive outcomes.

    `entries` may be in any order, and has one column of times. An event takes the slots of the
    entry with the highest `priority`.
    """
    order = np.lexsort((-priority, entries.key))
    entries = entries.select_rows(order)
    is_first = mark_run_starts(entries.key)
    event_index = np.cumsum(is_first) - 1
    events = entries.select_rows(is_first)
    time = compute_group_quantiles(
        entries.time[:, 0], entries.probability, event_index, len(events), ETA_QUANTILES
    )
    probability = np.minimum(np.bincount(event_index, entries.probability), 1.0)
    return Events(events.query_index, events.target_index, probability, time.T, events.slot_index)


def _count_particles(ensemble: PathEnsemble, batch: slice) -> tuple[FloatArray, IndexArray]:
    """Return the probability and the number of particles of each path of the queries in `batch`.

    A path with no kernel has one exact particle.
    """
    path_probability = _sample_improbable_paths(ensemble.paths.probability[batch])
    counts = np.where(
        ensemble.paths.is_from_history[batch], _ANALOG_PARTICLE_COUNT, _EXTRAPOLATED_PARTICLE_COUNT
    )
    counts = np.where(ensemble.kernel_scale_m[batch] > 0, np.ceil(counts * path_probability), 1)
    return path_probability, (counts * (path_probability > 0)).astype(np.int64)


def _build_particles(ensemble: PathEnsemble, batch: slice) -> _Particles:
    """Return the particles of the queries in `batch`."""
    queries = ensemble.queries
    path_probability, counts = _count_particles(ensemble, batch)
    row, slot_index = np.divmod(
        compute_group_index(compute_offsets(counts.ravel())), counts.shape[1]
    )
    query_index = batch.start + row
    uniform = (0.5 + enumerate_within_runs(row)[:, None] * _QUASIRANDOM_STEPS) % 1

    space = queries.tracks.space
    east, north = space.compute_east_north_axes(queries.last_point[batch])
    east_scales, north_scales = compute_kernel_quantiles(uniform).T[..., None]
    drift_m = (east_scales * east[row] + north_scales * north[row]) * ensemble.kernel_scale_m[
        query_index, slot_index, None
    ]
    points = ensemble.compute_points(query_index, slot_index)
    points += queries.kernel_growth[query_index, :, None] * drift_m[:, None]

    # A fast particle passes the end of its path inside the horizon, so the last stage is prolonged.
    extra_stages = round((_MAX_PACE_FACTOR - 1) * queries.n_stages)
    final_point = points[:, -1:] + extra_stages * (points[:, -1:] - points[:, -2:-1])
    stages = np.append(np.arange(queries.n_stages + 1), queries.n_stages + extra_stages)
    time = np.tile(queries.stage_s * stages, (len(row), 1))
    return _Particles(
        build_tracks_from_points(np.hstack([points, final_point]), time, space),
        query_index,
        slot_index,
        path_probability[row, slot_index] / counts[row, slot_index],
    )


def _sample_improbable_paths(probability: FloatArray) -> FloatArray:
    """Return `probability`, of shape (n_queries, n_slots), with its small values rounded.

    Each becomes 0 or `_MIN_PATH_PROBABILITY`, such that the sum of each row changes little.
    """
    is_improbable = probability < _MIN_PATH_PROBABILITY
    cumulative_count = np.rint(
        np.cumsum(probability * is_improbable, axis=1) / _MIN_PATH_PROBABILITY
    )
    is_sampled = np.diff(cumulative_count, prepend=0) > 0
    return np.where(is_improbable, _MIN_PATH_PROBABILITY * is_sampled, probability)


def _compute_paces(ensemble: PathEnsemble, batch: slice) -> FloatArray:
    """Return factors on the travel time, of shape (n_queries, _N_PACES), for the queries in `batch`.

    They are log-normal, and vary more for a query whose paths differ in length.
    """
    from scipy.special import ndtri

    probability = ensemble.paths.probability[batch]
    length_m = ensemble.paths.length_m[batch]
    mean_m = (probability * length_m).sum(axis=1, keepdims=True)
    variance_m2 = (probability * (length_m - mean_m) ** 2).sum(axis=1, keepdims=True)
    log_pace = _PACE_SPREAD_FRACTION * divide_or_fill(np.sqrt(variance_m2), mean_m)
    log_pace = log_pace * ndtri((np.arange(_N_PACES) + 0.5) / _N_PACES)
    return np.exp(np.clip(log_pace, -np.log(_MAX_PACE_FACTOR), np.log(_MAX_PACE_FACTOR)))
