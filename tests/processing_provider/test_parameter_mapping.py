"""Tests of the mapping between every tool's parameters and the core's arguments.

The core is the QGIS-independent library that the tools call. A parameter, such as STAY_RADIUS,
belongs to a tool's dialog. An argument, such as `radius`, belongs to a function or a settings class
of the core. `PARAMETER_IDS_BY_ARGUMENT` maps arguments to parameters, so that an error message of
the core can show the dialog's label.
"""

import dataclasses
import inspect
import re
from typing import override
from xml.etree import ElementTree

import pytest

from support.fix_files import make_csv_lines, write_csv
from support.layers import get_algorithm, make_memory_layer, make_point_layer, run_tool
from support.scene import SCENARIO_ROWS, prepare_tool_inputs
from support.tracks import REPOSITORY_ROOT
from trackminer import algorithms
from trackminer.algorithms.data.settings import Settings, SettingSpec
from trackminer.processing_provider.framework.input_reader import InputReader
from trackminer.processing_provider.framework.messages import PARAMETER_IDS_BY_ARGUMENT
from trackminer.processing_provider.framework.output_writer import OutputWriter
from trackminer.processing_provider.framework.parameter_values import ParameterValues
from trackminer.processing_provider.tools import TOOLS

TOOL_IDS = [tool.tool_id for tool in TOOLS]
ARGUMENTS_WITHOUT_PARAMETER = {
    "by_path",
    "day_zone",
    "finished",
    "first_day",
    "folder",
    "heading_m",
    "ignore_time",
    "include_encounters",
    "infer_gaps",
    "instants",
    "trim_approach",
    "last_day",
    "needs_geometry",
    "object_ids",
    "other_shares",
    "place_ids",
    "published",
    "ranks_next_cells",
    "results",
    "since",
    "stays",
    "step",
    "watch_start",
    "zone",
}
"""Arguments that no parameter sets, or whose value the tool validates before it calls the core."""
CLASSIFIED_ARGUMENTS = {*PARAMETER_IDS_BY_ARGUMENT, *ARGUMENTS_WITHOUT_PARAMETER}
TRACK_ROWS = [row for row in SCENARIO_ROWS if row[0] in ("007", "07")][::2]
"""Two objects that travel together along the same route on several days."""
SMALL_WORKLOAD_PARAMETERS = {
    "simulatetracks": {"SCENARIO": 1, "COUNT": 2},
    "evaluateroute": {"MAX_CASES": 10},
    "evaluatenextplace": {"MAX_CASES": 10},
}
"""Values that shorten the slowest runs, by tool id."""


@dataclasses.dataclass
class ToolUsage:
    """What the runs of one tool have accessed."""

    tool_id: str
    parameter_ids: set[str] = dataclasses.field(default_factory=set)
    """The parameters whose value, layer or file the tool has read or written."""
    validated_arguments: set[str] = dataclasses.field(default_factory=set)
    """The arguments that the core has validated, and would name in an error if they were invalid."""


def get_declared_parameter_ids(tool_id):
    """Return the ids of the input and output parameters of the tool `tool_id`."""
    return {definition.name() for definition in get_algorithm(tool_id).parameterDefinitions()}


def record_string_arguments(monkeypatch, target_class, method, recorded_strings):
    """Patch `method` of `target_class` to add its string arguments to the set `recorded_strings`."""

    def record_and_call(self, *arguments, **keywords):
        values = (*arguments, *keywords.values())
        recorded_strings.update(value for value in values if isinstance(value, str))
        return method(self, *arguments, **keywords)

    monkeypatch.setattr(target_class, method.__name__, record_and_call)


def record_parameter_access(monkeypatch, parameter_ids):
    """Add each parameter that a tool reads or writes to the set `parameter_ids`.

    Checking only whether a parameter is declared or set does not count as an access.
    """

    class RecordingSources(dict):
        def __getitem__(self, parameter_id):
            parameter_ids.add(parameter_id)
            return super().__getitem__(parameter_id)

        @override
        def get(self, parameter_id):
            parameter_ids.add(parameter_id)
            return super().get(parameter_id)

    initialize_reader = InputReader.__init__

    def initialize_recording_reader(reader, *arguments):
        initialize_reader(reader, *arguments)
        reader.sources = RecordingSources(reader.sources)

    monkeypatch.setattr(InputReader, "__init__", initialize_recording_reader)
    for name, method in inspect.getmembers(ParameterValues, inspect.isfunction):
        if not name.startswith("_") and name not in ("has_parameter", "is_set"):
            record_string_arguments(monkeypatch, ParameterValues, method, parameter_ids)
    for method in (OutputWriter.write_layer, OutputWriter.write_file):
        record_string_arguments(monkeypatch, OutputWriter, method, parameter_ids)


def record_validated_arguments(monkeypatch, argument_names):
    """Add the name of each argument that the core validates to the set `argument_names`."""
    validate_value = SettingSpec.validate_value

    def record_and_validate(spec, name, value):
        argument_names.add(name)
        return validate_value(spec, name, value)

    monkeypatch.setattr(SettingSpec, "validate_value", record_and_validate)


