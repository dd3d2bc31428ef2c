"""Backtesting of all next-place methods and baselines on the later part of a data set.

A backtest fits a model to the earlier data, and then alternately predicts and learns the later data
in time order. A test case is one trip whose destination is predicted. The seen fraction is the part
of a test trip's duration that the model is given before it predicts the destination. A query is the
prediction for one case at one seen fraction. "auto" is the default method, a learned ranking of the
candidate places. LP-MT (Li et al. 2014) is a published method that adds a movement tendency, from
the heading and the proximity to each place, to Markov transition probabilities. The ETA interval is
the prediction interval of the time of arrival. `Visits` has a row for each period that an object
spent at a place.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import subsample_indices
from ...arrays.types import IndexArray
from ...data.settings import Arguments, validate_argument
from ...data.table import Table, to_datetime_column, to_integer_column
from ...data.tracks import Tracks
from ...data.visits import Visits
from ...modeling.backtest import Backtest, TrainTestSplit, limit_case_count
from ...modeling.metrics import (
    Evaluation,
    build_error_lines,
    is_coverage_miscalibrated,
    is_miscalibrated,
)
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ..eta import ETA_INTERVAL_COVERAGE
from ..gaps import detach_step_classes
from .cases import NextPlaceCases, TripCaseGenerator, VisitCaseGenerator
from .predictor import NEXT_PLACE_BASELINES, NEXT_PLACE_METHODS, NextPlacePrediction
from .scoring import NextPlaceCaseResults, score_place_predictions
from .settings import PlaceChoices
from .stay_history import StayHistory

DEFAULT_SEEN_FRACTIONS = (0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
"""The fractions of a trip's duration after which its destination is predicted."""
_EVALUATED_METHODS = (*NEXT_PLACE_METHODS, *NEXT_PLACE_BASELINES)
"""The names of all methods that are scored, with "auto" first."""
_TYPICAL_STAYS_PER_CASE = 1333
"""The number of stays that the queries of a typical case read in total.

Each query reads all stays of its object. A case that reads more counts as several in `max_cases`.
"""
_MAX_TRIP_BATCHES = 100
"""The maximum number of batches of cases for tracks. The model is updated before each batch."""
_MIN_BATCH_SIZE = 6
"""The lower bound of the mean number of cases in a batch, as in `Backtest.iter_batches`."""
_MAX_VISIT_BATCHES = 40
"""The maximum number of batches of cases for visits."""

ResultsBySeenFraction = dict[float, dict[str, NextPlaceCaseResults]]
"""Results by the seen fraction of the trip's duration, and then by method."""


@dataclass(frozen=True)
class NextPlaceEvaluation(Evaluation):
    """The result of `evaluate_next_places`, with the tables `summary`, `by_object` and `answers`."""

    cases: NextPlaceCases
    """The ground truth of the test cases."""
    seen_fraction: float
    """The seen fraction of each trip's duration to which the tables refer."""
    results: ResultsBySeenFraction
    """The results at all seen fractions. Only "auto" at `seen_fraction` has predicted times."""
    split: TrainTestSplit
    """The start of each object's test period."""
    stay_history: StayHistory
    """The model's stays and places at the start of the test period."""

    @property
    def results_by_method(self) -> dict[str, NextPlaceCaseResults]:
        """The results at `seen_fraction`, with "auto" first."""
        return self.results[self.seen_fraction]

    @property
    def object_index(self) -> IndexArray:
        """The index of each case's object in `split.object_ids`."""
        return self.cases.object_index

    @property
    def best_baseline(self) -> str:
        """The baseline or published method with the highest top-1 accuracy."""
        return max(
            list(self.results_by_method)[1:],
            key=lambda method: self.results_by_method[method].score.top1,
        )

    @property
    def is_probability_miscalibrated(self) -> bool:
        """Whether the top probabilities of "auto" differ significantly from its accuracy."""
        results = self.results_by_method["auto"]
        case_index = np.flatnonzero(np.isfinite(results.top_probability))
        return is_miscalibrated(
            results.rank[case_index] == 1, results.top_probability[case_index], case_index
        )

    @property
    def is_interval_miscalibrated(self) -> bool:
        """Whether the coverage of the ETA intervals differs significantly from the nominal one."""
        intervals = self.results_by_method["auto"].compute_eta_interval_outcomes()
        return is_coverage_miscalibrated(
            intervals.is_covered, intervals.width_s, ETA_INTERVAL_COVERAGE, intervals.case_index
        )

    def compute_extra_metrics(self, method: str) -> dict[str, float]:
        """Return the columns of `summary` for `method` that only next-place evaluations have."""
        results = self.results_by_method[method]
        return {
            "log_loss": results.log_loss,
            "calibration_error": results.calibration_error,
            **results.compute_lp_mt_metrics(),
            "eta_error_s": results.eta_error_s,
            "within_interval": results.interval_coverage,
        }

    @property
    def answers(self) -> Table:
        """A row for each method and case, with a line from the predicted to the true position."""
        cases = self.cases
        method, case_index = self.list_method_case_pairs()
        all_results = NextPlaceCaseResults.concatenate_rows(*self.results_by_method.values())
        departure, earliest, eta, latest = map(to_datetime_column, all_results.predicted_times.T)
        columns = {
            "method": method,
            "object_id": self.split.object_ids[cases.object_index[case_index]],
            "time": to_datetime_column(cases.query_time[case_index]),
            "arrival": to_datetime_column(cases.arrival_time[case_index]),
            "true_rank": to_integer_column(all_results.rank),
            "probability": all_results.top_probability,
            "error_m": all_results.error_m,
            "new_place": cases.is_new_place[case_index],
            "departure": departure,
            "eta": eta,
            "eta_earliest": earliest,
            "eta_latest": latest,
        }
        if self.stay_history.place_positions is None:
            return Table(columns)
        positions = [results.predicted_position for results in self.results_by_method.values()]
        space = self.stay_history.trip_cell_index.grid.space
        return Table(columns, build_error_lines(positions, cases.true_position, space))


