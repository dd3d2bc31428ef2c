"""The layer and field parameters that `InputReader` reads."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import QgsProcessingParameterDefinition

from ...algorithms.data.reported_values import ERROR_KINDS, SPEED_UNITS
from ..text import tr
from .builders import (
    LINE_LAYER_TYPE,
    POINT_LAYER_TYPE,
    POLYGON_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_boolean_parameter,
    create_datetime_parameter,
    create_enum_parameter,
    create_field_parameter,
    create_source_parameter,
    create_string_parameter,
    mark_as_advanced,
)

VISIT_FIELD_PARAMETER_IDS = {
    "": ("ID_FIELD", "PLACE_FIELD", "TIME_FIELD", "END_FIELD", "NAME_FIELD"),
    "VISIT_": (
        "VISIT_ID_FIELD",
        "VISIT_PLACE_FIELD",
        "VISIT_TIME_FIELD",
        "VISIT_END_FIELD",
        "VISIT_NAME_FIELD",
    ),
}
"""The ids of the field parameters of a visit layer, by their prefix."""


def create_track_input_parameters(
    *,
    supports_lines: bool = True,
    has_trip_field: bool = True,
    label: str = "",
    has_screen_option: bool = True,
    optional: bool = False,
) -> Iterator[QgsProcessingParameterDefinition]:
    """Yield INPUT and the other parameters that `InputReader.read_track_input` reads.

    Parameters
    ----------
    supports_lines : bool, default True
        Whether INPUT accepts lines as well as points.
    has_trip_field : bool, default True
        Whether to include TRIP_FIELD.
    label : str, optional
        The label of INPUT; by default "Tracks".
    has_screen_option : bool, default True
        Whether to include SCREEN.
    optional : bool, default False
        Whether INPUT is optional.
    """
    if supports_lines:
        tooltip = tr(
            "A point layer with one fix (a timestamped position) per feature, or a line layer "
            "whose M values are Unix times, such as the output of 'Build trips'."
        )
    else:
        tooltip = tr(
            "A point layer with one fix (a timestamped position) per feature. The features may be "
            "in any order."
        )
    yield create_source_parameter(
        "INPUT",
        label or tr("Tracks"),
        tooltip,
        *((POINT_LAYER_TYPE, LINE_LAYER_TYPE) if supports_lines else (POINT_LAYER_TYPE,)),
        optional=optional,
    )
    yield create_field_parameter(
        "ID_FIELD",
        tr("Object id field"),
        tr(
            "The field that identifies each moving object, such as a vessel, vehicle or animal. "
            "If not set, all points must belong to one object."
        ),
    )
    yield create_field_parameter(
        "TIME_FIELD",
        tr("Time field"),
        tr(
            "The field with the time of each fix: a date-time, text such as 2024-03-20 08:05, or "
            "Unix time in seconds or milliseconds. It is required for a point layer."
        ),
        optional=supports_lines or optional,
    )
    yield create_name_field_parameter()
    if has_trip_field:
        yield from mark_as_advanced(
            create_field_parameter(
                "TRIP_FIELD",
                tr("Trip id field"),
                tr(
                    "The field that identifies each trip, if the points are already grouped into "
                    "trips. If not set, tracks are split into trips at stays and at gaps in the record."
                ),
            )
        )
    yield from mark_as_advanced(
        create_field_parameter(
            "CLOCK_FIELD",
            tr("Time of day field"),
            tr(
                "The field with the time of day, such as 08:05, if the time field holds only the "
                "date. If not set, the time field must hold both."
            ),
        ),
        *create_time_parsing_parameters(),
        *_create_reported_value_parameters(),
        create_boolean_parameter(
            "PLANAR",
            tr("Planar coordinates (no CRS)"),
            tr(
                "Tick this for tracks that are not georeferenced, such as video or indoor tracks. "
                "The layer's CRS is then ignored, and one coordinate unit is treated as one metre. "
                "Tools that use H3 hexagons do not support it."
            ),
        ),
    )
    if has_screen_option:
        tooltip = tr(
            "Skip the fixes that 'Clean points' would reject: outliers in position or date, "
            "positions that repeat while the object moves on, and fixes of a second object with "
            "the same id. The log reports how many were skipped. The input layer is not changed."
        )
        yield from mark_as_advanced(
            create_boolean_parameter("SCREEN", tr("Remove outliers"), tooltip, True)
        )


def _create_reported_value_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield ERROR_FIELD, ERROR_KIND, SPEED_FIELD, SPEED_UNIT and COURSE_FIELD."""
    yield create_field_parameter(
        "ERROR_FIELD",
        tr("Position error field"),
        tr(
            "The field with the accuracy that the device reported for each fix: a distance in "
            "metres, an Argos location class, or HDOP. It is used to find outliers and to judge "
            "how certain a position is. If not set, the error is estimated from the fixes."
        ),
    )
    yield create_error_kind_parameter()
    yield create_field_parameter(
        "SPEED_FIELD",
        tr("Reported speed field"),
        tr(
            "The field with the speed over ground that the object reported at each fix, such as "
            "SOG in AIS data. It is used to find outliers, and to tell whether the object stopped "
            "during a gap. If not set, speeds are computed from the positions."
        ),
    )
    yield create_speed_unit_parameter()
    yield create_field_parameter(
        "COURSE_FIELD",
        tr("Reported course field"),
        tr(
            "The field with the course that the object reported at each fix, in degrees clockwise "
            "from north, such as COG in AIS data. It is used together with the reported speed. If "
            "not set, courses are computed from the positions."
        ),
    )