def list_parameter_sets(tool_id, visits, output_directory):
    """Return the values for runs that together reach every branch that reads a parameter.

    `visits` is the output of 'Detect stays' for `TRACK_ROWS`.
    """
    declared_ids = get_declared_parameter_ids(tool_id)
    tracks = make_point_layer(TRACK_ROWS)
    input_layer, common_parameters = prepare_tool_inputs(tool_id, tracks)
    common_parameters |= {
        "layer": input_layer,
        "REPORT": str(output_directory / "report.html"),
        "SAVED_MODEL": str(output_directory / "model.tmm"),
        **SMALL_WORKLOAD_PARAMETERS.get(tool_id, {}),
    }
    zones = make_memory_layer(
        "Polygon", "name:string", [["Polygon((9 49, 11 49, 11 51, 9 51, 9 49))", "zone"]]
    )
    if tool_id == "importtracks":
        write_csv(output_directory / "day.csv", make_csv_lines())
        return [{"DIRECTORY": str(output_directory), "ID_FIELD": "id"}]
    if "ZONES" in declared_ids:
        variants = [{"ZONES": zones, "CURRENT": tracks}]
    elif tool_id == "portcalls":
        variants = [dict.fromkeys(("BERTHS", "ANCHORAGES", "PORT_AREA"), zones)]
    elif tool_id == "buildtrips":
        variants = [{"AREA": zones, "SPLIT_BY_DAY": True}]
    elif tool_id == "predictbytime":
        queries = make_memory_layer(
            "None", "object_id:string,time:string", [[None, "07", "2024-03-12"]]
        )
        variants = [{}, {"QUESTIONS": queries, "WHEN": None}]
    else:
        variants = [{"CURRENT": tracks, "QUERY": tracks, "LOCAL_ZONE": "UTC"}]
    if tool_id == "dailycooccurrence":
        variants.append({"VISITS": visits})
    elif "VISITS" in declared_ids:
        variants.append({"VISITS": visits, "layer": None})
    return [common_parameters | variant for variant in variants]


@pytest.fixture(scope="module")
def visits():
    return run_tool("detectstays", make_point_layer(TRACK_ROWS))["OUTPUT"]


@pytest.fixture(scope="module", params=TOOL_IDS)
def tool_usage(request, visits, tmp_path_factory):
    """Run each tool with all of its parameter sets, and return its `ToolUsage`."""
    usage = ToolUsage(request.param)
    parameter_sets = list_parameter_sets(usage.tool_id, visits, tmp_path_factory.mktemp("outputs"))
    with pytest.MonkeyPatch.context() as patch:
        record_parameter_access(patch, usage.parameter_ids)
        record_validated_arguments(patch, usage.validated_arguments)
        for parameters in parameter_sets:
            run_tool(usage.tool_id, **parameters)
    return usage


@pytest.fixture(scope="module")
def public_core_objects():
    """Return the core's public functions and classes. Accessing them imports their modules."""
    return [getattr(algorithms, name) for name in algorithms.__all__]


@pytest.fixture(scope="module")
def message_arguments(public_core_objects):
    """Return the arguments that are named by a message, a settings class or a model.

    The translation catalog lists every message that users can see. A settings class names a field
    when it rejects its value, and a loaded model names the parameters that it ignores.
    """
    catalog = ElementTree.parse(REPOSITORY_ROOT / "i18n" / "trackminer_zh_CN.ts")
    arguments = set()
    for message in catalog.iter("source"):
        arguments.update(re.findall(r"`(\w+)`", message.text))
    for settings_class in set(Settings.__subclasses__()) - {algorithms.Arguments}:
        arguments.update(field.name for field in dataclasses.fields(settings_class))
    for model_class in (
        algorithms.RouteModel,
        algorithms.NextPlaceModel,
        algorithms.NextVisitModel,
        algorithms.WatchModel,
    ):
        arguments.update(model_class().parameters)
    return arguments


def test_tool_uses_every_parameter_that_it_declares(tool_usage):
    assert get_declared_parameter_ids(tool_usage.tool_id) - tool_usage.parameter_ids == set()


def test_every_argument_validated_in_tool_run_is_mapped_or_has_no_parameter(tool_usage):
    assert tool_usage.validated_arguments - CLASSIFIED_ARGUMENTS == set()


def test_every_argument_in_messages_is_mapped_or_has_no_parameter(message_arguments):
    assert message_arguments - CLASSIFIED_ARGUMENTS == set()


def test_every_classified_argument_exists_in_core(message_arguments, public_core_objects):
    functions = list(filter(inspect.isfunction, public_core_objects))
    for public_class in filter(inspect.isclass, public_core_objects):
        functions += [method for _, method in inspect.getmembers(public_class, inspect.isfunction)]
    function_arguments = {
        name for function in functions for name in inspect.signature(function).parameters
    }

    assert CLASSIFIED_ARGUMENTS - message_arguments - function_arguments == set()


def test_no_mapped_argument_is_listed_without_parameter():
    assert ARGUMENTS_WITHOUT_PARAMETER & PARAMETER_IDS_BY_ARGUMENT.keys() == set()


def test_every_mapped_parameter_is_declared_by_a_tool():
    mapped_ids = set().union(*PARAMETER_IDS_BY_ARGUMENT.values())
    declared_ids = set().union(*map(get_declared_parameter_ids, TOOL_IDS))

    assert mapped_ids - declared_ids == set()
