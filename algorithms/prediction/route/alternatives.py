"""The candidate paths among which the default route predictor chooses, and their features.

A case is one forecast. Its alternatives are to follow an analog (a similar state on a past track),
to continue at constant velocity, or to stop. The last two are the motion alternatives.

The query is the current state of the object to predict. `TrackCursors` are instants on tracks, from
which earlier and later positions are interpolated. The forecast horizon is how far ahead a position
is predicted. A lead time is the time from the query to a predicted position. The horizon distance
is the typical displacement of a moving object in one horizon. `MotionScale` holds both, and names
that end in `horizons` or `horizon_distances` are multiples of them. A cell spacing is the distance
between the centers of adjacent H3 cells. A conditional logit scores the alternatives from their
features, starting from the prior weights.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays.operations import norm, normalize_vectors
from ...arrays.types import BoolArray, FloatArray, PointArray
from ...geometry.hexagons import compute_h3_spacing_m
from ...stats.conditional_logit import (
    FeatureRegistry,
    compute_choice_probabilities,
    compute_linear_scores,
)
from .analog_index import AnalogIndex, find_same_track_analogs
from .cursors import ReportedMotionUse, TrackCursors, invert_or_zero
from .modes import estimate_point_density
from .similarity_features import SIMILARITY_FEATURES, AnalogPairs

N_MOTION_ALTERNATIVES = 2
"""The last two alternatives of each case are constant velocity and stopping, in that order."""
MOTION_FEATURES: FeatureRegistry[RouteAlternatives] = FeatureRegistry()
"""The features of the motion alternatives, each with its name in the manual and prior weights."""

_CONSTANT_VELOCITY_INDICATOR = np.array([1.0, 0.0])
"""Selects the first of the two motion alternatives."""
_STOP_INDICATOR = np.array([0.0, 1.0])
"""Selects the second of the two motion alternatives."""
_MAX_ANALOG_OFFSET_FRACTION = 0.5
"""The maximum distance to an analog, relative to the typical or, if larger, current displacement."""
_EXIT_PATH_OFFSETS_CELL_SPACINGS = np.array([0, 0.1, 0.25, 0.45, 0.7, 1, 1.5, 5])
"""The path lengths at which a path is sampled to find where it leaves its H3 cell."""
_OFFSET_DECAY_HORIZON_DISTANCES = 0.25
"""The path length over which the offset from an analog's path decays by a factor of e."""
_SPEED_PSEUDOCOUNT_HORIZON_DISTANCES = 0.1
"""Added to both terms of a speed ratio, because lower speeds (per horizon) are uninformative."""
_MAX_SPEED_RATIO = 3
"""The ratio of the query's speed to an analog's is clipped between this and its inverse."""
_FINAL_VELOCITY_WINDOW_HORIZONS = 0.2
"""The window over which the velocity at the end of an analog's track is measured."""
_VELOCITY_WINDOWS_HORIZONS = (0.05, 0.25, 1)
"""The short, medium and long windows whose mean velocities are compared."""
_DENSITY_BANDWIDTHS_HORIZON_DISTANCES = (0.05, 0.25)
"""The bandwidths at which analogs agree on the end position, and on the branch."""
_DENSITY_PSEUDOCOUNT = 0.01
"""Added to a density before its logarithm is taken."""
_PRIOR_SCORE_TEMPERATURE = 2
"""Divides the prior scores, so that the density is not dominated by the single best analog."""


@dataclass(frozen=True)
class ExtrapolationParameters:
    """How an object's current motion is extrapolated. The values are learned from training data."""

    heading_window_horizons: float = 0.05
    """The window over which the current heading is averaged."""
    speed_window_horizons: float = 0.2
    """The window over which the current speed is averaged."""
    speed_ratio_exponent: float = 0.3
    """With 0, an analog is followed at its recorded speed; with 1, at the current object's speed."""
    retained_offset_fraction: float = 0.0
    """With 0, the path merges into the analog's; with 1, it retains the current offset from it."""
    reported_motion_use: ReportedMotionUse = ReportedMotionUse()
    """The reported columns that replace the measured heading or speed."""

    def estimate_displacement_m(self, cursors: TrackCursors, horizon_s: float) -> PointArray:
        """Return the displacement in `horizon_s` at the current velocity of `cursors`."""
        velocity_mps = cursors.compute_smoothed_velocity(
            self.heading_window_horizons * horizon_s, self.speed_window_horizons * horizon_s
        )
        return cursors.apply_reported_motion(velocity_mps, self.reported_motion_use) * horizon_s


