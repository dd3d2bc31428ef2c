"""The features by which the default route predictor scores an analog.

The query is the current state of the object to predict, and an analog is a similar state on a past
track. Each feature is registered with its name in the manual and with one prior weight per column.
It returns an array that broadcasts to (n_cases, n_analogs), plus a last axis if it has several
columns. "Log distance" means `log(1 + distance / resolution)`, where the resolution is a negligible
distance; `MotionScale.to_log_distance` computes it.

A case is one forecast. `TrackCursors` are instants on tracks, from which earlier and later
positions are interpolated. Their `elapsed_s` and `remaining_s` are the readable time before and
after them. A reversed analog follows its track backward. The forecast horizon is how far ahead a
position is predicted. The horizon distance is the typical displacement of a moving object in one
horizon. `MotionScale` holds both, and names that end in `horizons` or `horizon_distances` are
multiples of them. The lookback period is the past that a prediction may read: `LOOKBACK_HORIZONS`
horizons before the last fix. A lag is a time or a path length before a cursor.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays.operations import compute_pairwise_squared_distances, norm
from ...arrays.types import BoolArray, FloatArray, PointArray
from ...stats.conditional_logit import FeatureRegistry
from ...timestamps.time_zones import DAY_S
from .cursors import LOOKBACK_HORIZONS, MotionScale, TrackCursors, invert_or_zero

SIMILARITY_FEATURES: FeatureRegistry[AnalogPairs] = FeatureRegistry()
"""The features of this module, in the order of their columns."""

_SHORT_LAGS_HORIZONS = np.array([0.05, 0.1, 0.25, 0.5])
"""The lags at which recent positions and velocities are compared."""
_LONG_LAGS_HORIZONS = np.array([1, 2, 4, LOOKBACK_HORIZONS])
"""The lags at which earlier positions are compared."""
_SPEED_PROFILE_LAGS_HORIZONS = np.linspace(0, 1, 7)
"""The bounds of six equal intervals that cover the last horizon."""
_LEAD_TIMES_HORIZONS = np.array([1 / 3, 1])
"""The times after an analog at which its future position is sampled."""
_ALONG_TRACK_LAGS_HORIZON_DISTANCES = np.array([0.1, 0.3, 1, 2.5])
"""The path lengths before the query and the analog at which their positions are compared."""
_LOOKBACK_FRACTIONS = np.linspace(0.02, 1, 32)
"""The lags at which the query's past path is sampled, as fractions of its readable duration."""
_ANGLE_RESOLUTION = 1 / 50
"""About one degree, as the chord between two unit vectors. Smaller angles are negligible."""


