"""Training of the default route predictor, by cross-validation over blocks of time.

A training case is a fix whose position one forecast horizon later is known. Its alternatives are
candidate paths, which follow analogs (similar past states) from the other blocks only.

The last two alternatives, the motion alternatives, are to continue at constant velocity and to
stop. A conditional logit gives each alternative a probability, and the predicted position is the
mode of their end points. A soft target rates the accuracy of an alternative from 0 to 1. The
forecast horizon is how far ahead a position is predicted. The horizon distance is the typical
displacement of a moving object in one horizon. `MotionScale` holds both, and names that end in
`horizons` or `horizon_distances` are multiples of them. `TrackCursors` are instants on tracks, from
which earlier and later positions are interpolated. The error radius is the distance from the
predicted position that contains the true position in 80% of cases. Errors with the same `block_key`
are close in space and time. The next cell is the H3 hexagon that an object enters when it leaves
its current one. An entry of the analog index is `2 * fix_index + is_reversed`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product, starmap

import numpy as np

from ...arrays.operations import norm, subsample_indices
from ...arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks
from ...geometry.hexagons import find_first_exit_edges
from ...parallel import map_in_threads
from ...progress import ProgressCallback, create_subprogress
from ...stats.conditional_logit import (
    ChoiceSets,
    compute_choice_probabilities,
    compute_linear_scores,
    fit_logit_weights,
)
from ...stats.quantiles import compute_weighted_quantile
from .alternatives import (
    N_MOTION_ALTERNATIVES,
    ExtrapolationParameters,
    RouteAlternatives,
    build_route_prior_weights,
    sample_true_cell_exit_path,
)
from .analog_index import AnalogIndex
from .cursors import REPORTED_MOTION_USES, MotionScale, TrackCursors, sample_training_fixes
from .error_radius import (
    ErrorRadiusModel,
    Residuals,
    UncertaintyFeatures,
    compute_space_time_block_keys,
)
from .forecast import RouteSettings
from .modes import find_density_mode

CASE_BATCH_SIZE = 250
"""The number of cases processed at once. Their arrays fit in the CPU cache."""
_FIRST_BATCH_SIZE = 60
"""The first of several batches runs alone, so that caches are not built in several threads at once."""
_MAX_TRAINING_CASES = 2500
"""About 40 cases per weight. More do not improve accuracy."""
_N_FOLDS = 5
"""The number of blocks of time."""
_MAX_FOLD_TIME_SAMPLES = 10_000
"""The maximum number of index entries from whose times the fold boundaries are estimated."""

_HEADING_WINDOW_GRID_HORIZONS = (0.05, 0.2, 0.5)
"""Candidates for the window over which the current heading is averaged."""
_SPEED_WINDOW_GRID_HORIZONS = (0.2, 0.1, 0.4, 0.8)
"""Candidates for the window over which the current speed is averaged."""
_SPEED_EXPONENT_AND_OFFSET_GRID = ((0.3, 0), (0, 0), (1, 0), (0.6, 0.5), (1, 1))
"""Candidates for (`speed_ratio_exponent`, `retained_offset_fraction`), from road traffic to aircraft.

In all three grids, the first candidate wins a tie.
"""

_INITIAL_BANDWIDTH_HORIZON_DISTANCES = 0.1
"""The mean-shift bandwidth before one has been selected."""
_BANDWIDTH_GRID_TOLERANCES = np.array([1, 1.5, 2, 3])
"""Candidates for the mean-shift bandwidth, as multiples of the error tolerance."""
_CENTRAL_ERROR_PERCENTILES = range(30, 71, 5)
"""Their mean selects the bandwidth. It is a more stable criterion than the median alone."""

_TOLERANCE_FRACTION = 0.9
"""The error tolerance of the soft targets, as a fraction of the median error under the prior."""
_MIN_TOLERANCE_HORIZON_DISTANCES = 0.0075
"""The lower bound of that error tolerance."""
_MIN_SOFT_TARGET = 0.003
"""Gives a case with no accurate alternative almost no influence, where it would dominate the loss."""

_SPREAD_QUANTILES = (0.5, 0.8, 0.95)
"""The quantiles of the distance from the alternatives' end points to the predicted position."""
_RADIUS_DISPLACEMENT_FRACTION = 0.2
"""The fraction of the predicted displacement that is added to the heuristic radius."""
_MIN_RADIUS_HORIZON_DISTANCES = 0.01
"""The constant term of the heuristic radius."""
_PRIOR_RADIUS_HORIZON_DISTANCES = 0.3
"""The error radius that is assumed without any information about the case."""
_HEURISTIC_RADIUS_WEIGHT = 0.5
"""The weight of the heuristic radius in its geometric mean with the prior radius.

This shrinkage applies until observed errors show that the heuristic is reliable.
"""


