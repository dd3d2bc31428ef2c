"""The accuracy and calibration metrics that all evaluations share.

A case is one test prediction whose true outcome is known. A method is a model or a baseline, and
each method predicts the same cases. A backtest fits the methods to the earlier data, and tests them
on the later data. "Coverage" has two standard meanings here: in `PredictionMetrics` it is the
fraction of the cases that get a prediction, and for an error radius or a prediction interval it is
the fraction of the cases in which that region contains the true value.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from ..arrays.operations import divide_or_fill, factorize
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.table import Table, TabularResult, to_category_column, to_datetime_column
from ..geometry.geodesy import Space
from ..geometry.shapes import Geometry
from ..stats.quantiles import compute_group_medians
from .backtest import TrainTestSplit

_CALIBRATION_TOLERANCE = 0.05
"""The largest acceptable difference between an observed frequency and the predicted probability."""
_SIGNIFICANT_Z_SCORE = 2
"""The number of standard errors beyond which that difference is significant."""


@dataclass(frozen=True)
class PredictionMetrics:
    """One method's metrics over all cases. A case with no prediction is a miss with infinite error."""

    n_cases: int
    """The number of cases."""
    coverage: float
    """The fraction of the cases that have a prediction."""
    top1: float
    """The fraction of the cases whose first prediction is correct."""
    top3: float
    """The fraction of the cases whose true value is among the first three predictions."""
    mrr: float
    """The mean reciprocal rank of the true value."""
    median_error_m: float
    """The median distance from the predicted to the true position."""


class CaseResults(Protocol):
    """One method's results. Arrays have shape (n_cases,), and are NaN where there is no true value."""

    @property
    def rank(self) -> FloatArray:
        """The rank of the true value among the predictions, from 1; infinity if it is absent."""

    @property
    def error_m(self) -> FloatArray:
        """The distance from the predicted to the true position; infinity with no prediction."""


def compute_metrics_by_group(
    results: CaseResults, group_index: IndexArray, n_groups: int
) -> dict[str, AnyArray]:
    """Return the fields of `PredictionMetrics` for each group, as arrays of shape (n_groups,).

    `group_index` has shape (n_cases,). The metrics of a group with no cases are NaN.
    """
    has_rank = ~np.isnan(results.rank)
    has_error = ~np.isnan(results.error_m)
    rank = results.rank[has_rank]
    ranked_group_index = group_index[has_rank]

    def compute_group_means(values: AnyArray, value_group_index: IndexArray) -> FloatArray:
        sums = np.bincount(value_group_index, values, n_groups)
        counts = np.bincount(value_group_index, minlength=n_groups)
        return divide_or_fill(sums, counts, np.nan)

    # If no place has a position, the only errors are the infinite ones of missing predictions.
    is_error_defined = has_error.all() or np.isfinite(results.error_m).any()
    median_error_m = compute_group_medians(
        results.error_m[has_error], group_index[has_error], n_groups
    )
    return {
        "n_cases": np.bincount(group_index, minlength=n_groups).astype(np.int64),
        "coverage": compute_group_means(~np.isinf(results.error_m), group_index),
        "top1": compute_group_means(rank <= 1, ranked_group_index),
        "top3": compute_group_means(rank <= 3, ranked_group_index),
        "mrr": compute_group_means(1 / rank, ranked_group_index),
        "median_error_m": np.where(is_error_defined, median_error_m, np.nan),
    }


def compute_metrics(results: CaseResults) -> PredictionMetrics:
    """Return the metrics of `results` over all cases."""
    columns = compute_metrics_by_group(results, np.zeros(len(results.rank), dtype=np.int64), 1)
    return PredictionMetrics(*(column.item() for column in columns.values()))


def build_metrics_table(
    results_by_method: Mapping[str, CaseResults],
    group_index: IndexArray,
    group_columns: dict[str, AnyArray],
) -> Table:
    """Return a table of metrics with a row for each method and group of cases.

    Parameters
    ----------
    results_by_method : mapping of str to CaseResults
        The results, by method name.
    group_index : array of int, of shape (n_cases,)
        The group of each case.
    group_columns : dict of str to array of shape (n_groups,)
        The leading columns, which identify the groups. If it is empty, there is one group.
    """
    n_groups = len(next(iter(group_columns.values()), [0]))
    method_index, row_group_index = np.divmod(
        np.arange(len(results_by_method) * n_groups), max(n_groups, 1)
    )
    method_metrics = [
        compute_metrics_by_group(results, group_index, n_groups)
        for results in results_by_method.values()
    ]
    columns = {
        **{name: values[row_group_index] for name, values in group_columns.items()},
        "method": to_category_column(list(results_by_method), method_index),
        **{
            name: np.concatenate([metrics[name] for metrics in method_metrics])
            for name in method_metrics[0]
        },
    }
    return Table(columns)


def build_error_lines(
    predicted_points: Sequence[PointArray], true_points: PointArray, space: Space
) -> Geometry:
    """Return a line from the predicted to the true position, for each method and then each case.

    `predicted_points` has an array for each method. All arrays have shape (n_cases, 3).
    """
    start_points = np.concatenate(predicted_points)
    end_points = np.tile(true_points, (len(predicted_points), 1))
    return Geometry.from_lines(np.stack((start_points, end_points), axis=1), space)


