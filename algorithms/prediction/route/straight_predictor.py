"""Constant-velocity extrapolation (dead reckoning): the baseline, and the PS-Tree's fallback.

The PS-Tree (Lai et al. 2013) is a published method that counts the sequences of H3 cells of past
trips in a prefix tree. The forecast horizon is how far ahead a position is predicted. The lead time
is the time from a track's last fix to its predicted position: the horizon plus the age of that fix.
The error radius is the distance from the predicted position that contains the true position in 80%
of cases. It is learned from cases: past fixes whose later position is known. Cases with the same
`block_key` are close in space and time, as measured in the units of `MotionScale`. `TrackCursors`
are instants on tracks, from which earlier and later positions are interpolated. The next cell is
the H3 hexagon that an object enters when it leaves its current one. A cell spacing is the distance
between the centers of adjacent cells. A `Segmentation` holds a batch of fixes (`input_tracks`), and
its finished and unfinished trips. `settings.continuity` splits tracks at gaps, and at jumps (moves
that are too fast to be real).

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ...arrays.operations import norm, normalize_vectors
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks, build_tracks_from_points
from ...geometry.hexagons import compute_h3_spacing_m, find_first_exit_edges
from ...progress import ProgressCallback, discard_progress
from ...segmentation.incremental_trips import Segmentation
from ..events.ensemble import CandidatePaths
from .cursors import (
    REPORTED_MOTION_USES,
    MotionScale,
    ReportedMotionUse,
    TrackCursors,
    sample_training_fixes,
)
from .error_radius import (
    ErrorRadiusModel,
    Residuals,
    UncertaintyFeatures,
    apply_min_radius_growth,
    compute_space_time_block_keys,
)
from .forecast import (
    RankedRoutes,
    RouteForecast,
    RouteSettings,
    create_empty_next_cells,
    rank_next_cells,
    trace_cell_probabilities,
)

_VELOCITY_WINDOW_S = 60.0
"""The time before the last fix over which the velocity is averaged."""
_VERTEX_TIME_FRACTIONS = np.linspace(0, 1, 9)
"""The times of a predicted path's vertices, as fractions of the lead time."""
_MAX_TRAINING_CASES = 5000
"""The maximum number of fixes from which the error radius is learned."""
_RADIUS_DISPLACEMENT_FRACTION = 0.5
"""The initial error radius is this fraction of the predicted displacement, plus `_MIN_RADIUS_M`."""
_MIN_RADIUS_M = 10
"""The initial error radius of an object that is predicted not to move."""
_EXIT_RAY_CELL_SPACINGS = 3
"""The length of the ray that finds the next H3 cell. It always leaves the current cell."""


def compute_distance_uncertainty_features(displacement_m: FloatArray) -> UncertaintyFeatures:
    """Return the input of `ErrorRadiusModel` from the length of each predicted displacement alone."""
    initial_radius_m = _RADIUS_DISPLACEMENT_FRACTION * displacement_m + _MIN_RADIUS_M
    log_radius = np.log(initial_radius_m)
    features = np.column_stack([log_radius, (log_radius / 2) ** 2])
    return UncertaintyFeatures(initial_radius_m, features)


def predict_radius_from_distance(
    radius_model: ErrorRadiusModel, displacement_m: FloatArray, lead_time_horizons: FloatArray
) -> FloatArray:
    """Return the error radius of each displacement, predicted for `lead_time_horizons`."""
    radius_m, horizon_radius_m = (
        radius_model.predict_radius(*compute_distance_uncertainty_features(length_m))
        for length_m in (displacement_m, displacement_m / lead_time_horizons)
    )
    return apply_min_radius_growth(radius_m, horizon_radius_m, lead_time_horizons)


def estimate_velocity(
    tracks: Tracks, fix_indices: IndexArray, horizon_s: float, use: ReportedMotionUse
) -> PointArray:
    """Return the velocity in m/s at each of `fix_indices`, of shape (n, 3).

    The components that `use` does not take from the reported columns are means over
    `_VELOCITY_WINDOW_S`, or over the past that a cursor can read, which is a multiple of `horizon_s`.
    """
    cursors = TrackCursors.from_fixes(tracks, fix_indices, horizon_s)
    velocity_mps = cursors.compute_mean_velocity(_VELOCITY_WINDOW_S)
    return cursors.apply_reported_motion(velocity_mps, use)[:, 0]


