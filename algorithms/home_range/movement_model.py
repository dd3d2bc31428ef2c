"""Fitting an OU or OUF process to each series of fixes, by restricted maximum likelihood.

A series is one object's fixes in order of time, in coordinates in which its movement is isotropic.
`ouf_process` defines the Ornstein-Uhlenbeck (OU) and the OU-foraging (OUF) process.

`likelihood` defines the four parameters of a series. All series are optimized together by
Fisher scoring, and no result depends on another series.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import divide_or_fill, dot
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback
from ..stats.quantiles import compute_group_medians
from .likelihood import BALANCE, ERROR, PROCESS, TIMESCALE, Likelihood, decode_parameters
from .ouf_process import compute_autocorrelation
from .series import FixSeries

_MIN_POSITION_INTERVALS = 0.002
"""The shortest position timescale, in median sampling intervals. The fixes are then independent."""
_MAX_POSITION_DURATIONS = 30
"""The longest position timescale, in durations of the series. The process is then a random walk."""
_OU_BALANCE_FACTOR = 1e-5
"""The balance that represents OU, as a multiple of the median sampling interval over the duration."""
_MAX_BALANCE = 0.249
_UNREPORTED_ERROR_FRACTIONS = (1e-10, 0.25)
"""The bounds of the variance of unreported errors, as fractions of the variance of the positions."""
_PROCESS_VARIANCE_FRACTIONS = (1e-4, 1e6)
"""The same bounds for the variance of the process."""
_DAMPING = 0.02
"""Added to the diagonal of the information in a step, for parameters that the data do not determine."""
_IS_STEP_RELATIVE = np.array([False, True, True, False])
"""Whether a step is a relative change of the quantity, rather than a change of its logarithm.

The likelihood is nearly quadratic in these two quantities themselves, which often tend to 0.
"""
_MIN_STEP = np.array([-2.5, -0.9, -0.97, -5])
_MAX_STEP = np.array([2.5, 10, 30, 5])
_MIN_GAIN = 0.03
"""The iterations end when the next would raise the log-likelihood by less."""
_MAX_ITERATIONS = 25
_PRIOR_INFORMATION = 1e-3
"""Added to the diagonal of the information before it is inverted to a covariance."""
_MAX_DETERMINED_VARIANCE = 0.1
"""A parameter whose estimate has a larger variance is not determined by the data."""
_AIC_PENALTY = 1.0
"""The log-likelihood that the additional parameter of OUF must gain."""


@dataclass(frozen=True)
class MovementModels(ColumnarData):
    """The fitted process of each series. Arrays have shape (n_series,)."""

    position_time_s: FloatArray
    """The timescale of the position: about the time in which the object crosses its range."""
    velocity_time_s: FloatArray
    """The timescale of the velocity: about the time for which the object keeps its direction."""
    is_ouf: BoolArray
    """Whether the model is OUF. Otherwise it is OU, and `velocity_time_s` is negligible."""
    process_variance_m2: FloatArray
    """The variance of the process along one axis."""
    range_variance_m2: FloatArray
    """That, plus any uncorrelated scatter that the data cannot show to be position error."""
    error_variance_m2: FloatArray
    """The harmonic mean of the variances of the position errors."""
    remaining_variance_m2: FloatArray
    """The mean variance of the true positions around the expected ones."""
    effective_sample_size: FloatArray
    """The number of independent positions that would determine the range's variance as precisely."""

    def compute_autocorrelation(self, series_index: IndexArray, lag_s: FloatArray) -> FloatArray:
        """Return the correlation of true positions at each positive `lag_s`, in `series_index`."""
        position_rate = 1 / self.position_time_s
        rate_difference = 1 / self.velocity_time_s - position_rate
        correlated_fraction = self.process_variance_m2 / self.range_variance_m2
        return correlated_fraction[series_index] * compute_autocorrelation(
            lag_s, position_rate[series_index], rate_difference[series_index]
        )


class _Fit(NamedTuple):
    """The optimum of each series."""

    parameters: FloatArray
    """Shape (n_series, 4)."""
    log_likelihood: FloatArray
    """Shape (n_series,)."""
    covariance: FloatArray
    """Shape (n_series, 4, 4): the covariance of the estimates of the parameters."""


