"""Tests of the units and the precision of table columns."""

import math

import pytest

from trackminer.processing_provider.display import DisplaySettings, use_display_settings
from trackminer.processing_provider.reports.columns import (
    PERCENT,
    create_distance_column,
    create_duration_column,
    create_quantity_column,
    create_time_column,
    select_speed_unit,
)

DASH = "\N{EN DASH}"


@pytest.mark.parametrize(
    ("create_column", "values", "expected_heading", "expected_cells"),
    [
        (create_distance_column, [40, 900, 150_000], "Value (m)", ["40", "900", "150,000"]),
        (create_distance_column, [900, 4200, 150_000], "Value (km)", ["0.9", "4.2", "150.0"]),
        (create_distance_column, [0.031, 0.25, 3], "Value (m)", ["0.03", "0.25", "3.00"]),
        (create_duration_column, [30, 70, 7200], "Value (s)", ["30", "70", "7,200"]),
        (create_duration_column, [60, 5400, 86_400], "Value (min)", ["1", "90", "1,440"]),
        (create_duration_column, [1800, 9000, 86_400], "Value (h)", ["0.5", "2.5", "24.0"]),
        (create_duration_column, [259_200], "Value (days)", ["3.0"]),
    ],
)
def test_create_column_uses_the_unit_of_the_median_for_all_cells(
    create_column, values, expected_heading, expected_cells
):
    column = create_column("Value", values)

    assert (column.heading, column.cells) == (expected_heading, expected_cells)


def test_create_distance_column_distinguishes_zero_small_and_missing_values():
    column = create_distance_column("Error", [0, 3, 5000, 6000, math.nan, math.inf])

    assert column.cells == ["0.0", "< 0.1", "5.0", "6.0", DASH, DASH]


def test_create_duration_column_uses_seconds_when_all_values_are_missing():
    column = create_duration_column("Lead time", [math.nan])

    assert (column.heading, column.cells) == ("Lead time (s)", [DASH])


def test_create_quantity_column_puts_the_percent_sign_in_the_heading():
    column = create_quantity_column("Accuracy", [0.125, 1], PERCENT)

    assert (column.heading, column.cells) == ("Accuracy (%)", ["12.5", "100.0"])


def test_create_time_column_puts_the_time_zone_in_the_heading():
    column = create_time_column("Start", [86_460])

    assert (column.heading, column.cells) == ("Start (UTC)", ["1970-01-02 00:01:00"])


@pytest.mark.parametrize(("in_knots", "expected"), [(False, ("km/h", "18")), (True, ("kn", "9.7"))])
def test_select_speed_unit_converts_meters_per_second(in_knots, expected):
    with use_display_settings(DisplaySettings(is_nautical=in_knots)):
        unit = select_speed_unit([5])

    assert (unit.symbol, unit.format_value(5)) == expected
