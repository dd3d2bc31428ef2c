"""Tests of reading date-time fields into numeric columns under Qt 5. `tests/qt6` covers Qt 6.

A date-time column stores a wall-clock time and an optional UTC offset for each row. The system time
zone is Europe/Berlin in every test, and must not affect any result.
"""

import sqlite3
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QTimeZone

from support.layers import make_memory_layer, read_column, run_tool
from support.reading import build_trip_records, open_layer_source
from trackminer.algorithms.progress import discard_progress
from trackminer.algorithms.timestamps.parsing import parse_times
from trackminer.algorithms.timestamps.time_zones import parse_time_zone
from trackminer.processing_provider.sources import feature_reader
from trackminer.processing_provider.sources.batch import ReadRequest
from trackminer.processing_provider.sources.date_times import (
    format_date_times,
    pack_date_times,
    parse_layer_time_column,
)

pytestmark = pytest.mark.usefixtures("machine_in_berlin")

BERLIN_TRANSITION_TIMES = ["2024-03-31T02:30:00.000", "2024-10-27T02:30:00.000"]
"""A local time that daylight saving skips, and one that it repeats."""
NEW_YORK_TRANSITION_TIMES = ["2024-03-10T02:30", "2024-11-03T01:15", "2024-11-03T01:45"]
"""A local time that daylight saving skips, and two that it repeats."""


def parse_qt_date_time(text):
    """Return the ISO 8601 `text` as a `QDateTime`."""
    return QDateTime.fromString(text, Qt.DateFormat.ISODateWithMs)


def parse_unix_time(text):
    """Return the ISO 8601 `text`, which has a UTC offset, in Unix seconds."""
    return datetime.fromisoformat(text).timestamp()


def make_date_time_layer(date_times, object_id=1):
    """Return a memory layer with one fix of `object_id` at each of `date_times`."""
    rows = [
        [f"Point({10 + index / 1000} 50)", object_id, date_time]
        for index, date_time in enumerate(date_times)
    ]
    return make_memory_layer("Point", "id:long,time:datetime", rows)


def read_unix_times(date_times, time_zone_name):
    """Store `date_times` in a layer, and read them back with the input time zone `time_zone_name`."""
    layer = make_date_time_layer(date_times)
    rows = open_layer_source(layer).read_rows(ReadRequest((), ("time",), False), discard_progress)
    return rows.parse_time_fields("time", time_zone=parse_time_zone(time_zone_name)).unix_time


@pytest.mark.parametrize("null_count", [0, 1])
def test_read_rows_applies_requested_zone_to_times_that_system_zone_skips_or_repeats(null_count):
    date_times = [*map(parse_qt_date_time, BERLIN_TRANSITION_TIMES), *[None] * null_count]

    unix_times = read_unix_times(date_times, "Asia/Tokyo")

    expected_times = [parse_unix_time(f"{text}+09:00") for text in BERLIN_TRANSITION_TIMES]
    np.testing.assert_array_equal(unix_times, expected_times + [np.nan] * null_count)


def test_read_rows_ignores_requested_zone_for_value_with_named_zone():
    date_time = QDateTime(QDate(2024, 7, 1), QTime(8, 0), QTimeZone(b"America/New_York"))

    unix_times = read_unix_times([date_time], "Asia/Tokyo")

    assert unix_times.tolist() == [parse_unix_time("2024-07-01T12:00Z")]


def test_read_rows_keeps_other_batches_when_one_has_year_out_of_range(monkeypatch):
    monkeypatch.setattr(feature_reader, "_BATCH_SIZE", 1)
    date_times = [
        parse_qt_date_time("2024-07-01T12:00:00Z"),
        QDateTime(QDate(12_000, 1, 1), QTime(0, 0)),
    ]

    unix_times = read_unix_times(date_times, "UTC")

    np.testing.assert_array_equal(unix_times, [parse_unix_time("2024-07-01T12:00Z"), np.nan])


