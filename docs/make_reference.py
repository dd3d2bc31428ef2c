"""Generation of the manual's two reference pages, which `./run texts` writes.

docs/tools.md lists the parameters of each Processing tool, with the labels and tooltips of its dialog.
docs/fields.md lists the fields of each output layer. The field names come from running every tool on
a small simulated dataset, and their units and meanings come from docs/fields.toml. Generation fails
if an output field has no entry in that file, or if an entry matches no output field.
"""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from trackminer.plugin.standalone import close_layers, start
from trackminer.processing_provider.framework.tool import Tool, ToolGroup

_DOCS_DIRECTORY = Path(__file__).parent

_TOOL_PAGE_INTRODUCTION = """\
# Tool reference

This page lists the parameters of every tool. `./run texts` generates it from the tools' dialogs.
[Output fields](fields.md) lists the fields of each output layer.

- The *name* of a parameter is used in scripts, and its *label* is shown in the dialog.
- In a script, prefix the tool id in each heading with `trackminer:`, and select an option by its number.
- Distances are in metres on the ground, and durations are in minutes.
- In the column *default*, an empty cell means that the parameter has no fixed default value. `output` marks
  a layer or file that the tool writes, and `number` marks a number that it returns.

## Parameters for reading tracks

Every tool that reads tracks has these parameters. The tables of the individual tools omit them."""

_PARAMETER_COLUMNS = ("name", "label", "default", "meaning")
_FIELD_COLUMNS = ("field", "unit", "meaning")

_TRACK_PARAMETER_IDS = (
    "ID_FIELD",
    "TIME_FIELD",
    "NAME_FIELD",
    "CLOCK_FIELD",
    "TIME_FORMAT",
    "TIME_ZONE",
    "ERROR_FIELD",
    "ERROR_KIND",
    "SPEED_FIELD",
    "SPEED_UNIT",
    "COURSE_FIELD",
    "PLANAR",
    "SCREEN",
)
"""The parameters that all tools that read tracks have. The page lists them once."""

_SAMPLE_PARAMETERS = {"SCENARIO": 2, "COUNT": 4, "LOCAL_ZONE": "UTC", "WHEN": "2024-01-09 10:00"}
"""The values that every tool is run with. A tool ignores the parameters that it does not have."""

_SOURCE_TOOL_IDS = {
    "frequentsequences": {"INPUT": "detectstays"},
    "gatecrossings": {"GATES": "placeflows"},
    "placeflows": {"INPUT": "detectstays"},
    "placestatistics": {"INPUT": "detectstays"},
    "predictarrivals": {"ZONES": "hexdensity"},
    "predictbytime": {"INPUT": "dailyroutine"},
    "rankpairs": {"INPUT": "dailycooccurrence"},
    "scoretracks": {"CLUSTERS": "clustertracks"},
}
"""By tool id and parameter id, the tool whose `OUTPUT` is passed as that parameter.

An `INPUT` that is not listed here is the output of `simulatetracks`.
"""

_SAMPLE_EXPORT = """object_id,object_name,time,lon,lat,error_m,reported_speed_kmh,reported_course,source_file
1,Ada,2024-03-20 08:00,10,50,5,12,90,
"""
"""A file from which `importtracks` creates all of its own fields."""

_PARAMETER_VARIANTS: dict[str, dict[str, Any]] = {
    "cleanpoints": {"INPUT": "memory://Point?crs=EPSG:4326&field=id:integer&field=time:string"},
    "homeranges": {"GROUP_FIELD": "id"},
    "simulatetracks": {"SCENARIO": 3},
}
"""By tool id, the parameters of a second run, whose outputs have fields that the first run's lack."""


class FieldEntry(NamedTuple):
    """The documentation of one output field."""

    unit: str
    """The unit of a quantity, or the kind of any other value, such as "id"."""
    meaning: str
    """The description, in Markdown."""


class FieldDocumentationError(Exception):
    """docs/fields.toml does not match the fields that the tools write."""


def list_tools(group: ToolGroup) -> list[Tool]:
    """Return the registered tools of `group`, in the provider's order."""
    provider = QgsApplication.processingRegistry().providerById("trackminer")
    return [
        algorithm
        for algorithm in provider.algorithms()
        if isinstance(algorithm, Tool) and algorithm.metadata.group == group
    ]


