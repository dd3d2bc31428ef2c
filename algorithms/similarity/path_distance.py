"""The path distance between tracks, and nearest-neighbor search under it.

The path distance is the weighted root mean square distance from each track's points to the other
track's line, combined with the difference in heading. Points beyond the other track's ends have a
small weight, so the distance hardly depends on where each track starts and ends.

A path is a track resampled to equally spaced points. A link is an edge from a query `track` to one
of its nearest neighbors, `other`. `LocalAxes` is a Cartesian frame centered on the data.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays.operations import dot, normalize_vectors, sample_stratified_indices
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress, iter_slices
from .local_axes import LocalAxes
from .neighbors import MAX_LINKS, NeighborLinks, check_link_limit, make_link_limit_error

MAX_EXACT_TRACKS = 1200
"""The maximum number of tracks for which the full distance matrix is computed."""

_POINTS_PER_PATH = 23
"""The number of equally spaced points on a track. Every second one is matched to the other track."""
_HEADING_HALF_SPAN = 0.08
"""A heading is measured between the points this fraction of the track's length behind and ahead."""
_TRACKS_PER_BATCH = 1000
"""The number of tracks that a thread resamples at once."""
_POINTS_PER_BATCH = 24_000
"""The approximate number of points that a thread matches at once."""

_OVERHANG_WEIGHT = 0.04
"""The weight of an overhanging point: one that lies beyond an end of the other track."""
_OVERHANG_ALONG_TRACK_SCALE = 0.05
"""The factor on an overhanging point's along-track offset. Its cross-track offset counts in full."""
_MIN_OVERHANG_SQUARED_COSINE = 0.18
"""A point overhangs only within this cone around the extension of the other track."""

_CANDIDATE_PAIR_BUDGET = 300_000
"""The target number of (query, candidate) pairs in an approximate search."""
_MAX_CANDIDATES_PER_QUERY = 200
"""The limit on a query's part of that budget. A query always gets at least `2 * k + 1`."""

_HEADING_SAMPLE_SIZE = 300
"""The number of tracks from which `heading_m` is estimated."""
_INITIAL_HEADING_LENGTH_FRACTION = 0.2
"""The initial estimate of `heading_m`, as a fraction of the median track length."""
_SAMPLED_TRACKS_PER_NEIGHBOR = 40
"""For that estimate, one in this many sampled tracks counts as a track's neighbor."""
_HEADING_TO_POSITION_RATIO = 1.5
"""The intended ratio of the heading term to the position term between neighbors."""
_MIN_HEADING_DIFFERENCE_RAD = 0.04
"""A floor on the typical heading difference. Smaller ones occur only in drawn, not measured, lines."""
_MAX_HEADING_CORRECTION_FACTOR = 4
"""The largest factor by which `heading_m` may differ from its initial estimate."""
_KEY_POINT_COUNT = 5
"""The number of points of a path in its search key."""
_KEY_SEARCH_TOLERANCE = 0.5
"""The fraction by which the k-d tree's approximate neighbors may be farther than the exact ones."""


