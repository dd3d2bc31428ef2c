"""A value is written to each file format without loss, or the run fails with the reason."""

import json
import re

import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    make_memory_layer,
    read_column,
    read_records,
    run_tool,
)
from support.outputs import make_single_object_layer, read_directory

FORMULAS = ["+A1", "-SUM", "=1+1", "@SUM(A1)"]


def format_formula_message(text):
    return re.escape(f"would evaluate the text '{text}' as a formula")


@pytest.mark.parametrize("text", FORMULAS)
def test_csv_output_refuses_formula_as_id(text, tmp_path):
    with pytest.raises(QgsProcessingException, match=format_formula_message(text)):
        run_tool("cleanpoints", make_single_object_layer(text), OUTPUT=str(tmp_path / "clean.csv"))


@pytest.mark.parametrize("text", FORMULAS)
def test_csv_output_refuses_formula_as_field_name(text, tmp_path):
    layer = make_single_object_layer("a")
    layer.dataProvider().renameAttributes({0: text})
    layer.updateFields()

    with pytest.raises(QgsProcessingException, match=format_formula_message(text)):
        run_tool("cleanpoints", layer, ID_FIELD=text, OUTPUT=str(tmp_path / "clean.csv"))


@pytest.mark.parametrize("text", ["+4917012345", "-1.5e3", "-", "@ann"])
def test_csv_output_accepts_signed_text_that_is_not_a_formula(text, tmp_path):
    output = str(tmp_path / "clean.csv")

    run_tool("cleanpoints", make_single_object_layer(text), OUTPUT=output)

    assert set(read_column(output, "id")) == {text}


@pytest.mark.parametrize(
    ("object_id", "suffix", "message"),
    [
        (2**62, "shp", f"Shapefile would round the number {2**62} "),
        (10**15, "xlsx", f"XLSX would round the number {10**15} "),
        ("A ", "shp", "Shapefile would remove the leading or trailing spaces of the id 'A '"),
    ],
)
def test_output_refuses_id_that_its_format_would_alter(object_id, suffix, message, tmp_path):
    layer = make_single_object_layer(object_id)

    with pytest.raises(QgsProcessingException, match=message):
        run_tool("detectstays", layer, OUTPUT=str(tmp_path / f"stays.{suffix}"))

    assert read_directory(tmp_path) == {}


@pytest.mark.usefixtures("machine_in_berlin")
@pytest.mark.parametrize(
    "suffix", ["gpkg", "gpkg|layername=b", "shp", "csv", "geojson", "fgb", "parquet", "sqlite"]
)
def test_copied_fields_keep_utc_offsets_and_decimals_when_output_is_replaced(suffix, tmp_path):
    # 00:00, 00:01 and 00:02 UTC. The last has no offset, so it is in TIME_ZONE.
    times = [
        QDateTime(QDate(2024, 3, 1), QTime(8, 0), Qt.TimeSpec.OffsetFromUTC, 8 * 3600),
        QDateTime(QDate(2024, 3, 1), QTime(1, 1), Qt.TimeSpec.OffsetFromUTC, 3600),
        QDateTime(QDate(2024, 2, 29), QTime(19, 2)),
    ]
    rows = [[f"Point(10.00{index} 50)", "a", time, 1.25e-4] for index, time in enumerate(times)]
    layer = make_memory_layer("Point", "id:string,time:datetime,rate:double(0)", rows)
    parameters = {**DEFAULT_FIELD_PARAMETERS, "TIME_ZONE": "America/New_York"}
    output = str(tmp_path / f"clean.{suffix}")
    run_tool("cleanpoints", layer, **parameters, OUTPUT=output)

    uri = run_tool("cleanpoints", layer, **parameters, OUTPUT=output)["OUTPUT"]

    [trip] = read_records(run_tool("buildtrips", uri, **parameters)["OUTPUT"])
    assert (trip["start_time"], trip["end_time"], trip["n_points"]) == (0, 120, 3)
    assert read_column(uri, "rate") == [1.25e-4] * 3


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "sqlite", "fgb", "shp", "csv"])
def test_copied_field_keeps_nested_json(suffix, tmp_path):
    details = {"crew": ["Zoë", None], "draught": 4.5}
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [10, 50]},
            "properties": {"id": "a", "time": f"2024-03-01T0{hour}:00:00Z", "details": value},
        }
        for hour, value in enumerate([details, None])
    ]
    input_path = tmp_path / "nested.geojson"
    input_path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    output = str(tmp_path / f"clean.{suffix}")

    run_tool("cleanpoints", str(input_path), **DEFAULT_FIELD_PARAMETERS, OUTPUT=output)

    copied_value, copied_null = read_column(output, "details")
    copied_details = json.loads(copied_value) if isinstance(copied_value, str) else copied_value
    assert copied_details["draught"] == 4.5
    assert not copied_null
