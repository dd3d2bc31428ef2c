"""Route prediction with the prefix-shared tree (PS-Tree) of Lai, Yu, Jiang and Li (2013).

Each trip becomes a sequence of H3 cells, and a prefix tree counts the sequences. A continuation is
the remainder of a past sequence that starts with all the cells of the current trip so far.

A continuation is frequent if enough past trips took it. A traversal is one pass of a track through
an H3 cell, with its entry and exit time. The forecast horizon is how far ahead a position is
predicted. The lead time is the time from a track's last fix to its predicted position: the horizon
plus the age of that fix. The error radius is the distance from the predicted position that contains
the true position in 80% of cases. It is calibrated on cases: past fixes whose later position is
known. Errors with the same `block_key` are correlated. A `Segmentation` holds a batch of fixes
(`input_tracks`), and its finished and unfinished trips. A step is the move from one fix to the next
fix of its track, and has the index of its first fix. `Continuity` holds the longest time and the
highest speed between two fixes that may be interpolated across, and `Continuity.bridged` marks the
steps within both limits.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import ClassVar

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    mark_run_starts,
    norm,
    partition_by_cost,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...data.tracks import Tracks, build_tracks_from_points
from ...geometry.hexagons import compute_h3_centers, compute_h3_spacing_m
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.cell_traversals import CellTraversals, trace_cells
from ...segmentation.incremental_trips import Segmentation
from ...timestamps.time_zones import MILLISECOND_S
from ...traffic.prefix_tree import PrefixTree
from ..events.ensemble import CandidatePaths
from .cursors import sample_training_fixes
from .error_radius import ErrorRadiusModel, Residuals
from .forecast import (
    RankedRoutes,
    RouteForecast,
    RouteSettings,
    aggregate_cell_probabilities,
    concatenate_forecasts,
    rank_next_cells,
    reorder_forecast,
)
from .straight_predictor import (
    StraightPredictor,
    compute_distance_uncertainty_features,
    predict_radius_from_distance,
)

MAX_CONTINUATIONS = 100
"""Only this many of a track's most frequent continuations become routes."""
_TRAIN_FRACTION = 0.7
"""The error radius is learned by predicting the later trips from this fraction of earlier ones."""
_MAX_CALIBRATION_CASES = 1000
"""The maximum number of fixes from which the error radius is learned."""
_MAX_CALIBRATION_FIXES = 300_000
"""The limit on the fixes of all calibration cases, each of which copies its trip so far."""
_MATCH_PAIRS_PER_BATCH = 500_000
"""The number of pairs of a trip and a past sequence that are compared at once."""
_MIN_SPEED_CELLS_PER_HORIZON = 0.01
"""The speed that is assumed for a track that has not moved."""


@dataclass(frozen=True, eq=False)
class _CellSequences:
    """The cell sequences of trips."""

    cells: IndexArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """The H3 cells of all sequences, concatenated."""
    lengths: IndexArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """Shape (n_sequences,): the number of cells in each sequence."""

    def append_traversals(self, traversals: CellTraversals) -> _CellSequences:
        """Return these sequences followed by those of `traversals`."""
        return _CellSequences(
            np.append(self.cells, traversals.cell),
            np.append(self.lengths, np.diff(traversals.sequence_offsets)),
        )

    def drop_last(self, n_sequences: int) -> _CellSequences:
        """Return these sequences without the last `n_sequences`."""
        lengths = self.lengths[: len(self.lengths) - n_sequences]
        return _CellSequences(self.cells[: lengths.sum()], lengths)

    def build_prefix_tree(self, prefixes: list[list[int]]) -> PrefixTree:
        """Return a tree that holds all sequences which extend one of `prefixes`, and few others.

        A sequence is included if it has the first and the last cell of a prefix, at the same indices.
        """
        offsets = compute_offsets(self.lengths)
        first_cells = self.cells[offsets[:-1]]
        order = np.argsort(first_cells)
        prefix_ends = [(prefix[0], prefix[-1], len(prefix)) for prefix in prefixes]
        first_cell, last_cell, length = np.array(prefix_ends, dtype=np.int64).reshape(-1, 3).T
        start_index = first_cells[order].searchsorted(first_cell)
        stop_index = first_cells[order].searchsorted(first_cell, "right")
        is_included = np.zeros(len(order), dtype=bool)
        for batch in partition_by_cost(stop_index - start_index, _MATCH_PAIRS_PER_BATCH):
            sequence_index = order[concatenate_ranges(start_index[batch], stop_index[batch])]
            prefix_index = np.repeat(
                np.arange(len(prefixes))[batch], (stop_index - start_index)[batch]
            )
            cell = self.cells.take(offsets[sequence_index] + length[prefix_index] - 1, mode="clip")
            is_included[sequence_index[cell == last_cell[prefix_index]]] = True
        bounds = zip(
            offsets[:-1][is_included].tolist(), offsets[1:][is_included].tolist(), strict=True
        )
        return PrefixTree(self.cells[start:stop].tolist() for start, stop in bounds)


