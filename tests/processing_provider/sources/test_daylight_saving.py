"""Tests of handling the times that Qt 6 shifts, with that behavior simulated under Qt 5.

Qt 6 returns 03:30 for 02:30 if daylight saving skips that hour in the system time zone. The sample
tracks (`SAMPLE_FIXES`) include the hour that Berlin skips on 31 March 2024.
"""

from datetime import UTC
from time import tzset

import numpy as np
import pytest
from qgis.core import QgsFeatureRequest
from qgis.PyQt.QtCore import QDateTime, Qt

from support.delimited_text import (
    SAMPLE_FIXES,
    build_expected_sample_trips,
    make_sample_lines,
    write_csv_layer,
)
from support.layers import run_tool
from support.reading import build_trip_records
from trackminer.algorithms.timestamps.time_zones import parse_time_zone
from trackminer.processing_provider.sources import daylight_saving
from trackminer.processing_provider.sources.date_times import PackedDateTimes
from trackminer.processing_provider.sources.feature_reader import format_attribute_value

FIXED_OFFSET_ZONE = "CST-8"
DAYLIGHT_SAVING_ZONE = "AAA-1BBB,M3.5.0,M10.5.0/3"
"""A POSIX time zone that has Berlin's rules but no IANA name."""


@pytest.fixture
def shifted_csv_layer(tmp_path, monkeypatch):
    """Return the sample as a CSV layer whose features give the times that Qt 6 gives in Berlin."""
    append_date_time = PackedDateTimes.append

    def append_shifted_date_time(collector, date_time):
        text = format_attribute_value(date_time).replace("-31T02:", "-31T03:")
        append_date_time(collector, QDateTime.fromString(text, Qt.DateFormat.ISODateWithMs))

    monkeypatch.setattr(PackedDateTimes, "append", append_shifted_date_time)
    monkeypatch.setattr(daylight_saving, "QT_SHIFTS_NONEXISTENT_TIMES", True)
    monkeypatch.setattr(
        daylight_saving, "_get_system_zone", lambda: parse_time_zone("Europe/Berlin")
    )
    return write_csv_layer(tmp_path / "points.csv", make_sample_lines())


@pytest.fixture(params=[FIXED_OFFSET_ZONE, DAYLIGHT_SAVING_ZONE])
def unnamed_system_zone(request):
    """Set the system time zone to a POSIX rule, enable the checks for Qt 6, and yield the rule."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(daylight_saving, "QT_SHIFTS_NONEXISTENT_TIMES", True)
        patch.setenv("TZ", request.param)
        tzset()
        yield request.param
    tzset()


def test_build_trips_reads_shifted_times_from_csv_file(shifted_csv_layer):
    assert build_trip_records(shifted_csv_layer) == build_expected_sample_trips()


def test_clean_points_copies_shifted_times_from_csv_file(shifted_csv_layer):
    points = run_tool("cleanpoints", shifted_csv_layer)["OUTPUT"]

    assert build_trip_records(points) == build_expected_sample_trips()


def test_build_trips_skips_and_logs_shifted_times_when_layer_has_no_file(shifted_csv_layer):
    memory_layer = shifted_csv_layer.materialize(QgsFeatureRequest())

    result = run_tool("buildtrips", memory_layer, POINTS=None)

    assert result["NUM_SKIPPED"] == sum(time.hour == 2 for _, time, *_ in SAMPLE_FIXES)
    assert "clock hour skipped or repeated by daylight saving" in result["log"]


@pytest.mark.usefixtures("unnamed_system_zone")
def test_build_trips_reads_utc_times_when_system_zone_has_no_name(tmp_path):
    csv_layer = write_csv_layer(tmp_path / "points.csv", make_sample_lines("%Y-%m-%dT%H:%M:%SZ"))

    trips = build_trip_records(csv_layer.materialize(QgsFeatureRequest()))

    assert trips == build_expected_sample_trips()


def test_shift_detection_follows_system_zone_that_has_no_name(unnamed_system_zone):
    texts = np.array(["2024-03-31T02:30:00", "2024-03-31T02:30:00Z", "2024-03-31T03:30:00"])
    is_hour_skipped = unnamed_system_zone == DAYLIGHT_SAVING_ZONE

    has_shifted_times = daylight_saving.has_times_shifted_by_qt(texts)
    is_possibly_shifted = daylight_saving.mark_possibly_shifted_times(texts, UTC)

    assert has_shifted_times == is_hour_skipped
    assert is_possibly_shifted.tolist() == [False, False, is_hour_skipped]
