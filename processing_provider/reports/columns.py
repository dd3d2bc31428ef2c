"""The columns of report tables, and the formatting of numbers in reports.

All cells of a numeric column have the same unit and the same number of decimals. The unit is in the
heading, so that the cells are plain numbers that can be compared at a glance.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms.arrays.types import AnyArray, FloatArray, LabelArray
from ...algorithms.data.formatting import (
    KMH_PER_MPS,
    MISSING_VALUE_TEXT,
    MPS_PER_KNOT,
    NAUTICAL_MILE_M,
    format_rounded_distance,
)
from ...algorithms.data.labels import format_label
from ...algorithms.timestamps.time_zones import DAY_S, HOUR_S
from ..display import get_display_settings
from ..text import format_local_time, tr

_MIN_MEDIAN_IN_UNIT = 2
"""A unit is selected only if the median is at least this many of it: 90 min rather than 1.5 h."""
_MAX_DECIMALS = 3


@dataclass(frozen=True)
class TableColumn:
    """One column of a table, as translated and formatted text."""

    heading: str
    """The name of the column, followed by its unit if it has one."""
    cells: Sequence[str]
    """The text of each row."""
    is_numeric: bool
    """Whether the cells are numbers, which are aligned to the right."""
    description: str = ""
    """The definition that is shown below the table, if `heading` needs one."""


@dataclass(frozen=True)
class DisplayUnit:
    """The unit and the precision in which a table column or a chart axis shows a quantity."""

    symbol: str
    """The translated symbol, such as "km"."""
    size: float
    """The size of the unit in the base unit of the values, such as 1000 for kilometers."""
    decimals: int
    """The number of digits after the decimal point."""

    def format_heading(self, name: str) -> str:
        """Return `name` followed by the unit's symbol."""
        return tr("{name} ({unit})").format(name=name, unit=self.symbol)

    def format_value(self, value: float) -> str:
        """Format `value`, which is in the base unit, as a number in this unit without the symbol.

        A positive value that would be rounded to zero is shown as an upper bound, such as "< 0.1".
        """
        converted_value = float(value) / self.size
        if converted_value > 0 and round(converted_value, self.decimals) == 0:
            return f"< {format_decimal(10**-self.decimals, self.decimals)}"
        return format_decimal(converted_value, self.decimals)


PERCENT = DisplayUnit("%", size=0.01, decimals=1)
"""The unit for fractions from 0 to 1."""


def select_distance_unit(distances_m: ArrayLike) -> DisplayUnit:
    """Return meters or kilometers, whichever suits the median of `distances_m`.

    Nautical miles replace kilometers if the display settings are nautical.
    """
    unit = _select_unit(distances_m, {tr("m"): 1, tr("km"): 1000})
    if unit.size > 1 and get_display_settings().is_nautical:
        return _select_unit(distances_m, {tr("NM"): NAUTICAL_MILE_M})
    return unit


def select_duration_unit(durations_s: ArrayLike) -> DisplayUnit:
    """Return seconds, minutes, hours or days, whichever suits the median of `durations_s`."""
    return _select_unit(
        durations_s, {tr("s"): 1, tr("min"): 60, tr("h"): HOUR_S, tr("days"): DAY_S}
    )


def select_speed_unit(speeds_mps: ArrayLike) -> DisplayUnit:
    """Return km/h, or knots if the display settings are nautical, with a suitable precision."""
    if get_display_settings().is_nautical:
        return _select_unit(speeds_mps, {tr("kn"): MPS_PER_KNOT})
    return _select_unit(speeds_mps, {tr("km/h"): 1 / KMH_PER_MPS})


def _select_unit(values: ArrayLike, sizes_by_symbol: dict[str, float]) -> DisplayUnit:
    """Return the largest unit that suits the median of the finite, positive `values`.

    `sizes_by_symbol` is in ascending order of size. The precision gives the median at least two
    significant digits, up to `_MAX_DECIMALS`.
    """
    values = np.asarray(values, dtype=float)
    positive_values = values[np.isfinite(values) & (values > 0)]
    units = list(sizes_by_symbol.items())
    if not positive_values.size:
        return DisplayUnit(*units[0], decimals=0)
    median = float(np.median(positive_values))
    symbol, size = next(
        ((symbol, size) for symbol, size in units[::-1] if median >= _MIN_MEDIAN_IN_UNIT * size),
        units[0],
    )
    decimals = 1 - math.floor(math.log10(median / size))
    return DisplayUnit(symbol, size, min(max(decimals, 0), _MAX_DECIMALS))


