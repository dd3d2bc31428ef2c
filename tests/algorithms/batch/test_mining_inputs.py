"""Which files and rows `mine_folder` reads, and how it reads their ids, times and positions."""

import gzip
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from support.fix_files import FIX_CSV_HEADER, make_csv_lines, write_csv
from trackminer import algorithms as tm
from trackminer.algorithms.batch import dataset_parameters, mining

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

MALFORMED_REASON = "line with too few or too many fields"
MARKED_BAD_REASON = "marked as bad in the layer"
DAY_FIRST = "%d/%m/%Y %H:%M"
MONTH_FIRST = "%m/%d/%Y %H:%M"


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "input").mkdir()
    return tmp_path / "input"


def mine_directory(input_directory, **options):
    return tm.mine_folder(input_directory, input_directory.parent / "results", **options)


def read_rows(result, table_name, *column_names):
    table = parquet.read_table(result.tables[table_name], columns=list(column_names))
    return sorted((tuple(row.values()) for row in table.to_pylist()), key=repr)


def test_mine_folder_reads_subdirectories_and_reports_relative_paths(input_directory):
    write_csv(input_directory / "march" / "day.csv", [*make_csv_lines(day=20), "a,soon,1,1"])
    write_csv(
        input_directory / "march" / "late" / "day.csv", ["a,soon,1,1", *make_csv_lines(day=21)]
    )
    write_csv(input_directory / "UPPER.CSV", make_csv_lines(day=22))
    compressed = gzip.compress("\n".join([FIX_CSV_HEADER, *make_csv_lines(day=23)]).encode())
    (input_directory / "UPPER.CSV.GZ").write_bytes(compressed)
    write_csv(input_directory / ".backup" / "day.csv", make_csv_lines(day=24))
    write_csv(input_directory / "march" / "._day.csv", make_csv_lines(day=25))

    result = mine_directory(input_directory)

    assert result.n_fixes == 48
    assert read_rows(result, "rejected", "file", "row") == [
        ("march/day.csv", 12),
        ("march/late/day.csv", 0),
    ]


def test_mine_folder_runs_again_when_file_moves_to_another_subdirectory(input_directory):
    write_csv(input_directory / "old" / "day.csv", [*make_csv_lines(), "a,soon,1,1"])
    mine_directory(input_directory)
    (input_directory / "old").rename(input_directory / "new")

    assert read_rows(mine_directory(input_directory), "rejected", "file") == [("new/day.csv",)]


def test_mine_folder_skips_result_tables_inside_input_directory(input_directory):
    write_csv(input_directory / "day.csv", make_csv_lines())
    write_csv(input_directory / "march" / "daily" / "day.csv", make_csv_lines(day=21))

    for name in ("first", "first", "second", ".", "."):
        assert tm.mine_folder(input_directory, input_directory / name).n_fixes == 24


def test_mine_folder_rejects_rows_where_visible_is_false(input_directory):
    flags = ["false", "FALSE", " f", "0", "0.0", "", "NA", "TRUE", "1", *["true"] * 3]
    lines = [f"{line},{flag}" for line, flag in zip(make_csv_lines(), flags, strict=True)]
    write_csv(input_directory / "a.csv", lines, f"{FIX_CSV_HEADER},Visible")
    write_csv(input_directory / "b.csv", make_csv_lines("b"))
    columns = {"id": ["c"] * 3, "time": [1710921600, 1710921900, 1710922200]}
    columns |= {"lon": [1.0] * 3, "lat": [2.0] * 3, "visible": [True, False, None]}
    parquet.write_table(arrow.table(columns), input_directory / "c.parquet")

    result = mine_directory(input_directory)

    assert read_rows(result, "rejected", "file", "row", "reason") == [
        *(("a.csv", row, MARKED_BAD_REASON) for row in range(5)),
        ("c.parquet", 1, MARKED_BAD_REASON),
    ]
    assert (result.n_fixes, result.n_rejected) == (21, 6)


@pytest.mark.parametrize("shard_size", [1, 1000])
def test_mine_folder_rejects_each_bad_row_with_its_index(input_directory, monkeypatch, shard_size):
    monkeypatch.setattr(mining, "TARGET_FIXES_PER_SHARD", shard_size)
    bad_rows = [
        ("7,2024-03-0", 7, MALFORMED_REASON),
        ("7,2024-03-20 12:00,-,-", 7, "no valid position"),
        ("7,2024-03-20 12:01,#N/A,1e999", 7, "no valid position"),
        ("7,2024-03-20 12:02,-10,7,2024-03-20 12:03,-10,50", 7, MALFORMED_REASON),
        ('7,"2024-03-2', 7, MALFORMED_REASON),
        ("\0\0\0", None, MALFORMED_REASON),
        (FIX_CSV_HEADER, None, "no readable time"),
        ("8,soon,1,1", 8, "no readable time"),
        ("Total,,12,13", None, "no readable time"),
        (",,,", None, "no id"),
    ]
    good_lines = make_csv_lines(7)
    lines = []
    for good_line, (bad_line, _, _) in zip(good_lines, bad_rows, strict=False):
        lines += [good_line, "", "  ", bad_line]
    write_csv(input_directory / "day.csv", lines + good_lines[len(bad_rows) :])

    result = mine_directory(input_directory)

    expected = [(2 * index + 1, *row[1:]) for index, row in enumerate(bad_rows)]
    assert read_rows(result, "rejected", "row", "object_id", "reason") == sorted(expected, key=repr)
    assert (result.n_fixes, result.n_rejected) == (12, len(bad_rows))


