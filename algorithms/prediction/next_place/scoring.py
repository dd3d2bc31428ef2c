"""Comparison of one method's next-place predictions with the ground truth, and their metrics.

A case is one test trip whose destination is predicted, and a query is one prediction for it. The
seen fraction is the part of a test trip's duration that the model is given before it predicts the
destination. The candidates are the places that the method ranks. "auto" is the default method, and
the others are published methods or baselines. LP-MT (Li et al. 2014) is a published method that
adds a movement tendency, from the heading and the proximity to each place, to Markov transition
probabilities. A candidate place is "predicted" if it has followed the current origin before, and
otherwise "recommended"; these are the two lists of LP-MT. The ETA interval is the prediction
interval of the time of arrival. `NO_PLACE_INDEX` (-1) stands for a position outside all known
places.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import divide_or_fill, mark_run_starts
from ...arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, PointArray
from ...modeling.metrics import (
    PredictionMetrics,
    compute_coverage_by_tercile,
    compute_mean_or_nan,
    compute_metrics,
)
from ...places.place_sets import NO_PLACE_INDEX
from .predictor import NextPlacePrediction

_MIN_PROBABILITY = 1e-3
"""Log loss clips probabilities to this minimum, because one zero would make it infinite."""
_SMALL_ERROR_RATE = 0.1
"""The LP-MT paper reports the fraction of cases with an error rate below this value."""
_MIN_REMAINING_DISTANCE_M = 1.0
"""An object nearer than this to the true place is already there, and has no error rate."""
_N_CALIBRATION_BINS = 10
"""The number of probability bins of equal width in a `CalibrationCurve`."""


class CalibrationCurve(NamedTuple):
    """A reliability diagram, with one value for each non-empty probability bin of width 0.1."""

    case_count: IndexArray
    """The number of cases whose top probability is in the bin."""
    mean_probability: FloatArray
    """The mean top probability of those cases."""
    accuracy: FloatArray
    """The fraction of those cases whose top-ranked place was correct."""


class EtaIntervalOutcomes(NamedTuple):
    """The outcomes of the ETA intervals of the cases whose top-ranked place was correct."""

    case_index: IndexArray
    """The indices of those cases."""
    is_covered: BoolArray
    """Whether the true arrival time was within the interval."""
    width_s: FloatArray
    """The width of the interval."""


@dataclass(frozen=True)
class NextPlaceCaseResults(ColumnarData):
    """The results of one method at one seen fraction. Each array has one row for each case."""

    rank: FloatArray
    """The rank of the true place, or inf if it was no candidate."""
    top_probability: FloatArray
    """The probability of the top-ranked place, or NaN if there was no candidate."""
    true_probability: FloatArray
    """The probability of the true outcome, which may be a new place."""
    is_in_predicted_list: BoolArray
    """Whether the true place was a predicted place; see `PlaceRanking.is_predicted`."""
    rank_in_list: FloatArray
    """The rank of the true place within its list (predicted or recommended), or inf."""
    predicted_position: PointArray
    """Shape (n_cases, 3): the position of the top-ranked place, or NaN."""
    error_m: FloatArray
    """The distance from the top-ranked place to the true one, or inf if there was no candidate."""
    error_rates: FloatArray
    """Shape (n_cases, 2): the LP-MT error rate of the top predicted and top recommended place.

    It is that place's distance from the true place, over the object's distance from the true place.
    """
    predicted_times: FloatArray
    """Shape (n_cases, 4): Unix times for the top-ranked place, or NaN.

    The columns are the departure (0), and the earliest (1), expected (2) and latest (3) arrival.
    """
    arrival_time: FloatArray
    """The true time of arrival at the next place."""

    @property
    def score(self) -> PredictionMetrics:
        """The metrics that all evaluations share, such as top-1 accuracy."""
        return compute_metrics(self)

    @property
    def log_loss(self) -> float:
        """The mean negative log of `true_probability`."""
        return compute_mean_or_nan(-np.log(np.maximum(self.true_probability, _MIN_PROBABILITY)))

    def compute_calibration_curve(self) -> CalibrationCurve:
        """Return the accuracy of the top-ranked place as a function of its probability."""
        has_prediction = np.isfinite(self.top_probability)
        probability = self.top_probability[has_prediction]
        is_correct = self.rank[has_prediction] == 1
        _, bin_index, case_count = np.unique(
            np.minimum(probability * _N_CALIBRATION_BINS, _N_CALIBRATION_BINS - 1).astype(int),
            return_inverse=True,
            return_counts=True,
        )
        return CalibrationCurve(
            case_count=case_count,
            mean_probability=np.bincount(bin_index, probability) / case_count,
            accuracy=np.bincount(bin_index, is_correct) / case_count,
        )

    @property
    def calibration_error(self) -> float:
        """The expected calibration error: the case-weighted mean error of the calibration curve."""
        curve = self.compute_calibration_curve()
        total_error = curve.case_count @ np.abs(curve.mean_probability - curve.accuracy)
        return float(divide_or_fill(total_error, curve.case_count.sum(), np.nan))

    def compute_lp_mt_metrics(self) -> dict[str, float]:
        """Return the metrics of the LP-MT paper, by column name.

        For each list, they are the number of cases whose true place is in it, the top-1 accuracy
        among those cases, and the mean error rate. A case's combined error rate is the lower one.
        """
        membership_by_list = {
            "predicted": self.is_in_predicted_list > 0,
            "recommended": np.isfinite(self.rank) & (self.is_in_predicted_list == 0),
        }
        metrics: dict[str, float] = {}
        for (list_name, is_in_list), rates in zip(
            membership_by_list.items(), self.error_rates.T, strict=True
        ):
            metrics[f"n_{list_name}"] = int(is_in_list.sum())
            metrics[f"top1_{list_name}"] = compute_mean_or_nan(self.rank_in_list[is_in_list] == 1)
            metrics[f"error_rate_{list_name}"] = compute_mean_or_nan(rates[np.isfinite(rates)])
        combined_rates = np.fmin(*self.error_rates.T)
        combined_rates = combined_rates[np.isfinite(combined_rates)]
        metrics["error_rate_combined"] = compute_mean_or_nan(combined_rates)
        metrics["error_rate_under_tenth"] = compute_mean_or_nan(combined_rates < _SMALL_ERROR_RATE)
        return metrics

    @property
    def eta_error_s(self) -> float:
        """The median absolute error of the ETA at the top-ranked place, even if that was wrong."""
        errors_s = np.abs(self.predicted_times[:, 2] - self.arrival_time)
        errors_s = errors_s[np.isfinite(errors_s)]
        return float(np.median(errors_s)) if len(errors_s) else np.nan

    def compute_eta_interval_outcomes(self) -> EtaIntervalOutcomes:
        """Return whether the ETA interval held, for each case with a correct top-ranked place."""
        case_index = np.flatnonzero(self.rank == 1)
        earliest_time = self.predicted_times[case_index, 1]
        latest_time = self.predicted_times[case_index, 3]
        arrival_time = self.arrival_time[case_index]
        return EtaIntervalOutcomes(
            case_index=case_index,
            is_covered=(earliest_time <= arrival_time) & (arrival_time <= latest_time),
            width_s=latest_time - earliest_time,
        )

    @property
    def interval_coverage(self) -> float:
        """The fraction of correctly predicted places that were reached within the ETA interval."""
        return compute_mean_or_nan(self.compute_eta_interval_outcomes().is_covered)

    def compute_interval_coverage_by_tercile(self) -> list[float]:
        """Return `interval_coverage` for the narrowest, middle and widest third of the intervals."""
        intervals = self.compute_eta_interval_outcomes()
        return compute_coverage_by_tercile(intervals.is_covered, intervals.width_s)


def score_place_predictions(
    prediction: NextPlacePrediction,
    true_place_index: IndexArray,
    true_position: PointArray,
    arrival_time: FloatArray,
    needs_times: BoolArray,
) -> NextPlaceCaseResults:
    """Compare `prediction` with the ground truth, and return one row for each of its queries.

    Parameters
    ----------
    prediction : NextPlacePrediction
        The prediction of one method.
    true_place_index : array of shape (n_queries,)
        The next place, or `NO_PLACE_INDEX` if it is not in the model.
    true_position : array of shape (n_queries, 3)
        The position of the next stay. Errors are measured to it if the place is `NO_PLACE_INDEX`.
    arrival_time : array of shape (n_queries,)
        The start time of the next stay.
    needs_times : array of shape (n_queries,)
        Whether to predict the departure and arrival times for the top-ranked place.
    """
    ranking = prediction.ranking
    stay_history = prediction.stay_history
    n_queries = len(true_place_index)
    positions = stay_history.place_positions
    if positions is None:
        positions = np.full_like(stay_history.place_centers, np.nan)
    # The extra row gives `NO_PLACE_INDEX`, which is index -1, a NaN position.
    padded_positions = np.vstack([positions, np.full(3, np.nan)])

    def get_query_values(is_selected: BoolArray, values: AnyArray, fill_value: float) -> AnyArray:
        """Return `values` at each query's selected row of `ranking`, or `fill_value` if none is."""
        query_values = np.full(n_queries, fill_value)
        query_values[ranking.query_index[is_selected]] = values[is_selected]
        return query_values

    is_true_place = ranking.place_index == true_place_index[ranking.query_index]
    is_top_place = mark_run_starts(ranking.query_index)
    rank = get_query_values(is_true_place, ranking.rank, np.inf)
    rank_in_list = ranking.rank_in_list
    top_place_index = get_query_values(is_top_place, ranking.place_index, NO_PLACE_INDEX)

    is_new_place = true_place_index == NO_PLACE_INDEX
    target = np.where(is_new_place[:, None], true_position, padded_positions[true_place_index])
    measure_distance = prediction.queries.tracks.space.distance
    predicted_position = padded_positions[top_place_index]
    list_top_positions = [
        padded_positions[
            get_query_values((rank_in_list == 1) & is_in_list, ranking.place_index, NO_PLACE_INDEX)
        ]
        for is_in_list in (ranking.is_predicted, ~ranking.is_predicted)
    ]
    remaining_m = measure_distance(prediction.queries.current_position, target)[:, None]
    error_rates = measure_distance(np.stack(list_top_positions, axis=1), target[:, None])
    error_rates /= np.where(remaining_m >= _MIN_REMAINING_DISTANCE_M, remaining_m, np.nan)

    # The probability of a true place that was no candidate.
    new_place_probability = np.nan_to_num(
        get_query_values(is_top_place, ranking.new_place_probability, np.nan)
    )
    if prediction.method == "auto":
        unranked_probability = new_place_probability * is_new_place
    else:
        # For a published method, a place that only other objects have visited is also new.
        n_candidates = np.bincount(ranking.query_index, minlength=n_queries)
        unranked_probability = new_place_probability / (1 + len(stay_history.places) - n_candidates)
    ranked_probability = get_query_values(is_true_place, ranking.probability, 0.0)

    timed_rows = ranking.select_rows(is_top_place & needs_times[ranking.query_index])
    estimates = prediction.predict_times(timed_rows)
    predicted_times = np.full((n_queries, 4), np.nan)
    predicted_times[timed_rows.query_index] = np.column_stack(
        [
            estimates.departure_time,
            estimates.earliest_arrival_time,
            estimates.expected_arrival_time,
            estimates.latest_arrival_time,
        ]
    )
    return NextPlaceCaseResults(
        rank=rank,
        top_probability=get_query_values(is_top_place, ranking.probability, np.nan),
        true_probability=np.where(np.isfinite(rank), ranked_probability, unranked_probability),
        is_in_predicted_list=get_query_values(is_true_place, ranking.is_predicted, False),
        rank_in_list=get_query_values(is_true_place, rank_in_list, np.inf),
        predicted_position=predicted_position,
        error_m=np.where(
            top_place_index == NO_PLACE_INDEX, np.inf, measure_distance(predicted_position, target)
        ),
        error_rates=error_rates,
        predicted_times=predicted_times,
        arrival_time=arrival_time,
    )
