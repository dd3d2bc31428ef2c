"""Tests of the conversion of date-times from and to Qt 6, in several system time zones."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from PyQt6.QtCore import QDate, QDateTime, QMetaType, Qt, QTime, QTimeZone

from trackminer.plugin.explorer.date_times import to_qdatetime, to_unix_time
from trackminer.processing_provider.schema import output_layer
from trackminer.processing_provider.sources import feature_reader
from trackminer.processing_provider.sources.batch import ReadRequest
from trackminer.processing_provider.sources.date_times import PackedDateTimes, format_date_times
from trackminer.processing_provider.sources.rows import LayerRows

NOON_S = datetime(2024, 3, 20, 12, tzinfo=UTC).timestamp()
SYSTEM_ZONES = ["UTC", "Europe/Berlin", "America/New_York", "CST-8"]
parametrize_system_zones = pytest.mark.parametrize("system_zone", SYSTEM_ZONES, indirect=True)


@pytest.fixture
def system_zone(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


class FeatureStub(list):
    """A `QgsFeature` whose attributes are the elements of the list."""

    id = MagicMock(return_value=0)


def parse_iso_date_time(text):
    return None if text is None else QDateTime.fromString(text, Qt.DateFormat.ISODateWithMs)


def read_seconds(values):
    """Read `values` as a date-time field, feature by feature, and return seconds since 1970."""
    source = MagicMock()
    source.fields().lookupField.return_value = 0
    source.fields().at.return_value = SimpleNamespace(type=lambda: QMetaType.Type.QDateTime)
    request = ReadRequest(value_fields=(), time_fields=("time",), needs_geometry=False)
    batches = feature_reader.read_feature_batches(
        source, request, [FeatureStub([value]) for value in values]
    )
    rows = LayerRows.from_batches(batches, request, None, len(values), lambda fraction: None)
    rows.qt_date_time_fields.add("time")
    rows.date_typed_fields.add("time")
    return rows.parse_time_fields("time").unix_time


@parametrize_system_zones
@pytest.mark.parametrize(
    ("texts", "expected_offsets_s"),
    [
        (["2024-03-20T12:00:00Z", "2024-03-20T12:00:01.250Z"], [0, 1.25]),
        (["2024-03-20T20:00:00+08:00", "2024-03-20T08:31:00-03:30"], [0, 60]),
        (["2024-03-20T12:00:00", "2024-03-21T12:00:00"], [0, 86_400]),
        (["2024-03-20T12:00:00Z", "2024-03-20T14:01:00+02:00"], [0, 60]),
        (["2024-03-20T12:00:00Z", None], [0, np.nan]),
        ([None, "2024-03-20T12:00:00Z"], [np.nan, 0]),
        (["2024-03-20T12:00:00Z", "invalid"], [0, np.nan]),
    ],
    ids=["UTC", "offsets", "no zone", "mixed", "NULL last", "NULL first", "invalid"],
)
def test_read_feature_batches_returns_same_times_in_any_system_zone(
    system_zone, texts, expected_offsets_s
):
    seconds = read_seconds([parse_iso_date_time(text) for text in texts])

    np.testing.assert_array_equal(seconds - NOON_S, expected_offsets_s)


def test_read_feature_batches_applies_named_time_zone():
    value = QDateTime(QDate(2024, 3, 20), QTime(21, 0), QTimeZone(b"Asia/Tokyo"))

    assert read_seconds([value]).tolist() == [NOON_S]


@pytest.mark.parametrize("system_zone", ["Europe/Berlin"], indirect=True)
def test_read_feature_batches_never_shifts_time_in_daylight_saving_gap_of_system_zone(system_zone):
    texts = ["2024-03-31T01:30:00", "2024-03-31T02:30:00", "2024-03-31T04:30:00"]
    midnight_s = datetime(2024, 3, 31, tzinfo=UTC).timestamp()

    seconds = read_seconds([parse_iso_date_time(text) for text in texts])

    before_h, in_gap_h, after_h = (seconds - midnight_s) / 3600
    assert (before_h, after_h) == (1.5, 4.5)
    assert np.isnan(in_gap_h) or in_gap_h == 2.5


@parametrize_system_zones
def test_to_python_values_returns_utc_in_any_system_zone(system_zone):
    value, null = output_layer._to_python_values(
        np.array(["2024-03-31T02:30:00.500", "NaT"], "M8[ms]")
    )
    [date] = output_layer._to_python_values(np.array(["2024-03-31"], "M8[D]"))

    assert value.toString(Qt.DateFormat.ISODateWithMs) == "2024-03-31T02:30:00.500Z"
    assert null is None
    assert date == QDate(2024, 3, 31)


@parametrize_system_zones
def test_to_qdatetime_returns_utc_and_round_trips(system_zone):
    value = to_qdatetime(NOON_S + 0.5)

    assert value.toString(Qt.DateFormat.ISODateWithMs) == "2024-03-20T12:00:00.500Z"
    assert to_unix_time(value) == NOON_S + 0.5


@parametrize_system_zones
@pytest.mark.parametrize(
    "text",
    [
        "2024-10-27T02:30:00.000",
        "2024-11-03T01:30:00.000",
        "2024-03-20T00:00:00.000",
        "2024-03-20T23:59:59.999",
        "1900-06-01T23:30:00.001",
        "2024-03-31T02:30:00.000Z",
        "2024-10-27T02:30:00.000+01:00",
        "1969-12-31T23:30:00.250-03:30",
    ],
)
def test_build_column_keeps_wall_clock_and_offset_in_any_system_zone(system_zone, text):
    values = PackedDateTimes()
    values.append(parse_iso_date_time(text))

    column = values.build_column()

    assert format_date_times(column).tolist() == [text.encode()]
