"""The ranking of pairs over a period: the second step of Xie, Zhang, Cai, Jiang and Ma (2018).

A daily table has a row for each pair of objects that were together on a local day. The method
"exact" sums the time that a pair is within a distance, and "five instants" tests its mean distance
at five times in each overlap of two visits. A task is an optional label of a fix, such as the job
that its object was doing. The tier of a pair is the class of its strength: weak, medium or strong.
A herd is a set of objects that always keep close.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import divide_or_fill, factorize
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data import settings
from ..data.labels import mark_selected_labels
from ..data.settings import Settings
from ..data.table import Table, TabularResult, format_category_note, to_category_column
from ..errors import TrackMinerError
from .daily_table import METHOD_EXACT, DailyTable, compute_proximity_score

STRENGTH_TIERS = ("weak", "medium", "strong")
"""The values of the `tier` column."""
_MIN_PAIRS_FOR_RELATIVE_TIERS = 10
"""With fewer pairs, tiers divide the scale from 0 to 1 and not the range of the strengths."""
_MIN_RANGE_FOR_RELATIVE_TIERS = 0.03
"""If the strengths have a smaller range, tiers divide the scale from 0 to 1 too."""


@dataclass(frozen=True)
class PairQuery(Settings):
    """The filters and weights with which `rank_pairs` ranks the pairs of a daily table.

    Parameters
    ----------
    first_day, last_day : date or int, optional
        The period, inclusive. An integer counts days from 1 January 1970. By default the period of
        the table.
    objects : sequence, optional
        Object ids. A pair is listed if either of its objects is among them. By default all.
    tasks : sequence, optional
        Task labels. A row is used if either of its tasks is among them. By default all.
    min_days : int, default 1
        The minimum number of days on which a pair has a row.
    min_duration : float or timedelta, default 0
        The minimum total time together, in seconds.
    max_distance : float, optional
        The exclusive limit on a pair's mean distance, in metres, at which the distance score is 0.
        By default no pair is excluded, and the score uses the table's `max_distance`.
    weights : sequence of three floats, default (1, 1, 1)
        The relative weights of the scores for days, duration and distance.

    Examples
    --------
    >>> PairQuery(objects=(1,)).objects
    ('1',)
    """

    first_day: int | None = settings.declare_date()
    last_day: int | None = settings.declare_date()
    objects: tuple[str, ...] = settings.declare_labels()
    tasks: tuple[str, ...] = settings.declare_labels()
    min_days: int = settings.declare_count(1)
    min_duration: float = settings.declare_duration(0, min_value=0)
    max_distance: float | None = settings.declare_distance()
    weights: tuple[float, ...] = (1, 1, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.weights) != 3 or not (min(self.weights) >= 0 and max(self.weights) > 0):
            raise TrackMinerError(
                "Invalid `weights`: the weights of days, duration and distance are {weights}. Use "
                "three numbers that are not negative, with at least one greater than 0.",
                weights=", ".join(map(str, self.weights)),
            )
        if (
            self.first_day is not None
            and self.last_day is not None
            and self.last_day < self.first_day
        ):
            raise TrackMinerError(
                "`last_day` ({last_date}) is before `first_day` ({first_date}). Choose a period "
                "that ends on or after its first day.",
                last_date=np.datetime64(self.last_day, "D"),
                first_date=np.datetime64(self.first_day, "D"),
            )


@dataclass(frozen=True)
class RankedPairs(TabularResult):
    """The result of `rank_pairs`: one row for each pair, in descending order of strength."""

    object_a: LabelArray
    """Shape (n_pairs,): the pair's lower object id."""
    object_b: LabelArray
    """Shape (n_pairs,): the pair's higher object id."""
    n_days: IndexArray
    """Shape (n_pairs,): the number of days on which the pair has a row."""
    duration_s: FloatArray
    """Shape (n_pairs,): the total time together."""
    distance_m: FloatArray
    """Shape (n_pairs,): the mean of the daily mean distances. NaN if they were never together."""
    strength: FloatArray
    """Shape (n_pairs,): the weighted mean of the three scores, from 0 to 1."""
    tier_index: IndexArray
    """Shape (n_pairs,): an index into `STRENGTH_TIERS`."""
    n_days_in_period: int
    """The length of the queried period."""

    @property
    def table(self) -> Table:
        """One row for each pair."""
        columns = {
            "object_a": self.object_a,
            "object_b": self.object_b,
            "n_days": self.n_days,
            "duration_s": self.duration_s,
            "distance_m": self.distance_m,
            "strength": self.strength,
            "tier": to_category_column(STRENGTH_TIERS, self.tier_index),
        }
        return Table(columns, notes={"tier": format_category_note(STRENGTH_TIERS)})


