"""Flows between places: counts of the transitions from one visit to the same object's next visit.

`Visits` has a row for each period that an object spent at a place. A flow is an ordered pair of
places with its transitions. A default of `DERIVED` (None) means that the value is derived from the
data. A `PerObjectValue` is a setting with a separate value for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import (
    compute_offsets,
    count_unique_per_group,
    factorize,
    mark_run_starts,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult
from ..data.visits import Visits
from ..sampling.rounding import round_to_nice_durations
from ..stats.quantiles import compute_group_medians, compute_group_quantiles
from ..timestamps.time_zones import DAY_S

_MAX_GAP_PER_MEDIAN_TRAVEL_TIME = 10
"""The default `max_gap` is this many times an object's median travel time."""
_MIN_DEFAULT_MAX_GAP_S = float(DAY_S)
"""The lower bound of the default `max_gap`."""
_MIN_TRANSITION_COUNT = 5
"""An object with fewer transitions uses the median travel time of all objects."""


@dataclass(frozen=True)
class PlaceFlowResult(TabularResult):
    """The result of `place_flows`. Each array has shape (n_flows,), in descending order of `count`."""

    origin_index: IndexArray
    """The place of departure, as an index into `visits.place_labels`."""
    destination_index: IndexArray
    """The place of arrival, as an index into `visits.place_labels`."""
    count: IndexArray
    """The number of transitions from the origin to the destination."""
    probability: FloatArray
    """The fraction of the transitions from the origin that go to the destination."""
    travel_s: FloatArray
    """The median time from leaving the origin to reaching the destination."""
    n_objects: IndexArray
    """The number of distinct objects that made the transition."""
    visits: Visits
    """The input."""
    max_gap: FloatOrPerObject
    """The limit on the travel time that was applied, in seconds."""
    n_gaps: int
    """The number of transitions that were not counted because they exceeded `max_gap`."""

    @property
    def table(self) -> Table:
        """One row for each flow, with a line from its origin to its destination."""
        place_labels = self.visits.place_labels
        columns = {
            "from_place": place_labels[self.origin_index],
            "to_place": place_labels[self.destination_index],
            "count": self.count,
            "probability": self.probability,
            "travel_s": self.travel_s,
            "n_objects": self.n_objects,
        }
        endpoint_indices = np.column_stack([self.origin_index, self.destination_index])
        line_offsets = compute_offsets(np.full(len(endpoint_indices), 2))
        return Table(
            columns, self.visits.build_lines_through_places(endpoint_indices.ravel(), line_offsets)
        )


def place_flows(
    visits: Visits, max_gap: FloatOrPerObject = DERIVED, min_count: int = 1
) -> PlaceFlowResult:
    """Count the transitions from each visit to the same object's next visit, at a different place.

    Parameters
    ----------
    visits : Visits
        The visits of objects to places.
    max_gap : float or timedelta, optional
        The longest time between two visits that counts as a transition, in seconds. A longer time
        is a gap in the data. By default, it is ten times the object's median travel time, and at
        least one day.
    min_count : int, default 1
        Flows with fewer transitions are omitted.

    Returns
    -------
    PlaceFlowResult
        The statistics of each ordered pair of places, also available as `table`.

    Examples
    --------
    >>> flows = place_flows(Visits.of([1] * 4, list("abab"), [0, 10, 20, 30], [5, 15, 25, 35])).table
    >>> flows["from_place"].tolist(), flows["count"].tolist()
    (['a', 'b'], [2, 1])
    """
    place_index = visits.place_index
    n_places = max(len(visits.place_labels), 1)
    # A transition is identified by the index of the visit that it leaves.
    visit_index = np.flatnonzero((np.diff(visits.object_index) == 0) & (np.diff(place_index) != 0))
    object_index = visits.object_index[visit_index]
    travel_s = np.maximum(visits.start[visit_index + 1] - visits.end[visit_index], 0)
    max_gap = validate_argument(max_gap=max_gap) or _derive_max_gap(visits, object_index, travel_s)
    is_within_max_gap = travel_s <= (
        max_gap.values[object_index] if isinstance(max_gap, PerObjectValue) else max_gap
    )
    visit_index = visit_index[is_within_max_gap]
    object_index = object_index[is_within_max_gap]
    travel_s = travel_s[is_within_max_gap]

    flow_keys, flow_index = factorize(
        place_index[visit_index] * n_places + place_index[visit_index + 1]
    )
    n_flows = len(flow_keys)
    origin_index, destination_index = np.divmod(flow_keys, n_places)
    flow_counts = np.bincount(flow_index, minlength=n_flows)
    departure_counts = np.bincount(place_index[visit_index], minlength=n_places)
    probability = flow_counts / departure_counts[origin_index]
    median_travel_s = compute_group_medians(travel_s, flow_index, n_flows)
    n_objects = count_unique_per_group(flow_index, object_index, n_flows)
    order = np.argsort(-flow_counts, kind="stable")
    order = order[flow_counts[order] >= (validate_argument(min_count=min_count) or 1)]
    return PlaceFlowResult(
        origin_index=origin_index[order],
        destination_index=destination_index[order],
        count=flow_counts[order],
        probability=probability[order],
        travel_s=median_travel_s[order],
        n_objects=n_objects[order],
        visits=visits,
        max_gap=max_gap,
        n_gaps=int((~is_within_max_gap).sum()),
    )


def _derive_max_gap(
    visits: Visits, object_index: IndexArray, travel_s: FloatArray
) -> PerObjectValue:
    """Return each object's default `max_gap`, from the object and travel time of each transition."""
    object_ids = visits.object_ids[mark_run_starts(visits.object_index)]
    n_objects = len(object_ids)
    # These are lower medians, so that a gap among two transitions does not raise its own limit.
    weights = np.ones(len(travel_s))
    object_median_s = compute_group_quantiles(travel_s, weights, object_index, n_objects, 0.5)
    overall_median_s = compute_group_quantiles(
        travel_s, weights, np.zeros_like(object_index), n_objects, 0.5
    )[:1]
    has_enough_transitions = np.bincount(object_index, minlength=n_objects) >= _MIN_TRANSITION_COUNT
    median_s = np.where(has_enough_transitions, object_median_s, np.nan_to_num(overall_median_s))
    max_gap_s = np.maximum(_MAX_GAP_PER_MEDIAN_TRAVEL_TIME * median_s, _MIN_DEFAULT_MAX_GAP_S)
    return PerObjectValue.from_values(
        ObjectSetting.MAX_GAP,
        object_ids,
        round_to_nice_durations(max_gap_s),
        _MIN_DEFAULT_MAX_GAP_S,
    )
