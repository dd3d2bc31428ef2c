"""The protocol that all route predictors implement, with its settings and its result.

The forecast horizon is how far ahead a position is predicted. The lead time is the time from a
track's last fix to its predicted position: the horizon plus the age of that fix. The next cell is
the H3 hexagon that an object enters when it leaves its current one. A traversal is one pass of a
track through an H3 cell, with its entry and exit time. The PS-Tree (Lai et al. 2013) is a published
method that counts the sequences of H3 cells of past trips in a prefix tree. A continuation is the
rest of such a sequence after the cells of the current trip. A step is the move from one fix to the
next fix of its track, and has the index of its first fix. A gap is a time between two consecutive
fixes that is too long to interpolate across. A jump is a move between two consecutive fixes that is
too fast to be real. A `Segmentation` holds a batch of fixes (`input_tracks`), and its finished and
unfinished trips. A `Space` is the Earth or a plane, and points are 3-D Cartesian positions on it,
in meters.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Protocol

import numpy as np

from ...arrays.operations import (
    compute_offsets,
    enumerate_within_runs,
    find_run_offsets,
    mark_run_starts,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks, build_tracks_from_points
from ...geometry.geodesy import EARTH, Space
from ...progress import ProgressCallback, discard_progress
from ...segmentation.cell_traversals import CellTraversals, trace_cells
from ...segmentation.continuity import Continuity
from ...segmentation.incremental_trips import Segmentation
from ...segmentation.stays import StayRule
from ..events.ensemble import CandidatePaths

MAX_NEXT_CELLS = 6
"""The number of cells that are adjacent to a hexagon."""


@dataclass(frozen=True)
class RouteSettings:
    """The settings of a route predictor, with all defaults resolved."""

    horizon: float
    """The forecast horizon in seconds."""
    resolution: int
    """The H3 resolution of the cells."""
    continuity: Continuity = Continuity(max_gap=np.inf, max_speed=np.inf)
    """The limits beyond which a step between two fixes is a gap or a jump."""
    min_count: int = 1
    """For the PS-Tree: the minimum number of past trips that support a continuation."""
    min_fraction: float = 0.0
    """For the PS-Tree: the minimum fraction of past trips that support a continuation."""
    ranks_next_cells: bool = False
    """Whether `RouteForecast.next_cells` is required."""
    stay_rule: StayRule | None = None
    """Identifies stationary fixes, of which few are used as training cases."""


@dataclass(frozen=True)
class RankedRoutes:
    """Predicted routes, sorted by the track that they continue and then by rank."""

    paths: Tracks
    """One track for each route, with the predicted time of each vertex."""
    track_index: IndexArray
    """Shape (n_routes,): the input track that each route continues."""
    probability: FloatArray
    """Shape (n_routes,): the probability that the track follows the route."""
    is_from_history: BoolArray
    """Shape (n_routes,): False where the route only extrapolates the current motion."""

    @property
    def rank(self) -> IndexArray:
        """The rank of each route among those of its track, starting at 1."""
        return enumerate_within_runs(self.track_index) + 1

    @classmethod
    def from_batches(cls, batches: list[RankedRoutes], batch_starts: IndexArray) -> RankedRoutes:
        """Join `batches`, adding each one's value in `batch_starts` to its track indices."""
        paths = build_tracks_from_points(
            np.concatenate([batch.paths.points for batch in batches]),
            np.concatenate([batch.paths.time for batch in batches]),
            batches[0].paths.space,
            compute_offsets(np.concatenate([batch.paths.n_fixes_per_track for batch in batches])),
        )
        return cls(
            paths,
            _concatenate_track_indices(batches, batch_starts),
            np.concatenate([batch.probability for batch in batches]),
            np.concatenate([batch.is_from_history for batch in batches]),
        )

    def reorder_tracks(self, new_track_indices: IndexArray) -> RankedRoutes:
        """Return the routes with track `i` moved to the index `new_track_indices[i]`."""
        route_order = np.argsort(new_track_indices[self.track_index], kind="stable")
        return RankedRoutes(
            self.paths.select(route_order),
            new_track_indices[self.track_index[route_order]],
            self.probability[route_order],
            self.is_from_history[route_order],
        )


@dataclass(frozen=True)
class CellProbabilities:
    """The H3 cells that tracks may traverse: one row per track and cell, by track and entry time."""

    track_index: IndexArray
    """Shape (n_rows,): the input track."""
    cell: IndexArray
    """Shape (n_rows,): the H3 cell."""
    probability: FloatArray
    """Shape (n_rows,): the probability that the track traverses the cell."""
    entry_time: FloatArray
    """Shape (n_rows,): the expected Unix time at which it enters the cell, if it does."""


