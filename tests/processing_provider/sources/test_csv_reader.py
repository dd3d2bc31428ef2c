"""Tests that `CsvReader` returns exactly what QGIS's delimited-text provider returns.

`CsvReader` is the columnar path: it parses a file directly into arrays. The feature path, which
iterates over QGIS's features, is the reference. An edge case is a cell, line or URI setting for
which the columnar path may fall back to the feature path, but must not give a different result.
"""

from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from support.delimited_text import make_track_lines, write_csv_layer
from support.reading import (
    build_trip_records,
    disable_feature_reader,
    open_layer_source,
    to_comparable_dict,
)
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.progress import discard_progress
from trackminer.processing_provider.sources import csv_reader
from trackminer.processing_provider.sources.batch import ReadRequest

CELLS_BY_COLUMN_TYPE = {
    "integer": ["1", "22", "-3", "0", "4000000000"],
    "padded": ["007", "07", "+7", "12"],
    "double": ["1.5", "-0.25", "1e3", "7", ".5", "0.1234567890123456789"],
    "text": ["a", "b c", "船 1", "x,y;z", 'say "hi"', "007", "é" * 50],
    "boolean": ["true", "FALSE", "True"],
    "date": ["2024-03-01", "2024-12-31"],
    "time": ["08:05:00", "23:59:59.5", "00:00"],
    "datetime": [
        "2024-03-01T08:05:00Z",
        "2024-03-01 08:05:09",
        "2024-03-01T08:05:00.25+08:00",
        "2024/03/01 08:05",
        "2024-03-01T08:05:00.123567-0330",
        "2024-03-01T08:05:00.99987+00:00",
        "2024-03-01 08:05:00+01",
    ],
}
"""Ordinary cells, which the columnar path must read without a fallback."""
NUMBER_EDGE_CELLS = [" ", " 5", "5 ", "NA", "nan", "1_0", "1e999", "0x1F", "9" * 20]
TEXT_EDGE_CELLS = [" ", "\u00a0", "\r", 'a"b', '"a"b', ' "a"', '"two\nlines"', '""', '"', "\\"]
DATE_TIME_EDGE_CELLS = [
    "2024-02-30T08:00:00",
    "2024-03-01T24:00:00",
    "2024-03-01T08:05:60",
    "2024-03-01",
    "2024-03-01 08:05:00 UTC",
    "2024-03-01 08:05:00 PM",
    "2024-03-01T08:05:00+15:00",
]
EDGE_CELLS_BY_COLUMN_TYPE = {
    "integer": NUMBER_EDGE_CELLS,
    "double": NUMBER_EDGE_CELLS,
    "text": TEXT_EDGE_CELLS,
    "boolean": ["yes"],
    "time": ["8:05"],
    "datetime": DATE_TIME_EDGE_CELLS,
}
EDGE_CELLS = sorted({cell for cells in EDGE_CELLS_BY_COLUMN_TYPE.values() for cell in cells})
COLUMN_TYPE_BY_EDGE_SETTING = {
    "skipEmptyFields=Yes": "text",
    "quote='": "text",
    "escape=%5C": "text",
    "subset=lat%3E50": "padded",
    "maxFields=3": "text",
    "trimFields=Yes": "text",
    "detectTypes=no": "double",
    "field=f0:integer": "double",
    "field=f0:datetime": "date",
    "field=f0:double": "padded",
    "field=f0:bool": "integer",
    "field=f0:date": "datetime",
    "field=f0:time": "time",
    "field=lon:text": "text",
    "booleanTrue=a&booleanFalse=1": "text",
    "geomType=none": "text",
    "zField=f0": "double",
    "mField=f0": "double",
    "spatialIndex=yes": "text",
    "encoding=System": "text",
    "delimiter=%2C&geomType=none": "text",
}
"""Unusual URI settings, each with a type of the first column, `f0`, to test it on."""
POSITION_SETTINGS = "xField=lon&yField=lat&crs=EPSG:4326"
RANDOM_LAYER_COUNT = 30


def quote_cell(text):
    """Return `text` as a quoted CSV cell."""
    return '"' + text.replace('"', '""') + '"'


def choose_item(rng, items):
    """Return a random element of `items`, without converting it to a numpy type."""
    return items[rng.integers(len(items))]