@dataclass(frozen=True)
class AnalogPairs:
    """The query of each case, paired with each of its analogs.

    Positions are float32 offsets from the query's current position. A tuple holds the query's
    values, whose second axis has length 1, and then the analogs' values.
    """

    query_cursors: TrackCursors
    """Shape (n_cases, 1): the current state of each object."""
    analog_cursors: TrackCursors
    """Shape (n_cases, n_analogs): the analogs."""
    scale: MotionScale
    """The units of time and length."""
    is_same_object: BoolArray
    """Broadcasts to (n_cases, n_analogs): whether the analog belongs to the query's object."""
    is_same_track: bool
    """Whether all analogs come from the lookback period of the query's track."""

    def to_relative_points(self, points: PointArray) -> PointArray:
        """Return `points`, of shape (n_cases, n_cursors, n_points, 3), relative to each query."""
        relative_points = np.empty_like(points, dtype=np.float32)
        return np.subtract(points, self.query_cursors.point[..., None, :], out=relative_points)

    def compute_lag_durations(self, lags_horizons: FloatArray) -> FloatArray:
        """Return the lags in seconds, of shape (n_cases, 1, n_lags), capped at the query's past."""
        return np.minimum(
            lags_horizons * self.scale.horizon_s, self.query_cursors.elapsed_s[..., None], order="F"
        )

    def compute_lagged_positions(self, lags_horizons: FloatArray) -> tuple[PointArray, PointArray]:
        """Return the positions of the query and of the analogs, `lags_horizons` earlier."""
        lags_s = self.compute_lag_durations(lags_horizons)
        return (
            self.to_relative_points(self.query_cursors.interpolate_at_time_offsets(-lags_s)),
            self.to_relative_points(self.analog_cursors.interpolate_at_time_offsets(-lags_s)),
        )

    @cached_property
    def analog_position(self) -> PointArray:
        """The position of each analog, of shape (n_cases, n_analogs, 1, 3)."""
        return self.to_relative_points(self.analog_cursors.point[..., None, :])

    @cached_property
    def analog_future_positions(self) -> PointArray:
        """The later positions of each analog, of shape (n_cases, n_analogs, n_lead_times, 3)."""
        lead_times_s = _LEAD_TIMES_HORIZONS * self.scale.horizon_s
        return self.to_relative_points(
            self.analog_cursors.interpolate_at_time_offsets(lead_times_s)
        )

    @cached_property
    def recent_positions(self) -> tuple[PointArray, PointArray]:
        """The positions of the query and of the analogs at each short lag."""
        return self.compute_lagged_positions(_SHORT_LAGS_HORIZONS)

    @cached_property
    def displacements_m(self) -> tuple[PointArray, PointArray]:
        """The mean velocities of the query and of the analogs over each short lag, per horizon."""
        query_points, analog_points = self.recent_positions
        lags_s = self.compute_lag_durations(_SHORT_LAGS_HORIZONS)[..., None]
        lags_per_horizon = (self.scale.horizon_s * invert_or_zero(lags_s)).astype(np.float32)
        return (
            -query_points * lags_per_horizon,
            (self.analog_position - analog_points) * lags_per_horizon,
        )

    @cached_property
    def query_log_speeds(self) -> FloatArray:
        """The query's log distance per horizon over each short lag, of shape (n_cases, 1, n_lags)."""
        return self.scale.to_log_distance(norm(self.displacements_m[0]))

    @property
    def is_forward(self) -> BoolArray:
        """Whether each analog's track is traversed in its recorded direction."""
        return self.analog_cursors.direction > 0


def _compute_log_angle(first_vectors: PointArray, second_vectors: PointArray) -> FloatArray:
    """Return the angle between two vectors on a logarithmic scale, from their unit chord."""
    first_direction, second_direction = (
        vectors * invert_or_zero(norm(vectors))[..., None]
        for vectors in (first_vectors, second_vectors)
    )
    chord = norm(first_direction - second_direction)
    return np.log(1 + chord / _ANGLE_RESOLUTION)


@SIMILARITY_FEATURES.register_feature("distance", -0.8)
def _compute_current_distance(pairs: AnalogPairs) -> FloatArray:
    """Return the log distance from query to analog. An analog at the same position predicts best."""
    return pairs.scale.to_log_distance(norm(pairs.analog_position[..., 0, :]))


@SIMILARITY_FEATURES.register_feature("distance_lately", *[-0.1] * len(_SHORT_LAGS_HORIZONS))
def _compute_short_lag_distances(pairs: AnalogPairs) -> FloatArray:
    """Return the log distance at each short lag. It is small if both arrived along one lane."""
    query_points, analog_points = pairs.recent_positions
    return pairs.scale.to_log_distance(norm(analog_points - query_points))


@SIMILARITY_FEATURES.register_feature("distance_earlier", *[-0.1] * len(_LONG_LAGS_HORIZONS))
def _compute_long_lag_distances(pairs: AnalogPairs) -> FloatArray:
    """Return the log distance at each long lag. Objects on one itinerary take the same branch."""
    query_points, analog_points = pairs.compute_lagged_positions(_LONG_LAGS_HORIZONS)
    return pairs.scale.to_log_distance(norm(analog_points - query_points))


