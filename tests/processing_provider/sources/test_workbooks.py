"""Tests of reading times from spreadsheet workbooks, especially in the 1904 date system.

A workbook stores a time as a day number, counted from 1 January 1904 or, in the 1900 date system,
from 30 December 1899. GDAL ignores that epoch, so the tools correct the values. They must also do
so if the workbook is behind a VRT, a virtual layer or a join.
"""

import itertools
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
from osgeo import gdal
from qgis.core import (
    QgsField,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QMetaType

from support.layers import DEFAULT_FIELD_PARAMETERS, make_memory_layer, read_column, run_tool
from support.reading import build_trip_records
from support.tracks import BASE_TIME

EPOCH_1900 = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)
START_TIME = datetime(2024, 3, 4, 12)
START_TIME_S = START_TIME.replace(tzinfo=UTC).timestamp() - BASE_TIME
"""`START_TIME` in seconds after `BASE_TIME`, as the test helpers return date-times."""
ROW_COUNT = 20
SCHEMA_URL = "http://schemas.openxmlformats.org"


@pytest.fixture(autouse=True)
def clear_project():
    yield
    QgsProject.instance().removeAllMapLayers()


def compute_day_numbers(epoch):
    """Return the days from `epoch` to each of `ROW_COUNT` minutes that begin at `START_TIME`."""
    start_day = (START_TIME - epoch).total_seconds() / 86_400
    return [start_day + minute / 1440 for minute in range(ROW_COUNT)]


def format_sheet_row(row_number, values):
    """Return the XML of a row of `values`. A number in column B has the date style."""
    cells = (
        f'<c r="{column}{row_number}" t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, str)
        else f'<c r="{column}{row_number}" s="{int(column == "B")}"><v>{value}</v></c>'
        for column, value in zip("ABCDEFG", values, strict=True)
    )
    return f'<row r="{row_number}">{"".join(cells)}</row>'


def write_xlsx(path, epoch=EPOCH_1904, last_time_text=""):
    """Write one track to `path`, and return `path`.

    The columns `time` (date cells), `day_number` (plain numbers) and `time_text` hold the same
    times. `key` is the row index. `last_time_text`, if set, replaces the last cell of `time`.
    """
    rows = [["id", "time", "day_number", "key", "x", "y", "time_text"]]
    for index, day_number in enumerate(compute_day_numbers(epoch)):
        time_text = f"2024/03/04 12:{index:02}:00"
        rows.append(["a", day_number, day_number, index, 10.001 + index / 200, 50.5, time_text])
    if last_time_text:
        rows[-1][1] = last_time_text
    sheet_data = "".join(format_sheet_row(number, row) for number, row in enumerate(rows, start=1))
    namespace = f'xmlns="{SCHEMA_URL}/spreadsheetml/2006/main"'
    relationships_url = f"{SCHEMA_URL}/officeDocument/2006/relationships"
    contents_by_member = {
        "[Content_Types].xml": (
            '<Types><Override PartName="/xl/worksheets/sheet1.xml" ContentType='
            '"application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"/></Types>'
        ),
        "xl/workbook.xml": (
            f'<workbook {namespace} xmlns:r="{relationships_url}">'
            f'<workbookPr date1904="{str(epoch == EPOCH_1904).lower()}"/>'
            '<sheets><sheet name="fixes" sheetId="1" r:id="rId1"/></sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": (
            f'<Relationships><Relationship Id="rId1" Type="{relationships_url}/worksheet" '
            'Target="worksheets/sheet1.xml"/></Relationships>'
        ),
        "xl/styles.xml": (
            f'<styleSheet {namespace}><numFmts><numFmt numFmtId="164" formatCode='
            '"yyyy-mm-dd hh:mm:ss"/></numFmts><cellStyleXfs><xf numFmtId="0"/></cellStyleXfs>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>'
        ),
        "xl/worksheets/sheet1.xml": (
            f"<worksheet {namespace}><sheetData>{sheet_data}</sheetData></worksheet>"
        ),
    }
    with ZipFile(path, "w") as archive:
        for member_name, content in contents_by_member.items():
            archive.writestr(member_name, content)
    return path


