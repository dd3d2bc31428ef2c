"""The day sheets in the report of 'Describe tracks': a table for each object, with a row for each day."""

from __future__ import annotations

import numpy as np

from ...algorithms.arrays.operations import find_run_offsets
from ...algorithms.data.formatting import KMH_PER_MPS, MISSING_VALUE_TEXT
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.data.table import Table
from ...algorithms.summary.description import DescriptionResult
from ...algorithms.timestamps.time_zones import HOUR_S
from ..text import tr
from .columns import (
    DisplayUnit,
    TableColumn,
    create_number_column,
    create_quantity_column,
    create_text_column,
    select_distance_unit,
    select_speed_unit,
)
from .page import DefinitionSection, Section, TableSection

_MAX_SHEETS = 200
_MAX_DAYS_PER_SHEET = 31


def build_day_sheets(description: DescriptionResult) -> list[Section]:
    """Return an explanation, followed by a table of the latest days of each of the first objects."""
    days = description.days
    offsets = find_run_offsets(days["object_id"])
    stop_rows = offsets[1 : _MAX_SHEETS + 1]
    start_rows = np.maximum(offsets[: len(stop_rows)], stop_rows - _MAX_DAYS_PER_SHEET)
    names = lookup_object_names(days["object_id"][start_rows], description.tracks.names)
    distance_unit = select_distance_unit(days["distance_m"])
    speed_unit = select_speed_unit(days["top_kmh"] / KMH_PER_MPS)
    sheets = [
        TableSection(
            name,
            "",
            _create_day_columns(days, slice(start_row, stop_row), distance_unit, speed_unit),
            starts_page=True,
        )
        for name, start_row, stop_row in zip(names, start_rows, stop_rows, strict=True)
    ]
    caption = tr(
        "{count:,} of {total:,} {total:object|objects}, each with up to its last {days} days. Dates "
        "and times are in {zone}. The output 'Daily statistics' has all objects and days."
    ).format(
        count=len(sheets),
        total=len(offsets) - 1,
        days=_MAX_DAYS_PER_SHEET,
        zone=description.time_zone,
    )
    definitions = {
        tr("First departure"): tr("The start of the first trip that starts on that day."),
        tr("Last arrival"): tr("The end of the last trip that ends on that day."),
        tr("Stays"): tr("The number of stays that start on that day."),
        tr("Unknown"): tr(
            "The time in gaps for which it is unknown whether the object moved or was stationary."
        ),
        tr("Top speed"): tr("The highest speed that several consecutive fixes confirm."),
    }
    return [DefinitionSection(tr("Day sheets"), caption, definitions), *sheets]


def _create_day_columns(
    days: Table, rows: slice, distance_unit: DisplayUnit, speed_unit: DisplayUnit
) -> list[TableColumn]:
    """Return the columns of one sheet, which shows `rows` of `days`."""
    hour_unit = DisplayUnit(tr("h"), HOUR_S, decimals=1)

    def create_clock_column(heading: str, name: str) -> TableColumn:
        return create_text_column(
            heading, [text or MISSING_VALUE_TEXT for text in days[name][rows]]
        )

    return [
        create_text_column(tr("Date"), days["date"][rows]),
        create_clock_column(tr("First departure"), "first_departure_local"),
        create_clock_column(tr("Last arrival"), "last_arrival_local"),
        create_number_column(tr("Stays"), days["n_stays"][rows]),
        create_quantity_column(tr("Distance"), days["distance_m"][rows], distance_unit),
        create_quantity_column(tr("Moving"), days["moving_s"][rows], hour_unit),
        create_quantity_column(tr("Stationary"), days["stay_s"][rows], hour_unit),
        create_quantity_column(tr("Unknown"), days["unknown_s"][rows], hour_unit),
        create_quantity_column(tr("Top speed"), days["top_kmh"][rows] / KMH_PER_MPS, speed_unit),
    ]
