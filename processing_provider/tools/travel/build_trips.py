"""The Processing tool 'Build trips'."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import override

import numpy as np

from .... import algorithms as tm
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...libraries import has_library
from ...parameters.builders import (
    LINE_LAYER_TYPE,
    M_VALUES_FROM_INPUT,
    M_VALUES_FROM_TIME,
    POINT_LAYER_TYPE,
    POLYGON_LAYER_TYPE,
    create_boolean_parameter,
    create_field_parameter,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_local_time_zone_parameter,
    create_max_gap_parameter,
    create_place_grouping_parameters,
    create_stay_rule_parameters,
    create_z_field_parameter,
)
from ...schema.output_layer import OutputColumn, TypedColumn
from ...schema.passthrough_fields import AttributeSource
from ...styles.tracks import apply_trip_points_style, apply_trips_style
from ...text import tr
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.previous_result import (
    STAY_SETTING_IDS,
    PreviousResult,
    UpdateSpec,
    create_update_parameters,
)
from ..common.trips import log_continuity, log_stay_rule, read_stay_rule

_UPDATE_SPEC = UpdateSpec(
    "buildtrips",
    (
        *STAY_SETTING_IDS,
        "SPLIT_AT_STAYS",
        "SPLIT_BY_DAY",
        "LOCAL_ZONE",
        "SPLIT_FIELD",
        "MIN_LENGTH",
    ),
    ("AREA",),
)


class BuildTripsTool(Tool):
    """Splits tracks into trips, and writes each trip as a line with its origin and destination."""

    tool_id = "buildtrips"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Build trips"),
            ToolGroup.TRAVEL,
            tr("Splits each object's track into trips, and writes each trip as a line."),
            tr(
                "A trip runs from the position of one stay to that of the next. It also ends at a "
                "gap in the record, unless the object evidently travelled on, and optionally at "
                "midnight. The field gap_distance_m is the part of its length in gaps. The M "
                "value of each vertex is its Unix time, so tools that accept lines can use the "
                "output as input.\n\n"
                "If a trip id field is selected, the input's trips are not split at stays. "
                "They are split further only if you set a maximum gap, select a field to split "
                "by, or split at midnight.\n\n"
                "The fields from_place and to_place identify each trip's origin and "
                "destination, with the same place ids as in 'Detect stays'. Use them to "
                "select, for example, all trips from home to work. They are NULL where a trip "
                "starts or ends at a gap outside every place."
            ),
            tr("split,segment,points to path,line,journey"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False)
        yield create_max_gap_parameter()
        yield create_boolean_parameter(
            "SPLIT_AT_STAYS",
            tr("Split at stays"),
            tr(
                "If checked, a trip ends where the object begins a stay, and the next trip "
                "starts where it leaves. Ignored if a trip id field is selected."
            ),
            True,
        )
        yield from mark_as_advanced(
            *create_stay_rule_parameters(),
            create_boolean_parameter(
                "SPLIT_BY_DAY",
                tr("Split at midnight"),
                tr(
                    "If checked, a trip that continues past midnight in the local time zone is "
                    "split into one trip for each day."
                ),
            ),
            create_local_time_zone_parameter(),
            create_field_parameter(
                "SPLIT_FIELD",
                tr("Split where this field changes"),
                tr(
                    "A new trip starts wherever the value of this field changes, such as a taxi's "
                    "occupancy or a ship's navigational status. The field is copied to the trips. "
                    "If not set, field values do not split trips."
                ),
            ),
            create_source_parameter(
                "AREA",
                tr("Area to clip trips to"),
                tr(
                    "A polygon layer in any CRS. Only the parts of trips inside the polygons are "
                    "kept, and the times at the boundary are interpolated. If not set, trips are "
                    "not clipped."
                ),
                POLYGON_LAYER_TYPE,
                optional=True,
            ),
        )
        yield create_setting_parameter(
            "MIN_LENGTH",
            tm.TripRule.setting("min_length"),
            tr("Minimum trip length"),
            tr(
                "Trips that are shorter than this length, in metres, are omitted. With the "
                "default of 0, all trips are kept."
            ),
        )
        yield from create_place_name_parameters()
        yield from create_update_parameters()
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_z_field_parameter(),
            *create_place_grouping_parameters(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Trips"),
            tr("One line for each trip, with its times, length, origin and destination."),
            LINE_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_sink_parameter(
            "POINTS",
            tr("Trip points"),
            tr("A copy of the input points that belong to a trip, with the added field trip_id."),
            POINT_LAYER_TYPE,
            create_by_default=False,
            m_values=M_VALUES_FROM_INPUT,
        )
        yield create_number_output("NUM_TRIPS", tr("Number of trips"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",) if parameters.is_set("AREA") else ()

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        previous = PreviousResult(_UPDATE_SPEC, parameters, inputs, log)
        split_field = parameters.read_string("SPLIT_FIELD")
        layer = inputs.read_track_input(
            analysis_topic="routes",
            needs_source_features=parameters.is_set("POINTS") or bool(split_field),
        )
        splits_by_day = parameters.read_boolean("SPLIT_BY_DAY")
        rule = tm.TripRule(
            stays=read_stay_rule(parameters),
            split_at_stays=parameters.read_boolean("SPLIT_AT_STAYS")
            and layer.tracks.trip_ids is None,
            day_zone=parameters.read_time_zone() if splits_by_day else None,
            **parameters.read_arguments(max_gap="MAX_GAP", min_length="MIN_LENGTH"),
        )
        if layer.tracks.trip_ids is None:
            log_continuity(parameters, log, layer.tracks)
        # The place method "auto" needs scipy, which this tool otherwise requires only for AREA.
        place_arguments = (
            parameters.read_arguments(place_size="PLACE_SIZE", place_method="PLACE_METHOD")
            if has_library("scipy")
            else {"place_method": "grid"}
        )
        area = inputs.read_zone_input(0.32, "AREA").zones if "AREA" in inputs.sources else None
        update = tm.update_trips(
            previous.state,
            layer.tracks,
            rule,
            split_by=layer.split_values,
            area=area,
            **place_arguments,
            progress=progress.start_step(0.5),
        )
        result = update.result
        if result.rule.stays:
            log_stay_rule(log, result.rule.stays)
        log.info(tr("Found {count:,} {count:trip|trips}.").format(count=len(update.added)))
        if area is not None and not len(update.added) and previous.state is None:
            log.warn_with_labels(
                tr(
                    "No trip lies inside AREA. Check that the polygons overlap the tracks, and "
                    "that their layer has the correct CRS."
                )
            )
        split_columns: dict[str, OutputColumn] = {}
        if layer.attribute_source and result.value_row_index is not None:
            split_columns[split_field] = _read_split_column(
                layer.attribute_source, split_field, update, progress.start_step(0.52)
            )
        schema = add_place_names(inputs, log, layer.output_schema, lambda: result.locations)
        progress_end = 0.6 if parameters.is_set("POINTS") else 1
        outputs.results["NUM_TRIPS"] = previous.write_update(
            outputs, update, schema, apply_trips_style, progress_end, split_columns
        )
        if parameters.is_set("POINTS"):
            # The stored fixes of earlier runs are not rows of the input.
            trips = result.trips.filter_fixes(result.trips.row < update.n_input_rows)
            outputs.write_layer(
                "POINTS",
                layer.create_point_copy_factory(trips.fixes, "trip_id"),
                apply_trip_points_style,
            )


def _read_split_column(
    source: AttributeSource,
    field_name: str,
    update: tm.Update[tm.TripResult],
    progress: Callable[[float], None],
) -> TypedColumn:
    """Return the value of the input field `field_name` during each trip of `update`."""
    row_index = np.asarray(update.result.value_row_index)
    is_stored = row_index >= update.n_input_rows
    column = source.read_columns([field_name], np.where(is_stored, 0, row_index), progress)[
        field_name
    ]
    values = list(column.values)
    for index in np.flatnonzero(is_stored).tolist():
        values[index] = np.asarray(update.result.value)[index]
    return TypedColumn(values, column.field)
