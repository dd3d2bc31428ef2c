"""`make_tracks`, which builds screened tracks from a data frame or from columns."""

from __future__ import annotations

from contextlib import suppress
from datetime import tzinfo
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.types import FloatArray
from ..data.assembly import FAULT_REASONS, Fault, assemble_tracks, parse_time_column
from ..data.formatting import format_template
from ..data.frames import DroppedRowsWarning, is_data_frame, transform_to_space
from ..data.input_columns import to_column_array
from ..data.reported_values import attach_reported_values
from ..data.routes import attach_routes
from ..data.settings import validate_argument
from ..data.tracks import Tracks
from ..errors import TrackMinerError, warn_at_caller
from ..geometry.geodesy import EARTH, Space
from . import screening
from .frame_columns import InputColumns, read_frame_columns, require_column_shape

_ARGUMENT_BY_FAULT = {Fault.MISSING_ID: "ids", Fault.INVALID_POSITION: "x", Fault.NULL_ISLAND: "x"}
"""The argument that an error names if most rows have that fault. Other faults name `time`."""


def make_tracks(
    ids: ArrayLike | None = None,
    time: ArrayLike | None = None,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    frame: Any = None,
    trips: ArrayLike | None = None,
    z: ArrayLike | None = None,
    names: ArrayLike | None = None,
    kinds: ArrayLike | None = None,
    space: Space = EARTH,
    clock: ArrayLike | None = None,
    time_format: str = "",
    time_zone: str | tzinfo = "UTC",
    screen: bool = True,
    error: ArrayLike | None = None,
    error_kind: str = "auto",
    speed: ArrayLike | None = None,
    speed_unit: str = "auto",
    course: ArrayLike | None = None,
    crs: Any = None,
    routes: ArrayLike | None = None,
) -> Tracks:
    """Build tracks from a data frame, or from columns, with one row per fix in any order.

    `make_tracks(frame)` detects the columns of a `DataFrame` or `GeoDataFrame`. An argument that takes
    a column may then be its name, as in `make_tracks(frame, ids="mmsi")`, or "" for no column.

    In `make_tracks(ids, time, x, y)`, each column is an array, a list or a pandas column.

    Invalid rows and outliers are dropped, with a `DroppedRowsWarning` that counts them by reason.

    Parameters
    ----------
    frame : pandas.DataFrame or geopandas.GeoDataFrame, optional
        It may be the first positional argument. Its points may have any CRS, and its index may hold
        the times or the ids. The table `fixes` of the result keeps its other columns.
    ids : array_like or None
        The id of the object that each fix belongs to. Without ids, all fixes belong to one object.
    time : array_like
        Date-times, text, Unix time in any unit, or seconds since any origin.
    x, y : array_like
        Longitude and latitude in degrees, or planar coordinates if `space` is `PLANE`.
    trips : array_like, optional
        The trip id of each fix. By default there is one track per object.
    z : array_like, optional
        The height of each fix in meters.
    names, kinds : array_like, optional
        The name and the type of each fix's object. An object gets its most frequent value.
    space : {EARTH, PLANE}, default EARTH
        The coordinate space of `x` and `y`.
    clock : array_like, optional
        The time of day of each fix, if `time` holds only the dates.
    time_format : str, default ""
        The format of `time`, as described in docs/inputs.md. By default it is detected.
    time_zone : str or tzinfo, default "UTC"
        The time zone of times without a UTC offset. An hour that daylight saving time repeats is
        resolved from the order of the rows, or from the positions.
    screen : bool, default True
        Whether to remove outliers, as every tool does.
    error : array_like, optional
        The position error that the device reported for each fix. By default it is estimated.
    error_kind : {"auto", "metres", "Argos class", "HDOP"}, default "auto"
        What `error` holds. "auto" detects it from the values and from a pandas column's name.
    speed, course : array_like, optional
        The speed over ground, and the course in degrees clockwise from north, as reported.
    speed_unit : {"auto", "km/h", "knots", "m/s", "mph"}, default "auto"
        The unit of `speed`. "auto" detects it from a pandas column's name, or from the positions.
    crs : str, int or pyproj.CRS, optional
        The CRS of `x` and `y`, such as "EPSG:32633", which needs pyproj. By default it is that of the
        frame's geometry, or else WGS 84.
    routes : array_like, optional
        The route to which the object is assigned at each fix, such as a bus line, for the watch list.

    Returns
    -------
    Tracks
        Its `faults` hold, for each input row, the reason why it was skipped, or 0. For a frame,
        `column_names` has the columns that were used.

    Raises
    ------
    TrackMinerError
        If a column is missing or has another length, no row is valid, or several objects share an id.

    Examples
    --------
    >>> tracks = make_tracks(["b", "a", "b"], [60, 0, 0], [0.01, 5, 0], [0, 5, 0])
    >>> tracks.object_ids.tolist(), tracks.length_m.round().tolist()
    (['a', 'b'], [0.0, 1113.0])
    """
    arguments: dict[str, Any] = {
        "ids": ids,
        "time": time,
        "x": x,
        "y": y,
        "trips": trips,
        "z": z,
        "clock": clock,
        "names": names,
        "kinds": kinds,
        "error": error,
        "speed": speed,
        "course": course,
        "routes": routes,
    }
    arguments = {name: value for name, value in arguments.items() if value is not None}
    options = {
        "time_format": time_format,
        "error_kind": validate_argument(error_kind=error_kind),
        "speed_unit": validate_argument(speed_unit=speed_unit),
    }
    if is_data_frame(frame):
        columns = read_frame_columns(frame, arguments, options, crs)
    elif frame is None and {"time", "x", "y"} <= arguments.keys() and np.ndim(arguments["x"]) == 1:
        for name, column in arguments.items():
            require_column_shape(name, column, "x", np.shape(arguments["x"]))
        columns = InputColumns(arguments, options, crs)
    else:
        raise TrackMinerError(
            "make_tracks needs a pandas DataFrame, or the columns `ids`, `time`, `x` and `y`. To "
            "read a file, use pandas.read_csv()."
        )
    tracks = _assemble_columns(columns, validate_argument("zone", time_zone=time_zone), space)
    for name in ("error", "speed", "course"):
        if name in arguments:
            tracks = _attach_reported_column(tracks, columns, name)
        else:
            with suppress(TrackMinerError):  # A detected column may hold something else.
                tracks = _attach_reported_column(tracks, columns, name)
    if (route_column := columns.values.get("routes")) is not None:
        tracks = attach_routes(tracks, to_column_array(route_column))
    if screen is None or validate_argument("boolean", screen=screen):
        tracks = screening.screen_tracks(tracks)
        screening.require_one_object_per_id(tracks, has_ids="ids" in columns.values)
    _report_dropped_rows(tracks)
    return tracks if frame is None else tracks.with_metadata(column_names=columns.column_names)