@pytest.mark.parametrize(
    ("offsets_s", "null_index"),
    [
        ([None], None),
        ([0], None),
        ([7200, -12_600], None),
        ([0, 3600], None),
        ([None, 0], None),
        ([None], 0),
        ([7200, -12_600], 0),
        ([None, 0], 50),
    ],
    ids=str,
)
def test_get_labels_formats_date_times_as_qt_does(offsets_s, null_index):
    rng = np.random.default_rng(0)
    date_times = []
    for offset_s in offsets_s * 100:
        date = QDate.fromJulianDay(int(rng.integers(1_800_000, 2_800_000)))
        time_of_day = QTime.fromMSecsSinceStartOfDay(int(rng.integers(86_400_000)))
        time_spec = () if offset_s is None else (Qt.TimeSpec.OffsetFromUTC, offset_s)
        date_times.append(QDateTime(date, time_of_day, *time_spec))
    if null_index is not None:
        date_times[null_index] = None
    layer = make_date_time_layer(date_times)

    rows = open_layer_source(layer).read_rows(ReadRequest(("time",), (), False), discard_progress)

    assert rows.get_labels("time").tolist() == [
        None if date_time is None else date_time.toString(Qt.DateFormat.ISODateWithMs)
        for date_time in date_times
    ]


@pytest.mark.parametrize("offsets_s", [[np.nan], [0], [7200, -12_600], [np.nan, 3600]], ids=str)
@pytest.mark.parametrize("time_zone_name", ["UTC", "America/New_York"])
def test_parse_layer_time_column_equals_parse_times_of_its_text(offsets_s, time_zone_name):
    rng = np.random.default_rng(0)
    edge_times = ["0001-01-01", "1970-01-01", "9999-12-31", *NEW_YORK_TRANSITION_TIMES * 4]
    edge_wall_ms = np.array(edge_times, "M8[ms]").astype(np.int64)
    wall_ms_in_2024 = rng.integers(1_704_067_200_000, 1_735_689_600_000, 1000)
    wall_ms = np.concatenate([edge_wall_ms, wall_ms_in_2024])
    is_null = np.arange(len(wall_ms)) % 100 == 99
    column = np.ma.masked_array(
        pack_date_times(wall_ms, rng.choice(offsets_s, len(wall_ms))), is_null
    )
    time_zone = parse_time_zone(time_zone_name)

    actual = parse_layer_time_column(column, time_zone=time_zone)

    expected = parse_times(format_date_times(column), time_zone=time_zone)
    np.testing.assert_array_equal(actual.unix_time, expected.unix_time)
    np.testing.assert_array_equal(actual.is_ambiguous, expected.is_ambiguous)
    assert repr(actual.repeated) == repr(expected.repeated)


def test_build_trips_applies_offsets_and_reads_naive_time_as_utc():
    texts = ["2024-03-01T02:00:00+02:00", "2024-03-01T02:01:00+02:00", "2024-03-01T00:02:00.500"]
    object_id = 2**53 + 1  # A float cannot represent this integer.

    [trip] = build_trip_records(make_date_time_layer(map(parse_qt_date_time, texts), object_id))

    assert (trip["object_id"], trip["start_time"], trip["end_time"]) == (object_id, 0, 120.5)


def test_clean_points_reads_hour_that_only_system_zone_skips():
    date_times = [
        QDateTime(QDate(2024, 3, 31), QTime(hour, minute))
        for hour, minute in [(1, 59), (2, 1), (2, 30), (3, 1)]
    ]

    points = run_tool("cleanpoints", make_date_time_layer(date_times))["OUTPUT"]

    assert read_column(points, "step_s") == [None, 120, 1740, 1860]


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-03-31T01:59:00.000", "2024-03-31T02:30:00.000"],
        ["2024-10-27T02:30:00.000", "2024-10-27T02:31:00.000"],
        ["2024-03-01T08:00:00.250+08:00", "2024-02-29T20:31:00.000-03:30"],
        ["2024-03-01T00:00:00.000", "2024-03-01T08:01:00.000+08:00", "2024-03-01T00:02:00.000Z"],
    ],
    ids=["skipped hour", "repeated hour", "offsets", "mixed"],
)
def test_clean_points_copies_date_times_unchanged_to_geopackage(texts, tmp_path):
    output_path = tmp_path / "cleaned.gpkg"
    layer = make_date_time_layer(map(parse_qt_date_time, texts))

    run_tool("cleanpoints", layer, OUTPUT=str(output_path), REJECTED=None)

    with closing(sqlite3.connect(output_path)) as database:
        assert [text for (text,) in database.execute("SELECT time FROM cleaned")] == texts
