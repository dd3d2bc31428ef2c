"""Chronological train/test splits, and walk-forward backtesting.

A backtest replays time through a model's own `fit` and `update`, so an evaluation scores the same
code that makes real predictions.

A test case is one prediction whose true outcome is known. An item is the unit that a split counts:
a trip, a visit or a day. The trip segmentation rule is the set of thresholds at which gaps and
stays split tracks into trips; it is derived from the data. `Visits` has a row for each period that
an object spent at a place.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays.operations import argsort_within_groups, compute_offsets, subsample_indices
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.labels import lookup_object_names
from ..data.settings import validate_argument
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..progress import ProgressCallback, create_subprogress, discard_progress
from .base import BaseModel

SPLIT_AT_ONE_DATE = "one date"
"""The split method in which the test period starts at the same time for all objects."""
SPLIT_PER_OBJECT = "each object"
"""The split method in which each object's own data are split."""
_LOW_TESTED_FRACTION = 0.5
"""The method "auto" splits per object if one date would test at most this fraction of the objects."""
_MIN_TESTABLE_ITEM_COUNT = 5
"""An untested object counts towards that fraction only if it has this many trips, visits or days."""
_MAX_BATCH_COUNT = 100
"""The default upper bound on the number of batches of test cases, and so of model updates."""
_MIN_BATCH_COUNT = 10
"""The lower bound on the number of batches that `_BATCH_ROW_BUDGET` allows."""
_SMALL_TEST_BATCH_COUNT = 20
"""This many batches are allowed however few test cases there are."""
_BATCH_ROW_BUDGET = 10_000_000
"""The limit on the number of batches times the dataset's number of fixes or visits.

An update costs more on a long history, so a large dataset gets fewer batches.
"""
_MIN_CASE_COUNT = 500
"""`limit_case_count` does not reduce the number of test cases below this."""
_ROUNDING_TOLERANCE = 1e-9
"""Keeps a product such as 0.7 * 90 from being rounded down to the integer below its exact value."""


@dataclass(frozen=True)
class TrainTestSplit:
    """The time at which each object's training data end and its test data begin."""

    method: str
    """`SPLIT_AT_ONE_DATE` or `SPLIT_PER_OBJECT`."""
    object_ids: LabelArray
    """Shape (n_objects,): the distinct object ids."""
    test_start_times: FloatArray
    """Shape (n_objects,): Unix seconds. Items that start at or after this time are test data."""
    names: dict[str, str] = field(default_factory=dict)
    """The display name of each object that has one, keyed by the text of its id."""

    @classmethod
    def from_start_times(
        cls,
        object_ids: LabelArray,
        object_index: IndexArray,
        start_time: FloatArray,
        train_fraction: float,
        method: str,
        common_split_time: float | None = None,
    ) -> TrainTestSplit:
        """Split items (trips, visits or days) by their start times.

        With fewer than two items, all data are training data.

        Parameters
        ----------
        object_ids : array of shape (n_objects,)
            The distinct object ids.
        object_index : array of int, of shape (n_items,)
            The index of each item's object in `object_ids`.
        start_time : array of shape (n_items,)
            The start of each item, in Unix seconds.
        train_fraction : float
            The fraction of the items that are training data.
        method : {"auto", "one date", "each object"}
            "auto" uses one date, unless that would leave half of the objects or more untested.
        common_split_time : float, optional
            The split time of the method "one date", and of any object that has only one item. By
            default it is the first start after `train_fraction` of all items.
        """
        train_fraction = validate_argument(train_share=train_fraction)
        method = validate_argument(split=method)
        if common_split_time is None:
            common_split_time = compute_split_time(start_time, train_fraction)
        n_objects = len(object_ids)
        object_split_times = _compute_group_split_times(
            object_index, start_time, n_objects, train_fraction
        )
        if method == "auto":
            test_counts = np.bincount(
                object_index[start_time >= common_split_time], minlength=n_objects
            )
            item_counts = np.bincount(object_index, minlength=n_objects)
            is_tested = test_counts > 0
            is_testable = is_tested | (item_counts >= _MIN_TESTABLE_ITEM_COUNT)
            has_few_tested = 0 < is_tested.sum() <= _LOW_TESTED_FRACTION * is_testable.sum()
            method = SPLIT_PER_OBJECT if has_few_tested else SPLIT_AT_ONE_DATE
        has_object_split = np.isfinite(object_split_times) & (method == SPLIT_PER_OBJECT)
        test_start_times = np.where(has_object_split, object_split_times, common_split_time)
        return cls(method, object_ids, test_start_times)

    @property
    def object_names(self) -> LabelArray:
        """Shape (n_objects,): the name of each object, or the text of its id."""
        return lookup_object_names(self.object_ids, self.names)

    @property
    def first_test_time(self) -> float:
        """The earliest of `test_start_times`, or infinity if there are no objects."""
        return float(self.test_start_times.min(initial=np.inf))


