"""The error radius of a predicted position, learned from out-of-sample prediction errors.

The error radius is the distance from the predicted position that contains the true position in 80%
of cases. Coverage is the observed fraction of such cases, and a case is one forecast. The forecast
horizon is how far ahead a position is predicted. The horizon distance is the typical displacement
of a moving object in one horizon. `MotionScale` holds both. A block is a cell of a space-time grid;
the errors within one are correlated, so the number of blocks is the effective sample size. The
shift of the regression is a constant that is added to its predictions.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import find_unique_values
from ...arrays.types import FloatArray, IndexArray
from ...data.tracks import Tracks
from ...stats.quantile_regression import OnlineQuantileRegression, QuantileRegression
from .cursors import MotionScale

TARGET_RADIUS_COVERAGE = 0.8
"""The intended probability that the true position is within the radius of the predicted one."""
_RECENCY_LOG_WEIGHT_RANGE = 3
"""Conditions drift, so the oldest residual has e^3 times less weight than the newest."""
_MAX_RESIDUALS = 2500
"""The number of most recent errors to which the regression is fitted."""
_SPACE_TIME_BLOCK_SIZE = np.array([10, 10, 10, 2])
"""The size of a block: in horizon distances along x, y and z, and in horizons along time."""
_MIN_ERROR_RATIO = 0.01
"""The lower bound of error / initial radius, because an error of zero has no logarithm."""
_LOG_CORRECTION_BOUNDS = (-5, 3)
"""The range of log(radius / initial radius)."""
_RADIUS_GROWTH_EXPONENT = 0.9
"""On real tracks, the prediction error grows with this power of the lead time."""


class UncertaintyFeatures(NamedTuple):
    """The input of `ErrorRadiusModel.predict_radius`."""

    initial_radius_m: FloatArray
    """Shape (n_cases,): a heuristic estimate of the radius."""
    features: FloatArray
    """Shape (n_cases, n_features): the regressors from which the estimate is corrected."""


@dataclass(frozen=True)
class Residuals(ColumnarData):
    """Out-of-sample prediction errors, one row per forecast, in time order."""

    initial_radius_m: FloatArray
    """Shape (n_cases,): the heuristic estimate of the radius."""
    features: FloatArray
    """Shape (n_cases, n_features): the regressors."""
    error_m: FloatArray
    """Shape (n_cases,): the distance between the predicted and the true position."""
    block_key: FloatArray | IndexArray
    """Shape (n_cases,): equal for cases that are close in space and time, whose errors correlate."""


def compute_space_time_block_keys(
    tracks: Tracks, fix_indices: IndexArray, scale: MotionScale
) -> FloatArray:
    """Return, for each fix, a hash of its cell in a space-time grid, for `Residuals.block_key`."""
    scaled_coordinates = np.column_stack(
        [
            tracks.points[fix_indices] / scale.horizon_distance_m,
            tracks.time[fix_indices] / scale.horizon_s,
        ]
    )
    # Square roots of primes are linearly independent over the integers, so cells do not collide.
    return np.floor(scaled_coordinates / _SPACE_TIME_BLOCK_SIZE) @ np.sqrt([2, 3, 5, 7])


def apply_min_radius_growth(
    radius_m: FloatArray, horizon_radius_m: FloatArray, lead_time_horizons: FloatArray
) -> FloatArray:
    """Return `radius_m`, raised where it has grown too little beyond the radius at one horizon.

    `ErrorRadiusModel` is calibrated for one horizon. `lead_time_horizons` is the time from each last
    fix to its predicted position, which is longer if that fix is old.
    """
    min_radius_m = horizon_radius_m * lead_time_horizons**_RADIUS_GROWTH_EXPONENT
    return np.where(lead_time_horizons > 1, np.maximum(radius_m, min_radius_m), radius_m)


@dataclass(frozen=True)
class ErrorRadiusModel:
    """A quantile regression of log(error / initial radius), which corrects the initial radius."""

    regression: OnlineQuantileRegression = OnlineQuantileRegression(TARGET_RADIUS_COVERAGE)
    """The regression, with a shift that adapts to the observed coverage."""
    residuals: Residuals | None = None
    """The latest `_MAX_RESIDUALS` errors, or None before any fit."""

    def append_residuals(self, new_residuals: Residuals) -> ErrorRadiusModel:
        """Return a model that is refitted with the later errors `new_residuals` included.

        If this model is already fitted, its coverage on `new_residuals` also updates the shift.
        """
        residuals = (
            self.residuals.concatenate_rows(new_residuals) if self.residuals else new_residuals
        )
        residuals = residuals.select_rows(slice(-_MAX_RESIDUALS, None))
        online_regression = self.regression
        if self.residuals:
            radius_m = self.predict_radius(new_residuals.initial_radius_m, new_residuals.features)
            is_exceeded = new_residuals.error_m > radius_m
            online_regression = online_regression.adapt_to_coverage(is_exceeded)
        error_ratio = np.maximum(residuals.error_m / residuals.initial_radius_m, _MIN_ERROR_RATIO)
        recency_weights = np.exp(np.linspace(-_RECENCY_LOG_WEIGHT_RANGE, 0, len(residuals)))
        n_blocks = len(find_unique_values(residuals.block_key))
        regression = QuantileRegression.fit(
            residuals.features,
            np.log(error_ratio),
            recency_weights,
            quantile=TARGET_RADIUS_COVERAGE,
            n_episodes=n_blocks,
        )
        return ErrorRadiusModel(replace(online_regression, regression=regression), residuals)

    def predict_radius(self, initial_radius_m: FloatArray, features: FloatArray) -> FloatArray:
        """Return the corrected radius in metres. The arguments are as in `UncertaintyFeatures`."""
        log_correction = np.clip(self.regression.predict(features), *_LOG_CORRECTION_BOUNDS)
        return initial_radius_m * np.exp(log_correction)
