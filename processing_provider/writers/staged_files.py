"""Staged files, with their companion files and their sidecar."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import override

from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingContext

from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ..datasources.locations import DataLocation
from ..datasources.sidecar_paths import get_sidecar_path, is_sidecar
from ..schema.output_layer import OutputLayer
from .file_writer import create_lock_error, write_vector_file
from .formats import DOCUMENT, SHAPEFILE, FileFormat
from .staged_output import StagedOutput
from .staging import StagingArea, read_file_signature, recover_directory

_LOCK_TIMEOUT_S = 0.5
"""Long enough for another run to look for stale staging areas, which takes the lock briefly."""
_SUFFIXES_WITH_PRJ = (".shp", ".csv", ".asc", ".bil", ".flt")


class FileBackedOutput(StagedOutput):
    """A file, or a table in a file, that is staged in the directory of its destination `path`."""

    def __init__(self, path: Path, file_format: FileFormat = DOCUMENT, table: str = "") -> None:
        self.uri = str(path)
        self.path = path.resolve()
        self.file_format = file_format
        self.table = table
        self.locations = tuple(DataLocation(file) for file in (self.path, *self._list_companions()))
        self.staging_area = StagingArea.for_destination(self.path, table)
        self.staging_path = self.staging_area.new_directory / self.path.name
        self.staging_uri = str(self.staging_path)

    @override
    def open(self, context: QgsProcessingContext) -> None:
        if not self.staging_area.acquire(_LOCK_TIMEOUT_S):
            raise create_lock_error(self.display_name)
        recover_directory(self.path.parent)
        if self.path.exists() and not (self.path.is_file() and os.access(self.path, os.W_OK)):
            raise TrackMinerError(
                "{path} is a directory, or is read-only. Choose another file.", path=self.path
            )
        dbf_path = self.path.with_suffix(".dbf")
        is_dbf_alone = not any(self.path.with_suffix(end).exists() for end in (".shp", ".shx"))
        if self.file_format is SHAPEFILE and is_dbf_alone and dbf_path.exists():
            raise TrackMinerError(
                "The Shapefile {file} would overwrite the separate table {table}. Choose another "
                "file name.",
                file=self.path.name,
                table=dbf_path.name,
            )
        self.staging_area.create_directories()

    @override
    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        if self._is_prj_shared() and output.crs.isValid():
            prj_path = self.path.with_suffix(".prj")
            wkt = prj_path.read_text(encoding="utf-8") if prj_path.exists() else ""
            if QgsCoordinateReferenceSystem.fromWkt(wkt) != output.crs:
                raise TrackMinerError(
                    "{file} would share the projection file {prj} with an existing layer in "
                    "another CRS. Choose another file name.",
                    file=self.path.name,
                    prj=prj_path.name,
                )
        write_vector_file(self.staging_path, self.table, self.file_format, output, progress)

    @override
    def write_sidecar(self, save: Callable[[Path], object]) -> str:
        name = get_sidecar_path(self.path, self.table).name
        save(self.staging_area.new_directory / name)
        return name

    @override
    def close(self) -> None:
        self.staging_area.release()

    def list_old_sidecars(self) -> list[Path]:
        """Return the sidecar of the layer that is replaced, if it has one."""
        path = get_sidecar_path(self.path, self.table)
        return [path] if is_sidecar(path) else []

    def _list_companions(self) -> list[Path]:
        """Return the paths of the dataset's other files, except a shared .prj file."""
        files = (self.path.with_suffix(suffix) for suffix in self.file_format.companion_suffixes)
        return [file for file in files if not (file.suffix == ".prj" and self._is_prj_shared())]

    def _is_prj_shared(self) -> bool:
        """Return whether a file of another format takes its CRS from the same .prj file."""
        if ".prj" not in self.file_format.companion_suffixes:
            return False
        has_prj = self.path.with_suffix(".prj").exists()
        return any(
            self.path.with_suffix(suffix).exists() and (has_prj or suffix == ".shp")
            for suffix in _SUFFIXES_WITH_PRJ
            if suffix not in self.file_format.suffixes
        )


class StagedFile(FileBackedOutput):
    """A whole file, which the commit replaces by renaming."""

    @override
    def read_version(self) -> str:
        return read_file_signature(self.path) if self.path.exists() else ""

    @override
    def commit_output(self) -> AbstractContextManager[None]:
        new_files = [
            file
            for file in self.staging_area.new_directory.iterdir()
            if not (file.suffix == ".prj" and self._is_prj_shared())
        ]
        suffixes = {file.suffix for file in self._list_companions()}
        old_companions = [
            file
            for file in (self.path.parent.iterdir() if suffixes else ())
            if file.stem == self.path.stem and file.suffix.lower() in suffixes
        ]
        return self.staging_area.replace_files(
            new_files, [*old_companions, *self.list_old_sidecars()]
        )
