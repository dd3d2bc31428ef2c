"""Time zone names, and conversions between Unix time and wall-clock time."""

from datetime import UTC, datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from support.typed_text import TYPED_TEXT_STRATEGY
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.timestamps.time_zones import (
    HOUR_S,
    parse_time_zone,
    to_local_day,
    to_wall_clock,
)


def test_to_local_day_assigns_23_hours_when_daylight_saving_starts():
    hourly_times = datetime(2021, 3, 27, tzinfo=UTC).timestamp() + HOUR_S * np.arange(72)

    local_days = to_local_day(hourly_times, parse_time_zone("Europe/Berlin"))

    # The first day is incomplete, and the second has the transition.
    assert np.unique(local_days, return_counts=True)[1].tolist() == [23, 23, 24, 2]


@given(
    st.lists(st.integers(-(10**9), 4 * 10**9).filter(lambda time: abs(time) > 10**6), min_size=1),
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "+05:30"]),
)
def test_to_wall_clock_matches_standard_library(unix_times, zone_name):
    time_zone = parse_time_zone(zone_name)
    expected_wall_times = [
        datetime.fromtimestamp(time, time_zone).replace(tzinfo=UTC).timestamp()
        for time in unix_times
    ]

    wall_times = to_wall_clock(np.array(unix_times, dtype=float), time_zone)

    assert wall_times.tolist() == expected_wall_times


@settings(max_examples=400)
@given(TYPED_TEXT_STRATEGY)
def test_parse_time_zone_returns_valid_offset_or_reports_unknown_zone_for_typed_text(text):
    try:
        time_zone = parse_time_zone(text)
    except TrackMinerError as error:
        assert str(error).startswith(f"Unknown time zone '{text.strip()}'")
    else:
        assert abs(time_zone.utcoffset(datetime(2024, 1, 1))) < timedelta(days=1)