def write_ods(path):
    """Write the track of `write_xlsx` with ISO 8601 date cells and day numbers from 1904."""
    converted_path = path.with_name("converted.ods")
    gdal.VectorTranslate(str(converted_path), str(write_xlsx(path.with_name("source.xlsx"))))
    epoch_settings = (
        '<table:calculation-settings><table:null-date table:date-value="1904-01-01"/>'
        "</table:calculation-settings>"
    )
    with ZipFile(converted_path) as source, ZipFile(path, "w") as target:
        for member_name in source.namelist():
            # GDAL ignored the epoch during the conversion, so its dates are 1,462 days early.
            content = source.read(member_name).decode().replace("2020-03-03", "2024-03-04")
            content = content.replace("<table:table ", f"{epoch_settings}<table:table ")
            target.writestr(member_name, content)
    return path


@pytest.fixture(scope="module")
def workbook_paths(tmp_path_factory):
    """Return the paths of three workbooks with the same track, by date system and format."""
    directory = tmp_path_factory.mktemp("workbooks")
    return {
        "1904 xlsx": write_xlsx(directory / "xlsx_1904.xlsx"),
        "1900 xlsx": write_xlsx(directory / "xlsx_1900.xlsx", EPOCH_1900),
        "1904 ods": write_ods(directory / "ods_1904.ods"),
    }


@pytest.fixture
def xlsx_1904_path(workbook_paths):
    return workbook_paths["1904 xlsx"]


def open_vrt_layer(*workbook_paths):
    """Return a VRT point layer of one workbook, or of the union of several."""
    layers_xml = "".join(
        f'<OGRVRTLayer name="fixes"><SrcDataSource>{path}</SrcDataSource><LayerSRS>EPSG:4326'
        '</LayerSRS><GeometryField encoding="PointFromColumns" x="x" y="y"/></OGRVRTLayer>'
        for path in workbook_paths
    )
    if len(workbook_paths) > 1:
        layers_xml = f'<OGRVRTUnionLayer name="all">{layers_xml}</OGRVRTUnionLayer>'
    vrt_name = "+".join(path.stem for path in workbook_paths) + ".vrt"
    vrt_path = workbook_paths[0].with_name(vrt_name)
    vrt_path.write_text(f"<OGRVRTDataSource>{layers_xml}</OGRVRTDataSource>")
    return QgsVectorLayer(str(vrt_path), "test")


def open_virtual_layer(workbook_path):
    """Return a virtual point layer of the workbook, which also has `time` as `renamed_time`."""
    QgsProject.instance().addMapLayer(QgsVectorLayer(str(workbook_path), "sheet"))
    query = (
        "SELECT id, time AS renamed_time, time, day_number, time_text, "
        "MakePoint(x, y, 4326) AS geometry FROM sheet"
    )
    return QgsVectorLayer(f"?query={query}", "virtual", "virtual")


def open_joined_layer(workbook_path):
    """Return a memory point layer to which the columns of the workbook are joined."""
    rows = [[f"Point({10 + index / 200} 50)", index] for index in range(ROW_COUNT)]
    layer = make_memory_layer("Point", "row:int", rows)
    sheet = QgsProject.instance().addMapLayer(QgsVectorLayer(str(workbook_path), "sheet"))
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(sheet)
    join.setJoinFieldName("key")
    join.setTargetFieldName("row")
    join.setPrefix("")
    assert layer.addJoin(join)
    return layer


def read_start_times(layer, time_field="time", **parameters):
    """Return the start time of each trip in `layer`, in seconds after `BASE_TIME`."""
    trips = build_trip_records(layer, ID_FIELD="id", TIME_FIELD=time_field, **parameters)
    return [trip["start_time"] for trip in trips]


@pytest.mark.parametrize(
    ("workbook_type", "open_layer"),
    [
        *itertools.product(
            ["1904 xlsx", "1904 ods"], [open_vrt_layer, open_virtual_layer, open_joined_layer]
        ),
        ("1900 xlsx", open_vrt_layer),
    ],
)
def test_build_trips_applies_workbook_epoch(workbook_type, open_layer, workbook_paths):
    layer = open_layer(workbook_paths[workbook_type])

    assert read_start_times(layer, "time") == [START_TIME_S]
    assert read_start_times(layer, "time_text") == [START_TIME_S]
    assert read_start_times(layer, "day_number", TIME_FORMAT="excel") == [START_TIME_S]


