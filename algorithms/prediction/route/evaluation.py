"""Backtesting of the route predictors, on test cases that are later than their training data.

A test case is a fix from which the position one forecast horizon later is predicted and compared
with the true one. The error radius is the distance from the predicted position that contains the
true position in 80% of cases. Its coverage is the observed fraction of such cases. The next cell is
the H3 hexagon that an object enters when it leaves its current one. The default method, "auto",
blends similar past tracks with the current motion. The PS-Tree (Lai et al. 2013) is a published
method that counts the sequences of H3 cells of past trips in a prefix tree. A predictor that
`matches_from_trip_start` receives the whole trip so far (the trip prefix), and the others a fixed
period before the fix (the lookback). The basis of a prediction is "history" if it follows past
tracks, and otherwise "motion". A `TripRule` holds the thresholds at which gaps and stays split a
track into trips.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.settings import Arguments, validate_argument
from ...data.table import Table, to_category_column, to_datetime_column, to_integer_column
from ...data.tracks import Tracks
from ...data.zones import Zones
from ...modeling.backtest import Backtest, TrainTestSplit, make_trip_train_test_split
from ...modeling.metrics import (
    Evaluation,
    PredictionMetrics,
    build_error_lines,
    compute_coverage_by_tercile,
    compute_mean_or_nan,
    compute_metrics,
    find_true_ranks,
    is_coverage_miscalibrated,
)
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.cell_traversals import supports_hexagons
from ...segmentation.trips import TripRule
from ..events.arrivals import ArrivalDetector
from ..events.detection import EventDetector
from ..events.scoring import WarningScores, build_warning_table
from ..gaps import attach_prefix_step_classes, detach_step_classes
from .cases import RouteCases, TripRanges
from .choices import RouteChoices
from .error_radius import TARGET_RADIUS_COVERAGE
from .fitting import MultiMethodRouteModel
from .forecast import RouteForecast, RouteSettings
from .model import ROUTE_PREDICTOR_CLASSES
from .results import ROUTE_BASIS_LABELS
from .state import RouteState
from .warning_backtest import score_detectors

ROUTE_BASELINE_METHODS = ("straight", "stay-put")
"""The baselines: constant velocity, and the last observed position."""
_MAX_BACKTEST_BATCHES = 30
"""The maximum number of batches of cases. The models are updated before each."""
_MIN_BATCH_SIZE = 75
"""The lower bound of the mean number of cases in a batch, as in `Backtest.iter_batches`."""


@dataclass(frozen=True)
class RouteCaseResults(ColumnarData):
    """One method's predictions and errors, with one row per test case."""

    position: PointArray
    """Shape (n_cases, 3): the predicted position."""
    radius_m: FloatArray
    """Shape (n_cases,): the predicted error radius, or NaN if the method has none."""
    is_from_history: BoolArray
    """Shape (n_cases,): whether the top-ranked route is based on past tracks."""
    error_m: FloatArray
    """Shape (n_cases,): the distance from the predicted to the true position."""
    rank: FloatArray
    """Shape (n_cases,): the predicted rank of the true next H3 cell, or NaN if there is no such cell."""

    @property
    def score(self) -> PredictionMetrics:
        """The summary metrics over all cases."""
        return compute_metrics(self)

    @property
    def is_within_radius(self) -> FloatArray:
        """For each case, 1 if the error is within the radius, else 0; NaN if there is no radius."""
        return np.where(np.isnan(self.radius_m), np.nan, self.error_m <= self.radius_m)

    @property
    def radius_coverage(self) -> float:
        """The fraction of cases whose error is within the radius."""
        return compute_mean_or_nan(self.is_within_radius)

    def compute_radius_coverage_by_tercile(self) -> list[float]:
        """Return the coverage among the smallest, middle and largest third of the radii."""
        return compute_coverage_by_tercile(self.is_within_radius, self.radius_m)


