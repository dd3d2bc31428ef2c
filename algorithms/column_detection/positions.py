"""Detection and reading of the columns that hold the coordinates."""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np

from ..arrays.types import AnyArray, FloatArray
from ..timestamps.text_columns import to_byte_strings
from .mapping import ColumnMapping, Columns, normalize_name, split_words
from .values import encode_labels, parse_number_pairs, parse_numbers

_AXIS_PATTERNS = (
    (
        r"longitud[eo]?|longitudine|lengtegraad|\b(gps)?(lon|long|lng)(?![a-z])|lange(ngrad)?\b|经度",
        r"latitud[eo]?|latitudine|breedtegraad|\b(gps)?lat(?![a-z])|breite(ngrad)?\b|纬度",
    ),
    (
        r"easting|rechtswert|\b(utm)?x(coord)?\b|\beast\b|\butm ?e\b",
        r"northing|hochwert|\b(utm)?y(coord)?\b|\bnorth\b|\butm ?n\b",
    ),
)
"""The words that name the x and the y axis. Geographic coordinates are preferred."""
_OTHER_QUANTITY_PATTERN = re.compile(r"ecef|acc|err|mag|gyro|vel|speed|\b(sd|se|std|var|delta)\b")
"""Matches the names of other quantities that have axes."""
_SECONDARY_PATTERN = re.compile(
    r"\b(end|dest\w*|drop\w*|prev\w*|next|home|stop|station|sol|iridium|init)\b|\d"
)
"""Matches the names of coordinates that are used only if there are no others."""
_PAIR_NAME_PATTERN = re.compile(
    r"pos|loc|coord|geo|wkt|point|gps|lat.*l(on|ng)|l(on|ng).*lat|坐标|位置|经纬"
)
_MIN_PARSED_FRACTION = 0.5
"""The fraction of a column's present values that must be coordinates."""


def is_position_name(words: str) -> bool:
    """Return whether a column name, as `split_words` returns it, suggests a coordinate."""
    axis_patterns = (pattern for patterns in _AXIS_PATTERNS for pattern in patterns)
    return bool(re.search("|".join([*axis_patterns, r"^(position|location|coordinates)$"]), words))


def has_geographic_names(mapping: ColumnMapping) -> bool:
    """Return whether the coordinate columns of `mapping` are named as longitude and latitude."""
    return bool(re.search(_AXIS_PATTERNS[0][0], split_words(mapping.x)))


def detect_position_columns(columns: Columns, x: str = "", y: str = "") -> tuple[str, str]:
    """Return the names of the x and y columns, which are equal if one column holds both.

    A non-empty `x` or `y` is returned as it is. A name is "" if it is not found.
    """
    for name in (x, y):
        if name and not (x and y) and _has_pairs(columns[name]):
            return name, name
    for x_pattern, y_pattern in _AXIS_PATTERNS:
        x_columns = {x: ""} if x else _find_axis_columns(columns, x_pattern)
        y_columns = {y: ""} if y else _find_axis_columns(columns, y_pattern)
        pairs = [
            (x_rest != y_rest, bool(_SECONDARY_PATTERN.search(x_rest)), x_name, y_name)
            for x_name, x_rest in x_columns.items()
            for y_name, y_rest in y_columns.items()
            if x_name != y_name or (x and y)
        ]
        if pairs:
            return min(pairs, key=lambda pair: pair[:2])[2:]
    for name, values in columns.items():
        if not (x or y) and _PAIR_NAME_PATTERN.search(normalize_name(name)) and _has_pairs(values):
            return name, name
    return (x, y) if x or y else _find_unnamed_columns(columns)


def _find_unnamed_columns(columns: Columns) -> tuple[str, str]:
    """Return the longitude and the latitude of a table without a header, or "" if either is uncertain.

    They are the first two adjacent columns of precise decimals, if just one of them exceeds 90.
    """
    for first, second in pairwise(columns):
        if not all(re.fullmatch(r"field_\d+", name) for name in (first, second)):
            break
        numbers = [np.abs(parse_numbers(columns[name])) for name in (first, second)]
        if all(
            ((values < 180) & (values != values.round(2))).sum() > len(values) / 2
            for values in numbers
        ):
            is_first_beyond_90, is_second_beyond_90 = (
                (values > 90).mean() > 0.1 for values in numbers
            )
            if is_first_beyond_90 != is_second_beyond_90:
                return (first, second) if is_first_beyond_90 else (second, first)
            break
    return "", ""


