"""`detect_columns`, which finds the role of each column in a table of fixes, and `read_columns`.

A role is an attribute of `ColumnMapping` that names a column. A layout is the set of column names
that one program exports. The caller's choice takes precedence, then a known layout, and then the
evidence in the names and values.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays.operations import sample_stratified_indices
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..data.input_columns import encode_ids
from ..data.reported_values import detect_speed_unit, parse_errors_m
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.geodesy import EARTH, PLANE
from ..timestamps.parsing import parse_components
from ..timestamps.text_columns import to_byte_strings
from .layouts import FOOT_M, match_layout
from .mapping import COLUMN_ROLES, ColumnMapping, Columns, normalize_name
from .object_ids import SOURCE_COLUMN, IdEvidence, NameRank, rank_id_name
from .positions import detect_coordinate_order, detect_position_columns, read_positions
from .times import (
    detect_short_year_format,
    detect_time_columns,
    has_serial_days,
    parse_times_leniently,
)
from .values import encode_labels, parse_numbers

_HEAD_ROW_COUNT = 5000
"""The number of consecutive rows that are sampled from the start of a table."""
_SCATTERED_ROW_COUNT = 10_000
"""The number of rows that are sampled from the rest, which may hold other objects."""
_MIN_VALID_FRACTION = 0.8
"""The fraction of a column's present values that must suit its role or format."""
_TYPE_SAMPLE_SIZE = 300
"""The number of present values from which a column's content is recognized."""
_HEIGHT = "(gps)?(altitude|alt|height|elevation|ele|z)"
_SPEED = "(gps|ground)?(speed|sog|speedoverground|速度|航速)"
_UNITS_BY_NAME_PATTERN: dict[str, dict[str, Any]] = {
    "names": dict.fromkeys(
        ("objectname", "(vessel|ship|animal|individual|vehicle)name|船名", "name", "callsign")
    ),
    "z": {f"{_HEIGHT}(m|meters|metres)": 1.0, f"{_HEIGHT}(ft|feet)": FOOT_M},
    "error": {
        "error(radius)?m|(gps)?horizontalerrorm?|ehpe": "metres",
        "(gps|horizontal|hor|h)acc(uracy)?m?|accuracym": "metres",
        "(argos)?(lc|lq|loc(ation)?(class|quality))|argos(class|quality)": "Argos class",
        "(gps)?hdop": "HDOP",
        "(gps)?p?dop": "HDOP",
    },
    "speed": {
        f"{_SPEED}(kmh|kph)": "km/h",
        f"{_SPEED}(knots?|kts?|kn)": "knots",
        f"{_SPEED}(ms|mps)": "m/s",
        f"{_SPEED}mph": "mph",
        _SPEED: "auto",
    },
    "course": dict.fromkeys(
        f"(gps)?({words})(deg|degrees)?"
        for words in ("cog|course|courseoverground|航向", "heading|bearing|direction")
    ),
}
"""For each optional role, its usual normalized names in order of preference, with their units."""
_ARGOS_CLASS_PATTERN = re.compile(rb"\s*([ABZG]|(-[1239]|[0-3])(\.0)?)\s*", re.IGNORECASE)
_UNIT_OPTIONS_BY_ROLE = {
    "time": "time_format",
    "x": "coordinate_order",
    "z": "z_unit_m",
    "error": "error_kind",
    "speed": "speed_unit",
    "course": "negative_course_offset_deg",
}
"""The attribute of `ColumnMapping` that describes the values of each role."""


def sample_row_indices(row_count: int) -> IndexArray:
    """Return the ascending indices of the rows that `detect_columns` inspects."""
    head_count = min(row_count, _HEAD_ROW_COUNT)
    if row_count <= _HEAD_ROW_COUNT + _SCATTERED_ROW_COUNT:
        return np.arange(row_count)
    scattered_index = sample_stratified_indices(row_count - head_count, _SCATTERED_ROW_COUNT)
    return np.concatenate([np.arange(head_count), head_count + scattered_index])