class Evaluation(TabularResult):
    """Base class of the dataclasses that hold backtest results. The main table is `summary`."""

    split: TrainTestSplit
    """The boundary between training and test data."""

    def with_object_names(self, names: dict[str, str]) -> Self:
        """Return a copy with the objects' display `names`, keyed by the text of their ids."""
        instance: Any = self  # Only the subclasses are dataclasses.
        return replace(instance, split=replace(self.split, names=names))

    @property
    def results_by_method(self) -> Mapping[str, CaseResults]:
        """The results of each method, by its name."""
        raise NotImplementedError

    @property
    def object_index(self) -> IndexArray:
        """Shape (n_cases,): the index of each case's object in `split.object_ids`."""
        raise NotImplementedError

    @property
    def answers(self) -> Table:
        """A table with a row for each method and case."""
        raise NotImplementedError

    def compute_extra_metrics(self, method: str) -> dict[str, float]:
        """Return the metrics of `method` that are specific to this kind of evaluation."""
        raise NotImplementedError

    @property
    def summary(self) -> Table:
        """A table of metrics with a row for each method."""
        extra_rows = [self.compute_extra_metrics(method) for method in self.results_by_method]
        extra_columns = {
            name: np.array([row[name] for row in extra_rows]) for name in extra_rows[0]
        }
        common_metrics = build_metrics_table(
            self.results_by_method, np.zeros_like(self.object_index), {}
        )
        return Table({**common_metrics.columns, **extra_columns})

    @property
    def by_object(self) -> Table:
        """A table of metrics with a row for each method and object. Untested objects have 0 cases."""
        object_columns = {
            "object_id": self.split.object_ids,
            "tested_from": to_datetime_column(self.split.test_start_times),
        }
        return build_metrics_table(self.results_by_method, self.object_index, object_columns)

    @property
    def is_tested(self) -> BoolArray:
        """Shape (n_objects,): whether each object of `split` has at least one case."""
        return np.bincount(self.object_index, minlength=len(self.split.object_ids)) > 0

    @property
    def table(self) -> Table:
        """The main table, `summary`."""
        return self.summary

    def list_method_case_pairs(self) -> tuple[LabelArray, IndexArray]:
        """Return the method name and the case index of each row of `answers`."""
        n_cases = len(self.object_index)
        method_index, case_index = np.divmod(
            np.arange(len(self.results_by_method) * n_cases), max(n_cases, 1)
        )
        return to_category_column(list(self.results_by_method), method_index), case_index


def compute_mean_or_nan(values: AnyArray) -> float:
    """Return the mean of `values`, or NaN if it is empty."""
    return float(np.mean(values)) if len(values) else np.nan


def compute_coverage_by_tercile(
    is_covered: BoolArray | FloatArray, region_size: FloatArray
) -> list[float]:
    """Return the empirical coverage in each tercile of `region_size`, from the smallest.

    A region is an error radius or a prediction interval, and `is_covered` says whether it contains
    the true value. Both arrays have shape (n_cases,).
    """
    terciles = np.array_split(is_covered[np.argsort(region_size, kind="stable")], 3)
    return [compute_mean_or_nan(tercile) for tercile in terciles]


def is_miscalibrated(
    outcome: BoolArray | FloatArray, probability: FloatArray | float, cluster_labels: LabelArray
) -> bool:
    """Return whether the frequency of `outcome` differs from the predicted `probability`.

    The difference must exceed 5 percentage points and two cluster-robust standard errors. Cases
    with equal `cluster_labels`, such as those of one trip, are correlated. With fewer than two
    clusters the result is False.
    """
    residuals = outcome - probability
    cluster_index = factorize(cluster_labels)[1]
    if cluster_index.max(initial=0) == 0:
        return False
    bias = residuals.mean()
    cluster_sums = np.bincount(cluster_index, residuals - bias)
    standard_error = np.sqrt((cluster_sums**2).sum()) / len(residuals)
    return bool(abs(bias) > max(_CALIBRATION_TOLERANCE, _SIGNIFICANT_Z_SCORE * standard_error))


def is_coverage_miscalibrated(
    is_covered: BoolArray | FloatArray,
    region_size: FloatArray,
    nominal_coverage: float,
    cluster_labels: LabelArray,
) -> bool:
    """Return whether error radii or prediction intervals miss their `nominal_coverage`.

    They do if `is_miscalibrated` holds for all cases, or for a tercile of `region_size` whose
    coverage is more than 10 percentage points too low. The arrays have shape (n_cases,).
    """
    tercile_indices = np.array_split(np.argsort(region_size, kind="stable"), 3)
    min_coverage = nominal_coverage - 2 * _CALIBRATION_TOLERANCE
    return is_miscalibrated(is_covered, nominal_coverage, cluster_labels) or any(
        compute_mean_or_nan(is_covered[case_index]) < min_coverage
        and is_miscalibrated(is_covered[case_index], nominal_coverage, cluster_labels[case_index])
        for case_index in tercile_indices
    )


def find_true_ranks(true_labels: LabelArray, ranked_labels: LabelArray) -> FloatArray:
    """Return the rank, from 1, of each true label in its row of predictions; infinity if absent.

    `true_labels` has shape (n_cases,), and `ranked_labels` has shape (n_cases, n_predictions).
    """
    is_match = ranked_labels == true_labels[:, None]
    return np.where(is_match.any(axis=1), is_match.argmax(axis=1) + 1, np.inf)
