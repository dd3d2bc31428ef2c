"""H3 cells for whole arrays of positions: lookup, centers, boundaries and edge crossings.

The h3 library looks up one position per call. In the gnomonic projection of a face of H3's
icosahedron, the cells form a regular hexagonal lattice. `compute_lattice_keys` uses that lattice to
group positions by cell with numpy, so that h3 is called only once for each cell.

Points are Earth-centered Cartesian positions in meters.
"""

from __future__ import annotations

from functools import cache
from itertools import chain, combinations, repeat
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import (
    compute_offsets,
    divide_or_fill,
    encode_composite_key,
    factorize,
    normalize_vectors,
)
from ..arrays.types import FloatArray, IndexArray, LabelArray, PointArray
from ..errors import MissingLibraryError, import_dependency
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress, iter_slices
from .geodesy import EARTH, to_unit_sphere

_ODD_RESOLUTION_ROTATION_RAD = np.arcsin(np.sqrt(3 / 28))
"""The counterclockwise rotation of the lattices of odd resolutions (H3's Class III)."""
_EDGE_TOLERANCE = 1e-12
"""In Earth radii. This close to a cell edge, rounding error decides a position's cell."""
_MAX_LATTICE_LATITUDE_DEG = 89.9
"""Positions nearer to a pole are looked up individually."""
_MIN_LATTICE_POSITION_COUNT = 1000
"""For fewer positions, calling h3 for each is fastest."""
_CHUNK_SIZE = 40_000
"""The positions in one thread's task, whose temporary arrays fit in the CPU cache."""
_BATCH_SIZE = 500_000
"""The positions that are processed between two progress reports."""
_BOUNDARY_BATCH_SIZE = 20_000
"""The cell boundaries that are fetched between two progress reports."""
_RESOLUTION_0_SPACING_M = 2_219_000
"""The mean distance between adjacent cell centers at resolution 0.

Each finer resolution divides it by the square root of 7.
"""
_NEIGHBOR_PROBE_FRACTION = 0.2
"""A point this fraction of the center-to-edge distance beyond an edge is in the adjacent cell."""


class CellBoundaries(NamedTuple):
    """Ragged cell outlines. Cell `i` has the corners `corners[offsets[i]:offsets[i + 1]]`."""

    corners: PointArray
    """Shape (n_corners, 3), counterclockwise. The first corner is not repeated."""
    offsets: IndexArray
    """Shape (n_cells + 1,)."""


class ExitEdges(NamedTuple):
    """The edges through which groups of paths first leave their starting cells."""

    edge_index: IndexArray
    """Shape (n_groups, n_paths): the edge that the path crosses, or -1 if it stays in the cell."""
    neighbor_cells: IndexArray
    """Shape (n_groups, n_edges): the cell on the other side of each edge."""


@cache
def _compute_face_frames(h3: Any) -> FloatArray:
    """Return a coordinate frame for each face of H3's icosahedron, of shape (20, 3, 3).

    A frame's rows are the face's unit center vector and two orthogonal tangent axes. The axes are
    scaled so that one vertex of the face has the gnomonic coordinates (1, 0).
    """
    # H3's twelve pentagons are centered on the icosahedron's vertices.
    latitude_deg, longitude_deg = np.array(
        [h3.cell_to_latlng(cell) for cell in h3.get_pentagons(0)]
    ).T
    vertices = to_unit_sphere(longitude_deg, latitude_deg).T
    faces = [
        (normalize_vectors(a + b + c), a)
        for a, b, c in combinations(vertices, 3)
        if min(a @ b, b @ c, c @ a) > 0
    ]
    center, first_vertex = np.array(faces).transpose(1, 0, 2)
    x_axis = first_vertex / (first_vertex * center).sum(axis=1, keepdims=True) - center
    x_axis /= (x_axis**2).sum(axis=1, keepdims=True)
    return np.stack([center, x_axis, np.cross(center, x_axis)], axis=1)


