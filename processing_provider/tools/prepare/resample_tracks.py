"""The Processing tool 'Resample tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import override

from .... import algorithms as tm
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    POINT_LAYER_TYPE,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_max_gap_parameter,
    create_z_field_parameter,
)
from ...styles.tracks import apply_resampled_points_style
from ...text import format_distance, format_duration, format_per_object_value, tr
from ..common.trips import log_continuity


class ResampleTracksTool(Tool):
    """Interpolates tracks at regular times, smooths them or simplifies them."""

    tool_id = "resampletracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Resample tracks"),
            ToolGroup.PREPARE,
            tr(
                "Interpolates tracks at a regular interval, smooths their position noise, or "
                "simplifies them to fewer fixes."
            ),
            tr(
                "The method 'regular' interpolates positions at multiples of the resampling "
                "interval, so that all objects have fixes at the same times. 'smooth' applies "
                "a Kalman smoother, by default with the position noise estimated from each "
                "object's fixes. 'simplify' removes fixes while keeping the interpolated "
                "position within the tolerance of the original at all times, so stays and "
                "changes of speed are preserved.\n\n"
                "A long gap is filled only if the position in it is certain, such as while a parked "
                "tracker sleeps. Speed and heading describe the movement from the previous point, and are "
                "NULL at the first point after a gap that is not filled."
            ),
            tr("interpolate,Kalman,smooth,simplify,generalize,Douglas-Peucker,animation"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_setting_parameter(
            "METHOD",
            tm.Arguments.setting("resampling"),
            tr("Method"),
            tr(
                "'regular' interpolates fixes at a fixed interval, 'smooth' reduces position "
                "noise, and 'simplify' removes redundant fixes."
            ),
        )
        yield create_setting_parameter(
            "INTERVAL",
            tm.Arguments.setting("interval"),
            tr("Resampling interval"),
            tr(
                "The time between output points, in minutes. If not set, the method 'regular' "
                "uses the input's typical sampling interval, and 'smooth' keeps the original "
                "times. 'simplify' ignores it."
            ),
        )
        yield create_setting_parameter(
            "TOLERANCE",
            tm.Arguments.setting("tolerance"),
            tr("Tolerance (method 'simplify')"),
            tr(
                "The maximum distance, in metres, between the simplified and the original "
                "position at any time. If not set, it is three times each object's position "
                "noise or a quarter of its stay radius, whichever is greater."
            ),
        )
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_setting_parameter(
                "NOISE",
                tm.Arguments.setting("noise"),
                tr("Position noise (method 'smooth')"),
                tr(
                    "The standard deviation of the position error along one axis, in metres. A "
                    "larger value smooths more. If not set, it is estimated for each object."
                ),
            ),
            create_max_gap_parameter(),
            create_z_field_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Resampled points"),
            tr("The fixes of the resampled tracks, each with its speed, heading and turn angle."),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_POINTS", tr("Number of output points"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",) if parameters.read_untranslated_enum("METHOD") == "smooth" else ()

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        layer = inputs.read_track_input(progress_end=0.15)
        arguments = parameters.read_arguments(
            method="METHOD",
            interval="INTERVAL",
            tolerance="TOLERANCE",
            noise="NOISE",
            max_gap="MAX_GAP",
        )
        result = tm.resample_tracks(layer.tracks, **arguments, progress=progress.start_step(0.25))
        log_continuity(parameters, log, layer.tracks)
        for parameter_id, value, format_value in (
            ("INTERVAL", result.interval_s, format_duration),
            ("TOLERANCE", result.tolerance_m, format_distance),
            ("NOISE", result.noise_m, format_distance),
        ):
            if value is not None:
                log.info_derived_parameters(
                    **{parameter_id: format_per_object_value(value, format_value)}
                )
        if result.n_skipped_gaps:
            message = tr(
                "{count:,} {count:gap was|gaps were} not filled with points, because the position "
                "in {count:it|them} is too uncertain."
            )
            log.info(message.format(count=result.n_skipped_gaps))
        if result.is_noiseless:
            log.warn_with_labels(
                tr(
                    "Smoothing left most tracks unchanged, because their estimated position noise "
                    "is zero. To smooth them anyway, set NOISE."
                )
            )
        text = tr(
            "Resampled {fixes:,} input {fixes:fix|fixes} to {count:,} output {count:point|points}."
        )
        log.info(text.format(fixes=layer.tracks.n_fixes, count=result.continuous_tracks.n_fixes))
        outputs.results["NUM_POINTS"] = result.continuous_tracks.n_fixes
        outputs.write_layer(
            "OUTPUT",
            layer.create_layer_factory(result.table),
            partial(apply_resampled_points_style, interval_s=result.interval_s or 0),
        )
