"""The parameters of the tools that learn and evaluate daily routines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ....algorithms.errors import TrackMinerError
from ...framework.parameter_values import ParameterValues
from ...parameters import builders
from ...text import tr


def create_routine_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters that define the time slots and the places of a routine."""
    local_zone = builders.create_string_parameter(
        "LOCAL_ZONE",
        tr("Local time zone"),
        tr(
            "The time zone where the objects are, such as America/New_York or +08:00. The time "
            "slots are in this zone. It has no default, and is required to learn a new routine."
        ),
    )
    yield builders.mark_as_usually_required(local_zone)
    yield builders.create_string_parameter(
        "SLOTS",
        tr("Time slots of the day"),
        tr(
            "The local times at which the time slots start, separated by commas, such as "
            "22,6,7:30,17. Each slot ends where the next one starts, and the last slot ends where "
            "the first one starts."
        ),
        algorithms.Slots().hours_text,
    )
    yield from builders.mark_as_advanced(
        builders.create_setting_parameter(
            "K",
            algorithms.Arguments.setting("n_regions"),
            tr("Number of regions (method 'k-means')"),
            tr(
                "The number of regions into which the method 'k-means' clusters the fixes of all "
                "objects. With more regions, each region is smaller and locates an object more "
                "precisely."
            ),
        ),
        builders.create_setting_parameter(
            "PLACE_SIZE",
            algorithms.Arguments.setting("place_size"),
            tr("Place size (method 'auto')"),
            tr(
                "The width of a place, in metres: the method 'auto' counts positions this close "
                "together as one place. If not set, it is derived from the extent of the objects' "
                "movements."
            ),
        ),
        builders.create_setting_parameter(
            "WEEKENDS",
            algorithms.RoutineSettings.setting("weekends"),
            tr("Separate weekend routine (method 'auto')"),
            tr(
                "Whether weekends get a separate routine. 'apart' always separates them from "
                "weekdays, and 'like weekdays' never does. 'auto' separates them only if they "
                "differ from weekdays in the data."
            ),
        ),
        builders.create_setting_parameter(
            "MAX_GAP",
            algorithms.RoutineSettings.setting("max_gap"),
            tr("Maximum gap (method 'auto')"),
            tr(
                "The longest time without fixes, in minutes, that counts as time spent at a place "
                "if the object reappears there. If not set, a gap of up to a day counts if the "
                "object evidently stayed where it was."
            ),
        ),
    )


def read_routine_settings(
    parameters: ParameterValues, **other_arguments: Any
) -> algorithms.RoutineSettings:
    """Return the `RoutineSettings` that the parameters of `create_routine_parameters` define.

    `other_arguments` sets the remaining fields, such as `method`. An empty `LOCAL_ZONE` is an error.
    """
    zone_name = parameters.read_string("LOCAL_ZONE").strip()
    if not zone_name:
        raise TrackMinerError(
            "LOCAL_ZONE is empty. Set it to the time zone where the objects are, such as "
            "America/New_York, +08:00 or UTC, so that the time slots fall at the correct local "
            "hours."
        )
    return algorithms.RoutineSettings(
        zone_name=zone_name,
        **parameters.read_arguments(
            slots="SLOTS", place_size="PLACE_SIZE", weekends="WEEKENDS", max_gap="MAX_GAP"
        ),
        **other_arguments,
    )