def get_tool(tool_id: str) -> Tool:
    """Return the registered tool whose id, without the provider's prefix, is `tool_id`."""
    return QgsApplication.processingRegistry().algorithmById(f"trackminer:{tool_id}")


def format_table(column_names: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    """Return a Markdown table with the header `column_names`."""
    header, *body = (f"| {' | '.join(cells)} |" for cells in (column_names, *rows))
    return "\n".join([header, "|---" * len(column_names) + "|", *body])


def format_default_value(parameter: QgsProcessingParameterDefinition) -> str:
    """Return the cell of `parameter` in the column "default"."""
    default_value = parameter.defaultValue()
    if parameter.isDestination():
        return "output"
    if isinstance(default_value, float):
        return f"{default_value:g}"
    if isinstance(default_value, (str, int)):
        return str(default_value)
    return "" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"


def build_parameter_row(parameter: QgsProcessingParameterDefinition) -> tuple[str, ...]:
    """Return the cells of `parameter`, in the order of `_PARAMETER_COLUMNS`."""
    meaning = parameter.help()
    if parameter.type() == "enum":
        options = (f"{index}: {option}" for index, option in enumerate(parameter.options()))
        meaning += f" {', '.join(options)}."
    name = f"`{parameter.name()}`"
    return name, parameter.description(), format_default_value(parameter), meaning


def iter_tool_blocks(tool: Tool) -> Iterator[str]:
    """Yield the Markdown blocks of the section of `tool` in docs/tools.md."""
    is_track_reader = tool.parameterDefinition("PLANAR") is not None
    parameter_rows = [
        build_parameter_row(parameter)
        for parameter in tool.parameterDefinitions()
        if not (is_track_reader and parameter.name() in _TRACK_PARAMETER_IDS)
    ]
    number_rows = [
        (f"`{output.name()}`", output.description(), "number", "")
        for output in tool.outputDefinitions()
        if output.type() == "outputNumber"
    ]
    yield f"### {tool.displayName()} (`{tool.name()}`)"
    yield tool.metadata.summary
    yield tool.metadata.details
    yield format_table(_PARAMETER_COLUMNS, [*parameter_rows, *number_rows])


def build_tool_page() -> str:
    """Return the text of docs/tools.md."""
    track_parameters = map(get_tool("detectstays").parameterDefinition, _TRACK_PARAMETER_IDS)
    blocks = [
        _TOOL_PAGE_INTRODUCTION,
        format_table(_PARAMETER_COLUMNS, map(build_parameter_row, track_parameters)),
    ]
    for group in ToolGroup:
        blocks.append(f"## {group.title}")
        for tool in list_tools(group):
            blocks.extend(iter_tool_blocks(tool))
    return "\n\n".join(blocks) + "\n"


class SampleRunner:
    """Runs tools on a simulated fleet, to find the fields of their output layers."""

    def __init__(self) -> None:
        self._layers_by_tool_id: dict[str, dict[str, QgsVectorLayer]] = {}

    def list_output_fields(self, tool_id: str) -> dict[str, list[str]]:
        """Return, by output id, the names of the fields that the tool `tool_id` creates.

        The fields that an output copies from the simulated points are omitted.
        """
        runs = [self._get_output_layers(tool_id)]
        if tool_id in _PARAMETER_VARIANTS:
            runs.append(self._run_tool(tool_id, _PARAMETER_VARIANTS[tool_id]))
        copied_names = self._get_output_layers("simulatetracks")["OUTPUT"].fields().names()
        names_by_output_id: dict[str, list[str]] = {}
        for layers in runs:
            for output_id, layer in layers.items():
                names = layer.fields().names()
                # No output but a copy of the simulated points has a field named "id".
                is_copy = tool_id != "simulatetracks" and "id" in names
                known_names = names_by_output_id.setdefault(output_id, [])
                names = [
                    name
                    for name in names
                    if tool_id != "importtracks" or not name.startswith("input_")
                ]
                omitted_names = {"fid", *known_names, *(copied_names if is_copy else ())}
                known_names.extend(name for name in names if name not in omitted_names)
        return names_by_output_id

    def _get_output_layers(self, tool_id: str) -> dict[str, QgsVectorLayer]:
        """Return the layers of the tool's run with `_SAMPLE_PARAMETERS`, which is cached."""
        if tool_id not in self._layers_by_tool_id:
            self._layers_by_tool_id[tool_id] = self._run_tool(tool_id, {})
        return self._layers_by_tool_id[tool_id]

    def _run_tool(self, tool_id: str, overrides: Mapping[str, Any]) -> dict[str, QgsVectorLayer]:
        """Run the tool with the parameters `overrides`, and return all its layers by output id."""
        import processing  # It can be imported only after QGIS has started.

        parameters: dict[str, Any] = dict(_SAMPLE_PARAMETERS)
        if tool_id == "importtracks":
            path = Path(QgsProcessingUtils.generateTempFilename("sample.csv"))
            path.write_text(_SAMPLE_EXPORT, encoding="utf-8")
            parameters["FILES"] = [str(path)]
        elif tool_id != "simulatetracks":
            source_tool_ids = {"INPUT": "simulatetracks", **_SOURCE_TOOL_IDS.get(tool_id, {})}
            for parameter_id, source_tool_id in source_tool_ids.items():
                parameters[parameter_id] = self._get_output_layers(source_tool_id)["OUTPUT"]
            if source_tool_ids["INPUT"] == "simulatetracks":
                parameters.update(ID_FIELD="id", TIME_FIELD="time")
        tool = get_tool(tool_id)
        output_paths = {
            output.name(): QgsProcessingUtils.generateTempFilename(f"{output.name()}.gpkg")
            for output in tool.destinationParameterDefinitions()
            if output.type() == "sink"
        }
        results = processing.run(tool.id(), {**parameters, **overrides, **output_paths})
        return {output_id: QgsVectorLayer(results[output_id]) for output_id in output_paths}


def resolve_field_entries(
    source: Mapping[str, Any], tool_id: str, output_id: str, field_names: list[str]
) -> dict[str, FieldEntry]:
    """Return the entry of each of `field_names`, in that order.

    Parameters
    ----------
    source : mapping
        The parsed docs/fields.toml.
    tool_id, output_id : str
        The tool, and its output that has the fields.
    field_names : list of str
        The fields that the tool creates in that output.

    Raises
    ------
    FieldDocumentationError
        If a field has no entry, or if an entry of the output matches no field.
    """
    table = dict(source["outputs"].get(tool_id, {}).get(output_id, {}))
    entries = {}
    for group_name in table.pop("include", []):
        entries.update(source["groups"][group_name])
    entries.update(table)
    location = f"[outputs.{tool_id}.{output_id}] in docs/fields.toml"
    if undocumented_names := [name for name in field_names if name not in entries]:
        raise FieldDocumentationError(
            f"{location} has no entry for: {', '.join(undocumented_names)}. "
            'Add a line `name = ["unit", "meaning"]` for each field.'
        )
    if obsolete_names := [name for name in entries if name not in field_names]:
        raise FieldDocumentationError(
            f"{location} has entries for fields that the output lacks: "
            f"{', '.join(obsolete_names)}. Remove them."
        )
    return {name: FieldEntry(*entries[name]) for name in field_names}


def build_field_page() -> str:
    """Return the text of docs/fields.md."""
    source = tomllib.loads((_DOCS_DIRECTORY / "fields.toml").read_text(encoding="utf-8"))
    runner = SampleRunner()
    blocks = [source["introduction"].strip()]
    for group in ToolGroup:
        for tool in list_tools(group):
            blocks.append(f"## {tool.displayName()} (`{tool.name()}`)")
            for output_id, field_names in runner.list_output_fields(tool.name()).items():
                output = tool.parameterDefinition(output_id)
                entries = resolve_field_entries(source, tool.name(), output_id, field_names)
                rows = [(f"`{name}`", *entry) for name, entry in entries.items()]
                blocks.append(f"### {output.description()} (`{output_id}`)")
                blocks.append(output.help())
                blocks.append(format_table(_FIELD_COLUMNS, rows))
    return "\n\n".join(blocks) + "\n"


def pages() -> dict[Path, str]:
    """Return the text of each generated page, by its path. QGIS must have been started."""
    return {
        _DOCS_DIRECTORY / "tools.md": build_tool_page(),
        _DOCS_DIRECTORY / "fields.md": build_field_page(),
    }


if __name__ == "__main__":
    start()
    try:
        for page_path, page_text in pages().items():
            page_path.write_text(page_text, encoding="utf-8")
    finally:
        close_layers()
