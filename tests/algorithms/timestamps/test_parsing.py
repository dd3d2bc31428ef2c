"""Parsing of date and time columns."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.typed_text import TYPED_TEXT_STRATEGY
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.timestamps.parsing import parse_times
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S, parse_time_zone

EXPECTED_TIME = datetime(2021, 3, 20, 8, 5, tzinfo=UTC).timestamp()
BERLIN = parse_time_zone("Europe/Berlin")
HOURLY_TIMES = [EXPECTED_TIME + HOUR_S * hour for hour in range(72)]
HOURLY_DATETIMES = [datetime.fromtimestamp(time, UTC) for time in HOURLY_TIMES]
HOURLY_DATES = [f"{value:%Y-%m-%d}" for value in HOURLY_DATETIMES]
AMBIGUOUS_ORDER_MESSAGE = "either the day or the month could come first.*`time_format`"


def parse_unix_times(*values, **options):
    return parse_times(np.array(values), **options).unix_time.tolist()


@pytest.mark.parametrize(
    "value",
    [
        "2021-03-20T08:05:00Z",
        "2021-03-20T10:05:00+02:00",
        "2021-03-20 08:05:00+00",
        "2021-03-20 08:05",
        "2021-03-20T08:05:00.000000000",
        "2021/3/20 8:05",
        "2021年3月20日 08:05",
        "2021年3月20日8时05分",
        "2021/3/20 上午8:05",
        "20/03/2021 08:05",
        "20.03.2021, 08:05",
        "3/20/2021 8:05:00 AM",
        "20-Mar-2021 08:05",
        "Sat, 20 Mar 2021 03:05:00 -0500",
        "March 20, 2021 8:05 am",
        " 2021-03-20 08:05:00 UTC ",
        "20210320T080500Z",
        "20210320080500",
        20210320080500,
        202103200805,
        1616227500,
        1616227500000,
        "1616227500",
        "1616227500,0",
        1616227500.0,
        np.datetime64("2021-03-20T08:05"),
        20210320080500000,
        "20210320080500000",
        1616227500 * 10**9,
        "2021-079 08:05:00",
        "08:05:00 20-Mar-2021",
        "2021-03-20 09:05:00.000000000 +0100 CET",
        "2021-03-20T09:05+01:00[Europe/Paris]",
        "Sat Mar 20 2021 09:05:00 GMT+0100 (Central European Standard Time)",
        "Sat Mar 20 08:05:00 +0000 2021",
    ],
)
def test_parse_times_detects_common_formats(value):
    assert parse_unix_times(value) == [EXPECTED_TIME]


@pytest.mark.parametrize(
    ("value", "time_format"),
    [
        ("20/03/21 08:05", "%d/%m/%y %H:%M"), ("03/20/2021 08:05:00", "MM/dd/yyyy HH:mm:ss"),
        ("20/03/2021 08:05", "%d/%m/%Y"), ("20/03/2021 08:05:00", "%d/%m/%Y %H:%M"),
        (44275 + 485 / 1440, "excel"), (200320210805, "%d%m%Y%H%M"),
        ("2021-79 08:05:00", "%Y-%j %H:%M:%S"), (210320080500, "%y%m%d%H%M%S"),
        (738235 + 485 / 1440, "matlab"), (79 + 485 / 1440, "days since 2020-12-31"),
        (5, "minutes since 2021-03-20 09:00+01:00"), ("20/03/21 8:05 AM", "%d/%m/%y %H:%M"),
    ],
)  # fmt: skip
def test_parse_times_applies_time_format(value, time_format):
    assert parse_unix_times(value, time_format=time_format) == [EXPECTED_TIME]


@pytest.mark.parametrize("values", [("01/03/2021", "13/03/2021"), ("03/01/2021", "03/13/2021")])
def test_parse_times_infers_day_month_order_from_one_unambiguous_date(values):
    assert parse_unix_times(*values) == parse_unix_times("2021-03-01", "2021-03-13")


def test_parse_times_infers_day_month_order_when_rare_unambiguous_date_is_adjacent():
    values = [*["11/03/2021", "12/03/2021"] * 50, "13/03/2021"]

    assert parse_unix_times(*values)[0] == datetime(2021, 3, 11, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("outlier", ["12/30/1899", "12/31/2030", "03/13/2021"])
def test_parse_times_raises_when_only_an_outlier_suggests_day_month_order(outlier):
    values = [*["03/03/2021", "04/03/2021", "05/03/2021"] * 9, outlier]

    with pytest.raises(TrackMinerError, match=AMBIGUOUS_ORDER_MESSAGE):
        parse_unix_times(*values)


@pytest.mark.parametrize(
    ("values", "expected_message"),
    [
        (("01/03/2021", "02/03/2021"), AMBIGUOUS_ORDER_MESSAGE),
        (("13/03/2021", "03/13/2021"), "mixes dates.*13/03/2021.*03/13/2021.*`time_format`"),
        ((44275.3, 44275.4), "44275.4 are ambiguous.*`time_format` to 'excel'"),
    ],
)
def test_parse_times_raises_naming_time_format_when_column_is_ambiguous(values, expected_message):
    with pytest.raises(TrackMinerError, match=expected_message):
        parse_unix_times(*values)


@pytest.mark.parametrize(
    "value",
    ["", "never", "2021-02-30", "2021-13-01", "2021-03-20 25:00", "08:05", "2021-03-20 08:05 CET"],
)
def test_parse_times_returns_nan_for_invalid_value(value):
    assert np.isnan(parse_unix_times(value, "2021-03-20")).tolist() == [True, False]


def test_parse_times_marks_skipped_and_repeated_hours_as_ambiguous():
    texts = [
        "2021-03-28 01:30",
        "2021-03-28 02:30",
        "2021-03-28 03:30",
        "2021-10-31 02:30",
        "2021-10-31 02:30+01",
    ]

    times = parse_times(np.array(texts), time_zone=BERLIN)

    assert times.is_ambiguous.tolist() == [False, True, False, True, False]


def test_parse_times_returns_elapsed_time_across_skipped_hour():
    before, after = parse_unix_times("2021-03-28 01:30", "2021-03-28 03:30", time_zone=BERLIN)

    assert after - before == HOUR_S


@given(
    st.lists(st.integers(-(10**9), 4 * 10**9).filter(lambda time: abs(time) > 10**6), min_size=1),
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "+05:30"]),
)
def test_parse_times_inverts_standard_library_local_times_unless_ambiguous(unix_times, zone_name):
    time_zone = parse_time_zone(zone_name)
    texts = [f"{datetime.fromtimestamp(time, time_zone):%Y-%m-%d %H:%M:%S}" for time in unix_times]

    times = parse_times(np.array(texts), time_zone=time_zone)

    assert (times.is_ambiguous | (times.unix_time == unix_times)).all()


@settings(max_examples=400)
@given(
    st.lists(st.text("0123456789-/:.,+ TZeapm年月日ſ\0") | st.text(), max_size=4)
    | st.lists(st.floats()),
    st.just("")
    | st.text("%YymdHMSjfzpt/: -'0(\\")
    | st.sampled_from(["unix", "excel", "days since 1"]),
    st.just("UTC") | st.just("Asia/Tokyo") | st.text(),
)
def test_parse_times_returns_no_infinity_or_names_cause_for_any_input(
    values, time_format, zone_name
):
    try:
        time_zone = parse_time_zone(zone_name)
        times = parse_times(np.array(values), time_format=time_format, time_zone=time_zone)
    except TrackMinerError as error:
        assert "`time_format`" in str(error) or str(error).startswith("Unknown time zone")
    else:
        assert len(times.unix_time) == len(values)
        assert not np.isinf(times.unix_time).any()


@settings(max_examples=400)
@given(TYPED_TEXT_STRATEGY)
def test_parse_times_returns_no_infinity_or_names_time_format_for_typed_value_or_format(text):
    for value, time_format in ((text, ""), ("2024-03-01", text)):
        try:
            times = parse_times(np.array([value], dtype=object), time_format=time_format)
        except TrackMinerError as error:
            assert "`time_format`" in str(error)
        else:
            assert not np.isinf(times.unix_time).any()


NUMERIC_ENCODINGS = pytest.mark.parametrize(
    ("encode_datetime", "time_format"),
    [
        (lambda value: int(f"{value:%y%m%d%H%M%S}"), "%y%m%d%H%M%S"),
        (lambda value: int(f"{value:%d%m%y%H%M%S}"), "%d%m%y%H%M%S"),
        (lambda value: int(f"{value:%y%m%d%H%M}"), "%y%m%d%H%M"),
        (lambda value: f"{value:%Y%j%H%M%S}", "%Y%j%H%M%S"),
        (lambda value: value.timestamp() / DAY_S + 25_569, "excel"),
        (lambda value: value.timestamp() / DAY_S + 719_529, "matlab"),
    ],
)


@NUMERIC_ENCODINGS
def test_parse_times_suggests_time_format_for_numbers_that_are_not_unix_time(
    encode_datetime, time_format
):
    values = map(encode_datetime, HOURLY_DATETIMES)

    with pytest.raises(TrackMinerError, match=time_format):
        parse_unix_times(*values)


@NUMERIC_ENCODINGS
def test_parse_times_decodes_numbers_with_suggested_time_format(encode_datetime, time_format):
    values = map(encode_datetime, HOURLY_DATETIMES)

    assert parse_unix_times(*values, time_format=time_format) == HOURLY_TIMES


def test_parse_times_rejects_small_numbers_by_default():
    with pytest.raises(TrackMinerError, match=r"not Unix times.*days since"):
        parse_unix_times(80.96, 80.97)


@pytest.mark.parametrize("options", [{"allow_relative_times": True}, {"time_format": "unix"}])
def test_parse_times_reads_small_numbers_as_seconds_when_requested(options):
    assert parse_unix_times(0, 0.5, **options) == [0, 0.5]


def test_parse_times_restores_leading_zero_of_date_digits():
    times = parse_unix_times(10421080500, time_format="%d%m%y%H%M%S")

    assert times == [EXPECTED_TIME + 12 * DAY_S]


@given(
    st.integers(10**9, 1_760_000_000), st.sampled_from([1, 7, 60, 3600]), st.sampled_from([1, 1000])
)
def test_parse_times_never_reads_unix_times_as_date_digits(start_time, step_s, ticks_per_second):
    unix_times = start_time + step_s * np.arange(200)

    assert parse_unix_times(*(ticks_per_second * unix_times)) == unix_times.tolist()


@pytest.mark.parametrize(
    ("values", "time_format"),
    [
        ([EXPECTED_TIME, 1000 * EXPECTED_TIME, 0], ""),  # also mixes seconds and milliseconds
        ([EXPECTED_TIME, EXPECTED_TIME, -1], "unix"),
        ([44275 + 485 / 1440] * 2 + [0], "excel"),
        ([20210320080500] * 2 + [0], ""),
        (["20/03/2021 08:05"] * 2 + ["12/30/1899 00:00"], ""),
        (["2021-03-20 08:05"] * 2 + ["0"], ""),
        (["2021-03-20 08:05"] * 2 + ["1970-01-01 00:00:00"], ""),
        (["2021-03-20 08:05"] * 2 + ["9999-12-31"], ""),
    ],
)
def test_parse_times_returns_nan_for_placeholder_among_valid_times(values, time_format):
    *valid_times, placeholder_time = parse_unix_times(*values, time_format=time_format)

    assert valid_times == [EXPECTED_TIME] * 2
    assert np.isnan(placeholder_time)


def test_parse_times_combines_date_and_clock_columns_with_mixed_formats():
    clock = np.array(["08:05:00", "8:05 AM"])

    assert parse_unix_times("2021-03-20", "20/03/2021", clock=clock) == [EXPECTED_TIME] * 2


@pytest.mark.parametrize(
    ("date", "time_of_day", "options"),
    [
        ("2021-03-19", "32:05:00", {}),
        (20210320, 80500, {"time_format": "%Y%m%d %H%M%S"}),
        ("20/03/2021", 805, {"time_format": "%d/%m/%Y %H%M"}),
        (44275, 485 / 1440, {"time_format": "excel"}),
        ("2021-03-20T00:00:00+08:00", "16:05", {}),
        ("2021-03-20T00:00:00Z", "09:05", {"time_zone": BERLIN}),
        ("2021-03-19T23:00:00Z", "09:05", {"time_zone": BERLIN}),
    ],
)
def test_parse_times_combines_date_and_clock_columns_of_any_encoding(date, time_of_day, options):
    assert parse_unix_times(date, clock=np.array([time_of_day]), **options) == [EXPECTED_TIME]


def test_parse_times_detects_hhmmss_digits_in_clock_column():
    clock = np.array([int(f"{value:%H%M%S}") for value in HOURLY_DATETIMES])

    assert parse_unix_times(*HOURLY_DATES, clock=clock) == HOURLY_TIMES


def test_parse_times_detects_seconds_after_midnight_in_clock_column():
    expected_times = HOURLY_TIMES + np.arange(72)

    times = parse_unix_times(*HOURLY_DATES, clock=expected_times % DAY_S)

    assert times == expected_times.tolist()


def test_parse_times_raises_for_hhmm_digits_in_clock_column():
    clock = np.array([int(f"{value:%H%M}") for value in HOURLY_DATETIMES])

    with pytest.raises(TrackMinerError, match=r"Time-of-day values.*are ambiguous.*%H%M"):
        parse_unix_times(*HOURLY_DATES, clock=clock)


def test_parse_times_prefers_zone_in_text_to_time_zone_parameter():
    times = parse_unix_times(
        "20/03/2021 08:05 UTC", time_format="%d/%m/%Y %H:%M UTC", time_zone=BERLIN
    )

    assert times == [EXPECTED_TIME]


def test_parse_times_resolves_repeated_hour_from_zone_abbreviation():
    summer_time, winter_time = parse_unix_times(
        "2021-10-31 02:30 CEST", "2021-10-31 02:30 CET", time_zone=BERLIN
    )

    assert winter_time - summer_time == HOUR_S