def test_mine_folder_accepts_empty_and_truncated_files_among_others(input_directory):
    write_csv(input_directory / "0.csv", make_csv_lines())
    contents = [
        b"",
        FIX_CSV_HEADER.encode(),
        FIX_CSV_HEADER.encode() + b"\n\xc3",
        FIX_CSV_HEADER.encode() + b"\na,9:,1,1",
    ]
    for index, content in enumerate(contents, 1):
        (input_directory / f"{index}.csv").write_bytes(content)

    result = mine_directory(input_directory)

    assert read_rows(result, "rejected", "file", "row") == [("3.csv", 0), ("4.csv", 0)]
    assert result.n_fixes == 12


@pytest.mark.parametrize(
    ("time_format", "days"),
    [(DAY_FIRST, (12, 13)), (MONTH_FIRST, (12, 13)), ("%H:%M %d.%m.%Y", (13, 4))],
)
def test_mine_folder_resolves_date_order_over_all_files(input_directory, time_format, days):
    for day in days:
        write_csv(input_directory / f"{day}.csv", make_csv_lines(day=day, time_format=time_format))
    write_csv(input_directory / "iso.csv", [*make_csv_lines(day=5), "a,12/30/1899 00:00,1,1"])

    result = mine_directory(input_directory)

    start_times = {row[0] for row in read_rows(result, "trips", "start_time")}
    assert start_times == {datetime(2024, 3, day, 8, tzinfo=UTC) for day in (*days, 5)}
    assert result.n_rejected == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({11: DAY_FIRST, 12: DAY_FIRST}, r"11\.csv.*'11/03/2024'.*`time_format`"),
        ({13: DAY_FIRST, 14: MONTH_FIRST}, r"13\.csv, 14\.csv.*'13/03/2024'.*'03/14/2024'"),
    ],
)
def test_mine_folder_refuses_ambiguous_or_mixed_date_order(input_directory, files, message):
    for day, time_format in files.items():
        write_csv(input_directory / f"{day}.csv", make_csv_lines(day=day, time_format=time_format))

    with pytest.raises(tm.TrackMinerError, match=message):
        mine_directory(input_directory)


def test_mine_folder_reads_ambiguous_dates_with_time_format(input_directory):
    write_csv(input_directory / "day.csv", make_csv_lines(day=4, time_format=MONTH_FIRST))

    result = mine_directory(input_directory, time_format="%m/%d/%Y")

    assert read_rows(result, "trips", "start_time") == [(datetime(2024, 3, 4, 8, tzinfo=UTC),)]


def test_mine_folder_finds_one_object_in_integer_and_float_columns(input_directory):
    object_id = 123_456_789_012
    write_csv(input_directory / "0.csv", make_csv_lines(object_id, day=20))
    write_csv(input_directory / "1.csv", make_csv_lines(f"{object_id}.0", day=21))
    columns = {"id": [float(object_id), float("nan")], "time": ["2024-03-22", "2024-03-22"]}
    columns |= {"lon": ["-10.5", "1"], "lat": [50.5, 1]}
    parquet.write_table(arrow.table(columns), input_directory / "2.parquet")

    result = mine_directory(input_directory)

    assert read_rows(result, "ranking", "object_id") == [(object_id,)]
    assert read_rows(result, "rejected", "reason") == [("no id",)]
    assert result.n_fixes == 25


CLEAN_TEXT = "\n".join([FIX_CSV_HEADER, *make_csv_lines(), ""])
EQUIVALENT_TEXTS = {
    "byte order mark": "\ufeff\n \n" + CLEAN_TEXT,
    "header case": CLEAN_TEXT.replace(FIX_CSV_HEADER, "Id ,TIME,LON,lat ") + "   \n",
    "spaces": "".join(f"x,{line}\n" for line in CLEAN_TEXT.splitlines()).replace(",", ", "),
    "trailing delimiter": CLEAN_TEXT.replace("50.5\n", "50.5,\n"),
    "omitted last field": CLEAN_TEXT.replace("lat", 'lat,a,"b\nc"').replace("50.5\n", "50.5,1\n"),
    "minus sign": CLEAN_TEXT.replace(",-", ",\N{MINUS SIGN}"),
    "decimal comma": CLEAN_TEXT.replace(",", ";").replace(".", ","),
    "title": f"Report, March 2024\n\n{CLEAN_TEXT}".replace(",", "\t"),
    "degrees and minutes": CLEAN_TEXT.replace("50.5", "50°30'N"),
    "other names": CLEAN_TEXT.replace(FIX_CSV_HEADER, "Vessel,Timestamp,Longitude,Latitude"),
    "date and time of day": CLEAN_TEXT.replace("time", "date time").replace(" ", ","),
    "latin-1 in unused column": CLEAN_TEXT.replace("\n", ",\udce9\n"),
}


