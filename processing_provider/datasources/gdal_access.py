"""GDAL error handling, and the file operations that QGIS's classes do not offer."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class GdalError(Exception):
    """A GDAL call failed."""


@contextmanager
def use_gdal(**options: str) -> Iterator[Any]:
    """Yield the `gdal` module with thread-local configuration `options` and silenced error output.

    GDAL's exception mode is a process-wide setting that is left unchanged, so the block must also
    pass results through `require_result`. A `RuntimeError` is converted to `GdalError`.
    """
    from osgeo import gdal

    previous_options = {name: gdal.GetThreadLocalConfigOption(name, None) for name in options}
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        for name, value in options.items():
            gdal.SetThreadLocalConfigOption(name, value)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # Issued if exception mode is unset.
            gdal.ErrorReset()
            yield gdal
    except RuntimeError as error:
        raise GdalError(str(error)) from None
    finally:
        gdal.PopErrorHandler()
        for name, value in previous_options.items():
            gdal.SetThreadLocalConfigOption(name, value)


def require_result(result: Any) -> Any:
    """Return the `result` of a GDAL call. Raise `GdalError` if it is None or 0."""
    from osgeo import gdal

    if result is None or (isinstance(result, int) and not result):
        raise GdalError(gdal.GetLastErrorMsg())
    return result


@contextmanager
def raise_gdal_failures() -> Iterator[None]:
    """Raise `GdalError` after the block if GDAL reported a failure on this thread.

    This includes failures of the GDAL calls that QGIS makes.
    """
    from osgeo import gdal

    messages = []

    def record_message(severity: int, error_number: int, message: str) -> None:
        if severity >= gdal.CE_Failure:
            messages.append(message)

    gdal.PushErrorHandler(record_message)
    try:
        yield
    finally:
        gdal.PopErrorHandler()
    if messages:
        raise GdalError(messages[0])


def list_dataset_files(path: Path) -> list[str]:
    """Return the files of the VRT or directory dataset at `path`; empty if it is unreadable."""
    try:
        with use_gdal() as gdal:
            return require_result(gdal.OpenEx(str(path), gdal.OF_VECTOR)).GetFileList() or []
    except GdalError:
        return []


def convert_csv_gz_to_geopackage(csv_gz_path: Path, geopackage_path: Path, table: str) -> None:
    """Convert a gzipped CSV file with the columns lon and lat to `table` of a new GeoPackage."""
    options = ["AUTODETECT_TYPE=YES", "X_POSSIBLE_NAMES=lon", "Y_POSSIBLE_NAMES=lat"]
    with use_gdal() as gdal:
        dataset = gdal.OpenEx(
            f"CSV:/vsigzip/{csv_gz_path}",
            gdal.OF_VECTOR,
            open_options=[*options, "KEEP_GEOM_COLUMNS=NO", "EMPTY_STRING_AS_NULL=YES"],
        )
        require_result(
            gdal.VectorTranslate(
                str(geopackage_path),
                require_result(dataset),
                layerName=table,
                dstSRS="EPSG:4326",
                reproject=False,
            )
        )