def make_random_data_lines(rng, delimiter, decimal_point, has_edge_cases):
    """Return 12 rows of the columns f0, f1, lon, lat, f2 and f3, and some lines that are not rows."""
    column_types = rng.choice(list(CELLS_BY_COLUMN_TYPE), 4)
    is_always_quoted = rng.random() < 0.2

    def format_cell(text, column_type):
        if has_edge_cases and rng.random() < 0.015:
            return choose_item(rng, EDGE_CELLS)
        if column_type == "double":
            text = text.replace(".", decimal_point)
        return quote_cell(text) if is_always_quoted or delimiter in text or '"' in text else text

    lines = []
    for _ in range(12):
        position = [f"{value:.{choose_item(rng, [5, 15])}f}" for value in rng.uniform(-80, 80, 2)]
        if rng.random() < 0.2:
            position = choose_item(rng, [["", ""], ["NA", "NA"], [position[0], ""]])
        cells = [
            format_cell(choose_item(rng, ["", *CELLS_BY_COLUMN_TYPE[column_type] * 3]), column_type)
            for column_type in column_types
        ]
        cells[2:2] = [format_cell(coordinate, "double") for coordinate in position]
        lines.append(delimiter.join(cells))
        if rng.random() < 0.1:
            extra_lines = ["", delimiter * 5]
            if has_edge_cases:
                extra_lines += [lines[-1] + delimiter, "short", " "]
            lines.append(choose_item(rng, extra_lines))
    return lines


def write_random_layer(rng, path, has_edge_cases):
    """Write a file with a random dialect, encoding and content to `path`, and return its layer."""
    delimiter = choose_item(rng, ",,;\t|")
    decimal_point = "." if delimiter == "," else choose_item(rng, ".,")
    newline = choose_item(rng, ["\n", "\r\n"])
    encoding = choose_item(rng, ["UTF-8", "UTF-8", "GB18030", *["UTF-16"] * has_edge_cases])
    byte_order_mark = choose_item(rng, ["", "\ufeff"]) if encoding == "UTF-8" else ""
    preamble_lines = choose_item(rng, [[], [], ['saved by "a logger', ""]])
    has_header = has_edge_cases or rng.random() < 0.8

    lines = list(preamble_lines)
    if has_header:
        lines.append(delimiter.join(["f0", "f1", "lon", "lat", "f2", "f3"]))
    lines += make_random_data_lines(rng, delimiter, decimal_point, has_edge_cases)
    content = byte_order_mark + newline.join(lines) + choose_item(rng, ["", newline])
    path.write_bytes(content.encode(encoding))

    settings = [
        "type=csv",
        POSITION_SETTINGS if has_header else "xField=field_3&yField=field_4&crs=EPSG:4326",
        f"delimiter={delimiter}".replace("\t", "%5Ct"),
        f"decimalPoint={decimal_point}",
        f"encoding={encoding}",
        f"skipLines={len(preamble_lines)}",
        f"useHeader={'Yes' if has_header else 'No'}",
    ]
    if has_edge_cases and rng.random() < 0.6:
        # QGIS uses the first of two settings with the same name.
        settings.insert(0, choose_item(rng, list(COLUMN_TYPE_BY_EDGE_SETTING)))
    return QgsVectorLayer(f"{path.as_uri()}?{'&'.join(settings)}", "test", "delimitedtext")


def make_column_lines(column_type):
    """Return a file's lines with the columns f0, lon and lat, and each cell of `column_type` in f0."""
    cells = [
        quote_cell(cell) if "," in cell or '"' in cell else cell
        for cell in ["", *CELLS_BY_COLUMN_TYPE[column_type]]
    ]
    return ["f0,lon,lat", *(f"{cell},10.5,{49.5 + index}" for index, cell in enumerate(cells))]


def assert_read_paths_equal(layer, requests):
    """Assert that each of `requests` gives the same rows with and without the columnar reader."""
    source = open_layer_source(layer)
    reference_source = replace(
        source, columnar_reader=None, text_file=replace(source.text_file, csv_reader=None)
    )
    for request in requests:
        actual_rows = source.read_rows(request, discard_progress)
        expected_rows = reference_source.read_rows(request, discard_progress)
        assert to_comparable_dict(actual_rows) == to_comparable_dict(expected_rows), layer.source()


def assert_first_field_equal_on_both_paths(layer):
    """Assert that both paths agree on the first field, read as a value and as an id."""
    assert layer.featureCount() > 0
    names = (layer.fields().at(0).name(),)
    assert_read_paths_equal(
        layer, [ReadRequest(names, (), True), ReadRequest(names, (), True, id_fields=names)]
    )


