"""Finding the files to import, and reading each with the reader for its format."""

from __future__ import annotations

import re
from pathlib import Path
from zipfile import BadZipFile

from ...algorithms.batch.discovery import list_files
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ..datasources.gdal_access import GdalError
from .spreadsheets import read_text_file, read_workbook
from .tables import ImportOptions, SourceTable
from .timed_lines import read_json_tracks, read_kml_tracks
from .vector_layers import read_vector_layers

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat", ".csv.gz", ".tsv.gz", ".txt.gz")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_KML_SUFFIXES = (".kml", ".kmz")
_JSON_SUFFIXES = (".geojson", ".json", ".mfjson")
_OTHER_SUFFIXES = (".gpx", ".gpkg", ".shp", ".fgb", ".parquet", ".geojsonl", ".sqlite", ".gml")
_LOGGER_SUFFIXES = (".nmea", ".nma", ".igc", ".fit", ".tcx", ".gdb", ".sbp", ".sbn", ".ubx", ".plt")
"""The formats of GPS loggers, which GPSBabel converts."""
_READABLE_SUFFIXES = (
    *_TEXT_SUFFIXES,
    *_WORKBOOK_SUFFIXES,
    *_KML_SUFFIXES,
    *_JSON_SUFFIXES,
    *_OTHER_SUFFIXES,
)
_LOGGER_RECORD_PATTERN = re.compile(rb"^(\$G[A-Z]{4},|B\d{13}[NS]\d{8}[EW])", re.MULTILINE)
"""Matches an NMEA sentence or a fix of an IGC file."""
_INSPECTED_BYTES = 4096
_MAX_QUOTED_ERROR_LENGTH = 300


def list_input_files(file_paths: list[str], directory: str) -> list[Path]:
    """Return `file_paths`, followed by the files of known formats in and below `directory`."""
    if not file_paths and not directory:
        raise TrackMinerError("Set FILES or DIRECTORY to the files to import.")
    paths = [Path(path) for path in file_paths]
    if directory:
        found_paths = list_files(Path(directory), (*_READABLE_SUFFIXES, *_LOGGER_SUFFIXES))
        if not found_paths:
            raise TrackMinerError(
                "The directory {path} does not exist, or has no file of these types: {suffixes}.",
                path=directory,
                suffixes=" ".join(_READABLE_SUFFIXES),
            )
        # Excel keeps a lock file, whose name starts with "~$", beside an open workbook.
        paths += [path for path in found_paths if not path.name.startswith("~$")]
    return list({path.resolve(): path.absolute() for path in paths}.values())


def read_tables(
    path: Path, options: ImportOptions, progress: ProgressCallback
) -> list[SourceTable]:
    """Return the tables in the file `path`. An error says why it cannot be read, without its name."""
    name = path.name.lower()
    try:
        with path.open("rb") as file:
            is_logger_text = _LOGGER_RECORD_PATTERN.search(file.read(_INSPECTED_BYTES))
        if is_logger_text or name.endswith(_LOGGER_SUFFIXES):
            raise TrackMinerError(
                "It is in the format of a GPS logger, such as NMEA or IGC. Convert it to GPX with "
                "GPSBabel, and import that file."
            )
        if name.endswith(_TEXT_SUFFIXES):
            return read_text_file(path, options, progress)
        if name.endswith(_WORKBOOK_SUFFIXES):
            return read_workbook(path, progress)
        tables = []
        if name.endswith(_KML_SUFFIXES):
            tables = read_kml_tracks(path, progress)
        elif name.endswith(_JSON_SUFFIXES):
            tables = read_json_tracks(path, progress)
        tables = tables or read_vector_layers(path, progress)
    except TrackMinerError:
        raise
    except (OSError, ValueError, BadZipFile, GdalError) as error:
        raise TrackMinerError("{reason}", reason=str(error)[:_MAX_QUOTED_ERROR_LENGTH]) from None
    if not tables:
        raise TrackMinerError(
            "GDAL finds no points, no table, and no lines with times in it. If it is from a GPS "
            "logger, convert it to GPX with GPSBabel, and import that file."
        )
    return tables