def create_error_kind_parameter() -> QgsProcessingParameterDefinition:
    """Create ERROR_KIND."""
    return create_enum_parameter(
        "ERROR_KIND",
        tr("Contents of the position error field"),
        tr("What the position error field holds. 'auto' detects it from its values and its name."),
        ERROR_KINDS,
    )


def create_speed_unit_parameter() -> QgsProcessingParameterDefinition:
    """Create SPEED_UNIT."""
    return create_enum_parameter(
        "SPEED_UNIT",
        tr("Unit of the reported speed"),
        tr(
            "The unit of the reported speed field. 'auto' takes it from the field's name, or else "
            "compares the values with the distances between consecutive fixes."
        ),
        SPEED_UNITS,
    )


def create_name_field_parameter(
    parent_parameter_id: str = "INPUT", prefix: str = ""
) -> QgsProcessingParameterDefinition:
    """Create NAME_FIELD, or VISIT_NAME_FIELD if `prefix` is "VISIT_"."""
    return create_field_parameter(
        VISIT_FIELD_PARAMETER_IDS[prefix][-1],
        tr("Object name field"),
        tr(
            "The field with each object's name, which is shown in output layers, map labels and "
            "reports. An object without a name is shown by its id."
        ),
        parent_parameter_id=parent_parameter_id,
    )


def create_time_parsing_parameters(
    default_time_zone: str | None = "UTC",
) -> Iterator[QgsProcessingParameterDefinition]:
    """Yield TIME_FORMAT and TIME_ZONE."""
    yield create_string_parameter(
        "TIME_FORMAT",
        tr("Time format"),
        tr(
            "The format of the input times. For text, enter a pattern such as %d/%m/%Y %H:%M or "
            "dd/MM/yyyy HH:mm. For numbers, enter unix, unix_ms, excel, matlab, or a unit and an "
            "origin such as 'days since 2023-12-31'. If not set, the format is detected, and "
            "ambiguous times cause an error."
        ),
    )
    yield create_string_parameter(
        "TIME_ZONE",
        tr("Time zone of the input (for times without an offset)"),
        tr(
            "The time zone in which times without a UTC offset are read: a name such as "
            "Europe/Athens, or an offset such as +08:00. The computer's time zone is never used."
        ),
        default_time_zone,
    )


