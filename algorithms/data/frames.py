"""Reading pandas and GeoPandas objects: the positions of points, zones, gates and visits.

A gate is a line whose crossings are counted. A `Space` is the Earth or a plane. The libraries are
imported only when one of their objects is passed, which no tool does.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays.types import FloatArray
from ..errors import TrackMinerError, import_dependency, warn_at_caller
from ..geometry.geodesy import EARTH, PLANE, Space, is_on_earth
from .formatting import format_template
from .visits import Visits
from .zones import Zones

VISIT_COLUMN_NAMES = ("object_id", "place_id", "start_time", "end_time")
"""The columns that a frame of visits must have, as in `Visits.to_frame`."""
_WGS84 = "EPSG:4326"
_MAX_GEOGRAPHIC_COORDINATES_DEG = (720, 180)
"""Larger coordinates are projected ones. A zone may extend past the antimeridian or a pole."""


class DroppedRowsWarning(UserWarning):
    """Some rows of the input were not used. The message gives their number for each reason."""


def is_data_frame(value: object) -> bool:
    """Return whether `value` is a pandas `DataFrame`, which includes a `GeoDataFrame`."""
    return _is_instance(value, "pandas", "DataFrame")


def get_geometry_column(value: Any) -> Any:
    """Return the `GeoSeries` of a `GeoDataFrame` or a `GeoSeries`, or None if `value` has none."""
    if _is_instance(value, "geopandas", "GeoDataFrame"):
        return getattr(value, "geometry", None)
    return value if _is_instance(value, "geopandas", "GeoSeries") else None


def _is_instance(value: object, module_name: str, class_name: str) -> bool:
    """Test the type of `value` without importing the module, which its creator must have imported."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))


