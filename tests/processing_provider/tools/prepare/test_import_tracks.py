"""Tests of the tool 'Import tracks', on generated exports of known fixes."""

import gzip
import json
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import processing
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.layers import (
    RecordingFeedback,
    make_memory_layer,
    read_column,
    run_tool,
    run_tools_in_background,
    save_and_reopen_layer,
)
from support.tracks import BASE_TIME
from trackminer.processing_provider.importing import spreadsheets
from trackminer.processing_provider.readers.field_detection import detect_field_selection
from trackminer.processing_provider.writers import intermediate_layer

START = datetime(2024, 3, 20, 23, 30)
TIMES = [START + timedelta(minutes=5 * index) for index in range(12)]
ISO_TIMES = [f"{time.isoformat()}Z" for time in TIMES]
POSITIONS = [[round(-10.5 + index / 100, 2), 50.25] for index in range(12)]
HEADER = "id,time,lon,lat"


def make_lines(template="a,{time},{x},{y}", years=0, north_deg=0):
    """Return a line for each of `TIMES`, later by `years` and moved by `north_deg`."""
    return [
        template.format(time=time.replace(year=time.year + years), x=x, y=y + north_deg)
        for time, (x, y) in zip(TIMES, POSITIONS, strict=True)
    ]


def make_text(header=HEADER, *arguments, **keywords):
    return "\n".join([header, *make_lines(*arguments, **keywords), ""])


@pytest.fixture
def import_texts(tmp_path):
    """Return a function that writes files by name, imports them, and returns the results."""

    def write_and_import(texts_by_name, **parameters):
        for name, text in texts_by_name.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        if "DIRECTORY" not in parameters:
            parameters.setdefault("FILES", [str(tmp_path / name) for name in texts_by_name])
        feedback = parameters.pop("feedback", None) or RecordingFeedback()
        parameters.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
        results = processing.run("trackminer:importtracks", parameters, feedback=feedback)
        return {**results, "log": feedback.text}

    return write_and_import


def list_object_ids(result):
    return list(dict.fromkeys(read_column(result["OUTPUT"], "object_id")))


def assert_has_expected_fixes(result):
    layer = result["OUTPUT"]
    points = [feature.geometry().vertexAt(0) for feature in layer.getFeatures()]
    expected_times = [time.replace(tzinfo=UTC).timestamp() - BASE_TIME for time in TIMES]
    assert read_column(layer, "time") == expected_times
    assert [[round(point.x(), 6), round(point.y(), 6)] for point in points] == POSITIONS


def make_line_feature(coordinates=POSITIONS, geometry_type="LineString", **properties):
    geometry = {"type": geometry_type, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def make_kml(*names):
    track = "".join(f"<when>{time}</when>" for time in ISO_TIMES)
    track += "".join(f"<gx:coord>{x} {y} 0</gx:coord>" for x, y in POSITIONS)
    marks = (
        f"<Placemark><name>{name}</name><gx:Track>{track}</gx:Track></Placemark>" for name in names
    )
    return (
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(marks)}</Document></kml>'
    )


def make_gpx(*north_offsets_deg):
    tracks = (
        "".join(
            make_lines('<trkpt lon="{x}" lat="{y}"><time>{time:%FT%T}Z</time></trkpt>', 0, offset)
        )
        for offset in north_offsets_deg
    )
    return f'<gpx version="1.1">{"".join(f"<trk><trkseg>{t}</trkseg></trk>" for t in tracks)}</gpx>'