def create_visit_input_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield INPUT and the other parameters that `InputReader.read_visit_input` reads."""
    tooltip = tr(
        "A layer or table with one row for each visit of an object to a place, such as the output "
        "of 'Detect stays' or 'Zone visits'."
    )
    yield create_source_parameter(
        "INPUT", tr("Visits"), tooltip, TABLE_LAYER_TYPE, expected_fields=("place_id", "start_time")
    )
    yield from create_visit_field_parameters("INPUT")
    yield create_name_field_parameter()
    yield from mark_as_advanced(*create_time_parsing_parameters())


def create_visit_field_parameters(
    parent_parameter_id: str, prefix: str = ""
) -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the id, place, entry time and exit time field parameters of a visit layer.

    `prefix` is the prefix of their ids, either "" or "VISIT_".
    """
    id_parameter, place_parameter, time_parameter, end_parameter, _ = VISIT_FIELD_PARAMETER_IDS[
        prefix
    ]
    yield create_field_parameter(
        id_parameter,
        tr("Object id field of the visits"),
        tr(
            "The field that identifies the object that made each visit. By default it is "
            "'object_id'."
        ),
        "object_id",
        parent_parameter_id=parent_parameter_id,
    )
    yield create_field_parameter(
        place_parameter,
        tr("Place field"),
        tr("The field with the id or name of the visited place. By default it is 'place_id'."),
        "place_id",
        parent_parameter_id=parent_parameter_id,
    )
    yield create_field_parameter(
        time_parameter,
        tr("Entry time field"),
        tr("The field with the time at which each visit began. By default it is 'start_time'."),
        "start_time",
        parent_parameter_id=parent_parameter_id,
    )
    yield create_field_parameter(
        end_parameter,
        tr("Exit time field"),
        tr(
            "The field with the time at which each visit ended, if the layer has one. By default "
            "it is 'end_time'."
        ),
        "end_time",
        parent_parameter_id=parent_parameter_id,
    )


def create_optional_visit_input_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield VISITS and its field parameters, for tools that can train on it instead of INPUT."""
    tooltip = tr(
        "A table of visits to use as training data instead of tracks, such as port calls, "
        "check-ins, zone visits, or trips with their origin and destination places. Each row "
        "counts as a separate visit, even if it repeats the previous place."
    )
    yield create_source_parameter(
        "VISITS", tr("Visits (instead of tracks)"), tooltip, TABLE_LAYER_TYPE, optional=True
    )
    yield from mark_as_advanced(
        *create_visit_field_parameters("VISITS", "VISIT_"),
        create_name_field_parameter("VISITS", "VISIT_"),
    )


def create_zone_input_parameters(
    *, optional: bool = True
) -> Iterator[QgsProcessingParameterDefinition]:
    """Yield ZONES and ZONE_FIELD."""
    yield create_source_parameter(
        "ZONES",
        tr("Zones"),
        tr("A polygon layer that defines the zones, in any CRS. Zones may overlap and have holes."),
        POLYGON_LAYER_TYPE,
        optional=optional,
    )
    yield create_field_parameter(
        "ZONE_FIELD",
        tr("Zone name field"),
        tr(
            "The field with each zone's name. Polygons with the same name form one zone. If not "
            "set, each feature is a zone that is named by its feature id."
        ),
        parent_parameter_id="ZONES",
    )


def create_prediction_input_parameters(
    supports_lines: bool, time_tooltip: str = ""
) -> Iterator[QgsProcessingParameterDefinition]:
    """Yield CURRENT and AS_OF, which select the tracks and the time of a prediction.

    `time_tooltip` replaces the tooltip of AS_OF, for a tool in which it has another default.
    """
    yield create_source_parameter(
        "CURRENT",
        tr("Current tracks"),
        tr(
            "The recent tracks of the objects to make predictions for. The layer must have the "
            "same field names as the training data. If not set, predictions are made for the "
            "objects in the training data."
        ),
        *((POINT_LAYER_TYPE, LINE_LAYER_TYPE) if supports_lines else (POINT_LAYER_TYPE,)),
        optional=True,
    )
    yield create_datetime_parameter(
        "AS_OF",
        tr("Prediction time"),
        time_tooltip
        or tr(
            "The time from which predictions start. Later fixes are ignored. A time without an "
            "offset is read in the time zone of the input. If not set, it is the time of each "
            "current track's last fix or, without current tracks, of the latest fix in the "
            "training data."
        ),
    )
