"""The Processing tool 'Clean points'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import override

from .... import algorithms as tm
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    M_VALUES_FROM_INPUT,
    POINT_LAYER_TYPE,
    create_expression_parameter,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...styles.tracks import apply_point_speed_style, apply_rejected_points_style
from ...text import format_per_object_value, format_speed, tr

_KMH_PER_MPS = 3.6


class CleanPointsTool(Tool):
    """Removes outliers and invalid rows, and adds speed and heading to the remaining fixes."""

    tool_id = "cleanpoints"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Clean points"),
            ToolGroup.PREPARE,
            tr(
                "Removes outliers, duplicates and rows with an invalid id, time or position, "
                "and adds speed and heading to the remaining fixes."
            ),
            tr(
                "Each fix is compared with the fixes before and after it, and with the typical "
                "speeds of its object. The outliers that are removed are: impossible jumps of "
                "one or several fixes; jumps back to an earlier position on the track; the "
                "position (0, 0); dates far from all others; coordinates that stayed frozen "
                "while the object moved on; and fixes from a second object or data feed with "
                "the same id. Rows whose Movebank field 'visible' is false are also removed. "
                "By default, the other tools remove the same outliers, so you do not need to "
                "run this tool first.\n\n"
                "The fields speed_kmh, heading, step_m and step_s describe the movement from "
                "the previous fix, so they are NULL at the first fix of a track. Every removed "
                "fix is written to 'Rejected points', with the reason."
            ),
            tr("outlier,filter,duplicate,speed,heading,GPS,AIS"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_screen_option=False)
        yield create_setting_parameter(
            "MAX_SPEED",
            tm.Arguments.setting("max_speed"),
            tr("Maximum speed (km/h)"),
            tr(
                "Fixes are removed until the speed between consecutive fixes nowhere exceeds "
                "this value, in km/h. If not set, a jump is an outlier only if it is much "
                "faster than both the object's typical speeds and the movement just before and "
                "after it."
            ),
        )
        yield create_expression_parameter(
            "REJECT_IF",
            tr("Expression for additional rows to reject"),
            tr(
                "An expression on the input's fields, such as hdop > 5. Rows for which it is "
                "true are rejected before outliers are detected. If not set, no additional "
                "rows are rejected."
            ),
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "MAX_GAP",
                tm.Arguments.setting("max_gap"),
                tr("Maximum gap"),
                tr(
                    "After a longer time without fixes, in minutes, a point's speed and heading are "
                    "NULL. If not set, they are computed from the previous point across any gap."
                ),
            )
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Clean points"),
            tr(
                "The remaining fixes with the input's fields, plus speed_kmh, heading, and the "
                "distance (step_m) and time (step_s) from the previous fix. The field time_utc "
                "is added unless the input's time is a single date-time field."
            ),
            POINT_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_INPUT,
        )
        yield create_sink_parameter(
            "REJECTED",
            tr("Rejected points"),
            tr(
                "The removed rows with the input's fields, plus the field 'reason', which says "
                "why each was removed."
            ),
            POINT_LAYER_TYPE,
            m_values=M_VALUES_FROM_INPUT,
        )
        yield create_number_output("NUM_REJECTED", tr("Number of rejected points"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        max_speed_kmh = parameters.read_number("MAX_SPEED")
        max_speed_mps = max_speed_kmh / _KMH_PER_MPS if max_speed_kmh else None
        layer = inputs.read_track_input(
            progress_end=0.15, needs_source_features=True, max_speed_mps=max_speed_mps
        )
        result = tm.clean_tracks(layer.tracks, **parameters.read_arguments(max_gap="MAX_GAP"))
        log.info_derived_parameters(
            MAX_SPEED=format_per_object_value(result.max_speed_mps, format_speed)
        )
        log.info(tr("Removed {count:,} {count:outlier|outliers}.").format(count=result.n_outliers))
        # NUM_SKIPPED counts unusable rows, and not those that this tool is meant to remove.
        skipped_count = len(result.rejected) - result.n_outliers - result.n_marked_bad
        outputs.results.update(
            NUM_REJECTED=len(result.rejected),
            NUM_SKIPPED=skipped_count + len(layer.dropped_lines),
        )
        table = result.table
        added_field_names = ["speed_kmh", "heading", "step_m", "step_s"]
        if parameters.is_set("CLOCK_FIELD") or not layer.is_date_time_field(
            parameters.read_string("TIME_FIELD")
        ):
            table = replace(table, columns={**table.columns, "time_utc": table["time"]})
            added_field_names = ["time_utc", *added_field_names]
        create_clean_layer = layer.create_point_copy_factory(table, *added_field_names)
        outputs.write_layer("OUTPUT", create_clean_layer, apply_point_speed_style, 0.95)
        outputs.write_layer(
            "REJECTED",
            layer.create_point_copy_factory(result.rejected, "reason"),
            apply_rejected_points_style,
        )
