"""The tool "Predict encounters"."""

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
from ...reports.early_warning import build_encounter_prediction_report, get_analysis_notice
from ...styles.early_warning import apply_event_paths_style, apply_predicted_encounters_style
from ...text import format_distance, format_duration, tr
from ..common import early_warning, saved_models
from ..common.route import create_route_method_parameter, create_route_parameters, fit_route_model


class PredictEncountersTool(Tool):
    """Predicts which pairs of objects come close to each other within the forecast horizon."""

    tool_id = "predictencounters"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Predict encounters"),
            ToolGroup.PREDICT,
            tr(
                "Predicts which pairs of objects will come within a distance of each other, with "
                "the probability, time and place."
            ),
            tr(
                "The tool compares the possible routes of all objects, which it learns from the "
                "training data as 'Predict route' does. It therefore foresees encounters behind a "
                "bend, which straight lines miss. Stationary objects are included. Pairs that are "
                "already within the distance are not listed.\n\n"
                "The probabilities are calibrated on past encounters in the training data. If the "
                "learned routes predicted those no better than straight lines, the tool relies on "
                "the straight lines.\n\n"
                "For comparison, 'cpa_m' and 'tcpa_s' are the distance and the time to the closest "
                "point of approach if both objects keep their speed and course. To measure the "
                "accuracy of both on your data, run 'Evaluate route prediction'."
            )
            + "\n\n"
            + get_analysis_notice(),
            tr("early warning,CPA,TCPA,collision,conflict,near miss,proximity,forecast"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            label=tr("Training data"), optional=True
        )
        yield from input_layers.create_prediction_input_parameters(
            supports_lines=True,
            time_tooltip=tr(
                "The time from which predictions start. Later fixes are ignored. A time without an "
                "offset is read in the time zone of the input. If not set, it is the time of the "
                "latest fix."
            ),
        )
        yield early_warning.create_encounter_distance_parameter(
            tr(
                "Two objects have an encounter if they come within this distance, in metres. If "
                "not set, it is the distance that was saved with the model, or else it is derived "
                "from the training data, as in 'Find encounters'."
            )
        )
        yield early_warning.create_min_probability_parameter()
        yield from create_route_parameters()
        yield saved_models.create_input_model_parameter()
        yield from builders.mark_as_advanced(
            create_route_method_parameter(),
            early_warning.create_vertical_distance_parameter(),
            shared.create_z_field_parameter(),
            shared.create_keep_fields_parameter(),
        )
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Predicted encounters"),
            tr("One point for each pair of objects, where they are expected to be closest."),
            builders.POINT_LAYER_TYPE,
            optional=False,
        )
        yield builders.create_sink_parameter(
            "PATHS",
            tr("Paths to the encounters"),
            tr("For both objects of each pair, the most probable path to their encounter."),
            builders.LINE_LAYER_TYPE,
            m_values=builders.M_VALUES_FROM_TIME,
        )
        yield builders.create_report_parameter(
            tr("An HTML file that lists the predicted encounters, most probable first.")
        )
        yield saved_models.create_saved_model_parameter()
        yield builders.create_number_output("NUM_ENCOUNTERS", tr("Number of predicted encounters"))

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
        model_inputs, as_of = fit_route_model(parameters, inputs, progress, log, progress_end=0.6)
        arguments = parameters.read_arguments(
            max_distance="MAX_DISTANCE",
            min_probability="MIN_PROBABILITY",
            vertical_distance="VERTICAL_DISTANCE",
        )
        model = model_inputs.model
        prediction = model.predict_encounters(
            model_inputs.current_tracks, as_of=as_of, **arguments, progress=progress.start_step(0.9)
        )

        horizon_s = model.settings.horizon
        output_schema = model_inputs.output_schema
        report = build_encounter_prediction_report(
            prediction, horizon_s, output_schema.object_names or {}
        )
        log.info_derived_parameters(
            HORIZON=format_duration(horizon_s),
            MAX_DISTANCE=format_distance(prediction.max_distance),
        )
        log.info(report.summary)
        early_warning.log_omitted_tracks(log, prediction, model_inputs)
        outputs.results["NUM_ENCOUNTERS"] = len(prediction.encounters)
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(prediction.encounters),
            apply_predicted_encounters_style,
            progress_end=0.94,
        )
        outputs.write_layer(
            "PATHS",
            output_schema.create_layer_factory(prediction.paths),
            apply_event_paths_style,
            progress_end=0.98,
        )
        outputs.write_report("REPORT", lambda: report)
        saved_models.save_model(parameters, inputs, outputs, log, model_inputs)
