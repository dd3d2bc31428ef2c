"""Reading the stay parameters, and logging the settings that split tracks into stays and trips."""

from __future__ import annotations

import numpy as np

from .... import algorithms
from ....algorithms.data.per_object import PerObjectValue
from ....algorithms.geometry.hexagons import compute_h3_spacing_m
from ....algorithms.sampling.observation import StepClass
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...text import format_distance, format_duration, format_per_object_value, tr


def read_stay_rule(parameters: ParameterValues) -> algorithms.StayRule:
    """Return the `StayRule` that the parameters of `create_stay_rule_parameters` define."""
    return algorithms.StayRule(
        **parameters.read_arguments(
            radius="STAY_RADIUS",
            duration="STAY_DURATION",
            max_silence="MAX_SILENCE",
            method="STAY_METHOD",
        )
    )


def log_stay_rule(log: ToolLog, rule: algorithms.StayRule) -> None:
    """Log the radius and the minimum duration in `rule`, unless the user set them."""
    log.info_derived_parameters(
        STAY_RADIUS=format_per_object_value(rule.radius, format_distance),
        STAY_DURATION=format_per_object_value(rule.duration, format_duration),
    )


def log_trip_rule(log: ToolLog, rule: algorithms.TripRule | None) -> None:
    """Log the thresholds of `rule`, if it splits tracks at stays."""
    if rule and rule.stays:
        message = tr(
            "Tracks are split into trips at gaps longer than {gap}, and at stays of at least "
            "{duration} within a radius of {radius}."
        )
        if isinstance(rule.max_gap, PerObjectValue):
            message = tr(
                "Tracks are split into trips at stays of at least {duration} within a radius of "
                "{radius}, and at gaps longer than {gap} unless the object evidently travelled on."
            )
        log.info(
            message.format(
                gap=format_per_object_value(rule.max_gap, format_duration),
                duration=format_per_object_value(rule.stays.duration, format_duration),
                radius=format_per_object_value(rule.stays.radius, format_distance),
            )
        )


def log_h3_resolution(log: ToolLog, resolution: int) -> None:
    """Log the H3 `resolution` and its cell spacing, unless the user set `RESOLUTION`."""
    template = tr("{resolution} (hexagon centres about {spacing} apart)")
    spacing_text = format_distance(compute_h3_spacing_m(resolution))
    log.info_derived_parameters(
        RESOLUTION=template.format(resolution=resolution, spacing=spacing_text)
    )


def log_trip_summary(log: ToolLog, rule: algorithms.TripRule, trips: algorithms.Tracks) -> None:
    """Log the thresholds of `rule` and the number of `trips`."""
    log_trip_rule(log, rule)
    log.info(tr("Found {count:,} {count:trip|trips}.").format(count=len(trips)))


def log_gaps(log: ToolLog, continuity: algorithms.Continuity, tracks: algorithms.Tracks) -> None:
    """Log how much time `tracks` spend in each class of gap, if they have gaps."""
    step_classes = continuity.classify_steps(tracks)
    gap_index = np.flatnonzero(step_classes > StepClass.OBSERVED)
    if len(gap_index):
        duration_s = np.bincount(step_classes[gap_index], tracks.step_s[gap_index], len(StepClass))
        message = tr(
            "The tracks have {count:,} {count:gap|gaps}. In gaps, objects were stationary for "
            "{stationary} and travelled for {moving}. What they did for {unknown} is unknown."
        )
        log.info(
            message.format(
                count=len(gap_index),
                stationary=format_duration(duration_s[StepClass.STATIONARY_GAP]),
                moving=format_duration(duration_s[StepClass.TRANSIT_GAP]),
                unknown=format_duration(duration_s[StepClass.ROUTINE_GAP :].sum()),
            )
        )


def log_continuity(parameters: ParameterValues, log: ToolLog, tracks: algorithms.Tracks) -> None:
    """Log the derived `MAX_GAP` and the gaps, and warn about steps that are too fast to interpolate."""
    continuity = algorithms.Continuity.derive(
        tracks, **parameters.read_arguments(max_gap="MAX_GAP")
    )
    log.info_derived_parameters(
        MAX_GAP=format_per_object_value(continuity.max_gap, format_duration)
    )
    log_gaps(log, continuity, tracks)
    if jump_count := np.count_nonzero(continuity.mark_jumps(tracks)):
        message = tr(
            "{count:,} {count:step|steps} between consecutive fixes {count:is|are} too fast to be "
            "real movement of {count:its|their} object, so no positions are interpolated along "
            "{count:it|them}."
        )
        log.warn(message.format(count=jump_count))
