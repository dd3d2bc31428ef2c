"""Tests of restoring the text of CSV columns whose type, as QGIS detects it, loses information.

For example, QGIS reads the id 007 as the integer 7. The result must be the same whether the file is
parsed directly (the columnar path) or through QGIS's features (the feature path).
"""

from datetime import timedelta

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.delimited_text import (
    build_expected_sample_trips,
    make_sample_lines,
    make_track_lines,
    write_csv_layer,
)
from support.layers import read_column, read_records, run_tool
from support.reading import build_trip_records, disable_columnar_readers, open_layer_source
from trackminer.algorithms.progress import discard_progress
from trackminer.processing_provider.sources.batch import ReadRequest

LOSSY_CODE_PAIRS = [
    ("150.1", "150.10"),
    ("0", "1"),
    ("yes", "no"),
    ("T", "F"),
    ("+4917012345", "+4917012346"),
    ("1e5", "2e5"),
    ("-0", "0"),
    ("007", "8"),
    ("2024-03-01", "2024/03/01"),
]
"""Pairs of values that type detection merges or reformats, and that are restored in any field."""
LOSSY_ID_PAIRS = [
    *LOSSY_CODE_PAIRS,
    ("true", "True"),
    ("150.10", "150.20"),
    ("5", "5 "),
    ("007", "07"),
    ("1e3", "1000"),
    ("89014103211118510720", "89014103211118510721"),
    ("08:05", "08:05:00"),
    ("2024-03-01 08:05", "2024-03-01T08:05:00"),
]
"""The pairs that are restored in an id field."""
ID_PAIRS_BY_DETECTED_TYPE = {
    "integer": ("007", "07"),
    "double": ("150.1", "150.10"),
    "boolean": ("yes", "no"),
    "date": ("2024-03-01", "2024/03/01"),
    "time": ("08:05", "08:05:00"),
    "datetime": ("2024-03-01 08:05", "2024-03-01T08:05:00"),
}
CODE_PAIRS_BY_FIELD = {f"code_{index}": pair for index, pair in enumerate(LOSSY_CODE_PAIRS)}


@pytest.fixture(params=["columnar", "feature"])
def each_read_path(request, monkeypatch):
    """Run the test once with the columnar reader enabled, and once with it disabled."""
    if request.param == "feature":
        disable_columnar_readers(monkeypatch)


@pytest.fixture
def layer_with_codes(tmp_path):
    """Return the tracks `a` and `b`, with the fields of `CODE_PAIRS_BY_FIELD` and `length`."""
    columns = {"id": ("a", "b"), **CODE_PAIRS_BY_FIELD, "length": ("12.50", "14.00")}
    line_prefixes = [",".join(cells) for cells in zip(*columns.values(), strict=True)]
    return write_csv_layer(
        tmp_path / "points.csv", make_track_lines(line_prefixes, ",".join(columns))
    )


def read_object_ids(layer):
    """Return the object id of each trip that 'Build trips' finds in `layer`."""
    return [trip["object_id"] for trip in build_trip_records(layer)]


@pytest.mark.usefixtures("each_read_path")
@pytest.mark.parametrize("object_ids", LOSSY_ID_PAIRS, ids="|".join)
def test_read_rows_restores_ids_that_type_detection_changes(object_ids, tmp_path):
    layer = write_csv_layer(tmp_path / "points.csv", make_track_lines(object_ids))
    request = ReadRequest(("id",), ("time",), True, id_fields=("id",))

    rows = open_layer_source(layer).read_rows(request, discard_progress)

    assert rows.get_labels("id").tolist() == [object_ids[0]] * 10 + [object_ids[1]] * 10


@pytest.mark.parametrize(
    ("detected_type", "read_path"),
    [
        *((detected_type, "columnar") for detected_type in ID_PAIRS_BY_DETECTED_TYPE),
        ("integer", "feature"),
        ("datetime", "feature"),
    ],
)
def test_tools_write_restored_ids_to_every_output(detected_type, read_path, tmp_path, monkeypatch):
    if read_path == "feature":
        disable_columnar_readers(monkeypatch)
    object_ids = ID_PAIRS_BY_DETECTED_TYPE[detected_type]
    layer = write_csv_layer(tmp_path / "points.csv", make_track_lines(object_ids))
    assert layer.fields().field("id").typeName().startswith(detected_type[:4])

    trip_result = run_tool("buildtrips", layer, KEEP_FIELDS=["id"])
    cleaned_path = run_tool("cleanpoints", layer, OUTPUT=str(tmp_path / "cleaned.gpkg"))["OUTPUT"]

    assert read_column(trip_result["OUTPUT"], "object_id") == sorted(object_ids)
    assert read_column(trip_result["OUTPUT"], "id") == sorted(object_ids)
    assert set(read_column(trip_result["POINTS"], "id")) == set(object_ids)
    assert set(read_column(cleaned_path, "id")) == set(object_ids)


@pytest.mark.usefixtures("each_read_path")
def test_build_trips_restores_codes_but_not_measurements_in_keep_fields(layer_with_codes):
    trips = build_trip_records(layer_with_codes, KEEP_FIELDS=[*CODE_PAIRS_BY_FIELD, "length"])

    code_pairs = {name: tuple(trip[name] for trip in trips) for name in CODE_PAIRS_BY_FIELD}
    assert code_pairs == CODE_PAIRS_BY_FIELD
    assert [trip["length"] for trip in trips] == [12.5, 14]


