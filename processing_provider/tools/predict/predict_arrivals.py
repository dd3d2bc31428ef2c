"""The tool "Predict arrivals"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters import builders, input_layers, shared
from ...reports.early_warning import build_arrival_prediction_report, get_analysis_notice
from ...styles.early_warning import apply_event_paths_style, apply_predicted_arrivals_style
from ...text import format_duration, tr
from ..common import early_warning, saved_models
from ..common.route import create_route_method_parameter, create_route_parameters, fit_route_model


class PredictArrivalsTool(Tool):
    """Predicts which objects enter each of the user's zones within the forecast horizon."""

    tool_id = "predictarrivals"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Predict arrivals"),
            ToolGroup.PREDICT,
            tr(
                "Predicts which objects will enter each of your zones, such as berths, depots or "
                "restricted areas, with the probability and the estimated time of arrival."
            ),
            tr(
                "The tool intersects the zones with the possible routes of each object, which it "
                "learns from the training data as 'Predict route' does. An object is not listed "
                "for a zone that it is already in. If the forecast horizon is longer than a "
                "typical trip, the tool also uses the model of 'Predict next place'.\n\n"
                "If the object does enter the zone, it is expected to do so between "
                "'eta_earliest' and 'eta_latest' in 80% of cases. The probabilities and these "
                "intervals are calibrated on past arrivals in the same zones. To measure their "
                "accuracy on your data, run 'Evaluate route prediction' with the zones."
            )
            + "\n\n"
            + get_analysis_notice(),
            tr("early warning,ETA,geofence,berth,depot,restricted area,entry,forecast"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            label=tr("Training data"), optional=True
        )
        yield from input_layers.create_zone_input_parameters(optional=False)
        yield from input_layers.create_prediction_input_parameters(supports_lines=True)
        yield early_warning.create_min_probability_parameter()
        yield from create_route_parameters()
        yield saved_models.create_input_model_parameter()
        yield from builders.mark_as_advanced(
            create_route_method_parameter(), shared.create_keep_fields_parameter()
        )
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Predicted arrivals"),
            tr("One point for each object and zone that it may enter, at the object's last fix."),
            builders.POINT_LAYER_TYPE,
            optional=False,
        )
        yield builders.create_sink_parameter(
            "PATHS",
            tr("Paths to the zones"),
            tr("For each predicted arrival, the object's most probable path to the zone."),
            builders.LINE_LAYER_TYPE,
            m_values=builders.M_VALUES_FROM_TIME,
        )
        yield builders.create_sink_parameter(
            "BY_ZONE",
            tr("Expected arrivals by zone"),
            tr("A table with the expected number of objects that enter each zone."),
            builders.TABLE_LAYER_TYPE,
        )
        yield builders.create_report_parameter(
            tr("An HTML file with the expected arrivals in each zone, and their times.")
        )
        yield saved_models.create_saved_model_parameter()
        yield builders.create_number_output("NUM_ARRIVALS", tr("Number of predicted arrivals"))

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
        arguments = parameters.read_arguments(min_probability="MIN_PROBABILITY")
        zone_layer = inputs.read_zone_input(progress_end=0.02)
        model_inputs, as_of = fit_route_model(parameters, inputs, progress, log, progress_end=0.6)
        model = model_inputs.model
        prediction = model.predict_arrivals(
            model_inputs.current_tracks,
            zone_layer.zones,
            as_of=as_of,
            **arguments,
            progress=progress.start_step(0.9),
        )

        horizon_s = model.settings.horizon
        output_schema = model_inputs.output_schema.with_label_fields(place=zone_layer.name_field)
        report = build_arrival_prediction_report(
            prediction, horizon_s, output_schema.object_names or {}
        )
        log.info_derived_parameters(HORIZON=format_duration(horizon_s))
        log.info(report.summary)
        for warning in report.warnings:
            log.warn(warning)
        early_warning.log_omitted_tracks(log, prediction, model_inputs)
        outputs.results["NUM_ARRIVALS"] = len(prediction.arrivals)
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(prediction.arrivals),
            apply_predicted_arrivals_style,
            progress_end=0.94,
        )
        outputs.write_layer(
            "PATHS",
            output_schema.create_layer_factory(prediction.paths),
            apply_event_paths_style,
            progress_end=0.97,
        )
        outputs.write_layer(
            "BY_ZONE", output_schema.create_layer_factory(prediction.by_zone), progress_end=0.98
        )
        outputs.write_report("REPORT", lambda: report)
        saved_models.save_model(parameters, inputs, outputs, log, model_inputs)