@SIMILARITY_FEATURES.register_feature(
    "distance_farther_back", *[-0.1] * len(_ALONG_TRACK_LAGS_HORIZON_DISTANCES)
)
def _compute_along_track_lag_distances(pairs: AnalogPairs) -> FloatArray:
    """Return the log distance between points at equal path lengths before query and analog.

    It is small if both followed the same path, even at different speeds or with different stops.
    """
    query = pairs.query_cursors
    min_along_track_m, _ = query.along_track_range_m
    lags_m = np.minimum(
        _ALONG_TRACK_LAGS_HORIZON_DISTANCES * pairs.scale.horizon_distance_m,
        (query.along_track_m - min_along_track_m)[..., None],
        order="F",
    )
    distance_m = norm(
        pairs.analog_cursors.interpolate_at_distance_offsets(-lags_m)
        - query.interpolate_at_distance_offsets(-lags_m)
    )
    return pairs.scale.to_log_distance(distance_m)


@SIMILARITY_FEATURES.register_feature("velocity", *[-0.3] * len(_SHORT_LAGS_HORIZONS))
def _compute_velocity_differences(pairs: AnalogPairs) -> FloatArray:
    """Return the log velocity difference over each short lag, which covers turns and braking."""
    query_displacements_m, analog_displacements_m = pairs.displacements_m
    return pairs.scale.to_log_distance(norm(analog_displacements_m - query_displacements_m))


@SIMILARITY_FEATURES.register_feature("speed", -0.1, -0.1)
def _compute_speed_differences(pairs: AnalogPairs) -> FloatArray:
    """Return the absolute difference in log speed over every second short lag, ignoring heading."""
    _, analog_displacements_m = pairs.displacements_m
    analog_log_speeds = pairs.scale.to_log_distance(norm(analog_displacements_m[..., ::2, :]))
    return np.abs(analog_log_speeds - pairs.query_log_speeds[..., ::2])


@SIMILARITY_FEATURES.register_feature("heading", -0.1, -0.1)
def _compute_heading_differences(pairs: AnalogPairs) -> FloatArray:
    """Return the log angle between the headings over every second short lag, ignoring speed."""
    query_displacements_m, analog_displacements_m = pairs.displacements_m
    return _compute_log_angle(
        analog_displacements_m[..., ::2, :], query_displacements_m[..., ::2, :]
    )


@SIMILARITY_FEATURES.register_feature("halts", 0, 0)
def _compute_speed_profile_differences(pairs: AnalogPairs) -> FloatArray:
    """Return the difference in log speed over the last horizon: by interval, and in total.

    Both columns are small if query and analog were delayed at the same times and moved as far.
    """
    offsets_s = -_SPEED_PROFILE_LAGS_HORIZONS * pairs.scale.horizon_s
    to_log_distance = pairs.scale.to_log_distance
    query_steps_m, analog_steps_m = (
        norm(
            np.diff(
                pairs.to_relative_points(cursors.interpolate_at_time_offsets(offsets_s)), axis=-2
            )
        )
        for cursors in (pairs.query_cursors, pairs.analog_cursors)
    )
    n_steps = query_steps_m.shape[-1]
    mean_step_difference = np.abs(
        to_log_distance(n_steps * query_steps_m) - to_log_distance(n_steps * analog_steps_m)
    ).mean(axis=-1)
    total_difference = np.abs(
        to_log_distance(query_steps_m.sum(axis=-1)) - to_log_distance(analog_steps_m.sum(axis=-1))
    )
    return np.dstack([mean_step_difference, total_difference])


@SIMILARITY_FEATURES.register_feature("aim", 0, 0)
def _compute_future_bearing_differences(pairs: AnalogPairs) -> FloatArray:
    """Return the log angle between the query's heading and the analog's future positions.

    The prior weight is 0 because it depends on the data: aircraft hold a heading, trucks do not.
    """
    query_displacements_m, _ = pairs.displacements_m
    return _compute_log_angle(pairs.analog_future_positions, query_displacements_m[..., :1, :])


@SIMILARITY_FEATURES.register_feature("retracing", 0, 0)
def _compute_distances_to_past_path(pairs: AnalogPairs) -> FloatArray:
    """Return the log distance from the analog's future positions to the query's past path.

    Many objects return along the path by which they arrived.
    """
    query = pairs.query_cursors
    lags_s = _LOOKBACK_FRACTIONS * query.elapsed_s[..., None]
    past_path = pairs.to_relative_points(query.interpolate_at_time_offsets(-lags_s))[:, 0]
    future_points = pairs.analog_future_positions
    squared_distances = compute_pairwise_squared_distances(
        past_path, future_points.reshape((len(past_path), -1, 3), order="F")
    )
    distance_m = np.sqrt(squared_distances.min(axis=1)).reshape(future_points.shape[:-1], order="F")
    return pairs.scale.to_log_distance(distance_m)


