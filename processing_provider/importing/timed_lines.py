"""Reading lines that have a time for each vertex, which GDAL reads without those times.

These are KML's gx:Track, GeoJSON lines with an array of times, and OGC Moving Features JSON.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QByteArray, QXmlStreamReader

from ...algorithms.column_detection.mapping import split_words
from ...algorithms.column_detection.times import is_time_name
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ..geo.transform import create_wgs84_crs
from ..geo.wkb import Vertices
from .tables import VERTEX_TIME_COLUMN, SourceTable, build_text_column

_NAME_KEYS = ("name", "title")
"""The GeoJSON properties that name a line."""
_MIN_UNIX_TIME = 1e8
"""A fourth coordinate that is at least this is a time, as Kepler.gl writes it."""


@dataclass
class _TimedLine:
    """One line, with a value per vertex in each list."""

    name: str = ""
    times: list[Any] = field(default_factory=list)
    coordinates: list[Any] = field(default_factory=list)
    """Each is a sequence of x, y and an optional z."""
    properties: dict[str, Any] = field(default_factory=dict)
    """Each is a list with a value per vertex, or one value for the whole line."""


def read_kml_tracks(path: Path, progress: ProgressCallback) -> list[SourceTable]:
    """Return the gx:Track elements of a KML or KMZ file as one table, or none if it has none."""
    if path.suffix.lower() == ".kmz":
        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
            documents = list(map(archive.read, names))
    else:
        documents = [path.read_bytes()]
    lines = [line for document in documents for line in _iter_kml_lines(document, progress)]
    return _build_tables(path, lines, create_wgs84_crs())


def _iter_kml_lines(document: bytes, progress: ProgressCallback) -> Iterator[_TimedLine]:
    """Yield each gx:Track of `document`, with the name and the data of its placemark."""
    reader = QXmlStreamReader(QByteArray(document))
    reader.setNamespaceProcessing(False)  # Some exports do not declare the prefix gx.
    placemark = _TimedLine()
    lines: list[_TimedLine] = []
    is_in_track = False
    array: list[str] = []
    data_name = ""
    while not reader.atEnd():
        token = reader.readNext()
        tag = reader.qualifiedName().rpartition(":")[2]
        if token == QXmlStreamReader.TokenType.EndElement:
            is_in_track &= tag != "Track"
            for line in lines if tag == "Placemark" else ():
                line.name = placemark.name
                line.properties |= placemark.properties
                yield line
        elif token != QXmlStreamReader.TokenType.StartElement:
            continue
        elif tag == "Placemark":
            placemark = _TimedLine()
            lines = []
        elif tag == "Track":
            lines.append(_TimedLine())
            is_in_track = True
        elif not is_in_track:
            if tag in ("Data", "SimpleData"):
                data_name = reader.attributes().value("name")
            if tag == "name":
                placemark.name = reader.readElementText().strip()
            elif tag in ("value", "SimpleData") and data_name:
                placemark.properties[data_name] = reader.readElementText().strip()
        elif tag == "when":
            lines[-1].times.append(reader.readElementText())
            progress(min(reader.characterOffset() / len(document), 1))
        elif tag == "coord":
            lines[-1].coordinates.append(reader.readElementText().replace(",", " ").split())
        elif tag == "SimpleArrayData":
            array = lines[-1].properties.setdefault(reader.attributes().value("name"), [])
        elif tag == "value":
            array.append(reader.readElementText())
    if reader.hasError():
        raise TrackMinerError(
            "Its XML is invalid at line {line}: {reason}",
            line=reader.lineNumber(),
            reason=reader.errorString(),
        )


def read_json_tracks(path: Path, progress: ProgressCallback) -> list[SourceTable]:
    """Return the timed lines of a JSON file as one table, or none if it has none."""
    content = path.read_bytes()
    if b"LineString" not in content and b"MovingPoint" not in content:
        return []
    document = json.loads(content)
    features = document.get("features", [document]) if isinstance(document, dict) else document
    lines: list[_TimedLine] = []
    crs_name = ""
    try:
        for index, feature in enumerate(features):
            progress(index / len(features))
            lines += _iter_feature_lines(feature, str(index + 1))
            crs_name = crs_name or _get_crs_name(feature.get("temporalGeometry"), feature, document)
    except (AttributeError, KeyError, TypeError):
        return []  # It has another structure, which GDAL may know.
    crs = QgsCoordinateReferenceSystem.fromOgcWmsCrs(crs_name) if crs_name else create_wgs84_crs()
    return _build_tables(path, lines, crs)


def _get_crs_name(*members: Any) -> str:
    """Return the name in the first "crs" of the JSON objects `members`, or ""."""
    for member in members:
        if isinstance(member, dict) and member.get("crs"):
            return str(member["crs"].get("properties", {}).get("name", ""))
    return ""


def _iter_feature_lines(feature: dict[str, Any], default_name: str) -> Iterator[_TimedLine]:
    """Yield the timed lines of a GeoJSON feature or a moving feature."""
    properties = dict(feature.get("properties") or {})
    properties |= properties.pop("coordinateProperties", None) or {}
    names = (*(properties.pop(key, None) for key in _NAME_KEYS), feature.get("id"))
    name = next((str(name) for name in names if name not in (None, "")), default_name)
    geometry = feature.get("temporalGeometry") or feature.get("geometry") or feature
    for prism in geometry.get("prisms") or geometry.get("members") or [geometry]:
        if prism.get("type") == "MovingPoint":
            line = _TimedLine(name, prism["datetimes"], prism["coordinates"], dict(properties))
            for group in feature.get("temporalProperties") or ():
                if group.get("datetimes") == line.times:
                    line.properties |= {
                        key: value.get("values")
                        for key, value in group.items()
                        if isinstance(value, dict)
                    }
            yield line
    if geometry.get("type") not in ("LineString", "MultiLineString"):
        return
    coordinates = geometry["coordinates"]
    if geometry["type"] == "MultiLineString":
        coordinates = _flatten_lists(coordinates)
        properties = {key: _flatten_lists(value) for key, value in properties.items()}
    time_keys = [
        key
        for key, value in properties.items()
        if isinstance(value, list) and is_time_name(split_words(key))
    ]
    if time_keys:
        key = min(time_keys, key=lambda key: len(properties[key]) != len(coordinates))
        yield _TimedLine(name, properties.pop(key), coordinates, properties)
    elif coordinates and all(len(xyz) == 4 and xyz[3] >= _MIN_UNIX_TIME for xyz in coordinates):
        yield _TimedLine(name, [xyz[3] for xyz in coordinates], coordinates, properties)


def _flatten_lists(value: Any) -> Any:
    """Concatenate a list of lists, and return any other `value` unchanged."""
    is_nested = isinstance(value, list) and all(isinstance(part, list) for part in value)
    return [item for part in value for item in part] if is_nested else value


def _build_tables(
    path: Path, lines: list[_TimedLine], crs: QgsCoordinateReferenceSystem
) -> list[SourceTable]:
    """Return one table with a row for each vertex of `lines`, or none if there are no lines."""
    if not lines:
        return []
    keys = dict.fromkeys(key for line in lines for key in line.properties)
    texts_by_key: dict[str, list[str]] = {key: [] for key in keys}
    for number, line in enumerate(lines, 1):
        line.name = line.name or str(number)
        vertex_count = len(line.coordinates)
        if len(line.times) != vertex_count:
            raise TrackMinerError(
                "The line '{name}' has {time_count:,} times for {vertex_count:,} vertices, so they "
                "cannot be matched.",
                name=line.name,
                time_count=len(line.times),
                vertex_count=vertex_count,
            )
        for key, texts in texts_by_key.items():
            value: Any = line.properties.get(key)
            is_per_vertex = isinstance(value, list) and len(value) == vertex_count
            texts += (
                map(_format_value, value)
                if is_per_vertex
                else [_format_value(value)] * vertex_count
            )
    names = build_text_column([line.name for line in lines for _ in line.times])
    times = build_text_column([_format_value(time) for line in lines for time in line.times])
    columns = {VERTEX_TIME_COLUMN: times, "track_name": names}
    for key, texts in texts_by_key.items():
        columns[f"input_{key}" if key in columns else key] = build_text_column(texts)
    coordinates = [
        [*(xyz or ()), None, None, None][:3] for line in lines for xyz in line.coordinates
    ]
    x, y, z = np.array(coordinates, dtype=float).reshape(-1, 3).T
    vertices = Vertices(x, y, z if np.nan_to_num(z).any() else None)
    return [SourceTable(path, columns, len(x), "", vertices, crs, names, is_untyped=True)]


def _format_value(value: Any) -> str:
    """Return a JSON value as text, which is empty for null."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
