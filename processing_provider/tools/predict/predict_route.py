"""The tool "Predict route"."""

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
from ...parameters import builders, input_layers, shared
from ...styles.routes import (
    apply_predicted_cells_style,
    apply_predicted_positions_style,
    apply_predicted_routes_style,
)
from ...text import tr
from ..common import saved_models
from ..common.route import (
    create_route_method_parameter,
    create_route_parameters,
    fit_route_model,
    log_route_settings,
)


class PredictRouteTool(Tool):
    """Predicts the route of each trip in progress, and its position at the forecast horizon."""

    tool_id = "predictroute"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Predict route"),
            ToolGroup.PREDICT,
            tr(
                "Predicts the route that each moving object will take, and its position after a "
                "given time."
            ),
            tr(
                "The method 'auto' searches the training data for situations with a similar "
                "position and movement. It combines the routes that followed them with a "
                "straight-line extrapolation, using weights learned from the training data. Each "
                "predicted position has an error radius that is expected to contain the true "
                "position in 80% of cases. The field 'basis' shows whether a prediction is based "
                "on past trips or only on the object's current motion.\n\n"
                "'ps-tree' is the prefix-shared tree method of Lai et al. (2013). It needs the "
                "whole trip so far to match the start of a past trip, and otherwise extrapolates "
                "a straight line. 'straight' always extrapolates the velocity of the last "
                "minute.\n\n"
                "Save the model to avoid training again: a later run can load it, add new fixes "
                "and predict quickly. To measure the accuracy of each method on your data, run "
                "'Evaluate route prediction'."
            ),
            tr("forecast,future,position,ETA,H3,PS-Tree"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            label=tr("Training data"), optional=True
        )
        yield from input_layers.create_prediction_input_parameters(supports_lines=True)
        yield from builders.mark_as_advanced(create_route_method_parameter())
        yield from create_route_parameters()
        yield saved_models.create_input_model_parameter()
        yield from builders.mark_as_advanced(shared.create_keep_fields_parameter())
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Predicted routes"),
            tr("Lines along the most likely routes of each current track, ranked by probability."),
            builders.LINE_LAYER_TYPE,
            optional=False,
            m_values=builders.M_VALUES_FROM_TIME,
        )
        yield builders.create_sink_parameter(
            "CELLS",
            tr("Predicted hexagons"),
            tr(
                "The H3 hexagons that each current track may cross, with the probability and the "
                "expected time. This output needs the Python package h3."
            ),
            builders.POLYGON_LAYER_TYPE,
            create_by_default=False,
        )
        yield builders.create_sink_parameter(
            "POSITIONS",
            tr("Predicted positions"),
            tr(
                "One point for each current track, at its predicted position at the forecast "
                "horizon, with the error radius in metres."
            ),
            builders.POINT_LAYER_TYPE,
        )
        yield saved_models.create_saved_model_parameter()
        yield builders.create_number_output(
            "NUM_PREDICTED", tr("Number of tracks with a prediction")
        )

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("h3", "scipy") if parameters.is_set("CELLS") else ("scipy",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        model_inputs, as_of = fit_route_model(parameters, inputs, progress, log, progress_end=0.8)
        model = model_inputs.model
        prediction = model.predict(
            model_inputs.current_tracks, as_of=as_of, progress=progress.start_step(0.9)
        )

        has_h3_cells = parameters.is_set("CELLS") or model.predictor_class.requires_hexagons
        log_route_settings(log, prediction, has_h3_cells=has_h3_cells)
        outputs.results["NUM_PREDICTED"] = len(prediction.current_tracks)
        _log_prediction_count(log, prediction)
        saved_models.log_stale_tracks(log, prediction.n_stale)
        message = tr(
            "{count:,} other {count:object has|objects have} no prediction, because "
            "{count:it is|they are} stationary or {count:its|their} last fix is too long before "
            "the prediction time."
        )
        saved_models.log_objects_without_prediction(
            log, model_inputs, len(prediction.current_tracks.unique_object_ids), message
        )

        output_schema = model_inputs.output_schema
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(prediction.routes),
            apply_predicted_routes_style,
            progress_end=0.93,
        )
        if parameters.is_set("CELLS"):
            outputs.write_layer(
                "CELLS",
                output_schema.create_layer_factory(prediction.cells),
                apply_predicted_cells_style,
                progress_end=0.97,
            )
        outputs.write_layer(
            "POSITIONS",
            output_schema.create_layer_factory(prediction.positions),
            apply_predicted_positions_style,
            progress_end=0.98,
        )
        saved_models.save_model(parameters, inputs, outputs, log, model_inputs)


def _log_prediction_count(log: ToolLog, prediction: algorithms.RoutePrediction) -> None:
    """Log the number of tracks in `prediction`, or the remedy if there are none."""
    if track_count := len(prediction.current_tracks):
        message = tr(
            "Predicted routes for {count:,} {count:track|tracks}, {informed:,} of them from "
            "similar trips in the training data."
        )
        log.info(
            message.format(count=track_count, informed=prediction.forecast.is_from_history.sum())
        )
    else:
        message = tr(
            "No trip is in progress at the prediction time. Set {time_parameter} to a time when "
            "objects were moving, or choose a layer for {tracks_parameter}."
        )
        log.info(
            message.format(
                time_parameter=log.format_parameter_label("AS_OF"),
                tracks_parameter=log.format_parameter_label("CURRENT"),
            )
        )
