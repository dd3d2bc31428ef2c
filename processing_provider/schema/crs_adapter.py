"""Conversion between a layer's CRS and the core's coordinates, which are WGS 84 or planar."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ...algorithms.arrays.operations import compute_offsets, divide_or_fill
from ...algorithms.arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...algorithms.data.assembly import mark_valid_positions
from ...algorithms.errors import TrackMinerError
from ...algorithms.geometry.geodesy import EARTH, PLANE, Space
from ...algorithms.geometry.shapes import LINE, Geometry
from ..geo import wkb
from ..geo.transform import DatumSettings, Wgs84Transform, create_wgs84_crs
from ..sources.source import InputSource


@dataclass(frozen=True)
class OutputGeometries:
    """The geometries of an output layer, in that layer's CRS."""

    flat_type: int
    """The WKB type code, without Z and M."""
    vertices: wkb.Vertices
    """The vertices of all shapes."""
    crs: QgsCoordinateReferenceSystem
    """The CRS of `vertices`."""
    shape_index: IndexArray | None = None
    """Shape (n_features,): the shape of each feature. None if feature i has shape i."""
    multipolygon_offsets: IndexArray | None = None
    """Shape (n_features + 1,): the offsets of each multipolygon's rings, as in `Geometry`."""
    is_hole: BoolArray | None = None
    """Shape (n_rings,): whether each ring of a multipolygon is an interior ring."""

    def iter_wkb(self) -> Iterator[bytes]:
        """Return an iterator over the well-known binary of each feature."""
        if self.multipolygon_offsets is not None and self.is_hole is not None:
            return wkb.encode_multipolygons(self.vertices, self.multipolygon_offsets, self.is_hole)
        return wkb.encode_geometries(self.flat_type, self.vertices, self.shape_index)

    def get_shape_indices(self, feature_slice: slice) -> IndexArray | slice:
        """Return the indices of the shapes of the features in `feature_slice`."""
        return feature_slice if self.shape_index is None else self.shape_index[feature_slice]

    def compute_bounding_boxes(self, feature_slice: slice) -> FloatArray:
        """Return (min_x, max_x, min_y, max_y) for each feature; NaN if it has no geometry."""
        shape_index = self.get_shape_indices(feature_slice)
        if self.vertices.vertex_counts is not None:
            return self._shape_bounding_boxes[shape_index]
        x = self.vertices.x[shape_index]
        y = self.vertices.y[shape_index]
        return np.where(np.isfinite(x)[:, None], np.column_stack([x, x, y, y]), np.nan)

    @cached_property
    def _shape_bounding_boxes(self) -> FloatArray:
        """Shape (n_shapes, 4): the bounding box of each line or polygon."""
        x = self.vertices.x
        y = self.vertices.y
        if self.vertices.vertex_counts is None:
            raise ValueError("`vertices.vertex_counts` is required for lines and polygons.")
        offsets = compute_offsets(self.vertices.vertex_counts)
        if self.multipolygon_offsets is not None:
            offsets = offsets[self.multipolygon_offsets]
        nonempty_index = np.flatnonzero(np.diff(offsets))
        first_vertex_index = offsets[nonempty_index]
        boxes = np.full((len(offsets) - 1, 4), np.nan)
        bounds = [
            reduction.reduceat(coordinate, first_vertex_index)
            for coordinate in (x, y)
            for reduction in (np.fmin, np.fmax)
        ]
        is_finite = np.isfinite(x[first_vertex_index, None])
        boxes[nonempty_index] = np.where(is_finite, np.column_stack(bounds), np.nan)
        return boxes


