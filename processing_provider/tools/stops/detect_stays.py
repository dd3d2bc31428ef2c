"""The Processing tool 'Detect stays'."""

from __future__ import annotations

from collections.abc import Iterator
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
    POLYGON_LAYER_TYPE,
    create_number_output,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_max_gap_parameter,
    create_place_grouping_parameters,
    create_stay_rule_parameters,
)
from ...styles.places import apply_places_style, apply_visits_style
from ...text import tr
from ..common.next_place import log_place_grouping
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.previous_result import (
    STAY_SETTING_IDS,
    PreviousResult,
    UpdateSpec,
    create_update_parameters,
)
from ..common.trips import log_gaps, log_stay_rule, read_stay_rule

_UPDATE_SPEC = UpdateSpec("detectstays", STAY_SETTING_IDS)


class DetectStaysTool(Tool):
    """Detects the stays of each object, and groups them into places."""

    tool_id = "detectstays"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Detect stays"),
            ToolGroup.STOPS,
            tr(
                "Finds the periods in which each object was stationary (stays), and groups "
                "nearby stays into places."
            ),
            tr(
                "A stay is a period in which an object remains within the stay radius for at "
                "least the minimum stay duration. By default, both are derived for each "
                "object. With the stay method 'auto', a stay is not ended by an outlier, by "
                "indoor GPS drift, by a ship swinging at anchor, or by a gap up to the maximum "
                "gap within a stay. The field 'complete' is false if the arrival or the "
                "departure was not observed, because the track starts, ends or has a gap "
                "there. Such a stay may have lasted longer than its recorded duration.\n\n"
                "All objects share the same places. By default, the size of each place adapts "
                "to its stays: a berth is small, an anchorage is large, and adjacent berths "
                "remain separate. Each stay is a visit to a place, so the stays can be the "
                "input of 'Place flows' and 'Frequent sequences'."
            ),
            tr("stop,dwell,stay point,berth,place,visit"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield from create_stay_rule_parameters()
        yield from create_place_grouping_parameters()
        yield from create_place_name_parameters()
        yield from create_update_parameters()
        yield from mark_as_advanced(create_keep_fields_parameter(), create_max_gap_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Stays"),
            tr(
                "One point for each stay, at the centre of its fixes, with its times and its "
                "place id."
            ),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "PLACES",
            tr("Places"),
            tr(
                "One polygon for each place, with its number of visits, its number of objects "
                "and the total duration of its stays."
            ),
            POLYGON_LAYER_TYPE,
        )
        yield create_number_output("NUM_STAYS", tr("Number of stays"))
        yield create_number_output("NUM_PLACES", tr("Number of places"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",) if parameters.read_untranslated_enum("PLACE_METHOD") == "auto" else ()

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
        layer = inputs.read_track_input(progress_end=0.5, analysis_topic="stays")
        update = tm.update_stays(
            previous.state,
            layer.tracks,
            read_stay_rule(parameters),
            **parameters.read_arguments(
                place_size="PLACE_SIZE", place_method="PLACE_METHOD", max_gap="MAX_GAP"
            ),
            progress=progress.start_step(0.8),
        )
        result = update.result
        log_gaps(log, tm.Continuity(**parameters.read_arguments(max_gap="MAX_GAP")), layer.tracks)
        log_stay_rule(log, result.rule)
        log_place_grouping(log, result.grouping)
        text = tr("Found {stays:,} {stays:stay|stays} at {places:,} {places:place|places}.")
        log.info(text.format(stays=len(update.added), places=len(result.places)))
        schema = add_place_names(inputs, log, layer.output_schema, lambda: result.places.locations)
        outputs.results["NUM_STAYS"] = previous.write_update(
            outputs, update, schema, apply_visits_style, 0.95
        )
        outputs.results["NUM_PLACES"] = len(result.places)
        if parameters.is_set("PLACES"):
            stays = previous.read_all_rows(update.added, ["object_id"], ["place_id", "duration_s"])
            place_table = result.places.summarize_visits(
                stays["place_id"], stays["object_id"], stays["duration_s"]
            )
            outputs.results["NUM_PLACES"] = len(place_table)
            outputs.write_layer(
                "PLACES", schema.create_layer_factory(place_table), apply_places_style
            )