def detect_columns(
    columns: Columns,
    positions: tuple[FloatArray, FloatArray] | None = None,
    source_index: IndexArray | None = None,
    **choices: str | None,
) -> ColumnMapping:
    """Return the role of each of `columns`. A role that is absent or uncertain is "".

    Parameters
    ----------
    columns : mapping of str to array of shape (n_rows,)
        The table, in its own column order. Only a sample of a large table is inspected.
    positions : pair of arrays of shape (n_rows,), optional
        The x and y of a table that has a geometry, in any CRS. No coordinate columns are then sought.
    source_index : array of int, of shape (n_rows,), optional
        The file of each row, if the table joins several. The files then compete with the columns as
        the objects, and `ids` is "" if they make the better tracks.
    **choices : str or None
        Attributes of `ColumnMapping` that are not to be detected. A role takes a column name, in any
        letter case, or "" for no column. None and "auto" mean that the attribute is detected.

    Raises
    ------
    TrackMinerError
        If one of `choices` names a column that does not exist.

    Examples
    --------
    >>> table = {"Collar": [7, 7], "Date": ["2024-03-20"] * 2, "Time": ["8:00", "9:00"]}
    >>> table["Position"] = ["50.1,8.6", "50.2,8.7"]
    >>> detect_columns({name: np.array(values) for name, values in table.items()}).column_names
    {'ids': 'Collar', 'time': 'Date', 'clock': 'Time', 'x': 'Position', 'y': 'Position'}
    """
    row_count = len(positions[0]) if positions else len(next(iter(columns.values()), ()))
    row_index = sample_row_indices(row_count)
    sample = {name: values[row_index] for name, values in columns.items()}
    examples = {name: _select_examples(values) for name, values in sample.items()}
    empty_names = {name for name, values in examples.items() if row_count and not len(values)}
    layout = match_layout(columns, empty_names)
    chosen: dict[str, Any] = {
        key: resolve_column_name(columns, value, key) if key in COLUMN_ROLES and value else value
        for key, value in choices.items()
        if value is not None and (key in COLUMN_ROLES or value not in ("", "auto"))
    }
    roles = layout.column_names | {role: chosen[role] for role in COLUMN_ROLES if role in chosen}
    if layout.has_one_object:
        roles.setdefault("ids", "")
    if roles.get("time") != layout.time and "clock" not in chosen:
        roles.pop("clock", None)

    roles["x"], roles["y"] = (
        ("", "")
        if positions
        else detect_position_columns(
            {
                name: examples[name]
                for name in examples
                if name not in empty_names - {*roles.values()}
            },
            roles.get("x", ""),
            roles.get("y", ""),
        )
    )
    other_names = {name for role, name in roles.items() if role not in ("time", "clock")}
    roles["time"], roles["clock"] = detect_time_columns(
        {
            name: values
            for name, values in examples.items()
            if name not in other_names or name == roles.get("time")
        },
        roles.get("time", ""),
        roles.get("clock"),
    )
    for role in ("z", "error", "speed", "course"):
        if role not in roles:
            roles[role] = _find_optional_column(role, examples, {*roles.values(), *empty_names})
    mapping = _resolve_units(roles, layout, chosen, examples)

    if "ids" not in roles:
        if positions:
            x, y = (coordinate[row_index] for coordinate in positions)
        elif mapping.x and mapping.y:
            x, y = read_positions(sample, mapping)
        else:
            x = y = np.full(len(row_index), np.nan)
        sampled_sources = None if source_index is None else source_index[row_index]
        mapping = _detect_id_column(sample, mapping, (x, y), sampled_sources)
    if "names" not in roles and mapping.ids:
        excluded_names = {*mapping.column_names.values(), *empty_names}
        mapping = replace(mapping, names=_find_optional_column("names", examples, excluded_names))
    return mapping


def resolve_column_name(column_names: Collection[str], name: str, argument: str) -> str:
    """Return the column that is `name`, apart from case and punctuation. An error names `argument`."""
    if name in column_names:
        return name
    key = normalize_name(name)
    matches = [candidate for candidate in column_names if normalize_name(candidate) == key]
    if len(matches) != 1:
        raise TrackMinerError(
            "There is no column '{name}'. Set `{argument}` to one of: {columns}.",
            name=name,
            argument=argument,
            columns=", ".join(column_names),
        )
    return matches[0]