@dataclass(frozen=True)
class RouteEvaluation(Evaluation):
    """The result of `evaluate_routes`, with the tables `summary`, `by_object`, `answers` and `warnings`."""

    cases: RouteCases
    """The test cases."""
    results: dict[str, RouteCaseResults]
    """The predictions of each method, by its name."""
    split: TrainTestSplit
    """The time at which each object's test period starts."""
    n_history_trips: int
    """The number of trips that start before their object's test period."""
    rule: TripRule
    """The rule by which the tracks were split into trips."""
    settings: RouteSettings
    """The settings of the default method, including the derived values."""
    warning_scores: list[WarningScores]
    """The scores of predicted encounters and arrivals, as far as they were evaluated."""
    max_distance: float | None
    """The separation of the evaluated encounters in metres, or None if none were evaluated."""

    @property
    def warnings(self) -> Table:
        """One row for each evaluated kind of event and each of the methods `auto` and `straight`."""
        return build_warning_table(self.warning_scores)

    @property
    def results_by_method(self) -> dict[str, RouteCaseResults]:
        """`results`, under the name that `Evaluation` requires."""
        return self.results

    @property
    def object_index(self) -> IndexArray:
        """The index of each case's object."""
        return self.cases.object_index

    @property
    def best_baseline(self) -> str:
        """The name of the baseline with the smallest median error."""
        return min(
            ROUTE_BASELINE_METHODS, key=lambda method: self.results[method].score.median_error_m
        )

    @property
    def is_radius_miscalibrated(self) -> bool:
        """Whether the coverage of the default method's radius deviates from its target."""
        result = self.results["auto"]
        return is_coverage_miscalibrated(
            result.is_within_radius, result.radius_m, TARGET_RADIUS_COVERAGE, self.cases.trip_index
        )

    def compute_extra_metrics(self, method: str) -> dict[str, float]:
        """Return the route-specific columns of the row of `method` in `summary`."""
        result = self.results[method]
        return {
            "within_radius": result.radius_coverage,
            "from_history": compute_mean_or_nan(result.is_from_history),
        }

    @property
    def answers(self) -> Table:
        """One row for each method and case, with a line between the predicted and true position."""
        cases = self.cases
        method_names, case_index = self.list_method_case_pairs()
        all_results = RouteCaseResults.concatenate_rows(*self.results.values())
        columns = {
            "method": method_names,
            **cases.trips.get_id_columns(cases.trip_index[case_index]),
            "time": to_datetime_column(cases.time[case_index]),
            "progress": cases.observed_fraction[case_index],
            "error_m": all_results.error_m,
            "radius_m": all_results.radius_m,
            "basis": to_category_column(ROUTE_BASIS_LABELS, all_results.is_from_history),
            "true_rank": to_integer_column(all_results.rank),
        }
        positions = [result.position for result in self.results.values()]
        return Table(columns, build_error_lines(positions, cases.true_position, cases.trips.space))


def evaluate_routes(
    tracks: Tracks,
    choices: RouteChoices | None = None,
    train_share: float = Arguments.train_share,
    max_cases: int = Arguments.route_cases,
    progress: ProgressCallback = discard_progress,
    *,
    split: str = Arguments.split,
    include_encounters: bool = False,
    max_distance: float | None = None,
    vertical_distance: float = Arguments.vertical_distance,
    zones: Zones | None = None,
) -> RouteEvaluation:
    """Train each route method on the earlier trips, and test it at fixes along the later ones.

    This is a walk-forward backtest: the models are updated as the test period advances, as a saved
    model would be in operation.

    Parameters
    ----------
    tracks : Tracks
        The data for both training and testing.
    choices : RouteChoices, optional
        The forecast horizon and the other settings. By default they are derived from the data.
    train_share : float, default 0.7
        The fraction of trips, in order of start time, that precede the test period.
    max_cases : int, default 5000
        The maximum number of test cases. If there are more, an evenly spaced sample is tested.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.
    split : {"auto", "one date", "each object"}, default "auto"
        Whether the test period starts on one date for all objects, or separately for each. `auto`
        splits each object separately if one date would test few objects.
    include_encounters : bool, default False
        Whether to also evaluate `RouteModel.predict_encounters`. Giving `max_distance` implies it.
    max_distance : float, optional
        The separation of an encounter in metres. By default it is derived from the training data.
    vertical_distance : float, default 250
        The vertical separation of an encounter in metres, for tracks with heights.
    zones : Zones, optional
        The zones with which to also evaluate `RouteModel.predict_arrivals`.

    Returns
    -------
    RouteEvaluation
        It has the tables `summary`, `by_object`, `answers` and `warnings`. Without the h3 package,
        or with planar coordinates, neither `ps-tree` nor the next cell is evaluated.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> evaluate_routes(simulate("fleet", 2).tracks).summary["method"].tolist()
    ['auto', 'ps-tree', 'straight', 'stay-put']
    """
    choices = choices or RouteChoices()
    max_cases = validate_argument("route_cases", max_cases=max_cases)
    max_distance = validate_argument(max_distance=max_distance)
    vertical_distance = validate_argument(vertical_distance=vertical_distance)
    include_encounters = validate_argument("boolean", include_encounters=include_encounters)
    include_encounters |= max_distance is not None
    warning_progress = create_subprogress(progress, 0.6, 1)
    if include_encounters or zones is not None:
        progress = create_subprogress(progress, 0, 0.6)
    tracks = detach_step_classes(tracks)
    trip_ranges_by_iteration: list[TripRanges] = []

    def find_trip_starts(training_tracks: Tracks) -> tuple[IndexArray, FloatArray]:
        """Return the object and start time of all trips, by a rule derived from `training_tracks`."""
        rule = TripRule.derive(training_tracks, choices.max_gap)
        ranges = TripRanges.from_tracks(tracks, rule, create_subprogress(progress, 0, 0.05))
        trip_ranges_by_iteration.append(ranges)
        return ranges.object_index, ranges.start_time

    train_test_split = make_trip_train_test_split(tracks, train_share, split, find_trip_starts)
    trip_ranges = trip_ranges_by_iteration[-1]
    test_trip_indices = np.flatnonzero(
        trip_ranges.start_time >= train_test_split.test_start_times[trip_ranges.object_index]
    )

    has_hexagons = supports_hexagons(tracks)
    predictor_classes = {
        method: predictor_class
        for method, predictor_class in ROUTE_PREDICTOR_CLASSES.items()
        if has_hexagons or not predictor_class.requires_hexagons
    }
    model = MultiMethodRouteModel(list(predictor_classes.values()), choices, has_hexagons)
    backtest = Backtest(
        tracks, train_test_split.first_test_time, [model], create_subprogress(progress, 0.05, 0.4)
    )
    initial_state = model.fitted_state[0]
    initial_history = model.history
    settings = initial_state.settings
    cases = RouteCases.from_trip_ranges(
        trip_ranges, test_trip_indices, settings, max_cases, create_subprogress(progress, 0.4, 0.45)
    )
    tracks.clear_cache()

    method_results = _run_backtest(backtest, model, cases, create_subprogress(progress, 0.45, 1))
    results = dict(zip(predictor_classes, method_results, strict=True))
    results["stay-put"] = _evaluate_last_position_baseline(cases)
    n_history_trips = len(trip_ranges.start_fix_index) - len(test_trip_indices)

    detectors: dict[str, EventDetector] = {}
    if include_encounters:
        detector = initial_state.create_encounter_detector(max_distance, vertical_distance)
        detectors["encounter"] = detector
        max_distance = detector.max_distance_m
    if zones is not None:
        detectors["arrival"] = ArrivalDetector(zones)
    warning_scores = score_detectors(
        detectors, initial_state, initial_history, cases, max_cases, warning_progress
    )
    return RouteEvaluation(
        cases,
        results,
        train_test_split,
        n_history_trips,
        trip_ranges.rule,
        settings,
        warning_scores,
        max_distance,
    )