@dataclass(frozen=True)
class RouteForecast:
    """The output of a route predictor for a set of tracks."""

    routes: RankedRoutes
    """One or more routes for each track."""
    compute_cell_probabilities: Callable[[], CellProbabilities]
    """Computes `cell_probabilities` on demand."""
    position: PointArray
    """Shape (n_tracks, 3): the predicted position at the end of the forecast horizon."""
    radius_m: FloatArray
    """Shape (n_tracks,): the radius around `position` that holds the true position in 80% of cases."""
    next_cells: IndexArray
    """Shape (n_tracks, MAX_NEXT_CELLS): the next H3 cell, most probable first, padded with 0."""

    @cached_property
    def cell_probabilities(self) -> CellProbabilities:
        """The H3 cells that each track may traverse."""
        return self.compute_cell_probabilities()

    @classmethod
    def create_empty(cls, space: Space) -> RouteForecast:
        """Return a forecast for zero tracks in `space`."""
        empty_values = np.zeros(0)
        empty_indices = np.zeros(0, dtype=np.int64)
        empty_points = np.zeros((0, 3))
        paths = build_tracks_from_points(empty_points, empty_values, space, compute_offsets([]))
        routes = RankedRoutes(paths, empty_indices, empty_values, np.zeros(0, dtype=bool))
        create_cells = partial(
            CellProbabilities, empty_indices, empty_indices, empty_values, empty_values
        )
        return cls(routes, create_cells, empty_points, empty_values, create_empty_next_cells(0))

    @property
    def is_from_history(self) -> BoolArray:
        """Shape (n_tracks,): whether each track's top-ranked route is based on past tracks."""
        return self.routes.is_from_history[mark_run_starts(self.routes.track_index)]