def test_build_trips_corrects_renamed_date_field(xlsx_1904_path):
    assert read_start_times(open_virtual_layer(xlsx_1904_path), "renamed_time") == [START_TIME_S]


def test_build_trips_does_not_shift_field_that_user_has_corrected(xlsx_1904_path):
    layer = open_vrt_layer(xlsx_1904_path)
    layer.addExpressionField(
        "time + to_interval('1462 days')", QgsField("corrected_time", QMetaType.Type.QDateTime)
    )

    assert read_start_times(layer, "corrected_time") == [START_TIME_S]


def test_build_trips_does_not_shift_day_numbers_when_format_names_epoch(xlsx_1904_path):
    layer = open_vrt_layer(xlsx_1904_path)

    start_times = read_start_times(layer, "day_number", TIME_FORMAT="days since 1904-01-01")

    assert start_times == [START_TIME_S]


def test_build_trips_reads_same_times_from_union_of_both_date_systems(workbook_paths):
    layer = open_vrt_layer(workbook_paths["1904 xlsx"], workbook_paths["1900 xlsx"])

    result = run_tool("buildtrips", layer, **DEFAULT_FIELD_PARAMETERS)

    assert read_column(result["OUTPUT"], "start_time") == [START_TIME_S]
    assert f"Skipped {ROW_COUNT} rows of 'test': same object and time" in result["log"]


@pytest.mark.parametrize(
    ("last_time_text", "expected_fix_count"), [("NA", 19), ("2024/03/04 12:19:00", 20)]
)
def test_build_trips_corrects_date_cells_in_column_that_also_has_text(
    last_time_text, expected_fix_count, tmp_path
):
    layer = open_vrt_layer(write_xlsx(tmp_path / "book.xlsx", last_time_text=last_time_text))

    [trip] = build_trip_records(layer, **DEFAULT_FIELD_PARAMETERS)

    assert (trip["start_time"], trip["n_points"]) == (START_TIME_S, expected_fix_count)


def test_clean_points_corrects_copied_dates_and_day_numbers(xlsx_1904_path):
    parameters = {"ID_FIELD": "id", "TIME_FIELD": "day_number", "TIME_FORMAT": "excel"}

    points = run_tool("cleanpoints", open_vrt_layer(xlsx_1904_path), **parameters)["OUTPUT"]

    expected_day_numbers = compute_day_numbers(EPOCH_1900)
    assert read_column(points, "day_number") == pytest.approx(expected_day_numbers, abs=1e-6)
    assert read_start_times(points) == [START_TIME_S]


def test_build_trips_corrects_dates_in_keep_fields(xlsx_1904_path):
    parameters = {**DEFAULT_FIELD_PARAMETERS, "KEEP_FIELDS": ["time"], "POINTS": None}

    trips = run_tool("buildtrips", open_vrt_layer(xlsx_1904_path), **parameters)["OUTPUT"]

    assert next(trips.getFeatures())["time"].toPyDateTime() == START_TIME


def test_place_flows_corrects_dates_of_workbook_opened_directly(xlsx_1904_path):
    parameters = {**DEFAULT_FIELD_PARAMETERS, "PLACE_FIELD": "key", "END_FIELD": "time"}

    result = run_tool("placeflows", QgsVectorLayer(str(xlsx_1904_path)), **parameters)

    assert "Times run from 2024-03-04 12:00:00 UTC" in result["log"]


@pytest.mark.parametrize("epoch", [EPOCH_1900, EPOCH_1904])
@pytest.mark.parametrize("date_format", ["m/d/yy h:mm", "yyyy-mm-dd h:mm", "dd.mm.yyyy"])
def test_import_tracks_reads_whole_time_of_date_cells_in_any_format(tmp_path, epoch, date_format):
    path = tmp_path / "formatted.xlsx"
    styles = (
        f'<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{date_format}"/></numFmts>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>'
    )
    with ZipFile(write_xlsx(tmp_path / "a.xlsx", epoch)) as source, ZipFile(path, "w") as target:
        for member in source.namelist():
            target.writestr(member, styles if member == "xl/styles.xml" else source.read(member))

    result = run_tool("importtracks", FILES=[str(path)], TIME_FIELD="time")

    expected_times = [START_TIME_S + 60 * index for index in range(ROW_COUNT)]
    assert read_column(result["OUTPUT"], "time") == expected_times