def compute_lattice_keys(
    h3: Any, longitude_deg: FloatArray, latitude_deg: FloatArray, resolution: int
) -> IndexArray:
    """Return a key for each position, such that positions with equal keys are in the same H3 cell.

    A position within rounding error of a cell edge, or near a pole, gets a unique key. `h3` is the
    module that `import_h3` returns.
    """
    face_frames = _compute_face_frames(h3)
    unit_vectors = to_unit_sphere(longitude_deg, latitude_deg)
    face_index = _find_nearest_faces(face_frames[:, 0], unit_vectors)
    homogeneous = np.empty_like(unit_vectors)
    for face in np.flatnonzero(np.bincount(face_index)).tolist():
        is_on_face = face_index == face
        selection = slice(None) if is_on_face.all() else is_on_face
        lattice_frame = _compute_lattice_frame(face_frames[face], resolution)
        homogeneous[:, selection] = lattice_frame @ unit_vectors[:, selection]
    # The gnomonic projection, in the axial coordinates of the hexagonal lattice.
    u = homogeneous[1] / homogeneous[0]
    v = homogeneous[2] / homogeneous[0]

    # Cube rounding: the coordinate with the largest rounding error is derived from the other two.
    cube = np.stack([u, v, -u - v])
    rounded_cube = np.rint(cube)
    rounding_error = np.abs(cube - rounded_cube)
    rounded_sum = rounded_cube.sum(axis=0)
    is_u_derived = (rounding_error[0] > rounding_error[1]) & (rounding_error[0] > rounding_error[2])
    is_v_derived = ~is_u_derived & (rounding_error[1] > rounding_error[2])
    cell_u = rounded_cube[0] - rounded_sum * is_u_derived
    cell_v = rounded_cube[1] - rounded_sum * is_v_derived

    u = u - cell_u
    v = v - cell_v
    # 1 at the center of the cell, and 0 on its edges.
    edge_distance = 1 - np.maximum(np.maximum(np.abs(u - v), np.abs(2 * u + v)), np.abs(u + 2 * v))
    uncertain_indices = np.flatnonzero(
        ~(edge_distance > 10 * _EDGE_TOLERANCE * 7 ** (resolution / 2))
        | (np.abs(latitude_deg) > _MAX_LATTICE_LATITUDE_DEG)
    )
    keys = encode_composite_key(
        face_index,
        cell_u.astype(np.int64) - int(cell_u[0]),
        cell_v.astype(np.int64) - int(cell_v[0]),
    )
    keys[uncertain_indices] = keys.max() + 1 + np.arange(len(uncertain_indices))
    return keys


def _find_nearest_faces(face_centers: FloatArray, unit_vectors: FloatArray) -> IndexArray:
    """Return the index of the face that contains each of `unit_vectors`, of shape (3, n_positions)."""
    # Usually one face contains the bounding box of all positions, which is quicker to test.
    box_min = unit_vectors.min(axis=1)
    box_max = unit_vectors.max(axis=1)
    candidate_index = (face_centers @ box_min).argmax()
    bisector_normals = face_centers[candidate_index] - face_centers
    if (np.minimum(bisector_normals * box_min, bisector_normals * box_max).sum(axis=1) >= 0).all():
        return np.full(unit_vectors.shape[1], candidate_index)
    return (unit_vectors.T @ face_centers.T).argmax(axis=1)


def _compute_lattice_frame(face_frame: FloatArray, resolution: int) -> FloatArray:
    """Return the 3 x 3 matrix that maps unit vectors to a face's homogeneous lattice coordinates.

    Row 0 is the face's center. Rows 1 and 2 give coordinates along axes that are 60 degrees apart.
    """
    angle_rad = _ODD_RESOLUTION_ROTATION_RAD * (resolution % 2)
    rotation = np.array(
        [[np.cos(angle_rad), np.sin(angle_rad)], [-np.sin(angle_rad), np.cos(angle_rad)]]
    )
    shear = np.array([[1, -1 / np.sqrt(3)], [0, 2 / np.sqrt(3)]])
    lattice_axes = shear @ (rotation @ face_frame[1:])
    return np.vstack([face_frame[0], 2 * 7 ** (resolution / 2) * lattice_axes])