def fit_movement_models(
    series: FixSeries, check_cancellation: ProgressCallback
) -> tuple[MovementModels, FloatArray]:
    """Fit OU and OUF to each series, and choose between them by Akaike's information criterion.

    Each series needs at least three fixes, at different times and not all at one position.

    Returns
    -------
    models : MovementModels
        The chosen models.
    xy : ndarray of shape (n_fixes, 2)
        The expected true position of each fix under its model.
    """
    likelihood = Likelihood(series)
    min_error_fraction = series.average_by_series(
        series.fixes.min_error_m / series.fixes.max_error_m
    )
    min_error_m2 = likelihood.max_error_m2 * min_error_fraction**2
    bounds = _choose_start_and_bounds(likelihood, min_error_m2)
    fit = _maximize_likelihood(series, bounds, [TIMESCALE, BALANCE, ERROR], check_cancellation)
    # OU cannot be better where the data determine the velocity timescale.
    is_ouf = fit.covariance[:, BALANCE, BALANCE] < _MAX_DETERMINED_VARIANCE
    is_ouf &= fit.parameters[:, BALANCE] > bounds[1, :, BALANCE] + 1
    if len(index := np.flatnonzero(~is_ouf)):
        bounds[0] = fit.parameters
        bounds[:, :, BALANCE] = bounds[1, :, BALANCE]
        ou_fit = _maximize_likelihood(
            series.select_series(index), bounds[:, index], [TIMESCALE, ERROR], check_cancellation
        )
        is_ouf[index] = fit.log_likelihood[index] > ou_fit.log_likelihood + _AIC_PENALTY
        for values, ou_values in zip(fit, ou_fit, strict=True):
            values[~is_ouf] = ou_values[~is_ouf[index]]

    return _build_models(likelihood, fit, is_ouf, min_error_m2)


def _build_models(
    likelihood: Likelihood, fit: _Fit, is_ouf: BoolArray, min_error_m2: FloatArray
) -> tuple[MovementModels, FloatArray]:
    """Return the result of `fit_movement_models`. `min_error_m2` is the variance of the known errors."""
    series = likelihood.series
    position_time_s, velocity_time_s, scatter_m2, process_m2 = decode_parameters(fit.parameters)
    # Between sparse fixes, movement resembles error. It must not be removed from the range.
    is_error_determined = fit.covariance[:, ERROR, ERROR] < _MAX_DETERMINED_VARIANCE
    error_m2 = np.where(is_error_determined, scatter_m2, min_error_m2)
    range_m2 = process_m2 + np.maximum(scatter_m2 - error_m2, 0)
    gradient_m2 = np.column_stack([scatter_m2 * ~is_error_determined, process_m2])
    variance_m4 = dot(gradient_m2, dot(fit.covariance[:, ERROR:, ERROR:], gradient_m2[:, None]))
    innovations = likelihood.compute_innovations(fit.parameters)
    fix_error_m2 = series.repeat_for_fixes(error_m2) * likelihood.relative_error_variance
    fix_process_m2 = series.repeat_for_fixes(process_m2)
    expected_error_m = innovations.factor.solve_whitened_rows(innovations.residuals_m)
    expected_error_m *= fix_error_m2 / fix_process_m2
    # The later fixes are assumed to locate a true position as precisely as the earlier ones do.
    prediction_m2 = fix_process_m2 * innovations.factor.innovation_sigma**2 - fix_error_m2
    prediction_m2 = np.maximum(prediction_m2, np.finfo(float).eps * fix_process_m2)
    neighbor_precision = np.maximum(
        2 / prediction_m2 - 1 / series.repeat_for_fixes(range_m2), 1 / prediction_m2
    )
    models = MovementModels(
        position_time_s,
        velocity_time_s,
        is_ouf,
        process_m2,
        range_m2,
        error_m2,
        series.average_by_series(fix_error_m2 / (1 + fix_error_m2 * neighbor_precision)),
        np.minimum(range_m2**2 / variance_m4, series.fix_counts - 1),
    )
    return models, series.fixes.xy - expected_error_m.T


def _choose_start_and_bounds(likelihood: Likelihood, min_error_m2: FloatArray) -> FloatArray:
    """Return the initial parameters and their lower and upper bounds, with shape (3, n_series, 4)."""
    series = likelihood.series
    is_step = np.isfinite(series.elapsed_s)
    interval_s = compute_group_medians(
        series.elapsed_s[is_step], series.series_index[is_step], len(series)
    )
    xy = likelihood.values[:2].T
    variance_m2 = series.average_by_series(dot(xy, xy)) / 2
    step_m = xy - np.roll(xy, 1, axis=0)
    semivariance_m2 = series.sum_by_series(dot(step_m, step_m) * is_step) / (
        2 * likelihood.n_values
    )
    lower_error_m2, upper_error_m2 = np.clip(
        np.outer(_UNREPORTED_ERROR_FRACTIONS, variance_m2), min_error_m2, likelihood.max_error_m2
    )
    lower_process_m2, upper_process_m2 = np.outer(_PROCESS_VARIANCE_FRACTIONS, variance_m2)
    start = [
        interval_s * variance_m2 / semivariance_m2 / 2,
        semivariance_m2 / variance_m2 / 2,
        np.minimum(semivariance_m2 / 20, upper_error_m2 / 4),
        variance_m2,
    ]
    lower = [
        _MIN_POSITION_INTERVALS * interval_s,
        _OU_BALANCE_FACTOR * interval_s / series.duration_s,
        lower_error_m2,
        lower_process_m2,
    ]
    upper = [
        _MAX_POSITION_DURATIONS * series.duration_s,
        np.full(len(series), _MAX_BALANCE),
        upper_error_m2,
        upper_process_m2,
    ]
    return np.log([np.clip(start, lower, upper), lower, upper]).swapaxes(1, 2)


