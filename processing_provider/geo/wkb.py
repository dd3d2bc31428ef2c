"""Decode and encode columns of well-known binary (WKB) geometries."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...algorithms.arrays.operations import compute_offsets, find_unique_values
from ...algorithms.arrays.types import AnyArray, BoolArray, FloatArray, IndexArray

WKB_POINT = 1
WKB_LINESTRING = 2
WKB_POLYGON = 3
WKB_MULTIPOINT = 4
WKB_MULTIPOLYGON = 6
_LEGACY_Z_FLAG = 0x80000000
"""The bit that marks a Z coordinate in type codes from before ISO WKB."""
_MAX_POINT_BYTES = 46
"""Size of a MultiPointZM with one part."""


@dataclass(frozen=True)
class Vertices:
    """Coordinates in the layer's CRS, as arrays of shape (n_vertices,).

    A feature without a usable geometry has one vertex of NaN. `z` and `m` are None if absent.
    """

    x: FloatArray
    y: FloatArray
    z: FloatArray | None = None
    m: FloatArray | None = None
    vertex_counts: IndexArray | None = None
    """Number of vertices in each line or ring; None for points."""


def _parse_type_code(code: int) -> tuple[int, bool, bool]:
    """Return the 2-D type of the WKB type `code`, whether it has Z, and whether it has M."""
    thousands, flat_type = divmod(code & ~_LEGACY_Z_FLAG, 1000)
    return flat_type, bool(code & _LEGACY_Z_FLAG) or thousands in (1, 3), thousands in (2, 3)


def _parse_geometry(wkb: bytes) -> QgsGeometry:
    """Return `wkb` as a QGIS geometry."""
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def decode_points(wkb: AnyArray) -> Vertices:
    """Decode points and single-part multipoints; any other geometry gives NaN.

    `wkb` holds `bytes` objects or fixed-width records.
    """
    if wkb.dtype.kind == "O":
        wkb = wkb.astype(f"S{_MAX_POINT_BYTES}")
    records = np.ascontiguousarray(wkb).view(np.uint8).reshape(len(wkb), wkb.itemsize)
    x, y = np.full((2, len(records)), np.nan)
    z = None
    for byte_order, byte_order_flag in ((">", 0), ("<", 1)) if wkb.itemsize >= 21 else ():
        type_codes = np.where(
            records[:, 0] == byte_order_flag, records[:, 1:5].view(f"{byte_order}u4")[:, 0], 0
        )
        for type_code in find_unique_values(type_codes).tolist():
            flat_type, has_z, _ = _parse_type_code(type_code)
            is_selected = type_codes == type_code
            start_offset = 5
            if flat_type == WKB_MULTIPOINT and wkb.itemsize >= 30:
                is_selected &= records[:, 5:9].view(f"{byte_order}u4")[:, 0] == 1
                start_offset = 14
            elif flat_type != WKB_POINT:
                continue
            coordinates = records[:, start_offset : start_offset + 8 * (2 + has_z)].view(
                f"{byte_order}f8"
            )
            np.copyto(x, coordinates[:, 0], where=is_selected)
            np.copyto(y, coordinates[:, 1], where=is_selected)
            if has_z:
                z = np.where(is_selected, coordinates[:, 2], np.nan if z is None else z)
    return Vertices(x, y, z)


def decode_interior_points(wkb: AnyArray) -> Vertices:
    """Return a point inside each polygon of `wkb`."""
    points = [
        _parse_geometry(bytes(polygon)).pointOnSurface().asWkb().data() for polygon in wkb.tolist()
    ]
    return decode_points(np.array(points, dtype=object))


def extract_polygon_rings(geometry: QgsGeometry) -> list[list[FloatArray]]:
    """Return the rings of each polygon of `geometry`, exterior first, with shape (n_vertices, 2).

    Curves are segmentized, and the first vertex of each ring is appended to it.
    """
    parts = [part for part in geometry.constParts() if part.dimension() == 2 and not part.isEmpty()]
    rings = [
        [part.exteriorRing(), *map(part.interiorRing, range(part.numInteriorRings()))]
        for part in parts
    ]
    vertices = [
        [_decode_line_vertices(bytes(ring.asWkb()))[:, :2] for ring in part] for part in rings
    ]
    return [[np.vstack([ring, ring[:1]]) for ring in part] for part in vertices]


def extract_line_parts(geometry: QgsGeometry) -> list[list[FloatArray]]:
    """Return the lines of `geometry`, nested as in `extract_polygon_rings`, without closing them."""
    parts = [part for part in geometry.constParts() if part.dimension() == 1 and not part.isEmpty()]
    return [[_decode_line_vertices(bytes(part.asWkb()))[:, :2]] for part in parts]


def decode_lines(wkb: AnyArray) -> Vertices:
    """Decode lines with their Z and M values. The parts of a multiline are concatenated."""
    lines = [_decode_line_vertices(bytes(geometry)) for geometry in wkb.tolist()]
    x, y, z, m = np.concatenate([np.empty((0, 4)), *lines]).T
    vertex_counts = np.array([len(line) for line in lines], dtype=np.int64)
    return Vertices(
        x, y, None if np.isnan(z).all() else z, None if np.isnan(m).all() else m, vertex_counts
    )


def _decode_line_vertices(wkb: bytes) -> FloatArray:
    """Return x, y, z and m of the line `wkb`, with shape (n_vertices, 4); NaN where absent."""
    nan_vertex = np.full((1, 4), np.nan)
    if len(wkb) < 9:
        return nan_vertex
    type_code, n_vertices = struct.unpack_from("<II", wkb, 1)
    flat_type, has_z, has_m = _parse_type_code(type_code)
    if wkb[0] != 1 or flat_type != WKB_LINESTRING:
        geometry = _parse_geometry(wkb)  # Owns its parts, so it must outlive them.
        parts = [part.curveToLine() for part in geometry.constParts() if part.dimension() == 1]
        return np.concatenate(
            [_decode_line_vertices(bytes(part.asWkb())) for part in parts] or [nan_vertex]
        )
    vertices = np.full((n_vertices, 4), np.nan)
    has_axis = [True, True, has_z, has_m]
    n_axes = sum(has_axis)
    vertices[:, has_axis] = np.frombuffer(wkb, "<f8", n_vertices * n_axes, 9).reshape(
        n_vertices, n_axes
    )
    return vertices if n_vertices else nan_vertex


def get_wkb_type_code(flat_type: int, vertices: Vertices) -> int:
    """Return the ISO WKB code of the 2-D type `flat_type` with the Z and M axes of `vertices`."""
    return flat_type + 1000 * (vertices.z is not None) + 2000 * (vertices.m is not None)


def encode_point_records(
    vertices: Vertices, row_index: IndexArray | slice, prefix: bytes
) -> AnyArray:
    """Return the points at `row_index` as fixed-width records, each `prefix` followed by WKB."""
    axes = [
        axis[row_index]
        for axis in (vertices.x, vertices.y, vertices.z, vertices.m)
        if axis is not None
    ]
    header = prefix + struct.pack("<BI", 1, get_wkb_type_code(WKB_POINT, vertices))
    records = np.empty(len(axes[0]), [("header", f"V{len(header)}"), ("axes", "<f8", len(axes))])
    records["header"] = np.void(header)
    records["axes"] = np.column_stack(axes)
    return records.view(f"V{records.itemsize}")


def encode_geometries(
    flat_type: int, vertices: Vertices, feature_index: IndexArray | None = None
) -> Iterator[bytes]:
    """Yield the WKB of each feature, or empty bytes if its first vertex is not finite.

    `flat_type` is `WKB_POINT`, `WKB_LINESTRING` or `WKB_POLYGON` (one ring). `feature_index`
    selects and orders the features; by default all are encoded.
    """
    axes = [axis for axis in (vertices.x, vertices.y, vertices.z, vertices.m) if axis is not None]
    data = np.column_stack(axes).astype("<f8").tobytes()
    vertex_bytes = 8 * len(axes)
    header = struct.pack("<BI", 1, get_wkb_type_code(flat_type, vertices))
    if flat_type == WKB_POLYGON:
        header += struct.pack("<I", 1)  # The number of rings.
    vertex_counts = (
        np.ones(len(vertices.x), dtype=np.int64)
        if vertices.vertex_counts is None
        else vertices.vertex_counts
    )
    first_vertex_index = np.cumsum(vertex_counts, dtype=np.int64) - vertex_counts
    if feature_index is not None:
        first_vertex_index = first_vertex_index[feature_index]
        vertex_counts = vertex_counts[feature_index]
    for start_offset, n_vertices, has_position in zip(
        (first_vertex_index * vertex_bytes).tolist(),
        vertex_counts.tolist(),
        np.isfinite(vertices.x[first_vertex_index]).tolist(),
        strict=True,
    ):
        body = data[start_offset : start_offset + n_vertices * vertex_bytes]
        if not has_position:
            yield b""
        elif flat_type == WKB_POINT:
            yield header + body
        else:
            # A line needs two vertices, even if its track has only one fix.
            yield (
                header
                + struct.pack("<I", max(n_vertices, 2))
                + body * (2 if n_vertices == 1 else 1)
            )


def encode_multipolygons(
    vertices: Vertices, ring_offsets: IndexArray, is_hole: BoolArray
) -> Iterator[bytes]:
    """Yield the WKB multipolygon of each feature, or empty bytes if it has no rings.

    `ring_offsets`, of shape (n_features + 1,), delimits the rings of each feature. `is_hole`, of
    shape (n_rings,), marks the interior rings, which follow their exterior ring.
    """
    if vertices.vertex_counts is None:
        raise ValueError("`vertices.vertex_counts` is required for polygons.")
    xy = np.column_stack([vertices.x, vertices.y]).astype("<f8")
    vertex_offsets = compute_offsets(vertices.vertex_counts).tolist()
    for start, stop in zip(ring_offsets[:-1].tolist(), ring_offsets[1:].tolist(), strict=True):
        parts: list[list[bytes]] = []
        for ring_index in range(start, stop):
            if not is_hole[ring_index]:
                parts.append([])
            ring_xy = xy[vertex_offsets[ring_index] : vertex_offsets[ring_index + 1]]
            parts[-1].append(struct.pack("<I", len(ring_xy)) + ring_xy.tobytes())
        polygons = [
            struct.pack("<BII", 1, WKB_POLYGON, len(part)) + b"".join(part) for part in parts
        ]
        yield (
            struct.pack("<BII", 1, WKB_MULTIPOLYGON, len(parts)) + b"".join(polygons)
            if parts
            else b""
        )