@pytest.mark.parametrize("name", EQUIVALENT_TEXTS)
def test_mine_folder_reads_equivalent_text_as_clean_file(input_directory, name):
    text = EQUIVALENT_TEXTS[name]
    (input_directory / "day.csv").write_bytes(text.encode(errors="surrogateescape"))

    result = mine_directory(input_directory)

    [(object_id, start_time, line)] = read_rows(
        result, "trips", "object_id", "start_time", "geometry"
    )
    assert (object_id, start_time) == ("a", datetime(2024, 3, 20, 8, tzinfo=UTC))
    assert (line[0], len(line), result.n_rejected) == ({"x": -10.5, "y": 50.5}, 12, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN_TEXT.replace("lon", "a").encode(), "`x`.*id, time, a, lat"),
        (CLEAN_TEXT.encode("utf-16"), "not UTF-8.*`encoding`"),
        (CLEAN_TEXT.replace("\na,", "\nÖ,").encode("latin-1"), "not valid UTF-8"),
        (CLEAN_TEXT.replace("50.5", "50 km").encode(), "`y` is a number.*50 km"),
        (CLEAN_TEXT.replace("2024-03-20", "20.III.24").encode(), "20.III.24.*`time_format`"),
        (CLEAN_TEXT.replace("50.5", "NA").encode(), "no valid position.*row 0.*lat='NA'"),
        (CLEAN_TEXT.replace("\na,", "\n,").encode(), "no id.*id=''"),
        (CLEAN_TEXT.replace("50.5", "50,5").encode(), "too many fields"),
        (FIX_CSV_HEADER.encode(), "no data rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mine_folder_names_cause_when_file_is_unusable(input_directory, content, message):
    (input_directory / "day.csv").write_bytes(content)

    with pytest.raises(tm.TrackMinerError, match=message):
        mine_directory(input_directory)


def test_mine_folder_refuses_delimiter_of_several_characters(input_directory):
    with pytest.raises(tm.TrackMinerError, match="`delimiter` must be one"):
        mine_directory(input_directory, delimiter=r"\t")


def test_mine_folder_resolves_repeated_hour_across_files(input_directory):
    start = datetime(2024, 10, 26, 22, tzinfo=UTC)
    zone = ZoneInfo("Europe/Berlin")
    times = [(start + timedelta(minutes=minute)).astimezone(zone) for minute in range(360)]
    lines = [f"bus,{time:%Y-%m-%d %H:%M},{10 + index / 200},50" for index, time in enumerate(times)]
    write_csv(input_directory / "0.csv", lines[:150])
    write_csv(input_directory / "1.csv", lines[150:])

    result = mine_directory(input_directory, time_zone="Europe/Berlin")

    assert read_rows(result, "trips", "n_points", "duration_s") == [(360, 359 * 60)]


def test_mine_folder_derives_ids_from_file_names_when_files_have_no_id(input_directory):
    for day, name in ((20, "ada"), (21, "bo")):
        write_csv(input_directory / f"{name}.csv", make_csv_lines("f", day), "sex,time,lon,lat")

    assert read_rows(mine_directory(input_directory), "trips", "object_id") == [("ada",), ("bo",)]


@pytest.mark.parametrize(("rows_per_id", "expected_column"), [(6, "id"), (1, "mmsi")])
def test_mine_folder_prefers_default_id_unless_it_numbers_rows(
    input_directory, rows_per_id, expected_column
):
    lines = [f"{line},{index // rows_per_id}" for index, line in enumerate(make_csv_lines(7))]
    write_csv(input_directory / "day.csv", lines, "mmsi,time,lon,lat,id")

    assert mine_directory(input_directory).columns["ids"] == expected_column


def test_mine_folder_gives_tracks_reported_values_of_make_tracks(input_directory, monkeypatch):
    screened_tracks = []
    screen_tracks = dataset_parameters.screen_tracks

    def record_and_screen(tracks, **keywords):
        screened_tracks.append(tracks)
        return screen_tracks(tracks, **keywords)

    monkeypatch.setattr(dataset_parameters, "screen_tracks", record_and_screen)
    lines = [f"{line},A,9.2,90" for line in make_csv_lines()]
    write_csv(input_directory / "0.csv", lines, f"{FIX_CSV_HEADER},lc,v,COG")
    write_csv(
        input_directory / "1.csv",
        [f"{line}," for line in make_csv_lines(day=21)],
        f"{FIX_CSV_HEADER},v",
    )

    mine_directory(input_directory, speed="v")

    [tracks] = screened_tracks
    np.testing.assert_allclose(
        np.array([tracks.error_m, tracks.reported_speed_mps, tracks.reported_course_deg])[
            :, [0, -1]
        ],
        [[3000, np.nan], [9.2 * 1852 / 3600, np.nan], [90, np.nan]],
    )
