"""The tool "Predict next place"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, override

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters import builders, input_layers, shared
from ...styles.places import apply_next_places_style
from ...text import tr
from ..common import saved_models
from ..common.next_place import (
    create_next_place_parameters,
    create_rebuild_after_parameter,
    has_visit_input,
    log_stay_history,
    read_next_place_arguments,
)
from ..common.place_names import add_place_names, create_place_name_parameters


class PredictNextPlaceTool(Tool):
    """Ranks the places where each object may stay next, from tracks or from a table of visits."""

    tool_id = "predictnextplace"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Predict next place"),
            ToolGroup.PREDICT,
            tr(
                "Ranks the places where each object may stop next, with their probability and "
                "estimated time of arrival."
            ),
            tr(
                "The method 'auto' learns from the training data how to combine the object's past "
                "trips, the trips of all other objects, the time of day and the route travelled "
                "so far. It also gives the probability that the object goes to a new place. For a "
                "stationary object, the departure time is predicted too. Each arrival time has an "
                "interval that is expected to contain the true time in 80% of cases.\n\n"
                "The training data is a point layer, or a table of visits such as port calls. "
                "Save the model to avoid training again: a later run can load it, add new data "
                "and predict quickly.\n\n"
                "'lp-mt' is the movement tendency method of Li et al. (2014), and 'ppm-c' and "
                "'markov' are the baselines in that paper. These three rank only places that the "
                "object itself has visited. The field 'list' is 'predicted' if the object has "
                "previously gone from its last place directly to the listed place, and otherwise "
                "'recommended'. 'lp-mt' outputs the top places of both lists."
            ),
            tr("destination,ETA,arrival,forecast,LP-MT,Markov"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            supports_lines=False, has_trip_field=False, label=tr("Training data"), optional=True
        )
        yield from input_layers.create_optional_visit_input_parameters()
        yield from input_layers.create_prediction_input_parameters(supports_lines=False)
        yield from builders.mark_as_advanced(
            builders.create_setting_parameter(
                "METHOD",
                algorithms.Arguments.setting("place_method"),
                tr("Method"),
                tr(
                    "How places are ranked. 'auto' learns the ranking from the training data. "
                    "'markov' uses the object's last place, 'ppm-c' its last few places, and 'lp-mt' "
                    "its last place and the trip in progress."
                ),
            )
        )
        yield shared.create_top_places_parameter()
        yield from builders.mark_as_advanced(*create_place_name_parameters())
        yield from create_next_place_parameters()
        yield from builders.mark_as_advanced(create_rebuild_after_parameter())
        yield saved_models.create_input_model_parameter()
        yield from builders.mark_as_advanced(shared.create_keep_fields_parameter())
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Next places"),
            tr(
                "Points at the most likely next places of each object, with their rank, "
                "probability and estimated time of arrival."
            ),
            builders.POINT_LAYER_TYPE,
            optional=False,
        )
        yield saved_models.create_saved_model_parameter()
        yield builders.create_number_output(
            "NUM_PREDICTED", tr("Number of objects with a prediction")
        )

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        methods = (
            parameters.read_untranslated_enum("METHOD"),
            parameters.read_untranslated_enum("PLACE_METHOD"),
        )
        return ("scipy",) if "auto" in methods else ()

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        has_visits = has_visit_input(inputs)
        model_arguments = {
            **parameters.read_arguments(method="METHOD"),
            **read_next_place_arguments(parameters),
        }

        def create_model() -> algorithms.NextPlaceModel | algorithms.NextVisitModel:
            if has_visits:
                return algorithms.NextVisitModel(**model_arguments)
            return algorithms.NextPlaceModel(
                **model_arguments, **parameters.read_arguments(rebuild_after="REBUILD_AFTER")
            )

        model_inputs: saved_models.ModelInputs[Any] = saved_models.read_model_inputs(
            parameters,
            inputs,
            log,
            (algorithms.NextPlaceModel, algorithms.NextVisitModel),
            create_model,
            analysis_topic="next places",
        )
        as_of = saved_models.update_model_until_as_of(
            parameters, progress, model_inputs, progress_end=0.8
        )
        prediction = model_inputs.model.predict(
            model_inputs.current_tracks,
            as_of=as_of,
            **parameters.read_arguments(top="TOP"),
            progress=progress.start_step(0.9),
        )

        log_stay_history(log, prediction.stay_history)
        table = prediction.table
        object_states = table["state"][table["rank"] == 1]
        outputs.results["NUM_PREDICTED"] = len(object_states)
        message = tr(
            "Ranked the next places of {moving:,} moving {moving:object|objects} and "
            "{stationary:,} stationary {stationary:object|objects}."
        )
        log.info(
            message.format(
                moving=(object_states == "under way").sum(),
                stationary=(object_states == "at rest").sum(),
            )
        )
        saved_models.log_stale_tracks(log, prediction.n_stale_tracks)
        message = tr(
            "{count:,} other {count:object has|objects have} no prediction, because "
            "{count:its|their} last fix is too long before the prediction time."
        )
        saved_models.log_objects_without_prediction(log, model_inputs, len(object_states), message)

        history = prediction.stay_history
        output_schema = add_place_names(
            inputs,
            log,
            model_inputs.output_schema,
            lambda: algorithms.PlaceLocations.from_place_set(
                history.places, model_inputs.model.history.space, history.place_ids
            ),
        )
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(table),
            apply_next_places_style,
            progress_end=0.95,
        )
        saved_models.save_model(parameters, inputs, outputs, log, model_inputs)
