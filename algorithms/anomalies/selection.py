"""Removal of the anomaly events that only repeat another event of the same object.

An alert is an event whose score exceeds a threshold. Several types of event may have one reason.
"""

from __future__ import annotations

import numpy as np

from ..arrays.intervals import find_interval_overlaps, group_overlapping_intervals
from ..arrays.operations import compute_group_index, norm
from ..arrays.types import FloatArray
from ..data.tracks import Tracks
from .events import ANOMALY_REASONS, AnomalyEvents, AnomalyType

_MIN_SPECIFIC_SCORE_FRACTION = 0.6
"""An event that is no alert explains an erratic course if it has this fraction of that score."""
_MAX_DETOUR_OFFSETS = 2.5
"""One detour lengthens a path by at most this multiple of its distance from the route."""


def select_distinct_events(
    events: AnomalyEvents, scores: FloatArray, alert_threshold: float, tracks: Tracks
) -> tuple[AnomalyEvents, FloatArray]:
    """Return the distinct `events` of `tracks` and their `scores`, by descending score.

    Of overlapping events with one reason, the one with the greatest distance or speed remains, with
    their highest score. An erratic course is also removed if an overlapping event has a more
    specific reason and explains the length of its path, as a detour or a sudden stop does. That
    event then takes its score, if it is higher.
    """
    # Subtracting 0.5 separates events that only have an end fix in common.
    order, group_offsets = group_overlapping_intervals(
        events.cause_code, events.first_fix_index, events.last_fix_index - 0.5
    )
    group_starts = group_offsets[:-1]
    extent_order = np.lexsort(
        (-scores[order], -events.observed_value[order], compute_group_index(group_offsets))
    )
    scores = np.maximum.reduceat(scores[order], group_starts)
    events = events.select_rows(order[extent_order[group_starts]])

    is_erratic = np.isin(events.anomaly_type, (AnomalyType.WEAVING, AnomalyType.MANEUVER))
    displacement_m = norm(
        tracks.points[events.last_fix_index] - tracks.points[events.first_fix_index]
    )
    detour_m = events.compute_path_lengths_m(tracks) - displacement_m
    erratic_index = np.flatnonzero(is_erratic)
    specific_index = np.flatnonzero(~is_erratic & (events.zone_index < 0))
    erratic_intervals, specific_intervals = (
        (np.zeros_like(index), events.first_fix_index[index], events.last_fix_index[index] + 1)
        for index in (erratic_index, specific_index)
    )
    pairs = find_interval_overlaps(erratic_intervals, specific_intervals)
    erratic_index = erratic_index[pairs.left_index]
    specific_index = specific_index[pairs.right_index]
    is_explained = scores[specific_index] > np.minimum(
        alert_threshold, _MIN_SPECIFIC_SCORE_FRACTION * scores[erratic_index]
    )
    is_explained &= detour_m[erratic_index] <= np.where(
        np.take(ANOMALY_REASONS, events.anomaly_type[specific_index]) == "off route",
        _MAX_DETOUR_OFFSETS * events.observed_value[specific_index],
        displacement_m[erratic_index],
    )
    # The pairs are sorted so that the first of each erratic event has its best explanation.
    pair_index = np.flatnonzero(is_explained)
    pair_index = pair_index[np.argsort(-scores[specific_index[pair_index]], kind="stable")]
    removed_index, first_index = np.unique(erratic_index[pair_index], return_index=True)
    np.maximum.at(scores, specific_index[pair_index[first_index]], scores[removed_index])

    retained_index = np.delete(np.arange(len(events)), removed_index)
    retained_index = retained_index[np.argsort(-scores[retained_index], kind="stable")]
    return events.select_rows(retained_index), scores[retained_index]