def _assemble_columns(columns: InputColumns, time_zone: tzinfo, space: Space) -> Tracks:
    """Return the unscreened tracks of `columns`, with their coordinates transformed to `space`."""
    values = columns.values
    labels = {
        name: to_column_array(values[name]) if name in values else None
        for name in ("ids", "trips", "names", "kinds")
    }
    x, y = transform_to_space(
        _to_float_column(values["x"], "x"), _to_float_column(values["y"], "y"), columns.crs, space
    )
    tracks = assemble_tracks(
        labels["ids"],
        parse_time_column(
            values["time"], values.get("clock"), columns.options["time_format"], time_zone
        ),
        x,
        y,
        trips=labels["trips"],
        z=_to_float_column(values["z"], "z") if "z" in values else None,
        names=labels["names"],
        kinds=labels["kinds"],
        space=space,
        faults=columns.faults,
    )
    return tracks.with_metadata(attributes=columns.attributes)


def _attach_reported_column(tracks: Tracks, columns: InputColumns, name: str) -> Tracks:
    """Return `tracks` with the column `name`, which is "error", "speed" or "course", if it exists."""
    if (column := columns.values.get(name)) is None:
        return tracks
    column_name = str(getattr(column, "name", ""))
    return attach_reported_values(
        tracks,
        **{name: to_column_array(column)},
        error_kind=columns.options["error_kind"],
        speed_unit=columns.options["speed_unit"],
        error_name=column_name,
        speed_name=column_name,
    )


def _report_dropped_rows(tracks: Tracks) -> None:
    """Warn if an input row did not become a fix of `tracks`, or raise an error if none did."""
    if tracks.faults is None or not tracks.faults.any():
        return
    counts = np.bincount(tracks.faults[tracks.faults > 0])
    faults = [Fault(code) for code in np.argsort(-counts, kind="stable").tolist() if counts[code]]
    if not len(tracks):
        raise TrackMinerError(
            "No row can be used. The most frequent reason is: {reason}. Check the values of "
            "`{argument}`.",
            reason=FAULT_REASONS[faults[0]],
            argument=_ARGUMENT_BY_FAULT.get(faults[0], "time"),
        )
    message = format_template(
        "{count:,} of {total:,} rows {count:was|were} dropped ({reasons}). "
        "clean_tracks(tracks).rejected lists {count:it|them}.",
        count=counts.sum(),
        total=len(tracks.faults),
        reasons="; ".join(f"{FAULT_REASONS[fault]}: {counts[fault]:,}" for fault in faults),
    )
    if tracks.removed is not None and tracks.removed.n_fixes:
        message += " To keep outliers, pass screen=False to make_tracks."
    warn_at_caller(message, DroppedRowsWarning)


def _to_float_column(values: Any, argument_name: str) -> FloatArray:
    """Convert `values` to floats, with NaN for masked values. An error names `argument_name`."""
    try:
        return np.ma.filled(to_column_array(values).astype(float, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise TrackMinerError(
            "`{argument}` must be numbers, but a value cannot be converted ({reason}). Correct "
            "that value, or replace it with NaN.",
            argument=argument_name,
            reason=error,
        ) from None
