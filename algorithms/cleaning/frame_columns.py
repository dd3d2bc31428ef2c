"""Finding and reading the columns of a data frame that `make_tracks` needs.

A role is an argument of `make_tracks` that takes a column, such as `time`. A `Space` is the Earth or
a plane.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays.types import AnyArray, IndexArray
from ..column_detection.detection import (
    detect_columns,
    read_columns,
    require_roles,
    resolve_column_name,
    sample_row_indices,
)
from ..column_detection.mapping import COLUMN_ROLES
from ..data.assembly import Fault
from ..data.frames import get_geometry_column, read_point_coordinates
from ..data.input_columns import encode_ids, to_column_array
from ..data.quality import QUALITY_FIELD, mark_false_values
from ..errors import TrackMinerError, import_dependency, warn_at_caller

_ROLES_IN_FIX_TABLE = ("ids", "time", "clock", "x", "y", "trips")
"""The roles whose values `Tracks.fixes` has under its own column names. All other columns are kept."""


@dataclass(frozen=True)
class InputColumns:
    """The columns from which `make_tracks` builds tracks."""

    values: dict[str, Any]
    """The column of each role that has one."""
    options: dict[str, str]
    """The values of `time_format`, `error_kind` and `speed_unit`."""
    crs: Any = None
    """The CRS of the roles `x` and `y`, if it is known."""
    column_names: dict[str, str] | None = None
    """The name in the frame of each role's column."""
    attributes: Any = None
    """The other columns of the frame, as a `DataFrame`."""
    faults: IndexArray | None = None
    """Shape (n_rows,): the `Fault` of the rows that the frame marks as outliers, and 0 elsewhere."""


def read_frame_columns(
    frame: Any, arguments: dict[str, Any], options: dict[str, str], crs: Any
) -> InputColumns:
    """Return the columns of `frame` for each role, detecting those that `arguments` does not name.

    Parameters
    ----------
    frame : pandas.DataFrame or geopandas.GeoDataFrame
        One row per fix. The points of a geometry are the positions, unless `x` or `y` is named.
    arguments : dict
        For each role that is not to be detected: a column name, an array, or "" for no column.
    options : dict
        The requested `time_format`, `error_kind` and `speed_unit`.
    crs : optional
        The requested CRS of the coordinates, which takes precedence over that of the geometry.
    """
    geometry = get_geometry_column(frame)
    columns = _get_named_columns(frame, geometry)
    frame_names = list(columns)
    choices = {}
    for role, value in arguments.items():
        if np.ndim(value) == 0:
            choices[role] = str(value) and resolve_column_name(frame_names, str(value), role)
        else:
            require_column_shape(role, value, "frame", (len(frame),))
            choices[role] = _add_column(columns, getattr(value, "name", None) or role, value)
    other_choices = {role: choices.pop(role) for role in choices.keys() - COLUMN_ROLES}

    values: dict[str, Any] = {}
    sample_index = sample_row_indices(len(frame))
    positions = None
    if geometry is not None and not {"x", "y"} & choices.keys():
        x, y, z = read_point_coordinates(geometry, "frame")
        values = {"x": x, "y": y} | ({} if z is None or "z" in choices else {"z": z})
        positions = (x[sample_index], y[sample_index])
        crs = geometry.crs if crs is None else crs
    sample = {name: _to_array(column.iloc[sample_index]) for name, column in columns.items()}
    keywords: dict[str, Any] = choices | options
    mapping = detect_columns(sample, positions, **keywords)
    require_roles(mapping, frame_names, "time", *(() if positions else ("x", "y")))
    column_names = mapping.column_names | {
        role: name for role, name in other_choices.items() if name
    }
    # Times and errors stay pandas columns, which have a time zone and a name.
    values = (
        read_columns({name: _to_array(columns[name]) for name in column_names.values()}, mapping)
        | {
            role: columns[column_names[role]]
            for role in column_names.keys() & {"time", "error", *other_choices}
        }
        | values
    )
    for role in choices.keys() & values.keys() & {"z", "speed", "course"}:
        # If a named column has no number, converting its raw values raises a specific error.
        if np.isnan(values[role]).all():
            values[role] = columns[column_names[role]]
    used_names = {column_names.get(role) for role in _ROLES_IN_FIX_TABLE}
    attributes = {name: columns[name] for name in frame_names if name not in used_names}
    if attributes and len(frame) and not mapping.ids and "ids" not in arguments:
        warn_at_caller(
            "No column of object ids was detected, so all rows form one track. Set `ids` to one of "
            f'{", ".join(attributes)}, or to "" if there is only one object.',
            UserWarning,
        )
    return InputColumns(
        values,
        {option: getattr(mapping, option) for option in options},
        crs,
        column_names,
        import_dependency("pandas").DataFrame(attributes, copy=True) if attributes else None,
        _find_marked_outliers(attributes),
    )


def require_column_shape(
    argument_name: str, column: Any, reference_name: str, expected_shape: tuple[int, ...]
) -> None:
    """Raise an error unless `column` has `expected_shape`, that of the argument `reference_name`."""
    if np.shape(column) != expected_shape:
        raise TrackMinerError(
            "`{argument}` and {reference} differ in length: their shapes are {shape} and "
            "{reference_shape}. Pass one value per fix in each column.",
            argument=argument_name,
            reference=f"`{reference_name}`",
            shape=np.shape(column),
            reference_shape=expected_shape,
        )


def _get_named_columns(frame: Any, geometry: Any) -> dict[str, Any]:
    """Return the columns of `frame` except `geometry`, and the index levels with a name or times."""
    columns: dict[str, Any] = {}
    for label, column in frame.items():
        if geometry is None or label != geometry.name:
            _add_column(columns, label, column)
    for level_index, label in enumerate(frame.index.names):
        level = frame.index.get_level_values(level_index)
        if str(label) not in columns and (label is not None or level.dtype.kind == "M"):
            _add_column(columns, "time" if label is None else label, level)
    return columns


def _add_column(columns: dict[str, Any], label: object, values: Any) -> str:
    """Add `values` as a `Series` with a default index, and return its name, which is made unique."""
    name = str(label)
    while name in columns:
        name += "_"
    columns[name] = import_dependency("pandas").Series(getattr(values, "array", values), name=name)
    return name


def _to_array(column: Any) -> AnyArray:
    """Convert a `Series` to an array, with times in UTC, and lists or other objects as text."""
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    elif column.dtype.kind == "O" and not all(
        map(import_dependency("pandas").api.types.is_scalar, column.dropna().iloc[:100])
    ):
        column = column.astype(object).map(str, na_action="ignore")
    return to_column_array(column)


def _find_marked_outliers(columns: dict[str, Any]) -> IndexArray | None:
    """Return `Fault.MARKED_BAD` where the column `QUALITY_FIELD` is false, or None without it."""
    for name, column in columns.items():
        if name.strip().lower() == QUALITY_FIELD:
            labels, codes = encode_ids(to_column_array(column.astype("string")))
            return mark_false_values(labels.tolist(), codes) * int(Fault.MARKED_BAD)
    return None