def has_mixed_line_endings(layer):
    """Return whether the tools reject the file of `layer` for mixing CRLF and LF."""
    try:
        open_layer_source(layer).text_file.require_uniform_line_endings()
    except TrackMinerError:
        return True
    return False


def read_columnar_rows(layer, request):
    """Return the rows from the columnar reader, or None if it falls back to the feature path."""
    return open_layer_source(layer)._read_columns(request, discard_progress)


@pytest.mark.parametrize(("has_edge_cases", "min_columnar_fraction"), [(False, 0.95), (True, 0.09)])
def test_read_rows_equals_feature_path_for_random_files(
    has_edge_cases, min_columnar_fraction, tmp_path, monkeypatch
):
    monkeypatch.setattr(csv_reader, "CSV_CHUNK_BYTES", 500)  # Most files have two or three chunks.
    rng = np.random.default_rng([0, has_edge_cases])
    columnar_read_count = 0

    for index in range(RANDOM_LAYER_COUNT):
        layer = write_random_layer(rng, tmp_path / f"{index}.csv", has_edge_cases)
        if not layer.isValid() or not layer.featureCount() or has_mixed_line_endings(layer):
            assert has_edge_cases
            continue
        names = tuple(layer.fields().names())
        requests = [
            ReadRequest(names[:3], names[3:], True),
            ReadRequest(names[:2], (), True, id_fields=names[:2]),
        ]
        assert_read_paths_equal(layer, requests)
        columnar_read_count += read_columnar_rows(layer, ReadRequest(names, (), True)) is not None

    assert columnar_read_count >= min_columnar_fraction * RANDOM_LAYER_COUNT


@pytest.mark.parametrize(
    ("column_type", "cell"),
    [
        (column_type, cell)
        for column_type, cells in EDGE_CELLS_BY_COLUMN_TYPE.items()
        for cell in cells
    ],
)
def test_read_rows_equals_feature_path_for_edge_case_attribute(column_type, cell, tmp_path):
    lines = make_column_lines(column_type)
    lines.insert(3, f"{cell},10.5,50.5")

    assert_first_field_equal_on_both_paths(
        write_csv_layer(tmp_path / "points.csv", lines, POSITION_SETTINGS)
    )


@pytest.mark.parametrize("cell", NUMBER_EDGE_CELLS)
def test_read_rows_equals_feature_path_for_edge_case_coordinate(cell, tmp_path):
    lines = make_column_lines("text")
    lines.insert(3, f"a,10.5,{cell}")
    layer = write_csv_layer(tmp_path / "points.csv", lines, POSITION_SETTINGS)

    assert_read_paths_equal(layer, [ReadRequest(("f0",), (), True)])


@pytest.mark.parametrize(("setting", "column_type"), COLUMN_TYPE_BY_EDGE_SETTING.items())
def test_read_rows_equals_feature_path_for_edge_case_setting(setting, column_type, tmp_path):
    settings = f"{setting}&{POSITION_SETTINGS}"

    assert_first_field_equal_on_both_paths(
        write_csv_layer(tmp_path / "points.csv", make_column_lines(column_type), settings)
    )


def test_read_rows_equals_feature_path_for_coordinates_in_degrees_minutes_seconds(tmp_path):
    lines = ["f0,lon,lat", "a,10 30 00 E,50 15 00 N", "b,10.5,50.25"]

    assert_first_field_equal_on_both_paths(
        write_csv_layer(tmp_path / "points.csv", lines, f"xyDms=yes&{POSITION_SETTINGS}")
    )


def test_build_trips_restores_zero_padded_ids_without_feature_path(tmp_path, monkeypatch):
    layer = write_csv_layer(tmp_path / "points.csv", make_track_lines(["007", "07"]))
    disable_feature_reader(monkeypatch)

    assert [trip["object_id"] for trip in build_trip_records(layer)] == ["007", "07"]


@pytest.mark.parametrize(
    "geometry_settings", ["xField=field_3&yField=field_4&crs=EPSG:4326", "geomType=none"]
)
def test_columnar_reader_includes_first_line_of_file_without_header(geometry_settings, tmp_path):
    lines = ["a,1,1.5,2.5", "b,2,1.6,2.6"]
    settings = f"useHeader=No&{geometry_settings}"
    layer = write_csv_layer(tmp_path / "points.csv", lines, settings, encoding="utf-8-sig")

    rows = read_columnar_rows(layer, ReadRequest(("field_1", "field_2"), (), False))

    assert rows.get_labels("field_1").tolist() == ["a", "b"]
    assert rows.feature_ids.tolist() == [1, 2]
