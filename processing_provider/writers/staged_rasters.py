"""A staged GeoTIFF file."""

from __future__ import annotations

from pathlib import Path
from typing import override

from ...algorithms.errors import TrackMinerError
from .staged_files import StagedFile

GEOTIFF_EXTENSIONS = ("tif", "tiff")
"""The extensions of raster outputs, the default first."""
_DERIVED_SUFFIXES = (".aux.xml", ".ovr")
"""Appended to a raster's name for its statistics and overviews, which GDAL would keep using."""


class StagedRaster(StagedFile):
    """A GeoTIFF file, which the commit replaces together with the files that were derived from it."""

    def __init__(self, path: Path) -> None:
        if not path.suffix:
            path = path.with_suffix(f".{GEOTIFF_EXTENSIONS[0]}")
        if path.suffix[1:].lower() not in GEOTIFF_EXTENSIONS:
            raise TrackMinerError(
                "The raster {file} can only be written as a GeoTIFF. Give it the extension .tif.",
                file=path.name,
            )
        super().__init__(path)

    @override
    def list_old_sidecars(self) -> list[Path]:
        paths = (self.path.with_name(self.path.name + suffix) for suffix in _DERIVED_SUFFIXES)
        return [path for path in paths if path.is_file()]