KML_POINT = (
    "<Placemark><TimeStamp><when>{time:%FT%T}Z</when></TimeStamp>"
    "<Point><coordinates>{x},{y}</coordinates></Point></Placemark>"
)
MOVING_POINT = {"type": "MovingPoint", "datetimes": ISO_TIMES, "coordinates": POSITIONS}
EQUIVALENT_FILES = {
    "title.csv": "\ufeffFleet, March\n\nPrinted,2024-04-01\n"
    + make_text("ID,Time,LON,Lat")
    + ",,,\n",
    "semicolons.csv": make_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs.txt": make_text().replace(",", "\t").replace("\n", "\r"),
    "padded.csv": make_text(HEADER, 'a,"{time}",{x},{y}').replace(",", ", "),
    "day_first.csv": make_text(HEADER, "a,{time:%d.%m.%Y %H:%M},{x},{y}"),
    "short_year.csv": make_text(HEADER, "a,{time:%m/%d/%y %I:%M %p},{x},{y}"),
    "month_name.csv": make_text("id,Day,Time,lon,lat", "a,{time:%d-%b-%y,%H:%M},{x},{y}"),
    "pair.csv": make_text("Date,Time,Position", '{time:%m/%d/%Y,%T},"{y},{x}"'),
    "compressed.csv.gz": gzip.compress(make_text().encode()),
    "latin_1.csv": make_text("id,time,Longitude [°],Latitude [°]").encode("latin-1"),
    "track.kml": make_kml("a"),
    "points.kml": f"<kml><Document>{''.join(make_lines(KML_POINT))}</Document></kml>",
    "track.gpx": make_gpx(0),
    "times.geojson": json.dumps(make_line_feature(datetimes=ISO_TIMES)),
    "parts.geojson": json.dumps(
        make_line_feature(
            [POSITIONS[:5], POSITIONS[5:]],
            "MultiLineString",
            coordinateProperties={"times": [ISO_TIMES[:5], ISO_TIMES[5:]]},
        )
    ),
    "moving.json": json.dumps({"type": "Feature", "temporalGeometry": MOVING_POINT}),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_import_tracks_returns_same_fixes_for_each_format(import_texts, name):
    result = import_texts({name: EQUIVALENT_FILES[name]})

    assert_has_expected_fixes(result)
    assert (result["NUM_OBJECTS"], result["NUM_SKIPPED"]) == (1, 0)


def test_import_tracks_reads_tracks_of_kmz_as_objects(import_texts, tmp_path):
    with ZipFile(tmp_path / "birds.kmz", "w") as archive:
        archive.writestr("doc.kml", make_kml("Ada", "Bo"))

    assert list_object_ids(import_texts({}, FILES=[str(tmp_path / "birds.kmz")])) == ["Ada", "Bo"]


def test_import_tracks_separates_gpx_tracks_when_they_are_simultaneous(import_texts):
    assert import_texts({"two.gpx": make_gpx(0, 1)})["NUM_OBJECTS"] == 2


def test_import_tracks_merges_files_with_other_columns_and_crs(import_texts, tmp_path):
    rows = [[f"Point({1000 * index} 5000)", 7, time, 1.5] for index, time in enumerate(ISO_TIMES)]
    layer = make_memory_layer("Point", "mmsi:long,seen:string,depth:double", rows, "EPSG:3857")
    save_and_reopen_layer(layer, tmp_path / "a.gpkg")
    text = make_text("MMSI,time,lon,lat,Depth", "7,{time},{x},{y},2", years=1)

    result = import_texts({"b.csv": text}, DIRECTORY=str(tmp_path))

    assert list_object_ids(result) == [7]
    assert read_column(result["OUTPUT"], "source_file") == ["a.gpkg"] * 12 + ["b.csv"] * 12
    assert read_column(result["OUTPUT"], "depth") == [1.5] * 12 + [2] * 12
    assert result["OUTPUT"].extent().xMaximum() == pytest.approx(11_000 / 111_319.49)


@pytest.mark.parametrize(
    ("id_source", "expected_ids"),
    [(0, ["2024/ada", "2025/ada", "bo"]), (2, [2024, 2025]), (3, [1])],
)
def test_import_tracks_derives_ids_from_paths_when_files_have_no_id(
    import_texts, id_source, expected_ids
):
    texts = {
        name: make_text("sex,time,lon,lat,trip_id", "f,{time},{x},{y},1", years)
        for years, name in enumerate(("2024/ada.csv", "2025/ada.csv", "2025/bo.csv"))
    }

    assert list_object_ids(import_texts(texts, ID_SOURCE=id_source)) == expected_ids


def test_import_tracks_resolves_date_order_from_all_files(import_texts):
    texts = {f"{day}.csv": f"{HEADER}\nbus,{day}/03/2024 08:00,10,50" for day in (12, 13)}

    result = import_texts(texts)

    assert list_object_ids(result) == ["bus"]
    assert "Times run from 2024-03-12 08:00:00 UTC to 2024-03-13" in result["log"]


@pytest.mark.parametrize(
    "ids", [["007", "7"], ["150.1", "150.10"], [2**53, 2**53 + 1], ["Nan", "拖轮"]]
)
def test_import_tracks_keeps_ids_distinct_and_unchanged(import_texts, ids):
    lines = [line for object_id in ids for line in make_lines(f"{object_id},{{time}},{{x}},{{y}}")]

    result = import_texts({"a.csv": "\n".join([HEADER, *lines])})

    assert list_object_ids(result) == ids
    assert list(dict.fromkeys(read_column(result["OUTPUT"], "id"))) == ids


def test_import_tracks_counts_each_invalid_row_in_any_chunk(import_texts, monkeypatch):
    monkeypatch.setattr(spreadsheets, "_CHUNK_BYTES", 60)
    invalid_lines = [
        "a,2024-03-22 08:00,1",
        'a,"2024-03-2',
        "a,2024-03-22 08:01,1,5,2,5,true",
        "N/A,2024-03-22 08:02,1,2,,",
        "a,soon,1,2,,",
        "a,2024-03-22 08:03,NA,NA,,",
        "a,2024-03-22 08:04,0,0,,",
        "a,2024-03-22 08:05,1,2,false,",
        "Total,,1,2,,",
    ]
    lines = make_lines('a,{time},{x},{y},true,"two\nlines"')
    text = "\n".join([f"{HEADER},visible,note", *lines, lines[0], *invalid_lines])

    result = import_texts({"a.csv": text})

    assert_has_expected_fixes(result)
    assert result["NUM_SKIPPED"] == len(invalid_lines) + 1


def test_import_tracks_fills_reported_fields_that_dialogs_preselect(import_texts):
    header = "MMSI,BaseDateTime,LON,LAT,SOG,COG,HDOP,VesselName"

    result = import_texts({"a.csv": make_text(header, "7,{time},{x},{y},10,-60.6,2,TUG")})

    feature = next(result["OUTPUT"].getFeatures())
    selection = detect_field_selection(result["OUTPUT"])
    roles = ("ID", "NAME", "ERROR", "SPEED", "COURSE")
    assert [feature[selection[f"{role}_FIELD"]] for role in roles] == [7, "TUG", 10, 18.52, 349]
    assert "Detected export format: MarineCadastre" in result["log"]


@pytest.mark.parametrize(("speed", "expected_kmh"), [(4.6, 4.6 * 1.852), (900, None)])
def test_import_tracks_uses_speed_only_if_its_unit_matches_positions(
    import_texts, speed, expected_kmh
):
    text = make_text(f"{HEADER},speed", f"a,{{time}},{{x}},{{y}},{speed}")

    feature = next(import_texts({"a.csv": text})["OUTPUT"].getFeatures())

    assert feature.attributeMap().get("reported_speed_kmh") == pytest.approx(expected_kmh)


def test_import_tracks_applies_overrides(import_texts):
    text = make_text("id:b:c", "ö:{time:%Y%m%d %H%M}:{x} {y}").replace(":", "~")
    parameters = {"TIME_FIELD": "B", "X_FIELD": "c", "COORDINATE_ORDER": 2, "ID_FIELD": "-"}

    result = import_texts(
        {"a.csv": text.encode("utf-16")}, DELIMITER="~", ENCODING="utf-16", **parameters
    )

    assert_has_expected_fixes(result)
    assert list_object_ids(result) == ["a"]


@pytest.mark.parametrize(
    ("header", "expected_crs"), [("e,n,X,Y", "EPSG:32629"), ("lon,lat,X,Y", "EPSG:4326")]
)
def test_import_tracks_applies_projected_crs_only_to_projected_columns(
    import_texts, header, expected_crs
):
    text = make_text(f"time,{header}", "{time},{x},{y},400000,5500000")

    assert import_texts({"a.csv": text}, CRS="EPSG:32629")["OUTPUT"].crs().authid() == expected_crs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "$GPRMC,123519,A,4807.038,N,01131.000,E,022.4,084.4,230394,,*6A", "GPSBabel"),
        ("a.igc", "AXXX\nB1101355206343N00006198WA0058700558", "GPSBabel"),
        ("a.csv", make_text("id,time,a,b"), r"'a.csv'.*\(X_FIELD\).*id, time, a, b"),
        (
            "a.csv",
            make_text(HEADER, "a,03/04/2024 {time:%T},{x},{y}"),
            r"ambiguous.*\(TIME_FORMAT\)",
        ),
        ("a.csv", make_text(HEADER, "a,03/04/24 {time:%T},{x},{y}"), r"03/04/24.*\(TIME_FORMAT\)"),
        ("a.csv", make_text("id,time,x,y", "a,{time},400000,5500000"), r"not longitude.*\(CRS\)"),
        ("a.csv", make_text(HEADER, "ö,{time},{x},{y}").encode("latin-1"), r"\(ENCODING\)"),
        ("a.json", json.dumps(make_line_feature(times=ISO_TIMES[1:])), "11 times for 12 vertices"),
        ("a.geojson", json.dumps(make_line_feature()), "no lines with times"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_import_tracks_raises_error_that_names_remedy(import_texts, name, text, message):
    with pytest.raises(QgsProcessingException, match=message):
        import_texts({name: text})


def test_import_tracks_skips_other_files_and_earlier_output_in_directory(import_texts, tmp_path):
    texts = {"a.csv": make_text(), "animals.csv": "id,sex\na,f"}
    parameters = {"DIRECTORY": str(tmp_path), "OUTPUT": str(tmp_path / "tracks.gpkg")}
    import_texts(texts, **parameters)

    result = import_texts(texts, **parameters)

    assert (result["NUM_FIXES"], result["NUM_SKIPPED"]) == (12, 0)
    assert "'animals.csv' cannot be imported" in result["log"]


def test_import_tracks_refuses_to_overwrite_input(import_texts, tmp_path):
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        import_texts({"a.csv": make_text()}, OUTPUT=str(tmp_path / "a.csv"))

    assert (tmp_path / "a.csv").read_text() == make_text()


def test_import_tracks_raises_when_canceled(import_texts):
    feedback = RecordingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 5 and feedback.cancel())

    with pytest.raises(QgsProcessingException, match="Cancelled"):
        import_texts({"a.csv": make_text()}, feedback=feedback)


