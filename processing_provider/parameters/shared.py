"""The definitions of the parameters that several tools have in common."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import QgsProcessingParameterDefinition

from ...algorithms import Arguments, Comparison, StayRule
from ...algorithms.data.settings import SettingSpec
from ..text import tr
from .builders import (
    TABLE_LAYER_TYPE,
    create_boolean_parameter,
    create_datetime_parameter,
    create_field_parameter,
    create_setting_parameter,
    create_source_parameter,
    create_string_parameter,
    mark_as_advanced,
    mark_as_updatable,
)


def create_place_grouping_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield PLACE_SIZE and PLACE_METHOD, which control how stays are clustered into places."""
    yield from mark_as_advanced(
        create_setting_parameter(
            "PLACE_SIZE",
            Arguments.setting("place_size"),
            tr("Place size"),
            tr(
                "The maximum width of a place (a group of nearby stays), in metres. If not set, each "
                "place's width follows from the spread of its stays. With the place method 'grid', it "
                "is then three times the stay radius."
            ),
        ),
        create_setting_parameter(
            "PLACE_METHOD",
            Arguments.setting("grouping"),
            tr("Method for grouping stays into places"),
            tr(
                "How stays are grouped into places. 'auto' clusters nearby stays, and fits each "
                "place's outline to them. 'grid' uses square cells, as in Li et al. (2014)."
            ),
        ),
    )


def create_filter_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield START, END, OBJECTS and TASKS, which select the input rows to analyze."""
    yield create_datetime_parameter(
        "START",
        tr("Start of the period"),
        tr(
            "The start of the period to analyse, in local time. If not set, the period starts "
            "with the earliest data."
        ),
    )
    yield create_datetime_parameter(
        "END",
        tr("End of the period"),
        tr(
            "The end of the period to analyse, in local time. A date without a time includes that "
            "whole day. If not set, the period ends with the latest data."
        ),
    )
    yield create_string_parameter(
        "OBJECTS",
        tr("Objects to include"),
        tr(
            "The ids of the objects to analyse, separated by commas. Put an id that contains a "
            "comma in double quotes. If not set, all objects are included."
        ),
    )
    yield create_string_parameter(
        "TASKS",
        tr("Task field values to include"),
        tr(
            "The tasks (values of the task field) to analyse, separated by commas. If not set, "
            "all tasks are included."
        ),
    )


def create_kind_field_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create KIND_FIELD, which `InputReader` reads into `Tracks.kinds`."""
    return create_field_parameter("KIND_FIELD", tr("Object type field"), tooltip)


def create_task_field_parameter() -> QgsProcessingParameterDefinition:
    """Create TASK_FIELD."""
    return create_field_parameter(
        "TASK_FIELD",
        tr("Task field (such as mission or bus line)"),
        tr(
            "The field that states what the object is doing, such as its mission or bus line. If "
            "not set, tasks are not distinguished."
        ),
    )


def create_previous_result_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create PREVIOUS, an optional stored result that OUTPUT updates and may overwrite."""
    parameter = create_source_parameter(
        "PREVIOUS", tr("Previous result to update"), tooltip, TABLE_LAYER_TYPE, optional=True
    )
    return mark_as_updatable(parameter, "OUTPUT")


def create_height_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield USE_Z and Z_FIELD."""
    yield create_setting_parameter(
        "USE_Z",
        Comparison.setting("use_z"),
        tr("Use heights"),
        tr(
            "Measure distances in three dimensions, using the Z values or the height field. "
            "Heights must be in metres. If not ticked, distances are horizontal."
        ),
    )
    yield create_z_field_parameter()


def create_z_field_parameter() -> QgsProcessingParameterDefinition:
    """Create the advanced parameter Z_FIELD."""
    tooltip = tr(
        "The field with the height of each fix, in metres. If not set, the Z values of the "
        "geometries are used."
    )
    return mark_as_advanced(create_field_parameter("Z_FIELD", tr("Height field"), tooltip))[0]


def create_period_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create PERIOD, the length of the time bins of aggregated counts."""
    return create_setting_parameter(
        "PERIOD", Arguments.setting("period"), tr("Length of the aggregation periods"), tooltip
    )


def create_knots_parameter() -> QgsProcessingParameterDefinition:
    """Create the advanced parameter KNOTS."""
    tooltip = tr(
        "In the report and in explanation texts, show knots instead of km/h, and nautical miles "
        "(NM) instead of kilometres. Short distances and settings stay in metres, and the numeric "
        "fields of the output layers do not change."
    )
    parameter = create_boolean_parameter("KNOTS", tr("Show knots and nautical miles"), tooltip)
    return mark_as_advanced(parameter)[0]


def create_display_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield LOCAL_ZONE and KNOTS, which `Tool` adds to each tool that has a report."""
    yield create_string_parameter(
        "LOCAL_ZONE",
        tr("Local time zone"),
        tr(
            "The time zone in which the report shows times, such as America/New_York. If not "
            "set, the time zone of the input is used."
        ),
    )
    yield create_knots_parameter()


