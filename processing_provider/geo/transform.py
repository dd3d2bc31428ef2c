"""Transform coordinate arrays between a layer's CRS and WGS 84 with QGIS's classes."""

from __future__ import annotations

import itertools
import struct
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDatumTransform,
    QgsGeometry,
)

from ...algorithms.arrays.types import FloatArray
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import iter_slices
from . import wkb

_WGS84_IDS = ("EPSG:4326", "OGC:CRS84", "EPSG:4979")
_BATCH_SIZE = 200_000
_EDGE_MARGIN_DEG = 0.05
"""Offset of sample points from the edge of a projection, which a datum shift bends slightly."""


def create_wgs84_crs() -> QgsCoordinateReferenceSystem:
    """Return the CRS EPSG:4326."""
    return QgsCoordinateReferenceSystem("EPSG:4326")


@dataclass(frozen=True)
class DatumSettings:
    """The project's settings for datum transformations."""

    transform_context: QgsCoordinateTransformContext = field(
        default_factory=QgsCoordinateTransformContext
    )
    """The coordinate operations that the user selected for pairs of CRSs."""
    project_crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)
    """The project's CRS; invalid if there is no project."""

    def get_crs_chain(
        self, crs: QgsCoordinateReferenceSystem
    ) -> list[QgsCoordinateReferenceSystem]:
        """Return the sequence of CRSs from `crs` to WGS 84.

        It includes `project_crs` if the user selected an operation from `crs` to that CRS but none
        to WGS 84.
        """
        has_operation_to_project = self.transform_context.hasTransform(crs, self.project_crs)
        if has_operation_to_project and not self.transform_context.hasTransform(
            crs, create_wgs84_crs()
        ):
            return [crs, self.project_crs, create_wgs84_crs()]
        return [crs, create_wgs84_crs()]


