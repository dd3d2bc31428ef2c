"""Tests that tracks are read correctly from CSV files and spreadsheets as users save them.

Each file holds the same sample tracks, and must give the same trips as a UTF-8 file with ISO 8601
times. The sample includes the hour that daylight saving skips in Berlin on 31 March 2024.
"""

import processing
import pytest
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsVectorLayer

from support.delimited_text import (
    POINT_SETTINGS,
    build_expected_sample_trips,
    make_sample_lines,
    write_csv_layer,
)
from support.layers import DEFAULT_FIELD_PARAMETERS, run_tool
from support.reading import build_trip_records
from trackminer.algorithms.timestamps.time_zones import DAY_S

SAMPLE_LINES = make_sample_lines()
INCOMPLETE_LINES = ["", ",,,", "Zoë,,10,50", "Zoë,2024-03-31 01:51:30,,"]
CSV_VARIANTS = {
    "semicolons and decimal commas": {
        "lines": [line.replace(",", ";").replace(".", ",") for line in SAMPLE_LINES],
        "settings": f"{POINT_SETTINGS}&delimiter=;&decimalPoint=,",
    },
    "GB18030": {
        "lines": make_sample_lines("%Y年%m月%d日 %H:%M"),
        "settings": f"{POINT_SETTINGS}&encoding=GB18030",
        "encoding": "gb18030",
    },
    "BOM and CRLF": {"lines": SAMPLE_LINES, "encoding": "utf-8-sig", "newline": "\r\n"},
    "day first": {"lines": make_sample_lines("%d.%m.%Y %H:%M")},
    "month first and 12-hour clock": {"lines": make_sample_lines("%m/%d/%Y %I:%M:%S %p")},
    "month names": {"lines": make_sample_lines("%d-%b-%Y %H:%M")},
    "empty rows and cells": {"lines": [*SAMPLE_LINES[:9], *INCOMPLETE_LINES, *SAMPLE_LINES[9:]]},
    "one date without time": {"lines": [*SAMPLE_LINES, "other,2024-03-31,10,50"]},
}
"""The arguments of `write_csv_layer` for each way to save the sample."""


def open_csv_with_ogr(path, encoding):
    """Return the CSV file `path` as a point layer of the OGR provider."""
    layer = QgsVectorLayer(f"{path}|option:X_POSSIBLE_NAMES=x|option:Y_POSSIBLE_NAMES=y", "test")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    layer.setProviderEncoding(encoding)
    return layer


@pytest.fixture(scope="module", params=["xlsx", "ods"])
def spreadsheet_path(request, tmp_path_factory):
    """Return the path of a spreadsheet that holds the sample, with its times in date cells."""
    csv_path = tmp_path_factory.mktemp("spreadsheet") / "points.csv"
    write_csv_layer(csv_path, SAMPLE_LINES)
    path = str(csv_path.with_suffix(f".{request.param}"))
    with gdal.ExceptionMgr(useExceptions=True):
        gdal.VectorTranslate(path, gdal.OpenEx(str(csv_path), open_options=["AUTODETECT_TYPE=YES"]))
    return path


@pytest.fixture
def ambiguous_date_layer(tmp_path):
    """Return the sample with the date 01/02/2024, which is either 1 February or 2 January."""
    return write_csv_layer(tmp_path / "points.csv", make_sample_lines("01/02/%Y %H:%M"))


@pytest.mark.usefixtures("machine_in_berlin")
@pytest.mark.parametrize("provider_name", ["delimitedtext", "ogr"])
@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_build_trips_gives_same_trips_for_csv_variant(variant, provider_name, tmp_path):
    path = tmp_path / "points.csv"
    layer = write_csv_layer(path, **CSV_VARIANTS[variant])
    if provider_name == "ogr":
        layer = open_csv_with_ogr(path, "GB18030" if variant == "GB18030" else "UTF-8")

    assert build_trip_records(layer) == build_expected_sample_trips()


@pytest.mark.usefixtures("machine_in_berlin")
def test_build_trips_gives_same_trips_for_points_created_from_spreadsheet(spreadsheet_path):
    parameters = {
        "INPUT": QgsVectorLayer(spreadsheet_path),
        "XFIELD": "x",
        "YFIELD": "y",
        "TARGET_CRS": "EPSG:4326",
        "OUTPUT": "memory:",
    }
    points = processing.run("native:createpointslayerfromtable", parameters)["OUTPUT"]

    assert build_trip_records(points) == build_expected_sample_trips()


def test_build_trips_raises_with_advice_for_spreadsheet_without_points(spreadsheet_path):
    with pytest.raises(
        QgsProcessingException,
        match=r"has no points\..* run 'Import tracks'",
    ):
        build_trip_records(QgsVectorLayer(spreadsheet_path), **DEFAULT_FIELD_PARAMETERS)


def test_build_trips_raises_when_order_of_day_and_month_is_ambiguous(ambiguous_date_layer):
    with pytest.raises(
        QgsProcessingException,
        match=r"'01/02/2024 01:50' are ambiguous: .*\(TIME_FORMAT\) to the correct order",
    ):
        build_trip_records(ambiguous_date_layer)


def test_build_trips_resolves_ambiguous_date_with_time_format(ambiguous_date_layer):
    trips = build_trip_records(ambiguous_date_layer, TIME_FORMAT="%d/%m/%Y")

    assert trips[0]["start_time"] // DAY_S == -29  # 1 February, in days after 1 March.


def test_build_trips_raises_when_times_end_in_time_zone_abbreviation(tmp_path):
    layer = write_csv_layer(tmp_path / "points.csv", make_sample_lines("%Y-%m-%d %H:%M EST"))

    with pytest.raises(
        QgsProcessingException, match=r"ambiguous time zone abbreviation\. Set .*\(TIME_ZONE\)"
    ):
        build_trip_records(layer)


def test_detect_stays_finds_no_stays_in_csv_with_only_header(tmp_path):
    layer = write_csv_layer(tmp_path / "points.csv", ["id,time,x,y"])

    assert run_tool("detectstays", layer, **DEFAULT_FIELD_PARAMETERS)["NUM_STAYS"] == 0