class RouteAlternatives:
    """The alternatives of a batch of cases.

    Their order is: the analogs from the index, two same-track analogs, and the motion alternatives.

    Parameters
    ----------
    query_cursors : TrackCursors of shape (n_cases, 1)
        The current state of each object.
    analog_index : AnalogIndex
        The indexed training data. It may be empty.
    extrapolation : ExtrapolationParameters
        Provides the windows over which the current velocity is measured.
    fold_boundaries : FloatArray, optional
        The Unix times that separate cross-validation folds; see `AnalogIndex.find_analogs`.

    Attributes
    ----------
    displacement_m : PointArray of shape (n_cases, 1, 3)
        The displacement in one horizon at the current velocity.
    analog_cursors : list of TrackCursors
        The groups of analogs: those from the index, unless it is empty, then the same-track ones.
    analog_offset_m : PointArray of shape (n_cases, n_analogs, 3)
        The vector from each analog to its query.
    is_available : BoolArray of shape (n_cases, n_alternatives)
        Whether each alternative can be chosen. The motion alternatives always can.
    """

    def __init__(
        self,
        query_cursors: TrackCursors,
        analog_index: AnalogIndex,
        extrapolation: ExtrapolationParameters,
        fold_boundaries: FloatArray | None = None,
    ) -> None:
        self.query_cursors = query_cursors
        self.scale = analog_index.scale
        horizon_s = self.scale.horizon_s
        self._speed_window_s = extrapolation.speed_window_horizons * horizon_s
        self.displacement_m = extrapolation.estimate_displacement_m(query_cursors, horizon_s)

        same_track_cursors = find_same_track_analogs(query_cursors, self.scale)
        self.analog_cursors = [same_track_cursors]
        self._is_same_object_by_group: list[BoolArray] = [np.array(True)]
        # A same-track analog needs at least half a horizon of recorded future.
        is_valid_by_group = [same_track_cursors.remaining_s >= horizon_s / 2]
        if analog_index.track_partitions:
            matches = analog_index.find_analogs(query_cursors, fold_boundaries)
            self.analog_cursors.insert(0, matches.cursors)
            self._is_same_object_by_group.insert(0, matches.is_same_object)
            is_valid_by_group.insert(0, matches.is_valid)

        self.analog_offset_m = np.hstack(
            [query_cursors.point - cursors.point for cursors in self.analog_cursors]
        )
        max_offset_m = _MAX_ANALOG_OFFSET_FRACTION * np.maximum(
            self.scale.horizon_distance_m, norm(self.displacement_m)
        )
        is_near = norm(self.analog_offset_m) <= max_offset_m
        n_cases, n_analogs = is_near.shape
        self.is_available = np.ones((n_cases, n_analogs + N_MOTION_ALTERNATIVES), bool, order="F")
        self.is_available[:, :n_analogs] = np.hstack(is_valid_by_group) & is_near

    def compute_features(self) -> FloatArray:
        """Return the features, of shape (n_cases, n_alternatives, n_features).

        The columns are in the order of `build_route_prior_weights`. Analog features are 0 for the
        motion alternatives, and motion features are 0 for the analogs.
        """
        n_similarity_features = len(SIMILARITY_FEATURES.prior_weights)
        n_analog_features = n_similarity_features + len(_DENSITY_BANDWIDTHS_HORIZON_DISTANCES)
        n_features = n_analog_features + len(MOTION_FEATURES.prior_weights)
        features = np.zeros((*self.is_available.shape, n_features), dtype=np.float32, order="F")
        analog_features = features[:, :-N_MOTION_ALTERNATIVES, :n_analog_features]
        similarity_features = analog_features[..., :n_similarity_features]
        group_stops = np.cumsum([cursors.time.shape[1] for cursors in self.analog_cursors])
        for cursors, is_same_object, group_features in zip(
            self.analog_cursors,
            self._is_same_object_by_group,
            np.hsplit(similarity_features, group_stops[:-1]),
            strict=True,
        ):
            is_same_track = cursors is self.analog_cursors[-1]
            pairs = AnalogPairs(
                self.query_cursors, cursors, self.scale, is_same_object, is_same_track
            )
            SIMILARITY_FEATURES.write_features(pairs, group_features)
        prior_scores = compute_linear_scores(similarity_features, SIMILARITY_FEATURES.prior_weights)
        analog_features[..., n_similarity_features:] = self._compute_density_features(prior_scores)
        MOTION_FEATURES.write_features(
            self, features[:, -N_MOTION_ALTERNATIVES:, n_analog_features:]
        )
        return features

    @cached_property
    def velocity_change_features(self) -> FloatArray:
        """Shape (n_cases, 3): the log of the speed, and of the last two changes in velocity."""
        horizon_s = self.scale.horizon_s
        short_term_m, medium_term_m, long_term_m = (
            self.query_cursors.compute_mean_velocity(window_horizons * horizon_s) * horizon_s
            for window_horizons in _VELOCITY_WINDOWS_HORIZONS
        )
        vectors_m = np.hstack(
            [self.displacement_m, short_term_m - medium_term_m, medium_term_m - long_term_m]
        )
        return self.scale.to_log_distance(norm(vectors_m))

    def compute_paths(
        self, extrapolation: ExtrapolationParameters, lead_times_horizons: FloatArray
    ) -> PointArray:
        """Return the position of each alternative at each lead time.

        Parameters
        ----------
        extrapolation : ExtrapolationParameters
            Determines the speed along each analog's path, and the offset from it.
        lead_times_horizons : FloatArray of shape (n_times,) or (n_cases, 1, n_times)
            The ascending times after the query, in forecast horizons.

        Returns
        -------
        PointArray of shape (n_cases, n_alternatives, n_times, 3)
        """
        horizon_s = self.scale.horizon_s
        paths_by_group = []
        for cursors, speed_ratio in zip(self.analog_cursors, self._speed_ratios, strict=True):
            time_factor = speed_ratio**extrapolation.speed_ratio_exponent
            offsets_s = np.multiply(
                time_factor[..., None] * horizon_s, lead_times_horizons, order="F"
            )
            paths = cursors.interpolate_at_time_offsets(offsets_s)
            # A track that ends at speed has left the covered area, so its motion is extrapolated.
            extrapolated_s = offsets_s - cursors.remaining_s[..., None]
            is_extrapolated = extrapolated_s[..., -1] > 0
            if is_extrapolated.any():
                paths[is_extrapolated] += (
                    np.maximum(extrapolated_s[is_extrapolated], 0)[..., None]
                    * self._compute_final_velocity(cursors.select_cursors(is_extrapolated))[:, None]
                )
            paths_by_group.append(paths)
        final_fraction = extrapolation.retained_offset_fraction
        decay = np.maximum(1 - lead_times_horizons, 0) ** 3
        offset_fractions = final_fraction + (1 - final_fraction) * decay
        return self._assemble_paths(
            paths_by_group, offset_fractions, self.displacement_m, lead_times_horizons
        )

    def compute_cell_exit_paths(self, resolution: int) -> PointArray:
        """Return paths like `compute_paths`, but sampled by path length instead of time.

        They are long enough to leave an H3 cell of `resolution`, however long that takes.
        """
        offsets_m = _EXIT_PATH_OFFSETS_CELL_SPACINGS * compute_h3_spacing_m(resolution)
        analog_paths = [
            cursors.interpolate_at_distance_offsets(offsets_m) for cursors in self.analog_cursors
        ]
        decay_length_m = _OFFSET_DECAY_HORIZON_DISTANCES * self.scale.horizon_distance_m
        offset_fractions = np.exp(-offsets_m / decay_length_m)
        return self._assemble_paths(
            analog_paths, offset_fractions, normalize_vectors(self.displacement_m), offsets_m
        )

    def _compute_density_features(self, prior_scores: FloatArray) -> FloatArray:
        """Return the log density of the analogs' end points at each analog's end point.

        It measures how many similar analogs agree with it. Analogs are weighted by `prior_scores`,
        of shape (n_cases, n_analogs). The result has one column per bandwidth.
        """
        is_available = self.is_available[:, :-N_MOTION_ALTERNATIVES]
        # A case without available analogs uses all of them, so that the softmax is defined.
        weights = compute_choice_probabilities(
            prior_scores / _PRIOR_SCORE_TEMPERATURE,
            is_available | ~is_available.any(axis=1, keepdims=True),
        )
        end_offsets_m = (
            self.compute_paths(ExtrapolationParameters(), lead_times_horizons=np.ones(1))[
                :, :-N_MOTION_ALTERNATIVES, 0
            ]
            - self.query_cursors.point
        )
        horizon_distance_m = self.scale.horizon_distance_m
        densities = [
            estimate_point_density(end_offsets_m / (bandwidth * horizon_distance_m), weights)
            for bandwidth in _DENSITY_BANDWIDTHS_HORIZON_DISTANCES
        ]
        return np.log(_DENSITY_PSEUDOCOUNT + np.stack(densities, axis=-1))

    def _assemble_paths(
        self,
        analog_paths: list[PointArray],
        offset_fractions: FloatArray,
        motion_vector: PointArray,
        motion_factors: FloatArray,
    ) -> PointArray:
        """Join the groups of `analog_paths`, shift them toward the query, and append the motion alternatives.

        Each vertex is shifted by its value in `offset_fractions` times `analog_offset_m`. The
        constant-velocity path is the query's position plus `motion_vector` times `motion_factors`.
        """
        motion_vectors = np.hstack([motion_vector, np.zeros_like(motion_vector)])
        motion_offsets_m = motion_vectors[:, :, None] * motion_factors[..., None]
        motion_paths = self.query_cursors.tracks.space.project_to_surface(
            self.query_cursors.point[:, :, None] + motion_offsets_m
        )
        paths = np.empty((*self.is_available.shape, *motion_paths.shape[2:]), order="F")
        np.concatenate([*analog_paths, motion_paths], axis=1, out=paths)
        for axis in range(3):
            paths[:, :-N_MOTION_ALTERNATIVES, :, axis] += np.multiply(
                self.analog_offset_m[:, :, None, axis], offset_fractions, order="F"
            )
        return paths

    @cached_property
    def _speed_ratios(self) -> list[FloatArray]:
        """Per group of analogs: the query's speed divided by each analog's."""
        pseudocount_m = _SPEED_PSEUDOCOUNT_HORIZON_DISTANCES * self.scale.horizon_distance_m
        query_distance_m = norm(self.displacement_m)
        speed_ratios = []
        for cursors in self.analog_cursors:
            analog_speed_mps = norm(cursors.compute_mean_velocity(self._speed_window_s))
            analog_distance_m = analog_speed_mps * self.scale.horizon_s
            speed_ratio = (query_distance_m + pseudocount_m) / (analog_distance_m + pseudocount_m)
            speed_ratios.append(np.clip(speed_ratio, 1 / _MAX_SPEED_RATIO, _MAX_SPEED_RATIO))
        return speed_ratios

    def _compute_final_velocity(self, cursors: TrackCursors) -> PointArray:
        """Return the velocity in m/s at the end of each cursor's readable range."""
        window_s = np.minimum(
            _FINAL_VELOCITY_WINDOW_HORIZONS * self.scale.horizon_s,
            cursors.max_time - cursors.min_time,
        )[..., None]
        window_ends = cursors.interpolate_at_time_offsets(
            cursors.remaining_s[..., None] - window_s * [1, 0]
        )
        return (window_ends[..., 1, :] - window_ends[..., 0, :]) * invert_or_zero(window_s)