def require_roles(mapping: ColumnMapping, column_names: Iterable[str], *roles: str) -> None:
    """Raise an error that lists `column_names` if `mapping` has no column for one of `roles`."""
    for role in roles:
        if not getattr(mapping, role):
            raise TrackMinerError(
                "No column was detected for `{argument}`. Set it to one of: {columns}.",
                argument=role,
                columns=", ".join(column_names),
            )


def read_columns(columns: Columns, mapping: ColumnMapping) -> dict[str, AnyArray]:
    """Return the values of each role in `mapping`, keyed by the argument of `make_tracks`.

    Coordinates, heights in meters, speeds and courses are floats, with NaN for a no-value code or an
    unreadable value. Ids and names such as "N/A" are masked. Times and errors are unchanged.
    """
    values = {role: columns[name] for role, name in mapping.column_names.items()}
    if mapping.x and mapping.y:
        values["x"], values["y"] = read_positions(columns, mapping)
    for role in values.keys() & {"z", "speed", "course"}:
        values[role] = parse_numbers(values[role])
    for role, code in mapping.missing_codes:
        if role in values:
            values[role] = np.where(np.isclose(values[role], code), np.nan, values[role])
    if mapping.z:
        values["z"] = values["z"] * mapping.z_unit_m
    if mapping.course and mapping.negative_course_offset_deg:
        values["course"] = values["course"] + mapping.negative_course_offset_deg * (
            values["course"] < 0
        )
    for role in values.keys() & {"ids", "names"}:
        if (is_missing := encode_labels(values[role]) < 0).any():
            values[role] = np.ma.masked_array(values[role], is_missing)
    return values


def read_errors_m(values: AnyArray, mapping: ColumnMapping) -> FloatArray:
    """Return the column `mapping.error` in meters, with infinity for a fix that it marks as invalid.

    A value of another kind than the column's, as in a repeated header, is missing.
    """
    if values.dtype.kind in "OSU":
        labels, codes = encode_ids(values)
        is_valid = np.isfinite(parse_numbers(labels)) & (mapping.error_kind != "Argos class")
        if mapping.error_kind in ("auto", "Argos class"):
            is_valid |= _mark_argos_classes(labels)
        values = np.ma.masked_array(values, ~np.append(is_valid, False)[codes])
    return parse_errors_m(values, mapping.error_kind, mapping.error)


def _mark_argos_classes(values: AnyArray) -> BoolArray:
    """Return whether each of `values` is an Argos location class."""
    matches = map(_ARGOS_CLASS_PATTERN.fullmatch, to_byte_strings(values).tolist())
    return np.array(list(map(bool, matches)), dtype=bool)


def _select_examples(values: AnyArray) -> AnyArray:
    """Return at most `_TYPE_SAMPLE_SIZE` of the present `values`, from all parts of the column."""
    scattered = values[sample_stratified_indices(len(values), _TYPE_SAMPLE_SIZE)]
    if (encode_labels(scattered) < 0).any():
        values = values[encode_labels(values) >= 0]
        return values[sample_stratified_indices(len(values), _TYPE_SAMPLE_SIZE)]
    return scattered


def _find_optional_column(role: str, examples: Columns, excluded_names: set[str]) -> str:
    """Return the first column that has a usual name for `role` and suitable values, or ""."""
    for pattern, unit in _UNITS_BY_NAME_PATTERN[role].items():
        for name, values in examples.items():
            if name in excluded_names or not re.fullmatch(pattern, normalize_name(name)):
                continue
            numbers = parse_numbers(values)
            is_valid = (
                _mark_argos_classes(values) if unit == "Argos class" else np.isfinite(numbers)
            )
            is_suitable = role == "names" or is_valid.sum() >= _MIN_VALID_FRACTION * len(values)
            if role == "course":  # A bus's direction is 0 or 1, and an angle may be in radians.
                is_suitable &= bool((numbers > 2 * np.pi).any())
            if is_suitable:
                return name
    return ""


