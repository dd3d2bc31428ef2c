"""The default route predictor, which blends analog forecasting with motion extrapolation.

A case is one forecast for one track, and its query is that track's current state. The forecast
horizon is how far ahead a position is predicted. The lead time is the time from a track's last fix
to its predicted position: the horizon plus the age of that fix. The horizon distance is the typical
displacement of a moving object in one horizon. `MotionScale` holds both, and names that end in
`horizons` or `horizon_distances` are multiples of them. `TrackCursors` are instants on tracks, from
which earlier and later positions are interpolated. The error radius is the distance from the
predicted position that contains the true position in 80% of cases. The next cell is the H3 hexagon
that an object enters when it leaves its current one. A `Segmentation` holds a batch of fixes
(`input_tracks`), and its finished and unfinished trips. A step is the move from one fix to the next
fix of its track, and has the index of its first fix. A jump is a move between two consecutive fixes
that is too fast to be real. `Continuity` holds the longest time and the highest speed between two
fixes that may be interpolated across, and `Continuity.bridged` marks the steps within both limits.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    enumerate_within_runs,
    subsample_indices,
)
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks, build_tracks_from_points
from ...geometry.hexagons import find_first_exit_edges
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.continuity import select_since_last_split
from ...segmentation.incremental_trips import Segmentation
from ...stats.conditional_logit import compute_choice_probabilities, compute_linear_scores
from ..events.ensemble import CandidatePaths
from .alternatives import N_MOTION_ALTERNATIVES, RouteAlternatives
from .analog_index import AnalogIndex, build_continuous_tracks
from .cursors import MotionScale, TrackCursors, sample_training_fixes
from .error_radius import apply_min_radius_growth
from .forecast import (
    RankedRoutes,
    RouteForecast,
    RouteSettings,
    concatenate_forecasts,
    create_empty_next_cells,
    rank_next_cells,
    trace_cell_probabilities,
)
from .modes import find_density_mode, group_paths_into_routes
from .training import (
    CASE_BATCH_SIZE,
    BlendParameters,
    compute_blend_uncertainty_features,
    compute_fold_boundaries,
    fit_blend_parameters,
    map_case_batches,
    recalibrate_error_radius,
)

_MAX_TRAINING_FIXES = 2_000_000
"""Larger training data is subsampled. This is still several times what `AnalogIndex` indexes."""
_FIXES_PER_CHUNK = 5000
"""The length of the chunks that subsampling retains. It is enough for whole round trips."""
_VERTEX_TIME_FRACTIONS = np.linspace(0, 1, 17)
"""The times of a predicted path's vertices, as fractions of the lead time."""
_GAP_TOLERANCE_HORIZON_DISTANCES = 0.15
"""The position uncertainty up to which a gap is interpolated, and two trips are joined."""
_NEW_FIXES_PER_CALIBRATION_CASE = 4
"""One of this many new fixes is predicted before it is indexed, to calibrate the error radius."""
_MIN_TRACED_PROBABILITY = 0.01
"""Less probable paths add nothing to the H3 cell probabilities."""
_MIN_ANALOG_WEIGHT_FRACTION = 0.25
"""A route is based on history if analogs contribute more than this fraction of its probability."""