class Wgs84Transform:
    """A transformation between `crs` and WGS 84 that uses the same operation for a whole layer.

    By default PROJ selects an operation for each point by its area of use, so a track would jump by
    meters where two areas meet.
    """

    def __init__(self, crs: QgsCoordinateReferenceSystem, datum_settings: DatumSettings) -> None:
        crs_chain = datum_settings.get_crs_chain(crs)
        self._steps = [
            _TransformStep(source, target, datum_settings.transform_context)
            for source, target in itertools.pairwise(crs_chain)
            if source.authid() not in _WGS84_IDS
        ]

    def to_wgs84(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the longitude and latitude of `x` and `y`; infinite where the transformation fails."""
        for step in self._steps:
            x, y = step.transform_forward(x, y)
        return x, y

    def from_wgs84(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the layer coordinates of longitude `x` and latitude `y`; infinite on failure."""
        for step in reversed(self._steps):
            x, y = step.transform_reverse(x, y)
        return x, y

    def compute_world_width(self, latitude: FloatArray) -> FloatArray:
        """Return the x extent of 360 degrees of longitude at each `latitude`; 0 if x does not wrap."""
        if self._edge_longitude is None:
            return np.zeros(len(latitude))
        east_x, west_x = (
            self.from_wgs84(
                _wrap_longitude(np.full(len(latitude), self._edge_longitude + offset_deg)), latitude
            )[0]
            for offset_deg in (-_EDGE_MARGIN_DEG, _EDGE_MARGIN_DEG)
        )
        width = np.nan_to_num(east_x, posinf=0) - np.nan_to_num(west_x, posinf=0)
        return width * 360 / (360 - 2 * _EDGE_MARGIN_DEG)

    @cached_property
    def _edge_longitude(self) -> float | None:
        """The longitude at which x wraps around, or None unless there is exactly one."""
        west = -179.5
        east = 180.5
        for _ in range(2):
            longitude = np.linspace(west, east, 361)
            x = self.from_wgs84(_wrap_longitude(longitude), np.zeros(361))[0]
            wrap_indices = np.flatnonzero(x[1:] < x[:-1])
            if len(wrap_indices) != 1 or not np.isfinite(x).all():
                return None
            west, east = longitude[wrap_indices[0] : wrap_indices[0] + 2]
        return float(west + east) / 2


def _wrap_longitude(longitude: FloatArray) -> FloatArray:
    """Return `longitude` in the interval [-180, 180)."""
    return (longitude + 180) % 360 - 180


class _TransformStep:
    """A transformation between two CRSs, with a fallback operation that needs no datum grid.

    The primary operation is the one selected in `context`, or else QGIS's best offline operation.
    """

    def __init__(
        self,
        source: QgsCoordinateReferenceSystem,
        target: QgsCoordinateReferenceSystem,
        context: QgsCoordinateTransformContext,
    ) -> None:
        # Downloading a datum grid would disclose the location of the tracks to a server.
        offline_operations = [
            operation
            for operation in QgsDatumTransform.operations(source, target)
            if operation.isAvailable
            and all(grid.fullName and "://" not in grid.fullName for grid in operation.grids)
        ]
        gridless_operations = [operation for operation in offline_operations if not operation.grids]
        if context.hasTransform(source, target):
            self._primary = _create_strict_transform(source, target, context)
            gridless_operations = (
                gridless_operations if context.allowFallbackTransform(source, target) else []
            )
        else:
            self._primary = (
                _create_transform_from_proj(source, target, offline_operations[0].proj)
                if offline_operations
                else None
            )
        if self._primary is None or not self._primary.isValid():
            raise TrackMinerError(
                "Coordinates in the CRS {name} cannot be transformed to WGS 84 longitude and "
                "latitude. Check that the layer has the correct CRS, and check the datum "
                "transformations in the project properties.",
                name=source.userFriendlyIdentifier(),
            )
        self._fallback = (
            _create_transform_from_proj(source, target, gridless_operations[0].proj)
            if gridless_operations
            else None
        )

    def transform_forward(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Transform `x` and `y` from the source CRS to the target CRS.

        If the fallback operation can transform a point that lies outside the datum grid, it
        replaces the primary operation for all points, in this call and in later calls.
        """
        transformed = _apply_transform(self._primary, x, y, is_reverse=False)
        is_failed = np.isinf(transformed[0])
        if self._fallback is None or not is_failed.any():
            return transformed
        if not np.isfinite(
            _apply_transform(self._fallback, x[is_failed], y[is_failed], is_reverse=False)[0]
        ).any():
            return transformed
        self._primary = self._fallback
        self._fallback = None
        return self.transform_forward(x, y)

    def transform_reverse(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Transform `x` and `y` to the source CRS, with the fallback where the primary operation fails."""
        source_x, source_y = _apply_transform(self._primary, x, y, is_reverse=True)
        is_failed = np.isinf(source_x)
        if self._fallback is not None and is_failed.any():
            source_x[is_failed], source_y[is_failed] = _apply_transform(
                self._fallback, x[is_failed], y[is_failed], is_reverse=True
            )
        return source_x, source_y


def _create_transform_from_proj(
    source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem, proj_string: str
) -> QgsCoordinateTransform:
    """Return a transform that uses only the operation in `proj_string`."""
    context = QgsCoordinateTransformContext()
    context.addCoordinateOperation(source, target, proj_string, False)
    return _create_strict_transform(source, target, context)


def _create_strict_transform(
    source: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> QgsCoordinateTransform:
    """Return a transform that fails instead of falling back to a ballpark operation."""
    transform = QgsCoordinateTransform(source, target, context)
    transform.setAllowFallbackTransforms(False)
    return transform


def _apply_transform(
    transform: QgsCoordinateTransform, x: FloatArray, y: FloatArray, is_reverse: bool
) -> tuple[FloatArray, FloatArray]:
    """Return the transformed `x` and `y`; infinite where the transformation fails.

    Each batch is passed as one line string, which takes a single call to PROJ.
    """
    direction = Qgis.TransformDirection.Reverse if is_reverse else Qgis.TransformDirection.Forward
    transformed = np.empty((2, len(x)))
    for batch in iter_slices(len(x), _BATCH_SIZE):
        vertices = np.column_stack([x[batch], y[batch]]).astype("<f8")
        line = QgsGeometry()
        line.fromWkb(struct.pack("<BII", 1, wkb.WKB_LINESTRING, len(vertices)) + vertices.tobytes())
        try:
            line.transform(transform, direction)
        except QgsCsException:  # Raised only for a line with a single vertex.
            transformed[:, batch] = np.inf
        else:
            transformed[:, batch] = (
                np.frombuffer(line.asWkb().data(), "<f8", offset=9).reshape(-1, 2).T
            )
    return transformed[0], transformed[1]