def _maximize_likelihood(
    series: FixSeries, bounds: FloatArray, indices: list[int], check_cancellation: ProgressCallback
) -> _Fit:
    """Maximize each series' likelihood over the process variance and the parameters in `indices`.

    `bounds` is as `_choose_start_and_bounds` returns it.
    """
    parameters, lower, upper = bounds.copy()
    log_likelihood = np.full(len(series), -np.inf)
    information = np.zeros((len(series), 4, 4))
    step = np.zeros_like(parameters)
    gain = np.zeros(len(series))
    active_index = np.arange(len(series))
    likelihood = Likelihood(series)
    for _ in range(_MAX_ITERATIONS):
        check_cancellation(0)
        log_step = np.log1p(step, out=step.copy(), where=_IS_STEP_RELATIVE)
        trial = (parameters + log_step)[active_index]
        innovations = likelihood.compute_innovations(trial)
        # Scaling both variances leaves the innovations unchanged, so the best factor costs nothing.
        trial[:, ERROR:] += np.clip(
            np.log(innovations.squares_m2 / likelihood.n_values) - trial[:, PROCESS],
            (lower[active_index] - trial)[:, ERROR:].max(axis=1),
            (upper[active_index] - trial)[:, ERROR:].min(axis=1),
        )[:, None]
        trial_log_likelihood = likelihood.compute_log_likelihood(innovations, trial)
        gradient, trial_information = likelihood.compute_derivatives(trial, innovations, indices)

        is_better = trial_log_likelihood > log_likelihood[active_index]
        step[active_index[~is_better]] /= 3
        gain[active_index[~is_better]] /= 3
        index = active_index[is_better]
        curvature = _correct_curvature(
            trial_information[is_better] + _DAMPING * np.eye(4),
            step[index],
            gain[index],
            gradient[is_better],
        )
        parameters[index] = trial[is_better]
        log_likelihood[index] = trial_log_likelihood[is_better]
        information[index] = trial_information[is_better]
        log_limits = np.stack([lower[index], upper[index]]) - parameters[index]
        limits = np.where(_IS_STEP_RELATIVE, np.expm1(log_limits), log_limits)
        step[index] = _maximize_quadratics(
            gradient[is_better],
            curvature,
            np.clip(limits[0], _MIN_STEP, 0),
            np.clip(limits[1], 0, _MAX_STEP),
        )
        gain[index] = dot(gradient[is_better], step[index]) / 2
        is_active = gain[active_index] >= _MIN_GAIN
        if not is_active.any():
            break
        if not is_active.all():
            active_index = active_index[is_active]
            likelihood = Likelihood(series.select_series(active_index))
    return _Fit(
        parameters, log_likelihood, np.linalg.inv(information + _PRIOR_INFORMATION * np.eye(4))
    )


def _correct_curvature(
    curvature: FloatArray, step: FloatArray, gain: FloatArray, gradient: FloatArray
) -> FloatArray:
    """Scale `curvature` along each last `step`, which was to gain `gain` and ended at `gradient`.

    The information misjudges the curvature where the process does not fit the movement. A slope that
    remains along the step shows by how much.
    """
    factor = np.clip(1 - divide_or_fill(dot(gradient, step), 2 * gain), 0.5, 3)
    slope_change = dot(curvature, step[:, None])
    weight = divide_or_fill(factor - 1, dot(slope_change, step))
    return curvature + weight[:, None, None] * slope_change[:, :, None] * slope_change[:, None]


def _maximize_quadratics(
    gradient: FloatArray, curvature: FloatArray, min_step: FloatArray, max_step: FloatArray
) -> FloatArray:
    """Return the steps, of shape (n_series, 4), that maximize concave quadratics within bounds."""
    step = np.zeros_like(gradient)
    is_held = np.zeros(gradient.shape, dtype=bool)
    for _ in range(4):
        # Move toward the optimum of the other parameters, and hold the first that reaches a bound.
        matrix = np.where(is_held[:, :, None] | is_held[:, None], np.eye(4), curvature)
        remainder = (gradient - dot(curvature, step[:, None])) * ~is_held
        change = np.linalg.solve(matrix, remainder[..., None])[..., 0]
        fractions = divide_or_fill(np.where(change > 0, max_step, min_step) - step, change, np.inf)
        fraction = np.clip(fractions.min(axis=1, keepdims=True), 0, 1)
        step += fraction * change
        is_held |= fractions <= fraction
    return step