class RoutePredictor(Protocol):
    """An immutable, fitted route prediction method."""

    matches_from_trip_start: ClassVar[bool]
    """Whether `predict` needs each track trimmed to its current trip, without earlier stays."""
    requires_hexagons: ClassVar[bool]
    """Whether the predictor works on H3 cells, and therefore cannot use planar coordinates."""

    @classmethod
    def fit(
        cls,
        history: Segmentation,
        settings: RouteSettings,
        progress: ProgressCallback = discard_progress,
    ) -> RoutePredictor:
        """Return a predictor that is trained on the tracks and trips of `history`."""

    def with_recent_history(
        self, recent_history: Segmentation, progress: ProgressCallback = discard_progress
    ) -> RoutePredictor:
        """Return a predictor that also uses later data.

        `recent_history.input_tracks` holds all fixes since `fit`, whereas its `finished_trips` are
        only those that have finished since the previous call.
        """

    def predict(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> RouteForecast:
        """Forecast each track of `current` from its last fix.

        `lead_time_s`, of shape (n_tracks,), is the forecast horizon plus the age of that fix.
        """

    def predict_paths(
        self,
        current: Tracks,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return the weighted paths of each track of `current`, which differ in course and timing.

        `lead_times_s`, of shape (n_tracks, n_times), holds the times after the last fix to sample.
        """

    def predict_held_out_paths(
        self,
        tracks: Tracks,
        fix_indices: IndexArray,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths | None:
        """Return `predict_paths` from `fix_indices` of the training data `tracks`, which has no gaps.

        The training data around each fix is withheld. The result is None if it cannot be.
        """


def aggregate_cell_probabilities(
    traversals: CellTraversals, path_track_index: IndexArray, path_weights: FloatArray
) -> CellProbabilities:
    """Sum the weights of each track's predicted paths through each cell.

    Parameters
    ----------
    traversals : CellTraversals
        The cells of the paths. Its `track_index` identifies a path. Only a path's first traversal
        of a cell counts.
    path_track_index : IndexArray of shape (n_paths,)
        The input track that each path continues.
    path_weights : FloatArray of shape (n_paths,)
        The probability of each path.

    Returns
    -------
    CellProbabilities
        Its entry times are weighted means over the paths.
    """
    order = np.lexsort(
        (traversals.track_index, traversals.cell, path_track_index[traversals.track_index])
    )
    order = order[mark_run_starts(traversals.track_index[order], traversals.cell[order])]
    path_index = traversals.track_index[order]
    cell = traversals.cell[order]
    entry_time = traversals.entry_time[order]

    group_starts = find_run_offsets(path_track_index[path_index], cell)[:-1]
    track_index = path_track_index[path_index[group_starts]]
    weights = path_weights[path_index]
    total_weight = np.add.reduceat(weights, group_starts)
    mean_entry_time = np.add.reduceat(weights * entry_time, group_starts) / total_weight
    row_order = np.lexsort((mean_entry_time, track_index))
    return CellProbabilities(
        track_index[row_order],
        cell[group_starts][row_order],
        np.minimum(total_weight, 1)[row_order],
        mean_entry_time[row_order],
    )


def trace_cell_probabilities(
    vertices: PointArray,
    vertex_times: FloatArray,
    path_track_index: IndexArray,
    path_weights: FloatArray,
    settings: RouteSettings,
) -> CellProbabilities:
    """Trace paths through H3 cells, and apply `aggregate_cell_probabilities` to them.

    `vertices` has shape (n_paths, n_vertices, 3), and `vertex_times` (n_paths, n_vertices).
    """
    traversals = trace_cells(
        build_tracks_from_points(vertices, vertex_times, EARTH), settings.resolution
    )
    return aggregate_cell_probabilities(traversals, path_track_index, path_weights)


def create_empty_next_cells(n_tracks: int) -> IndexArray:
    """Return a `RouteForecast.next_cells` array that holds only padding."""
    return np.zeros((n_tracks, MAX_NEXT_CELLS), dtype=np.int64)


def rank_next_cells(
    track_index: IndexArray, cell: IndexArray, weights: FloatArray, n_tracks: int
) -> IndexArray:
    """Return `RouteForecast.next_cells`: each track's cells by descending total weight.

    `track_index`, `cell` and `weights` have one element per weighted vote. Votes for cell 0 are
    ignored.
    """
    order = np.lexsort((cell, track_index))
    order = order[cell[order] != 0]
    group_starts = find_run_offsets(track_index[order], cell[order])[:-1]
    total_weights = np.add.reduceat(weights[order], group_starts)
    vote_indices = order[group_starts]
    vote_indices = vote_indices[np.lexsort((-total_weights, track_index[vote_indices]))]
    rank = enumerate_within_runs(track_index[vote_indices])
    is_listed = rank < MAX_NEXT_CELLS
    vote_indices = vote_indices[is_listed]
    next_cells = create_empty_next_cells(n_tracks)
    next_cells[track_index[vote_indices], rank[is_listed]] = cell[vote_indices]
    return next_cells


def concatenate_forecasts(forecasts: list[RouteForecast], space: Space) -> RouteForecast:
    """Join the `forecasts` for consecutive batches of tracks in `space`, renumbering the tracks."""
    if len(forecasts) == 1:
        return forecasts[0]
    forecasts = [RouteForecast.create_empty(space), *forecasts]
    batch_starts = compute_offsets([len(forecast.position) for forecast in forecasts])[:-1]
    return RouteForecast(
        RankedRoutes.from_batches([forecast.routes for forecast in forecasts], batch_starts),
        partial(_concatenate_cell_probabilities, forecasts, batch_starts),
        np.concatenate([forecast.position for forecast in forecasts]),
        np.concatenate([forecast.radius_m for forecast in forecasts]),
        np.concatenate([forecast.next_cells for forecast in forecasts]),
    )


def _concatenate_cell_probabilities(
    forecasts: list[RouteForecast], batch_starts: IndexArray
) -> CellProbabilities:
    """Return the `cell_probabilities` of `concatenate_forecasts`."""
    cell_batches = [forecast.cell_probabilities for forecast in forecasts]
    return CellProbabilities(
        _concatenate_track_indices(cell_batches, batch_starts),
        np.concatenate([batch.cell for batch in cell_batches]),
        np.concatenate([batch.probability for batch in cell_batches]),
        np.concatenate([batch.entry_time for batch in cell_batches]),
    )


def _concatenate_track_indices(
    batches: list[RankedRoutes] | list[CellProbabilities], batch_starts: IndexArray
) -> IndexArray:
    """Join the `track_index` of `batches`, each increased by its value in `batch_starts`."""
    return np.concatenate(
        [batches[index].track_index + start for index, start in enumerate(batch_starts)]
    )


def reorder_forecast(forecast: RouteForecast, new_track_indices: IndexArray) -> RouteForecast:
    """Return `forecast` with its track `i` moved to the index `new_track_indices[i]`."""
    track_order = np.argsort(new_track_indices)
    return RouteForecast(
        forecast.routes.reorder_tracks(new_track_indices),
        partial(_reorder_cell_probabilities, forecast, new_track_indices),
        forecast.position[track_order],
        forecast.radius_m[track_order],
        forecast.next_cells[track_order],
    )


def _reorder_cell_probabilities(
    forecast: RouteForecast, new_track_indices: IndexArray
) -> CellProbabilities:
    """Return the `cell_probabilities` of `reorder_forecast`."""
    cells = forecast.cell_probabilities
    row_order = np.argsort(new_track_indices[cells.track_index], kind="stable")
    return CellProbabilities(
        new_track_indices[cells.track_index[row_order]],
        cells.cell[row_order],
        cells.probability[row_order],
        cells.entry_time[row_order],
    )