def _find_axis_columns(columns: Columns, axis_pattern: str) -> dict[str, str]:
    """Return the numeric columns whose names match `axis_pattern`, each with the rest of its name."""
    rests_by_name = {}
    for name, values in columns.items():
        rest, match_count = re.subn(axis_pattern, "", split_words(name))
        if (
            match_count
            and not _OTHER_QUANTITY_PATTERN.search(rest)
            and _is_mostly_parsed(values, parse_numbers(values))
        ):
            rests_by_name[name] = rest.strip()
    return dict(sorted(rests_by_name.items(), key=lambda item: bool(item[1])))


def _is_mostly_parsed(values: AnyArray, numbers: FloatArray) -> bool:
    """Return whether `numbers` is finite for most of the `values` that are present."""
    return bool(
        np.isfinite(numbers).sum() >= _MIN_PARSED_FRACTION * (encode_labels(values) >= 0).sum()
    )


def _has_pairs(values: AnyArray) -> bool:
    """Return whether `values` are pairs of numbers, and not numbers with a decimal comma."""
    first_numbers = np.where(np.isnan(parse_numbers(values)), parse_number_pairs(values)[0], np.nan)
    return bool(np.isfinite(first_numbers).any()) and _is_mostly_parsed(values, first_numbers)


def detect_coordinate_order(name: str, values: AnyArray) -> str:
    """Return "lat,lon" or "lon,lat" for the column `name`, whose `values` hold both coordinates.

    The evidence is, in this order: WKT or hemisphere letters, values beyond 90, the column's name,
    and the square brackets of GeoJSON. Without any, the latitude is first, as in ISO 6709.
    """
    pairs = np.abs(parse_number_pairs(values))
    is_parsed = np.isfinite(pairs[0])
    if not is_parsed.any():
        return "lat,lon"
    example = to_byte_strings(np.ma.getdata(values)[is_parsed][:1])[0].upper().strip()
    is_beyond_90 = np.median(pairs[:, is_parsed], axis=1) > 90
    if b"POINT" in example:
        is_longitude_first = True
    elif hemisphere := re.search(rb"[NSEW]", example):
        is_longitude_first = hemisphere[0] in b"EW"
    elif is_beyond_90.any():
        is_longitude_first = is_beyond_90[0]
    elif axis := re.search(r"(lat|yx)|lon|lng|xy|经纬", normalize_name(name)):
        is_longitude_first = not axis[1]
    else:
        is_longitude_first = example.startswith(b"[")
    return "lon,lat" if is_longitude_first else "lat,lon"


def read_positions(columns: Columns, mapping: ColumnMapping) -> tuple[FloatArray, FloatArray]:
    """Return the x and y of each row, with NaN where a coordinate is missing or unreadable."""
    if mapping.x == mapping.y:
        first, second = parse_number_pairs(columns[mapping.x])
        return (first, second) if mapping.coordinate_order == "lon,lat" else (second, first)
    return _read_coordinate(columns, mapping.x), _read_coordinate(columns, mapping.y)


def find_hemisphere_column(column_names: list[str], coordinate_name: str) -> str:
    """Return the column after `coordinate_name` if it is named like "N/S" or "E/W", or else ""."""
    index = column_names.index(coordinate_name) + 1
    name = column_names[index] if index < len(column_names) else ""
    pattern = r"(lat|lon|long|latitude|longitude)?(ns|ew|we|hemi\w*|ref)|(lat|lon)\w*dir\w*"
    return name if re.fullmatch(pattern, normalize_name(name)) else ""


def _read_coordinate(columns: Columns, name: str) -> FloatArray:
    """Return the column `name` as numbers, with the sign that a hemisphere column gives."""
    numbers = parse_numbers(columns[name])
    if normalize_name(name).endswith("e7"):  # Google's exports count in units of 1e-7 degrees.
        numbers = numbers / 1e7
    if hemisphere_name := find_hemisphere_column(list(columns), name):
        letters = np.char.strip(to_byte_strings(np.ma.filled(columns[hemisphere_name], 0)))
        is_negative = np.isin(letters.astype("S1"), (b"S", b"W", b"s", b"w"))
        numbers = np.where(is_negative, -np.abs(numbers), numbers)
    return numbers