@dataclass(frozen=True)
class BlendParameters:
    """The learned parameters of `BlendPredictor`, apart from its analog index."""

    weights: FloatArray
    """Shape (n_features,): the conditional logit's weights for the position at the horizon."""
    next_cell_weights: FloatArray | None
    """Shape (n_features,): its weights for the next H3 cell. None unless next cells are ranked."""
    extrapolation: ExtrapolationParameters
    """How the current motion is extrapolated."""
    bandwidth_m: float
    """The kernel bandwidth with which the mode of the end points is found."""
    radius_model: ErrorRadiusModel
    """Predicts the error radius."""


def fit_blend_parameters(
    analog_index: AnalogIndex, settings: RouteSettings, progress: ProgressCallback
) -> BlendParameters:
    """Learn the parameters from the tracks in `analog_index`, or return priors if there is no case.

    They are fitted in sequence: the velocity windows, the logit weights, the other extrapolation
    parameters, the bandwidth, the error radius and, if `settings` asks, the next-cell weights.
    """
    scale = analog_index.scale
    prior_weights = build_route_prior_weights()
    bandwidth_m = _INITIAL_BANDWIDTH_HORIZON_DISTANCES * scale.horizon_distance_m
    fix_indices: IndexArray = np.zeros(0, dtype=np.int64)
    if analog_index.track_partitions:
        fix_indices = sample_training_fixes(
            analog_index.tracks, scale.horizon_s, _MAX_TRAINING_CASES, settings.stay_rule
        )
    if not len(fix_indices):
        return BlendParameters(
            weights=prior_weights,
            next_cell_weights=prior_weights if settings.ranks_next_cells else None,
            extrapolation=ExtrapolationParameters(),
            bandwidth_m=bandwidth_m,
            radius_model=ErrorRadiusModel(),
        )

    cases = _TrainingCases(analog_index, fix_indices, create_subprogress(progress, 0, 0.5))
    get_end_points = cache(cases.compute_end_points)
    end_points = get_end_points(cases.extrapolation)
    probabilities = cases.compute_probabilities(prior_weights)
    median_error_m = float(
        np.median(cases.compute_errors_m(end_points, probabilities, bandwidth_m))
    )
    tolerance_m = max(
        _TOLERANCE_FRACTION * median_error_m,
        _MIN_TOLERANCE_HORIZON_DISTANCES * scale.horizon_distance_m,
    )
    weights = fit_logit_weights(
        cases.to_choice_sets(cases.compute_soft_targets(end_points, tolerance_m)),
        prior_weights,
        progress=create_subprogress(progress, 0.5, 0.7),
    )
    probabilities = cases.compute_probabilities(weights)

    def compute_log_likelihood(candidate: ExtrapolationParameters) -> float:
        progress(0.7)
        targets = cases.compute_soft_targets(get_end_points(candidate), tolerance_m)
        return np.log((probabilities * targets).sum(axis=1)).sum()

    def compute_central_error_m(candidate_bandwidth_m: float) -> float:
        progress(0.8)
        errors_m = cases.compute_errors_m(end_points, probabilities, candidate_bandwidth_m)
        return float(np.percentile(errors_m, _CENTRAL_ERROR_PERCENTILES).mean())

    candidates = [
        replace(cases.extrapolation, speed_ratio_exponent=exponent, retained_offset_fraction=offset)
        for exponent, offset in _SPEED_EXPONENT_AND_OFFSET_GRID
    ]
    extrapolation = max(candidates, key=compute_log_likelihood)
    end_points = get_end_points(extrapolation)
    bandwidth_m = min(tolerance_m * _BANDWIDTH_GRID_TOLERANCES, key=compute_central_error_m)

    position = find_density_mode(end_points, probabilities, bandwidth_m)
    velocity_change_features = np.vstack(
        [batch.velocity_change_features for batch in cases.alternative_batches]
    )
    uncertainty = compute_blend_uncertainty_features(
        end_points, probabilities, position, velocity_change_features, scale
    )
    residuals = Residuals(
        *uncertainty,
        error_m=norm(position - cases.true_position),
        block_key=compute_space_time_block_keys(analog_index.tracks, fix_indices, scale),
    )
    radius_model = ErrorRadiusModel().append_residuals(residuals)

    next_cell_weights = None
    if settings.ranks_next_cells:
        is_correct_exit = cases.mark_correct_exits(
            settings.resolution, create_subprogress(progress, 0.8, 0.9)
        )
        next_cell_weights = fit_logit_weights(
            cases.to_choice_sets(is_correct_exit),
            prior_weights,
            progress=create_subprogress(progress, 0.9, 1),
        )
    return BlendParameters(weights, next_cell_weights, extrapolation, bandwidth_m, radius_model)