@SIMILARITY_FEATURES.register_feature("homing", 0, 0, 0)
def _compute_outbound_progress(pairs: AnalogPairs) -> FloatArray:
    """Return how far the analog's future leads away from the start of the query's past path.

    The value is in horizon distances, and negative for a return. The second column multiplies it
    by the query's recent outbound progress, and the third by the log of the query's elapsed time.
    """
    query = pairs.query_cursors
    scale = pairs.scale
    start_point = pairs.to_relative_points(
        query.interpolate_at_time_offsets(-query.elapsed_s[..., None])
    )
    recent_point = pairs.recent_positions[0][..., -1:, :]
    future_point = pairs.analog_future_positions[..., -1:, :]
    current_range_m = norm(start_point)
    future_range_m = norm(future_point - start_point)
    recent_range_m = norm(recent_point - start_point)
    analog_progress = (future_range_m - current_range_m) / scale.horizon_distance_m
    query_progress = (current_range_m - recent_range_m) / scale.horizon_distance_m
    log_elapsed_time = np.log1p(query.elapsed_s / scale.horizon_s)[..., None]
    return np.dstack(
        [analog_progress, analog_progress * query_progress, analog_progress * log_elapsed_time]
    )


@SIMILARITY_FEATURES.register_feature("same_object", 0.5)
def _mark_same_object(pairs: AnalogPairs) -> BoolArray:
    """Return whether a forward analog is from the query's object. Objects repeat their routes."""
    return pairs.is_forward & pairs.is_same_object


@SIMILARITY_FEATURES.register_feature("time_under_way", -0.1)
def _compute_elapsed_time_difference(pairs: AnalogPairs) -> FloatArray:
    """Return the absolute log ratio of the times since each track began; 0 for reversed analogs."""
    horizon_s = pairs.scale.horizon_s
    analog_elapsed_s, query_elapsed_s = (
        np.minimum(cursors.elapsed_s, LOOKBACK_HORIZONS * horizon_s) + horizon_s / 2
        for cursors in (pairs.analog_cursors, pairs.query_cursors)
    )
    return np.abs(np.log(analog_elapsed_s / query_elapsed_s)) * pairs.is_forward


@SIMILARITY_FEATURES.register_feature("time_of_day", 0)
def _compute_time_of_day_difference(pairs: AnalogPairs) -> FloatArray:
    """Return the log difference in time of day, which captures timetables and rush hours.

    It is 0 for reversed analogs.
    """
    time_difference_s = pairs.analog_cursors.time - pairs.query_cursors.time
    time_of_day_difference_s = np.abs(
        time_difference_s - DAY_S * np.rint(time_difference_s / DAY_S)
    )
    return np.log1p(time_of_day_difference_s / pairs.scale.horizon_s) * pairs.is_forward


@SIMILARITY_FEATURES.register_feature("record_ends", -1)
def _mark_truncated_future(pairs: AnalogPairs) -> BoolArray:
    """Return whether the analog's track ends within the horizon, so that it is extrapolated."""
    return pairs.analog_cursors.remaining_s < pairs.scale.horizon_s


@SIMILARITY_FEATURES.register_feature("backwards", -2)
def _mark_reversed(pairs: AnalogPairs) -> BoolArray:
    """Return whether the analog is reversed. Opposite traffic shows a road, but less reliably."""
    return ~pairs.is_forward


@SIMILARITY_FEATURES.register_feature("own_past", -1)
def _mark_same_track(pairs: AnalogPairs) -> bool:
    """Return whether the analogs are from the query's track, which always supplies two."""
    return pairs.is_same_track


@SIMILARITY_FEATURES.register_feature("own_past_at_speed", 0)
def _compute_same_track_speed(pairs: AnalogPairs) -> FloatArray:
    """Return the query's log speed for same-track analogs. A moving object may retrace its path."""
    return pairs.is_same_track * pairs.query_log_speeds[..., 1]
