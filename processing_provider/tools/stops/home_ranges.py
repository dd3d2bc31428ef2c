"""The Processing tool 'Home ranges'."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    POLYGON_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_field_parameter,
    create_raster_parameter,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    create_string_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_keep_fields_parameter, create_max_gap_parameter
from ...reports.home_ranges import (
    build_home_range_report,
    describe_omissions,
    format_subject_labels,
)
from ...styles.home_ranges import apply_distribution_style, apply_home_ranges_style
from ...text import tr
from ...writers.distribution_raster import MAX_SUBJECT_BANDS, write_distribution_raster
from ..common.trips import log_continuity


class HomeRangesTool(Tool):
    """Estimate each object's home ranges and the overlap between objects."""

    tool_id = "homeranges"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Home ranges"),
            ToolGroup.STOPS,
            tr(
                "Estimates the area in which each object spends its time (its home range), and "
                "measures the overlap between the ranges of different objects."
            ),
            tr(
                "The default method, 'autocorrelated kernel' (AKDE, Fleming et al. 2015), estimates "
                "where an animal lives in the long term, with a confidence interval. It fits a "
                "movement model that allows for autocorrelation, irregular sampling and location "
                "error. An object that is not range-resident gets no range. Check each object's "
                "variogram in the report.\n\n"
                "'Brownian bridge' (Horne et al. 2007) estimates where the object was during "
                "the recorded period, also if it is not resident. 'kernel' (conventional kernel "
                "density estimation) underestimates the range of an autocorrelated track. "
                "'convex polygon' is the minimum convex polygon around the fixes nearest to the "
                "object's centre, including any unused area between them.\n\n"
                "A migrant gets its separate seasonal ranges as one feature. Migrations, distant "
                "excursions and a final stationary period, as after a death, are left out and "
                "named in the log."
            ),
            tr("utilization distribution,AKDE,BBMM,KDE,MCP,territory,core area,wildlife"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(has_trip_field=False)
        yield create_setting_parameter(
            "METHOD",
            algorithms.RangeSettings.setting("method"),
            tr("Method"),
            tr(
                "The home range estimator. Only 'autocorrelated kernel' gives confidence intervals. "
                "For the area that a travelling object used, choose 'Brownian bridge'."
            ),
        )
        yield create_string_parameter(
            "LEVELS",
            tr("Home range levels (fractions of time)"),
            tr(
                "The fractions of an object's time that its ranges contain, separated by "
                "commas, such as 0.5, 0.95. Percentages, such as 50, 95, are also accepted. "
                "One range is estimated for each level."
            ),
            ", ".join(map(str, algorithms.RangeSettings().levels)),
        )
        yield create_field_parameter(
            "GROUP_FIELD",
            tr("Grouping field (one range per value)"),
            tr(
                "A field such as the season or the year. Each object gets separate ranges for each "
                "of its values, including NULL. If not set, each object has one range for each level."
            ),
        )
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_setting_parameter(
                "LOCATION_ERROR",
                algorithms.RangeSettings.setting("location_error"),
                tr("Location error"),
                tr(
                    "The standard deviation of the position error of every fix along one axis, in "
                    "metres. If not set, it is taken from the position error field, or else "
                    "estimated for each object."
                ),
            ),
            create_setting_parameter(
                "MOTION_VARIANCE",
                algorithms.RangeSettings.setting("motion_variance"),
                tr("Brownian bridge: motion variance"),
                tr(
                    "The Brownian motion variance, in square metres per second. A higher value "
                    "widens the range between fixes. If not set, it is the maximum likelihood "
                    "estimate for each object."
                ),
            ),
            create_setting_parameter(
                "BANDWIDTH",
                algorithms.RangeSettings.setting("bandwidth"),
                tr("Bandwidth (method 'kernel')"),
                tr(
                    "The standard deviation of the kernel, in metres. A higher value gives a "
                    "smoother, larger range. If not set, it is each object's reference bandwidth, "
                    "which is derived from the spread of its fixes."
                ),
            ),
            create_max_gap_parameter(),
            create_setting_parameter(
                "USE_ALL_FIXES",
                algorithms.RangeSettings.setting("use_all_fixes"),
                tr("Keep migrations, excursions and a final stationary period"),
                tr(
                    "If checked, one range is estimated from all fixes of an object. Use it to map "
                    "a migration corridor, or if the record ends in a den or on a nest."
                ),
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Home ranges"),
            tr("One polygon feature for each object and level."),
            POLYGON_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "OVERLAP",
            tr("Overlap between pairs of home ranges (table)"),
            tr(
                "One row for each pair of objects and each level at which their ranges overlap, with "
                "the shared area and the Bhattacharyya coefficient of their distributions."
            ),
            TABLE_LAYER_TYPE,
            create_by_default=False,
        )
        yield create_raster_parameter(
            "DISTRIBUTION",
            tr("Utilization distribution (raster)"),
            tr(
                "A GeoTIFF with the probability that an object is in each pixel. Band 1 is the mean "
                "of all objects, and each further band is one object. If you add the file to a map "
                "yourself, choose the render type 'Singleband pseudocolor' and a band. The method "
                "'convex polygon' has no distribution."
            ),
        )
        yield create_report_parameter(
            tr("The areas with their confidence intervals, and each object's variogram and model.")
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
        settings = algorithms.RangeSettings(
            levels=", ".join(parameters.read_label_list("LEVELS")),
            **parameters.read_arguments(
                method="METHOD",
                location_error="LOCATION_ERROR",
                motion_variance="MOTION_VARIANCE",
                bandwidth="BANDWIDTH",
                max_gap="MAX_GAP",
                use_all_fixes="USE_ALL_FIXES",
            ),
        )
        if settings.method == "convex polygon" and outputs.is_requested("DISTRIBUTION"):
            raise algorithms.TrackMinerError(
                "A convex polygon has no utilization distribution. Choose another METHOD, or skip "
                "the output DISTRIBUTION."
            )
        if settings.bandwidth and settings.method != "kernel":
            log.warn_with_labels(
                tr("BANDWIDTH is ignored, because it applies only if METHOD is 'kernel'.")
            )
        if settings.motion_variance is not None and settings.method != "Brownian bridge":
            log.warn_with_labels(
                tr(
                    "MOTION_VARIANCE is ignored, because it applies only if METHOD is 'Brownian bridge'."
                )
            )
        track_input = inputs.read_track_input(
            progress_end=0.15, task_field=parameters.read_string("GROUP_FIELD")
        )
        ranges = algorithms.home_ranges(
            track_input.tracks, settings, progress.start_step(0.7), groups=track_input.tasks
        )
        log_continuity(parameters, log, track_input.tracks)
        table = ranges.table
        n_ranges = ranges.has_range.sum()
        log.info(tr("Estimated {count:,} home {count:range|ranges}.").format(count=n_ranges))
        for sentence in describe_omissions(ranges, table):
            log.warn(sentence)
        outputs.write_layer(
            "OUTPUT", track_input.create_layer_factory(table), apply_home_ranges_style, 0.75
        )
        if outputs.is_requested("OVERLAP"):
            overlap_table = ranges.overlap(progress.start_step(0.83))
            outputs.write_layer(
                "OVERLAP", track_input.create_layer_factory(overlap_table), None, 0.85
            )
        if outputs.is_requested("DISTRIBUTION") and n_ranges > MAX_SUBJECT_BANDS:
            message = tr(
                "DISTRIBUTION has only one band, the mean of all home ranges, because there are "
                "more than {count} ranges."
            )
            log.warn_with_labels(message.format(count=MAX_SUBJECT_BANDS))
        outputs.write_file(
            "DISTRIBUTION",
            lambda path: write_distribution_raster(
                path,
                ranges,
                format_subject_labels(ranges),
                track_input.output_schema,
                progress.start_step(0.97),
            ),
            apply_distribution_style,
        )
        outputs.write_report("REPORT", lambda: build_home_range_report(ranges, table))