def create_top_places_parameter() -> QgsProcessingParameterDefinition:
    """Create TOP."""
    return create_setting_parameter(
        "TOP",
        Arguments.setting("top"),
        tr("Maximum number of places per prediction"),
        tr("Each prediction lists up to this number of candidate places, the most likely first."),
    )


def create_max_cases_parameter(spec: SettingSpec) -> QgsProcessingParameterDefinition:
    """Create MAX_CASES, with the default and bounds of `spec`."""
    return create_setting_parameter(
        "MAX_CASES",
        spec,
        tr("Maximum number of test cases"),
        tr(
            "If there are more test cases than this, an evenly spaced sample of them is "
            "evaluated. A test case with a very long track counts as several, so the sample can "
            "be smaller."
        ),
    )


def create_local_time_zone_parameter() -> QgsProcessingParameterDefinition:
    """Create LOCAL_ZONE."""
    return create_string_parameter(
        "LOCAL_ZONE",
        tr("Local time zone"),
        tr(
            "The time zone that defines calendar days and times of day in the analysis, such as "
            "America/New_York. If not set, the time zone of the input is used."
        ),
    )


def create_max_gap_parameter() -> QgsProcessingParameterDefinition:
    """Create MAX_GAP."""
    return create_setting_parameter(
        "MAX_GAP",
        Arguments.setting("max_gap"),
        tr("Maximum gap"),
        tr(
            "The maximum time between two consecutive fixes, in minutes, across which positions "
            "are interpolated. If not set, each gap is classified from the data: the object "
            "stayed where it was, it travelled on, or nothing is known about it."
        ),
    )


def create_stay_rule_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield STAY_RADIUS, STAY_DURATION, MAX_SILENCE and STAY_METHOD, which define a `StayRule`."""
    yield create_setting_parameter(
        "STAY_RADIUS",
        StayRule.setting("radius"),
        tr("Stay radius"),
        tr(
            "The maximum distance, in metres, that an object may move and still count as staying "
            "in one place. If not set, it is derived for each object from its speed and its "
            "position noise."
        ),
    )
    yield create_setting_parameter(
        "STAY_DURATION",
        StayRule.setting("duration"),
        tr("Minimum stay duration"),
        tr(
            "The minimum time, in minutes, that an object must remain within the stay radius to "
            "count as a stay. If not set, it is derived for each object: three times its sampling "
            "interval, and at least 5 minutes."
        ),
    )
    yield from mark_as_advanced(
        create_setting_parameter(
            "MAX_SILENCE",
            StayRule.setting("max_silence"),
            tr("Maximum gap within a stay"),
            tr(
                "The maximum time without fixes, in minutes, that a stay may contain. An object "
                "that reappears at the same position within this time is assumed to have stayed "
                "there. If not set, it is one day, or the minimum stay duration if that is longer. "
                "With the method 'auto', it is a week for objects sampled at least every 15 minutes."
            ),
        ),
        create_setting_parameter(
            "STAY_METHOD",
            StayRule.setting("method"),
            tr("Stay detection method"),
            tr(
                "'auto' continues a stay across outliers, position drift, swinging at anchor and "
                "gaps in the record. 'first fix' is the rule of Li et al. (2014): a stay ends at "
                "the first fix that is farther than the stay radius from where the stay began."
            ),
        ),
    )


def create_keep_fields_parameter() -> QgsProcessingParameterDefinition:
    """Create KEEP_FIELDS."""
    return create_field_parameter(
        "KEEP_FIELDS",
        tr("Fields to keep"),
        tr(
            "Input fields to copy to each output that has an object id. A row that consists of "
            "fixes, such as a trip, gets the values of its first fix. Any other row gets those of "
            "the object's first fix. If not set, no additional fields are copied."
        ),
        allow_multiple=True,
    )


def create_h3_resolution_parameter(tooltip: str = "") -> QgsProcessingParameterDefinition:
    """Create RESOLUTION. Pass `tooltip` if the tool derives its default in a different way."""
    return create_setting_parameter(
        "RESOLUTION",
        Arguments.setting("resolution"),
        tr("Hexagon resolution (H3)"),
        tooltip
        or tr(
            "The resolution of the H3 hexagon grid, from 0 (largest cells) to 15. Adjacent cell "
            "centres are about 6.5 km apart at resolution 6, 900 m at 8, 350 m at 9 and 130 m at "
            "10. If not set, it is chosen so that a typical trip crosses about 25 cells."
        ),
    )