def import_h3() -> Any:
    """Import and return h3's integer API. Raise `MissingLibraryError` if h3 is missing or too old."""
    h3 = import_dependency("h3.api.basic_int")
    if not hasattr(h3, "latlng_to_cell"):
        raise MissingLibraryError(
            "This needs version 4 or later of the Python package {package}.", package="h3"
        )
    return h3


def compute_h3_spacing_m(resolution: int) -> float:
    """Return the mean distance in meters between the centers of adjacent cells at `resolution`."""
    return _RESOLUTION_0_SPACING_M / 7 ** (resolution / 2)


def find_h3_cells(
    longitude_deg: FloatArray,
    latitude_deg: FloatArray,
    resolution: int,
    progress: ProgressCallback = discard_progress,
) -> IndexArray:
    """Return the 64-bit id of the H3 cell at `resolution` that contains each position."""
    h3 = import_h3()

    def lookup_cells(selection: IndexArray | slice) -> IndexArray:
        """Call h3 for each of the positions in `selection`."""
        cell_iterator = map(
            h3.latlng_to_cell,
            latitude_deg[selection].tolist(),
            longitude_deg[selection].tolist(),
            repeat(resolution),
        )
        return np.fromiter(cell_iterator, np.int64)

    if len(longitude_deg) < _MIN_LATTICE_POSITION_COUNT:
        return lookup_cells(slice(None))

    def select_representatives(indices: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return one of `indices` for each lattice key, and the code of each position's key."""
        keys, codes = factorize(
            compute_lattice_keys(h3, longitude_deg[indices], latitude_deg[indices], resolution)
        )
        representative_indices = np.empty(len(keys), dtype=np.int64)
        representative_indices[codes] = indices
        return representative_indices, codes

    cells = np.empty(len(longitude_deg), dtype=np.int64)
    for batch in iter_slices(len(longitude_deg), _BATCH_SIZE, progress):
        chunks = np.array_split(
            np.arange(batch.start, batch.stop), 1 + (batch.stop - batch.start) // _CHUNK_SIZE
        )
        representatives_by_chunk, codes_by_chunk = zip(
            *map_in_threads(select_representatives, chunks), strict=True
        )
        # A cell can occur in several chunks, so their representatives are deduplicated again.
        if len(chunks) > 1:
            lookup_indices, lookup_codes = select_representatives(
                np.concatenate(representatives_by_chunk)
            )
            representative_cells = lookup_cells(lookup_indices)[lookup_codes]
        else:
            representative_cells = lookup_cells(representatives_by_chunk[0])
        chunk_offsets = compute_offsets(list(map(len, representatives_by_chunk)))
        cells_by_chunk = np.split(representative_cells, chunk_offsets[1:-1])
        cells[batch] = np.concatenate(
            [
                chunk_cells[codes]
                for chunk_cells, codes in zip(cells_by_chunk, codes_by_chunk, strict=True)
            ]
        )
    return cells


def compute_h3_centers(cells: IndexArray) -> PointArray:
    """Return the center point of each of `cells`, of shape (n_cells, 3)."""
    unique_cells, codes = factorize(cells)
    interleaved_lat_lon = np.fromiter(
        chain.from_iterable(map(import_h3().cell_to_latlng, unique_cells.tolist())), float
    )
    return EARTH.embed(interleaved_lat_lon[1::2], interleaved_lat_lon[::2])[codes]


def compute_h3_boundaries(
    cells: IndexArray, progress: ProgressCallback = discard_progress
) -> CellBoundaries:
    """Return the corners of each of `cells`."""
    corner_counts: list[int] = []
    coordinate_batches = [np.empty(0)]
    for batch in iter_slices(len(cells), _BOUNDARY_BATCH_SIZE, progress):
        rings = list(map(import_h3().cell_to_boundary, cells[batch].tolist()))
        corner_counts += list(map(len, rings))
        coordinate_batches.append(
            np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float)
        )
    interleaved_lat_lon = np.concatenate(coordinate_batches)
    corners = EARTH.embed(interleaved_lat_lon[1::2], interleaved_lat_lon[::2])
    return CellBoundaries(corners, compute_offsets(corner_counts))