@dataclass(frozen=True)
class PrefixTreePredictor:
    """A `RoutePredictor` that matches a trip's cell sequence from its start.

    A trip with no frequent continuation is extrapolated at constant velocity. The paper predicts
    no times; here a continuation is followed at the trip's mean speed so far.
    """

    matches_from_trip_start: ClassVar[bool] = True
    """True: `predict` needs each track trimmed to its current trip."""
    requires_hexagons: ClassVar[bool] = True
    """True: the predictor cannot use planar coordinates, which have no H3 cells."""

    settings: RouteSettings
    """The H3 resolution, the minimum support and the other resolved settings."""
    fallback_predictor: StraightPredictor
    """Predicts the tracks that have no frequent continuation."""
    radius_model: ErrorRadiusModel = field(default_factory=ErrorRadiusModel)
    """Predicts the error radius of the tracks that have one."""
    sequences: _CellSequences = field(default_factory=_CellSequences)
    """The cell sequences of the finished trips, and then those of the trips in progress."""
    n_unfinished_sequences: int = 0
    """The number of the latter."""

    @classmethod
    def fit(
        cls,
        history: Segmentation,
        settings: RouteSettings,
        progress: ProgressCallback = discard_progress,
    ) -> PrefixTreePredictor:
        """Add the earlier trips, learn the error radius on the later ones, and then add those."""
        trips = history.finished_trips
        split_time = np.quantile(trips.start_time, _TRAIN_FRACTION) if len(trips) else 0
        is_training_trip = trips.start_time <= split_time
        holdout_trips = trips.select(~is_training_trip)
        predictor = cls(settings, StraightPredictor.fit(history, settings))
        predictor = predictor.with_recent_history(
            Segmentation(
                input_tracks=trips,
                finished_trips=trips.select(is_training_trip),
                unfinished_trips=history.unfinished_trips,
            ),
            create_subprogress(progress, 0, 0.5),
        )
        radius_model = predictor._fit_radius_model(
            holdout_trips, create_subprogress(progress, 0.5, 0.8)
        )
        return replace(predictor, radius_model=radius_model).with_recent_history(
            replace(history, finished_trips=holdout_trips), create_subprogress(progress, 0.8, 1)
        )

    def with_recent_history(
        self, recent_history: Segmentation, progress: ProgressCallback = discard_progress
    ) -> PrefixTreePredictor:
        """Return a predictor with the newly finished trips added and the unfinished ones replaced."""
        finished_trips = recent_history.finished_trips
        traversals = self._trace_cells(
            finished_trips.concatenate_tracks(recent_history.unfinished_trips), progress
        )
        trip_index = traversals.track_index[traversals.sequence_offsets[:-1]]
        finished_sequences = self.sequences.drop_last(self.n_unfinished_sequences)
        return replace(
            self,
            sequences=finished_sequences.append_traversals(traversals),
            n_unfinished_sequences=int((trip_index >= len(finished_trips)).sum()),
        )

    def predict(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> RouteForecast:
        """Forecast each trip of `current` for its `lead_time_s` after its last fix."""
        is_matched, matched_forecast = self._predict_matched_tracks(
            current, lead_time_s, create_subprogress(progress, 0, 0.8)
        )
        forecasts = [matched_forecast]
        if not is_matched.all():
            fallback_forecast = self.fallback_predictor.predict(
                current.select(~is_matched),
                lead_time_s[~is_matched],
                create_subprogress(progress, 0.8, 1),
            )
            forecasts.append(fallback_forecast)
        input_track_indices = np.argsort(~is_matched, kind="stable")
        return reorder_forecast(
            concatenate_forecasts(forecasts, current.space), input_track_indices
        )

    def predict_paths(
        self,
        current: Tracks,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return the routes of `predict`, sampled at `lead_times_s`."""
        routes = self.predict(current, lead_times_s[:, -1], progress).routes
        track_index = routes.track_index
        points = routes.paths.interpolate_points_at_time(
            np.arange(len(track_index))[:, None],
            (current.end_time[:, None] + lead_times_s)[track_index],
        )
        shape = (len(current), routes.rank.max(initial=1))
        paths = CandidatePaths(
            np.zeros((*shape, *points.shape[1:]), np.float32),
            np.zeros(shape),
            np.zeros(shape, bool),
        )
        slots = (track_index, routes.rank - 1)
        paths.offset_m[slots] = points - current.points[current.last_fix_index[track_index], None]
        paths.probability[slots] = routes.probability
        paths.is_from_history[slots] = routes.is_from_history
        return paths

    def predict_held_out_paths(
        self,
        tracks: Tracks,
        fix_indices: IndexArray,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> None:
        """Return None: the counts of the tree cannot leave out a trip."""

    def _trace_cells(self, trips: Tracks, progress: ProgressCallback) -> CellTraversals:
        """Return the H3 cells that `trips` traverse, with no interpolation across gaps or jumps."""
        # The published method has a plain time limit, and infers nothing about longer gaps.
        is_bridged = replace(self.settings.continuity, infer_gaps=False).bridged(trips)
        return trace_cells(trips, self.settings.resolution, is_bridged, progress)

    def _fit_radius_model(self, trips: Tracks, progress: ProgressCallback) -> ErrorRadiusModel:
        """Learn the error radius from forecasts on `trips`, which must not be in the tree."""
        horizon_s = self.settings.horizon
        max_trip_fixes = trips.n_fixes_per_track.max(initial=1)
        max_cases = min(_MAX_CALIBRATION_CASES, 1 + _MAX_CALIBRATION_FIXES // max_trip_fixes)
        fix_indices = sample_training_fixes(trips, horizon_s, max_cases, stay_rule=None)
        trip_start_indices = trips.first_fix_index[trips.track[fix_indices]]
        is_matched, forecast = self._predict_matched_tracks(
            trips.select_fix_ranges(trip_start_indices, fix_indices + 1),
            np.full(len(fix_indices), horizon_s),
            progress,
        )
        fix_indices = fix_indices[is_matched]
        trip_index = trips.track[fix_indices]
        true_position = trips.interpolate_points_at_time(
            trip_index, trips.time[fix_indices] + horizon_s
        )
        displacement_m = norm(forecast.position - trips.points[fix_indices])
        residuals = Residuals(
            *compute_distance_uncertainty_features(displacement_m),
            error_m=norm(forecast.position - true_position),
            block_key=trip_index,
        )
        return ErrorRadiusModel().append_residuals(residuals)

    def _predict_matched_tracks(
        self, current: Tracks, lead_time_s: FloatArray, progress: ProgressCallback
    ) -> tuple[BoolArray, RouteForecast]:
        """Return whether each track has a frequent continuation, and a forecast for those that do."""
        traversals = self._trace_cells(current, create_subprogress(progress, 0, 0.5))
        n_sequences = len(self.sequences.lengths)
        # The epsilon stops a rounding error from raising an exact product to the next integer.
        min_count = max(
            self.settings.min_count, math.ceil(self.settings.min_fraction * n_sequences - 1e-9)
        )
        # A track with gaps has several sequences, of which the dictionary retains the last.
        sequence_track_indices = traversals.track_index[traversals.sequence_offsets[:-1]].tolist()
        prefix_by_track = dict(
            zip(sequence_track_indices, traversals.iter_cell_sequences(), strict=True)
        )

        prefix_tree = self.sequences.build_prefix_tree(list(prefix_by_track.values()))
        is_matched = np.zeros(len(current), dtype=bool)
        route_track_indices = []
        route_cells = []
        route_probabilities = []
        for track_index, prefix in prefix_by_track.items():
            progress(0.5 + 0.5 * track_index / len(current))
            continuations = prefix_tree.find_continuations(prefix, min_count)
            is_matched[track_index] = bool(continuations)
            total_count = sum(count for _, count in continuations)
            for cells, count in continuations[:MAX_CONTINUATIONS]:
                route_track_indices.append(track_index)
                route_cells.append((prefix[-1], *cells))
                route_probabilities.append(count / total_count)
        if not route_cells:
            return is_matched, RouteForecast.create_empty(current.space)

        matched_track_index = np.cumsum(mark_run_starts(np.array(route_track_indices))) - 1
        return is_matched, self._build_forecast(
            current.select(is_matched),
            lead_time_s[is_matched],
            matched_track_index,
            np.fromiter(chain.from_iterable(route_cells), np.int64),
            compute_offsets([len(cells) for cells in route_cells]),
            np.array(route_probabilities),
        )

    def _build_forecast(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        track_index: IndexArray,
        cells: IndexArray,
        route_offsets: IndexArray,
        probability: FloatArray,
    ) -> RouteForecast:
        """Convert routes of H3 cells to timed paths. The position is on each track's first route.

        Parameters
        ----------
        current : Tracks
            The trips to continue. Each has at least one route.
        lead_time_s : FloatArray of shape (n_tracks,)
            The time from each trip's last fix to its predicted position.
        track_index : IndexArray of shape (n_routes,)
            The trip of each route, in ascending order.
        cells : IndexArray
            The cells of all routes, concatenated. Each route starts with its trip's current cell.
        route_offsets : IndexArray of shape (n_routes + 1,)
            The bounds of each route in `cells`.
        probability : FloatArray of shape (n_routes,)
            The probability of each route, descending within a trip.
        """
        resolution = self.settings.resolution
        route_index = compute_group_index(route_offsets)
        first_vertex_index = route_offsets[:-1]
        last_vertex_index = route_offsets[1:] - 1
        current_position = current.points[current.last_fix_index]
        vertices = compute_h3_centers(cells)
        last_cell_centers = vertices[last_vertex_index]
        # Use the midpoints of the cell edges: a zigzag through the centers is a seventh too long.
        vertices = (vertices + np.roll(vertices, 1, axis=0)) / 2
        vertices[first_vertex_index] = current_position[track_index]
        vertices[last_vertex_index] = last_cell_centers

        min_speed_mps = (
            _MIN_SPEED_CELLS_PER_HORIZON * compute_h3_spacing_m(resolution) / self.settings.horizon
        )
        mean_speed_mps = current.length_m / np.maximum(current.duration_s, MILLISECOND_S)
        speed_mps = np.maximum(mean_speed_mps, min_speed_mps)
        cumulative_distance_m = np.cumsum(np.append(0, norm(np.diff(vertices, axis=0))))
        along_route_m = cumulative_distance_m - cumulative_distance_m[route_offsets[route_index]]
        vertex_track_index = track_index[route_index]
        vertex_times = (
            current.end_time[vertex_track_index] + along_route_m / speed_mps[vertex_track_index]
        )
        paths = build_tracks_from_points(vertices, vertex_times, current.space, route_offsets)

        top_route_index = np.flatnonzero(mark_run_starts(track_index))
        position = paths.interpolate_points_at_time(top_route_index, current.end_time + lead_time_s)
        radius_m = predict_radius_from_distance(
            self.radius_model,
            norm(position - current_position),
            lead_time_s / self.settings.horizon,
        )
        traversals = CellTraversals(
            track_index=route_index,
            cell=cells,
            entry_time=vertex_times,
            exit_time=vertex_times,
            sequence_offsets=route_offsets,
            resolution=resolution,
        )
        next_cell = cells[first_vertex_index + 1]
        return RouteForecast(
            RankedRoutes(
                paths,
                track_index,
                probability,
                is_from_history=np.ones(len(track_index), dtype=bool),
            ),
            partial(aggregate_cell_probabilities, traversals, track_index, probability),
            position,
            radius_m=radius_m,
            next_cells=rank_next_cells(track_index, next_cell, probability, len(current)),
        )
