"""Writing an output layer to a feature sink or a file, with a check that it is complete."""

from __future__ import annotations

import zipfile
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeatureSink,
    QgsVectorFileWriter,
)
from qgis.PyQt import sip

from ...algorithms.errors import TrackMinerError
from ...algorithms.parallel import prefetch_items
from ...algorithms.progress import ProgressCallback
from ..datasources.gdal_access import raise_gdal_failures
from ..schema.output_layer import OutputLayer
from ..sources.batch import FastPathUnavailableError
from .formats import GEOPACKAGE, ZIPPED_GEOPACKAGE, FileFormat
from .geopackage import supports_bulk_insert, write_geopackage_rows
from .verification import verify_file


class WriteError(Exception):
    """A failed write. The message is the reason that the system reported, and may be empty."""


def create_write_error(destination: str, reason: object) -> TrackMinerError:
    """Return the user's error for a failed write to `destination`. `reason` may be empty."""
    if not str(reason):
        return TrackMinerError(
            "The output {path} could not be written in full. Check that the disk has free space, "
            "or choose another destination.",
            path=destination,
        )
    return TrackMinerError(
        "The output {path} could not be written: {reason}", path=destination, reason=reason
    )


def create_lock_error(destination: str) -> TrackMinerError:
    """Return the user's error for a `destination` whose lock a concurrent run holds."""
    return TrackMinerError(
        "Another run is writing {path}. Wait until it has finished, and run the tool again.",
        path=destination,
    )


def create_conflict_error(destination: str) -> TrackMinerError:
    """Return the user's error for a `destination` that a concurrent run has replaced."""
    return TrackMinerError(
        "Another run changed {path} after this run had started, so this result was not saved. "
        "Run the tool again.",
        path=destination,
    )


def write_features_to_sink(
    sink: QgsFeatureSink, output: OutputLayer, progress: ProgressCallback
) -> None:
    """Write all features of `output` to `sink`, and close it. Raise `WriteError` on failure."""
    try:
        written_count = 0
        for batch in prefetch_items(output.iter_feature_batches()):
            progress(written_count / max(output.n_features, 1))
            if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
                raise WriteError(sink.lastError())
            written_count += len(batch)
        if not sink.flushBuffer():
            raise WriteError(sink.lastError())
    finally:
        sip.delete(sink)  # closes the file now, even while a traceback still refers to the sink


def write_vector_file(
    path: Path, table: str, file_format: FileFormat, output: OutputLayer, progress: ProgressCallback
) -> None:
    """Write `output` to the new file `path`, and verify it. An empty `table` means the file stem."""
    if file_format is ZIPPED_GEOPACKAGE:
        member_path = path.with_suffix("").with_suffix(".gpkg")
        write_vector_file(member_path, table, GEOPACKAGE, output, progress)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(member_path, member_path.name)
        member_path.unlink()
        return
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = file_format.driver
    options.layerName = table or path.stem
    options.fileEncoding = "UTF-8"
    options.layerOptions = _merge_options(
        QgsVectorFileWriter.defaultLayerOptions(file_format.driver), file_format.layer_options
    )
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(file_format.driver)
    # QgsVectorFileWriter would append the format's main suffix to a path that has another.
    writer_path = path.with_suffix(file_format.suffixes[0])
    is_written = file_format.driver == GEOPACKAGE.driver and _try_bulk_insert(
        writer_path, output, options, progress
    )
    if not is_written:
        writer = _create_writer(writer_path, output, options)
        with raise_gdal_failures():  # QGIS ignores errors that occur on closing
            write_features_to_sink(writer, output, progress)
    if writer_path != path:
        writer_path.replace(path)
    if not verify_file(path, file_format, output):
        raise WriteError


def _try_bulk_insert(
    path: Path,
    output: OutputLayer,
    options: QgsVectorFileWriter.SaveVectorOptions,
    progress: ProgressCallback,
) -> bool:
    """Write a GeoPackage from columns. Return False, leaving no file, if that is not possible."""
    if not output.n_features or not supports_bulk_insert(output):
        return False
    sip.delete(_create_writer(path, output, options))
    try:
        write_geopackage_rows(path, output, progress)
    except FastPathUnavailableError:
        path.unlink()
        return False
    return True


def _create_writer(
    path: Path, output: OutputLayer, options: QgsVectorFileWriter.SaveVectorOptions
) -> QgsVectorFileWriter:
    """Create the file `path` with an empty layer for `output`, and return its open writer."""
    writer = QgsVectorFileWriter.create(
        str(path),
        output.fields,
        output.wkb_type,
        output.crs,
        QgsCoordinateTransformContext(),
        options,
    )
    if writer.hasError():
        reason = writer.errorMessage()
        sip.delete(writer)
        raise WriteError(reason)
    return writer


def _merge_options(defaults: list[str], overrides: tuple[str, ...]) -> list[str]:
    """Merge "KEY=value" options. `overrides` take precedence over `defaults`."""
    return list({option.partition("=")[0]: option for option in (*defaults, *overrides)}.values())