def evaluate_next_places(
    tracks: Tracks | Visits,
    choices: PlaceChoices | None = None,
    *,
    train_share: float = Arguments.train_share,
    seen_share: float = Arguments.seen_share,
    other_shares: tuple[float, ...] = DEFAULT_SEEN_FRACTIONS,
    rebuild_after: int | None = Arguments.rebuild_after,
    max_cases: int = Arguments.place_cases,
    split: str = Arguments.split,
    progress: ProgressCallback = discard_progress,
) -> NextPlaceEvaluation:
    """Backtest all next-place methods and baselines on the later trips of `tracks`.

    The model is fitted to the training data, and updated as the test period advances. It predicts
    each trip from the data before the departure and from the first part of the trip.

    Parameters
    ----------
    tracks : Tracks or Visits
        One track for each object, or a table of visits. Each visit is predicted at the start of the
        previous one, so `seen_share`, `other_shares` and `rebuild_after` do not apply to visits.
    choices : PlaceChoices, optional
        The settings of stays, places and methods. By default, `PlaceChoices()`.
    train_share : float, default 0.7
        The fraction of the trips that is training data.
    seen_share : float, default 0.5
        The fraction of each test trip's duration that the model is given.
    other_shares : sequence of float, default (0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
        Further values of `seen_share`, which are evaluated for the result's `results` only.
    rebuild_after : int, default 20
        All stays are clustered into places again when any object has had this many new stays. 0 or
        None means never.
    max_cases : int, default 3000
        The maximum number of test trips, which are sampled evenly in order of time. Fewer are
        tested if the objects have very long histories.
    split : {"auto", "one date", "each object"}, default "auto"
        Whether all objects are split into training and test data at one date, or each at its own.
        "auto" chooses "each object" if one date would test few of the objects.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    NextPlaceEvaluation
        With the tables `summary`, `by_object` and `answers`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> evaluate_next_places(simulate("fleet", 2).tracks).summary["method"].tolist()
    ['auto', 'lp-mt', 'ppm-c', 'markov', 'fleet lp-mt', 'recency', 'stay-put']
    """
    max_cases = validate_argument("place_cases", max_cases=max_cases)
    choices = choices or PlaceChoices()
    other_fractions = [
        validate_argument("seen_share", other_shares=value) for value in other_shares
    ]
    seen_fractions = list(
        dict.fromkeys((validate_argument(seen_share=seen_share), *other_fractions))
    )
    generator: TripCaseGenerator | VisitCaseGenerator
    if isinstance(tracks, Visits):
        generator = VisitCaseGenerator(tracks, choices, train_share, split)
        seen_fractions = [0.0]
        max_batches = _MAX_VISIT_BATCHES
    else:
        tracks = detach_step_classes(tracks)
        split_progress = create_subprogress(progress, 0, 0.05)
        generator = TripCaseGenerator(
            tracks, choices, rebuild_after or 0, train_share, split, split_progress
        )
        max_batches = _MAX_TRIP_BATCHES
    backtest = Backtest(
        tracks,
        generator.split.first_test_time,
        [generator.model],
        create_subprogress(progress, 0.05, 0.4),
    )
    initial_history = generator.model.stay_history
    test_index = _sample_test_cases(generator, len(seen_fractions), max_cases)

    def evaluate_batch(
        stay_index: IndexArray, batch_progress: ProgressCallback
    ) -> tuple[NextPlaceCases, ResultsBySeenFraction]:
        cases, prediction = generator.predict_cases(
            stay_index,
            seen_fractions,
            backtest.cutoff_time,
            create_subprogress(batch_progress, 0, 0.6),
        )
        scoring_progress = create_subprogress(batch_progress, 0.6, 0.6)
        return cases, _score_all_methods(cases, prediction, seen_fractions, scoring_progress)

    # The empty first batch gives the result its columns even if there is no test case.
    batch_outputs = [evaluate_batch(test_index[:0], discard_progress)]
    for batch_index, batch_progress in backtest.iter_batches(
        generator.case_start_time[test_index],
        generator.object_index[test_index],
        create_subprogress(progress, 0.4, 1),
        max_batches,
        _MIN_BATCH_SIZE,
    ):
        batch_outputs.append(evaluate_batch(test_index[batch_index], batch_progress))
    cases_by_batch, results_by_batch = zip(*batch_outputs, strict=True)
    results = {
        seen_fraction: {
            method: NextPlaceCaseResults.concatenate_rows(
                *(batch_results[seen_fraction][method] for batch_results in results_by_batch)
            )
            for method in _EVALUATED_METHODS
        }
        for seen_fraction in sorted(seen_fractions)
    }
    return NextPlaceEvaluation(
        cases=NextPlaceCases.concatenate_rows(*cases_by_batch),
        seen_fraction=seen_fractions[0],
        results=results,
        split=generator.split,
        stay_history=initial_history,
    )


