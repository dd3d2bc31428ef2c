"""Tests of dropped lines: the rows of a CSV file that QGIS silently omits from the layer.

The tools must count them in the output NUM_SKIPPED and log them, whether they parse the file
directly (the columnar path) or iterate over QGIS's features (the feature path).
"""

import pytest
from qgis.core import QgsProcessingException

from support.delimited_text import POINT_SETTINGS, make_track_lines, write_csv_layer
from support.layers import DEFAULT_FIELD_PARAMETERS, format_iso_time, read_column, run_tool
from support.reading import disable_columnar_readers


@pytest.mark.parametrize("read_path", ["columnar", "feature"])
@pytest.mark.parametrize("tool_id", ["cleanpoints", "buildtrips"])
def test_tool_counts_rows_whose_position_is_not_a_number(tool_id, read_path, tmp_path, monkeypatch):
    if read_path == "feature":
        disable_columnar_readers(monkeypatch)
    lines = make_track_lines()
    lines[3:3] = [
        f"a,{format_iso_time(1)},NA,NA",
        "",
        f"a,{format_iso_time(2)},10,",
        ",,,",
        f"a,{format_iso_time(3)},,",  # QGIS includes this row, with a NULL geometry.
    ]

    result = run_tool(tool_id, write_csv_layer(tmp_path / "points.csv", lines))

    assert result["NUM_SKIPPED"] == 3
    assert "Skipped 2 rows of 'test': no valid position, so QGIS omits" in result["log"]
    assert "first at line 4" in result["log"]


@pytest.mark.parametrize(
    ("newline", "encoding", "encoding_setting"),
    [
        ("\n", "utf-8", ""),
        ("\r\n", "utf-8-sig", ""),
        ("\r", "utf-8", ""),
        ("\r\n", "utf-16", "&encoding=UTF-16"),
    ],
)
def test_build_trips_counts_short_and_malformed_lines_but_not_multiline_cells(
    newline, encoding, encoding_setting, tmp_path
):
    records = ["exported by a logger", *make_track_lines(['a,"two\nlines"'], "id,note")]
    records[4:4] = [
        f"a,,{format_iso_time(1)},10",
        f'a,"x"y,{format_iso_time(2)},10,50',
        f'a,"p\nq",{format_iso_time(3)},NA,NA',
    ]
    lines = "\n".join(records).split("\n")
    settings = f"{POINT_SETTINGS}&skipLines=1{encoding_setting}"
    layer = write_csv_layer(tmp_path / "points.csv", lines, settings, newline, encoding)

    result = run_tool("buildtrips", layer, POINTS=None)

    assert result["NUM_SKIPPED"] == 3
    assert read_column(result["OUTPUT"], "n_points") == [10]
    assert "Skipped 2 rows of 'test': no valid position" in result["log"]
    assert "Skipped 1 row of 'test': misplaced quotes" in result["log"]


def test_build_trips_does_not_count_rows_that_a_filter_excludes(tmp_path):
    layer = write_csv_layer(tmp_path / "points.csv", make_track_lines(["a", "b"]))
    layer.setSubsetString("id = 'a'")

    assert run_tool("buildtrips", layer, POINTS=None)["NUM_SKIPPED"] == 0


def test_build_trips_raises_with_example_line_when_qgis_drops_every_row(tmp_path):
    lines = ["id,time,x,y", f"a,{format_iso_time(0)},NA,NA"]
    layer = write_csv_layer(tmp_path / "points.csv", lines)

    with pytest.raises(
        QgsProcessingException,
        match=r"No row of the file 'points\.csv' has valid coordinates.*line 2 is: a,.*NA,NA",
    ):
        run_tool("buildtrips", layer, **DEFAULT_FIELD_PARAMETERS)


def test_zone_visits_counts_zones_with_invalid_wkt(tmp_path):
    zone_lines = ["name,wkt", 'port,"POLYGON((9 49,11 49,11 51,9 49))"', "bay,NA"]
    zones = write_csv_layer(tmp_path / "zones.csv", zone_lines, "wktField=wkt&crs=EPSG:4326")
    points = write_csv_layer(tmp_path / "points.csv", make_track_lines())

    assert run_tool("zonevisits", points, ZONES=zones)["NUM_SKIPPED"] == 1