@dataclass(frozen=True)
class CrsAdapter:
    """A converter between the core's coordinates and an input's CRS, which outputs also use."""

    crs: QgsCoordinateReferenceSystem
    """The CRS of the input."""
    transform: Wgs84Transform | None = None
    """The transform between `crs` and WGS 84; None for planar coordinates."""

    @classmethod
    def from_source(cls, source: InputSource, planar: bool = False) -> CrsAdapter:
        """Return the adapter for `source`. Unless `planar`, its CRS must be a map of the Earth."""
        crs = source.feature_source.sourceCrs()
        if planar:
            return cls(crs)
        if not crs.isValid() and not source.feature_source.featureCount():
            return cls.create_wgs84()
        if not is_georeferenced_crs(crs):
            raise TrackMinerError(
                "The layer '{name}' has no CRS that locates it on the Earth, so distances cannot "
                "be computed. Assign its CRS (Layer Properties > Source), or tick PLANAR if its "
                "coordinates are planar, as in video or indoor tracks.",
                name=source.name,
            )
        if crs.type() in (Qgis.CrsType.Geocentric, Qgis.CrsType.Vertical):
            raise TrackMinerError(
                "The CRS of '{name}' is geocentric or vertical, so its X and Y values are not map "
                "coordinates. Reproject the layer to a geographic or projected CRS first.",
                name=source.name,
            )
        return cls(crs, Wgs84Transform(crs, source.datum_settings))

    @classmethod
    def create_wgs84(cls) -> CrsAdapter:
        """Return an adapter for longitudes and latitudes in WGS 84."""
        return cls(create_wgs84_crs(), Wgs84Transform(create_wgs84_crs(), DatumSettings()))

    @classmethod
    def create_planar(cls) -> CrsAdapter:
        """Return an adapter for planar coordinates without a CRS."""
        return cls(QgsCoordinateReferenceSystem())

    @property
    def is_planar(self) -> bool:
        """Whether coordinates are used without a transformation."""
        return self.transform is None

    @property
    def space(self) -> Space:
        """The space of the core's coordinates."""
        return PLANE if self.is_planar else EARTH

    def to_core_coordinates(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Convert layer coordinates to the core's. A failed transformation gives infinity."""
        return (x, y) if self.transform is None else self.transform.to_wgs84(x, y)

    def to_layer_coordinates(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Convert the core's coordinates to the layer's CRS."""
        return (x, y) if self.transform is None else self.transform.from_wgs84(x, y)

    def to_cartesian(self, vertices: wkb.Vertices) -> PointArray:
        """Convert `vertices` in the layer's CRS to 3-D points, with NaN for invalid positions."""
        x, y = self.to_core_coordinates(vertices.x, vertices.y)
        is_valid = mark_valid_positions(x, y, self.space)
        return self.space.embed(np.where(is_valid, x, np.nan), np.where(is_valid, y, np.nan))

    def compute_world_width(self, latitude: FloatArray) -> FloatArray:
        """Return the x extent of 360 degrees at each `latitude`; 0 if the map does not wrap."""
        if self.transform is None:
            return np.zeros(len(latitude))
        return self.transform.compute_world_width(latitude)

    def build_output_geometries(self, geometry: Geometry) -> OutputGeometries:
        """Convert `geometry` to the layer's CRS, keeping each shape whole at the antimeridian."""
        if geometry.offsets is None:
            vertices = wkb.Vertices(*self.to_layer_coordinates(geometry.x, geometry.y), geometry.z)
            return OutputGeometries(wkb.WKB_POINT, vertices, self.crs, geometry.shape_index)
        if geometry.multipolygon_offsets is not None:
            # All rings are unwrapped as one path, so a hole stays on its exterior ring's side.
            vertex_counts = np.diff(geometry.offsets[geometry.multipolygon_offsets])
            vertices = replace(
                self._project_paths(geometry.x, geometry.y, vertex_counts[vertex_counts > 0]),
                vertex_counts=np.diff(geometry.offsets),
            )
            return OutputGeometries(
                wkb.WKB_MULTIPOLYGON,
                vertices if self.is_planar else _close_polar_rings(vertices),
                self.crs,
                multipolygon_offsets=geometry.multipolygon_offsets,
                is_hole=geometry.is_hole,
            )
        vertices = self._project_paths(geometry.x, geometry.y, np.diff(geometry.offsets))
        if geometry.geometry_type == LINE:
            return OutputGeometries(
                wkb.WKB_LINESTRING,
                replace(vertices, z=geometry.z, m=geometry.m),
                self.crs,
                geometry.shape_index,
            )
        return OutputGeometries(
            wkb.WKB_POLYGON,
            vertices if self.is_planar else _close_polar_rings(vertices),
            self.crs,
            geometry.shape_index,
        )

    def _project_paths(
        self, longitude: FloatArray, latitude: FloatArray, vertex_counts: IndexArray
    ) -> wkb.Vertices:
        """Return paths in the layer's CRS, with x unwrapped to continue past the antimeridian."""
        x, y = self.to_layer_coordinates(longitude, latitude)
        first_vertex_index = compute_offsets(vertex_counts)[:-1]
        step_x = np.diff(x, prepend=x[:1])
        step_x[first_vertex_index] = 0
        if (
            not self.is_planar
            and np.abs(np.nan_to_num(step_x)).max(initial=0) > self._wrap_threshold
        ):
            world_width = self.compute_world_width(latitude)
            wrap_counts = np.cumsum(np.round(np.nan_to_num(divide_or_fill(-step_x, world_width))))
            wrap_counts = wrap_counts - np.repeat(wrap_counts[first_vertex_index], vertex_counts)
            x = x + wrap_counts * world_width
        return wkb.Vertices(x, y, vertex_counts=vertex_counts)

    @property
    def _wrap_threshold(self) -> float:
        """The step in x, in the units of the CRS, above which a path may cross the antimeridian."""
        return 180 if self.crs.isGeographic() else 1e6


def is_georeferenced_crs(crs: QgsCoordinateReferenceSystem) -> bool:
    """Return whether `crs` is valid, and neither an engineering CRS nor an undefined one."""
    return (
        crs.isValid()
        and crs.type() != Qgis.CrsType.Engineering
        and not crs.description().startswith("Undefined")
    )


def _close_polar_rings(rings: wkb.Vertices) -> wkb.Vertices:
    """Close each ring that encloses a pole with three vertices along the edge of the map.

    After unwrapping, such a ring ends 360 degrees of longitude from its start.
    """
    offsets = compute_offsets(rings.vertex_counts if rings.vertex_counts is not None else [])
    first_index = offsets[:-1]
    last_index = offsets[1:] - 1
    is_open = np.abs(rings.x[first_index] - rings.x[last_index]) > 180
    first_index = first_index[is_open]
    last_index = last_index[is_open]
    first_x = rings.x[first_index]
    first_y = rings.y[first_index]
    pole_y = np.copysign(np.maximum(np.abs(first_y), 90), first_y)
    insert_index = np.repeat(last_index + 1, 3)
    closing_x = np.column_stack([rings.x[last_index], first_x, first_x]).ravel()
    closing_y = np.column_stack([pole_y, pole_y, first_y]).ravel()
    return wkb.Vertices(
        np.insert(rings.x, insert_index, closing_x),
        np.insert(rings.y, insert_index, closing_y),
        vertex_counts=np.diff(offsets) + 3 * is_open,
    )
