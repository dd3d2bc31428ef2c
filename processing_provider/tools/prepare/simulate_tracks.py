"""The Processing tool 'Simulate tracks'."""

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
from ...parameters.builders import POINT_LAYER_TYPE, create_setting_parameter, create_sink_parameter
from ...schema.crs_adapter import CrsAdapter
from ...schema.output_schema import OutputSchema
from ...styles.tracks import apply_simulated_points_style
from ...text import tr


class SimulateTracksTool(Tool):
    """Generates synthetic tracks with ground-truth labels."""

    tool_id = "simulatetracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Simulate tracks"),
            ToolGroup.PREPARE,
            tr(
                "Generates synthetic tracks with ground-truth labels, for trying out the tools "
                "and for reproducing published experiments."
            ),
            tr(
                "The scenario 'behaviours' has ten classes of tracks, which differ in speed or "
                "direction along five paths (Jiang et al. 2021). The field 'label' is the "
                "class, or -1 for an anomalous track that follows none of the paths.\n\n"
                "'walks' has random walks that start at the edge of a square (Lai et al. "
                "2013). The label is the side on which the walk starts.\n\n"
                "'fleet' has vessels that follow daily routes between zones for a week, some "
                "in pairs or convoys. Vessels that travel together have the same label, and "
                "the others have -1.\n\n"
                "'stays' has three days of phones, vans, ships and animals, with GPS drift, "
                "gaps and outliers. Each fix records the true stay that it belongs to, if any."
            ),
            tr("random,synthetic,sample,test data"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield create_setting_parameter(
            "SCENARIO",
            tm.Arguments.setting("scenario"),
            tr("Scenario"),
            tr(
                "The type of tracks to generate: ten classes of movement ('behaviours'), "
                "random walks ('walks'), vessels on daily routes ('fleet'), or objects with "
                "known stays ('stays')."
            ),
        )
        yield create_setting_parameter(
            "COUNT",
            tm.Arguments.setting("n_tracks"),
            tr("Number of tracks"),
            tr(
                "The number of tracks to generate. If not set, it is 1,500 for the scenario "
                "'behaviours', 1,000 for 'walks', 40 for 'fleet' and 20 for 'stays'."
            ),
        )
        yield create_setting_parameter(
            "SEED",
            tm.Arguments.setting("seed"),
            tr("Random seed"),
            tr(
                "The seed of the random number generator. The same seed, scenario and number "
                "of tracks always produce the same tracks."
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Simulated tracks"),
            tr("One point for each fix, with its object id, its time and the ground-truth label."),
            POINT_LAYER_TYPE,
            optional=False,
        )

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        simulation = tm.simulate(
            **parameters.read_arguments(scenario="SCENARIO", count="COUNT", seed="SEED")
        )
        outputs.write_layer(
            "OUTPUT",
            OutputSchema(CrsAdapter.create_wgs84()).create_layer_factory(simulation.table),
            apply_simulated_points_style,
        )
