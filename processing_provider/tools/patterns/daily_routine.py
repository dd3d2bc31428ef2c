"""The Processing tool 'Daily routine'."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import override

import numpy as np

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    LINE_LAYER_TYPE,
    POINT_LAYER_TYPE,
    POLYGON_LAYER_TYPE,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_keep_fields_parameter, create_previous_result_parameter
from ...reports.routines import build_routine_report
from ...storage.routines import encode_routine_table, read_routine_for_update, save_routine_sidecar
from ...styles.routines import (
    apply_routine_regions_style,
    apply_routine_routes_style,
    apply_routine_style,
)
from ...text import format_distance, tr
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.routine import create_routine_parameters, read_routine_settings
from ..common.updates import (
    create_keep_fixes_parameter,
    log_merge_counts,
    log_previous_result,
    require_complete_history,
    write_sidecar,
)


class DailyRoutineTool(Tool):
    """Learn or update the places where each object usually is in each time slot."""

    tool_id = "dailyroutine"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Daily routine"),
            ToolGroup.PATTERNS,
            tr("Learns where each object usually is in each time slot of the day."),
            tr(
                "The method 'auto' finds the places of each object separately, and ranks them "
                "by the time spent there, with more weight on recent days. It separates "
                "weekends from weekdays where they differ. If no place is likely in a time "
                "slot, the first rank goes to the centre of the area in which the object "
                "moves, marked 'roaming'. The method 'k-means' (Hu et al. 2017) uses one set "
                "of regions for all objects, and ranks them by the number of fixes.\n\n"
                "Save the routine as a GeoPackage to use it in 'Predict place by time', or to "
                "add tracks to it later as 'Previous result to update'. An update retains the "
                "existing places and settings, so start with at least a week of data. If the "
                "fixes are stored with the routine, tracks can be added in any batches and in "
                "any order, and the result equals that of a single run on all of them."
            ),
            tr("habit,schedule,home,hot spot,time of day,K-Means"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield from mark_as_advanced(
            create_setting_parameter(
                "METHOD",
                algorithms.RoutineSettings.setting("method"),
                tr("Method"),
                tr(
                    "'auto' finds the places of each object and measures the time spent there. "
                    "'k-means' counts fixes in regions that all objects share (Hu et al. 2017)."
                ),
            )
        )
        yield from create_routine_parameters()
        yield from create_place_name_parameters()
        yield create_previous_result_parameter(
            tr(
                "A routine from an earlier run of this tool, to which the input tracks are "
                "added. Its method, time zone, time slots and regions are retained. If not "
                "set, a new routine is learned."
            )
        )
        yield create_keep_fixes_parameter()
        yield from mark_as_advanced(create_keep_fields_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Routine"),
            tr(
                "One point for each object, time slot and place, ranked by how likely the "
                "object is to be there."
            ),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "REGIONS",
            tr("Regions"),
            tr("The bounding box of each place (method 'auto') or region (method 'k-means')."),
            POLYGON_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "ROUTES",
            tr("Daily paths between most likely places"),
            tr(
                "Lines that connect each object's most likely places in the order of the time "
                "slots."
            ),
            LINE_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr(
                "An HTML page that shows where each object usually is during the week, and how "
                "regular its routine is."
            )
        )

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        previous_source = inputs.sources.get("PREVIOUS")
        previous_routine = (
            read_routine_for_update(previous_source, progress.start_step(0.1))
            if previous_source
            else None
        )
        has_sidecar = previous_routine is not None and previous_routine.fix_store is not None
        require_complete_history(parameters, previous_routine is not None, has_sidecar)
        settings = (
            None
            if previous_routine
            else read_routine_settings(
                parameters, method=parameters.read_untranslated_enum("METHOD")
            )
        )
        track_input = inputs.read_track_input(
            progress_end=0.4, analysis_topic="" if previous_routine else "routines"
        )
        arguments = parameters.read_arguments(k="K")
        if previous_routine:
            routine_result = algorithms.update_routine(
                previous_routine, track_input.tracks, **arguments, progress=progress.start_step(0.7)
            )
        else:
            routine_result = algorithms.learn_routine(
                track_input.tracks, settings, **arguments, progress=progress.start_step(0.7)
            )
        routine = routine_result.routine
        output_schema = track_input.output_schema
        if previous_source:
            output_schema = output_schema.with_fallback_attributes(
                inputs.read_stored_object_attributes("PREVIOUS", 0.72)
            )
            log_previous_result(log, previous_routine is not None, has_sidecar)
            log_merge_counts(inputs, log, routine_result.added)
        # An update without new fixes takes the type of its object ids from the stored routine.
        if (
            previous_source
            and previous_routine
            and len(previous_routine.weight)
            and not len(track_input.tracks)
        ):
            output_schema = output_schema.with_label_fields(
                object=previous_source.create_label_field("object_id")
            )
        output_schema = add_place_names(
            inputs, log, output_schema, lambda: _locate_places(routine_result)
        )
        if routine.is_place_size_derived:
            log.info_derived_parameters(PLACE_SIZE=format_distance(routine.settings.place_size))
        log.info(
            tr("The routine covers {count:,} {count:object|objects}.").format(
                count=len(routine.object_ids)
            )
        )
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(encode_routine_table(routine_result)),
            apply_routine_style,
            0.9,
        )
        save_sidecar = partial(save_routine_sidecar, routine) if routine.fix_store else None
        write_sidecar(
            parameters, inputs, outputs, log, save_sidecar, has_sidecar, routine_result.dropped
        )
        outputs.write_layer(
            "REGIONS",
            output_schema.create_layer_factory(routine_result.regions),
            apply_routine_regions_style,
            0.93,
        )
        outputs.write_layer(
            "ROUTES",
            output_schema.create_layer_factory(routine_result.routes),
            apply_routine_routes_style,
            0.96,
        )
        outputs.write_report(
            "REPORT",
            lambda: build_routine_report(
                routine_result, output_schema.object_names or {}, output_schema.place_names or {}
            ),
        )


def _locate_places(result: algorithms.RoutineResult) -> algorithms.PlaceLocations:
    """Return the id and the center of each place of the routine, except its roaming places."""
    routine = result.routine
    place_index = np.flatnonzero(~routine.is_roaming)
    return algorithms.PlaceLocations(
        routine.get_place_ids(place_index), routine.place_centers[place_index], routine.space
    )