@dataclass(frozen=True)
class BlendPredictor:
    """A `RoutePredictor` that weights many candidate paths with a conditional logit model.

    The candidates, or alternatives, are to follow an analog (a similar state on a past track), to
    continue at constant velocity, and to stop.
    """

    matches_from_trip_start: ClassVar[bool] = False
    """False: `predict` reads the recent past of a track, including any stays before its trip."""
    requires_hexagons: ClassVar[bool] = False
    """False: the predictor also works with planar coordinates, which have no H3 cells."""

    settings: RouteSettings
    """The forecast horizon and the other resolved settings."""
    training_analog_index: AnalogIndex
    """The index of the tracks that were passed to `fit`."""
    analog_index: AnalogIndex
    """That index plus the tracks that were added since."""
    parameters: BlendParameters
    """The logit weights and the other learned parameters."""

    @classmethod
    def fit(
        cls,
        history: Segmentation,
        settings: RouteSettings,
        progress: ProgressCallback = discard_progress,
    ) -> BlendPredictor:
        """Index the tracks of `history`, and learn the parameters from them."""
        tracks = _subsample_track_chunks(history.input_tracks)
        is_bridged = settings.continuity.bridged(tracks)
        scale = MotionScale.from_tracks(tracks, is_bridged, settings.horizon)
        continuous_tracks = _split_at_uncertain_gaps(tracks, settings, scale)
        analog_index = AnalogIndex(scale, origin=np.zeros(3)).append_tracks(
            continuous_tracks, create_subprogress(progress, 0, 0.2)
        )
        parameters = fit_blend_parameters(
            analog_index, settings, create_subprogress(progress, 0.2, 1)
        )
        return cls(
            settings=settings,
            training_analog_index=analog_index,
            analog_index=analog_index,
            parameters=parameters,
        )

    def with_recent_history(
        self, recent_history: Segmentation, progress: ProgressCallback = discard_progress
    ) -> BlendPredictor:
        """Return a predictor that also indexes `recent_history`, with a recalibrated error radius.

        The logit weights are not refitted.
        """
        tracks = _subsample_track_chunks(recent_history.input_tracks)
        continuous_tracks = _split_at_uncertain_gaps(tracks, self.settings, self.analog_index.scale)
        last_indexed_time = max(
            (partition.end_time.max() for partition in self.analog_index.track_partitions),
            default=-np.inf,
        )
        n_new_fixes = int((continuous_tracks.time > last_indexed_time).sum())
        max_cases = min(CASE_BATCH_SIZE, n_new_fixes // _NEW_FIXES_PER_CALIBRATION_CASE)
        fix_indices = sample_training_fixes(
            continuous_tracks,
            self.settings.horizon,
            max_cases,
            self.settings.stay_rule,
            since=last_indexed_time,
        )
        parameters = self.parameters
        if len(fix_indices):
            parameters = recalibrate_error_radius(
                parameters, self.analog_index, continuous_tracks, fix_indices
            )
        analog_index = self.training_analog_index.append_tracks(continuous_tracks, progress)
        return replace(self, analog_index=analog_index, parameters=parameters)

    def predict(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> RouteForecast:
        """Forecast each track of `current` for its `lead_time_s` after its last fix."""
        current = _select_since_last_uncertain_gap(current, self.settings, self.analog_index.scale)
        predict_batch = partial(self._predict_batch, current, lead_time_s)
        forecasts = map_case_batches(predict_batch, len(current), progress)
        return concatenate_forecasts(forecasts, current.space)

    def predict_paths(
        self,
        current: Tracks,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return all alternatives of each track of `current`, sampled at `lead_times_s`."""
        current = _select_since_last_uncertain_gap(current, self.settings, self.analog_index.scale)
        return self._sample_paths(current, current.last_fix_index, lead_times_s, None, progress)

    def predict_held_out_paths(
        self,
        tracks: Tracks,
        fix_indices: IndexArray,
        lead_times_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> CandidatePaths:
        """Return the alternatives at `fix_indices`, with analogs from other blocks of time only."""
        fold_boundaries = compute_fold_boundaries(self.analog_index)
        return self._sample_paths(tracks, fix_indices, lead_times_s, fold_boundaries, progress)

    def _sample_paths(
        self,
        tracks: Tracks,
        fix_indices: IndexArray,
        lead_times_s: FloatArray,
        fold_boundaries: FloatArray | None,
        progress: ProgressCallback,
    ) -> CandidatePaths:
        """Return the alternatives at `fix_indices`. `fold_boundaries` is as in `RouteAlternatives`."""

        def sample_batch(batch: slice) -> CandidatePaths:
            alternatives, _, probabilities = self._weight_alternatives(
                tracks, fix_indices[batch], fold_boundaries
            )
            paths = alternatives.compute_paths(
                self.parameters.extrapolation, lead_times_s[batch, None] / self.settings.horizon
            )
            paths -= alternatives.query_cursors.point[:, :, None]
            is_analog = np.ones(probabilities.shape, dtype=bool)
            is_analog[:, -N_MOTION_ALTERNATIVES:] = False
            return CandidatePaths(paths.astype(np.float32, order="C"), probabilities, is_analog)

        return CandidatePaths.concatenate_rows(
            *map_case_batches(sample_batch, len(fix_indices), progress)
        )

    def _weight_alternatives(
        self, tracks: Tracks, fix_indices: IndexArray, fold_boundaries: FloatArray | None = None
    ) -> tuple[RouteAlternatives, FloatArray, FloatArray]:
        """Return the alternatives at `fix_indices`, their features and their probabilities."""
        alternatives = RouteAlternatives(
            TrackCursors.from_fixes(tracks, fix_indices, self.settings.horizon),
            self.analog_index,
            self.parameters.extrapolation,
            fold_boundaries,
        )
        features = alternatives.compute_features()
        scores = compute_linear_scores(features, self.parameters.weights)
        return (
            alternatives,
            features,
            compute_choice_probabilities(scores, alternatives.is_available),
        )

    def _predict_position(
        self, alternatives: RouteAlternatives, probabilities: FloatArray, end_points: PointArray
    ) -> tuple[PointArray, FloatArray]:
        """Return the mode of the alternatives' `end_points`, and its error radius."""
        position = find_density_mode(end_points, probabilities, self.parameters.bandwidth_m)
        uncertainty = compute_blend_uncertainty_features(
            end_points,
            probabilities,
            position,
            alternatives.velocity_change_features,
            alternatives.scale,
        )
        return position, self.parameters.radius_model.predict_radius(*uncertainty)

    def _predict_batch(
        self, current: Tracks, lead_time_s: FloatArray, batch: slice
    ) -> RouteForecast:
        """Return the forecast for the slice `batch` of the tracks. Each track is one case."""
        horizon_s = self.settings.horizon
        parameters = self.parameters
        alternatives, features, probabilities = self._weight_alternatives(
            current, current.last_fix_index[batch]
        )
        lead_time_horizons = lead_time_s[batch] / horizon_s
        paths = alternatives.compute_paths(
            parameters.extrapolation, lead_time_horizons[:, None, None] * _VERTEX_TIME_FRACTIONS
        )
        vertex_times = (
            current.end_time[batch, None] + lead_time_s[batch, None] * _VERTEX_TIME_FRACTIONS
        )

        position, radius_m = self._predict_position(alternatives, probabilities, paths[:, :, -1])
        if (lead_time_horizons > 1).any():
            horizon_points = alternatives.compute_paths(parameters.extrapolation, np.ones(1))
            _, horizon_radius_m = self._predict_position(
                alternatives, probabilities, horizon_points[:, :, 0]
            )
            radius_m = apply_min_radius_growth(radius_m, horizon_radius_m, lead_time_horizons)

        groups = group_paths_into_routes(paths, probabilities, position, alternatives.scale)
        route_probability = np.minimum(groups.member_weights.sum(axis=1), 1)
        analog_weight = groups.member_weights[:, :-N_MOTION_ALTERNATIVES].sum(axis=1)
        routes = RankedRoutes(
            paths=build_tracks_from_points(
                groups.vertices, vertex_times[groups.case_index], current.space
            ),
            track_index=groups.case_index,
            probability=route_probability,
            is_from_history=analog_weight > _MIN_ANALOG_WEIGHT_FRACTION * route_probability,
        )

        case_index, alternative_index = np.nonzero(probabilities >= _MIN_TRACED_PROBABILITY)
        path_weights = probabilities[case_index, alternative_index]
        path_weights = path_weights / np.bincount(case_index, path_weights)[case_index]
        compute_cell_probabilities = partial(
            trace_cell_probabilities,
            paths[case_index, alternative_index],
            vertex_times[case_index],
            case_index,
            path_weights,
            self.settings,
        )
        return RouteForecast(
            routes,
            compute_cell_probabilities,
            position=current.space.project_to_surface(position),
            radius_m=radius_m,
            next_cells=self._predict_next_cells(alternatives, features),
        )

    def _predict_next_cells(
        self, alternatives: RouteAlternatives, features: FloatArray
    ) -> IndexArray:
        """Rank each case's adjacent H3 cells by the probability of the paths that enter them."""
        n_cases = len(features)
        resolution = self.settings.resolution
        if self.parameters.next_cell_weights is None:
            return create_empty_next_cells(n_cases)
        scores = compute_linear_scores(features, self.parameters.next_cell_weights)
        probabilities = compute_choice_probabilities(scores, alternatives.is_available)
        edge_indices, adjacent_cells = find_first_exit_edges(
            alternatives.compute_cell_exit_paths(resolution), resolution
        )
        n_edges = adjacent_cells.shape[1]
        is_exit_edge = edge_indices[..., None] == np.arange(n_edges)
        # The subscripts are case, alternative and edge.
        edge_probabilities = np.einsum("ca,cae->ce", probabilities, is_exit_edge)
        case_index = np.repeat(np.arange(n_cases), n_edges)
        return rank_next_cells(
            case_index, adjacent_cells.ravel(), edge_probabilities.ravel(), n_cases
        )


def _split_at_uncertain_gaps(tracks: Tracks, settings: RouteSettings, scale: MotionScale) -> Tracks:
    """Split `tracks` at jumps, and at gaps in which the position is too uncertain to learn from."""
    tolerance_m = _GAP_TOLERANCE_HORIZON_DISTANCES * scale.horizon_distance_m
    is_bridged = settings.continuity.bridged(tracks, tolerance_m)
    return build_continuous_tracks(tracks, is_bridged, tolerance_m)


def _select_since_last_uncertain_gap(
    current: Tracks, settings: RouteSettings, scale: MotionScale
) -> Tracks:
    """Return the end of each track of `current`, split as the training tracks were.

    A track's last step is retained unless it is a jump, because it is the only measure of velocity.
    """
    continuity = settings.continuity
    tolerance_m = _GAP_TOLERANCE_HORIZON_DISTANCES * scale.horizon_distance_m
    is_step = np.isfinite(current.step_s)
    is_inner_gap = ~continuity.bridged(current, tolerance_m) & is_step & np.roll(is_step, -1)
    split_fix_index = np.flatnonzero(is_inner_gap | continuity.mark_jumps(current)) + 1
    return select_since_last_split(current, split_fix_index)


def _subsample_track_chunks(tracks: Tracks) -> Tracks:
    """Return about `_MAX_TRAINING_FIXES` fixes at most, as evenly spaced chunks of `tracks`."""
    if tracks.n_fixes <= _MAX_TRAINING_FIXES:
        return tracks
    n_chunks_per_track = -(-tracks.n_fixes_per_track // _FIXES_PER_CHUNK)
    track_index = compute_group_index(compute_offsets(n_chunks_per_track))
    offset_in_track = _FIXES_PER_CHUNK * enumerate_within_runs(track_index)
    start_fix_index = tracks.first_fix_index[track_index] + offset_in_track
    stop_fix_index = np.minimum(
        start_fix_index + _FIXES_PER_CHUNK, tracks.last_fix_index[track_index] + 1
    )
    n_chunks = len(start_fix_index)
    chunk_indices = subsample_indices(n_chunks, n_chunks * _MAX_TRAINING_FIXES // tracks.n_fixes)
    return tracks.select_fix_ranges(start_fix_index[chunk_indices], stop_fix_index[chunk_indices])
