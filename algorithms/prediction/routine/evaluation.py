"""Walk-forward evaluation of routines: test days are predicted, and then added to the training data.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A case is one object in one period in which it has a fix, and its true position is the
median of those fixes. A day type is weekdays, weekends or all days. The default method, `auto`,
detects places for each object, and `k-means` uses regions that all objects share. The baseline
`raw` treats each distinct position as a place, `ignore-time` is `auto` without slots, and
`own-median` predicts the object's median position in the slot. The basis of a prediction is the
data that it rests on: the object's data in that slot, its data at other times, or other objects.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import encode_composite_key, find_unique_values, mark_run_starts
from ...arrays.types import IndexArray
from ...data.settings import Arguments, validate_argument
from ...data.table import Table, to_category_column, to_date_column, to_integer_column
from ...data.tracks import Tracks
from ...geometry.geodesy import Space
from ...modeling.backtest import TrainTestSplit, compute_split_time
from ...modeling.metrics import (
    Evaluation,
    build_error_lines,
    build_metrics_table,
    compute_mean_or_nan,
    is_miscalibrated,
)
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ..gaps import detach_step_classes
from .backtest import EVALUATED_ROUTINE_METHODS, RoutineBacktest, RoutineCaseResults
from .cases import RoutineCases
from .ranking import ROUTINE_BASIS_LABELS
from .routine import RoutineSettings

_MAX_BATCHES = 20
"""The maximum number of batches of test days. The models are updated before each batch."""


@dataclass(frozen=True)
class RoutineEvaluation(Evaluation):
    """The result of `evaluate_routines`."""

    cases: RoutineCases
    """The test cases."""
    results: dict[str, RoutineCaseResults]
    """The results for `cases`, for each of `EVALUATED_ROUTINE_METHODS`."""
    settings: RoutineSettings
    """The settings of the method `auto`, with derived values filled in."""
    day_types: tuple[str, ...]
    """The day types that `auto` used; empty if there are no test cases."""
    split: TrainTestSplit
    """The time at which each object's test data start."""
    n_history_days: int
    """The number of days with fixes before the first test case."""
    space: Space
    """The Earth or the plane."""

    @property
    def results_by_method(self) -> dict[str, RoutineCaseResults]:
        """The same as `results`."""
        return self.results

    @property
    def object_index(self) -> IndexArray:
        """The index of each case's object in `split.object_ids`."""
        return self.cases.object_index

    @property
    def slot_index(self) -> IndexArray:
        """The slot of the day of each case."""
        return self.cases.period_index % len(self.settings.slots)

    @property
    def best_baseline(self) -> str:
        """The method other than `auto` with the smallest median error. It may be `k-means`."""
        return min(
            EVALUATED_ROUTINE_METHODS[1:],
            key=lambda method: self.results[method].score.median_error_m,
        )

    @property
    def is_probability_miscalibrated(self) -> bool:
        """Whether the top probabilities of `auto` differ significantly from its top-1 accuracy."""
        results = self.results["auto"]
        has_probability = np.isfinite(results.top_probability)
        # The cases of one object on one day are correlated, so they form one group.
        day = self.cases.period_index // len(self.settings.slots)
        return is_miscalibrated(
            results.rank[has_probability] == 1,
            results.top_probability[has_probability],
            encode_composite_key(self.object_index, day)[has_probability],
        )

    def compute_extra_metrics(self, method: str) -> dict[str, float]:
        """Return the mean top probability and top-1 accuracy of `method`, over cases with a probability."""
        results = self.results[method]
        results = results.select_rows(np.isfinite(results.top_probability))
        return {
            "probability": compute_mean_or_nan(results.top_probability),
            "came_true": compute_mean_or_nan(results.rank == 1),
        }

    @property
    def by_slot(self) -> Table:
        """A row of metrics for each method and slot."""
        labels = self.settings.slots.labels
        slot_column = to_category_column(labels, np.arange(len(labels)))
        return build_metrics_table(self.results, self.slot_index, {"slot": slot_column})

    @property
    def answers(self) -> Table:
        """A row for each method and case, with a line from the predicted to the true position."""
        slots = self.settings.slots
        method_column, case_index = self.list_method_case_pairs()
        all_results = RoutineCaseResults.concatenate_rows(*self.results.values())
        columns = {
            "method": method_column,
            "object_id": self.split.object_ids[self.object_index[case_index]],
            "date": to_date_column(self.cases.period_index[case_index] // len(slots)),
            "slot": to_category_column(slots.labels, self.slot_index[case_index]),
            "true_rank": to_integer_column(all_results.rank),
            "probability": all_results.top_probability,
            "error_m": all_results.error_m,
            "basis": to_category_column(ROUTINE_BASIS_LABELS, all_results.basis_code),
        }
        predicted_positions = [results.position for results in self.results.values()]
        lines = build_error_lines(predicted_positions, self.cases.true_position, self.space)
        notes = {"probability": "probability of the first-ranked prediction, if that is a place"}
        return Table(columns, lines, notes=notes)


def evaluate_routines(
    tracks: Tracks,
    settings: RoutineSettings | None = None,
    k: int = Arguments.n_regions,
    train_share: float = Arguments.train_share,
    progress: ProgressCallback = discard_progress,
    *,
    split: str = Arguments.split,
) -> RoutineEvaluation:
    """Evaluate both routine methods and three baselines by walk-forward validation.

    The models are fitted on the first `train_share` of the days with fixes. The remaining days are
    predicted in up to 20 batches, each from all data before it. A test case is one object in one slot of
    one test day, provided that the object has a fix in that slot.

    Parameters
    ----------
    tracks : Tracks
        The training and test data, with one track per object.
    settings : RoutineSettings, optional
        The slots, time zone, place size and maximum gap; `method` is ignored.
        The default is `RoutineSettings()`.
    k : int, default 8
        For the method `k-means`: the number of regions.
    train_share : float, default 0.7
        The fraction of the days that forms the initial training data, from 0.01 to 0.99.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.
    split : {"auto", "one date", "each object"}, default "auto"
        Whether all objects are split at the same date, or each at `train_share` of its days. `auto`
        splits each object separately if one date would leave few objects with test data.

    Returns
    -------
    RoutineEvaluation
        The tables `summary`, `by_slot`, `by_object` and `answers`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> evaluate_routines(simulate("fleet", 2).tracks).summary["method"].tolist()
    ['auto', 'k-means', 'raw', 'ignore-time', 'own-median']
    """
    tracks.require_one_track_per_object()
    tracks = detach_step_classes(tracks)
    settings = (settings or RoutineSettings()).resolve_time_zone(tracks)
    cases, fix_case_index = RoutineCases.from_tracks(tracks, settings)
    object_days = cases.select_rows(mark_run_starts(cases.object_index, cases.prediction_time))
    day_start_times = find_unique_values(cases.prediction_time)
    common_split_time = compute_split_time(
        day_start_times, validate_argument(train_share=train_share)
    )
    train_test_split = TrainTestSplit.from_start_times(
        tracks.object_ids,
        object_days.object_index,
        object_days.prediction_time,
        train_share,
        split,
        common_split_time,
    )
    test_case_index = np.flatnonzero(
        cases.prediction_time >= train_test_split.test_start_times[cases.object_index]
    )

    # Both lists start with an empty batch, so that they can be concatenated if there are no test cases.
    batch_case_indices = [test_case_index[:0]]
    batch_results = [dict.fromkeys(EVALUATED_ROUTINE_METHODS, RoutineCaseResults.create_empty())]
    day_types: tuple[str, ...] = ()
    if len(test_case_index):
        routine_backtest = RoutineBacktest(
            tracks,
            cases,
            fix_case_index,
            settings,
            k,
            train_test_split.first_test_time,
            create_subprogress(progress, 0.1, 0.4),
        )
        batches = routine_backtest.backtest.iter_batches(
            cases.prediction_time[test_case_index],
            cases.object_index[test_case_index],
            create_subprogress(progress, 0.4, 1),
            _MAX_BATCHES,
        )
        for batch_rows, _ in batches:
            case_index = test_case_index[np.sort(batch_rows)]
            batch_case_indices.append(case_index)
            batch_results.append(routine_backtest.evaluate_cases(case_index))
        settings = routine_backtest.auto_model.routine.settings
        day_types = routine_backtest.auto_model.routine.day_types
    case_order = np.argsort(np.concatenate(batch_case_indices))
    results = {
        method: RoutineCaseResults.concatenate_rows(
            *(batch[method] for batch in batch_results)
        ).select_rows(case_order)
        for method in EVALUATED_ROUTINE_METHODS
    }
    return RoutineEvaluation(
        cases=cases.select_rows(test_case_index),
        results=results,
        settings=settings,
        day_types=day_types,
        split=train_test_split,
        n_history_days=int((day_start_times < train_test_split.first_test_time).sum()),
        space=tracks.space,
    )