@dataclass(frozen=True, eq=False)
class SampledPaths:
    """Tracks resampled to a fixed number of equally spaced points, without times."""

    points: FloatArray
    """Shape (n_tracks, n_points, n_axes), float32: the coordinates in `axes`, in meters."""
    directions: FloatArray
    """Shape (n_tracks, n_points, n_axes), float32: the unit vector of travel at each point."""
    length_m: FloatArray
    """Shape (n_tracks,): the length of the original track."""
    axes: LocalAxes
    """The coordinate frame. Paths can be compared only if they share it."""

    @classmethod
    def from_tracks(cls, trips: Tracks, axes: LocalAxes | None = None) -> SampledPaths:
        """Resample `trips` in the frame `axes`, or by default in a new frame."""
        axes = axes or LocalAxes.from_points(trips.points)
        # Shape (3, 1, n_points): behind, at and ahead of each point, as fractions of the length.
        span_offsets = _HEADING_HALF_SPAN * np.arange(-1, 2)[:, None, None]
        fractions = np.clip(np.linspace(0, 1, _POINTS_PER_PATH) + span_offsets, 0, 1)

        def interpolate_points(batch: slice) -> FloatArray:
            track_index = np.arange(batch.start, batch.stop)[:, None]
            start_m = trips.cumulative_distance_m[trips.first_fix_index[track_index]]
            cumulative_distance_m = start_m + fractions * trips.length_m[track_index]
            points = trips.interpolate_points_at_time(
                track_index, trips.interpolate_time_at_distance(track_index, cumulative_distance_m)
            )
            coordinates = axes.project_points(points.reshape(-1, 3))
            return coordinates.T.reshape(*cumulative_distance_m.shape, len(axes.basis_vectors))

        point_batches = map_in_threads(
            interpolate_points, list(iter_slices(len(trips), _TRACKS_PER_BATCH))
        )
        points_behind, points, points_ahead = np.concatenate(
            [interpolate_points(slice(0, 0)), *point_batches], axis=1
        )
        return cls(
            points=points.copy(),
            directions=normalize_vectors(points_ahead - points_behind).astype(np.float32),
            length_m=trips.length_m,
            axes=axes,
        )

    def __len__(self) -> int:
        return len(self.length_m)

    def sum_directed_errors(
        self,
        source_index: IndexArray,
        target_paths: SampledPaths,
        target_index: IndexArray,
        either_way: bool,
    ) -> FloatArray:
        """Match the points of source paths to target paths, and sum their weighted squared errors.

        Parameters
        ----------
        source_index : IndexArray of shape (n_targets, n_sources)
            Indices into these paths. Row `i` is compared with `target_index[i]`.
        target_paths : SampledPaths
            The paths that `target_index` refers to.
        target_index : IndexArray of shape (n_targets,)
            The target of each row.
        either_way : bool
            Treat opposite headings as equal.

        Returns
        -------
        FloatArray of shape (3, n_targets, n_sources)
            The weighted sums of squared position errors and of squared heading errors, and the sums
            of the weights.
        """
        axis_count = self.points.shape[2]
        row_shape = (len(target_index), -1, axis_count)
        # Coordinates relative to the target's start keep the float32 products accurate.
        origins = target_paths.points[target_index, :1]
        source_points = self.points[source_index, ::2].reshape(row_shape) - origins
        target_points = target_paths.points[target_index] - origins
        # Maximizing p.q - q.q / 2 over q minimizes the distance from p to q.
        nearest_index = (
            source_points @ target_points.transpose(0, 2, 1)
            - dot(target_points, target_points)[:, None] / 2
        ).argmax(axis=2)
        flat_index = nearest_index + _POINTS_PER_PATH * np.arange(len(target_index))[:, None]
        offsets = source_points - target_points.reshape(-1, axis_count).take(flat_index, axis=0)
        target_directions = (
            target_paths.directions[target_index].reshape(-1, axis_count).take(flat_index, axis=0)
        )

        along_track_m = dot(offsets, target_directions)
        position_errors = dot(offsets, offsets)
        half_spacing_m = (
            target_paths.length_m[target_index, None] / (2 * _POINTS_PER_PATH - 2)
        ).astype(np.float32)
        is_overhang = ((nearest_index == 0) & (along_track_m < -half_spacing_m)) | (
            (nearest_index == _POINTS_PER_PATH - 1) & (along_track_m > half_spacing_m)
        )
        along_track_squared = np.multiply(along_track_m, along_track_m, out=along_track_m)
        is_overhang &= along_track_squared > _MIN_OVERHANG_SQUARED_COSINE * position_errors
        # Removing the along-track offset within half a spacing gives the distance to the line.
        position_errors -= np.where(
            is_overhang,
            (1 - _OVERHANG_ALONG_TRACK_SCALE**2) * along_track_squared,
            np.minimum(along_track_squared, half_spacing_m * half_spacing_m),
        )

        cosines = dot(self.directions[source_index, ::2].reshape(row_shape), target_directions)
        # The squared chord between the unit vectors, which is about the squared angle.
        heading_errors = 2 - 2 * (np.abs(cosines) if either_way else cosines)
        weights = np.where(is_overhang, np.float32(_OVERHANG_WEIGHT), np.float32(1))
        terms = np.maximum(
            np.stack([position_errors * weights, heading_errors * weights, weights]), 0
        )
        return np.einsum("...i->...", terms.reshape(3, *source_index.shape, -1))

    def compute_keys(self, either_way: bool) -> FloatArray:
        """Return search keys of shape (n_tracks, 2 * _KEY_POINT_COUNT), from horizontal positions.

        Paths with close keys have a small path distance, but not always the smallest. With
        `either_way`, a path and its reverse have the same key.
        """
        keys = self.points[
            :, np.linspace(0, _POINTS_PER_PATH - 1, _KEY_POINT_COUNT).astype(int), :2
        ]
        if either_way:
            # Of five points, three sums and two differences with the mirrored points are distinct.
            reversed_keys = keys[:, ::-1]
            keys = (
                np.hstack([(keys + reversed_keys)[:, :3], np.abs(keys - reversed_keys)[:, :2]]) / 2
            )
        return keys.reshape(len(keys), 2 * _KEY_POINT_COUNT)