def compute_split_time(start_time: FloatArray, train_fraction: float) -> float:
    """Return the first `start_time` after `train_fraction` of them; infinity for fewer than two."""
    group_index = np.zeros(len(start_time), dtype=np.int64)
    return float(_compute_group_split_times(group_index, start_time, 1, train_fraction)[0])


def _compute_group_split_times(
    group_index: IndexArray, start_time: FloatArray, n_groups: int, train_fraction: float
) -> FloatArray:
    """Return each group's first `start_time` after `train_fraction` of its items.

    At least one item is on each side of the split. A group with fewer than two gets infinity.
    """
    is_in_order = (group_index[1:] > group_index[:-1]) | (
        (group_index[1:] == group_index[:-1]) & (start_time[1:] >= start_time[:-1])
    )
    if not is_in_order.all():
        start_time = start_time[argsort_within_groups(group_index, start_time)]
    group_sizes = np.bincount(group_index, minlength=n_groups)
    train_counts = np.clip(
        (train_fraction * group_sizes + _ROUNDING_TOLERANCE).astype(np.int64), 1, group_sizes - 1
    )
    first_test_index = compute_offsets(group_sizes)[:-1] + train_counts
    is_splittable = group_sizes > 1
    split_times = np.full(n_groups, np.inf)
    split_times[is_splittable] = start_time[first_test_index[is_splittable]]
    return split_times


def make_trip_train_test_split(
    tracks: Tracks,
    train_fraction: float,
    method: str,
    find_trip_starts: Callable[[Tracks], tuple[IndexArray, FloatArray]],
) -> TrainTestSplit:
    """Split `tracks` by trips, without leaking test data into the trip segmentation rule.

    The split depends on the trips, and the rule that finds trips may depend only on training data.
    The fixes that the rule is derived from are therefore cut back until all precede the split.

    Parameters
    ----------
    tracks : Tracks
        All data.
    train_fraction : float
        The fraction of the trips that are training data.
    method : {"auto", "one date", "each object"}
        As in `TrainTestSplit.from_start_times`.
    find_trip_starts : callable
        Derives a rule from the fixes that it is passed, segments all of `tracks` with that rule,
        and returns the object index and the start time of each trip.
    """
    object_ids = tracks.unique_object_ids
    # "auto" is resolved in the first iteration, whose rule is derived as for one date.
    cutoff_times = TrainTestSplit.from_start_times(
        object_ids,
        tracks.fix_object_index,
        tracks.time,
        train_fraction,
        SPLIT_AT_ONE_DATE if method == "auto" else method,
    ).test_start_times
    while True:
        is_before_cutoff = tracks.time < cutoff_times[tracks.fix_object_index]
        split = TrainTestSplit.from_start_times(
            object_ids,
            *find_trip_starts(tracks.filter_fixes(is_before_cutoff)),
            train_fraction,
            method,
        )
        if method == "auto" and split.method == SPLIT_PER_OBJECT:
            return make_trip_train_test_split(
                tracks, train_fraction, split.method, find_trip_starts
            )
        if (cutoff_times <= split.test_start_times).all():
            return split
        method = split.method
        cutoff_times = np.minimum(cutoff_times, split.test_start_times)