def read_point_coordinates(
    geometry: Any, argument_name: str
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """Return x, y and z of each point of the `GeoSeries`, with NaN for a missing or empty point.

    z is None if no point has one.
    """
    shapely = import_dependency("shapely")
    shapes = np.asarray(geometry.array)
    is_point = shapely.get_num_coordinates(shapes) <= 1
    _require_shapes(shapes, is_point, argument_name, "point")
    values, row_index = shapely.get_coordinates(shapes, include_z=True, return_index=True)
    coordinates = np.full((3, len(shapes)), np.nan)
    coordinates[:, row_index] = values.T
    x, y, z = coordinates
    return x, y, None if np.isnan(z).all() else z


def transform_to_space(
    x: FloatArray, y: FloatArray, crs: Any, space: Space
) -> tuple[FloatArray, FloatArray]:
    """Return `x` and `y`, which are in `crs`, in WGS 84. Without a CRS or on a plane, they are kept."""
    transformer = _create_transformer(crs, space, "crs")
    return (x, y) if transformer is None else transformer.transform(x, y)


def read_zones(frame: Any, space: Space, argument_name: str, is_gates: bool = False) -> Zones:
    """Return the polygons, or the lines if `is_gates`, of a `GeoDataFrame` or a `GeoSeries`.

    Their edges are straight in the frame's CRS. Without a CRS, or if `space` is a plane, the
    coordinates are those of the tracks. Rows with the same name form one zone.
    """
    shapely = import_dependency("shapely")
    geometry = get_geometry_column(frame)
    shapes = np.asarray(geometry.array)
    is_missing = shapely.is_missing(shapes) | shapely.is_empty(shapes)
    if is_missing.any():
        message = format_template(
            "{count:,} of the {total:,} rows of `{argument}` {count:has|have} no geometry, and "
            "{count:was|were} dropped.",
            count=is_missing.sum(),
            total=len(shapes),
            argument=argument_name,
        )
        warn_at_caller(message, DroppedRowsWarning)
    parts, row_index = shapely.get_parts(shapes, return_index=True)
    row_index = row_index[~shapely.is_empty(parts)]
    parts = parts[~shapely.is_empty(parts)]
    type_ids, type_name = ((1, 2), "line") if is_gates else ((3,), "polygon")
    _require_shapes(parts, np.isin(shapely.get_type_id(parts), type_ids), argument_name, type_name)
    zones = Zones.of(
        [
            [
                shapely.get_coordinates(ring)
                for ring in ([part] if is_gates else shapely.get_rings(part))
            ]
            for part in parts
        ],
        _choose_zone_names(frame)[row_index],
    )
    if transformer := _create_transformer(geometry.crs, space, argument_name):
        project = partial(transformer.transform, direction="INVERSE")
        return replace(zones, project=project, period=_compute_x_period(project))
    if is_on_earth(space) and (np.abs(zones.start) > _MAX_GEOGRAPHIC_COORDINATES_DEG).any():
        raise TrackMinerError(
            "`{argument}` has no CRS, and its coordinates are not longitude and latitude. Set its "
            "CRS with set_crs().",
            argument=argument_name,
        )
    return zones


def read_visits(frame: Any, argument_name: str) -> Visits:
    """Return the visits of a frame with `VISIT_COLUMN_NAMES`, and with positions if it has them."""
    points = None
    space: Space = EARTH
    if (geometry := get_geometry_column(frame)) is not None:
        x, y, _ = read_point_coordinates(geometry, argument_name)
        space = PLANE if geometry.crs is None else EARTH
        points = space.embed(*transform_to_space(x, y, geometry.crs, space))
    elif {"lon", "lat"} <= set(frame.columns):
        points = EARTH.embed(frame["lon"].to_numpy(float), frame["lat"].to_numpy(float))
    elif {"x", "y"} <= set(frame.columns):
        space = PLANE
        points = PLANE.embed(frame["x"].to_numpy(float), frame["y"].to_numpy(float))
    object_ids, place_ids, start, end = (frame[name] for name in VISIT_COLUMN_NAMES)
    return Visits.of(
        object_ids,
        place_ids,
        start,
        end,
        points,
        space,
        complete=frame.get("complete"),
        seen_arriving=frame.get("seen_enter"),
    )


def _require_shapes(shapes: Any, is_valid: Any, argument_name: str, type_name: str) -> None:
    """Raise an error that names the type of the first of `shapes` that is not valid."""
    if not is_valid.all():
        raise TrackMinerError(
            "`{argument}` contains a {actual_type}, but each geometry must be a {expected_type}. "
            "Select those rows, or convert the geometries.",
            argument=argument_name,
            actual_type=shapes[np.argmin(is_valid)].geom_type,
            expected_type=type_name,
        )


def _choose_zone_names(frame: Any) -> Any:
    """Return a name for each row: an index of labels, a column "name", or else a number.

    A candidate with a missing or blank value is skipped. A default index that repeats, as after
    `pandas.concat`, would merge unrelated zones, so row positions replace it.
    """
    index = frame.index.get_level_values(0)
    is_labeled = index.name is not None or index.dtype.kind not in "iu"
    candidates = [
        *([index] if is_labeled else []),
        *(frame[label] for label in getattr(frame, "columns", ()) if str(label).lower() == "name"),
        *([index] if frame.index.is_unique else []),
    ]
    for names in candidates:
        if not names.isna().any() and all(str(name).strip() for name in names):
            return np.asarray(names)
    return np.arange(len(frame))


def _create_transformer(crs: Any, space: Space, argument_name: str) -> Any:
    """Return a pyproj transformer from `crs` to WGS 84, or None without a CRS or on a plane."""
    if crs is None:
        return None
    pyproj = import_dependency("pyproj")
    try:
        if is_on_earth(space):
            return pyproj.Transformer.from_crs(crs, _WGS84, always_xy=True)
        is_geographic = pyproj.CRS(crs).is_geographic
    except pyproj.exceptions.ProjError as error:
        raise TrackMinerError(
            "The CRS '{crs}' cannot be transformed to longitude and latitude. Correct it, or set "
            "`space` to PLANE for planar coordinates.",
            crs=getattr(crs, "name", crs),
        ) from error
    if is_geographic:
        raise TrackMinerError(
            "`{argument}` is in longitude and latitude, but the tracks are planar. Use coordinates "
            "in metres, or tracks on the Earth.",
            argument=argument_name,
        )
    return None


def _compute_x_period(project: Callable[..., Any]) -> float:
    """Return the width of the world in the CRS of `project`, or 0 unless x wraps around once."""
    longitude = np.append(np.arange(-179.5, 180), -179.5)
    x = project(longitude, np.zeros(len(longitude)))[0]
    if not np.isfinite(x).all() or np.count_nonzero(np.diff(x) < 0) != 1:
        return 0.0
    return float(np.ptp(x)) * 360 / 359  # The samples span 359 degrees.
