"""Reading a polygon layer of zones, or a line layer of gates, as `Zones`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsField

from ...algorithms.arrays.operations import find_unique_values
from ...algorithms.arrays.types import FloatArray, IndexArray
from ...algorithms.data.assembly import Fault
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.zones import Zones
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ..geo import wkb
from ..schema.crs_adapter import CrsAdapter
from ..sources import feature_reader
from ..sources.batch import ReadRequest
from ..sources.dropped_lines import DroppedLines
from ..sources.source import InputSource


@dataclass(frozen=True)
class ZoneLayer:
    """The zones or gates of an input layer, and the faults of its rows."""

    zones: Zones
    """The usable zones, in the layer's CRS."""
    name_field: QgsField
    """The field in whose type outputs write the zone names."""
    faults: IndexArray
    """Shape (n_rows,): the `Fault` code of each input row."""
    dropped_lines: DroppedLines
    """The lines of a text file that QGIS did not load."""


def read_zones(
    source: InputSource,
    name_field: str,
    is_planar: bool,
    progress: ProgressCallback,
    is_gate_layer: bool = False,
) -> ZoneLayer:
    """Read the polygons of `source`, or its lines if `is_gate_layer`.

    Features with the same value in `name_field` form one zone. If `name_field` is empty, a zone is
    named by its feature id, or by its row number if feature ids repeat. `is_planar` ignores the CRS.
    """
    if is_gate_layer and source.geometry_type != Qgis.GeometryType.Line:
        raise TrackMinerError(
            "The gates of '{name}' are not lines. Select a line layer.", name=source.name
        )
    if not is_gate_layer and source.geometry_type != Qgis.GeometryType.Polygon:
        raise TrackMinerError(
            "The zones of '{name}' are not polygons. Select a polygon layer.", name=source.name
        )
    crs_adapter = CrsAdapter.from_source(source, is_planar)
    name_fields = tuple(filter(None, [name_field]))
    features = list(feature_reader.iter_source_features(source.feature_source, QgsFeatureRequest()))
    rows = source.read_rows(
        ReadRequest(name_fields, (), needs_geometry=False, id_fields=name_fields),
        create_subprogress(progress, 0, 0.2),
        features,
    )
    default_names = rows.feature_ids
    if len(find_unique_values(default_names)) < len(default_names):
        default_names = np.arange(1, len(default_names) + 1)
    zone_names, zone_index = encode_ids(rows.columns.get(name_field, default_names))
    faults = np.where(zone_index < 0, Fault.MISSING_ID, Fault.NONE)
    extract_parts = wkb.extract_line_parts if is_gate_layer else wkb.extract_polygon_rings
    all_parts: list[list[FloatArray]] = []
    part_zone_index: list[int] = []
    for row, feature in enumerate(features):
        parts = extract_parts(feature.geometry())
        progress(0.2 + 0.8 * row / len(features))
        if not parts or not all(np.isfinite(ring).all() for part in parts for ring in part):
            faults[row] = Fault.INVALID_POSITION
        elif zone_index[row] >= 0:
            all_parts += parts
            part_zone_index += [zone_index[row]] * len(parts)
    zones = Zones.of(all_parts, zone_names[np.array(part_zone_index, dtype=np.int64)])
    if np.abs(zones.start).max(initial=0) > 720:
        # The conversion raises an error for projected coordinates in a geographic CRS.
        crs_adapter.to_cartesian(wkb.Vertices(*zones.start.T))
    zones = replace(
        zones,
        project=crs_adapter.to_layer_coordinates,
        period=float(crs_adapter.compute_world_width(np.zeros(1))[0]),
    )
    return ZoneLayer(zones, source.create_label_field(name_field, rows), faults, rows.dropped_lines)
