"""The Processing tool 'Import tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import override

from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...importing.importer import import_files
from ...importing.parameters import create_import_parameters, read_import_options
from ...parameters.builders import (
    POINT_LAYER_TYPE,
    create_number_output,
    create_sink_parameter,
    mark_as_file_backed,
)
from ...styles.tracks import apply_resampled_points_style
from ...text import tr


class ImportTracksTool(Tool):
    """Reads exported files into one point layer with standard fields."""

    tool_id = "importtracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Import tracks"),
            ToolGroup.PREPARE,
            tr(
                "Reads exported files of positions into one point layer with the fields "
                "'object_id' and 'time', ready for the other tools."
            ),
            tr(
                "It reads CSV files, workbooks, GPX, KML, GeoJSON, OGC Moving Features JSON, and "
                "point layers such as a GeoPackage. The columns are detected from their names and "
                "values. The exports of Movebank, Argos, Vectronic, Lotek, MarineCadastre, the "
                "Danish Maritime Authority, OpenSky and Flightradar24 are recognised, with their "
                "units.\n\n"
                "The log says what was detected, and each choice can be overridden. If no column "
                "identifies the objects, each file's name is an object id.\n\n"
                "Rows without an id, a time or a position are skipped and counted, as are "
                "duplicates. Outliers are kept, because every other tool removes them."
            ),
            tr("csv,excel,xlsx,gpx,kml,geojson,movebank,argos,ais,collar,load,open,merge"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_import_parameters()
        yield mark_as_file_backed(
            create_sink_parameter(
                "OUTPUT",
                tr("Imported tracks"),
                tr(
                    "One point for each fix, sorted by object and time, with the name of its file "
                    "and that file's other columns."
                ),
                POINT_LAYER_TYPE,
                optional=False,
            )
        )
        yield create_number_output("NUM_OBJECTS", tr("Number of objects"))
        yield create_number_output("NUM_FIXES", tr("Number of fixes"))
        yield create_number_output("NUM_SKIPPED", tr("Number of skipped input rows"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        imported = import_files(
            parameters.read_file_paths("FILES"),
            parameters.read_file_path("DIRECTORY"),
            read_import_options(parameters),
            outputs.get_destination("OUTPUT"),
            log,
            progress.start_step(0.4),
        )
        outputs.results["NUM_OBJECTS"] = len(imported.tracks)
        outputs.results["NUM_FIXES"] = imported.tracks.n_fixes
        style = partial(
            apply_resampled_points_style, interval_s=imported.compute_median_interval_s()
        )
        outputs.write_layer("OUTPUT", imported.build_layer, style)
