"""Reading the names of places: from the user's points or polygons, or from an earlier output."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import Qgis

from ...algorithms.data.input_columns import encode_ids, find_most_common_per_object
from ...algorithms.data.table import PLACE_NAME_COLUMNS
from ...algorithms.errors import TrackMinerError
from ...algorithms.places.naming import Gazetteer
from ...algorithms.progress import discard_progress
from ..schema.crs_adapter import CrsAdapter
from ..sources.batch import ReadRequest
from ..sources.source import InputSource
from .zones import read_zones


def read_gazetteer(
    source: InputSource, name_field: str, max_distance_m: float, is_planar: bool
) -> Gazetteer:
    """Read the points or polygons of `source` that have a geometry and a value in `name_field`.

    An empty `name_field` selects the field "name". `is_planar` ignores the CRS.
    """
    if not name_field and not source.has_field("name"):
        raise TrackMinerError(
            "NAMED_PLACES has no field 'name'. Set PLACE_NAME_FIELD to one of its fields: {fields}.",
            fields=", ".join(source.feature_source.fields().names()),
        )
    name_field = name_field or "name"
    if source.geometry_type == Qgis.GeometryType.Polygon:
        zones = read_zones(source, name_field, is_planar, discard_progress).zones
        return Gazetteer(zones, max_distance=max_distance_m)
    if source.geometry_type != Qgis.GeometryType.Point:
        raise TrackMinerError(
            "NAMED_PLACES is '{layer}', which has neither points nor polygons. Select a point or "
            "polygon layer.",
            layer=source.name,
        )
    request = ReadRequest((name_field,), (), needs_geometry=True, id_fields=(name_field,))
    rows = source.read_rows(request, discard_progress)
    points = CrsAdapter.from_source(source, is_planar).to_cartesian(rows.vertices)
    names, name_index = encode_ids(rows.columns[name_field])
    is_valid = (name_index >= 0) & np.isfinite(points[:, 0])
    return Gazetteer(points[is_valid], names[name_index[is_valid]], max_distance_m)


def read_place_names(source: InputSource, id_fields: Sequence[str]) -> dict[str, str] | None:
    """Return the names that `source` has beside the place ids in `id_fields`, or None if it has none."""
    name_fields = [PLACE_NAME_COLUMNS.get(id_field, "") for id_field in id_fields]
    fields = (*id_fields, *name_fields)
    if not all(name_fields) or not all(map(source.has_field, fields)):
        return None
    request = ReadRequest(fields, (), needs_geometry=False, id_fields=fields)
    rows = source.read_rows(request, discard_progress)
    return find_most_common_per_object(
        rows.concatenate_columns(*id_fields), rows.concatenate_columns(*name_fields)
    )
