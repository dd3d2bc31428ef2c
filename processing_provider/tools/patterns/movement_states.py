"""The Processing tool 'Movement states'.

A label is the state that the user has assigned to a fix. A segment is a part of a track in one state.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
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
    LINE_LAYER_TYPE,
    M_VALUES_FROM_INPUT,
    M_VALUES_FROM_TIME,
    POINT_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_field_parameter,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_keep_fields_parameter, create_local_time_zone_parameter
from ...reports.states import build_states_report, describe_evaluation, describe_time_budget
from ...styles.states import apply_states_style, list_state_categories
from ...text import format_duration, tr
from ..common.saved_models import (
    create_input_model_parameter,
    create_saved_model_parameter,
    read_model_inputs,
    save_model,
)


class MovementStatesTool(Tool):
    """Assigns a movement state to each fix, with or without labeled examples."""

    tool_id = "movementstates"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Movement states"),
            ToolGroup.PATTERNS,
            tr(
                "Finds what each object was doing at each fix, such as resting, foraging, fishing "
                "or travelling, and totals the time in each state by day."
            ),
            tr(
                "Without a label field, a hidden Markov model of step length and turning angle "
                "finds the states, and they are named by their speed. Such states describe "
                "movement only: a slow state is not necessarily fishing or foraging.\n\n"
                "With a label field, the tool learns your own states from the rows that have a "
                "label, and labels the other rows. It uses the speed and straightness before and "
                "after each fix, and the time of day. Label whole periods of several objects, "
                "with examples of every state. The report gives the accuracy on objects that "
                "were held out of the training.\n\n"
                "Time in a gap belongs to no state, unless the object evidently stayed where it "
                "was or travelled on."
            ),
            tr("behaviour,activity,HMM,hidden Markov,fishing,foraging,travel mode,time budget"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(
            supports_lines=False, has_trip_field=False, label=tr("Training data"), optional=True
        )
        yield create_setting_parameter(
            "N_STATES",
            tm.StateSettings.setting("n_states"),
            tr("Number of states"),
            tr("The number of states to find, from 2 to 6. It is not used with a label field."),
        )
        yield create_field_parameter(
            "LABEL_FIELD",
            tr("Label field"),
            tr(
                "The field with the known state of some fixes, and NULL for the others. It must "
                "have 2 to 20 distinct values. If not set, states are found without labels."
            ),
        )
        yield create_source_parameter(
            "CURRENT",
            tr("Current tracks"),
            tr(
                "Points to assign states to, without training on them. The layer must have the "
                "same id and time fields as the training data. If not set, states are assigned to "
                "the training data."
            ),
            POINT_LAYER_TYPE,
            optional=True,
        )
        yield create_local_time_zone_parameter()
        yield create_input_model_parameter()
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_setting_parameter(
                "INTERVAL",
                tm.StateSettings.setting("interval"),
                tr("Minimum time between kept fixes"),
                tr(
                    "More frequent fixes are thinned to this interval, in minutes, before step "
                    "lengths and turning angles are measured. A longer interval finds "
                    "longer-lasting states. If not set, it is half the time-weighted median time "
                    "between fixes, or longer if position noise would dominate the steps. It is "
                    "not used with a label field."
                ),
            ),
            create_setting_parameter(
                "MAX_GAP",
                tm.StateSettings.setting("max_gap"),
                tr("Maximum gap"),
                tr(
                    "A longer time between two fixes, in minutes, belongs to no state. If not set, "
                    "a gap has a state if the object evidently stayed where it was or travelled on."
                ),
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Points with states"),
            tr(
                "The fixes with the input's fields, plus state and state_probability. A fix that "
                "has a label keeps it."
            ),
            POINT_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_INPUT,
        )
        yield create_sink_parameter(
            "SEGMENTS",
            tr("Track segments by state"),
            tr("One line for each period that an object spent in one state."),
            LINE_LAYER_TYPE,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_sink_parameter(
            "BUDGET",
            tr("Daily time budget"),
            tr(
                "One row for each object, day and state, with its time and distance. A row whose "
                "state is NULL holds the time that belongs to no state."
            ),
            TABLE_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr(
                "An HTML page with the time in each state and a timeline. With labels, it also "
                "has the accuracy on held-out objects and a confusion matrix."
            )
        )
        yield create_saved_model_parameter()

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
        settings = parameters.read_arguments(
            n_states="N_STATES", interval="INTERVAL", max_gap="MAX_GAP"
        )
        time_zone = parameters.read_time_zone()
        model_inputs = read_model_inputs(
            parameters,
            inputs,
            log,
            (tm.StateModel,),
            lambda: tm.StateModel(**settings),
            analysis_topic="",
            label_field=parameters.read_string("LABEL_FIELD"),
            needs_source_features=True,
        )
        model = model_inputs.model
        training_layer = model_inputs.training_layer
        if training_layer:
            model.update(
                training_layer.tracks, progress.start_step(0.35), labels=training_layer.tasks
            )
        layer = model_inputs.current_layer or training_layer
        prediction = model.predict(
            layer.tracks if layer else None,
            labels=layer.tasks if layer else None,
            zone_name=time_zone,
            progress=progress.start_step(0.45),
        )
        categories = list_state_categories(prediction.states, model.n_labeled_fixes > 0)
        _log_model(log, model)
        log.info(describe_time_budget(prediction, categories))
        evaluation = None
        if model.n_labeled_fixes and model.estimator and outputs.is_requested("REPORT"):
            evaluation = model.evaluate(progress.start_step(0.7))
            log.info(describe_evaluation(evaluation))

        output_schema = model_inputs.output_schema
        if layer:
            # All rows derive from this layer, so they take its CRS and the fields of their own fixes.
            output_schema = layer.output_schema.with_object_names(output_schema.object_names or {})
            create_points = replace(layer, output_schema=output_schema).create_point_copy_factory(
                prediction.table, "state", "state_probability"
            )
        else:
            create_points = output_schema.create_layer_factory(prediction.table)
        style = partial(apply_states_style, categories)
        outputs.write_layer("OUTPUT", create_points, style, 0.88)
        outputs.write_layer(
            "SEGMENTS", output_schema.create_layer_factory(prediction.segments), style, 0.94
        )
        if outputs.is_requested("BUDGET"):
            outputs.write_layer(
                "BUDGET", output_schema.create_layer_factory(prediction.budget), progress_end=0.96
            )
        object_names = output_schema.object_names or {}
        outputs.write_report(
            "REPORT",
            lambda: build_states_report(model, prediction, evaluation, categories, object_names),
        )
        save_model(parameters, inputs, outputs, log, model_inputs)


def _log_model(log: ToolLog, model: tm.StateModel) -> None:
    """Log what `model` learned from, and warn about the settings that it does not use."""
    estimator = model.estimator
    if estimator is None:
        log.warn(tr("The training data has no movement to learn from, so no fix has a state."))
    elif model.n_labeled_fixes:
        message = tr("The states were learned from {count:,} labelled {count:fix|fixes}.")
        log.info(message.format(count=model.n_labeled_fixes))
        if model.settings.interval or model.settings.n_states != tm.StateSettings.n_states:
            log.warn_with_labels(tr("N_STATES and INTERVAL have no effect on a model with labels."))
    else:
        log.info_derived_parameters(INTERVAL=format_duration(estimator.interval_s))
        if model.has_few_steps:
            log.warn_with_labels(
                tr(
                    "The training data has too few steps for this number of states, so the states "
                    "and their probabilities are unreliable. Add data, or reduce N_STATES."
                )
            )
