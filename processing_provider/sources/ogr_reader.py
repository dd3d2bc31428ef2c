"""Read files in columns through GDAL's Arrow stream, about 40 times faster than by feature."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsProviderRegistry, QgsVectorLayer

from ...algorithms.arrays.types import AnyArray
from . import iso8601
from .batch import READ_BATCH_SIZE, ColumnBatch, FastPathUnavailableError, ReadRequest

INTERMEDIATE_VRT_NAME = "trackminer-step.vrt"
"""A VRT that exposes the GeoPackage with the same stem, without its primary key field."""
_UTF8_DRIVERS = ("GPKG", "FlatGeobuf", "GeoJSON", "GeoJSONSeq", "GPX", "Parquet", "SQLite")
_SUPPORTED_DRIVERS = (*_UTF8_DRIVERS, "ESRI Shapefile", "CSV")
_MIN_GDAL_VERSION_FOR_TEXT_TIMES = 3_110_000
"""GDAL 3.11 can return date-times as stored, with or without a UTC offset."""
_SUPPORTED_URI_KEYS = {"path", "layerName", "layerId", "openOptions"}


@dataclass(frozen=True)
class OgrReader:
    """A `ColumnarReader` for unfiltered, unedited file layers of the OGR provider."""

    path: str
    layer_name_or_index: str | int
    open_options: list[str]
    driver: str
    is_utf8: bool
    """Whether text is known to be UTF-8. Otherwise only ASCII is accepted."""
    provider_field_names: frozenset[str]
    """The fields stored in the file, without joined and virtual fields."""

    @classmethod
    def from_layer(cls, layer: QgsVectorLayer) -> OgrReader | None:
        """Return a reader for `layer`, or None if its provider, filter or settings are unsupported.

        Call this on the thread that owns `layer`.
        """
        provider = layer.dataProvider()
        if (
            layer.providerType() != "ogr"
            or layer.subsetString()
            or layer.isEditable()
            or provider.transaction()
        ):
            return None
        uri_parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
        unsupported_keys = {key for key, value in uri_parts.items() if value} - _SUPPORTED_URI_KEYS
        driver = provider.storageType()
        fields = layer.fields()
        if Path(uri_parts["path"]).name == INTERMEDIATE_VRT_NAME:
            driver = "GPKG"
            uri_parts["path"] = str(Path(uri_parts["path"]).with_suffix(".gpkg"))
        if (
            unsupported_keys
            or driver not in _SUPPORTED_DRIVERS
            or not Path(uri_parts["path"]).is_file()
        ):
            return None
        provider_field_names = (
            field.name()
            for index, field in enumerate(fields)
            if fields.fieldOrigin(index) == Qgis.FieldOrigin.Provider
        )
        return cls(
            path=uri_parts["path"],
            layer_name_or_index=uri_parts.get("layerName") or int(uri_parts.get("layerId") or 0),
            open_options=list(uri_parts.get("openOptions") or []),
            driver=driver,
            is_utf8=driver in _UTF8_DRIVERS and provider.encoding() == "UTF-8",
            provider_field_names=frozenset(provider_field_names),
        )

    def read_batches(self, request: ReadRequest) -> Iterator[ColumnBatch]:
        """Yield the columns of `request` in batches; see `ColumnarReader.read_batches`."""
        from osgeo import gdal, ogr

        if (
            not self.provider_field_names.issuperset(request.field_names)
            or not _can_import_gdal_array()
        ):
            raise FastPathUnavailableError
        try:
            with gdal.ExceptionMgr(useExceptions=True):
                dataset = gdal.OpenEx(self.path, gdal.OF_VECTOR, [self.driver], self.open_options)
            layer = dataset.GetLayer(self.layer_name_or_index)
            if layer is None or layer.GetLayerDefn().GetGeomFieldCount() > 1:
                raise FastPathUnavailableError
            is_native = self._can_use_native_stream(layer)
            options = self._configure_stream(layer, request, is_native)
            date_time_fields = [
                field.name
                for field in layer.schema
                if field.type == ogr.OFTDateTime and request.needs_exact_date_times
            ]
            generic_stream_option = f"OGR_{self.driver.upper()}_STREAM_BASE_IMPL"
            with gdal.config_option(generic_stream_option, "NO" if is_native else "YES"):
                for batch in layer.GetArrowStreamAsNumPy(options):
                    yield ColumnBatch(
                        np.array(batch[layer.GetFIDColumn() or "OGC_FID"], dtype=np.int64),
                        {
                            name: self._convert_column(batch[name], name in date_time_fields)
                            for name in request.field_names
                        },
                        _fill_null_geometries(batch[layer.GetGeometryColumn() or "wkb_geometry"])
                        if request.needs_geometry
                        else None,
                    )
        except (RuntimeError, KeyError, UnicodeError) as error:
            raise FastPathUnavailableError from error

    def _can_use_native_stream(self, layer: Any) -> bool:
        """Return whether the driver's own stream, which is faster than GDAL's generic one, is safe."""
        if self.driver == "GPKG":
            return not _has_feature_id_gaps(layer)  # With gaps, closing the stream can deadlock.
        # A NULL geometry corrupts FlatGeobuf's stream, and only a file with no index can have one.
        return self.driver == "FlatGeobuf" and bool(layer.TestCapability("FastSpatialFilter"))

    def _configure_stream(self, layer: Any, request: ReadRequest, is_native: bool) -> list[str]:
        """Make `layer` ignore the fields that `request` omits, and return the stream options.

        Raise `FastPathUnavailableError` if the stream would change the values of a requested field.
        """
        from osgeo import gdal, ogr

        has_text_times = int(gdal.VersionInfo()) >= _MIN_GDAL_VERSION_FOR_TEXT_TIMES
        # Before GDAL 3.11, the generic stream turns 08:00+08:00 into 08:00Z.
        can_read_as_utc = request.is_naive_time_utc and is_native
        exact_types = {ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal, ogr.OFTString}
        date_types = (
            {ogr.OFTDate, ogr.OFTDateTime} if has_text_times or can_read_as_utc else {ogr.OFTDate}
        )
        ignored_fields = [] if request.needs_geometry else ["OGR_GEOMETRY"]
        for field in layer.schema:
            if field.name not in request.field_names:
                ignored_fields.append(field.name)
            elif field.GetSubType() == ogr.OFSTBoolean and field.name not in request.id_fields:
                continue
            elif field.GetSubType() != ogr.OFSTNone or field.type not in (
                exact_types
                if field.name in request.value_fields and not request.needs_exact_date_times
                else exact_types | date_types
            ):
                raise FastPathUnavailableError
        layer.SetIgnoredFields(ignored_fields)
        time_option = "DATETIME_AS_STRING=YES" if has_text_times else "TIMEZONE=UTC"
        return [f"MAX_FEATURES_IN_BATCH={READ_BATCH_SIZE}", "INCLUDE_FID=YES", time_option]

    def _convert_column(self, column: AnyArray, is_date_time: bool) -> AnyArray:
        """Return a masked copy of `column`, in Qt's ISO 8601 format if `is_date_time`."""
        values = np.ma.getdata(column)
        is_null = np.ma.getmaskarray(column)
        if values.dtype.kind == "b":
            values = np.where(values, b"True", b"False")
        if values.dtype.kind == "O":
            values = np.where(is_null, "", values)
            is_valid_utf8 = self.is_utf8 or all(map(str.isascii, values.tolist()))
        else:
            # This copies the values, because GDAL reuses the memory of the batch.
            values = values.astype(np.int64 if values.dtype.kind == "i" else values.dtype)
            is_valid_utf8 = self.is_utf8 or values.dtype.kind != "S" or values.tobytes().isascii()
        if not is_valid_utf8:
            raise FastPathUnavailableError
        if is_date_time:
            values = iso8601.normalize_iso8601(np.where(is_null, b"2000-01-01", values.astype("S")))
        return np.ma.masked_array(values, is_null.copy())


def _can_import_gdal_array() -> bool:
    """Return False if GDAL's numpy binding is absent, or was built for another numpy."""
    try:
        import_module("osgeo.gdal_array")
    except (ImportError, AttributeError, ValueError, RuntimeError):
        return False
    return True


def _has_feature_id_gaps(layer: Any) -> bool:
    """Return whether the feature ids of `layer` may differ from 1, 2, ..., the feature count."""
    if not layer.GetFIDColumn():
        return True
    n_features = layer.GetFeatureCount()
    fid_column = layer.GetFIDColumn().replace('"', '""')
    layer.SetAttributeFilter(f'"{fid_column}" < 1 OR "{fid_column}" > {n_features}')
    out_of_range_feature = layer.GetNextFeature()
    layer.SetAttributeFilter(None)
    return out_of_range_feature is not None


def _fill_null_geometries(column: AnyArray) -> AnyArray:
    """Return the WKB `column` with empty bytes where it is masked."""
    wkb = np.ma.getdata(column)
    null_mask = np.ma.getmaskarray(column)
    if null_mask.any():
        wkb = np.array(
            [
                b"" if is_null else geometry
                for geometry, is_null in zip(wkb.tolist(), null_mask, strict=True)
            ],
            dtype=object,
        )
    return wkb
