"""The Processing tool 'Find encounters'."""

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
    LINE_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_number_output,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_height_parameters, create_max_gap_parameter
from ...reports.encounters import (
    build_encounter_report,
    describe_uncertain_time,
    describe_unsynchronized_time,
)
from ...styles.encounters import apply_encounters_style, apply_groups_style
from ...text import format_distance, tr
from ..common.trips import log_continuity

_MAX_UNSYNCHRONIZED_FRACTION = 0.1
"""The tool warns if more of the tracked time is omitted because fixes are not simultaneous."""
_MAX_UNCERTAIN_FRACTION = 0.5
"""The tool warns if more of the tracked time is omitted because positions are not known."""


class FindEncountersTool(Tool):
    """Finds encounters between objects, with statistics for each pair and groups of objects."""

    tool_id = "findencounters"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Find encounters"),
            ToolGroup.COMPANIONS,
            tr(
                "Finds the periods in which two objects were close together (encounters), the "
                "pairs that meet more than expected by chance, and the groups that stay "
                "together."
            ),
            tr(
                "Positions are interpolated, so an encounter between two fixes is also found, "
                "unless the interpolated positions are more uncertain than the encounter "
                "distance. An object that stayed where it was during a gap counts as present. "
                "If fixes are five minutes or more apart and the positions between them are too "
                "uncertain, the distance at nearly simultaneous fixes is used, and each fix "
                "stands for its interval. The field 'basis' says which method was used, and the "
                "log says how much time could not be searched.\n\n"
                "The field 'kind' is 'together' if the objects travel together; "
                "'alongside' if they are stationary at a site that other objects also use, "
                "such as an anchorage; 'meeting' if they are stationary elsewhere, or remain "
                "close for the duration of a stay; and otherwise 'passing'.\n\n"
                "For each pair, expected_s is the time together that is expected by chance, in "
                "seconds, and a small p_value means that the observed time is unlikely to be "
                "chance. Both come from permutation tests, which shift one object's track to "
                "other days and replace it with other objects' tracks. Two ferries on the same "
                "timetable, or any two animals of a herd, are therefore not significant, but a "
                "tug and its barge are. Saved as CSV, the pairs are an edge list for Gephi, "
                "igraph or NetworkX.\n\n"
                "A group is three or more objects that remain connected, directly or through "
                "each other, by simultaneous encounters. It ends when a member leaves or a new "
                "member joins."
            ),
            tr("meeting,rendezvous,proximity,closest approach,CPA,convoy,herd"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield create_setting_parameter(
            "MAX_DISTANCE",
            tm.Arguments.setting("distance"),
            tr("Encounter distance"),
            tr(
                "Two objects are in an encounter while they are within this distance, in "
                "metres. If not set, it is the derived stay radius, and at least 50 m. For "
                "objects that always keep much closer, such as a herd, that default is reduced "
                "to about three times the typical distance between nearest neighbours."
            ),
        )
        yield create_setting_parameter(
            "MIN_DURATION",
            tm.Arguments.setting("min_duration"),
            tr("Minimum encounter duration"),
            tr(
                "Encounters and groups that are shorter than this duration, in minutes, are "
                "omitted. If not set, all encounters are kept, and a group must last for the "
                "derived minimum stay duration."
            ),
        )
        yield from create_height_parameters()
        yield from mark_as_advanced(create_max_gap_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Encounters"),
            tr("One line for each encounter, which follows the midpoint between the two objects."),
            LINE_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "PAIRS",
            tr("Pairs"),
            tr(
                "One row for each pair of objects that had an encounter. Significant pairs "
                "come first, ordered by how far their time together exceeds the time expected "
                "by chance."
            ),
            TABLE_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "GROUPS",
            tr("Groups"),
            tr(
                "One line for each group of three or more objects, which follows the centroid "
                "of its members."
            ),
            LINE_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr("An HTML report that shows when the highest-ranked pairs were together.")
        )
        yield create_number_output("NUM_ENCOUNTERS", tr("Number of encounters"))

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
        layer = inputs.read_track_input(analysis_topic="companions", progress_end=0.2)
        tracks = layer.tracks
        arguments = parameters.read_arguments(
            distance="MAX_DISTANCE", min_duration="MIN_DURATION", use_z="USE_Z"
        )
        continuity = tm.Continuity.derive(tracks, **parameters.read_arguments(max_gap="MAX_GAP"))
        encounters = tm.find_encounters(
            tracks, continuity=continuity, **arguments, progress=progress.start_step(0.45)
        )
        log.info_derived_parameters(MAX_DISTANCE=format_distance(encounters.distance_m))
        log_continuity(parameters, log, tracks)
        if not parameters.read_boolean("USE_Z") and encounters.has_significant_height_spread:
            log.warn_with_labels(
                tr(
                    "Heights are ignored, although they vary by more than the encounter distance. "
                    "To measure distances in 3-D, turn on USE_Z."
                )
            )
        text = tr(
            "Found {count:,} {count:encounter|encounters}, including {moving:,} in which "
            "the objects travelled together."
        )
        log.info(text.format(count=len(encounters), moving=encounters.moving.sum()))
        _log_coverage(encounters, log)
        outputs.results["NUM_ENCOUNTERS"] = len(encounters)
        outputs.write_layer(
            "OUTPUT", layer.create_layer_factory(encounters.table), apply_encounters_style, 0.55
        )
        if parameters.is_set("PAIRS") or parameters.is_set("REPORT"):
            pairs = tm.pair_totals(encounters, progress.start_step(0.85))
            outputs.write_layer("PAIRS", layer.create_layer_factory(pairs.table), progress_end=0.88)
            outputs.write_report(
                "REPORT", lambda: build_encounter_report(encounters, pairs, tracks.names)
            )
        if parameters.is_set("GROUPS"):
            groups = tm.find_groups(
                tracks,
                encounters,
                **parameters.read_arguments(min_duration="MIN_DURATION"),
                progress=progress.start_step(0.98),
            )
            log.info(tr("Found {count:,} {count:group|groups}.").format(count=len(groups)))
            outputs.write_layer(
                "GROUPS", layer.create_layer_factory(groups.table), apply_groups_style
            )


def _log_coverage(encounters: tm.Encounters, log: ToolLog) -> None:
    """Log the tracked time that the search omitted, as a warning if it is a large fraction."""
    coverage = encounters.coverage
    for omitted_s, describe_time, max_fraction in (
        (coverage.uncertain_s, describe_uncertain_time, _MAX_UNCERTAIN_FRACTION),
        (coverage.unsynchronized_s, describe_unsynchronized_time, _MAX_UNSYNCHRONIZED_FRACTION),
    ):
        if omitted_s.any():
            is_large = omitted_s.sum() > max_fraction * coverage.tracked_s.sum()
            (log.warn if is_large else log.info)(describe_time(coverage))
