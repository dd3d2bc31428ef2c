"""Tests of LOCAL_ZONE and KNOTS, which select the time zone and the units of every report."""

from zoneinfo import ZoneInfo

import numpy as np
import pytest

from support.layers import read_records, run_tool
from support.report_pages import run_tool_for_report
from support.tool_inputs import make_scenario_layer
from trackminer.processing_provider.display import (
    DisplaySettings,
    get_display_settings,
    use_display_settings,
)
from trackminer.processing_provider.reports.charts import create_time_span_trace
from trackminer.processing_provider.reports.columns import create_distance_column
from trackminer.processing_provider.text import format_local_time
from trackminer.processing_provider.tools import TOOLS

NEW_YORK = DisplaySettings(ZoneInfo("America/New_York"))
SPRING_TRANSITION_TIME = 1_710_054_000
"""2024-03-10T07:00Z, when the clocks in New York advance from 02:00 to 03:00."""


def test_every_tool_with_report_has_local_zone_and_knots():
    tools = [tool_class().create() for tool_class in TOOLS]
    report_tools = [tool for tool in tools if tool.parameterDefinition("REPORT")]

    assert report_tools
    assert all(tool.parameterDefinition("LOCAL_ZONE") for tool in report_tools)
    assert all(tool.parameterDefinition("KNOTS") for tool in report_tools)


def test_format_local_time_uses_offset_in_effect_at_each_time():
    with use_display_settings(NEW_YORK):
        texts = [format_local_time(SPRING_TRANSITION_TIME + offset_s) for offset_s in (-1, 0)]

    assert texts == ["2024-03-10 01:59:59 EST", "2024-03-10 03:00:00 EDT"]


def test_create_time_span_trace_ends_at_wall_clock_time_across_transition():
    start_time = np.array([SPRING_TRANSITION_TIME - 3600.0])

    with use_display_settings(NEW_YORK):
        trace = create_time_span_trace("", start_time, start_time + 7200, np.array([0]), "red")

    assert (trace["base"], trace["x"]) == (["2024-03-10T01:00:00.000"], [3 * 3_600_000])


@pytest.mark.parametrize(
    ("distance_m", "expected"), [(40, ("Length (m)", ["40"])), (4630, ("Length (NM)", ["2.5"]))]
)
def test_create_distance_column_replaces_only_kilometers_when_nautical(distance_m, expected):
    with use_display_settings(DisplaySettings(is_nautical=True)):
        column = create_distance_column("Length", [distance_m])

    assert (column.heading, column.cells) == expected


def test_report_shows_local_times_and_nautical_miles_on_request(tmp_path):
    body = run_tool_for_report(
        "describetracks", make_scenario_layer(), tmp_path, LOCAL_ZONE="Asia/Tokyo", KNOTS=True
    )

    assert "17:00:00 JST" in body
    assert "Time (Asia/Tokyo)" in body
    assert "Distance travelled (NM)" in body
    assert "UTC" not in body
    assert get_display_settings() == DisplaySettings()


def test_output_fields_do_not_depend_on_display_settings():
    layer = make_scenario_layer()

    actual = run_tool("findencounters", layer, LOCAL_ZONE="Asia/Tokyo", KNOTS=True)

    assert read_records(actual["OUTPUT"]) == read_records(
        run_tool("findencounters", layer)["OUTPUT"]
    )