def _resolve_units(
    roles: dict[str, Any], layout: ColumnMapping, chosen: dict[str, Any], examples: Columns
) -> ColumnMapping:
    """Return the mapping of `roles`, with each unit from `chosen`, `layout` or the column itself."""
    units: dict[str, Any] = {}
    if roles["x"] and roles["x"] == roles["y"]:
        units["coordinate_order"] = detect_coordinate_order(roles["x"], examples[roles["x"]])
    for role in ("z", "error", "speed"):
        for pattern, unit in _UNITS_BY_NAME_PATTERN[role].items():
            if re.fullmatch(pattern, normalize_name(roles[role])):
                units[_UNIT_OPTIONS_BY_ROLE[role]] = unit
    layout_roles = {role for role, name in layout.column_names.items() if roles[role] == name}
    for role, option in _UNIT_OPTIONS_BY_ROLE.items():
        if role in layout_roles and getattr(layout, option) != getattr(ColumnMapping, option):
            units[option] = getattr(layout, option)
    if roles["time"]:  # A spreadsheet may have saved the export with other dates.
        times = examples[roles["time"]]
        if has_serial_days(roles["time"], times):
            units["time_format"] = "excel"
        elif "time_format" not in units or not _is_format_valid(times, units["time_format"]):
            units["time_format"] = detect_short_year_format(times)
    units |= {key: value for key, value in chosen.items() if key not in COLUMN_ROLES}
    missing_codes = tuple(pair for pair in layout.missing_codes if pair[0] in layout_roles)
    return ColumnMapping(**roles, **units, layout=layout.layout, missing_codes=missing_codes)


def _is_format_valid(values: AnyArray, time_format: str) -> bool:
    """Return whether `time_format` reads nearly all of `values`."""
    is_parsed = np.isfinite(parse_components(values, time_format).epoch_day)
    return values.dtype.kind != "M" and bool(is_parsed.sum() > _MIN_VALID_FRACTION * len(values))


def _detect_id_column(
    sample: Columns,
    mapping: ColumnMapping,
    positions: tuple[FloatArray, FloatArray],
    source_index: IndexArray | None,
) -> ColumnMapping:
    """Return `mapping` with the id column of `sample`, whose rows are at `positions`."""
    used_names = {name for role, name in mapping.column_names.items() if role != "names"}
    candidates = {
        name: values
        for name, values in sample.items()
        if name not in used_names and values.dtype.kind not in "Mmb"
    }
    x, y = positions
    unix_time = parse_times_leniently(sample, mapping) if sample else x
    space = EARTH if (np.abs(y) <= 90).sum() >= np.isfinite(y).sum() / 2 else PLANE
    if source_index is None:
        return replace(
            mapping, ids=IdEvidence(candidates, unix_time, x, y, space).select_id_column()
        )
    with_source = {SOURCE_COLUMN: source_index, **candidates}
    name = IdEvidence(with_source, unix_time, x, y, space).select_id_column()
    if name == SOURCE_COLUMN:
        return mapping
    if name:  # Each file may number its tracks from the start.
        return replace(mapping, ids=name, has_ids_per_source=rank_id_name(name) is NameRank.TRACK)
    name = IdEvidence(candidates, unix_time, x, y, space).select_id_column()
    return replace(mapping, ids=name, has_ids_per_source=bool(name))


def measure_speed_unit(
    mapping: ColumnMapping, tracks: Tracks, speeds: FloatArray, is_required: bool
) -> ColumnMapping:
    """Return `mapping` with the unit in which `speeds`, one per fix, match the steps of `tracks`.

    If no unit matches, the speed column is removed, unless it `is_required` and an error is raised.
    """
    if mapping.speed_unit != "auto":
        return mapping
    try:
        unit = detect_speed_unit(tracks, speeds, mapping.speed)
    except TrackMinerError:
        if is_required:
            raise
        unit = ""
    return (
        replace(mapping, speed_unit=unit or "km/h")
        if unit or is_required
        else replace(mapping, speed="")
    )