def _sample_test_cases(
    generator: TripCaseGenerator | VisitCaseGenerator, n_queries_per_case: int, max_cases: int
) -> IndexArray:
    """Return the indices of at most `max_cases` stays or visits to predict, in order of time."""
    object_index = generator.object_index
    start_time = generator.case_start_time
    test_index = np.flatnonzero(start_time >= generator.split.test_start_times[object_index])
    n_object_stays = np.bincount(object_index)[object_index[test_index]]
    n_stays_read = int(n_object_stays.sum()) * n_queries_per_case
    relative_cost = n_stays_read / max(len(test_index), 1) / _TYPICAL_STAYS_PER_CASE
    n_cases = limit_case_count(max_cases, relative_cost)
    test_index = test_index[np.argsort(start_time[test_index], kind="stable")]
    return test_index[subsample_indices(len(test_index), n_cases)]


def _score_all_methods(
    cases: NextPlaceCases,
    auto_prediction: NextPlacePrediction,
    seen_fractions: list[float],
    progress: ProgressCallback,
) -> ResultsBySeenFraction:
    """Score each method on the queries of `auto_prediction`: all `cases` at each seen fraction."""
    n_cases = len(cases)
    results: ResultsBySeenFraction = {seen_fraction: {} for seen_fraction in seen_fractions}
    query_fraction_index, query_case_index = np.divmod(
        np.arange(n_cases * len(seen_fractions)), max(n_cases, 1)
    )
    truth = cases.select_rows(query_case_index)
    for method in _EVALUATED_METHODS:
        is_auto = method == "auto"
        prediction = auto_prediction if is_auto else auto_prediction.with_method(method, progress)
        method_results = score_place_predictions(
            prediction,
            truth.true_place_index,
            truth.true_position,
            truth.arrival_time,
            needs_times=(query_fraction_index == 0) & is_auto,
        )
        for fraction_index, seen_fraction in enumerate(seen_fractions):
            is_at_fraction = query_fraction_index == fraction_index
            results[seen_fraction][method] = method_results.select_rows(is_at_fraction)
    return results