def create_text_column(
    heading: str, values: Iterable[object], description: str = ""
) -> TableColumn:
    """Return a column of names, ids or sentences."""
    cells = [format_label(value) for value in values]
    return TableColumn(heading, cells, is_numeric=False, description=description)


def create_number_column(
    heading: str, values: Iterable[float], description: str = "", *, decimals: int = 0
) -> TableColumn:
    """Return a column of numbers without a unit, such as counts or scores."""
    cells = [format_decimal(value, decimals) for value in values]
    return TableColumn(heading, cells, is_numeric=True, description=description)


def create_quantity_column(
    name: str, values: Iterable[float], unit: DisplayUnit, description: str = ""
) -> TableColumn:
    """Return a column of `values`, converted from their base unit to `unit`."""
    cells = [unit.format_value(value) for value in values]
    return TableColumn(unit.format_heading(name), cells, is_numeric=True, description=description)


def create_distance_column(name: str, distances_m: ArrayLike, description: str = "") -> TableColumn:
    """Return a column of `distances_m`, in a unit that is selected for this column alone."""
    unit = select_distance_unit(distances_m)
    return create_quantity_column(name, np.asarray(distances_m), unit, description)


def create_duration_column(name: str, durations_s: ArrayLike, description: str = "") -> TableColumn:
    """Return a column of `durations_s`, in a unit that is selected for this column alone."""
    unit = select_duration_unit(durations_s)
    return create_quantity_column(name, np.asarray(durations_s), unit, description)


def create_speed_column(name: str, speeds_mps: ArrayLike, description: str = "") -> TableColumn:
    """Return a column of `speeds_mps`, in the unit of `select_speed_unit`."""
    unit = select_speed_unit(speeds_mps)
    return create_quantity_column(name, np.asarray(speeds_mps), unit, description)


def to_unix_times(times: AnyArray) -> FloatArray:
    """Convert the `datetime64` column `times` to Unix seconds, with NaN for NaT."""
    return (times - np.datetime64(0, "ms")) / np.timedelta64(1, "s")


def create_time_column(name: str, unix_times: Iterable[float]) -> TableColumn:
    """Return a column of dates and times in the display time zone, which the heading names."""
    cells = [format_local_time(unix_time, has_zone_name=False) for unix_time in unix_times]
    heading = tr("{name} ({unit})").format(name=name, unit=get_display_settings().time_zone)
    return TableColumn(heading, cells, is_numeric=False)


def format_place_labels(
    place_ids: LabelArray, names: Mapping[str, str], default_labels: LabelArray | None = None
) -> LabelArray:
    """Return the name of each place, or else its element of `default_labels`, which is by default its id.

    The default label follows a name that several places share. `names` is keyed by the text of the id.
    """
    name_counts = Counter(names.values())
    default_labels = place_ids if default_labels is None else default_labels
    labels = []
    for place_id, default_label in zip(place_ids.tolist(), default_labels.tolist(), strict=True):
        name = names.get(format_label(place_id))
        label = format_label(default_label)
        if name is not None:
            label = name if name_counts[name] == 1 else f"{name} ({label})"
        labels.append(label)
    return np.array(labels, dtype=object)


def format_decimal(value: float, decimals: int) -> str:
    """Format `value` with thousands separators, or as a dash if it is not finite."""
    return f"{value:,.{decimals}f}" if math.isfinite(value) else MISSING_VALUE_TEXT


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage for a sentence, or as a dash if it is not finite."""
    return f"{fraction:.1%}" if math.isfinite(fraction) else MISSING_VALUE_TEXT


def format_approximate_distance(distance_m: float) -> str:
    """Format `distance_m`, rounded and with its unit, or as a dash if it is not finite."""
    if not math.isfinite(distance_m):
        return MISSING_VALUE_TEXT
    return format_rounded_distance(distance_m, tr, get_display_settings().is_nautical)
