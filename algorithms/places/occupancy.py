"""Dwell time quantiles that allow for censored visits, and the number of objects at each place over time.

`Visits` has a row for each period that an object spent at a place. A visit is incomplete (censored)
if the data start, end or have a gap during it, so that its arrival or its departure was not
observed. `Visits.seen_arriving` says whether the arrival was. `Periods` are consecutive time bins,
such as hours or days, whose bounds are `edge_times`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.intervals import group_overlapping_intervals, split_intervals
from ..arrays.operations import factorize, mark_run_starts
from ..arrays.types import FloatArray, IndexArray
from ..data.visits import Visits
from ..stats.kaplan_meier import estimate_survival_curves
from ..timestamps.periods import Periods, validate_period_row_count

_DATA_EDGE_TOLERANCE_S = 1.0
"""A visit that starts or ends this close to the start or end of all data touches that edge."""
_SURVIVAL_TOLERANCE = 1e-7
"""A survival probability this close to a quantile's level is treated as equal to it."""
_PERIOD_CROSSINGS_PER_ROW = 4
"""The assumed number of period boundaries that visits cross for each output row.

Visits to one place share rows. The estimate only serves to reject an oversized table early.
"""


def estimate_dwell_quantiles(visits: Visits, quantiles: tuple[float, ...]) -> FloatArray:
    """Return `quantiles` of the dwell time at each place, by the Kaplan-Meier (1958) estimator.

    The result is in seconds and has the shape (n_quantiles, n_places). It is NaN where too few departures
    were observed. A visit with an unobserved departure is right-censored. A visit with an unobserved
    arrival is excluded, because the visits in progress when the data start are biased towards long ones.
    """
    place_index, duration_s, log_survival = estimate_survival_curves(
        visits.end - visits.start,
        ~visits.is_complete,
        compute_arrival_weights(visits),
        visits.place_index,
    )
    survival = np.exp(log_survival)
    n_places = len(visits.place_labels)

    def find_first_duration_below(level: float) -> FloatArray:
        """Return the shortest duration at which each place's survival is below `level`, or NaN."""
        rows = np.flatnonzero(survival < level)
        first_rows = rows[mark_run_starts(place_index[rows])]
        first_duration_s = np.full(n_places, np.nan)
        first_duration_s[place_index[first_rows]] = duration_s[first_rows]
        return first_duration_s

    dwell_quantiles_s = []
    for quantile in quantiles:
        # If the curve is flat at exactly this level, use the midpoint, as an ordinary median does.
        lower_s = find_first_duration_below(1 - quantile + _SURVIVAL_TOLERANCE)
        upper_s = find_first_duration_below(1 - quantile - _SURVIVAL_TOLERANCE)
        dwell_quantiles_s.append((lower_s + np.fmax(lower_s, upper_s)) / 2)
    return np.array(dwell_quantiles_s)


def compute_arrival_weights(visits: Visits) -> FloatArray:
    """Return, for each visit, 1 if its arrival was observed, 0 if not, and 0.5 if that is ambiguous.

    If `visits.seen_arriving` is None, the times of the incomplete visits show which end was censored.
    """
    if visits.seen_arriving is not None:
        return 1.0 * visits.seen_arriving
    is_incomplete = ~visits.is_complete
    is_first_of_object = mark_run_starts(visits.object_index)
    is_last_of_object = np.roll(is_first_of_object, -1)
    is_at_data_start = visits.start <= visits.start.min(initial=np.inf) + _DATA_EDGE_TOLERANCE_S
    is_at_data_end = visits.end >= visits.end.max(initial=-np.inf) - _DATA_EDGE_TOLERANCE_S
    # A visit that follows an incomplete visit of the same object to the same place continues it.
    is_continuation = (
        ~mark_run_starts(visits.object_index, visits.place_index)
        & np.roll(is_incomplete, 1)
        & ~is_last_of_object
    )
    is_arrival_censored = is_incomplete & (
        is_at_data_start | (is_first_of_object & ~is_last_of_object) | is_continuation
    )
    # An object's only visit may have been censored at either end.
    is_ambiguous = (
        is_incomplete
        & is_first_of_object
        & is_last_of_object
        & ~is_at_data_end
        & (is_arrival_censored.sum() > 1)
    )
    return np.where(is_arrival_censored, 0, np.where(is_ambiguous, 0.5, 1))