class PathIndex:
    """A `TrackDistanceIndex` for the path distance.

    Among more than `MAX_EXACT_TRACKS` tracks the neighbors are approximate: only the candidates with
    the closest keys are compared.

    Parameters
    ----------
    paths : SampledPaths
        The tracks to index.
    either_way : bool
        Ignore the direction of travel.
    heading_m : float, optional
        The distance in meters that equals a heading difference of one radian. By default it is
        estimated from `paths`.
    """

    def __init__(
        self, paths: SampledPaths, either_way: bool, heading_m: float | None = None
    ) -> None:
        self.paths = paths
        self.n_tracks = len(paths)
        self._either_way = either_way
        self._full_matrix: FloatArray | None = None
        self.heading_m = self._estimate_heading_m() if heading_m is None else heading_m

    def _estimate_heading_m(self) -> float:
        """Return a `heading_m` with which neighbors differ about equally in heading and position."""
        sample_index = sample_stratified_indices(self.n_tracks, _HEADING_SAMPLE_SIZE)
        if len(sample_index) < 2:
            return 0.0
        position_errors, heading_errors = self._compute_mean_squared_errors(
            sample_index, discard_progress
        )
        initial_m = _INITIAL_HEADING_LENGTH_FRACTION * float(np.median(self.paths.length_m))
        order = np.argsort(position_errors + initial_m**2 * heading_errors, axis=1)
        # Column 0 is the track itself.
        neighbor_index = order[:, 1 : max(len(sample_index) // _SAMPLED_TRACKS_PER_NEIGHBOR, 3)]
        position_error = np.median(np.take_along_axis(position_errors, neighbor_index, 1))
        heading_error = np.median(np.take_along_axis(heading_errors, neighbor_index, 1))
        heading_m = _HEADING_TO_POSITION_RATIO * np.sqrt(
            position_error / max(heading_error, _MIN_HEADING_DIFFERENCE_RAD**2)
        )
        min_heading_m = initial_m / _MAX_HEADING_CORRECTION_FACTOR
        max_heading_m = _MAX_HEADING_CORRECTION_FACTOR * initial_m
        return float(np.clip(heading_m, min_heading_m, max_heading_m))

    def _compute_mean_squared_errors(
        self, track_index: IndexArray, progress: ProgressCallback
    ) -> FloatArray:
        """Return the symmetric position and heading errors of all pairs, of shape (2, n, n)."""

        def sum_batch_errors(batch: slice) -> FloatArray:
            target_index = track_index[batch]
            source_index = np.broadcast_to(track_index, (len(target_index), len(track_index)))
            return self.paths.sum_directed_errors(
                source_index, self.paths, target_index, self._either_way
            )

        batch_size = max(2 * _POINTS_PER_BATCH // (_POINTS_PER_PATH * len(track_index)), 1)
        batches = list(iter_slices(len(track_index), batch_size))
        sums = np.concatenate(list(map_in_threads(sum_batch_errors, batches, progress)), axis=1)
        sums = sums + sums.transpose(0, 2, 1)
        return sums[:2] / sums[2]

    def compute_matrix(
        self, track_index: IndexArray, progress: ProgressCallback = discard_progress
    ) -> FloatArray:
        """Return the square matrix of distances between the tracks `track_index`, in meters."""
        if self._full_matrix is not None:
            return self._full_matrix[np.ix_(track_index, track_index)]
        position_errors, heading_errors = self._compute_mean_squared_errors(track_index, progress)
        distances = np.sqrt(position_errors + self.heading_m**2 * heading_errors)
        return distances * (1 - np.eye(len(track_index)))

    def compute_distances(
        self,
        first_index: IndexArray,
        second_index: IndexArray,
        progress: ProgressCallback = discard_progress,
        query_paths: SampledPaths | None = None,
    ) -> FloatArray:
        """Return the distance between the tracks `first_index[i]` and `second_index[i]`, in meters.

        `first_index` refers to `query_paths` if that is not None, and else to the indexed tracks.
        """
        if query_paths is None and self._full_matrix is not None:
            return self._full_matrix[first_index, second_index]
        first_paths = self.paths if query_paths is None else query_paths

        def compute_batch(batch: slice) -> FloatArray:
            sums = first_paths.sum_directed_errors(
                first_index[batch, None], self.paths, second_index[batch], self._either_way
            )
            sums += self.paths.sum_directed_errors(
                second_index[batch, None], first_paths, first_index[batch], self._either_way
            )
            position_errors, heading_errors, weights = sums
            return np.sqrt((position_errors + self.heading_m**2 * heading_errors) / weights)[:, 0]

        batches = list(iter_slices(len(first_index), 2 * _POINTS_PER_BATCH // _POINTS_PER_PATH))
        return np.concatenate([np.zeros(0), *map_in_threads(compute_batch, batches, progress)])

    def find_neighbors(
        self,
        track_index: IndexArray,
        k: int,
        track_rank: IndexArray | None = None,
        progress: ProgressCallback = discard_progress,
    ) -> NeighborLinks:
        """Return the `k` nearest other tracks of each of `track_index`.

        With `track_rank`, which has a number for every indexed track, only tracks of a lower rank than
        the query are considered.
        """
        candidate_index = self._find_candidates(
            self.paths, track_index, k, len(track_index), progress
        )
        if track_rank is None:
            is_eligible = candidate_index != track_index[:, None]
        else:
            # Adding the track of the lowest rank gives every other query an eligible candidate.
            lowest_rank_index = track_rank.argmin() if len(track_rank) else 0
            candidate_index = np.column_stack(
                [candidate_index, np.full(len(track_index), lowest_rank_index)]
            )
            is_eligible = track_rank[candidate_index] < track_rank[track_index, None]
        return self._select_nearest(track_index, candidate_index, is_eligible, k, progress)

    def query_neighbors(
        self, query_paths: SampledPaths, k: int, progress: ProgressCallback = discard_progress
    ) -> NeighborLinks:
        """Return the `k` nearest indexed tracks of each of `query_paths`, which share their `axes`."""
        return self.query_batch_neighbors(query_paths, slice(None), k, progress)

    def query_batch_neighbors(
        self, query_paths: SampledPaths, batch: slice, k: int, progress: ProgressCallback
    ) -> NeighborLinks:
        """Return exactly the links that `query_neighbors` returns for the queries in `batch`.

        If `query_paths` is the indexed `paths`, a track is not its own neighbor.
        """
        query_index = np.arange(len(query_paths))[batch]
        candidate_index = self._find_candidates(
            query_paths, query_index, k, len(query_paths), progress
        )
        if query_paths is self.paths:
            is_other_track = candidate_index != query_index[:, None]
            return self._select_nearest(query_index, candidate_index, is_other_track, k, progress)
        return self._select_nearest(
            query_index, candidate_index, candidate_index >= 0, k, progress, query_paths
        )

    @cached_property
    def _kd_tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.paths.compute_keys(self._either_way), balanced_tree=False)

    def _find_candidates(
        self,
        query_paths: SampledPaths,
        query_index: IndexArray,
        k: int,
        total_query_count: int,
        progress: ProgressCallback,
    ) -> IndexArray:
        """Return the tracks to compare with each query, of shape (len(query_index), n_candidates).

        `total_query_count` is the size of the whole search, so that the result does not depend on
        batching. An exhaustive search among the indexed tracks also caches their distance matrix.
        """
        is_self_query = query_paths is self.paths
        check_link_limit(total_query_count, self.n_tracks - is_self_query, k)
        if is_self_query:
            is_exhaustive = self.n_tracks <= MAX_EXACT_TRACKS
            if is_exhaustive and self.n_tracks and self._full_matrix is None:
                self._full_matrix = self.compute_matrix(np.arange(self.n_tracks), progress)
        else:
            is_exhaustive = total_query_count * self.n_tracks <= MAX_EXACT_TRACKS**2 / 4
        budget_per_query = _CANDIDATE_PAIR_BUDGET // max(total_query_count, 1)
        candidate_count = max(min(budget_per_query, _MAX_CANDIDATES_PER_QUERY), 2 * k + 1)
        if is_exhaustive or candidate_count >= self.n_tracks:
            return np.broadcast_to(np.arange(self.n_tracks), (len(query_index), self.n_tracks))
        if candidate_count * total_query_count > MAX_LINKS:
            raise make_link_limit_error()
        query_keys = query_paths.compute_keys(self._either_way)[query_index]
        return self._kd_tree.query(
            query_keys, candidate_count, eps=_KEY_SEARCH_TOLERANCE, workers=-1
        )[1]

    def _select_nearest(
        self,
        query_index: IndexArray,
        candidate_index: IndexArray,
        is_eligible: BoolArray,
        k: int,
        progress: ProgressCallback,
        query_paths: SampledPaths | None = None,
    ) -> NeighborLinks:
        """Return the links to the `k` nearest eligible candidates of each query.

        `candidate_index` and `is_eligible` have the shape (n_queries, n_candidates). If `query_paths`
        is None, `query_index` refers to the indexed tracks.
        """
        rows, columns = np.nonzero(is_eligible)
        distances = np.full(candidate_index.shape, np.inf)
        distances[rows, columns] = self.compute_distances(
            query_index[rows], candidate_index[rows, columns], progress, query_paths
        )
        nearest_columns = np.argsort(distances, axis=1, kind="stable")[:, :k]
        distances = np.take_along_axis(distances, nearest_columns, 1).ravel()
        neighbor_index = np.take_along_axis(candidate_index, nearest_columns, 1).ravel()
        links = NeighborLinks(
            np.repeat(query_index, nearest_columns.shape[1]), neighbor_index, distances
        )
        return NeighborLinks.merge_parts([links.select_rows(np.isfinite(distances))])
