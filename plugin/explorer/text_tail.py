"""Reading the lines that another program appends to a delimited-text file.

The new lines are copied, with the header, to a temporary file that is opened with the settings of
the original layer. They are therefore parsed exactly as that layer's rows are.
"""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TextIO

from qgis.core import QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QByteArray, QUrl, QUrlQuery

from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...processing_provider.sources.batch import ReadRequest
from ...processing_provider.sources.rows import LayerRows
from ...processing_provider.sources.source import InputSource
from .data import open_layer_source

_CHUNK_BYTES = 2_000_000
_FINGERPRINT_BYTES = 256
"""If this many bytes before the read offset have changed, the file has been replaced."""
_MAX_OPEN_RECORD_LENGTH = 10_000
"""A quote that is not closed within this many characters does not start a multi-line cell."""


class LineTail:
    """Copies each complete record of the file `path` once. A record ends with a line break.

    `header_line_count` lines precede the first record. A file that was truncated or replaced is
    read again from its start.
    """

    def __init__(self, path: Path, encoding: str, header_line_count: int) -> None:
        self.path = path
        self.encoding = encoding
        self._header_line_count = header_line_count
        self._reset_position()

    def _reset_position(self) -> None:
        self._offset = 0
        self._fingerprint = b""
        self._header_lines: list[str] = []
        self._incomplete_text = ""
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)("replace"), translate=True
        )

    def has_unread_bytes(self) -> bool:
        """Return whether the file has changed since the latest `copy_new_records`."""
        with self.path.open("rb") as file:
            return not self._seek_to_offset(file) or bool(file.read(1))

    def copy_new_records(self, output: TextIO, progress: ProgressCallback) -> bool:
        """Write the header and the new records to `output`, and return whether there were any."""
        has_records = False
        file_size = self.path.stat().st_size
        with self.path.open("rb") as file:
            if not self._seek_to_offset(file):
                self._reset_position()
                file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                progress(self._offset / max(file_size, file.tell()))
                self._offset = file.tell()
                self._fingerprint = (self._fingerprint + chunk)[-_FINGERPRINT_BYTES:]
                if records := self._take_records(self._decoder.decode(chunk)):
                    output.writelines([records] if has_records else [*self._header_lines, records])
                    has_records = True
        return has_records

    def _seek_to_offset(self, file: BinaryIO) -> bool:
        """Move to the read offset, and return whether the bytes before it are unchanged."""
        file.seek(self._offset - len(self._fingerprint))
        return file.read(len(self._fingerprint)) == self._fingerprint

    def _take_records(self, new_text: str) -> str:
        """Return the records that `new_text` completes, and keep the rest for the next call."""
        text = self._incomplete_text + new_text
        while len(self._header_lines) < self._header_line_count and "\n" in text:
            line, _, text = text.partition("\n")
            self._header_lines.append(line + "\n")
        end = text.rfind("\n") + 1
        if text.count('"', 0, end) % 2:
            # The last quote opens a cell that continues on the next line, if it follows a delimiter.
            quote_index = text.rfind('"', 0, end)
            is_cell_start = text[quote_index - 1 : quote_index] in ",;|\t\n"
            if is_cell_start and end - quote_index < _MAX_OPEN_RECORD_LENGTH:
                end = text.rfind("\n", 0, quote_index) + 1
        self._incomplete_text = text[end:]
        return text[:end]


class TextFileTail:
    """The new rows of a delimited-text or CSV `layer`, whose opened form is `source`."""

    def __init__(self, layer: QgsVectorLayer, source: InputSource) -> None:
        self._source = source
        self._provider = layer.providerType()
        self._uri = layer.source()
        self._crs = layer.crs()
        self._subset = layer.subsetString()
        if source.text_file:
            layout = source.text_file.layout
            header_line_count = layout.skipped_line_count + layout.header_line_count
            self._lines = LineTail(layout.path, layout.encoding, header_line_count)
        else:
            path = QgsProviderRegistry.instance().decodeUri("ogr", self._uri)["path"]
            self._lines = LineTail(Path(path), "latin-1", 1)  # this codec preserves all bytes

    def read_new_rows(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows | None:
        """Return the rows that were appended since the previous call, or None if there are none."""
        try:
            if not self._lines.has_unread_bytes():
                return None
            with self._copy_new_records(create_subprogress(progress, 0, 0.1)) as path:
                return self._read_file(path, request, progress) if path else None
        except OSError as error:
            raise TrackMinerError(
                "The file {path} cannot be read: {reason}. Live continues when it is available.",
                path=self._lines.path,
                reason=error.strerror,
            ) from error

    @contextmanager
    def _copy_new_records(self, progress: ProgressCallback) -> Iterator[Path | None]:
        """Yield a temporary file with the new records, or None if there are none."""
        with TemporaryDirectory(prefix="trackminer-", ignore_cleanup_errors=True) as directory:
            path = Path(directory, self._lines.path.name)
            with path.open("w", encoding=self._lines.encoding, errors="replace") as output:
                has_records = self._lines.copy_new_records(output, progress)
            yield path if has_records else None

    def _read_file(
        self, path: Path, request: ReadRequest, progress: ProgressCallback
    ) -> LayerRows | None:
        """Read `path` with the settings of the layer. Return None if it has no valid row."""
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(self._build_uri(path), self._source.name, self._provider, options)
        layer.setCrs(self._crs)
        if self._subset:
            layer.setSubsetString(self._subset)
        if layer.featureCount() <= 0:
            return None
        source = replace(open_layer_source(layer, has_project=False), is_unfiltered=False)
        return source.read_rows(request, create_subprogress(progress, 0.1, 1))

    def _build_uri(self, path: Path) -> str:
        """Return the URI of the layer with `path` as its file."""
        if self._provider == "ogr":
            registry = QgsProviderRegistry.instance()
            return registry.encodeUri(
                "ogr", registry.decodeUri("ogr", self._uri) | {"path": str(path)}
            )
        query = QUrlQuery(QUrl.fromEncoded(QByteArray(self._uri.encode())))
        for setting_name in ("watchFile", "spatialIndex", "subset"):
            query.removeAllQueryItems(setting_name)
        url = QUrl.fromLocalFile(str(path))
        url.setQuery(query)
        return url.toEncoded().data().decode()
