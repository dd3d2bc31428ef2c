"""The text of the `explanation` column, which states the evidence for each anomaly event.

Every duration, distance and mean speed is that of the event's whole time span, unless the sentence
gives it a duration of its own. `AnomalyEvents` describes the values that the detectors provide. A
trailing gap is the time since the last fix of a track that ended while it was moving. A step is the
move from one fix to the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..arrays.operations import divide_or_fill
from ..arrays.types import LabelArray
from ..data.formatting import (
    Translator,
    format_rounded_distance,
    format_rounded_duration,
    format_rounded_speed,
)
from ..data.tracks import Tracks
from ..errors import mark_for_translation
from .events import AnomalyEvents, AnomalyType

_MIN_QUOTED_TRIPS = 3
"""With fewer passing trips, the explanation of a stop or a gap does not quote their number."""
_MIN_PEAK_RATIO = 1.05
"""A peak speed is quoted only above this multiple of the mean speed."""

# The core formats these with `str.format`, which has no plural forms. A count that can be 1 is
# therefore never followed by its noun.
_OFF_ROUTE_TEMPLATE = mark_for_translation(
    "Moved {path_length} off the usual routes, up to {distance} from the nearest track in the "
    "training data."
)
_OFF_ASSIGNED_ROUTE_TEMPLATE = mark_for_translation(
    "Moved {path_length} off its assigned route, up to {distance} from the other trips on that "
    "route."
)
_ERRATIC_TEMPLATE = mark_for_translation(
    "Changed course or speed unusually for this location and this trip. In {duration} it moved "
    "{path_length}, at {min_speed} to {max_speed}, and ended {displacement} from where it began."
)
_TEMPLATES_BY_TYPE = {
    AnomalyType.OFF_LANE: _OFF_ROUTE_TEMPLATE,
    AnomalyType.OFF_NETWORK: _OFF_ROUTE_TEMPLATE,
    AnomalyType.OFF_ASSIGNED_LANE: _OFF_ASSIGNED_ROUTE_TEMPLATE,
    AnomalyType.OFF_ASSIGNED_ROUTE: _OFF_ASSIGNED_ROUTE_TEMPLATE,
    AnomalyType.WRONG_WAY: mark_for_translation(
        "Moved {path_length} against the traffic. At the marked point, the {n_compared:,} nearest "
        "trips in the training data went the opposite way."
    ),
    AnomalyType.TOO_FAST: mark_for_translation(
        "Averaged {mean_speed} for {duration}, with a peak of {speed} for {peak_duration}. The "
        "median speed of {n_compared:,} comparable trips there is {expected_speed}."
    ),
    AnomalyType.TOO_SLOW: mark_for_translation(
        "Averaged only {mean_speed} for {duration}. The median speed of {n_compared:,} comparable "
        "trips there is {expected_speed}."
    ),
    AnomalyType.WEAVING: _ERRATIC_TEMPLATE,
    AnomalyType.MANEUVER: _ERRATIC_TEMPLATE,
    AnomalyType.SPEED_LIMIT: mark_for_translation(
        "Averaged {mean_speed} for {duration}. The limit in the zone '{zone}' is {expected_speed}."
    ),
    AnomalyType.REPORTED_SPEED_LIMIT: mark_for_translation(
        "Reported a speed of up to {speed}. The limit in the zone '{zone}' is {expected_speed}."
    ),
    AnomalyType.FORBIDDEN_ZONE: mark_for_translation(
        "Spent {duration} in the forbidden zone '{zone}'. Fixes in the zone: {n_similar:,}."
    ),
    AnomalyType.STOP: mark_for_translation(
        "Stopped for {duration}. In the training data, none of the {n_compared:,} trips that "
        "passed here stopped."
    ),
    AnomalyType.GAP: mark_for_translation(
        "Data gap of {duration}, during which the object moved {path_length}. In the training "
        "data, {n_without_gap:,} of the {n_compared:,} trips that passed here had no gap."
    ),
    AnomalyType.TRAILING_GAP: mark_for_translation(
        "No fix for the last {duration}, although the object was moving. Trips in the training "
        "data that passed here without a gap: {n_without_gap:,} of {n_compared:,}."
    ),
    AnomalyType.JUMP: mark_for_translation(
        "The position jumped by up to {distance}, farther than the object could have moved. Fixes "
        "affected: {n_similar:,}."
    ),
}
"""The usual explanation of each type of anomaly."""
_LONG_STOP_TEMPLATE = mark_for_translation(
    "Stopped for {duration}. Trips in the training data that also stopped here: {n_similar:,} of "
    "{n_compared:,}. The longest of those stops lasted {expected_duration}."
)
"""For a stop where the training data has stops too."""
_STEADY_FAST_TEMPLATE = mark_for_translation(
    "Averaged {mean_speed} for {duration}. The median speed of {n_compared:,} comparable trips "
    "there is {expected_speed}."
)
"""For a high speed that has no distinct peak."""
_LOW_TRAFFIC_STOP_TEMPLATE = mark_for_translation(
    "Stopped for {duration} at a location where the training data has no stop."
)
"""For a stop that fewer than `_MIN_QUOTED_TRIPS` trips passed."""
_LOW_TRAFFIC_GAP_TEMPLATE = mark_for_translation(
    "Data gap of {duration}, during which the object moved {path_length}."
)
"""For a gap that fewer than `_MIN_QUOTED_TRIPS` trips passed."""


def format_explanations(
    events: AnomalyEvents,
    tracks: Tracks,
    zone_labels: Sequence[str] = (),
    tr: Translator = str,
    is_nautical: bool = False,
) -> LabelArray:
    """Return the explanation of each event.

    Parameters
    ----------
    events : AnomalyEvents
        The events to explain.
    tracks : Tracks
        The tracks to which the events' fix indices refer.
    zone_labels : sequence of str, optional
        The names to which the events' zone indices refer.
    tr : callable, default str
        Translates a template. By default the text is English.
    is_nautical : bool, default False
        Whether to use knots and nautical miles instead of km/h and kilometres.

    Returns
    -------
    LabelArray of shape (n_events,)
    """
    format_distance = partial(format_rounded_distance, tr=tr, is_nautical=is_nautical)
    format_duration = partial(format_rounded_duration, tr=tr)
    format_speed = partial(format_rounded_speed, tr=tr, in_knots=is_nautical)
    start_time, end_time = events.compute_time_spans(tracks)
    duration_s = end_time - start_time
    path_length_m = events.compute_path_lengths_m(tracks)
    mean_speed_mps = divide_or_fill(path_length_m, duration_s)
    displacement_m = tracks.space.distance(
        tracks.points[events.first_fix_index], tracks.points[events.last_fix_index]
    )
    has_peak = (events.peak_duration_s > 0) & (
        events.observed_value > _MIN_PEAK_RATIO * mean_speed_mps
    )
    explanations = np.empty(len(events), dtype=object)
    for index in range(len(events)):
        steps = slice(events.first_fix_index[index], events.last_fix_index[index])
        step_speeds_mps = tracks.step_m[steps] / tracks.step_s[steps]
        zone_index = events.zone_index[index]
        # The unit of the values depends on the anomaly type. Each template uses the fitting format.
        explanations[index] = tr(_select_template(events, index, has_peak[index])).format(
            duration=format_duration(duration_s[index]),
            path_length=format_distance(path_length_m[index]),
            displacement=format_distance(displacement_m[index]),
            mean_speed=format_speed(mean_speed_mps[index]),
            min_speed=format_speed(step_speeds_mps.min(initial=np.inf)),
            max_speed=format_speed(step_speeds_mps.max(initial=0)),
            distance=format_distance(events.observed_value[index]),
            speed=format_speed(events.observed_value[index]),
            peak_duration=format_duration(events.peak_duration_s[index]),
            expected_duration=format_duration(events.expected_value[index]),
            expected_speed=format_speed(events.expected_value[index]),
            n_compared=events.n_compared[index],
            n_similar=events.n_similar[index],
            n_without_gap=events.n_compared[index] - events.n_similar[index],
            zone=zone_labels[zone_index] if zone_index >= 0 else "",
        )
    return explanations


def _select_template(events: AnomalyEvents, event_index: int, has_peak: bool) -> str:
    """Return the untranslated template that fits the type and the evidence of one event."""
    anomaly_type = AnomalyType(events.anomaly_type[event_index])
    has_low_traffic = events.n_compared[event_index] < _MIN_QUOTED_TRIPS
    if anomaly_type == AnomalyType.TOO_FAST and not has_peak:
        return _STEADY_FAST_TEMPLATE
    if anomaly_type == AnomalyType.STOP and events.n_similar[event_index]:
        return _LONG_STOP_TEMPLATE
    if anomaly_type == AnomalyType.STOP and has_low_traffic:
        return _LOW_TRAFFIC_STOP_TEMPLATE
    if anomaly_type == AnomalyType.GAP and has_low_traffic:
        return _LOW_TRAFFIC_GAP_TEMPLATE
    return _TEMPLATES_BY_TYPE[anomaly_type]