def map_case_batches[Result](
    function: Callable[[slice], Result], n_cases: int, progress: ProgressCallback
) -> list[Result]:
    """Return `function` of each batch of `n_cases` cases, computed in threads."""
    first_batch = slice(0, n_cases if n_cases <= CASE_BATCH_SIZE else _FIRST_BATCH_SIZE)
    other_batches = [
        slice(start, min(start + CASE_BATCH_SIZE, n_cases))
        for start in range(first_batch.stop, n_cases, CASE_BATCH_SIZE)
    ]
    return [function(first_batch), *map_in_threads(function, other_batches, progress)]


def compute_fold_boundaries(analog_index: AnalogIndex) -> FloatArray:
    """Return the Unix times that divide the fitted entries of `analog_index` into equal blocks."""
    if not analog_index.partition_trees:
        return np.zeros(0)
    entries = analog_index.partition_trees[0].entries
    entries = entries[subsample_indices(len(entries), _MAX_FOLD_TIME_SAMPLES)]
    return np.quantile(analog_index.tracks.time[entries // 2], np.arange(1, _N_FOLDS) / _N_FOLDS)


def recalibrate_error_radius(
    parameters: BlendParameters, analog_index: AnalogIndex, tracks: Tracks, fix_indices: IndexArray
) -> BlendParameters:
    """Return `parameters` with a radius model that includes the errors made on new data.

    `fix_indices` selects the cases in `tracks`. Their outcomes must not be in `analog_index` yet.
    """
    scale = analog_index.scale
    horizon_s = scale.horizon_s
    # Exclude analogs from the last horizon: objects that travel together would leak the outcome.
    fold_boundaries = np.array([tracks.time[fix_indices].min() - horizon_s])
    query_cursors = TrackCursors.from_fixes(tracks, fix_indices, horizon_s)
    alternatives = RouteAlternatives(
        query_cursors, analog_index, parameters.extrapolation, fold_boundaries
    )
    scores = compute_linear_scores(alternatives.compute_features(), parameters.weights)
    probabilities = compute_choice_probabilities(scores, alternatives.is_available)
    end_points = alternatives.compute_paths(
        parameters.extrapolation, lead_times_horizons=np.ones(1)
    )[:, :, 0]
    position = find_density_mode(end_points, probabilities, parameters.bandwidth_m)
    true_position = tracks.interpolate_points_at_time(
        tracks.track[fix_indices], tracks.time[fix_indices] + horizon_s
    )
    uncertainty = compute_blend_uncertainty_features(
        end_points, probabilities, position, alternatives.velocity_change_features, scale
    )
    residuals = Residuals(
        *uncertainty,
        error_m=norm(position - true_position),
        block_key=compute_space_time_block_keys(tracks, fix_indices, scale),
    )
    return replace(parameters, radius_model=parameters.radius_model.append_residuals(residuals))


def compute_blend_uncertainty_features(
    end_points: PointArray,
    probabilities: FloatArray,
    position: PointArray,
    velocity_change_features: FloatArray,
    scale: MotionScale,
) -> UncertaintyFeatures:
    """Return an initial error radius, and the features from which `ErrorRadiusModel` corrects it.

    Parameters
    ----------
    end_points : PointArray of shape (n_cases, n_alternatives, 3)
        The end of each alternative. The last one is to stop, so it is the current position.
    probabilities : FloatArray of shape (n_cases, n_alternatives)
        The probability of each alternative.
    position : PointArray of shape (n_cases, 3)
        The predicted position.
    velocity_change_features : FloatArray of shape (n_cases, 3)
        As in `RouteAlternatives`.
    scale : MotionScale
        The units of length.

    Returns
    -------
    UncertaintyFeatures
    """
    end_distances_m = norm(end_points - np.asfortranarray(position)[:, None])
    spreads_m = np.column_stack(
        [
            compute_weighted_quantile(end_distances_m, probabilities, quantile)
            for quantile in _SPREAD_QUANTILES
        ]
    )
    displacement_m = norm(position - end_points[:, -1])
    heuristic_radius_m = (
        spreads_m[:, 1]
        + _RADIUS_DISPLACEMENT_FRACTION * displacement_m
        + _MIN_RADIUS_HORIZON_DISTANCES * scale.horizon_distance_m
    )
    prior_radius_m = _PRIOR_RADIUS_HORIZON_DISTANCES * scale.horizon_distance_m
    prior_factor = prior_radius_m ** (1 - _HEURISTIC_RADIUS_WEIGHT)
    initial_radius_m = heuristic_radius_m**_HEURISTIC_RADIUS_WEIGHT * prior_factor

    log_distances = scale.to_log_distance(
        np.column_stack([spreads_m, displacement_m, heuristic_radius_m])
    )
    motion_probability = probabilities[:, -N_MOTION_ALTERNATIVES:].sum(axis=1)
    log_simpson_index = np.log((probabilities**2).sum(axis=1))
    features = np.column_stack(
        [log_distances, velocity_change_features, motion_probability, log_simpson_index]
    )
    return UncertaintyFeatures(initial_radius_m, features)


class _TrainingCases:
    """The fixes `fix_indices` of the indexed tracks, with their alternatives and true outcomes.

    Attributes
    ----------
    true_position : PointArray of shape (n_cases, 3)
        The recorded position one horizon after each fix.
    extrapolation : ExtrapolationParameters
        The best velocity windows and reported columns, with defaults for the other fields.
    alternative_batches : tuple of RouteAlternatives
        The alternatives of consecutive batches of cases.
    features : FloatArray of shape (n_cases, n_alternatives, n_features)
    is_available : BoolArray of shape (n_cases, n_alternatives)
    """

    def __init__(
        self, analog_index: AnalogIndex, fix_indices: IndexArray, progress: ProgressCallback
    ) -> None:
        tracks = analog_index.tracks
        horizon_s = analog_index.scale.horizon_s
        self.true_position = tracks.interpolate_coordinates_at_time(
            tracks.track[fix_indices], tracks.time[fix_indices] + horizon_s
        ).T
        self.extrapolation = self._select_velocity_estimate(
            TrackCursors.from_fixes(tracks, fix_indices, horizon_s), analog_index.scale
        )
        fold_boundaries = compute_fold_boundaries(analog_index)

        def build_batch(batch: slice) -> tuple[RouteAlternatives, FloatArray]:
            query_cursors = TrackCursors.from_fixes(tracks, fix_indices[batch], horizon_s)
            alternatives = RouteAlternatives(
                query_cursors, analog_index, self.extrapolation, fold_boundaries
            )
            return alternatives, alternatives.compute_features()

        self.alternative_batches, feature_batches = zip(
            *map_case_batches(build_batch, len(fix_indices), progress), strict=True
        )
        self.features = np.vstack(feature_batches)
        self.is_available = np.vstack([batch.is_available for batch in self.alternative_batches])

    def to_choice_sets(self, targets: AnyArray) -> ChoiceSets:
        """Return equally weighted logit cases with `targets` of shape (n_cases, n_alternatives)."""
        return ChoiceSets(
            self.features, self.is_available, targets, sample_weight=np.ones(len(targets))
        )

    def compute_probabilities(self, weights: FloatArray) -> FloatArray:
        """Return the probability of each alternative under the logit `weights`."""
        scores = compute_linear_scores(self.features, weights)
        return compute_choice_probabilities(scores, self.is_available)

    def compute_end_points(self, extrapolation: ExtrapolationParameters) -> PointArray:
        """Return the positions at the horizon, of shape (n_cases, n_alternatives, 3)."""
        return np.vstack(
            [
                batch.compute_paths(extrapolation, lead_times_horizons=np.ones(1))[:, :, 0]
                for batch in self.alternative_batches
            ]
        )

    def compute_soft_targets(self, end_points: PointArray, tolerance_m: float) -> FloatArray:
        """Return each alternative's accuracy: about 1 with no error, and 1/8 at `tolerance_m`."""
        relative_error = norm(end_points - self.true_position[:, None]) / tolerance_m
        kernel = 1 / (1 + relative_error**2)
        return _MIN_SOFT_TARGET + kernel * kernel * kernel

    def compute_errors_m(
        self, end_points: PointArray, probabilities: FloatArray, bandwidth_m: float
    ) -> FloatArray:
        """Return the distance from the mode of each case's `end_points` to the true position."""
        return norm(find_density_mode(end_points, probabilities, bandwidth_m) - self.true_position)

    def mark_correct_exits(self, resolution: int, progress: ProgressCallback) -> BoolArray:
        """Return whether each alternative leaves its H3 cell by the same edge as the true path."""
        is_correct_by_batch = []
        for batch_index, batch in enumerate(self.alternative_batches):
            progress(batch_index / len(self.alternative_batches))
            query = batch.query_cursors
            full_track_cursors = replace(query, max_time=query.tracks.end_time[query.track_index])
            exit_paths = np.hstack(
                [
                    batch.compute_cell_exit_paths(resolution),
                    sample_true_cell_exit_path(full_track_cursors, resolution),
                ]
            )
            edge_indices, _ = find_first_exit_edges(exit_paths, resolution)
            true_edge_index = edge_indices[:, -1:]
            is_correct_by_batch.append(
                (edge_indices[:, :-1] == true_edge_index) & (true_edge_index >= 0)
            )
        return np.vstack(is_correct_by_batch)

    def _select_velocity_estimate(
        self, query_cursors: TrackCursors, scale: MotionScale
    ) -> ExtrapolationParameters:
        """Return the windows and reported columns that minimize the constant-velocity log error."""

        def compute_mean_log_error(candidate: ExtrapolationParameters) -> float:
            displacement_m = candidate.estimate_displacement_m(query_cursors, scale.horizon_s)
            errors_m = norm((query_cursors.point + displacement_m)[:, 0] - self.true_position)
            return float(scale.to_log_distance(errors_m).mean())

        window_grid = product(_HEADING_WINDOW_GRID_HORIZONS, _SPEED_WINDOW_GRID_HORIZONS)
        best = min(starmap(ExtrapolationParameters, window_grid), key=compute_mean_log_error)
        candidates = [replace(best, reported_motion_use=use) for use in REPORTED_MOTION_USES]
        return min(candidates, key=compute_mean_log_error)