def test_import_tracks_returns_file_backed_layer_that_tools_read_when_run_in_background(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(intermediate_layer, "MIN_FILE_BACKED_ROWS", 1)
    (tmp_path / "a.gpx").write_text(make_gpx(0))
    parameters = {"FILES": [str(tmp_path / "a.gpx")], "OUTPUT": "TEMPORARY_OUTPUT"}

    [result] = run_tools_in_background(("importtracks", parameters))

    assert result["OUTPUT"].providerType() == "ogr"
    assert run_tool("buildtrips", result["OUTPUT"], ID_FIELD="object_id")["NUM_TRIPS"] == 1


@pytest.mark.parametrize(("name", "field"), [("pair.csv", "Date"), ("times.geojson", "datetimes")])
def test_other_tool_names_import_tracks_when_it_refuses_layer(tmp_path, name, field):
    (tmp_path / name).write_text(EQUIVALENT_FILES[name])

    with pytest.raises(QgsProcessingException, match="run 'Import tracks'"):
        run_tool("buildtrips", QgsVectorLayer(str(tmp_path / name)), ID_FIELD="", TIME_FIELD=field)


def test_import_tracks_requires_time_zone_when_local_times_have_no_offset(import_texts):
    texts = {"a.csv": make_text("id,local_time,lon,lat")}

    with pytest.raises(QgsProcessingException, match="'local_time' has local times"):
        import_texts(texts)
    assert_has_expected_fixes(import_texts(texts, TIME_ZONE="UTC"))


def test_import_tracks_reads_local_times_that_have_offsets(import_texts):
    texts = {"a.csv": make_text("id,local_time,lon,lat", "a,{time}+00:00,{x},{y}")}

    assert_has_expected_fixes(import_texts(texts))