@dataclass(frozen=True)
class Occupancy:
    """The number of objects at each place in each period with a visit. Each field has the shape (n_rows,)."""

    place_index: IndexArray
    """The index into `Visits.place_labels`."""
    period_index: IndexArray
    """The index into `Periods.edge_times` of the period's start."""
    mean_occupancy: FloatArray
    """The time-averaged number of objects."""
    peak_occupancy: IndexArray
    """The maximum number of objects at the same time."""
    n_arrivals: IndexArray
    """The number of observed arrivals."""

    @classmethod
    def from_visits(cls, visits: Visits, periods: Periods) -> Occupancy:
        """Compute the occupancy of the places of `visits` in `periods`."""
        merged = _merge_overlapping_visits(visits)
        is_arrival_observed = compute_arrival_weights(visits)[merged.first_visit_index] > 0
        n_period_crossings = (
            periods.find_period_index(merged.end_time)
            - periods.find_period_index(merged.start_time)
        ).sum()
        validate_period_row_count(n_period_crossings / _PERIOD_CROSSINGS_PER_ROW)
        # A "part" is the portion of a merged visit that lies within one period.
        merged_index, n_edges_before, part_start_time, part_end_time = split_intervals(
            periods.edge_times, merged.start_time, merged.end_time
        )
        n_edges = len(periods.edge_times)
        row_keys, row_index = factorize(
            merged.place_index[merged_index] * n_edges + n_edges_before - 1
        )
        place_index, period_index = np.divmod(row_keys, n_edges)
        occupied_s = np.bincount(row_index, part_end_time - part_start_time, len(row_keys))
        is_arrival = mark_run_starts(merged_index) & is_arrival_observed[merged_index]
        return cls(
            place_index=place_index,
            period_index=period_index,
            mean_occupancy=occupied_s / np.diff(periods.edge_times)[period_index],
            peak_occupancy=_compute_max_overlap(row_index, part_start_time, part_end_time),
            n_arrivals=np.bincount(row_index[is_arrival], minlength=len(row_keys)),
        )


def compute_peak_occupancy(visits: Visits) -> IndexArray:
    """Return the maximum number of objects that were at each place at the same time."""
    merged = _merge_overlapping_visits(visits)
    return _compute_max_overlap(merged.place_index, merged.start_time, merged.end_time)


class _MergedVisits(NamedTuple):
    """Intervals in which an object is at a place. Each field has the shape (n_intervals,)."""

    place_index: IndexArray
    start_time: FloatArray
    end_time: FloatArray
    first_visit_index: IndexArray
    """The earliest of the visits that were merged into the interval."""


def _merge_overlapping_visits(visits: Visits) -> _MergedVisits:
    """Merge the overlapping visits of one object to one place, so that the object is counted once."""
    n_objects = visits.object_index.max(initial=0) + 1
    order, offsets = group_overlapping_intervals(
        visits.place_index * n_objects + visits.object_index, visits.start, visits.end
    )
    first_visit_index = order[offsets[:-1]]
    return _MergedVisits(
        place_index=visits.place_index[first_visit_index],
        start_time=visits.start[first_visit_index],
        end_time=np.maximum.reduceat(visits.end[order], offsets[:-1]),
        first_visit_index=first_visit_index,
    )


def _compute_max_overlap(
    group_index: IndexArray, start_time: FloatArray, end_time: FloatArray
) -> IndexArray:
    """Return the maximum number of simultaneous intervals in each group, by a sweep over their ends.

    No group may be empty. An interval that ends at the instant when another starts does not overlap it.
    """
    n_intervals = len(start_time)
    # The events are all starts followed by all ends. At equal times, ends (0) precede starts (1), except
    # that an instantaneous interval ends (2) after it has started.
    event_priority = np.append(np.ones(n_intervals), np.where(end_time > start_time, 0, 2))
    event_group_index = np.tile(group_index, 2)
    order = np.lexsort((event_priority, np.append(start_time, end_time), event_group_index))
    n_active = np.cumsum(np.where(order < n_intervals, 1, -1), dtype=np.int64)
    return np.maximum.reduceat(n_active, np.flatnonzero(mark_run_starts(event_group_index[order])))