@dataclass(frozen=True)
class StraightPredictor:
    """A `RoutePredictor` that extrapolates the mean velocity of the last minute.

    It uses the training data only to learn its error radius, and whether the reported speed and
    course predict better than that mean.
    """

    matches_from_trip_start: ClassVar[bool] = False
    """False: `predict` reads only the end of a track, so it need not be trimmed to its trip."""
    requires_hexagons: ClassVar[bool] = False
    """False: the predictor also works with planar coordinates, which have no H3 cells."""

    settings: RouteSettings
    """The forecast horizon and the other resolved settings."""
    radius_model: ErrorRadiusModel
    """Predicts the error radius."""
    reported_motion_use: ReportedMotionUse = ReportedMotionUse()
    """The reported columns that replace the measured heading or speed."""

    @classmethod
    def fit(
        cls,
        history: Segmentation,
        settings: RouteSettings,
        progress: ProgressCallback = discard_progress,
    ) -> StraightPredictor:
        """Learn the error radius from extrapolations at a sample of the fixes of `history`."""
        tracks = settings.continuity.split_at_discontinuities(history.input_tracks)
        horizon_s = settings.horizon
        fix_indices = sample_training_fixes(
            tracks, horizon_s, _MAX_TRAINING_CASES, settings.stay_rule
        )
        true_position = tracks.interpolate_points_at_time(
            tracks.track[fix_indices], tracks.time[fix_indices] + horizon_s
        )
        # The tracks have no gaps, so each fix is bridged (joined) to the next unless it ends its track.
        scale = MotionScale.from_tracks(
            tracks, is_bridged=np.isfinite(tracks.step_s), horizon_s=horizon_s
        )
        true_displacement_m = true_position - tracks.points[fix_indices]

        def compute_total_log_error(use: ReportedMotionUse) -> float:
            displacement_m = estimate_velocity(tracks, fix_indices, horizon_s, use) * horizon_s
            return float(scale.to_log_distance(norm(displacement_m - true_displacement_m)).sum())

        best_use = min(REPORTED_MOTION_USES, key=compute_total_log_error)
        displacement_m = estimate_velocity(tracks, fix_indices, horizon_s, best_use) * horizon_s
        residuals = Residuals(
            *compute_distance_uncertainty_features(norm(displacement_m)),
            error_m=norm(displacement_m - true_displacement_m),
            block_key=compute_space_time_block_keys(tracks, fix_indices, scale),
        )
        return cls(settings, ErrorRadiusModel().append_residuals(residuals), best_use)

    def with_recent_history(
        self, recent_history: Segmentation, progress: ProgressCallback = discard_progress
    ) -> StraightPredictor:
        """Return this predictor unchanged. Only `fit` updates its error radius."""
        return self

    def predict(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> RouteForecast:
        """Extrapolate each track of `current` for its `lead_time_s` after its last fix."""
        current = self.settings.continuity.select_since_last_jump(current)
        velocity_mps = estimate_velocity(
            current, current.last_fix_index, self.settings.horizon, self.reported_motion_use
        )
        start_point = current.points[current.last_fix_index, None]
        displacement_m = (velocity_mps * lead_time_s[:, None])[:, None]
        vertices = current.space.project_to_surface(
            start_point + displacement_m * _VERTEX_TIME_FRACTIONS[:, None]
        )
        vertex_times = current.end_time[:, None] + lead_time_s[:, None] * _VERTEX_TIME_FRACTIONS

        track_index = np.arange(len(current))
        probability = np.ones(len(current))
        routes = RankedRoutes(
            build_tracks_from_points(vertices, vertex_times, current.space),
            track_index,
            probability,
            is_from_history=np.zeros(len(current), dtype=bool),
        )
        compute_cell_probabilities = partial(
            trace_cell_probabilities,
            vertices,
            vertex_times,
            track_index,
            probability,
            self.settings,
        )
        radius_m = predict_radius_from_distance(
            self.radius_model, norm(displacement_m[:, 0]), lead_time_s / self.settings.horizon
        )
        return RouteForecast(
            routes,
            compute_cell_probabilities,
            position=vertices[:, -1],
            radius_m=radius_m,
            next_cells=self._predict_next_cells(start_point, displacement_m),
        )

    def predict_paths(
        self,
        current: Tracks,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return the straight line of each track of `current`, sampled at `lead_times_s`."""
        current = self.settings.continuity.select_since_last_jump(current)
        return self.predict_held_out_paths(current, current.last_fix_index, lead_times_s)

    def predict_held_out_paths(
        self,
        tracks: Tracks,
        fix_indices: IndexArray,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return the straight lines from `fix_indices`. They depend on no training data."""
        velocity_mps = estimate_velocity(
            tracks, fix_indices, self.settings.horizon, self.reported_motion_use
        )
        start_point = tracks.points[fix_indices, None]
        points = start_point + velocity_mps[:, None] * lead_times_s[..., None]
        return CandidatePaths.from_single_paths(
            tracks.space.project_to_surface(points) - start_point
        )

    def _predict_next_cells(
        self, start_point: PointArray, displacement_m: PointArray
    ) -> IndexArray:
        """Return `RouteForecast.next_cells`: the adjacent H3 cell that each heading points into.

        Both arguments have shape (n_tracks, 1, 3). A stationary track has no next cell.
        """
        n_tracks = len(start_point)
        resolution = self.settings.resolution
        if not self.settings.ranks_next_cells:
            return create_empty_next_cells(n_tracks)
        heading = normalize_vectors(displacement_m)
        ray_offset_m = heading * _EXIT_RAY_CELL_SPACINGS * compute_h3_spacing_m(resolution)
        rays = np.stack([start_point, start_point + ray_offset_m], axis=2)
        edge_index, adjacent_cells = find_first_exit_edges(rays, resolution)
        next_cell = np.where(edge_index >= 0, np.take_along_axis(adjacent_cells, edge_index, 1), 0)
        return rank_next_cells(np.arange(n_tracks), next_cell[:, 0], np.ones(n_tracks), n_tracks)
