"""The texts and colors of warnings: predicted encounters, predicted arrivals and alerts.

A `Detection` is the state of one warning. CPA and TCPA are the distance and the time to the closest
point of approach if both objects hold their velocity.
"""

from __future__ import annotations

import math

from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.playback.warning_list import Detection, WarningKind
from ...processing_provider.styles.anomaly_labels import get_anomaly_labels_and_colors
from ...processing_provider.styles.palette import BLUE, PURPLE_RAMP, RED
from ...processing_provider.text import format_approximate_duration, format_distance, tr
from .display_units import DisplayUnits

WARNING_COLORS = {
    WarningKind.ENCOUNTER: RED,
    WarningKind.ARRIVAL: BLUE,
    WarningKind.ALERT: PURPLE_RAMP[3],
}
_TIME_OF_DAY_FORMAT = "%H:%M:%S"


def format_reason(reason: str) -> str:
    """Return the translated label of an alert's `reason`."""
    return get_anomaly_labels_and_colors()[reason][0]


def format_warning_title(detection: Detection) -> str:
    """Return what `detection` reports, in a few words."""
    key = detection.key
    if key.kind is WarningKind.ENCOUNTER:
        return tr("Encounter")
    if key.kind is WarningKind.ARRIVAL:
        return tr("Arrival: {zone}").format(zone=key.subject)
    return format_reason(key.subject)


def format_warning_probability(detection: Detection) -> str:
    """Return the probability of `detection` as a percentage, or "" for an alert."""
    return "" if math.isnan(detection.probability) else f"{detection.probability:.0%}"


def format_relative_time(detection: Detection, time: float) -> str:
    """Return the interval from the Unix time `time` to the event of `detection`."""
    interval_s = round(detection.event_time - time)
    if not interval_s:
        return tr("now")
    template = tr("in {duration}") if interval_s > 0 else tr("{duration} ago")
    return template.format(duration=format_approximate_duration(abs(interval_s)))


def format_warning_details(detection: Detection, units: DisplayUnits) -> str:
    """Return the measurements of `detection` as sentences."""
    details = detection.details
    time_text = units.format_time(detection.event_time, _TIME_OF_DAY_FORMAT)
    if detection.key.kind is WarningKind.ALERT:
        return str(details[units.explanation_column_name])
    if detection.key.kind is WarningKind.ARRIVAL:
        return tr("ETA {time} (80% interval: {earliest} to {latest}).").format(
            time=time_text,
            earliest=units.format_time(details["eta_earliest"], _TIME_OF_DAY_FORMAT),
            latest=units.format_time(details["eta_latest"], _TIME_OF_DAY_FORMAT),
        )
    sentences = [
        tr("Closest approach {distance} at {time}, relative speed {speed}.").format(
            distance=format_distance(details["closest_m"]),
            time=time_text,
            speed=units.format_speed(details["relative_speed_kmh"] / KMH_PER_MPS),
        )
    ]
    if math.isfinite(angle_deg := details["crossing_angle"]):
        sentences.append(tr("Crossing angle {angle:.0f}\u00b0.").format(angle=angle_deg))
    sentences.append(
        tr("At constant velocity: CPA {distance}, TCPA {duration}.").format(
            distance=format_distance(details["cpa_m"]),
            duration=format_approximate_duration(round(details["tcpa_s"], 0)),
        )
    )
    return " ".join(sentences)