def rank_pairs(table: DailyTable, query: PairQuery | None = None) -> RankedPairs:
    """Rank pairs of objects by the strength of their co-occurrence in a period.

    The strength is the weighted mean of three scores:

    - the days together, divided by the days in the period;
    - the time together, divided by the time in which either object was tracked on those days;
    - one minus the ratio of the mean distance to the maximum distance.

    Parameters
    ----------
    table : DailyTable
        The result of `daily_cooccurrence`.
    query : PairQuery, optional
        The period, filters and weights. By default all rows are used, with equal weights.

    Returns
    -------
    RankedPairs
        The pairs that pass the filters, the strongest first.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> from trackminer.algorithms import daily_cooccurrence
    >>> rank_pairs(daily_cooccurrence(simulate("fleet", 2).tracks)).table["tier"].tolist()
    ['strong']
    """
    query = query or PairQuery()
    table_period = table.days or (0, 0)
    first_day = table_period[0] if query.first_day is None else query.first_day
    last_day = table_period[1] if query.last_day is None else query.last_day
    n_days_in_period = max(last_day - first_day + 1, 1)
    is_in_period = (table.day >= first_day) & (table.day <= last_day)
    has_selected_task = mark_selected_labels(table.task_a, query.tasks) | mark_selected_labels(
        table.task_b, query.tasks
    )
    table = table.select(is_in_period & has_selected_task)

    code_a = factorize(table.object_a)[1]
    code_b = factorize(table.object_b)[1]
    _, first_row_index, pair_index, n_days = np.unique(
        code_a * len(code_b) + code_b, return_index=True, return_inverse=True, return_counts=True
    )
    object_a = table.object_a[first_row_index]
    object_b = table.object_b[first_row_index]

    def sum_by_pair(values: FloatArray) -> FloatArray:
        # `np.bincount` returns integers for empty input, so the factor 1.0 ensures floats.
        return 1.0 * np.bincount(pair_index, values, len(first_row_index))

    duration_s = sum_by_pair(table.duration_s)
    distance_m = divide_or_fill(
        sum_by_pair(np.nan_to_num(table.distance_m)),
        sum_by_pair(np.isfinite(table.distance_m).astype(float)),
        np.nan,
    )
    scores = (
        n_days / n_days_in_period,
        divide_or_fill(duration_s, sum_by_pair(table.tracked_s)),
        compute_proximity_score(distance_m, query.max_distance or table.settings.max_distance),
    )
    strength = np.array(query.weights) @ scores / sum(query.weights)

    has_selected_object = mark_selected_labels(object_a, query.objects) | mark_selected_labels(
        object_b, query.objects
    )
    # The comparison is False for NaN, so a pair that was never together is not too distant.
    is_too_distant = distance_m >= (query.max_distance or np.inf)
    selected_index = np.flatnonzero(
        has_selected_object
        & (n_days >= query.min_days)
        & (duration_s >= query.min_duration)
        & ~is_too_distant
    )
    order = selected_index[np.argsort(-strength[selected_index].round(9), kind="stable")]
    return RankedPairs(
        object_a=object_a[order],
        object_b=object_b[order],
        n_days=n_days[order],
        duration_s=duration_s[order],
        distance_m=distance_m[order],
        strength=strength[order],
        tier_index=_assign_tiers(strength, table.settings.method)[order],
        n_days_in_period=n_days_in_period,
    )


def _assign_tiers(strength: FloatArray, method: str) -> IndexArray:
    """Return, for each `strength`, an index into `STRENGTH_TIERS`.

    The tiers are thirds of the scale from 0 to 1. If `method` is "exact" and there are enough
    different pairs, they are thirds of the range of `strength`, so that a herd has tiers too.
    """
    if (
        method == METHOD_EXACT
        and len(strength) >= _MIN_PAIRS_FOR_RELATIVE_TIERS
        and np.ptp(strength) >= _MIN_RANGE_FOR_RELATIVE_TIERS
    ):
        strength = (strength - strength.min()) / np.ptp(strength)
    n_tiers = len(STRENGTH_TIERS)
    # The epsilon keeps a strength on a boundary from being rounded into the lower tier.
    return np.minimum(np.floor(n_tiers * strength + 1e-9), n_tiers - 1).astype(np.int64)