def find_h3_neighborhood(cell: int) -> IndexArray:
    """Return the sorted ids of `cell` and its adjacent cells."""
    return np.array(sorted(import_h3().grid_disk(cell, 1)))


def format_h3_cells(cells: IndexArray) -> LabelArray:
    """Return `cells` as H3's standard hexadecimal strings, in an object array."""
    unique_cells, codes = factorize(cells)
    return np.array([f"{cell:x}" for cell in unique_cells.tolist()], dtype=object)[codes]


def find_first_exit_edges(paths: PointArray, resolution: int) -> ExitEdges:
    """Find the edge through which each path leaves its first cell, without tracing the whole path.

    `paths` has shape (n_groups, n_paths, n_vertices, 3). The paths of a group have the same first
    vertex.
    """
    start_cells, cell_index = factorize(
        find_h3_cells(*EARTH.coordinates(paths[:, 0, 0]), resolution)
    )
    rings = compute_padded_h3_rings(start_cells)
    normals = compute_inward_normals(rings)[cell_index]
    start_distance = (normals @ paths[:, 0, 0, :, None]).T.astype(np.float32, order="C")[0]
    normals = normals.transpose(1, 2, 0).astype(np.float32, order="C")
    offsets = (paths - paths[:, :1, :1]).T.astype(np.float32, order="C")
    # The subscripts are edge, coordinate, vertex, path and group. The result is negative outside.
    signed_distance = np.einsum("exg,xvpg->evpg", normals, offsets, order="C")
    signed_distance += start_distance[:, None, None]
    is_outside = (signed_distance[:, 1:] < 0).any(axis=0)
    n_paths = is_outside[0].size
    flat_index = is_outside.argmax(axis=0).ravel() * n_paths + np.arange(n_paths)
    signed_distance = signed_distance.reshape(len(normals), -1)
    distance_before = signed_distance.take(flat_index, axis=1)
    distance_after = signed_distance.take(flat_index + n_paths, axis=1)
    crossing_fraction = divide_or_fill(
        distance_before, np.maximum(distance_before - distance_after, 0), np.inf
    )
    edge_index = crossing_fraction.argmin(axis=0).reshape(is_outside.shape[1:])

    edge_midpoints = (rings[:, :-1] + rings[:, 1:]) / 2
    outer_points = edge_midpoints + _NEIGHBOR_PROBE_FRACTION * (
        edge_midpoints - compute_h3_centers(start_cells)[:, None]
    )
    neighbor_cells = find_h3_cells(*EARTH.coordinates(outer_points.reshape(-1, 3)), resolution)
    return ExitEdges(
        np.where(is_outside.any(axis=0), edge_index, -1).T,
        neighbor_cells.reshape(len(start_cells), -1)[cell_index],
    )


def compute_padded_h3_rings(cells: IndexArray) -> PointArray:
    """Return the closed outlines of `cells`, of shape (n_cells, max_corner_count + 1, 3).

    The outline of a cell with fewer corners is padded by repeating its corners cyclically.
    """
    corners, offsets = compute_h3_boundaries(cells)
    corner_counts = np.diff(offsets)
    return corners[offsets[:-1, None] + np.arange(corner_counts.max() + 1) % corner_counts[:, None]]


def compute_inward_normals(rings: PointArray) -> PointArray:
    """Return the inward normal of the plane through each edge of `rings` and the Earth's center.

    `rings` is counterclockwise, of shape (n_rings, n_edges + 1, 3). The normals are not unit vectors.
    """
    return np.cross(rings[:, :-1], np.diff(rings, axis=1))