def sample_true_cell_exit_path(cursors: TrackCursors, resolution: int) -> PointArray:
    """Return the recorded path after each cursor, sampled as in `compute_cell_exit_paths`."""
    offsets_m = _EXIT_PATH_OFFSETS_CELL_SPACINGS * compute_h3_spacing_m(resolution)
    return cursors.interpolate_at_distance_offsets(offsets_m)


@MOTION_FEATURES.register_feature("carry_on", -5)
def _get_constant_velocity_indicator(_: RouteAlternatives) -> FloatArray:
    """Return the intercept of the constant-velocity alternative, chosen if no analog is similar."""
    return _CONSTANT_VELOCITY_INDICATOR


@MOTION_FEATURES.register_feature("carry_on_in_unrest", -0.3, -0.5, -0.3)
def _compute_constant_velocity_interactions(alternatives: RouteAlternatives) -> FloatArray:
    """Return `velocity_change_features` for the constant-velocity alternative.

    An object that has just turned or slowed down is unlikely to hold its velocity.
    """
    return _CONSTANT_VELOCITY_INDICATOR[:, None] * alternatives.velocity_change_features[:, None]


@MOTION_FEATURES.register_feature("stop", -4)
def _get_stop_indicator(_: RouteAlternatives) -> FloatArray:
    """Return the intercept of the stop alternative. A stationary object mostly remains so."""
    return _STOP_INDICATOR


@MOTION_FEATURES.register_feature("stop_in_unrest", -2, 0, 0)
def _compute_stop_interactions(alternatives: RouteAlternatives) -> FloatArray:
    """Return `velocity_change_features` for the stop alternative. Fast objects cannot stop at once."""
    return _STOP_INDICATOR[:, None] * alternatives.velocity_change_features[:, None]


def build_route_prior_weights() -> FloatArray:
    """Return the prior weights of the similarity, density and motion features, in that order.

    Those of the density features are 0, because it depends on the data whether agreement among
    analogs is informative.
    """
    return np.concatenate(
        [
            SIMILARITY_FEATURES.prior_weights,
            np.zeros(len(_DENSITY_BANDWIDTHS_HORIZON_DISTANCES)),
            MOTION_FEATURES.prior_weights,
        ]
    )