def _run_backtest(
    backtest: Backtest, model: MultiMethodRouteModel, cases: RouteCases, progress: ProgressCallback
) -> list[RouteCaseResults]:
    """Predict `cases` in time order, and return each method's results in the order of `cases`."""
    # An empty first batch defines the result's columns even if there is no case.
    empty_indices = np.zeros(0, dtype=np.intp)
    case_indices_by_batch: list[IndexArray] = [empty_indices]
    results_by_batch = [_evaluate_batch(model.fitted_state, cases, empty_indices, discard_progress)]
    batches = backtest.iter_batches(
        cases.time, cases.object_index, progress, _MAX_BACKTEST_BATCHES, _MIN_BATCH_SIZE
    )
    for case_indices, batch_progress in batches:
        case_indices_by_batch.append(case_indices)
        results_by_batch.append(
            _evaluate_batch(model.fitted_state, cases, case_indices, batch_progress)
        )
    case_order = np.argsort(np.concatenate(case_indices_by_batch))
    return [
        RouteCaseResults.concatenate_rows(*method_results).select_rows(case_order)
        for method_results in zip(*results_by_batch, strict=True)
    ]


def _evaluate_batch(
    states: list[RouteState],
    cases: RouteCases,
    case_indices: IndexArray,
    progress: ProgressCallback,
) -> list[RouteCaseResults]:
    """Return the results of each of `states` for the cases `case_indices`."""
    # The states differ only in their predictors, so those that read the same past share their input.
    tracks_by_input_kind: dict[bool, Tracks] = {}
    results = []
    for state in states:
        is_prefix = state.predictor.matches_from_trip_start
        if is_prefix not in tracks_by_input_kind:
            extract_tracks = (
                cases.extract_trip_prefixes if is_prefix else cases.extract_lookback_tracks
            )
            tracks = attach_prefix_step_classes(
                extract_tracks(case_indices), state.settings.continuity.max_gap
            )
            tracks_by_input_kind[is_prefix], _ = state.trim_tracks(tracks, None)
        lead_time_s = np.full(len(case_indices), state.settings.horizon)
        forecast = state.compute_forecast(tracks_by_input_kind[is_prefix], lead_time_s, progress)
        results.append(_score_forecast(forecast, cases, case_indices))
    return results


def _score_forecast(
    forecast: RouteForecast, cases: RouteCases, case_indices: IndexArray
) -> RouteCaseResults:
    """Compare `forecast`, which has one track for each of `case_indices`, with the outcomes."""
    true_position = cases.true_position[case_indices]
    true_next_cell = cases.true_next_cell[case_indices]
    true_cell_rank = find_true_ranks(true_next_cell, forecast.next_cells)
    return RouteCaseResults(
        forecast.position,
        forecast.radius_m,
        forecast.is_from_history,
        error_m=cases.tracks.space.distance(forecast.position, true_position),
        rank=np.where(true_next_cell == 0, np.nan, true_cell_rank),
    )


def _evaluate_last_position_baseline(cases: RouteCases) -> RouteCaseResults:
    """Return the results of predicting that each object remains at its last observed position."""
    position = cases.tracks.compute_points(cases.fix_index)
    missing_values = np.full(len(position), np.nan)
    return RouteCaseResults(
        position,
        radius_m=missing_values,
        is_from_history=np.zeros(len(position), dtype=bool),
        error_m=cases.tracks.space.distance(position, cases.true_position),
        rank=missing_values,
    )