class Backtest:
    """A walk-forward backtest, in which the models receive no fix or visit before its time.

    Parameters
    ----------
    dataset : Tracks or Visits
        The training and test data.
    split_time : float
        Unix seconds. The constructor fits the models on the data before this time.
    models : sequence of BaseModel
        The models to test. List the slowest first: each gets half of the remaining progress range.
    progress : callable, optional
        Receives the completed fraction of the fitting.
    """

    def __init__(
        self,
        dataset: Tracks | Visits,
        split_time: float,
        models: Sequence[BaseModel[Any, Any]],
        progress: ProgressCallback = discard_progress,
    ) -> None:
        self.dataset = dataset
        self.models = models
        self.cutoff_time = split_time
        """The models have received all data before this time."""
        _clear_track_cache(dataset)
        training_data = dataset.select_time_range(-np.inf, split_time)
        for index, model in enumerate(models):
            model_progress = create_subprogress(progress, 1 - 0.5**index, 1 - 0.5 ** (index + 1))
            model.fit(training_data, model_progress)
        _clear_track_cache(training_data)

    def iter_batches(
        self,
        query_time: FloatArray,
        object_index: IndexArray,
        progress: ProgressCallback = discard_progress,
        max_batch_count: int = _MAX_BATCH_COUNT,
        min_batch_size: int = 1,
    ) -> Iterator[tuple[IndexArray, ProgressCallback]]:
        """Yield the test cases in chronological batches, and update the models before each batch.

        The models then hold all data before the batch's first case. Up to half of the batches start
        at an object's first case, so that the models know that object's own history.

        Parameters
        ----------
        query_time : array of shape (n_cases,)
            The time at which each case is predicted, in Unix seconds.
        object_index : array of int, of shape (n_cases,)
            The object of each case.
        progress : callable, optional
            Receives the completed fraction of all batches.
        max_batch_count : int, default 100
            The maximum number of batches.
        min_batch_size : int, default 1
            The lower bound of the mean number of cases in a batch, which keeps the fixed cost of the
            updates in proportion to the data. It does not apply to `_SMALL_TEST_BATCH_COUNT` batches.

        Yields
        ------
        case_index : array of int
            The cases of the batch.
        progress : callable
            The callback for predicting them.
        """
        affordable_count = min(
            _BATCH_ROW_BUDGET // max(len(self.dataset.row), 1),
            max(len(query_time) // min_batch_size, _SMALL_TEST_BATCH_COUNT),
        )
        batch_count = int(np.clip(affordable_count, _MIN_BATCH_COUNT, max_batch_count))
        order = np.argsort(query_time, kind="stable")
        sorted_time = query_time[order]
        first_case_index = np.sort(np.unique(object_index[order], return_index=True)[1])
        first_case_index = first_case_index[
            subsample_indices(len(first_case_index), batch_count // 2)
        ]
        evenly_spaced_index = subsample_indices(len(order), batch_count - len(first_case_index))
        batch_starts = np.append(first_case_index, evenly_spaced_index)
        # Cases with equal times belong to the same batch.
        batch_starts = np.unique(sorted_time.searchsorted(sorted_time[batch_starts]))
        for batch_index, case_index in enumerate(np.split(order, batch_starts)[1:]):
            batch_progress = create_subprogress(
                progress, batch_index / len(batch_starts), (batch_index + 1) / len(batch_starts)
            )
            self._update_models(
                float(query_time[case_index[0]]), create_subprogress(batch_progress, 0, 0.5)
            )
            yield case_index, create_subprogress(batch_progress, 0.5, 1)

    def _update_models(self, time: float, progress: ProgressCallback) -> None:
        """Update the models with the data from `cutoff_time` to `time`, and advance `cutoff_time`."""
        if time > self.cutoff_time:
            new_data = self.dataset.select_time_range(self.cutoff_time, time)
            for model in self.models:
                model.update(new_data, progress)
            self.cutoff_time = time


def _clear_track_cache(dataset: Tracks | Visits) -> None:
    """Free the cached columns of `dataset` if it is a `Tracks`."""
    if isinstance(dataset, Tracks):
        dataset.clear_cache()


def limit_case_count(requested_count: int, relative_cost: float) -> int:
    """Return how many cases to test if each takes `relative_cost` times the usual computation.

    The result is at most `requested_count`, and never decreases when that increases.

    >>> limit_case_count(3000, 0.5), limit_case_count(3000, 2), limit_case_count(3000, 100)
    (3000, 1500, 500)
    """
    return max(int(requested_count / max(relative_cost, 1)), min(requested_count, _MIN_CASE_COUNT))
