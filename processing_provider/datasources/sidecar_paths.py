"""Locate sidecars: the files that hold the fixes from which a stored layer was computed.

The fixes are in a separate file so that sharing a result does not disclose the tracks.
"""

from __future__ import annotations

import zipfile
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsProcessingUtils, QgsVectorLayer

from . import containers
from .locations import DataLocation

SIDECAR_SUFFIX = ".fixes.npz"
_SIDECAR_PATH_PROPERTY = "trackminer/ledger"


def get_sidecar_path(layer_path: Path, table: str = "") -> Path:
    """Return the path of the sidecar of `table` in `layer_path`, or of the whole file."""
    default_path = layer_path.with_name(layer_path.name + SIDECAR_SUFFIX)
    if table in ("", layer_path.stem):
        return default_path
    table_specific_path = layer_path.with_name(
        f"{layer_path.name}.{quote(table, safe='')}{SIDECAR_SUFFIX}"
    )
    if default_path.exists() and not table_specific_path.exists():
        # A file that was renamed with its sidecar keeps the old name in its first table.
        layer_names = containers.list_layers(layer_path)
        if layer_names[:1] == [table] and layer_path.stem not in layer_names:
            return default_path
    return table_specific_path


def is_sidecar(path: Path) -> bool:
    """Return whether `path` is an archive that TrackMiner wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "trackminer.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def assign_temporary_sidecar_path(layer: QgsVectorLayer) -> Path:
    """Assign a temporary sidecar path to the memory layer `layer`, and return it.

    Processing deletes the file when QGIS closes.
    """
    path = QgsProcessingUtils.generateTempFilename(f"layer{SIDECAR_SUFFIX}")
    layer.setCustomProperty(_SIDECAR_PATH_PROPERTY, path)
    return Path(path)


def list_sidecar_paths(
    layer: QgsVectorLayer, locations: tuple[DataLocation, ...]
) -> tuple[Path, ...]:
    """Return the candidate sidecar paths of `layer`, whose own location is `locations[0]`.

    Call this on the thread that owns `layer`.
    """
    paths = (
        [Path(temporary_path)]
        if (temporary_path := layer.customProperty(_SIDECAR_PATH_PROPERTY))
        else []
    )
    if locations and locations[0].path and locations[0].path.name:
        layer_path = locations[0].path.resolve()
        paths = [get_sidecar_path(layer_path, locations[0].table), *paths]
    return tuple(paths)