@pytest.mark.usefixtures("each_read_path")
def test_clean_points_restores_codes_but_not_measurements_in_copied_fields(layer_with_codes):
    points = read_records(run_tool("cleanpoints", layer_with_codes)["OUTPUT"])

    for name, pair in {**CODE_PAIRS_BY_FIELD, "length": (12.5, 14)}.items():
        assert {(point["id"], point[name]) for point in points} == {("a", pair[0]), ("b", pair[1])}


@pytest.mark.parametrize(
    ("object_names", "read_path"),
    [*((pair, "columnar") for pair in LOSSY_CODE_PAIRS), (("007", "8"), "feature")],
    ids=str,
)
def test_build_trips_restores_codes_in_name_field(object_names, read_path, tmp_path, monkeypatch):
    if read_path == "feature":
        disable_columnar_readers(monkeypatch)
    lines = make_track_lines([f"a,{object_names[0]}", f"b,{object_names[1]}"], "id,tag")

    trips = build_trip_records(write_csv_layer(tmp_path / "points.csv", lines), NAME_FIELD="tag")

    assert tuple(trip["object_name"] for trip in trips) == object_names


@pytest.mark.usefixtures("each_read_path")
@pytest.mark.parametrize(
    "object_ids", [("2", "-3"), ("150.1", "150.2"), ("7.0", "8.0"), (" 2", " 3")], ids="|".join
)
def test_build_trips_keeps_numeric_ids_when_conversion_is_lossless(object_ids, tmp_path):
    layer = write_csv_layer(tmp_path / "points.csv", make_track_lines(object_ids))

    assert read_object_ids(layer) == sorted(map(float, object_ids))


def test_build_trips_keeps_numeric_ids_when_another_field_is_zero_padded(tmp_path):
    lines = make_track_lines(["2,045", "3,045"], "id,heading")

    assert read_object_ids(write_csv_layer(tmp_path / "points.csv", lines)) == [2, 3]


def test_build_trips_restores_ids_when_header_differs_in_case_from_id_field(tmp_path):
    lines = ["ID,Time,x,y", *make_track_lines(["007", "07"])[1:]]

    assert read_object_ids(write_csv_layer(tmp_path / "points.csv", lines)) == ["007", "07"]


def test_clean_points_copies_zero_padded_measurement_as_number(tmp_path):
    header, *fix_lines = make_track_lines()
    lines = [f"{header},course"]
    lines += [f"{line},{course:03}" for course, line in enumerate(fix_lines, start=1)]

    points = run_tool("cleanpoints", write_csv_layer(tmp_path / "points.csv", lines))["OUTPUT"]

    assert read_column(points, "course") == list(range(1, 11))


@pytest.mark.parametrize(
    ("time_format", "time_shift", "time_zone"),
    [
        ("%Y-%m-%d %I:%M:%S %p", timedelta(hours=12), "UTC"),
        ("%H:%M:%S %d-%b-%Y", timedelta(), "UTC"),
        ("%Y-%m-%d %H:%M:%S UTC", timedelta(), "Asia/Tokyo"),
        ("%Y-%m-%d %H:%M:%S.0 +0000 UTC", timedelta(), "Asia/Tokyo"),
    ],
    ids=["PM", "date after time", "UTC", "offset and UTC"],
)
def test_tools_read_and_copy_time_suffix_that_type_detection_drops(
    time_format, time_shift, time_zone, tmp_path
):
    layer = write_csv_layer(tmp_path / "points.csv", make_sample_lines(time_format, time_shift))
    cleaned_path = str(tmp_path / "cleaned.gpkg")

    trips = build_trip_records(layer, TIME_ZONE=time_zone)
    run_tool("cleanpoints", layer, TIME_ZONE=time_zone, OUTPUT=cleaned_path)

    assert trips == build_expected_sample_trips(time_shift)
    assert build_trip_records(QgsVectorLayer(cleaned_path), TIME_ZONE=time_zone) == trips


def test_clean_points_copies_times_of_day_when_one_row_has_only_a_date(tmp_path):
    lines = [*make_sample_lines(), "other,2024-03-31,10,50"]

    points = run_tool("cleanpoints", write_csv_layer(tmp_path / "points.csv", lines))["OUTPUT"]

    assert build_trip_records(points) == build_expected_sample_trips()


def test_build_trips_applies_day_before_month_format_despite_detected_type(tmp_path):
    shift_to_march_5 = timedelta(days=-26)  # QGIS reads 2024-05-03 as 3 May.
    lines = make_sample_lines("%Y-%d-%m %H:%M:%S", shift_to_march_5)
    layer = write_csv_layer(tmp_path / "points.csv", lines)

    trips = build_trip_records(layer, TIME_FORMAT="%Y-%d-%m %H:%M:%S")

    assert trips == build_expected_sample_trips(shift_to_march_5)


def test_build_trips_accepts_line_feed_inside_quoted_cell_of_crlf_file(tmp_path):
    header, *fix_lines = make_sample_lines()
    lines = [f"{header},note", *(f'{line},"two\nlines"' for line in fix_lines)]
    layer = write_csv_layer(tmp_path / "points.csv", lines, newline="\r\n")

    assert build_trip_records(layer) == build_expected_sample_trips()


def test_build_trips_raises_when_file_mixes_crlf_and_lf_line_endings(tmp_path):
    lines = make_sample_lines()
    lines[9:] = ["\n".join(lines[9:])]
    layer = write_csv_layer(tmp_path / "points.csv", lines, newline="\r\n")

    with pytest.raises(
        QgsProcessingException, match=r"mixes Windows \(CRLF\) and Unix .* drops rows after line 10"
    ):
        build_trip_records(layer)
