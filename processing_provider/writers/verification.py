"""Verification of a file that was just written. Several GDAL drivers ignore failed writes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import Qgis

from ..datasources import containers
from ..datasources.gdal_access import raise_gdal_failures, require_result, use_gdal
from ..schema.output_layer import OutputLayer
from .formats import CSV, SHAPEFILE, FileFormat

_PROBE_BYTES = 4096


def verify_file(path: Path, file_format: FileFormat, output: OutputLayer) -> bool:
    """Return whether `path` and its companion files hold all of `output`.

    Raise `OSError` or `GdalError` where the cause of a failure is known.
    """
    files = [path, *filter(Path.exists, map(path.with_suffix, file_format.companion_suffixes))]
    for file in files:
        _require_free_space(file)
    if not output.n_features:
        return True  # some formats cannot be opened without rows
    if not all(file.stat().st_size for file in files):
        return False
    if file_format is CSV and not _has_final_newline(path):
        return False
    with use_gdal(OGR_XLSX_HEADERS="FORCE", OGR_ODS_HEADERS="FORCE") as gdal, raise_gdal_failures():
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR, allowed_drivers=[file_format.driver])
        with require_result(dataset):
            layer = require_result(dataset.GetLayer(0))
            needs_crs = output.crs.isValid() and output.wkb_type != Qgis.WkbType.NoGeometry
            if file_format is SHAPEFILE and needs_crs and layer.GetSpatialRef() is None:
                return False
            return _count_readable_rows(path, layer) == output.n_features


def _require_free_space(path: Path) -> None:
    """Append to `path` and truncate it again. This fails if a full disk or a quota cut the file."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        remaining_bytes = _PROBE_BYTES
        while remaining_bytes:
            remaining_bytes -= file.write(bytes(remaining_bytes))
        file.truncate(size)


def _has_final_newline(path: Path) -> bool:
    """Return whether the last byte of `path` is a line feed."""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _count_readable_rows(path: Path, layer: Any) -> int:
    """Count the rows by decoding them, because the count in a header survives a truncation."""
    if containers.is_container(path):
        layer.SetAttributeFilter("1 = 1")  # SQLite commits all rows or none, so counting is enough
        return int(layer.GetFeatureCount())
    stream = layer.GetArrowStream()
    row_count = 0
    while (batch := stream.GetNextRecordBatch()) is not None:
        row_count += batch.GetLength()
    return row_count
